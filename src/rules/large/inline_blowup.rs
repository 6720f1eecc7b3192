use crate::analysis::MethodCost;
use crate::model::{InstanceId, MethodId};
use crate::rules::{Clues, Cure, Finding, Rule};
use crate::syntax::{self, Definition, Node};

pub static RULE: Rule = Rule {
    name: "inline-blowup",
    kind: super::KIND,
    summary: "`@inline` makes a small function huge",
    explanation: "\
`@inline` and `Base.@propagate_inbounds` copy a function into each of its calls, however large it has become. When \
such functions call each other several times, the copies multiply at each level, and a few lines turn into tens of \
thousands of statements.

Remove the annotations. Julia inlines small functions by itself, and a call to a large one costs next to nothing.",
    bad: "@inline smooth(g, i) = cell(g, i - 1) + cell(g, i) + cell(g, i + 1)\n\
          @inline slope(g, i) = smooth(g, i + 1) - smooth(g, i - 1)",
    better: "smooth(g, i) = cell(g, i - 1) + cell(g, i) + cell(g, i + 1)\nslope(g, i) = smooth(g, i + 1) - smooth(g, i - 1)",
};

/// Ordinary inlining makes a function up to about ten times larger.
const GROWTH: u32 = 15;
const LARGE: u32 = 2500;
const MAX_RELATED: usize = 4;

pub fn detect(clues: &Clues) -> Vec<Finding> {
    clues.costly_methods().filter_map(|(method, cost)| finding(clues, method, cost)).collect()
}

fn finding(clues: &Clues, method: MethodId, cost: &MethodCost) -> Option<Finding> {
    let profile = clues.profile;
    let instance = clues.costliest(&cost.specializations)?;
    let size = clues.inlined_size(instance);
    if size.is_some_and(|size| size < LARGE.max(cost.source_statements.unwrap_or(0).saturating_mul(GROWTH))) {
        return None;
    }
    let is_forced = |method: MethodId| profile[method].forced_inline && clues.is_users(method);
    // Only what was inlined is in this body, and that has no code of its own unless something else called it.
    let is_inlined = |callee: InstanceId| {
        clues.analysis.cost(callee).caller.is_some()
            && (profile[callee].method.is_some_and(is_forced) || clues.inlined_size(callee).is_none())
    };
    let mut inlined = clues.lineage.offspring(&cost.specializations, is_inlined);
    inlined.retain(|&callee| profile[callee].method.is_some_and(|own| own == method || is_forced(own)));
    let mut forced: Vec<MethodId> = inlined.iter().filter_map(|&callee| profile[callee].method).collect();
    // A callee that was inferred earlier is not among the offspring.
    let reachable =
        clues.code.scope(profile[method].location).map_or_else(Vec::new, |scope| clues.code.reachable(scope));
    let compiled = clues.analysis.methods.iter().filter_map(|cost| cost.method).filter(|&other| is_forced(other));
    forced.extend(compiled.filter(|&other| reachable.iter().any(|scope| scope.location() == profile[other].location)));
    let mut seen = rustc_hash::FxHashSet::default();
    forced.retain(|&other| is_forced(other) && seen.insert(other));
    let at_call = reachable.iter().find_map(|scope| scope.find(inlines_a_call));
    let is_layered = forced.len() >= 2;
    if size.is_none() && !is_layered || forced.iter().all(|&only| only == method) && at_call.is_none() {
        return None;
    }

    let name = profile.function_name(method);
    let label = "copied into each call";
    let annotations = forced.iter().filter_map(|&forced| clues.definition_of(forced, label));
    let grown = clues.blame(instance, "all of it ends up here").0;
    let mut places = annotations.take(MAX_RELATED).chain(at_call.map(|call| call.opening(label))).chain(grown);
    let names: Vec<String> = forced.iter().map(|&forced| format!("`{}`", profile.function_name(forced))).collect();
    let which = match names.len() {
        0 => "these calls".to_owned(),
        1..=MAX_RELATED => names.join(", "),
        more => format!("{} and {} more", names[..MAX_RELATED].join(", "), more - MAX_RELATED),
    };
    Some(Finding {
        place: places.next(),
        related: places.collect(),
        message: format!("forced inlining makes `{name}` huge"),
        evidence: super::sizes(profile, instance, cost.source_statements).into_iter().collect(),
        samples: vec![instance],
        help: format!("remove `@inline` from {which}, and let the compiler decide"),
        cure: (!forced.is_empty()).then_some(Cure::DropInline(forced)),
        ..Finding::new(&RULE, name, clues.work_on(inlined))
    })
}

/// `@inline f(x)`, as opposed to `@inline f(x) = …`.
fn inlines_a_call(node: &Node) -> bool {
    syntax::macro_name(node).is_some_and(|name| name == "@inline")
        && node.children().nth(1).is_some_and(|inner| Definition::of(&inner).is_none())
}

#[cfg(test)]
mod tests {
    use crate::model::Measure;
    use crate::model::sketch::Sketch;
    use crate::rules::Cure;
    use crate::rules::testing::{first, verdicts};

    fn layers(forced: bool, inlined_size: u64) -> Sketch {
        let mut sketch = Sketch::new("@inline cell() = 1\n@inline row() = cell() + cell()\nf() = row() + row()");
        let [cell, row, f] = [("cell", 1), ("row", 2), ("f", 3)].map(|(name, line)| {
            let method = sketch.method("Main", name, line);
            sketch.edit(method).forced_inline = forced && line < 3;
            sketch.instance(method, &[])
        });
        sketch.size(f, Measure::SourceStatements, 70);
        sketch.size(f, Measure::IrStatements, inlined_size);
        sketch.compile(&[], &[(f, 300, 400), (row, 20, 0), (cell, 10, 0)]);
        sketch
    }

    #[test]
    fn it_points_at_the_outermost_annotation_and_drops_them_all() {
        assert_eq!(verdicts(layers(true, 20_000)), ["inline-blowup at 2: 730 ms"]);
        assert!(matches!(first(layers(true, 20_000)).0.cure, Some(Cure::DropInline(methods)) if methods.len() == 2));
    }

    #[test]
    fn it_needs_both_the_growth_and_an_annotation() {
        assert!(verdicts(layers(true, 900)).is_empty());
        assert!(verdicts(layers(false, 20_000)).is_empty());
    }
}
