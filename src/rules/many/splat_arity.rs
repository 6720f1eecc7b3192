use crate::analysis::accounts::repeated::{Family, Group, Shape};
use crate::analysis::clues::{Clues, Spot};
use crate::model::Nanos;
use crate::rules::{Cure, Finding, Place, Rule};
use crate::syntax::{Call, Kind, Node};

pub static RULE: Rule = Rule {
    name: "splat-arity",
    kind: super::KIND,
    summary: "A splat makes a function compile once for each number of arguments",
    explanation: "\
One call site spreads collections of many lengths into arguments, as in `hcat(vs...)`. The number of arguments is \
part of a call's type, so each length can be compiled anew. If the result carries its size in its type, as a static \
array does, every function that takes it is compiled anew too. The cost includes those.

Pass the collection to a function that loops over it: `stack` for `hcat`, `reduce(vcat, xs)` for `vcat`, `sum` for \
`+`, `maximum` for `max`, `join` for `string`. Give a function of your own a method that takes a vector.",
    bad: "matrix = hcat(columns...)",
    better: "matrix = stack(columns)",
};

pub(super) fn finding(clues: &Clues, family: &Family) -> Option<Finding> {
    let origin = family.origin();
    let (spot, splat) = match family.shape {
        Shape::Arity(splat) => (clues.code.on_line(splat.line, spreads), Some(splat)),
        Shape::Lengths => (Some(splat_of_tuples(clues, family)?), None),
        _ => return None,
    };
    let mut finding = super::about(clues, family, &RULE, origin);
    let call = spot.as_ref().and_then(|spot| Call::of(&spot.node));
    finding.function = call.map_or(finding.function, |call| call.name);
    let label = "each length is compiled separately";
    finding.place = spot.as_ref().map(|spot| spot.place(label)).or_else(|| Some(clues.code.header(splat?.line, label)));
    finding.related.extend(splat.and_then(|splat| splat.inside).map(|line| Place::line(line, "the splat is here")));
    // Julia may share one instance of the callee among all counts, and repeat only what that calls.
    let is_repeated = |(group, _): &(Group, Nanos)| clues.profile.function_name(group.method) == finding.function;
    let effect = if family.groups.iter().any(is_repeated) { "is compiled again" } else { "needs new code compiled" };
    finding.message = format!("`{}` {effect} for each number of arguments", finding.function);

    let rewrites = spot.map_or_else(Vec::new, |spot| rewrites(&spot.node));
    let names = family.groups.iter().map(|(group, _)| clues.profile.function_name(group.method));
    let further_in = names.filter_map(|name| Some((reductions(&name, "xs").into_iter().next()?, name))).next();
    finding.help = match (rewrites.first(), further_in) {
        (Some(better), _) if better.len() <= 60 && !better.contains('\n') => format!("use `{better}`, {WHY}"),
        (Some(better), _) => format!("use `{}(…)`, {WHY}", better.split('(').next().unwrap_or_default()),
        (None, Some((better, name))) => format!("pass the collection whole, and use `{better}` for `{name}(xs...)`"),
        (None, None)
            if finding.function == clues.profile.function_name(origin.method) && !clues.is_users(origin.method) =>
        {
            "loop over the collection in place of the splat, and `append!` or `push!` to one `Vector`".to_owned()
        }
        (None, None) => "pass the collection itself, to a method that loops over it".to_owned(),
    };
    finding.cure = (!rewrites.is_empty()).then_some(Cure::Replace(rewrites));
    Some(finding)
}

const WHY: &str = "which is compiled once for all lengths";

/// Finds a splat of tuples in the source. The compiler knows a tuple's length, so such a splat leaves no stack frame.
fn splat_of_tuples(clues: &Clues, family: &Family) -> Option<Spot> {
    let origin = family.origin();
    let in_callee = clues.code.definition(clues.profile[origin.method].location).and_then(|(spot, definition)| {
        let names = definition.argument_names();
        let spreads_an_argument = |call: Call| call.splats().any(|splat| names.contains(&splat.to_string()));
        spot.find(|node| Call::of(node).is_some_and(spreads_an_argument))
    });
    let makes_a_tuple = |node: &Node| match Call::of(node) {
        Some(call) => ["tuple", "Tuple", "ntuple"].contains(&call.name.as_str()),
        None => node.kind() == Kind::TUPLE_EXPR && spreads(node),
    };
    let lines = clues.lines_to(origin.typical());
    let made = || clues.code.origin(&lines, makes_a_tuple).filter(|spot| spreads(&spot.node));
    clues.code.on_line(*lines.first()?, spreads).or(in_callee).or_else(made)
}

