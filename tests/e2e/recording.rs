//! What the probes record: each phase with its owner, on both tiers. Times are checked from below only.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use rustix::process::{Signal, kill_process_group};
use serde_json::Value;

use crate::capture::record::*;
use crate::support::{JLAT, Run, SETUP, Sandbox, wait_for};

pub const TIERS: [&str; 2] = ["exact", "portable"];
/// Each sleep in the scripts lasts at least this long.
const SLEEP: f64 = 0.1;

/// A run's report, and its records as tables.
pub struct Recorded {
    pub stdout: String,
    pub report: Value,
    pub records: Vec<Record>,
    sandbox: Sandbox,
}

macro_rules! table {
    ($recorded:expr, $pattern:pat => $item:expr) => {
        $recorded.records.iter().filter_map(|record| if let $pattern = record { Some($item) } else { None })
    };
}
pub(crate) use table;

impl Recorded {
    pub fn run(flags: &[&str], script: &str, exit_code: i32) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("main.jl", script);
        sandbox.write("included.jl", "\n@slow 2\n");
        sandbox.write("Sleepy/src/Sleepy.jl", "module Sleepy\n__init__() = Libc.systemsleep(0.1)\nend");
        let mut jlat = sandbox.jlat(&["profile", "-o", "out"]);
        jlat.args(flags).arg("main.jl").env("JULIA_LOAD_PATH", ".:@stdlib");
        let stdout = jlat.env("JULIA_DEPOT_PATH", sandbox.path("depot:")).run().exits(exit_code).stdout;
        Self::open(sandbox, "out/profile.jlat", stdout)
    }

    fn open(sandbox: Sandbox, capture: &str, stdout: String) -> Self {
        let report = sandbox.jlat(&["report", "--format", "json", capture]).run().json();
        Self { stdout, report, records: sandbox.records(capture), sandbox }
    }

    fn name(&self, id: NameId) -> &str {
        table!(self, Record::Name(name) => name).nth(id.0 as usize).unwrap()
    }

    fn method_name(&self, id: MethodId) -> &str {
        self.name(table!(self, Record::Method(method) => method.name).nth(id.0 as usize).unwrap())
    }

    /// Of the methods with this name that the script defined.
    pub fn instances(&self, name: &str) -> Vec<InstanceId> {
        let methods = table!(self, Record::Method(method) => method).zip(0..);
        let methods: Vec<_> = methods
            .filter(|(method, _)| !method.in_image && self.name(method.name) == name)
            .map(|(_, id)| Some(MethodId(id)))
            .collect();
        let instances = table!(self, Record::Instance { method, .. } => method).zip(0..);
        instances.filter(|(method, _)| methods.contains(method)).map(|(_, id)| InstanceId(id)).collect()
    }

    /// Innermost first: `function:line`, or only the name.
    pub fn frames(&self, stack: Option<StackId>) -> Vec<String> {
        let stacks: Vec<_> = table!(self, Record::Stack(stack) => stack).collect();
        let frames: Vec<_> = table!(self, Record::Frame(frame) => frame).collect();
        let path = std::iter::successors(stack, |id| stacks[id.0 as usize].caller);
        let line = |frame: &Frame| frame.location.map(|at| format!(":{}", at.line)).unwrap_or_default();
        let frames = path.map(|id| frames[stacks[id.0 as usize].frame.0 as usize]);
        frames.map(|frame| format!("{}{}", self.name(frame.function), line(frame))).collect()
    }

    fn rows(&self, list: &str) -> &[Value] {
        self.report[list].as_array().unwrap()
    }

    #[track_caller]
    fn named(&self, list: &str, name: &str) -> &Value {
        self.rows(list).iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name} in {list}"))
    }

    #[track_caller]
    fn line(&self, file: &str, line: u32) -> &Value {
        let is_it = |row: &&Value| row["line"] == line && row["file"].as_str().unwrap().ends_with(file);
        self.rows("lines").iter().find(is_it).unwrap_or_else(|| panic!("{file}:{line} has no cost"))
    }
}

