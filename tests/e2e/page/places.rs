//! Back, reload and a pasted link, after steps in every view.

use serde_json::{Value, json};

use crate::browser::Browser;

/// All that the reader can tell of the views: their text, controls and frames.
const SIGHT: &str = "[...document.querySelectorAll('section')].map((view) => [
    view.innerText,
    [...view.querySelectorAll('input, select')].map((it) => it.value),
    [...view.querySelectorAll('.frame, .line.target')].map((it) => it.className + it.style.cssText),
    [...view.querySelectorAll('th')].map((it) => it.ariaSort),
].join(' | '))";
const SCROLLING: &str = "[scrollY, ...[...document.querySelectorAll('[data-scrolls]')].map((it) => it.scrollTop)]";

/// By view: what to click, its text, and what to type after that.
const STEPS: [&[(&str, &str, &str)]; 9] = [
    &[("#findings button", "Why", "")],
    &[(".macros th button", "Expansions", "")],
    &[("#tests input", "", "rec"), ("#tests td.number a", "", "")],
    &[
        ("#flamegraph option", "Merged", ""),
        ("#flamegraph option", "by phase", ""),
        ("#flamegraph .frame", "using Shop", ""),
        ("#flamegraph input", "", "precompile"),
    ],
    &[("#timeline .reset", "", ""), ("#timeline .frame", "using Shop", ""), ("#timeline input", "", "Units")],
    &[
        (".functions .more", "", ""),
        (".functions option", "your code", ""),
        (".functions input", "", "label"),
        (".functions td button", "label", ""),
    ],
    &[
        (".lines a", "runtests.jl:9", ""),
        ("#source [data-line='90'] .time button", "", ""),
        ("#source option", "test/io.jl", ""),
        ("#source .time button", "", ""),
    ],
    &[(".by-package a", "Units", ""), (".causes td button", "repr", "")],
    &[(".loading th button", "Package", ""), (".loading input", "", "Sho")],
];

/// Once the page has noted how far it is scrolled.
fn place(browser: &Browser) -> (Value, Value) {
    browser.evaluate("new Promise((done) => setTimeout(done, 200))");
    browser.until("history.state?.top === scrollY");
    (browser.evaluate(SIGHT), browser.evaluate(SCROLLING))
}

#[track_caller]
fn assert_same_sight(now: &Value, before: &Value, when: &str) {
    assert_eq!(now.as_array().unwrap().len(), before.as_array().unwrap().len(), "{when}");
    for (now, before) in now.as_array().unwrap().iter().zip(before.as_array().unwrap()) {
        assert_eq!(now, before, "{when}");
    }
}

#[track_caller]
fn assert_is_at(browser: &Browser, (sight, scrolling): &(Value, Value), when: &str) {
    let now = place(browser);
    assert_same_sight(&now.0, sight, when);
    assert_eq!(&now.1, scrolling, "{when}");
}

pub fn are_kept(browser: &Browser) {
    assert_eq!(browser.texts("#views a").len(), STEPS.len(), "a view has no steps");
    let mut trail = Vec::new();
    for steps in STEPS {
        for &(selector, text, keys) in steps {
            browser.find(selector, text);
            let all = format!("[...document.querySelectorAll({})]", json!(selector));
            let target = format!("{all}.find((it) => it.textContent.includes({}))", json!(text));
            // The click must not scroll, or the place before it would not be the one noted.
            browser.evaluate(&format!(
                "((it) => (it.closest('select') ?? it).scrollIntoView({{block: 'center'}}))({target})"
            ));
            let before = place(browser);
            browser.click(selector, text);
            browser.press(keys);
            assert!(browser.evaluate(SIGHT) != before.0, "{selector} changed nothing");
            trail.push((selector, before));
        }
        let before = place(browser);
        browser.reload();
        assert_is_at(browser, &before, &format!("reloaded after {}", steps[0].0));
    }

    let (last, address) = (place(browser), browser.evaluate("location.href"));
    for (selector, before) in trail.iter().rev() {
        browser.back();
        assert_is_at(browser, before, &format!("back over {selector}"));
    }

    browser.open_tab(address.as_str().unwrap());
    assert_same_sight(&place(browser).0, &last.0, "pasted");
    browser.find("#views a[aria-current]", "Packages");
}
