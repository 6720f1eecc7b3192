use super::*;
use crate::model::sketch::Sketch;
use crate::model::{Activity, Cause, Event, Invalidation, Profile};

/// Line 5 compiles `splats` instances of `hcat`, and line 2 compiles `others` of `f`.
fn sketch(splats: i64, others: i64, milliseconds: u64) -> Sketch {
    let mut sketch = Sketch::new("");
    for (module, name, line, count) in [("Base", "hcat", 5, splats), ("Main", "f", 2, others)] {
        for size in 0..count {
            let (method, argument) = (sketch.method(module, name, 1), sketch.int(size));
            let instance = sketch.instance(method, &[argument]);
            sketch.compile(&[("main", line)], &[(instance, milliseconds, 0)]);
        }
    }
    sketch
}

fn run(splats: i64, others: i64, milliseconds: u64) -> Profile {
    sketch(splats, others, milliseconds).finish()
}

fn check(profile: &Profile, budgets: &str, baseline: Option<&Profile>) -> Result<Check> {
    let baseline = baseline.map(|profile| Baseline::of(&Analysis::new(profile)).unwrap());
    Check::new(&Analysis::new(profile), &[], &Budgets::from_table(budgets.parse()?)?, baseline.as_ref())
}

/// Each as its function, value, limit and line.
fn breaches(check: Result<Check>) -> Vec<String> {
    let check = check.unwrap();
    let breached: Vec<_> = check.limits.iter().filter(|limit| !limit.passed).collect();
    assert_eq!(check.passed, breached.is_empty());
    let describe = |Limit { function, value, limit, line, .. }: &Limit| {
        format!("{} {value} > {limit} at {}", function.as_deref().unwrap_or("all"), line.unwrap())
    };
    breached.into_iter().map(describe).collect()
}

#[test]
fn a_budget_holds_up_to_its_limit_and_a_breach_names_the_line() {
    let found = |budgets| breaches(check(&run(30, 10, 25), budgets, None));
    assert_eq!(found("max_specializations = 40\nmax_compile_s = 1\nmax_warnings = 0"), [""; 0]);
    assert_eq!(found("max_specializations = 39"), ["all 40 > 39 at 5"]);
    assert_eq!(found("max_wall_s = 0.5"), ["all 1 > 0.5 at 5"]);
    assert_eq!(found("max_specializations_per_function = 9"), ["Base.hcat 30 > 9 at 5", "Main.f 10 > 9 at 2"]);
    assert_eq!(found("max_specializations_per_function = 10\nfunctions = { 'Base.hcat' = 30 }"), [""; 0]);
    assert_eq!(found("functions = { hcat = 0, cat = 0 }"), ["hcat 30 > 0 at 5"]);
    assert!(check(&run(1, 1, 1), "functions = { hact = 2 }", None).unwrap().warnings[0].contains("`hact`"));
}

#[test]
fn counts_may_grow_a_little_and_times_count_only_on_request() {
    let baseline = run(0, 500, 2);
    let found = |profile, budgets| breaches(check(&profile, budgets, Some(&baseline)));
    assert_eq!(found(run(0, 550, 100), ""), [""; 0]);
    assert_eq!(found(run(0, 551, 2), ""), ["all 551 > 550 at 2", "Main.f 551 > 550 at 2"]);
    assert_eq!(found(run(21, 500, 2), ""), ["Base.hcat 21 > 20 at 5"]);
    assert_eq!(found(run(21, 500, 2), "growth_slack = 21"), [""; 0]);
    assert_eq!(found(run(0, 500, 4), "max_compile_growth_percent = 50"), ["all 2 > 1.5 at 2"]);
}

#[test]
fn a_breach_is_put_down_to_the_line_of_the_finding_that_explains_it() {
    let profile = run(30, 1, 25);
    let location = Location { line: 9, ..profile.nodes.iter().find_map(|node| node.line).unwrap() };
    let finding = Finding { nodes: profile.node_ids().collect(), ..crate::diff::tests::finding("hcat", location, 750) };
    let budgets = Budgets { max_specializations: Some(5), ..Budgets::default() };
    assert_eq!(breaches(Check::new(&Analysis::new(&profile), &[finding], &budgets, None)), ["all 31 > 5 at 9"]);
}

#[test]
fn invalidations_are_counted_once_and_blamed_on_the_definition() {
    let mut sketch = sketch(0, 3, 1);
    let (cause, victims) = (Cause::Inserted(sketch.method("Main", "show", 9)), [0, 1, 0].map(|id| (InstanceId(id), 0)));
    sketch.add(Event::Invalidation(Invalidation { at: 0, cause, on_load: false, victims: victims.into() }));
    assert_eq!(breaches(check(&sketch.finish(), "max_invalidations = 1", None)), ["all 2 > 1 at 9"]);
}

#[test]
fn a_run_that_died_neither_passes_nor_becomes_the_baseline() {
    let died = sketch(0, 1, 1).finish_with(None);
    assert!(!check(&died, "max_specializations = 100", None).unwrap().passed);
    assert!(Baseline::of(&Analysis::new(&died)).unwrap_err().to_string().contains("crashed"));
}

#[test]
fn what_cannot_be_checked_is_an_error_and_never_a_pass() {
    let mut older = run(1, 1, 1);
    older.run.julia_version = "1.10.4".into();
    let error = |budgets, baseline| format!("{:#}", check(&run(1, 1, 1), budgets, baseline).unwrap_err());
    assert!(error("max_specialisations = 1", None).contains("unknown field `max_specialisations`"));
    assert!(error("max_wall_s = nan", None).contains("`max_wall_s` must be 0 or more"));
    assert!(error("max_compile_growth_percent = 5", None).contains("needs a baseline"));
    assert!(error("", Some(&older)).contains("from Julia 1.10.4 and this run from 1.12.5"));
}

