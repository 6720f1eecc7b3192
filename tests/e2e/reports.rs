//! The textual views of a real run.

use std::fs;
use std::sync::LazyLock;

use serde_json::Value;

use crate::capture::reader::header;
use crate::capture::writer::Writer;
use crate::support::{Finished, JLAT, Run, Sandbox};

mod action;

const SCRIPT: &str = r#"using LinearAlgebra
@noinline grow(::Val{N}) where {N} = helper(Val(N))
@noinline helper(::Val{N}) where {N} = N > 0 ? Any[N][1] : nothing
function main(sizes)
    for n in sizes; grow(Val(n)); end
end
main(collect(2:9))
var"<b>;'$(1)"(x) = x
var"<b>;'$(1)"(1)
asks(xs) = answer(xs[1])
answer(x) = 1
asks(Any[1])
answer(x::Int) = 2
asks(Any[1])
for T in (Float64, Float32, ComplexF64) precompile(exp, (Matrix{T},)) end
count_of(f) = sum(m -> length(collect(Base.specializations(m))), methods(f))
print(count_of(grow), " ", count_of(exp))
"#;

/// One run for all the tests: its capture, and what it printed.
static RUN: LazyLock<(Vec<u8>, Finished)> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.write("my café/main.jl", SCRIPT.replace('\n', "\r\n"));
    let finished = sandbox.jlat(&["profile", "--julia-arg=-O0", "my café/main.jl"]).run().exits(0);
    (fs::read(sandbox.path("jlat-out/main/profile.jlat")).unwrap(), finished)
});

fn recorded() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("jlat-out/main/profile.jlat", &RUN.0);
    sandbox
}

fn json(command: &[&str]) -> Value {
    recorded().jlat(command).args(["--format", "json"]).run().json()
}

fn texts<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap_or_default()).collect()
}

#[test]
fn the_summary_goes_to_stderr_with_no_status_or_colour_in_a_pipe() {
    let summary = &RUN.1.stderr;
    for part in ["── jlat: main.jl on Julia", "Costliest methods", "main.jl:15", "profile.jlat to jlat-out/main/"] {
        assert!(summary.contains(part), "{part} is not in\n{summary}");
    }
    assert!(!summary.contains('\x1b'), "{summary}");
}

#[test]
fn the_instances_listed_are_those_that_julia_has() {
    let [grow, exp] = ["grow", "Base.exp"].map(|name| json(&["specializations", "--function", name]));
    let signatures = texts(&exp["instances"], "signature");
    assert_eq!(format!("{} {}", texts(&grow["instances"], "signature").len(), signatures.len()), RUN.1.stdout);
    assert!(grow["functions"][0]["varies"][0].as_str().unwrap().ends_with("`Val{N}`, N in 2..9"), "{grow}");
    let files = texts(&exp["instances"], "file");
    for element in ["Float64", "Float32", "ComplexF64"] {
        let at = signatures.iter().position(|&it| it == format!("exp(::Matrix{{{element}}})"));
        assert!(at.is_some_and(|at| files[at].ends_with("dense.jl")), "{element} in {signatures:?}");
    }
}

#[test]
fn why_follows_a_dispatch_from_the_users_line() {
    let why = json(&["why", "helper"]);
    let steps = &why["chains"][0]["steps"];
    assert_eq!(texts(steps, "function"), ["top-level scope", "main", "grow", "helper"]);
    assert_eq!(texts(steps, "how"), ["running", "running", "dispatch", "inferred"]);
    assert_eq!((&steps[0]["line"], &steps[1]["line"]), (&7.into(), &5.into()));

    let callees = &json(&["why", "grow"])["callees"][0];
    assert_eq!((&callees["function"], &callees["returns_concrete"]), (&"helper".into(), &false.into()));
    let sites = json(&["why", "--dispatch", "jlat-out/main"]);
    let site = sites["dispatch_sites"].as_array().unwrap().iter().find(|site| site["callee"] == "grow").unwrap();
    assert_eq!((&site["user_line"]["line"], &site["specializations"]), (&5.into(), &8.into()));
}

