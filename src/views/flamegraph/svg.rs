//! The flamegraph as an SVG. inferno draws it; the legend and the fractions of a millisecond are added after.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use anyhow::Result;
use inferno::flamegraph::color::{BackgroundColor, Color, PaletteMap, parse_hex_color};
use inferno::flamegraph::{self, Direction, Options, TextTruncateDirection};

use super::labels::Labels;
use super::palette::Paint;
use super::{TreeOptions, folded};
use crate::analysis::Analysis;
use crate::analysis::call_tree::{Call, CallTree, Scope};
use crate::model::Profile;
use crate::views::escape;
use crate::views::format::{count, plural, script_name};

/// More frames would make a browser slow, so the rest are folded. The HTML page has them all.
const MAX_FRAMES: usize = 2500;
/// A frame that is narrower than the total divided by this is folded into `smaller frames`.
const RESOLUTION: u64 = 4000;
/// inferno picks a colour by name, and does not show these endings. Adding one lets equal names differ in colour.
const HIDDEN_ENDINGS: [&str; 5] = ["", "_[k]", "_[w]", "_[i]", "_[j]"];
const MICROSECONDS: &str = "µs";
const STYLE: &str = "<style>#frames rect { stroke: #fff; stroke-width: 0.3 }</style>";
/// Mends inferno's search, which is almost invisible, takes `sum(` for a broken pattern, and matches times and source
/// text too.
pub const SEARCH: &str = r#"<style>#search { opacity: 0.7 }</style><script><![CDATA[
g_to_func = (frame) => g_to_text(frame).replace(/ · .*| \([^(]*\)$/, "");
const searchForPattern = search;
search = (term) => {
    const text = term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    try { searchForPattern(`${text}|${new RegExp(term).source}`); } catch { searchForPattern(text); }
    if (searching) history.replaceState(null, "", parse_params({ ...get_params(), s: term }));
};
]]></script>"#;
const WIDTH: usize = 1200;
const LEGEND_CHARACTER_WIDTH: f64 = 6.1;

pub fn render(profile: &Profile, shape: &TreeOptions) -> Result<String> {
    draw(profile, shape, &shape.tree(profile, RESOLUTION)?)
}

/// The default shape, from the tree that the page uses too.
pub fn render_latency(analysis: &Analysis) -> Result<String> {
    draw(analysis.profile, &TreeOptions::default(), analysis.latency_tree())
}

fn draw(profile: &Profile, shape: &TreeOptions, tree: &CallTree) -> Result<String> {
    let frames = tree.frames(MAX_FRAMES, tree.total() / RESOLUTION);
    let mut labels = Labels::new(profile);
    let (mut colors, mut legend) = (PaletteMap::default(), BTreeSet::new());
    colors.insert("", color(Paint::of_call(&frames[0], shape.coloring)));
    let name = |frame: &Call| {
        let mut text = labels.name(frame.label);
        if let Some(source) = labels.source(frame.label) {
            text = format!("{text} · {} · {source}", milliseconds(frame.total / 1000));
        }
        let (text, paint) = (folded::frame_name(&text), Paint::of_call(frame, shape.coloring));
        let mut names = HIDDEN_ENDINGS.iter().map(|ending| format!("{text}{ending}"));
        let name = names.find(|name| colors.get(name).is_none_or(|taken| taken == color(paint))).unwrap_or(text);
        colors.insert(&name, color(paint));
        legend.insert(paint);
        name
    };
    let mut stacks = Vec::new();
    folded::write(&frames, folded::unit(shape), name, &mut stacks)?;
    let title = title(profile, shape, tree.total());
    if stacks.is_empty() {
        return Ok(blank(&title));
    }

    let mut options = options(title, if shape.sampled { "samples" } else { MICROSECONDS });
    options.palette_map = Some(&mut colors);
    // Keeps the order of the lines, last to first, where inferno would sort them by name.
    options.flame_chart = true;
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, String::from_utf8(stacks)?.lines().rev(), &mut svg)?;
    let svg = in_milliseconds(&String::from_utf8(svg)?).replace(folded::SEMICOLON, ";");
    let unclosed = svg.trim_end().strip_suffix("</svg>").unwrap_or(&svg);
    // inferno leaves the root without a label. The root is found by its share, the only one without decimals.
    let (before, root) = unclosed.split_at(unclosed.find(", 100%)</title>").unwrap_or(unclosed.len()));
    Ok(format!(
        "{before}{}{STYLE}{SEARCH}{}</svg>\n",
        root.replacen("></text>", ">all</text>", 1),
        draw_legend(&legend)
    ))
}

