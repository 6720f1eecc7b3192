//! Parses and writes jlat's file of `precompile` directives, so that a later run can add to it.

use std::collections::BTreeSet;

use super::MARK;

/// The lines of comment that jlat writes above the module. The first has [`MARK`].
const HEADER_LINES: usize = 3;
const OPENING: &str = "try precompile(";
const CLOSING: &str = ") catch end";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Listing {
    /// The packages that the signatures name.
    pub packages: BTreeSet<String>,
    /// Each signature, with the comment at the end of its line.
    pub lines: Vec<(String, String)>,
}

impl Listing {
    pub fn parse(text: &str) -> Self {
        let package = |line: &str| Some(line.strip_prefix("const ")?.split_once(" = loaded_package(")?.0.to_owned());
        let lines = text.lines().filter_map(parts).map(|(signature, remark)| (signature.into(), remark.into()));
        Self { packages: text.lines().filter_map(package).collect(), lines: lines.collect() }
    }

    /// Adds the directives of `more`, except those whose signature is listed already.
    pub fn extend(&mut self, more: Self) {
        let mut seen: BTreeSet<String> = self.lines.iter().map(|(signature, _)| signature.clone()).collect();
        self.lines.extend(more.lines.into_iter().filter(|(signature, _)| seen.insert(signature.clone())));
        self.packages.extend(more.packages);
    }

    /// The file's code. It is a module of its own, so that the package's names and Base's cannot hide each other.
    pub fn code(&self, package: &str) -> String {
        let mut text = format!("module {package}Directives\n\n");
        if !self.packages.is_empty() {
            text += "# Reaches indirect dependencies too, which `import` cannot.\n\
                     function loaded_package(name::Symbol)\n    \
                         packages = Base.loaded_modules_array()\n    \
                         position = findfirst(package -> nameof(package) === name, packages)\n    \
                         return position === nothing ? nothing : packages[position]\n\
                     end\n";
            text.extend(self.packages.iter().map(|name| format!("const {name} = loaded_package(:{name})\n")));
            text.push('\n');
        }
        for (signature, remark) in &self.lines {
            text += format!("{OPENING}{signature}{CLOSING}  # {remark}").trim_end_matches([' ', '#']);
            text.push('\n');
        }
        text + "\nend\n"
    }

    /// The comments above the module that jlat did not write, such as a licence.
    pub fn authors_header(text: &str) -> String {
        let lines = text.trim_start_matches('\u{feff}').lines();
        let mut header: Vec<&str> = lines.take_while(|line| !line.starts_with("module ")).collect();
        if let Some(start) = header.iter().rposition(|line| line.contains(MARK)) {
            header.drain(start..header.len().min(start + HEADER_LINES));
        }
        header.iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// The first line of code, or comment inside the module, in `text` that writing its listing again would lose.
    pub fn foreign_line<'t>(text: &'t str, package: &str) -> Option<&'t str> {
        let code = Self::parse(text).code(package);
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let after_header = lines.skip_while(|line| line.is_empty() || line.starts_with('#'));
        let mut others = after_header.filter(|line| parts(line).is_none());
        others.find(|line| !code.lines().any(|known| known.trim() == *line))
    }
}

/// The signature and the remark of a line that holds a directive.
pub fn parts(line: &str) -> Option<(&str, &str)> {
    let (signature, rest) = line.trim().strip_prefix(OPENING)?.rsplit_once(CLOSING)?;
    let rest = rest.trim_start();
    Some((signature, if rest.is_empty() { rest } else { rest.strip_prefix('#')?.trim_start() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(package: &str, lines: &[(&str, &str)]) -> Listing {
        let lines = lines.iter().map(|&(signature, remark)| (signature.into(), remark.into()));
        Listing { packages: [package.into()].into(), lines: lines.collect() }
    }

    #[test]
    fn a_file_is_read_back_and_added_to() {
        let text = listing("A", &[("Tuple{typeof(A.f)}", "3 ms"), ("Tuple{typeof(A.g)}", "")]).code("A");
        let mut read = Listing::parse(&text.replace('\n', "\r\n"));
        assert_eq!(read.code("A"), text);
        read.extend(listing("B", &[("Tuple{typeof(A.f)}", "9 ms"), ("Tuple{typeof(B.h)}", "1 ms")]));
        assert_eq!(read.lines.iter().map(|(_, remark)| remark).collect::<Vec<_>>(), ["3 ms", "", "1 ms"]);
        assert_eq!(read.packages.len(), 2);
    }

    #[test]
    fn the_authors_comments_above_the_module_are_told_from_jlats() {
        let text =
            format!("# Licence.\r\n\r\n# From {MARK}.\n# Two.\n# Three.\n# Mine.\nmodule ADirectives\n# In.\nend");
        assert_eq!(Listing::authors_header(&text), "# Licence.\n\n# Mine.\n");
    }

    #[test]
    fn code_that_the_author_added_is_noticed() {
        let text = listing("A", &[("Tuple{typeof(A.f)}", "3 ms")]).code("A");
        assert_eq!(Listing::foreign_line(&format!("# Mine.\n{text}"), "A"), None);
        assert_eq!(Listing::foreign_line(&text.replace("\nend\n", "\nA.f(1)\nend\n"), "A"), Some("A.f(1)"));
        assert_eq!(Listing::foreign_line(&text.replace("\nend\n", "\n# Why.\nend\n"), "A"), Some("# Why."));
    }
}
