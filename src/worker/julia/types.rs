//! Takes Julia's types apart.

use super::object::{DataType, Items, Object};

/// The `DataType` under any `where` clauses, or under a type variable's upper bound.
pub fn data_type(mut of: Object<'_>) -> Option<DataType<'_>> {
    loop {
        of = match of.as_datatype() {
            None if of.is("UnionAll") => of.field("body")?,
            None if of.is("TypeVar") => of.field("ub")?,
            found => return found,
        };
    }
}

/// The parameters of a signature.
pub fn parameters(signature: Object<'_>) -> Items<'_> {
    data_type(signature).map_or(Items::none(signature.heap()), DataType::parameters)
}

/// The types and values that a type is made of.
pub fn parts_of(object: Object<'_>) -> impl DoubleEndedIterator<Item = Object<'_>> {
    let fields = |names: [&'static str; 2]| names.iter().filter_map(|name| object.field(name)).collect();
    let datatype = object.as_datatype();
    let others = match datatype {
        Some(_) => Vec::new(),
        None if object.is("UnionAll") => fields(["var", "body"]),
        None if object.is("TypeVar") => fields(["lb", "ub"]),
        None if object.is("TypeofVararg") => fields(["T", "N"]),
        None => object.union_members(),
    };
    datatype.map_or(Items::none(object.heap()), DataType::parameters).objects().chain(others)
}

/// The value of a `Float16`, for which Rust has no stable type.
pub fn float16(bits: u16) -> f64 {
    half::f16::from_bits(bits).to_f64()
}
