//! One thing that is too big.

pub mod broadcast_fusion;
pub mod giant_function;
pub mod huge_tuple;
pub mod inline_blowup;
pub mod llvm_hotspot;
pub mod toplevel_thunk;

use crate::model::{InstanceId, Measure, Profile, TypeId, count};

const KIND: &str = "One thing too big";

/// The lowered statements of about 150 lines of code. Few hand-written functions have more.
pub const LARGE_BODY: u32 = 1000;

/// The measured sizes of an instance as a line of evidence, if there are any.
pub fn sizes(profile: &Profile, instance: InstanceId, source: Option<u32>) -> Option<String> {
    let size = |measure| profile[instance].size(measure);
    let sizes = [
        (source, "statements"),
        (size(Measure::IrStatements), "statements after inlining"),
        (size(Measure::LlvmInstructions), "LLVM instructions"),
        (size(Measure::NativeBytes), "bytes of native code"),
    ];
    let known: Vec<String> =
        sizes.iter().filter_map(|(size, unit)| Some(format!("{} {unit}", count((*size)? as usize)))).collect();
    (!known.is_empty()).then(|| format!("`{}`: {}", profile.instance_name(instance), known.join(", ")))
}

/// A figure for each type, from the type and the figures of its parts. Parts are defined first, so one pass does.
fn fold_types<T: Copy>(profile: &Profile, fold: impl Fn(TypeId, &mut dyn Iterator<Item = T>) -> T) -> Vec<T> {
    let mut figures: Vec<T> = Vec::with_capacity(profile.types.len());
    for of in (0..profile.types.len() as u32).map(TypeId) {
        let figure = fold(of, &mut profile.parts(of).iter().map(|part| figures[part.0 as usize]));
        figures.push(figure);
    }
    figures
}

/// The types that an instance takes or returns.
fn types_of(profile: &Profile, instance: InstanceId) -> impl Iterator<Item = TypeId> {
    profile.parameters(profile[instance].signature).iter().copied().chain(profile[instance].returns)
}
