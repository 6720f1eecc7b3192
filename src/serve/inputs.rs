//! Which of the user's files one run has read, and whether any has been saved since.
//!
//! A script may write a file and then include it. If that counted as a save, each run would start the next.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::watched::{WatchList, is_julia_file, julia_files_in};
use crate::model::{FileStamp, Profile};
use crate::session::Ownership;

/// The number of data files is limited, since each is polled ten times a second.
const MAX_DATA_FILES: usize = 200;
const PROJECT_FILES: [&str; 2] = ["JuliaProject.toml", "Project.toml"];

#[derive(Default)]
pub struct Inputs {
    files: BTreeMap<PathBuf, ReadFile>,
    /// The `src` and `ext` folders of the packages under development.
    package_folders: BTreeSet<PathBuf>,
    /// What the script has opened for writing.
    outputs: BTreeSet<PathBuf>,
    /// How much of the profile's list of sought files has been taken in.
    sought_count: usize,
    data_count: usize,
    started_unix_ms: u64,
}

struct ReadFile {
    /// The version of the file that the run read, or `None` if it was missing.
    stamp: Option<FileStamp>,
    kind: InputKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum InputKind {
    /// Code that is running, so a save makes the run stale at once.
    Running,
    /// Code or an environment that the script may yet replace through a child process, and read again.
    Unsettled,
    /// Any other file. A script can change it in ways that jlat does not see, so only a save between runs counts.
    Data,
}

impl Inputs {
    /// Notes the script's present version, so it must be called just before the run starts.
    pub fn new(script: &Path) -> Self {
        let files = [(script.to_owned(), ReadFile { stamp: FileStamp::of(script), kind: InputKind::Running })].into();
        Self { files, ..Self::default() }
    }

    /// Takes in what a growing profile has gained since the last call.
    pub fn learn(&mut self, profile: &Profile) {
        let ownership = Ownership::new(&profile.run);
        self.started_unix_ms = profile.run.started_unix_ms;
        self.outputs.extend(profile.outputs.iter().map(|path| normalized(path)));
        for (path, stamp) in profile.sought.iter().skip(self.sought_count) {
            let path = normalized(path);
            if let Some(kind) = kind_of(&path, profile).filter(|_| !ownership.is_installed(&path)) {
                self.add(path, ReadFile { stamp: *stamp, kind });
            }
        }
        self.sought_count = profile.sought.len();
        // The guest does not record which files are opened, so the files that ran and those in the error count too.
        let ran = profile.user_files().into_iter().map(|file| &profile[file]);
        for path in ran.chain(profile.error.iter().flat_map(|error| files_named_in(error))).map(normalized) {
            if !path.is_absolute() || ownership.is_installed(&path) {
                continue;
            }
            if let Some(kind) = kind_of(&path, profile).filter(|_| !self.files.contains_key(&path)) {
                self.add_package_of(&path);
                self.files.entry(path.clone()).or_insert(ReadFile { stamp: FileStamp::of(&path), kind });
            }
            let is_older = |stamp: FileStamp| stamp.changed_unix_ms < profile.run.started_unix_ms;
            if let Some(input) = self.files.get_mut(&path).filter(|input| input.stamp.is_some_and(is_older)) {
                input.kind = InputKind::Running;
            }
        }
    }

    fn add(&mut self, path: PathBuf, input: ReadFile) {
        match self.files.get_mut(&path) {
            Some(known) if known.kind == InputKind::Running => {}
            Some(known) => known.stamp = input.stamp,
            None if input.kind == InputKind::Data && self.data_count == MAX_DATA_FILES => {}
            None => {
                self.data_count += usize::from(input.kind == InputKind::Data);
                self.files.insert(path.clone(), input);
                self.add_package_of(&path);
            }
        }
    }

    /// Adds every source file of the package that holds `file`. The profile may not name them all, since they are read
    /// by the child process that precompiles the package.
    fn add_package_of(&mut self, file: &Path) {
        let Some(root) = package_of(file).filter(|_| is_julia_file(file)) else { return };
        let is_older = |stamp: &FileStamp| stamp.changed_unix_ms <= self.started_unix_ms;
        let is_made_by_run =
            !PROJECT_FILES.iter().filter_map(|name| FileStamp::of(&root.join(name))).any(|it| is_older(&it));
        for folder in ["src", "ext"].map(|name| root.join(name)) {
            if self.package_folders.insert(folder.clone()) {
                for path in julia_files_in(&folder) {
                    // The run may have read an earlier version of a file that is newer than the run.
                    let stamp = FileStamp::of(&path).filter(|stamp| is_made_by_run || is_older(stamp));
                    self.files.entry(path).or_insert(ReadFile { stamp, kind: InputKind::Running }).kind =
                        InputKind::Running;
                }
            }
        }
    }

