//! A finding in the style of a rustc diagnostic.

use std::collections::BTreeMap;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::model::Profile;
use crate::rules::Severity;
use crate::views::escape;
use crate::views::format::{columns, fit, fit_end, percent, wrap};
use crate::views::report::{Excerpt, FindingRow, PlaceRow, Report};

/// Unless it `is_whole`, it has no sample signatures.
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
    group = group.elements(files.iter().map(|lines| snippet(lines, room))).elements(remarks);

    group = group.element(remark("cost", &cost(report, finding)));
    group = group.elements(finding.evidence.iter().map(|fact| remark("note", fact)));
    let samples = finding.samples.iter().filter(|_| is_whole).map(|&sample| {
        let width = room.saturating_sub("e.g.: ".len());
        fit(&escape::terminal(profile.show_signature(sample, width)), width)
    });
    let samples = samples.collect::<Vec<_>>().join("\n");
    group = group.elements((!samples.is_empty()).then(|| Level::NOTE.with_name("e.g.").message(samples)));
    group = group.element(Level::HELP.message(wrapped(&finding.help, room.saturating_sub("help: ".len()))));
    // The lines fit already, and the renderer's own trimming would cut them again.
    Renderer::styled().term_width(usize::from(u16::MAX)).render(&[group]) + "\n"
}

/// `1.60 s, 65% of the run: native emission 832 ms, inference 83 ms`
pub fn cost(report: &Report, finding: &FindingRow) -> String {
    let mut phases: Vec<_> = finding.phases.iter().filter(|(_, time)| time.0 >= finding.cost_s.0 / 5).collect();
    phases.sort_by_key(|&(_, &time)| std::cmp::Reverse(time));
    let phases: Vec<_> = phases.iter().take(2).map(|(phase, time)| format!("{} {time}", phase.description())).collect();
    let (cost, wall) = (finding.cost_s, report.wall_s);
    let share = if cost <= wall { format!(", {} of the run", percent(cost.0, wall.0)) } else { String::new() };
    let phases = if phases.is_empty() { String::new() } else { format!(" ({})", phases.join(", ")) };
    format!("{cost}{share}{phases}")
}

/// A line of source, escaped and cut to fit around its mark.
struct Shown<'a> {
    place: &'a PlaceRow,
    kind: AnnotationKind,
    text: String,
    marked: Range<usize>,
    /// Absent when there is no room for it after the mark.
    label: Option<String>,
    next_line: String,
}

impl<'a> Shown<'a> {
    fn new(place: &'a PlaceRow, excerpt: &Excerpt, kind: AnnotationKind, room: usize) -> Self {
        let Excerpt { text, marked, next_line } = excerpt;
        let escaped = |text: &str| escape::terminal(text.replace('\t', "    "));
        let [before, inside, after] = [&text[..marked.start], &text[marked.clone()], &text[marked.end..]].map(escaped);
        let fits = columns(&before) + columns(&inside) + columns(&after) <= room;
        let before =
            if fits { before } else { fit_end(&before, room.saturating_sub(columns(&inside) + 1).max(room / 4)) };
        let inside = fit(&inside, room - columns(&before));
        let left = room.saturating_sub(columns(&before) + columns(&inside));
        let label = Some(escape::terminal(&place.label)).filter(|label| !label.is_empty() && columns(label) < left);
        let marked = before.len()..before.len() + inside.len();
        Self {
            place,
            kind,
            text: before + &inside + &fit(&after, left),
            marked,
            label,
            next_line: fit(&escaped(next_line), room),
        }
    }
}

/// The renderer folds away the lines between the shown ones, so they can be left blank.
fn snippet<'a>(lines: &'a BTreeMap<u32, Shown>, room: usize) -> Snippet<'a, Annotation<'a>> {
    let (mut source, mut annotations) = (String::new(), Vec::new());
    let first = lines.keys().next().copied().unwrap_or(1);
    let mut previous = first;
    for (&line, shown) in lines {
        source += &match line - previous {
            // A single line is not folded.
            2 => format!("\n{}\n", lines[&previous].next_line),
            gap => "\n".repeat(gap as usize),
        };
        let span = source.len() + shown.marked.start..source.len() + shown.marked.end;
        annotations.push(shown.kind.span(span).label(shown.label.as_deref()));
        source += &shown.text;
        previous = line;
    }
    let path = lines.values().next().and_then(|shown| Some(shown.place.site.short.rsplit_once(':')?.0));
    let path = path.map(|path| fit_end(&escape::terminal(path), room.saturating_sub(14)));
    Snippet::source(source).line_start(first as usize).path(path).annotations(annotations)
}
