//! Rewrites that stop a huge literal from being compiled as code.

use super::candidate::Candidate;
use super::edit::{Edit, apply_within};
use super::layout::{above, fresh_global, fresh_name, indent_of, reindented};
use super::signature::is_local;
use crate::syntax::{Definition, File, Kind, Node, Sources, Token, is_field_access, items, variables};

/// An element with its numbers and strings taken out.
struct Row {
    /// The tokens without white space. Each value is `None`, and so is a `+` or `-` before one.
    shape: Vec<Option<String>>,
    values: Vec<Value>,
}

struct Value {
    node: Node,
    /// The `+` or `-` before the value, if the value is the last term of a sum.
    sign: Option<Token>,
}

/// Turns a vector whose elements differ only in numbers and strings into a comprehension over rows of those values.
pub fn as_comprehension(file: &File, literal: &Node) -> Option<Candidate> {
    let list = match literal.kind() {
        Kind::VECT_EXPR => literal.clone(),
        Kind::INDEX_EXPR => literal.last_child()?,
        _ => return None,
    };
    let elements = items(&list);
    let rows: Vec<Row> = elements.iter().map(row_of).collect();
    let (model, first) = elements.first().zip(rows.first())?;
    if model.kind() == Kind::LITERAL || rows.iter().any(|row| row.shape != first.shape) {
        return None;
    }
    let (mut template, mut names, mut columns) = (Vec::new(), Vec::new(), Vec::new());
    for (index, value) in first.values.iter().enumerate() {
        let column: Vec<&Value> = rows.iter().map(|row| &row.values[index]).collect();
        let signs_differ = column.iter().any(|other| other.is_subtracted() != value.is_subtracted());
        if !signs_differ && column.iter().all(|other| other.node.text() == value.node.text()) {
            continue;
        }
        // A vector would promote integers among floats.
        if column.iter().any(|other| other.kind() != value.kind()) {
            return None;
        }
        let name = fresh_name(
            &char::from(b'a' + u8::try_from(names.len()).ok().filter(|&n| n < 26)?).to_string(),
            std::slice::from_ref(model),
        );
        template.push(Edit::replace(&value.node, &name));
        template.extend(
            value
                .sign
                .iter()
                .filter(|_| signs_differ)
                .map(|sign| Edit { range: sign.text_range().into(), text: "+".into() }),
        );
        let minus = |value: &Value| if signs_differ && value.is_subtracted() { "-" } else { "" };
        columns.push(column.iter().map(|value| format!("{}{}", minus(value), value.node)).collect::<Vec<_>>());
        names.push(name);
    }
    let grouped =
        |parts: Vec<&str>| if parts.len() == 1 { parts[0].to_owned() } else { format!("({})", parts.join(", ")) };
    let code = apply_within(model, template).filter(|_| !names.is_empty())?;

    // Closures from one place have one type, and a vector of that type would take no other function.
    let element_type =
        if literal.kind() == Kind::VECT_EXPR && model.kind() == Kind::ARROW_EXPR { "Function" } else { "" };
    let head = format!("{element_type}[{code} for {} in ", grouped(names.iter().map(String::as_str).collect()));
    let row = |(at, element): (usize, &Node)| {
        Edit::replace(element, grouped(columns.iter().map(|it| it[at].as_str()).collect()))
    };
    let summary = format!("write the code of these {} elements once, over a table of what differs", elements.len());
    let caveat = "the numbers are no longer constants to the compiler, which may round a power otherwise";
    let edits = Edit::wrap(&list, &head, "]").into_iter().chain(elements.iter().enumerate().map(row));
    Some(Candidate::new(file, literal, summary, caveat).with(file, edits))
}

impl Value {
    fn is_subtracted(&self) -> bool {
        self.sign.as_ref().is_some_and(|sign| sign.text() == "-")
    }

    fn kind(&self) -> Option<Kind> {
        self.node.last_token().map(|token| token.kind())
    }
}

