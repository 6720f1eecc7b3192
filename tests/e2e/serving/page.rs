//! The served page, in Chromium.

use rustix::process::{Signal, kill_process};

use super::Server;
use crate::browser::Browser;
use crate::support::Sandbox;

/// Compiles `f` for sixty types, which is a warning once `jlat.toml` asks for small ones.
const SLOW: &str = "f(::Val{N}, x::Float64) where N = sqrt(x + N)\nfor n in 1:60; f(Val(n), 1.0); end\n";
const STRICT: &str = "[findings]\nmin_cost_s = 0.01\nmin_share = 0.01\n";

fn await_runs(browser: &Browser, count: usize, status: &str) {
    browser.until(&format!("document.querySelectorAll('#history input').length == {count}"));
    browser.find("#status", status);
}

fn is_visible(browser: &Browser, selector: &str) -> bool {
    browser.evaluate(&format!("document.querySelector('{selector}').checkVisibility()")) == true
}

/// The History is last on the page and is drawn last, beneath a report whose height differs from run to run.
fn the_history_keeps_its_place(browser: &Browser) {
    let top = "Math.round(document.getElementById('history').getBoundingClientRect().top)";
    let is_at = |place: &serde_json::Value| {
        browser.find(".diff", "");
        browser.until(&format!("Math.abs({top} - {place}) <= 1 && history.state?.top === scrollY"));
    };
    browser.click("#views a", "History");
    let place = browser.evaluate(top);
    is_at(&place);
    browser.reload();
    is_at(&place);
    browser.click("#history tr:nth-child(2) button", "");
    browser.find("#history tr:nth-child(2)", "shown");
    is_at(&place);
    browser.back();
    browser.find("#history tr:nth-child(1)", "shown");
    is_at(&place);

    // The header is at its tallest here.
    browser.resize(390);
    browser.click("#views a", "Findings");
    browser.click("#views a", "History");
    browser.find("#views a[aria-current]", "History");
    browser.resize(1280);
}

#[test]
#[ignore = "needs Chromium; run with --ignored"]
fn each_run_keeps_its_own_error_and_an_earlier_one_is_never_taken_for_the_newest() {
    let sandbox = Sandbox::new();
    sandbox.write("jlat.toml", STRICT);
    let generate = "write(\"generated.jl\", \"stamp = $(time())\"); include(\"generated.jl\"); sleep(0.2)";
    sandbox.write("main.jl", format!("{generate}\ninclude(\"src/part.jl\")\n"));
    sandbox.write("src/part.jl", SLOW);
    let server = Server::start(&sandbox, &["main.jl"]);
    let browser = Browser::open(&server.url);
    await_runs(&browser, 1, "Watching 3 files");
    browser.find("#findings", "value-in-type");
    let compiling = browser.texts("#summary .figure b")[1].clone();
    assert_eq!(browser.texts("#history tbody td:last-child"), [compiling.as_str()]);

    let noisy = "for n in 1:5000; println(\"\\e[31mline\\e[0m \", n); end; error(\"out of <b>cheese\")";
    sandbox.write("src/part.jl", noisy);
    await_runs(&browser, 2, "The last run failed.");
    browser.find("#error", "out of <b>cheese");
    let output = browser.texts("#output").remove(0);
    assert!(output.starts_with("line 1\nline 2\n") && output.contains("KiB left out"), "{output}");
    assert!(output.contains("line 5000\nERROR: LoadError: out of <b>cheese"), "{output}");
    assert!(server.process.stderr().contains("failed: out of <b>cheese"));
    assert_eq!(server.get("runs/latest/report")["error"]["message"], "out of <b>cheese");
    browser.find(".diff tr", &format!("Compiling{compiling}"));

    sandbox.write("src/part.jl", "first_version(x) = 2x; first_version(1)");
    await_runs(&browser, 3, "Watching");
    browser.find(".diff", "resolved: value-in-type");
    browser.find("#change", "Compiling: ");
    the_history_keeps_its_place(&browser);
    browser.click("#history tr:nth-child(2) button", "");
    browser.find("#error", "out of <b>cheese");
    browser.find(".diff", "perhaps not reached: value-in-type");
    assert!(!browser.texts(".diff")[0].contains("resolved") && !browser.texts("#findings")[0].contains("No warnings"));

    browser.click("#history tr:nth-child(3) input", "");
    sandbox.write("src/part.jl", "second_version(x) = 2x; second_version(1)");
    await_runs(&browser, 4, "Watching");
    browser.reload();
    browser.find("#earlier", "not the newest");
    browser.find("#error", "out of <b>cheese");
    browser.find("#status.earlier", "");
    assert!(is_visible(&browser, "#earlier") && browser.texts("#change") == [""]);
    browser.click("#earlier button", "");
    browser.find(".diff tr", "second_versionpart.jl:1appeared");
    browser.find("#history tr:nth-child(4) input:checked", "");
    assert!(!is_visible(&browser, "#earlier"));
    browser.back();
    browser.find("#history tr:nth-child(3)", "shown");

    browser.click("#history tr:nth-child(4) button", "");
    browser.find("#findings", "value-in-type");
    sandbox.write("jlat.toml", "[findings\n");
    browser.find("#problems", "jlat.toml");
    browser.reload();
    await_runs(&browser, 4, "Watching");
    browser.find("#report", "main.jl");
    sandbox.write("jlat.toml", format!("{STRICT}ignore = [\"value-in-type\"]"));
    browser.find("#findings", "1 finding silenced");
    assert!(!is_visible(&browser, "#problems"));
    assert!(sandbox.path("jlat-out/main/report.html").is_file());
}

