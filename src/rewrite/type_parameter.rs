//! Takes the parameters that vary out of one of the user's structs, so that all its values have one type.
//!
//! A parameter that is the type of a field is replaced by its upper bound. One that carries a value becomes a field.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::{fresh_name, indent_of, listed};
use super::signature::{annotated, declared, parameters_of, type_variable, undeclare};
use crate::syntax::{
    Call, Definition, File, Kind, Node, Sources, Struct, Token, binds, is_in_a_signature, items, span, uses,
};

/// A parameter to take out.
struct Parameter {
    position: usize,
    name: String,
    /// The new field that holds the parameter's value. It is `None` for a parameter that is the type of a field.
    field: Option<String>,
}

/// `varying` has the position of each parameter, from 0. For one that holds values such as `3`, it has their type too.
pub fn dropped(sources: &Sources, name: &str, varying: &[(usize, Option<String>)]) -> Option<Candidate> {
    let (file, declaration) = sources.declaration(name).filter(|(_, found)| !found.has_constructor())?;
    let (mut edits, mut parameters) = (Vec::new(), Vec::new());
    for (position, value_type) in varying {
        let (parameter, more) = out_of_declaration(&file, &declaration, *position, value_type.as_deref())?;
        edits.extend(more);
        parameters.push(parameter);
    }
    // With two new fields, the calls of the constructor could get their values in the wrong order.
    if parameters.iter().filter(|parameter| parameter.field.is_some()).count() > 1 {
        return None;
    }
    edits.extend(without(&declaration.head, &parameters)?);

    let names = listed(parameters.iter().map(|parameter| &parameter.name));
    let (summary, caveat) = match parameters.iter().any(|parameter| parameter.field.is_some()) {
        true => (
            format!("keep {names} in a field of `{name}`, and not in its type"),
            format!("methods no longer require two `{name}`s to agree in {names}, and a `{name}` prints otherwise"),
        ),
        false => (
            format!("take {names} out of the type `{name}`"),
            format!("each use of those fields of `{name}` is dispatched at run time, which a larger input may feel"),
        ),
    };
    let mut candidate = Candidate::new(&file, &declaration.node, summary, caveat).with(&file, edits);
    for (file, node) in sources.nodes().filter(|(_, node)| *node != declaration.head) {
        if let Some(method) = Definition::of(&node) {
            candidate.edit(&file, out_of_method(&method, name, &parameters)?);
        } else if parameters_of(&node, name).is_some() && !is_in_a_signature(&node) {
            if is_tested_for(&node) {
                return None;
            }
            candidate.edit(&file, out_of_expression(&node, name, &parameters)?);
        }
    }
    Some(candidate)
}

fn out_of_declaration(
    file: &File,
    declaration: &Struct,
    position: usize,
    value_type: Option<&str>,
) -> Option<(Parameter, Vec<Edit>)> {
    let (name, bound) = declared(declaration.parameters().get(position)?)?;
    let annotations = declaration.body.descendants().filter_map(|node| annotated(&node));
    let typed: Vec<Node> = annotations.map(|(_, of)| of).filter(|of| of.text() == name.as_str()).collect();
    // Give up if the parameter is also used in another's bound, in the supertype, or deeper in the type of a field.
    if uses(&declaration.node, &name).len() != 1 + typed.len() {
        return None;
    }
    if !typed.is_empty() {
        let bound = bound.map_or("Any".to_owned(), |bound| bound.to_string());
        return Some((
            Parameter { position, name, field: None },
            typed.iter().map(|of| Edit::replace(of, &bound)).collect(),
        ));
    }
    let (field, last) =
        (fresh_name(&name.to_lowercase(), std::slice::from_ref(&declaration.body)), declaration.fields().pop()?);
    let end_of_line = span(&last).end + file.text[span(&last).end..span(&declaration.node).end].find(['\r', '\n'])?;
    let added = Edit::insert(end_of_line, format!("\n{}{field}::{}", indent_of(file, &last), value_type?));
    Some((Parameter { position, name, field: Some(field) }, vec![added]))
}

/// Deletes the parameters from `Name{…}`, and the braces too if nothing is left in them.
fn without(curly: &Node, parameters: &[Parameter]) -> Option<Vec<Edit>> {
    let list = curly.last_child()?;
    let (given, goes) = (items(&list), |at: usize| parameters.iter().any(|parameter| parameter.position == at));
    Some(if (0..given.len()).all(goes) { vec![Edit::replace(&list, "")] } else { Edit::delete_items(&given, goes) })
}

