//! Writes a large profile that is shaped like a real one, without running Julia.
//!
//! Each call into the compiler infers a tree of instances and then makes code for some of them. The numbers of
//! methods, types and source lines grow with the number of instances. A quarter of the calls are splats of growing
//! length, so the rules have something to find. It is streamed, because a child's peak memory starts at its parent's.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::capture::reader::header;
use crate::capture::record::*;
use crate::capture::writer::Writer;

const SCRIPT: &str = "/generated/main.jl";
const INSTANCES_PER_CALL: u32 = 10;
const INSTANCES_PER_METHOD: u32 = 20;
const INSTANCES_PER_LINE: u32 = 200;
const MICROSECOND: Nanos = 1000;

/// Returns the compile time in seconds. Editions differ in their times, their callees and where their lines are.
pub fn generate(path: &Path, instances: u32, edition: u32) -> io::Result<f64> {
    let mut file = File::create(path)?;
    file.write_all(&header())?;
    let mut out = Generator {
        writer: Writer::new(file),
        random: fastrand::Rng::with_seed(edition.into()),
        now: 0,
        ids: Ids::default(),
    };
    let lines = instances.div_ceil(INSTANCES_PER_LINE);
    let program = out.start(lines, instances / INSTANCES_PER_METHOD, edition)?;
    let calls = instances / INSTANCES_PER_CALL;
    for call in 0..calls {
        out.call(&program, call, (u64::from(call) * u64::from(lines) / u64::from(calls)) as usize)?;
    }
    let (at, counters) = (out.now, Counters { compile: out.now, ..Counters::default() });
    out.write(Record::Tick { at, counters })?;
    out.write(Record::Outcome(Outcome { at, status: Status::Ok, exit_code: 0, cut_at: None }))?;
    out.writer.flush()?;
    Ok(at as f64 / 1e9)
}

/// The next id of each kind.
#[derive(Default)]
struct Ids {
    name: u32,
    type_name: u32,
    of_type: u32,
    method: u32,
    instance: u32,
    frame: u32,
    span: u32,
}

struct Generator {
    writer: Writer<File>,
    random: fastrand::Rng,
    now: Nanos,
    ids: Ids,
}

/// A method and the type of its function.
type Function = (MethodId, TypeId);

struct Program {
    tuple: TypeNameId,
    wrapper: TypeNameId,
    element: TypeId,
    hcat: Function,
    library: Vec<Function>,
    /// For each of the script's lines, its function and the stacks of a plain call and of a splat there.
    lines: Vec<(Function, StackId, StackId)>,
}

impl Generator {
    /// Returns the id that the record defines, if it defines one.
    fn write(&mut self, record: Record) -> io::Result<u32> {
        self.writer.append(&record)?;
        let next = match record {
            Record::Name(_) => &mut self.ids.name,
            Record::TypeName(_) => &mut self.ids.type_name,
            Record::Type(_) => &mut self.ids.of_type,
            Record::Method(_) => &mut self.ids.method,
            Record::Instance { .. } => &mut self.ids.instance,
            Record::Frame(_) => &mut self.ids.frame,
            Record::Begin { .. } => &mut self.ids.span,
            _ => return Ok(0),
        };
        Ok(std::mem::replace(next, *next + 1))
    }

    fn start(&mut self, lines: u32, methods: u32, moved_by: u32) -> io::Result<Program> {
        use Probe::*;
        let probes =
            [InferenceEntries, InferenceFrames, Generators, Llvm].map(|probe| ProbeState { probe, failure: None });
        let options = JuliaOptions { opt_level: 2, debug_level: 1, ..JuliaOptions::default() };
        self.write(Record::Run(Run { script: SCRIPT.into(), julia_version: "1.12.5".into(), ..Run::default() }))?;
        let probes = probes.into();
        self.write(Record::Runtime(Runtime {
            at: 0,
            tier: Tier::Exact,
            probes,
            threads: 1,
            options,
            sample_interval: None,
        }))?;
        let definitions: String = (0..lines).map(|line| format!("step{line}(xs) = hcat(xs...)\n")).collect();
        self.write(Record::Source { path: SCRIPT.into(), text: "\n".repeat(moved_by as usize) + &definitions })?;

        let [core, base, main] = [self.name("Core")?, self.name("Base")?, self.name("Main")?];
        let (script, library_file) = (self.name(SCRIPT)?, self.name("library.jl")?);
        let tuple = self.type_name("Tuple", core, TypeKind::Struct)?;
        let wrapper = self.type_name("Wrapper", main, TypeKind::Struct)?;
        let float = self.type_name("Float64", core, TypeKind::Struct)?;
        let element = self.data(float, Vec::new())?;
        let hcat = self.function("hcat", base, Location { file: library_file, line: 1 }, tuple)?;
        let mut program = Program { tuple, wrapper, element, hcat, library: Vec::new(), lines: Vec::new() };
        for index in 0..methods {
            let location = Location { file: library_file, line: index + 2 };
            program.library.push(self.function(&format!("helper{index}"), base, location, tuple)?);
        }
        for index in 0..lines {
            let (name, location) = (format!("step{index}"), Location { file: script, line: index + 1 + moved_by });
            let plain = self.stack(&name, Some(location), FrameKind::Julia, None)?;
            let splat = self.stack("_apply_iterate", None, FrameKind::Splat, Some(plain))?;
            program.lines.push((self.function(&name, main, location, tuple)?, plain, splat));
        }
        Ok(program)
    }

