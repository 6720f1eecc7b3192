use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{InstanceId, Location, Owner, TOP_LEVEL, TypeNameId};
use crate::rules::clues::{SHORTLIST, Spot};
use crate::rules::{Clues, Finding, Rule};
use crate::syntax::{self, Kind, Node};

pub static RULE: Rule = Rule {
    name: "broadcast-fusion",
    kind: super::KIND,
    summary: "A long dotted expression becomes one deeply nested type",
    explanation: "\
Each dotted operation wraps its operands in a `Broadcasted` type. The code that checks the sizes and runs the fused \
loop is inferred and inlined again for each level, so the time grows faster than the length of the formula.

Write the formula as a function of scalars, and broadcast that one function. The loop is fused just the same.",
    bad: "flux = @. (0.408 * d * (r - g) + c * 900 / (t + 273) * u * (es - ea)) / (d + c * (1 + 0.34u))",
    better: "penman(d, r, g, c, t, u, es, ea) = (0.408 * d * (r - g) + c * 900 / (t + 273) * u * (es - ea)) / (d + c * (1 + 0.34u))\n\
             flux = penman.(d, r, g, c, t, u, es, ea)",
};

/// Everyday formulas fuse fewer operations.
const LONG: u32 = 10;

pub fn detect(clues: &Clues) -> Vec<Finding> {
    let profile = clues.profile;
    let is_broadcast = |head: TypeNameId| {
        profile[profile[head].name] == *"Broadcasted" && profile[profile[head].module] == *"Base.Broadcast"
    };
    if !(0..profile.type_names.len() as u32).map(TypeNameId).any(is_broadcast) {
        return Vec::new();
    }
    let fused = super::fold_types(profile, |of, parts| {
        let own = u32::from(profile.head(of).is_some_and(is_broadcast));
        if own > 0 || profile.is_core(of, "Tuple") {
            parts.fold(own, u32::saturating_add)
        } else {
            parts.max().unwrap_or(0)
        }
    });
    let operations = |one: InstanceId| super::types_of(profile, one).map(|of| fused[of.0 as usize]).max().unwrap_or(0);

    let mut by_line: FxHashMap<Location, Vec<InstanceId>> = FxHashMap::default();
    for &instance in clues.lineage.order.iter().filter(|&&instance| operations(instance) > 0) {
        let line = match clues.host_of(instance).and_then(|host| profile.method_of(host)) {
            Some(method) => Some(method.location),
            None => clues.analysis.entry_of(instance).and_then(|entry| entry.line),
        };
        line.into_iter().for_each(|line| by_line.entry(line).or_default().push(instance));
    }
    let mut lines: Vec<_> = by_line.into_iter().collect();
    lines.sort_by_key(|(line, instances)| (Reverse(instances.len()), *line));
    // A function's callees and its dispatches at run time come from the same formula.
    let mut scopes: Vec<(Location, Option<Spot>, Vec<InstanceId>)> = Vec::new();
    for (line, instances) in lines.into_iter().take(SHORTLIST) {
        match scopes.iter_mut().find(|(_, scope, _)| scope.as_ref().is_some_and(|scope| scope.holds(line))) {
            Some((.., all)) => all.extend(instances),
            None => scopes.push((line, clues.code.scope(line), instances)),
        }
    }
    let mut findings: Vec<Finding> = Vec::new();
    for (line, scope, instances) in scopes {
        let Some(sample) = instances.iter().copied().max_by_key(|&one| operations(one)) else { continue };
        let count = operations(sample);
        if count < LONG {
            continue;
        }
        let mut affected = clues.lineage.offspring(&instances, |callee| profile.owner(callee) == Owner::Base);
        affected.extend(clues.swollen_callers(&instances));
        let formula = scope.and_then(|scope| longest_formula(&scope));
        let label = format!("{count} fused operations");
        let function = clues.code.definition(line).map_or(TOP_LEVEL.to_owned(), |(_, found)| found.name);
        findings.push(Finding {
            place: Some(formula.map_or_else(|| clues.code.header(line, &label), |formula| formula.opening(&label))),
            message: format!("a broadcast of {count} operations is compiled as one nested type"),
            evidence: vec![format!(
                "{} specializations of Base's broadcasting code take it or its parts",
                instances.len()
            )],
            samples: vec![sample],
            help: "write the formula as a function of scalars, and broadcast that".to_owned(),
            ..Finding::new(&RULE, function, clues.work_on(affected))
        });
    }
    together(clues, findings)
}

/// Several long formulas have one cure, and may matter only together.
fn together(clues: &Clues, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_cached_key(|finding| Reverse(clues.time_of(&finding.nodes)));
    let join = |mut first: Finding, mut other: Finding| {
        first.nodes.append(&mut other.nodes);
        first.related.extend(other.place.filter(|_| first.related.len() < 3));
        first
    };
    findings.into_iter().reduce(join).into_iter().collect()
}

fn longest_formula(scope: &Spot) -> Option<Spot> {
    let dots_all = |node: &Node| syntax::macro_name(node).is_some_and(|name| name == "@." || name == "@__dot__");
    let is_dotted = |node: &Node| {
        node.kind() == Kind::DOT_CALL_EXPR
            || syntax::operator(node).is_some_and(|operator| operator.starts_with('.') && !operator.ends_with('.'))
    };
    let is_operation = |node: &Node| {
        matches!(node.kind(), Kind::CALL_EXPR | Kind::DOT_CALL_EXPR | Kind::BINARY_EXPR | Kind::JUXTAPOSE_EXPR)
    };
    let starts = |node: &Node| dots_all(node) || is_dotted(node);
    let outermost = scope.find_all(|node| starts(node) && !node.ancestors().skip(1).any(|outer| starts(&outer)));
    outermost.min_by_key(|formula| Reverse(formula.node.descendants().filter(is_operation).count()))
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::rules::testing::{first, verdicts};

    fn fused(operations: usize) -> Sketch {
        let mut sketch = Sketch::new("function f(a)\n  b = a .+ 1\n  return @. a * b + sin(a)\nend");
        let mut nested = sketch.core("Array", &[]);
        for _ in 0..operations {
            let operands = sketch.tuple(&[nested]);
            nested = sketch.data("Base.Broadcast", "Broadcasted", &[operands]);
        }
        let (f, copy, index) =
            (sketch.call("f", 1, &[]), sketch.base_call("copy", &[nested]), sketch.base_call("axes", &[]));
        sketch.size(f, crate::model::Measure::IrStatements, 50);
        sketch.compile(&[], &[(f, 30, 0), (copy, 300, 300), (index, 100, 0)]);
        sketch
    }

    #[test]
    fn it_underlines_the_longest_formula_of_the_function() {
        assert_eq!(verdicts(fused(30)), ["broadcast-fusion at 3: 700 ms"]);
        assert_eq!(first(fused(30)).1, "@. a * b + sin(a)");
    }

    #[test]
    fn a_short_formula_is_ordinary() {
        assert!(verdicts(fused(6)).is_empty());
    }
}
