//! Reads a capture into a `Profile`, through the decoder of its format version.

mod format_1;
mod sharing;

use std::io::Read;

use anyhow::Result;

use super::{Builder, Node, Profile};
use crate::capture::reader::Reader;

/// A capture that is being read, and may still be growing.
pub struct Reading<R> {
    reader: Reader<R>,
    /// Format 1 is the only one, and `Reader` refuses every other version.
    decoder: format_1::Decoder,
    builder: Builder,
}

impl<R: Read> Reading<R> {
    pub fn new(source: R) -> Result<Self> {
        Ok(Self { reader: Reader::new(source)?, decoder: format_1::Decoder::default(), builder: Builder::default() })
    }

    /// Takes in all that has been written since the last call.
    pub fn catch_up(&mut self) -> Result<()> {
        self.reader.read_available(|record| self.decoder.decode(record, &mut self.builder))
    }

    /// The tables so far. The profile has no nodes until `finish`.
    pub fn profile(&self) -> &Profile {
        self.builder.profile()
    }

    /// The open spans, outermost first, of the task whose innermost open span began most recently.
    pub fn in_progress(&self) -> impl DoubleEndedIterator<Item = &Node> {
        self.builder.in_progress()
    }

    pub fn finish(mut self) -> Result<Profile> {
        self.catch_up()?;
        self.decoder.finish(&mut self.builder)?;
        Ok(Profile { cut_bytes: self.reader.cut_bytes(), ..self.builder.finish()? })
    }
}
