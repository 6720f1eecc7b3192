//! The probes: each observes one kind of work, checks itself as it is installed, and drops out alone.

mod children;
mod entries;
mod front_end;
mod invalidations;
mod llvm;
pub mod native_watch;
mod packages;
mod passes;
pub mod sampling;
mod test_sets;
mod tree;

/// How this Julia's compiler is observed. 1.11 follows 1.10.
#[cfg_attr(julia_minor = "12", path = "scheme_1_12.rs")]
#[cfg_attr(not(julia_minor = "12"), path = "scheme_1_10.rs")]
mod scheme;

use std::sync::atomic::{AtomicBool, Ordering};

use crate::capture::launch::Launch;
use crate::capture::record::{Probe, ProbeState, Record, Runtime, Tier};
use crate::julia::{layout, runtime};
use crate::recorder::{self, Recorder};

type Installed = Result<(), String>;

static ALL_INSTANCES: AtomicBool = AtomicBool::new(false);

pub fn install(launch: &Launch) {
    let (base, options) = layout::prepare()
        .and_then(|()| Ok((runtime::global(&["Base"])?, runtime::options()?)))
        .unwrap_or_else(|error| crate::fail(format_args!("{error}; run `jlat doctor` to check this Julia")));
    recorder::with(|recorder| recorder.set_base_module(base));
    ALL_INSTANCES.store(launch.all_instances, Ordering::Relaxed);

    let tier = launch.tier.unwrap_or(if is_verified() { Tier::Exact } else { Tier::Portable });
    let mut probes = Vec::new();
    let mut add = |probe: Probe, installed: Installed| {
        probes.push(ProbeState { probe, failure: installed.clone().err() });
        installed.is_ok()
    };
    add(Probe::InferenceEntries, entries::install());
    add(Probe::Parsing, front_end::install_parsing());
    add(Probe::Imports, packages::install_imports());
    add(Probe::Definitions, front_end::install_definitions());
    add(Probe::Invalidations, invalidations::install());
    add(Probe::TestSets, Ok(()));
    let (mut has_frames, mut has_llvm) = (false, false);
    if tier == Tier::Exact {
        has_frames = scheme::install_frames().is_some_and(|installed| add(Probe::InferenceFrames, installed));
        has_llvm = add(Probe::Llvm, llvm::install());
        add(Probe::Generators, front_end::install_generators());
        add(Probe::Statements, front_end::install_statements());
        add(Probe::Macros, front_end::install_macros());
        add(Probe::Packages, packages::install_images());
        add(Probe::Children, children::install());
    }
    if !has_frames {
        add(Probe::InferenceTree, scheme::install_tree());
    }
    if !has_llvm {
        add(Probe::LlvmTotals, scheme::install_llvm_totals());
    }
    if launch.llvm_passes {
        let needs_llvm = || Err("it needs the exact probes".to_owned());
        add(Probe::LlvmPasses, if has_llvm { passes::install() } else { needs_llvm() });
    }
    // The first call stack reads symbol tables, which would otherwise count as the script's compile time.
    recorder::stacks::prepare();
    let sampling = launch.sample && add(Probe::Sampling, sampling::start());

    let (threads, sample_interval) = (runtime::thread_count(), sampling.then_some(sampling::INTERVAL));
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

fn is_verified() -> bool {
    let ((_, minor, patch), (verified_minor, verified_patches)) = (runtime::version(), layout::VERIFIED);
    cfg!(all(target_os = "linux", target_arch = "x86_64"))
        && minor == verified_minor
        && verified_patches.contains(&patch)
}

/// Reads what Julia has logged since the last call. Probes call it between pieces of work.
fn read_logs(recorder: &mut Recorder) {
    invalidations::read(recorder);
    test_sets::read(recorder);
}

/// Completes the capture as the process exits.
pub extern "C" fn finish() {
    sampling::stop();
    if runtime::current_task().is_some() {
        runtime::stop_gc();
        recorder::with(|recorder| {
            scheme::finish(recorder);
            read_logs(recorder);
            test_sets::finish(recorder);
        });
        entries::measure_sources();
    }
    recorder::with(|recorder| {
        let start = recorder.now();
        recorder.list_instances(ALL_INSTANCES.load(Ordering::Relaxed));
        recorder.probe_time += recorder.now() - start;
        recorder.tick();
    });
    recorder::close();
}
