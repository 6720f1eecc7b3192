//! What a run is doing now, from the part of its capture that has been written.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::escape;
use super::format::{columns, duration, fit, fit_end};
use super::report::Site;
use super::summary::main_step;
use crate::model::{Activity, Nanos, Profile, Reading, seconds};

/// Reads a capture as it grows.
pub struct Follower {
    capture: PathBuf,
    reading: Option<Reading<File>>,
}

impl Follower {
    pub fn new(capture: &Path) -> Self {
        Self { capture: capture.to_owned(), reading: None }
    }

    /// The tables so far, without nodes.
    pub fn profile(&self) -> Option<&Profile> {
        self.reading.as_ref().map(Reading::profile)
    }

    /// Takes in what has been written since the last call.
    pub fn catch_up(&mut self) -> Result<&Reading<File>> {
        let mut reading = match self.reading.take() {
            Some(reading) => reading,
            None => Reading::new(File::open(&self.capture)?)?,
        };
        // A reading that fails is dropped, since another try would give its model the same records twice.
        reading.catch_up()?;
        Ok(self.reading.insert(reading))
    }

    /// Catches up, and describes the run at the time `now` in one line of escaped text.
    pub fn status(&mut self, now: Nanos, width: usize) -> Result<String> {
        Ok(describe(self.catch_up()?, now, width))
    }

    /// The whole profile, once the run is over. `None` if it has to be read from its start: the follower may have
    /// taken in the start of a chunk that the run never completed, and that has since been cut off.
    pub fn finish(self) -> Option<Profile> {
        self.reading?.finish().ok().filter(|profile| profile.outcome.is_some() && profile.cut_bytes == 0)
    }
}

/// `12.3 s · main.jl:5 · 3.20 s in inference of f(::Int64)`
fn describe(reading: &Reading<File>, now: Nanos, width: usize) -> String {
    let profile = reading.profile();
    let mut line = if seconds(now) < 100.0 { format!("{:.1} s", seconds(now)) } else { duration(now) };
    let statement = reading.in_progress().rev().find_map(|node| match node.activity {
        Activity::Statement(location) if profile.is_user_line(location) => Some(location),
        _ => None,
    });
    if statement.is_some() {
        line += &format!(" · {}", fit_end(&escape::terminal(Site::new(profile, statement).short), width / 4));
    }
    let age = |start: Nanos| now.saturating_sub(start);
    match main_step(reading.in_progress().map(|node| (node, node.phase, age(node.start)))) {
        Some(node) => {
            line += &format!(" · {} in {} of ", duration(age(node.start)), node.phase.description());
            let room = width.saturating_sub(columns(&line));
            let signature = node.instance.map(|instance| profile.show_signature(instance, room));
            line += &escape::terminal(signature.unwrap_or_else(|| profile.subject(node)));
        }
        None if profile.runtime.is_some() => line += " · running",
        None => line += " · starting Julia",
    }
    fit(&line, width)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{MILLISECOND, Outcome, Status};

    #[test]
    fn it_ends_with_the_profile_unless_it_has_read_a_tail_that_was_cut_off() {
        let outcome = Outcome { at: 7, status: Status::Ok, exit_code: 0, cut_at: None };
        let whole = Sketch::new("").into_bytes(Some(outcome));
        let header = &whole[..12];
        for (start, ending) in [(whole[..30].to_vec(), Some(outcome)), ([header, &[255; 2], &[0; 7]].concat(), None)] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, start).unwrap();
            let mut follower = Follower::new(file.path());
            follower.catch_up().unwrap();
            std::fs::write(&file, &whole).unwrap();
            assert_eq!(follower.finish().map(|profile| profile.outcome.unwrap()), ending);
        }
    }

    #[test]
    fn it_follows_a_capture_that_grows_by_pieces_of_a_record() {
        let mut sketch = Sketch::new("");
        let int = sketch.core("Int64", &[]);
        let f = sketch.call("f\x1b", 1, &[int]);
        sketch.statement(5);
        sketch.pass(1000);
        sketch.begin(Activity::Infer(f), None);
        let bytes = sketch.into_bytes(None);

        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut follower = Follower::new(file.path());
        let statuses = [&bytes[..30], &bytes[30..]].map(|piece| {
            file.write_all(piece).unwrap();
            follower.status(4200 * MILLISECOND, 80).unwrap()
        });
        assert_eq!(
            statuses,
            ["4.2 s · starting Julia", r"4.2 s · main.jl:5 · 3.20 s in inference of f\u{1b}(::Int64)"]
        );
    }
}
