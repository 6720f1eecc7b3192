//! The probes: each observes one kind of work, checks itself as it is installed, and drops out alone.

mod causes;
mod children;
mod collections;
mod entries;
mod errors;
mod files;
mod first_calls;
mod front_end;
mod invalidations;
mod llvm;
mod native_watch;
mod packages;
mod passes;
mod sampling;
mod test_sets;
mod tree;

/// How this Julia's compiler is observed. 1.11 follows 1.10.
#[cfg_attr(julia_minor = "12", path = "scheme_1_12.rs")]
#[cfg_attr(not(julia_minor = "12"), path = "scheme_1_10.rs")]
mod scheme;

use std::sync::atomic::{AtomicBool, Ordering};

use crate::capture::launch::Launch;
use crate::capture::record::{Probe, ProbeState, Record, Runtime, Tier};
use crate::fault;
use crate::julia::{Heap, backtrace, checks, heap, layout, runtime};
use crate::patch::symbols;
use crate::recorder::{self, Recorder};

type Installed = Result<(), String>;
/// An argument or result of a hooked function that fits in a register.
type Word = usize;

static ALL_INSTANCES: AtomicBool = AtomicBool::new(false);

pub fn install(launch: &Launch) {
    let (base, options) = layout::prepare()
        .and_then(|()| checks::verify())
        .and_then(|()| Ok((runtime::global(&["Base"])?, runtime::options()?)))
        .unwrap_or_else(|error| crate::fail(format_args!("{error}; run `jlat doctor` to check this Julia")));
    recorder::read(|recorder, heap| base.get(heap).as_module().map(|base| recorder.set_base_module(base)));
    backtrace::set_sampler_locks_loader(sampling::locks_loader());
    ALL_INSTANCES.store(launch.all_instances, Ordering::Relaxed);

    // Julia 1.11 is untested, and the exact probes wrap functions whose arguments cannot be checked at run time.
    let tier = if cfg!(julia_minor = "11") { Tier::Portable } else { launch.tier.unwrap_or(Tier::Exact) };
    let mut probes = Vec::new();
    let mut add = |probe: Probe, install: fn() -> Installed| {
        fault::at_work(probe);
        let failure = if launch.without.contains(&probe) {
            Some("it was left out on request".to_owned())
        } else {
            install().err()
        };
        probes.push(ProbeState { probe, failure: failure.clone() });
        failure.is_none()
    };
    add(Probe::InferenceEntries, entries::install);
    add(Probe::Parsing, front_end::install_parsing);
    add(Probe::Imports, packages::install_imports);
    add(Probe::Definitions, front_end::install_definitions);
    add(Probe::Invalidations, invalidations::install);
    add(Probe::TestSets, test_sets::install);
    add(Probe::Collections, collections::install);
    let (mut has_frames, mut has_llvm) = (false, false);
    let needs_llvm: fn() -> Installed = || Err("it needs the llvm probe, which is one of the exact ones".to_owned());
    if tier == Tier::Exact {
        has_frames = scheme::INSTALL_FRAMES.is_some_and(|install| add(Probe::InferenceFrames, install));
        has_llvm = add(Probe::Llvm, scheme::install_llvm);
        add(Probe::FirstCalls, if has_llvm { first_calls::install } else { needs_llvm });
        add(Probe::Generators, front_end::install_generators);
        add(Probe::Statements, front_end::install_statements);
        add(Probe::Macros, front_end::install_macros);
        add(Probe::Packages, packages::install_images);
        children::prepare(launch);
        add(Probe::Children, children::install);
        if launch.outputs {
            add(Probe::Outputs, files::install_outputs);
        }
    }
    if !has_frames {
        add(Probe::InferenceTree, scheme::install_tree);
    }
    if !has_llvm {
        add(Probe::LlvmTotals, scheme::install_llvm_totals);
    }
    if launch.llvm_passes {
        add(Probe::LlvmPasses, if has_llvm { passes::install } else { needs_llvm });
    }
    // These two probes are not listed: they time nothing, so a run without them is comparable with any other.
    fault::rest();
    _ = errors::install();
    _ = launch.inputs.then(files::install_inputs);
    // The first call stack reads symbol tables, which would otherwise count as the script's compile time.
    recorder::deep_stacks::current();
    symbols::prepare();
    let sampling = launch.sample && add(Probe::Sampling, sampling::start);

    let (threads, sample_interval) = (runtime::thread_count(), sampling.then_some(sampling::INTERVAL));
    fault::rest();
    recorder::with(|recorder| {
        // The task that runs the script is task 0.
        recorder.task();
        recorder.write(&Record::Runtime(Runtime {
            at: recorder.now(),
            tier,
            probes,
            threads,
            options,
            sample_interval,
        }));
        recorder.flush();
    });
}

/// Reads what Julia has logged since the last call. Probes call it between pieces of work.
fn read_logs(recorder: &mut Recorder, heap: Heap) {
    fault::recording_for(Probe::Invalidations, || invalidations::read(recorder, heap));
    fault::recording_for(Probe::TestSets, || test_sets::read(recorder, heap));
}

/// Brings the capture up to date. The heartbeat calls this, on a thread that is not Julia's.
pub fn tick() {
    sampling::drain();
    fault::rest();
    recorder::read(|recorder, heap| {
        native_watch::look(recorder, heap);
        scheme::tick(heap);
        first_calls::look(recorder);
        recorder.tick();
    });
}

/// Completes the capture as the process exits.
pub extern "C" fn finish() {
    sampling::stop();
    fault::rest();
    if heap::may_call_julia() {
        runtime::stop_gc();
        recorder::read(|recorder, heap| {
            scheme::finish(recorder, heap);
            read_logs(recorder, heap);
            test_sets::finish(recorder, heap);
        });
        entries::measure_sources();
    }
    recorder::read(|recorder, heap| {
        first_calls::claim(recorder, heap);
        first_calls::look(recorder);
        recorder.list_instances(heap, ALL_INSTANCES.load(Ordering::Relaxed));
    });
    recorder::with(Recorder::tick);
    recorder::close();
}
