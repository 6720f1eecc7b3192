//! Builds a `Profile` from events: fills its tables, and at the end has `timeline` and `sweep` make the tree of nodes.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::sweep::{Swept, sweep};
use super::timeline::{Pause, Timeline};
use super::*;
use crate::capture::printed::{last_error, plain};

/// About 52 days. Later times are refused, so that sums over threads cannot overflow.
const MAX_TIME: Nanos = 1 << 52;

pub struct Builder {
    profile: Profile,
    timeline: Timeline,
    has_run: bool,
    defined_in: FxHashMap<MethodId, ProcessId>,
}

impl Default for Builder {
    fn default() -> Self {
        let main = Process { kind: ProcessKind::Main, start: 0, end: 0, counters: Counters::default() };
        let profile = Profile { processes: vec![main], ..Profile::default() };
        Self { profile, timeline: Timeline::default(), has_run: false, defined_in: FxHashMap::default() }
    }
}

impl Builder {
    /// The tables so far. The profile has no nodes until `finish`.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The open spans, outermost first, of the task whose innermost open span began most recently.
    pub fn in_progress(&self) -> impl DoubleEndedIterator<Item = &Node> {
        let latest = self.timeline.open().max_by_key(|open| open.last().copied());
        latest.unwrap_or_default().iter().map(|node| &self.timeline.nodes[node.index()])
    }

