//! Calibration chooses the tier, and jlat owns the faults of its probes.

use std::fs;
use std::process::Command;

use crate::support::{Run, SETUP, Sandbox};

/// With a cache that has no verdict yet.
fn unmet() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.cache_with_worker();
    sandbox
}

fn jlat(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.jlat(args);
    command.env("JLAT_CACHE_DIR", sandbox.path("cache"));
    command
}

fn tier_of_last_run(sandbox: &Sandbox) -> String {
    sandbox.jlat(&["report", "--format", "json"]).run().json()["tier"].as_str().unwrap().into()
}

#[test]
fn first_runs_share_one_calibration_which_the_users_settings_do_not_reach() {
    let sandbox = unmet();
    sandbox.write("depot/config/startup.jl", "println(\"hello\")");
    let start = || {
        let mut run = jlat(&sandbox, &["profile", "-e", "print(1)"]);
        run.env("JULIA_DEPOT_PATH", sandbox.path("depot:")).env("JULIA_NUM_THREADS", "2").start()
    };
    let runs = [start(), start()].map(|mut run| run.finish().exits(0));
    assert!(runs.iter().all(|run| run.stdout == "hello\n1"), "{runs:?}");
    assert_eq!(runs.iter().filter(|run| run.stderr.contains("Calibrating")).count(), 1, "{runs:?}");
    assert_eq!(tier_of_last_run(&sandbox), "exact");
    assert_eq!((&SETUP["calibration"]["tier"], &SETUP["tier"]), (&"exact".into(), &"exact".into()));
}

#[test]
fn a_probe_with_wrong_times_steps_down_once_until_doctor_repeats_the_calibration() {
    let sandbox = unmet();
    let why = "a delay in macro expansion was charged to another phase";
    jlat(&sandbox, &["profile", "-e", "1"]).env("JLAT_SABOTAGE", "macros:wrong-times").run().exits(0).says(why);
    assert_eq!(tier_of_last_run(&sandbox), "guest");

    let again = jlat(&sandbox, &["doctor"]).run().exits(0);
    assert!(again.stdout.contains(why) && again.stdout.contains("guest") && again.stderr.is_empty(), "{again:?}");

    let checkup = jlat(&sandbox, &["doctor", "--calibrate", "--format", "json"]).run().json();
    assert!(checkup["tier"] == "exact" && checkup["calibration"]["failure"].is_null(), "{checkup}");
    jlat(&sandbox, &["profile", "-e", "1"]).run().exits(0);
    assert_eq!(tier_of_last_run(&sandbox), "exact");
}

#[test]
fn a_probe_that_crashes_steps_down_and_another_worker_is_calibrated_afresh() {
    let sandbox = unmet();
    let broken = || jlat(&sandbox, &["profile", "-e", "print(1)"]).env("JLAT_SABOTAGE", "llvm:crash").run().exits(0);
    assert_eq!(broken().says("the `llvm` probe failed").stdout, "1");

    let worker = SETUP["worker"].as_str().unwrap();
    let link = sandbox.path("cache").join(&worker[SETUP["cache"].as_str().unwrap().len() + 1..]);
    fs::remove_file(&link).unwrap();
    sandbox.command("cp", &[worker]).arg(link).run().exits(0);
    broken().says("Calibrating");
}

#[test]
fn a_crash_in_a_probe_is_jlats_fault_and_the_flag_that_it_gives_avoids_it() {
    let sandbox = Sandbox::new();
    let run = |flags: &[&str]| {
        let mut profile = sandbox.jlat(&["profile", "-e", "@show 1"]);
        profile.args(flags).env("JLAT_SABOTAGE", "macros:crash").env("COLUMNS", "400").run()
    };
    let crash = run(&[]).exits(125).says("This is jlat's fault").says("`--without macros`");
    assert!(!crash.stderr.contains("Julia crashed"), "{}", crash.stderr);
    assert_eq!(sandbox.jlat(&["report", "--format", "json"]).run().json()["fault"]["probe"], "macros");

    assert_eq!(run(&["--without", "macros"]).exits(0).stdout, "1 = 1\n");
    run(&["--without", "macro"]).exits(2).says("`macros`");
}
