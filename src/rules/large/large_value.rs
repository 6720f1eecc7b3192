use crate::analysis::accounts::oversized::LargeValue;
use crate::analysis::clues::Clues;
use crate::analysis::thresholds::{HUGE_VALUE, UNROLLED_VALUE, WIDE_VALUE};
use crate::model::{InstanceId, Profile, Type, TypeId, count};
use crate::rules::context::{Context, Program};
use crate::rules::knowledge::Trouble;
use crate::rules::{Cure, Finding, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "large-value",
    kind: super::KIND,
    summary: "An immutable value has so many inline fields that copying it is most of the code",
    explanation: "\
An immutable struct holds the immutable structs in its fields inline, so nesting multiplies its size. LLVM treats \
each number and reference in it as a value of its own, wherever it is built, passed or returned. Dual numbers inside \
dual numbers multiply in the same way, and so does the arithmetic on them.

Make the large structs `mutable`, with `const` on the fields that must not change, and they are passed by reference. \
Where a package's type is sized by a parameter, choose a smaller one.",
    bad: "struct Lake\n    north::Basin  # each holds four `Layer`s of ten `Tracer`s\n    south::Basin\nend",
    better: "mutable struct Lake\n    const north::Basin  # and `Basin` and `Layer` likewise\n    const south::Basin\nend",
};

const SHOWN: usize = 4;
const TYPE_WIDTH: usize = 60;

pub(in crate::rules) fn finding(context: &Context, value: &LargeValue) -> Option<Finding> {
    let (clues, profile) = (context.clues, context.clues.profile);
    let core = *value.path.last()?;
    let is_flat = profile.is_core(core, "Tuple")
        || profile.parameters(core).iter().any(|&of| profile[of] == Type::Int(value.width as i64));
    let mut finding = match value.is_users_struct {
        true => of_struct(clues, value),
        false if is_flat && value.width >= WIDE_VALUE => super::huge_tuple::finding(clues, value),
        false => of_sized_type(clues, value),
    };
    finding.evidence.splice(0..0, value.path.iter().find_map(|&of| size_of(profile, of)));
    finding.evidence.extend(super::sizes(profile, value.costliest, None));
    finding.samples = clues.costliest(&value.holders).into_iter().collect();
    if !value.is_users_struct
        && !by_known_type(context, value, &mut finding)
        && !context.cure_by_call(&mut finding, Trouble::Large)
    {
        let foreign = value.path.iter().filter_map(|&of| profile.head(of)).find(|&head| context.is_foreign(head));
        if let Some(name) = foreign.map(|head| &profile[profile[head].name]) {
            finding.take_cure(
                &format!("make this `{name}` smaller, or keep its contents in a plain `Vector` or `Matrix`"),
                None,
            );
        }
    }
    // Small static arrays are a fair price for fast code.
    if value.is_moderate {
        finding.severity = Severity::Note;
    }
    // A test may use a package's type at this size on purpose.
    let is_a_packages = value.path.iter().filter_map(|&of| profile.head(of)).any(|head| context.is_foreign(head));
    if context.program == Program::Tests && is_a_packages {
        finding.severity = Severity::Note;
    }
    Some(finding)
}

fn size_of(profile: &Profile, of: TypeId) -> Option<String> {
    let layout = profile.layouts.get(&of).filter(|layout| !layout.mutable)?;
    let (bytes, leaves) = (count(layout.bytes as usize), count(layout.leaves as usize));
    let references = if layout.references > 0 {
        format!(", {} of them references", count(layout.references as usize))
    } else {
        String::new()
    };
    Some(format!("`{}` is {bytes} bytes, with {leaves} fields inline{references}", profile.show_type(of, TYPE_WIDTH)))
}

fn type_name(profile: &Profile, of: TypeId) -> String {
    profile.apparent(of).map(|(name, _)| name.into_owned()).unwrap_or_default()
}

