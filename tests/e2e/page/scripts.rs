//! The pages of scripts: where a finding's links lead, and runs that end badly.

use std::fs;

use serde_json::Value;

use super::{ANY_COST_MATTERS, assert_reads_as, finding, text_of};
use crate::browser::Browser;
use crate::support::{Run, Sandbox};

const NAMESAKES: &str = r#"module A
@eval process(x::String) = (s = 0.0; $([:(s += sin(s + $i) * length(x)) for i in 1:1000]...); s)
end
module B
@noinline process(::Val{N}) where {N} = sum(sqrt, 1:N)
end
A.process("x")
for n in 1:60
    B.process(Val(n))
end
mark = '#'; after = 1 # a remark
"#;

fn report(sandbox: &Sandbox) -> Value {
    sandbox.jlat(&["report", "out", "--format", "json"]).run().json()
}

#[test]
#[ignore = "needs Chromium; run with --ignored"]
fn a_findings_links_lead_to_its_own_function_and_cost() {
    let sandbox = Sandbox::new();
    let hcat = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hcat/slow.jl");
    sandbox.write("main.jl", format!("{NAMESAKES}{}include(ARGS[1])", "\n".repeat(100)));
    sandbox.write("jlat.toml", ANY_COST_MATTERS);
    sandbox.jlat(&["profile", "-o", "out", "main.jl", hcat]).run().exits(0);
    let (report, browser) = (report(&sandbox), Browser::open_file(&sandbox.path("out/report.html")));

    browser.click(&format!("{} a", finding(&report, "value-in-type").0), "Specializations of");
    assert_eq!(browser.texts(".functions tr:has(+ .opened) > td")[..3], ["B.process", "Main.B", "60"]);
    browser.find(".functions tr", "A.processMain.A1");

    let (card, splat) = finding(&report, "splat-arity");
    browser.click(&format!("{card} .excerpt a"), "slow.jl:7");
    assert_reads_as(&text_of(&browser, "#source .charged b"), &splat["cost_s"]);
    let at_the_line = text_of(&browser, "#source .target .time");
    browser.click("#source .line-details a", "In the flamegraph");
    browser.find("#flamegraph .details", "slow.jl:7");
    assert!(text_of(&browser, "#flamegraph .details b").starts_with(&at_the_line), "{at_the_line}");

    browser.click("#source option", "main.jl");
    // The file opens at its costliest line, which is far down.
    browser.until("document.querySelector('.listing').scrollTop > 1000");
    browser.find("#source [data-line='11'] .string", "'#'");
    assert_eq!(browser.texts("#source [data-line='11'] .comment"), ["# a remark"]);

    // Threads that compile at once can add up to more than the run, which no test can count on.
    let page = fs::read_to_string(sandbox.path("out/report.html")).unwrap();
    let threaded = page.replacen(&format!("\"wall_s\":{}", report["wall_s"]), "\"wall_s\":0.001", 1);
    browser.visit(&format!("file://{}", sandbox.write("threaded.html", threaded).display()));
    assert!(text_of(&browser, "#summary .figure:nth-child(2)").ends_with("compiling, summed"));
    assert!(!text_of(&browser, ".finding .cost").contains('%'));
}

#[test]
#[ignore = "needs Chromium; run with --ignored"]
fn a_run_that_failed_or_timed_out_says_so_and_that_its_profile_is_partial() {
    let sandbox = Sandbox::new();
    let failing = "println(\"before \", 1 + 1); error(\"no <b>\", \"stock\")";
    sandbox.jlat(&["profile", "-o", "out", "-e", failing]).run().exits(1);
    let browser = Browser::open_file(&sandbox.path("out/report.html"));
    assert_eq!(text_of(&browser, "h1"), "-e failed");
    browser.find("#source option", "-e (");
    browser.find("#flamegraph .frame[title^='-e:1 ']", "");
    browser.find("#error", "no <b>stock");
    browser.find("#summary .alert", "This profile is partial");
    assert!(!text_of(&browser, "#report").contains("No warnings."));

    sandbox.write("main.jl", "println(\"waiting\"); flush(stdout)\nLibc.systemsleep(600)");
    sandbox.jlat(&["profile", "-o", "out", "--timeout", "4", "main.jl"]).run();
    browser.reload();
    assert_eq!(text_of(&browser, "h1"), "main.jl timed out");
    browser.find("#summary .alert h3", "timed out after");
    browser.find("#summary .alert", "This profile is partial");
    assert!(!text_of(&browser, "#report").contains("No warnings."));
}
