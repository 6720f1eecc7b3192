//! `jlat-worker`: runs one script in an embedded Julia and appends what the compiler does to a capture.

// Rust's own start-up would install a signal stack that is too small for Julia's stack overflow handling.
#![no_main]

#[allow(dead_code, reason = "jlat uses the rest")]
#[path = "../capture"]
mod capture {
    pub mod launch;
    pub mod record;
    pub mod writer;
}
mod fault;
mod heartbeat;
mod inspect;
mod julia;
mod overlay;
mod patch;
mod probes;
mod recorder;

use std::ffi::{OsString, c_char, c_int};
use std::fmt::Display;
use std::io::{self, Write};

use capture::launch::{JLAT_FAILED, Launch};

// SAFETY: no other symbol is named `main`, because of `no_main`.
#[unsafe(no_mangle)]
extern "C" fn main(argc: c_int, argv: *mut *mut c_char) -> c_int {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let launch = if arguments.len() > 1 { arguments.remove(1) } else { OsString::new() };
    let Ok(launch) = serde_json::from_slice::<Launch>(launch.as_encoded_bytes()) else {
        fail("jlat-worker is started by jlat; run `jlat profile SCRIPT`")
    };
    recorder::open(&launch);
    // SAFETY: the arguments have been copied.
    unsafe { julia::process::allow_title(argc, argv) };
    julia::process::start(&launch, arguments, patch::image::read_tables);
    fault::watch_signals();
    overlay::load(&launch);
    probes::install(&launch);
    heartbeat::spawn(launch.parent_pid);
    recorder::listing::start_early();
    julia::process::at_exit(probes::finish);
    julia::process::run_script()
}

/// Ends the process at once: Julia's exit hooks would call back into a recorder that cannot record.
fn fail(message: impl Display) -> ! {
    let _ = writeln!(io::stderr(), "error: {message}");
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(JLAT_FAILED.into()) }
}