#[track_caller]
fn seconds(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a time"))
}

fn is_1_12() -> bool {
    SETUP["julia"]["version"].as_str().unwrap().starts_with("1.12.")
}

const TOUR: &str = r#"macro slow(x) Libc.systemsleep(0.1); x end
@generated lazy(x) = (Libc.systemsleep(0.1); :x)
module Inner
    Main.@slow 1
end
include("included.jl")
lazy(1)
using Sleepy
Libc.systemsleep(0.1)
@noinline count_them(xs...) = length(xs)
@noinline spread(xs) = count_them(xs...) + 1
(spread(Any[1]), spread(Any[1, 2]), spread(Any[1.0, 2, 3]))
callee(x) = 1
caller(x) = callee(x)
caller(1)
callee(x::Int) = 2.0
caller(1)
try @eval (macro bad() error() end); @eval @bad catch end
at_exit() = nothing
atexit(at_exit)
println(Base.count(Returns(true), Base.specializations(only(methods(count_them)))))
"#;

static EXACT: LazyLock<Recorded> = LazyLock::new(|| Recorded::run(&["--probes=exact"], TOUR, 0));
static PORTABLE: LazyLock<Recorded> = LazyLock::new(|| Recorded::run(&["--probes=portable"], TOUR, 0));

#[test]
fn no_probe_drops_out_and_the_times_add_up() {
    for (run, least_share) in [(&*EXACT, 0.9), (&*PORTABLE, 0.7)] {
        assert!(run.rows("probes").iter().all(|probe| probe["failure"].is_null()), "{}", run.report["probes"]);
        let phases: f64 = run.report["phases"].as_object().unwrap().values().map(seconds).sum();
        assert!((phases / seconds(&run.report["wall_s"]) - 1.0).abs() < 0.02);
        let methods: f64 = run.rows("methods").iter().map(|method| seconds(&method["total_s"])).sum();
        let share = methods / seconds(&run.report["compile_s"]);
        assert!((least_share..1.2).contains(&share), "methods have {share} of Julia's counter");
    }
}

#[test]
fn each_sleep_lands_in_its_own_phase_with_its_owner() {
    let run = &*EXACT;
    for (file, line, phase) in
        [("main.jl", 4, "macro"), ("included.jl", 2, "macro"), ("main.jl", 7, "generated"), ("main.jl", 8, "init")]
    {
        assert!(seconds(&run.line(file, line)["phases"][phase]) >= SLEEP, "{phase} at {file}:{line}");
    }
    assert!(seconds(&run.report["phases"]["run"]) >= SLEEP);
    assert!(seconds(&run.named("macros", "@slow")["total_s"]) >= 2.0 * SLEEP);
    assert!(seconds(&run.named("methods", "lazy")["total_s"]) >= SLEEP);
    let package = run.named("packages", "Sleepy");
    assert!(seconds(&package["init_s"]) >= SLEEP && seconds(&package["precompile_s"]) > 0.0, "{package}");
    for phase in ["startup", "parse", "lower", "load", "inference", "codegen", "llvm_opt", "native"] {
        assert!(seconds(&run.report["phases"][phase]) > 0.0, "{phase}");
    }
    assert_eq!(run.report["phases"]["optimize"].is_number(), is_1_12());
}

#[test]
fn the_portable_probes_leave_out_what_they_cannot_tell_apart() {
    let run = &*PORTABLE;
    let phases: Vec<_> = run.report["phases"].as_object().unwrap().keys().collect();
    assert_eq!(phases, ["inference", "llvm_opt", "load", "parse", "run", "startup"]);
    assert!(seconds(&run.named("methods", "lazy")["total_s"]) >= SLEEP);
    assert!(seconds(&run.named("packages", "Sleepy")["load_s"]) >= SLEEP);
}

