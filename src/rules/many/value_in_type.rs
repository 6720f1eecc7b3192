use crate::analysis::accounts::repeated::{Family, Shape};
use crate::analysis::clues::Clues;
use crate::rules::context::takes_a_variable;
use crate::rules::{Cure, Finding, Rule};
use crate::syntax::{Call, Node};

pub static RULE: Rule = Rule {
    name: "value-in-type",
    kind: super::KIND,
    summary: "A value that varies at run time is a type parameter",
    explanation: "\
A function is compiled for many types that differ only in a value: `Val(n)`, a size or a symbol in a type's \
parameters, or the length of a tuple. Each value costs a compilation and a dispatch at run time, which pays off only \
when there are few values and each is used a great deal.

Pass the value as an ordinary argument, or keep it in a field. Use a `Vector` where the length comes from data.",
    bad: "smooth(xs, ::Val{W}) where {W} = [sum(xs[i:i+W-1]) / W for i in 1:length(xs)-W+1]\n\
          [smooth(xs, Val(w)) for w in 2:100]",
    better: "smooth(xs, w::Int) = [sum(xs[i:i+w-1]) / w for i in 1:length(xs)-w+1]\n[smooth(xs, w) for w in 2:100]",
};

pub(super) fn finding(clues: &Clues, family: &Family) -> Option<Finding> {
    let (profile, origin) = (clues.profile, family.origin());
    let subject = family
        .costliest(|group| group.shape.is_some())
        .filter(|_| matches!(family.shape, Shape::Values | Shape::Lengths))?;
    let mut finding = super::about(clues, family, &RULE, subject);
    let types = &origin.variation.types;
    let typical = *types.get(types.len() / 2)?;
    let outer = profile.head(typical).into_iter().filter(|_| !profile.is_core(typical, "Type"));
    let heads = origin.variation.holes.iter().filter_map(|hole| hole.within).chain(outer);
    let mut makers: Vec<String> = heads.map(|head| profile[profile[head].name].to_owned()).collect();
    makers.extend(profile.apparent(typical).map(|(name, _)| name.into_owned()));
    let is_length = family.shape == Shape::Lengths;
    if is_length {
        makers.extend(["Tuple", "ntuple", "NTuple"].map(String::from));
    }
    let makes_it =
        |node: &Node| Call::of(node).is_some_and(|call| makers.contains(&call.name)) && takes_a_variable(node);
    let what = if is_length { "length" } else { "value" };
    let label = format!("each {what} makes a new type");
    let made = clues.code.origin(&clues.lines_to(origin.typical()), makes_it);
    // Where only a library puts the value into a type, the user has just their call to change.
    let is_the_librarys = made.is_none() && family.groups.iter().all(|(group, _)| !clues.is_users(group.method));
    finding.place = made.map(|spot| spot.opening(&label)).or_else(|| clues.call_of(origin.typical(), label));
    let compiled = format!("compiled {} times", subject.instances.len());
    finding.related.splice(0..0, clues.blame(subject.typical(), &compiled).0);
    finding.message = format!("`{}` is {compiled}, because a {what} is part of a type", finding.function);
    let own = origin.variation.holes.first().and_then(|hole| hole.within).filter(|&head| profile.is_users_type(head));
    let own = own.map(|head| &profile[profile[head].name]);
    finding.help = match (is_the_librarys, is_length) {
        (true, _) => {
            format!("give `{}` the same {what} each time, or do its work in a loop over plain arrays", finding.function)
        }
        (false, true) => "keep the elements in a `Vector`, whose length is no part of its type".to_owned(),
        (false, false) if let Some(own) = own => {
            format!("keep the value in a field of `{own}` and not in its type, or pass it as an ordinary argument")
        }
        (false, false) => "pass the value as an ordinary argument, or keep it in a field".to_owned(),
    };
    let methods = family.groups.iter().map(|(group, _)| group.method).filter(|&method| clues.is_users(method));
    finding.cure = match is_length {
        true => Some(Cure::UseVector),
        false => super::dropping_parameters(clues, origin).or_else(|| Some(Cure::UnwrapVal(methods.collect()))),
    };
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Location, TypeId};
    use crate::rules::testing::{calls, first, last_frame, verdicts};

    const SOURCE: &str = "f(::Val{N}) where {N} = N\nwrap(n) = Val(n)\nfunction main()\n  g(Val(2))\n  f(wrap(n))\nend";

    fn val(sketch: &mut Sketch, value: i64) -> TypeId {
        let value = sketch.int(value);
        sketch.data("Base", "Val", &[value])
    }

    #[test]
    fn it_points_at_where_the_value_enters_the_type() {
        assert_eq!(verdicts(calls(SOURCE, 5, 21, val)), ["value-in-type at 2: 2000 ms"]);
        assert_eq!(first(calls(SOURCE, 5, 21, val)).1, "Val(n)");
    }

    #[test]
    fn the_length_of_a_tuple_is_such_a_value() {
        let tuple = |sketch: &mut Sketch, length| {
            let int = sketch.core("Int64", &[]);
            sketch.tuple(&vec![int; length as usize])
        };
        assert_eq!(verdicts(calls("f(t) = 1\nt = Tuple(v)\nf(t)", 3, 11, tuple)), ["value-in-type at 2: 1000 ms"]);
    }

    #[test]
    fn a_few_small_lengths_inside_a_package_are_ordinary_however_they_are_filled() {
        let tuples = |lengths: usize| {
            let mut sketch = Sketch::new("jacobian(f, x)");
            let method = sketch.method("Duals", "build", 1);
            for variant in 0..16 {
                let element = sketch.core(&format!("Number{variant}"), &[]);
                let tuple = sketch.tuple(&vec![element; 1 + variant % lengths]);
                let instance = sketch.instance(method, &[tuple]);
                let inside = Location { file: sketch.name("/depot/Duals/src/Duals.jl"), line: 1 };
                sketch.compile(&[("main", 1), ("jacobian", 1)], &[(instance, 40, 40)]);
                let frame = last_frame(&mut sketch, "jacobian");
                frame.location = Some(inside);
            }
            verdicts(sketch)
        };
        assert_eq!([tuples(4), tuples(8)], [vec![], vec!["value-in-type at 1: 1200 ms"]]);
    }

    #[test]
    fn a_few_values_or_many_plain_types_are_ordinary() {
        assert!(verdicts(calls(SOURCE, 5, 5, val)).is_empty());
        assert!(verdicts(calls(SOURCE, 5, 8, |sketch, n| sketch.user_type(&format!("T{n}"), &[]))).is_empty());
    }

    #[test]
    fn small_sets_of_values_are_a_cause_when_they_combine_with_each_other() {
        let combined = |columns: i64, second: fn(&mut Sketch, i64) -> TypeId| {
            let mut sketch = Sketch::new("f(a, b) = 1\nf(Val(i), Val(j))");
            for (row, column) in (1..=3).flat_map(|row| (1..=columns).map(move |column| (row, column))) {
                let arguments = [val(&mut sketch, row), second(&mut sketch, column)];
                let f = sketch.call("f", 1, &arguments);
                sketch.compile(&[("main", 2)], &[(f, 60, 0)]);
            }
            verdicts(sketch)
        };
        assert_eq!([combined(3, val), combined(4, val)], [vec![], vec!["value-in-type at 2: 660 ms"]]);
        assert_eq!(combined(4, |sketch, n| sketch.core(&format!("Number{n}"), &[])), ["argument-types at 2: 660 ms"]);
    }

    #[test]
    fn the_indices_by_which_a_package_walks_a_wide_value_are_not_the_cause() {
        let walked = |width: usize, indices: i64| {
            let mut sketch = Sketch::new("walk(row)");
            let (statement, int) = (sketch.statement(1), sketch.core("Int64", &[]));
            let (row, [walk, field]) =
                (sketch.tuple(&vec![int; width]), ["walk", "field"].map(|name| sketch.method("Rows", name, 1)));
            let walk = sketch.instance(walk, &[row]);
            sketch.compile(&[], &[(walk, 1, 0)]);
            for index in 1..=indices {
                let index = val(&mut sketch, index);
                let field = sketch.instance(field, &[index]);
                sketch.compile(&[("walk", 1)], &[(field, 50, 0)]);
                let frame = last_frame(&mut sketch, "walk");
                (frame.location, frame.instance) = (None, Some(walk));
            }
            sketch.end(statement);
            verdicts(sketch)
        };
        assert!(walked(32, 16).is_empty());
        assert_eq!([walked(31, 16), walked(32, 15)], [["value-in-type at 1: 750 ms"], ["value-in-type at 1: 700 ms"]]);
    }

    #[test]
    fn values_count_where_the_users_code_passes_them_and_not_a_librarys_or_a_load() {
        let passed_by = |module: &str, is_loading: bool| {
            let mut sketch = Sketch::new("run() = power(Val(n))");
            let (run, package) = (sketch.method(module, "run", 1), sketch.name("Grids"));
            let (run, statement) = (sketch.instance(run, &[]), sketch.statement(1));
            let import = is_loading.then(|| sketch.begin(Activity::Import { package }, None));
            for value in 1..=11 {
                let value = val(&mut sketch, value);
                let power = sketch.base_call("power", &[value]);
                sketch.compile(&[], &[(run, 1, 0), (power, 50, 0)]);
            }
            import.into_iter().chain([statement]).for_each(|span| sketch.end(span));
            verdicts(sketch).into_iter().filter(|verdict| verdict.contains("value-in-type")).collect::<Vec<_>>()
        };
        assert_eq!(passed_by("Main", false), ["value-in-type at 1: 500 ms"]);
        assert!(passed_by("Grids", false).is_empty() && passed_by("Main", true).is_empty());
    }

    #[test]
    fn a_few_costly_values_are_named_as_values() {
        let mut sketch = Sketch::new("f(x) = 1\nfor n in ns\n  f(Val(n))\nend");
        for value in 1..=4 {
            let value = val(&mut sketch, value);
            let f = sketch.call("f", 1, &[value]);
            sketch.compile(&[("main", 3)], &[(f, 200, 0)]);
        }
        assert_eq!(verdicts(sketch), ["value-in-type at 3: 600 ms"]);
    }
}
