use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::ValueHint;

use super::input::ProfileArg;
use super::{files, output};
use crate::analysis::call_tree::Scope;
use crate::views::flamegraph::{Coloring, TreeOptions, svg};

const EXAMPLES: &str = "\
Examples:
  jlat flamegraph -o phases.svg --color-by phase
  jlat flamegraph -o costly.svg --inverted --merge-methods    The costliest methods, and who calls them
  jlat flamegraph jlat-out/slow --sampled > sampled.svg       After `jlat profile --sample slow.jl`

Open the SVG in a browser: a click zooms, and Ctrl-F searches.";

/// Draw where compile time went, as an SVG rooted at the lines of your code
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    profile: ProfileArg,
    /// Where to write the SVG [default: stdout]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// What a frame's colour means
    #[arg(long, value_name = "WHAT", default_value = "owner", conflicts_with = "sampled")]
    color_by: ColorBy,
    #[command(flatten)]
    shape: ShapeFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ColorBy {
    /// Your code, packages or Base
    Owner,
    /// Inference, LLVM, lowering and so on
    Phase,
}

// `flamegraph` and `export` flatten these in. This is no doc comment, since clap would take one as help text.
#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Stacks")]
pub struct ShapeFlags {
    /// Count inference alone
    #[arg(long)]
    inference_only: bool,
    /// Count start-up and run time too, so that the width is the whole run
    #[arg(long, conflicts_with = "inference_only")]
    with_run_time: bool,
    /// Use one frame for all the specializations of a method
    #[arg(long)]
    merge_methods: bool,
    /// Start from where time was spent, and go on to the callers
    #[arg(long)]
    inverted: bool,
    /// Use the call stacks that `jlat profile --sample` took
    #[arg(long, conflicts_with_all = ["inference_only", "with_run_time", "merge_methods"])]
    sampled: bool,
}

impl ShapeFlags {
    pub fn shape(&self) -> TreeOptions {
        let scope = match (self.inference_only, self.with_run_time) {
            (true, _) => Scope::Inference,
            (_, true) => Scope::Everything,
            _ => Scope::Latency,
        };
        TreeOptions {
            scope,
            sampled: self.sampled,
            merged: self.merge_methods,
            inverted: self.inverted,
            ..TreeOptions::default()
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let has_reader = args.output.is_some() || !std::io::stdout().is_terminal();
    ensure!(has_reader, "a terminal cannot show an SVG; name a file with `-o flamegraph.svg`");
    let coloring = match args.color_by {
        ColorBy::Owner => Coloring::Owner,
        ColorBy::Phase => Coloring::Phase,
    };
    let svg = svg::render(args.profile.open()?, &TreeOptions { coloring, ..args.shape.shape() })?;
    match &args.output {
        Some(path) => files::write(path, &svg)?,
        None => output::print(svg)?,
    }
    Ok(ExitCode::SUCCESS)
}