#[test]
fn counts_equal_julias_own_and_exit_hooks_count() {
    for run in [&*EXACT, &*PORTABLE] {
        let julias: usize = run.stdout.trim().parse().unwrap();
        assert!(julias >= 3);
        assert_eq!(run.instances("count_them").len(), julias);
        assert_eq!(run.named("methods", "count_them")["specializations"], julias);
        assert_eq!(run.named("methods", "at_exit")["specializations"], 1);
    }
}

#[test]
fn an_entry_has_its_call_stack_with_the_splat_and_an_instance_its_return_type() {
    for run in [&*EXACT, &*PORTABLE] {
        let instance = *run.instances("count_them").last().unwrap();
        let mut spans = table!(run, Record::Begin { activity, stack: Some(stack), .. } => (*activity, *stack));
        let asks_for_it = [Activity::InferenceEntry(instance), Activity::Jit(instance)];
        let stack = spans.find(|(activity, _)| asks_for_it.contains(activity)).map(|(_, stack)| stack);
        assert_eq!(run.frames(stack)[..3], ["splat", "spread:11", "top-level scope:12"]);

        let mut inferred = table!(run, Record::Inferred { instance, returns } => (*instance, returns.0 as usize));
        let (_, returns) = inferred.find(|&(inferred, _)| inferred == instance).unwrap();
        let Some(Type::Data { name, .. }) = table!(run, Record::Type(node) => node).nth(returns) else { panic!() };
        let name = table!(run, Record::TypeName(it) => it.name).nth(name.0 as usize).unwrap();
        assert_eq!(run.name(name), "Int64");
    }
}

#[test]
fn calls_within_one_statement_each_have_their_own_stack() {
    let script = "@noinline leaf(::Val{N}) where {N} = N
@noinline function pair(values)
    leaf(values[1])
    leaf(values[2]) + 1
end
begin
    leaf(Val(1))
    leaf(Val(2))
    pair(Any[Val(3), Val(4)])
    pair(Any[Val(5), Val(6)])
    fetch(@async pair(Any[Val(7), Val(8)]))
end";
    let run = Recorded::run(&[], script, 0);
    let callers = run.instances("leaf").into_iter().filter_map(|leaf| {
        // Julia 1.10 infers within its request for native code, so that request has the stack there.
        let entries = [Activity::InferenceEntry(leaf), Activity::Jit(leaf)];
        let mut spans = table!(run, Record::Begin { activity, stack, .. } => (*activity, *stack));
        let frames = run.frames(spans.find(|(activity, _)| entries.contains(activity))?.1);
        let own = frames.iter().filter(|frame| frame.starts_with("pair") || frame.starts_with("top-level"));
        Some(Vec::from_iter(own.map(|frame| frame.rsplit(':').next().unwrap())).join(" in "))
    });
    assert_eq!(Vec::from_iter(callers), ["7", "8", "3 in 9", "4 in 9", "3 in 10", "4 in 10", "3", "4"]);
}

#[test]
fn a_compiled_method_has_its_sizes() {
    let method = EXACT.named("methods", "spread");
    for size in ["ir_statements", "llvm_instructions", "native_bytes"] {
        assert!(method[size].as_u64().is_some_and(|size| size > 1), "{method}");
    }
}

#[test]
fn an_invalidation_names_its_cause_and_its_victim() {
    for run in [&*EXACT, &*PORTABLE] {
        let is_callee = |it: &&Invalidation| matches!(it.cause, Cause::Inserted(id) if run.method_name(id) == "callee");
        let found = table!(run, Record::Invalidation(it) => it).find(is_callee).unwrap();
        assert!(found.victims.iter().any(|(victim, _)| run.instances("caller") == [*victim]));
    }
}

