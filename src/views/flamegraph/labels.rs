//! Names the frames of a flamegraph and the spans of a timeline. The names are not escaped.

use rustc_hash::FxHashMap;

use super::palette::Paint;
use crate::analysis::call_tree::Label;
use crate::analysis::file_names::FileNames;
use crate::analysis::tracks::SpanSubject;
use crate::model::{Activity, ChildKind, INLINE_FILE, NameId, Profile, TOP_LEVEL};
use crate::views::format::{fit, plural};
use crate::views::report::line_ranges;

/// A name is cut to this many columns.
pub const MAX_WIDTH: usize = 200;
const SIGNATURE_WIDTH: usize = 120;
const SOURCE_WIDTH: usize = 80;

pub struct Labels<'p> {
    profile: &'p Profile,
    pub files: FileNames<'p>,
    lines: FxHashMap<NameId, Vec<&'p str>>,
}

impl<'p> Labels<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        Self { profile, files: FileNames::new(profile), lines: FxHashMap::default() }
    }

    /// A label's name, followed by two spaces and the source text if it stands for a line.
    pub fn text(&mut self, label: Label) -> String {
        let name = self.name(label);
        self.source(label).map(|source| format!("{name}  {source}")).unwrap_or(name)
    }

    pub fn name(&self, label: Label) -> String {
        let profile = self.profile;
        let text = match label {
            Label::All => "all".to_owned(),
            Label::Line(None) => "outside your code".to_owned(),
            Label::Line(Some(line)) => self.files.place(line),
            Label::Instance(instance) => return profile.show_signature(instance, SIGNATURE_WIDTH),
            Label::Method(None) => TOP_LEVEL.to_owned(),
            Label::Method(Some(method)) => {
                let (name, location) = (profile.function_name(method), profile[method].location);
                let place = self.files.place(location);
                // A closure's name ends with its place already, so the place is not added twice.
                match name.strip_suffix(&profile.brief_location(location)) {
                    Some(start) => format!("{start}{place}"),
                    None => format!("{name} {place}"),
                }
            }
            Label::Work(activity) => self.work(activity),
            Label::Phase(phase) => phase.description().to_owned(),
            Label::Sampled(frame) => {
                let (function, location) = (&profile[profile[frame].function], profile[frame].location);
                match location.filter(|&location| profile.is_user_line(location)) {
                    Some(line) => format!("{function} {}", self.files.place(line)),
                    None => function.to_owned(),
                }
            }
            Label::Deeper => "deeper frames".to_owned(),
            Label::Folded(count) => plural(count as usize, "smaller frame"),
        };
        fit(&text, MAX_WIDTH)
    }

    /// The source text, if the label stands for a line.
    pub fn source(&mut self, label: Label) -> Option<String> {
        let Label::Line(Some(location)) = label else { return None };
        let source = self.profile.source(location.file)?;
        let split = || line_ranges(source).map(|line| source[line].trim()).collect();
        let lines = self.lines.entry(location.file).or_insert_with(split);
        let text = lines.get((location.line as usize).wrapping_sub(1)).filter(|text| !text.is_empty())?;
        Some(fit(text, SOURCE_WIDTH))
    }

    /// `sum (inference)`, `using Dates` or the name of a test set.
    pub fn span(&self, subject: SpanSubject) -> String {
        let profile = self.profile;
        match subject {
            SpanSubject::Node(node) => {
                let (node, name) = (&profile[node], self.work(profile[node].activity));
                if node.phase.is_compile() { format!("{name} ({})", Paint::of_span(node.phase).name) } else { name }
            }
            SpanSubject::Folded { count, phase, .. } => {
                format!("{}, mostly {}", plural(count as usize, "short span"), phase.description())
            }
            SpanSubject::TestSet { index, .. } => profile.test_sets[index].name.clone(),
            SpanSubject::Child(index) => match profile.children[index].kind {
                ChildKind::Precompile { package } => self.work(Activity::Precompile { package }),
                ChildKind::Julia if profile.processes.len() == 1 => "julia (not profiled)".to_owned(),
                ChildKind::Julia => "julia".to_owned(),
            },
        }
    }

    fn work(&self, activity: Activity) -> String {
        use Activity::*;
        let profile = self.profile;
        match activity {
            Session | Startup => "start-up".to_owned(),
            // `jlat test` starts the suite from a line of its own, as `Pkg.test` does.
            Statement(line) if profile[line.file] == *INLINE_FILE && !profile.is_user_line(line) => {
                "julia -e".to_owned()
            }
            Statement(location) => self.files.place(location),
            Eval => "eval".to_owned(),
            Parse { file } => format!("parse {}", self.files.of(file)),
            Lower { .. } => "lowering".to_owned(),
            Macro { method, .. } => profile.function_name(method),
            Import { package } => format!("using {}", &profile[package]),
            LoadImage { package } => format!("load {}", &profile[package]),
            Precompile { package } => format!("precompile {}", &profile[package]),
            Init { module } => format!("{}.__init__", &profile[module]),
            InferenceEntry(instance) | Infer(instance) | Optimize(instance) | Generate(instance) | Jit(instance) => {
                profile.instance_name(instance)
            }
            Emit(instance) | LlvmOptimize(Some(instance)) | Native(Some(instance)) => profile.instance_name(instance),
            LlvmOptimize(None) | Native(None) => "LLVM".to_owned(),
            Collect => "garbage collection".to_owned(),
            Probe => "jlat's probes".to_owned(),
        }
    }
}
