//! The small part of a run that a diff needs, so that two large profiles need not be open at once.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Setup, Side};
use crate::analysis::{Analysis, Entry};
use crate::model::{Location, Measure, NameId, Phase, Probe, Profile, TOP_LEVEL, TypeKind, seconds};
use crate::rules::{Finding, Severity};

const SIGNATURE_WIDTH: usize = 300;
/// How many lines after a definition's first are used to tell it from another that starts alike.
const CONTEXT_LINES: usize = 3;

#[derive(Debug, Clone)]
pub struct Snapshot {
    pub side: Side,
    pub is_expression: bool,
    pub totals: Totals,
    phases: Vec<(Phase, f64)>,
    /// In the order of their lines.
    pub methods: Vec<MethodSnapshot>,
    pub findings: Vec<FindingSnapshot>,
}

#[derive(Debug, Clone)]
pub struct Totals {
    pub wall_s: f64,
    /// Julia's own counter.
    pub compile_counter_s: f64,
    pub compile_phases_s: f64,
    pub specializations: u64,
    /// The longest wait for the compiler at one call.
    pub longest_compile_s: f64,
    pub native_bytes: Option<u64>,
    pub peak_memory_bytes: Option<u64>,
}

/// One definition as it was written. Keyword methods, default arguments and redefinitions are counted with it.
#[derive(Debug, Clone)]
pub struct MethodSnapshot {
    pub name: String,
    pub module: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub place: Option<String>,
    pub specializations: u64,
    pub total_s: f64,
    /// The name without the numbers that an edit elsewhere changes.
    pub(super) stable_name: String,
    /// `None` for a closure, because all of those look alike.
    pub(super) signature: Option<String>,
    pub(super) anchor: Anchor,
}

#[derive(Debug, Clone, Serialize)]
pub struct FindingSnapshot {
    pub rule: &'static str,
    pub severity: Severity,
    pub function: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub cost_s: f64,
    pub message: String,
    #[serde(skip)]
    pub help: String,
    #[serde(skip)]
    pub place: Option<String>,
    #[serde(skip)]
    pub(super) anchor: Anchor,
}

/// Checksums that recognise a line after it has moved. If its text is unknown, they cover its file name and number.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Anchor {
    pub line: u32,
    pub context: u32,
    pub has_text: bool,
}

impl Totals {
    pub fn of(analysis: &Analysis) -> Self {
        let profile = analysis.profile;
        let sizes = profile.instances.iter().filter_map(|instance| instance.size(Measure::NativeBytes));
        Self {
            wall_s: seconds(profile.wall),
            compile_counter_s: seconds(profile.counters.compile),
            compile_phases_s: seconds(analysis.compile_time()),
            specializations: analysis.specialization_count() as u64,
            longest_compile_s: longest_entry(analysis).map_or(0.0, |entry| seconds(entry.total)),
            native_bytes: profile.ran(Probe::Llvm).then(|| sizes.map(u64::from).sum()),
            peak_memory_bytes: Some(profile.counters.peak_memory_bytes).filter(|&bytes| bytes > 0),
        }
    }
}

fn longest_entry<'a>(analysis: &'a Analysis) -> Option<&'a Entry> {
    analysis.entries.iter().max_by_key(|entry| entry.total)
}

impl Snapshot {
    pub fn new(analysis: &Analysis, findings: &[Finding]) -> Self {
        let profile = analysis.profile;
        let lines = LineChecksums::of(profile);
        let finding_row = |finding: &Finding| {
            let location = finding.place.as_ref().map(|place| place.location);
            FindingSnapshot {
                rule: finding.rule.name,
                severity: finding.severity,
                function: finding.function.clone(),
                file: location.map(|location| profile[location.file].to_owned()),
                line: location.map(|location| location.line),
                cost_s: seconds(finding.cost),
                message: finding.message.clone(),
                help: finding.help.clone(),
                place: location.map(|location| profile.brief_location(location)),
                anchor: location.map(|location| lines.anchor(location)).unwrap_or_default(),
            }
        };
        Self {
            side: Side {
                script: profile.run.script.clone(),
                status: profile.status(),
                setup: Setup::of(profile),
                longest_compile: longest_entry(analysis).map(|entry| profile.instance_name(entry.instance)),
            },
            is_expression: profile.is_expression,
            totals: Totals::of(analysis),
            phases: analysis.phases().map(|(phase, time)| (phase, seconds(time))).collect(),
            methods: method_rows(analysis, &lines),
            findings: findings.iter().filter(|finding| !finding.rule.is_background()).map(finding_row).collect(),
        }
    }

