//! Turns findings and other remarks into lines for an editor's list of problems, or annotations for GitHub Actions.

use std::path::{Path, PathBuf};

use super::escape;
use super::format::script_name;
use super::report::{FindingRow, Report};
use crate::diff::ending;
use crate::model::{INLINE_FILE, Status};
use crate::rules::Severity;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Level {
    Error,
    Warning,
    Note,
}

impl From<Severity> for Level {
    fn from(severity: Severity) -> Self {
        if severity == Severity::Warning { Self::Warning } else { Self::Note }
    }
}

#[derive(Debug, Clone)]
pub struct Annotation {
    level: Level,
    /// `None` for a remark on the run or on a limit.
    rule: Option<&'static str>,
    /// A file and a line. Code from `-e` and in Base has no path, so a remark on it has no place.
    place: Option<(String, u32)>,
    column: Option<usize>,
    message: String,
}

impl Annotation {
    pub fn new(level: Level, message: String) -> Self {
        Self { level, rule: None, place: None, column: None, message }
    }

    pub fn at(self, file: Option<&str>, line: Option<u32>) -> Self {
        let file = file.filter(|file| Path::new(file).is_absolute());
        Self { place: file.map(str::to_owned).zip(line), ..self }
    }

    pub fn of(self, rule: &'static str) -> Self {
        Self { rule: Some(rule), ..self }
    }

    pub fn of_finding(finding: &FindingRow) -> Self {
        let FindingRow { rule, severity, place, message, cost_s, help, .. } = finding;
        let annotation = Self::new((*severity).into(), format!("{message} ({cost_s}); {help}"));
        Self { column: place.column, ..annotation }.at(place.site.file.as_deref(), place.site.line).of(rule)
    }
}

/// The warning for a run that did not succeed. It may have stopped before the costly part, so an empty list must not
/// look like a clean one.
pub fn cut_short(status: Status) -> Option<String> {
    ending(status).map(|ending| format!("the run {ending}, so these findings may not be all"))
}

pub fn of_report(report: &Report) -> Vec<Annotation> {
    let failure = cut_short(report.status).map(|message| Annotation::new(Level::Error, message));
    let findings = report.findings.iter().filter(|finding| !finding.is_background);
    failure.into_iter().chain(findings.map(Annotation::of_finding)).collect()
}

/// `file:line:column: level: message [rule]`, with paths from `folder`. A remark without a place goes on the first
/// line of `script`, because editors drop a line that names none.
pub fn concise(annotations: &[Annotation], script: &str, folder: &Path) -> String {
    let script = if script == INLINE_FILE { script_name(script) } else { script };
    let line = |annotation: &Annotation| {
        let (file, line, column) = match &annotation.place {
            Some((file, line)) => (file.as_str(), *line, annotation.column.unwrap_or(1)),
            None => (script, 1, 1),
        };
        let level = match annotation.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "note",
        };
        let (file, rule) = (within(folder, file), annotation.rule.map(|rule| format!(" [{rule}]")).unwrap_or_default());
        escape::terminal(format_args!("{file}:{line}:{column}: {level}: {}{rule}", annotation.message)) + "\n"
    };
    annotations.iter().map(line).collect()
}

/// The annotations as GitHub's workflow commands. GitHub finds a file by its path from `root`. `command` is the title
/// of an annotation that has no rule.
pub fn github(annotations: &[Annotation], command: &str, root: &Path) -> String {
    let data = |text: &str| escape::terminal(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let line = |annotation: &Annotation| {
        let level = match annotation.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        let place = annotation.place.as_ref();
        let place = place.map(|(file, line)| format!("file={},line={line},", property(within(root, file))));
        let title = annotation.rule.map_or_else(|| command.to_owned(), |rule| format!("jlat: {rule}"));
        format!("::{level} {}title={}::{}\n", place.unwrap_or_default(), property(&title), data(&annotation.message))
    };
    annotations.iter().map(line).collect()
}

fn within<'a>(folder: &Path, file: &'a str) -> &'a str {
    Path::new(file).strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or(file)
}

/// The root of the Git repository that holds the script or, failing that, the one that holds the run's working folder.
pub fn repository(script: &str, working_dir: &str) -> Option<PathBuf> {
    let starts = [script, working_dir].map(Path::new).into_iter().filter(|path| path.is_absolute());
    // A job without Git checks out an archive, which has no `.git`.
    let workspace =
        std::env::var_os("GITHUB_WORKSPACE").and_then(|folder| crate::platform::files::real_path(folder).ok());
    let is_root = |folder: &&Path| folder.join(".git").exists() || Some(*folder) == workspace.as_deref();
    starts.flat_map(Path::ancestors).find(is_root).map(Path::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn annotations() -> [Annotation; 3] {
        let finding = Annotation::new(Level::Note, "`f%0A\n::stop-commands::x` is slow".into());
        [
            Annotation { rule: Some("splat-arity"), column: Some(9), ..finding }.at(Some("/repo/a,b::c.jl"), Some(7)),
            Annotation::new(Level::Warning, "elsewhere".into()).at(Some("/repository/d.jl"), Some(2)),
            Annotation::new(Level::Error, "in Base".into()).at(Some("array.jl"), Some(99)),
        ]
    }

    #[test]
    fn a_name_or_a_path_cannot_end_an_annotation_or_start_another() {
        assert_eq!(
            github(&annotations(), "jlat check", "/repo".as_ref()),
            "::notice file=a%2Cb%3A%3Ac.jl,line=7,title=jlat%3A splat-arity::`f%250A\\n::stop-commands::x` is slow\n\
             ::warning file=/repository/d.jl,line=2,title=jlat check::elsewhere\n\
             ::error title=jlat check::in Base\n"
        );
    }

    #[test]
    fn each_concise_line_has_a_place_that_an_editor_can_open() {
        assert_eq!(
            concise(&annotations(), "/repo/test/main.jl", "/repo".as_ref()),
            "a,b::c.jl:7:9: note: `f%0A\\n::stop-commands::x` is slow [splat-arity]\n\
             /repository/d.jl:2:1: warning: elsewhere\n\
             test/main.jl:1:1: error: in Base\n"
        );
    }
}