#[test]
fn cached_code_that_is_rejected_as_it_loads_is_an_invalidation() {
    let script = r#"
        package(name, code) = write(mkpath("$name/src") * "/$name.jl", "module $name; $code; end")
        package("Rates", "rate(x) = 1")
        package("Bills", "using Rates; bill(x) = Rates.rate(x); bill(1)")
        using Rates
        Rates.rate(x::Int) = 2
        using Bills"#;
    let run = Recorded::run(&[], script, 0);
    let found = table!(run, Record::Invalidation(it) => it).find(|it| it.on_load).unwrap();
    assert!(matches!(found.cause, Cause::Inserted(method) if run.method_name(method) == "rate"), "{found:?}");
    let victim = table!(run, Record::Instance { method, .. } => method).nth(found.victims[0].0.0 as usize);
    assert_eq!(run.method_name(victim.unwrap().unwrap()), "bill");
}

#[test]
fn cached_code_whose_callee_was_invalidated_earlier_has_that_cause() {
    let script = r#"
        package(name, code) = write(mkpath("$name/src") * "/$name.jl", "module $name; $code; end")
        package("Rates", "export gross, sum; rate(x) = 1; @noinline gross(x) = rate(x) + rand(); gross(1)")
        package("Bills", "using Rates; struct Bill end; Base.length(::Bill) = 1; bill(x) = gross(x); bill(1)")
        using Rates
        Rates.rate(x::Int) = 2
        using Bills"#;
    let run = Recorded::run(&["--probes=exact"], script, 0);
    let methods: Vec<_> = table!(run, Record::Instance { method, .. } => *method).collect();
    let is_bill = |&(victim, _): &(InstanceId, u32)| run.method_name(methods[victim.0 as usize].unwrap()) == "bill";
    let found = table!(run, Record::Invalidation(it) => it).find(|it| it.victims.iter().any(is_bill)).unwrap();
    assert!(matches!(found.cause, Cause::Inserted(method) if run.method_name(method) == "rate"), "{found:?}");

    let names = |ids: &[NameId]| BTreeSet::from_iter(ids.iter().map(|&id| run.name(id)));
    let loaded = table!(run, Record::Loaded(it) => (run.name(it.package), names(&it.needs), it.added_methods));
    assert_eq!(Vec::from_iter(loaded), [("Rates", [].into(), Some(0)), ("Bills", ["Rates"].into(), Some(1))]);
    let exports = table!(run, Record::Exports { package, names: ids } => (run.name(*package), names(ids)));
    assert_eq!(Vec::from_iter(exports), [("Rates", ["Rates", "gross", "sum"].into()), ("Bills", ["Bills"].into())]);
}

#[test]
fn large_values_have_layouts_and_collections_are_pauses() {
    let script = r#"
        struct Small x::Int end
        struct Cell name::String; values::NTuple{9,Float64}; flag::Union{Int,Nothing} end
        mutable struct Grid cells::NTuple{3,Cell}; small::Small; none::Nothing end
        @noinline take(::Vector{Grid}, ::Small) = GC.gc(false)
        take(Grid[], Small(1))"#;
    for tier in TIERS {
        let run = Recorded::run(&["--probes", tier], script, 0);
        let types: Vec<_> = table!(run, Record::Type(node) => node).collect();
        let name = |id: TypeId| match types[id.0 as usize] {
            Type::Data { name, .. } => {
                run.name(table!(run, Record::TypeName(it) => it.name).nth(name.0 as usize).unwrap())
            }
            other => panic!("{other:?} has no layout"),
        };
        let layouts = table!(run, Record::Layout(it) => {
            let parts: Vec<_> = it.parts.iter().map(|&(part, fields)| (name(part), fields)).collect();
            (name(it.of), it.bytes, it.leaves, it.references, it.mutable, parts)
        });
        let expected = [
            ("Tuple", 72, 9, 0, false, vec![]),
            ("Cell", 96, 11, 1, false, vec![("Tuple", 1)]),
            ("Tuple", 288, 33, 3, false, vec![("Cell", 3)]),
            ("Grid", 296, 34, 3, true, vec![("Tuple", 1), ("Small", 1)]),
        ];
        assert_eq!(Vec::from_iter(layouts), expected);

        let total = |wanted| {
            table!(run, Record::Pause { kind, start, end } => (*kind == wanted).then(|| end - start))
                .flatten()
                .sum::<Nanos>()
        };
        let counters = table!(run, Record::Tick { counters, .. } => counters).next_back().unwrap();
        assert!((1..=counters.gc).contains(&total(PauseKind::Collection)));
        assert!((1..=total(PauseKind::Probe { thread: 0 })).contains(&counters.probes));
    }
}

