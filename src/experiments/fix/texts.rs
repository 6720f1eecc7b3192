//! Holds the rewritten texts of the user's files, and turns them into a diff or writes them to disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use similar::TextDiff;

use crate::experiments::users_files::Replacement;

#[derive(Debug, Clone)]
pub struct Text {
    /// The text that Julia read in the runs that the rewrites were compared with.
    pub original: String,
    pub rewritten: String,
    /// Whether Julia loads the file from a package's cache, and so never parses it.
    pub is_precompiled: bool,
}

/// The texts of each rewritten file, by its absolute path.
#[derive(Debug, Clone, Default)]
pub struct Texts(pub BTreeMap<String, Text>);

impl Texts {
    /// A unified diff for `patch -p1` or `git apply` in `folder`. A file outside that folder is named from the root.
    pub fn diff(&self, folder: &Path) -> String {
        let mut diff = String::new();
        for (path, text) in &self.0 {
            let name = Path::new(path).strip_prefix(folder).ok().and_then(Path::to_str);
            let name = name.unwrap_or(path.trim_start_matches('/'));
            let [old, new] =
                [&text.original, &text.rewritten].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
            let changes = TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
            diff += &changes.unified_diff().header(&header_name("a", name), &header_name("b", name)).to_string();
        }
        diff
    }

    /// Replaces each file in one step, and none unless all are still as they were tried.
    pub fn write(&self) -> Result<()> {
        let cannot_write = |path: &str| format!("cannot write {path}");
        let mut prepared = Vec::new();
        for (path, text) in &self.0 {
            prepared.push(Replacement::prepare(Path::new(path), &text.rewritten).with_context(|| cannot_write(path))?);
        }
        for (path, text) in &self.0 {
            ensure!(
                fs::read(path).with_context(|| cannot_write(path))? == text.original.as_bytes(),
                "{path} changed while the rewrites were tried, so no file was written; run `jlat fix` again"
            );
        }
        for (replacement, path) in prepared.into_iter().zip(self.0.keys()) {
            replacement.commit().with_context(|| cannot_write(path))?;
        }
        Ok(())
    }
}

/// A file's name for a diff's header, quoted as git does it, so that no name can end the header early.
fn header_name(side: &str, name: &str) -> String {
    let needs_escape = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    if name.contains(needs_escape) {
        let escape = |c: char| if needs_escape(c) { format!("\\{:03o}", c as u32) } else { c.to_string() };
        return format!("\"{side}/{}\"", name.chars().map(escape).collect::<String>());
    }
    format!("{side}/{name}{}", if name.contains(' ') { "\t" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(files: &[(&Path, &str, &str)]) -> Texts {
        let entry = |&(path, original, rewritten): &(&Path, &str, &str)| {
            let text = Text { original: original.into(), rewritten: rewritten.into(), is_precompiled: false };
            (path.display().to_string(), text)
        };
        Texts(files.iter().map(entry).collect())
    }

    #[test]
    fn the_diff_keeps_every_byte_and_quotes_odd_names() {
        let diff = |path: &str| texts(&[(Path::new(path), "a\r\nb\r\nc", "a\r\nB\r\nc")]).diff(Path::new("/app"));
        assert_eq!(
            diff("/app/my dir/x.jl"),
            "--- a/my dir/x.jl\t\n+++ b/my dir/x.jl\t\n@@ -1,3 +1,3 @@\n a\r\n-b\r\n+B\r\n c\n\\ No newline at end of file\n"
        );
        assert!(diff("/lib/x\n.jl").starts_with("--- \"a/lib/x\\012.jl\"\n"));
    }

    #[test]
    #[cfg(unix)]
    fn writing_keeps_permissions_and_links_and_leaves_nothing_behind() {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["a.jl", "link.jl"].map(|name| folder.path().join(name));
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o750)).unwrap();
        symlink(&file, &link).unwrap();
        texts(&[(&link, "old", "new")]).write().unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");
        assert_eq!(fs::metadata(&file).unwrap().mode() & 0o777, 0o750);
        assert!(link.is_symlink() && fs::read_dir(folder.path()).unwrap().count() == 2);
    }

    #[test]
    fn one_changed_file_stops_all_from_being_written() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = ["a.jl", "b.jl"].map(|name| folder.path().join(name));
        fs::write(&first, "old").and_then(|()| fs::write(&second, "edited")).unwrap();
        let error = texts(&[(&first, "old", "new"), (&second, "old", "new")]).write().unwrap_err();
        assert!(error.to_string().contains("b.jl changed while"));
        assert_eq!([first, second].map(|file| fs::read_to_string(file).unwrap()), ["old", "edited"]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
