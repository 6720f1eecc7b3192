//! The page's flamegraphs and timeline. Times are whole microseconds.

use serde::Serialize;

use super::lexicon::Lexicon;
use super::{Room, cut};
use crate::analysis::call_tree::{Call, CallTree, Label, MAX_DEPTH, Scope, least_kept};
use crate::analysis::tracks::{self, Span, Subject};
use crate::model::{Activity, MILLISECOND, Nanos, Profile};
use crate::views::flamegraph::Coloring;
use crate::views::flamegraph::palette::{CHILD_PROCESS, Paint, TEST_SET};
use crate::views::format::{duration, percent, plural};
use crate::views::perfetto::span_name;

/// What is smaller than one part in this many is folded, even where there is room.
const RESOLUTION: u64 = 20_000;
const MAX_TRACKS: usize = 100;
const MICROSECOND: Nanos = 1000;

#[derive(Serialize)]
pub struct Flame {
    name: &'static str,
    sampled: bool,
    /// In pre-order.
    frames: Vec<FrameRow>,
    folded: String,
}

/// Depth, total, own, label, paint by owner, paint by phase, finding.
#[derive(Serialize)]
struct FrameRow(u16, u64, u64, usize, usize, usize, Option<u16>);

#[derive(Serialize)]
pub struct Timeline {
    tracks: Vec<Track>,
    folded: String,
}

#[derive(Serialize)]
struct Track {
    name: String,
    spans: Vec<SpanRow>,
}

/// Start, length, depth, label, paint, the label of its line, finding.
#[derive(Serialize)]
struct SpanRow(u64, u64, u32, usize, usize, Option<usize>, Option<u16>);

pub fn flames(profile: &Profile, lexicon: &mut Lexicon, room: Room) -> Vec<Flame> {
    let mut flame = |name, tree: &CallTree, sampled| Flame::new(name, tree, sampled, lexicon, room);
    let mut tree = CallTree::of_work(profile, Scope::Latency);
    let mut flames = vec![flame("By specialization", &tree, false)];
    tree = tree.by_method(profile);
    flames.push(flame("Merged by method", &tree, false));
    flames.push(flame("Inverted", &tree.without_phases().inverted(tree.total() / RESOLUTION), false));
    if !profile.samples.is_empty() {
        flames.push(flame("Sampled, with run time", &CallTree::of_samples(profile), true));
    }
    flames
}

impl Flame {
    fn new(name: &'static str, tree: &CallTree, sampled: bool, lexicon: &mut Lexicon, room: Room) -> Self {
        // However long the run, a millisecond is worth a frame if there is room.
        let calls = tree.frames(room.frames, (tree.total() / RESOLUTION).min(MILLISECOND));
        let unit = if sampled { 1 } else { MICROSECOND };
        let frames = calls.iter().map(|call| {
            let [by_owner, by_phase] =
                [Coloring::Owner, Coloring::Phase].map(|coloring| lexicon.paint(Paint::of_call(call, coloring)));
            let finding = lexicon.finding(call.node).filter(|_| !matches!(call.label, Label::Line(_)));
            let label = lexicon.label(call.label);
            FrameRow(call.depth, call.total / unit, call.own / unit, label, by_owner, by_phase, finding)
        });
        Self { name, sampled, frames: frames.collect(), folded: folding_note(&calls) }
    }
}

fn folding_note(calls: &[Call]) -> String {
    let (mut count, mut time) = (0, 0);
    for call in calls {
        if let Label::Folded(siblings) = call.label {
            (count, time) = (count + siblings as usize, time + call.total);
        }
    }
    let small = (count > 0).then(|| {
        let (frames, share) = (plural(count, "small frame"), percent(time, calls[0].total));
        format!("Folded into grey frames: {frames} with their callees, {share} of the width.")
    });
    let is_cut = calls.iter().any(|call| call.label == Label::Deeper);
    let deep = is_cut.then(|| format!("Frames more than {MAX_DEPTH} deep are folded into one."));
    small.into_iter().chain(deep).collect::<Vec<_>>().join(" ")
}

pub fn timeline(profile: &Profile, lexicon: &mut Lexicon, room: Room) -> Timeline {
    let lengths = || tracks::spans(profile).map(|(_, span)| span.end - span.start);
    let least = least_kept(lengths(), room.frames, (profile.wall / RESOLUTION).max(MICROSECOND));
    let mut tracks = tracks::tracks(profile, least);
    let more_tracks = cut(&mut tracks, MAX_TRACKS);
    let deep: usize =
        tracks.iter_mut().map(|it| it.spans.extract_if(.., |span| span.depth > MAX_DEPTH.into()).count()).sum();
    let left_out = [
        (
            lengths().filter(|&length| length < least).count(),
            "span",
            format!(" shorter than {}", short_duration(least)),
        ),
        (deep, "span", format!(" more than {MAX_DEPTH} deep")),
        (more_tracks, "more track", String::new()),
    ];
    let left_out =
        left_out.iter().filter(|(count, ..)| *count > 0).map(|(count, noun, why)| plural(*count, noun) + why);
    let mut folded = left_out.collect::<Vec<_>>().join(", ");
    if !folded.is_empty() {
        folded = format!("Folded together or left out: {folded}. `jlat export --format perfetto` has them all.");
    }
    let mut track = |track: &tracks::Track| Track {
        name: track.name(),
        spans: track.spans.iter().map(|span| span_row(profile, span, lexicon)).collect(),
    };
    Timeline { tracks: tracks.iter().map(&mut track).collect(), folded }
}

fn short_duration(time: Nanos) -> String {
    if time < 1000 * MICROSECOND { format!("{} µs", time.div_ceil(MICROSECOND)) } else { duration(time) }
}

fn span_row(profile: &Profile, span: &Span, lexicon: &mut Lexicon) -> SpanRow {
    let (label, paint, line, finding) = match span.subject {
        Subject::Node(id) => {
            let node = &profile[id];
            let label = match (node.activity, node.instance) {
                (Activity::Statement(line), _) => Label::Line(Some(line)),
                (_, Some(instance)) => Label::Instance(instance),
                (activity, None) => Label::Work(activity),
            };
            (lexicon.label(label), Paint::of_span(node), lexicon.line(node.line), lexicon.finding(id))
        }
        Subject::Folded { phase, .. } => {
            (lexicon.text(&span_name(profile, span.subject)), Paint::of_phase(phase), None, None)
        }
        Subject::TestSet(_) => (lexicon.text(&span_name(profile, span.subject)), TEST_SET, None, None),
        Subject::Child(_) => (lexicon.text(&span_name(profile, span.subject)), CHILD_PROCESS, None, None),
    };
    let (start, end) = (span.start / MICROSECOND, span.end / MICROSECOND);
    SpanRow(start, end - start, span.depth, label, lexicon.paint(paint), line, finding)
}