#[test]
fn code_that_never_ran_is_told_from_code_that_ran_on_any_thread() {
    let script = r#"
        @noinline taken(x) = x + rand()
        @noinline untaken(x) = x * rand()
        @noinline spawned(x) = x - rand()
        @noinline choose(x) = x > 0 ? taken(x) : x < -1 ? untaken(x) : spawned(x)
        choose(1)
        Threads.@threads for _ in 1:100 choose(0) end"#;
    let run = Recorded::run(&["--probes=exact", "--julia-arg=-t2"], script, 0);
    let watched: Vec<_> = table!(run, Record::Watched(instances) => instances).flatten().collect();
    let entered: Vec<_> = table!(run, Record::Entered(instances) => instances).flatten().collect();
    for (name, ran) in [("choose", true), ("taken", true), ("spawned", true), ("untaken", false)] {
        let instance = &run.instances(name)[0];
        assert_eq!((watched.contains(&instance), entered.contains(&instance)), (true, ran), "{name}");
    }
}

#[test]
fn exp_has_an_instance_for_each_matrix_type() {
    let script = "using LinearAlgebra\nfor T in (Float64, Float32, ComplexF64) precompile(exp, (Matrix{T},)) end";
    let run = Recorded::run(&["--julia-arg=-O0"], script, 0);
    let listed = run.sandbox.jlat(&["specializations", "out", "--function", "exp", "--format", "json"]).run().json();
    for element in ["Float64", "Float32", "ComplexF64"] {
        let signature = format!("exp(::Matrix{{{element}}})");
        let found = listed["instances"].as_array().unwrap().iter().find(|row| row["signature"] == *signature);
        assert!(found.is_some_and(|row| row["file"].as_str().unwrap().ends_with("dense.jl")), "{signature}: {listed}");
    }
}

#[test]
fn threads_tasks_and_child_processes_keep_their_own_spans() {
    let script = r#"
        @noinline work(::Val{N}) where {N} = N + rand()
        @noinline start(n) = Base.invokelatest(work, Val(n))
        Threads.@threads :static for n in 1:8 start(n); GC.gc(false) end
        wait(@async start(9))
        run(`$(Base.julia_cmd()) --startup-file=no -e 0`)"#;
    for tier in TIERS {
        let run = Recorded::run(&["--probes", tier, "--julia-arg=-t2"], script, 0);
        assert_eq!(run.named("methods", "work")["specializations"], 9);
        let instances = run.instances("work");
        let entries = table!(run, Record::Begin { activity: Activity::InferenceEntry(id), place, .. } => (id, place));
        let places: Vec<_> = entries.filter(|(id, _)| instances.contains(id)).map(|(_, place)| place).collect();
        assert!(places.iter().any(|place| place.thread != places[0].thread), "{places:?}");
        assert!(places.iter().all(|place| place.task != 0), "{places:?}");
        assert_eq!(run.rows("children").len(), usize::from(tier == "exact"));
    }
}

