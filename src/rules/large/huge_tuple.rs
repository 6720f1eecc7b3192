use crate::analysis::accounts::oversized::LargeValue;
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::WIDE_VALUE;
use crate::rules::{Cure, Finding, Rule};
use crate::syntax::{Call, Kind, Node};

pub static RULE: Rule = Rule {
    name: "huge-tuple",
    kind: super::KIND,
    summary: "A tuple with hundreds of elements is unrolled wherever it goes",
    explanation: "\
The compiler treats each element of a tuple as a value of its own. Mapping, broadcasting or copying a long tuple \
makes straight-line code as long as the tuple, and several passes take more than linear time on it. Static arrays \
and wide named tuples are tuples inside. The cost is that of the functions which take or return the tuple, and of \
yours into which those were inlined.

Use a `Vector` or an `Array` beyond a few dozen elements.",
    bad: "counts = Tuple(read_counts(512))\nsqrt.(counts .- dark)",
    better: "counts = read_counts(512)\nsqrt.(counts .- dark)",
};

pub(super) fn finding(clues: &Clues, value: &LargeValue) -> Finding {
    let (profile, first, elements) = (clues.profile, value.holders[0], value.width);
    let name = super::subject_name(clues, value.costliest);
    let (used, inside) = clues.blame(value.costliest, "the code is unrolled for each element");
    let mut lines = clues.lines_to(first);
    let defined = profile.method_of(first).map(|method| method.location).filter(|&line| profile.is_user_line(line));
    lines.splice(0..0, defined);
    let holder = profile.apparent(value.path[0]).map(|(name, _)| name.into_owned()).unwrap_or_default();
    let made = clues.code.origin(&lines, makes_a_tuple);
    let made =
        made.or_else(|| clues.code.origin(&lines, |node| Call::of(node).is_some_and(|call| call.name == holder)));
    let made = made.map(|spot| spot.opening(format!("this makes a tuple of {elements} elements")));
    let mut places = made.into_iter().chain(used).chain(inside);
    let (what, help) = match value.path.iter().any(|&of| profile.is_core(of, "NamedTuple")) {
        true => (
            format!("a named tuple of {elements} fields"),
            "keep the fields in a `Dict` or a `Vector`, or in a `mutable struct`",
        ),
        false => (format!("a tuple of {elements} elements"), "keep the elements in a `Vector` or an `Array`"),
    };
    Finding {
        place: places.next(),
        related: places.collect(),
        message: format!("`{name}` is slow to compile, because it works on {what}"),
        evidence: vec![format!("{} specializations take or return such a tuple", value.holders.len())],
        help: help.to_owned(),
        cure: Some(Cure::UseVector),
        ..Finding::new(&RULE, name)
    }
}

