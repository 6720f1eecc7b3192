//! The words for compilation that is nobody's mistake.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Context, Program};
use super::{Finding, Rule, Severity};
use crate::analysis::Analysis;
use crate::analysis::accounts::{Account, is_llvm};
use crate::analysis::thresholds::{CACHE_LOAD, LLVM_OVER_RUNNING, NOTICEABLE};
use crate::model::*;

pub static RULE: Rule = Rule {
    name: "ordinary-compilation",
    kind: super::hotspot::KIND,
    summary: "Code is compiled once, for its first use",
    explanation: "\
This is the time that no cause explains: each function is compiled for the few types that it meets, and then runs. \
No edit removes it, so it is always a note. The line is the one that led to most of it.

Pay for it once. `jlat cache` does that for a script, and a precompile workload for a package. Where LLVM takes far \
longer than the code then runs, as in most test suites, `-O1` or `-O0` skips most of its work, and \
`Base.Experimental.@optlevel 1` does so for one module. Code that runs for long is slower that way.",
    bad: "julia script.jl",
    better: "jlat cache script.jl\njlat run script.jl",
};

pub(super) fn finding(context: &Context, nodes: Vec<NodeId>) -> Finding {
    let (clues, profile) = (context.clues, context.clues.profile);
    let mut lines: FxHashMap<Location, Nanos> = FxHashMap::default();
    for node in nodes.iter().map(|&id| &profile[id]) {
        node.line.into_iter().for_each(|line| *lines.entry(line).or_default() += node.own);
    }
    let costliest = lines.into_iter().max_by_key(|&(line, time)| (clues.code.is_script(line.file), time, line));
    let share = |time: Nanos| 100 * time / clues.time_of(&nodes).max(1);
    let optimizing = wasted_optimization(clues.analysis);
    let lower = |flag: &str| optimizing.as_ref().map(|_| format!("start Julia with {flag}"));
    let in_children = nodes.iter().map(|&id| &profile[id]).filter(|node| node.process != ProcessId::MAIN);
    let cures = match context.program {
        // A script's cache serves its own process only.
        _ if share(in_children.map(|node| node.own).sum()) > 50 => {
            [Some("keep what the other processes run in a package with a precompile workload".to_owned()), None]
        }
        // A cache holds what a whole run compiles.
        Program::Script if profile.status() != Status::Ok => {
            [lower("`-O1`"), Some("once the script runs to its end, `jlat cache` keeps its compiled code".to_owned())]
        }
        Program::Script => {
            [Some("`jlat cache` compiles it once, and `jlat run` then reuses it".to_owned()), lower("`-O1`")]
        }
        Program::Inline => {
            [Some("save the code as a script, and `jlat cache` compiles it once".to_owned()), lower("`-O1`")]
        }
        Program::Expression => [
            Some("a session pays for it once".to_owned()),
            Some("keep the code in a package with a precompile workload (`jlat precompile`)".to_owned()),
        ],
        Program::Tests => [
            lower("`-O0` for the tests, as in `Pkg.test(julia_args = [\"-O0\"])`"),
            Some("give the package a precompile workload for what the tests share (`jlat precompile`)".to_owned()),
        ],
        Program::Precompilation => [
            optimizing
                .as_ref()
                .map(|_| "put `Base.Experimental.@optlevel 1` in a module whose code need not be fast".to_owned()),
            Some("leave out of the workload what users seldom call".to_owned()),
        ],
    };
    Finding {
        severity: Severity::Note,
        place: costliest
            .map(|(line, time)| clues.code.header(line, format!("{}% of it is charged to this line", share(time)))),
        message: "code is compiled for its first use".to_owned(),
        evidence: optimizing.into_iter().collect(),
        help: cures.into_iter().flatten().collect::<Vec<_>>().join("; or "),
        nodes,
        ..Finding::new(&RULE, TOP_LEVEL.to_owned())
    }
}

/// The evidence that LLVM's optimisation took far longer than it could win back.
fn wasted_optimization(analysis: &Analysis) -> Option<String> {
    let profile = analysis.profile;
    let llvm: Nanos = analysis.phases().filter(|&(phase, _)| is_llvm(phase)).map(|(_, time)| time).sum();
    let running = analysis.phase(Phase::Run)?;
    let is_wasted = profile.runtime.as_ref()?.options.opt_level >= 2
        && llvm >= LLVM_OVER_RUNNING * running
        && 3 * llvm >= profile.wall;
    is_wasted.then(|| format!("LLVM took {:.2} s, and the code then ran for {:.2} s", seconds(llvm), seconds(running)))
}