#[test]
fn passes_samples_and_all_instances_are_recorded_on_request() {
    let script = r#"
        @eval @noinline wide(x) = $(foldl((sum, n) -> :($sum + sin(x * $n)), 1:200; init=:x))
        wide(1.0)
        function spin() until = time() + 0.5; while time() < until end end
        spin()"#;
    let run = Recorded::run(&["--probes=exact", "--llvm-passes", "--sample", "--all-instances"], script, 0);
    let passes = run.rows("llvm_passes").iter().find(|row| row["function"] == "wide").unwrap()["passes"].to_string();
    assert!(passes.contains("InstCombinePass") && passes.contains("Instruction Selection"), "{passes}");

    let samples: Vec<_> = table!(run, Record::Sample { stack, .. } => run.frames(Some(*stack))).flatten().collect();
    assert!(samples.iter().any(|frame| frame.starts_with("spin:")));
    assert!(samples.iter().any(|frame| frame.starts_with("llvm::")));
    assert!(!samples.iter().any(|frame| frame.contains("jlat_worker")));

    assert!(table!(run, Record::Instance { .. } => ()).count() > 50_000);
}

#[test]
fn deep_exponential_and_wide_types_are_shown_in_bounded_width() {
    let script = r#"
        struct Wrap{T} end
        struct Both{A,B} end
        @noinline take(x) = 1
        function nest(grow, depth) T = Int; for _ in 1:depth T = grow(T) end; T() end
        take(nest(T -> Wrap{T}, 10_000))
        take(nest(T -> Both{T,T}, 20))
        take(Tuple(Any[1 for _ in 1:10_000]))"#;
    let run = Recorded::run(&[], script, 0);
    let listed = run.sandbox.jlat(&["specializations", "out", "--function", "take", "--format", "json"]).run().json();
    let signatures: Vec<_> =
        listed["instances"].as_array().unwrap().iter().map(|row| row["signature"].as_str().unwrap()).collect();
    for start in ["take(::Wrap{Wrap{", "take(::Both{Both{", "take(::NTuple{10000, Int64})"] {
        assert!(signatures.iter().any(|it| it.starts_with(start) && it.len() < 2000), "{start} in {signatures:?}");
    }
}

#[test]
fn values_in_types_are_written_as_julia_reads_them() {
    let values = r#"0.0001 1.0e-5 100000.0 1.5e6 -Inf NaN 0.1f0 1.0f-7 Inf32 Float16(-1.5) 0x0a true Int8(-3)
        Int128(-18446744073709551616) 'é' '\'' '"' '\\' '\n' '\x00' '\xff'"#;
    let calls: String = values.split_whitespace().map(|value| format!("take(Val({value}))\n")).collect();
    let run = Recorded::run(&["--julia-arg=-O0"], &format!("@noinline take(x) = 1\n{calls}"), 0);
    let listed = run.sandbox.jlat(&["specializations", "out", "--function", "take", "--format", "json"]).run().json();
    let signatures: Vec<_> = listed["instances"].as_array().unwrap().iter().map(|row| &row["signature"]).collect();
    for value in values.split_whitespace() {
        assert!(signatures.contains(&&format!("take(::Val{{{value}}})").into()), "{value} in {signatures:?}");
    }
}

#[test]
fn opaque_closures_that_are_made_at_run_time_work() {
    let script = r#"
        make(x) = Base.Experimental.@opaque (y::Int) -> x + y
        loose(x) = Base.Experimental.@opaque (y::Real) -> x
        interpreted = Base.Experimental.@opaque (y::Int) -> 2y
        function widened()
            body = code_lowered(() -> 7)[1]
            method = Expr(:opaque_closure_method, nothing, 0, false, LineNumberNode(1, :none), body)
            may_be_partial = VERSION >= v"1.12" ? (true,) : ()
            eval(:(() -> $(Expr(:new_opaque_closure, Tuple{}, Any, Any, may_be_partial..., method))))
        end
        print(make(1)(2), loose(4)(0), interpreted(3), Base.invokelatest(widened())())"#;
    for tier in ["exact", "portable"] {
        assert_eq!(Recorded::run(&["--probes", tier], script, 0).stdout, "3467");
    }
}

const ENDLESS: &str = "@generated stuck(x) = while true Libc.systemsleep(0.01) end\nstuck(1)";
const HUGE_TUPLE: &str =
    "stuck(t) = foldl(+, t .* t)\nwide = Tuple(Any[isodd(i) ? i : 1.0i for i in 1:9000])\nstuck(wide)";
