//! Puts the text that a finding suggests in place of the expression that it underlines.

use super::candidate::Candidate;
use super::edit::Edit;
use super::layout::{comments, quote};
use crate::syntax::{File, Node, Parsed};

pub fn replacements(file: &File, written: &Node, texts: &[String]) -> Vec<Candidate> {
    let candidate = |text: &String| {
        let summary = format!("replace `{}` with `{}`", quote(written), quote(&Parsed::new(text)?.root));
        let caveat = replacement_caveat(text.split('(').next().unwrap_or_default());
        let edit = Edit::replace(written, with_comments_of(&written.to_string(), text));
        Some(Candidate::new(file, written, summary, caveat).with(file, [edit]))
    };
    texts.iter().filter_map(candidate).collect()
}

fn comments_in(code: &str) -> Vec<String> {
    Parsed::new(code).map_or_else(Vec::new, |parsed| comments(&parsed.root))
}

/// Comments that `replacement` lacks go inside its last bracket, where a line break is always allowed.
fn with_comments_of(written: &str, replacement: &str) -> String {
    let (kept, mut lost) = (comments_in(replacement), comments_in(written));
    lost.retain(|comment| !kept.contains(comment));
    if lost.is_empty() {
        return replacement.to_owned();
    }
    let last_line = written.rsplit('\n').next().unwrap_or_default();
    let indent = &last_line[..last_line.len() - last_line.trim_start().len()];
    let open = replacement.strip_suffix(')').map_or_else(|| format!("({replacement}"), str::to_owned);
    let add = |text, comment: &String| match comment.starts_with("#=") {
        true => format!("{text} {comment}"),
        false => format!("{text} {comment}\n{indent}"),
    };
    lost.iter().fold(open, add) + ")"
}

fn replacement_caveat(function: &str) -> String {
    let difference = match function {
        "stack" => {
            "returns a plain `Matrix` where `hcat` may give another type, such as an `SMatrix`, and it throws \
             on an empty collection"
        }
        "reduce" | "foldl" => {
            "may return another type than the splat did, and may differ on an empty collection or \
             one with a single element"
        }
        "sum" | "prod" => "widens small integers, and may round floats in another order",
        _ => "may return another type than the original did, or differ on an empty collection",
    };
    format!("`{function}` {difference}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rewrite::testing::rewritten_at;

    #[test]
    fn a_replacement_keeps_the_comments_within_its_span() {
        for (written, better, expected) in [
            ("hcat(\r\n    vs..., # all\r\n  )", "stack(vs)", "stack(vs # all\n  )"),
            ("hcat(#= a =# vs... #= b =#)", "stack(vs)", "stack(vs #= a =# #= b =#)"),
            ("max(f(#= a =# \"#\")...)", "maximum(f(#= a =# \"#\"))", "maximum(f(#= a =# \"#\"))"),
        ] {
            assert_eq!(with_comments_of(written, better), expected);
        }
        assert_eq!(quote(&Parsed::new("hcat(vs..., # all\n  last)").unwrap().root), "hcat(vs..., last)");
    }

    #[test]
    fn a_replacement_touches_only_its_span() {
        let texts = rewritten_at("m = hcat(vs...) # all", "hcat(", |_, file, node| {
            let found = replacements(file, node, &["stack(vs)".into(), "reduce(hcat, vs)".into()]);
            assert!(found[0].caveat.contains("SMatrix"));
            found
        });
        assert_eq!(texts, ["m = stack(vs) # all", "m = reduce(hcat, vs) # all"]);
    }
}
