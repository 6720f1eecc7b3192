//! Reads Julia's logs of invalidated code. Each log is a flat list of groups: first the invalidated instances, called
//! victims here, and then their cause.

use std::ffi::c_int;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Installed;
use crate::capture::record::{Cause, InstanceId, Invalidation, Record};
use crate::julia::library::functions;
use crate::julia::{Heap, Kept, Object, Returned, layout, methods};
use crate::recorder::Recorder;

functions! { Internal: START_LOG = "jl_debug_method_invalidation" fn(c_int) -> Returned; }

struct Log {
    entries: Kept,
    read: usize,
}

fn logs() -> MutexGuard<'static, Vec<Log>> {
    static LOGS: Mutex<Vec<Log>> = Mutex::new(Vec::new());
    LOGS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The cause of each victim so far. Cached code that calls a victim is rejected for the same cause, however much later
/// it loads.
fn earlier_causes() -> MutexGuard<'static, FxHashMap<InstanceId, Cause>> {
    static CAUSES: LazyLock<Mutex<FxHashMap<InstanceId, Cause>>> = LazyLock::new(Mutex::default);
    CAUSES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install() -> Installed {
    let start = START_LOG.clone()?;
    let on_load = layout::start_load_log()?;
    // SAFETY: the function returns the vector that Julia will append to.
    let main = unsafe { start(1).keep() };
    // The main log is read first, since a package's methods invalidate code before its own code is checked.
    logs().extend([main].into_iter().chain(on_load).map(|entries| Log { entries, read: 0 }));
    Ok(())
}

pub fn read(recorder: &mut Recorder, heap: Heap) {
    for log in logs().iter_mut().filter(|log| log.entries.get(heap).array_length() > log.read) {
        let unread: Vec<Object> = log.entries.get(heap).items().run_from(log.read).collect();
        log.read += read_groups(recorder, &unread);
    }
}

/// Writes the groups in `entries`, and returns how many entries they took. An incomplete last group is read again
/// later.
fn read_groups(recorder: &mut Recorder, entries: &[Object]) -> usize {
    let mut victims = Vec::new();
    let mut rejected = Rejected::default();
    let (mut rest, mut complete) = (entries, 0);
    loop {
        let length = match *rest {
            [subject, tag, key, matches, ..] if tag.says("insert_backedges_callee") || tag.says("method_globalref") => {
                let method = matches.objects().chain([matches, subject]).find(|method| method.is("Method"));
                let cause = match method.and_then(|method| recorder.method_id(method)) {
                    _ if tag.says("method_globalref") => Cause::Binding(None),
                    Some(method) => Cause::Inserted(method),
                    None if subject.is("Binding") => {
                        let name = methods::binding_name(subject);
                        Cause::Binding(Some(recorder.name_of(name)))
                    }
                    None => Cause::Unknown,
                };
                rejected.add_cause(recorder, key, cause);
                4
            }
            [victim, tag, callee, ..] if tag.says("verify_methods") => {
                rejected.add_caller(recorder, victim, callee);
                3
            }
            [victim, depth, ..] if victim.is("MethodInstance") && depth.is("Int32") => {
                let depth = depth.data().integer().unwrap_or(0) as u32;
                victims.extend(recorder.instance_id(victim).map(|victim| (victim, depth)));
                2
            }
            // A superseded instance, a dropped dispatch cache entry, or one that read a changed binding.
            [instance, tag, ..] if instance.is("MethodInstance") && tag.is("String") => {
                let reads_binding = tag.says("jl_maybe_log_binding_invalidation");
                victims.extend(recorder.instance_id(instance).filter(|_| reads_binding).map(|victim| (victim, 0)));
                2
            }
            [cause, tag, ..] if tag.is("String") => {
                let method = cause.is("Method").then(|| recorder.method_id(cause)).flatten();
                let cause = match method {
                    Some(method) if tag.says("jl_method_table_disable") => Cause::Removed(method),
                    Some(method) => Cause::Inserted(method),
                    None if cause.is("BindingPartition") => Cause::Binding(None),
                    None => Cause::Unknown,
                };
                write(recorder, cause, false, std::mem::take(&mut victims));
                2
            }
            // The signature of a call that gained a match.
            [_, _, ..] => 1,
            _ => break,
        };
        rest = &rest[length..];
        if victims.is_empty() {
            complete = entries.len() - rest.len();
        }
    }
    rejected.write(recorder);
    complete
}

fn write(recorder: &mut Recorder, cause: Cause, on_load: bool, victims: Vec<(InstanceId, u32)>) {
    if !victims.is_empty() {
        earlier_causes().extend(victims.iter().map(|&(victim, _)| (victim, cause)));
        recorder.write(&Record::Invalidation(Invalidation { at: recorder.now(), cause, on_load, victims }));
    }
}

/// Cached package code that was rejected as it loaded. Each victim's log entry names the callee that got it rejected.
#[derive(Default)]
struct Rejected {
    causes: Vec<(Cause, Key)>,
    /// The keys of `callers`, callees before their callers.
    callees: Vec<Key>,
    callers: FxHashMap<Key, Vec<InstanceId>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Instance(InstanceId),
    /// Julia 1.10 numbers the calls that changed, afresh in each package.
    Call {
        number: i64,
        cause: usize,
    },
}

impl Rejected {
    fn add_cause(&mut self, recorder: &mut Recorder, key: Object, cause: Cause) {
        let call = key.data().integer().map(|number| Key::Call { number, cause: self.causes.len() });
        self.causes.extend(call.or_else(|| recorder.instance_id(key).map(Key::Instance)).map(|key| (cause, key)));
    }

    fn add_caller(&mut self, recorder: &mut Recorder, victim: Object, callee: Object) {
        let callee = match callee.data().integer() {
            Some(wanted) => {
                let mut keys = self.causes.iter().map(|&(_, key)| key);
                keys.rfind(|key| matches!(*key, Key::Call { number, .. } if number == wanted))
            }
            None => recorder.instance_id(callee).map(Key::Instance),
        };
        // Code that is rejected for a call of its own is logged as its own callee.
        if let Some((victim, callee)) = recorder.instance_id(victim).zip(callee)
            && callee != Key::Instance(victim)
        {
            self.callees.push(callee);
            self.callers.entry(callee).or_default().push(victim);
        }
    }

    fn write(mut self, recorder: &mut Recorder) {
        let mut written = FxHashSet::default();
        for (cause, root) in std::mem::take(&mut self.causes) {
            // A victim has an entry for each of its calls that changed, and the first is enough.
            if written.insert(root) {
                write(recorder, cause, true, self.tree(vec![(root, 0)]));
            }
        }
        for callee in std::mem::take(&mut self.callees) {
            let (Key::Instance(instance), Some(callers)) = (callee, self.callers.remove(&callee)) else { continue };
            let cause = earlier_causes().get(&instance).copied().unwrap_or(Cause::Unknown);
            write(recorder, cause, true, self.tree(callers.into_iter().map(|id| (Key::Instance(id), 0)).collect()));
        }
    }

    /// Removes and returns the victims in `pending` and their transitive callers, in pre-order and with their depths.
    fn tree(&mut self, mut pending: Vec<(Key, u32)>) -> Vec<(InstanceId, u32)> {
        let mut victims = Vec::new();
        while let Some((key, depth)) = pending.pop() {
            if let Key::Instance(victim) = key {
                victims.push((victim, depth));
            }
            let callers = self.callers.remove(&key).unwrap_or_default();
            pending.extend(callers.into_iter().map(|caller| (Key::Instance(caller), depth + 1)));
        }
        victims
    }
}
