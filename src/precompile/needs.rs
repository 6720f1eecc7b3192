//! What has to be loaded for a type to be written in a package, or why it cannot be.

use super::Obstacle;
use crate::model::{LiteralKind, Profile, Type, TypeId, is_quotable};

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
            Type::Var { lower, upper, .. } => (all[lower.0 as usize].clone(), Some(upper)),
            Type::UnionAll { var: more, .. } | Type::Composite { of: more, .. } => (Ok(Vec::new()), Some(more)),
            Type::Symbol(name) if !is_writable(&profile[name]) => (Err(Obstacle::Unwritable), None),
            Type::Literal(text) => match LiteralKind::of(&profile[text]) {
                LiteralKind::Code(_) => (Ok(Vec::new()), None),
                LiteralKind::Module => (of_module(&profile[text]), None),
                LiteralKind::Opaque => (Err(Obstacle::Unwritable), None),
            },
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

fn is_writable(name: &str) -> bool {
    name.chars().all(is_quotable)
}
