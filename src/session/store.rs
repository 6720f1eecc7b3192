//! Output folders: where runs are kept, and which one a `PROFILE` argument means.
//!
//! A run in progress writes `partial-*.jlat` and holds a claim on it, so an unclaimed one is from a jlat that was
//! killed.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::Program;
use crate::capture::reader::{self, Reader};
use crate::capture::record::{Record, Status};
use crate::platform::files;

pub const DEFAULT_ROOT: &str = "jlat-out";
const PROFILE: &str = "profile.jlat";
const PREVIOUS: &str = "previous.jlat";
const PARTIAL_PREFIX: &str = "partial-";
const EXTENSION: &str = ".jlat";
/// More than the chunk that holds an `Outcome` can take.
const OUTCOME_CHUNK_BYTES: u64 = 48;

/// `jlat-out/<script stem>`
pub fn default_folder(program: &Program) -> PathBuf {
    let stem = match program {
        _ if program.is_stdin() => Some("stdin".as_ref()),
        Program::Script(script) => script.file_stem().filter(|stem| *stem != "." && *stem != ".."),
        Program::Code(_) => None,
    };
    Path::new(DEFAULT_ROOT).join(stem.unwrap_or("inline".as_ref()))
}

/// `jlat-out/<name>`
pub fn folder_named(name: &str) -> PathBuf {
    Path::new(DEFAULT_ROOT).join(name.replace('/', "_"))
}

/// An output folder that can be written to.
pub struct Store {
    folder: PathBuf,
}

/// The capture of a run in progress. It is deleted if it is dropped unsaved.
pub struct Partial {
    file: NamedTempFile,
    folder: PathBuf,
}

/// The folder's newest profile. No other run can be saved there until this is dropped, so files made from it match it.
pub struct Saved {
    pub profile: PathBuf,
    _folder_lock: File,
}

impl Store {
    /// Refuses an unwritable folder. Call it before any long work.
    pub fn create(folder: &Path) -> Result<Self> {
        let store = Self { folder: folder.to_owned() };
        store.begin()?;
        Ok(store)
    }

    pub fn begin(&self) -> Result<Partial> {
        let create = || {
            fs::create_dir_all(&self.folder)?;
            let file = files::lasting_temporary().prefix(PARTIAL_PREFIX).suffix(EXTENSION).tempfile_in(&self.folder)?;
            files::claim(file.as_file())?;
            io::Result::Ok(Partial { file, folder: self.folder.clone() })
        };
        create().with_context(|| {
            format!("cannot write to the output folder {} (choose another with `-o DIR`)", self.folder.display())
        })
    }
}

impl Partial {
    /// The `capture` to give to `record`.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Makes this run the folder's `profile.jlat`.
    pub fn save(mut self) -> Result<Saved> {
        // If saving fails, the partial file stays, and can be opened like that of a killed run.
        self.file.disable_cleanup(true);
        let save = || {
            let folder_lock = File::create(self.folder.join(".lock"))?;
            folder_lock.lock()?;
            for capture in abandoned(&self.folder).into_iter().chain([self.path().to_owned()]) {
                promote(&capture, &self.folder)?;
            }
            io::Result::Ok(Saved { profile: self.folder.join(PROFILE), _folder_lock: folder_lock })
        };
        save().with_context(|| format!("cannot save the profile in {}", self.folder.display()))
    }
}

/// Renames `capture` to `profile.jlat`. The run before becomes `previous.jlat`, unless it failed and would displace one
/// that did not.
fn promote(capture: &Path, folder: &Path) -> io::Result<()> {
    let (profile, previous) = (folder.join(PROFILE), folder.join(PREVIOUS));
    if profile.is_file() && (succeeded(&profile) || !succeeded(&previous)) {
        fs::rename(&profile, previous)?;
    }
    fs::rename(capture, profile)
}

/// Whether the run ended well. Only the file's tail is read, at each place where the outcome's chunk could start,
/// because reading a whole profile would slow every run.
fn succeeded(capture: &Path) -> bool {
    let mut tail = Vec::new();
    let _ = File::open(capture).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(OUTCOME_CHUNK_BYTES)))?;
        file.read_to_end(&mut tail)
    });
    let header = reader::header();
    let mut succeeded = false;
    for start in 0..tail.len() {
        let _ = Reader::new(header.chain(&tail[start..])).and_then(|mut reader| {
            reader.read_available(|record| {
                succeeded |= matches!(record, Record::Outcome(outcome) if outcome.status == Status::Ok);
                Ok(())
            })
        });
    }
    succeeded
}

