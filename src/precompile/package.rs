//! Finds the package under development that a run used, and works out where its directives go.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::analysis::Analysis;
use crate::experiments::children::Children;
use crate::experiments::copies::project_in;
use crate::experiments::rerun::{Rerun, fields, succeed};
use crate::model::Owner;
use crate::session::Ownership;
use crate::syntax::{Call, Kind, Parsed, span};

/// Every file of directives that jlat writes holds this text, by which jlat knows the file again.
pub const MARK: &str = "`jlat precompile`";

pub struct Package {
    pub name: String,
    /// The file that holds its module.
    pub entry: PathBuf,
    pub project: PathBuf,
}

impl Package {
    /// The one among `wanted` that is under development. If none is named, any that the run loaded will do.
    pub fn find(rerun: &Rerun, analysis: &Analysis, wanted: &[String], children: &Children) -> Result<Self> {
        let mut command = rerun.code(include_str!("../../julia/precompile/locate.jl"));
        match wanted {
            [] => command.args(analysis.packages().iter().map(|package| package.name)),
            _ => command.args(wanted),
        };
        let located = fields(&succeed(children, command, "looking for the package")?);
        let ownership = Ownership::new(&rerun.profile.run);
        let developed: Vec<_> =
            located.chunks_exact(2).filter(|it| ownership.of(&it[1], false) == Owner::User).collect();
        let (name, entry) = match developed[..] {
            [only] => (only[0].clone(), PathBuf::from(&only[1])),
            [] => bail!(
                "{} under development in the script's project, and installed packages must stay as they are\n\
                 Add yours with `Pkg.develop`, and profile again.",
                if wanted.is_empty() {
                    "the run loaded no package that is".into()
                } else {
                    wanted.join(" or ") + " is not"
                }
            ),
            _ => {
                let names: Vec<&str> = developed.iter().map(|it| it[0].as_str()).collect();
                bail!("several packages are under development ({}); choose one with `--package`", names.join(", "))
            }
        };
        let root = entry.ancestors().nth(2).unwrap_or(&entry);
        let project = project_in(root).with_context(|| format!("{name} needs a Project.toml in {}", root.display()))?;
        Ok(Self { name, entry, project })
    }

    fn sources(&self) -> Vec<(PathBuf, String)> {
        sources_in(&self.entry.with_file_name(""))
    }

    /// Where its directives go, and the text that jlat wrote there earlier, if it did.
    pub fn directives_file(&self) -> Result<(PathBuf, Option<String>)> {
        let module = format!("module {}Directives", self.name);
        let is_jlats = |text: &str| text.contains(MARK) && text.lines().any(|line| line == module);
        if let Some((path, text)) = self.sources().into_iter().find(|(_, text)| is_jlats(text)) {
            return Ok((path, Some(text)));
        }
        let path = self.entry.with_file_name(format!("precompile_{}.jl", self.name));
        if path.exists() {
            bail!("{} was not written by jlat; give it another name", path.display());
        }
        Ok((path, None))
    }

    /// The text of `entry` with an `include` of the file beside it, or `None` if the package includes that already.
    pub fn entry_including(&self, file: &Path) -> Result<Option<String>> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if self.sources().iter().any(|(_, text)| includes(text, &name)) {
            return Ok(None);
        }
        let text = fs::read_to_string(&self.entry).with_context(|| format!("cannot read {}", self.entry.display()))?;
        let edited = with_include(&text, &name).with_context(|| {
            format!("cannot find the end of the module in {}; put `include({name:?})` there", self.entry.display())
        })?;
        Ok(Some(edited))
    }
}

/// The Julia files directly in a folder, with their texts.
pub fn sources_in(folder: &Path) -> Vec<(PathBuf, String)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let julia = files.filter(|path| path.extension().is_some_and(|extension| extension == "jl"));
    let mut sources: Vec<_> = julia.filter_map(|path| Some((path.clone(), fs::read_to_string(path).ok()?))).collect();
    sources.sort();
    sources
}

fn includes(text: &str, name: &str) -> bool {
    let quoted = format!("\"{name}\"");
    let is_it = |call: Call| call.name == "include" && call.node.to_string().contains(&quoted);
    let parsed = text.contains(&quoted).then(|| Parsed::new(text)).flatten();
    parsed.is_some_and(|parsed| parsed.root.descendants().filter_map(|node| Call::of(&node)).any(is_it))
}

/// The directives come last, so that every method is defined before they run.
fn with_include(text: &str, name: &str) -> Option<String> {
    let module = Parsed::new(text)?.root.descendants().find(|node| node.kind() == Kind::MODULE_DEF)?;
    let before = text.get(..span(&module).end)?.trim_end().strip_suffix("end")?;
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if before.trim_end().len() + 2 * newline.len() <= before.len() { newline } else { "" };
    let start = if before.ends_with('\n') { "" } else { newline };
    Some(format!("{before}{start}include(\"{name}\"){newline}{gap}{}", &text[before.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_include_goes_before_the_end_of_the_outer_module() {
        let edited = |text| with_include(text, "p.jl");
        assert_eq!(
            edited("\u{feff}\"Doc.\"\r\nmodule É\r\nmodule B end\r\n\r\nend # the end\r\n").unwrap(),
            "\u{feff}\"Doc.\"\r\nmodule É\r\nmodule B end\r\n\r\ninclude(\"p.jl\")\r\n\r\nend # the end\r\n"
        );
        assert_eq!(edited("module A f() = 1 end").unwrap(), "module A f() = 1 \ninclude(\"p.jl\")\nend");
        assert_eq!(edited("f() = 1"), None);
    }

    #[test]
    fn an_include_in_a_comment_is_none() {
        assert!(includes("x && include(joinpath(@__DIR__, \"p.jl\"))", "p.jl"));
        assert!(!includes("# include(\"p.jl\")\ninclude(\"q.jl\")", "p.jl"));
    }
}