fn row_of(element: &Node) -> Row {
    let values: Vec<Value> =
        element.descendants().filter(is_value).map(|node| Value { sign: sign_before(&node), node }).collect();
    let tokens = element.descendants_with_tokens().filter_map(|part| part.into_token());
    let mut shape = Vec::new();
    for token in tokens.filter(|token| !matches!(token.kind(), Kind::WHITESPACE | Kind::NEWLINE)) {
        match token.parent().filter(is_value) {
            Some(value) => shape.extend((value.first_token() == Some(token)).then_some(None)),
            None if values.iter().any(|value| value.sign.as_ref() == Some(&token)) => shape.push(None),
            None => shape.push(Some(token.to_string())),
        }
    }
    Row { shape, values }
}

/// A number or a plain string, in a place where a variable means the same.
fn is_value(node: &Node) -> bool {
    let is_plain = match node.kind() {
        Kind::LITERAL => node.parent().is_some_and(|outer| outer.kind() != Kind::JUXTAPOSE_EXPR),
        Kind::STRING_LITERAL => node.first_child().is_none() && node.text().char_at(0.into()) == Some('"'),
        _ => false,
    };
    let reads_syntax =
        |outer: Node| matches!(outer.kind(), Kind::MACRO_CALL | Kind::QUOTE_SYM | Kind::QUOTE_EXPR | Kind::CURLY_EXPR);
    is_plain && !node.ancestors().any(reads_syntax)
}

/// `x - 2.5` is exactly `x + -2.5`, so elements that differ in such a sign have one shape.
fn sign_before(number: &Node) -> Option<Token> {
    let first = number.first_token().filter(|first| matches!(first.kind(), Kind::INTEGER | Kind::FLOAT))?;
    let sign = std::iter::successors(first.prev_token(), Token::prev_token).find(|it| it.kind() != Kind::WHITESPACE)?;
    let is_a_term = sign.parent() == number.parent() && number.parent()?.kind() == Kind::BINARY_EXPR;
    (is_a_term && matches!(sign.text(), "+" | "-")).then_some(sign)
}

/// Moves the literal to a constant at top level, where Julia interprets it and compiles nothing.
/// The function gets a copy, since its caller may change what it returns.
pub fn as_constant(sources: &Sources, file: &File, literal: &Node) -> Option<Candidate> {
    let function = literal.ancestors().filter_map(|outer| Definition::of(&outer)).last()?;
    let mut names: Vec<Token> = variables(literal).collect();
    names.sort_by(|a, b| a.text().cmp(b.text()));
    names.dedup_by(|a, b| a.text() == b.text());
    // A constructor gives the same each time. Any other call might read the clock or draw a number.
    let is_type_or_constant =
        |name: &str| name.starts_with(char::is_uppercase) || ["nothing", "missing"].contains(&name);
    let assigned: Vec<String> = sources.nodes().filter_map(|(_, node)| assigned_variable(&node)).collect();
    let is_fixed =
        |name: &str| is_type_or_constant(name) && !is_local(literal, name) && assigned.iter().all(|it| it != name);
    let mut qualified = literal.descendants().filter(is_field_access).filter_map(|access| access.last_token());
    if !names.iter().all(|name| is_fixed(name.text()))
        || !qualified.all(|name| is_type_or_constant(name.text()))
        || literal.descendants().any(|node| node.kind() == Kind::MACRO_CALL)
    {
        return None;
    }
    let stem: String = function.name.chars().filter(|&c| c.is_alphanumeric() || c == '_').collect();
    let name = fresh_global(&format!("{}_DATA", stem.to_uppercase()), sources);
    let moved = reindented(literal, indent_of(file, literal), indent_of(file, &function.node));
    let edits = [
        above(file, literal, &format!("const {name} = {moved}"))?,
        Edit::replace(literal, format!("deepcopy({name})")),
    ];
    let summary = format!("move the literal out of `{}`, into a constant", function.name);
    Some(
        Candidate::new(file, literal, summary, "its constructors now run once, when the file is loaded")
            .with(file, edits),
    )
}

