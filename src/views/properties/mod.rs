//! What must hold for every view, whatever is in the file. `JLAT_TEST_SEEDS=100000` makes the search longer.

mod specimen;

use std::collections::BTreeSet;

use anstream::adapter::strip_str;
use serde_json::{Value, json};

use super::flamegraph::{TreeOptions, folded, svg};
use super::format::columns;
use super::invalidations::InvalidationReport;
use super::report::Report;
use super::specializations::{self, Specializations};
use super::summary::{self, Detail};
use super::why::{Dispatch, Why};
use super::{escape, html, perfetto, sarif, trace_compile};
use crate::analysis::Analysis;
use crate::analysis::selection::Selection;
use crate::capture::reader::header;
use crate::capture::writer::Writer;
use crate::model::sketch::Sketch;
use crate::model::*;
use crate::rules::{Settings, diagnose};
use specimen::specimen;

struct Rendered {
    terminal: String,
    markdown: String,
    json: Value,
    sarif: Value,
}

/// Also checks what is promised of any text for a terminal.
fn render_text(profile: &Profile, width: usize) -> Rendered {
    let analysis = Analysis::new(profile);
    let report = Report::new(&analysis, &diagnose(&analysis, &Settings::default()));
    let functions = analysis.listing(&Selection::new(profile, None, None));
    let names = report.methods.iter().take(3).map(|method| &method.name);
    let whys: Vec<_> =
        names.filter_map(|name| Why::new(&analysis, name, &Selection::new(profile, Some(name), None), 5)).collect();
    let invalidations = InvalidationReport::new(&analysis, 10);
    let mut texts = vec![
        summary::text(profile, &report, Detail::Brief, width).finish(),
        summary::text(profile, &report, Detail::Rows(10), width).finish(),
        specializations::overview(profile, &functions, 20, width),
        specializations::instances(&analysis, &functions, 20, width),
        invalidations.text(profile, 5, width),
        Dispatch::new(&analysis, None, 20).text(width),
    ];
    texts.extend(whys.iter().map(|why| why.text(profile, width)));
    let terminal = texts.concat();
    for line in terminal.lines() {
        let plain = without_colours(line);
        assert!(columns(&plain) <= width && !plain.contains(escape::is_control), "at width {width}: {line:?}");
    }
    Rendered {
        terminal,
        markdown: summary::markdown::render(profile, &report, 10),
        json: json!([report, Specializations::new(&analysis, &functions), invalidations, whys]),
        sarif: sarif::render(&report),
    }
}

/// Unlike `strip_str`, it leaves every other escape in.
fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |plain, piece| {
        let text = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m');
        plain + text.unwrap_or("\x1b")
    })
}

/// Renders every view of a capture that opens, and says whether it did.
fn survives(bytes: &[u8], width: usize) -> bool {
    let Ok(profile) = Profile::read(bytes) else { return false };
    let text = render_text(&profile, width);
    let analysis = Analysis::new(&profile);
    let mut output = (text.terminal + &text.markdown + &text.json.to_string() + &text.sarif.to_string()).into_bytes();
    output.extend(html::data(&analysis, &diagnose(&analysis, &Settings::default())).unwrap().bytes());
    // A picture may be refused, as one of samples is when there are none.
    let shape = TreeOptions {
        sampled: width % 4 == 1,
        inverted: width % 4 == 2,
        merged: width % 4 == 3,
        ..TreeOptions::default()
    };
    output.extend(svg::render(&profile, &shape).unwrap_or_default().bytes());
    let _ = folded::export(&profile, &shape, &mut output);
    perfetto::write(&profile, &mut output).unwrap();
    trace_compile::write(&analysis, &mut output).unwrap();
    assert!(output.len() < 500_000 + 100 * bytes.len(), "{} bytes became {}", bytes.len(), output.len());
    true
}

