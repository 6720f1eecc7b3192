//! The page of a package's test suite, which has every view.

use serde_json::{Value, json};

use super::figures::{self, Printed};
use super::{ANY_COST_MATTERS, assert_reads_as, finding, places, text_of};
use crate::browser::Browser;
use crate::support::{Run, Sandbox};

const RUNTESTS: &str = r#"using Test
label(x::Float32) = repr(x)
label(1f0)
using Shop
label(1f0)
for file in ["io.jl"]
    include(file)
end
@testset "long" begin
    for i in 1:2; @test i > 0; end
"#;

/// `Shop` has two files called io.jl. It depends on `Units`, which is installed and invalidates `label`.
fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    let uuid = |digit: u8| format!("'00000000-0000-0000-0000-00000000000{digit}'");
    let (units, installed) = (uuid(2), "packages/Units/aaaaa");
    let tests = "[extras]\nTest = '8dfed614-e22c-5e08-85e1-65c5234f0b40'\n[targets]\ntest = ['Test']";
    sandbox.write("Project.toml", format!("name = 'Shop'\nuuid = {}\n[deps]\nUnits = {units}\n{tests}", uuid(1)));
    sandbox.write(
        "Manifest.toml",
        format!("manifest_format = '2.0'\n[[deps.Units]]\npath = '{installed}'\nuuid = {units}"),
    );
    sandbox.write("depot/registries/Empty/Registry.toml", format!("name = 'Empty'\nuuid = {}\n[packages]", uuid(3)));
    sandbox.write(&format!("{installed}/Project.toml"), format!("name = 'Units'\nuuid = {units}"));
    sandbox.write(&format!("{installed}/src/Units.jl"), "module Units; Base.repr(x::Float32) = \"$x m\"; end");
    sandbox.write("src/Shop.jl", "module Shop\nusing Units\ninclude(\"io.jl\")\nend");
    sandbox.write("src/io.jl", "receipt(prices) = Base.invokelatest(sum, prices)");
    let receipts = "@testset \"receipts\" begin\n    @test Shop.receipt(Int8[1, 2]) == 3\nend";
    sandbox.write("test/io.jl", format!("{receipts}\n@test maximum(UInt16[1]) < 2"));
    let many: String = (1..=150).map(|number| format!("    @test {number} + 1 > {number}\n")).collect();
    sandbox.write("test/runtests.jl", format!("{RUNTESTS}{many}end"));
    sandbox.write("jlat.toml", ANY_COST_MATTERS);
    sandbox
}

#[test]
#[ignore = "needs Chromium; run with --ignored"]
fn the_page_of_a_test_suite_agrees_with_the_terminal_and_keeps_its_place() {
    let sandbox = shop();
    let mut test = sandbox.jlat(&["test", "--llvm-passes", "-o", "out"]);
    test.env("JULIA_DEPOT_PATH", sandbox.path("depot:")).run().exits(0);
    let print = |command: &str| sandbox.jlat(&[command, "out", "--format", "json"]).run().json();
    let printed = Printed {
        report: print("report"),
        specializations: print("specializations"),
        invalidations: print("invalidations"),
    };
    let url = format!("file://{}", sandbox.path("out/report.html").display());
    let browser = Browser::open(&url);

    figures::all_agree(&browser, &printed);
    no_figure_is_cut_off_in_a_narrow_window(&browser);
    browser.open_tab(&url);
    an_included_file_hangs_from_its_include_and_is_told_from_its_namesake(&browser);
    a_macro_at_top_level_is_charged_to_its_own_line(&printed.report);
    a_sets_span_has_the_compiling_of_its_block(&browser, &printed.report);
    precompiling_has_its_spans(&browser);
    a_packages_invalidation_leads_to_what_was_paid(&browser, &printed);
    an_empty_result_says_so(&browser);
    browser.open_tab(&url);
    places::are_kept(&browser);
}

