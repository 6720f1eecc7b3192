//! Lets the heartbeat record that LLVM is at work. The portable probes learn LLVM's time only afterwards, so without
//! this a run that is cut short inside LLVM would seem to have been running the script.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::capture::record::{Place, Record};
use crate::julia::Heap;
use crate::recorder::Recorder;

struct Watch {
    place: Place,
    is_under_way: Box<dyn Fn(Heap) -> bool + Send>,
    written: bool,
}

fn watch() -> MutexGuard<'static, Option<Watch>> {
    static WATCH: Mutex<Option<Watch>> = Mutex::new(None);
    WATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts to watch the native code that follows the entry into inference that is ending. `is_under_way` is called on a
/// thread that is not Julia's.
pub fn begin(recorder: &mut Recorder, place: Place, is_under_way: impl Fn(Heap) -> bool + Send + 'static) {
    let before = watch().replace(Watch { place, is_under_way: Box::new(is_under_way), written: false });
    end(recorder, before);
}

pub fn look(recorder: &mut Recorder, heap: Heap) {
    let mut watch = watch();
    end(recorder, watch.take_if(|watch| !(watch.is_under_way)(heap)));
    if let Some(watch) = watch.as_mut().filter(|watch| !watch.written) {
        watch.written = true;
        recorder.write(&Record::NativeUnderWay { place: watch.place });
    }
}

fn end(recorder: &mut Recorder, watch: Option<Watch>) {
    if watch.is_some_and(|watch| watch.written) {
        recorder.write(&Record::NativeDone { at: recorder.now() });
    }
}
