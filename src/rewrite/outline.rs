//! A function's statements in source order, and its text with all but the first few cut out.
//!
//! Only the end of a function is ever cut, so that what remains has the types that it had.

use std::ops::{Range, RangeInclusive};

use super::edit::{Edit, apply};
use crate::syntax::{Definition, Kind, Node, Parsed, macro_name, span};

const ARRIVE: &str = "Main.JlatBisect.@arrive";
const CUT: &str = "Main.JlatBisect.@cut";
const NEVER_RUN: &str = "Main.JlatBisect.@never_run()";
const TRAP: &str = "Main.JlatBisect.@trap()";

/// A loop or a branch is one statement, and those inside it follow.
#[derive(Debug, Clone)]
pub struct Statement {
    /// The statement's own lines, without those of the statements inside it.
    pub lines: RangeInclusive<u32>,
    pub depth: usize,
    pub parent: Option<usize>,
    /// The index of the first later statement that is not inside this one.
    pub end: usize,
    start_byte: usize,
    /// The bytes of the block that holds this statement, from its first statement to its last.
    block_bytes: Range<usize>,
}

pub struct Outline {
    pub statements: Vec<Statement>,
    source: String,
    /// What must be evaluated to define the function.
    unit: Range<usize>,
    body: Range<usize>,
    is_short: bool,
    /// The bytes of each `@label`. Labels survive a cut, because a `@goto` that is kept needs its target.
    labels: Vec<Range<usize>>,
}

pub struct Variant {
    pub definition: String,
    /// For each cut, the statements that always run before it, and those that it removes.
    pub cuts: Vec<[String; 2]>,
}

impl Outline {
    /// The error says why the function cannot be cut, as the rest of a sentence that starts with "it".
    pub fn new(parsed: &Parsed, definition: &Definition) -> Result<Self, &'static str> {
        let unit = unit(&definition.node)?;
        if !parsed.is_sound(&span(&unit)) {
            return Err("has syntax that jlat cannot read");
        }
        let is_short = definition.body.kind() != Kind::BLOCK;
        let top: Vec<Node> =
            if is_short { vec![definition.body.clone()] } else { definition.body.children().collect() };
        let (first, last) = top.first().zip(top.last()).ok_or("has no statements")?;
        let labels = definition.body.descendants().filter(|node| macro_name(node).as_deref() == Some("@label"));
        let mut outline = Self {
            statements: Vec::new(),
            source: parsed.text.clone(),
            unit: span(&unit),
            body: span(first).start..span(last).end,
            is_short,
            labels: labels.map(|label| span(&label)).collect(),
        };
        outline.add_block(parsed, &top, None);
        Ok(outline)
    }

    fn add_block(&mut self, parsed: &Parsed, block: &[Node], parent: Option<usize>) {
        let block_bytes = span(&block[0]).start..span(&block[block.len() - 1]).end;
        for node in block {
            let (index, first_line) = (self.statements.len(), parsed.first_line(node));
            let mut inner = Vec::new();
            if parsed.last_line(node) > first_line {
                find_blocks(node, &mut inner);
            }
            let last_line = match inner.first().and_then(|block| block.first()) {
                Some(first_inside) => first_line.max(parsed.first_line(first_inside) - 1),
                None => parsed.last_line(node),
            };
            self.statements.push(Statement {
                lines: first_line..=last_line,
                depth: parent.map_or(0, |parent| self.statements[parent].depth + 1),
                parent,
                end: index,
                start_byte: span(node).start,
                block_bytes: block_bytes.clone(),
            });
            inner.iter().for_each(|block| self.add_block(parsed, block, Some(index)));
            self.statements[index].end = self.statements.len();
        }
    }

    /// The function with its first `kept` statements.
    pub fn variant(&self, kept: usize) -> Variant {
        let (mut body, mut cuts, mut copied) = (format!("{NEVER_RUN}; "), Vec::new(), self.body.start);
        for statement in &self.statements[kept..] {
            // One cut takes the rest of a block.
            if statement.start_byte < copied {
                continue;
            }
            let cut = statement.start_byte..statement.block_bytes.end;
            let outwards = std::iter::successors(Some(statement), |inner| Some(&self.statements[inner.parent?]));
            let before = outwards.flat_map(|open| [&self.source[open.block_bytes.start..open.start_byte], "\n"]);
            cuts.push([before.collect(), self.source[cut.clone()].to_owned()]);
            body += &format!("{}{CUT}({})", &self.source[copied..cut.start], cuts.len());
            for label in self.labels.iter().filter(|label| cut.contains(&label.start)) {
                body.extend(["; ", &self.source[label.clone()]]);
            }
            copied = cut.end;
        }
        body += &self.source[copied..self.body.end];
        Variant { definition: self.with_body(&body), cuts }
    }

    /// The function with a body that starts the trial.
    pub fn trap(&self) -> String {
        self.with_body(TRAP)
    }

    pub fn line(&self, line: u32) -> &str {
        self.source.lines().nth(line as usize - 1).unwrap_or_default().trim()
    }

    fn with_body(&self, body: &str) -> String {
        let (open, close) = if self.is_short { ("begin ", "\nend") } else { ("", "") };
        let (head, tail) = (self.unit.start..self.body.start, self.body.end..self.unit.end);
        [&self.source[head], open, body, close, &self.source[tail]].concat()
    }
}

