//! Decides from its path whether a source file is the user's, a package's or Base's. That needs the disk, so it is done
//! as the run ends and not when the profile is read.

use std::path::{Path, PathBuf};

use crate::capture::record::{Owner, Run};

pub struct Ownership {
    script: String,
    /// `share/julia` of the Julia that ran.
    julia_tree: PathBuf,
}

impl Ownership {
    pub fn new(run: &Run) -> Self {
        let julia_tree = Path::new(&run.julia_bindir).with_file_name("share").join("julia");
        Self { script: run.script.clone(), julia_tree }
    }

    /// A file that the run parsed is the user's wherever it lies, as an installed package's tests are, unless it is in
    /// that package's `src` or `ext`.
    pub fn of(&self, file: &str, was_parsed: bool) -> Owner {
        let path = Path::new(file);
        let package = path.ancestors().find(|folder| is_installed_package(folder));
        let is_package_code =
            package.is_some_and(|root| ["src", "ext"].iter().any(|it| path.starts_with(root.join(it))));
        match () {
            _ if file == self.script || (was_parsed && !is_package_code) => Owner::User,
            // Julia names its own files by relative paths.
            _ if !path.is_absolute() => Owner::Base,
            // A file that does not exist is a standard library's, whose path is from the machine that built Julia.
            _ if self.is_installed(path) || !path.exists() => Owner::Package,
            _ => Owner::User,
        }
    }

    /// Whether the file is part of Julia or of an installed package.
    pub fn is_installed(&self, path: &Path) -> bool {
        // conda makes Julia's own tree the depot, so that is where its `dev` folder lies.
        let is_julias = path.starts_with(&self.julia_tree) && !path.starts_with(self.julia_tree.join("dev"));
        is_julias || path.ancestors().any(is_installed_package)
    }
}

/// `DEPOT/packages/NAME/SLUG`, as opposed to a folder in a repository that keeps its own code under `packages`.
fn is_installed_package(folder: &Path) -> bool {
    let slug = folder.file_name().unwrap_or_default().as_encoded_bytes();
    slug.len() == 5
        && slug.iter().all(u8::is_ascii_alphanumeric)
        && folder.ancestors().nth(2).is_some_and(|packages| packages.ends_with("packages"))
        && folder.join("src").is_dir()
}
