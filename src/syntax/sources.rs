//! The user's files in a profile, each parsed when it is first asked for.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Definition, Node, Parsed, Struct};
use crate::model::{Location, MethodId, NameId, Profile};

pub struct Sources<'p> {
    pub profile: &'p Profile,
    parsed: RefCell<FxHashMap<NameId, Option<Rc<Parsed>>>>,
}

/// One of the user's files, with the text that ran.
#[derive(Clone)]
pub struct File {
    pub id: NameId,
    parsed: Rc<Parsed>,
}

impl<'p> Sources<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        Self { profile, parsed: RefCell::default() }
    }

    /// `None` if the file is not the user's, or is too large or too deeply nested to parse.
    pub fn file(&self, id: NameId) -> Option<File> {
        let parse = || Parsed::new(self.profile.source(id)?).map(Rc::new);
        Some(File { id, parsed: self.parsed.borrow_mut().entry(id).or_insert_with(parse).clone()? })
    }

    pub fn files(&self) -> impl Iterator<Item = File> {
        self.profile.user_files().into_iter().filter_map(|id| self.file(id))
    }

    /// Every node of every file, outer ones first.
    pub fn nodes(&self) -> impl Iterator<Item = (File, Node)> {
        self.files().flat_map(|file| file.root.descendants().map(move |node| (file.clone(), node)))
    }

    pub fn script(&self) -> Option<File> {
        self.file(self.profile.user_files().into_iter().find(|&id| self.profile[id] == self.profile.run.script)?)
    }

    /// `None` unless exactly one struct has this name.
    pub fn declaration(&self, name: &str) -> Option<(File, Struct)> {
        let structs = self.nodes().filter_map(|(file, node)| Some((file, Struct::of(&node)?)));
        let mut named = structs.filter(|(_, found)| found.name == name);
        named.next().filter(|_| named.next().is_none())
    }

    /// `None` if the method is not written out in one of the user's files.
    pub fn definition_of(&self, method: MethodId) -> Option<(File, Definition)> {
        let location = self.profile[method].location;
        let file = self.file(location.file)?;
        let definition = file.definition_of(location.line, &self.profile.function_name(method))?;
        Some((file, definition))
    }
}

impl File {
    pub fn location(&self, node: &Node) -> Location {
        Location { file: self.id, line: self.first_line(node) }
    }
}

impl Deref for File {
    type Target = Parsed;

    fn deref(&self) -> &Parsed {
        &self.parsed
    }
}
