//! The library's public items. They wrap the private types, so that those stay free to change.

use std::path::Path;

use crate::analysis::Analysis;
use crate::rules::{self, Settings};
use crate::session::store;
use crate::views::report::Report;
use crate::views::summary::{self, Detail};
use crate::views::{html, sarif};

/// The rows of each table, and the columns of text, as `jlat report` writes them to a file.
const ROWS: usize = 10;
const COLUMNS: usize = 100;

/// What went wrong, as a sentence for people.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// One recorded run.
pub struct Profile(crate::model::Profile);

/// The findings and costs of a [`Profile`].
pub struct Diagnosis<'a> {
    analysis: Analysis<'a>,
    diagnosis: rules::Diagnosis,
}

/// The forms that `jlat report --format` has under the same names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Plain text without colours.
    Text,
    /// Every finding and figure, with the fields that `docs/json.md` lists.
    Json,
    /// Markdown, for a pull request or a job summary.
    Markdown,
    /// SARIF, for code scanning.
    Sarif,
    /// An interactive page that needs no other file.
    Html,
}

impl Profile {
    /// Opens a `.jlat` file, or the newest run in an output folder. A file that was cut short gives what it has.
    ///
    /// # Errors
    ///
    /// The file cannot be read, is not a profile, or has a format that is newer than this library.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = store::resolve(Some(path.as_ref())).map_err(with_causes)?;
        crate::model::Profile::open(&file).map(Self).map_err(with_causes)
    }

    /// Finds the causes of the run's latency, under the `jlat.toml` that `jlat report` would use.
    ///
    /// # Errors
    ///
    /// That `jlat.toml` cannot be read or has a mistake.
    pub fn diagnose(&self) -> Result<Diagnosis<'_>, Error> {
        let settings = Settings::for_script(Path::new(&self.0.run.script)).map_err(with_causes)?;
        let analysis = Analysis::new(&self.0);
        Ok(Diagnosis { diagnosis: rules::diagnose(&analysis, &settings), analysis })
    }
}

impl Diagnosis<'_> {
    /// The whole report.
    ///
    /// # Errors
    ///
    /// The report cannot be written in that format, which is a bug in jlat.
    pub fn render(&self, format: Format) -> Result<String, Error> {
        let profile = self.analysis.profile;
        let report = || Report::new(&self.analysis, &self.diagnosis);
        Ok(match format {
            Format::Text => {
                strip_ansi_escapes::strip_str(summary::text(profile, &report(), Detail::Rows(ROWS), COLUMNS).finish())
            }
            Format::Json => serde_json::to_string_pretty(&report())?,
            Format::Markdown => summary::markdown::render(profile, &report(), ROWS),
            Format::Sarif => serde_json::to_string_pretty(&sarif::render(&report()))?,
            Format::Html => html::render(&self.analysis, &self.diagnosis).map_err(with_causes)?,
        })
    }
}

fn with_causes(error: anyhow::Error) -> Error {
    format!("{error:#}").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_renders_as_itself() {
        let profile = Profile::open("tests/fixtures/format-1.jlat").unwrap();
        let diagnosis = profile.diagnose().unwrap();
        let rendered = |format| diagnosis.render(format).unwrap();
        assert!(rendered(Format::Text).starts_with("── jlat: "));
        assert!(rendered(Format::Json).contains("\"findings\""));
        assert!(rendered(Format::Markdown).starts_with('#'));
        assert!(rendered(Format::Sarif).contains("\"runs\""));
        assert!(rendered(Format::Html).contains("<html"));
    }

    #[test]
    fn an_error_names_the_file_and_the_cause() {
        let error = Profile::open("Cargo.toml").err().unwrap().to_string();
        assert!(error.starts_with("cannot open the profile Cargo.toml: "), "{error}");
    }
}
