use super::*;
use crate::model::sketch::Sketch;
use crate::model::{ChildId, ChildKind, Event, MILLISECOND, PauseKind, TestSet};
use crate::rules::testing::{all, first, splat_of, verdicts, verdicts_with};

const SOURCE: &str = "function main(vs)\n    hcat(vs...)\nend";

#[test]
fn a_small_cost_is_a_note_and_a_smaller_one_nothing() {
    assert_eq!(verdicts(splat_of(SOURCE, "hcat", 11, 40)), ["splat-arity at 2: 400 ms"]);
    assert_eq!(verdicts(splat_of(SOURCE, "hcat", 11, 20)), ["note splat-arity at 2: 200 ms"]);
    assert!(verdicts(splat_of(SOURCE, "hcat", 11, 19)).is_empty());
}

#[test]
fn settings_move_the_threshold_and_silence_rules() {
    let with = |text| verdicts_with(splat_of(SOURCE, "hcat", 11, 40), &Settings::parse(text).unwrap());
    assert_eq!(with("findings.min_cost_s_by_rule.splat-arity = 0.5"), ["note splat-arity at 2: 400 ms"]);
    assert_eq!(with("findings.min_share = 0.95"), ["note splat-arity at 2: 400 ms"]);
    assert!(with("findings.ignore = ['splat-arity']").is_empty());
}

#[test]
fn a_comment_silences_its_rule_only_and_the_cost_does_not_come_back_as_another() {
    let silenced = |source: &str| {
        let profile = splat_of(source, "hcat", 11, 400).finish();
        let found = diagnose(&Analysis::new(&profile), &Settings::default());
        (found.silenced, found.findings.len(), found.advice)
    };
    assert_eq!(silenced("\r\nhcat(vs...) # jlat: ignore huge-tuple, splat-arity\r\n"), (1, 0, None));
    assert_eq!(silenced("\u{feff}#jlat: ignore splat-arity\nhcat(vs...)"), (1, 0, None));
    assert_eq!(silenced("f() # jlat: ignore splat-arity\nhcat(vs...) # jlat: ignore huge-tuple"), (0, 1, None));
}

/// Twenty different functions, each of which takes 50 ms in inference and 100 ms in LLVM.
fn ordinary_work(sketch: &mut Sketch) {
    for line in 1..=20 {
        let instance = sketch.call(&format!("f{line}"), line, &[]);
        sketch.compile(&[("main", 30)], &[(instance, 50, 100)]);
    }
}

fn ordinary_run(then: impl Fn(&mut Sketch)) -> Diagnosis {
    let mut sketch = Sketch::new("");
    ordinary_work(&mut sketch);
    then(&mut sketch);
    all(sketch)
}

#[test]
fn ordinary_compilation_is_a_note_whose_cure_fits_what_was_run() {
    let script = ordinary_run(|sketch| sketch.pass(2000));
    let [note] = &script.findings[..] else { panic!("{:?}", script.findings) };
    assert_eq!(
        (note.severity, note.cost, script.cache_gain),
        (Severity::Note, 3000 * MILLISECOND, Some(2900 * MILLISECOND))
    );
    assert!(note.help.starts_with("`jlat cache`") && !note.help.contains("-O"), "{}", note.help);
    assert_eq!(script.advice.unwrap(), "Of the latency, 100% is ordinary compilation.");

    assert!(ordinary_run(|_| ()).findings[0].help.ends_with("start Julia with `-O1`"));
    let tests =
        ordinary_run(|sketch| sketch.add(Event::TestSet(TestSet { name: "all".into(), depth: 0, start: 0, end: 1 })));
    assert!(tests.findings[0].help.starts_with("start Julia with `-O0`") && tests.cache_gain.is_none());
}

#[test]
fn nothing_is_called_ordinary_or_little_when_a_child_did_the_work() {
    let waits = |sketch: &mut Sketch| {
        sketch.add(Event::ChildStarted { at: sketch.now, kind: ChildKind::Julia });
        sketch.pass(4000);
        sketch.add(Event::ChildEnded { at: sketch.now, child: ChildId(0) });
    };
    assert!(ordinary_run(waits).advice.unwrap().starts_with("Child Julia processes"));
    let mut idle = Sketch::new("");
    waits(&mut idle);
    assert!(all(idle).advice.unwrap().starts_with("Child Julia processes"));
    assert_eq!(all(Sketch::new("")).advice.unwrap(), "There is little compilation here, and nothing to fix.");
}

