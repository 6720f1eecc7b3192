use crate::model::sketch::Sketch;
use crate::model::{Activity, ChildId, ChildKind, Event, Loaded, Outcome, Status};
use crate::rules::testing::{all, first, verdicts, verdicts_of};

/// Line 1 loads Frames, with Tables and Strings. Line 2 loads Charts, which needs Tables too. Each takes 500 ms.
fn imports(rest: &str) -> Sketch {
    let mut sketch = Sketch::new(&format!("using Frames\nusing Charts\n{rest}"));
    let lines = [
        (1, "Frames", &["Tables", "Strings"][..], &["Tables", "Strings"][..], "frame"),
        (2, "Charts", &[], &["Tables"], "@chart"),
    ];
    for (line, name, first_loaded, needs, export) in lines {
        let (statement, package) = (sketch.statement(line), sketch.name(name));
        let import = sketch.begin(Activity::Import { package }, None);
        for (name, needs) in first_loaded.iter().map(|name| (name, &[][..])).chain([(&name, needs)]) {
            let (package, needs) = (sketch.name(name), needs.iter().map(|need| sketch.name(need)).collect());
            sketch.span(Activity::LoadImage { package }, 500);
            sketch.add(Event::Loaded(Loaded { package, needs, added_methods: Some(600) }));
        }
        sketch.end(import);
        sketch.end(statement);
        let names = vec![sketch.name(export)];
        sketch.add(Event::Exports { package, names });
    }
    sketch
}

#[test]
fn each_import_is_charged_what_only_it_needs() {
    let source = "@chart frame()";
    assert_eq!(verdicts(imports(source)), ["note package-load at 1: 2000 ms"]);
    let expected = [
        "Frames alone adds 1.00 s, with 1 package that only it needs; it adds 1,200 methods to other packages' functions",
        "Charts alone adds 0.50 s",
    ];
    assert_eq!(all(imports(source)).findings[0].evidence, expected);
}

#[test]
fn a_package_that_is_never_named_or_only_in_a_branch_is_a_warning() {
    let expected = ["unused-package at 2: 500 ms", "note package-load at 1: 1500 ms"];
    for rest in ["frame() # @chart", "frame()\nif plot\n  @chart x\nend", "frame()\ndraw() = Charts.draw()"] {
        assert_eq!(verdicts(imports(rest)), expected, "{rest}");
    }
    assert!(first(imports("frame()")).0.help.starts_with("remove Charts"));
    assert!(first(imports("frame() && @chart x")).0.help.starts_with("load Charts only when"));
    // Only removing both spares the dependency that they share.
    assert_eq!(verdicts(imports("")), ["unused-package at 1: 2000 ms"]);
    assert!(first(imports("")).0.help.starts_with("remove Frames, Charts from"));
}

#[test]
fn a_package_is_in_use_when_it_is_renamed_or_its_types_are_compiled_for() {
    assert_eq!(verdicts(imports("using Charts: line as draw\ndraw(frame())")).len(), 1);
    let mut sketch = imports("frame()");
    let chart = sketch.data("Charts", "Chart", &[]);
    let show = sketch.base_call("show", &[chart]);
    sketch.compile(&[], &[(show, 1, 1)]);
    assert_eq!(verdicts(sketch), ["note package-load at 1: 2000 ms"]);
}

#[test]
fn a_slow_init_of_the_users_is_a_warning_at_its_definition() {
    let mut sketch = Sketch::new("module Places\n__init__() = fill()\nend");
    let module = sketch.name("Main.Places");
    let (statement, method) = (sketch.statement(1), sketch.method("Main", "__init__", 2));
    sketch.edit(method).module = module;
    sketch.span(Activity::Init { module }, 3000);
    sketch.end(statement);
    assert_eq!(verdicts(sketch), ["slow-init at 2: 3000 ms"]);
}

const BOTH_IN_USE: [&str; 1] = ["note package-load at 1: 2000 ms"];