/// The captures of killed runs, oldest first. An empty file is skipped, since its run may not have claimed it yet.
fn abandoned(folder: &Path) -> Vec<PathBuf> {
    let is_partial = |name: &str| name.starts_with(PARTIAL_PREFIX) && name.ends_with(EXTENSION);
    let mut captures: Vec<_> = entries(folder)
        .filter(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_partial))
        .filter(|path| fs::metadata(path).is_ok_and(|file| file.len() > 0))
        .filter(|path| files::is_abandoned(path))
        .collect();
    captures.sort_by_cached_key(|path| modified(path));
    captures
}

/// Whether a file's name is that of a capture whose run is over.
pub fn is_saved(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(EXTENSION) && !name.starts_with(PARTIAL_PREFIX)
}

/// The capture that a `PROFILE` argument means: a file, a folder's newest run, or the newest under `jlat-out/`.
pub fn resolve(argument: Option<&Path>) -> Result<PathBuf> {
    let folder = argument.unwrap_or(Path::new(DEFAULT_ROOT));
    if argument.is_some() {
        let kind = fs::metadata(folder).with_context(|| format!("cannot open the profile {}", folder.display()))?;
        if !kind.is_dir() {
            return Ok(folder.to_owned());
        }
    }
    let in_subfolders = || entries(folder).filter_map(|subfolder| newest_in(&subfolder));
    let newest = match argument {
        Some(_) => newest_in(folder).or_else(|| newest(in_subfolders())),
        None => newest(in_subfolders().chain(newest_in(folder))),
    };
    newest.with_context(|| format!("there is no profile in {}/; make one with `jlat profile SCRIPT`", folder.display()))
}

/// The run to compare a capture from [`resolve`] with.
pub fn run_before(capture: &Path) -> Result<PathBuf> {
    let (profile, previous) = (capture.with_file_name(PROFILE), capture.with_file_name(PREVIOUS));
    let before = if capture != profile && profile.is_file() { profile } else { previous };
    before.is_file().then_some(before).with_context(|| {
        format!("there is no run before {}; profile the script again after changing it", capture.display())
    })
}

fn newest_in(folder: &Path) -> Option<PathBuf> {
    newest([folder.join(PROFILE)].into_iter().filter(|profile| profile.is_file()).chain(abandoned(folder)))
}

fn newest(captures: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    captures.max_by_key(|capture| modified(capture))
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::time::Duration;

    use super::*;
    use crate::capture::record::Outcome;
    use crate::capture::writer::Writer;

    /// A run that is told apart by `number`, and was last written `number` seconds after the epoch.
    fn run(folder: &Path, number: u64, status: Status) -> Partial {
        let partial = Store::create(folder).unwrap().begin().unwrap();
        let mut file = partial.file.as_file();
        file.write_all(&reader::header()).unwrap();
        let mut writer = Writer::new(file);
        let widest = Outcome { at: u64::MAX, status, exit_code: i32::MIN, cut_at: Some(u64::MAX) };
        writer.append(&Record::Outcome(widest)).and_then(|()| writer.flush()).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(number)).unwrap();
        partial
    }

    fn number(capture: &Path) -> Option<u64> {
        Some(modified(capture)?.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs())
    }

    #[test]
    fn a_failed_run_never_displaces_a_good_one() {
        use Status::{Crashed, Error, Ok, Timeout};
        let folder = tempfile::tempdir().unwrap();
        let previous =
            [Error, Error, Ok, Timeout, Crashed, Error, Ok, Ok].into_iter().zip(1..).map(|(status, run_number)| {
                let saved = run(folder.path(), run_number, status).save().unwrap();
                assert_eq!(number(&saved.profile), Some(run_number));
                run_before(&saved.profile).ok().and_then(|before| number(&before)).unwrap_or(0)
            });
        assert_eq!(previous.collect::<Vec<_>>(), [0, 1, 2, 3, 3, 3, 3, 7]);
    }

    #[test]
    fn a_folder_means_its_newest_run_that_is_not_still_going() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("a");
        let resolved = |argument: &Path| number(&resolve(Some(argument)).unwrap());
        assert!(resolve(Some(root.path())).unwrap_err().to_string().contains("jlat profile"));
        run(&folder, 1, Status::Ok).save().unwrap();
        run(&root.path().join("b"), 2, Status::Ok).save().unwrap();

        let live = run(&folder, 3, Status::Crashed);
        assert_eq!((resolved(&folder), resolved(root.path())), (Some(1), Some(2)));

        let killed = live.file.into_temp_path();
        assert_eq!((resolved(&folder), resolved(root.path())), (Some(3), Some(3)));
        assert_eq!(number(&run_before(&killed).unwrap()), Some(1));
        assert_eq!(resolved(&folder.join(PROFILE)), Some(1));
    }
}
