//! Finds the definition in the source of a recorded method, from its line and its function's name.

use super::{Definition, Parsed};

impl Parsed {
    /// The definition of the method that Julia places on this line. `None` if it was not written out there.
    pub fn definition_of(&self, line: u32, function: &str) -> Option<Definition> {
        let has_head_here =
            |found: &Definition| (self.first_line(&found.node)..=self.last_line(&found.signature.node)).contains(&line);
        let mut found: Vec<_> = self.nodes_at(line).iter().filter_map(Definition::of).filter(has_head_here).collect();
        // A callable object or an interpolated name is written in another way than Julia names it.
        let named = found.iter().position(|found| found.name == function);
        let position = named.or_else(|| found.iter().position(|found| found.name.contains([':', '$'])))?;
        Some(found.swap_remove(position))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_is_matched_by_line_and_name() {
        let parsed = Parsed::new("f() = 1; g() = 2\n(m::Model)(x) = x\nfunction h()\n  @make k\nend\n").unwrap();
        let found = |line, function| parsed.definition_of(line, function).map(|found| found.node.to_string());
        assert_eq!(found(1, "g").as_deref(), Some("g() = 2"));
        assert_eq!(found(2, "(::Model)").as_deref(), Some("(m::Model)(x) = x"));
        assert_eq!([found(1, "k"), found(4, "h")], [None, None]);
        for entry_point in ["function (@main)(args) end", "(@main)(args) = 0"] {
            assert!(Parsed::new(entry_point).unwrap().definition_of(1, "main").is_some(), "{entry_point}");
        }
    }
}
