//! The guest recorder under `jlat profile`, where there is no worker.

use rustix::process::{Signal, kill_process_group};
use serde_json::Value;

use crate::support::{JLAT, Run, Sandbox, wait_for};

const HCAT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hcat/slow.jl");

pub fn report(sandbox: &Sandbox) -> Value {
    sandbox.jlat(&["report", "--format", "json"]).run().json()
}

/// The rule and the line of each.
pub fn warnings(report: &Value) -> Vec<(&str, u64)> {
    let warnings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "warning");
    warnings.map(|finding| (finding["rule"].as_str().unwrap(), finding["line"].as_u64().unwrap_or(0))).collect()
}

pub fn failures(report: &Value) -> Vec<&str> {
    report["probes"].as_array().unwrap().iter().filter_map(|probe| probe["failure"].as_str()).collect()
}

fn profile(sandbox: &Sandbox, args: &[&str]) -> std::process::Command {
    sandbox.jlat(&[&["profile", "--probes", "guest"], args].concat())
}

#[test]
fn a_bare_jlat_without_cargo_names_the_line_and_every_command_reads_its_profile() {
    let sandbox = Sandbox::new();
    sandbox.command("cp", &[JLAT, "jlat"]).run().exits(0);
    let bare = |args: &[&str]| {
        let mut command = sandbox.command(sandbox.path("jlat"), args);
        command.env("PATH", "").env("JLAT_CACHE_DIR", sandbox.path("caché $1")).run()
    };
    bare(&["profile", HCAT]).exits(0).says("Using the guest recorder").says("use `stack(points)`");
    let report = report(&sandbox);
    assert_eq!(
        (&report["tier"], warnings(&report), failures(&report)),
        (&"guest".into(), vec![("splat-arity", 7)], vec![])
    );
    let methods = report["methods"].as_array().unwrap();
    assert!(methods.iter().all(|method| !method["module"].as_str().unwrap().contains("JLat")), "it compiled itself");

    for (command, part) in [
        (&["why", "sum"][..], "slow.jl:8"),
        (&["specializations", "--function", "Grid"], "Grid{3, 40, 120}"),
        (&["export", "--format", "perfetto"], "traceEvents"),
        (&["doctor"], "inference-entries  ok"),
    ] {
        let stdout = bare(command).exits(0).stdout;
        assert!(stdout.contains(part), "{part:?} is not in {command:?}:\n{stdout}");
    }
    bare(&["profile", "--sample", HCAT]).exits(125).says("`--sample` needs the exact probes");
    bare(&["profile", "--probes", "exact", HCAT]).exits(125).says("unlike `--probes guest`");
}