/// The look of jlat's flamegraphs. They grow downwards, so that the user's lines are the first thing seen.
pub fn options<'a>(title: String, count_name: &str) -> Options<'a> {
    let mut options = Options::default();
    options.title = title;
    // An empty subtitle makes room for the legend.
    options.subtitle = Some(String::new());
    options.count_name = count_name.to_owned();
    options.name_type = String::new();
    options.direction = Direction::Inverted;
    options.text_truncate_direction = TextTruncateDirection::Right;
    options.bgcolors = Some(BackgroundColor::Flat(Color::new(255, 255, 255)));
    options.frame_height = 18;
    options.font_width = 0.62;
    options.min_width = 0.0;
    options
}

fn color(paint: Paint) -> Color {
    parse_hex_color(paint.color).unwrap_or_default()
}

fn title(profile: &Profile, shape: &TreeOptions, total: u64) -> String {
    let script = escape::terminal(script_name(&profile.run.script));
    let time = milliseconds(total / 1000);
    let what = match shape.scope {
        _ if shape.sampled => plural(total as usize, "sample"),
        Scope::Latency => format!("{time} compiling and loading"),
        Scope::Inference => format!("{time} of inference"),
        Scope::Everything => format!("{time} in all"),
    };
    let merged = if shape.merged { ", by method" } else { "" };
    format!("{script}: {what}{merged}{}", if shape.inverted { ", inverted" } else { "" })
}

fn milliseconds(microseconds: u64) -> String {
    match microseconds {
        ..10_000 => format!("{:.2} ms", microseconds as f64 / 1e3),
        10_000..100_000 => format!("{:.1} ms", microseconds as f64 / 1e3),
        _ => format!("{} ms", count((microseconds as usize + 500) / 1000)),
    }
}

/// Rewrites the `(1,250 µs, 3%)` that ends each frame's title. inferno would round it to whole units.
pub fn in_milliseconds(svg: &str) -> String {
    let mut rewritten = String::with_capacity(svg.len());
    for piece in svg.split_inclusive("</title>") {
        let parts = piece.rsplit_once(" (").filter(|_| piece.ends_with("</title>")).and_then(|(start, rest)| {
            let (number, end) = rest.split_once(MICROSECONDS)?;
            Some((start, number.trim().replace(',', "").parse().ok()?, end))
        });
        match parts {
            Some((start, time, end)) => rewritten.extend([start, " (", &milliseconds(time), end]),
            None => rewritten.push_str(piece),
        }
    }
    rewritten
}

/// Draws the legend as one row, centred however wide the window is.
fn draw_legend(paints: &BTreeSet<Paint>) -> String {
    let (mut items, mut x) = (String::new(), 0.0);
    for Paint { name, color, .. } in paints {
        let _ = write!(
            items,
            r#"<rect x="{x:.0}" y="38" width="11" height="11" rx="2" fill="{color}"/><text x="{:.0}" y="47.5" style="font:11px sans-serif">{}</text>"#,
            x + 15.0,
            escape::markup(name)
        );
        x += 25.0 + LEGEND_CHARACTER_WIDTH * name.len() as f64;
    }
    let scale = (WIDTH as f64 / x).min(1.0);
    format!(
        r#"<svg id="legend" x="50%" overflow="visible"><g transform="scale({scale:.2} 1) translate({:.0})">{items}</g></svg>"#,
        -x / 2.0
    )
}

