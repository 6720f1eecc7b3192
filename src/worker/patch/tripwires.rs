//! Notices the first call of a function that the JIT made, on x86-64.
//!
//! The function's first bytes become a jump to a stub, which puts them back and jumps to them. No signal, stack or
//! lock is involved, so it works on any thread and in a forked child, and every later call runs the code as it was made.
//!
//! ```text
//! function:  jmp stub        stub:  mov r11, FIRST_EIGHT_BYTES
//!                                   mov [function], r11
//!                                   jmp function
//! ```
//!
//! No calling convention passes anything in `r11`. The store is aligned, so another thread sees all of it or none.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use region::{Protection, page};

use super::{REACH, map_near, protect};

const STUB_BYTES: usize = 32;
const ARENA_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Tripwire {
    start: &'static AtomicU64,
    original: u64,
}

impl Tripwire {
    pub fn is_tripped(self) -> bool {
        self.start.load(Ordering::Relaxed) == self.original
    }

    /// Restores the function's first bytes, as its first call would.
    pub fn trip(self) {
        self.start.store(self.original, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub struct Tripwires {
    /// The unused part of each mapping that holds stubs.
    arenas: Vec<Range<usize>>,
    /// The JIT fills its pages in order, so most functions start in the page that was made writable last.
    writable_page: usize,
}

impl Tripwires {
    /// Sets a tripwire on a function. `Ok(None)` for one that is too short or oddly aligned.
    ///
    /// # Safety
    /// `code` is a function that no thread can have reached yet. It is never freed, nor is its page protected again.
    pub unsafe fn set(&mut self, code: Range<usize>) -> Result<Option<Tripwire>, String> {
        if code.len() < size_of::<u64>() || !code.start.is_multiple_of(size_of::<u64>()) {
            return Ok(None);
        }
        let stub = self.stub_near(code.start)?;
        if code.start / page::size() != self.writable_page {
            protect(code.start, size_of::<u64>(), Protection::READ_WRITE_EXECUTE)?;
            self.writable_page = code.start / page::size();
        }
        // SAFETY: the word is aligned, writable and there for good.
        let start = unsafe { AtomicU64::from_ptr(code.start as *mut u64) };
        let original = start.load(Ordering::Relaxed);
        let distance = |from: usize, to: usize| (to.wrapping_sub(from) as i32).to_le_bytes();
        let (store, jump_back) = (distance(stub + 17, code.start), distance(stub + 22, code.start));
        let bytes =
            [&[0x49, 0xbb], &original.to_le_bytes()[..], &[0x4c, 0x89, 0x1d], &store, &[0xe9], &jump_back].concat();
        // SAFETY: the stub's bytes are writable, and nothing leads to them yet.
        unsafe { (stub as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
        let mut jump = original.to_le_bytes();
        jump[0] = 0xe9;
        jump[1..5].copy_from_slice(&distance(code.start + 5, stub));
        start.store(u64::from_le_bytes(jump), Ordering::Release);
        Ok(Some(Tripwire { start, original }))
    }

    fn stub_near(&mut self, function: usize) -> Result<usize, String> {
        let fits = |free: &Range<usize>| !free.is_empty() && free.start.abs_diff(function) < REACH + ARENA_BYTES;
        let index = match self.arenas.iter().rposition(fits) {
            Some(index) => index,
            None => {
                let start = map_near(function, ARENA_BYTES)?;
                protect(start, ARENA_BYTES, Protection::READ_WRITE_EXECUTE)?;
                self.arenas.push(start..start + ARENA_BYTES);
                self.arenas.len() - 1
            }
        };
        self.arenas[index].start += STUB_BYTES;
        Ok(self.arenas[index].start - STUB_BYTES)
    }
}

/// Fails where the system forbids memory that is both writable and executable.
pub fn check() -> Result<(), String> {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        return Err("it needs Linux on x86-64".to_owned());
    }
    Tripwires::default().stub_near(check as *const () as usize).map(|_| ())
}

/// The functions that an `.eh_frame` section describes, if it has the form that LLVM gives to the JIT's code.
///
/// # Safety
/// `section` is such a section, relocated and ended by a zero length.
pub unsafe fn functions_in(section: *const u8) -> Vec<Range<usize>> {
    /// A common entry's version, augmentation, alignments and return register. Its encoding of addresses follows.
    const COMMON: [u8; 8] = [1, b'z', b'R', 0, 1, 0x78, 16, 1];
    const RELATIVE_4_BYTES: u8 = 0x1b;
    const RELATIVE_8_BYTES: u8 = 0x1c;
    let (mut functions, mut entry) = (Vec::new(), section);
    // SAFETY: each entry has its length, then zero or the distance back to its common entry, and at least 12 more bytes.
    unsafe {
        while let length @ 1.. = entry.cast::<u32>().read_unaligned() {
            let (back, body) = (entry.add(4).cast::<u32>().read_unaligned() as usize, entry.add(8));
            let common = body.sub(back).add(4);
            if back != 0 && common.cast::<[u8; 8]>().read() == COMMON {
                let place = match common.add(8).read() {
                    RELATIVE_4_BYTES => Some(body.cast::<[i32; 2]>().read_unaligned().map(|word| word as isize)),
                    RELATIVE_8_BYTES => Some(body.cast::<[isize; 2]>().read_unaligned()),
                    _ => None,
                };
                functions.extend(place.map(|[offset, size]| {
                    let start = (body as usize).wrapping_add_signed(offset);
                    start..start + size as usize
                }));
            }
            entry = entry.add(4 + length as usize);
        }
    }
    functions
}
