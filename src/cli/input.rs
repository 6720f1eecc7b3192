//! The `PROFILE` argument of the commands that read one.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueHint;

use super::output;
use crate::analysis::Analysis;
use crate::model::Profile;
use crate::rules::{self, Diagnosis, Settings};
use crate::session::store;
use crate::views::format::bytes;

// The commands that read a profile flatten this in. This is no doc comment, since clap would take one as help text.
#[derive(Debug, Clone, clap::Args)]
pub struct ProfileArg {
    /// An output folder or a .jlat file [default: the newest run under jlat-out/]
    #[arg(value_name = "PROFILE", value_hint = ValueHint::AnyPath)]
    pub profile: Option<PathBuf>,
}

impl ProfileArg {
    /// The `.jlat` file that the argument means.
    pub fn path(&self) -> Result<PathBuf> {
        store::resolve(self.profile.as_deref())
    }

    /// The profile is never freed, since the process ends with the command, and freeing it takes long.
    pub fn open(&self) -> Result<&'static Profile> {
        Ok(Box::leak(Box::new(open(&self.path()?)?)))
    }
}

/// Opens a `.jlat` file, and warns if its end is missing.
pub fn open(path: &Path) -> Result<Profile> {
    let profile = Profile::open(path)?;
    if profile.cut_bytes > 0 {
        let (path, dropped) = (path.display(), bytes(profile.cut_bytes));
        output::print_warning(format_args!("{path} ends in the middle of a record; its last {dropped} are left out"));
    }
    Ok(profile)
}

/// The `jlat.toml` that applies to a profile's script.
pub fn settings(profile: &Profile) -> Result<Settings> {
    Settings::for_script(Path::new(&profile.run.script))
}

/// The findings under the user's settings.
pub fn diagnose(analysis: &Analysis) -> Result<Diagnosis> {
    Ok(rules::diagnose(analysis, &settings(analysis.profile)?))
}

/// ` (did you mean `a` or `b`?)`, from the functions that the run compiled, or nothing.
pub fn similar_names(analysis: &Analysis, name: &str) -> String {
    let functions = analysis.functions();
    let mut names: Vec<&str> = functions.iter().map(|function| function.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    match similar::get_close_matches(name, &names, 3, 0.7)[..] {
        [] => String::new(),
        ref close => format!(" (did you mean `{}`?)", close.join("` or `")),
    }
}
