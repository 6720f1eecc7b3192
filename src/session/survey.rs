//! Reads a capture as it grows, and notes what `finish` needs, so that little is left to read once Julia has exited.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::package_sources::PackageSources;
use super::parts::Files;
use crate::capture::reader::Reader;
use crate::capture::record::{ChildKind, NameId, Record, Run};

/// How far the run got, by the recorder's own records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reached {
    Nothing,
    Script,
    Exit,
}

pub struct Noted {
    pub reached: Reached,
    /// Whether the worker died by a fault of its own.
    pub has_fault: bool,
    pub files: Files,
    /// The paths of the projects and manifests that were in use.
    pub environments: Vec<String>,
    /// The packages that the run precompiled, by name.
    pub precompiled: FxHashMap<String, NameId>,
    pub package_sources: PackageSources,
    names: Vec<String>,
}

pub struct Survey {
    reader: Reader<BufReader<File>>,
    noted: Noted,
    /// Why nothing after some point could be read.
    damage: Option<anyhow::Error>,
}

impl Survey {
    pub fn new(capture: &Path, run: &Run) -> Result<Self> {
        let noted = Noted {
            reached: Reached::Nothing,
            has_fault: false,
            files: Files::default(),
            environments: Vec::new(),
            precompiled: FxHashMap::default(),
            package_sources: PackageSources::new(run.started_unix_ms),
            names: Vec::new(),
        };
        Ok(Self { reader: Reader::new(BufReader::new(File::open(capture)?))?, noted, damage: None })
    }

    /// Takes in what has been written since the last call.
    pub fn catch_up(&mut self) {
        if self.damage.is_none() {
            let read = self.reader.read_available(|record| {
                self.noted.add(record);
                Ok(())
            });
            self.damage = read.err();
        }
    }

    /// All that was noted, and where the last whole chunk ends.
    pub fn finish(mut self) -> (Noted, u64) {
        self.catch_up();
        if let Some(damage) = self.damage {
            tracing::warn!("the end of the profile is lost: {damage:#}");
        }
        (self.noted, self.reader.whole_bytes())
    }
}

impl Noted {
    fn add(&mut self, record: Record) {
        self.files.note(&record, &self.names);
        match record {
            Record::Runtime(_) => self.reached = Reached::Script,
            Record::InstancesListed { .. } => self.reached = Reached::Exit,
            Record::Fault(_) => self.has_fault = true,
            Record::Environment { path } => self.environments.push(path),
            Record::ChildStarted { kind: ChildKind::Precompile { package }, .. } => {
                self.precompiled.extend(self.names.get(package.0 as usize).cloned().map(|name| (name, package)));
            }
            Record::Sought { path, .. } => self.package_sources.add(&path),
            Record::Name(name) => self.names.push(name),
            _ => {}
        }
    }
}