fn of_struct(clues: &Clues, value: &LargeValue) -> Finding {
    let profile = clues.profile;
    let is_large =
        |of: &TypeId| profile.layouts.get(of).is_some_and(|layout| !layout.mutable && 2 * layout.leaves >= HUGE_VALUE);
    let is_own = |of: &TypeId| profile.head(*of).is_some_and(|head| profile.is_users_type(head));
    // The outermost large struct, and then the large values that it holds.
    let mut large: Vec<TypeId> = value.path.iter().copied().filter(is_own).find(is_large).into_iter().collect();
    let mut next = 0;
    while let Some(layout) = large.get(next).and_then(|of| profile.layouts.get(of)).filter(|_| large.len() < 2 * SHOWN)
    {
        let inner: Vec<TypeId> =
            layout.parts.iter().map(|&(part, _)| part).filter(is_large).filter(|part| !large.contains(part)).collect();
        large.extend(inner);
        next += 1;
    }
    let (own, arrays): (Vec<TypeId>, Vec<TypeId>) = large.into_iter().partition(is_own);
    let label = |of: &TypeId| format!("{} fields inline", count(profile.layouts[of].leaves as usize));
    let declared = own
        .iter()
        .take(SHOWN)
        .filter_map(|of| Some(clues.code.declaration(&type_name(profile, *of))?.opening(label(of))));
    let mut places = declared.chain(clues.blame(value.costliest, "copies it field by field").0);
    let names: Vec<String> = own.iter().take(SHOWN).map(|&of| format!("`{}`", type_name(profile, of))).collect();
    let (name, outer) = (super::subject_name(clues, value.costliest), names.first().cloned().unwrap_or_default());
    let help = match arrays.first() {
        Some(&array) => format!(
            "keep the `{}` in {outer} in a `Vector`, or make {outer} a `mutable struct`",
            profile.show_type(array, TYPE_WIDTH / 2)
        ),
        None => {
            format!("declare {} as `mutable struct`, with `const` fields, to pass them by reference", names.join(", "))
        }
    };
    Finding {
        place: places.next(),
        related: places.collect(),
        message: format!(
            "`{name}` is slow to compile, because each {outer} has {} fields inline",
            count(value.width as usize)
        ),
        help,
        cure: Some(Cure::MakeMutable(own.iter().filter_map(|&of| profile.head(of)).collect())),
        ..Finding::new(&RULE, name)
    }
}

fn of_sized_type(clues: &Clues, value: &LargeValue) -> Finding {
    // A type that holds several sized values is wider than any of them.
    let has_the_width = |of: &&TypeId| clues.profile.layouts.get(of).is_some_and(|layout| layout.leaves == value.width);
    let widest = value.path.iter().rfind(has_the_width).unwrap_or(&value.path[value.path.len() - 1]);
    let (name, sized) = (super::subject_name(clues, value.costliest), type_name(clues.profile, *widest));
    let made = clues.call_of(value.holders[0], format!("this leads to the large `{sized}`"));
    let mut places = made.into_iter().chain(clues.blame(value.costliest, "the code is unrolled for each number").0);
    Finding {
        place: places.next(),
        related: places.collect(),
        message: format!(
            "`{name}` is slow to compile, because each `{sized}` holds {} numbers",
            count(value.width as usize)
        ),
        help: format!("make the `{sized}` smaller, or keep its contents in a `Vector`"),
        ..Finding::new(&RULE, name)
    }
}

/// Takes the cure from what is known of a package's type, and returns whether one was found. The type may be on the
/// path to the large value, or be one that the costliest code makes the value from.
fn by_known_type(context: &Context, value: &LargeValue, finding: &mut Finding) -> bool {
    let (clues, profile) = (context.clues, context.clues.profile);
    let known = |of: TypeId| context.knowledge.of_type(profile, profile.head(of)?).find(|known| known.large.is_some());
    let mut candidates = value.path.iter().rev().chain(&value.others).copied().chain(profile.types_of(value.costliest));
    let Some(known) = candidates.find_map(known) else { return false };
    let lines: Vec<_> =
        [value.holders[0], value.costliest].into_iter().flat_map(|one| clues.script_lines_to(one)).collect();
    let made = context.maker(&lines, &known.made_by);
    finding.move_to(
        made.map(|spot| spot.opening(format!("this makes values of {} elements", count(value.width as usize)))),
    );
    finding.take_cure(known.large.as_deref().unwrap_or_default(), known.source.as_deref());
    finding.cure = known.rewrite();
    true
}

