//! The report as data. It is what `--format json` prints, and what the other formats and the page are made from.
//!
//! Its field names are a promise: `docs/json.md` lists them.

mod costs;
mod details;
mod development;
mod findings;
mod processes;
mod script_error;

use std::collections::BTreeMap;

use serde::Serialize;

use super::format::Seconds;
use crate::analysis::Analysis;
use crate::analysis::accounts::Account;
use crate::model::{
    Fault, INLINE_FILE, InstanceId, JuliaOptions, Location, Phase, Printed, ProbeState, Profile, SEPARATORS, Status,
    Tier,
};
use crate::rules::Diagnosis;
pub use costs::*;
pub use details::*;
pub use development::*;
pub use findings::*;
pub use script_error::ScriptError;

pub const SCHEMA: u32 = 1;
/// In data, a longer signature or type is elided.
pub const SIGNATURE_WIDTH: usize = 400;

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub schema: u32,
    pub jlat_version: String,
    pub script: String,
    pub script_args: Vec<String>,
    pub working_dir: String,
    pub started_unix_ms: u64,
    pub status: Status,
    /// Absent when jlat was killed too.
    pub exit_code: Option<i32>,
    /// Why the run ended, if that was jlat's fault.
    pub fault: Option<Fault>,
    /// The uncaught error that ended the script.
    pub error: Option<ScriptError>,
    /// What the script printed, for the runs of `jlat serve`. Any other script printed to the user's own streams.
    pub output: Option<Printed>,
    pub julia: JuliaRow,
    pub tier: Option<Tier>,
    pub probes: Vec<ProbeState>,
    /// The length of an unfinished record at the end of the file.
    pub cut_bytes: u64,

    pub wall_s: Seconds,
    /// Julia's own counter.
    #[serde(rename = "compile_s")]
    pub compile_counter_s: Seconds,
    /// The sum of the compile phases, which has unfinished work too.
    pub compile_phases_s: Seconds,
    pub gc_s: Seconds,
    pub lock_wait_s: Seconds,
    pub probes_s: Seconds,
    pub peak_memory_bytes: Option<u64>,
    pub specializations: usize,
    pub phases: BTreeMap<Phase, Seconds>,
    pub unmeasured_phases: Vec<Phase>,
    /// The phases other than `startup` and `run`, by why their time was spent.
    pub accounts: BTreeMap<Account, Seconds>,
    /// What `jlat cache` should save. Absent where there is no script to cache.
    pub cache_gain_estimate_s: Option<Seconds>,

    pub unfinished: Vec<Unfinished>,
    pub findings: Vec<FindingRow>,
    pub silenced_findings: usize,
    pub advice: Option<String>,
    pub methods: Vec<MethodRow>,
    pub lines: Vec<LineRow>,
    pub packages: Vec<PackageRow>,
    pub macros: Vec<MacroRow>,
    pub llvm_passes: Vec<PassesRow>,
    pub children: Vec<ChildRow>,
    pub processes: Vec<processes::ProcessRow>,
    pub test_sets: Vec<TestSetRow>,
    pub precompilation: Precompilation,
}

#[derive(Debug, Clone, Serialize)]
pub struct JuliaRow {
    pub version: String,
    pub args: Vec<String>,
    pub threads: Option<u16>,
    pub options: Option<JuliaOptions>,
}

/// `file` and `line`, for `#[serde(flatten)]`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Site {
    pub file: Option<String>,
    pub line: Option<u32>,
    /// `main.jl:12`, or nothing. The user's files are named from the script's folder.
    #[serde(skip)]
    pub short: String,
}

impl Site {
    pub fn new(profile: &Profile, location: Option<Location>) -> Self {
        let Some(Location { file, line }) = location else { return Self::default() };
        let beside_script =
            || profile[file].strip_prefix(profile.run.script.rsplit_once(SEPARATORS)?.0)?.strip_prefix(SEPARATORS);
        let path = match profile.source(file) {
            Some(_) if profile[file] == *INLINE_FILE => "-e",
            source => source.and_then(|_| beside_script()).unwrap_or_else(|| profile.short_path(file)),
        };
        let line = Some(line).filter(|&line| line > 0);
        let short = line.map_or_else(|| path.to_owned(), |line| format!("{path}:{line}"));
        Self { file: Some(profile[file].to_owned()), line, short }
    }

    /// Where an instance's method is defined.
    pub fn of_instance(profile: &Profile, instance: InstanceId) -> Self {
        Self::new(profile, profile.method_of(instance).map(|method| method.location))
    }
}

