//! What happens to source before inference: parsing, macros, lowering, evaluation and generators.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::{Installed, Word, test_sets};
use crate::capture::record::{Activity, INLINE_FILE, Location, Probe, Record};
use crate::capture::writer::MAX_SOURCE_BYTES;
use crate::fault;
use crate::julia::library::functions;
use crate::julia::{Object, Returned, Rooted, methods, runtime};
use crate::patch::invoke::{self, Call, Invoke, Originals, Wrapper};
use crate::patch::{Calls, Original, Plan};
use crate::recorder::{self, Recorder, deep_stacks, spans};

/// Taking a call stack costs as much as a small `eval`, so later `eval`s are known by their statement only.
const EVALS_WITH_STACKS: usize = 500;
/// Counting stops here, since an expression that shares parts can be exponentially larger as a tree.
const MAX_COUNTED_NODES: usize = 50_000_000;

type Lower = extern "C" fn(Rooted, Word, *const c_char, c_int) -> Returned;

static EVAL: Original<extern "C" fn(Word, Rooted) -> Returned> = Original::new();
static STATEMENT: Original<extern "C" fn(Word, Rooted, Word, Word, Word, Word) -> Returned> = Original::new();
static LOWER: Original<Lower> = Original::new();
static LOWER_IN_MODULE: Original<Lower> = Original::new();
static MACRO: Original<Invoke> = Original::new();
static GENERATE: Original<extern "C" fn(Rooted, Word, Word) -> Returned> = Original::new();

functions! { Internal: TRACE_DEFINITIONS = "jl_register_newmeth_tracer" fn(extern "C" fn(Rooted)); }

pub fn install_parsing() -> Installed {
    invoke::wrap::<Parser>(methods::method_for(&["Core", "_parse"], &["String", "String", "Int", "Int", "Symbol"])?)
}

struct Parser;

impl Wrapper for Parser {
    fn originals() -> &'static Originals {
        static ORIGINALS: Originals = Originals::new();
        &ORIGINALS
    }

    fn call(call: Call) -> Returned {
        static PARSED_BEFORE: AtomicBool = AtomicBool::new(false);
        fault::at_work(Probe::Parsing);
        let replaced = crate::overlay::parser_arguments(call);
        // SAFETY: only the text is replaced, by another `String`.
        let call = replaced.as_ref().map_or(call, |arguments| unsafe { call.with_arguments(arguments) });
        let span = spans::begin(None, |recorder, heap| {
            let argument = |index| call.argument(index).map(|argument| argument.get(heap));
            let path = argument(1)?.text()?;
            // Code from `-e` or `-` is the first text that is parsed. Later text under its name comes from
            // `Meta.parse`.
            let is_script = [INLINE_FILE, "stdin"].contains(&&*path) && !PARSED_BEFORE.load(Ordering::Relaxed);
            let is_file = is_user_file(&path) || is_script;
            PARSED_BEFORE.fetch_or(!path.ends_with("startup.jl"), Ordering::Relaxed);
            let text =
                Some(argument(0)?).filter(|text| text.bytes().is_some_and(|text| text.len() <= MAX_SOURCE_BYTES));
            if let Some(text) =
                text.filter(|_| is_file && argument(4).is_some_and(|rule| rule.says("all"))).and_then(Object::text)
            {
                recorder.write(&Record::Source { path: path.to_string(), text: text.into_owned() });
            }
            Some(Activity::Parse { file: recorder.name(&path) })
        });
        spans::around(span, move || call.forward())
    }
}

fn is_user_file(path: &str) -> bool {
    let is_julias = path.contains("/share/julia/stdlib/") || path.ends_with("/etc/julia/startup.jl");
    path.starts_with('/') && !is_julias || path.contains("/test/")
}

pub fn install_definitions() -> Installed {
    // SAFETY: the function takes a callback that is given each new method.
    TRACE_DEFINITIONS.clone().map(|trace| unsafe { trace(defined) })
}

extern "C" fn defined(method: Rooted) {
    fault::at_work(Probe::Definitions);
    recorder::read(|recorder, heap| {
        let record = Record::Defined { place: recorder.place()?, method: recorder.method_id(method.get(heap))? };
        recorder.write(&record);
        Some(())
    });
}

/// The evaluator calls itself for each statement of a file or module, and lowers each before it runs it.
pub fn install_statements() -> Installed {
    const EVALUATOR: &str = "jl_toplevel_eval_flex";
    let mut plan = Plan::default();
    // SAFETY: these are the signatures in Julia's sources. The evaluator has four or six words, by version.
    unsafe {
        plan.redirect(Calls::FromSystemImage, "jl_toplevel_eval_in", &EVAL, eval)?;
        plan.redirect(Calls::Within(EVALUATOR), EVALUATOR, &STATEMENT, statement)?;
        plan.redirect(Calls::Within(EVALUATOR), "jl_expand_with_loc_warn", &LOWER, lower)?;
        plan.redirect(Calls::Within(EVALUATOR), "jl_expand_stmt_with_loc", &LOWER_IN_MODULE, lower_in_module)?;
    }
    plan.apply()
}

extern "C" fn eval(module: Word, expression: Rooted) -> Returned {
    static EVALS: AtomicUsize = AtomicUsize::new(0);
    fault::at_work(Probe::Statements);
    let call = move || EVAL.get()(module, expression);
    let is_eval = recorder::read(|recorder, heap| {
        let expression = expression.get(heap);
        let first = arguments(expression, "toplevel").next().filter(|first| first.is("LineNumberNode"));
        let from_file = first.and_then(|line| line.field("file")?.bytes()).is_some_and(|file| file.starts_with(b"/"));
        let from_command_line = first.is_some() && recorder.innermost().is_none();
        expression.is("Expr") && !from_file && !from_command_line
    });
    if is_eval != Some(true) {
        return call();
    }
    let stack = (EVALS.fetch_add(1, Ordering::Relaxed) < EVALS_WITH_STACKS).then(deep_stacks::current).flatten();
    spans::around(spans::begin(stack, |_, _| Some(Activity::Eval)), call)
}

