//! Chooses the rewrites for a finding, and looks up in the profile what they need to know.

use super::candidate::Candidate;
use super::*;
use crate::model::{InstanceId, MethodId, Owner, Profile, Type, TypeId};
use crate::rules::{Cure, Finding, Place};
use crate::syntax::{Call, Definition, File, Node, Sources};

/// The rewrites that remove the finding's cause, the least intrusive first.
pub fn candidates(sources: &Sources, finding: &Finding) -> Vec<Candidate> {
    let found = finding.cure.as_ref().and_then(|cure| for_cure(sources, finding.place.as_ref(), cure));
    fit_to_try(sources, found.unwrap_or_default())
}

/// The rewrites that leave the cause, and only make it cheaper.
pub fn last_resorts(sources: &Sources, finding: &Finding) -> Vec<Candidate> {
    fit_to_try(sources, optimization_level::lowered_for(sources, &finding.nodes))
}

fn fit_to_try(sources: &Sources, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.retain(|candidate| candidate.texts(sources).is_some());
    candidates
}

fn for_cure(sources: &Sources, place: Option<&Place>, cure: &Cure) -> Option<Vec<Candidate>> {
    let profile = sources.profile;
    let placed = || expression_at(sources, place?);
    let one = |candidate: Option<Candidate>| Some(vec![candidate?]);
    match cure {
        Cure::Replace(texts) => placed().map(|(file, node)| replacement::replacements(&file, &node, texts)),
        Cure::Nospecialize { method, argument } => despecialize::of_function(sources, *method, *argument),
        Cure::DropInline(methods) => Some(inlining::removals(sources, place.map(|place| place.location), methods)),
        Cure::UnwrapVal(methods) => {
            let names: Vec<String> = methods.iter().map(|&method| profile.function_name(method)).collect();
            one(val_argument::unwrapped(sources, &names))
        }
        Cure::DropParameters { of, varying } => {
            let varying: Vec<_> =
                varying.iter().map(|&(position, sample)| (position, type_of_value(profile, sample))).collect();
            one(type_parameter::dropped(sources, &profile[profile[*of].name], &varying))
        }
        Cure::CommonTypes { method, arguments } => Some(common_types(sources, placed(), *method, arguments)),
        Cure::UseVector => placed().and_then(|(file, node)| one(vector::in_place_of_tuple(sources, &file, &node))),
        Cure::UseDict => placed().and_then(|(file, node)| one(dictionary::in_place_of_named_tuple(&file, &node))),
        Cure::Loop(method) => sources.definition_of(*method).and_then(|(file, it)| one(recursion::as_loop(&file, &it))),
        Cure::MakeMutable(structs) => {
            let names: Vec<String> = structs.iter().map(|&of| profile[profile[of].name].to_owned()).collect();
            one(mutable_struct::made_mutable(sources, &names))
        }
        Cure::LiftLoops(lines) => {
            let blocks = lines.iter().filter_map(|line| {
                sources.file(line.file).and_then(|file| Some((file.clone(), file.statement_at(line.line)?)))
            });
            one(top_level_loop::lifted(sources, &blocks.collect::<Vec<_>>()))
        }
        Cure::Tabulate => placed().map(|(file, node)| {
            table::as_comprehension(&file, &node).into_iter().chain(table::as_constant(sources, &file, &node)).collect()
        }),
        Cure::Scalarize => placed().and_then(|(file, node)| one(broadcast::as_function_of_scalars(&file, &node))),
        Cure::EvaluateOnce => placed().and_then(|(file, node)| one(evaluation::remembered(sources, &file, &node))),
        Cure::Restrict(method) => {
            sources.definition_of(*method).and_then(|(file, it)| one(piracy::restricted(sources, &file, &it)))
        }
        Cure::Barrier(calls) => Some(barrier::hidden(&unused_calls(sources, calls))),
        Cure::FixChunk => placed().map(|(file, node)| dual_numbers::with_fixed_chunk(&file, &node)),
        Cure::ShareTag => placed().map(|(file, node)| vec![dual_numbers::with_shared_tag(&file, &node)]),
    }
}

/// The expression that a place underlines. Of an expression with several lines, only the first is underlined.
fn expression_at(sources: &Sources, place: &Place) -> Option<(File, Node)> {
    let file = sources.file(place.location.file)?;
    let node = file.node_over(place.span.as_ref()?)?;
    Some((file, node))
}

/// The type for a field that is to hold values like this parameter.
fn type_of_value(profile: &Profile, parameter: TypeId) -> Option<String> {
    match profile[parameter] {
        Type::Int(_) => Some("Int".to_owned()),
        Type::Symbol(_) => Some("Symbol".to_owned()),
        _ => None,
    }
}

fn common_types(
    sources: &Sources,
    call: Option<(File, Node)>,
    method: MethodId,
    arguments: &[usize],
) -> Vec<Candidate> {
    let profile = sources.profile;
    let is_vector = |&of: &TypeId| {
        profile.is_core(of, "Array") && profile.parameters(of).get(1).is_some_and(|&rank| profile[rank] == Type::Int(1))
    };
    let takes_vectors = |&position: &usize| despecialize::given_types(profile, method, position).iter().all(is_vector);
    let at_call = call.and_then(|(file, node)| match sources.definition_of(method) {
        Some(_) if arguments.iter().all(takes_vectors) => {
            common_type::as_untyped_vectors(sources, (&file, &node), arguments)
        }
        Some(_) => None,
        None => common_type::as_strings(&file, &node, arguments),
    });
    despecialize::of_arguments(sources, method, arguments).into_iter().chain(at_call).collect()
}