    fn call(&mut self, program: &Program, number: u32, line: usize) -> io::Result<()> {
        let (own, plain, splat) = program.lines[line];
        let tag = TypeId(self.write(Record::Type(Type::Int(number.into())))?);
        let argument = self.data(program.wrapper, vec![program.element, tag])?;
        let (root, stack, arity) =
            if line.is_multiple_of(4) { (program.hcat, splat, 2 + number % 20) } else { (own, plain, 1) };
        let root = self.instance(program, root, vec![argument; arity as usize])?;

        let entry = self.begin(Activity::InferenceEntry(root), Some(stack))?;
        let mut open = vec![(root, self.begin(Activity::Infer(root), None)?)];
        let mut compiled = vec![root];
        for step in 1..INSTANCES_PER_CALL {
            // Squaring makes a few methods popular, as `getindex` and `iterate` are.
            let function = program.library[(self.random.f64().powi(2) * program.library.len() as f64) as usize];
            let callee = self.instance(program, function, vec![argument, program.element])?;
            let depth = self.random.usize(1..=open.len());
            self.finish_inference(open.drain(depth..), program.element)?;
            open.push((callee, self.begin(Activity::Infer(callee), None)?));
            self.pass(300);
            compiled.extend((step % 4 == 0).then_some(callee));
        }
        self.finish_inference(open.drain(..), program.element)?;
        self.end(entry)?;

        let jit = self.begin(Activity::Jit(root), Some(stack))?;
        for instance in compiled {
            self.span(Activity::Emit(instance), 300)?;
            self.span(Activity::LlvmOptimize(Some(instance)), 2000)?;
            self.span(Activity::Native(Some(instance)), 2500)?;
            self.write(Record::Size { instance, measure: Measure::NativeBytes, value: 400 })?;
        }
        self.end(jit)
    }

    fn finish_inference(&mut self, frames: std::vec::Drain<(InstanceId, SpanId)>, returns: TypeId) -> io::Result<()> {
        frames.rev().try_for_each(|(instance, span)| {
            self.span(Activity::Optimize(instance), 300)?;
            self.write(Record::Inferred { instance, returns })?;
            self.end(span)
        })
    }

    fn name(&mut self, text: &str) -> io::Result<NameId> {
        self.write(Record::Name(text.into())).map(NameId)
    }

    fn type_name(&mut self, name: &str, module: NameId, kind: TypeKind) -> io::Result<TypeNameId> {
        let name = self.name(name)?;
        self.write(Record::TypeName(TypeName { name, module, kind, exported: true })).map(TypeNameId)
    }

    fn data(&mut self, name: TypeNameId, parameters: Vec<TypeId>) -> io::Result<TypeId> {
        self.write(Record::Type(Type::Data { name, parameters, concrete: true })).map(TypeId)
    }

    fn function(&mut self, name: &str, module: NameId, location: Location, tuple: TypeNameId) -> io::Result<Function> {
        let function = self.type_name(&format!("#{name}"), module, TypeKind::Function)?;
        let callee = self.data(function, Vec::new())?;
        let method = Method {
            name: self.name(name)?,
            module,
            location,
            signature: self.data(tuple, vec![callee])?,
            function,
            role: Role::Plain,
            arguments: Vec::new(),
            vararg: name == "hcat",
            nospecialize: 0,
            forced_inline: false,
            generated: false,
            in_image: !name.starts_with("step"),
        };
        Ok((MethodId(self.write(Record::Method(method))?), callee))
    }

    fn instance(
        &mut self,
        program: &Program,
        (method, callee): Function,
        arguments: Vec<TypeId>,
    ) -> io::Result<InstanceId> {
        let signature = self.data(program.tuple, [vec![callee], arguments].concat())?;
        self.write(Record::Instance { method: Some(method), signature, in_image: false }).map(InstanceId)
    }

    /// Each stack has a frame of its own, so the two ids are equal.
    fn stack(
        &mut self,
        name: &str,
        location: Option<Location>,
        kind: FrameKind,
        caller: Option<StackId>,
    ) -> io::Result<StackId> {
        let function = self.name(name)?;
        let id = self.write(Record::Frame(Frame { function, location, instance: None, kind }))?;
        self.write(Record::Stack(Stack { frame: FrameId(id), caller }))?;
        Ok(StackId(id))
    }

    fn pass(&mut self, about_microseconds: u64) {
        self.now += self.random.u64(..2 * about_microseconds * MICROSECOND);
    }

    fn begin(&mut self, activity: Activity, stack: Option<StackId>) -> io::Result<SpanId> {
        self.write(Record::Begin { at: self.now, place: Place::default(), activity, stack }).map(SpanId)
    }

    fn end(&mut self, span: SpanId) -> io::Result<()> {
        self.write(Record::End { at: self.now, span, size: None }).map(drop)
    }

    fn span(&mut self, activity: Activity, about_microseconds: u64) -> io::Result<()> {
        let span = self.begin(activity, None)?;
        self.pass(about_microseconds);
        self.end(span)
    }
}
