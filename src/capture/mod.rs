//! The profile on disk: an append-only stream of records.
//!
//! `launch`, `record` and `writer` are compiled into the worker too. They are all that it shares with `jlat`.

pub mod launch;
pub mod printed;
pub mod reader;
pub mod record;
pub mod writer;
