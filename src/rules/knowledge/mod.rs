//! What is known of packages' types and functions, so that advice about them is in their own terms.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Cure;
use crate::model::{Profile, TypeNameId};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownType {
    /// The top-level module that defines the types in `names`.
    pub package: String,
    pub names: Vec<String>,
    /// What goes before a parameter's meaning in a sentence: `static array` for "each static array size".
    pub called: Option<String>,
    /// The functions and macros by which the user's code makes one, or chooses its parameters.
    #[serde(default)]
    pub made_by: Vec<String>,
    /// The cure for values that are too large.
    pub large: Option<String>,
    /// The cure for values that hold their own type, ever deeper.
    pub nested: Option<String>,
    #[serde(default)]
    pub varies: Vec<KnownParameter>,
    /// Where the package's own documentation describes it.
    pub source: Option<String>,
}

impl KnownType {
    /// The cure as an edit, for the types whose package `rewrite` knows.
    pub fn rewrite(&self) -> Option<Cure> {
        let is_the_tag = self.names.iter().any(|name| name == "Tag");
        (self.package == "ForwardDiff").then_some(if is_the_tag { Cure::ShareTag } else { Cure::FixChunk })
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownParameter {
    /// From 1, as the type is declared.
    pub parameter: std::num::NonZeroUsize,
    pub means: String,
    pub cure: String,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownCall {
    pub package: String,
    pub names: Vec<String>,
    pub cures: BTreeMap<Trouble, String>,
    pub source: Option<String>,
}

/// What is wrong with the arguments of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trouble {
    Count,
    Functions,
    Keys,
    Types,
    Values,
    Large,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuiltIn {
    types: Vec<KnownType>,
    calls: Vec<KnownCall>,
}

static BUILT_IN: LazyLock<BuiltIn> =
    LazyLock::new(|| toml::from_str(include_str!("packages.toml")).expect("a test reads packages.toml"));

/// The user's entries, which come first, and jlat's own.
#[derive(Clone, Copy)]
pub struct Knowledge<'s> {
    pub types: &'s [KnownType],
    pub calls: &'s [KnownCall],
}

impl<'s> Knowledge<'s> {
    pub fn of_type(self, profile: &Profile, head: TypeNameId) -> impl Iterator<Item = &'s KnownType> {
        let (package, name) = (profile.package_of_type(head), &profile[profile[head].name]);
        let all = self.types.iter().chain(&BUILT_IN.types);
        all.filter(move |known| known.package == package && known.names.iter().any(|known| known == name))
    }

    /// The cure for a call by one of these names, if the run used the package that has such a function.
    pub fn of_call(self, profile: &Profile, names: &[String], trouble: Trouble) -> Option<(&'s KnownCall, &'s str)> {
        let is_used = |package: &str| {
            (0..profile.type_names.len() as u32).any(|name| profile.package_of_type(TypeNameId(name)) == package)
        };
        let all = self.calls.iter().chain(&BUILT_IN.calls);
        let mut named =
            all.filter(|known| known.names.iter().any(|name| names.contains(name)) && is_used(&known.package));
        named.find_map(|known| Some((known, known.cures.get(&trouble)?.as_str())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_entry_has_a_cure_and_its_source() {
        assert!(
            BUILT_IN
                .types
                .iter()
                .all(|known| known.source.is_some() && (known.large.is_some() || !known.varies.is_empty()))
        );
        assert!(BUILT_IN.calls.iter().all(|known| known.source.is_some() && !known.cures.is_empty()));
    }
}
