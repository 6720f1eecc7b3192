//! `jlat serve`: its guards, its API, and the runs that saves start.

mod page;

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::Value;

use crate::browser::client;
use crate::capture::record::Record;
use crate::support::{Run, Running, Sandbox, wait_for};

/// Notes the worker's process id, and then never ends.
const ENDLESS: &str = "write(\"worker-$(getpid())\", \"\"); sleep(600)\n";

struct Server {
    process: Running,
    url: String,
    host: String,
    token: String,
}

impl Server {
    fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let process = sandbox.jlat(&["serve"]).args(args).start();
        let url = wait_for("the address", || {
            assert!(!process.stderr().contains("error:"), "{}", process.stderr());
            Some(process.stdout().strip_suffix('\n')?.to_owned())
        });
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { host: host.into(), token: token.into(), process, url }
    }

    /// The status of a request that is written out by hand, and its whole response.
    fn send(&self, line: &str, headers: &[&str], body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let request = format!("{line} HTTP/1.1\r\n{}\r\nConnection: close\r\n\r\n{body}", headers.join("\r\n"));
        stream.write_all(request.replace("HOST", &self.host).replace("TOKEN", &self.token).as_bytes()).unwrap();
        let mut response = Vec::new();
        // A refusal may close the connection before the body is read, which resets it.
        let _ = stream.read_to_end(&mut response);
        let response = String::from_utf8(response).unwrap();
        (response.split(' ').nth(1).unwrap().parse().unwrap(), response)
    }

    fn status_of(&self, line: &str) -> u16 {
        self.send(line, &["Host: HOST", "Authorization: Bearer TOKEN"], "").0
    }

    #[track_caller]
    fn get(&self, route: &str) -> Value {
        let request = client().get(format!("http://{}/api/{route}", self.host));
        let mut response = request.header("Authorization", format!("Bearer {}", self.token)).call().unwrap();
        let body: Value = response.body_mut().read_json().unwrap();
        assert_eq!(response.status(), 200, "{route}: {body}");
        body
    }

    /// Waits until it is idle after a run that printed `text`, and returns that run's report.
    #[track_caller]
    fn run_that_prints(&self, text: &str) -> Value {
        let status = wait_for(text, || {
            Some(self.get("status")).filter(|it| it["state"] == "idle" && it["output"].as_str().unwrap().contains(text))
        });
        self.get(&format!("runs/{}/report", status["last_run"].as_str().unwrap()))
    }
}

/// The workers that ran `ENDLESS` and are still there.
fn workers(sandbox: &Sandbox) -> Vec<Pid> {
    let names = fs::read_dir(sandbox.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let pids = names.filter_map(|name| Pid::from_raw(name.strip_prefix("worker-")?.parse().ok()?));
    pids.filter(|&pid| test_kill_process(pid).is_ok()).collect()
}

fn one_worker(sandbox: &Sandbox) -> Pid {
    wait_for("a worker", || workers(sandbox).pop())
}

#[test]
fn what_cannot_be_served_or_watched_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("runs/file", "");
    for (args, advice) in [
        (&["-o", "nowhere"][..], "there is no folder nowhere"),
        (&["-o", "runs/file"], "there is no folder runs/file"),
        (&["runs"], "`-o runs`"),
        (&["/dev/null"], "save the script as a file"),
    ] {
        sandbox.jlat(&["serve"]).args(args).run().exits(2).says(advice);
    }
}

