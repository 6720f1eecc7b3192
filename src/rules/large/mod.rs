//! The rules for the `oversized` account, in which one function, value or block is too big.

pub mod broadcast_fusion;
pub mod giant_function;
pub mod huge_tuple;
pub mod inline_blowup;
pub mod large_value;
pub mod llvm_hotspot;
pub mod oversized_code;
pub mod toplevel_thunk;

use super::context::Context;
use super::{Finding, early, hotspot};
use crate::analysis::accounts::oversized::{Body, Excess};
use crate::analysis::clues::Clues;
use crate::model::{InstanceId, Measure, Nanos, Owner, Profile, count};

const KIND: &str = "One thing too big";

pub(super) fn of_body(context: &Context, body: &Body, cost: Nanos) -> Finding {
    let clues = context.clues;
    let mut finding = match &body.excess {
        Excess::Generated | Excess::SlowGenerator | Excess::Unmeasured => {
            early::expensive_generated::finding(clues, body)
        }
        Excess::Long => giant_function::finding(clues, body),
        Excess::Forced(methods, at_call) => inline_blowup::finding(clues, body, methods, at_call.as_ref()),
        Excess::SlowInLlvm(slower) => llvm_hotspot::finding(clues, body, *slower),
        Excess::Unrolled(of, size) => oversized_code::in_a_package(clues, body, *of, *size),
        Excess::Swollen => oversized_code::finding(clues, body),
        Excess::Heavy if clues.is_users(body.method) && clues.dominates(cost) => oversized_code::finding(clues, body),
        Excess::Heavy => hotspot::in_method(clues, body),
    };
    if matches!(body.excess, Excess::Swollen | Excess::Unrolled(..) | Excess::Heavy | Excess::SlowInLlvm(_)) {
        large_value::add_known_cure(context, body.instance, &mut finding);
    }
    finding
}

/// An instance's function if that is the user's, and else the one that the user's code called on the way to it.
pub fn subject_name(clues: &Clues, instance: InstanceId) -> String {
    match clues.profile.owner(instance) {
        Owner::User => clues.profile.instance_name(instance),
        _ => clues.users_name_for(instance),
    }
}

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
