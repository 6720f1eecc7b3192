use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{InstanceId, Owner, Profile, Role, Type, TypeId};
use crate::rules::{Clues, Finding, Rule};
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

/// Twice the length at which Base itself stops unrolling.
pub const HUGE: usize = 64;

pub fn detect(clues: &Clues) -> Vec<Finding> {
    finding(clues).into_iter().collect()
}

/// By type: the length of the longest huge tuple in it, or 0.
fn longest_tuples(profile: &Profile) -> Vec<usize> {
    let wrappers: FxHashMap<TypeId, usize> = profile.instance_ids().filter_map(|one| wrapper(profile, one)).collect();
    super::fold_types(profile, |of, parts| {
        let own = match &profile[of] {
            Type::Data { parameters, .. } if parameters.len() >= HUGE => parameters.len(),
            _ => wrappers.get(&of).copied().unwrap_or(0),
        };
        parts.fold(own, usize::max)
    })
}

/// A type such as a static array shows what it holds when it is made from a huge tuple, and takes on its length.
fn wrapper(profile: &Profile, instance: InstanceId) -> Option<(TypeId, usize)> {
    let ([tuple], Some(made)) = (profile.arguments(instance), profile[instance].returns) else { return None };
    let length = Some(profile.parameters(*tuple).len()).filter(|&length| length >= HUGE)?;
    let has_length = profile.parameters(made).iter().any(|&of| profile[of] == Type::Int(length as i64));
    (has_length && profile.method_of(instance)?.role == Role::Constructor).then_some((made, length))
}

pub fn is_held_by(profile: &Profile, instance: InstanceId) -> bool {
    let longest = longest_tuples(profile);
    super::types_of(profile, instance).any(|of| longest[of.0 as usize] > 0)
}

fn finding(clues: &Clues) -> Option<Finding> {
    let profile = clues.profile;
    let longest = longest_tuples(profile);
    let length = |instance: InstanceId| super::types_of(profile, instance).map(|of| longest[of.0 as usize]).max();
    let holders: Vec<InstanceId> = clues.lineage.order.iter().copied().filter(|&one| length(one) > Some(0)).collect();
    let first = *holders.first()?;
    let unrolled =
        |callee: InstanceId| profile.owner(callee) != Owner::User && profile.arguments(callee).len() >= HUGE / 2;
    let mut affected: FxHashSet<InstanceId> = clues.lineage.offspring(&holders, unrolled).into_iter().collect();
    affected.extend(clues.swollen_callers(&holders));
    let mut affected: Vec<InstanceId> = affected.into_iter().collect();
    affected.sort_unstable();
    let nodes = clues.work_on(affected.iter().copied());
    // A long tuple that is only passed around, such as a table of constants, unrolls nothing.
    let subject = clues.costliest(&affected).filter(|_| clues.time_of(&nodes) >= clues.floor)?;
    let sample = clues.costliest(&holders)?;
    let elements = length(sample)?;

    let name = profile.instance_name(subject);
    let (used, inside) = clues.blame(subject, "the code is unrolled for each element");
    let mut lines = clues.lines_to(first);
    lines.splice(
        0..0,
        profile.method_of(first).map(|method| method.location).filter(|&line| profile.is_user_line(line)),
    );
    let holder = super::types_of(profile, sample).find(|of| longest[of.0 as usize] > 0);
    let holder = holder.and_then(|of| Some(profile.apparent(of)?.0.into_owned())).unwrap_or_default();
    let made = clues.code.origin(&lines, makes_a_tuple);
    let made =
        made.or_else(|| clues.code.origin(&lines, |node| Call::of(node).is_some_and(|call| call.name == holder)));
    let made = made.map(|spot| spot.opening(format!("this makes a tuple of {elements} elements")));
    let mut places = made.into_iter().chain(used).chain(inside);
    Some(Finding {
        place: places.next(),
        related: places.collect(),
        message: format!("`{name}` is slow to compile, because it works on a tuple of {elements} elements"),
        evidence: [format!("{} specializations take or return such a tuple", holders.len())]
            .into_iter()
            .chain(super::sizes(profile, subject, None))
            .collect(),
        samples: vec![sample],
        help: "keep the elements in a `Vector` or an `Array`".to_owned(),
        ..Finding::new(&RULE, name, nodes)
    })
}

fn makes_a_tuple(node: &Node) -> bool {
    let is_small = |length: &Node| {
        let digits = length.to_string();
        digits.trim_start_matches("Val").trim_matches(['(', ')']).parse().is_ok_and(|length: usize| length < HUGE)
    };
    match Call::of(node) {
        Some(call) if call.name == "ntuple" => !call.arguments.last().is_some_and(is_small),
        Some(call) if call.name == "tuple" => call.splats().next().is_some(),
        Some(call) => ["Tuple", "NTuple", "NamedTuple"].contains(&call.name.as_str()),
        None if node.kind() == Kind::TUPLE_EXPR => {
            let items = || node.children().filter_map(|item| item.first_child());
            items().count() >= HUGE || items().any(|item| item.kind() == Kind::SPLAT_EXPR)
        }
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Measure, Record, Role};
    use crate::rules::testing::{first, verdicts};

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
            sketch.add(Record::Inferred { instance: make, returns: grid });
            sketch.compile(&[("main", 2)], &[(lu, 600, 300)]);
            verdicts(sketch)
        };
        assert_eq!([solved(true), solved(false)], [vec!["huge-tuple at 1: 920 ms"], vec![]]);
    }

    #[test]
    fn a_modest_tuple_is_ordinary() {
        assert!(verdicts(mapped(30)).is_empty());
    }
}
