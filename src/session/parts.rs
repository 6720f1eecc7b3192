//! The records of other processes, which join a capture when the run is over.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::capture::reader::{self, Reader};
use crate::capture::record::{NameId, Record};

/// The source files that records name.
#[derive(Default)]
pub struct Files {
    /// The files that methods are defined in.
    pub defining: BTreeSet<String>,
    /// The files that call stacks pass through.
    pub called: BTreeSet<String>,
    /// The files whose text is in the records.
    pub parsed: BTreeSet<String>,
}

impl Files {
    /// Adds the file that `record` names. `names` are the `Name` records of the same process so far.
    pub fn note(&mut self, record: &Record, names: &[String]) {
        let path = |file: NameId| names.get(file.0 as usize);
        let (files, path) = match record {
            Record::Method(method) => (&mut self.defining, path(method.location.file)),
            Record::Frame(frame) => (&mut self.called, frame.location.and_then(|location| path(location.file))),
            Record::Source { path, .. } => (&mut self.parsed, Some(path)),
            _ => return,
        };
        if let Some(path) = path.filter(|path| !files.contains(*path)) {
            files.insert(path.clone());
        }
    }
}

/// One process's chunks, without a header. The process may have been killed in the middle of one, or still be running.
pub struct Part {
    path: PathBuf,
    whole_bytes: u64,
}

impl Part {
    pub fn read(path: &Path, files: &mut Files) -> Result<Self> {
        let (header, mut names) = (reader::header(), Vec::new());
        let mut reader = Reader::new(header.chain(BufReader::new(File::open(path)?)))?;
        let read = reader.read_available(|record| {
            files.note(&record, &names);
            if let Record::Name(name) = record {
                names.push(name);
            }
            Ok(())
        });
        if let Err(damage) = read {
            tracing::warn!("the end of a child process's records is lost: {damage:#}");
        }
        Ok(Self { path: path.to_owned(), whole_bytes: reader.whole_bytes() - header.len() as u64 })
    }

    pub fn append_to(&self, mut capture: impl Write) -> io::Result<()> {
        io::copy(&mut File::open(&self.path)?.take(self.whole_bytes), &mut capture).map(drop)
    }
}
