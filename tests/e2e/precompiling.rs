//! `jlat precompile`, with its output included in a real package.

use std::fs;

use rustix::process::{Signal, kill_process};

use crate::support::{Run, Sandbox, wait_for};

/// It has keywords, closures, dynamic calls, values in types, a buffer, a dependency, and a name that hides one of Base's.
const PACKAGE: &str = r#"
using Dates: Date, dayofweek

struct Pair{Kind}
    day::Date
    size::Float64
end

weight(pair::Pair{:light}; scale::Real = 1) = scale * pair.size
weight(pair::Pair{:heavy}; scale::Real = 2) = scale * pair.size^2 + dayofweek(pair.day)
sample() = Any[Pair{:light}(Date(2020), 1.0), Pair{:heavy}(Date(2021), 2.0)]

function summary(buffer::IOBuffer, pairs::Vector)
    weights = Dict(pair.day => weight(pair; scale = 3) for pair in pairs)
    join(buffer, sort!(map(value -> round(Int, value), collect(values(weights)))), "+")
    return String(take!(buffer))
end
"#;

const SCRIPT: &str = "using Parcels\nmine(x) = x\nmine(1)\nprintln(Parcels.summary(IOBuffer(), Parcels.sample()))\n";

#[test]
fn a_package_with_the_directives_compiles_at_least_80_percent_fewer_instances() {
    let sandbox = Sandbox::new();
    sandbox.write("main.jl", SCRIPT);
    let write_package = |body: &str| sandbox.write("Parcels.jl", format!("module Parcels\n{body}\nend\n"));
    let first_use = || {
        let depot = format!("{}:", sandbox.path("depot").display());
        let in_package = |mut command: std::process::Command| {
            command.env("JULIA_LOAD_PATH", ".:@stdlib").env("JULIA_DEPOT_PATH", &depot).run().exits(0)
        };
        in_package(sandbox.julia(&["-e", "using Parcels"]));
        assert_eq!(in_package(sandbox.jlat(&["profile", "main.jl"])).stdout, "3+17\n");
        sandbox.jlat(&["report", "--format", "json"]).run().json()["specializations"].as_u64().unwrap()
    };
    write_package(PACKAGE);
    let before = first_use();

    let refused = sandbox.jlat(&["precompile", "-o", ".", "--min-cost", "0"]).run().exits(0).stdout;
    assert!(refused.contains("mine(::Int64)") && refused.contains("of the script"), "{refused}");
    assert!(!refused.contains("cannot be written"), "{refused}");
    let workload = sandbox.jlat(&["precompile", "--workload"]).run().exits(0).says("write files only under").stdout;
    assert!(workload.contains("\n        # println(Parcels.summary(IOBuffer(), Parcels.sample()))\n"), "{workload}");
    sandbox.jlat(&["precompile", "--package", "Parcel"]).run().exits(2).says("Parcels");

    // Every directive has to work, although a stale one would be passed over.
    let directives = fs::read_to_string(sandbox.path("precompile_Parcels.jl")).unwrap();
    let strict = directives.replace("try precompile(", "@assert precompile(").replace(") catch end", ")");
    sandbox.write("strict.jl", strict);
    sandbox
        .write("stale.jl", directives.replace("Parcels.", "Parcels.Gone.").replace("module Parcels", "module Stale"));
    write_package(&format!("{PACKAGE}include(\"stale.jl\")\ninclude(\"strict.jl\")"));
    let after = first_use();
    assert!(before >= 100 && after * 5 <= before, "{before} instances, then {after}");

    sandbox.write("precompile_Parcels.jl", b"# my own, in Latin-1: \xe9");
    sandbox.jlat(&["precompile", "-o", ".", "jlat-out/main/previous.jlat"]).run().exits(2).says("not written by jlat");
}

const LOGS: &str = "open(file -> println(file, \"ran\"), \"my log.txt\", \"a\")\n";

/// Each directive is followed by what becomes of it.
const DIRECTIVES: &str = r#"
half(x::Real) = x / 2
precompile(half, (Int,)) # took
precompile(Tuple{typeof(half), String}) # no-method
precompile(half, (Union{Int8,Int16},)) # too-abstract
try precompile(halve, (Int,)) catch end # missing-name
for T in (Float32, Float64)
    precompile(half, (T,)) # computed
end
never() = precompile(half, (UInt8,)) # absent
kind(x) = 1
kinds(xs::Vector{Any}) = kind(xs[1])
precompile(kinds, (Vector{Any},)) # invalidated
"#;

