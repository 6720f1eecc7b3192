//! The texts and colours that the page's rows share, and refer to by index.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::analysis::call_tree::Label;
use crate::analysis::functions::FunctionCost;
use crate::model::{Activity, InstanceId, Location, MethodId, Profile, TypeNameId};
use crate::views::flamegraph::labels::{Labels, MAX_WIDTH};
use crate::views::flamegraph::palette::Paint;
use crate::views::format::fit;

#[derive(Default, Serialize)]
pub struct LabelRow {
    text: String,
    /// The source text, if the label is of a line. It is apart from `text` so that a search does not match it.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// The index of its function in the table of functions.
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    /// Whether the place is a line that led to work, rather than a definition.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_line: bool,
}

pub struct Lexicon<'p> {
    pub labels: Vec<LabelRow>,
    pub paints: Vec<Paint>,
    pub texts: Labels<'p>,
    profile: &'p Profile,
    indices: FxHashMap<Label, usize>,
    functions: FxHashMap<Option<TypeNameId>, usize>,
}

impl<'p> Lexicon<'p> {
    pub fn new(profile: &'p Profile, functions: &[FunctionCost]) -> Self {
        Self {
            labels: Vec::new(),
            paints: Vec::new(),
            profile,
            texts: Labels::new(profile),
            indices: FxHashMap::default(),
            functions: functions.iter().map(|cost| cost.function).zip(0..).collect(),
        }
    }

    pub fn label(&mut self, label: Label) -> usize {
        if let Some(&index) = self.indices.get(&label) {
            return index;
        }
        let profile = self.profile;
        let of_method = |method: Option<MethodId>| (self.function(method), method.map(|it| profile[it].location));
        let (function, location): (_, Option<Location>) = match label {
            Label::Line(line) => (None, line),
            Label::Instance(instance) => of_method(profile[instance].method),
            Label::Method(method) => of_method(method),
            Label::Work(Activity::Macro { method, .. }) => of_method(Some(method)),
            Label::Sampled(frame) => (None, profile[frame].location),
            _ => (None, None),
        };
        self.labels.push(LabelRow {
            text: self.texts.name(label),
            source: self.texts.source(label),
            function,
            file: location.map(|location| profile[location.file].to_owned()),
            line: location.map(|location| location.line),
            is_line: matches!(label, Label::Line(Some(_))),
        });
        *self.indices.entry(label).or_insert(self.labels.len() - 1)
    }

    pub fn line(&mut self, line: Option<Location>) -> Option<usize> {
        line.map(|_| self.label(Label::Line(line)))
    }

    /// Adds a label that links to nothing, and returns its index.
    pub fn text(&mut self, text: &str) -> usize {
        self.labels.push(LabelRow { text: fit(text, MAX_WIDTH), ..LabelRow::default() });
        self.labels.len() - 1
    }

    pub fn paint(&mut self, paint: Paint) -> usize {
        self.paints.iter().position(|&known| known == paint).unwrap_or_else(|| {
            self.paints.push(paint);
            self.paints.len() - 1
        })
    }

    /// The index of a method's function in the table of functions. A `method` of `None` stands for top-level code.
    pub fn function(&self, method: Option<MethodId>) -> Option<usize> {
        self.functions.get(&method.map(|method| self.profile[method].function)).copied()
    }

    pub fn function_of(&self, instance: InstanceId) -> Option<usize> {
        self.function(self.profile[instance].method)
    }
}