/// One sentence on where the time went, for a run without a warning.
pub(super) fn advice(context: &Context, accounts: &[Nanos; Account::ALL.len()]) -> String {
    let profile = context.clues.profile;
    let latency: Nanos = accounts.iter().sum();
    let has_seen_inside = profile.processes.len() > 1;
    let children = profile.children.iter().filter(|child| child.kind == ChildKind::Julia && !has_seen_inside);
    let in_children = children.fold(0, |sum: Nanos, child| sum.saturating_add(child.end.saturating_sub(child.start)));
    if in_children >= NOTICEABLE.max(latency) {
        return "Child Julia processes took more of the time than compilation in this one did, and jlat did not see inside them. `--children` records them too.".to_owned();
    }
    if latency < NOTICEABLE {
        return match profile.ran(Probe::Children) {
            true => "There is little compilation here, and nothing to fix.",
            false => "There is little compilation in this process. Any child processes were not watched; `jlat profile --children` records them.",
        }
        .to_owned();
    }
    let mut large = Account::ALL.to_vec();
    large.sort_by_key(|&account| Reverse(accounts[account as usize]));
    large.retain(|&account| Account::ALL.len() as Nanos * accounts[account as usize] >= latency);
    let part = |&account: &Account| {
        let what = match account {
            Account::Repeated => "repeated compilation",
            Account::Oversized => "oversized code",
            Account::Unused => "unused code",
            Account::Discarded => "code compiled again after an invalidation",
            Account::Loading => "loading",
            Account::Ordinary => "ordinary compilation",
        };
        format!("{}% is {what}", 100 * accounts[account as usize] / latency)
    };
    let mut parts: Vec<String> = large.iter().map(part).collect();
    let last = parts.pop().unwrap_or_default();
    format!("Of the latency, {}{last}.", if parts.is_empty() { String::new() } else { parts.join(", ") + ", and " })
}

/// An estimate of the time that `jlat cache` would save. It leaves out what is compiled anew in each run: the code that
/// loading needs, and what the script defines through `eval`, as a generator, or in a module of its own.
pub(super) fn cache_gain(analysis: &Analysis) -> Nanos {
    let profile = analysis.profile;
    let mut in_eval = vec![false; profile.nodes.len()];
    for id in profile.node_ids() {
        in_eval[id.index()] = profile[id].activity == Activity::Eval || in_eval[profile[id].parent.index()];
    }
    let evaluated = profile.definitions.iter().filter(|(_, node)| in_eval[node.index()]).map(|&(method, _)| method);
    let evaluated: FxHashSet<MethodId> = evaluated.collect();
    let is_kept = |method: MethodId| {
        let module = &profile[profile[method].module];
        !(evaluated.contains(&method) || module.starts_with("Main.") || module == "Main" && profile[method].generated)
    };
    let entries = analysis.entries.iter().filter(|entry| !profile[entry.host].phase.is_loading());
    let nodes = entries.flat_map(|entry| entry.nodes(profile)).map(|id| &profile[id]);
    let nodes = nodes.filter(|node| node.process == ProcessId::MAIN);
    let kept = nodes.filter(|node| node.instance.and_then(|it| profile[it].method).is_some_and(is_kept));
    kept.map(|node| node.own).sum::<Nanos>().saturating_sub(CACHE_LOAD)
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Event, MILLISECOND, ProcessKind};
    use crate::rules::testing::{add_ordinary_work, all};

    #[test]
    fn a_cache_saves_nothing_of_what_each_run_defines_anew() {
        let mut sketch = Sketch::new("");
        let (plain, in_a_module) = (sketch.method("Main", "plain", 1), sketch.method("Main.Inner", "inner", 2));
        let generators = ["Main", "Grids"].map(|module| sketch.method(module, "unroll", 3));
        for method in generators {
            sketch.edit(method).generated = true;
        }
        sketch.add(Event::Defined { place: sketch.place, method: plain });
        let (eval, evaluated) = (sketch.begin(Activity::Eval, None), sketch.method("Main", "evaluated", 4));
        sketch.pass(1);
        sketch.add(Event::Defined { place: sketch.place, method: evaluated });
        sketch.end(eval);
        for (method, milliseconds) in
            [(plain, 500), (generators[1], 80), (generators[0], 40), (in_a_module, 20), (evaluated, 10)]
        {
            let instance = sketch.instance(method, &[]);
            sketch.compile(&[], &[(instance, milliseconds, 0)]);
        }
        // Loading the cache takes 100 ms of the 580.
        assert_eq!(all(sketch).cache_gain, Some(480 * MILLISECOND));
    }

    #[test]
    fn the_note_is_on_the_line_with_the_most_work_in_all() {
        let mut sketch = Sketch::new("");
        for (name, line, milliseconds) in [("f", 1, 200), ("g", 1, 200), ("h", 2, 300)] {
            let instance = sketch.base_call(name, &[]);
            sketch.compile(&[("main", line)], &[(instance, milliseconds, 0)]);
        }
        let place = all(sketch).findings.remove(0).place.unwrap();
        assert!(place.location.line == 1 && place.label.contains("57%"), "{}", place.label);
    }

    #[test]
    fn a_scripts_cache_is_not_offered_for_what_other_processes_compile_most_of() {
        let offers_a_cache = |in_worker_ms| {
            let (mut sketch, mut worker) = (Sketch::new(""), Sketch::child(0, 0));
            add_ordinary_work(&mut sketch, 500);
            add_ordinary_work(&mut worker, in_worker_ms);
            sketch.pass(100);
            sketch.add_process(ProcessKind::Worker, worker);
            all(sketch).findings[0].help.contains("`jlat cache`")
        };
        assert!(offers_a_cache(500) && !offers_a_cache(600));
    }
}