#[test]
fn invalidations_name_the_method_and_what_was_compiled_again() {
    let found = json(&["invalidations"]);
    let cause = found["causes"].as_array().unwrap().iter().find(|cause| cause["name"] == "answer").unwrap();
    assert_eq!((&cause["signature"], &cause["line"]), (&"answer(x::Int64)".into(), &13.into()));
    assert!(texts(&cause["victims"], "function").contains(&"asks") && cause["recompile_s"].as_f64() > Some(0.0));
}

const VIEWS: [&[&str]; 10] = [
    &["report"],
    &["report", "--format=markdown"],
    &["report", "--format=json"],
    &["report", "--format=sarif"],
    &["specializations"],
    &["specializations", "--function=<b>;'$(1)"],
    &["why", "grow"],
    &["invalidations"],
    &["explain"],
    &["report", "--format=concise"],
];

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = recorded();
    for view in VIEWS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.jlat(view).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()), "{view:?}");
    }
}

#[test]
fn no_color_wins_over_forced_colour() {
    let sandbox = recorded();
    let has_colour = |no_color| {
        let mut report = sandbox.jlat(&["report"]);
        report.envs([("CLICOLOR_FORCE", "1"), ("NO_COLOR", no_color)]).run().exits(0).stdout.contains('\x1b')
    };
    assert_eq!(["", "1"].map(has_colour), [true, false]);
}

#[test]
fn bad_input_is_refused_with_the_next_step() {
    let sandbox = Sandbox::new();
    sandbox.jlat(&["report"]).run().exits(2).says("make one with `jlat profile SCRIPT`");
    sandbox.jlat(&["report", "missing"]).run().exits(2).says("cannot open the profile missing");
    sandbox.write("main.jl", "write(\"ran\", \"\")");
    sandbox.jlat(&["invalidations", "main.jl"]).run().exits(2).says("it is not a jlat profile");
    sandbox.jlat(&["explain", "splat"]).run().exits(2).says("`jlat explain` lists them");
    sandbox.write("jlat.toml", "[findings]\nignore = 3");
    sandbox.jlat(&["profile", "main.jl"]).run().exits(125).says("jlat.toml");
    assert!(!sandbox.path("ran").exists());

    recorded().jlat(&["why", "helpr"]).run().exits(2).says("did you mean `helper`");
    recorded().jlat(&["specializations", "--function", "sinpi_"]).run().exits(0).says("--all-instances");
}

#[test]
fn a_real_capture_that_is_cut_or_damaged_opens_or_is_refused_in_little_memory() {
    let sandbox = recorded();
    let records = sandbox.records("jlat-out/main/profile.jlat");
    let mut random = fastrand::Rng::with_seed(1);
    let mut opened = 0;
    for view in VIEWS[..8].iter().cycle().take(16) {
        let mut bytes = header();
        let mut writer = Writer::new(&mut bytes);
        for record in &records {
            // Lowering a byte mostly gives a wrong id that is still defined, which no check can refuse.
            let damaged = (random.usize(..records.len()) < 4).then(|| {
                let mut encoded = postcard::to_stdvec(record).unwrap();
                let at = random.usize(..encoded.len());
                encoded[at] -= u8::from(encoded[at] % 128 > 0);
                postcard::from_bytes(&encoded).ok()
            });
            writer.append(damaged.flatten().as_ref().unwrap_or(record)).unwrap();
        }
        writer.flush().unwrap();
        sandbox.write("jlat-out/main/profile.jlat", &bytes[..random.usize(bytes.len() / 2..bytes.len())]);
        let finished = sandbox.command("sh", &["-c", "ulimit -v 2000000; exec \"$@\"", "sh", JLAT]).args(*view).run();
        assert!(finished.code == 0 || finished.code == 2 && finished.stderr.contains("error: "), "{finished:?}");
        opened += usize::from(finished.code == 0);
    }
    assert!(opened > 0);
}
