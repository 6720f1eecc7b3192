use crate::analysis::accounts::repeated::{Family, Group, Shape};
use crate::analysis::clues::Clues;
use crate::analysis::variation::Argument;
use crate::rules::{Cure, Finding, Rule, Severity};
use crate::syntax::{self, Call, Kind, Node};

pub static RULE: Rule = Rule {
    name: "namedtuple-shape",
    kind: super::KIND,
    summary: "Named tuples or keyword sets come in many shapes",
    explanation: "\
A named tuple's keys, their order and the types of its fields are all part of its type, and keyword arguments travel \
as a named tuple. When they come from data, every function that takes one is compiled for each combination.

Keep such records in a `Dict{Symbol, Any}`, or in one struct that has every field. Pass options that vary as one \
argument. A package's function has to get keywords, so give it the same ones each time.",
    bad: "event = NamedTuple(pairs_from_line)\nrecord(; options...)",
    better: "event = Dict{Symbol, Any}(pairs_from_line)\nrecord(options)",
};

pub(super) fn finding(clues: &Clues, family: &Family) -> Option<Finding> {
    let origin = family.origin();
    let subject = family.costliest(|group| group.shape == Some(Shape::Keys)).filter(|_| family.shape == Shape::Keys)?;
    let mut finding = super::about(clues, family, &RULE, subject);
    let lines = clues.lines_to(origin.typical());
    let are_keywords = family.groups.iter().any(|(group, _)| group.variation.place == Argument::Keywords);
    let what = if are_keywords { "set of keywords" } else { "shape of named tuple" };
    let label = format!("each {what} is a new type");
    let is_one_site = origin.from_one_site > origin.instances.len() / 2;
    let made = clues
        .code
        .origin(&lines, computes_keys)
        .or_else(|| clues.code.origin(&lines, lists_keys).filter(|_| is_one_site));
    // Sets that are written out, one to a line, are how keywords are meant to be used.
    if made.is_none() && !is_one_site && !clues.dominates(family.cost()) {
        finding.severity = Severity::Note;
    }
    finding.place = made.map(|spot| spot.opening(&label)).or_else(|| clues.blame(subject.typical(), &label).0);
    let compiled = format!("compiled {} times", subject.instances.len());
    finding.related.splice(0..0, clues.blame(subject.typical(), &compiled).0);
    finding.message = format!("`{}` is {compiled}, once for each {what}", finding.function);
    let is_users = |group: &Group| group.variation.place == Argument::Keywords && clues.is_users(group.method);
    finding.help = if are_keywords && !family.groups.iter().any(|(group, _)| is_users(group)) {
        "give every call the same keywords in the same order, with the default value for those that it leaves out now"
    } else if are_keywords {
        "pass the options as one struct with concrete fields, or as one `Dict{Symbol, Any}`, not as keywords"
    } else {
        "keep these records in one struct that has every field, or in a `Dict{Symbol, Any}` if their order does not matter"
    }
    .to_owned();
    finding.cure = Some(Cure::UseDict);
    Some(finding)
}

/// `NamedTuple(pairs)`, `(; key => value)`, `f(; options...)` or `merge(record, (extra = 1,))`.
fn computes_keys(node: &Node) -> bool {
    let is_computed = |item: Node| {
        item.kind() == Kind::SPLAT_EXPR || syntax::operator(&item).is_some_and(|operator| operator == "=>")
    };
    match Call::of(node) {
        Some(call) if call.name == "NamedTuple" => true,
        Some(call) if call.name == "merge" => call.arguments.iter().any(lists_keys),
        Some(call) => call.keywords.into_iter().any(is_computed),
        None if node.kind() == Kind::TUPLE_EXPR => {
            let named = node.children().filter(|part| part.kind() == Kind::PARAMETERS).flat_map(|part| part.children());
            named.filter_map(|item| item.first_child()).any(is_computed)
        }
        None => false,
    }
}

