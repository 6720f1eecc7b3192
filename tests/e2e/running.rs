//! A script under `jlat profile` behaves as under `julia`, and leaves a profile however it ends.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process};

use crate::capture::record::{Outcome, Record, Status};
use crate::support::{JLAT, Run, Running, Sandbox, wait_for};

const PROFILE: &str = "jlat-out/inline/profile.jlat";
const PREVIOUS: &str = "jlat-out/inline/previous.jlat";

/// Leaves the ids of the worker, of a detached child and of that child's child in the file `pids`, then waits.
const FAMILY: &str = r#"
    print("so far")
    run(detach(`sh -c 'sleep 300 & echo $0 $$ $! > new; mv new pids; wait' $(getpid())`); wait=false)
    sleep(300)"#;
/// Leaves the worker's id in the file `pids`, then waits for the file `go`.
const WAITER: &str = r#"write("pids", string(getpid(), "\n")); while !isfile("go"); sleep(0.02); end"#;

fn outcome(sandbox: &Sandbox, capture: &str) -> Outcome {
    match sandbox.records(capture).pop() {
        Some(Record::Outcome(outcome)) => outcome,
        last => panic!("{capture} ends with {last:?}"),
    }
}

fn script_args(sandbox: &Sandbox, capture: &str) -> Vec<String> {
    match sandbox.records(capture).swap_remove(0) {
        Record::Run(run) => run.script_args,
        first => panic!("{capture} starts with {first:?}"),
    }
}

fn sources(sandbox: &Sandbox, capture: &str) -> Vec<(String, String)> {
    let records = sandbox.records(capture).into_iter();
    records
        .filter_map(|record| if let Record::Source { path, text } = record { Some((path, text)) } else { None })
        .collect()
}

fn captures(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path("jlat-out/inline")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| name.ends_with(".jlat"));
    names.sort();
    names
}

fn pids(sandbox: &Sandbox) -> Vec<Pid> {
    let read = || fs::read_to_string(sandbox.path("pids")).ok().filter(|text| text.ends_with('\n'));
    let text = wait_for("the script to start", read);
    text.split_whitespace().map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap()).collect()
}

/// A zombie is not: in a container, nobody may ever reap it.
fn is_alive(pid: Pid) -> bool {
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_pid())).unwrap_or_default();
    test_kill_process(pid).is_ok() && !stat.contains(") Z ")
}

#[track_caller]
fn assert_cut_short(sandbox: &Sandbox, mut run: Running, status: Status, code: i32) {
    run.finish().exits(code);
    let outcome = outcome(sandbox, PROFILE);
    assert_eq!((outcome.status, outcome.exit_code), (status, code));
    assert_eq!(outcome.cut_at.is_some(), status != Status::Crashed);
    let family = pids(sandbox);
    // Only Linux lets jlat adopt orphans.
    let checked = if cfg!(target_os = "linux") { &family[..] } else { &family[..1] };
    assert!(!checked.iter().any(|&pid| is_alive(pid)), "one of {family:?} outlived jlat");
}

#[test]
fn the_script_sees_what_it_sees_under_julia() {
    let sandbox = Sandbox::new();
    let script = "my dir/../my dir/größe ✓.jl";
    sandbox.write("env/Project.toml", "");
    let input = sandbox.write("input", "typed\n");
    let path = sandbox.write(
        "my dir/größe ✓.jl",
        r#"foreach(println, ARGS); println(PROGRAM_FILE, "\n", @__FILE__, "\n", pwd(), "\n", readline())
        println(Threads.nthreads(), " ", Base.JLOptions().opt_level, " ", Base.active_project(), " ", Sys.BINDIR)
        foreach(println, sort!([string(k, "=", v) for (k, v) in ENV]))
        foreach(println, sort!([id.name for id in keys(Base.loaded_modules)]))
        println(names(Main; all=true))
        exit(3)"#,
    );
    let words = [script, "--help", "--", "-v", "", "a b", "-o"];
    let run = |mut command: Command, library_path: Option<&str>| {
        let command = command.args(words).envs(library_path.map(|path| ("LD_LIBRARY_PATH", path)));
        command.stdin(File::open(&input).unwrap()).run().exits(3).stdout
    };

    for (tier, library_path) in [("exact", None), ("portable", Some("/my/libraries"))] {
        let plain = run(sandbox.julia(&["--project=env", "-t3", "-O1"]), library_path);
        let flags = ["profile", "--probes", tier, "--project=env", "--julia-arg=-t3", "--julia-arg", "-O1"];
        assert!(plain.contains("typed\n3 1 "), "{plain}");
        assert_eq!(run(sandbox.jlat(&flags), library_path), plain, "on the {tier} tier");
    }
    let profile = "jlat-out/größe ✓/profile.jlat";
    assert_eq!(outcome(&sandbox, profile).status, Status::Error);
    let source = (path.display().to_string(), fs::read_to_string(&path).unwrap());
    assert_eq!(sources(&sandbox, profile), [source]);
}