fn spreads(node: &Node) -> bool {
    match node.kind() {
        Kind::VECT_EXPR | Kind::MATRIX_EXPR | Kind::TUPLE_EXPR => {
            items(node).any(|item| item.kind() == Kind::SPLAT_EXPR)
        }
        _ => Call::of(node).is_some_and(|call| call.splats().next().is_some()),
    }
}

fn items(brackets: &Node) -> impl Iterator<Item = Node> {
    brackets.children().filter(|item| item.kind() == Kind::ARG).filter_map(|item| item.first_child())
}

/// Expressions that do the same with a loop, best first.
fn rewrites(node: &Node) -> Vec<String> {
    let Some(call) = Call::of(node) else {
        let [only] = &items(node).collect::<Vec<_>>()[..] else { return Vec::new() };
        let xs = only.first_child().map(|xs| xs.to_string()).unwrap_or_default();
        return match node.kind() {
            Kind::MATRIX_EXPR if node.to_string().ends_with(";;]") => reductions("hcat", &xs),
            Kind::MATRIX_EXPR => reductions("vcat", &xs),
            _ => vec![format!("collect({xs})")],
        };
    };
    let Some((last, before)) = call.arguments.split_last() else { return Vec::new() };
    let Some(xs) = call.splats().next().filter(|xs| xs.parent().as_ref() == Some(last)) else { return Vec::new() };
    let by_element = |name: &str| {
        let loops = format!("reduce((a, b) -> broadcast({name}, a, b), {xs})");
        PAIRWISE.contains(&name).then_some(loops).into_iter().collect()
    };
    let is_dotted = node.kind() == Kind::DOT_CALL_EXPR || node.to_string().starts_with('.');
    match (call.name.as_str(), before, &call.keywords[..]) {
        (name, [], []) if is_dotted => by_element(name),
        _ if is_dotted => Vec::new(),
        ("broadcast" | "map", [function], []) => by_element(&function.to_string()),
        (name, [], []) => reductions(name, &xs.to_string()),
        ("cat", [], [dims]) => {
            vec![format!("stack({xs}; {dims})"), format!("reduce((a, b) -> cat(a, b; {dims}), {xs})")]
        }
        ("push!", [into], []) => vec![format!("append!({into}, {xs})")],
        ("print" | "println", [io], []) => vec![format!("{}({io}, join({xs}))", call.name)],
        (name, [first], []) if PAIRWISE.contains(&name) => vec![format!("foldl({name}, {xs}; init = {first})")],
        _ => Vec::new(),
    }
}

/// Functions for which `f(a, b, c)` is `f(f(a, b), c)`.
const PAIRWISE: &[&str] = &[
    "hcat",
    "vcat",
    "+",
    "*",
    "max",
    "min",
    "merge",
    "union",
    "intersect",
    "gcd",
    "lcm",
    "kron",
    "xor",
    "&",
    "|",
    "joinpath",
];

