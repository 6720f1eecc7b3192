//! What a rule may consult as it words a finding.

use super::knowledge::{Knowledge, Trouble};
use super::{Finding, Place};
use crate::analysis::clues::{Clues, Spot};
use crate::model::{INLINE_FILE, Location, Profile, TypeNameId};
use crate::syntax::{self, Call, Node};

pub struct Context<'a> {
    pub clues: &'a Clues<'a>,
    pub knowledge: Knowledge<'a>,
    pub program: Program,
}

/// What was profiled. The advice depends on it, since a cure for a script may not suit a test suite.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Script,
    /// Code from `-e` or from standard input, which has no file to cache.
    Inline,
    /// One `@jlat` expression in a running session.
    Expression,
    Tests,
    /// The precompilation of a package or of a project.
    Precompilation,
}

impl Program {
    pub fn of(profile: &Profile) -> Self {
        let script = &profile.run.script.replace('\\', "/");
        let package = script.strip_suffix(".jl").and_then(|path| path.rsplit_once("/src/")).map(|(_, name)| name);
        let is_module = |name: &str| profile.methods.iter().any(|method| profile[method.module] == *name);
        match script {
            _ if profile.is_expression && profile.test_sets.is_empty() => Self::Expression,
            _ if script.ends_with("Project.toml") || package.is_some_and(is_module) => Self::Precompilation,
            _ if !profile.test_sets.is_empty() || script.ends_with("/runtests.jl") => Self::Tests,
            _ if [INLINE_FILE, "stdin"].contains(&script.as_str()) => Self::Inline,
            _ => Self::Script,
        }
    }
}

impl Context<'_> {
    /// The user's call or macro call by one of these names that most likely made a value seen on these lines.
    ///
    /// Earlier entries of `names` are stronger signs, so they are preferred among the calls in one function.
    pub fn maker(&self, lines: &[Location], names: &[String]) -> Option<Spot> {
        let rank = |node: &Node| callee_name(node).and_then(|name| names.iter().position(|known| *known == name));
        let found = self.clues.code.origin(lines, |node| rank(node).is_some())?;
        let scope = self.clues.code.scope(found.location());
        let rivals = scope.iter().flat_map(|scope| scope.find_all(|node| rank(node).is_some()).collect::<Vec<_>>());
        let is_better = |rival: &Spot| rank(&rival.node) < rank(&found.node) && rival.location() <= found.location();
        let better = rivals
            .filter(is_better)
            .filter(|rival| takes_a_variable(&rival.node))
            .min_by_key(|rival| rank(&rival.node));
        Some(better.unwrap_or(found))
    }

    /// Takes the cure from what is known of a function that the finding's lines call. Returns whether one was found.
    pub fn cure_by_call(&self, finding: &mut Finding, trouble: Trouble) -> bool {
        let lines = finding.place.iter().chain(&finding.related).take(2);
        let statements = lines.filter_map(|place| self.clues.code.statement(place.location));
        let written = statements.flat_map(|spot| spot.find_all(|node| callee_name(node).is_some()).collect::<Vec<_>>());
        let mut names: Vec<String> = written.filter_map(|call| callee_name(&call.node)).collect();
        // Base's functions are on most lines, so they count only when the finding is about them.
        let by_line =
            self.knowledge.of_call(self.clues.profile, &names, trouble).filter(|(known, _)| known.package != "Base");
        names = vec![finding.function.clone()];
        let found = by_line.or_else(|| self.knowledge.of_call(self.clues.profile, &names, trouble));
        found.map(|(known, cure)| finding.take_cure(cure, known.source.as_deref())).is_some()
    }

    /// Whether a type belongs to an installed package or a standard library, and so cannot be edited.
    pub fn is_foreign(&self, head: TypeNameId) -> bool {
        let profile = self.clues.profile;
        !profile.is_users_type(head) && !["Base", "Core"].contains(&profile.package_of_type(head))
    }
}

impl Finding {
    /// Makes this the line to edit, and keeps the former one beside it.
    pub(super) fn move_to(&mut self, place: Option<Place>) {
        if place.is_some() {
            let former = std::mem::replace(&mut self.place, place);
            self.related.splice(0..0, former);
        }
    }

    pub(super) fn take_cure(&mut self, cure: &str, source: Option<&str>) {
        (self.help, self.cure, self.source) = (cure.to_owned(), None, source.map(str::to_owned));
    }
}

pub fn callee_name(node: &Node) -> Option<String> {
    Call::of(node).map(|call| call.name).or_else(|| syntax::macro_name(node))
}

/// Whether a call's arguments or type parameters name a variable. A call of literals gives the same type each time.
pub fn takes_a_variable(node: &Node) -> bool {
    Call::of(node).is_none_or(|call| {
        let parameters = call.callee.children().filter(|_| call.callee.kind() == syntax::Kind::CURLY_EXPR).skip(1);
        let mut given = parameters.chain(call.arguments).chain(call.keywords).flat_map(|given| given.descendants());
        given.any(|part| part.kind() == syntax::Kind::NAME)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Event;
    use crate::model::sketch::Sketch;

    #[test]
    fn the_kind_of_program_shows_in_what_was_run() {
        for (script, program) in [
            ("/app/Project.toml", Program::Precompilation),
            ("C:\\Grids\\src\\Grids.jl", Program::Precompilation),
            ("/app/src/main.jl", Program::Script),
            ("/Grids/test/runtests.jl", Program::Tests),
            (INLINE_FILE, Program::Inline),
            ("stdin", Program::Inline),
        ] {
            let mut sketch = Sketch::new("");
            sketch.method("Grids", "lookup", 1);
            let Event::Run(run) = &mut sketch.records[0] else { unreachable!() };
            run.script = script.into();
            assert_eq!(Program::of(&sketch.finish()), program, "{script}");
        }
        let mut sketch = Sketch::new("");
        sketch.add(Event::Expression);
        assert_eq!(Program::of(&sketch.finish()), Program::Expression);
    }
}
