//! A finding in the style of a rustc diagnostic.

use std::collections::BTreeMap;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::model::Profile;
use crate::rules::Severity;
use crate::views::escape;
use crate::views::format::{cell, columns, fit, fit_end, fit_path, percent, wrap};
use crate::views::report::{Excerpt, FindingRow, PlaceRow, Report};

/// Renders one finding for a terminal. Its sample signatures are shown only with `is_whole`.
pub fn render(profile: &Profile, report: &Report, finding: &FindingRow, is_whole: bool, width: usize) -> String {
    let places = || std::iter::once(&finding.place).chain(&finding.related);
    let last_line = places().filter(|place| place.excerpt.is_some()).filter_map(|place| place.site.line).max();
    // The line numbers, then ` | ` or ` = `.
    let room = width.saturating_sub(last_line.unwrap_or(0).to_string().len() + 3);
    let wrapped = |text: &str, width: usize| wrap(&escape::terminal(text), width).join("\n");
    let remark = |name: &'static str, text: &str| {
        Level::NOTE.with_name(name).message(wrapped(text, room.saturating_sub(name.len() + 2)))
    };

    let (level, name) = match finding.severity {
        Severity::Warning => (Level::WARNING, "warning"),
        Severity::Note => (Level::NOTE, "note"),
    };
    let message = wrapped(&finding.message, width.saturating_sub(name.len() + finding.rule.len() + 4));
    let mut group = Group::with_title(level.primary_title(message).id(finding.rule));

    let mut files: Vec<BTreeMap<u32, Shown>> = Vec::new();
    let mut remarks = Vec::new();
    for (position, place) in places().enumerate() {
        let kind = if position == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let Some(line) = place.site.line else { continue };
        let is_same_file =
            |lines: &BTreeMap<u32, Shown>| lines.values().any(|it| it.place.site.file == place.site.file);
        let file = files.iter().position(is_same_file);
        // A line is shown once, so a second place on it becomes a remark, as does one without source.
        let excerpt = place.excerpt.as_ref().filter(|_| file.is_none_or(|file| !files[file].contains_key(&line)));
        let shown = excerpt.map(|excerpt| Shown::new(place, excerpt, kind, room));
        if shown.as_ref().is_none_or(|shown| shown.label.is_none() && !place.label.is_empty()) {
            let text = format!("{}: {}", fit_end(&place.site.short, room.saturating_sub(8)), place.label);
            remarks.push(remark("note", text.trim_end_matches([':', ' '])));
        }
        match (shown, file) {
            (Some(shown), Some(file)) => _ = files[file].insert(line, shown),
            (Some(shown), None) => files.push(BTreeMap::from([(line, shown)])),
            (None, _) => {}
        }
    }
    for lines in &files {
        group = group.elements(origin(lines, room)).element(snippet(lines));
    }
    group = group.elements(remarks).elements(searched(finding).map(|text| remark("note", &text)));

    group = group.element(remark("cost", &cost(report, finding)));
    group = group.elements(finding.evidence.iter().map(|fact| remark("note", fact)));
    let samples = if is_whole { samples(profile, finding, room.saturating_sub("e.g.: ".len())) } else { String::new() };
    group = group.elements((!samples.is_empty()).then(|| Level::NOTE.with_name("e.g.").message(samples)));
    group = group.element(Level::HELP.message(wrapped(&finding.help, room.saturating_sub("help: ".len()))));
    group = group.elements(finding.help_source.iter().map(|source| remark("see", source)));
    // The lines fit already, and the renderer's own trimming would cut them again.
    let text = Renderer::styled().term_width(usize::from(u16::MAX)).render(&[group]);
    // The renderer gives each snippet an origin line of its own, which is empty here and so is removed.
    let lines = text.lines().filter(|line| anstream::adapter::strip_str(line).to_string().trim() != ":::");
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// A note for when the line to edit was found by a search of the source, and not by a measurement.
pub fn searched(finding: &FindingRow) -> Option<String> {
    let line = finding.place.site.line.filter(|_| finding.place.searched)?;
    Some(format!("line {line} was found by a search of the source, not measured"))
}

