//! Time by LLVM pass, from LLVM's own time trace. Each module gets a fresh trace, on whichever thread compiles it.

use std::cell::Cell;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Installed;
use crate::capture::record::{InstanceId, Nanos, Record};
use crate::julia::library::functions;
use crate::recorder;

/// The passes of a module that compiles faster than this are not recorded.
const COSTLY: Duration = Duration::from_millis(10);
/// A run of a pass that is shorter than this is charged to the pass manager that ran it.
const GRANULARITY_MICROSECONDS: u32 = 20;

functions! { Codegen:
    START = "_ZN4llvm27timeTraceProfilerInitializeEjNS_9StringRefE" fn(u32, *const u8, usize);
    WRITE = "_ZN4llvm22timeTraceProfilerWriteENS_9StringRefES0_" fn(*mut usize, *const u8, usize, *const u8, usize);
    STOP = "_ZN4llvm24timeTraceProfilerCleanupEv" fn();
}

static ENABLED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static TRACING: Cell<bool> = const { Cell::new(false) };
    static MODULE_BEGAN: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub fn install() -> Installed {
    START.clone().and(WRITE.clone()).and(STOP.clone())?;
    ENABLED.store(true, Ordering::Relaxed);
    Ok(())
}

/// Julia 1.12 looks for a trace as it sets up its passes, so one has to be running before the module is known.
pub fn start_afresh() {
    if let (true, Ok(start), Ok(stop)) = (ENABLED.load(Ordering::Relaxed), &*START, &*STOP) {
        // SAFETY: no pass is running on this thread, its old trace is stopped first, and the name is a `StringRef`.
        unsafe {
            if TRACING.replace(true) {
                stop();
            }
            start(GRANULARITY_MICROSECONDS, "jlat".as_ptr(), 4);
        }
    }
}

pub fn begin_module() {
    if TRACING.get() && MODULE_BEGAN.get().is_none() {
        MODULE_BEGAN.set(Some(Instant::now()));
    }
}

pub fn end_module(instance: Option<InstanceId>) {
    let Some(since) = MODULE_BEGAN.take() else { return };
    let trace = if since.elapsed() >= COSTLY { read_trace() } else { None };
    start_afresh();
    let Some(trace) = trace else { return };
    let times = exclusive_times(trace.events);
    recorder::with(|recorder| {
        let passes = times.into_iter().map(|(pass, time)| (recorder.name(&pass), time)).collect();
        recorder.write(&Record::Passes { instance, passes });
    });
}

#[derive(Deserialize)]
struct Trace {
    #[serde(rename = "traceEvents")]
    events: Vec<Event>,
}

/// Times are microseconds.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    name: String,
    ts: u64,
    dur: u64,
    args: Detail,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Detail {
    detail: String,
}

fn read_trace() -> Option<Trace> {
    let file = tempfile::tempfile().ok()?;
    let path = format!("/dev/fd/{}", file.as_raw_fd());
    // SAFETY: the function returns an `llvm::Error`, one word, by address, and takes two `StringRef`s.
    unsafe { WRITE.as_ref().ok()?(&mut 0, path.as_ptr(), path.len(), path.as_ptr(), path.len()) };
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn exclusive_times(mut events: Vec<Event>) -> FxHashMap<String, Nanos> {
    events.retain(|event| event.dur > 0 && !event.name.starts_with("Total "));
    events.sort_by_key(|event| (event.ts, std::cmp::Reverse(event.dur)));
    let mut exclusive: Vec<u64> = events.iter().map(|event| event.dur).collect();
    let mut open: Vec<usize> = Vec::new();
    for (index, event) in events.iter().enumerate() {
        while open.pop_if(|outer| events[*outer].ts + events[*outer].dur <= event.ts).is_some() {}
        if let Some(&outer) = open.last() {
            exclusive[outer] = exclusive[outer].saturating_sub(event.dur);
        }
        open.push(index);
    }
    let mut times = FxHashMap::default();
    for (event, microseconds) in events.into_iter().zip(exclusive) {
        // The back end reports every pass under one name.
        let pass = if event.name == "RunPass" { event.args.detail } else { event.name };
        let runs_others =
            ["PassManager", "PassAdaptor", "OptFunction", "OptModule"].iter().any(|part| pass.contains(part));
        *times.entry(if runs_others { "(short passes)".to_owned() } else { pass }).or_default() += microseconds * 1000;
    }
    times
}