/// The file's text with `@arrive` around the statement at `line`, where a trial starts. With no line, it goes last.
///
/// `None` if that statement did not parse.
pub fn mark_stop(parsed: &Parsed, line: Option<u32>) -> Option<String> {
    let marked = match line.and_then(|line| parsed.top_level_statement_at(line)) {
        // A module cannot stand in a block, so the mark goes after it. As a statement, it runs only its `__init__`.
        Some(node) if node.descendants().any(|inner| inner.kind() == Kind::MODULE_DEF) => {
            span(&node).end..span(&node).end
        }
        Some(node) => span(&node),
        None => parsed.text.len()..parsed.text.len(),
    };
    let gap = if marked.is_empty() { "\n" } else { "" };
    let edits = vec![Edit::insert(marked.start, format!("{gap}{ARRIVE}(begin ")), Edit::insert(marked.end, "\nend)")];
    apply(&parsed.text, edits).filter(|_| marked.is_empty() || parsed.is_sound(&marked))
}

/// The statements of each outermost block in `node`. Quoted code is data, and is left whole.
fn find_blocks(node: &Node, blocks: &mut Vec<Vec<Node>>) {
    match node.kind() {
        Kind::QUOTE_EXPR | Kind::QUOTE_SYM | Kind::INTERPOLATION | Kind::STRING_LITERAL => {}
        Kind::BLOCK => blocks.extend(node.first_child().map(|_| node.children().collect())),
        _ => node.children().for_each(|child| find_blocks(&child, blocks)),
    }
}

/// The definition with the macros on it, and with any loop, `let` or `@eval` whose variables it may use.
fn unit(definition: &Node) -> Result<Node, &'static str> {
    let (mut unit, mut is_adjacent) = (definition.clone(), true);
    for outer in definition.ancestors().skip(1).take_while(|outer| outer.kind() != Kind::MODULE_DEF) {
        match outer.kind() {
            Kind::QUOTE_EXPR | Kind::QUOTE_SYM => return Err("is built from a quoted expression at run time"),
            Kind::STRUCT_DEF => return Err("is an inner constructor, which cannot be defined again by itself"),
            Kind::DO_EXPR | Kind::ARROW_EXPR | Kind::FUNCTION_DEF | Kind::MACRO_DEF => return Err(MADE_BY_FUNCTION),
            _ if Definition::of(&outer).is_some() => return Err(MADE_BY_FUNCTION),
            Kind::FOR_EXPR | Kind::WHILE_EXPR | Kind::LET_EXPR => (unit, is_adjacent) = (outer, true),
            Kind::MACRO_CALL if is_adjacent || macro_name(&outer).as_deref() == Some("@eval") => unit = outer,
            Kind::ARG | Kind::ARG_LIST | Kind::PAREN_EXPR => {}
            _ => is_adjacent = false,
        }
    }
    Ok(unit)
}

