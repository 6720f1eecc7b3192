//! `jlat diff`, `compare` and `check` on real runs.

use std::fs;

use rustix::process::{Signal, kill_process};
use serde_json::Value;

use crate::support::{Run, Sandbox, wait_for};

const FIXED: &str = "struct Point{N}\n    coordinates::NTuple{N, Int}\nend\n\
    @noinline widen(points::Vararg{Point, N}) where {N} = Point(ntuple(_ -> 0, Val(N)))\n\
    width(points::Vector) = length(points)\n\
    for count in 1:30\n    println(width(fill(Point((1,)), count)))\nend\n";

fn splatted() -> String {
    FIXED.replace("= length(points)", "= length(widen(points...).coordinates)")
}

fn profile(sandbox: &Sandbox, source: &str) {
    sandbox.write("my main.jl", source);
    sandbox.jlat(&["profile", "my main.jl"]).run().exits(0);
}

fn method<'a>(diff: &'a Value, name: &str) -> Option<&'a Value> {
    diff["methods"].as_array().unwrap().iter().find(|method| method["name"] == name)
}

#[test]
fn check_passes_twenty_reruns_and_fails_when_the_splat_is_put_back() {
    let sandbox = Sandbox::new();
    profile(&sandbox, FIXED);
    sandbox.write("jlat.toml", "[check]\nbaseline = 'ci/counts.json'\nmax_growth_percent = 0\ngrowth_slack = 0\n");
    sandbox.jlat(&["check"]).run().exits(2).says("there is no baseline at");
    sandbox.jlat(&["check", "--save-baseline"]).run().exits(0);
    for _ in 0..20 {
        profile(&sandbox, FIXED);
        sandbox.jlat(&["check"]).run().exits(0);
    }
    sandbox.jlat(&["check", "--max-specializations", "1"]).run().exits(1);

    profile(&sandbox, &splatted());
    sandbox.write("jlat.toml", "[check]\nbaseline = 'ci/counts.json'\n");
    let annotations =
        sandbox.jlat(&["check", "--format", "github"]).env_remove("GITHUB_WORKSPACE").run().exits(1).stdout;
    assert!(
        annotations.starts_with("::error file=my main.jl,line=5,title=jlat check::specializations"),
        "{annotations}"
    );
    sandbox.jlat(&["check", "--baseline", "jlat-out/my main/previous.jlat"]).run().exits(1);
}

#[test]
fn diff_follows_an_edit_through_moved_lines_and_renumbered_closures() {
    let sandbox = Sandbox::new();
    let closure = "foreach(x -> x + 1, Any[1, 2.0])\n";
    profile(&sandbox, &(splatted() + closure));
    sandbox.jlat(&["diff"]).run().exits(2).says("profile the script again");
    profile(&sandbox, &format!("unused = y -> y\n\n{FIXED}{closure}"));

    let diff = sandbox.jlat(&["diff", "--format", "json", "--flamegraph", "change.svg"]).run().json();
    let widen = method(&diff, "widen").unwrap();
    assert_eq!((&widen["change"], &widen["line"]), (&"vanished".into(), &4.into()));
    assert!(widen["specializations"]["old"].as_u64().unwrap() >= 30);
    assert!(diff["specializations"]["percent"].as_f64().unwrap() < -50.0);
    // A method that is listed for its time alone was still matched.
    for moved in ["closure@my main.jl:9", "closure@my main.jl:11", "width"] {
        assert!(method(&diff, moved).is_none_or(|method| method["change"] == "changed"), "{diff:#}");
    }
    assert_eq!(diff["warnings"], Value::Array(Vec::new()));
    assert!(fs::read_to_string(sandbox.path("change.svg")).unwrap().contains("widen"));
}

#[test]
fn compare_interleaves_fresh_runs_and_says_where_outputs_differ() {
    let sandbox = Sandbox::new();
    let script = |name: &str| format!("open(log -> write(log, '{name}'), ARGS[1], \"a\")\nprintln(\"one\\n{name}\")\n");
    sandbox.write("a.jl", script("a"));
    sandbox.write("b.jl", script("b") + "Libc.systemsleep(4)");
    let mut command = sandbox.jlat(&["compare", "a.jl", "b.jl", "--runs", "4", "--format", "json", "--", "log"]);
    let result = command.run().says("run 4 of 4: b.jl").json();
    assert_eq!(fs::read_to_string(sandbox.path("log")).unwrap(), "abbaabba");
    assert_eq!(result["verdict"], "slower", "{result:#}");
    assert!(result["run_s"]["b"].as_f64().unwrap() >= 4.0);
    assert_eq!(result["output"], "different");
    assert_eq!(result["first_difference"], serde_json::json!({ "line": 2, "a": "a\n", "b": "b\n" }));
    assert!(!sandbox.path("jlat-out").exists());
}

#[test]
fn compare_gives_no_verdict_on_a_script_that_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jl", "1");
    sandbox.write("b.jl", "println(stderr, \"ERROR: no input\"); exit(3)");
    sandbox.jlat(&["compare", "a.jl", "missing.jl"]).run().exits(2).says("cannot read the script missing.jl");
    let failed = sandbox.jlat(&["compare", "a.jl", "b.jl"]).run().exits(2).says("b.jl exited with status 3");
    assert_eq!(failed.says("ERROR: no input").stdout, "");
}

#[test]
fn an_interrupted_comparison_leaves_no_files() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jl", "touch(\"started\"); sleep(600)");
    let temporary = sandbox.path("tmp");
    fs::create_dir(&temporary).unwrap();
    let mut running = sandbox.jlat(&["compare", "a.jl", "a.jl"]).env("TMPDIR", &temporary).start();
    wait_for("the script to start", || sandbox.path("started").exists().then_some(()));
    kill_process(running.pid(), Signal::INT).unwrap();
    running.finish().exits(130);
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}