#[test]
fn it_answers_its_owner_as_the_commands_do_and_refuses_the_rest() {
    let sandbox = Sandbox::new();
    for code in ["f(x::Any) = x; f(1)", "f(x::Any) = x; f(1); f(2.0)"] {
        sandbox.jlat(&["profile", "-e", code]).run().exits(0);
    }
    let outside =
        sandbox.write("elsewhere/secret.jlat", fs::read(sandbox.path("jlat-out/inline/profile.jlat")).unwrap());
    std::os::unix::fs::symlink(&outside, sandbox.path("jlat-out/inline/linked.jlat")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("elsewhere"), sandbox.path("jlat-out/linked")).unwrap();
    let server = Server::start(&sandbox, &[]);
    assert!(server.host.starts_with("127.0.0.1:") && server.token.len() == 32);
    assert_ne!(server.token, Server::start(&sandbox, &[]).token);
    let port = server.host.rsplit_once(':').unwrap().1;
    sandbox.jlat(&["serve", "--port", port]).run().exits(2).says("cannot listen on port");
    sandbox.jlat(&["serve", "missing.jl"]).run().exits(2).says("cannot read the script");

    let runs = server.get("runs")["runs"].take();
    let [new, old] = &runs.as_array().unwrap()[..] else { panic!("{runs}") };
    let [new, old] = [new, old].map(|run| run["id"].as_str().unwrap());
    let queries: [(&str, &[&str]); 5] = [
        ("report", &["report"]),
        ("specializations?function=f", &["specializations", "--function", "f"]),
        ("why?function=f", &["why", "f"]),
        ("dispatch", &["why", "--dispatch"]),
        ("invalidations", &["invalidations"]),
    ];
    let printed = |args: &[&str]| sandbox.jlat(args).args(["jlat-out/inline", "--format", "json"]).run().json();
    for (query, command) in queries {
        assert_eq!(server.get(&format!("runs/latest/{query}")), printed(command), "{query}");
    }
    assert_eq!(server.get(&format!("diff?old={old}&new={new}")), printed(&["diff"]));

    let (host, token) = ("Host: HOST", "Authorization: Bearer TOKEN");
    let requests: [(&[&str], u16); 9] = [
        (&[host, token, "Origin: http://HOST"], 200),
        (&[&format!("Host: localhost:{port}"), token], 200),
        (&[host], 401),
        (&[host, "Authorization: Bearer TOKEN0"], 401),
        (&[host, &format!("Authorization: Bearer {}", "0".repeat(32))], 401),
        (&[&format!("Host: other.invalid:{port}"), token], 403),
        (&[host, token, "Origin: http://other.invalid"], 403),
        (&[host, token, "Origin: null"], 403),
        (&[host, token, "Content-Length: 100000000"], 413),
    ];
    for (route, (headers, status)) in ["/", "/api/runs"].iter().flat_map(|route| requests.map(|it| (route, it))) {
        assert_eq!(server.send(&format!("GET {route}"), headers, "").0, status, "{route} {headers:?}");
    }
    let chunks = format!("2000\r\n{}\r\n0\r\n\r\n", "x".repeat(0x2000));
    assert_eq!(server.send("POST /api/start", &[host, token, "Transfer-Encoding: chunked"], &chunks).0, 413);
    assert_eq!(server.send("GET /api/events?token=", &[host], "").0, 401);

    let escaped = outside.display().to_string().replace('/', "%2F");
    for id in ["..%2Felsewhere%2Fsecret.jlat", &escaped, "../elsewhere/secret.jlat", "linked", "inline%2Fprofile.jlat"]
    {
        assert_eq!(server.status_of(&format!("GET /api/runs/{id}/report")), 404, "{id}");
        assert_eq!(server.status_of(&format!("GET /api/diff?old={id}&new=latest")), 404, "{id}");
    }
    let mistakes = [
        ("GET /inline/profile.jlat", 404),
        ("GET /../elsewhere/secret.jlat", 404),
        ("GET /api/diff", 400),
        ("GET /api/runs/latest/why?function=nothing_of_that_name", 404),
        ("GET /api/start", 405),
        ("POST /api/start", 409),
    ];
    assert_eq!(mistakes.map(|(line, _)| (line, server.status_of(line))), mistakes);
}

#[test]
fn it_outlives_rapid_saves_and_a_crash_and_leaves_no_worker() {
    let sandbox = Sandbox::new();
    sandbox.write("main.jl", ENDLESS);
    let mut server = Server::start(&sandbox, &["main.jl"]);
    let stale = one_worker(&sandbox);
    for save in 0..200 {
        sandbox.write("main.jl", format!("{ENDLESS}# {save}"));
        // Pauses let some of the saves start a run.
        std::thread::sleep(std::time::Duration::from_millis(if save % 50 == 49 { 400 } else { 2 }));
        assert!(workers(&sandbox).len() <= 1);
    }
    sandbox.write("main.jl", "println(\"about to crash\"); flush(stdout); unsafe_store!(Ptr{Int}(8), 1)");
    assert_eq!(server.run_that_prints("about to crash")["status"], "crashed");
    assert!(workers(&sandbox).is_empty() && test_kill_process(stale).is_err());
    assert_eq!(server.get("runs")["runs"].as_array().unwrap().len(), 1, "stale runs are not kept");

    fs::remove_file(sandbox.path("main.jl")).unwrap();
    wait_for("an error", || server.get("status")["error"].as_str()?.contains("cannot read the script").then_some(()));
    sandbox.write("main.jl", format!("println(\"waiting\"); flush(stdout); {ENDLESS}"));
    one_worker(&sandbox);
    assert_eq!(server.status_of("POST /api/cancel"), 202);
    let cancelled = server.run_that_prints("waiting");
    assert_eq!((&cancelled["status"], &cancelled["output"]["head"]), (&"interrupted".into(), &"waiting\n".into()));
    assert!(workers(&sandbox).is_empty());

    sandbox.write("other.jl", "write(\"ran-other\", \"\")");
    let other = r#"{"script":"other.jl"}"#;
    let headers = ["Host: HOST", "Authorization: Bearer TOKEN", &format!("Content-Length: {}", other.len())];
    assert_eq!(server.send("POST /api/start?script=other.jl", &headers, other).0, 202);
    one_worker(&sandbox);
    kill_process(server.process.pid(), Signal::TERM).unwrap();
    server.process.finish().exits(0);
    assert!(workers(&sandbox).is_empty() && !sandbox.path("ran-other").exists());
}

