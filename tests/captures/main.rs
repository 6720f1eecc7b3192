//! The findings of real profiles against snapshots, so that a change in diagnosis shows in review without Julia.
//!
//! `JLAT_UPDATE_SNAPSHOTS=1 cargo test --test captures` writes the snapshots again. `store.rs` adds a profile.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use jlat::{Format, Profile};
use tempfile::NamedTempFile;

fn captures() -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/captures")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let found: Vec<PathBuf> = paths.filter(|path| path.to_string_lossy().ends_with(".jlat.gz")).collect();
    assert!(!found.is_empty());
    found
}

fn unpacked(capture: &Path) -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(".jlat").unwrap();
    std::io::copy(&mut GzDecoder::new(File::open(capture).unwrap()), &mut file).unwrap();
    file
}

#[test]
fn each_stored_profile_gives_the_report_of_its_snapshot() {
    for capture in captures() {
        let profile = Profile::open(unpacked(&capture)).unwrap();
        let report = profile.diagnose().unwrap().render(Format::Text).unwrap();
        let snapshot = capture.with_extension("").with_extension("txt");
        if std::env::var_os("JLAT_UPDATE_SNAPSHOTS").is_some() {
            fs::write(&snapshot, &report).unwrap();
        }
        let stored = fs::read_to_string(&snapshot).unwrap().replace("\r\n", "\n");
        let changes = similar::TextDiff::from_lines(&stored, &report).unified_diff().to_string();
        assert!(changes.is_empty(), "{} differs:\n{changes}", snapshot.display());
    }
}

#[test]
fn no_stored_profile_names_a_machines_folders() {
    for capture in captures() {
        let text = String::from_utf8_lossy(&fs::read(unpacked(&capture)).unwrap()).into_owned();
        for folder in ["/home/", "/root/", "/Users/", "/opt/", "/tmp/"] {
            assert!(!text.contains(folder), "{} names {folder}", capture.display());
        }
    }
}