/// A picture with only the title, since inferno fails when there are no stacks.
fn blank(title: &str) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="60"><text x="50%" y="34" text-anchor="middle" font-family="monospace">{}</text></svg>{}"#,
        escape::markup(title),
        "\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::views::flamegraph::Coloring;

    struct Drawing {
        /// The title, fill and width of each frame.
        frames: Vec<(String, String, u64)>,
        legend: Vec<String>,
        scripts: usize,
    }

    fn draw(profile: &Profile, shape: TreeOptions) -> Drawing {
        let svg = render(profile, &shape).unwrap();
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(&svg, options).unwrap();
        let named = |name| document.descendants().filter(move |node| node.has_tag_name(name));
        let label = |title: roxmltree::Node| title.parent()?.last_element_child()?.text().map(str::to_owned);
        for title in named("title") {
            assert_eq!(title.text().unwrap().starts_with("all ("), label(title).as_deref() == Some("all"));
        }
        let frames = named("title").map(|title| {
            let rect = title.next_sibling_element().unwrap();
            let width = rect.attributes().find(|attribute| attribute.name() == "w").unwrap().value().parse().unwrap();
            (title.text().unwrap().to_owned(), rect.attribute("fill").unwrap().to_owned(), width)
        });
        let legend = named("text").filter(|text| text.ancestors().any(|node| node.attribute("id") == Some("legend")));
        Drawing {
            frames: frames.collect(),
            legend: legend.map(|text| text.text().unwrap().to_owned()).collect(),
            scripts: named("script").count(),
        }
    }

    #[test]
    fn frames_have_their_measured_width_and_their_owners_colour() {
        let mut sketch = Sketch::new("f()");
        let (f, sum) = (sketch.call("f", 1, &[]), sketch.base_call("sum", &[]));
        sketch.compile(&[("top-level scope", 1)], &[(f, 1, 1200), (sum, 2, 30)]);
        let profile = sketch.finish();
        let Drawing { frames, legend, .. } = draw(&profile, TreeOptions::default());
        let frame = |title: &str| frames.iter().find(|frame| frame.0.starts_with(title)).expect(title);
        assert_eq!(frame("all (1,233 ms, 100%)").2, 1_233_000);
        assert_eq!(frame("main.jl:1 · 1,233 ms · f()").2, 1_233_000);
        assert_eq!(frame("LLVM optimisation (1,200 ms").1, frame("f() (").1);
        assert_eq!(frame("LLVM optimisation (30.0 ms").1, frame("sum() (32.0 ms").1);
        assert_ne!(frame("f() (").1, frame("sum() (").1);
        assert_eq!(legend, ["your line", "your code", "Base"]);
        let by_phase = draw(&profile, TreeOptions { coloring: Coloring::Phase, ..TreeOptions::default() });
        assert_eq!(by_phase.legend, ["your line", "inference", "LLVM optimisation"]);
    }

    #[test]
    fn hostile_names_stay_text() {
        let name = "</title><script>alert('x')</script>]]>&lt;\"; (5 µs";
        let mut sketch = Sketch::new("\x1b[2J\0\u{ffff}<script>");
        let f = sketch.call(name, 1, &[]);
        sketch.compile(&[("top-level scope", 1)], &[(f, 4, 0)]);
        let drawing = draw(&sketch.finish(), TreeOptions::default());
        assert_eq!((drawing.scripts, drawing.frames.len()), (2, 3));
        assert!(drawing.frames.iter().any(|frame| frame.0 == format!("{name}() (4.00 ms, 100.00%)")));
    }

    #[test]
    fn a_run_that_compiled_nothing_is_still_a_picture() {
        assert!(draw(&Sketch::new("").finish(), TreeOptions::default()).frames.is_empty());
    }
}