    /// The files of running code that have changed, whoever changed them.
    pub fn changed(&self) -> Vec<PathBuf> {
        let running = self.files.iter().filter(|(_, input)| input.kind == InputKind::Running);
        running.filter(|(path, input)| FileStamp::of(path) != input.stamp).map(|(path, _)| path.clone()).collect()
    }

    pub fn is_output(&self, path: &Path) -> bool {
        self.outputs.contains(path)
    }

    /// The files to watch once the run is over. One that was saved during the run shows as changed at once. After a
    /// failure the packages' folders are watched too, since the cure may be a new file.
    pub fn into_watched(self, has_failed: bool) -> WatchList {
        let mut watched = WatchList::default();
        for (path, ReadFile { stamp, kind }) in self.files {
            let is_forgiven = kind == InputKind::Data || self.outputs.contains(&path);
            let stamp = if is_forgiven { FileStamp::of(&path) } else { stamp };
            watched.add(path, stamp);
        }
        for folder in self.package_folders.into_iter().filter(|_| has_failed) {
            let written = julia_files_in(&folder).into_iter().filter(|path| self.outputs.contains(path));
            written.for_each(|path| watched.add(path.clone(), FileStamp::of(&path)));
            watched.add_folder(folder);
        }
        watched
    }
}

/// The paths in Julia's error: the file that could not be opened, and those whose statements were under way.
fn files_named_in(error: &str) -> impl Iterator<Item = &str> {
    error.lines().filter_map(|line| {
        let unopened = || Some(line.split_once("opening file \"")?.1.rsplit_once('"')?.0);
        unopened().or_else(|| Some(line.strip_prefix("in expression starting at ")?.rsplit_once(':')?.0))
    })
}

/// Returns `None` for a file that the user does not edit, such as the system's or a depot's.
fn kind_of(path: &Path, profile: &Profile) -> Option<InputKind> {
    // Every run reads the `startup.jl` that comes with Julia.
    if path.starts_with(Path::new(&profile.run.julia_bindir).with_file_name("etc").join("julia")) {
        return None;
    }
    let name = path.file_name()?.to_str()?;
    let is_environment =
        name.ends_with(".toml") && ["Project", "Manifest", "Preferences"].iter().any(|it| name.contains(it));
    if is_julia_file(path) || is_environment {
        return Some(InputKind::Unsettled);
    }
    let homes = [Path::new(&profile.run.working_dir), Path::new(&profile.run.script).parent()?];
    let is_visible = |within: &Path| within.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."));
    let is_near = homes.iter().any(|home| home.parent().is_some() && path.strip_prefix(home).is_ok_and(is_visible));
    (is_near && !path.to_string_lossy().contains("/compiled/v1.")).then_some(InputKind::Data)
}

/// The folder of the package whose `src` holds a file.
fn package_of(file: &Path) -> Option<&Path> {
    let is_package = |root: &&Path| {
        let entry = Path::new("src").join(root.file_name().unwrap_or_default()).with_extension("jl");
        let project = |name| std::fs::read_to_string(root.join(name)).ok()?.parse::<toml::Table>().ok();
        let mut projects = PROJECT_FILES.into_iter().filter_map(project);
        root.join(entry).is_file() || projects.any(|project| project.contains_key("name"))
    };
    file.ancestors().filter(|folder| folder.ends_with("src")).filter_map(Path::parent).find(is_package)
}

/// Like Julia's `normpath`, it resolves `..` and no links.
fn normalized(path: &str) -> PathBuf {
    Path::new(path).components().fold(PathBuf::new(), |mut path, component| {
        if component == Component::ParentDir {
            _ = path.pop()
        } else {
            path.push(component)
        }
        path
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    struct Folder(tempfile::TempDir, Profile);

    impl Folder {
        fn with(names: &[&str]) -> (Self, Inputs) {
            let mut folder = Self(tempfile::Builder::new().prefix("work").tempdir().unwrap(), Profile::default());
            names.iter().for_each(|name| folder.save(name));
            (folder.1.run.script, folder.1.run.working_dir) = (folder.path("main.jl"), folder.path(""));
            folder.1.run.started_unix_ms =
                FileStamp::of(folder.path(names[names.len() - 1]).as_ref()).unwrap().changed_unix_ms;
            folder.1.run.julia_bindir = folder.path("julia/bin");
            let inputs = Inputs::new(folder.1.run.script.as_ref());
            (folder, inputs)
        }

        fn path(&self, name: &str) -> String {
            self.0.path().join(name).display().to_string()
        }

        /// Makes the file longer, so that the save shows however coarse the file system's clock is.
        fn save(&self, name: &str) {
            let path = self.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + "#").unwrap();
        }

        fn seek(&mut self, names: &[&str], inputs: &mut Inputs) {
            for path in Vec::from_iter(names.iter().map(|name| self.path(name))) {
                self.1.sought.push((path.clone(), FileStamp::of(path.as_ref())));
            }
            inputs.learn(&self.1);
        }
    }

    #[test]
    fn looking_for_a_package_brings_in_all_its_files_and_a_save_makes_the_run_stale() {
        let package = ["A/Project.toml", "A/src/A.jl", "A/src/deep/b.jl", "A/ext/E.jl", "A/src/.#A.jl", "A/test/t.jl"];
        let (mut folder, mut inputs) = Folder::with(&package);
        folder.seek(&["A/src/A.jl"], &mut inputs);
        package.iter().for_each(|name| folder.save(name));
        assert_eq!(
            inputs.changed(),
            ["A/ext/E.jl", "A/src/A.jl", "A/src/deep/b.jl"].map(|it| PathBuf::from(folder.path(it)))
        );
        assert!(inputs.into_watched(false).changed());
    }

    #[test]
    fn what_the_script_writes_itself_or_through_a_child_is_no_save() {
        let (mut folder, mut inputs) = Folder::with(&["main.jl", "state.csv", "own.jl"]);
        folder.seek(&["childs.jl", "state.csv", "own.jl"], &mut inputs);
        ["childs.jl", "state.csv", "own.jl"].iter().for_each(|name| folder.save(name));
        folder.1.outputs.insert(folder.path("sub/../own.jl"));
        assert!(inputs.changed().is_empty());
        folder.seek(&["childs.jl"], &mut inputs);
        let mut watched = inputs.into_watched(false);
        assert_eq!((watched.changed(), watched.count()), (false, 4));
        folder.save("state.csv");
        assert!(watched.changed());
    }

    #[test]
    fn a_missing_file_is_awaited_and_so_is_any_new_file_of_a_package_that_failed() {
        let (mut folder, mut inputs) = Folder::with(&["A/src/A.jl"]);
        folder.seek(&["missing.jl", "A/src/A.jl"], &mut inputs);
        let mut watched = inputs.into_watched(true);
        for name in ["missing.jl", "A/src/new.jl"] {
            assert!(!watched.changed());
            folder.save(name);
            assert!(watched.changed(), "{name}");
        }
    }

    #[test]
    fn without_records_of_reading_the_error_names_what_to_await() {
        let (mut folder, mut inputs) = Folder::with(&["A/src/A.jl", "A/src/b.jl"]);
        let [missing, entry] = ["missing.jl", "A/src/A.jl"].map(|name| folder.path(name));
        folder.1.error = Some(format!("ERROR: opening file \"{missing}\": gone\nin expression starting at {entry}:2"));
        inputs.learn(&folder.1);
        let mut watched = inputs.into_watched(true);
        for name in ["missing.jl", "A/src/b.jl"] {
            assert!(!watched.changed());
            folder.save(name);
            assert!(watched.changed(), "{name}");
        }
    }

    #[test]
    fn a_save_counts_even_if_it_came_before_jlat_heard_of_the_package() {
        let (mut folder, mut inputs) = Folder::with(&["A/src/A.jl", "A/src/b.jl", "A/Project.toml"]);
        while FileStamp::of(folder.path("A/src/b.jl").as_ref()).unwrap().changed_unix_ms <= folder.1.run.started_unix_ms
        {
            folder.save("A/src/b.jl");
        }
        folder.seek(&["A/src/A.jl"], &mut inputs);
        assert_eq!(inputs.changed(), [PathBuf::from(folder.path("A/src/b.jl"))]);
    }

    #[test]
    fn julias_files_and_a_depots_are_not_watched() {
        let names = [
            "julia/share/julia/base/a.jl",
            "julia/etc/julia/startup.jl",
            "d/packages/C/x7Kq2/src/C.jl",
            "d/compiled/v1.12/C/x.ji",
            ".julia/logs/a.toml",
        ];
        let (mut folder, mut inputs) = Folder::with(&names);
        folder.seek(&names, &mut inputs);
        assert_eq!(inputs.into_watched(false).count(), 0);
    }
}