fn unused_calls(sources: &Sources, calls: &[(Place, InstanceId)]) -> Vec<barrier::UnusedCall> {
    let profile = sources.profile;
    let mut found: Vec<barrier::UnusedCall> = Vec::new();
    for (place, callee) in calls {
        let Some((file, node)) = expression_at(sources, place) else { continue };
        let name = profile.instance_name(*callee);
        // The caller's other calls of the user's function are hidden too, or they would still have it compiled.
        let caller = node.ancestors().filter(|outer| Definition::of(outer).is_some()).last();
        let scope = caller.filter(|_| profile.owner(*callee) == Owner::User).unwrap_or(node.clone());
        // Those other calls may have other argument types, so a result's type counts only if all instances share it.
        let is_same_function = |other: &InstanceId| profile.instance_name(*other) == name;
        let has_one_result = || {
            let inferred = profile.instance_ids().filter(|&other| profile[other].returns.is_some());
            inferred.filter(is_same_function).all(|other| profile[other].returns == profile[*callee].returns)
        };
        let returns = profile[*callee].returns.filter(|_| scope == node || has_one_result());
        let returns = returns.and_then(|of| despecialize::bare_type(profile, of));
        for call in scope.descendants().filter(|inner| Call::of(inner).is_some_and(|call| call.name == name)) {
            if found.iter().all(|(_, other, _)| *other != call) {
                found.push((file.clone(), call, returns.clone()));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analysis;
    use crate::model::Event;
    use crate::model::sketch::Sketch;
    use crate::rewrite::testing::texts;
    use crate::rules::{Settings, diagnose};

    /// The script's text after each rewrite for the first finding.
    fn cured(sketch: Sketch) -> Vec<String> {
        let profile = sketch.finish();
        let (sources, diagnosis) = (Sources::new(&profile), diagnose(&Analysis::new(&profile), &Settings::default()));
        texts(&sources, candidates(&sources, &diagnosis.findings[0]))
    }

    /// Line 2 calls `f` with twelve types.
    fn called_with(source: &str, argument: impl Fn(&mut Sketch, i64) -> TypeId) -> Vec<String> {
        let mut sketch = Sketch::new(source);
        for variant in 1..=12 {
            let argument = argument(&mut sketch, variant);
            let f = sketch.call("f", 1, &[argument]);
            sketch.compile(&[("main", 2)], &[(f, 60, 0)]);
        }
        cured(sketch)
    }

    #[test]
    fn only_vectors_are_passed_as_untyped_vectors() {
        let given = |name: &str, rank: i64| {
            called_with("f(a) = 1\nf(x)", |sketch, kind| {
                let parameters = [sketch.core(&format!("Number{kind}"), &[]), sketch.int(rank)];
                sketch.core(name, &parameters)
            })
        };
        let marked = "Base.@nospecializeinfer f(@nospecialize(a)) = 1\nf(x)";
        assert_eq!(given("Array", 1), [marked, "f(a) = 1\nf(Vector{Any}(x))"]);
        assert_eq!([given("Array", 2), given("View", 1)], [[marked]; 2]);
    }

    #[test]
    fn a_value_that_leaves_a_type_gets_a_field_of_its_own_type() {
        let source =
            |parameter: &str, field: &str| format!("f(a) = 1\nf(b)\nstruct Box{parameter}\n  x::Int\n{field}end");
        let holding = |value: fn(&mut Sketch, i64) -> Type| {
            called_with(&source("{N}", ""), |sketch, variant| {
                let value = value(sketch, variant);
                let value = sketch.add_type(value);
                sketch.user_type("Box", &[value])
            })
        };
        assert_eq!(holding(|_, n| Type::Int(n)), [source("", "  n::Int\n")]);
        assert_eq!(holding(|sketch, n| Type::Symbol(sketch.name(&format!("s{n}")))), [source("", "  n::Symbol\n")]);
    }

    /// `main` never makes its calls of `rare`, which was inferred to return `Int64` and, for other types, `other`.
    fn hidden(module: &str, other: &str) -> Vec<String> {
        let mut sketch = Sketch::new("function main()\n  a && rare(1)\n  b && rare(2.0)\n  log()\nend");
        let (int, other) = (sketch.core("Int64", &[]), sketch.core(other, &[]));
        let (main, method) = (sketch.call("main", 1, &[]), sketch.method(module, "rare", 9));
        let (rare, sibling) = (sketch.instance(method, &[]), sketch.instance(method, &[int]));
        sketch.compile(&[("main", 6)], &[(main, 10, 0), (rare, 600, 0)]);
        sketch.add(Event::Inferred { instance: rare, returns: int });
        sketch.add(Event::Inferred { instance: sibling, returns: other });
        sketch.add(Event::Watched(vec![main, rare]));
        sketch.add(Event::Entered(vec![main]));
        cured(sketch).iter().map(|text| text.replace("Base.@invokelatest", "@later")).collect()
    }

    #[test]
    fn every_call_of_the_users_unused_function_is_hidden_and_only_a_shared_result_is_asserted() {
        let plain = "function main()\n  a && @later(rare(1))\n  b && @later(rare(2.0))\n  log()\nend";
        assert_eq!(hidden("Main", "Int64"), [plain, &plain.replace("))", "))::Int64")]);
        assert_eq!(hidden("Main", "Float64"), [plain]);
    }

    #[test]
    fn of_a_librarys_unused_function_only_the_call_that_was_found_is_hidden() {
        let plain = "function main()\n  a && @later(rare(1))\n  b && rare(2.0)\n  log()\nend";
        assert_eq!(hidden("Base", "Float64"), [plain, &plain.replace("))", "))::Int64")]);
    }
}
