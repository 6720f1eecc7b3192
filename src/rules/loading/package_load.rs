use crate::analysis::accounts::loading::Import;
use crate::model::{Profile, TOP_LEVEL, seconds};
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
So is precompiling a package, which Julia does on first use and after each change to it or to what it needs. If that \
happens on every run, start Julia with `JULIA_DEBUG=loading` to see why.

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

/// Packages were precompiled, and no setting is to blame. `evidence` lists them.
pub(in crate::rules) fn precompiled(profile: &Profile, packages: &[String], evidence: String) -> Finding {
    // A package is known to be the user's only if the run met one of its methods, so the words must fit any package.
    let own = packages.iter().find(|package| profile.is_users_package(package));
    let named = own.or(packages.first().filter(|_| packages.len() == 1)).map(String::as_str);
    let help = |name: &str| {
        format!(
            "the next run skips this, and `jlat profile --package {name}` says why it takes so long; if it recurs with no change, `JULIA_DEBUG=loading` says why"
        )
    };
    let (function, message, help) = match named {
        // `--precompile-project` hides the caches on purpose.
        _ if profile.run.script.ends_with("Project.toml") => (
            TOP_LEVEL,
            "the project's packages were precompiled".to_owned(),
            "`jlat profile --package NAME` looks inside the slowest one".to_owned(),
        ),
        Some(package) => (
            package,
            format!("{package} was precompiled, as it is on first use and after each change to it or to what it needs"),
            help(package),
        ),
        None => (
            TOP_LEVEL,
            format!("{} packages were precompiled, as they are on first use and after each change", packages.len()),
            help("NAME"),
        ),
    };
    Finding {
        severity: Severity::Note,
        message,
        evidence: vec![evidence],
        help,
        ..Finding::new(&RULE, function.to_owned())
    }
}
