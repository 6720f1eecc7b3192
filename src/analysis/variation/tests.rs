use super::*;
use crate::model::Role;
use crate::model::sketch::Sketch;

fn descriptions(arguments: impl Fn(&mut Sketch, usize) -> Vec<TypeId>) -> Vec<String> {
    let mut sketch = Sketch::new("");
    let instances: Vec<_> = (2..=40)
        .map(|n| {
            let arguments = arguments(&mut sketch, n);
            sketch.call("f", 1, &arguments)
        })
        .collect();
    let profile = sketch.finish();
    variations(&profile, &instances).iter().map(|variation| variation.describe(&profile)).collect()
}

#[test]
fn the_varying_part_is_named_for_each_kind() {
    assert_eq!(descriptions(|s, n| vec![s.core("Int64", &[]); n]), ["argument count 2..40"]);
    let matrix = |s: &mut Sketch, n| {
        let size = [s.int(3), s.int(n as i64)];
        vec![s.core("Int64", &[]), if n == 7 { s.core("String", &[]) } else { s.user_type("SMatrix", &size) }]
    };
    assert_eq!(descriptions(matrix), ["argument 2 (b): `SMatrix{3, N}`, N in 2..40"]);
    let tuple = |s: &mut Sketch, n| {
        let int = s.core("Int64", &[]);
        vec![s.tuple(&vec![int; n])]
    };
    assert_eq!(descriptions(tuple), ["argument 1 (a): tuples of length 2..40"]);
    let record = |s: &mut Sketch, n: usize| {
        let int = s.core("Int64", &[]);
        vec![s.named_tuple(&[&format!("k{n}")], int)]
    };
    assert_eq!(descriptions(record), ["argument 1 (a): 39 sets of keys"]);
    assert_eq!(descriptions(|s, n| vec![s.user_type(&format!("#{n}#0"), &[])]), ["argument 1 (a): 39 functions"]);
    let nested = |s: &mut Sketch, n| {
        let leaf = s.core("Int64", &[]);
        vec![(0..n).fold(leaf, |inner, _| s.user_type("Box", &[inner]))]
    };
    assert_eq!(descriptions(nested), ["argument 1 (a): 39 nestings of `Box`"]);
}

#[test]
fn a_type_with_free_parameters_does_not_hold_itself() {
    let open = |s: &mut Sketch, n| {
        let (name, any) = (s.name("T"), s.core("Any", &[]));
        let var = s.add_type(Type::Var { name, lower: any, upper: any });
        let body = s.user_type(&format!("C{n}"), &[var]);
        vec![s.add_type(Type::UnionAll { var, body })]
    };
    assert_eq!(descriptions(open), ["argument 1 (a): 39 types (C2, C3, C4, …)"]);
}

/// A type from text such as `Pair{3, :a}`. `Tuple` is Core's, and every other name is the user's.
fn parse(sketch: &mut Sketch, text: &str) -> TypeId {
    let mut open: Vec<(&str, Vec<TypeId>)> = vec![("", Vec::new())];
    for token in text.split_inclusive(['{', ',', '}']) {
        let word = token.trim_matches(['{', ',', '}', ' ']);
        if token.ends_with('{') {
            open.push((word, Vec::new()));
            continue;
        }
        let leaf = match (word.parse(), word.strip_prefix(':')) {
            _ if word.is_empty() => None,
            (Ok(number), _) => Some(sketch.int(number)),
            (_, Some(symbol)) => Some(Type::Symbol(sketch.name(symbol))).map(|symbol| sketch.add_type(symbol)),
            _ => Some(sketch.user_type(word, &[])),
        };
        open.last_mut().unwrap().1.extend(leaf);
        if token.ends_with('}') {
            let (name, parameters) = open.pop().unwrap();
            let closed = sketch.data(if name == "Tuple" { "Core" } else { "Main" }, name, &parameters);
            open.last_mut().unwrap().1.push(closed);
        }
    }
    open[0].1[0]
}

fn parsed(texts: &[impl AsRef<str>]) -> (Profile, Vec<TypeId>) {
    let mut sketch = Sketch::new("");
    let types = texts.iter().map(|text| parse(&mut sketch, text.as_ref())).collect();
    (sketch.finish(), types)
}

fn variation_of(texts: &[impl AsRef<str>]) -> (Profile, Variation) {
    let (profile, types) = parsed(texts);
    let variation = describe(&profile, Argument::Keywords, types.into_iter()).unwrap();
    (profile, variation)
}

fn pattern(texts: &[impl AsRef<str>]) -> String {
    variation_of(texts).1.pattern
}

fn values(texts: &[impl AsRef<str>]) -> String {
    let (profile, types) = parsed(texts);
    describe_values(&profile, &types)
}

/// Each difference as `path: values`.
fn places(texts: &[impl AsRef<str>]) -> Vec<String> {
    let (profile, types) = parsed(texts);
    let step = |&(head, index): &(TypeNameId, usize)| format!("{}.{index} ", &profile[profile[head].name]);
    let place = |it: &Difference| format!("{}× {}", it.path.iter().map(step).collect::<String>(), it.values.len());
    differences(&profile, &types).iter().map(place).collect()
}

