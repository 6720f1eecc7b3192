//! Sets a run up so that Julia reads rewritten texts while the user's files stay as they are.
//!
//! A file that Julia parses is overlaid. A package under development is precompiled by another process, so Julia
//! finds a copy of it first.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::texts::Texts;
use crate::experiments::Runner;
use crate::experiments::copies::{Copies, project_in};
use crate::experiments::overlay::overlaid;
use crate::experiments::rerun::Rerun;
use crate::model::Profile;
use crate::session::Request;

pub struct Stage {
    pub request: Request,
    copies: Copies,
    _folder: TempDir,
}

impl Stage {
    /// `earlier` is the run in which the texts were found.
    pub fn new(runner: &Runner, request: &Request, texts: &Texts, earlier: Option<&Profile>) -> Result<Self> {
        let folder = tempfile::tempdir_in(runner.scratch()).context("cannot make a folder for the rewrite")?;
        let (precompiled, parsed): (Vec<_>, Vec<_>) = texts.0.iter().partition(|(_, text)| text.is_precompiled);
        let parsed = parsed.iter().map(|(path, text)| (&path[..], &text.rewritten[..]));
        let mut request = overlaid(request, parsed, folder.path())?;
        let edits: Vec<_> = precompiled.iter().map(|(path, it)| (PathBuf::from(path), it.rewritten.clone())).collect();
        let mut projects: Vec<_> = edits.iter().filter_map(|(path, _)| path.ancestors().find_map(project_in)).collect();
        projects.sort();
        projects.dedup();
        let copies = match earlier.filter(|_| !projects.is_empty()) {
            Some(profile) => Copies::new(&projects, &edits, folder.path(), &Rerun::of(profile)?, &runner.children)?,
            None => Copies::default(),
        };
        request.env.extend(copies.env.clone());
        Ok(Self { request, copies, _folder: folder })
    }

    pub fn precompiles(&self) -> bool {
        !self.copies.is_empty()
    }

    /// The user's file that a path in a run on this stage stands for.
    pub fn users_path(&self, path: &str) -> String {
        self.copies.users_path(Path::new(path)).display().to_string()
    }

    /// The path of a rewritten file for which the run read some other text, if there is one.
    pub fn missed(&self, texts: &Texts, profile: &Profile) -> Option<String> {
        profile.user_files().into_iter().find_map(|file| {
            let path = self.users_path(&profile[file]);
            (profile.source(file)? != texts.0.get(&path)?.rewritten).then_some(path)
        })
    }
}
