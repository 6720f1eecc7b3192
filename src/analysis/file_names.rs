//! Short names for files that still tell them apart.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{INLINE_FILE, Location, NameId, Profile, SEPARATORS};

/// A file's base name, with as many folders as tell `src/io.jl` from `test/io.jl`. Two files that are not the user's
/// may share a name, since the folders of installed packages say little.
pub struct FileNames<'p> {
    profile: &'p Profile,
    names: FxHashMap<NameId, &'p str>,
}

impl<'p> FileNames<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let defining = profile.methods.iter().map(|method| method.location.file);
        let files: FxHashSet<NameId> = defining.chain(profile.user_files()).collect();
        let is_users = |file| profile.source(file).is_some();
        // For each tail of a path: how many files end in it, and how many of the user's do.
        let mut claims: FxHashMap<&str, (usize, usize)> = FxHashMap::default();
        for &file in &files {
            for tail in tails(&profile[file]) {
                let (all, users) = claims.entry(tail).or_default();
                (*all, *users) = (*all + 1, *users + usize::from(is_users(file)));
            }
        }
        let name = |file: NameId| {
            let is_clear = |tail: &&str| if is_users(file) { claims[tail].0 == 1 } else { claims[tail].1 == 0 };
            match &profile[file] {
                INLINE_FILE if is_users(file) => "-e",
                path => tails(path).find(is_clear).unwrap_or(path),
            }
        };
        Self { profile, names: files.iter().map(|&file| (file, name(file))).collect() }
    }

    pub fn of(&self, file: NameId) -> &'p str {
        self.names.get(&file).copied().or_else(|| tails(&self.profile[file]).next()).unwrap_or_default()
    }

    /// `main.jl:12`
    pub fn place(&self, location: Location) -> String {
        format!("{}:{}", self.of(location.file), location.line)
    }

    /// The user's files, and those that define a method.
    pub fn files(&self) -> impl Iterator<Item = NameId> {
        self.names.keys().copied()
    }
}

/// `c`, `b/c` and `a/b/c`.
pub fn tails(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices(SEPARATORS).map(|(slash, _)| &path[slash + 1..]).chain([path])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Event;
    use crate::model::sketch::Sketch;

    #[test]
    fn a_path_from_windows_has_the_same_tails() {
        assert_eq!(tails(r"C:\app\io.jl").collect::<Vec<_>>(), ["io.jl", r"app\io.jl", r"C:\app\io.jl"]);
    }

    #[test]
    fn a_file_has_as_many_folders_as_tell_it_from_the_users_others() {
        let mut sketch = Sketch::new("");
        let users = ["/app/src/io.jl", "/app/test/io.jl", "/app/src/sort.jl", "/app/src/only.jl"];
        users.iter().for_each(|&path| sketch.add(Event::Source { path: path.into(), text: "x".into() }));
        let others = ["sort.jl", "/depot/A/utils.jl", "/depot/B/utils.jl"];
        for path in others {
            let (file, method) = (sketch.name(path), sketch.new_method("Base", "f", 1));
            sketch.edit(method).location.file = file;
        }
        let files: Vec<_> = users.iter().chain(&others).map(|path| sketch.name(path)).collect();
        let profile = sketch.finish();
        let names = FileNames::new(&profile);
        assert_eq!(
            files.iter().map(|&file| names.of(file)).collect::<Vec<_>>(),
            ["src/io.jl", "test/io.jl", "src/sort.jl", "only.jl", "sort.jl", "utils.jl", "utils.jl"]
        );
    }
}