/// One chunk for each record, and where each ends.
fn capture(records: &[Event]) -> (Vec<u8>, Vec<usize>) {
    let mut bytes = header();
    let ends = records.iter().map(|record| {
        let mut writer = Writer::new(&mut bytes);
        writer.append(record).and_then(|()| writer.flush()).unwrap();
        bytes.len()
    });
    let ends = ends.collect();
    (bytes, ends)
}

fn open(sketch: &Sketch) -> Profile {
    Profile::read(capture(&sketch.records).0.as_slice()).unwrap()
}

/// Names the seed of an attempt that panics, and counts those that return true.
fn for_seeds(attempt: impl Fn(&mut fastrand::Rng) -> bool) -> usize {
    let seeds = std::env::var("JLAT_TEST_SEEDS").map_or(250, |seeds| seeds.parse().unwrap());
    let attempt =
        |seed| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| attempt(&mut fastrand::Rng::with_seed(seed))));
    (0..seeds).filter(|&seed| attempt(seed).unwrap_or_else(|_| panic!("with seed {seed}"))).count()
}

#[test]
fn a_capture_cut_at_any_byte_opens_once_it_has_its_first_record() {
    let (bytes, ends) = capture(&specimen("").records);
    for length in 0..=bytes.len() {
        let whole = ends.iter().rfind(|&&end| end <= length);
        let dropped = Profile::read(&bytes[..length]).ok().map(|profile| profile.cut_bytes as usize);
        assert_eq!(dropped, whole.map(|end| length - end), "cut at {length}");
    }
    assert!(ends.iter().all(|&end| survives(&bytes[..end], 40 + end % 90)));
}

#[test]
fn a_flipped_bit_is_refused_or_read_as_a_cut() {
    let (bytes, _) = capture(&specimen("").records);
    let refused = for_seeds(|random| {
        let mut bytes = bytes.clone();
        let at = random.usize(..bytes.len());
        bytes[at] ^= 1 << random.u8(..8);
        Profile::read(bytes.as_slice()).map(|profile| assert!(profile.cut_bytes > 0)).is_err()
    });
    assert!(refused > 100, "{refused}");
}

#[test]
fn wrong_records_under_right_checksums_are_refused_or_shown() {
    let records = specimen("α").records;
    let opened = for_seeds(|random| {
        let mut records = records.clone();
        for _ in 0..random.usize(1..6) {
            let (at, other) = (random.usize(..records.len()), random.usize(..records.len()));
            match random.u8(..12) {
                0 => records.swap(at, other),
                1 => records.insert(at.max(other), records[at.min(other)].clone()),
                _ => records[at] = damaged(&records[at], random),
            }
        }
        survives(&capture(&records).0, random.usize(40..130))
    });
    assert!(opened > 25, "only {opened} got as far as the views");
}

/// With one byte of its encoding replaced: by a small number, as ids are, or by the largest of some width.
fn damaged(record: &Event, random: &mut fastrand::Rng) -> Event {
    let mut bytes = postcard::to_stdvec(record).unwrap();
    let at = random.usize(..bytes.len());
    let replacement = match random.u8(..8) {
        0 => {
            postcard::to_stdvec(&random.choice([u16::MAX.into(), u32::MAX.into(), 1 << 51, u64::MAX]).unwrap()).unwrap()
        }
        1 => vec![random.u8(..)],
        _ => vec![random.u8(..=bytes[at].max(3))],
    };
    bytes.splice(at..=at, replacement);
    postcard::from_bytes(&bytes).unwrap_or_else(|_| record.clone())
}

#[test]
fn hostile_names_stay_text() {
    let tags = [
        "<img src=x>",
        "\"';|",
        "\x1b[2J\x1b]0;title\x07\u{9b}\u{202e}",
        "`<img>",
        "\r\n# [a](b)",
        "\\|``<img>`",
        "日本\u{301}",
    ];
    for (tag, width) in tags.into_iter().flat_map(|tag| [40, 80, 120].map(|width| (tag, width))) {
        let rendered = render_text(&open(&specimen(tag)), width);
        let outside_code = outside_code(&rendered.markdown);
        for live in ["<img", "[a](", "\n# ["] {
            assert!(!outside_code.contains(live), "{live} in\n{}", rendered.markdown);
        }
        assert!(!rendered.markdown.contains(|c| c != '\n' && escape::is_control(c)));
        let name = format!("sum{tag}");
        assert!(
            width < 120
                || tag.contains('#')
                || strip_str(&rendered.terminal).to_string().contains(&escape::terminal(&name))
        );
        assert!(!rendered.json[0]["findings"].as_array().unwrap().is_empty());
    }
}