const SELF_PORTRAIT: &str = "\u{feff}module Inner\r
import Dates, Random\r
end\r
using Printf: @sprintf\r
println(names(Main), LOAD_PATH, DEPOT_PATH, Sys.BINDIR, ARGS, PROGRAM_FILE, Base.active_project())\r
println(Meta.parseall(\"using Dates\"; filename=@__FILE__), include(\"é b.jl\"), include_string(Main, \"import Test\"))\r
try include_string(Main, \"1 +\") catch problem println(typeof(problem)) end\r
atexit(() -> println(\"leaving\"))\r
f(x) = error(@sprintf(\"%d\", x))\r
f(3)\r
";

#[test]
fn a_script_cannot_tell_that_it_is_recorded() {
    let sandbox = Sandbox::new();
    sandbox.write("a $dir/main.jl", SELF_PORTRAIT);
    sandbox.write("a $dir/é b.jl", "if true\n    using Unicode\nend\n7");
    let plain = sandbox.julia(&["a $dir/main.jl", "-x"]).run().exits(1);
    let recorded = profile(&sandbox, &["a $dir/main.jl", "-x"]).run().exits(1).says(&plain.stderr);
    assert_eq!(recorded.stdout, plain.stdout);
    let report = report(&sandbox);
    assert_eq!((&report["status"], failures(&report)), (&"error".into(), vec![]));
    let lines = report["lines"].as_array().unwrap();
    assert!(lines.iter().any(|line| line["line"] == 10), "{lines:?}");
}

const EVERYTHING: &str = r#"using Test, Loaded
struct Wide; numbers::NTuple{12,Float64}; end
kind(x) = 1
caller(xs) = kind(xs[1])
caller(Any[1])
kind(x::Int) = 2
@testset "outer" begin
    @testset "inner" begin @test caller(Any[1]) == 2 end
end
pass(x) = x
for value in Any[Val(('a', 1.5f0, 0x01, Int8(-2), true, :s, -7)), Wide(ntuple(Float64, 12)), Union{Int,Vector{<:Real}}[]]
    pass(value)
end
"#;

#[test]
fn types_loads_invalidations_and_test_sets_are_recorded() {
    let sandbox = Sandbox::new();
    sandbox.write("all.jl", EVERYTHING);
    sandbox.write("packages/Loaded/src/Loaded.jl", "module Loaded\nend");
    profile(&sandbox, &["all.jl"]).env("JULIA_LOAD_PATH", "packages:@stdlib").run().exits(0);
    let report = report(&sandbox);
    let names =
        |list: &str| Vec::from_iter(report[list].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()));
    assert_eq!((names("test_sets"), failures(&report)), (vec!["outer", "inner"], vec![]));
    assert!(names("packages").contains(&"Loaded") && report["phases"]["precompile"].as_f64() > Some(0.0), "{report}");

    let listed = sandbox.jlat(&["specializations", "--function", "pass"]).env("COLUMNS", "200").run().exits(0).stdout;
    for signature in
        ["Val{('a', 1.5f0, 0x01, Int8(-2), true, :s, -7)}", "::Wide", "Vector{Union{Int64, Vector{<:Real}}}"]
    {
        assert!(listed.contains(signature), "{signature} is not in:\n{listed}");
    }
    let invalidations = sandbox.jlat(&["invalidations"]).run().exits(0).stdout;
    assert!(invalidations.contains("all.jl:6") && invalidations.contains("caller"), "{invalidations}");
}

#[test]
fn llvms_time_goes_to_a_callee_that_an_earlier_entry_inferred() {
    let sandbox = Sandbox::new();
    let code = "@noinline callee(x) = sin(x) + 1\ninlined(x) = callee(x)\ncaller(x) = inlined(x) + 1\n\
                Core.Compiler.return_type(caller, Tuple{Int})\ncaller(1)";
    profile(&sandbox, &["-e", code]).run().exits(0);
    let report = report(&sandbox);
    let callee = report["methods"].as_array().unwrap().iter().find(|method| method["name"] == "callee").unwrap();
    let minor: u32 = report["julia"]["version"].as_str().unwrap().split('.').nth(1).unwrap().parse().unwrap();
    // Before 1.12, Julia times only whole requests.
    assert_eq!(callee["llvm_s"].as_f64() > Some(0.0), minor >= 12, "{callee}");
}

#[test]
fn a_run_that_is_killed_keeps_what_was_compiled_and_a_timeout_names_what_was_not() {
    let sandbox = Sandbox::new();
    let code = "early(x) = x; early(1); println(:ready); flush(stdout)\n\
                @generated stuck(x) = (while true Libc.systemsleep(0.05) end)\nstuck(1)";
    sandbox.write("stuck.jl", code);
    let mut running = profile(&sandbox, &["stuck.jl"]).start();
    wait_for("the script", || running.stdout().contains("ready").then_some(()));
    kill_process_group(running.pid(), Signal::KILL).unwrap();
    running.finish();
    let killed = report(&sandbox);
    assert!(killed["methods"].as_array().unwrap().iter().any(|method| method["name"] == "early"), "{killed}");

    profile(&sandbox, &["--timeout", "8", "stuck.jl"]).env("COLUMNS", "200").run().exits(124).says("stuck(::Int64)");
}

#[test]
fn a_missing_internal_costs_one_probe_and_is_named() {
    let sandbox = Sandbox::new();
    let mut run = profile(&sandbox, &["-e", "f(x) = x; print(f(1))"]);
    let finished = run.env("JLAT_HIDE", "jl_lookup_code_address").env("COLUMNS", "200").run().exits(0);
    finished.says("The `call-stacks` probe dropped out: this Julia lacks `jl_lookup_code_address`");
    assert!(report(&sandbox)["methods"].as_array().unwrap().iter().any(|method| method["name"] == "f"));
}
