//! `jlat cache` and `jlat run`, against plain Julia.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Signal, kill_process};
use serde_json::Value;

use crate::support::{Finished, Run, SETUP, Sandbox, wait_for};

/// Shared by the tests, so that Julia is prepared for caches only once.
const STORE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/script-caches");

const SCRIPT: &str = r#"
const COPIES = length(ARGS)
const LABEL = get(ENV, "LABEL", "none")
const SCALE = parse(Int, get(ENV, "SCALE", "1"))
const BYTES = read("input.txt")
const STARTED = time()
const LUCK = rand(UInt)
include("shapes.jl")
calls = 0

"Counts its calls."
function report(box::Box; factor = 2)
    global calls += 1
    println(LABEL, " ", area(box) * SCALE * factor + COPIES + length(BYTES) + offset + calls)
end
offset = length(LABEL)
fresh() = (STARTED, LUCK)
chosen() = @static haskey(ENV, "SCALE") ? "scaled" : "unscaled"
early() = late()
kind(x) = "anything"
haskey(ENV, "EARLY") && println(try early() catch error; error isa UndefVarError end, " ", kind(1))
late() = "late"
kind(x::Int) = "integer"
version() = "first"
println(version())
version() = "second"

report(Box(2, 3); factor = 3)
println(fresh() === (STARTED, LUCK), " ", chosen(), " ", early(), " ", kind(1), " ", version())
println(@__FILE__, " ", PROGRAM_FILE, " ", @__MODULE__, " ", join(ARGS, "|"))
println(string(Box), " ", string(parentmodule(Box)), " ", string(objectid(Box(1, 1))))
for side in 1:2
    println(sum(x -> area(Box(x, side)), 1:3))
end
println(string(nameof(typeof(x -> x))))
haskey(ENV, "FAIL") && check(Box(0, 0))
"#;

/// Julia 1.10 has no `@main`.
fn script_text() -> String {
    let is_old = SETUP["julia"]["version"].as_str().unwrap().starts_with("1.10.");
    let (name, call) = if is_old { ("main", "exit(main(ARGS))") } else { ("(@main)", "") };
    format!("{SCRIPT}function {name}(_)\n    println(\"main\")\n    return 3\nend\n{call}\n")
}

const SHAPES: &str = "\
struct Box
    width::Int
    height::Int