fn no_figure_is_cut_off_in_a_narrow_window(browser: &Browser) {
    browser.resize(390);
    browser.click(".functions td button", "");
    browser.click(".causes td button", "");
    browser.until("document.documentElement.scrollWidth <= 390");
    let cut = "[...document.querySelectorAll('.number, .figure, .cost, .time')].filter((it) => {
        const edge = (it.closest('.scroll, .card') ?? document.body).getBoundingClientRect().right;
        return it.getBoundingClientRect().right > edge + 1 || it.scrollWidth > it.clientWidth + 1;
    }).map((it) => it.parentElement.textContent)";
    assert_eq!(browser.evaluate(cut), json!([]));
}

fn an_included_file_hangs_from_its_include_and_is_told_from_its_namesake(browser: &Browser) {
    browser.click("#flamegraph .frame", "runtests.jl:6");
    let rows = ["runtests.jl:6", "runtests.jl:7", "test/io.jl:1", "test/io.jl:2", "src/io.jl:1"].map(|line| {
        let frames = format!("[...document.querySelectorAll('#flamegraph .frame[title^=\"{line} \"]')]");
        browser.evaluate(&format!("{frames}.map((it) => it.offsetTop / it.offsetHeight)"))
    });
    assert_eq!(json!(rows), json!([[1], [2], [3], [4], [5]]));
}

fn a_macro_at_top_level_is_charged_to_its_own_line(report: &Value) {
    let lines = report["lines"].as_array().unwrap().iter().filter(|line| line["entries"] != 0);
    let in_file = lines.filter(|line| line["file"].as_str().unwrap().ends_with("test/io.jl"));
    assert_eq!(in_file.filter_map(|line| line["line"].as_u64()).max(), Some(4));
}

fn a_sets_span_has_the_compiling_of_its_block(browser: &Browser, report: &Value) {
    let set = report["test_sets"].as_array().unwrap().iter().find(|set| set["name"] == "long").unwrap();
    assert!(set["compile_s"].as_f64() > set["run_s"].as_f64(), "{set}");
    browser.click("#timeline .frame[title^='long (']", "");
    assert_reads_as(&text_of(browser, "#timeline .details b"), &set["total_s"]);
    browser.click("#timeline .reset", "");
    assert!(!browser.texts("#timeline .frame").iter().any(|name| name.starts_with("none")));
}

/// Built caches are one finding, which names the user's own package.
fn precompiling_has_its_spans(browser: &Browser) {
    let index = browser.texts(".finding h3").iter().position(|it| it.starts_with("Shop was precompiled")).unwrap();
    browser.click(&format!("#findings article:nth-of-type({}) a", index + 1), "On the timeline");
    browser.find("#timeline .details", "precompile ");
    let lit = browser.evaluate("[...document.querySelectorAll('#timeline .frame:not(.dim)')].map((it) => it.title)");
    let lit: Vec<_> = lit.as_array().unwrap().iter().map(|it| it.as_str().unwrap().split(" (").next()).collect();
    assert!(lit.contains(&Some("precompile Units")) && lit.contains(&Some("precompile Shop")), "{lit:?}");
}

fn a_packages_invalidation_leads_to_what_was_paid(browser: &Browser, printed: &Printed) {
    let (card, found) = finding(&printed.report, "invalidation");
    assert!(found["message"].as_str().unwrap().starts_with("loading Units"), "{found}");
    browser.click(&format!("{card} a"), "Invalidation tree");
    assert!(browser.evaluate("document.activeElement.textContent").as_str().unwrap().starts_with("Defining repr("));
    let (cause, paid) = (&printed.invalidations["causes"][0], browser.texts(".tree td:last-child"));
    assert_reads_as(&paid[0], &cause["victims"][0]["with_callers_s"]);
}

fn an_empty_result_says_so(browser: &Browser) {
    for (view, answer) in [(".functions", "No function matches."), ("#flamegraph", "Nothing found")] {
        browser.click(&format!("{view} input"), "");
        // It is in the text of a line, which is not searched.
        browser.press("for file in");
        browser.until(&format!("document.querySelector('{view}').innerText.includes('{answer}')"));
    }
}
