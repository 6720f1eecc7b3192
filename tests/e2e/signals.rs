//! A signal to `jlat profile`, or to its process group, does what it does under `julia`.

use std::fs;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::support::{JLAT, Run, Running, Sandbox, wait_for};

/// To the process alone, and to its group.
const SENDERS: [fn(Pid, Signal) -> rustix::io::Result<()>; 2] = [kill_process, kill_process_group];
/// All of it is compiled before it says that it is ready.
const WAIT: &str =
    r#"for turn in 1:10^6; isfile("go") && break; turn == 3 && println("ready"); flush(stdout); sleep(0.02) end"#;

fn start(sandbox: &Sandbox, script: &str) -> Running {
    sandbox.write("script.jl", script);
    let run = sandbox.command("sh", &["-c", r#"ulimit -c 0; exec "$0" profile script.jl"#, JLAT]).start();
    wait_for("the script to be ready", || run.stdout().contains("ready").then_some(()));
    run
}

fn report(sandbox: &Sandbox) -> Value {
    sandbox.jlat(&["report", "--format", "json"]).run().json()
}

#[test]
fn sigusr1_prints_a_stack_and_the_run_goes_on() {
    let sandbox = Sandbox::new();
    let mut run = start(&sandbox, &format!("{WAIT}; println(:done)"));
    for signal in [Signal::USR2, Signal::TRAP, Signal::WINCH, Signal::CONT, Signal::PIPE] {
        kill_process(run.pid(), signal).unwrap();
    }
    // Julia stops its own threads with SIGUSR2, so it may take a stray one for its own while it reads their stacks.
    std::thread::sleep(std::time::Duration::from_millis(500));
    kill_process(run.pid(), Signal::USR1).unwrap();
    wait_for("the stack", || run.stderr().contains("User defined signal 1").then_some(()));
    sandbox.write("go", "");
    assert!(run.finish().exits(0).stdout.contains("done"));
}

#[test]
fn a_script_that_catches_an_interrupt_gets_it_once_and_has_its_own_ending() {
    for send in SENDERS {
        let sandbox = Sandbox::new();
        let script = format!("Base.exit_on_sigint(false)\ntry {WAIT} catch e; println(e); sleep(1.5) end\nexit(3)");
        let mut run = start(&sandbox, &script);
        send(run.pid(), Signal::INT).unwrap();
        assert_eq!(run.finish().exits(3).stdout, "ready\nInterruptException()\n");
        assert_eq!(report(&sandbox)["status"], "error");
    }
}

#[test]
fn a_slow_exit_hook_runs_to_its_end_after_sigterm() {
    for send in SENDERS {
        let sandbox = Sandbox::new();
        let hook = r#"atexit(() -> (Libc.systemsleep(1.5); write("saved", "all")))"#;
        let mut run = start(&sandbox, &format!("{hook}\n{WAIT}"));
        send(run.pid(), Signal::TERM).unwrap();
        run.finish().exits(143);
        assert_eq!(fs::read_to_string(sandbox.path("saved")).unwrap(), "all");
        assert_eq!(report(&sandbox)["status"], "interrupted");
    }
}

#[test]
fn a_fatal_signal_gives_julias_status_and_leaves_a_profile() {
    for (signal, status) in [(Signal::QUIT, "interrupted"), (Signal::HUP, "interrupted"), (Signal::ALARM, "crashed")] {
        let sandbox = Sandbox::new();
        let mut run = start(&sandbox, WAIT);
        kill_process(run.pid(), signal).unwrap();
        run.finish().exits(128 + signal.as_raw()).says("stopped: ");
        assert_eq!(report(&sandbox)["status"], status);
    }
}

#[test]
fn an_interrupt_ends_a_compilation_that_would_put_it_off_for_ever() {
    let sandbox = Sandbox::new();
    let endless = r#"ccall(:write, Int, (Cint, Cstring, Int), 1, "ready", 5); while true Libc.systemsleep(1) end"#;
    let script = format!("@generated f() = (Base.sigatomic_begin(); {endless})\nBase.exit_on_sigint(false)\nf()");
    let mut run = start(&sandbox, &script);
    kill_process(run.pid(), Signal::INT).unwrap();
    run.finish().exits(130).says("@generated expansion of `f()`");
}

#[test]
fn ctrl_z_suspends_the_script_with_jlat() {
    let is_stopped = |pid: &str| fs::read_to_string(format!("/proc/{pid}/stat")).unwrap().contains(") T ");
    let sandbox = Sandbox::new();
    let mut run = start(&sandbox, &format!("println(getpid()); {WAIT}"));
    let both = [run.pid().as_raw_pid().to_string(), run.stdout().lines().next().unwrap().to_owned()];
    for send in SENDERS {
        for (signal, stops) in [(Signal::TSTP, true), (Signal::CONT, false)] {
            send(run.pid(), signal).unwrap();
            wait_for("both to follow", || both.iter().all(|pid| is_stopped(pid) == stops).then_some(()));
        }
    }
    sandbox.write("go", "");
    run.finish().exits(0);
}
