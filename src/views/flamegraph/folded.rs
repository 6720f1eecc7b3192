//! Folded stacks: one line for each frame with time of its own, as `caller;callee 123`.

use std::io::{self, Write};

use super::TreeOptions;
use super::labels::Labels;
use crate::analysis::call_tree::Call;
use crate::model::Profile;
use crate::views::escape;

/// Stands for a semicolon, which would split a frame.
pub const SEMICOLON: &str = "\u{ff1b}";

/// Writes every frame, in microseconds or samples.
pub fn export(profile: &Profile, shape: &TreeOptions, out: &mut impl Write) -> anyhow::Result<()> {
    let frames = shape.tree(profile, u64::MAX)?.frames(usize::MAX, 0);
    let mut labels = Labels::new(profile);
    Ok(write(&frames, unit(shape), |frame| frame_name(&labels.text(frame.label)), out)?)
}

/// What a count of one stands for in the tree's units: a sample, or a microsecond.
pub fn unit(shape: &TreeOptions) -> u64 {
    if shape.sampled { 1 } else { 1000 }
}

/// `frames` are in pre-order. Callees come before their caller's own time, which puts them on its left.
pub fn write(
    frames: &[Call],
    unit: u64,
    mut name: impl FnMut(&Call) -> String,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut stack = String::new();
    // Each open frame's own time, and the length of the stack without it.
    let mut open: Vec<(u64, usize)> = Vec::new();
    let mut elapsed = 0;
    for frame in frames.iter().skip(1).map(Some).chain([None]) {
        let callers = frame.map_or(0, |frame| usize::from(frame.depth) - 1);
        for (own, length) in open.drain(callers..).rev() {
            // Rounding the running sum keeps the total exact.
            let count = (elapsed + own) / unit - elapsed / unit;
            elapsed += own;
            if count > 0 {
                writeln!(out, "{} {count}", &stack[1..])?;
            }
            stack.truncate(length);
        }
        if let Some(frame) = frame {
            open.push((frame.own, stack.len()));
            stack.extend([";", &name(frame)]);
        }
    }
    Ok(())
}

/// Escapes a name so that readers of folded stacks take it as one frame, and not as a comment or a count.
pub fn frame_name(text: &str) -> String {
    let name = escape::terminal(text.replace('\t', " ").trim()).replace(';', SEMICOLON);
    let name = name.strip_prefix("# ").map(|rest| format!("#\u{a0}{rest}")).unwrap_or(name);
    match name.rsplit_once(' ') {
        Some((start, end)) if end.chars().all(|c| c.is_ascii_digit() || c == '.') => format!("{start}\u{a0}{end}"),
        _ if name.is_empty() => "?".to_owned(),
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::call_tree::Scope;
    use crate::model::sketch::Sketch;

    fn folded(profile: &Profile, shape: TreeOptions) -> String {
        let mut out = Vec::new();
        export(profile, &shape, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn stacks_start_at_the_users_line_and_count_microseconds() {
        let mut sketch = Sketch::new("\u{feff}f(x) = sum(x)\r\n\tf(1); y = 2\r\n");
        let (f, sum) = (sketch.call("f", 1, &[]), sketch.base_call("sum", &[]));
        sketch.compile(&[("top-level scope", 2)], &[(f, 1, 0), (sum, 2, 3)]);
        sketch.pass(7);
        let profile = sketch.finish();
        let line = "main.jl:2  f(1)\u{ff1b} y =\u{a0}2";
        assert_eq!(
            folded(&profile, TreeOptions::default()),
            format!("{line};f();sum();LLVM optimisation 3000\n{line};f();sum() 2000\n{line};f() 1000\n")
        );
        assert_eq!(
            folded(
                &profile,
                TreeOptions { merged: true, inverted: true, scope: Scope::Everything, ..TreeOptions::default() }
            ),
            format!("running 7000\nsum base.jl:1;f main.jl:1;{line} 5000\nf main.jl:1;{line} 1000\n")
        );
    }

    #[test]
    fn a_name_cannot_become_a_frame_a_line_a_count_or_a_comment() {
        assert_eq!(frame_name("# a;b\n\x1b[31m 1.5"), "#\u{a0}a\u{ff1b}b\\n\\u{1b}[31m\u{a0}1.5");
    }
}
