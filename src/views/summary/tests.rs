use super::*;
use crate::analysis::Analysis;
use crate::model::sketch::Sketch;
use crate::model::*;
use crate::rules::{Diagnosis, Finding, Place, Rule};
use crate::views::sarif;

static RULE: Rule = Rule { name: "splat-arity", kind: "", summary: "", explanation: "", bad: "", better: "" };
const SOURCE: &str = "function track(αs)\n    m = hcat(αs...)\n    println(m)\n    sum(m)\nend\n";

fn run(source: &str) -> (Profile, Diagnosis) {
    let mut sketch = Sketch::new(source);
    let int = sketch.core("Int64", &[]);
    let samples: Vec<_> = (1..=2).map(|count| sketch.base_call("hcat", &vec![int; count])).collect();
    samples.iter().for_each(|&hcat| sketch.compile(&[("track", 2)], &[(hcat, 100, 300)]));
    sketch.pass(200);
    let place = |location, code: &str, label: &str| Place {
        location,
        span: source.find(code).map(|start| start..start + code.len()),
        label: label.to_owned(),
        is_searched: false,
    };
    let in_base = Location { file: sketch.name("base.jl"), line: 1 };
    let finding = Finding {
        place: Some(place(sketch.line(2), "hcat(αs...)", "2 argument counts")),
        related: vec![place(sketch.line(4), "sum(m)", "compiled again"), place(in_base, "?", "defined here")],
        cost: 800 * MILLISECOND,
        phases: vec![(Phase::LlvmOpt, 600 * MILLISECOND), (Phase::Inference, 200 * MILLISECOND)],
        message: "`hcat` was compiled for each number of arguments that this splat gave it".to_owned(),
        evidence: vec!["argument count 1..2".to_owned()],
        samples,
        help: "use `stack(αs)`".to_owned(),
        ..Finding::new(&RULE, "hcat".to_owned())
    };
    (
        sketch.finish(),
        Diagnosis {
            findings: vec![finding],
            accounts: [400, 0, 0, 0, 0, 400].map(|time| time * MILLISECOND),
            cache_gain: Some(600 * MILLISECOND),
            ..Diagnosis::default()
        },
    )
}

fn report((profile, diagnosis): &(Profile, Diagnosis)) -> Report {
    Report::new(&Analysis::new(profile), diagnosis)
}

fn plain(run: &(Profile, Diagnosis), width: usize) -> String {
    let mut page = text(&run.0, &report(run), Detail::Brief, width);
    suggest_commands(&mut page, &report(run), None);
    anstream::adapter::strip_str(&page.finish()).to_string()
}

#[test]
fn the_summary_at_80_columns() {
    let text = plain(&run(SOURCE), 80);
    assert_eq!(text, include_str!("at_80_columns.txt"), "\n{text}");
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let windows = run(&format!("\u{feff}{}", SOURCE.replace('\n', "\r\n")));
    assert_eq!(plain(&windows, 80), plain(&run(SOURCE), 80));
}

#[test]
fn a_long_line_is_cut_around_its_mark() {
    let padding = "\t\x1b日本, ".repeat(5000);
    let long = run(&SOURCE.replace("m = hcat(αs...)", &format!("{padding}hcat(αs...){padding}")));
    for width in [40, 61, 80, 120] {
        let text = plain(&long, width);
        assert!(text.lines().all(|line| columns(line) <= width), "{text}");
        let mut lines = text.lines().skip_while(|line| !line.starts_with("2 |"));
        let [code, marks] =
            ["hcat(αs...)", "^^^^^^^^^^^"].map(|part| lines.next().unwrap().split_once(part).unwrap().0);
        assert_eq!(columns(code), columns(marks), "{text}");
        assert!(text.contains("argument counts") && text.contains("--> main.jl:2"), "{text}");
    }
}

#[test]
fn sarif_and_markdown_point_at_the_expression() {
    let run = run(SOURCE);
    let result = &sarif::render(&report(&run))["runs"][0]["results"][0];
    let expected = serde_json::json!({
        "artifactLocation": { "uri": "main.jl", "uriBaseId": "WORKDIR" },
        "region": { "startLine": 2, "startColumn": 9, "endLine": 2, "endColumn": 20 },
    });
    assert_eq!(result["locations"][0]["physicalLocation"], expected);
    assert_eq!((&result["level"], result["relatedLocations"].as_array().unwrap().len()), (&"warning".into(), 1));
    let markdown = markdown::render(&run.0, &report(&run), 10);
    assert!(markdown.contains("At `main.jl:2`: 2 argument counts\n\n```julia\nm = hcat(αs...)\n```"), "{markdown}");
}

