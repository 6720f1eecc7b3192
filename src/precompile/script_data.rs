//! Names that the script chose and that ended up in types, as the columns of a table do.
//!
//! Code that is compiled for them serves only those users who choose the same names.

use rustc_hash::FxHashSet;

use crate::model::{InstanceId, NameId, Profile, Role, Type, TypeId};

pub struct ScriptData<'p> {
    profile: &'p Profile,
    names: FxHashSet<NameId>,
}

impl<'p> ScriptData<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let methods = profile.methods.iter().filter(|method| profile[method.module].split('.').next() != Some("Main"));
        let package_files: FxHashSet<NameId> = methods.clone().map(|method| method.location.file).collect();
        let (theirs, own): (Vec<_>, Vec<_>) =
            profile.user_files().into_iter().partition(|file| package_files.contains(file));
        let texts = |files: Vec<NameId>| files.into_iter().filter_map(|file| profile.source(file));
        let written: FxHashSet<&str> = texts(own).flat_map(|text| text.split(is_outside_name)).collect();

        // A name that a package declares as a keyword, or writes as a symbol, is a part of its interface.
        let bodies = methods.filter(|method| method.role == Role::KeywordBody);
        let keywords = bodies.flat_map(|method| &method.arguments).map(|&name| &profile[name]);
        let after_colons = texts(theirs).flat_map(|text| text.split(':').skip(1));
        let interface: FxHashSet<&str> =
            after_colons.filter_map(|rest| rest.split(is_outside_name).next()).chain(keywords).collect();

        let values = profile.instance_ids().flat_map(|instance| {
            let is_sorter = profile.method_of(instance).is_some_and(|method| method.role == Role::KeywordSorter);
            // Only calls of a package's methods count, since Base's are also called on the `NamedTuple` of keywords.
            let is_packages =
                profile[instance].method.is_some_and(|it| !["Base", "Core"].contains(&profile.package_of(it)));
            profile.arguments(instance).iter().skip(usize::from(is_sorter)).filter(move |_| is_packages)
        });
        let is_chosen = |name: &NameId| written.contains(&profile[*name]) && !interface.contains(&profile[*name]);
        let is_keywords = |of: TypeId| profile.head(of).is_some_and(|head| profile[profile[head].name] == *"Pairs");
        Self { profile, names: symbols(profile, values.copied().collect(), is_keywords).filter(is_chosen).collect() }
    }

    /// The script's names that occur in an instance's signature, sorted.
    pub fn of(&self, instance: InstanceId) -> Vec<&'p str> {
        let profile = self.profile;
        let roots = if self.names.is_empty() { Vec::new() } else { vec![profile[instance].signature] };
        let held = symbols(profile, roots, |_| false).filter(|name| self.names.contains(name));
        let mut names: Vec<&str> = held.map(|name| &profile[name]).collect();
        names.sort_unstable();
        names
    }
}

fn is_outside_name(c: char) -> bool {
    c.is_whitespace() || c.is_ascii_punctuation() && c != '_' && c != '!'
}

fn symbols(
    profile: &Profile,
    mut pending: Vec<TypeId>,
    is_passed_over: impl Fn(TypeId) -> bool,
) -> impl Iterator<Item = NameId> {
    let mut seen = FxHashSet::default();
    while let Some(of) = pending.pop() {
        if !is_passed_over(of) && seen.insert(of) {
            pending.extend(profile.parts(of));
        }
    }
    seen.into_iter().filter_map(|of| if let Type::Symbol(name) = profile[of] { Some(name) } else { None })
}
