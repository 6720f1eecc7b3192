//! `jlat bisect` on real compiles.

use std::fs;

use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::support::{Run, Sandbox, wait_for};

/// `slow(x, Val(n))` takes `n` tenths of a second of CPU time to compile, on any machine.
const SLOW: &str = "@generated function slow(x, ::Val{tenths}) where {tenths}
    start = ccall(:clock, Clong, ())
    while ccall(:clock, Clong, ()) - start < tenths * 100_000 end
    return :x
end
";

#[test]
fn the_nested_loops_of_the_fault_tree_are_found_on_their_line() {
    let sandbox = Sandbox::new();
    let script = sandbox.write("main.jl", include_str!("../../benches/reference-cases/fault-tree/slow.jl"));
    let found = sandbox.jlat(&["bisect", "--function=outage_risk", "main.jl", "--format=json"]).run().json();
    assert_eq!(
        [&found["file"], &found["lines"], &found["verdict"]],
        [&json!(script), &json!([16]), &json!("concentrated")]
    );
}

#[test]
fn one_slow_line_in_a_thousand_takes_at_most_25_trials() {
    let sandbox = Sandbox::new();
    let line = |line: usize| if line == 618 { "x = slow(x, Val(5))\n".to_owned() } else { format!("x = {line}\n") };
    let body: String = (2..1002).map(line).collect();
    // A buffer's type holds an address space, which has to be written as code.
    sandbox.write("main.jl", format!("function long(x, buffer)\n{body}end\n{SLOW}long(1, IOBuffer())\n"));
    let found = sandbox.jlat(&["bisect", "--format=json", "main.jl"]).run().json();
    assert_eq!([&found["function"], &found["lines"]], [&json!("long"), &json!([618])], "{found:#}");
    assert!(found["trials"].as_u64().unwrap() <= 25);
}

#[test]
fn a_compile_that_never_ends_is_traced_into_a_loop_in_an_included_module() {
    let sandbox = Sandbox::new();
    let module = format!(
        "module Model\nfunction solve(step, n; scale = 2.0)\n    for i in 1:n\n        n += step(i)\n        \
         n += slow(scale, Val(100_000))\n    end\n    return n\nend\n{SLOW}end\n"
    );
    let file = sandbox.write("my src/modèle.jl", format!("\u{feff}{}", module.replace('\n', "\r\n")));
    sandbox.write("main.jl", "include(\"my src/modèle.jl\")\nModel.solve(i -> 2i, 3; scale = 1.5)\n");
    let args = ["bisect", "--timeout=8", "--trial-timeout=2", "--format=json", "main.jl"];
    let found = sandbox.jlat(&args).run().says("`solve`").says("was still compiling").json();
    assert_eq!([&found["file"], &found["lines"], &found["over_limit"]], [&json!(file), &json!([5]), &json!(true)]);
}

#[test]
fn a_function_that_another_task_first_calls_is_tried_before_that_call() {
    for call in ["task = Threads.@spawn work(1)\nfetch(task)", "start() = fetch(@async work(1))\nstart()"] {
        let sandbox = Sandbox::new();
        let work = "function work(x)\n    x += 1\n    x = slow(x, Val(3))\n    2x\nend";
        sandbox.write("main.jl", format!("{work}\n{SLOW}{call}\n"));
        let found = sandbox.jlat(&["bisect", "--function=work", "--format=json", "main.jl"]).run().json();
        assert_eq!(found["lines"], json!([3]), "{call}: {found:#}");
    }
}

#[test]
fn a_cut_variant_is_never_run_and_an_interrupt_changes_no_file() {
    let sandbox = Sandbox::new();
    let source = format!(
        "{SLOW}function work(x)\n    write(\"log\", read(\"log\", String) * \"ran\")\n    slow(x, Val(5))\nend\nwork(1)\n"
    );
    sandbox.write("main.jl", &source);
    sandbox.write("log", "");
    let mut running = sandbox.jlat(&["bisect", "main.jl"]).start();
    wait_for("two trials", || running.stderr().contains("trial  2").then_some(()));
    kill_process(running.pid(), Signal::INT).unwrap();
    running.finish().exits(130);
    assert_eq!(["log", "main.jl"].map(|file| fs::read_to_string(sandbox.path(file)).unwrap()), ["ran", &source]);
}

#[test]
fn a_function_without_source_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("main.jl", format!("{SLOW}eval(Meta.parse(\"made(x) = slow(x, Val(3))\"))\nmade(1)\n"));
    let done = sandbox.jlat(&["bisect", "--function=made", "main.jl"]).run().exits(2);
    assert_eq!(done.says("has no source to cut: it is built with `eval` at run time").stdout, "");
}

#[test]
fn an_interrupt_in_a_trial_leaves_the_scripts_output_file_whole() {
    let sandbox = Sandbox::new();
    // The first run is whole. The next one stops half way through the file, and waits.
    let source = format!(
        "{SLOW}work(x) = slow(x, Val(3))\nis_trial = isfile(\"result.txt\")\nfile = open(\"result.txt\", \"w\")\n\
         println(file, \"first\"); flush(file)\nis_trial && (mkdir(\"waiting\"); sleep(600))\n\
         println(file, work(2))\nclose(file)\n"
    );
    sandbox.write("main.jl", source);
    let result = || fs::read_to_string(sandbox.path("result.txt")).unwrap();
    let mut running = sandbox.jlat(&["bisect", "--function=work", "main.jl"]).start();
    wait_for("a trial", || sandbox.path("waiting").exists().then_some(()));
    assert_eq!(result(), "first\n");
    kill_process(running.pid(), Signal::INT).unwrap();
    running.finish().exits(130);
    assert_eq!(result(), "first\n2\n");
}
