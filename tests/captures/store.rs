//! Compresses a profile for `tests/captures`, with the machine's folders renamed in every record.
//!
//! ```sh
//! cargo run --example store-capture -- jlat-out/slow/profile.jlat tests/captures/NAME.jlat.gz "$PWD=/project" "$HOME=/user"
//! ```

#[path = "../../src/capture"]
#[allow(dead_code, reason = "it only copies records")]
mod capture {
    pub mod reader;
    pub mod record;
    pub mod writer;
}

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result, bail};
use capture::reader::{Reader, header};
use capture::record::Record;
use capture::writer::Writer;
use flate2::Compression;
use flate2::write::GzEncoder;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [profile, stored, renamings @ ..] = &arguments[..] else { bail!("give PROFILE STORED [FOLDER=NEW_NAME...]") };
    let renamings: Option<Vec<_>> = renamings.iter().map(|renaming| renaming.split_once('=')).collect();
    let renamings = renamings.context("a renaming is FOLDER=NEW_NAME")?;

    let mut compressed = GzEncoder::new(File::create(stored)?, Compression::best());
    compressed.write_all(&header())?;
    let mut writer = Writer::new(&mut compressed);
    Reader::new(File::open(profile)?)?.read_available(|record| {
        // As JSON, every string of any record can be reached at once.
        let json = renamings.iter().fold(serde_json::to_string(&record)?, |json, (old, new)| json.replace(old, new));
        Ok(writer.append(&serde_json::from_str::<Record>(&json)?)?)
    })?;
    writer.flush()?;
    compressed.finish()?;
    Ok(())
}