extern "C" fn statement(module: Word, expression: Rooted, a: Word, b: Word, c: Word, d: Word) -> Returned {
    fault::at_work(Probe::Statements);
    let span = spans::begin(None, |recorder, heap| {
        let (file, line) = runtime::current_statement().filter(|_| expression.get(heap).is("Expr"))?;
        location(recorder, file, line.into()).map(Activity::Statement)
    });
    spans::around(span, move || {
        let value = fault::resuming_after(|| STATEMENT.get()(module, expression, a, b, c, d));
        if span.is_some() {
            recorder::read(|recorder, heap| {
                // SAFETY: the statement has just returned `value`.
                test_sets::note(unsafe { value.rooted() }.get(heap));
                super::read_logs(recorder, heap);
            });
        }
        value
    })
}

/// `None` for code that was given to `eval`, which has no place of its own.
fn location(recorder: &mut Recorder, file: &CStr, line: i64) -> Option<Location> {
    let file = file.to_string_lossy();
    let in_eval = recorder.task()?.open.iter().any(|open| open.activity == Activity::Eval);
    (file.starts_with('/') || !in_eval).then(|| recorder.location(&file, line))
}

extern "C" fn lower(expression: Rooted, module: Word, file: *const c_char, line: c_int) -> Returned {
    lower_with(LOWER.get(), expression, module, file, line)
}

extern "C" fn lower_in_module(expression: Rooted, module: Word, file: *const c_char, line: c_int) -> Returned {
    lower_with(LOWER_IN_MODULE.get(), expression, module, file, line)
}

fn lower_with(original: Lower, expression: Rooted, module: Word, file: *const c_char, line: c_int) -> Returned {
    fault::at_work(Probe::Statements);
    let span = spans::begin(None, |recorder, heap| {
        (expression.get(heap).is("Expr") && !file.is_null()).then_some(())?;
        // SAFETY: Julia passes the file's name as a C string.
        Some(Activity::Lower { location: location(recorder, unsafe { CStr::from_ptr(file) }, line.into()) })
    });
    // SAFETY: the closure makes one call into Julia, and returns its result.
    unsafe { spans::around_sized(span, move || original(expression, module, file, line), lowered_statements) }
}

/// The statements of a thunk and of the methods that it defines.
fn lowered_statements(lowered: Object) -> Option<usize> {
    let thunk = arguments(lowered, "thunk").next()?;
    let bodies = thunk.field("code")?.objects().flat_map(|statement| arguments(statement, "method"));
    Some(bodies.chain([thunk]).filter_map(methods::statements).sum())
}

/// The arguments of an `Expr` with this head.
fn arguments<'h>(expression: Object<'h>, head: &str) -> impl Iterator<Item = Object<'h>> + use<'h> {
    let has_head = expression.is("Expr") && expression.field("head").is_some_and(|own| own.says(head));
    has_head.then(|| expression.field("args")).flatten().into_iter().flat_map(Object::objects)
}

pub fn install_macros() -> Installed {
    let mut plan = Plan::default();
    // SAFETY: `jl_invoke` has the generic calling convention, with a MethodInstance last.
    unsafe { plan.redirect(Calls::Within("jl_invoke_julia_macro"), "jl_invoke", &MACRO, expand) }?;
    plan.apply()
}

extern "C" fn expand<'r>(
    function: Rooted<'r>,
    arguments: *const Rooted<'r>,
    count: u32,
    instance: Rooted<'r>,
) -> Returned {
    fault::at_work(Probe::Macros);
    let span = spans::begin(None, |recorder, heap| {
        let method = recorder.method_id(methods::method_of(instance.get(heap))?)?;
        // SAFETY: a macro's first argument is `__source__`.
        let source = (count > 0).then(|| unsafe { arguments.read() });
        Some(Activity::Macro { method, call: source.and_then(|source| recorder.location_of(source.get(heap))) })
    });
    // SAFETY: the closure makes one call into Julia, and returns its result.
    unsafe { spans::around_sized(span, move || MACRO.get()(function, arguments, count, instance), expression_nodes) }
}

fn expression_nodes(expression: Object) -> Option<usize> {
    let (mut count, mut pending) = (0, vec![expression]);
    while let Some(node) = pending.pop().filter(|_| count < MAX_COUNTED_NODES) {
        count += 1;
        pending.extend(node.is("Expr").then(|| node.field("args")).flatten().into_iter().flat_map(Object::objects));
    }
    Some(count)
}

pub fn install_generators() -> Installed {
    let mut plan = Plan::default();
    // SAFETY: `jl_code_for_staged` takes the instance and one or two more words, by version.
    unsafe { plan.redirect(Calls::FromSystemImage, "jl_code_for_staged", &GENERATE, generate) }?;
    plan.apply()
}

extern "C" fn generate(instance: Rooted, world: Word, cache: Word) -> Returned {
    fault::at_work(Probe::Generators);
    let span =
        spans::begin(None, |recorder, heap| recorder.compiled_instance_id(instance.get(heap)).map(Activity::Generate));
    // SAFETY: the closure makes one call into Julia, and returns its result.
    unsafe { spans::around_sized(span, move || GENERATE.get()(instance, world, cache), methods::statements) }
}