fn reductions(callee: &str, xs: &str) -> Vec<String> {
    let calls = |functions: &[&str]| functions.iter().map(|function| format!("{function}({xs})")).collect();
    match callee {
        "hcat" => vec![format!("stack({xs})"), format!("reduce(hcat, {xs})")],
        "+" => calls(&["sum"]),
        "*" => calls(&["prod"]),
        "max" => calls(&["maximum"]),
        "min" => calls(&["minimum"]),
        "string" => calls(&["join"]),
        "tuple" => calls(&["collect"]),
        "print" | "println" => vec![format!("{callee}(join({xs}))")],
        _ if PAIRWISE.contains(&callee) => vec![format!("reduce({callee}, {xs})")],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;
    use crate::model::{Event, Location, Owner};
    use crate::rules::testing::{calls, first, last_frame, splat_of, verdicts};

    #[test]
    fn the_cure_fits_the_callee() {
        for (written, better) in [
            ("hcat(vs...)", "stack(vs)"),
            ("Base.vcat(f.(vs)...)", "reduce(vcat, f.(vs))"),
            ("[vs...;]", "reduce(vcat, vs)"),
            ("+(vs...)", "sum(vs)"),
            ("max(vs...)", "maximum(vs)"),
            ("max(0, vs...)", "foldl(max, vs; init = 0)"),
            ("max.(vs...)", "reduce((a, b) -> broadcast(max, a, b), vs)"),
            ("(.*(vs...))", "reduce((a, b) -> broadcast(*, a, b), vs)"),
            ("map(+, vs...)", "reduce((a, b) -> broadcast(+, a, b), vs)"),
            ("min(vs...)", "minimum(vs)"),
            ("*(vs...)", "prod(vs)"),
            ("[vs...;;]", "stack(vs)"),
            ("tuple(vs...)", "collect(vs)"),
            ("cat(vs...; dims = 3)", "stack(vs; dims = 3)"),
            ("println(vs...)", "println(join(vs))"),
            ("print(io, vs...)", "print(io, join(vs))"),
            ("string(vs...)", "join(vs)"),
            ("push!(all, vs...)", "append!(all, vs)"),
        ] {
            let (finding, underlined) = first(splat_of(&format!("\ny = 1 + {written}"), "g", 12, 100));
            assert!(underlined == written || format!("({underlined})") == written, "{underlined}");
            assert!(matches!(finding.cure, Some(Cure::Replace(texts)) if texts[0] == better), "{written}");
            assert!(finding.help.contains(better));
        }
        let (finding, _) = first(splat_of("\ntheirs(vs...)", "theirs", 12, 100));
        assert!(finding.cure.is_none() && finding.help.starts_with("loop over the collection"));
    }

    #[test]
    fn what_takes_the_results_is_part_of_the_cost() {
        let mut sketch = Sketch::new("\nm = hcat(vs...)\nsum(m)");
        let vector = sketch.user_type("SVector", &[]);
        for count in 2..=12 {
            let size = sketch.int(count);
            let matrix = sketch.user_type("SMatrix", &[size]);
            let (hcat, sum) =
                (sketch.base_call("hcat", &vec![vector; count as usize]), sketch.base_call("sum", &[matrix]));
            sketch.compile(&[("main", 2), ("...", 0)], &[(hcat, 10, 20)]);
            sketch.add(Event::Inferred { instance: hcat, returns: matrix });
            sketch.compile(&[("main", 3)], &[(sum, 20, 50)]);
        }
        assert_eq!(verdicts(sketch), ["splat-arity at 2: 1000 ms"]);
    }

    /// Line 5 splats into the user's `hcat`, whose line 3 makes a matrix of another size each time.
    fn sized_inside(source: &str) -> Sketch {
        let mut sketch = Sketch::new(source);
        let any_number = sketch.method("Main", "hcat", 1);
        sketch.edit(any_number).vararg = true;
        let receiver = sketch.instance(any_number, &[]);
        for count in 1..=11 {
            let size = sketch.int(count);
            let matrix = sketch.data("Grids", "SMatrix", &[size]);
            let instance = sketch.base_call("convert", &[matrix]);
            sketch.compile(&[("main", 5), ("...", 0), ("hcat", 3)], &[(instance, 50, 50)]);
            let frame = last_frame(&mut sketch, "hcat");
            frame.instance = Some(receiver);
        }
        sketch
    }

    #[test]
    fn the_count_may_show_only_in_the_types_that_the_callee_builds() {
        let source = |range| format!("function hcat(vs...)\n  for i in {range}\n    g(i)\n  end end\nhcat(all...)");
        assert_eq!(verdicts(sized_inside(&source("eachindex(vs)"))), ["splat-arity at 5: 1000 ms"]);
        let (finding, _) = first(sized_inside(&source("eachindex(vs)")));
        assert_eq!(finding.message, "`hcat` needs new code compiled for each number of arguments");
        assert_eq!(verdicts(sized_inside(&source("1:11"))), ["value-in-type at 3: 1000 ms"]);
    }

    #[test]
    fn a_wrapper_that_passes_its_arguments_on_is_not_to_blame() {
        let mut sketch = Sketch::new("side(parts...) = hcat(parts...)\n\nside(vs...)");
        let vector = sketch.user_type("SVector", &[]);
        for count in 1..=11 {
            let hcat = sketch.base_call("hcat", &vec![vector; count]);
            sketch.compile(&[("main", 3), ("...", 0), ("side", 1), ("...", 0)], &[(hcat, 0, 100)]);
        }
        let (finding, underlined) = first(sketch);
        assert_eq!((underlined.as_str(), finding.help.contains("stack(xs)")), ("side(vs...)", true));
    }

    #[test]
    fn different_counts_from_different_lines_are_ordinary() {
        let mut sketch = Sketch::new("");
        let text = sketch.core("String", &[]);
        for count in 1..=20 {
            let print = sketch.base_call("print", &vec![text; count]);
            sketch.compile(&[("main", count as u32), ("...", 0)], &[(print, 10, 30)]);
        }
        assert!(verdicts(sketch).is_empty());
    }

    #[test]
    fn a_librarys_tuples_that_grow_in_step_with_a_splat_are_part_of_its_cost() {
        let beside = |module: &str, lengths: usize, delay: usize| {
            let mut sketch = Sketch::new("g(t) = 1\nhcat(vs...)\ng(t)");
            let (vector, int) = (sketch.user_type("SVector", &[]), sketch.core("Int64", &[]));
            for round in 1..=30 {
                if round <= 11 {
                    let hcat = sketch.base_call("hcat", &vec![vector; round]);
                    sketch.compile(&[("main", 2), ("...", 0)], &[(hcat, 80, 0)]);
                }
                if (delay + 1..=delay + lengths).contains(&round) {
                    let (method, tuple) = (sketch.method(module, "g", 1), sketch.tuple(&vec![int; round - delay]));
                    let g = sketch.instance(method, &[tuple]);
                    sketch.compile(&[("main", 3)], &[(g, 40, 0)]);
                }
            }
            verdicts(sketch)
        };
        assert_eq!(beside("Base", 11, 4), ["splat-arity at 2: 1200 ms"]);
        for apart in [beside("Base", 11, 5), beside("Base", 13, 0), beside("Main", 11, 0)] {
            assert_eq!((apart[0].as_str(), apart.len()), ("splat-arity at 2: 800 ms", 2));
        }
    }

    #[test]
    fn no_fold_is_offered_where_it_would_mean_something_else() {
        for written in ["mean(first, vs...)", "max.(0, vs...)", "max(vs..., 0)"] {
            assert!(first(splat_of(&format!("\n{written}"), "g", 12, 100)).0.cure.is_none(), "{written}");
        }
    }

    #[test]
    fn a_splat_of_tuples_leaves_no_frame_and_is_found_in_the_source() {
        let found = |source: &str| {
            verdicts(calls(source, 3, 11, |sketch, length| {
                let int = sketch.core("Int64", &[]);
                sketch.tuple(&vec![int; length as usize])
            }))
        };
        assert_eq!(found("f(t) = max(t...)\n\nf(t)"), ["splat-arity at 1: 1000 ms"]);
        assert_eq!(found("f(t) = 1\ngrow(t) = (t..., 1)\nf(grow(t))"), ["splat-arity at 2: 1000 ms"]);
        assert_eq!(found("f(t) = 1\ngrow(t) = (t..., 1)\nf(grow((a, b)))"), ["splat-arity at 2: 1000 ms"]);
    }

    #[test]
    fn a_splat_inside_a_package_is_shown_beside_the_users_line_and_one_in_base_is_not() {
        let related = |owner: Owner| {
            let mut sketch = Sketch::new("\ncombine(vs)");
            let (vector, path) = (sketch.user_type("SVector", &[]), "/depot/combine.jl".to_owned());
            let inside = Location { file: sketch.name(&path), line: 70 };
            sketch.add(Event::Owned { path, owner });
            for count in 1..=11 {
                let hcat = sketch.base_call("hcat", &vec![vector; count]);
                sketch.compile(&[("main", 2), ("combine", 1), ("...", 0)], &[(hcat, 50, 0)]);
                last_frame(&mut sketch, "combine").location = Some(inside);
            }
            let (finding, _) = first(sketch);
            assert_eq!((finding.rule.name, finding.place.unwrap().location.line), ("splat-arity", 2));
            finding.related.iter().map(|place| place.location.line).collect::<Vec<_>>()
        };
        assert_eq!([related(Owner::Package), related(Owner::Base)], [vec![70], vec![]]);
    }
}
