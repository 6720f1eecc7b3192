//! The page, the flamegraphs and the exports of real runs.

use std::fs;

use serde_json::Value;

use crate::browser::{Browser, DOWN, ENTER, ESCAPE};
use crate::capture::record::Record;
use crate::support::{Run, Sandbox, wait_for};

const SPLAT: &str = "\
using Dates
step(x::Any) = 1
walk() = step(1)
walk()
step(x::Int) = 2
walk()
@noinline add_up(x::Int, y::Int, rest::Vararg{Int, N}) where {N} = foldl(+, (x, y, rest...))
total(xs::Vector{Int}) = add_up(xs...)
for n in 2:16
    Base.invokelatest(total, collect(1:n))
end
blend(a::Real, b::Real, c::Real) = a
blend(1, 1, 1); blend(1.0, 1, 1); blend(1, 1.0, 1); blend(1, 1, 1.0)
";
/// So that a short script has warnings.
const ANY_COST_MATTERS: &str = "[findings]\nmin_cost_s = 0\nmin_share = 0\n";

#[test]
#[ignore = "needs Chromium; run with --ignored"]
fn the_page_leads_from_a_finding_to_every_view() {
    let sandbox = Sandbox::new();
    sandbox.write("main.jl", format!("\u{feff}{}", SPLAT.replace('\n', "\r\n")));
    sandbox.write("jlat.toml", ANY_COST_MATTERS);
    sandbox.jlat(&["profile", "main.jl"]).run().exits(0).says("report.html");
    let page = sandbox.path("jlat-out/main/report.html");
    let printed = sandbox.jlat(&["report", "--format", "html"]).run().exits(0).stdout;
    assert!(printed == fs::read_to_string(&page).unwrap());

    let browser = Browser::open_file(&page);
    assert_eq!(browser.evaluate("performance.getEntriesByType('resource').length"), 0);
    browser.find(".finding mark", "add_up(xs...)");
    browser.click(".finding .excerpt a", "main.jl:8");
    browser.find("#source .line.target[data-line='8']", "total(xs::Vector{Int}) = add_up(xs...)");
    assert_eq!(browser.evaluate("document.activeElement.dataset.line"), "8");
    browser.click("#source .line-details a", "In the flamegraph");
    browser.find("#flamegraph .frame.selected", "main.jl:8");

    browser.click("#flamegraph .frame", "main.jl:8");
    let share = "document.querySelector('#flamegraph .selected').offsetWidth / document.querySelector('#flamegraph .plot > div').offsetWidth";
    assert!(browser.evaluate(share).as_f64().unwrap() > 0.99);
    browser.press(&[DOWN, ENTER].concat());
    browser.find("#flamegraph .details", "add_up(::Int64");
    assert!(browser.evaluate(share).as_f64().unwrap() > 0.99);
    browser.press(ESCAPE);
    assert!(browser.evaluate(share).as_f64().unwrap() < 0.9);

    browser.press("/ADD_up(");
    browser.find("#flamegraph .found", " found, ");
    let lit = browser.texts("#flamegraph .frame:not(.dim)");
    assert!(lit.len() >= 15 && lit.iter().all(|text| text.is_empty() || text.starts_with("add_up(")), "{lit:?}");

    browser.click("#flamegraph .details a", "Specializations");
    browser.find(".opened .variation h4", "argument count 2..16");
    browser.find(".opened .variation td", " arguments");
    browser.click(".opened a", "On the timeline");
    browser.find("#timeline .details", "add_up(::Int64");

    browser.press("7");
    browser.click("#invalidations td button", "step(");
    browser.find("#invalidations .tree tr", "walk()main.jl:3");
    let overflowing =
        "[...document.querySelectorAll('.opened .scroll, .tree')].filter((it) => it.scrollWidth > it.clientWidth)";
    assert_eq!(browser.evaluate(&format!("{overflowing}.length")), 0);
    // Three tables side by side leave each the least room.
    browser.click(".functions input", "");
    browser.press("blend");
    browser.click(".functions td button", "blend");
    assert_eq!(browser.texts(".variation").len(), 3);
    assert_eq!(browser.evaluate(&format!("{overflowing}.length")), 0);
    browser.find("#packages tr", "Datesmain.jl:1");
    browser.find("#phases td", "inference");

    let background = "getComputedStyle(document.body).backgroundColor";
    let before = browser.evaluate(background);
    browser.click("#theme", "");
    assert_ne!(browser.evaluate(background), before);
    browser.assert_no_console_error();

    browser.visit(&format!("file://{}", sandbox.path("jlat-out/main/flamegraph.svg").display()));
    browser.click("#frames > g", "main.jl:8");
    browser.find("#unzoom:not(.hide)", "");
    browser.click("#search", "");
    // As a pattern this is malformed, and as text it is on line 8 too.
    browser.answer_prompt("add_up(");
    browser.find("#matched", "Matched: ");
    let marked = browser.texts("#frames g:has(> rect[fill='rgb(230,0,230)']) > title");
    assert!(!marked.is_empty() && marked.iter().all(|title| title.starts_with("add_up(")), "{marked:?}");
}

