//! Reads a capture, which may be cut short or still growing.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};

use super::record::Record;
use super::writer::{CHUNK_HEADER_BYTES, MAX_CHUNK_BYTES};

const MAGIC: &[u8; 8] = b"JLAT\r\n\x1a\n";
const FORMAT_VERSION: u32 = 1;
const HEADER_BYTES: usize = 12;

/// What a capture starts with.
pub fn header() -> Vec<u8> {
    [MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes()].concat()
}

pub struct Reader<R> {
    source: R,
    /// The part of the next chunk that has been read so far.
    pending: Vec<u8>,
    whole_bytes: u64,
}

impl<R: Read> Reader<R> {
    pub fn new(mut source: R) -> Result<Self> {
        let mut start = Vec::new();
        source.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut start)?;
        let Some(version) = start.strip_prefix(MAGIC).and_then(|rest| rest.try_into().ok()) else {
            bail!("it is not a jlat profile; make one with `jlat profile SCRIPT`");
        };
        let version = u32::from_le_bytes(version);
        ensure!(version != 0, "its header is damaged; profile the script again");
        ensure!(
            version <= FORMAT_VERSION,
            "it has format version {version} and this jlat reads up to {FORMAT_VERSION}; upgrade jlat to open it"
        );
        Ok(Self { source, pending: Vec::new(), whole_bytes: HEADER_BYTES as u64 })
    }

    /// Visits the records of every whole chunk not visited yet. Call it again once the source has grown.
    pub fn read_available(&mut self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        while self.fill_to(CHUNK_HEADER_BYTES)? {
            let offset = self.whole_bytes;
            let damaged = || format!("it is damaged after byte {offset}; profile the script again");
            let length = self.header_word(0) as usize;
            ensure!(length <= MAX_CHUNK_BYTES, damaged());
            if !self.fill_to(CHUNK_HEADER_BYTES + length)? {
                break;
            }
            let mut body = &self.pending[CHUNK_HEADER_BYTES..];
            ensure!(crc32fast::hash(body) == self.header_word(4), damaged());
            while !body.is_empty() {
                let (record, rest) = postcard::take_from_bytes(body).with_context(|| {
                    format!("it has an unknown record after byte {offset}; upgrade jlat or profile the script again")
                })?;
                visit(record).with_context(damaged)?;
                body = rest;
            }
            self.whole_bytes += self.pending.len() as u64;
            self.pending.clear();
        }
        Ok(())
    }

    /// Where the last whole chunk ends. More records can be appended there.
    pub fn whole_bytes(&self) -> u64 {
        self.whole_bytes
    }

    /// The length of the unfinished chunk at the end.
    pub fn cut_bytes(&self) -> u64 {
        self.pending.len() as u64
    }

    /// Reads until `pending` has `length` bytes, and returns whether it has. The buffer grows only by the bytes that
    /// are really there, so a damaged length cannot cause a huge allocation.
    fn fill_to(&mut self, length: usize) -> Result<bool> {
        let missing = length.saturating_sub(self.pending.len());
        self.source.by_ref().take(missing as u64).read_to_end(&mut self.pending)?;
        Ok(self.pending.len() >= length)
    }

    fn header_word(&self, at: usize) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|i| self.pending[at + i]))
    }
}