#[test]
fn a_baseline_survives_a_checkout_on_windows() {
    let baseline = Baseline::of(&Analysis::new(&run(2, 3, 7))).unwrap();
    let text = serde_json::to_string_pretty(&baseline).unwrap();
    assert_eq!(Baseline::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(), baseline);
    assert!(!text.contains("/app"));
    assert!(Baseline::parse(r#"{"schema": 2}"#).unwrap_err().to_string().contains("upgrade jlat"));
    assert!(Baseline::parse(&text[..40]).unwrap_err().to_string().contains("--save-baseline"));
}

/// `f` has one specialization of this size, after these packages have loaded on line 1.
fn sized(instructions: u64, packages: &[&str]) -> Profile {
    let mut sketch = Sketch::new("");
    let statement = sketch.statement(1);
    for name in packages {
        let package = sketch.name(name);
        sketch.span(crate::model::Activity::LoadImage { package }, 10);
    }
    sketch.end(statement);
    let f = sketch.call("f", 1, &[]);
    sketch.size(f, crate::model::Measure::LlvmInstructions, instructions);
    sketch.compile(&[("main", 2)], &[(f, 10, 10)]);
    sketch.finish()
}

#[test]
fn more_code_or_a_new_package_is_a_breach_with_its_cause_although_no_count_grew() {
    let baseline = sized(20_000, &["Dates"]);
    let found = |profile: Profile| {
        let check = check(&profile, "", Some(&baseline)).unwrap();
        let causes: Vec<String> = check.limits.iter().filter_map(|limit| limit.cause.clone()).collect();
        [breaches(Ok(check)), causes].concat()
    };
    assert_eq!(found(sized(22_000, &["Dates"])), [""; 0]);
    assert_eq!(
        found(sized(22_001, &[])),
        ["all 22001 > 22000 at 2", "`Main.f` grew most, from 20,000 to 22,001 instructions"]
    );
    assert_eq!(found(sized(20_000, &["Dates", "Plots"])), ["all 2 > 1 at 1", "newly loaded, the slowest first: Plots"]);
    assert_eq!(found(sized(20_000, &["Plots"])), ["all 1 > 0 at 1", "newly loaded, the slowest first: Plots"]);
    assert_eq!(breaches(check(&baseline, "max_packages = 0\nmax_llvm_instructions = 9", None)).len(), 2);
}

#[test]
fn a_baseline_without_sizes_or_packages_limits_neither() {
    let mut saved = serde_json::to_value(Baseline::of(&Analysis::new(&sized(10, &[]))).unwrap()).unwrap();
    saved.as_object_mut().unwrap().retain(|key, _| key != "llvm_instructions" && key != "packages");
    let baseline = Baseline::parse(&saved.to_string()).unwrap();
    let check = Check::new(&Analysis::new(&sized(99_000, &["Plots"])), &[], &Budgets::default(), Some(&baseline));
    assert!(check.unwrap().passed);
}

#[test]
fn growth_is_put_down_to_one_function_or_to_calls_that_a_package_no_longer_caches() {
    let baseline = run(0, 5, 1);
    let cause = |profile: Profile| check(&profile, "", Some(&baseline)).unwrap().limits.remove(0).cause.unwrap();
    assert_eq!(cause(run(30, 6, 1)), "`Base.hcat` grew most, from 0 to 30");

    let mut uncached = sketch(0, 5, 1);
    let method = uncached.method("Shapes", "area", 1);
    let mut chain = vec![(uncached.instance(method, &[]), 1, 1)];
    chain.extend((0..29).map(|number| (uncached.base_call(&format!("callee{number}"), &[]), 1, 1)));
    uncached.compile(&[("main", 3)], &chain);
    let found = cause(uncached.finish());
    assert!(found.starts_with("30 of the 30 new ones are for calls into Shapes, such as `area`"), "{found}");
}

#[test]
fn what_julia_compiles_in_order_to_precompile_a_stale_package_does_not_count() {
    let mut cold = sketch(3, 3, 1);
    let package = cold.name("Shapes");
    let import = cold.begin(Activity::Import { package }, None);
    let own = cold.base_call("precompilepkgs", &[]);
    cold.compile(&[], &[(own, 5, 5)]);
    cold.span(Activity::Precompile { package }, 100);
    cold.end(import);
    let (cold, warm) = (cold.finish(), run(3, 3, 1));
    assert_eq!(breaches(check(&cold, "growth_slack = 0", Some(&warm))), [""; 0]);
    assert_eq!(Baseline::of(&Analysis::new(&cold)).unwrap().specializations, 6);
}

#[test]
fn growth_under_bases_functions_on_a_packages_type_names_that_package() {
    let mut sketch = Sketch::new("");
    let lexer = sketch.data("Words", "Lexer", &[]);
    let mut chain = vec![(sketch.base_call("collect", &[lexer]), 1, 0)];
    chain.extend((0..30).map(|number| (sketch.base_call(&format!("step{number}"), &[]), 1, 0)));
    sketch.compile(&[("main", 1)], &chain);
    let found = check(&sketch.finish(), "", Some(&run(0, 0, 1))).unwrap();
    let cause = found.limits[0].cause.as_deref().unwrap();
    assert!(cause.contains("calls into Words, such as `collect`"), "{cause}");
}
