//! Rewrites that stop a function from being compiled again for each type of an argument.
//!
//! `@nospecialize` holds for one method, and not for those that it passes the argument to. So another rewrite wraps a
//! function argument in a closure with an untyped field, which gives those callees one type for every function.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::{indent_of, listed};
use super::signature::{declared, type_variable, undeclare};
use crate::model::{MethodId, Profile, TypeId};
use crate::syntax::{Definition, File, Kind, Node, Sources, span, uses};

const NOSPECIALIZE: &str = "@nospecialize";
const WRAPPER: &str = "(args...; kwargs...) -> hidden[](args...; kwargs...)";

/// Marks all the arguments at `positions` with `@nospecialize`, for a method where their types vary independently.
pub fn of_arguments(sources: &Sources, method: MethodId, positions: &[usize]) -> Option<Candidate> {
    let (file, definition) = sources.definition_of(method)?;
    let (arguments, names) = (definition.arguments(), definition.argument_names());
    let (mut edits, mut variables, mut marked) = (Vec::new(), Vec::new(), Vec::new());
    for &position in positions {
        let argument =
            arguments.get(position).filter(|it| !matches!(it.kind(), Kind::MACRO_CALL | Kind::TUPLE_EXPR))?;
        let (written, variable) = without_type_variable(&definition, argument);
        edits.push(Edit::replace(argument, format!("{NOSPECIALIZE}({written})")));
        variables.extend(variable);
        marked.push(&names[position]);
    }
    let names = listed(marked);
    let summary = format!("mark {names} of `{}` with `{NOSPECIALIZE}` and `Base.@nospecializeinfer`", definition.name);
    let caveat = format!("each use of {names} is now dispatched at run time, which a larger input may feel");
    let edits = edits.into_iter().chain(undeclare(&definition, &variables)).chain(without_inference(&definition));
    (!positions.is_empty()).then(|| Candidate::new(&file, &definition.node, summary, caveat).with(&file, edits))
}

fn without_inference(definition: &Definition) -> Option<Edit> {
    let is_marked = definition.annotation("@nospecializeinfer").is_some();
    (!is_marked).then(|| Edit::insert(span(&definition.node).start, "Base.@nospecializeinfer "))
}