#[test]
fn a_dash_reads_the_script_from_stdin() {
    let sandbox = Sandbox::new();
    let code = "f(x) = println(x, PROGRAM_FILE, @__FILE__, eof(stdin))\nf(ARGS)\n";
    let input = sandbox.write("input", code);
    let run = |mut command: Command| command.args(["-", "-v"]).stdin(File::open(&input).unwrap()).run().exits(0).stdout;
    assert_eq!(run(sandbox.jlat(&["profile"])), run(sandbox.julia(&[])));
    assert_eq!(sources(&sandbox, "jlat-out/stdin/profile.jlat"), [("stdin".into(), code.into())]);
    sandbox.jlat(&["compare", "-", "input"]).run().exits(2).says("save the script as a file");
}

#[test]
fn a_failing_script_keeps_julias_message_and_status() {
    let sandbox = Sandbox::new();
    for (code, message) in [("println(1)\nf(x = ", "ParseError"), ("println(1)\nerror(\"no \", 42)", "no 42")] {
        sandbox.write("bad.jl", code);
        let run = sandbox.jlat(&["profile", "-o", "out", "bad.jl"]).run().exits(1).says(message);
        assert_eq!(run.stdout, "1\n");
        assert_eq!(outcome(&sandbox, "out/profile.jlat").status, Status::Error);
    }
}

#[test]
fn a_julia_that_does_not_start_is_an_error_and_leaves_the_stored_runs_alone() {
    let sandbox = Sandbox::new();
    sandbox.jlat(&["profile", "-e", "exit(125)", "own"]).run().exits(125).says("The script ended with status 125");
    for option in ["--julia-arg=--bogus", "--julia-arg=--version"] {
        sandbox.jlat(&["profile", option, "-e", "1"]).run().exits(125).says("check any `--julia-arg`");
    }
    assert_eq!(captures(&sandbox), ["profile.jlat"]);
    assert_eq!(script_args(&sandbox, PROFILE), ["own"]);
    sandbox.jlat(&["doctor", "--julia-arg=--bogus"]).run().exits(2).says("unknown option `--bogus`");
}

#[test]
fn a_pipe_blocks_again_once_julia_is_done_with_it() {
    let (_reader, writer) = std::io::pipe().unwrap();
    let sandbox = Sandbox::new();
    let status =
        sandbox.jlat(&["profile", "-e", "1"]).stdout(writer.try_clone().unwrap()).stderr(Stdio::null()).status();
    assert!(status.unwrap().success());
    assert!(!rustix::fs::fcntl_getfl(writer).unwrap().contains(rustix::fs::OFlags::NONBLOCK));
}

#[test]
fn a_segfault_leaves_a_profile() {
    let sandbox = Sandbox::new();
    sandbox.jlat(&["profile", "-e", "sleep(0.3); unsafe_load(Ptr{Int}(8))"]).run().exits(139);
    assert_eq!(outcome(&sandbox, PROFILE).status, Status::Crashed);
    assert!(sandbox.records(PROFILE).iter().any(|record| matches!(record, Record::Begin { .. })));
}

#[test]
fn a_timeout_ends_even_a_script_whose_exit_hook_hangs() {
    let sandbox = Sandbox::new();
    sandbox.jlat(&["profile", "--timeout", "2", "-e", "atexit(() -> while true end); sleep(300)"]).run().exits(124);
    let outcome = outcome(&sandbox, PROFILE);
    assert_eq!(outcome.status, Status::Timeout);
    assert!(outcome.cut_at.is_some_and(|cut| (2_000_000_000..=outcome.at).contains(&cut)), "{outcome:?}");
}

#[test]
fn no_process_outlives_a_signal_to_jlat() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = Sandbox::new();
        let run = sandbox.jlat(&["profile", "-e", FAMILY]).start();
        pids(&sandbox);
        kill_process(run.pid(), signal).unwrap();
        assert_cut_short(&sandbox, run, Status::Interrupted, 128 + signal.as_raw());
    }
}

#[test]
fn no_process_outlives_a_worker_killed_for_memory() {
    let sandbox = Sandbox::new();
    let run = sandbox.jlat(&["profile", "-e", FAMILY]).start();
    kill_process(pids(&sandbox)[0], Signal::KILL).unwrap();
    assert_cut_short(&sandbox, run, Status::Crashed, 137);
}

