use crate::analysis::accounts::loading::Import;
use crate::model::seconds;
use crate::rules::context::{Context, Program};
use crate::rules::{Finding, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "package-load",
    kind: super::KIND,
    summary: "Loading the packages that the code uses takes long",
    explanation: "\
Each package's cache is read, its methods are inserted and checked against compiled code, and its `__init__` runs. \
The finding gives what each import alone adds: its own load, and that of the dependencies and extensions which no \
other import needs. No edit removes this while the code uses the package, so it is always a note. \
So is precompiling a package that you develop, which Julia does after each edit to it.

Pay for it once, in a session that stays open or in a system image. If one package is needed only by some runs, \
load it only in those. In a package, make such a dependency a weak one, with an extension.",
    bad: "julia report.jl january.csv\njulia report.jl february.csv",
    better: "julia -e 'include(\"report.jl\"); report.([\"january.csv\", \"february.csv\"])'",
};

const SHOWN: usize = 4;

pub(in crate::rules) fn finding(context: &Context, imports: &[Import]) -> Option<Finding> {
    let (clues, first) = (context.clues, imports.first()?);
    let shown = || imports.iter().take(SHOWN).take_while(|import| 10 * import.alone >= first.alone);
    let mut places = shown().filter_map(|import| {
        Some(clues.code.header(import.line?, format!("{} adds {:.2} s", import.package, seconds(import.alone))))
    });
    let help = match context.program {
        Program::Precompilation => "make a dependency that only some users need a weak one, with an extension",
        Program::Tests => "while you work on the tests, keep one session open and `include` them there, with Revise",
        Program::Expression => "keep this session open, with Revise, so that it is loaded once",
        Program::Script | Program::Inline => {
            "pay for it once: keep one Julia session open and `include` the script there, or build the packages into a system image with PackageCompiler"
        }
    };
    Some(Finding {
        severity: Severity::Note,
        place: places.next(),
        related: places.collect(),
        message: format!("loading packages takes long, and {} adds most", first.package),
        evidence: shown().map(|import| super::describe(clues.profile, import)).collect(),
        help: help.to_owned(),
        ..Finding::new(&RULE, first.package.clone())
    })
}

/// A package under development was precompiled. `evidence` lists all that were.
pub(in crate::rules) fn after_edit(package: &str, evidence: String) -> Finding {
    Finding {
        severity: Severity::Note,
        message: format!("{package} was precompiled, as it is after each edit to it or to what it depends on"),
        evidence: vec![evidence],
        help: format!(
            "a run with no edit before it skips this; `jlat profile --package {package}` says why it takes so long"
        ),
        ..Finding::new(&RULE, package.to_owned())
    }
}
