//! What `julia --trace-compile` prints: a `precompile` statement for each call that needed the compiler.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::escape;
use super::format::plural;
use crate::analysis::Analysis;

pub fn write(analysis: &Analysis, out: &mut impl Write) -> io::Result<()> {
    let profile = analysis.profile;
    let mut entries: Vec<_> =
        analysis.entries.iter().filter(|entry| profile[entry.instance].method.is_some()).collect();
    entries.sort_by_key(|entry| entry.start);
    let (mut seen, mut left_out) = (FxHashSet::default(), 0);
    for signature in entries.iter().map(|entry| profile[entry.instance].signature).filter(|&of| seen.insert(of)) {
        // Julia has no way to escape a control character in a name.
        match profile.type_as_code(signature).filter(|code| !code.contains(escape::is_control)) {
            Some(code) => writeln!(out, "precompile({code})")?,
            None => left_out += 1,
        }
    }
    if left_out > 0 {
        writeln!(out, "# left out, as too large or unprintable: {}", plural(left_out, "signature"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch::Sketch;

    #[test]
    fn each_entry_is_listed_once_without_its_callees() {
        let mut sketch = Sketch::new("");
        let int = sketch.core("Int64", &[]);
        let (f, callee, odd) = (sketch.call("f", 1, &[int]), sketch.call("g", 2, &[]), sketch.call("a\nb", 3, &[]));
        let top_level = sketch.top_level();
        for root in [top_level, f, f, odd] {
            sketch.compile(&[], &[(root, 1, 1), (callee, 1, 1)]);
        }
        let mut out = Vec::new();
        write(&Analysis::new(&sketch.finish()), &mut out).unwrap();
        assert_eq!(
            String::from_utf8(out).unwrap(),
            "precompile(Tuple{typeof(Main.f), Int64})\n# left out, as too large or unprintable: 1 signature\n"
        );
    }
}
