//! Short ways to state what the rules make of a hand-built profile.

use super::{Diagnosis, Finding, Settings, Severity, diagnose};
use crate::analysis::Analysis;
use crate::model::sketch::Sketch;
use crate::model::{Event, Frame, MILLISECOND, Profile, TypeId};

/// Each finding as `rule at line: cost`, without the note on ordinary compilation that most runs have.
pub fn verdicts(sketch: Sketch) -> Vec<String> {
    verdicts_with(sketch, &Settings::default())
}

pub fn verdicts_with(sketch: Sketch, settings: &Settings) -> Vec<String> {
    verdicts_of(&sketch.finish(), settings)
}

pub fn all(sketch: Sketch) -> Diagnosis {
    diagnose(&Analysis::new(&sketch.finish()), &Settings::default())
}

pub fn verdicts_of(profile: &Profile, settings: &Settings) -> Vec<String> {
    let verdict = |finding: &Finding| {
        let note = if finding.severity == Severity::Note { "note " } else { "" };
        let line = finding.place.as_ref().map_or(String::new(), |place| format!(" at {}", place.location.line));
        format!("{note}{}{line}: {} ms", finding.rule.name, finding.cost / MILLISECOND)
    };
    let findings = diagnose(&Analysis::new(profile), settings).findings;
    findings.iter().filter(|finding| finding.rule.name != super::ordinary::RULE.name).map(verdict).collect()
}

/// The first finding, and the text that it underlines.
pub fn first(sketch: Sketch) -> (Finding, String) {
    let profile = sketch.finish();
    let finding = diagnose(&Analysis::new(&profile), &Settings::default()).findings.remove(0);
    let place = finding.place.clone().unwrap();
    (finding, profile.source(place.location.file).unwrap()[place.span.unwrap()].to_owned())
}

/// Line 2 splats 1 to `counts` arguments into a function of Base.
pub fn splat_of(source: &str, callee: &str, counts: usize, each_ms: u64) -> Sketch {
    let mut sketch = Sketch::new(source);
    let element = sketch.user_type("Point", &[]);
    for count in 1..=counts {
        let instance = sketch.base_call(callee, &vec![element; count]);
        sketch.compile(&[("main", 2), ("...", 0)], &[(instance, 0, each_ms)]);
    }
    sketch
}

/// Line `from` calls the function `f` of line 1 with `count` different types, for 100 ms each.
pub fn calls(source: &str, from: u32, count: i64, argument: impl Fn(&mut Sketch, i64) -> TypeId) -> Sketch {
    let mut sketch = Sketch::new(source);
    // A helper on line 2 has run too.
    let helper = sketch.call("helper", 2, &[]);
    sketch.compile(&[], &[(helper, 0, 0)]);
    for variant in 1..=count {
        let argument = argument(&mut sketch, variant);
        let instance = sketch.call("f", 1, &[argument]);
        sketch.compile(&[("main", from)], &[(instance, 40, 60)]);
    }
    sketch
}

/// Compiles unrelated functions of 100 ms each, so that what else the run has stands out less.
pub fn add_ordinary_work(sketch: &mut Sketch, milliseconds: u64) {
    for line in (100..).take(milliseconds as usize / 100) {
        let instance = sketch.call(&format!("other{line}"), line, &[]);
        sketch.compile(&[("main", line)], &[(instance, 100, 0)]);
    }
}

/// The latest frame of this function, to place it in a package or to give it its instance.
pub fn last_frame<'s>(sketch: &'s mut Sketch, function: &str) -> &'s mut Frame {
    let function = sketch.name(function);
    let mut frames = sketch
        .records
        .iter_mut()
        .rev()
        .filter_map(|record| if let Event::Frame(frame) = record { Some(frame) } else { None });
    frames.find(|frame| frame.function == function).unwrap()
}
