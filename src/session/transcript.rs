//! Keeps the start and the end of what a script prints, in memory.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::capture::printed::Ends;
use crate::capture::record::Printed;

/// A child that the script left running may keep the pipe open, so jlat marks the end itself with this byte, which
/// UTF-8 never uses.
const END_MARK: u8 = 0xfe;

/// A pipe that a thread empties until its last writer has gone. Stdout and stderr share it, and so stay in order.
#[derive(Debug, Clone)]
pub struct Transcript {
    inlet: Arc<PipeWriter>,
    outlet: Arc<Outlet>,
}

#[derive(Debug, Default)]
struct Outlet {
    kept: Mutex<Kept>,
    has_closed: Condvar,
}

#[derive(Debug, Default)]
struct Kept {
    ends: Ends,
    awaits_mark: bool,
    is_closed: bool,
}

impl Transcript {
    pub fn new() -> io::Result<Self> {
        let ((pipe, inlet), outlet) = (io::pipe()?, Arc::<Outlet>::default());
        let filled = outlet.clone();
        std::thread::spawn(move || filled.fill_from(pipe));
        Ok(Self { inlet: Arc::new(inlet), outlet })
    }

    pub(super) fn inlet(&self) -> io::Result<PipeWriter> {
        self.inlet.try_clone()
    }

    /// Takes in all that has been printed, and drops whatever comes later.
    pub(super) fn close(&self) {
        self.outlet.kept().awaits_mark = true;
        // Julia makes the pipe non-blocking for all its writers.
        while (&*self.inlet).write_all(&[END_MARK]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
            std::thread::yield_now();
        }
        drop(self.outlet.has_closed.wait_while(self.outlet.kept(), |kept| !kept.is_closed));
    }

    /// The text so far.
    pub fn printed(&self) -> Printed {
        self.outlet.kept().ends.text()
    }

    /// At most the last `bytes` of the text so far.
    pub fn last(&self, bytes: usize) -> String {
        let Printed { head, omitted_bytes, tail } = self.printed();
        let text = if omitted_bytes == 0 { head } else { tail };
        text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..].to_owned()
    }
}

impl Outlet {
    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn fill_from(&self, mut pipe: PipeReader) {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Ok(length @ 1..) => self.take(&buffer[..length]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return self.end(&mut self.kept()),
            }
        }
    }

    fn take(&self, bytes: &[u8]) {
        let mut kept = self.kept();
        if !kept.is_closed {
            let mark = kept.awaits_mark.then(|| bytes.iter().position(|&byte| byte == END_MARK)).flatten();
            kept.ends.push(&bytes[..mark.unwrap_or(bytes.len())]);
            mark.inspect(|_| self.end(&mut kept));
        }
    }

    fn end(&self, kept: &mut Kept) {
        kept.is_closed = true;
        self.has_closed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_all_that_came_before_the_close_and_blocks_no_later_writer() {
        let transcript = Transcript::new().unwrap();
        let (mut stdout, mut stderr) = (transcript.inlet().unwrap(), transcript.inlet().unwrap());
        stdout.write_all(b"one ").and(stderr.write_all(b"two ")).and(stdout.write_all(b"three")).unwrap();
        transcript.close();
        stderr.write_all(&[b'x'; 1 << 20]).unwrap();
        assert_eq!(transcript.printed(), Printed { head: "one two three".into(), ..Printed::default() });
    }
}
