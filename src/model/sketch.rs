//! Hand-built profiles for tests. Times are given in milliseconds.

use rustc_hash::FxHashMap;

use super::*;
use crate::capture::reader::header;
use crate::capture::writer::Writer;

pub const SCRIPT: &str = "/app/main.jl";

#[derive(Default)]
pub struct Sketch {
    pub records: Vec<Event>,
    pub now: Nanos,
    /// Where the next spans run.
    pub place: Place,
    names: FxHashMap<String, NameId>,
    type_names: FxHashMap<(String, String), TypeNameId>,
    types: FxHashMap<Type, TypeId>,
    /// The position in `records` of each method.
    methods: Vec<usize>,
    named_methods: FxHashMap<(String, String, u32), MethodId>,
    instances: FxHashMap<(Option<MethodId>, TypeId), InstanceId>,
    instance_count: u32,
    frame_count: u32,
    span_count: u32,
    compile_time: Nanos,
    other_processes: Vec<Event>,
}

impl Sketch {
    /// A run of `SCRIPT`, which holds `source`, with the exact probes.
    pub fn new(source: &str) -> Self {
        use Probe::*;
        let probes = [InferenceEntries, Parsing, Imports, Definitions, Invalidations, TestSets, InferenceFrames]
            .into_iter()
            .chain([Generators, Llvm, Statements, Macros, Packages, Children])
            .map(|probe| ProbeState { probe, failure: None })
            .collect();
        let options = JuliaOptions { opt_level: 2, debug_level: 1, ..JuliaOptions::default() };
        let run =
            Run { script: SCRIPT.into(), working_dir: "/app".into(), julia_version: "1.12.5".into(), ..Run::default() };
        let records = vec![
            Event::Run(run),
            Event::Runtime(Runtime { at: 0, tier: Tier::Exact, probes, threads: 1, options, sample_interval: None }),
            Event::Source { path: SCRIPT.into(), text: source.into() },
        ];
        Self { records, ..Self::default() }
    }

    /// Another process, which starts at `start` and is ready after `startup`. `add_process` joins it to a run.
    pub fn child(start: u64, startup: u64) -> Self {
        let mut sketch = Self::new("");
        sketch.pass(start + startup);
        sketch.runtime().at = sketch.now;
        sketch.records[0] = Event::Process { start: start * MILLISECOND, kind: ProcessKind::Worker };
        sketch.records.truncate(2);
        sketch
    }

    pub fn add_process(&mut self, kind: ProcessKind, mut child: Self) {
        child.tick();
        let Event::Process { kind: its_kind, .. } = &mut child.records[0] else { unreachable!() };
        *its_kind = kind;
        self.other_processes.extend(child.records);
    }

    fn tick(&mut self) {
        self.add(Event::Tick {
            at: self.now,
            counters: Counters { compile: self.compile_time, ..Counters::default() },
        });
    }

    pub fn runtime(&mut self) -> &mut Runtime {
        let Event::Runtime(runtime) = &mut self.records[1] else { unreachable!() };
        runtime
    }

    pub fn add(&mut self, record: Event) {
        self.records.push(record);
    }

    pub fn name(&mut self, text: &str) -> NameId {
        let next = NameId(self.names.len() as u32);
        *self.names.entry(text.into()).or_insert_with(|| {
            self.records.push(Event::Name(text.into()));
            next
        })
    }

    /// A line of the script.
    pub fn line(&mut self, line: u32) -> Location {
        Location { file: self.name(SCRIPT), line }
    }

    pub fn add_type(&mut self, node: Type) -> TypeId {
        let next = TypeId(self.types.len() as u32);
        *self.types.entry(node.clone()).or_insert_with(|| {
            self.records.push(Event::Type(node));
            next
        })
    }

