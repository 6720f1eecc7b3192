//! The page's flamegraphs and timeline. Times are whole microseconds.

use serde::Serialize;

use super::lexicon::Lexicon;
use super::{Room, cut};
use crate::analysis::call_tree::{Call, CallTree, Label, MAX_DEPTH, least_kept};
use crate::analysis::holders::Holders;
use crate::analysis::tracks::{self, Span, SpanSubject, TrackKind};
use crate::model::{Activity, MILLISECOND, Nanos, Profile};
use crate::rules::Finding;
use crate::views::flamegraph::Coloring;
use crate::views::flamegraph::palette::{CHILD_PROCESS, Paint, TEST_SET};
use crate::views::format::{duration, percent, plural};

/// A frame or span that is shorter than the total divided by this is folded, even where there is room for it.
const RESOLUTION: u64 = 20_000;
const MAX_TRACKS: usize = 100;
const MICROSECOND: Nanos = 1000;

#[derive(Serialize)]
pub struct Flame {
    /// The name of this flamegraph in the page's address.
    id: &'static str,
    /// The frames in pre-order: each comes just before its callees.
    frames: Vec<FrameRow>,
    /// For each finding, the indices of the frames that hold its work.
    findings: Vec<Vec<u32>>,
    folded: String,
}

/// A frame's depth, total time and own time, then the indices of its label, its paint by owner and its paint by phase.
/// It is a tuple to keep the JSON short.
#[derive(Serialize)]
struct FrameRow(u16, u64, u64, usize, usize, usize);

#[derive(Serialize)]
pub struct PageTimeline {
    tracks: Vec<TrackRow>,
    /// For each finding, the indices of the spans that hold its work. They count on from one track to the next.
    findings: Vec<Vec<u32>>,
    folded: String,
}

#[derive(Serialize)]
struct TrackRow {
    name: String,
    spans: Vec<SpanRow>,
}

/// A span's start, length and depth, then the indices of its label, its paint and the label of the user's line.
#[derive(Serialize)]
struct SpanRow(u64, u64, u32, usize, usize, Option<usize>);

/// Makes each flamegraph that the page offers. `trees` are the run's call tree, and that tree merged by method.
pub fn flames(
    profile: &Profile,
    trees: [&CallTree; 2],
    findings: &[Finding],
    lexicon: &mut Lexicon,
    room: Room,
) -> Vec<Flame> {
    let mut flame = |id, tree: &CallTree, unit| {
        // However long the run, a millisecond is worth a frame if there is room.
        let least = (tree.total() / RESOLUTION).min(MILLISECOND);
        let (calls, holders) = tree.frames_with_holders(profile, room.frames, least);
        let frames = calls.iter().map(|call| frame_row(call, unit, lexicon)).collect();
        Flame { id, frames, findings: shapes_of(findings, &holders), folded: folding_note(&calls) }
    };
    let [whole, merged] = trees;
    let mut flames = vec![flame("specializations", whole, MICROSECOND), flame("methods", merged, MICROSECOND)];
    flames.push(flame("inverted", &merged.without_phases().inverted(merged.total() / RESOLUTION), MICROSECOND));
    if !profile.samples.is_empty() {
        flames.push(flame("sampled", &CallTree::of_samples(profile), 1));
    }
    flames
}

fn frame_row(call: &Call, unit: u64, lexicon: &mut Lexicon) -> FrameRow {
    let [by_owner, by_phase] =
        [Coloring::Owner, Coloring::Phase].map(|coloring| lexicon.paint(Paint::of_call(call, coloring)));
    FrameRow(call.depth, call.total / unit, call.own / unit, lexicon.label(call.label), by_owner, by_phase)
}

fn shapes_of(findings: &[Finding], holders: &Holders) -> Vec<Vec<u32>> {
    findings.iter().map(|finding| holders.of(&finding.nodes)).collect()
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

pub fn timeline(profile: &Profile, findings: &[Finding], lexicon: &mut Lexicon, room: Room) -> PageTimeline {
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
    // The lanes of the children go under one heading, a row for each.
    let groups = tracks.chunk_by(|a, b| a.kind == TrackKind::Children && b.kind == a.kind);
    let rows = groups.map(|lanes| {
        let spans = lanes
            .iter()
            .zip(0..)
            .flat_map(|(lane, row)| lane.spans.iter().map(move |&span| Span { depth: span.depth + row, ..span }));
        let spans = spans.map(|span| span_row(profile, &span, lexicon)).collect();
        TrackRow { name: lanes[0].full_name(profile), spans }
    });
    let findings = shapes_of(findings, &tracks::holders(profile, &tracks));
    PageTimeline { tracks: rows.collect(), findings, folded }
}

fn short_duration(time: Nanos) -> String {
    if time < 1000 * MICROSECOND { format!("{} µs", time.div_ceil(MICROSECOND)) } else { duration(time) }
}

fn span_row(profile: &Profile, span: &Span, lexicon: &mut Lexicon) -> SpanRow {
    let mut named = || lexicon.text(&lexicon.texts.span(span.subject));
    let (label, paint, line) = match span.subject {
        SpanSubject::Node(id) => {
            let node = &profile[id];
            let label = match (node.activity, node.instance) {
                (Activity::Statement(line), _) if profile.is_user_line(line) => Label::Line(Some(line)),
                (_, Some(instance)) => Label::Instance(instance),
                (activity, None) => Label::Work(activity),
            };
            (lexicon.label(label), Paint::of_span(node.phase), node.line)
        }
        SpanSubject::Folded { phase, .. } => (named(), Paint::of_span(phase), None),
        SpanSubject::TestSet { line, .. } => (named(), TEST_SET, line),
        SpanSubject::Child(_) => (named(), CHILD_PROCESS, None),
    };
    let (start, end) = (span.start / MICROSECOND, span.end / MICROSECOND);
    SpanRow(start, end - start, span.depth, label, lexicon.paint(paint), lexicon.line(line))
}