/// The `x` of `x = 1` or `x += 1`, unless that declares a constant.
fn assigned_variable(node: &Node) -> Option<String> {
    let is_constant = node.parent().is_some_and(|outer| outer.kind() == Kind::CONST_STMT);
    (node.kind() == Kind::ASSIGNMENT_EXPR && !is_constant).then(|| Some(node.first_child()?.to_string()))?
}

#[cfg(test)]
mod tests {
    use crate::rewrite::testing::rewritten_at;

    fn comprehension(literal: &str) -> Vec<String> {
        rewritten_at(&format!("t = {literal}"), literal, |_, file, node| super::as_comprehension(file, node))
    }

    #[test]
    fn closures_of_one_shape_become_rows_of_numbers() {
        assert_eq!(
            comprehension("[\n  a -> 0.5 * a^2 + 1.0, # first\n  a -> -1.5 * a^2 - 2.0,\n]"),
            ["t = Function[a -> a2 * a^2 + b for (a2, b) in [\n  (0.5, 1.0), # first\n  (-1.5, -2.0),\n]]"]
        );
        assert_eq!(
            comprehension("Any[P(\"x\", n - 1), P(\"y\", n - 1)]"),
            ["t = Any[P(a, n - 1) for a in [\"x\", \"y\"]]"]
        );
    }

    #[test]
    fn other_shapes_and_mixed_kinds_of_number_rule_it_out() {
        for literal in
            ["[x -> x + 1, x -> x * 2]", "[f(1), f(2.0)]", "[x -> 2x, x -> 3x]", "[1, 2]", "[f(r\"a\"), f(r\"b\")]"]
        {
            assert_eq!(comprehension(literal), [""; 0], "{literal}");
        }
    }

    #[test]
    fn a_literal_of_constants_moves_above_its_function() {
        let hoisted = |source| rewritten_at(source, "Dict(", super::as_constant);
        assert_eq!(
            hoisted("x = 1\n# Rates.\nfunction rates()\n    return Dict(\n        1 => Rate(2),\n    )\nend"),
            [
                "x = 1\nconst RATES_DATA = Dict(\n    1 => Rate(2),\n)\n\n# Rates.\nfunction rates()\n    return deepcopy(RATES_DATA)\nend"
            ]
        );
        for source in [
            "f(n) = Dict(1 => n)",
            "f() = Dict(1 => rand())",
            "f(N) = Dict(1 => N)",
            "t = Dict(1 => 2)",
            "f() = Dict(1 => Base.time_ns())",
            "f() = Dict(1 => @draw)",
            "N = 1\nf() = Dict(1 => N)",
        ] {
            assert_eq!(hoisted(source), [""; 0], "{source}");
        }
    }

    #[test]
    fn elements_that_differ_in_a_name_or_in_the_sign_of_a_product_have_no_one_shape() {
        for literal in ["[f(x + 1), g(x + 2)]", "[x -> x + 1 * y, x -> x - 2 * y]"] {
            assert_eq!(comprehension(literal), [""; 0], "{literal}");
        }
    }

    #[test]
    fn only_an_untyped_vector_of_closures_becomes_a_vector_of_functions() {
        assert_eq!(comprehension("[f(1), f(2)]"), ["t = [f(a) for a in [1, 2]]"]);
        assert_eq!(comprehension("Any[x -> 1, x -> 2]"), ["t = Any[x -> a for a in [1, 2]]"]);
    }

    #[test]
    fn a_literal_that_uses_no_argument_moves_under_a_valid_name() {
        assert_eq!(
            rewritten_at("add_rates!(d) = merge!(d, Dict(1 => 2))", "Dict(", super::as_constant),
            ["const ADD_RATES_DATA = Dict(1 => 2)\n\nadd_rates!(d) = merge!(d, deepcopy(ADD_RATES_DATA))"]
        );
    }
}