#[test]
fn a_run_that_was_cut_short_leads_with_the_step_that_took_the_time() {
    let mut sketch = Sketch::new("");
    let [outer, stuck, small] = [("outer", 1), ("stuck", 2), ("small", 3)].map(|(name, at)| sketch.call(name, at, &[]));
    sketch.statement(9);
    sketch.begin(Activity::Jit(outer), None);
    sketch.begin(Activity::InferenceEntry(outer), None);
    for (instance, milliseconds) in [(outer, 100), (stuck, 5890), (small, 10)] {
        sketch.begin(Activity::Infer(instance), None);
        sketch.pass(milliseconds);
    }
    let outcome = Outcome { at: sketch.now, status: Status::Timeout, exit_code: 124, cut_at: None };
    let run = (sketch.finish_with(Some(outcome)), Diagnosis::default());
    assert_eq!(
        plain(&run, 100).lines().nth(1).unwrap(),
        "stopped: timed out after 6.00 s, 5.90 s into inference of `stuck()` at main.jl:2."
    );
    let steps: Vec<_> = report(&run).unfinished.into_iter().map(|step| step.function).collect();
    assert_eq!(steps, ["toplevel", "outer", "stuck", "small"]);
}

#[test]
fn a_crash_in_jlat_is_owned_and_comes_with_the_flag_that_avoids_it() {
    for (probe, flag) in [(Some(Probe::InferenceFrames), "`--without inference-frames`"), (None, "`--probes portable`")]
    {
        let mut sketch = Sketch::new("");
        sketch.add(Event::Fault(Fault { probe, message: "a bad read".into() }));
        let outcome = Outcome { at: sketch.now, status: Status::Crashed, exit_code: 125, cut_at: None };
        let text = plain(&(sketch.finish_with(Some(outcome)), Diagnosis::default()), 300);
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(text.contains("a bad read. This is jlat's fault") && text.contains(flag), "{text}");
        assert!(!text.contains("Julia crashed"), "{text}");
    }
}

#[test]
fn notes_say_what_the_numbers_leave_out() {
    let mut sketch = Sketch::new("");
    sketch.runtime().probes.iter_mut().find(|state| state.probe == Probe::Macros).unwrap().failure = Some("no".into());
    sketch.add(Event::ChildStarted { at: 0, kind: ChildKind::Julia });
    for thread in 0..2 {
        sketch.place = crate::model::Place { thread, task: thread.into() };
        sketch.begin(Activity::LlvmOptimize(None), None);
    }
    sketch.pass(500);
    assert_eq!(
        overview::notes(&report(&(sketch.finish(), Diagnosis::default()))),
        [
            "Not measured: macro expansion. That time is counted in other phases.",
            "The `macros` probe dropped out: no.",
            "Compile time is summed over threads that worked at once, so it exceeds the wall time.",
            "A child Julia process ran for 500 ms. `--children` profiles it too.",
        ]
    );
}

#[test]
fn suggested_commands_name_the_profile_only_if_it_is_safe_to_paste() {
    let report = report(&run(SOURCE));
    assert!(
        overview::next_steps(&report, Some("out/a")).ends_with("`jlat why hcat out/a`, `jlat specializations out/a`")
    );
    assert!(overview::next_steps(&report, Some("a;b")).contains("`jlat why hcat PROFILE`"));
    let with_costliest = |name: &str| {
        let mut report = report.clone();
        report.findings.clear();
        report.methods.insert(0, report.methods[0].clone());
        report.methods[0].name = name.to_owned();
        overview::next_steps(&report, None)
    };
    for name in ["sort!", "closure@main.jl:12"] {
        assert!(with_costliest(name).contains(&format!("`jlat why {name}`")));
    }
    for name in ["(::Gram)", "a!b", "@time", "!"] {
        assert!(with_costliest(name).contains("`jlat why hcat`"));
    }
}

#[test]
fn a_test_sets_file_is_told_from_its_namesakes_in_a_narrow_table() {
    let mut sketch = Sketch::new("");
    // The last file has no set, and still the one before must not be taken for it.
    for path in ["/app/test/reading/io.jl", "/app/test/writing/io.jl", "/app/sort.jl", "/app/src/sort.jl"] {
        sketch.add(Event::Source { path: path.into(), text: "@testset begin end".into() });
        let (start, location) = (sketch.now, Location { file: sketch.name(path), line: 1 });
        if !path.contains("src") {
            let method = sketch.method("Test", "@testset", 1);
            let lowering = sketch.begin(Activity::Lower { location: Some(location) }, None);
            sketch.span(Activity::Macro { method, call: Some(location) }, 1);
            sketch.end(lowering);
            sketch.span(Activity::Statement(location), 10);
            sketch.add(Event::TestSet(TestSet { name: "n".repeat(70), depth: 0, start, end: sketch.now }));
        }
    }
    let text = plain(&(sketch.finish(), Diagnosis::default()), 60);
    let places: Vec<_> =
        text.lines().filter(|line| line.contains("nnn")).filter_map(|it| it.rsplit(' ').next()).collect();
    assert_eq!(places, ["reading/io.jl:1", "writing/io.jl:1", "app/sort.jl:1"], "{text}");
}