/// Makes `Toy.version()` print this Julia expression.
fn write_package(sandbox: &Sandbox, part: &str) {
    sandbox.write("Toy/src/part.jl", format!("version() = println({part})\n"));
}

fn start_package(sandbox: &Sandbox) {
    sandbox.write("Toy/Project.toml", "name = \"Toy\"\nuuid = \"7876af07-990d-54b4-ab0e-23690620f79a\"\n");
    sandbox.write("Toy/src/Toy.jl", "module Toy\ninclude(\"part.jl\")\nend\n");
}

/// Loads the package, says so, and goes on once the file `go` is there.
const GATED: &str = "using Toy; Toy.version(); println(stderr, \"gated\"); while !ispath(\"go\"); sleep(0.05); end\n";

#[test]
fn mending_what_a_run_could_not_read_starts_a_run_and_so_does_a_save_during_one() {
    let sandbox = Sandbox::new();
    start_package(&sandbox);
    sandbox.write("main.jl", format!("include(\"first.jl\")\n{GATED}println(read(\"data.txt\", String))"));
    let server = Server::start(&sandbox, &["--project=Toy", "main.jl"]);
    let missing = server.run_that_prints("first.jl");
    assert!(missing["error"]["message"].as_str().unwrap().starts_with("SystemError: opening file"), "{missing:#}");
    sandbox.write("first.jl", "");
    assert_eq!(server.run_that_prints("part.jl")["status"], "error");
    write_package(&sandbox, "\"old text\"");

    wait_for("the gate", || server.get("status")["live_output"].as_str()?.contains("old text\ngated").then_some(()));
    write_package(&sandbox, "\"new text\"");
    wait_for("a new run", || server.get("status")["live_output"].as_str()?.contains("new text\ngated").then_some(()));
    sandbox.write("data.txt", "first data");
    sandbox.write("go", "");
    let report = server.run_that_prints("first data");
    let findings = report["findings"].as_array().unwrap();
    assert!(
        findings.iter().any(|it| it["message"].as_str().unwrap().starts_with("Toy was precompiled")),
        "{findings:#?}"
    );
    assert!(findings.iter().all(|it| it["rule"] != "bad-config"));
    assert_eq!(server.get("runs")["runs"].as_array().unwrap().len(), 3, "the stale run is not kept");
    sandbox.write("data.txt", "second data");
    server.run_that_prints("second data");
}

#[test]
fn a_profile_has_the_text_that_ran_and_the_error_that_ended_it() {
    let sandbox = Sandbox::new();
    start_package(&sandbox);
    write_package(&sandbox, "\"old text\"");
    sandbox.write(
        "main.jl",
        format!("{GATED}error(\"out of \\e[1mcheese\")").replace("stderr, \"gated\")", "\"gated\"); flush(stdout)"),
    );
    let mut running = sandbox.jlat(&["profile", "--project=Toy", "main.jl"]).start();
    wait_for("the gate", || running.stdout().contains("gated").then_some(()));
    write_package(&sandbox, "\"new text\"");
    sandbox.write("go", "");
    running.finish().exits(1).says("\nfailed: out of cheese\n");
    let records = sandbox.records("jlat-out/main/profile.jlat");
    let path = sandbox.path("Toy/src/part.jl").display().to_string();
    assert!(records.contains(&Record::Source { path, text: "version() = println(\"old text\")\n".into() }));
    let report = sandbox.jlat(&["report", "--format", "json"]).run().json();
    assert!(report["error"]["text"].as_str().unwrap().starts_with("ERROR: LoadError: out of cheese\nStacktrace:\n"));
    assert_eq!(report["output"], Value::Null);
}