fn described(sketch: Sketch, instances: &[InstanceId]) -> Vec<String> {
    let profile = sketch.finish();
    variations(&profile, instances).iter().map(|variation| variation.describe(&profile)).collect()
}

/// `W1{W2{…{leaf}}}`
fn wrapped(levels: usize, leaf: &str) -> String {
    (1..=levels).rev().fold(leaf.to_owned(), |inner, level| format!("W{level}{{{inner}}}"))
}

#[test]
fn numbers_and_types_have_their_own_letters_and_equal_holes_share_one() {
    assert_eq!(pattern(&["P{1, A, 1, 3, C, 5, 7, X}", "P{2, B, 2, 4, D, 6, 8, X}"]), "P{N, T, N, M, S, K, N4, X}");
    assert_eq!(pattern(&["P{A, C, E, G}", "P{B, D, F, H}"]), "P{T, S, U, T4}");
}

#[test]
fn a_type_with_over_eight_parameters_shows_the_first_three_that_vary() {
    assert_eq!(pattern(&["P{X, 1, 3, 5, 7, X, X, X, X}", "P{X, 2, 4, 6, 8, X, X, X, X}"]), "P{…, N, M, K, …}");
}

#[test]
fn a_pattern_needs_two_thirds_of_the_types_and_ends_at_the_deepest_level() {
    assert_eq!(pattern(&["P{1}", "P{2}", "A"]), "P{N}");
    assert_eq!(pattern(&["P{1}", "P{2}", "P{3}", "A", "B"]), "T");
    assert_eq!(pattern(&["P{1}", "P{1, 2}"]), "T");
    assert_eq!(pattern(&["1", "2"].map(|leaf| wrapped(8, leaf))), wrapped(8, "N"));
    assert_eq!(pattern(&["1", "2"].map(|leaf| wrapped(9, leaf))), wrapped(8, "T"));
}

#[test]
fn the_two_holes_with_the_most_values_are_described_and_each_knows_its_type() {
    let (profile, found) = variation_of(&["P{1, Q{5}, A}", "P{1, Q{6}, A}", "P{2, Q{7}, B}", "P{2, Q{8}, C}"]);
    assert_eq!(found.describe(&profile), "keywords: `P{N, Q{M}, T}`, M in 5..8, T in 3 types (A, B, C)");
    let within = found.holes.iter().map(|hole| &profile[profile[hole.within.unwrap()].name]);
    assert_eq!(within.collect::<Vec<_>>(), ["Q", "P", "P"]);
}

#[test]
fn a_kind_needs_two_thirds_of_the_values() {
    assert_eq!([values(&["4", "9", "A"]), values(&["4", "A"])], ["4..9", "2 types (4, A)"]);
    assert_eq!([values(&[":a", "4", "A"]), values(&[":a", "A"])], ["3 values (:a, 4, A)", "2 types (:a, A)"]);
    assert_eq!(values(&["Tuple{A}", "Tuple{A, B}", "A"]), "tuples of length 1..2");
    assert_eq!(values(&["Tuple{A}", "Tuple{A, B}", "A", "B"]), "4 types (Tuple{A}, Tuple{A, B}, A, …)");
    assert_eq!([values(&["#f", "#g", "A"]), values(&["#f", "A"])], ["3 functions", "2 types (typeof(f), A)"]);
}

#[test]
fn one_length_one_set_of_keys_or_one_closure_varies_in_its_parts() {
    assert_eq!(pattern(&["Tuple{A, 1}", "Tuple{A, 2}"]), "Tuple{A, N}");
    assert_eq!(pattern(&["#1#2{A}", "#1#2{B}"]), "var\"#1#2\"{T}");
    let kind = |keys: [&str; 2], others: &[&str]| {
        let mut sketch = Sketch::new("");
        let fields = ["A", "B"].map(|name| sketch.user_type(name, &[]));
        let mut types = Vec::from([0, 1].map(|at| sketch.named_tuple(&[keys[at]], fields[at])));
        types.extend(others.iter().map(|name| sketch.user_type(name, &[])));
        kind_of(&sketch.finish(), &types)
    };
    let kinds = [kind(["a", "a"], &[]), kind(["a", "b"], &["A"]), kind(["a", "b"], &["A", "B"])];
    assert_eq!(kinds, [Kind::Types, Kind::Keys, Kind::Types]);
}

#[test]
fn a_nesting_needs_two_types_and_a_third_of_all_and_is_named_after_the_commonest() {
    let nests = |texts: &[&str]| values(texts).contains("nestings");
    assert!(!nests(&["P{P{A}}", "A"]));
    assert!(nests(&["P{P{A}}", "P{P{B}}", "A", "B", "C", "D"]));
    assert!(!nests(&["P{P{A}}", "P{P{B}}", "A", "B", "C", "D", "E"]));
    assert!(!nests(&["Tuple{Tuple{A}}", "Tuple{Tuple{B}}"]));
    assert_eq!(values(&["P{P{A}}", "P{P{B}}", "Q{Q{A}}"]), "3 nestings of `P`");
    let through = |levels| values(&["P{A}", "P{B}"].map(|inner| format!("P{{{}}}", wrapped(levels, inner))));
    assert_eq!([3, 4].map(|levels| through(levels).contains("nestings")), [true, false]);
}