/// If the instance takes a package's wide type, replaces all but the first advice in `help` with that type's cure,
/// since the code shrinks with the type.
pub(super) fn add_known_cure(context: &Context, instance: InstanceId, finding: &mut Finding) {
    let profile = context.clues.profile;
    let types = profile.arguments(instance).iter().flat_map(|&of| profile.parameters(of).iter().copied().chain([of]));
    let mut wide = types.filter(|of| profile.layouts.get(of).is_some_and(|layout| layout.leaves >= UNROLLED_VALUE));
    let cure = |of: TypeId| {
        context.knowledge.of_type(profile, profile.head(of)?).find_map(|known| Some((of, known.large.as_ref()?, known)))
    };
    if let Some((of, cure, known)) = wide.find_map(cure) {
        let first = finding.help.split([';', ',']).next().unwrap_or_default().to_owned();
        finding.evidence.extend(size_of(profile, of));
        finding.take_cure(&format!("{first}; or {cure}"), known.source.as_deref());
        finding.cure = known.rewrite();
    }
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Event, Layout, Measure, TypeId};
    use crate::rules::testing::{add_ordinary_work, first, verdicts};

    fn lay_out(sketch: &mut Sketch, of: TypeId, leaves: u64, parts: Vec<(TypeId, u32)>) {
        sketch.add(Event::Layout(Layout { of, bytes: 8 * leaves, leaves, references: 0, mutable: false, parts }));
    }

    /// `step` takes a `Lake` of four `Basin`s, and has 100 statements.
    fn lake(leaves: u64, instructions: u64) -> Sketch {
        let mut sketch = Sketch::new("struct Basin end\nstruct Lake end\nstep(lake) = lake");
        let (basin, lake) = (sketch.user_type("Basin", &[]), sketch.user_type("Lake", &[]));
        lay_out(&mut sketch, basin, leaves / 4, Vec::new());
        lay_out(&mut sketch, lake, leaves, vec![(basin, 4)]);
        let (step, other) = (sketch.call("step", 3, &[lake]), sketch.base_call("print", &[]));
        sketch.size(step, Measure::IrStatements, 100);
        sketch.size(step, Measure::LlvmInstructions, instructions);
        sketch.compile(&[("main", 4)], &[(step, 400, 400), (other, 200, 200)]);
        sketch
    }

    #[test]
    fn it_names_the_struct_and_the_large_ones_inside_it() {
        assert_eq!(verdicts(lake(640, 9000)), ["large-value at 2: 800 ms"]);
        let (finding, _) = first(lake(640, 9000));
        assert!(finding.help.starts_with("declare `Lake`, `Basin` as `mutable struct`"));
        assert_eq!(finding.evidence[0], "`Lake` is 5,120 bytes, with 640 fields inline");
    }

    #[test]
    fn a_small_struct_or_a_function_that_does_not_copy_it_is_ordinary() {
        assert!(verdicts(lake(40, 9000)).is_empty());
        assert!(verdicts(lake(640, 300)).is_empty());
    }

    #[test]
    fn a_packages_type_is_cured_at_the_users_call() {
        let nested = |package: &str| {
            let mut sketch = Sketch::new("f(x) = x\nh = ForwardDiff.hessian(f, x)");
            let (float, size) = (sketch.core("Float64", &[]), sketch.int(10));
            let inner = sketch.data(package, "Dual", &[float, float, size]);
            let outer = sketch.data(package, "Dual", &[float, inner, size]);
            lay_out(&mut sketch, outer, 121, vec![(inner, 1)]);
            let f = sketch.call("f", 1, &[outer]);
            sketch.compile(&[("main", 2)], &[(f, 400, 400)]);
            let (finding, _) = first(sketch);
            (finding.place.unwrap().location.line, finding.help)
        };
        assert!(matches!(nested("ForwardDiff"), (2, help) if help.contains("Chunk{2}")));
        assert!(matches!(nested("Unknown"), (2, help) if help.starts_with("make this `Dual` smaller")));
    }

    #[test]
    fn the_type_with_the_width_is_named_and_in_a_test_it_is_a_note() {
        let found = |is_test: bool| {
            let mut sketch = Sketch::new("f(x) = x\nf(result)");
            let (two, four) = (sketch.int(2), sketch.int(4));
            let cube = sketch.data("Grids", "Cube", &[four]);
            let result = sketch.data("Grids", "Result", &[two, cube]);
            lay_out(&mut sketch, cube, 64, Vec::new());
            lay_out(&mut sketch, result, 84, vec![(cube, 1)]);
            let f = sketch.call("f", 1, &[result]);
            sketch.compile(&[("main", 2)], &[(f, 400, 400)]);
            if is_test {
                sketch.add(Event::TestSet(crate::model::TestSet { name: "all".into(), depth: 0, start: 0, end: 1 }));
            }
            first(sketch).0
        };
        assert!(found(false).message.ends_with("each `Result` holds 84 numbers"));
        assert_eq!([found(false).severity, found(true).severity], [super::Severity::Warning, super::Severity::Note]);
    }

    #[test]
    fn a_modest_value_is_a_cause_when_generated_code_for_it_is_most_of_a_long_run() {
        // The times are those of the user's call, of a generated method in it, and of that one's callee.
        let solved = |leaves: u64, times: [u64; 3], ordinary_ms: u64| {
            let mut sketch = Sketch::new("solve(grid)");
            let size = sketch.int(4);
            let grid = sketch.data("Grids", "Grid", &[size]);
            lay_out(&mut sketch, grid, leaves, Vec::new());
            let methods = ["solve", "unroll", "step"].map(|name| sketch.method("Grids", name, 1));
            sketch.edit(methods[1]).generated = true;
            let chain = [0, 1, 2].map(|at| (sketch.instance(methods[at], &[grid]), times[at], 0));
            sketch.compile(&[("main", 1)], &chain);
            add_ordinary_work(&mut sketch, ordinary_ms);
            verdicts(sketch)
        };
        assert_eq!(solved(10, [500, 250, 250], 1000), ["large-value at 1: 1000 ms"]);
        assert!(solved(9, [500, 250, 250], 1000).is_empty());
        assert!(solved(10, [501, 250, 250], 1000).is_empty());
        assert!(solved(10, [499, 250, 250], 0).is_empty());
        assert!(solved(10, [500, 250, 250], 1100).is_empty());
    }
}