#[test]
#[ignore = "needs Chromium; run with --ignored"]
fn hostile_names_paths_and_source_stay_text_in_every_view() {
    const MARKUP: &str = "</script></title><img src=x onerror=alert(1)>';|&amp;";
    let (script, sandbox) = ("<img src=x>\"; \x1b[31m.jl", Sandbox::new());
    let name = format!("var\"{MARKUP}\x1b[2J\"");
    let loop_over = "for n in 2:12 Base.invokelatest(xs -> hostile(xs...), collect(1:n)) end";
    let definition = format!("@noinline {name}(xs::Vararg{{Int, N}}) where {{N}} = foldl(+, xs)");
    sandbox
        .write(script, format!("{definition}\n{} # <!-- ]]> \x1b]0;title\x07\n", loop_over.replace("hostile", &name)));
    sandbox.write("jlat.toml", ANY_COST_MATTERS);
    let summary = sandbox.jlat(&["profile", "-o", "out", script, "<img src=y>"]).run().exits(0).stderr;
    let print = |args: &[&str]| sandbox.jlat(args).arg("out").env("CLICOLOR_FORCE", "1").run().exits(0).stdout;

    let (text, markdown) = (print(&["report"]), print(&["report", "--format", "markdown"]));
    let (folded, svg) = (print(&["export", "--format", "folded"]), print(&["flamegraph"]));
    for view in [&summary, &text, &markdown, &folded, &svg, &print(&["export", "--format", "trace-compile"])] {
        assert!(!["\x1b[2J", "\x1b]", "\x07", "\x1b[31m.jl"].iter().any(|escape| view.contains(escape)), "{view:?}");
    }
    let outside_code = markdown.split("```").step_by(2).flat_map(|prose| prose.split('`').step_by(2));
    assert!(markdown.contains("<img") && !outside_code.collect::<String>().replace("\\<", "").contains("<img"));
    let frames: Vec<_> = folded.lines().flat_map(|line| line.rsplit_once(' ').unwrap().0.split(';')).collect();
    assert!(frames.iter().any(|frame| frame.starts_with(&MARKUP.replace(';', "\u{ff1b}"))));
    assert!(!frames.iter().any(|frame| frame.starts_with(['|', ' '])));

    let browser = Browser::open_file(&sandbox.path("out/report.html"));
    browser.click("#specializations button", MARKUP);
    for view in [".finding h3", "#specializations .opened", "#source .line"] {
        browser.find(view, &format!("{MARKUP}\\u{{1b}}[2J"));
    }
    browser.find("h1", "<img src=x>\"; \\u{1b}[31m.jl <img src=y>");
    browser.find("#flamegraph .frame", "<img src=x>\";");
    assert_eq!((browser.texts("img").len(), browser.texts("script").len()), (0, 2));
    browser.visit(&format!("file://{}", sandbox.path("out/flamegraph.svg").display()));
    browser.find("#frames title", MARKUP);
    assert_eq!((browser.texts("img, parsererror").len(), browser.texts("script").len()), (0, 2));
}