/// Takes the parameters out of a method's signature. Its body may use their type variables only if those become fields.
fn out_of_method(method: &Definition, name: &str, parameters: &[Parameter]) -> Option<Vec<Edit>> {
    let head = method.node.first_child()?;
    let (mut edits, mut variables) = (Vec::new(), Vec::<String>::new());
    let mut mentions = 0;
    for curly in head.descendants().filter(|node| parameters_of(node, name).is_some()) {
        edits.extend(without(&curly, parameters)?);
        let given = parameters_of(&curly, name)?;
        let annotation = curly.parent().filter(|outer| method.arguments().contains(outer));
        let mut holder = annotation.as_ref().and_then(|it| annotated(it)?.0).map(|holder| holder.to_string());
        for parameter in parameters.iter().filter(|parameter| parameter.position < given.len()) {
            // Give up unless the parameter is a type variable, since the method otherwise dispatches on its value.
            let variable = given[parameter.position].to_string();
            type_variable(method, &variable)?;
            mentions += 1;
            if variables.contains(&variable) {
                continue;
            }
            let reads = uses(&method.body, &variable).into_iter().filter(|used| !is_given_to(used, name));
            if !uses(&method.body, &variable).is_empty() {
                let (field, annotation) = parameter.field.as_ref().zip(annotation.as_ref())?;
                let holder = holder.get_or_insert_with(|| {
                    let fresh = fresh_name(&name.to_lowercase(), std::slice::from_ref(&method.node));
                    edits.push(Edit::insert(span(annotation).start, &fresh));
                    fresh
                });
                if binds(&method.body, holder) {
                    return None;
                }
                let value = format!("{holder}.{field}");
                edits.extend(reads.map(|used| Edit::substitute(&used, &value)));
                let made = method.body.descendants().filter(|node| is_made_from(node, name, parameter, &variable));
                edits.extend(made.filter_map(|curly| passed(&curly, &value)));
            }
            variables.push(variable);
        }
    }
    let in_head: usize = variables.iter().map(|variable| uses(&head, variable).len()).sum();
    (in_head == mentions + variables.len()).then(|| [edits, undeclare(method, &variables)].concat())
}

/// Whether code asks if something has this type. Without the parameters, the answer would be yes more often.
fn is_tested_for(curly: &Node) -> bool {
    let whole = curly.ancestors().filter(|outer| outer.kind() == Kind::CURLY_EXPR).last().unwrap_or(curly.clone());
    let is_test = |word: &str| ["isa", "==", "===", "!=", "!==", "<:", ">:"].contains(&word);
    let mut beside = whole.parent().into_iter().flat_map(|outer| outer.children_with_tokens());
    beside.any(|part| part.as_token().is_some_and(|token| is_test(token.text())))
        || whole.ancestors().nth(3).and_then(|outer| Call::of(&outer)).is_some_and(|call| is_test(&call.name))
}

/// Whether the name is by itself a parameter in `Name{…}`.
fn is_given_to(used: &Token, name: &str) -> bool {
    used.parent_ancestors().nth(3).is_some_and(|curly| parameters_of(&curly, name).is_some())
}

fn is_made_from(curly: &Node, name: &str, parameter: &Parameter, variable: &str) -> bool {
    parameters_of(curly, name)
        .is_some_and(|given| given.get(parameter.position).is_some_and(|it| it.text() == variable))
}

/// If `Name{…}` is called, this adds the value of the new field to the call.
fn passed(curly: &Node, value: &str) -> Option<Edit> {
    let call = Call::of(&curly.parent()?).filter(|call| call.callee == *curly)?;
    Some(Edit::insert(span(call.arguments.last()?).end, format!(", {value}")))
}

