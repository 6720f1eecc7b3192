//! Records when each child Julia process starts and ends. On request, the child is started with the guest recorder.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::Installed;
use crate::capture::launch::Launch;
use crate::capture::record::{ChildId, ChildKind, Probe, Record};
use crate::fault;
use crate::julia::{Kept, Object, runtime};
use crate::patch::{Calls, Original, Plan};
use crate::recorder::{self, Recorder};

type OnExit = extern "C" fn(usize, i64, c_int);

/// The start of libuv's `uv_process_options_t`.
#[repr(C)]
struct Options {
    on_exit: Option<OnExit>,
    file: *const c_char,
    arguments: *const *const c_char,
}

struct Child {
    process: usize,
    on_exit: Option<OnExit>,
    id: Option<ChildId>,
}

struct Children {
    started: u32,
    running: Vec<Child>,
    environments: BTreeSet<String>,
}

static SPAWN: Original<extern "C" fn(usize, usize, *mut Options) -> c_int> = Original::new();

fn children() -> MutexGuard<'static, Children> {
    static CHILDREN: Mutex<Children> =
        Mutex::new(Children { started: 0, running: Vec::new(), environments: BTreeSet::new() });
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where Julia keeps the project and manifest files that it has read, by path.
static TOML_FILES: OnceLock<Kept> = OnceLock::new();

/// This Julia's executable, and the program that is started in its place.
static STAND_IN: OnceLock<(PathBuf, CString)> = OnceLock::new();

pub fn prepare(launch: &Launch) {
    if let Some(program) = launch.stand_in.as_ref().and_then(|path| CString::new(path.as_encoded_bytes()).ok()) {
        STAND_IN.get_or_init(|| (Path::new(&launch.bindir).join("julia"), program));
    }
}

pub fn install() -> Installed {
    if let Ok(files) = runtime::global(&["Base", "TOML_CACHE"]) {
        TOML_FILES.get_or_init(|| files);
    }
    let mut plan = Plan::default();
    // SAFETY: this is libuv's signature.
    unsafe { plan.redirect(Calls::Within("jl_spawn"), "uv_spawn", &SPAWN, spawn) }?;
    plan.apply()
}

extern "C" fn spawn(event_loop: usize, process: usize, options: *mut Options) -> c_int {
    fault::at_work(Probe::Children);
    // SAFETY: `jl_spawn` passes its own local options, with a null-terminated list of C strings.
    let (options, arguments) = unsafe {
        let arguments = (0..).map(|index| (*options).arguments.add(index).read()).take_while(|text| !text.is_null());
        let arguments: Vec<String> =
            arguments.map(|text| CStr::from_ptr(text).to_string_lossy().into_owned()).collect();
        (&mut *options, arguments)
    };
    let program = arguments.first().and_then(|path| Path::new(path).file_name());
    if !program.is_some_and(|name| name == "julia" || name == "julia-debug") {
        return SPAWN.get()(event_loop, process, options);
    }
    let on_exit = options.on_exit.replace(exited);
    if let Some((_, program)) = STAND_IN.get().filter(|(julia, _)| *julia == Path::new(&arguments[0])) {
        options.file = program.as_ptr();
    }
    // The cache is written to `compiled/v1.x/PACKAGE/`.
    let cache = arguments.iter().skip_while(|argument| *argument != "--output-ji").nth(1);
    let package = cache.and_then(|cache| Path::new(cache).parent()?.file_name()?.to_str());
    let status = SPAWN.get()(event_loop, process, options);
    if status == 0 {
        let id = recorder::read(|recorder, heap| {
            let kind = package.map_or(ChildKind::Julia, |folder| precompiling(recorder, folder));
            recorder.write(&Record::ChildStarted { at: recorder.now(), kind });
            let mut children = children();
            let paths = TOML_FILES
                .get()
                .and_then(|files| files.get(heap).field("d")?.field("keys"))
                .filter(|_| package.is_some());
            for path in paths.into_iter().flat_map(Object::objects).filter_map(Object::text) {
                if !path.contains("/share/julia/stdlib/") && children.environments.insert(path.to_string()) {
                    recorder.write(&Record::Environment { path: path.into_owned() });
                }
            }
            children.started += 1;
            ChildId(children.started - 1)
        });
        // Julia holds its event loop's lock, so the child's exit cannot be handled before this.
        children().running.push(Child { process, on_exit, id });
    }
    status
}

/// Names the package that a child precompiles, by the folder of its cache. A package without a UUID has no such folder,
/// but only `using` it can start its precompilation, so the latest import names it.
fn precompiling(recorder: &mut Recorder, cache_folder: &str) -> ChildKind {
    let imported = recorder.latest_import().filter(|_| cache_folder.starts_with("v1."));
    ChildKind::Precompile { package: imported.unwrap_or_else(|| recorder.name(cache_folder)) }
}

extern "C" fn exited(process: usize, status: i64, signal: c_int) {
    fault::at_work(Probe::Children);
    let Some(Child { on_exit, id, .. }) = children().running.extract_if(.., |child| child.process == process).next()
    else {
        return;
    };
    if let Some(child) = id {
        recorder::with(|recorder| recorder.write(&Record::ChildEnded { at: recorder.now(), child }));
    }
    if let Some(on_exit) = on_exit {
        on_exit(process, status, signal);
    }
}
