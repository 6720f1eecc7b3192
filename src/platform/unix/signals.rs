//! Which signals there are, and how they reach jlat.

use std::io;
#[cfg(any(test, not(target_os = "linux")))]
use std::process::{Command, Stdio};

use signal_hook::consts::*;
pub use signal_hook::consts::{SIGALRM, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGPROF, SIGTERM, SIGTSTP};
use signal_hook::iterator::{Handle, Signals};

/// The signals that ask a program to stop.
pub const STOPPING: [i32; 5] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT];
/// The signals that would end jlat, and that Julia outlives. SIGUSR1 makes it print its stack.
pub const HARMLESS: [i32; 3] = [SIGUSR1, SIGUSR2, SIGTRAP];
/// The signals that mean the same to any program, unless the script handles them.
pub const ORDINARY: [i32; 8] = [SIGTSTP, SIGCONT, SIGWINCH, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU, SIGSYS];
/// Julia handles these even if it was started with them ignored.
const ALWAYS_HEARD: [i32; 5] = [SIGINT, SIGTERM, SIGQUIT, SIGABRT, SIGUSR1];

/// A thread that calls back with each signal, until this is dropped.
pub struct Listener(Handle);

impl Listener {
    pub fn start(signals: &[i32], on_signal: impl FnMut(i32) + Send + 'static) -> io::Result<Self> {
        let mut caught = Signals::new(signals)?;
        let handle = caught.handle();
        std::thread::spawn(move || caught.forever().for_each(on_signal));
        Ok(Self(handle))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Leaves out the signals that jlat was started with ignored, as under `nohup`, unless Julia handles them anyway.
/// Catching one would stop it from being ignored in Julia too.
pub fn heard(mut signals: Vec<i32>) -> Vec<i32> {
    #[cfg(target_os = "linux")]
    let ignored = ignored_by_status(&signals);
    #[cfg(not(target_os = "linux"))]
    let ignored = ignored_by_shell(Command::new("/bin/sh"), &signals);
    signals.retain(|signal| ALWAYS_HEARD.contains(signal) || !ignored.contains(signal));
    signals
}

#[cfg(target_os = "linux")]
fn ignored_by_status(signals: &[i32]) -> Vec<i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    signals.iter().copied().filter(|signal| mask.unwrap_or(0) >> (signal - 1) & 1 == 1).collect()
}

/// Finds the ignored signals through a shell, which inherits them and may not trap them under POSIX. The shell sends
/// itself each signal, and prints those whose trap did not run.
#[cfg(any(test, not(target_os = "linux")))]
fn ignored_by_shell(mut shell: Command, signals: &[i32]) -> Vec<i32> {
    const SCRIPT: &str = r#"for n do heard=; trap heard=1 "$n"; kill -"$n" $$; [ "$heard" ] || echo "$n"; done"#;
    shell.args(["-c", SCRIPT, "sh"]).args(signals.iter().map(i32::to_string)).env_clear().stdin(Stdio::null());
    let answer = shell.output().map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&answer).lines().filter_map(|line| line.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_tells_which_signals_were_ignored_before_it_started() {
        let signals = [SIGHUP, SIGTERM, SIGUSR2, SIGALRM, SIGWINCH, SIGCONT, SIGXCPU];
        // The `/bin/sh` of macOS is a bash.
        for shell in ["/bin/sh", "/bin/bash"] {
            let mut wrapper = Command::new("/bin/sh");
            wrapper.args(["-c", r#"trap '' HUP ALRM; exec "$@""#, "sh", shell]);
            assert_eq!(ignored_by_shell(wrapper, &signals), [SIGHUP, SIGALRM], "{shell}");
        }
    }
}
