//! Makes a profile of what `@jlat` recorded in a session that jlat did not start.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::survey::Survey;
use super::{Program, begin_capture, finish};
use crate::capture::reader::Reader;
use crate::capture::record::{Outcome, Record, Run, Status};
use crate::capture::writer::Writer;

/// Writes a whole profile to `capture`. `parts` are files of records without a header: first the session's own, and
/// then each worker's.
pub fn gather(capture: &Path, run: Run, parts: &[PathBuf], status: Status) -> Result<()> {
    let (main, workers) = parts.split_first().context("there is no recording")?;
    begin_capture(capture, &run)?;
    io::copy(&mut File::open(main)?, &mut File::options().append(true).open(capture)?)?;
    let mut writer = Writer::new(File::options().append(true).open(capture)?);
    writer.append(&Record::Expression)?;
    writer.flush()?;
    let mut at = 0;
    Reader::new(BufReader::new(File::open(capture)?))?.read_available(|record| {
        if let Record::Tick { at: tick, .. } = record {
            at = tick;
        }
        Ok(())
    })?;
    let exit_code = i32::from(status != Status::Ok);
    let outcome = Outcome { at, status, exit_code, cut_at: None };
    let (survey, program) = (Survey::new(capture, &run)?, Program::Script(run.script.clone().into()));
    finish::finish(capture, survey, &run, &program, None, workers, outcome).map(drop)
}