/// Each of these lines splats 1 to 11 arguments into a function of its own, for that long each.
fn splats(each_ms: &[u64]) -> Sketch {
    let mut sketch = Sketch::new(&"g(vs...)\n".repeat(each_ms.len()));
    let element = sketch.user_type("Point", &[]);
    for (line, &milliseconds) in (1..).zip(each_ms) {
        for count in 1..=11 {
            let instance = sketch.base_call(&format!("g{line}"), &vec![element; count]);
            sketch.compile(&[("main", line), ("...", 0)], &[(instance, 0, milliseconds)]);
        }
    }
    sketch
}

#[test]
fn small_causes_of_one_kind_add_up_and_large_ones_stay_apart() {
    assert_eq!(verdicts(splats(&[10, 15, 10, 10])), ["splat-arity at 2: 450 ms"]);
    assert_eq!(first(splats(&[10, 15, 10, 10])).0.related.len(), 3);
    assert_eq!(verdicts(splats(&[50, 100])), ["splat-arity at 2: 1000 ms", "splat-arity at 1: 500 ms"]);
}

#[test]
fn of_two_like_costs_the_one_with_more_code_is_first_whichever_took_longer() {
    for times in [[50, 60], [60, 50]] {
        let mut sketch = splats(&times);
        let element = sketch.user_type("Point", &[]);
        let largest = sketch.base_call("g1", &[element; 11]);
        sketch.size(largest, Measure::LlvmInstructions, 5000);
        assert_eq!(first(sketch).0.place.unwrap().location.line, 1);
    }
}

#[test]
fn a_collection_is_in_no_method_and_no_finding_but_in_its_account() {
    let mut sketch = splats(&[50]);
    let (start, end) = (sketch.now - 40 * MILLISECOND, sketch.now - 10 * MILLISECOND);
    sketch.add(Event::Pause { kind: PauseKind::Collection, start, end });
    let profile = sketch.finish();
    let analysis = Analysis::new(&profile);
    let found = diagnose(&analysis, &Settings::default());
    let times = [analysis.methods[0].total, found.findings[0].cost, found.accounts[Account::Repeated as usize]];
    assert_eq!(times.map(|time| time / MILLISECOND), [520, 470, 500]);
}

#[test]
fn an_entry_in_the_settings_gives_the_words_for_a_packages_type() {
    let settings = "[[types]]\npackage = 'Meshes'\nnames = ['Mesh']\nmade_by = ['mesh']\n\
                    varies = [{ parameter = 1, means = 'cell count', cure = 'use `DynamicMesh`' }]";
    let mesh = |sketch: &mut Sketch, cells| {
        let cells = sketch.int(cells);
        sketch.data("Meshes", "Mesh", &[cells])
    };
    let profile = crate::rules::testing::calls("f(m) = 1\nmake(n) = mesh(n)\nf(make(n))", 3, 11, mesh).finish();
    let first = |text| diagnose(&Analysis::new(&profile), &Settings::parse(text).unwrap()).findings.remove(0);
    let (known, unknown) = (first(settings), first(""));
    assert_eq!((known.place.unwrap().location.line, known.help.as_str()), (2, "use `DynamicMesh`"));
    assert_eq!(known.message, "`f` is compiled 11 times, once for each `Mesh` cell count");
    assert!(unknown.help.starts_with("Meshes keeps this in the type of a `Mesh`"), "{}", unknown.help);
}

#[test]
fn a_finding_inside_a_package_under_development_marks_the_scripts_line_too() {
    let mut sketch = Sketch::new("using Grids\nsolve()");
    let path = "/app/Grids/src/Grids.jl";
    sketch.add(Event::Source { path: path.into(), text: "solve() = 1".into() });
    let (file, method) = (sketch.name(path), sketch.method("Grids", "solve", 1));
    sketch.edit(method).location.file = file;
    let solve = sketch.instance(method, &[]);
    sketch.size(solve, Measure::SourceStatements, 5000);
    sketch.compile(&[("main", 2)], &[(solve, 500, 500)]);
    let (finding, underlined) = first(sketch);
    assert_eq!((underlined.as_str(), finding.related[0].location.line), ("solve()", 2));
    assert_eq!(finding.place.unwrap().location.file, file);
}

