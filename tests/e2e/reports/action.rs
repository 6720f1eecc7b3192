//! The GitHub action's script on a local repository, and the formats for CI and editors on the profiles that it leaves.

use std::fs;
use std::path::Path;

use crate::support::{Finished, JLAT, Run, Sandbox};

const PROJECT: &str = "name = \"Shapes\"\r\nuuid = \"6f1d7a52-0c1e-4a57-9d0b-3f2a5c8e7b14\"\r\n";
const LEAN: &str = "module Shapes\nside(n) = n\ndraw() = sum(side(n) for n in 1:60)\nend\n";
const BLOATED: &str = "module Shapes\nside(::Val{N}) where {N} = sum(abs, (N, 2N))\n\
                       function draw()\n    for n in 1:60; Base.invokelatest(side, Val(n)); end\nend\nend\n";

fn git(sandbox: &Sandbox, args: &[&str]) -> String {
    let identity = ["-c", "user.name=jlat", "-c", "user.email=jlat@localhost", "-c", "commit.gpgsign=false"];
    sandbox.command("git", &identity).args(args).run().exits(0).stdout.trim().to_owned()
}

fn commit(sandbox: &Sandbox, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, text)| _ = sandbox.write(&format!("origin/my lib/{name}"), text));
    git(sandbox, &["-C", "origin", "add", "."]);
    git(sandbox, &["-C", "origin", "commit", "-m", "Change"]);
}

/// Runs the script in the clone as the action does. Returns its ending, and the job's summary.
fn compare(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> (Finished, String) {
    let (summary, outputs) = (sandbox.write("runner/summary", ""), sandbox.write("runner/outputs", ""));
    let folders = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>();
    let path = std::env::join_paths([Path::new(JLAT).with_file_name("")].into_iter().chain(folders)).unwrap();
    let finished = sandbox
        .command("bash", &[concat!(env!("CARGO_MANIFEST_DIR"), "/action/compare.sh")])
        .current_dir(sandbox.path("clone"))
        .env("PATH", path)
        .envs([("RUNNER_TEMP", sandbox.path("runner")), ("GITHUB_STEP_SUMMARY", summary.clone())])
        .env("GITHUB_OUTPUT", outputs)
        .envs(["INPUT_SCRIPT", "INPUT_CODE", "INPUT_BASE", "PULL_REQUEST_BASE"].map(|name| (name, "")))
        // Pkg would look for a registry.
        .envs([("INPUT_PROJECT", "my lib"), ("INPUT_PREPARE", "using Shapes"), ("INPUT_TIMEOUT", "300")])
        .envs(inputs.iter().copied())
        .run();
    (finished, fs::read_to_string(summary).unwrap())
}

#[test]
fn a_change_that_compiles_more_fails_with_its_line_in_every_format() {
    let sandbox = Sandbox::new();
    git(&sandbox, &["init", "origin"]);
    let settings = "[findings]\nmin_cost_s = 0\nmin_share = 0\n";
    commit(&sandbox, &[("Project.toml", PROJECT), ("src/Shapes.jl", LEAN), ("jlat.toml", settings)]);
    commit(&sandbox, &[("src/Shapes.jl", BLOATED), ("added.jl", "1 + 1")]);
    git(&sandbox, &["clone", "--depth=1", &format!("file://{}", sandbox.path("origin").display()), "clone"]);

    let (finished, summary) = compare(&sandbox, &[("INPUT_CODE", "using Shapes; Shapes.draw()")]);
    let log = finished.exits(1).stdout;
    let starting = |start: &str| log.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!(starting("::warning file=my lib/src/Shapes.jl,line=4,title=jlat%3A value-in-type::"), 1, "{log}");
    assert!(starting("::error file=my lib/src/Shapes.jl,line=4,title=jlat check::specializations") > 0, "{log}");
    assert!(summary.starts_with("**Check failed") && summary.contains("| new | value-in-type |"), "{summary}");
    assert_eq!(git(&sandbox, &["-C", "clone", "worktree", "list"]).lines().count(), 1);

    let outputs = fs::read_to_string(sandbox.path("runner/outputs")).unwrap();
    let head = format!("{}/head", outputs.trim().strip_prefix("profiles=").unwrap());
    let in_project = |args: &[&str]| sandbox.jlat(args).arg(&head).current_dir(sandbox.path("clone/my lib")).run();
    let sarif = in_project(&["report", "--format=sarif"]).json();
    let location = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "my%20lib/src/Shapes.jl");
    let finding = format!("src/Shapes.jl:4:{}: warning: ", location["region"]["startColumn"]);
    let concise = in_project(&["report", "--format=concise"]).exits(0).stdout;
    assert!(concise.starts_with(&finding) && concise.contains(" [value-in-type]\n"), "{concise}");
    let concise = in_project(&["check", "--function=side=5", "--format=concise"]).exits(1).stdout;
    assert!(concise.starts_with("src/Shapes.jl:4:1: error: specializations of `side`: "), "{concise}");

    let (finished, summary) = compare(&sandbox, &[]);
    finished.exits(0);
    assert!(summary.contains("| ok | packages loaded | 1 | 1 | 1 |"), "{summary}");

    let (finished, summary) = compare(&sandbox, &[("INPUT_SCRIPT", "added.jl"), ("INPUT_PREPARE", "")]);
    assert!(finished.exits(0).stdout.contains("::warning title=jlat::nothing was compared"));
    assert!(summary.contains("added.jl"), "{summary}");
    for (input, advice) in [("INPUT_BASE", "cannot be fetched"), ("INPUT_SCRIPT", "names no file")] {
        assert!(compare(&sandbox, &[(input, "--missing")]).0.exits(2).stdout.contains(advice), "{input}");
    }
}
