//! A differential flamegraph: the slower run's frames, red where the new run takes longer and blue where it gained.

use anyhow::{Result, ensure};
use inferno::flamegraph::color::{Color, StrokeColor};
use inferno::{differential, flamegraph};

use crate::analysis::call_tree::{Call, CallTree, Label, Scope};
use crate::diff::without_numbering;
use crate::model::Profile;
use crate::views::flamegraph::labels::Labels;
use crate::views::flamegraph::{folded, svg};
use crate::views::format::duration;

const MAX_FRAMES: usize = 2000;
/// A frame that is narrower than the total divided by this is folded into `smaller frames`.
const RESOLUTION: u64 = 2000;

/// One run's folded stacks, under names that survive an edit: no line numbers and no argument types.
pub struct Stacks {
    text: Vec<u8>,
    total: u64,
}

impl Stacks {
    pub fn of(profile: &Profile) -> Result<Self> {
        // Phases get no frames: inferno colours a frame by its own time, so a method must keep its phases' time.
        let tree = CallTree::of_work(profile, Scope::Latency).by_method(profile).without_phases();
        let mut labels = Labels::new(profile);
        let name = |frame: &Call| {
            let text = match frame.label {
                Label::Method(Some(method)) => without_numbering(&profile.function_name(method)),
                Label::Folded(_) => "smaller frames".to_owned(),
                Label::Line(_) => {
                    let text = labels.text(frame.label);
                    text.split_once("  ").map_or(text.as_str(), |(_place, source)| source).to_owned()
                }
                other => labels.text(other),
            };
            folded::frame_name(&text)
        };
        let mut text = Vec::new();
        folded::write(&tree.frames(MAX_FRAMES, tree.total() / RESOLUTION), 1000, name, &mut text)?;
        Ok(Self { text, total: tree.total() })
    }
}

/// Draws the SVG. Widths can come from only one run, and the slower is used, since a fix removes the frames of interest
/// from the faster.
pub fn render(old: &Stacks, new: &Stacks) -> Result<String> {
    let shows_old = old.total > new.total;
    let (other, shown) = if shows_old { (new, old) } else { (old, new) };
    ensure!(!shown.text.is_empty(), "neither run compiled anything, so there is no flamegraph to draw");
    let mut stacks = Vec::new();
    differential::from_readers(Default::default(), other.text.as_slice(), shown.text.as_slice(), &mut stacks)?;

    let title = format!("{} → {} compiling and loading", duration(old.total), duration(new.total));
    let mut options = svg::options(title, "µs");
    let which = if shows_old { "old" } else { "new" };
    options.subtitle = Some(format!("Widths are the {which} run's. Blue got faster, red got slower."));
    // Frames get an outline, since one that did not change is as white as the page.
    options.stroke_color = StrokeColor::Color(Color::new(200, 200, 200));
    options.negate_differentials = shows_old;
    let mut picture = Vec::new();
    flamegraph::from_lines(&mut options, String::from_utf8(stacks)?.lines(), &mut picture)?;
    let picture = svg::in_milliseconds(&String::from_utf8(picture)?).replace(folded::SEMICOLON, ";");
    let unclosed = picture.trim_end().strip_suffix("</svg>").unwrap_or(&picture);
    Ok(format!("{unclosed}{}</svg>\n", svg::SEARCH))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;

    fn stacks(blank_lines: u32, times: [u64; 3]) -> Stacks {
        let mut sketch = Sketch::new(&("\n".repeat(blank_lines as usize) + "main(); '<'"));
        for (name, time) in ["faster", "steady", "slower"].into_iter().zip(times) {
            let instance = sketch.call(name, blank_lines + 1, &[]);
            sketch.compile(&[("main", blank_lines + 1)], &[(instance, time, 0)]);
        }
        Stacks::of(&sketch.finish()).unwrap()
    }

    #[test]
    fn colours_mean_the_same_whichever_run_is_drawn_and_lines_may_move() {
        for (new, width) in [([10, 50, 40], "100 ms"), ([10, 50, 400], "10.0 ms")] {
            let svg = render(&stacks(0, [100, 50, 10]), &stacks(3, new)).unwrap();
            let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
            let document = roxmltree::Document::parse_with_options(&svg, options).unwrap();
            let red_over_blue = |title: &str| {
                let is_wanted = |node: &roxmltree::Node| node.text().is_some_and(|text| text.starts_with(title));
                let title = document.descendants().filter(|node| node.has_tag_name("title")).find(is_wanted).unwrap();
                let fill = title.next_sibling_element().unwrap().attribute("fill").unwrap();
                let parts: Vec<u8> = fill.split(['(', ',', ')']).filter_map(|part| part.parse().ok()).collect();
                parts[0].cmp(&parts[2]) as i8
            };
            let titles = [&format!("faster ({width}"), "steady (50.0 ms", "slower (", "main(); '<' ("];
            assert_eq!(titles.map(red_over_blue), [-1, 0, 1, 0]);
        }
    }
}
