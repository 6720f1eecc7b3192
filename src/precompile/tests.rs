use super::*;
use crate::model::sketch::Sketch;
use crate::model::{Cause, Event, Invalidation, MILLISECOND, Type, TypeId};

fn call(sketch: &mut Sketch, module: &str, name: &str, arguments: &[TypeId]) -> InstanceId {
    let method = sketch.method(module, name, 1);
    sketch.instance(method, arguments)
}

/// Each directive and refusal with its milliseconds.
fn outline(sketch: Sketch, min_milliseconds: u64) -> Vec<String> {
    outline_of(&[sketch.finish()], Options { min_cost: min_milliseconds * MILLISECOND, general_only: false })
}

fn outline_of(profiles: &[Profile], options: Options) -> Vec<String> {
    let plan = Plan::new(&Vec::from_iter(profiles.iter().map(Analysis::new)), options);
    let directives = plan.groups.iter().flat_map(|group| {
        let line = |found: &Directive| {
            let more = found.other_streams.iter().map(String::as_str).chain(found.script_data.iter().copied());
            let more: String = more.flat_map(|text| [" + ", text]).collect();
            format!("{}: {} {}{more}", group.package, found.signature, found.cost / MILLISECOND)
        };
        group.directives.iter().map(line)
    });
    let refusals = plan.refused.iter().map(|Refusal { profile, instance, obstacle, cost }| {
        format!("{obstacle:?}: {} {}", profile.instance_name(*instance), cost / MILLISECOND)
    });
    directives.chain(refusals).collect()
}

#[test]
fn a_directive_goes_to_the_package_that_can_name_all_of_it() {
    let mut sketch = Sketch::new("");
    for package in ["Units", "Shapes"] {
        let package = sketch.name(package);
        sketch.span(Activity::LoadImage { package }, 1);
    }
    let (circle, metre) = (sketch.data("Shapes.Round", "Circle", &[]), sketch.data("Units", "Metre", &[]));
    let calls = [
        (call(&mut sketch, "Units", "scale", &[circle]), 40),
        (call(&mut sketch, "Base", "show", &[metre]), 30),
        (call(&mut sketch, "Base", "sum", &[]), 20),
        (call(&mut sketch, "Base", "cheap", &[]), 4),
    ];
    let callee = sketch.base_call("callee", &[]);
    calls.into_iter().for_each(|(root, time)| sketch.compile(&[("main", 1)], &[(root, time, 0), (callee, 0, 1)]));
    assert_eq!(
        outline(sketch, 6),
        [
            "Shapes: Tuple{typeof(Units.scale), Shapes.Round.Circle} 41",
            "Units: Tuple{typeof(Base.show), Units.Metre} 31",
            "Base: Tuple{typeof(Base.sum)} 21",
        ]
    );
}

#[test]
fn under_the_scripts_own_function_the_outermost_callee_that_can_be_cached_is_taken() {
    let mut sketch = Sketch::new("");
    let (mine, any) = (sketch.user_type("Mine", &[]), sketch.core("Any", &[]));
    let chain = [
        (sketch.call("main", 1, &[]), 1, 2),
        (call(&mut sketch, "Shapes", "draw", &[mine]), 4, 8),
        (call(&mut sketch, "Shapes", "vague", &[any]), 16, 0),
        (call(&mut sketch, "Shapes", "area", &[]), 100, 200),
        (sketch.base_call("sum", &[]), 400, 800),
    ];
    sketch.compile(&[("top-level scope", 1)], &chain);
    assert_eq!(outline(sketch, 0), ["Shapes: Tuple{typeof(Shapes.area)} 1500", "Script: main 31"]);
}