#[test]
fn on_a_terminal_the_script_reads_the_keyboard_and_ctrl_c_stops_it() {
    use rustix::pty::{self, OpenptFlags};

    let sandbox = Sandbox::new();
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut keyboard = File::from(pty::openpt(flags).unwrap());
    pty::unlockpt(&keyboard).unwrap();
    let terminal = pty::ioctl_tiocgptpeer(&keyboard, flags).unwrap();
    let code = format!(r#"write("typed", readline()); {FAMILY}"#);
    let run = sandbox.command("setsid", &["--ctty", "--wait", JLAT, "profile", "-e", &code]).stdin(terminal).start();

    keyboard.write_all(b"hello\n").unwrap();
    pids(&sandbox);
    keyboard.write_all(b"\x03").unwrap();
    assert_cut_short(&sandbox, run, Status::Interrupted, 130);
    assert_eq!(fs::read_to_string(sandbox.path("typed")).unwrap(), "hello");
}

#[test]
fn a_second_ctrl_c_quits_without_a_summary() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.jlat(&["profile", "-e", WAITER]).start();
    let worker = pids(&sandbox)[0];
    // A stopped worker cannot end by itself before the second signal.
    kill_process(worker, Signal::STOP).unwrap();
    for _ in 0..5 {
        kill_process(run.pid(), Signal::INT).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(40));
    }
    assert_eq!(run.finish().exits(130).stderr, "");
    assert!(!is_alive(worker));
    assert!(captures(&sandbox)[0].starts_with("partial-"));
}

#[test]
fn nohup_still_shields_the_run() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.command("nohup", &[JLAT, "profile", "-e", WAITER]).start();
    pids(&sandbox);
    kill_process_group(run.pid(), Signal::HUP).unwrap();
    sandbox.write("go", "");
    run.finish().exits(0);
}

#[test]
fn the_worker_does_not_outlive_a_killed_jlat() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.jlat(&["profile", "-e", WAITER]).start();
    let worker = pids(&sandbox)[0];
    kill_process(run.pid(), Signal::KILL).unwrap();
    run.finish().exits(137);
    wait_for("the worker to end", || (!is_alive(worker)).then_some(()));
}

#[test]
fn killed_and_failed_runs_keep_the_last_good_profile() {
    let sandbox = Sandbox::new();
    sandbox.jlat(&["profile", "-e", "1", "good"]).run().exits(0);

    let mut run = sandbox.jlat(&["profile", "-e", WAITER, "killed"]).start();
    pids(&sandbox);
    let partial = format!("jlat-out/inline/{}", captures(&sandbox)[0]);
    let has_spans = || sandbox.records(&partial).iter().any(|record| matches!(record, Record::Begin { .. }));
    wait_for("the capture to grow", || has_spans().then_some(()));
    kill_process_group(run.pid(), Signal::KILL).unwrap();
    run.finish().exits(137);
    assert!(has_spans());
    assert_eq!(script_args(&sandbox, &partial), ["killed"]);
    assert_eq!(script_args(&sandbox, PROFILE), ["good"]);

    sandbox.jlat(&["profile", "-e", "exit(7)", "failed"]).run().exits(7);
    assert_eq!(captures(&sandbox), ["previous.jlat", "profile.jlat"]);
    assert_eq!(script_args(&sandbox, PROFILE), ["failed"]);
    assert_eq!(script_args(&sandbox, PREVIOUS), ["good"]);
}

#[test]
fn two_runs_at_once_each_leave_a_whole_profile() {
    let sandbox = Sandbox::new();
    let mut slow = sandbox.jlat(&["profile", "-e", WAITER, "slow"]).start();
    pids(&sandbox);
    sandbox.jlat(&["profile", "-e", "1", "quick"]).run().exits(0);
    sandbox.write("go", "");
    slow.finish().exits(0);

    for (capture, name) in [(PROFILE, "slow"), (PREVIOUS, "quick")] {
        assert_eq!(script_args(&sandbox, capture), [name]);
        assert_eq!(outcome(&sandbox, capture).status, Status::Ok);
    }
}

#[test]
fn bad_input_is_refused_before_julia_is_looked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/ok.jl", "");
    let refused = |args: &[&str]| sandbox.jlat(&["profile", "--julia", "nowhere"]).args(args).run();
    refused(&["missing\x1b[2J.jl"]).exits(125).says(r"cannot read the script missing\u{1b}[2J.jl");
    refused(&["folder"]).exits(125).says("folder is a folder");
    sandbox.write("folder/Project.toml", "");
    refused(&["--project", "folder", "folder/ok.jl"]).exits(125).says("`--project=folder`");
    sandbox.write("run.jlat", "");
    refused(&["run.jlat"]).exits(125).says("`jlat report`");
    refused(&["-o", "folder/ok.jl/out", "folder/ok.jl"]).exits(125).says("cannot write to the output folder");
    refused(&[]).exits(2).says("SCRIPT");
    refused(&["--timout=3", "folder/ok.jl"]).exits(2).says("--timeout");
    for seconds in ["0", "-1", "nan", "inf", "soon"] {
        refused(&[&format!("--timeout={seconds}"), "folder/ok.jl"]).exits(2).says("a positive number of seconds");
    }
    assert!(!sandbox.path("jlat-out").exists());
}