/// What a Markdown reader would act on: all but code spans, code blocks and escaped characters.
fn outside_code(markdown: &str) -> String {
    let (mut rest, mut outside) = (markdown, String::new());
    while let Some(c) = rest.chars().next() {
        let run = |text: &str| text.len() - text.trim_start_matches('`').len();
        let length = match c {
            '\\' if rest[1..].starts_with(|c: char| c.is_ascii_punctuation()) => 2,
            '`' => {
                let closes =
                    |&(at, _): &(usize, &str)| at > 0 && !rest[..at].ends_with('`') && run(&rest[at..]) == run(rest);
                rest.match_indices('`').find(closes).expect("code that is never closed").0 + run(rest)
            }
            _ => {
                outside.push(c);
                c.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    outside
}

#[test]
fn deep_exponential_and_long_types_are_shown_in_bounded_room() {
    let mut sketch = Sketch::new("f(x) = x\n");
    let leaves: Vec<_> = (0..10_000).map(|value| sketch.int(value)).collect();
    for &leaf in &leaves[..3] {
        let deep = (0..10_000).fold(leaf, |inner, _| sketch.user_type("Box", &[inner]));
        let doubling = (0..300).fold(leaf, |inner, _| sketch.tuple(&[inner, inner]));
        let long = sketch.tuple(&[&leaves[..], &[leaf]].concat());
        for arguments in [&[deep][..], &[doubling], &[long], &leaves] {
            let (f, g) = (sketch.call("f", 1, arguments), sketch.base_call("g", arguments));
            sketch.compile(&[("main", 1)], &[(f, 300, 300), (g, 1, 1)]);
            sketch.add(Event::Inferred { instance: g, returns: arguments[0] });
        }
    }
    let bytes = sketch.into_bytes(None);
    assert!(survives(&bytes, 80));
    assert!(render_text(&Profile::read(bytes.as_slice()).unwrap(), 80).json.to_string().len() < 100_000);
}

/// It would overflow the stack of a recursive view, and take a quadratic one many minutes.
#[test]
fn a_very_deep_chain_of_calls_is_shown() {
    let mut sketch = Sketch::new("");
    let chain = (0..20_000).map(|value| {
        let argument = sketch.int(value);
        (sketch.call(["even", "odd"][value as usize % 2], 1, &[argument]), 1, 1)
    });
    let chain: Vec<_> = chain.collect();
    let frames: Vec<_> = (0..20_000).map(|depth| ("main", 1 + depth % 2)).collect();
    let victims = chain.iter().map(|&(instance, ..)| instance).zip(0..).collect();
    sketch.add(Event::Invalidation(Invalidation { at: 0, cause: Cause::Unknown, on_load: false, victims }));
    sketch.compile(&frames, &chain);
    let rendered = render_text(&sketch.finish(), 80);
    assert_eq!(rendered.json[3][0]["specializations"], 10_000);
    assert!(rendered.terminal.lines().count() < 500);
}

#[test]
fn every_json_field_is_documented() {
    let manual = include_str!("../../../docs/json.md");
    let mut pending = vec![render_text(&open(&specimen("")), 80).json];
    let mut missing = BTreeSet::new();
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => {
                let is_documented =
                    |name: &str| manual.split('`').skip(1).step_by(2).any(|code| code.trim_end_matches("[]") == name);
                missing.extend(fields.keys().filter(|name| !is_documented(name)).cloned());
                pending.extend(fields.into_values());
            }
            _ => {}
        }
    }
    assert!(missing.is_empty(), "docs/json.md lacks {missing:?}");
}
