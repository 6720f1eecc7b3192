//! The error that ended a script.

use serde::Serialize;

const MESSAGE_LINES: usize = 8;

#[derive(Debug, Clone, Serialize)]
pub struct ScriptError {
    /// The first lines, without Julia's prefixes and the stack trace.
    pub message: String,
    /// As Julia printed it.
    pub text: String,
}

impl ScriptError {
    pub fn new(text: &str) -> Self {
        let start = text.trim_start_matches("ERROR: ").trim_start_matches("LoadError: ");
        let lines = start.lines().take_while(|line| *line != "Stacktrace:").filter(|line| !line.trim().is_empty());
        Self { message: Vec::from_iter(lines.take(MESSAGE_LINES)).join("\n"), text: text.to_owned() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_message_is_what_precedes_the_stack_trace() {
        let text =
            "ERROR: LoadError: LoadError: no method f\n\nClosest:\n  f(::Int)\n\nStacktrace:\n [1] top-level scope";
        assert_eq!(ScriptError::new(text).message, "no method f\nClosest:\n  f(::Int)");
        assert_eq!(ScriptError::new(&"line\n".repeat(50)).message.lines().count(), MESSAGE_LINES);
    }
}
