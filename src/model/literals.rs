//! What the text stands for that a recorder wrote for a value in a type parameter.

/// How the recorders write the last parameter of every `Memory`, and so of every `IOBuffer` from Julia 1.11 on.
const MAIN_MEMORY: &str = "AddrSpace(0)";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LiteralKind<'a> {
    /// A value of one of Core's types, with the code that gives it back.
    Code(&'a str),
    /// The path of a module.
    Module,
    /// A value that was cut short, or an enum, a pointer or another primitive, whose text does not tell its type.
    Opaque,
}

impl<'a> LiteralKind<'a> {
    pub fn of(text: &'a str) -> Self {
        match text {
            MAIN_MEMORY => Self::Code("Core.CPU"),
            _ if is_number(text) || is_character(text) => Self::Code(text),
            _ if text.starts_with(['\'', '…']) || text.starts_with("0x") || text.ends_with(')') => Self::Opaque,
            _ => Self::Module,
        }
    }
}

/// Whether a character can stand in quotes unescaped. Julia's parser refuses unpaired changes of writing direction.
pub fn is_quotable(c: char) -> bool {
    !c.is_control() && !matches!(c, '"' | '\\' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_number(text: &str) -> bool {
    let call = |name: &str| text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')');
    // Julia would read any other count of digits as a wider type.
    let is_unsigned = |hex: &str| matches!(hex.len(), 2 | 4 | 8 | 16 | 32) && u128::from_str_radix(hex, 16).is_ok();
    matches!(text, "true" | "false")
        || is_float(text)
        || call("Float16").is_some_and(is_float)
        || text.strip_prefix("0x").is_some_and(is_unsigned)
        || ["Int8", "Int16", "Int32", "Int128"].into_iter().filter_map(call).any(|whole| whole.parse::<i128>().is_ok())
}

fn is_float(text: &str) -> bool {
    matches!(text.strip_prefix('-').unwrap_or(text), "Inf" | "NaN" | "Inf32" | "NaN32")
        || text.replacen('f', "e", 1).parse::<f64>().is_ok_and(f64::is_finite)
}

fn is_character(text: &str) -> bool {
    let Some(inner) = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) else { return false };
    match *inner.chars().collect::<Vec<_>>() {
        [only] => only == '"' || only != '\'' && is_quotable(only),
        ['\\', '\\' | '\''] => true,
        ['\\', _, ..] => inner.split('\\').skip(1).all(|code| code.chars().all(|c| c.is_ascii_alphanumeric())),
        _ => false,
    }
}
