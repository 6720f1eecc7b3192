//! The summary and the flamegraph as a piece of HTML for a notebook's cell. It has no script, since notebooks would not
//! run one.

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::escape;
use super::flamegraph::{TreeOptions, svg};
use crate::model::Profile;

/// The columns that fit a cell.
pub const WIDTH: usize = 100;

/// `summary` is the text for a terminal.
pub fn render(profile: &Profile, summary: &str) -> Result<String> {
    let lines: Vec<_> = summary.lines().map(|line| escape::markup(strip_ansi_escapes::strip_str(line))).collect();
    let picture = svg::render(profile, &TreeOptions::default())?;
    Ok(format!(
        "<div class=\"jlat\"><pre style=\"line-height: 1.25\">{}</pre>\n\
         <img alt=\"Flamegraph of the compile time\" style=\"max-width: 100%\" src=\"data:image/svg+xml,{}\"></div>\n",
        lines.join("\n"),
        utf8_percent_encode(&picture, NON_ALPHANUMERIC)
    ))
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;

    #[test]
    fn the_users_text_stays_text_and_colours_go() {
        let html = super::render(&Sketch::new("").finish(), "\x1b[1mf(::Val{<b>})\x1b[0m\nnext").unwrap();
        assert!(html.contains(">f(::Val{&lt;b&gt;})\nnext</pre>"), "{html}");
        assert_eq!(html.matches('<').count(), 5);
    }
}