/// Edits `Name{…}` outside signatures. In a constructor's call, the parameter's value becomes the last argument.
fn out_of_expression(curly: &Node, name: &str, parameters: &[Parameter]) -> Option<Vec<Edit>> {
    let (given, mut edits) = (parameters_of(curly, name)?, without(curly, parameters)?);
    let outer = curly.parent()?;
    let is_a_type = matches!(outer.kind(), Kind::TYPE_ANNOTATION | Kind::INDEX_EXPR | Kind::TYPED_COMPREHENSION)
        || outer.ancestors().nth(2).is_some_and(|around| around.kind() == Kind::CURLY_EXPR);
    let method = curly.ancestors().find_map(|outer| Definition::of(&outer));
    for parameter in parameters.iter().filter(|parameter| parameter.field.is_some() && !is_a_type) {
        let value = given.get(parameter.position)?.to_string();
        let edit = passed(curly, &value)?;
        let is_from_a_field = method.as_ref().is_some_and(|method| {
            let binds_it = |node: Node| is_made_from(&node, name, parameter, &value);
            method.signature.node.descendants().any(binds_it)
        });
        // `out_of_method` already adds the argument when its value comes from the method's own signature.
        edits.extend((!is_from_a_field).then_some(edit));
    }
    Some(edits)
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten;

    fn dropped(source: &str, varying: &[(usize, Option<&str>)]) -> Vec<String> {
        let varying: Vec<_> = varying.iter().map(|&(at, of)| (at, of.map(str::to_owned))).collect();
        rewritten(source, |sources| super::dropped(sources, "Box", &varying))
    }

    #[test]
    fn the_type_of_a_field_gives_way_to_its_bound() {
        let source = "struct Box{T, A<:Part, F} <: Part\n  x::T\n  a::A\n  f::F\nend\n\
                      g(b::Box{T, A}) where {T, A} = Box{T, Leaf, typeof(h)}(b.x, Leaf(), h)";
        let expected = "struct Box{T} <: Part\n  x::T\n  a::Part\n  f::Any\nend\n\
                        g(b::Box{T}) where {T} = Box{T}(b.x, Leaf(), h)";
        assert_eq!(dropped(source, &[(1, None), (2, None)]), [expected]);
    }

    #[test]
    fn a_value_moves_to_a_field() {
        let source = "struct Box{N}\r\n\tx::Int # kept\r\nend\r\nlabel(::Box{N}) where {N} = \"$N\"\r\n\
                      add(a::Box{N}, b::Box{N}) where N = Box{N}((a.x + b.x) % N)\r\nall = Box{n}[Box{n + 1}(0)]";
        let expected = "struct Box\r\n\tx::Int # kept\r\n\tn::Int\r\nend\r\nlabel(box::Box) = \"$(box.n)\"\r\n\
                        add(a::Box, b::Box) = Box((a.x + b.x) % a.n, a.n)\r\nall = Box[Box(0, n + 1)]";
        assert_eq!(dropped(source, &[(0, Some("Int"))]), [expected]);
    }

    #[test]
    fn code_that_needs_the_parameter_in_the_type_rules_it_out() {
        for rest in [
            "f(::Box{2}) = 1",
            "T = Box{n}",
            "zero(::Type{Box{N}}) where {N} = Box{N}(0)",
            "f(::Box{N}, ::Val{N}) where {N} = 1",
            "f(b::Box{N}) where {N} = (b = next(b); N)",
        ] {
            assert_eq!(
                dropped(&format!("struct Box{{N}}\n  x::Int\nend\n{rest}"), &[(0, Some("Int"))]),
                [""; 0],
                "{rest}"
            );
        }
        assert_eq!(dropped("struct Box{N}\n  x::NTuple{N, Int}\nend", &[(0, Some("Int"))]), [""; 0]);
    }

    #[test]
    fn a_method_that_makes_one_with_another_value_passes_that_value_alone() {
        let source = "struct Box{N}\n  x::Int\nend\nnext(b::Box{N}) where {N} = f(N, Box{2}(b.x))";
        let expected = "struct Box\n  x::Int\n  n::Int\nend\nnext(b::Box) = f(b.n, Box(b.x, 2))";
        assert_eq!(dropped(source, &[(0, Some("Int"))]), [expected]);
    }

    #[test]
    fn a_test_of_the_parameter_rules_it_out() {
        for rest in ["b isa Box{Int}", "isa(b, Box{Int})", "typeof(b) == Box{Int}", "v isa Vector{Box{Int}}"] {
            assert_eq!(dropped(&format!("struct Box{{T}}\n  x::T\nend\n{rest}"), &[(0, None)]), [""; 0], "{rest}");
        }
    }
}
