//! Reads a growing capture to tell whether the run is stuck in the compiler, where Julia puts off interrupts and may
//! never finish its exit.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::Result;

use crate::capture::reader::Reader;
use crate::capture::record::{Activity, Nanos, Record, SpanId};

/// Whether the compiler is still at the work that it was doing at `time`.
pub fn since(capture: &Path, time: Nanos) -> Result<bool> {
    let mut reader = Reader::new(BufReader::new(File::open(capture)?))?;
    let (mut open, mut spans, mut in_llvm) = (Vec::new(), 0, false);
    reader.read_available(|record| {
        match record {
            Record::Begin { at, place, activity, .. } => {
                open.push((SpanId(spans), place.task, at <= time && is_compiler(activity)));
                spans += 1;
            }
            Record::End { span, .. } => {
                if let Some(&(_, owner, _)) = open.iter().rfind(|(id, ..)| *id == span) {
                    open.retain(|&(id, task, _)| task != owner || id < span);
                }
            }
            Record::NativeUnderWay { .. } => in_llvm = true,
            Record::NativeDone { .. } => in_llvm = false,
            _ => {}
        }
        Ok(())
    })?;
    Ok(in_llvm || open.iter().any(|&(.., is_stuck)| is_stuck))
}

/// The compiler's other spans are nested in these, so they need not be listed.
fn is_compiler(activity: Activity) -> bool {
    use Activity::*;
    matches!(activity, Lower { .. } | InferenceEntry(_) | Infer(_) | Generate(_) | Jit(_))
}