#[test]
fn written_directives_are_proven_audited_and_missed_once_they_are_dropped() {
    let sandbox = Sandbox::new();
    let id = "3f6a1c52-7be0-4d19-a3c8-90e2d4b6f175";
    let (dates, scales) = ("ade2ca70-3891-5945-98fb-dc099432e06a", "b81d7c04-5e2a-4c63-9f10-27a8e6d3c5b9");
    let dependencies = format!("[deps]\nDates = \"{dates}\"\nScales = \"{scales}\"\n");
    sandbox.write("my pkg/Project.toml", format!("name = \"Parcels\"\nuuid = \"{id}\"\n{dependencies}"));
    let manifest = format!("[[Dates]]\nuuid = \"{dates}\"\n[[Scales]]\npath = \"../scales\"\nuuid = \"{scales}\"\n");
    sandbox.write("my pkg/Manifest.toml", manifest);
    sandbox.write("scales/src/Scales.jl", "module Scales end");
    let original = format!("module Parcels\nimport Scales\n{PACKAGE}{DIRECTIVES}end\n").replace('\n', "\r\n");
    let entry = sandbox.write("my pkg/src/Parcels.jl", &original);
    sandbox.write("main.jl", format!("{SCRIPT}Parcels.kind(::Int) = 2\nParcels.kinds(Any[1])\n{LOGS}"));
    let logged_runs = || fs::read_to_string(sandbox.path("my log.txt")).unwrap().lines().count();
    let profile = || {
        sandbox.julia(&["--project=my pkg", "-e", "using Parcels"]).run().exits(0);
        sandbox.jlat(&["profile", "--project=my pkg", "main.jl"]).run().exits(0);
    };
    profile();

    let written = sandbox.jlat(&["precompile", "--write", "--package=Parcels", "--format=json"]).run().json();
    assert!(written["outputs_restored"] == true && logged_runs() == 2, "{} runs: {written:#}", logged_runs());
    let bytes = |side: &str| written[side]["cache_bytes"].as_u64().unwrap();
    assert!(written["kept"] == true && bytes("before") < bytes("after"), "{written:#}");
    let edited = fs::read_to_string(&entry).unwrap();
    assert_eq!(edited.replace("include(\"precompile_Parcels.jl\")\r\n", ""), original);
    let failed = written["failed"].as_array().unwrap().iter().filter(|it| it["file"] == entry.to_str().unwrap());
    let failed: Vec<_> = failed.map(|it| (it["line"].as_u64().unwrap(), it["outcome"].as_str().unwrap())).collect();
    let expected = (1..).zip(original.lines()).filter_map(|(number, line)| Some((number, line.split_once(" # ")?.1)));
    assert_eq!(failed, Vec::from_iter(expected.filter(|(_, outcome)| !["took", "computed"].contains(outcome))));
    assert!(written["failed"].to_string().contains("`kind` of Main at main.jl:5"), "{written:#}");

    profile();
    sandbox.jlat(&["check", "--save-baseline"]).run().exits(0);
    fs::write(&entry, &original).unwrap();
    profile();
    let breach = sandbox.jlat(&["check"]).run().exits(1).stdout;
    assert!(breach.contains("calls into Parcels"), "{breach}");
    sandbox.jlat(&["precompile"]).run().exits(0).says("of these already");
    let runs = logged_runs();
    let audit = sandbox.jlat(&["precompile", "--audit", "--package=Parcels"]).run().exits(1).stdout;
    assert_eq!(logged_runs(), runs + 1);
    assert!(audit.contains("does not include this file") && audit.contains("`halve` is not defined"), "{audit}");
    sandbox.jlat(&["precompile", "--write", "--package=Dates"]).run().exits(2).says("Dates is not under development");
}

#[test]
fn an_interrupted_trial_leaves_the_scripts_results_and_the_package_as_they_were() {
    let sandbox = Sandbox::new();
    sandbox.write("Project.toml", "name = \"Totals\"\nuuid = \"7c2e9a41-0b6d-4f38-a5e1-3d94c8b0f627\"\n");
    sandbox.write("src/Totals.jl", "module Totals\ntotal(xs) = sum(sort(xs))\nend\n");
    // Only a trial loads the package from another folder. It waits there with its results removed.
    let script = r#"
using Totals
rm("results"; recursive = true, force = true)
Base.samefile(pkgdir(Totals), ".") || (touch("waiting"); sleep(300))
write(joinpath(mkpath("results"), "total.txt"), string(Totals.total([2.0, 1.0])))
"#;
    sandbox.write("main.jl", script);
    sandbox.jlat(&["profile", "--project", "main.jl"]).run().exits(0);
    let mut running = sandbox.jlat(&["precompile", "--write"]).start();
    wait_for("a trial", || sandbox.path("waiting").exists().then_some(()));
    kill_process(running.pid(), Signal::INT).unwrap();
    running.finish().exits(130);
    assert_eq!(fs::read_to_string(sandbox.path("results/total.txt")).unwrap(), "3.0");
    assert_eq!(fs::read_dir(sandbox.path("src")).unwrap().count(), 1);
}