const MADE_BY_FUNCTION: &str = "is defined by another function as that one runs";

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn outline(source: &str) -> Result<Outline, &'static str> {
        let parsed = Parsed::new(source).unwrap();
        Outline::new(&parsed, &parsed.definitions().find(|found| found.name == "f").unwrap())
    }

    fn variant(source: &str, kept: usize) -> String {
        outline(source).unwrap().variant(kept).definition.replace("Main.JlatBisect.", "")
    }

    const NESTED: &str = "x = 1\n\"doc\"\n@inline function f(a)\n  s = 0 # start\n  for i in a,\n      j in a\n    \
                          if i > j\n      s += i\n    else\n      s -= j\n    end\n    g(s)\n  end\n  h(s,\n    1)\nend\n";

    #[test]
    fn statements_come_in_source_order_with_their_own_lines() {
        for source in [NESTED.to_owned(), format!("\u{feff}{}", NESTED.replace('\n', "\r\n"))] {
            let statements = outline(&source).unwrap().statements;
            let found: Vec<_> = statements.into_iter().map(|found| (found.lines, found.depth, found.end)).collect();
            let (inside, last) = ([(7..=7, 1, 5), (8..=8, 2, 4), (10..=10, 2, 5), (12..=12, 1, 6)], (14..=15, 0, 7));
            assert_eq!(found, [&[(4..=4, 0, 1), (5..=6, 0, 6)], &inside[..], &[last]].concat());
        }
    }

    #[test]
    fn a_cut_takes_the_rest_of_every_open_block() {
        assert_eq!(variant(NESTED, 0), "@inline function f(a)\n  @never_run(); @cut(1)\nend");
        assert_eq!(
            variant(NESTED, 4),
            "@inline function f(a)\n  @never_run(); s = 0 # start\n  for i in a,\n      j in a\n    \
             if i > j\n      s += i\n    else\n      @cut(1)\n    end\n    @cut(2)\n  end\n  @cut(3)\nend"
        );
        let cuts = outline(NESTED).unwrap().variant(4).cuts;
        assert_eq!(cuts.iter().map(|[_, removed]| removed).collect::<Vec<_>>(), ["s -= j", "g(s)", "h(s,\n    1)"]);
        assert_eq!(cuts[0][0].trim(), "s = 0 # start");
    }

    #[test]
    fn short_forms_labels_and_loops_of_definitions_stay_valid() {
        assert_eq!(variant("f(x) = g(x) # why", 1), "f(x) = begin @never_run(); g(x)\nend");
        assert_eq!(
            variant("function f()\n@goto out\ng()\n@label out\nend", 1),
            "function f()\n@never_run(); @goto out\n@cut(1); @label out\nend"
        );
        assert_eq!(
            variant("module M\nif true\nfor T in Ts\n@eval f(::$T) = 1\nend\nend\nend", 0),
            "for T in Ts\n@eval f(::$T) = begin @never_run(); @cut(1)\nend\nend"
        );
    }

    #[test]
    fn a_function_that_cannot_be_defined_again_says_why() {
        let why = |source| outline(source).err().unwrap();
        assert!(why("macro m()\nquote f() = 1 end\nend").contains("quoted expression"));
        assert!(why("function g()\n@eval f() = 1\nend").contains("another function"));
        assert!(why("struct f\nf() = new()\nend").contains("inner constructor"));
        assert!(why("function f() end").contains("no statements"));
        assert!(why("function f()\ng(a b)\nend").contains("cannot read"));
    }

    #[test]
    fn a_trial_starts_at_the_statement_inside_a_module_or_else_after_it() {
        let source = "module M\nx = f(1,\n  2) # why\nend\ng() # last";
        let marked = |line| mark_stop(&Parsed::new(source).unwrap(), line).unwrap().replace("Main.JlatBisect.", "");
        assert_eq!(marked(Some(3)), "module M\n@arrive(begin x = f(1,\n  2)\nend) # why\nend\ng() # last");
        assert_eq!(marked(Some(1)), "module M\nx = f(1,\n  2) # why\nend\n@arrive(begin \nend)\ng() # last");
        assert_eq!(marked(None), format!("{source}\n@arrive(begin \nend)"));
    }

    #[test]
    fn a_function_made_by_a_closure_or_a_short_function_cannot_be_defined_again() {
        for source in ["foreach(xs) do x\n@eval f() = 1\nend", "g() = @eval f() = 1"] {
            assert_eq!(outline(source).err(), Some(MADE_BY_FUNCTION), "{source}");
        }
    }

    #[test]
    fn a_macro_around_other_statements_too_is_evaluated_again_only_if_it_is_eval() {
        let trap = |source| outline(source).unwrap().trap().replace(TRAP, "trap");
        assert_eq!(trap("@time begin\ng()\nfunction f() 1 end\nend"), "function f() trap end");
        assert_eq!(trap("@eval begin\ng()\nfunction f() 1 end\nend"), "@eval begin\ng()\nfunction f() trap end\nend");
        assert_eq!(trap("@inline(function f() 1 end)"), "@inline(function f() trap end)");
    }

    #[test]
    fn quoted_code_and_a_loop_on_one_line_are_never_cut_inside() {
        let found = outline("function f()\n  code = quote\n    g()\n  end\n  for i in a; g(); end\nend").unwrap();
        assert_eq!(found.statements.iter().map(|it| it.lines.clone()).collect::<Vec<_>>(), [2..=4, 5..=5]);
        assert_eq!(found.line(2), "code = quote");
    }
}