    /// `#f` names the type of a function, and `#1#2` that of a closure.
    pub fn type_name(&mut self, module: &str, name: &str) -> TypeNameId {
        let kind = match name.matches('#').count() {
            0 => TypeKind::Struct,
            1 => TypeKind::Function,
            _ => TypeKind::Closure,
        };
        let record = TypeName { name: self.name(name), module: self.name(module), kind, exported: true };
        let next = TypeNameId(self.type_names.len() as u32);
        *self.type_names.entry((module.into(), name.into())).or_insert_with(|| {
            self.records.push(Event::TypeName(record));
            next
        })
    }

    pub fn data(&mut self, module: &str, name: &str, parameters: &[TypeId]) -> TypeId {
        let (concrete, name) = (name != "Any", self.type_name(module, name));
        self.add_type(Type::Data { name, parameters: parameters.into(), concrete })
    }

    pub fn core(&mut self, name: &str, parameters: &[TypeId]) -> TypeId {
        self.data("Core", name, parameters)
    }

    pub fn user_type(&mut self, name: &str, parameters: &[TypeId]) -> TypeId {
        self.data("Main", name, parameters)
    }

    pub fn int(&mut self, value: i64) -> TypeId {
        self.add_type(Type::Int(value))
    }

    pub fn tuple(&mut self, elements: &[TypeId]) -> TypeId {
        self.core("Tuple", elements)
    }

    pub fn named_tuple(&mut self, keys: &[&str], value: TypeId) -> TypeId {
        let fields = keys.iter().map(|key| Type::Symbol(self.name(key))).collect::<Vec<_>>();
        let fields = fields.into_iter().map(|key| self.add_type(key)).collect();
        let symbol = self.core("Symbol", &[]);
        let of = self.tuple(&vec![symbol; keys.len()]);
        let parameters = [self.add_type(Type::Composite { of, fields }), self.tuple(&vec![value; keys.len()])];
        self.core("NamedTuple", &parameters)
    }

    /// The method of `module` at that line. `Main`'s are in the script. Its arguments are `a`, `b` and `c`.
    pub fn method(&mut self, module: &str, name: &str, line: u32) -> MethodId {
        let key = (module.into(), name.into(), line);
        let method = self.named_methods.get(&key).copied().unwrap_or_else(|| self.new_method(module, name, line));
        *self.named_methods.entry(key).or_insert(method)
    }

    /// Like `method`, but a fresh one each time, as a redefinition makes.
    pub fn new_method(&mut self, module: &str, name: &str, line: u32) -> MethodId {
        let file = if module == "Main" { SCRIPT.to_owned() } else { format!("{}.jl", module.to_lowercase()) };
        let callee = self.data(module, &format!("#{name}"), &[]);
        let method = Method {
            name: self.name(name),
            module: self.name(module),
            location: Location { file: self.name(&file), line },
            signature: self.tuple(&[callee]),
            function: self.type_name(module, &format!("#{name}")),
            role: Role::Plain,
            arguments: ["a", "b", "c"].map(|name| self.name(name)).into(),
            vararg: false,
            nospecialize: 0,
            forced_inline: false,
            generated: false,
            in_image: module != "Main",
        };
        self.methods.push(self.records.len());
        self.add(Event::Method(method));
        MethodId(self.methods.len() as u32 - 1)
    }

    pub fn edit(&mut self, method: MethodId) -> &mut Method {
        let Event::Method(method) = &mut self.records[self.methods[method.0 as usize]] else { unreachable!() };
        method
    }

    pub fn instance(&mut self, method: MethodId, arguments: &[TypeId]) -> InstanceId {
        let name = self.edit(method).function;
        let callee = self.add_type(Type::Data { name, parameters: Vec::new(), concrete: true });
        let key = (Some(method), self.tuple(&[&[callee], arguments].concat()));
        let instance = self.instances.get(&key).copied().unwrap_or_else(|| self.new_instance(key.0, key.1));
        *self.instances.entry(key).or_insert(instance)
    }

    /// An instance of the script's function `name`, which is defined at `line`.
    pub fn call(&mut self, name: &str, line: u32, arguments: &[TypeId]) -> InstanceId {
        let method = self.method("Main", name, line);
        self.instance(method, arguments)
    }