/// The rewrites for an argument that is given many different functions, the least intrusive first.
pub fn of_function(sources: &Sources, method: MethodId, position: usize) -> Option<Vec<Candidate>> {
    let (profile, (file, definition)) = (sources.profile, sources.definition_of(method)?);
    let argument = definition.arguments().into_iter().nth(position)?;
    let (written, variable) = without_type_variable(&definition, &argument);
    let undeclared = undeclare(&definition, variable.as_slice());
    let is_in_macro_name = |node: &Node| node.ancestors().any(|outer| outer.kind() == Kind::MACRO_NAME);
    let name_node = argument.descendants().find(|node| node.kind() == Kind::NAME && !is_in_macro_name(node));
    let name_node = name_node.filter(|_| !written.starts_with("::") && argument.kind() != Kind::TUPLE_EXPR)?;
    let (name, function, is_marked) = (name_node.to_string(), &definition.name, written.contains(NOSPECIALIZE));

    let candidate = |summary: String, edits: &[Option<Edit>], caveat: &str| {
        let caveat =
            format!("each use of `{name}` is now dispatched at run time, which a larger input may feel{caveat}");
        let edits = edits.iter().flatten().chain(&undeclared).cloned();
        Candidate::new(&file, &definition.node, summary, caveat).with(&file, edits)
    };
    let mark = |text: &str| {
        let text = if is_marked { text.to_owned() } else { format!("{NOSPECIALIZE}({text})") };
        Some(Edit { range: span(&argument), text })
    };
    let no_inference = without_inference(&definition);

    let mut found = Vec::new();
    let marking = format!("mark `{name}` of `{function}` with `{NOSPECIALIZE}`");
    if !is_marked || variable.is_some() {
        found.push(candidate(marking.clone(), &[mark(&written)], ""));
    }
    if no_inference.is_some() {
        found.push(candidate(marking + " and `Base.@nospecializeinfer`", &[mark(&written), no_inference.clone()], ""));
    }

    // Assigning to the argument itself would box it in every closure that captures it, so it gets another name.
    let outer = format!("any_{name}");
    let given = given_types(profile, method, position);
    let is_functions = !given.is_empty() && given.iter().all(|&of| profile.is_function(of));
    let can_rename = uses(&definition.signature.node, &name).len() == 1 && uses(&definition.node, &outer).is_empty();
    let is_rest = profile[method].vararg && position + 1 == definition.arguments().len();
    let is_wrapped = name.starts_with("any_") && definition.body.to_string().contains(WRAPPER);
    if !is_functions || !can_rename || is_rest || is_wrapped {
        return Some(found);
    }
    let (before, after) = written.split_at(span(&name_node).start - span(&argument).start);
    for returns in [None].into_iter().chain(common_result(profile, &given).map(Some)) {
        let assertion = returns.as_ref().map(|of| format!("::{of}")).unwrap_or_default();
        let lines = [
            format!("# Every `{name}` gets the same type, so what it is passed to compiles once."),
            format!("{name} = let hidden = Ref{{Any}}({outer})"),
            format!("    {WRAPPER}{assertion}"),
            "end".to_owned(),
        ];
        let Some([open, close]) = prologue(&file, &definition, &lines) else { break };
        let [that_returns, must_return] = [" that returns", ", and it must return"]
            .map(|words| returns.as_ref().map(|of| format!("{words} `{of}`")).unwrap_or_default());
        found.push(candidate(
            format!("hide the type of `{name}` in `{function}` behind one closure{that_returns}"),
            &[mark(&format!("{before}any_{after}")), no_inference.clone(), open, close],
            &format!("; methods for its own type no longer apply{must_return}"),
        ));
    }
    Some(found)
}

/// `@nospecialize` has no effect on `f::F` with `where {F}`. If nothing else uses `F`, this gives the argument with the
/// bound of `F` in its place, and the name `F`. Otherwise it gives the argument as it is.
fn without_type_variable(definition: &Definition, argument: &Node) -> (String, Option<String>) {
    let (written, offset) = (argument.to_string(), span(argument).start);
    let replaced = || {
        let annotation = argument.descendants().find(|node| node.kind() == Kind::TYPE_ANNOTATION)?;
        let variable = annotation.last_child().filter(|node| uses(&definition.node, &node.to_string()).len() == 2)?;
        let (name, bound) = declared(&type_variable(definition, &variable.to_string())?)?;
        let (before, after) = (span(&variable.prev_sibling()?).end - offset, span(&variable).end - offset);
        let bound = bound.map(|bound| format!("::{bound}")).unwrap_or_default();
        Some((format!("{}{bound}{}", &written[..before], &written[after..]), Some(name)))
    };
    replaced().unwrap_or((written, None))
}

fn insert(at: usize, text: String) -> Option<Edit> {
    Some(Edit::insert(at, text))
}

/// Edits that put these lines before the function's first statement.
fn prologue(file: &File, definition: &Definition, lines: &[String]) -> Option<[Option<Edit>; 2]> {
    let source = &file.text;
    let is_short = definition.body.kind() != Kind::BLOCK;
    let statement = if is_short { definition.body.clone() } else { definition.body.first_child()? };
    let first = span(&statement);
    // A comment on the first statement stays with it.
    let head_end = span(&definition.node.first_child()?).end;
    if let Some((rest_of_head, _)) = source[head_end..first.start].split_once('\n').filter(|_| !is_short) {
        let text = lines.iter().map(|line| format!("{}{line}\n", indent_of(file, &statement))).collect();
        return (!rest_of_head.contains("#=")).then(|| [insert(head_end + rest_of_head.len() + 1, text), None]);
    }
    let outer = indent_of(file, &definition.node);
    let text: String = lines.iter().map(|line| format!("\n{outer}    {line}")).collect();
    let open = insert(first.start, format!("{}{text}\n{outer}    ", if is_short { "begin" } else { "" }));
    Some([open, insert(first.end, format!("\n{outer}end")).filter(|_| is_short)])
}

