//! The rules on real profiles. Their thresholds and costs are tested on hand-built ones, beside each rule.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Run, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn report_of(sandbox: &Sandbox, script: &Path) -> Value {
    sandbox.jlat(&["profile", "-o", "out", script.to_str().unwrap()]).run().exits(0);
    sandbox.jlat(&["report", "out", "--format", "json"]).run().json()
}

fn warnings(sandbox: &Sandbox, script: &Path) -> Vec<Value> {
    let report = report_of(sandbox, script);
    report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "warning").cloned().collect()
}

#[test]
fn the_hcat_example_is_named_even_as_saved_on_windows_and_its_fix_is_quiet() {
    let sandbox = Sandbox::new();
    let [slow, fixed, _] = ["slow.jl", "fixed.jl", "fixed_size.jl"].map(|name| {
        let text = fs::read_to_string(format!("{ROOT}/examples/hcat/{name}")).unwrap();
        sandbox.write(&format!("mes données/{name}"), format!("\u{feff}{}", text.replace('\n', "\r\n")))
    });
    let found = warnings(&sandbox, &slow);
    assert_eq!((found.len(), &found[0]["rule"], &found[0]["line"]), (1, &"splat-arity".into(), &7.into()), "{found:?}");
    assert_eq!(found[0]["file"], slow.to_str().unwrap());
    assert!(found[0]["help"].as_str().unwrap().contains("`stack(points)`"));
    assert_eq!(warnings(&sandbox, &fixed), [] as [Value; 0]);
}

fn is_diagnosed_as_labelled(case: &str) {
    let folder = Path::new(ROOT).join("benches/cases").join(case.replace('_', "-"));
    let label: toml::Table = fs::read_to_string(folder.join("case.toml")).unwrap().parse().unwrap();
    let found = warnings(&Sandbox::new(), &folder.join("slow.jl"));
    let first = found.first().expect("there should be a warning");
    let file = folder.join(label.get("file").map_or("slow.jl", |file| file.as_str().unwrap()));
    assert_eq!((first["rule"].as_str(), first["file"].as_str()), (label["rule"].as_str(), file.to_str()), "{first}");
    assert!(
        label["lines"].as_array().unwrap().iter().any(|line| line.as_integer() == first["line"].as_i64()),
        "{first}"
    );
}

macro_rules! labelled {
    ($($case:ident),* $(,)?) => {$(
        #[test]
        fn $case() {
            is_diagnosed_as_labelled(stringify!($case));
        }
    )*};
}

// At least one for each rule that the example does not cover and that needs no flag.
labelled! {
    clock_cycles, chart_styles, schema_upgrade, ticket_draw, packet_layout, rain_calendar, budget_sheet,
    tolerance_stack, oven_heat, menu_planner, shift_clock, pantry_measures, shard_keys, bus_departures,
    branch_letters, release_notes, grade_letters,
}

/// With the label's line and cure.
fn gets_its_cure(case: &str, rule: &str, account: &str) {
    let folder = Path::new(ROOT).join("benches/reference-cases").join(case);
    let label: toml::Table = fs::read_to_string(folder.join("case.toml")).unwrap().parse().unwrap();
    let report = report_of(&Sandbox::new(), &folder.join("slow.jl"));
    let first = &report["findings"][0];
    assert_eq!([&first["severity"], &first["rule"], &first["account"]], ["warning", rule, account], "{first}");
    let (lines, words) = (label["lines"].as_array().unwrap(), label["cure_words"].as_array().unwrap());
    assert!(lines.iter().any(|line| line.as_integer() == first["line"].as_i64()), "{first}");
    assert!(words.iter().any(|word| first["help"].as_str().unwrap().contains(word.as_str().unwrap())), "{first}");

    let sum = |times: &Value| times.as_object().unwrap().values().map(|time| time.as_f64().unwrap()).sum::<f64>();
    let own = report["phases"]["startup"].as_f64().unwrap() + report["phases"]["run"].as_f64().unwrap();
    assert!((sum(&report["accounts"]) + own - sum(&report["phases"])).abs() < 1e-3, "{}", report["accounts"]);
}

#[test]
fn a_fallback_that_never_runs_is_named_at_its_call() {
    gets_its_cure("kiln-fit", "unused-code", "unused");
}

#[test]
fn a_large_struct_is_named_at_its_declaration() {
    gets_its_cure("lake-model", "large-value", "oversized");
}

#[test]
fn combinations_of_plain_types_are_named_at_their_call() {
    gets_its_cure("parcel-labels", "argument-types", "repeated");
}

#[test]
fn an_idle_import_and_a_slow_init_are_warnings_and_a_used_import_is_none() {
    let sandbox = Sandbox::new();
    for (name, number) in [("Idle", 1), ("Used", 2)] {
        let project = format!("name = \"{name}\"\nuuid = \"7d3c1b7e-0000-4000-8000-00000000000{number}\"\n");
        sandbox.write(&format!("{name}/Project.toml"), project);
        let source = format!(
            "module {name}\nexport @m{number}_str\nmacro m{number}_str(text) text end\n__init__() = Libc.systemsleep({})\nend",
            2 - number
        );
        sandbox.write(&format!("{name}/src/{name}.jl"), source);
    }
    let source = "push!(LOAD_PATH, @__DIR__)\nusing Used\nusing Idle\nmodule Own\n__init__() = Libc.systemsleep(1)\nend\nprint(m2\"hello\")";
    let script = sandbox.write("script.jl", source);
    sandbox.julia(&["script.jl"]).run().exits(0);
    let report = report_of(&sandbox, &script);
    let warnings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "warning");
    let mut found: Vec<_> = warnings.map(|it| (it["line"].as_u64().unwrap(), it["rule"].as_str().unwrap())).collect();
    found.sort_unstable();
    assert_eq!(found, [(3, "unused-package"), (5, "slow-init")], "{}", report["findings"]);
}
