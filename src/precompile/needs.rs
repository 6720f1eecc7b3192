//! What has to be loaded for a type to be written in a package, or why it cannot be.

use super::Obstacle;
use crate::experiments::type_code::MAIN_MEMORY;
use crate::model::{Profile, Type, TypeId};

/// The packages, sorted, that something names. Base and Core are always there.
pub type Needs<'p> = Result<Vec<&'p str>, Obstacle>;

/// The needs of each type, by its id. A type's parts come before it, so one pass is enough however deep they nest.
pub fn of_types(profile: &Profile) -> Vec<Needs<'_>> {
    let mut all: Vec<Needs> = Vec::with_capacity(profile.types.len());
    for (node, id) in profile.types.iter().zip(0..) {
        let (own, more) = match *node {
            Type::Data { name, .. } if !is_writable(&profile[profile[name].name]) => (Err(Obstacle::Unwritable), None),
            Type::Data { name, .. } => (of_module(&profile[profile[name].module]), None),
            Type::Var { name, .. } if !is_writable(&profile[name]) => (Err(Obstacle::Unwritable), None),
            Type::Var { upper: more, .. } | Type::UnionAll { var: more, .. } | Type::Composite { of: more, .. } => {
                (Ok(Vec::new()), Some(more))
            }
            Type::Symbol(name) if !is_writable(&profile[name]) => (Err(Obstacle::Unwritable), None),
            Type::Literal(text) if !is_plain_value(&profile[text]) => (of_module(&profile[text]), None),
            _ => (Ok(Vec::new()), None),
        };
        let parts = profile.parts(TypeId(id)).iter().chain(&more);
        all.push(parts.fold(own, |needs, part| both(needs, &all[part.0 as usize])));
    }
    all
}

pub fn of_module(path: &str) -> Needs<'_> {
    match path.split('.').next().unwrap_or_default() {
        "Main" => Err(Obstacle::Script),
        _ if !path.split('.').all(is_identifier) => Err(Obstacle::Unwritable),
        "Base" | "Core" => Ok(Vec::new()),
        package => Ok(vec![package]),
    }
}

pub fn both<'p>(one: Needs<'p>, other: &Needs<'p>) -> Needs<'p> {
    let mut packages = one?;
    for package in other.as_ref().map_err(|&obstacle| obstacle)? {
        if let Err(position) = packages.binary_search(package) {
            packages.insert(position, package);
        }
    }
    Ok(packages)
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// Whether a name can go between quotes unescaped. Julia's parser refuses unpaired changes of writing direction.
fn is_writable(name: &str) -> bool {
    let is_quotable =
        |c: char| !c.is_control() && !matches!(c, '"' | '\\' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    name.chars().all(is_quotable)
}

/// A `Bool`, a character, a number or an address space that can be written as Julia code. An enum cannot.
fn is_plain_value(text: &str) -> bool {
    let between = |start: &str, end: char| text.strip_prefix(start)?.strip_suffix(end);
    let is_decimal = |digits: &str| digits.parse::<f64>().is_ok_and(f64::is_finite);
    matches!(text, "true" | "false" | MAIN_MEMORY)
        || is_decimal(&text.replacen('f', "e", 1))
        || text.strip_prefix("0x").is_some_and(|digits| u128::from_str_radix(digits, 16).is_ok())
        || between("'", '\'').is_some_and(|inner| inner.chars().count() == 1 && inner != "'" && is_writable(inner))
        || ["Float16(", "Int8(", "Int16(", "Int32(", "Int128("]
            .iter()
            .any(|start| between(start, ')').is_some_and(is_decimal))
}
