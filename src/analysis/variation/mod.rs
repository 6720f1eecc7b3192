//! Says how a set of instances differ: which argument, and which of its type parameters.

use std::cmp::Reverse;
use std::fmt;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::thresholds::{MAX_POSITIONS, MAX_TYPE_DEPTH, NESTING_REACH};
use crate::model::{InstanceId, Profile, Type, TypeId, TypeNameId};

const TYPE_WIDTH: usize = 40;
/// Of a type with more parameters, a pattern shows only the first few that vary.
const SHOWN_PARAMETERS: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub struct Variation {
    pub place: Argument,
    /// The different types in that place. Empty for `Argument::Count`.
    pub types: Vec<TypeId>,
    /// How many different types, or argument counts, occur in that place.
    pub forms: usize,
    /// What most of the types share, such as `SMatrix{3, N}`.
    pub pattern: String,
    /// What differs within the pattern, with the most forms first.
    pub holes: Vec<Hole>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Argument {
    Count(RangeInclusive<usize>),
    /// The type being constructed, or the object being called.
    Callee,
    /// From 0, with its name if the methods agree on one.
    Positional(usize, Option<String>),
    Keywords,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Hole {
    pub name: String,
    pub kind: Kind,
    pub values: Vec<TypeId>,
    /// The type that it is a parameter of.
    pub within: Option<TypeNameId>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Integers(RangeInclusive<i64>),
    /// Symbols, or other values.
    Values,
    /// Tuples of different lengths.
    Lengths(RangeInclusive<usize>),
    /// Named tuples with different keys.
    Keys,
    Functions,
    /// A type that holds itself in different shapes.
    Nesting(TypeNameId),
    Types,
}

/// The ways in which these instances differ, those with the most forms first.
pub fn variations(profile: &Profile, instances: &[InstanceId]) -> Vec<Variation> {
    let written: Vec<_> = instances.iter().map(|&instance| profile.written_arguments(instance)).collect();
    let mut found = Vec::new();
    let counts: FxHashSet<usize> = written.iter().map(|(positional, _)| positional.len()).collect();
    let (fewest, most) = (counts.iter().copied().min().unwrap_or(0), counts.iter().copied().max().unwrap_or(0));
    if counts.len() > 1 {
        let (place, (types, pattern, holes)) = (Argument::Count(fewest..=most), Default::default());
        found.push(Variation { place, types, forms: counts.len(), pattern, holes });
    }
    let callees = instances.iter().filter_map(|&instance| {
        let callee = *profile.parameters(profile[instance].signature).first()?;
        let constructed = profile.parameters(callee).first().filter(|_| profile.is_core(callee, "Type"));
        Some(*constructed.unwrap_or(&callee)).filter(|&callee| !profile.parameters(callee).is_empty())
    });
    found.extend(describe(profile, Argument::Callee, callees));
    // Where the count varies, the later arguments are the rest of a splat.
    for position in 0..most.min(if counts.len() > 1 { SHOWN_PARAMETERS } else { MAX_POSITIONS }) {
        let place = Argument::Positional(position, argument_name(profile, instances, position));
        found.extend(describe(profile, place, written.iter().filter_map(|(types, _)| types.get(position).copied())));
    }
    found.extend(describe(profile, Argument::Keywords, written.iter().filter_map(|&(_, keywords)| keywords)));
    found.sort_by_key(|variation| Reverse(variation.forms));
    found
}

/// The name of a positional argument, if the methods of these instances agree on one.
pub fn argument_name(profile: &Profile, instances: &[InstanceId], position: usize) -> Option<String> {
    let mut names = instances.iter().filter_map(|&instance| {
        let skipped = profile.arguments(instance).len() - profile.written_arguments(instance).0.len();
        profile.method_of(instance)?.arguments.get(skipped + position)
    });
    let first = names.next()?;
    let name = &profile[*first];
    (names.all(|other| other == first) && !name.is_empty() && !name.starts_with('#')).then(|| name.to_owned())
}

fn describe(profile: &Profile, place: Argument, types: impl Iterator<Item = TypeId>) -> Option<Variation> {
    let types = distinct(types);
    if types.len() < 2 {
        return None;
    }
    let mut holes = Vec::new();
    let pattern = generalize(profile, types.clone(), None, MAX_TYPE_DEPTH, &mut holes);
    holes.sort_by_key(|hole| Reverse(hole.values.len()));
    Some(Variation { place, forms: types.len(), types, pattern, holes })
}

fn distinct(types: impl Iterator<Item = TypeId>) -> Vec<TypeId> {
    let mut seen = FxHashSet::default();
    types.filter(|&of| seen.insert(of)).collect()
}

/// The text that distinct `types` share, with a named hole wherever they differ.
fn generalize(
    profile: &Profile,
    types: Vec<TypeId>,
    within: Option<TypeNameId>,
    depth: usize,
    holes: &mut Vec<Hole>,
) -> String {
    if let [only] = types[..] {
        return profile.show_type(only, TYPE_WIDTH);
    }
    let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for &of in &types {
        if let Some((name, parameters)) = profile.apparent(of) {
            groups.entry((profile.head(of), name, parameters.len())).or_default().push(parameters);
        }
    }
    // A few unrelated types must not hide the pattern in the rest.
    let family = groups.into_iter().find(|(_, members)| members.len() >= 2 && is_most(members.len(), types.len()));
    let kind = kind_of(profile, &types);
    if let Some(((head, name, count), members)) = family
        && kind == Kind::Types
        && depth > 0
        && holes.len() < MAX_POSITIONS
    {
        let column = |index: usize| distinct(members.iter().map(|parameters| parameters[index]));
        let is_long = count > SHOWN_PARAMETERS;
        let columns = (0..count).map(column).filter(|values| !is_long || values.len() > 1).take(MAX_POSITIONS);
        let mut parameters: Vec<_> =
            columns.map(|values| generalize(profile, values, head, depth - 1, holes)).collect();
        if is_long {
            parameters.truncate(3);
            return format!("{name}{{…, {}, …}}", parameters.join(", "));
        }
        return format!("{name}{{{}}}", parameters.join(", "));
    }
    if let Some(same) = holes.iter().find(|hole| hole.values == types) {
        return same.name.clone();
    }
    let is_number = |kind: &Kind| matches!(kind, Kind::Integers(_));
    let earlier = holes.iter().filter(|hole| is_number(&hole.kind) == is_number(&kind)).count();
    let letters = if is_number(&kind) { ["N", "M", "K"] } else { ["T", "S", "U"] };
    let name = letters.get(earlier).map_or_else(|| format!("{}{}", letters[0], earlier + 1), |&name| name.to_owned());
    holes.push(Hole { name: name.clone(), kind, values: types, within });
    name
}

/// One place in which types differ. `path` leads down to it, by each enclosing type and the index of its parameter.
pub struct Difference {
    pub path: Vec<(TypeNameId, usize)>,
    pub values: Vec<TypeId>,
}

/// The places in which these types differ, those with the most values first. Unlike in a `Variation`, parameters are
/// counted as they are declared, whatever the alias.
pub fn differences(profile: &Profile, types: &[TypeId]) -> Vec<Difference> {
    let (mut found, mut pending) = (Vec::new(), vec![Difference { path: Vec::new(), values: types.to_vec() }]);
    pending.retain(|all| all.values.len() > 1);
    while let Some(next) = pending.pop().filter(|_| found.len() < MAX_POSITIONS) {
        let shape = |of: TypeId| Some((profile.head(of)?, profile.parameters(of).len()));
        let typical = shape(next.values[next.values.len() / 2]);
        let alike: Vec<TypeId> = next.values.iter().copied().filter(|&of| shape(of) == typical).collect();
        match typical
            .filter(|_| alike.len() > 1 && is_most(alike.len(), next.values.len()) && next.path.len() < MAX_TYPE_DEPTH)
        {
            Some((head, count)) => pending.extend((0..count.min(MAX_POSITIONS)).rev().filter_map(|index| {
                let values = distinct(alike.iter().map(|&of| profile.parameters(of)[index]));
                (values.len() > 1).then(|| Difference { path: [&next.path[..], &[(head, index)]].concat(), values })
            })),
            None => found.push(next),
        }
    }
    found.sort_by_key(|difference| Reverse(difference.values.len()));
    found
}

/// "2..40", or "12 functions".
pub fn describe_values(profile: &Profile, values: &[TypeId]) -> String {
    kind_of(profile, values).describe(profile, values)
}

fn is_most(part: usize, whole: usize) -> bool {
    3 * part >= 2 * whole
}

fn kind_of(profile: &Profile, types: &[TypeId]) -> Kind {
    let most = |test: &dyn Fn(TypeId) -> bool| is_most(types.iter().filter(|&&of| test(of)).count(), types.len());
    let of_core = |name: &'static str| types.iter().copied().filter(move |&of| profile.is_core(of, name));
    let integers = types.iter().filter_map(|&of| if let Type::Int(value) = profile[of] { Some(value) } else { None });
    if let Some(range) = range_of(integers.clone()).filter(|_| is_most(integers.count(), types.len())) {
        return Kind::Integers(range);
    }
    if most(&|of| matches!(profile[of], Type::Int(_) | Type::Symbol(_) | Type::Literal(_) | Type::Composite { .. })) {
        return Kind::Values;
    }
    let lengths = range_of(of_core("Tuple").map(|of| profile.parameters(of).len()));
    if let Some(range) = lengths.filter(|range| range.start() < range.end() && most(&|of| profile.is_core(of, "Tuple")))
    {
        return Kind::Lengths(range);
    }
    let keys = distinct(of_core("NamedTuple").filter_map(|of| profile.parameters(of).first().copied()));
    if keys.len() > 1 && most(&|of| profile.is_core(of, "NamedTuple")) {
        return Kind::Keys;
    }
    let mut nested: FxHashMap<TypeNameId, usize> = FxHashMap::default();
    for (head, of) in types.iter().filter_map(|&of| Some((profile.head(of)?, of))) {
        if !profile.is_core(of, "Tuple") && holds(profile, profile.body_of(of), head, NESTING_REACH) {
            *nested.entry(head).or_default() += 1;
        }
    }
    // The leaves of a tree do not nest, and its nodes may be of several types.
    let commonest = nested.iter().max_by_key(|&(&head, &count)| (count, head)).map(|(&head, _)| head);
    match commonest.filter(|_| 3 * nested.values().sum::<usize>() >= types.len().max(4)) {
        Some(head) => Kind::Nesting(head),
        None if distinct_heads(profile, types) > 1 && most(&|of| profile.is_function(of)) => Kind::Functions,
        None => Kind::Types,
    }
}

fn holds(profile: &Profile, of: TypeId, head: TypeNameId, depth: usize) -> bool {
    let mut parts = profile.parts(of).iter().take(SHOWN_PARAMETERS);
    depth > 0 && parts.any(|&part| profile.head(part) == Some(head) || holds(profile, part, head, depth - 1))
}

fn distinct_heads(profile: &Profile, types: &[TypeId]) -> usize {
    types.iter().map(|&of| profile.head(of)).collect::<FxHashSet<_>>().len()
}

fn range_of<T: Ord + Copy>(values: impl Iterator<Item = T> + Clone) -> Option<RangeInclusive<T>> {
    Some(values.clone().min()?..=values.max()?)
}

impl Variation {
    /// "argument count 2..40", or "argument 1 (m): `SMatrix{3, N}`, N in 2..40".
    pub fn describe(&self, profile: &Profile) -> String {
        let explain = |hole: &Hole| hole.kind.describe(profile, &hole.values);
        match &self.holes[..] {
            [] => self.place.to_string(),
            [hole] if hole.name == self.pattern => format!("{}: {}", self.place, explain(hole)),
            holes => {
                let holes = holes.iter().take(2).map(|hole| format!("{} in {}", hole.name, explain(hole)));
                format!("{}: `{}`, {}", self.place, self.pattern, holes.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl Hole {
    /// How many different values or lengths it takes. Tuples of one length count once, whatever is in them.
    pub fn sizes(&self, profile: &Profile) -> usize {
        match self.kind {
            Kind::Lengths(_) => {
                self.values.iter().map(|&of| profile.parameters(of).len()).collect::<FxHashSet<_>>().len()
            }
            Kind::Integers(_) | Kind::Values => self.values.len(),
            _ => 0,
        }
    }
}

impl Kind {
    fn describe(&self, profile: &Profile, values: &[TypeId]) -> String {
        let count = values.len();
        let with_examples = |what: &str| {
            let shown: Vec<_> = values.iter().take(3).map(|&of| profile.show_type(of, TYPE_WIDTH)).collect();
            // Examples that are elided down to the same text show nothing.
            if shown.iter().enumerate().any(|(at, text)| text.starts_with("(…") || shown[..at].contains(text)) {
                return format!("{count} {what}");
            }
            format!("{count} {what} ({}{})", shown.join(", "), if count > 3 { ", …" } else { "" })
        };
        match self {
            Self::Integers(range) => format!("{}..{}", range.start(), range.end()),
            Self::Values => with_examples("values"),
            Self::Lengths(range) => format!("tuples of length {}..{}", range.start(), range.end()),
            Self::Keys => format!("{count} sets of keys"),
            Self::Functions => format!("{count} functions"),
            Self::Nesting(head) => format!("{count} nestings of `{}`", &profile[profile[*head].name]),
            Self::Types => with_examples("types"),
        }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(range) => write!(out, "argument count {}..{}", range.start(), range.end()),
            Self::Callee => write!(out, "the callee"),
            Self::Positional(position, None) => write!(out, "argument {}", position + 1),
            Self::Positional(position, Some(name)) => write!(out, "argument {} ({name})", position + 1),
            Self::Keywords => write!(out, "keywords"),
        }
    }
}

#[cfg(test)]
mod tests;