end
const MARGIN = 1
area(box::Box) = box.width * box.height + MARGIN
@noinline check(box::Box) = area(box) > 1 || error(\"empty\")
";

fn jlat(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.jlat(args);
    command.env("JLAT_CACHE_DIR", STORE);
    command
}

/// Asserts that `jlat run` prints and exits as Julia does. Returns what jlat added to stderr, and what Julia compiled.
#[track_caller]
fn run_both(sandbox: &Sandbox, options: &[&str], words: &[&str], variables: &[(&str, &str)]) -> (String, String) {
    let plain = sandbox.julia(&[options, &["--"], words].concat()).envs(variables.iter().copied()).run();
    let trace = sandbox.write("trace", "");
    let options = options.iter().chain(&["--trace-compile=trace"]).map(|option| format!("--julia-arg={option}"));
    let cached = jlat(sandbox, &["run"]).args(options).args(words).envs(variables.iter().copied()).run();
    let (added, stderr): (Vec<_>, Vec<_>) = cached.stderr.lines().partition(|line| line.starts_with("jlat: "));
    assert_eq!((cached.code, &cached.stdout, stderr), (plain.code, &plain.stdout, plain.stderr.lines().collect()));
    assert!(added.len() <= 1, "{added:?}");
    (added.concat(), fs::read_to_string(trace).unwrap())
}

fn listed(sandbox: &Sandbox, script: &str) -> usize {
    let list = jlat(sandbox, &["cache", "--list", "--format", "json"]).run().json();
    list.as_array().unwrap().iter().filter(|entry| entry["script"] == sandbox.path(script).to_str().unwrap()).count()
}

/// The folder that holds the cache of `script`.
fn folder(sandbox: &Sandbox, script: &str) -> PathBuf {
    let store = PathBuf::from(STORE).join("scripts");
    let files = fs::read_dir(&store).unwrap().filter_map(|file| fs::read(file.unwrap().path()).ok());
    let mut entries = files.filter_map(|json| serde_json::from_slice::<Value>(&json).ok());
    let entry = entries.find(|entry| entry["script"] == sandbox.path(script).to_str().unwrap()).unwrap();
    store.join(entry["folder"].as_str().unwrap())
}

fn remove(sandbox: &Sandbox, script: &str) -> Finished {
    jlat(sandbox, &["cache", "--remove", script]).run()
}

#[test]
fn a_cached_script_follows_its_inputs_and_its_edits() {
    let sandbox = Sandbox::new();
    let script = "my fit é.jl";
    sandbox.write(script, format!("\u{feff}{}", script_text().replace('\n', "\r\n")));
    sandbox.write("shapes.jl", SHAPES);
    sandbox.write("input.txt", "abc");
    let made = jlat(&sandbox, &["cache", script, "--format=json", "-o", "out"]).env("LABEL", "a secret").run().json();
    assert_eq!((&made["proof"]["verdict"], &made["exit_code"]), (&"same".into(), &3.into()), "{made:#}");
    assert_eq!(made["left"][0]["reason"], "it replaces an earlier method", "{made:#}");
    let recording = fs::read(sandbox.path("out/recordings/0.recording")).unwrap();
    assert!(!recording.windows(8).any(|bytes| bytes == b"a secret"));

    // The recording printed into a pipe, and these runs print into a file.
    sandbox.write("input.txt", "abcdefgh");
    let (added, compiled) = run_both(&sandbox, &[], &[script], &[("LABEL", "other")]);
    assert_eq!(added, "");
    assert!(!["Main.report", "Main.Box", "Base.println"].iter().any(|name| compiled.contains(name)), "{compiled}");
    let deployed = sandbox.julia(&["-L", "out/load.jl", "--trace-compile=stderr", script]).run().exits(3);
    assert!(deployed.stdout.contains("none 34\n") && !deployed.stderr.contains("Main.report"), "{deployed:?}");

    let changed = [("SCALE", "5"), ("EARLY", ""), ("FAIL", "")];
    let (added, compiled) = run_both(&sandbox, &[], &[script, "--help", "--", "-v", ""], &changed);
    assert!(added.is_empty() && compiled.contains("Main.report"), "{added}\n{compiled}");

    let edits = [("+ MARGIN", "- MARGIN"), ("height::Int", "height::Int8")];
    for (old, new) in edits {
        sandbox.write("shapes.jl", SHAPES.replace(old, new));
        assert!(run_both(&sandbox, &[], &[script], &[]).0.contains("shapes.jl has changed"));
    }
    sandbox.write("shapes.jl", SHAPES);
    sandbox.write(
        script,
        script_text().replace("kind(x::Int) = \"integer\"", "").replace("late() = \"late\"", "late() = 1"),
    );
    let (added, compiled) = run_both(&sandbox, &[], &[script], &[]);
    assert!(added.contains("has changed") && !compiled.contains("Main.report"), "{added}\n{compiled}");

    sandbox.write(script, format!("\u{feff}{}", script_text().replace('\n', "\r\n")));
    for image in fs::read_dir(folder(&sandbox, script).join("images")).unwrap() {
        let image = image.unwrap();
        if image.file_name().to_string_lossy().starts_with("script") {
            fs::write(image.path(), "").unwrap();
        }
    }
    assert!(run_both(&sandbox, &[], &[script], &[]).0.contains("the cache is damaged"));
    remove(&sandbox, script).exits(0);
}

#[test]
fn a_cache_grows_with_other_arguments_and_gives_way_to_a_changed_package() {
    let sandbox = Sandbox::new();
    let id = "5d1b7a0e-31c4-4f58-9d0a-6c2e8b7f4a11";
    sandbox.write("Project.toml", format!("[deps]\nRates = \"{id}\"\n"));
    let manifest = |path| sandbox.write("Manifest.toml", format!("[[Rates]]\npath = \"{path}\"\nuuid = \"{id}\"\n"));
    // Its generator counts, as ForwardDiff's does for its tags.
    let package = |path: &str, rate| {
        let ticket = "const COUNT = Ref(0)\n@generated ticket(x) = (COUNT[] += 1)";
        let source = format!("module Rates\n{ticket}\nconvert(x) = {rate} * x\nend\n");
        sandbox.write(&format!("{path}/src/Rates.jl"), source);
    };
    manifest("old");
    package("old", 2);
    let script = "import Rates\nprice(x) = (Rates.convert(x), Rates.ticket(x))\n\
                  for x in Any[1, 2.0, 0x03][1:length(ARGS)+1]\n    println(string(sum(price(x))))\nend\n";
    sandbox.write("a.jl", script);
    jlat(&sandbox, &["cache", "--project=.", "--no-proof", "a.jl", "--", "x"]).run().exits(0).says("will run once");
    let made = jlat(&sandbox, &["cache", "--project=.", "a.jl"]).run().exits(0);
    assert!(made.stdout.contains("2 recorded runs") && listed(&sandbox, "a.jl") == 1, "{made:?}");
    let (added, compiled) = run_both(&sandbox, &["--project=.", "-t2"], &["a.jl", "x", "y"], &[]);
    let was_compiled = |kind| compiled.contains(&format!("typeof(Main.price), {kind}}}"));
    assert_eq!((&*added, ["Int64", "Float64", "UInt8"].map(was_compiled)), ("", [false, false, true]), "{compiled}");

    // Whichever run comes first precompiles the package, and may say so.
    let is_stale = |total| {
        let run = jlat(&sandbox, &["run", "--project=.", "a.jl"]).run().exits(0).says("Rates has changed");
        assert_eq!(run.stdout, format!("{total}\n"));
    };
    package("old", 30);
    is_stale(31);
    package("new", 400);
    manifest("new");
    is_stale(401);

    sandbox.write("a.jl", "print(Base.JLOptions().opt_level)");
    assert!(run_both(&sandbox, &["-O1"], &["a.jl"], &[]).0.contains("has no cache"));
    remove(&sandbox, "a.jl").exits(0);
    assert_eq!(listed(&sandbox, "a.jl"), 0);
    remove(&sandbox, "a.jl").exits(2).says("has no cache");
}

#[test]
fn a_script_that_compiles_very_little_is_cached_too() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jl", "bswap(0x0102) === 0x0201 || exit(1)\nbitrotate(0x0102, 0x04) === 0x1020 || exit(2)\n");
    let plain = sandbox.julia(&["--trace-compile=stderr", "a.jl"]).run().exits(0);
    assert!(plain.stderr.contains("bitrotate"), "{plain:?}");
    let made = jlat(&sandbox, &["cache", "--no-proof", "--format=json", "a.jl"]).run().json();
    assert!((1..20).contains(&made["package_instances"].as_u64().unwrap()), "{made:#}");
    let (added, compiled) = run_both(&sandbox, &[], &["a.jl"], &[]);
    assert!(added.is_empty() && !compiled.contains("bitrotate"), "{added}\n{compiled}");
    remove(&sandbox, "a.jl").exits(0);
}