    pub fn base_call(&mut self, name: &str, arguments: &[TypeId]) -> InstanceId {
        let method = self.method("Base", name, 1);
        self.instance(method, arguments)
    }

    pub fn top_level(&mut self) -> InstanceId {
        let signature = self.tuple(&[]);
        self.new_instance(None, signature)
    }

    fn new_instance(&mut self, method: Option<MethodId>, signature: TypeId) -> InstanceId {
        self.add(Event::Instance { method, signature, in_image: false });
        self.instance_count += 1;
        InstanceId(self.instance_count - 1)
    }

    pub fn size(&mut self, instance: InstanceId, measure: Measure, value: u64) {
        self.add(Event::Size { instance, measure, value });
    }

    /// Frames in the script, outermost first. One named `...` is a splat.
    pub fn stack(&mut self, frames: &[(&str, u32)]) -> Option<StackId> {
        frames.iter().fold(None, |caller, &(function, line)| {
            let kind = if function == "..." { FrameKind::Splat } else { FrameKind::Julia };
            let location = (kind == FrameKind::Julia).then(|| self.line(line));
            let frame = Frame { function: self.name(function), location, instance: None, kind };
            self.add(Event::Frame(frame));
            self.add(Event::Stack(Stack { frame: FrameId(self.frame_count), caller }));
            self.frame_count += 1;
            Some(StackId(self.frame_count - 1))
        })
    }

    pub fn pass(&mut self, milliseconds: u64) {
        self.now += milliseconds * MILLISECOND;
    }

    pub fn begin(&mut self, activity: Activity, stack: Option<StackId>) -> SpanId {
        self.add(Event::Begin { at: self.now, place: self.place, activity, stack });
        self.span_count += 1;
        SpanId(self.span_count - 1)
    }

    pub fn end(&mut self, span: SpanId) {
        self.end_sized(span, None);
    }

    pub fn end_sized(&mut self, span: SpanId, size: Option<u32>) {
        self.add(Event::End { at: self.now, span, size });
    }

    pub fn span(&mut self, activity: Activity, milliseconds: u64) {
        let span = self.begin(activity, None);
        self.pass(milliseconds);
        self.end(span);
    }

    pub fn statement(&mut self, line: u32) -> SpanId {
        let location = self.line(line);
        self.begin(Activity::Statement(location), None)
    }

    /// One entry into the compiler. Each instance calls the next, and has its times in inference and in LLVM.
    pub fn compile(&mut self, frames: &[(&str, u32)], chain: &[(InstanceId, u64, u64)]) {
        let (stack, root, returns) = (self.stack(frames), chain[0].0, self.core("Nothing", &[]));
        let start = self.now;
        let entry = self.begin(Activity::InferenceEntry(root), stack);
        for &(instance, inference, _) in chain {
            self.begin(Activity::Infer(instance), None);
            self.pass(inference);
            self.add(Event::Inferred { instance, returns });
        }
        self.end(entry);
        let jit = self.begin(Activity::Jit(root), stack);
        for &(instance, _, llvm) in chain.iter().filter(|(_, _, llvm)| *llvm > 0) {
            self.span(Activity::LlvmOptimize(Some(instance)), llvm);
        }
        self.end(jit);
        self.compile_time += self.now - start;
    }

    pub fn finish(self) -> Profile {
        let outcome = Outcome { at: self.now, status: Status::Ok, exit_code: 0, cut_at: None };
        self.finish_with(Some(outcome))
    }

    pub fn finish_with(self, outcome: Option<Outcome>) -> Profile {
        Profile::read(self.into_bytes(outcome).as_slice()).unwrap()
    }

    /// The capture as it would be on disk.
    pub fn into_bytes(mut self, outcome: Option<Outcome>) -> Vec<u8> {
        self.tick();
        self.records.append(&mut self.other_processes);
        self.records.extend(outcome.map(Event::Outcome));
        let mut bytes = header();
        let mut writer = Writer::new(&mut bytes);
        self.records.iter().try_for_each(|record| writer.append(record)).and_then(|()| writer.flush()).unwrap();
        bytes
    }
}