/// `(a = 1, b = x)`
fn lists_keys(node: &Node) -> bool {
    let is_named = |item: Node| {
        matches!(item.kind(), Kind::PARAMETERS | Kind::KEYWORD_ARG)
            || item.first_child().is_some_and(|inner| inner.kind() == Kind::ASSIGNMENT_EXPR)
    };
    node.kind() == Kind::TUPLE_EXPR && node.children().any(is_named)
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{MILLISECOND, Role, TypeId};
    use crate::rules::testing::{calls, first, verdicts};

    fn record(sketch: &mut Sketch, variant: i64) -> TypeId {
        let int = sketch.core("Int64", &[]);
        sketch.named_tuple(&["id", &format!("key{variant}")], int)
    }

    #[test]
    fn it_points_at_where_the_keys_come_from() {
        for made in
            ["NamedTuple(ps)", "NamedTuple{ks}(vs)", "(; ps...)", "(; k => 1)", "merge(r, (b = 1,))", "(a = x, b = y)"]
        {
            let source = format!("f(r) = 1\nread(ps) = {made}\nmain() = f(read(ps))");
            assert_eq!(verdicts(calls(&source, 3, 21, record)), ["namedtuple-shape at 2: 2000 ms"]);
            assert_eq!(first(calls(&source, 3, 21, record)).1, made);
        }
    }

    #[test]
    fn sets_that_are_written_out_are_a_warning_only_where_they_dominate() {
        let beside = |others: u32| {
            let mut sketch = Sketch::new("f(r) = 1");
            for line in 2..=12 {
                let keywords = record(&mut sketch, line.into());
                let instance = sketch.call("f", 1, &[keywords]);
                sketch.compile(&[("main", line)], &[(instance, 40, 60)]);
            }
            for line in 20..20 + others {
                let other = sketch.call(&format!("g{line}"), line, &[]);
                sketch.compile(&[("main", line)], &[(other, 100, 100)]);
            }
            verdicts(sketch)
        };
        assert_eq!(
            [beside(5), beside(15)],
            [["namedtuple-shape at 1: 1000 ms"], ["note namedtuple-shape at 1: 1000 ms"]]
        );
    }

    #[test]
    fn only_the_users_own_function_can_take_its_options_another_way() {
        let help = |module: &str| {
            let mut sketch = Sketch::new("solve(a; options...) = 1\nsolve(a; chosen...)");
            let (method, solve) = (sketch.method(module, "solve", 1), sketch.data(module, "#solve", &[]));
            sketch.edit(method).role = Role::KeywordSorter;
            for variant in 1..=12 {
                let keywords = record(&mut sketch, variant);
                let instance = sketch.instance(method, &[keywords, solve]);
                sketch.compile(&[("main", 2)], &[(instance, 40, 60)]);
            }
            let finding = first(sketch).0;
            assert_eq!(finding.cost, 1100 * MILLISECOND);
            finding.help
        };
        assert!(help("Main").starts_with("pass the options as one struct"));
        assert!(help("Solvers").starts_with("give every call the same keywords"));
    }

    #[test]
    fn a_handful_of_shapes_is_ordinary() {
        assert!(verdicts(calls("f(r) = 1\nf((; ps...))", 2, 9, record)).is_empty());
    }

    #[test]
    fn records_with_the_same_keys_count_when_their_field_types_combine_in_many_ways() {
        let with_gaps = |sketch: &mut Sketch, gaps: i64| {
            let fields: Vec<_> = (0..4)
                .map(|field| sketch.core(if gaps >> field & 1 == 1 { "Missing" } else { "Int64" }, &[]))
                .collect();
            let (keys, fields) = (sketch.core("Keys", &[]), sketch.tuple(&fields));
            sketch.core("NamedTuple", &[keys, fields])
        };
        let rule = |count| first(calls("f(r) = 1\nf((a = x, b = y))", 2, count, with_gaps)).0.rule.name;
        assert_eq!([rule(11), rule(12)], ["argument-types", "namedtuple-shape"]);
    }

    #[test]
    fn keys_that_are_written_out_or_a_plain_tuple_are_not_taken_for_computed_keys() {
        for decoy in ["g(x; a = 1)", "merge(d, e)", "(; a = 1)", "(xs..., 1)"] {
            let source = format!("f(r) = 1\nread(ps) = NamedTuple(ps)\nmain() = f(read({decoy}))");
            assert_eq!(first(calls(&source, 3, 21, record)).1, "NamedTuple(ps)", "{decoy}");
        }
    }
}