#[test]
fn a_cache_is_kept_only_if_its_run_agrees_with_the_plain_ones() {
    let sandbox = Sandbox::new();
    let runs = sandbox.write("runs", "");
    sandbox.write("a.jl", "write(\"runs\", read(\"runs\", String) * \"x\")\nprint(read(\"runs\", String) == \"xx\")");
    let refused = jlat(&sandbox, &["cache", "a.jl"]).run().exits(2).says("twice, and a third time");
    refused.says("line 1 of the script's output is `false`, but `true` when it is cached");
    assert_eq!((fs::read_to_string(runs).unwrap(), listed(&sandbox, "a.jl")), ("xxx".into(), 0));
}

#[test]
fn an_interrupted_build_ends_the_script_and_leaves_no_cache() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jl", "write(\"pid\", string(getpid()))\nsleep(600)");
    let mut running = jlat(&sandbox, &["cache", "a.jl"]).start();
    let pid = wait_for("the script", || fs::read_to_string(sandbox.path("pid")).ok()?.parse::<i32>().ok());
    kill_process(running.pid(), Signal::INT).unwrap();
    running.finish().exits(130);
    assert!(rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid).unwrap()).is_err());
    assert_eq!(listed(&sandbox, "a.jl"), 0);
}

#[test]
fn bad_input_is_refused_before_the_script_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jl", "touch(\"ran\")");
    jlat(&sandbox, &["cache", "missing.jl"]).run().exits(2).says("cannot read the script");
    jlat(&sandbox, &["cache", "a.jl", "-o", "."]).run().exits(2).says("holds other files");
    jlat(&sandbox, &["cache", "a.jl", "--julia-arg=-p2"]).run().exits(2).says("cannot be cached with");
    jlat(&sandbox, &["cache", "a.jl"]).env("JLAT_CACHE_LIMIT_MIB", "lots").run().exits(2).says("whole number");
    assert!(!sandbox.path("ran").exists());
}