/// Any mixture of causes, loads, pauses and running, in any order.
#[test]
fn the_accounts_sum_to_their_phases_and_hold_the_findings() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut sketch = splats(&(0..random.usize(..3)).map(|_| random.u64(..80)).collect::<Vec<_>>());
        let (mut known, package) = (Vec::new(), sketch.name("Units"));
        for step in 0..random.u32(..60) {
            let (start, time) = (sketch.now, random.u64(1..300));
            match random.u8(..7) {
                0 => sketch.span(Activity::Import { package }, time),
                1 => sketch.span(Activity::Lower { location: None }, time),
                2 => sketch.pass(time),
                3 => {
                    let cause = crate::model::Cause::Inserted(sketch.method("Units", "convert", step));
                    let victims = known.iter().filter(|_| random.bool()).map(|&victim| (victim, 0)).collect();
                    sketch.add(Event::Invalidation(crate::model::Invalidation {
                        at: start,
                        cause,
                        on_load: false,
                        victims,
                    }));
                }
                _ => {
                    let chain = [random.u32(1..4), random.u32(4..7)].map(|line| {
                        let value = sketch.int(random.i64(0..20));
                        let argument = sketch.data("Base", "Val", &[value]);
                        (sketch.call(&format!("f{line}"), line, &[argument]), time, random.u64(..200))
                    });
                    sketch.size(chain[0].0, Measure::SourceStatements, random.u64(..1200));
                    sketch.compile(&[("main", 9)], &chain);
                    known.extend(chain.map(|(instance, ..)| instance));
                    sketch.add(Event::Watched(vec![chain[1].0]));
                }
            }
            if random.u8(..4) == 0 {
                let kind = if random.bool() { PauseKind::Collection } else { PauseKind::Probe { thread: 0 } };
                sketch.add(Event::Pause { kind, start: random.u64(start..=sketch.now), end: sketch.now });
            }
        }
        let profile = sketch.finish();
        let analysis = Analysis::new(&profile);
        let found = diagnose(&analysis, &Settings::default());
        let latency: Nanos = analysis.phases().filter(|(phase, _)| phase.is_latency()).map(|(_, time)| time).sum();
        assert_eq!(found.accounts.iter().sum::<Nanos>(), latency, "seed {seed}");
        assert_eq!(analysis.phases().map(|(_, time)| time).sum::<Nanos>(), profile.wall, "seed {seed}");
        for account in Account::ALL {
            let cost: Nanos = found.findings.iter().filter(|it| it.account == account).map(|it| it.cost).sum();
            assert!(cost <= found.accounts[account as usize], "seed {seed}: {account:?}");
        }
        let mut nodes: Vec<_> = found.findings.iter().flat_map(|finding| &finding.nodes).collect();
        nodes.sort_unstable();
        assert!(nodes.windows(2).all(|pair| pair[0] != pair[1]), "seed {seed}");
        assert!(latency < 4000 * MILLISECOND || !found.findings.is_empty(), "seed {seed}");
    }
}

#[test]
fn a_cost_that_other_processes_paid_says_so() {
    let last_evidence = |workers: usize| {
        let mut sketch = Sketch::new("");
        for _ in 0..workers {
            let mut child = Sketch::child(0, 0);
            ordinary_work(&mut child);
            sketch.add_process(ProcessKind::Worker, child);
        }
        sketch.pass(3000);
        all(sketch).findings.remove(0).evidence.pop().unwrap()
    };
    assert!(last_evidence(1).starts_with("it happens in another process"));
    assert_eq!(last_evidence(2), "it happens in each of 2 workers, and the cost is their sum");
}

#[test]
fn small_causes_of_different_rules_add_up_only_to_a_note() {
    let mut sketch = splats(&[15, 4]);
    for value in 1..=11 {
        let value = sketch.int(value);
        let val = sketch.data("Base", "Val", &[value]);
        let instance = sketch.call("h", 5, &[val]);
        sketch.compile(&[("main", 6)], &[(instance, 19, 0)]);
    }
    for depth in 1..=11 {
        let leaf = sketch.core("Int64", &[]);
        let nested = (0..depth).fold(leaf, |inner, _| sketch.user_type("Layer", &[inner]));
        let instance = sketch.call("k", 7, &[nested]);
        sketch.compile(&[("main", 8)], &[(instance, 10, 0)]);
    }
    assert_eq!(verdicts(sketch), ["note value-in-type at 6: 480 ms"]);
}