#[test]
fn exports_agree_with_the_report_and_with_julia() {
    let sandbox = Sandbox::new();
    sandbox.write("defs.jl", "f(x::Any; by::Any = identity) = sort([x, x]; by)\n");
    sandbox.write("main.jl", "include(\"defs.jl\")\nf(1.5f0)\nf(0x1; by = abs)\n");
    sandbox.jlat(&["profile", "main.jl"]).run().exits(0);
    let report = sandbox.jlat(&["report", "--format", "json"]).run().json();
    let export = |args: &[&str]| sandbox.jlat(&["export", "--format"]).args(args).run().exits(0).stdout;
    let seconds = |folded: String| {
        folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap() / 1e6).sum::<f64>()
    };
    let phases = report["phases"].as_object().unwrap();
    let phase = |name: &str| phases[name].as_f64().unwrap();
    let latency = phases.keys().map(|name| phase(name)).sum::<f64>() - phase("startup") - phase("run");
    assert!((seconds(export(&["folded"])) - latency).abs() < 1e-5);
    assert!((seconds(export(&["folded", "--inverted", "--merge-methods"])) - latency).abs() < 1e-5);
    assert!((seconds(export(&["folded", "--inference-only"])) - phase("inference")).abs() < 1e-5);
    assert!(export(&["folded"]).lines().any(|line| line.starts_with("main.jl:2  f(1.5f0);f(::Float32);")));

    let trace: Value = serde_json::from_str(&export(&["perfetto"])).unwrap();
    let inference = trace["traceEvents"].as_array().unwrap().iter().find(|event| event["name"] == "f (inference)");
    let (inference, wall) = (inference.unwrap(), report["wall_s"].as_f64().unwrap());
    // `startup` also holds what the probes do later in the run.
    let started = phase("startup") - report["probes_s"].as_f64().unwrap();
    assert!((started..wall).contains(&(inference["ts"].as_f64().unwrap() / 1e6)));
    assert_eq!(inference["args"]["line"], "main.jl:2");

    sandbox.julia(&["--trace-compile=julia.jl", "main.jl"]).run().exits(0);
    let (ours, julias) = (export(&["trace-compile"]), fs::read_to_string(sandbox.path("julia.jl")).unwrap());
    let of_f =
        |trace: &str| trace.lines().filter(|line| line.contains("Main.f)")).map(String::from).collect::<Vec<_>>();
    assert_eq!((of_f(&ours), of_f(&ours).len()), (of_f(&julias), 2));

    sandbox.jlat(&["flamegraph", "--sampled"]).run().exits(2).says("jlat profile --sample");
    let earlier = sandbox.write("stacks.txt", "earlier");
    sandbox.jlat(&["export", "--format=folded", "--sampled", "-o", "stacks.txt"]).run().exits(2);
    assert_eq!(fs::read_to_string(earlier).unwrap(), "earlier");
    sandbox.jlat(&["flamegraph", "-o", "main.jl"]).run().exits(2).says("would be overwritten");
    sandbox.jlat(&["flamegraph", "-o", "missing/a.svg"]).run().exits(2).says("cannot write missing/a.svg");
}

#[test]
#[ignore = "needs Chromium; run with --ignored"]
fn a_sampled_run_shows_the_compiler_beside_the_script() {
    let sandbox = Sandbox::new();
    let spin = "@noinline spin() = (stop = time() + 0.4; while time() < stop end)\n";
    sandbox.write("main.jl", format!("{spin}GC.gc(); spin()\nsort([(1, 0x2, 3f0)])\nsort([(1.0, 'c')])\n"));
    sandbox.jlat(&["profile", "--sample", "--julia-arg=-t2", "main.jl"]).run().exits(0).says("sampled.svg");
    let folded = sandbox.jlat(&["export", "--format", "folded", "--sampled"]).run().exits(0).stdout;
    assert!(folded.contains(";spin main.jl:1") && folded.contains("jl_compile_method_internal"), "{folded}");
    // The collector's own thread has samples, in which it only waits.
    let shown: usize = folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<usize>().unwrap()).sum();
    let records = sandbox.records("jlat-out/main/profile.jlat");
    assert!(records.iter().filter(|record| matches!(record, Record::Sample { .. })).count() > shown);
    assert!(!folded.contains("gc_threadfun"), "{folded}");
    assert!(fs::read_to_string(sandbox.path("jlat-out/main/sampled.svg")).unwrap().contains(">compiler</text>"));

    let browser = Browser::open_file(&sandbox.path("jlat-out/main/report.html"));
    browser.click("#flamegraph option", "Sampled");
    wait_for("a sampled frame", || {
        browser.evaluate("document.querySelector('.frame[title^=spin]')").is_object().then_some(())
    });
    browser.find("#flamegraph .legend", "compiler");
    let all = browser.evaluate("document.querySelector('#flamegraph .frame').title.replace(',', '')");
    assert!(all.as_str().unwrap().starts_with(&format!("all ({shown} samples")), "{all}");
}
