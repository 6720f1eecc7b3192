//! Each entry into inference, with the call stack that caused it.

use super::causes::Asker;
use super::{Installed, scheme};
use crate::capture::record::{Activity, Measure, Probe, SpanId};
use crate::fault;
use crate::julia::{Returned, Rooted, layout, methods, runtime};
use crate::patch::invoke::{self, Call, Originals, Wrapper};
use crate::recorder;

pub fn install() -> Installed {
    invoke::wrap::<InferenceEntry>(methods::method_for(layout::INFERENCE_ENTRY, layout::INFERENCE_ENTRY_ARGUMENTS)?)
}

struct InferenceEntry;

impl Wrapper for InferenceEntry {
    fn originals() -> &'static Originals {
        static ORIGINALS: Originals = Originals::new();
        &ORIGINALS
    }

    fn call(call: Call) -> Returned {
        fault::at_work(Probe::InferenceEntries);
        let Some(span) = call.argument(0).and_then(begin) else { return call.forward() };
        let end = move |result: Option<Returned>| {
            fault::at_work(Probe::InferenceEntries);
            recorder::read(|recorder, heap| {
                // SAFETY: inference has just returned `result`.
                scheme::entry_ends(recorder, heap, span, result.map(|result| unsafe { result.rooted() }.get(heap)));
                recorder.end(Some(span), None)
            });
        };
        let result = runtime::observe_throw(move || call.forward(), move || end(None));
        end(Some(result));
        result
    }
}

fn begin(instance: Rooted) -> Option<SpanId> {
    let (id, asker, has_unmeasured) = recorder::read(|recorder, heap| {
        let id = recorder.requested_instance_id(instance.get(heap))?;
        Some((id, Asker::of(recorder, instance.get(heap)), recorder.has_unmeasured_methods()))
    })??;
    let stack = asker.stack();
    if has_unmeasured {
        measure_sources();
    }
    recorder::read(|recorder, heap| {
        super::read_logs(recorder, heap);
        scheme::entry_begins(recorder, heap);
        recorder.begin(Activity::InferenceEntry(id), stack)
    })?
}

/// Records the source size of the methods that wait for one. This allocates in Julia, so it runs outside the recorder's
/// lock, and before a span rather than after it, when a collection could free the call's unrooted result.
pub fn measure_sources() {
    recorder::own_work(|| {
        for (method, instance) in recorder::with(|recorder| recorder.take_unmeasured_methods()).unwrap_or_default() {
            let statements = methods::source_statements(method);
            recorder::with(|recorder| recorder.size(instance, Measure::SourceStatements, statements));
        }
    });
}
