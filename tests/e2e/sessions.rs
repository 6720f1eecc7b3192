//! `@jlat`, in sessions that jlat did not start.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex};

use rustix::pty::{self, OpenptFlags};

use crate::guest::{failures, report, warnings};
use crate::processes::EXPLOSION;
use crate::support::{Run, Sandbox, wait_for};

/// The depot in which `jlat install-package` has run.
static INSTALLED: LazyLock<String> = LazyLock::new(|| {
    let depot = format!(
        "{}/sessions-{}",
        env!("CARGO_TARGET_TMPDIR"),
        crate::support::SETUP["julia"]["version"].as_str().unwrap()
    );
    let _ = fs::remove_dir_all(&depot);
    let installed =
        Sandbox::new().jlat(&["install-package"]).env("JULIA_DEPOT_PATH", format!("{depot}:")).run().exits(0);
    assert!(installed.stdout.contains(&format!("{depot}/environments/v1.")), "{installed:?}");
    format!("{depot}:")
});

fn session(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.julia(&[&["--startup-file=no"], args].concat());
    command.env("JULIA_DEPOT_PATH", &*INSTALLED).env("PATH", "/usr/bin:/bin").env("COLUMNS", "200");
    command
}

const SCRIPT: &str = r#"using JLat
setup(x) = x; setup(1)
measured(x) = x + 1
function within(offset)
    @jlat result = measured(offset)
    result
end
print(within(41), " ", @jlat(@jlat(measured(0.5))), " ")
for problem in (ErrorException("no"), InterruptException())
    try @jlat throw(problem) catch caught print(caught === problem, " ") end
end
@jlat total = measured(1//2)
print(total)
write("cell.html", repr("text/html", JLat.latest()))
"#;

#[test]
fn in_a_script_it_leaves_set_up_out_and_passes_values_and_errors_on() {
    let sandbox = Sandbox::new();
    sandbox.write("script.jl", SCRIPT);
    let run = session(&sandbox, &["script.jl"]).run().exits(0).says("interrupted after");
    assert_eq!((run.stdout.as_str(), run.stderr.matches("── jlat: script.jl").count()), ("42 1.5 true true 3//2", 5));
    let report = report(&sandbox);
    let compiled = |name: &str| report["methods"].as_array().unwrap().iter().any(|method| method["name"] == name);
    assert!(compiled("measured") && !compiled("setup") && !compiled("within"), "{report}");
    assert_eq!((&report["lines"][0]["line"], failures(&report)), (&12.into(), vec![]));
    let cell = fs::read_to_string(sandbox.path("cell.html")).unwrap();
    assert!(cell.contains("<pre") && cell.contains("in all") && cell.contains("data:image/svg+xml"), "{cell}");
}

#[test]
fn each_internal_can_be_hidden_and_the_profile_names_it() {
    let sandbox = Sandbox::new();
    sandbox.write("hiding.jl", include_str!("hiding.jl"));
    let load_path = format!("{}:", sandbox.path("").display());
    session(&sandbox, &["hiding.jl"]).env("JULIA_LOAD_PATH", load_path).run().exits(0);
    let runs: Vec<_> = fs::read_dir(sandbox.path("runs")).unwrap().map(|entry| entry.unwrap()).collect();
    let unnamed = runs.iter().filter(|run| {
        let report = sandbox.jlat(&["report", "--format", "json"]).current_dir(run.path()).run().json();
        !failures(&report).contains(&format!("this Julia lacks `{}`", run.file_name().display()).as_str())
    });
    let mut unnamed: Vec<_> = unnamed.map(|run| run.file_name()).collect();
    // These are read only while a package is precompiled, and when one is rejected for a changed constant.
    unnamed.retain(|name| name != "newly_inferred" && name != "globalref");
    assert!(
        runs.len() > 50 && unnamed.is_empty(),
        "{} were hidden, and these were not missed: {unnamed:?}",
        runs.len()
    );
}

#[test]
fn at_the_prompt_it_shows_the_typed_line_and_diff_shows_the_gain_of_an_edit() {
    let sandbox = Sandbox::new();
    let controller = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::grantpt(&controller).and_then(|()| pty::unlockpt(&controller)).unwrap();
    let path = pty::ptsname(&controller, Vec::new()).unwrap().into_string().unwrap();
    let terminal = || File::options().read(true).write(true).open(&path).unwrap();
    let mut julia = session(&sandbox, &["--history-file=no", "--color=no", "--banner=no"]);
    let mut julia = julia.env("TERM", "xterm").stdin(terminal()).stdout(terminal()).stderr(terminal()).spawn().unwrap();

    let (mut keyboard, screen) = (File::from(controller), Arc::new(Mutex::new(Vec::new())));
    let (mut output, written, mut buffer) = (keyboard.try_clone().unwrap(), screen.clone(), [0; 4096]);
    std::thread::spawn(move || {
        while let Ok(length @ 1..) = output.read(&mut buffer) {
            written.lock().unwrap().extend(&buffer[..length]);
        }
    });
    let mut paste = |code: &str, answer: &str| {
        screen.lock().unwrap().clear();
        write!(keyboard, "\x1b[200~{code}\x1b[201~\r").unwrap();
        wait_for(answer, || {
            Some(String::from_utf8_lossy(&screen.lock().unwrap()).into_owned()).filter(|it| it.contains(answer))
        })
    };
    wait_for("the prompt", || String::from_utf8_lossy(&screen.lock().unwrap()).contains("julia>").then_some(()));
    let (scale, sweep) = EXPLOSION.trim_end().split_once('\n').unwrap();
    paste("using JLat; 600 + 66", "666");
    paste(scale, "generic function");
    paste(sweep, "generic function");
    let summary = paste("@jlat sweep(100)", "More:");
    assert!(summary.contains("REPL[3]:4") && summary.contains("total += scale(Val(k), 1.5)"), "{summary}");
    assert!(!summary.contains("jlat cache"), "{summary}");

    paste("sweep(count) = sum(k -> sin(1.5k), 1:count)", "generic function");
    paste("@jlat sweep(100)", "More:");
    julia.kill().and_then(|()| julia.wait()).unwrap();
    let diff = sandbox.jlat(&["diff"]).run().exits(0).says("in one session").stdout;
    assert!(diff.contains("resolved") && diff.contains("value-in-type"), "{diff}");
}

#[test]
fn workers_are_gathered_without_a_shared_package_and_one_may_die() {
    let sandbox = Sandbox::new();
    sandbox.write("model.jl", EXPLOSION);
    let script = r#"using JLat, Distributed
        addprocs(1)
        addprocs(1; env=["JULIA_LOAD_PATH" => "@stdlib"])
        @everywhere include("model.jl")
        @jlat begin
            try remotecall_wait(exit, 2) catch end
            print(isfinite(remotecall_fetch(sweep, 3, 200)))
        end"#;
    sandbox.write("main.jl", script);
    let run = session(&sandbox, &["main.jl"]).run().exits(0).says("worker 2 is not in the profile");
    let report = report(&sandbox);
    assert_eq!((run.stdout.as_str(), warnings(&report)), ("true", vec![("value-in-type", 5)]));
}
