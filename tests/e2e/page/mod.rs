//! What the page says and where it leads, in Chromium. Each test makes one profile and checks several things on it.

mod figures;
mod places;
mod scripts;
mod suite;

use serde_json::{Value, json};

use crate::browser::Browser;

/// So that a short run has findings.
const ANY_COST_MATTERS: &str = "[findings]\nmin_cost_s = 0\nmin_share = 0\n";

/// The selector of the costliest finding of a rule, and that finding in the report.
#[track_caller]
fn finding<'a>(report: &'a Value, rule: &str) -> (String, &'a Value) {
    let findings = report["findings"].as_array().unwrap();
    let index = findings.iter().position(|finding| finding["rule"] == rule);
    let index = index.unwrap_or_else(|| panic!("no {rule} among {findings:#?}"));
    (format!("#findings article:nth-of-type({})", index + 1), &findings[index])
}

/// Waits for an element that matches, and returns its text.
#[track_caller]
fn text_of(browser: &Browser, selector: &str) -> String {
    browser.until(&format!("document.querySelector({})?.textContent", json!(selector))).as_str().unwrap().to_owned()
}

/// Whether `text`, such as `1.25 s`, `34 KiB` or `<1%`, is `value` rounded to the digits that it shows.
fn reads_as(text: &str, value: &Value) -> bool {
    let Some(value) = value.as_f64() else { return value.is_null() && text == "–" };
    let text = text.trim().replace(',', "").replace('%', " %");
    if let Some((minutes, seconds)) = text.split_once(" min ") {
        return reads_as(seconds, &json!(value - 60.0 * minutes.parse::<f64>().unwrap()));
    }
    let (number, unit) = text.split_once(' ').unwrap_or((&text, ""));
    let value = match unit {
        "" | "s" | "B" => value,
        "ms" => value * 1e3,
        "%" => value * 100.0,
        "KiB" => value / 1024.0,
        "MiB" => value / 1024.0 / 1024.0,
        "GiB" => value / 1024.0 / 1024.0 / 1024.0,
        _ => return false,
    };
    if let Some(bound) = number.strip_prefix('<') {
        return value > 0.0 && value < bound.parse().unwrap();
    }
    let decimals = number.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32);
    number.parse::<f64>().is_ok_and(|shown| (shown - value).abs() <= 0.500_001 / 10_f64.powi(decimals))
}

#[track_caller]
fn assert_reads_as(text: &str, value: &Value) {
    assert!(reads_as(text, value), "the page has {text:?} for {value}");
}
