//! Appends records to a capture, in checksummed chunks.

use std::io::{self, Write};

use serde::Serialize;

/// A chunk's length and its CRC-32, both little-endian.
pub const CHUNK_HEADER_BYTES: usize = 8;
/// No chunk, and so no record, is longer.
pub const MAX_CHUNK_BYTES: usize = 64 << 20;
/// The text of a larger source file is left out of the capture.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;
const PREFERRED_CHUNK_BYTES: usize = 64 << 10;

pub struct Writer<W> {
    sink: W,
    chunk: Vec<u8>,
    chunk_count: u64,
}

impl<W: Write> Writer<W> {
    /// Continues a capture that already has its header. Short records are appended without allocating.
    pub fn new(sink: W) -> Self {
        let mut chunk = Vec::with_capacity(PREFERRED_CHUNK_BYTES);
        chunk.resize(CHUNK_HEADER_BYTES, 0);
        Self { sink, chunk, chunk_count: 0 }
    }

    /// How many chunks have been handed to the sink.
    #[allow(dead_code, reason = "only the worker asks")]
    pub fn chunk_count(&self) -> u64 {
        self.chunk_count
    }

    /// Takes a `Record`, or a test's event that is encoded like one. It reaches the sink at the next `flush`, or sooner.
    pub fn append(&mut self, record: &impl Serialize) -> io::Result<()> {
        self.chunk = postcard::to_extend(record, std::mem::take(&mut self.chunk)).map_err(io::Error::other)?;
        if self.chunk.len() >= PREFERRED_CHUNK_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let (header, body) = self.chunk.split_at_mut(CHUNK_HEADER_BYTES);
        if body.is_empty() {
            return Ok(());
        }
        if body.len() > MAX_CHUNK_BYTES {
            return Err(io::Error::other("a record is larger than the limit of 64 MiB"));
        }
        header[..4].copy_from_slice(&(body.len() as u32).to_le_bytes());
        header[4..].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
        let written = self.sink.write_all(&self.chunk);
        self.chunk.truncate(CHUNK_HEADER_BYTES);
        self.chunk_count += 1;
        written
    }
}
