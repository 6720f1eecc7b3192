//! The user's files, and who owns a piece of code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Activity, INLINE_FILE, InstanceId, Location, Method, MethodId, NameId, Node, Owner, Profile, TypeNameId};

/// The texts and owners of files. A file's name and its text may be recorded in either order.
#[derive(Default)]
pub(super) struct Sources {
    names: FxHashMap<String, NameId>,
    unnamed: FxHashMap<String, String>,
    texts: FxHashMap<NameId, String>,
    file_owners: FxHashMap<NameId, Owner>,
    /// The owner of each method, by its id.
    owners: Vec<Owner>,
    /// The packages under development.
    developed: FxHashSet<String>,
}

impl Profile {
    pub(super) fn add_name(&mut self, name: String) {
        let id = NameId(self.names.len() as u32);
        // Only names that could be paths are indexed. Most names are those of functions and arguments.
        if name.contains(['/', '\\', '[', '.']) || name == INLINE_FILE || name == self.run.script {
            self.sources.texts.extend(self.sources.unnamed.remove(&name).map(|text| (id, text)));
            self.sources.names.insert(name.clone(), id);
        }
        self.names.push(name);
    }

    pub(super) fn add_source(&mut self, path: String, text: String) {
        if path == INLINE_FILE && path != self.run.script {
            return;
        }
        match self.sources.names.get(&path) {
            Some(&id) => self.sources.texts.insert(id, text),
            None => self.sources.unnamed.insert(path, text),
        };
    }

    pub(super) fn set_owner(&mut self, path: String, owner: Owner) {
        if let Some(&file) = self.sources.names.get(&path) {
            self.sources.file_owners.insert(file, owner);
            if owner != Owner::User {
                self.sources.texts.remove(&file);
            }
        }
    }

    /// A file with no recorded owner is the user's if its text was recorded, and otherwise Julia's own.
    pub fn file_owner(&self, file: NameId) -> Owner {
        let unrecorded = || if self.sources.texts.contains_key(&file) { Owner::User } else { Owner::Base };
        self.sources.file_owners.get(&file).copied().unwrap_or_else(unrecorded)
    }

    /// The text of one of the user's files, as Julia read it.
    pub fn source(&self, file: NameId) -> Option<&str> {
        self.sources.texts.get(&file).map(String::as_str)
    }

    /// In the order in which the run met them.
    pub fn user_files(&self) -> Vec<NameId> {
        let mut files: Vec<NameId> = self.sources.texts.keys().copied().collect();
        files.sort_unstable();
        files
    }

    pub fn is_user_line(&self, location: Location) -> bool {
        location.line > 0 && self.sources.texts.contains_key(&location.file)
    }

    pub fn method_owner(&self, method: MethodId) -> Owner {
        self.sources.owners.get(method.0 as usize).copied().unwrap_or_else(|| self.find_owner(method))
    }

    /// Works out each method's owner once all the files are known, since the analysis asks for owners many times.
    pub(super) fn settle_owners(&mut self) {
        for file in self.copies_of_base() {
            self.sources.texts.remove(&file);
            self.sources.file_owners.insert(file, Owner::Base);
        }
        self.sources.owners = (0..self.methods.len() as u32).map(|method| self.find_owner(MethodId(method))).collect();
        let methods = (0..self.methods.len() as u32).map(MethodId);
        let written = methods.filter(|&method| self.is_user_line(self[method].location));
        let packages: FxHashSet<&str> = written.map(|method| self.package_of(method)).collect();
        let developed = packages.into_iter().filter(|package| !["Base", "Core"].contains(package));
        self.sources.developed = developed.map(str::to_owned).collect();
    }