#[test]
fn examples_that_read_the_same_are_left_out() {
    assert_eq!(values(&["A", "B"].map(|leaf| wrapped(12, leaf))), "2 types");
}

#[test]
fn sizes_count_lengths_and_values_but_not_types() {
    let sizes = |texts: &[&str]| {
        let (profile, found) = variation_of(texts);
        found.holes[0].sizes(&profile)
    };
    assert_eq!(sizes(&["Tuple{A}", "Tuple{B}", "Tuple{A, B}"]), 2);
    assert_eq!([sizes(&["1", "2", "3"]), sizes(&[":a", ":b"]), sizes(&["A", "B"])], [3, 2, 0]);
}

#[test]
fn differences_have_their_paths_and_the_widest_is_first() {
    assert_eq!(places(&["P{A, X, Q{1}}", "P{A, X, Q{2}}", "P{B, X, Q{3}}"]), ["P.2 Q.0 × 3", "P.0 × 2"]);
    assert_eq!(places(&["P{A, 1}", "P{B, 2}"]), ["P.0 × 2", "P.1 × 2"]);
    assert_eq!(places(&["P{1}"]), [""; 0]);
}

#[test]
fn differences_look_inside_the_middle_types_shape_if_two_thirds_have_it() {
    assert_eq!(places(&["A", "P{1}", "P{2}"]), ["P.0 × 2"]);
    assert_eq!(places(&["A", "P{1}", "P{2}", "P{3}", "B"]), ["× 5"]);
    assert_eq!(places(&["P{1}", "P{1, 2}"]), ["× 2"]);
    let depth = |levels| places(&["1", "2"].map(|leaf| wrapped(levels, leaf)))[0].matches('W').count();
    assert_eq!([7, 8, 9].map(depth), [7, 8, 8]);
}

#[test]
fn the_argument_with_the_most_forms_is_first_and_is_named_only_if_the_methods_agree() {
    let with_names = |names: [&str; 2]| {
        let mut sketch = Sketch::new("");
        let instances = [(0, "A", "1"), (0, "A", "2"), (1, "B", "3")].map(|(at, first, second)| {
            let (name, method) = (sketch.name(names[at]), sketch.method("Main", "f", at as u32));
            sketch.edit(method).arguments[1] = name;
            let arguments = [first, second].map(|text| parse(&mut sketch, text));
            sketch.instance(method, &arguments)
        });
        described(sketch, &instances)
    };
    assert_eq!(with_names(["n", "n"]), ["argument 2 (n): 1..3", "argument 1 (a): 2 types (A, B)"]);
    for names in [["n", "m"], ["", ""], ["#unused#", "#unused#"]] {
        assert_eq!(with_names(names)[0], "argument 2: 1..3");
    }
}

#[test]
fn where_the_count_varies_only_the_first_eight_arguments_are_compared() {
    let variations_with = |counts: [usize; 2]| {
        let mut sketch = Sketch::new("");
        let instances = [0, 1].map(|at| {
            let argument = sketch.int(at as i64);
            sketch.call("f", 1, &vec![argument; counts[at]])
        });
        described(sketch, &instances).len()
    };
    assert_eq!([[10, 10], [10, 11]].map(variations_with), [10, 1 + 8]);
}

#[test]
fn keywords_are_apart_from_the_arguments_that_are_written_before_them() {
    let mut sketch = Sketch::new("");
    let (method, function) = (sketch.method("Main", "f", 1), sketch.user_type("#f", &[]));
    sketch.edit(method).role = Role::KeywordSorter;
    let instances = [("x", 1), ("y", 2)].map(|(key, size)| {
        let size = sketch.int(size);
        let keywords = sketch.named_tuple(&[key], function);
        sketch.instance(method, &[keywords, function, size])
    });
    assert_eq!(described(sketch, &instances), ["argument 1 (c): 1..2", "keywords: 2 sets of keys"]);
}

#[test]
fn a_callee_varies_by_its_parameters_or_by_those_of_the_type_that_it_constructs() {
    let of_callees = |texts: [&str; 2], constructs: bool| {
        let mut sketch = Sketch::new("");
        let method = Some(sketch.method("Main", "f", 1));
        for text in texts {
            let callee = parse(&mut sketch, text);
            let callee = if constructs { sketch.core("Type", &[callee]) } else { callee };
            let signature = sketch.tuple(&[callee]);
            sketch.add(crate::model::Event::Instance { method, signature, in_image: false });
        }
        described(sketch, &[InstanceId(0), InstanceId(1)])
    };
    for constructs in [false, true] {
        assert_eq!(of_callees(["P{1}", "P{2}"], constructs), ["the callee: `P{N}`, N in 1..2"]);
        assert_eq!(of_callees(["A", "B"], constructs), [""; 0]);
    }
}
