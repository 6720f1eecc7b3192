//! A real capture of each format version goes through every layer: whole, cut short and damaged.

use std::io::sink;

use super::flamegraph::{TreeOptions, svg};
use super::invalidations::InvalidationReport;
use super::report::Report;
use super::summary::{self, Detail};
use super::{html, perfetto, specializations, trace_compile};
use crate::analysis::Analysis;
use crate::analysis::selection::Selection;
use crate::capture::reader::header;
use crate::capture::writer::CHUNK_HEADER_BYTES;
use crate::model::{Cause, Phase, Profile, Status};
use crate::rules::{Settings, diagnose};

/// From Julia 1.12.5, with the exact probes and `--llvm-passes`. Its script is inside it.
const FORMAT_1: &[u8] = include_bytes!("../../tests/fixtures/format-1.jlat");

/// Returns the summary.
fn show_in_every_way(profile: &Profile) -> String {
    let analysis = Analysis::new(profile);
    let diagnosis = diagnose(&analysis, &Settings::default());
    let report = Report::new(&analysis, &diagnosis);
    serde_json::to_string(&report).unwrap();
    svg::render(profile, &TreeOptions::default()).unwrap();
    html::render(&analysis, &diagnosis).unwrap();
    perfetto::write(profile, &mut sink()).unwrap();
    trace_compile::write(&analysis, &mut sink()).unwrap();
    specializations::instances(&analysis, &analysis.listing(&Selection::new(profile, None, None)), 100, 80);
    InvalidationReport::new(&analysis, 10).text(profile, 10, 80);
    summary::text(profile, &report, Detail::Rows(20), 100).finish().to_string()
}

/// Where the body of each chunk lies.
fn chunk_bodies() -> Vec<std::ops::Range<usize>> {
    let body_after = |at: usize| {
        let length = u32::from_le_bytes(*FORMAT_1[at..].first_chunk()?) as usize;
        Some(at + CHUNK_HEADER_BYTES..at + CHUNK_HEADER_BYTES + length)
    };
    std::iter::successors(body_after(header().len()), |body| body_after(body.end)).collect()
}

#[test]
fn format_1_opens_whole() {
    let profile = Profile::read(FORMAT_1).unwrap();
    assert_eq!((profile.status(), profile.cut_bytes, profile.wall), (Status::Ok, 0, 1_031_136_668));
    assert_eq!((profile.methods.len(), profile.instances.len(), profile.passes.len()), (12, 18, 5));
    assert_eq!(profile.nodes[0].total, profile.wall);
    assert!(
        matches!(profile.invalidations[0].cause, Cause::Inserted(method) if profile.function_name(method) == "rate")
    );
    assert!(Analysis::new(&profile).phase(Phase::Generated).is_some_and(|time| time > 0));
    assert!(show_in_every_way(&profile).contains("spread(@twice (1,))"));
}

#[test]
fn a_capture_cut_at_any_byte_opens_once_it_has_its_first_record() {
    let bodies = chunk_bodies();
    for length in 0..FORMAT_1.len() {
        let opened = Profile::read(&FORMAT_1[..length]);
        assert_eq!(opened.is_ok(), length >= bodies[0].end, "cut at {length}");
        if let (Ok(profile), true) = (opened, bodies.iter().any(|body| body.end == length)) {
            assert_eq!((profile.status(), profile.cut_bytes), (Status::Crashed, 0));
            show_in_every_way(&profile);
        }
    }
}

#[test]
fn a_flipped_bit_is_refused_or_taken_for_a_cut() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut bytes = FORMAT_1.to_vec();
        bytes[random.usize(..FORMAT_1.len())] ^= 1 << random.u8(..8);
        assert!(Profile::read(bytes.as_slice()).ok().is_none_or(|profile| profile.cut_bytes > 0));
    }
}

#[test]
fn damage_behind_a_right_checksum_causes_no_panic() {
    let (mut random, bodies, mut opened) = (fastrand::Rng::with_seed(2), chunk_bodies(), 0);
    for _ in 0..600 {
        let mut bytes = FORMAT_1.to_vec();
        for _ in 0..random.usize(1..=2) {
            let at = random.usize(..bytes.len());
            let Some(body) = bodies.iter().find(|body| body.contains(&at)) else { continue };
            bytes[at] = if random.bool() { random.u8(..20) } else { bytes[at] ^ 1 << random.u8(..8) };
            let checksum = crc32fast::hash(&bytes[body.clone()]).to_le_bytes();
            bytes[body.start - checksum.len()..body.start].copy_from_slice(&checksum);
        }
        if let Ok(profile) = Profile::read(bytes.as_slice()) {
            show_in_every_way(&profile);
            opened += 1;
        }
    }
    assert!((100..600).contains(&opened), "{opened} opened");
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    let mut bytes = FORMAT_1.to_vec();
    bytes[header().len() - 4] = 200;
    let error = Profile::read(bytes.as_slice()).err().unwrap().to_string();
    assert!(error.contains("format version 200") && error.contains("upgrade jlat"), "{error}");
}
