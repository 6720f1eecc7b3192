//! Finds expressions in the user's files, starting from the lines that the measurements point at.

use std::cell::OnceCell;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::place::Place;
use crate::analysis::Analysis;
use crate::analysis::thresholds::MAX_FOLLOWED;
use crate::model::{Location, Method, NameId, Profile};
use crate::syntax::{self, Call, Definition, File, Kind, Node, Sources};

pub struct Code<'p> {
    profile: &'p Profile,
    sources: Sources<'p>,
    by_name: OnceCell<FxHashMap<String, Vec<Spot>>>,
    /// Where the methods that this run compiled are defined. Searches skip the rest, which made no values.
    compiled: FxHashSet<Location>,
    /// The user's files that belong to a package under development.
    in_packages: FxHashSet<NameId>,
}

/// An expression in one of the user's files.
#[derive(Clone)]
pub struct Spot {
    pub node: Node,
    file: File,
    /// The measured line from which the search for this expression began, if there was one.
    measured: Option<Location>,
}

impl Spot {
    /// Another node of the same file.
    pub fn at(&self, node: Node) -> Self {
        Self { node, ..self.clone() }
    }

    pub fn location(&self) -> Location {
        self.file.location(&self.node)
    }

    pub fn lines(&self) -> u32 {
        self.file.last_line(&self.node) + 1 - self.location().line
    }

    pub fn holds(&self, line: Location) -> bool {
        line.file == self.file.id && (self.location().line..=self.file.last_line(&self.node)).contains(&line.line)
    }

    /// A place that underlines the whole expression.
    pub fn place(&self, label: impl Into<String>) -> Place {
        let (location, span) = (self.location(), Some(syntax::span(&self.node)));
        Place { location, span, label: label.into(), is_searched: self.measured != Some(location) }
    }

    /// A place that underlines the expression's first line.
    pub fn opening(&self, label: impl Into<String>) -> Place {
        let (text, start) = (self.node.text(), syntax::span(&self.node).start);
        let first = text.find_char('\n').map_or(text.clone(), |end| text.slice(..end)).to_string();
        Place { span: Some(start..start + first.trim_end().len()), ..self.place(label) }
    }

    /// The matching expressions within this one, outer ones first. A definition's signature is not taken for a call.
    pub fn find_all(&self, test: impl Fn(&Node) -> bool) -> impl Iterator<Item = Self> {
        self.node.descendants().filter(move |node| test(node) && !is_signature(node)).map(|node| self.at(node))
    }

    pub fn find(&self, test: impl Fn(&Node) -> bool) -> Option<Self> {
        self.find_all(test).next()
    }
}

fn is_signature(node: &Node) -> bool {
    let mut around = node.ancestors().skip(1).take(4).filter_map(|outer| Definition::of(&outer));
    around.any(|definition| definition.signature.node == *node)
}

fn is_call_of(name: &str) -> impl Fn(&Node) -> bool {
    move |node| match node.kind() {
        Kind::BINARY_EXPR => syntax::operator(node).is_some_and(|operator| operator == name),
        _ => Call::of(node).is_some_and(|call| call.name == name),
    }
}

impl<'p> Code<'p> {
    pub fn new(analysis: &Analysis<'p>) -> Self {
        let profile = analysis.profile;
        let methods = analysis.methods.iter().filter_map(|cost| Some(profile[cost.method?].location));
        let compiled = methods.filter(|&line| profile.is_user_line(line)).collect();
        let file_of = |method: &Method| Some(method.location.file).filter(|&file| profile.source(file).is_some());
        let is_in_main = |method: &&Method| profile[method.module].split('.').next() == Some("Main");
        // A package's macro defines methods in `Main` too, and a script may evaluate code in a package.
        let mut in_packages: FxHashSet<NameId> =
            profile.methods.iter().filter(|method| !is_in_main(method)).filter_map(file_of).collect();
        in_packages.retain(|&file| profile[file] != profile.run.script);
        Self { profile, sources: Sources::new(profile), by_name: OnceCell::new(), compiled, in_packages }
    }

    /// Whether it is one of the user's files, and not in a package under development.
    pub fn is_script(&self, file: NameId) -> bool {
        self.profile.source(file).is_some() && !self.in_packages.contains(&file)
    }

    /// The root of each of the script's files, or `None` if any of them is too large to search.
    pub(super) fn script_files(&self) -> Option<Vec<Spot>> {
        self.profile.user_files().into_iter().filter(|&file| self.is_script(file)).map(|file| self.file(file)).collect()
    }

    /// Whether an expression is top-level code, or is in a function that this run compiled.
    pub(super) fn ran(&self, spot: &Spot) -> bool {
        let mut around = spot.node.ancestors().filter(|outer| Definition::of(outer).is_some()).peekable();
        around.peek().is_none() || around.any(|outer| self.compiled.contains(&spot.at(outer).location()))
    }

    fn file(&self, file: NameId) -> Option<Spot> {
        let file = self.sources.file(file)?;
        Some(Spot { node: file.root.clone(), file, measured: None })
    }

    fn file_from(&self, line: Location) -> Option<Spot> {
        Some(Spot { measured: Some(line), ..self.file(line.file)? })
    }

    /// The first match in the user's code that ran.
    pub fn anywhere(&self, test: impl Fn(&Node) -> bool) -> Option<Spot> {
        self.search(|_| true, test)
    }

    /// Like `anywhere`, also in functions that this run did not compile.
    pub fn anywhere_at_all(&self, test: impl Fn(&Node) -> bool) -> Option<Spot> {
        self.profile.user_files().into_iter().find_map(|file| self.file(file)?.find(&test))
    }

