//! Too many specializations.

pub mod closure_specialization;
pub mod namedtuple_shape;
pub mod nested_types;
pub mod splat_arity;
pub mod tuple_recursion;
pub mod value_in_type;

const KIND: &str = "Too many specializations";
