//! Writes a recorded type as code that a later Julia can evaluate.

use crate::model::{Profile, TypeId};

/// How the recorders write the last parameter of every `Memory`, and so of every `IOBuffer` from Julia 1.11 on.
pub const MAIN_MEMORY: &str = "AddrSpace(0)";

/// `None` when the type is too large.
pub fn evaluable(profile: &Profile, of: TypeId) -> Option<String> {
    Some(profile.type_as_code(of)?.replace(&format!(", {MAIN_MEMORY}}}"), ", Core.CPU}"))
}
