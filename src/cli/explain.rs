use std::io;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::flags::TextOrJson;
use super::output;
use crate::rules::{RULES, Rule};
use crate::views::explain;
use crate::views::report::SCHEMA;

const EXAMPLES: &str = "\
Examples:
  jlat explain                List the rules
  jlat explain splat-arity";

/// Say what a rule detects, why it is slow, and what to write instead
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The rule, as a finding names it [default: list them all]
    rule: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (rule, width) = (args.rule.as_deref().map(Rule::named).transpose()?, output::width(io::stdout()));
    match (args.format, rule) {
        (TextOrJson::Text, Some(rule)) => output::print(explain::text(rule, width))?,
        (TextOrJson::Text, None) => output::print(explain::list(width))?,
        (TextOrJson::Json, _) => {
            let rules: Vec<_> =
                rule.as_ref().map_or(RULES, std::slice::from_ref).iter().map(|it| explain::json(it)).collect();
            output::print_json(&json!({ "schema": SCHEMA, "rules": rules }))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