    /// The files of Base that a tool parsed to look up a definition. They were recorded like the files that a script
    /// includes, but they lie in a folder `base`, nothing in them ran, and any methods in them are Base's.
    fn copies_of_base(&self) -> Vec<NameId> {
        let is_in_base = |method: &Method| self[method.module].split('.').next() == Some("Base");
        let is_copy = |&file: &NameId| {
            let ran = |node: &Node| matches!(node.activity, Activity::Statement(line) if line.file == file);
            self[file] != self.run.script
                && self[file].split(SEPARATORS).any(|folder| folder == "base")
                && !self.methods.iter().any(|method| method.location.file == file && !is_in_base(method))
                && !self.frames.iter().filter_map(|frame| frame.location).any(|line| line.file == file)
                && !self.nodes.iter().any(ran)
        };
        self.user_files().into_iter().filter(is_copy).collect()
    }

    fn find_owner(&self, method: MethodId) -> Owner {
        match self.package_of(method) {
            _ if self.is_user_line(self[method].location) => Owner::User,
            "Main" => Owner::User,
            "Base" | "Core" => Owner::Base,
            _ => Owner::Package,
        }
    }

    /// Top-level code is the user's.
    pub fn owner(&self, instance: InstanceId) -> Owner {
        self[instance].method.map_or(Owner::User, |method| self.method_owner(method))
    }

    /// The top-level module of a method.
    pub fn package_of(&self, method: MethodId) -> &str {
        self[self[method].module].split('.').next().unwrap_or_default()
    }

    /// The top-level module of a type.
    pub fn package_of_type(&self, name: TypeNameId) -> &str {
        self[self[name].module].split('.').next().unwrap_or_default()
    }

    /// Whether a package is `Main` or is under development.
    pub fn is_users_package(&self, package: &str) -> bool {
        package == "Main" || self.sources.developed.contains(package)
    }

    pub fn is_users_type(&self, name: TypeNameId) -> bool {
        self.is_users_package(self.package_of_type(name))
    }

    /// A path relative to the folder of the run, or to the package or library that holds it.
    pub fn short_path(&self, file: NameId) -> &str {
        let path = &self[file];
        let within = |folder: &str| path.strip_prefix(folder)?.strip_prefix(SEPARATORS);
        let after = |folder: &str| {
            SEPARATORS.iter().find_map(|slash| Some(path.rsplit_once(&format!("{slash}{folder}{slash}"))?.1))
        };
        let shorter = match self.source(file) {
            Some(_) => within(&self.run.working_dir),
            None => after("stdlib")
                .and_then(|rest| Some(rest.split_once(SEPARATORS)?.1))
                .or_else(|| after("packages"))
                .or_else(|| after("base")),
        };
        shorter.or_else(|| within(".")).unwrap_or(path)
    }

    /// `main.jl:12`, for tables and labels.
    pub fn brief_location(&self, location: Location) -> String {
        format!("{}:{}", last_part(&self[location.file]), location.line)
    }
}

/// What divides a path in a profile, which may have been recorded on another operating system.
pub const SEPARATORS: [char; 2] = ['/', '\\'];

/// A file's name without its folders.
pub fn last_part(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use crate::model::sketch::Sketch;
    use crate::model::{Activity, Event, Location, Owner};

    #[test]
    fn a_file_of_base_that_was_only_parsed_is_not_the_users() {
        let mut sketch = Sketch::new("");
        let paths = ["/build/base/reduce.jl", "/app/base/reduce.jl", "/lib/base/reduce.jl", "/app/database/table.jl"];
        let files = paths.map(|path| {
            sketch.add(Event::Source { path: path.into(), text: "x = 1".into() });
            sketch.name(path)
        });
        sketch.span(Activity::Statement(Location { file: files[1], line: 1 }), 1);
        let (bases, own) = (sketch.method("Base", "sum", 1), sketch.method("Main", "own", 1));
        sketch.edit(bases).location.file = files[0];
        sketch.edit(own).location.file = files[2];
        let profile = sketch.finish();
        assert_eq!(files.map(|file| profile.file_owner(file)), [Owner::Base, Owner::User, Owner::User, Owner::User]);
        assert_eq!(profile.source(files[0]), None);
    }
}
