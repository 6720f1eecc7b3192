//! Finding, installing and checking Julia and the worker.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{JLAT, Run, SETUP, Sandbox, julia};

/// A machine whose `PATH` holds only the test's programs, and whose cache holds only the worker and its verdict.
struct Machine(Sandbox);

impl Machine {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let verdicts = Path::new(SETUP["cache"].as_str().unwrap()).join("calibration");
        symlink(verdicts, sandbox.cache_with_worker().join("calibration")).unwrap();
        Self(sandbox)
    }

    /// A shell script that adds its name and first argument to `calls`. `$HERE` is the sandbox.
    fn program(&self, path: &str, body: &str) -> PathBuf {
        let here = self.0.path("");
        let start = format!("#!/bin/sh\nPATH=/usr/bin:/bin HERE='{}'", here.display());
        let path = self.0.write(path, format!("{start}\necho \"${{0##*/}} $1\" >> \"$HERE/calls\"\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// A `julia` that says it has this version, and lives where it lies.
    fn fake_julia(&self, path: &str, version: &str) -> PathBuf {
        self.program(path, &format!(r#"printf '\000%s\000%s\000' {version} "${{0%/*}}""#))
    }

    fn set_up_juliaup(&self, juliaup: &Path, commands: &[&[&str]]) {
        for arguments in [&[&STAY_OFFLINE[..]], commands].concat() {
            self.0.command(juliaup, arguments).env("JULIAUP_DEPOT_PATH", self.0.path("depot")).run().exits(0);
        }
    }

    fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.0.path("calls")).unwrap_or_default().lines().map(String::from).collect()
    }

    fn jlat(&self, args: &[&str]) -> Command {
        let mut command = self.0.jlat(args);
        command.env_remove("JLAT_JULIA").env_remove("JULIAUP_CHANNEL").env("PATH", self.0.path("bin"));
        command.env("JLAT_CACHE_DIR", self.0.path("cache")).env("JULIAUP_DEPOT_PATH", self.0.path("depot"));
        command
    }
}

fn worker() -> &'static Path {
    Path::new(SETUP["worker"].as_str().unwrap())
}

#[test]
fn doctor_shows_the_julia_the_worker_and_the_probes() {
    let sandbox = Sandbox::new();
    let version = sandbox.julia(&["--version"]).run().stdout.replace("julia version ", "");
    assert_eq!(SETUP["julia"]["version"], version.trim());
    let probes = SETUP["probes"].as_array().unwrap();
    assert!(probes.iter().any(|state| state["probe"] == "inference-entries" && state["failure"].is_null()));

    let text = sandbox.jlat(&["doctor", "--julia-arg=-O1", "--julia-arg=--check-bounds=yes"]).run().exits(0).stdout;
    for part in [version.trim(), worker().to_str().unwrap(), "inference-entries  ok", "-O1 -g1 --check-bounds=yes"] {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
    assert!(!text.contains('\x1b'), "colour in a file");
}

#[test]
fn a_missing_broken_or_unsupported_julia_says_what_to_run() {
    let machine = Machine::new();
    machine.jlat(&["profile", "-e", "1"]).run().exits(125).says("jlat doctor --install-julia");
    machine.jlat(&["doctor", "--julia", "+1.10"]).run().exits(2).says("juliaup channel");
    machine.jlat(&["doctor"]).env("JLAT_JULIA", "nowhere/julia").run().exits(2).says("nowhere/julia");
    machine.program("broken", "echo 'libjulia is gone' >&2; exit 1");
    machine.jlat(&["doctor", "--julia", "./broken"]).run().exits(2).says("libjulia is gone");
    for version in ["1.8.5", "0.7.0"] {
        machine.fake_julia("bin/julia", version);
        machine.jlat(&["doctor"]).run().exits(2).says(&format!("Julia {version}")).says("juliaup add release");
    }
}

#[test]
fn where_no_worker_fits_the_guest_runs_and_one_line_says_why() {
    let machine = Machine::new();
    let profile = |julia: &Path| {
        let run = machine.jlat(&["profile", "-e", "print(1)"]).env("JLAT_JULIA", julia).run().exits(0);
        assert_eq!((run.stdout.as_str(), run.stderr.matches("Using the guest").count()), ("1", 1));
        run
    };
    for (version, why) in [("1.13.0-DEV.1", "the worker knows Julia 1.10 to 1.12"), ("1.11.0", "no C headers")] {
        let claim = format!(r#"[ "$3" = --compile=min ] && printf '\000%s\000%s\000' {version} "${{0%/*}}" && exit"#);
        profile(
            &machine.program(&format!("{version}/julia"), &format!("{claim}\nexec '{}' \"$@\"", julia().display())),
        )
        .says(why);
    }
    fs::remove_file(machine.0.path("cache").join(worker().strip_prefix(SETUP["cache"].as_str().unwrap()).unwrap()))
        .unwrap();
    machine.program("bin/cargo", "exit 1");
    for _ in 0..2 {
        profile(julia()).says("did not build");
    }
    assert_eq!(machine.calls().iter().filter(|call| call.starts_with("cargo")).count(), 1);
}

#[test]
fn the_flag_beats_the_variable_which_beats_the_path() {
    let machine = Machine::new();
    machine.fake_julia("bin/julia", "1.1.0");
    let variable = machine.fake_julia("variable/julia", "1.2.0");
    machine.fake_julia("flag/julia", "1.3.0");
    machine.jlat(&["doctor"]).env("JLAT_JULIA", "").run().says("Julia 1.1.0");
    machine.jlat(&["doctor"]).env("JLAT_JULIA", &variable).run().says("Julia 1.2.0");
    machine.jlat(&["doctor", "--julia", "flag/julia"]).env("JLAT_JULIA", &variable).run().says("Julia 1.3.0");
}

#[test]
fn a_julia_is_asked_once_until_it_is_replaced() {
    let machine = Machine::new();
    machine.fake_julia("bin/julia", "1.8.5");
    machine.jlat(&["doctor"]).run().says("Julia 1.8.5");
    machine.jlat(&["doctor"]).run().says("Julia 1.8.5");
    assert_eq!(machine.calls().len(), 1);

    fs::rename(machine.fake_julia("bin/new", "1.7.3"), machine.0.path("bin/julia")).unwrap();
    machine.jlat(&["doctor"]).run().says("Julia 1.7.3");
}

const LAUNCHER: &str = r#"
channel=$(cut -d '"' -f 4 "$HERE/depot/juliaup/juliaup.json")
[ -f override ] && channel=$(cat override)
channel=${JULIAUP_CHANNEL:-$channel}
case $1 in +*) channel=${1#+}; shift;; esac
exec "$HERE/channels/$channel" "$@""#;

#[test]
fn juliaup_is_followed_through_defaults_channels_and_overrides() {
    let machine = Machine::new();
    machine.program("bin/julia", LAUNCHER);
    machine.program("bin/juliaup", "");
    machine.fake_julia("channels/old", "1.6.7");
    symlink(julia(), machine.0.path("channels/release")).unwrap();
    let set_default = |name| machine.0.write("depot/juliaup/juliaup.json", format!(r#"{{"Default": "{name}"}}"#));

    set_default("release");
    for _ in 0..2 {
        let run = machine.jlat(&["profile", "-e", "print(Sys.BINDIR)"]).run().exits(0);
        assert_eq!(Path::new(&run.stdout), julia().parent().unwrap());
    }
    assert_eq!(machine.calls().len(), 1, "a warm run starts no launcher");

    machine.jlat(&["doctor", "--julia", "+old"]).run().says("Julia 1.6.7");
    let overridden = machine.0.write("project/override", "old");
    machine.jlat(&["doctor"]).current_dir(overridden.parent().unwrap()).run().says("Julia 1.6.7");
    set_default("old");
    machine.jlat(&["doctor"]).run().says("Julia 1.6.7");
    machine.fake_julia("channels/older", "1.0.5");
    machine.jlat(&["doctor"]).env("JULIAUP_CHANNEL", "older").run().says("Julia 1.0.5");
}

#[test]
fn an_unknown_wrapper_is_asked_each_time() {
    let machine = Machine::new();
    machine.program("bin/julia", r#"echo 'a banner'; exec "$HERE/$(cat "$HERE/chosen")/julia""#);
    for version in ["1.7.3", "1.8.5"] {
        machine.fake_julia(&format!("{version}/julia"), version);
        machine.0.write("chosen", version);
        machine.jlat(&["doctor"]).run().says(&format!("Julia {version}"));
    }
}

#[test]
fn an_interrupted_install_is_done_again_and_a_whole_one_is_reused() {
    let machine = Machine::new();
    let create = r#"echo "$*" > "$HERE/arguments"; mkdir -p "$7/bin""#;
    let link = format!(r#"ln -s '{}' "$7/bin/julia""#, julia().display());
    machine.program("bin/mamba", &format!("{create}; {link}; exit 1"));
    machine.jlat(&["doctor", "--install-julia"]).run().exits(2).says("cannot install Julia 1.12");
    machine.jlat(&["doctor"]).run().exits(2).says("no `julia` on PATH");

    machine.program("bin/mamba", &format!("echo progress; {create}; {link}"));
    let both = [(); 2].map(|()| machine.jlat(&["profile", "--install-julia", "-e", "print(1)"]).start());
    assert_eq!(both.map(|mut run| run.finish().exits(0).stdout), ["1", "1"]);
    assert_eq!(machine.calls(), ["mamba create", "mamba create"]);
    let arguments = fs::read_to_string(machine.0.path("arguments")).unwrap();
    assert!(arguments.contains("--override-channels --channel conda-forge") && arguments.ends_with(" julia=1.12\n"));

    machine.fake_julia("bin/julia", "1.7.3");
    machine.jlat(&["doctor"]).run().exits(0).says("Julia 1.7.3");
}

#[test]
fn without_conda_the_install_uses_a_juliaup_with_its_own_depot() {
    let machine = Machine::new();
    machine.program("crate/juliaup", r#"touch "$JULIAUP_DEPOT_PATH/$2""#);
    let launcher = format!(r#"[ -f "$JULIAUP_DEPOT_PATH/${{1#+}}" ] && shift && exec '{}' "$@""#, julia().display());
    machine.program("crate/julia", &launcher);
    machine.program("bin/cargo", r#"mkdir -p "$5" && cp -R "$HERE/crate" "$5/bin""#);

    let checkup = machine.jlat(&["doctor", "--install-julia", "--format", "json"]).run().json();
    assert_eq!(checkup["julia"], SETUP["julia"]);
    assert_eq!(machine.calls(), ["cargo install", "juliaup add", "julia +1.12"]);
}

#[test]
fn a_julia_app_of_macos_is_found_by_its_folder() {
    let machine = Machine::new();
    machine.fake_julia("Julia-1.6.app/Contents/Resources/julia/bin/julia", "1.6.7");
    machine.jlat(&["doctor", "--julia", "Julia-1.6.app"]).run().says("Julia 1.6.7");
}

/// The real juliaup, with its `julia` beside it.
fn real_juliaup() -> PathBuf {
    let juliaup = which::which(std::env::var_os("JULIAUP").unwrap_or("juliaup".into()));
    juliaup.expect("juliaup should be on PATH, or named by JULIAUP")
}

/// Keeps juliaup's `julia` from looking for new versions online.
const STAY_OFFLINE: [&str; 3] = ["config", "versionsdbupdateinterval", "0"];

#[test]
#[ignore = "needs juliaup; run with --ignored"]
fn where_conda_forge_has_no_julia_the_install_uses_the_real_juliaup() {
    let (machine, juliaup) = (Machine::new(), real_juliaup());
    machine.program("bin/micromamba", r#"mkdir -p "$7"; touch "$7/left-over"; exit 1"#);
    // Only the download is replaced: `add CHANNEL` links the Julia under test to that channel.
    let (real, offline) = (juliaup.display(), STAY_OFFLINE.join(" "));
    machine.program("bin/juliaup", &format!(r#"'{real}' {offline} && '{real}' link "$2" '{}'"#, julia().display()));
    symlink(juliaup.with_file_name("julia"), machine.0.path("bin/julia")).unwrap();
    // The user's own juliaup starts a Julia that is too old.
    let old = machine.fake_julia("old/julia", "1.6.7");
    machine.set_up_juliaup(&juliaup, &[&["link", "old", old.to_str().unwrap()], &["default", "old"]]);
    let users_settings = || fs::read_to_string(machine.0.path("depot/juliaup/juliaup.json")).unwrap();
    let before = users_settings();

    let doctor = machine.jlat(&["doctor", "--install-julia", "--format", "json"]).run();
    assert_eq!(doctor.says("Trying juliaup").json()["julia"], SETUP["julia"]);
    assert!(machine.calls().ends_with(&["micromamba create".into(), "juliaup add".into()]));
    assert!(!machine.0.path("cache/julia-1.12/prefix/left-over").exists());
    assert_eq!(users_settings(), before);
}

#[test]
#[ignore = "needs juliaup; run with --ignored"]
fn the_real_juliaup_is_followed_through_defaults_channels_and_overrides() {
    let (machine, juliaup) = (Machine::new(), real_juliaup());
    let old = machine.fake_julia("old/julia", "1.6.7");
    let links = [["link", "old", old.to_str().unwrap()], ["link", "tested", julia().to_str().unwrap()]];
    machine.set_up_juliaup(&juliaup, &[&links[0], &links[1], &["default", "tested"]]);
    for name in ["julia", "juliaup"] {
        fs::create_dir_all(machine.0.path("bin")).unwrap();
        symlink(juliaup.with_file_name(name), machine.0.path("bin").join(name)).unwrap();
    }

    let run = machine.jlat(&["profile", "-e", "print(Sys.BINDIR)"]).run().exits(0);
    assert_eq!(Path::new(&run.stdout), julia().parent().unwrap());
    machine.jlat(&["doctor", "--julia", "+old"]).run().exits(2).says("Julia 1.6.7");
    machine.jlat(&["doctor"]).env("JULIAUP_CHANNEL", "old").run().exits(2).says("Julia 1.6.7");
    machine.set_up_juliaup(&juliaup, &[&["override", "set", "old"]]);
    machine.jlat(&["doctor"]).run().exits(2).says("Julia 1.6.7");
}

#[test]
fn a_worker_beside_jlat_needs_no_cargo_and_no_cache() {
    let sandbox = Sandbox::new();
    let (jlat, beside) = (sandbox.path("jlat"), sandbox.path("").join(worker().file_name().unwrap()));
    sandbox.command("cp", &[JLAT, "jlat"]).run().exits(0);
    let unwritable = sandbox.write("file", "").join("cache");
    let doctor = |cache: &Path| {
        sandbox.command(&jlat, &["doctor", "--format", "json"]).env("PATH", "").env("JLAT_CACHE_DIR", cache).run()
    };
    doctor(&unwritable).exits(2).says("JLAT_CACHE_DIR");

    symlink(worker(), &beside).unwrap();
    assert_eq!(doctor(&unwritable).json()["worker"], beside.to_str().unwrap());
}

#[test]
fn completions_name_the_commands_and_survive_a_closed_pipe() {
    let sandbox = Sandbox::new();
    assert!(sandbox.jlat(&["completions", "fish"]).run().exits(0).stdout.contains("install-julia"));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sandbox.jlat(&["completions", "bash"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
