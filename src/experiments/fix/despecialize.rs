//! Rewrites that stop a function from being compiled again for each type of an argument.
//!
//! `@nospecialize` holds for one method, and not for those that it passes the argument to. Behind a closure with an
//! untyped field, every function has the same type for them too.

use super::candidates::{Candidate, definition_of};
use super::texts::Edit;
use crate::model::{MethodId, Profile, TypeId};
use crate::syntax::{Definition, Kind, Node, span};

const NOSPECIALIZE: &str = "@nospecialize";
const WRAPPER: &str = "(args...; kwargs...) -> hidden[](args...; kwargs...)";

pub fn despecializations(profile: &Profile, method: MethodId, position: usize) -> Option<Vec<Candidate>> {
    let (source, definition) = definition_of(profile, method)?;
    let argument = definition.arguments().into_iter().nth(position)?;
    let location = profile[method].location;
    let (written, undeclare) = match without_type_variable(&definition, &argument) {
        Some((written, undeclare)) => (written, Some(undeclare)),
        None => (argument.to_string(), None),
    };
    let is_in_macro_name = |node: &Node| node.ancestors().any(|outer| outer.kind() == Kind::MACRO_NAME);
    let name_node = argument.descendants().find(|node| node.kind() == Kind::NAME && !is_in_macro_name(node));
    let name_node = name_node.filter(|_| !written.starts_with("::") && argument.kind() != Kind::TUPLE_EXPR)?;
    let (name, function, is_marked) = (name_node.to_string(), &definition.name, written.contains(NOSPECIALIZE));

    let candidate = |summary: String, edits: &[Option<Edit>], caveat: &str| Candidate {
        summary,
        location,
        edits: edits.iter().flatten().chain(&undeclare).map(|edit| (location.file, edit.clone())).collect(),
        caveat: format!("each use of `{name}` is now dispatched at run time, which a larger input may feel{caveat}"),
    };
    let mark = |text: &str| {
        let text = if is_marked { text.to_owned() } else { format!("{NOSPECIALIZE}({text})") };
        Some(Edit { range: span(&argument), text })
    };
    let no_inference = insert(span(&definition.node).start, "Base.@nospecializeinfer ".into())
        .filter(|_| definition.annotation("@nospecializeinfer").is_none());

    let mut found = Vec::new();
    let marking = format!("mark `{name}` of `{function}` with `{NOSPECIALIZE}`");
    if !is_marked || undeclare.is_some() {
        found.push(candidate(marking.clone(), &[mark(&written)], ""));
    }
    if no_inference.is_some() {
        found.push(candidate(marking + " and `Base.@nospecializeinfer`", &[mark(&written), no_inference.clone()], ""));
    }

    // Assigning to the argument itself would box it in every closure that captures it, so it gets another name.
    let outer = format!("any_{name}");
    let given = given_types(profile, method, position);
    let is_functions = !given.is_empty() && given.iter().all(|&of| profile.is_function(of));
    let can_rename = uses(&definition.signature.node, &name) == 1 && uses(&definition.node, &outer) == 0;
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
        let Some([open, close]) = prologue(source, &definition, &lines) else { break };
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
/// bound of `F` in its place, and the edit that takes `F` out of the `where`.
fn without_type_variable(definition: &Definition, argument: &Node) -> Option<(String, Edit)> {
    let annotation = argument.descendants().find(|node| node.kind() == Kind::TYPE_ANNOTATION)?;
    let variable = annotation.last_child().filter(|node| node.kind() == Kind::NAME)?;
    let name = variable.to_string();
    if uses(&definition.node, &name) != 2 {
        return None;
    }
    let heads = definition.signature.node.ancestors().take_while(|outer| *outer != definition.node);
    let (bound, range) = heads.filter(|head| head.kind() == Kind::WHERE_EXPR).find_map(|clause| {
        let (inner, list) = clause.first_child().zip(clause.last_child())?;
        let items: Vec<Node> = if list.kind() == Kind::BRACES { list.children().collect() } else { vec![list] };
        let (at, bound) = items.iter().enumerate().find_map(|(at, item)| {
            let text = item.to_string();
            let rest = text.trim().strip_prefix(&name)?.trim_start();
            let bound = if rest.is_empty() { rest } else { rest.strip_prefix("<:")? };
            Some((at, bound.trim().to_owned()))
        })?;
        let range = match (items[..at].last(), items.get(at + 1)) {
            (_, Some(next)) => span(&items[at]).start..span(next).start,
            (Some(previous), None) => span(previous).end..span(&items[at]).end,
            (None, None) => span(&inner).end..span(&clause).end,
        };
        let (removed, offset) = (clause.to_string(), span(&clause).start);
        let has_comment = removed[range.start - offset..range.end - offset].contains('#');
        (!has_comment).then_some((bound, range))
    })?;
    let (written, offset) = (argument.to_string(), span(argument).start);
    let typed_until = span(&annotation.first_child().filter(|first| *first != variable)?).end;
    let (before, after) = (&written[..typed_until - offset], &written[span(&variable).end - offset..]);
    let colons = if bound.is_empty() { "" } else { "::" };
    Some((format!("{before}{colons}{bound}{after}"), Edit { range, text: String::new() }))
}

fn insert(at: usize, text: String) -> Option<Edit> {
    Some(Edit { range: at..at, text })
}

fn uses(node: &Node, name: &str) -> usize {
    node.descendants().filter(|inner| inner.kind() == Kind::NAME && inner.text() == name).count()
}

/// Edits that put these lines before the function's first statement.
fn prologue(source: &str, definition: &Definition, lines: &[String]) -> Option<[Option<Edit>; 2]> {
    let indent_of = |at: usize| {
        let line = &source[source[..at].rfind('\n').map_or(0, |end| end + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    };
    let is_short = definition.body.kind() != Kind::BLOCK;
    let first = span(&if is_short { definition.body.clone() } else { definition.body.first_child()? });
    // A comment on the first statement stays with it.
    let head_end = span(&definition.node.first_child()?).end;
    if let Some((rest_of_head, _)) = source[head_end..first.start].split_once('\n').filter(|_| !is_short) {
        let text = lines.iter().map(|line| format!("{}{line}\n", indent_of(first.start))).collect();
        return (!rest_of_head.contains("#=")).then(|| [insert(head_end + rest_of_head.len() + 1, text), None]);
    }
    let outer = indent_of(span(&definition.node).start);
    let text: String = lines.iter().map(|line| format!("\n{outer}    {line}")).collect();
    let open = insert(first.start, format!("{}{text}\n{outer}    ", if is_short { "begin" } else { "" }));
    Some([open, insert(first.end, format!("\n{outer}end")).filter(|_| is_short)])
}

/// The concrete types that the run passed as that argument.
fn given_types(profile: &Profile, method: MethodId, position: usize) -> Vec<TypeId> {
    let instances = profile.instance_ids().filter(|&instance| profile[instance].method == Some(method));
    let given = instances.filter_map(|instance| profile.written_arguments(instance).0.get(position).copied());
    given.filter(|&of| profile.is_concrete(of)).collect()
}

/// The type that all these functions were inferred to return, if every module knows it by its bare name.
fn common_result(profile: &Profile, functions: &[TypeId]) -> Option<String> {
    let is_called = |signature: TypeId| profile.parameters(signature).first().is_some_and(|f| functions.contains(f));
    let calls =
        profile.instances.iter().filter(|call| is_called(call.signature) && profile.is_concrete(call.signature));
    let mut results = calls.filter_map(|call| call.returns);
    let first = results.next().filter(|&first| profile.is_concrete(first) && results.all(|other| other == first))?;
    profile.type_as_code(first).filter(|code| !code.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::super::candidates::tests::rewritten;
    use super::*;
    use crate::model::Event;
    use crate::model::sketch::Sketch;

    /// `f` on line 1 was given two closures that return `Float64`, as its second argument.
    fn despecialized(source: &str) -> Vec<String> {
        let mut sketch = Sketch::new(source);
        let (f, float) = (sketch.method("Main", "f", 1), sketch.core("Float64", &[]));
        for name in ["1#2", "3#4"] {
            let (closure, instance) = (sketch.user_type(&format!("#{name}"), &[]), sketch.call(name, 9, &[]));
            sketch.instance(f, &[float, closure]);
            sketch.add(Event::Inferred { instance, returns: float });
        }
        rewritten(source, despecializations(&sketch.finish(), f, 1).unwrap())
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
}
