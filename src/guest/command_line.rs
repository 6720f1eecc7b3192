//! Parses the arguments of a `julia`, to tell what kind of process it is and to add the guest recorder to them.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::capture::record::ProcessKind;

/// The options whose value may be the next word.
const WITH_VALUE: &str = "-e -E -L -J -C -H -t -p -m -O -g --eval --print --load --sysimage --cpu-target --home --threads \
    --procs --module --gcthreads --machine-file --bind-to --color --banner --history-file --startup-file --compile \
    --compiled-modules --pkgimages --sysimage-native-code --check-bounds --inline --math-mode --polly --depwarn \
    --warn-overwrite --warn-scope --handle-signals --heap-size-hint --trace-compile --trace-dispatch --task-metrics \
    --bug-report --permalloc-pkgimg --timeout-for-safepoint-straggler --output-ji --output-o --output-bc \
    --output-unopt-bc --output-asm --output-incremental";
/// Julia accepts a package's image only if it was built with the same of these.
const FOR_IMAGES: &[&str] = &[
    "-O",
    "-g",
    "-J",
    "-C",
    "--optimize",
    "--debug-info",
    "--sysimage",
    "--cpu-target",
    "--check-bounds",
    "--inline",
    "--pkgimages",
    "--compiled-modules",
    "--code-coverage",
    "--track-allocation",
];

pub struct CommandLine<'a> {
    /// Each option's one or two words.
    options: Vec<&'a [OsString]>,
    /// The script and its arguments, with any `--` before them.
    rest: &'a [OsString],
}

impl<'a> CommandLine<'a> {
    pub fn parse(mut rest: &'a [OsString]) -> Self {
        let mut options = Vec::new();
        while let Some(word) = rest.first().filter(|word| text(word).starts_with('-') && *word != "-" && *word != "--")
        {
            let option;
            let has_value = WITH_VALUE.split(' ').any(|name| name == text(word));
            (option, rest) = rest.split_at(if has_value { rest.len().min(2) } else { 1 });
            options.push(option);
        }
        Self { options, rest }
    }

    pub fn options_for_images(&self) -> Vec<OsString> {
        let matters = |option: &&&[OsString]| FOR_IMAGES.iter().any(|name| text(&option[0]).starts_with(name));
        self.options.iter().filter(matters).flat_map(|option| option.to_vec()).collect()
    }

    /// The option's value, which is empty if it has none.
    fn value(&self, name: &str) -> Option<&'a str> {
        self.options.iter().find_map(|option| match (text(&option[0]).strip_prefix(name)?, option) {
            ("", [_, value]) => Some(text(value)),
            (joined, _) if name.starts_with("--") => joined.strip_prefix('=').or(joined.is_empty().then_some("")),
            (joined, _) => Some(joined),
        })
    }

    fn has_code(&self) -> bool {
        ["-e", "-E", "--eval", "--print"].iter().any(|name| self.value(name).is_some())
    }

    fn script(&self) -> Option<&'a OsString> {
        self.rest.iter().find(|word| *word != "--").filter(|_| !self.has_code())
    }

    pub fn kind(&self) -> ProcessKind {
        let name = |path: &Path| path.file_name().map(|name| name.display().to_string());
        if self.value("--worker").is_some() {
            ProcessKind::Worker
        } else if let Some(cache) = self.value("--output-ji") {
            // The cache is written to `compiled/v1.x/PACKAGE/`. A package without a UUID has no folder of its own.
            let folder = Path::new(cache).parent().and_then(name).filter(|folder| !folder.starts_with("v1."));
            ProcessKind::Precompile { package: folder.unwrap_or_else(|| "a package".into()) }
        } else {
            ProcessKind::Command {
                script: self.script().filter(|script| *script != "-").and_then(|it| name(it.as_ref())),
            }
        }
    }

    /// The arguments with `-L file` first. `--worker` becomes `-e` code, or Julia would serve before it loads the file.
    pub fn loading_first(&self, file: &Path) -> Vec<OsString> {
        let kept = self.options.iter().filter(|option| !text(&option[0]).starts_with("--worker"));
        let mut words: Vec<OsString> = vec!["-L".into(), file.into()];
        for &option in kept {
            match option {
                // The output is redirected, so that a recorded process can never overwrite the user's cache.
                [name, _] if ["--output-ji", "--output-o"].contains(&text(name)) => {
                    words.extend([name.clone(), file.with_extension(&text(name)[2..]).into()]);
                }
                _ => words.extend(option.iter().cloned()),
            }
        }
        if let Some(cookie) = self.value("--worker") {
            let cookie = if cookie.is_empty() { String::new() } else { super::literal(cookie) };
            words.extend(["-e".into(), format!("using Distributed; start_worker({cookie})").into()]);
        }
        words.extend(self.rest.iter().cloned());
        words
    }
}

fn text(word: &OsStr) -> &str {
    word.to_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(Into::into).collect()
    }

    #[test]
    fn a_process_is_known_by_its_options_and_not_by_its_scripts_arguments() {
        let kind = |line| CommandLine::parse(&words(line)).kind();
        let command = |script: Option<&str>| ProcessKind::Command { script: script.map(Into::into) };
        assert_eq!(kind("-C native -J/sys.so --bind-to 127.0.0.1 --worker"), ProcessKind::Worker);
        assert_eq!(
            kind("--output-ji /d/compiled/v1.12/Shapes/x -"),
            ProcessKind::Precompile { package: "Shapes".into() }
        );
        assert_eq!(kind("-t 2 tools/build.jl --worker"), command(Some("build.jl")));
        assert_eq!(kind("--check-bounds yes -O 1 --color no fit.jl"), command(Some("fit.jl")));
        assert_eq!(kind("-e f() -- input.csv"), command(None));
    }

    #[test]
    fn only_the_options_that_choose_an_image_are_kept_for_building_one() {
        let line = words("-C native -O1 -e -g2 --project=x --check-bounds=yes s.jl -O3");
        assert_eq!(CommandLine::parse(&line).options_for_images(), words("-C native -O1 --check-bounds=yes"));
    }

    #[test]
    fn a_worker_starts_serving_after_the_file_is_loaded() {
        let loaded = |line| CommandLine::parse(&words(line)).loading_first("f".as_ref());
        assert_eq!(loaded("-g1 s.jl --worker"), words("-L f -g1 s.jl --worker"));
        assert_eq!(loaded("--output-ji real -"), words("-L f --output-ji f.output-ji -"));
        assert_eq!(loaded("--worker=abc -g1"), ["-L", "f", "-g1", "-e", "using Distributed; start_worker(\"abc\")"]);
    }
}