#[test]
fn what_cannot_be_cached_or_written_is_refused_with_its_reason() {
    let mut sketch = Sketch::new("");
    let late = sketch.method("Shapes", "late", 1);
    sketch.edit(late).in_image = false;
    sketch.add(Event::Defined { place: sketch.place, method: late });
    let stale = sketch.base_call("stale", &[]);
    let victims = vec![(stale, 0)];
    sketch.add(Event::Invalidation(Invalidation { at: 0, cause: Cause::Unknown, on_load: false, victims }));
    let mut calls = vec![sketch.top_level(), sketch.instance(late, &[]), stale];
    for literal in ["Colour(1)", "'''", "0x1f"] {
        let literal = Type::Literal(sketch.name(literal));
        let value = sketch.add_type(literal);
        calls.push(sketch.base_call("value", &[value]));
    }
    let leaf = sketch.core("Int64", &[]);
    let huge = (0..99).fold(leaf, |inner, _| sketch.tuple(&[inner, inner]));
    for of in [huge, sketch.data("Shapes", "a\\\"); exit() #", &[]), sketch.data("Shapes.#gensym", "T", &[])] {
        calls.push(sketch.base_call("odd", &[of]));
    }
    calls.into_iter().for_each(|root| sketch.compile(&[("main", 1)], &[(root, 1, 0)]));
    let mut expected = vec!["Base: Tuple{typeof(Base.value), 0x1f} 1", "Invalidated: stale 1", "TopLevel: toplevel 1"];
    expected
        .extend([["DefinedLate: late 1"].as_slice(), &["Unwritable: value 1"; 2], &["Unwritable: odd 1"; 3]].concat());
    assert_eq!(outline(sketch, 0), expected);
}

#[test]
fn a_workload_has_whole_statements_in_the_order_in_which_they_ran() {
    let mut sketch = Sketch::new("\u{feff}a = f(1,\r\n      2)\r\ncheap()\r\ng(a)\r\n");
    for (line, name, time) in [(1, "f", 10), (3, "cheap", 1), (4, "g", 30)] {
        let (statement, instance) = (sketch.statement(line), call(&mut sketch, "Shapes", name, &[]));
        sketch.compile(&[("top-level scope", line), ("helper", 9)], &[(instance, time, 0)]);
        sketch.end(statement);
    }
    let profile = sketch.finish();
    let found = triggers(&Analysis::new(&profile), 5 * MILLISECOND);
    let found: Vec<_> = found.iter().map(|trigger| (trigger.code.as_str(), trigger.cost / MILLISECOND)).collect();
    assert_eq!(found, [("a = f(1,\n      2)", 10), ("g(a)", 30)]);
}

#[test]
fn a_call_that_a_package_invalidated_goes_to_a_package_that_loads_after_it() {
    let invalidated_by = |module: &str| {
        let mut sketch = Sketch::new("");
        for package in ["Frames", "Units"] {
            let package = sketch.name(package);
            sketch.span(Activity::LoadImage { package }, 1);
        }
        let (group, cause) =
            (call(&mut sketch, "Frames", "group", &[]), Cause::Inserted(sketch.method(module, "convert", 1)));
        sketch.add(Event::Invalidation(Invalidation {
            at: sketch.now,
            cause,
            on_load: false,
            victims: vec![(group, 0)],
        }));
        sketch.compile(&[("main", 1)], &[(group, 5, 0)]);
        outline(sketch, 0)
    };
    assert_eq!(invalidated_by("Units"), ["Units: Tuple{typeof(Frames.group)} 5"]);
    assert_eq!(invalidated_by("Main"), ["Invalidated: group 5"]);
}

#[test]
fn an_invalidation_refuses_nothing_after_the_last_use_or_while_a_cache_loads() {
    let mut sketch = Sketch::new("");
    let (early, rejected) = (sketch.base_call("early", &[]), sketch.base_call("rejected", &[]));
    sketch.compile(&[("main", 1)], &[(early, 5, 0)]);
    let own = Cause::Inserted(sketch.method("Main", "convert", 1));
    for (victim, cause, on_load) in [(early, own, false), (rejected, Cause::Unknown, true)] {
        sketch.add(Event::Invalidation(Invalidation { at: sketch.now, cause, on_load, victims: vec![(victim, 0)] }));
    }
    sketch.compile(&[("main", 2)], &[(rejected, 4, 0)]);
    assert_eq!(outline(sketch, 0), ["Base: Tuple{typeof(Base.early)} 5", "Base: Tuple{typeof(Base.rejected)} 4"]);
}

