//! How much valid Julia code jlat's parser finds errors in. `fix` and `bisect` leave those statements alone.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::harness::Harness;
use crate::parsing::tree_of;
use crate::table;

#[derive(clap::Args)]
pub struct Args {
    /// Julia files, or folders of them [default: Julia's Base, compiler and standard library]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(harness: &Harness, args: &Args) -> Result<()> {
    let own = harness.begin("Syntax")?.with_file_name("../share/julia");
    let defaults = ["base", "Compiler", "stdlib"].map(|folder| own.join(folder));
    let mut files = Vec::new();
    for path in if args.paths.is_empty() { defaults.as_slice() } else { &args.paths } {
        find_julia_files(path, &mut files)?;
    }
    files.sort();
    table::header(&["File", "First error"]);
    let (mut lines, mut failures) = (0, 0);
    for file in &files {
        let text = String::from_utf8_lossy(&fs::read(file)?).into_owned();
        lines += text.lines().count();
        let problem = match tree_of(&text) {
            None => Some("too large or too deep".to_owned()),
            Some((_, errors)) => {
                errors.first().map(|error| format!("line {}", text[..error.start].matches('\n').count() + 1))
            }
        };
        if let Some(problem) = problem {
            failures += 1;
            table::row(&[file.strip_prefix(&own).unwrap_or(file).display().to_string(), problem]);
        }
    }
    println!("\n{failures} of {} files, with {lines} lines in all, have an error.", files.len());
    Ok(())
}

fn find_julia_files(path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if path.is_dir() {
        for entry in fs::read_dir(path).with_context(|| format!("cannot read {}", path.display()))? {
            find_julia_files(&entry?.path(), files)?;
        }
    } else if path.extension().is_some_and(|kind| kind == "jl") {
        files.push(path.to_owned());
    }
    Ok(())
}
