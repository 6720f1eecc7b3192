//! Findings in SARIF 2.1.0, which code-scanning services and editors read. `docs/ci.md` lists what GitHub asks of it.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::annotations::{cut_short, repository};
use super::escape::{markdown_block, markdown_prose};
use super::format::{fit, script_name};
use super::report::{FindingRow, PlaceRow, Report};
use crate::rules::{RULES, Rule};

const MAX_DESCRIPTION: usize = 1000;
const MAX_RELATED_LOCATIONS: usize = 100;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// The folder that relative paths start from, and its name in the log.
struct Root {
    name: &'static str,
    folder: PathBuf,
}

pub fn render(report: &Report) -> Value {
    let root = match repository(&report.script, &report.working_dir) {
        Some(folder) => Root { name: "%SRCROOT%", folder },
        None => Root { name: "WORKDIR", folder: report.working_dir.clone().into() },
    };
    let driver = json!({
        "name": "jlat",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": RULES.iter().copied().map(rule).collect::<Vec<_>>(),
    });
    let failure = cut_short(report.status).map(|text| json!({ "level": "error", "message": message(&text) }));
    let findings = report.findings.iter().filter(|finding| !finding.is_background);
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "invocations": [{
                "executionSuccessful": failure.is_none(),
                "toolExecutionNotifications": Vec::from_iter(failure),
            }],
            "originalUriBaseIds": { root.name: { "uri": file_uri(&root.folder.join("")) } },
            "columnKind": "unicodeCodePoints",
            "results": findings.map(|finding| result(report, finding, &root)).collect::<Vec<_>>(),
        }],
    })
}

fn rule(rule: &Rule) -> Value {
    let examples = format!("Slow:\n\n{}\nBetter:\n\n{}", markdown_block(rule.bad), markdown_block(rule.better));
    let first_paragraph = rule.explanation.split("\n\n").next().unwrap_or_default();
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": fit(first_paragraph, MAX_DESCRIPTION) },
        "help": { "text": rule.explanation, "markdown": format!("{}\n\n{examples}", rule.explanation) },
        "properties": { "tags": ["performance"] },
    })
}

fn result(report: &Report, finding: &FindingRow, root: &Root) -> Value {
    let related = finding.related.iter().filter_map(|place| location(place, root)).take(MAX_RELATED_LOCATIONS);
    // Each gets an id, since the schema wants related locations distinct, and two may be on one line.
    let related = related.zip(1..).map(|(mut location, id)| {
        location["id"] = id.into();
        location
    });
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": message(&format!("{} ({}). Help: {}", finding.message, finding.cost_s, finding.help)),
        "locations": [location(&finding.place, root).unwrap_or_else(|| start_of(&report.script, root))],
        "relatedLocations": related.collect::<Vec<_>>(),
        "properties": { "function": finding.function, "cost_s": finding.cost_s, "evidence": finding.evidence },
    })
}

/// Escapes a message, since SARIF reads `{0}` as a placeholder, and `[a](b)` as a link even in plain text.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({ "text": text.replace("](", "] ("), "markdown": markdown_prose(&text) })
}

/// `None` for code from `-e` and for Base, which have no path.
fn location(place: &PlaceRow, root: &Root) -> Option<Value> {
    let file = place.site.file.as_deref().map(Path::new).filter(|file| file.is_absolute())?;
    let mut region = json!({ "startLine": place.site.line? });
    for (name, value) in [("startColumn", place.column), ("endLine", place.end_line), ("endColumn", place.end_column)] {
        if let Some(value) = value {
            region[name] = value.into();
        }
    }
    let mut location = json!({ "physicalLocation": { "artifactLocation": artifact(file, root), "region": region } });
    if !place.label.is_empty() {
        location["message"] = message(&place.label);
    }
    Some(location)
}

/// Where a finding about the whole run goes. GitHub rejects a log in which one result has no location.
fn start_of(script: &str, root: &Root) -> Value {
    let file = if Path::new(script).is_absolute() { script.into() } else { root.folder.join(script_name(script)) };
    json!({ "physicalLocation": { "artifactLocation": artifact(&file, root), "region": { "startLine": 1 } } })
}

fn artifact(file: &Path, root: &Root) -> Value {
    match file.strip_prefix(&root.folder) {
        Ok(relative) => json!({ "uri": uri_path(relative), "uriBaseId": root.name }),
        Err(_) => json!({ "uri": file_uri(file) }),
    }
}

fn uri_path(path: &Path) -> String {
    utf8_percent_encode(&path.to_string_lossy().replace(MAIN_SEPARATOR, "/"), RESERVED).to_string()
}

/// A path of Windows starts with its drive, and a URI needs a slash before that.
fn file_uri(path: &Path) -> String {
    format!("file:///{}", uri_path(path).trim_start_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analysis;
    use crate::diff::tests::finding;
    use crate::model::sketch::Sketch;
    use crate::model::{INLINE_FILE, Status};
    use crate::rules::{Diagnosis, Finding};

    /// It has a finding on line 2 of the script, and one with no place.
    fn report() -> Report {
        let mut sketch = Sketch::new("\nf(x)");
        let placed = Finding { message: "`Val{N}` varies".into(), ..finding("f", sketch.line(2), 500) };
        let related = placed.place.iter().cycle().take(500).cloned().collect();
        let findings = vec![Finding { related, ..placed.clone() }, Finding { place: None, ..placed }];
        Report::new(&Analysis::new(&sketch.finish()), &Diagnosis { findings, ..Diagnosis::default() })
    }

    fn uris(report: &Report) -> Vec<Value> {
        let results = render(report)["runs"][0]["results"].take();
        let uri = |result: &Value| result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].clone();
        results.as_array().unwrap().iter().map(uri).collect()
    }

    #[test]
    fn every_result_has_a_path_from_the_root_of_the_repository() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join(".git")).unwrap();
        let path = |relative: &str| root.path().join(relative).display().to_string();
        let mut report = Report { script: path("test/run tests.jl"), working_dir: path("test"), ..report() };
        report.findings[0].place.site.file = Some(path("src/α#.jl"));
        assert_eq!(uris(&report), ["src/%CE%B1%23.jl", "test/run%20tests.jl"]);
        report.script = INLINE_FILE.into();
        assert_eq!(uris(&report), ["src/%CE%B1%23.jl", "-e"]);
    }

    #[test]
    fn it_keeps_within_what_github_accepts() {
        let run = render(&Report { status: Status::Timeout, ..report() })["runs"][0].take();
        let message = &run["results"][0]["message"];
        assert!(["text", "markdown"].iter().all(|form| message[form].as_str().unwrap().starts_with("`Val{{N}}` ")));
        let related = run["results"][0]["relatedLocations"].as_array().unwrap();
        assert_eq!((related.len(), related[0] == related[1]), (100, false));
        assert_eq!(run["invocations"][0]["executionSuccessful"], false);
        for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
            for field in ["shortDescription", "fullDescription"] {
                assert!((1..=1000).contains(&rule[field]["text"].as_str().unwrap().chars().count()), "{rule}");
            }
        }
    }
}