    pub fn add(&mut self, event: Event) -> Result<()> {
        ensure!(has_possible_times(&event), "a time is out of range");
        if let Some(at) = time_of(&event) {
            self.timeline.now = self.timeline.now.max(at);
        }
        let Self { profile, timeline, has_run, defined_in } = self;
        let process = timeline.process;
        match event {
            Event::Runtime(_) if process != ProcessId::MAIN => timeline.end_startup(),
            Event::Run(_)
            | Event::Fault(_)
            | Event::Dropped(_)
            | Event::InstancesListed { .. }
            | Event::Threw { .. }
                if process != ProcessId::MAIN => {}
            Event::Run(run) => (profile.run, *has_run) = (run, true),
            Event::Runtime(runtime) => {
                profile.runtime = Some(runtime);
                timeline.end_startup();
            }
            Event::Outcome(outcome) => profile.outcome = Some(outcome),
            Event::Tick { counters, .. } => profile.processes[process.0 as usize].counters = counters,
            Event::Source { path, text } => profile.add_source(path, text),
            Event::Name(name) => profile.add_name(name),
            Event::TypeName(name) => profile.type_names.push(name),
            Event::Type(node) => profile.types.push(node),
            Event::Alias { name, of } => profile.add_alias(name, of),
            Event::Method(method) => profile.methods.push(method),
            Event::Instance { method, signature, in_image } => {
                let (returns, entered, sizes) = Default::default();
                profile.instances.push(Instance { method, signature, in_image, returns, entered, sizes });
            }
            Event::Frame(frame) => profile.frames.push(frame),
            Event::Stack(stack) => profile.stacks.push(stack),
            Event::Begin { place, activity, stack, .. } => timeline.begin(place, activity, stack),
            Event::End { span, size, .. } => timeline.end(span, size)?,
            Event::Work { place, stack, steps } => timeline.add_work(place, stack, &steps)?,
            Event::Inferred { instance, returns } => profile.instances[instance.0 as usize].returns = Some(returns),
            Event::Size { instance, measure, value } => {
                // An instance's small wrappers are measured apart from its body, so the largest size is kept.
                let size = &mut profile.instances[instance.0 as usize].sizes[measure as usize];
                *size = (*size).max(Some(value.try_into().unwrap_or(u32::MAX)));
            }
            Event::Defined { place, method } => {
                if *defined_in.entry(method).or_insert(process) == process {
                    profile.definitions.push((method, timeline.innermost(place.task)));
                }
            }
            Event::Expression => profile.is_expression = true,
            Event::Invalidation(invalidation) => {
                profile.invalidations.push(invalidation);
                profile.invalidated_in.push(process);
            }
            Event::InstancesListed { all } => profile.instances_listed = Some(all),
            Event::ChildStarted { kind, .. } => {
                profile.children.push(Child { kind, start: timeline.now, end: MAX_TIME });
            }
            Event::ChildEnded { child, .. } => profile.children[child.0 as usize].end = timeline.now,
            Event::Passes { instance, passes } => profile.passes.push(Passes { instance, times: passes }),
            Event::Sample { thread, stack } => profile.samples.push((thread, stack)),
            Event::TestSet(set) => profile.test_sets.push(set),
            Event::Environment { .. } => {}
            Event::NativeUnderWay { place } => timeline.native_under_way(place),
            Event::NativeDone { .. } => timeline.native_done(),
            Event::Requires { package, dependencies } => _ = profile.dependencies.insert(package, dependencies),
            Event::Pause { kind, start, end } => timeline.pauses.push(Pause { process, kind, start, end }),
            Event::Layout(layout) => _ = profile.layouts.insert(layout.of, layout),
            Event::Watched(instances) => {
                instances.iter().for_each(|id| _ = profile.instances[id.0 as usize].entered.get_or_insert(false));
            }
            Event::Entered(instances) => {
                instances.iter().for_each(|id| profile.instances[id.0 as usize].entered = Some(true));
            }
            Event::Output { path } => _ = profile.outputs.insert(path),
            Event::Sought { path, stamp } => profile.sought.push((path, stamp)),
            Event::Threw { text } => profile.error = Some(plain(&text).trim_end().to_owned()),
            Event::Printed(printed) => profile.printed = Some(printed),
            Event::Fault(fault) => profile.fault = Some(fault),
            Event::Loaded(loaded) => {
                if process == ProcessId::MAIN || profile.loaded.iter().all(|other| other.package != loaded.package) {
                    profile.loaded.push(loaded);
                }
            }
            Event::Owned { path, owner } => profile.set_owner(path, owner),
            Event::Dropped(state) => {
                let mut probes = profile.runtime.iter_mut().flat_map(|runtime| &mut runtime.probes);
                if let Some(listed) = probes.find(|listed| listed.probe == state.probe) {
                    *listed = state;
                }
            }
            Event::Process { start, kind } => {
                profile.processes[process.0 as usize].end = timeline.end_process();
                timeline.begin_process(start);
                profile.processes.push(Process { kind, start, end: start, counters: Counters::default() });
            }
            Event::Exports { package, names } => _ = profile.exports.insert(package, names),
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Profile> {
        let Self { mut profile, mut timeline, has_run, .. } = self;
        ensure!(has_run, "it ends before its first record; profile the script again");
        profile.processes[timeline.process.0 as usize].end = timeline.end_process();
        let last = profile[ProcessId::MAIN].end.max(profile.outcome.map_or(0, |outcome| outcome.at));
        let end = profile.outcome.and_then(|outcome| outcome.cut_at).map_or(last, |cut| cut.min(last));
        profile.settle_processes(end);
        let printed_error = || Some(last_error(profile.printed.as_ref()?)?.trim_end().to_owned());
        // Only a failed run keeps an error: a script may display one and go on, and an interrupt looks like one.
        profile.error = profile.error.take().or_else(printed_error).filter(|_| profile.status() == Status::Error);
        profile.children.retain(|child| child.start <= end);
        profile.children.iter_mut().for_each(|child| child.end = child.end.min(end));
        if profile.was_cut_short() {
            timeline.add_unfinished_native(end);
        }

        let Swept { nodes, new_ids, lock_wait } = sweep(timeline, &profile.children, end);
        (profile.nodes, profile.wall, profile.lock_wait) = (nodes, end, lock_wait);
        profile.definitions.retain_mut(|(_, node)| new_ids[node.index()].map(|id| *node = id).is_some());
        // Julia gives no line to the closure of a generator such as `f(x) for x in xs`.
        for &(method, node) in &profile.definitions {
            let location = &mut profile.methods[method.0 as usize].location;
            if let (0, Activity::Statement(statement)) = (location.line, profile.nodes[node.index()].activity) {
                *location = statement;
            }
        }
        profile.settle_owners();
        profile.mend_borrowed_lines();
        for id in profile.node_ids() {
            let node = &profile[id];
            if id != NodeId::ROOT && node.timed && node.end > end && profile.was_cut_short() {
                profile.unfinished.push(id);
            }
            let line = profile.own_line(&profile[id]).or(profile[profile[id].parent].line);
            let node = &mut profile.nodes[id.index()];
            (node.line, node.end) = (line, node.end.min(end).max(node.start));
        }
        profile.place_tasks();
        Ok(profile)
    }
}

fn has_possible_times(event: &Event) -> bool {
    match event {
        Event::Passes { passes, .. } => passes.iter().all(|&(_, time)| time <= MAX_TIME),
        Event::TestSet(set) => set.start.max(set.end) <= MAX_TIME,
        Event::Pause { start, end, .. } => start <= end && *end <= MAX_TIME,
        Event::Outcome(Outcome { at, .. }) | Event::Process { start: at, .. } => *at <= MAX_TIME,
        other => time_of(other).is_none_or(|at| at <= MAX_TIME),
    }
}

/// The reading of its process's clock that an event gives.
fn time_of(event: &Event) -> Option<Nanos> {
    match *event {
        Event::Runtime(Runtime { at, .. }) | Event::Tick { at, .. } => Some(at),
        Event::Begin { at, .. } | Event::End { at, .. } => Some(at),
        Event::ChildStarted { at, .. } | Event::ChildEnded { at, .. } | Event::NativeDone { at } => Some(at),
        Event::Pause { end, .. } => Some(end),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;

    #[test]
    fn a_method_without_a_line_gets_that_of_the_statement_that_defined_it() {
        let mut sketch = Sketch::new("\n\nsum(f(x) for x in xs)");
        let (generator, statement) = (sketch.method("Main", "g", 0), sketch.statement(3));
        sketch.add(Event::Defined { place: Place::default(), method: generator });
        sketch.end(statement);
        assert_eq!(sketch.finish()[generator].location.line, 3);
    }
}