/// Quick for Julia, and slow for LLVM.
const LONG_IR: &str = r#"stuck(x) = Base.llvmcall(IR, Int, Tuple{Int}, x)
    reads = join("%v$i = call i64 asm sideeffect \"\", \"=r,0\"(i64 %0)\n" for i in 1:50_000)
    products = join("%s$i = mul i64 %s$(i - 1), %v$i\n" for i in 1:50_000)
    const IR = "$reads %s0 = add i64 %0, 1\n $products ret i64 %s50000"
    stuck(1)"#;

#[track_caller]
fn assert_stuck(run: &Recorded, status: &str, phase: &str) {
    assert_eq!(run.report["status"], status);
    let is_it = |step: &&Value| step["function"] == "stuck" && step["phase"] == phase;
    let step = run.rows("unfinished").iter().find(is_it).unwrap_or_else(|| panic!("{}", run.report["unfinished"]));
    assert!(step["line"] == 1 && step["signature"].as_str().unwrap().starts_with("stuck(::"), "{step}");
    assert!(seconds(&step["elapsed_s"]) > 0.0);
}

#[test]
fn a_timeout_names_an_endless_generator() {
    assert_stuck(&Recorded::run(&["--probes=exact", "--timeout=6"], ENDLESS, 124), "timeout", "generated");
}

#[test]
fn a_compile_is_named_after_both_processes_are_killed() {
    for (script, tier, phase) in
        [(ENDLESS, "exact", "generated"), (HUGE_TUPLE, "exact", "inference"), (LONG_IR, "portable", "llvm_opt")]
    {
        let sandbox = Sandbox::new();
        sandbox.write("main.jl", script);
        let mut jlat = sandbox.jlat(&["profile", "--probes", tier, "-o", "out", "main.jl"]).start();
        let is_stuck =
            |step: &Value| step["function"] == "stuck" && step["phase"] == phase && seconds(&step["elapsed_s"]) > SLEEP;
        let capture = wait_for("the compile to be under way", || {
            let capture = fs::read_dir(sandbox.path("out")).ok()?.next()?.ok()?.path().display().to_string();
            std::thread::sleep(std::time::Duration::from_millis(300));
            let report = sandbox.jlat(&["report", "--format", "json", &capture]).run().stdout;
            serde_json::from_str::<Value>(&report).ok()?["unfinished"]
                .as_array()?
                .iter()
                .any(is_stuck)
                .then_some(capture)
        });
        kill_process_group(jlat.pid(), Signal::KILL).unwrap();
        jlat.finish().exits(137);
        assert_stuck(&Recorded::open(sandbox, &capture, String::new()), "crashed", phase);
    }
}

#[test]
fn a_full_disk_gets_a_clear_message_and_spares_the_last_profile() {
    let sandbox = Sandbox::new();
    sandbox.jlat(&["profile", "-o", "out", "-e", "1"]).run().exits(0);
    let good = fs::read(sandbox.path("out/profile.jlat")).unwrap();
    // A limit on file size fails writes as a full disk does, and needs no privileges.
    let limited = r#"trap '' XFSZ; ulimit -f 16; exec "$0" profile --all-instances -o out -e 1"#;
    let run = sandbox.command("sh", &["-c", limited, JLAT]).run().exits(125).says("cannot write the profile");
    assert!(run.stderr.lines().all(|line| line.starts_with("error: ")), "{}", run.stderr);
    assert_eq!(fs::read(sandbox.path("out/profile.jlat")).unwrap(), good);

    // This limit fits the profile of an empty script, and not its page.
    let limited = r#"trap '' XFSZ; ulimit -f 64; exec "$0" profile -o out -e 1"#;
    sandbox.command("sh", &["-c", limited, JLAT]).run().exits(125).says("cannot write out/report.html");
    assert!(!sandbox.path("out/report.html").exists());
}