/// The concrete types that the run passed as that argument.
pub fn given_types(profile: &Profile, method: MethodId, position: usize) -> Vec<TypeId> {
    let instances = profile.instance_ids().filter(|&instance| profile[instance].method == Some(method));
    let given = instances.filter_map(|instance| profile.written_arguments(instance).0.get(position).copied());
    given.filter(|&of| profile.is_concrete(of)).collect()
}

/// The type that all these functions were inferred to return.
fn common_result(profile: &Profile, functions: &[TypeId]) -> Option<String> {
    let is_called = |signature: TypeId| profile.parameters(signature).first().is_some_and(|f| functions.contains(f));
    let calls =
        profile.instances.iter().filter(|call| is_called(call.signature) && profile.is_concrete(call.signature));
    let mut results = calls.filter_map(|call| call.returns);
    bare_type(profile, results.next().filter(|&first| results.all(|other| other == first))?)
}

/// A concrete type as code, if every module knows it by its bare name.
pub fn bare_type(profile: &Profile, of: TypeId) -> Option<String> {
    profile.type_as_code(of).filter(|code| profile.is_concrete(of) && !code.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Event;
    use crate::model::sketch::Sketch;
    use crate::rewrite::testing::texts;

    /// `f` on line 1 was given two closures that return `Float64`, as its second argument.
    fn despecialized(source: &str) -> Vec<String> {
        let mut sketch = Sketch::new(source);
        let (f, float) = (sketch.method("Main", "f", 1), sketch.core("Float64", &[]));
        for name in ["1#2", "3#4"] {
            let (closure, instance) = (sketch.user_type(&format!("#{name}"), &[]), sketch.call(name, 9, &[]));
            sketch.instance(f, &[float, closure]);
            sketch.add(Event::Inferred { instance, returns: float });
        }
        let profile = sketch.finish();
        let sources = Sources::new(&profile);
        texts(&sources, of_function(&sources, f, 1).unwrap())
    }

    #[test]
    fn arguments_that_vary_apart_are_marked_together() {
        let mut sketch = Sketch::new("f(a::A, n, b::B) where {A<:Real, B} = a + b");
        let f = sketch.method("Main", "f", 1);
        let profile = sketch.finish();
        let sources = Sources::new(&profile);
        let expected = "Base.@nospecializeinfer f(@nospecialize(a::Real), n, @nospecialize(b)) = a + b";
        assert_eq!(texts(&sources, of_arguments(&sources, f, &[0, 2])), [expected]);
    }

    #[test]
    fn the_rewrites_go_from_a_mark_to_a_wrapper() {
        let texts = despecialized("function f(x, by::Function = abs) # head\n\t# first\n\tsort(x; by)\nend");
        assert!(texts[0].starts_with("function f(x, @nospecialize(by::Function = abs)) # head\n\t# first"));
        assert_eq!(texts[1], format!("Base.@nospecializeinfer {}", texts[0]));
        assert_eq!(
            texts[2],
            "Base.@nospecializeinfer function f(x, @nospecialize(any_by::Function = abs)) # head\n\
             \t# Every `by` gets the same type, so what it is passed to compiles once.\n\
             \tby = let hidden = Ref{Any}(any_by)\n\t    (args...; kwargs...) -> hidden[](args...; kwargs...)\n\tend\n\
             \t# first\n\tsort(x; by)\nend"
        );
        assert_eq!(texts[3..], [texts[2].replace("kwargs...)\n\tend", "kwargs...)::Float64\n\tend")]);
    }

    #[test]
    fn a_type_variable_that_only_forces_specialization_goes() {
        for (written, marked) in [
            ("f(x, by::F) where {F} = by(x)", "f(x, @nospecialize(by)) = by(x)"),
            ("f(x, by::F = abs) where F <: Function = 1", "f(x, @nospecialize(by::Function = abs)) = 1"),
            ("f(x::T, by::F) where {T, F<:Function} = 1", "f(x::T, @nospecialize(by::Function)) where {T} = 1"),
            ("f(x::Fs, @nospecialize(by::F)) where {F, Fs} = 1", "f(x::Fs, @nospecialize(by)) where {Fs} = 1"),
            (
                "function f(x::T, by::F)::Int where F where T\n1\nend",
                "function f(x::T, @nospecialize(by))::Int where T\n1\nend",
            ),
            ("f(x, by::F) where {F>:Int} = 1", "f(x, @nospecialize(by::F)) where {F>:Int} = 1"),
            ("f(x, by::F) where {F} = F", "f(x, @nospecialize(by::F)) where {F} = F"),
        ] {
            assert_eq!(despecialized(written)[0], marked);
        }
    }

    #[test]
    fn a_wrapper_is_not_wrapped_again() {
        assert_eq!(despecialized(&despecialized("f(x, by) = sort(x; by)")[2]), [""; 0]);
    }

    #[test]
    fn a_wrapper_fits_short_and_marked_definitions_but_no_name_that_the_head_uses() {
        let texts = despecialized("f(x, @nospecialize(by)) = sort(x; by) # why");
        assert!(texts[1].starts_with("Base.@nospecializeinfer f(x, @nospecialize(any_by)) = begin\n    # Every `by`"));
        assert!(texts[1].ends_with("    end\n    sort(x; by)\nend # why"));
        assert_eq!(despecialized("f(x, by; first = by(x)) = first").len(), 2);
    }

    #[test]
    fn only_a_single_argument_that_was_always_a_function_is_wrapped() {
        let is_wrapped = |source: &str, given: &str| {
            let mut sketch = Sketch::new(source);
            let (f, given) = (sketch.method("Main", "f", 1), sketch.user_type(given, &[]));
            sketch.edit(f).vararg = source.contains("...");
            sketch.instance(f, &[given, given]);
            let profile = sketch.finish();
            let sources = Sources::new(&profile);
            texts(&sources, of_function(&sources, f, 1).unwrap_or_default()).iter().any(|text| text.contains(WRAPPER))
        };
        assert!(is_wrapped("f(x, by, rest...) = 1", "#1#2") && is_wrapped("f(x, any_of) = 1", "#1#2"));
        assert!(!is_wrapped("f(x, by) = 1", "Model"));
        for source in ["f(x, by...) = 1", "f(x, ::Function) = 1", "f(x, (by, rev)) = 1"] {
            assert!(!is_wrapped(source, "#1#2"), "{source}");
        }
    }

    #[test]
    fn only_a_concrete_type_that_needs_no_module_is_asserted() {
        let mut sketch = Sketch::new("");
        let types = [sketch.core("Int64", &[]), sketch.core("Any", &[]), sketch.data("Grids", "Grid", &[])];
        let profile = sketch.finish();
        assert_eq!(types.map(|of| bare_type(&profile, of)), [Some("Int64".to_owned()), None, None]);
    }

    #[test]
    fn the_asserted_result_is_one_that_all_the_given_functions_share() {
        let mut sketch = Sketch::new("");
        let (int, float) = (sketch.core("Int64", &[]), sketch.core("Float64", &[]));
        let functions = [("f", int), ("g", int), ("h", float)].map(|(name, returns)| {
            let instance = sketch.call(name, 1, &[]);
            sketch.add(Event::Inferred { instance, returns });
            sketch.user_type(&format!("#{name}"), &[])
        });
        let profile = sketch.finish();
        assert_eq!(common_result(&profile, &functions[..2]).as_deref(), Some("Int64"));
        assert_eq!(common_result(&profile, &functions), None);
    }
}
