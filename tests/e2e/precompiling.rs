//! `jlat precompile`, with its output included in a real package.

use std::fs;

use crate::support::{Run, Sandbox};

/// It has keywords, closures, dynamic calls, values in types, a dependency, and a name that hides one of Base's.
const PACKAGE: &str = r#"
using Dates: Date, dayofweek

struct Pair{Kind}
    day::Date
    size::Float64
end

weight(pair::Pair{:light}; scale::Real = 1) = scale * pair.size
weight(pair::Pair{:heavy}; scale::Real = 2) = scale * pair.size^2 + dayofweek(pair.day)
sample() = Any[Pair{:light}(Date(2020), 1.0), Pair{:heavy}(Date(2021), 2.0)]

function summary(pairs::Vector)
    weights = Dict(pair.day => weight(pair; scale = 3) for pair in pairs)
    return join(sort!(map(value -> round(Int, value), collect(values(weights)))), "+")
end
"#;

const SCRIPT: &str = "using Parcels\nmine(x) = x\nmine(1)\nprintln(Parcels.summary(Parcels.sample()))\n";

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
    let workload = sandbox.jlat(&["precompile", "--workload"]).run().exits(0).stdout;
    assert!(workload.contains("\n        # println(Parcels.summary(Parcels.sample()))\n"), "{workload}");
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

    sandbox.write("precompile_Parcels.jl", "# my own");
    sandbox.jlat(&["precompile", "-o", ".", "jlat-out/main/previous.jlat"]).run().exits(2).says("not written by jlat");
}