/// The first and the last sample, on a line each, or on two if that is what it takes to tell them apart.
fn samples(profile: &Profile, finding: &FindingRow, width: usize) -> String {
    let show = |width| {
        let ends = finding.samples.first().into_iter().chain(finding.samples.last());
        let mut shown: Vec<_> = ends.map(|&sample| escape::terminal(profile.show_signature(sample, width))).collect();
        shown.dedup();
        shown
    };
    let shown =
        [show(width), show(width * 7 / 4)].into_iter().find(|shown| shown.len() > 1).unwrap_or_else(|| show(width));
    let lines = |signature: &String| match columns(signature) <= width {
        true => signature.clone(),
        false => wrap(signature, width.saturating_sub(2)).join("\n  "),
    };
    shown.iter().map(lines).collect::<Vec<_>>().join("\n")
}

/// `1.60 s, 65% of the run (832 ms in native emission)`
pub fn cost(report: &Report, finding: &FindingRow) -> String {
    let (cost, wall) = (finding.cost_s, report.wall_s);
    let share = cell((cost <= wall).then(|| format!(", {} of the run", percent(cost.0, wall.0))));
    let phase = finding.phases.iter().max_by_key(|&(_, time)| time).map(|(phase, time)| {
        let part = if time.0 >= cost.0 - cost.0 / 50 { "all".to_owned() } else { time.to_string() };
        format!(" ({part} in {})", phase.description())
    });
    format!("{cost}{share}{}", cell(phase))
}

/// A line of source, escaped and cut to fit around its mark.
struct Shown<'a> {
    place: &'a PlaceRow,
    kind: AnnotationKind,
    text: String,
    marked: Range<usize>,
    /// Absent when there is no room for it after the mark or below it.
    label: Option<String>,
    is_label_below: bool,
    next_line: String,
}

impl<'a> Shown<'a> {
    fn new(place: &'a PlaceRow, excerpt: &Excerpt, kind: AnnotationKind, room: usize) -> Self {
        let Excerpt { text, marked, next_line, .. } = excerpt;
        let escaped = |text: &str| escape::terminal(text.replace('\t', "    "));
        let [before, inside, after] = [&text[..marked.start], &text[marked.clone()], &text[marked.end..]].map(escaped);
        let before = fit_end(&before, room.saturating_sub(columns(&inside) + 1).max(room / 4));
        let inside = fit(&inside, room - columns(&before));
        let left = room.saturating_sub(columns(&before) + columns(&inside));
        let label = escape::terminal(&place.label);
        let is_label_below = columns(&label) >= left;
        let label = Some(label).filter(|label| !label.is_empty() && columns(&before) + columns(label) <= room);
        let label = label.filter(|_| !is_label_below || inside.chars().count() > 1);
        let marked = before.len()..before.len() + inside.len();
        Self {
            place,
            kind,
            text: before + &inside + &fit(&after, left),
            marked,
            label,
            is_label_below,
            next_line: fit(&escaped(next_line), room),
        }
    }
}

/// The `file:line:column` above a snippet. It is given separately, since the snippet would count columns in the cut
/// line.
fn origin<'a>(lines: &BTreeMap<u32, Shown>, room: usize) -> Option<Origin<'a>> {
    let (&line, shown) = lines.iter().min_by_key(|(_, shown)| shown.kind != AnnotationKind::Primary)?;
    let path = fit_path(&escape::terminal(&shown.place.excerpt.as_ref()?.path), room.saturating_sub(14));
    Some(Origin::path(path).line(line as usize).char_column(shown.place.column.unwrap_or(1)))
}

/// The renderer folds away the lines between the shown ones, so they can be left blank.
fn snippet<'a>(lines: &'a BTreeMap<u32, Shown>) -> Snippet<'a, Annotation<'a>> {
    let (mut source, mut annotations) = (String::new(), Vec::new());
    let first = lines.keys().next().copied().unwrap_or(1);
    let mut previous = first;
    for (&line, shown) in lines {
        source += &match line - previous {
            // The renderer does not fold a gap of one line, so that line needs its text.
            2 => format!("\n{}\n", lines[&previous].next_line),
            gap => "\n".repeat(gap as usize),
        };
        let span = source.len() + shown.marked.start..source.len() + shown.marked.end;
        let label = shown.label.as_deref();
        if shown.is_label_below && label.is_some() {
            // A second mark is added, since the renderer moves a label down only when another mark is in its way.
            let first = shown.text[shown.marked.start..].chars().next().map_or(0, char::len_utf8);
            annotations.extend([shown.kind.span(span.start..span.start + first).label(label), shown.kind.span(span)]);
        } else {
            annotations.push(shown.kind.span(span).label(label));
        }
        source += &shown.text;
        previous = line;
    }
    Snippet::source(source).line_start(first as usize).annotations(annotations)
}