fn makes_a_tuple(node: &Node) -> bool {
    let is_small = |length: &Node| {
        let digits = length.to_string();
        digits.trim_start_matches("Val").trim_matches(['(', ')']).parse().is_ok_and(|length: u64| length < WIDE_VALUE)
    };
    match Call::of(node) {
        Some(call) if call.name == "ntuple" => !call.arguments.last().is_some_and(is_small),
        Some(call) if call.name == "tuple" => call.splats().next().is_some(),
        Some(call) => ["Tuple", "NTuple", "NamedTuple"].contains(&call.name.as_str()),
        None if node.kind() == Kind::TUPLE_EXPR => {
            let items = || node.children().filter_map(|item| item.first_child());
            let named =
                node.children().filter(|part| part.kind() == Kind::PARAMETERS).flat_map(|part| part.descendants());
            items().count() as u64 >= WIDE_VALUE || items().chain(named).any(|item| item.kind() == Kind::SPLAT_EXPR)
        }
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Event, Measure, Role, TypeId};
    use crate::rules::testing::{add_ordinary_work, first, verdicts};

    fn mapped(length: usize) -> Sketch {
        let mut sketch = Sketch::new("function f(v)\n  size = ntuple(one, 2)\n  map(sqrt, Tuple(v))\nend\nf(v)");
        let float = sketch.core("Float64", &[]);
        let tuple = sketch.tuple(&vec![float; length]);
        let (f, map, sqrt) =
            (sketch.call("f", 1, &[]), sketch.base_call("map", &[tuple]), sketch.base_call("sqrt", &[float]));
        sketch.size(f, Measure::IrStatements, 9000);
        sketch.compile(&[("main", 5)], &[(f, 300, 100), (map, 300, 0), (sqrt, 50, 0)]);
        sketch
    }

    #[test]
    fn the_caller_that_inlines_the_tuple_counts_and_scalar_callees_do_not() {
        assert_eq!(verdicts(mapped(512)), ["huge-tuple at 3: 700 ms"]);
        assert_eq!(first(mapped(512)).1, "Tuple(v)");
    }

    #[test]
    fn a_static_array_is_a_tuple_inside_and_a_container_made_from_one_is_not() {
        let solved = |has_length: bool| {
            let mut sketch = Sketch::new("a = Grid{14, 14}(values)\nlu(a)");
            let (float, length) = (sketch.core("Float64", &[]), sketch.int(196));
            let (tuple, grid) =
                (sketch.tuple(&[float; 196]), sketch.data("Grids", "Grid", &[if has_length { length } else { float }]));
            let constructor = sketch.method("Grids", "Grid", 1);
            sketch.edit(constructor).role = Role::Constructor;
            let (make, lu) = (sketch.instance(constructor, &[tuple]), sketch.base_call("lu", &[grid]));
            sketch.compile(&[("main", 1)], &[(make, 10, 10)]);
            sketch.add(Event::Inferred { instance: make, returns: grid });
            sketch.compile(&[("main", 2)], &[(lu, 600, 300)]);
            verdicts(sketch)
        };
        assert_eq!([solved(true), solved(false)], [vec!["huge-tuple at 1: 920 ms"], vec![]]);
    }

    #[test]
    fn a_modest_tuple_is_ordinary() {
        assert!(verdicts(mapped(30)).is_empty());
    }

    /// Line 3 maps over what line 2 makes, which takes 600 ms.
    fn made_by(maker: &str, ordinary_ms: u64, value: impl Fn(&mut Sketch, TypeId) -> TypeId) -> Vec<String> {
        let mut sketch = Sketch::new(&format!("function main(v)\n  t = {maker}\n  map(sqrt, t)\nend"));
        let float = sketch.core("Float64", &[]);
        let value = value(&mut sketch, float);
        let map = sketch.base_call("map", &[value]);
        sketch.compile(&[("main", 3)], &[(map, 600, 0)]);
        add_ordinary_work(&mut sketch, ordinary_ms);
        verdicts(sketch)
    }

    #[test]
    fn a_wide_tuple_of_one_type_is_a_note_and_only_where_it_dominates() {
        let floats =
            |length, ordinary_ms| made_by("Tuple(v)", ordinary_ms, |sketch, float| sketch.tuple(&vec![float; length]));
        assert_eq!(floats(63, 1200), ["note huge-tuple at 2: 600 ms"]);
        assert!(floats(63, 1300).is_empty());
        assert_eq!(floats(64, 1300), ["huge-tuple at 2: 600 ms"]);
    }

    #[test]
    fn a_wide_record_is_a_warning_before_it_is_huge() {
        let mixed = made_by("Tuple(v)", 1300, |sketch, float| {
            let int = sketch.core("Int64", &[]);
            sketch.tuple(&[int, float].repeat(16))
        });
        let named = made_by("NamedTuple(v)", 1300, |sketch, float| sketch.named_tuple(&["key"; 32], float));
        assert_eq!([mixed, named], [["huge-tuple at 2: 600 ms"]; 2]);
    }

    #[test]
    fn only_an_expression_that_can_make_a_long_tuple_is_pointed_at() {
        let found = |maker| made_by(maker, 0, |sketch, float| sketch.tuple(&[float; 64]));
        let literal = format!("({})", "1, ".repeat(32));
        for long in ["ntuple(f, n)", "ntuple(f, Val(32))", "tuple(v...)", "(v...,)", "(; v...)", &literal] {
            assert_eq!(found(long), ["huge-tuple at 2: 600 ms"], "{long}");
        }
        for other in ["ntuple(f, Val(31))", "tuple(a, b)", "(a, b)", "[v...]", "read(v...)"] {
            assert_eq!(found(other), ["huge-tuple at 3: 600 ms"], "{other}");
        }
    }
}