#[test]
fn an_export_is_recognized_in_each_way_that_it_is_written() {
    for (export, written) in
        [("@rgb_str", "rgb\"red\""), ("@plot_cmd", "plot`x`"), ("⊗", "a .⊗ b"), ("WIDTH", "1 + WIDTH")]
    {
        let mut sketch = imports(&format!("frame()\n{written}"));
        let (package, names) = (sketch.name("Charts"), vec![sketch.name(export)]);
        sketch.add(Event::Exports { package, names });
        assert_eq!(verdicts(sketch), BOTH_IN_USE, "{written}");
    }
}

#[test]
fn a_variable_named_like_a_macro_or_a_name_from_another_package_is_no_use() {
    for rest in ["chart = frame()", "using Frames: frame as table\ntable()"] {
        assert_eq!(verdicts(imports(rest))[0], "unused-package at 2: 500 ms", "{rest}");
    }
}

#[test]
fn a_package_that_is_named_in_a_function_that_ran_is_in_use() {
    let mut sketch = imports("draw() = Charts.draw(frame())\ndraw()");
    let draw = sketch.call("draw", 3, &[]);
    sketch.compile(&[("main", 4)], &[(draw, 1, 1)]);
    assert_eq!(verdicts(sketch), BOTH_IN_USE);
}

#[test]
fn a_method_that_was_only_inferred_for_abstract_types_shows_no_use() {
    let mut sketch = imports("frame()");
    let (method, any) = (sketch.method("Charts", "show", 1), sketch.core("Any", &[]));
    let show = sketch.instance(method, &[any]);
    sketch.compile(&[], &[(show, 1, 0)]);
    assert_eq!(verdicts(sketch)[0], "unused-package at 2: 500 ms");
}

#[test]
fn a_run_that_failed_has_not_shown_which_packages_it_needs() {
    let sketch = imports("frame()");
    let outcome = Outcome { at: sketch.now, status: Status::Error, exit_code: 1, cut_at: None };
    assert_eq!(verdicts_of(&sketch.finish_with(Some(outcome)), &Default::default()), BOTH_IN_USE);
}

#[test]
fn a_slow_init_of_a_packages_is_part_of_its_load() {
    let mut sketch = Sketch::new("using Places");
    let (statement, package) = (sketch.statement(1), sketch.name("Places"));
    let import = sketch.begin(Activity::Import { package }, None);
    sketch.span(Activity::Init { module: package }, 3000);
    sketch.end(import);
    sketch.end(statement);
    assert_eq!(verdicts(sketch), ["note package-load at 1: 3000 ms"]);
}

#[test]
fn compiling_julias_code_that_builds_a_cache_is_no_cost_of_the_import() {
    let verdicts_after = |precompile_ms: u64| {
        let mut sketch = Sketch::new("using Mine");
        let (statement, package) = (sketch.statement(1), sketch.name("Mine"));
        let import = sketch.begin(Activity::Import { package }, None);
        let (builder, init) = (sketch.base_call("precompilepkgs", &[]), sketch.method("Mine", "__init__", 1));
        let init = sketch.instance(init, &[]);
        sketch.compile(&[], &[(builder, 300, 300)]);
        sketch.add(Event::ChildStarted { at: sketch.now, kind: ChildKind::Precompile { package } });
        sketch.pass(precompile_ms);
        sketch.add(Event::ChildEnded { at: sketch.now, child: ChildId(0) });
        let on_a_task = sketch.base_call("open", &[]);
        sketch.place.task = 1;
        sketch.compile(&[], &[(on_a_task, 2, 3)]);
        sketch.place.task = 0;
        sketch.compile(&[], &[(init, 10, 10)]);
        sketch.end(import);
        sketch.end(statement);
        sketch.add(Event::Exports { package, names: Vec::new() });
        verdicts(sketch)
    };
    assert_eq!(verdicts_after(2000), ["note package-load: 2605 ms"]);
    assert_eq!(verdicts_after(0), ["unused-package at 1: 620 ms"]);
}