#[test]
fn runs_are_merged_and_a_call_on_stdout_gets_the_other_streams() {
    let run = |stream: &str, other: &str, time| {
        let mut sketch = Sketch::new("");
        let (stream, file) = (sketch.data("Base", stream, &[]), sketch.data("Base", "IOStream", &[]));
        let calls =
            [sketch.base_call("show", &[stream]), sketch.base_call(other, &[file]), sketch.call("main", 1, &[])];
        calls.into_iter().for_each(|root| sketch.compile(&[("main", 1)], &[(root, time, 0)]));
        sketch.finish()
    };
    let found = outline_of(&[run("IOStream", "read", 2), run("IOStream", "parse", 3)], Options::default());
    assert_eq!(
        found,
        [
            "Base: Tuple{typeof(Base.show), IOStream} 3 + Tuple{typeof(Base.show), Base.TTY} \
             + Tuple{typeof(Base.show), Base.PipeEndpoint}",
            "Base: Tuple{typeof(Base.parse), IOStream} 3",
            "Base: Tuple{typeof(Base.read), IOStream} 2",
            "Script: main 3",
        ]
    );
}

#[test]
fn the_scripts_column_names_are_flagged_and_a_packages_keywords_are_not() {
    let mut sketch = Sketch::new("fit((mass = 1,); scale = 2)");
    let int = sketch.core("Int64", &[]);
    let [columns, keywords, internal] = ["mass", "scale", "state"].map(|key| sketch.named_tuple(&[key], int));
    let sorter = sketch.method("Tables", "sorter", 1);
    sketch.edit(sorter).role = crate::model::Role::KeywordSorter;
    let (fit, general) = (call(&mut sketch, "Tables", "fit", &[columns]), call(&mut sketch, "Tables", "solve", &[int]));
    sketch.compile(&[("main", 1)], &[(fit, 30, 0), (general, 20, 0)]);
    for root in [sketch.instance(sorter, &[keywords]), call(&mut sketch, "Tables", "step", &[internal])] {
        sketch.compile(&[("main", 1)], &[(root, 1, 0)]);
    }
    let profiles = [sketch.finish()];
    let flagged: Vec<_> = outline_of(&profiles, Options::default()).into_iter().filter(|it| it.contains('+')).collect();
    assert_eq!(flagged, ["Tables: Tuple{typeof(Tables.fit), NamedTuple{(:mass,), Tuple{Int64}}} 50 + mass"]);
    let general = outline_of(&profiles, Options { min_cost: 2 * MILLISECOND, general_only: true });
    assert_eq!(general, ["Tables: Tuple{typeof(Tables.solve), Int64} 20", "ScriptData: fit 30"]);
}

#[test]
fn julias_own_calls_while_it_precompiles_get_no_directive() {
    let mut sketch = Sketch::new("");
    let package = sketch.name("Shapes");
    let [own, start, later] = ["precompilepkgs", "start", "later"].map(|name| sketch.base_call(name, &[]));
    let import = sketch.begin(Activity::Import { package }, None);
    sketch.compile(&[], &[(own, 9, 0)]);
    sketch.span(Activity::Precompile { package }, 100);
    let init = sketch.begin(Activity::Init { module: package }, None);
    sketch.compile(&[], &[(start, 5, 0)]);
    sketch.end(init);
    sketch.end(import);
    sketch.compile(&[("main", 1)], &[(later, 4, 0)]);
    assert_eq!(outline(sketch, 0), ["Base: Tuple{typeof(Base.start)} 5", "Base: Tuple{typeof(Base.later)} 4"]);
}
