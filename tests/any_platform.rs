//! What must hold on every operating system and every Julia from 1.9 on, whichever tier of probes it gets.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

fn jlat(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jlat"));
    command.args(arguments).current_dir(folder).stdin(Stdio::null()).env("JULIA_PKG_OFFLINE", "true").output().unwrap()
}

/// Profiles in `folder`, and gives the script's stdout and the report.
#[track_caller]
fn profile(folder: &Path, arguments: &[&str], status: i32) -> (String, Value) {
    let run = jlat(folder, &[&["profile", "--install-julia"], arguments].concat());
    assert_eq!(run.status.code(), Some(status), "{}", String::from_utf8_lossy(&run.stderr));
    let report = serde_json::from_slice(&jlat(folder, &["report", "--format", "json"]).stdout).unwrap();
    (String::from_utf8(run.stdout).unwrap(), report)
}

#[test]
fn the_hcat_example_is_named_in_a_folder_with_spaces_and_accents() {
    let root = TempDir::new().unwrap();
    let folder = root.path().join("mes données");
    fs::create_dir(&folder).unwrap();
    for name in ["slow.jl", "fixed_size.jl"] {
        fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/hcat").join(name), folder.join(name)).unwrap();
    }
    let (printed, report) = profile(&folder, &["slow.jl"], 0);
    assert!(printed.starts_with("sum of centres: "), "{printed}");
    let first = &report["findings"][0];
    assert_eq!((&first["rule"], &first["line"]), (&"splat-arity".into(), &7.into()), "{first}");
}

#[test]
fn the_guest_sees_callees_that_only_inference_reaches() {
    let folder = TempDir::new().unwrap();
    let (_, report) =
        profile(folder.path(), &["--probes=guest", "-e", "inner(x) = 2x; outer(x) = inner(x); outer(1)"], 0);
    let mut methods = report["methods"].as_array().unwrap().iter();
    assert!(methods.any(|method| method["name"] == "inner"), "{report:#}");
}

#[test]
fn a_script_gets_its_arguments_and_gives_its_exit_status() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("script.jl"), "print(join(ARGS, '|')); exit(3)").unwrap();
    let (printed, report) = profile(folder.path(), &["script.jl", "a b", "\"é\""], 3);
    assert_eq!((printed.as_str(), &report["exit_code"]), ("a b|\"é\"", &3.into()));
}

#[test]
fn a_script_that_never_ends_is_stopped_and_leaves_a_profile() {
    let folder = TempDir::new().unwrap();
    let (_, report) = profile(folder.path(), &["--timeout", "2", "-e", "while true sleep(1) end"], 124);
    assert_eq!(report["status"], "timeout");
}
