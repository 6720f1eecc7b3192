//! The Julia processes that were recorded.

use super::{Child, ChildKind, Counters, NameId, Nanos, ProcessId, ProcessKind, Profile};

#[derive(Debug, Clone, PartialEq)]
pub struct Process {
    pub kind: ProcessKind,
    pub start: Nanos,
    /// The time of its last record, or the end of the run.
    pub end: Nanos,
    pub counters: Counters,
}

impl ProcessId {
    pub const MAIN: Self = Self(0);
}

impl Profile {
    /// Clips the processes to `end` and sums their compile counters, once all of them are known.
    ///
    /// If the recorder saw no child start, the children are derived from the processes that were recorded.
    pub(super) fn settle_processes(&mut self, end: Nanos) {
        self.processes[0].end = end;
        for process in &mut self.processes {
            (process.start, process.end) = (process.start.min(end), process.end.min(end));
        }
        let compile = self.processes.iter().map(|process| process.counters.compile).fold(0, Nanos::saturating_add);
        self.counters = Counters { compile, ..self[ProcessId::MAIN].counters };
        if self.children.is_empty() {
            for process in self.process_ids().skip(1) {
                let Process { kind, start, end, .. } = self[process].clone();
                let kind = match kind {
                    ProcessKind::Precompile { package } => ChildKind::Precompile { package: self.name_of(package) },
                    _ => ChildKind::Julia,
                };
                self.children.push(Child { kind, start, end });
            }
        }
    }

    fn name_of(&mut self, text: String) -> NameId {
        let id = self.names.iter().position(|name| *name == text).unwrap_or_else(|| {
            self.names.push(text);
            self.names.len() - 1
        });
        NameId(id as u32)
    }

    /// The main process comes first.
    pub fn process_ids(&self) -> impl ExactSizeIterator<Item = ProcessId> + use<> {
        (0..self.processes.len() as u32).map(ProcessId)
    }

    /// `main`, `worker 1`, `precompiling Example` or `julia build.jl`. Workers are counted in the order of their start.
    pub fn process_name(&self, process: ProcessId) -> String {
        match &self[process].kind {
            ProcessKind::Main => "main".to_owned(),
            ProcessKind::Worker => {
                let so_far = &self.processes[..=process.0 as usize];
                format!("worker {}", so_far.iter().filter(|other| other.kind == ProcessKind::Worker).count())
            }
            ProcessKind::Precompile { package } => format!("precompiling {package}"),
            ProcessKind::Command { script: Some(script) } => format!("julia {script}"),
            ProcessKind::Command { script: None } => "julia".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::*;

    /// A process that starts at `start`, takes 5 ms to start up, and compiles `f(::Val{N})` for 10 ms each.
    fn compiling(start: u64, values: &[i64]) -> Sketch {
        let mut sketch = Sketch::child(start, 5);
        for &value in values {
            let value = sketch.int(value);
            let argument = sketch.data("Base", "Val", &[value]);
            let f = sketch.call("f", 1, &[argument]);
            sketch.compile(&[("g", 2)], &[(f, 4, 6)]);
        }
        sketch
    }

    fn time(profile: &Profile, process: u32, is_wanted: impl Fn(Phase) -> bool) -> Nanos {
        let nodes = profile.nodes.iter().filter(|node| node.process == ProcessId(process) && is_wanted(node.phase));
        nodes.map(|node| node.own).sum::<Nanos>() / MILLISECOND
    }

    #[test]
    fn processes_share_what_they_both_define_and_do_not_wait_for_each_other() {
        let mut sketch = Sketch::new("f(x) = x\ng(n) = f(Val(n))");
        sketch.name("only the main process has this");
        sketch.pass(100);
        sketch.add_process(ProcessKind::Worker, compiling(10, &[1, 2]));
        sketch.add_process(ProcessKind::Worker, compiling(10, &[3, 2, 1]));
        let profile = sketch.finish();

        assert_eq!((profile.methods.len(), profile.instances.len()), (1, 3));
        assert_eq!([0, 1, 2].map(|process| time(&profile, process, Phase::is_compile)), [0, 20, 30]);
        assert_eq!([1, 2].map(|process| time(&profile, process, |phase| phase == Phase::Startup)), [5, 5]);
        assert_eq!(time(&profile, 0, |phase| phase == Phase::Run), 65);
        assert_eq!(
            [profile.wall, profile.lock_wait, profile.counters.compile],
            [100, 0, 50].map(|ms| ms * MILLISECOND)
        );
        let names: Vec<_> = profile.process_ids().map(|id| profile.process_name(id)).collect();
        assert_eq!(names, ["main", "worker 1", "worker 2"]);
        assert!(profile.nodes.iter().filter(|node| node.instance.is_some()).all(|node| node.line.unwrap().line == 2));
    }

    #[test]
    fn waiting_for_a_recorded_child_is_not_counted_twice() {
        let mut sketch = Sketch::new("using A");
        let package = sketch.name("A");
        sketch.span(Activity::Import { package }, 100);
        let mut child = compiling(10, &[1, 2]);
        child.pass(40);
        sketch.add_process(ProcessKind::Precompile { package: "A".into() }, child);
        let profile = sketch.finish();
        let of = |wanted| time(&profile, 0, |phase| phase == wanted);
        assert_eq!([of(Phase::Load), of(Phase::Precompile), time(&profile, 1, |_| true)], [35, 40, 25]);
    }

    #[test]
    fn a_child_that_dies_in_the_compiler_is_charged_until_it_was_last_heard_from() {
        let mut sketch = Sketch::new("");
        sketch.pass(100);
        let mut child = Sketch::child(10, 0);
        let f = child.call("f", 1, &[]);
        child.begin(Activity::Infer(f), None);
        child.pass(20);
        sketch.add_process(ProcessKind::Worker, child);
        let profile = sketch.finish();
        assert_eq!((time(&profile, 1, Phase::is_compile), profile[ProcessId(1)].end), (20, 30 * MILLISECOND));
    }

    #[test]
    fn methods_that_look_alike_stay_apart_within_a_process() {
        let redefine = |sketch: &mut Sketch, times| (0..times).for_each(|_| _ = sketch.new_method("Main", "f", 1));
        let (mut sketch, mut child) = (Sketch::new(""), Sketch::child(0, 0));
        redefine(&mut sketch, 2);
        redefine(&mut child, 3);
        sketch.add_process(ProcessKind::Worker, child);
        assert_eq!(sketch.finish().methods.len(), 3);
    }
}
