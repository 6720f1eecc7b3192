//! Completes a capture once Julia has exited, by appending what the recorder could not know, and the outcome.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ownership::Ownership;
use super::package_sources::read_source;
use super::parts::Part;
use super::survey::{Noted, Reached, Survey};
use super::{Program, requirements};
use crate::capture::launch::JLAT_FAILED;
use crate::capture::record::{INLINE_FILE, Outcome, Owner, Printed, Record, Run, Status};
use crate::capture::writer::Writer;

/// Drops a half-written last chunk. Then appends what is only on disk (the user's files that Julia did not parse, and
/// dependencies between packages), the `parts` of other processes, and `outcome`.
///
/// A worker that died by a fault of its own gets jlat's exit status in place of Julia's.
pub fn finish(
    capture: &Path,
    survey: Survey,
    run: &Run,
    program: &Program,
    printed: Option<Printed>,
    parts: &[PathBuf],
    mut outcome: Outcome,
) -> Result<(Reached, Outcome)> {
    // On Windows, a file that is open for appending cannot be cut.
    let file = File::options().write(true).open(capture)?;
    let (Noted { reached, has_fault, mut files, environments, precompiled, package_sources, .. }, whole_bytes) =
        survey.finish();
    if has_fault && outcome.cut_at.is_none() {
        (outcome.status, outcome.exit_code) = (Status::Crashed, JLAT_FAILED.into());
    }
    file.set_len(whole_bytes)?;
    (&file).seek(SeekFrom::End(0))?;

    let mut writer = Writer::new(&file);
    if let Program::Code(code) = program
        && run.script == INLINE_FILE
        && !files.parsed.contains(&run.script)
    {
        writer.append(&Record::Source { path: run.script.clone(), text: code.clone() })?;
    }
    let ownership = Ownership::new(run);
    let parts = parts.iter().map(|path| Part::read(path, &mut files)).collect::<Result<Vec<_>>>()?;
    files.defining.insert(run.script.clone());
    for path in &(&(&files.defining | &files.called) | &files.parsed) {
        let was_parsed = files.parsed.contains(path);
        let owner = ownership.of(path, was_parsed);
        let wants_text = owner == Owner::User && !was_parsed && files.defining.contains(path);
        if let Some(text) = wants_text.then(|| package_sources.text_of(path)).flatten() {
            writer.append(&Record::Source { path: path.clone(), text })?;
        }
        if owner != Owner::Base {
            writer.append(&Record::Owned { path: path.clone(), owner })?;
        }
    }
    let requirements = environments.iter().filter_map(|path| read_source(Path::new(path)));
    for (name, needs) in requirements.flat_map(|text| requirements::parse(&text)) {
        let dependencies = needs.iter().filter_map(|name| precompiled.get(name).copied()).collect();
        if let Some(&package) = precompiled.get(&name) {
            writer.append(&Record::Requires { package, dependencies })?;
        }
    }
    printed.into_iter().try_for_each(|printed| writer.append(&Record::Printed(printed)))?;
    writer.flush()?;
    parts.iter().try_for_each(|part| part.append_to(&file))?;
    // The outcome gets a chunk to itself, where the store finds it without reading the rest.
    writer.append(&Record::Outcome(outcome))?;
    writer.flush()?;
    Ok((reached, outcome))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;
    use crate::capture::reader::{Reader, header};
    use crate::capture::record::{Location, Method, NameId, Role, TypeId, TypeNameId};

    fn method_in(file: NameId) -> Record {
        Record::Method(Method {
            name: file,
            module: file,
            location: Location { file, line: 1 },
            signature: TypeId(0),
            function: TypeNameId(0),
            role: Role::Plain,
            arguments: Vec::new(),
            vararg: false,
            nospecialize: 0,
            forced_inline: false,
            generated: false,
            in_image: true,
        })
    }

    #[test]
    fn a_cut_capture_gains_the_users_files_and_its_outcome() {
        let root = tempfile::tempdir().unwrap();
        let path = |relative: &str| root.path().join(relative).display().to_string();
        let source = |path: String, text: &str| Record::Source { path, text: text.into() };
        let users = ["depot/dev/A/src/A.jl", "repo/packages/B/tests/b.jl"];
        let others = ["depot/packages/C/x7Kq2/src/C.jl", "julia/share/julia/stdlib/D.jl", "parsed.jl"];
        let mut records = vec![source(path("parsed.jl"), "as parsed")];
        for (file, id) in users.into_iter().chain(others).map(path).zip(0..) {
            fs::create_dir_all(Path::new(&file).parent().unwrap()).unwrap();
            fs::write(&file, "on disk").unwrap();
            records.extend([Record::Name(file), method_in(NameId(id))]);
        }
        records.extend([Record::Name("Cargo.toml".into()), method_in(NameId(5))]);
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&header()).unwrap();
        let mut writer = Writer::new(&file);
        let run =
            Run { script: "none".into(), julia_bindir: path("julia/bin"), started_unix_ms: u64::MAX, ..Run::default() };
        let mut survey = Survey::new(file.path(), &run).unwrap();
        // The survey reads the first records while the run goes on, and the rest at its end.
        for part in records.chunks(4) {
            survey.catch_up();
            part.iter().try_for_each(|record| writer.append(record)).and_then(|()| writer.flush()).unwrap();
        }
        file.write_all(&[200, 0, 0, 0, 1, 2, 3, 4, 5]).unwrap();

        let outcome = Outcome { at: 9, status: Status::Crashed, exit_code: 137, cut_at: None };
        finish(file.path(), survey, &run, &Program::Code("f()".into()), None, &[], outcome).unwrap();

        let mut found = Vec::new();
        let mut reader = Reader::new(file.reopen().unwrap()).unwrap();
        let read = reader.read_available(|record| {
            found.push(record);
            Ok(())
        });
        read.unwrap();
        records.push(source("none".into(), "f()"));
        let owned = |path: String, owner| Record::Owned { path, owner };
        let on_disk = |file| [source(path(file), "on disk"), owned(path(file), Owner::User)];
        records.extend(on_disk(users[0]));
        records.extend([owned(path(others[0]), Owner::Package), owned(path(others[1]), Owner::Package)]);
        records.push(owned(path(others[2]), Owner::User));
        records.extend(on_disk(users[1]));
        records.push(owned("none".into(), Owner::User));
        records.push(Record::Outcome(outcome));
        assert_eq!((found, reader.cut_bytes()), (records, 0));
    }
}
