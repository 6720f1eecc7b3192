use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::Result;

use super::{files, input, output};
use crate::analysis::Analysis;
use crate::capture::record::{Run, Status};
use crate::rules::{self, Settings};
use crate::session::store::{self, Store};
use crate::session::{Program, gathering};
use crate::views::notebook;
use crate::views::report::Report;
use crate::views::summary::{self, Detail};

/// Store what `@jlat` recorded, and print its summary
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    #[arg(long)]
    julia_version: String,
    #[arg(long)]
    bindir: String,
    /// The name that Julia gives to the code that holds the `@jlat`
    #[arg(long, allow_hyphen_values = true)]
    script: String,
    #[arg(long, value_parser = |name: &str| serde_json::from_value::<Status>(name.into()))]
    status: Status,
    /// The columns of the session's terminal
    #[arg(long)]
    width: usize,
    #[arg(long)]
    colour: bool,
    /// Where to write the summary for a notebook
    #[arg(long)]
    html: PathBuf,
    /// The session's records, then each worker's
    #[arg(required = true)]
    parts: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let script = Some(Path::new(&args.script)).filter(|script| script.is_absolute());
    let folder =
        script.map_or_else(|| store::folder_named("session"), |it| store::default_folder(&Program::Script(it.into())));
    let settings = Settings::for_script(script.unwrap_or(Path::new("")))?;
    let run = Run {
        jlat_version: env!("CARGO_PKG_VERSION").into(),
        script: args.script,
        working_dir: std::env::current_dir()?.display().to_string(),
        started_unix_ms: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
        julia_version: args.julia_version,
        julia_bindir: args.bindir,
        ..Run::default()
    };
    let partial = Store::create(&folder)?.begin()?;
    gathering::gather(partial.path(), run, &args.parts, args.status)?;
    let saved = partial.save()?;

    let profile = input::open(&saved.profile)?;
    let analysis = Analysis::new(&profile);
    let diagnosis = rules::diagnose(&analysis, &settings);
    let report = Report::new(&analysis, &diagnosis);
    let text = |width| {
        let mut summary = summary::text(&profile, &report, Detail::Brief, width);
        summary::suggest_commands(&mut summary, &report, None);
        summary.finish()
    };
    files::write_beside(&saved.profile, &analysis, &diagnosis)?;
    files::write(&args.html, &notebook::render(&profile, &text(notebook::WIDTH))?)?;
    anstream::ColorChoice::write_global(if args.colour {
        anstream::ColorChoice::Always
    } else {
        anstream::ColorChoice::Never
    });
    output::print(text(args.width.clamp(40, 120)))?;
    Ok(ExitCode::SUCCESS)
}