    fn search(&self, is_wanted: impl Fn(&Spot) -> bool, test: impl Fn(&Node) -> bool) -> Option<Spot> {
        let files = self.profile.user_files().into_iter().filter_map(|file| self.file(file));
        files.filter(is_wanted).find_map(|file| file.find_all(&test).find(|found| self.ran(found)))
    }

    pub fn statement(&self, line: Location) -> Option<Spot> {
        let root = self.file_from(line)?;
        root.file.statement_at(line.line).map(|node| root.at(node))
    }

    pub fn definition(&self, line: Location) -> Option<(Spot, Definition)> {
        let root = self.file_from(line)?;
        root.file.definition_at(line.line).map(|definition| (root.at(definition.node.clone()), definition))
    }

    /// The function, or else the top-level statement, that a line is in.
    pub fn scope(&self, line: Location) -> Option<Spot> {
        self.definition(line).map(|(spot, _)| spot).or_else(|| {
            let root = self.file_from(line)?;
            let is_container = |node: &Node| matches!(node.kind(), Kind::ROOT | Kind::MODULE_DEF | Kind::BLOCK);
            root.file.nodes_at(line.line).into_iter().find(|node| !is_container(node)).map(|node| root.at(node))
        })
    }

    /// A match that Julia would report on this line. Julia reports all of a long expression on its first line.
    pub fn on_line(&self, line: Location, test: impl Fn(&Node) -> bool) -> Option<Spot> {
        let statement = self.statement(line)?;
        let in_its_own_block = |found: &Spot| {
            let mut between = found.node.ancestors().take_while(|outer| *outer != statement.node);
            between.any(|outer| outer.kind() == Kind::BLOCK)
        };
        let found = statement.find_all(test).find(|found| found.location() == line || !in_its_own_block(found))?;
        Some(Spot { measured: Some(found.location()), ..found })
    }

    /// The scope itself, and then the user's definitions that it calls by name, directly or not, nearest first.
    pub fn reachable(&self, scope: Spot) -> Vec<Spot> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: FxHashMap<String, Vec<Spot>> = FxHashMap::default();
            for root in self.profile.user_files().into_iter().filter_map(|file| self.file(file)) {
                for found in root.file.definitions().filter(|found| self.ran(&root.at(found.node.clone()))) {
                    by_name.entry(found.name).or_default().push(root.at(found.node));
                }
            }
            by_name
        });
        let (mut found, mut pending, mut seen) = (Vec::new(), VecDeque::from([scope]), FxHashSet::default());
        while let Some(next) = pending.pop_front().filter(|_| found.len() < MAX_FOLLOWED) {
            let names = next.node.descendants().filter(|node| node.kind() == Kind::NAME).map(|name| name.to_string());
            let callees = names.filter_map(|name| by_name.get(&name).filter(|_| seen.insert(name)));
            pending.extend(callees.flatten().filter(|callee| callee.node != next.node).cloned());
            found.push(next);
        }
        found
    }

    /// The match that most likely made a value. `lines` is the call stack at which the value was seen, innermost first.
    ///
    /// If all the lines are in the script, the search does not go into packages under development.
    pub fn origin(&self, lines: &[Location], test: impl Fn(&Node) -> bool) -> Option<Spot> {
        let is_from_script = lines.iter().all(|line| self.is_script(line.file));
        let is_wanted = |spot: &Spot| !is_from_script || self.is_script(spot.file.id);
        let around = |&line: &Location| {
            let scope = self.scope(line)?;
            let before = || scope.find_all(&test).take_while(|found| found.location().line <= line.line).last();
            let called =
                || self.reachable(scope.clone()).into_iter().filter(is_wanted).find_map(|scope| scope.find(&test));
            self.on_line(line, &test).or_else(before).or_else(called)
        };
        lines.iter().find_map(around).or_else(|| self.search(is_wanted, &test))
    }

    pub(super) fn is_in_a_loop(&self, line: Location) -> bool {
        let maps = |node: &Node| Call::of(node).is_some_and(|call| ["map", "foreach"].contains(&call.name.as_str()));
        let repeats = |node: &Node| match node.kind() {
            Kind::FOR_EXPR | Kind::WHILE_EXPR | Kind::COMPREHENSION | Kind::GENERATOR => true,
            Kind::DO_EXPR => node.first_child().is_some_and(|call| maps(&call)),
            _ => maps(node),
        };
        self.sources.file(line.file).is_some_and(|file| file.nodes_at(line.line).iter().any(repeats))
    }

    /// The `struct` with this name.
    pub fn declaration(&self, name: &str) -> Option<Spot> {
        self.anywhere(|node| {
            node.kind() == Kind::STRUCT_DEF
                && node.descendants().find(|part| part.kind() == Kind::NAME).is_some_and(|first| first.text() == name)
        })
    }

    /// Underlines the signature that starts on a line, or else the start of its statement.
    pub fn header(&self, line: Location, label: impl Into<String>) -> Place {
        let signature = self.definition(line).map(|(spot, definition)| spot.at(definition.signature.node));
        match signature.filter(|spot| spot.location() == line).or_else(|| self.statement(line)) {
            Some(spot) => spot.opening(label),
            None => Place::line(line, label),
        }
    }

    pub fn call_on(&self, line: Location, callee: &str, label: impl Into<String>) -> Place {
        match self.on_line(line, is_call_of(callee)) {
            Some(call) => call.opening(label),
            None => self.header(line, label),
        }
    }

    /// Like `call_on`, anywhere in the line's function.
    pub fn call_within(&self, line: Location, callee: &str, label: impl Into<String>) -> Place {
        match self.scope(line).and_then(|scope| scope.find(is_call_of(callee))) {
            Some(call) => call.opening(label),
            None => self.header(line, label),
        }
    }
}