#[test]
#[ignore = "needs Chromium; run with --ignored"]
fn an_endless_run_is_followed_and_cancelled_from_any_of_many_tabs_until_the_server_goes() {
    let sandbox = Sandbox::new();
    sandbox.write("main.jl", "println(\"first run\")");
    let mut server = Server::start(&sandbox, &["main.jl"]);
    let browser = Browser::open(&server.url);
    await_runs(&browser, 1, "Watching 1 file");
    for _ in 0..7 {
        browser.open_tab(&server.url);
        browser.find("#output", "first run");
    }

    sandbox.write(
        "main.jl",
        "for n in Iterators.countfrom(); println(\"endless \", n, \" \"^1000); sleep(n > 9999 ? 0.05 : 0); end",
    );
    browser.until("/endless \\d{5}/.test(document.querySelector('#printing pre').textContent)");
    browser.until("/^Profiling main.jl · [0-9.]+ s · /.test(document.getElementById('status').textContent)");
    browser.click("#live button", "Cancel");
    await_runs(&browser, 2, "Cancelled.");
    browser.find("#history .badge", "cancelled");
    browser.find("#output", "MiB left out");
    assert!(!browser.texts("#output")[0].contains("signal") && !is_visible(&browser, "#printing"));
    assert!(server.get("status")["output"].as_str().unwrap().len() <= 16 << 10);
    assert!(sandbox.path("jlat-out/main/profile.jlat").metadata().unwrap().len() < 5 << 20);

    let place = browser.evaluate("document.querySelector('#live button').getBoundingClientRect().toJSON()");
    browser.click("#live button", "Run again");
    browser.find("#status", "Profiling");
    let second_click = format!("document.elementFromPoint({} + 20, {} + 10)", place["x"], place["y"]);
    assert_eq!(browser.evaluate(&format!("{second_click}.textContent + {second_click}.disabled")), "Run againtrue");

    kill_process(server.process.pid(), Signal::TERM).unwrap();
    server.process.finish().exits(0);
    browser.find("#problems", "The server has stopped.");
    let _restarted = Server::start(&sandbox, &["--port", server.host.rsplit_once(':').unwrap().1]);
    browser.find("#problems", "The server was restarted.");
    browser.reload();
    browser.find("p", "prints a new address each time it starts");
}
