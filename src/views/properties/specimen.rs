//! A small run with every kind of record, on which several rules fire.

use crate::model::sketch::Sketch;
use crate::model::*;

/// Every name, and the source, has `tag` in it.
pub fn specimen(tag: &str) -> Sketch {
    let source = format!(
        "using A\nfunction main(xs) # {tag}\n\tm = hcat(#={tag}=# xs...)\n    sum(m; init = 0)\nend\nBase.iszero(x::Real) = true\n@big main(1)\n"
    );
    let mut sketch = Sketch::new(&source);
    let tagged = |name: &str| format!("{name}{tag}");
    sketch.runtime().sample_interval = Some(5 * MILLISECOND);
    sketch.runtime().probes.push(ProbeState { probe: Probe::LlvmPasses, failure: Some(tagged("missing")) });
    if let Event::Run(run) = &mut sketch.records[0] {
        (run.julia_version, run.script_args) = (tagged("1.12"), vec![tagged("argument")]);
    }

    let (package, statement) = (sketch.name(&tagged("A")), sketch.statement(1));
    let import = sketch.begin(Activity::Import { package }, None);
    for (kind, child) in [(ChildKind::Precompile { package }, 0), (ChildKind::Julia, 1)] {
        sketch.add(Event::ChildStarted { at: sketch.now, kind });
        sketch.pass(300);
        sketch.add(Event::ChildEnded { at: sketch.now, child: ChildId(child) });
    }
    sketch.span(Activity::LoadImage { package }, 200);
    sketch.span(Activity::Init { module: package }, 100);
    sketch.end(import);
    sketch.end(statement);

    let (method, call) = (sketch.method("Main", &tagged("@big"), 7), Some(sketch.line(7)));
    sketch.span(Activity::Macro { method, call }, 900);
    sketch.span(Activity::Lower { location: call }, 20);
    sketch.statement(7);

    let types = every_kind_of_type(&mut sketch, tag);
    let hcat = sketch.method("Base", "hcat", 1);
    sketch.edit(hcat).vararg = true;
    let sum = sketch.method(&tagged("A"), &tagged("sum"), 5);
    for (count, &of) in (2..).zip(&types) {
        let (hcat, sum) = (sketch.instance(hcat, &vec![types[0]; count]), sketch.instance(sum, &[of]));
        sketch.compile(&[(&tagged("main"), 3), ("...", 0)], &[(hcat, 100, 200), (sum, 50, 50)]);
        sketch.size(hcat, Measure::NativeBytes, 900);
    }
    let main = sketch.call(&tagged("main"), 2, &types);
    for role in [Role::KeywordSorter, Role::KeywordBody, Role::Constructor] {
        let (signature, method) = (sketch.tuple(&types), sketch.new_method("Main", &tagged("main"), 2));
        (sketch.edit(method).role, sketch.edit(method).signature) = (role, signature);
        let instance = sketch.instance(method, &types);
        let steps = vec![Step { activity: Activity::Infer(instance), depth: 0, exclusive: MILLISECOND }];
        sketch.pass(2);
        sketch.add(Event::Work { place: sketch.place, stack: None, steps });
    }

    let (method, victim) = (sketch.method("Main", &tagged("iszero"), 6), sketch.base_call(&tagged("show"), &[]));
    sketch.add(Event::Defined { place: sketch.place, method });
    for cause in [Cause::Binding(Some(package)), Cause::Inserted(method)] {
        let victims = vec![(victim, 0), (main, 1)];
        sketch.add(Event::Invalidation(Invalidation { at: sketch.now, cause, on_load: false, victims }));
    }
    sketch.compile(&[("top-level scope", 7)], &[(main, 10, 10), (victim, 700, 700)]);
    sketch.size(main, Measure::IrStatements, 40);
    sketch.add(Event::Passes { instance: Some(main), passes: vec![(package, 9 * MILLISECOND)] });
    sketch.add(Event::Sample { thread: 0, stack: StackId(0) });
    sketch.add(Event::TestSet(TestSet { name: tagged("set"), depth: 0, start: 0, end: sketch.now }));
    sketch.add(Event::InstancesListed { all: false });
    let counters = Counters { compile: 1, gc: 1, probes: 1, peak_memory_bytes: 1 << 28 };
    sketch.add(Event::Tick { at: sketch.now, counters });

    sketch.place = Place { thread: 1, task: 1 };
    sketch.begin(Activity::Generate(main), None);
    sketch.pass(50);
    let outcome = Outcome { at: sketch.now, status: Status::Timeout, exit_code: 124, cut_at: Some(sketch.now) };
    sketch.add(Event::Outcome(outcome));
    sketch
}

fn every_kind_of_type(sketch: &mut Sketch, tag: &str) -> Vec<TypeId> {
    let (int, any, three) = (sketch.core("Int64", &[]), sketch.core("Any", &[]), sketch.int(3));
    let (name, lower) = (sketch.name(&format!("T{tag}")), sketch.add_type(Type::Union(Vec::new())));
    let var = sketch.add_type(Type::Var { name, lower, upper: any });
    let body = sketch.user_type(&format!("Box{tag}"), &[var]);
    let union_all = sketch.add_type(Type::UnionAll { var, body });
    sketch.add(Event::Alias { name, of: union_all });
    let values = [Type::Symbol(name), Type::Literal(name), Type::Vararg { element: Some(int), count: Some(three) }];
    let values = values.map(|value| sketch.add_type(value));
    let mut types = vec![int, union_all, sketch.add_type(Type::Union(vec![int, any])), sketch.tuple(&values)];
    types.extend([sketch.named_tuple(&[&format!("key{tag}")], int), sketch.user_type(&format!("#1#{tag}"), &[])]);
    types.extend([three, int, any].map(|of| sketch.user_type(&format!("Box{tag}"), &[of])));
    types
}
