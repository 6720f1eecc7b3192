//! The file that a plain `julia` loads with `-L` before the script, and that starts the recording.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::package::Package;
use crate::capture::record::Probe;

/// For jlat's own tests: names of Julia's internals, with spaces between, that the guest must do without.
const HIDDEN_VARIABLE: &str = "JLAT_HIDE";

/// What one process is to record. `record_process` in JLat reads it.
pub struct Start<'a> {
    /// The file that the records are appended to.
    pub capture: &'a Path,
    /// Time zero of the records. Julia's monotonic clock is not jlat's on every platform.
    pub origin: SystemTime,
    /// The name that Julia gives to a program that it runs without `include`.
    pub program: Option<&'a str>,
    pub without: &'a [Probe],
    pub all_instances: bool,
    pub overlay: &'a [(String, OsString)],
    /// The `Sys.BINDIR` through which child processes are recorded too.
    pub children: Option<PathBuf>,
    /// The process precompiles a package only to be recorded, and ends before it writes the cache.
    pub is_rehearsal: bool,
}

impl Start<'_> {
    pub fn code(&self, package: &Package) -> String {
        let origin = self.origin.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let hidden = std::env::var(HIDDEN_VARIABLE).unwrap_or_default();
        let mut settings = Vec::from_iter(self.program.map(|name| format!(":program, {}", literal(name))));
        settings.extend(self.without.iter().map(|&probe| format!(":without, {}", probe as u8)));
        settings.extend(hidden.split_whitespace().map(|name| format!(":hidden, {}", literal(name))));
        settings.extend(self.all_instances.then(|| ":all_instances, true".to_owned()));
        settings.extend(self.is_rehearsal.then(|| ":is_rehearsal, true".to_owned()));
        settings.extend(self.children.iter().map(|bindir| format!(":children, {}", literal(bindir))));
        for (name, file) in self.overlay {
            settings.push(format!(":overlay, Core.svec({}, {})", literal(name), literal(file)));
        }
        // Under `julia -p`, every worker loads this file too.
        format!(
            "if Base.JLOptions().worker == 0\n\
             let start = Base.invokelatest(getglobal, {}, :record_process)\n\
             Base.invokelatest(start, {}, {origin:?}, Core.svec({}))\nend\nend\n",
            package.loading(false),
            literal(self.capture),
            settings.join(", ")
        )
    }
}

/// A Julia string with exactly these bytes.
pub fn literal(text: impl AsRef<OsStr>) -> String {
    format!("\"{}\"", text.as_ref().as_encoded_bytes().escape_ascii().to_string().replace('$', r"\$"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_stays_text_in_julia() {
        assert_eq!(super::literal("/a \"b\"/$(c)\\é\n"), r#""/a \"b\"/\$(c)\\\xc3\xa9\n""#);
    }
}