/// Work that was under way when the run was cut short.
#[derive(Debug, Clone, Serialize)]
pub struct Unfinished {
    pub phase: Phase,
    pub function: String,
    pub signature: Option<String>,
    #[serde(flatten)]
    pub site: Site,
    pub elapsed_s: Seconds,
    pub thread: u16,
    #[serde(skip)]
    pub instance: Option<InstanceId>,
}

impl Report {
    pub fn new(analysis: &Analysis, diagnosis: &Diagnosis) -> Self {
        let profile = analysis.profile;
        let (run, runtime, counters) = (&profile.run, profile.runtime.as_ref(), profile.counters);
        Self {
            schema: SCHEMA,
            jlat_version: run.jlat_version.clone(),
            script: run.script.clone(),
            script_args: run.script_args.clone(),
            working_dir: run.working_dir.clone(),
            started_unix_ms: run.started_unix_ms,
            status: profile.status(),
            exit_code: profile.outcome.map(|outcome| outcome.exit_code),
            fault: profile.fault.clone(),
            error: profile.error.as_deref().map(ScriptError::new),
            output: profile.printed.clone(),
            julia: JuliaRow {
                version: run.julia_version.clone(),
                args: run.julia_args.clone(),
                threads: runtime.map(|runtime| runtime.threads),
                options: runtime.map(|runtime| runtime.options.clone()),
            },
            tier: runtime.map(|runtime| runtime.tier),
            probes: runtime.map(|runtime| runtime.probes.clone()).unwrap_or_default(),
            cut_bytes: profile.cut_bytes,
            wall_s: Seconds(profile.wall),
            compile_counter_s: Seconds(counters.compile),
            compile_phases_s: Seconds(analysis.compile_time()),
            gc_s: Seconds(counters.gc),
            lock_wait_s: Seconds(profile.lock_wait),
            probes_s: Seconds(counters.probes),
            peak_memory_bytes: Some(counters.peak_memory_bytes).filter(|&bytes| bytes > 0),
            specializations: analysis.specialization_count(),
            phases: analysis.phases().map(|(phase, time)| (phase, Seconds(time))).collect(),
            unmeasured_phases: Phase::ALL.into_iter().filter(|&phase| analysis.phase(phase).is_none()).collect(),
            accounts: Account::ALL.into_iter().zip(diagnosis.accounts.map(Seconds)).collect(),
            cache_gain_estimate_s: diagnosis.cache_gain.map(Seconds),
            unfinished: unfinished(profile),
            findings: diagnosis.findings.iter().map(|finding| FindingRow::new(profile, finding)).collect(),
            silenced_findings: diagnosis.silenced,
            advice: diagnosis.advice.clone(),
            methods: costs::methods(analysis),
            lines: costs::lines(analysis),
            packages: costs::packages(analysis),
            macros: details::macros(profile),
            llvm_passes: details::llvm_passes(profile),
            children: costs::children(profile),
            processes: processes::rows(profile),
            test_sets: development::test_sets(analysis),
            precompilation: development::precompilation(analysis),
        }
    }

    /// The sum of the phases. It exceeds the wall time where several threads worked at once.
    pub fn phase_sum(&self) -> Seconds {
        Seconds(self.phases.values().map(|time| time.0).sum())
    }

    /// The sum of the accounts.
    pub fn latency(&self) -> Seconds {
        Seconds(self.accounts.values().map(|time| time.0).sum())
    }
}

fn unfinished(profile: &Profile) -> Vec<Unfinished> {
    let mut rows: Vec<Unfinished> = Vec::new();
    for node in profile.unfinished.iter().map(|&node| &profile[node]) {
        // An entry into inference and the inference that it starts are one step to a user.
        let repeats = |last: &Unfinished| (last.instance, last.phase) == (node.instance, node.phase);
        if node.instance.is_some() && rows.last().is_some_and(repeats) {
            continue;
        }
        // A request for native code is dropped if a step inside it is under way, since it is not linking yet.
        rows.pop_if(|last| last.phase == Phase::CompileOther && last.thread == node.thread && node.phase.is_compile());
        rows.push(Unfinished {
            phase: node.phase,
            function: profile.subject(node),
            signature: node.instance.map(|instance| profile.show_signature(instance, SIGNATURE_WIDTH)),
            site: Site::new(profile, profile.subject_location(node)),
            elapsed_s: Seconds(node.end - node.start),
            thread: node.thread,
            instance: node.instance,
        });
    }
    rows
}
