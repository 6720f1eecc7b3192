use super::loading::package_load;
use super::{Finding, Rule, Severity};
use crate::analysis::accounts::caches::Caches;
use crate::analysis::accounts::is_llvm;
use crate::model::*;

pub static RULE: Rule = Rule {
    name: "bad-config",
    kind: "Set-up",
    summary: "A setting of Julia keeps it from using its caches, or slows the compiler",
    explanation: "\
`--compiled-modules=no` loads packages from source, and `--pkgimages=no` drops their native code. \
`--check-bounds=yes` and `-g2` need caches of their own, which have to be built first. Coverage and \
`--track-allocation` add code to each line and bypass cached code. A debug build of Julia is slower throughout.

The cost is the work that the setting bears on, so it is an upper bound on the saving: profile again without it, and \
`jlat diff` measures that. `jlat doctor` checks these settings too.",
    bad: "julia --compiled-modules=no script.jl",
    better: "julia script.jl",
};

pub struct SlowSetting {
    /// As the user would write it.
    pub name: &'static str,
    /// Completes a sentence that starts with the name.
    pub effect: &'static str,
    /// Whether cached native code goes unused.
    bypasses_caches: bool,
    /// Whether it adds to the code that is compiled.
    instruments: bool,
}

/// The settings among these that slow compilation, the worst first.
pub fn slow_settings(options: &JuliaOptions) -> Vec<SlowSetting> {
    let all = [
        (options.no_compiled_modules, "--compiled-modules=no", "makes packages load from source", true, false),
        (options.no_pkgimages, "--pkgimages=no", "drops the native code that packages have cached", true, false),
        (options.coverage, "--code-coverage", "adds counters to the code, and bypasses cached code", true, true),
        (
            options.allocation_tracking,
            "--track-allocation",
            "adds counters to the code, and bypasses cached code",
            true,
            true,
        ),
        (
            options.forced_bounds_checks,
            "--check-bounds=yes",
            "needs package caches of its own, and adds checks",
            false,
            false,
        ),
        (options.debug_level >= 2, "-g2", "needs package caches of its own, and adds debug information", false, false),
        (options.debug_build, "julia-debug", "is a debug build, whose compiler is several times slower", false, true),
    ];
    let set = all.into_iter().filter(|&(is_set, ..)| is_set);
    set.map(|(_, name, effect, bypasses_caches, instruments)| SlowSetting {
        name,
        effect,
        bypasses_caches,
        instruments,
    })
    .collect()
}

fn settings_of(profile: &Profile) -> Vec<SlowSetting> {
    profile.runtime.as_ref().map_or_else(Vec::new, |runtime| slow_settings(&runtime.options))
}

fn about(settings: &[&SlowSetting], evidence: String) -> Option<Finding> {
    let (worst, others) = settings.split_first()?;
    let others = others.iter().map(|other| format!("`{}` {}", other.name, other.effect));
    let names: Vec<String> = settings.iter().map(|setting| format!("`{}`", setting.name)).collect();
    Some(Finding {
        message: format!("`{}` {}", worst.name, worst.effect),
        evidence: [evidence].into_iter().chain(others).collect(),
        help: format!("run without {}; the script needs no change", names.join(" and ")),
        ..Finding::new(&RULE, TOP_LEVEL.to_owned())
    })
}

pub(super) fn of_caches(profile: &Profile, caches: &Caches) -> Finding {
    let evidence = match caches {
        Caches::Built(packages) => {
            let shown = packages[..packages.len().min(5)].join(", ");
            format!("precompiled in this run: {shown}{}", if packages.len() > 5 { ", …" } else { "" })
        }
        Caches::Bypassed(instances) => {
            format!("the cost is loading and compiling library code ({instances} specializations) that caches can hold")
        }
    };
    let built = if let Caches::Built(packages) = caches { &packages[..] } else { &[] };
    about(&settings_of(profile).iter().collect::<Vec<_>>(), evidence.clone())
        .unwrap_or_else(|| package_load::precompiled(profile, built, evidence))
}

/// The findings for settings that slow all compilation, by a share that one run cannot show. The finding for settings
/// that add code takes LLVM's work out of `ordinary` as its cost.
pub(super) fn of_instrumentation(profile: &Profile, ordinary: &mut Vec<NodeId>) -> Vec<Finding> {
    let settings = settings_of(profile);
    let (costly, mild): (Vec<_>, Vec<_>) = settings
        .iter()
        .filter(|setting| setting.instruments || !setting.bypasses_caches)
        .partition(|setting| setting.instruments);
    let bound =
        "the cost is the code generation that it bears on; `jlat diff` against a run without it gives its share";
    let costly = about(&costly, bound.to_owned()).map(|finding| Finding {
        nodes: ordinary.extract_if(.., |&mut id| is_llvm(profile[id].phase)).collect(),
        ..finding
    });
    let remark = about(&mild, "its share of the compile time was not measured".to_owned());
    costly.into_iter().chain(remark.map(|finding| Finding { severity: Severity::Note, ..finding })).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::rules::testing::{all, verdicts};

    /// A package takes 300 ms to load, and its code 400 ms to compile. The user's takes 500 ms.
    fn run(precompile_ms: u64, set: impl Fn(&mut JuliaOptions)) -> Sketch {
        let mut sketch = Sketch::new("");
        set(&mut sketch.runtime().options);
        let (package, method) = (sketch.name("Dates"), sketch.method("Dates", "format", 1));
        let import = sketch.begin(Activity::Import { package }, None);
        sketch.add(Event::ChildStarted { at: sketch.now, kind: ChildKind::Precompile { package } });
        sketch.pass(precompile_ms);
        sketch.add(Event::ChildEnded { at: sketch.now, child: ChildId(0) });
        sketch.pass(300);
        sketch.end(import);
        let (main, format) = (sketch.call("main", 1, &[]), sketch.instance(method, &[]));
        sketch.compile(&[], &[(main, 250, 250), (format, 200, 200)]);
        sketch
    }

    #[test]
    fn each_setting_is_charged_the_work_that_it_bears_on() {
        assert_eq!(verdicts(run(0, |options| options.no_compiled_modules = true)), ["bad-config: 700 ms"]);
        assert_eq!(verdicts(run(0, |options| options.coverage = true)), ["bad-config: 450 ms"]);
        assert_eq!(verdicts(run(2000, |options| options.forced_bounds_checks = true))[0], "bad-config: 2000 ms");
    }

    #[test]
    fn an_unmeasured_cost_is_a_note() {
        assert_eq!(verdicts(run(0, |options| options.debug_level = 2)), ["note bad-config: 0 ms"]);
    }

    #[test]
    fn precompiling_is_no_fault_of_the_set_up_whoever_owns_the_package() {
        assert_eq!(verdicts(run(2000, |_| ())), ["note package-load: 2000 ms"]);
        assert!(all(run(2000, |_| ())).findings[0].help.contains("`jlat profile --package Dates`"));
        let mut sketch = run(2000, |_| ());
        sketch.add(Event::Source { path: "dates.jl".into(), text: "module Dates end".into() });
        assert_eq!(verdicts(sketch), ["note package-load: 2000 ms"]);
    }

    #[test]
    fn the_default_settings_are_ordinary() {
        assert!(verdicts(run(0, |_| ())).is_empty());
    }
}