    pub fn phase(&self, wanted: Phase) -> Option<f64> {
        self.phases.iter().find(|(phase, _)| *phase == wanted).map(|&(_, time)| time)
    }
}

fn method_rows(analysis: &Analysis, lines: &LineChecksums) -> Vec<MethodSnapshot> {
    let profile = analysis.profile;
    let mut costs: Vec<_> = analysis.methods.iter().collect();
    // Methods are ordered by line because, unlike their order by cost, that is the same in every run.
    costs.sort_by_key(|cost| cost.method.map(|id| (profile[id].location.line, id)));
    let mut positions = FxHashMap::default();
    let mut rows = Vec::new();
    for cost in costs {
        let name = cost.method.map_or_else(|| TOP_LEVEL.to_owned(), |id| profile.function_name(id));
        let method = cost.method.map(|id| &profile[id]);
        let location = method.map(|method| method.location).filter(|location| location.line > 0);
        let key = (method.map(|method| method.module), location, name.clone());
        let position = *positions.entry(key).or_insert_with(|| {
            let closure = method.map(|method| &profile[method.function]).filter(|of| of.kind == TypeKind::Closure);
            let signature = method.filter(|_| closure.is_none()).map(|method| method.signature);
            rows.push(MethodSnapshot {
                // From Julia 1.12, a closure's type is named after the function around it.
                stable_name: without_numbering(closure.map_or(&name, |closure| &profile[closure.name])),
                name,
                module: method.map_or("Main", |method| &profile[method.module]).to_owned(),
                file: location.map(|location| profile[location.file].to_owned()),
                line: location.map(|location| location.line),
                place: location.map(|location| profile.brief_location(location)),
                specializations: 0,
                total_s: 0.0,
                signature: signature.map(|of| without_numbering(&profile.show_type(of, SIGNATURE_WIDTH))),
                anchor: location.map(|location| lines.anchor(location)).unwrap_or_default(),
            });
            rows.len() - 1
        });
        rows[position].specializations += cost.specializations.len() as u64;
        rows[position].total_s += seconds(cost.total);
    }
    rows
}

/// Drops the counters from generated names such as `#12#13`, and the place from `closure@main.jl:7`.
pub fn without_numbering(name: &str) -> String {
    if name.starts_with("closure@") {
        return "closure".to_owned();
    }
    let mut parts = name.split('#');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + "#" + part.trim_start_matches(|c: char| c.is_ascii_digit()))
}

/// A checksum of each line of the user's files.
struct LineChecksums<'p> {
    profile: &'p Profile,
    files: FxHashMap<NameId, Vec<u32>>,
}

impl<'p> LineChecksums<'p> {
    fn of(profile: &'p Profile) -> Self {
        let checksums = |text: &str| {
            text.trim_start_matches('\u{feff}').lines().map(|line| crc32fast::hash(line.trim().as_bytes())).collect()
        };
        let files = profile.user_files().into_iter().filter_map(|file| Some((file, checksums(profile.source(file)?))));
        Self { profile, files: files.collect() }
    }

    fn anchor(&self, location: Location) -> Anchor {
        let from_here =
            self.files.get(&location.file).and_then(|lines| lines.get(location.line.checked_sub(1)? as usize..));
        match from_here {
            Some([line, after @ ..]) => {
                let context = after.iter().take(CONTEXT_LINES).fold(*line, |sum, next| sum.rotate_left(7) ^ next);
                Anchor { line: *line, context, has_text: true }
            }
            _ => {
                let place = crc32fast::hash(self.profile.brief_location(location).as_bytes());
                Anchor { line: place, context: place, has_text: false }
            }
        }
    }
}
