//! `--children`: the Julia processes that a run starts are part of its profile.

use crate::guest::{report, warnings};
use crate::support::{Run, Sandbox};

/// Each value of `N` takes about 15 ms to compile. The call is on line 5.
pub const EXPLOSION: &str = "scale(::Val{N}, x) where {N} = sum(map(i -> sin(x * i) / N, (1, 2, 3, 4, 5, 6, 7, 8)))
function sweep(count)
    total = 0.0
    for k in 1:count
        total += scale(Val(k), 1.5)
    end
    total
end
";

fn process_names(report: &serde_json::Value) -> Vec<&str> {
    report["processes"].as_array().unwrap().iter().map(|process| process["name"].as_str().unwrap()).collect()
}

#[test]
fn an_explosion_on_two_workers_is_one_warning_on_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("model.jl", EXPLOSION);
    let script = "using Distributed\naddprocs(2)\n@everywhere include(\"model.jl\")\n\
                  print(all(isfinite, fetch.([remotecall(sweep, worker, 200) for worker in workers()])))";
    sandbox.write("main.jl", script);
    let run = sandbox.jlat(&["profile", "--children", "main.jl"]).env("COLUMNS", "200").run().exits(0);
    assert_eq!(run.says("it happens in each of 2 workers").stdout, "true");
    let report = report(&sandbox);
    assert_eq!(warnings(&report), [("value-in-type", 5)]);
    assert_eq!(process_names(&report), ["main", "worker 1", "worker 2"]);
}

#[test]
fn an_explosion_in_precompilation_is_one_warning_and_the_cache_serves_plain_julia() {
    let sandbox = Sandbox::new();
    sandbox.write("packages/Slow/src/Slow.jl", format!("module Slow; {EXPLOSION}const TOTAL = sweep(150)\nend"));
    sandbox.write("packages/Slow/Project.toml", "name = \"Slow\"\nuuid = \"6c1d3f0e-5b0a-4f57-9f4e-0d7c2a1b9e11\"");
    sandbox.write("main.jl", "using Slow\nprint(isfinite(Slow.TOTAL))");
    let environment = [("JULIA_LOAD_PATH", "packages:@stdlib".into()), ("JULIA_DEPOT_PATH", sandbox.path("depot:"))];
    let run = sandbox.jlat(&["profile", "--children", "--probes", "guest", "main.jl"]).envs(environment.clone()).run();
    assert_eq!(run.exits(0).stdout, "true");
    let report = report(&sandbox);
    assert_eq!(warnings(&report), [("value-in-type", 5)]);
    assert_eq!(process_names(&report), ["main", "precompiling Slow"]);

    let cache = || sandbox.command("sh", &["-c", "cksum depot/compiled/*/Slow/*"]).run().exits(0).stdout;
    let before = cache();
    assert_eq!(sandbox.julia(&["main.jl"]).envs(environment).run().exits(0).stdout, "true");
    assert_eq!(cache(), before);
}

#[test]
fn a_command_keeps_its_arguments_and_status_and_without_the_flag_it_is_offered() {
    let sandbox = Sandbox::new();
    sandbox.write("tool.jl", "inner(x) = x\nprint(inner(ARGS), PROGRAM_FILE)\nexit(3)");
    sandbox.write("main.jl", "print(run(ignorestatus(`$(Base.julia_cmd()) tool.jl -v --worker`)).exitcode)");
    let expected = sandbox.jlat(&["profile", "main.jl"]).run().exits(0).says("`--children`").stdout;
    assert_eq!(sandbox.jlat(&["profile", "--children", "main.jl"]).run().exits(0).stdout, expected);
    let report = report(&sandbox);
    assert_eq!(process_names(&report), ["main", "julia tool.jl"]);
    assert!(report["methods"].as_array().unwrap().iter().any(|method| method["name"] == "inner"));
}
