//! The rules on real profiles. Their thresholds and costs are tested on hand-built ones, beside each rule.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Run, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The warnings about a script. Only shares count, so that the speed of the machine does not.
fn warnings(sandbox: &Sandbox, script: &Path) -> Vec<Value> {
    sandbox.write("jlat.toml", "[findings]\nmin_cost_s = 0\nmin_share = 0.25\n");
    sandbox.jlat(&["profile", "-o", "out", script.to_str().unwrap()]).run().exits(0);
    let report = sandbox.jlat(&["report", "out", "--format", "json"]).run().json();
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
