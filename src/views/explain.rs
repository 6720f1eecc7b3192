//! `jlat explain`: the rules' own text.

use anstyle::AnsiColor;
use serde_json::{Value, json};

use super::page::Page;
use super::table::HEADING;
use crate::rules::{RULES, Rule};

/// The rules grouped by kind, with the kinds in the order in which `RULES` first has them.
pub fn by_kind() -> Vec<(&'static str, Vec<&'static Rule>)> {
    let mut kinds: Vec<(&str, Vec<&Rule>)> = Vec::new();
    for &rule in RULES {
        match kinds.iter_mut().find(|(kind, _)| *kind == rule.kind) {
            Some((_, rules)) => rules.push(rule),
            None => kinds.push((rule.kind, vec![rule])),
        }
    }
    kinds
}

pub fn list(width: usize) -> String {
    let mut page = Page::new(width);
    let longest = RULES.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    for (kind, rules) in by_kind() {
        page.heading(kind);
        for rule in rules {
            page.labelled(AnsiColor::Cyan.on_default(), &format!("  {:longest$}  ", rule.name), rule.summary);
        }
    }
    page.gap();
    page.hint("`jlat explain RULE` says more, with an example.");
    page.finish()
}

pub fn text(rule: &Rule, width: usize) -> String {
    let mut page = Page::new(width.min(100));
    page.labelled(HEADING, &format!("{}: ", rule.name), rule.summary);
    for paragraph in rule.explanation.split("\n\n") {
        page.gap();
        page.paragraph(&paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    for (heading, code) in [("Slow", rule.bad), ("Better", rule.better)] {
        page.heading(heading);
        // Code is not wrapped, so that it can be pasted.
        code.trim().lines().for_each(|line| page.raw(&(format!("    {line}").trim_end().to_owned() + "\n")));
    }
    page.gap();
    let name = rule.name;
    page.hint(&format!("To silence it, put `# jlat: ignore {name}` on the line, or `ignore = [\"{name}\"]` under `[findings]` in `jlat.toml`."));
    page.finish()
}

pub fn json(rule: &Rule) -> Value {
    let Rule { name, kind, summary, explanation, bad, better, .. } = rule;
    json!({ "name": name, "kind": kind, "summary": summary, "explanation": explanation, "bad": bad, "better": better })
}
