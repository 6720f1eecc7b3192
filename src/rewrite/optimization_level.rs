//! Adds `@optlevel` to one of the user's modules, so that LLVM spends less time on its functions.

use rustc_hash::FxHashMap;

use super::candidate::Candidate;
use super::layout::above;
use crate::model::{Nanos, NodeId, Phase};
use crate::syntax::{File, Kind, Node, Sources, macro_name};

/// The level affects only a module's own functions, so LLVM's time on them must be at least `1 / SHARE` of the work.
const SHARE: Nanos = 3;

/// Offers levels 1 and 0 for the user's module on which LLVM spent most of this work.
pub fn lowered_for(sources: &Sources, work: &[NodeId]) -> Vec<Candidate> {
    let profile = sources.profile;
    let mut by_module: FxHashMap<&str, Nanos> = FxHashMap::default();
    for node in
        work.iter().map(|&node| &profile[node]).filter(|node| matches!(node.phase, Phase::LlvmOpt | Phase::Native))
    {
        let Some(instance) = node.instance else { continue };
        *by_module.entry(profile.method_of(instance).map_or("Main", |method| &profile[method.module])).or_default() +=
            node.own;
    }
    let whole: Nanos = work.iter().map(|&node| profile[node].own).sum();
    let is_users = |module: &str| profile.is_users_package(module.split('.').next().unwrap_or_default());
    let costliest = by_module
        .into_iter()
        .filter(|&(module, time)| is_users(module) && SHARE * time >= whole)
        .max_by_key(|&(_, time)| time);
    costliest.map_or_else(Vec::new, |(module, _)| lowered(sources, module))
}

fn lowered(sources: &Sources, module: &str) -> Vec<Candidate> {
    let Some((file, body)) = body_of(sources, module) else { return Vec::new() };
    let has_a_level = |node: Node| matches!(macro_name(&node).as_deref(), Some("@optlevel" | "@compiler_options"));
    let first =
        body.children().find(|node| !matches!(node.kind(), Kind::USING_STMT | Kind::IMPORT_STMT | Kind::EXPORT_STMT));
    let candidate = |level: u8| {
        let first = first.as_ref().filter(|_| !body.children().any(has_a_level))?;
        let line = format!("Base.Experimental.@optlevel {level}  # This code takes longer to optimise than to run.");
        let summary = format!("compile `{module}` at optimisation level {level}");
        let caveat = format!("all the code of `{module}` runs slower, which a larger input may feel");
        Some(Candidate::new(&file, first, summary, caveat).with(&file, above(&file, first, &line)))
    };
    [1, 0].into_iter().filter_map(candidate).collect()
}

/// The node that has the statements of a module, which is given by its dotted path.
fn body_of(sources: &Sources, module: &str) -> Option<(File, Node)> {
    if module == "Main" {
        return sources.script().map(|script| (script.clone(), script.root.clone()));
    }
    let name = module.rsplit('.').next()?;
    let is_it = |node: &Node| node.kind() == Kind::MODULE_DEF && node.first_child().is_some_and(|it| it.text() == name);
    sources.nodes().find(|(_, node)| is_it(node)).and_then(|(file, node)| Some((file, node.last_child()?)))
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::rewrite::testing::{rewritten, texts};
    use crate::syntax::Sources;

    fn lowered(source: &str, module: &str) -> Vec<String> {
        let texts = rewritten(source, |sources| super::lowered(sources, module));
        texts
            .iter()
            .map(|text| {
                text.replace("Base.Experimental.", "")
                    .replace("  # This code takes longer to optimise than to run.", "")
            })
            .collect()
    }

    #[test]
    fn the_level_goes_after_the_imports_of_its_module_and_only_once() {
        assert_eq!(
            lowered("\u{feff}#!/bin/julia\n# On f.\nf() = 1", "Main"),
            [
                "\u{feff}#!/bin/julia\n@optlevel 1\n\n# On f.\nf() = 1",
                "\u{feff}#!/bin/julia\n@optlevel 0\n\n# On f.\nf() = 1"
            ]
        );
        assert_eq!(
            lowered("module M\n  using A\n  f() = 1\nend", "Main.M")[0],
            "module M\n  using A\n  @optlevel 1\n\n  f() = 1\nend"
        );
        assert_eq!(lowered("Base.Experimental.@optlevel 1\nf() = 1", "Main"), [""; 0]);
    }

    #[test]
    fn it_is_offered_only_where_llvm_works_on_the_users_own_functions() {
        let offers = |own: (u64, u64), in_base: u64| {
            let mut sketch = Sketch::new("f() = 1");
            let (f, sort) = (sketch.call("f", 1, &[]), sketch.base_call("sort", &[]));
            sketch.compile(&[], &[(f, own.0, own.1), (sort, 0, in_base)]);
            let profile = sketch.finish();
            let sources = Sources::new(&profile);
            let work: Vec<_> = profile.node_ids().filter(|&node| profile[node].phase.is_compile()).collect();
            texts(&sources, super::lowered_for(&sources, &work)).len()
        };
        assert_eq!([offers((100, 500), 100), offers((500, 100), 0), offers((0, 100), 500)], [2, 0, 0]);
    }
}
