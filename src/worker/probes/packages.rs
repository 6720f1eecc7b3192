//! Loading packages: `using`, reading their caches, and `__init__`.

use std::ffi::{CStr, c_char, c_int};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::{Installed, Word};
use crate::capture::record::{Activity, FileStamp, Loaded, NameId, Probe, Record};
use crate::fault;
use crate::julia::{Object, Returned, Rooted, layout, methods};
use crate::patch::invoke::{self, Call, Originals, Wrapper};
use crate::patch::{Calls, Original, Plan};
use crate::recorder::{self, Recorder, deep_stacks, spans};

type Restore = extern "C" fn(*const c_char, Rooted, c_int, *const c_char, Word) -> Returned;

static RESTORE_IMAGE: Original<Restore> = Original::new();
static RESTORE_CACHE: Original<Restore> = Original::new();
static INIT_RESTORED: Original<extern "C" fn(Rooted)> = Original::new();
static INIT_EVALUATED: Original<extern "C" fn(Rooted)> = Original::new();

pub fn install_imports() -> Installed {
    invoke::wrap::<Require>(methods::method_for(&["Base", "require"], &["Module", "Symbol"])?)
}

struct Require;

impl Wrapper for Require {
    fn originals() -> &'static Originals {
        static ORIGINALS: Originals = Originals::new();
        &ORIGINALS
    }

    fn call(call: Call) -> Returned {
        fault::at_work(Probe::Imports);
        let caller = deep_stacks::current();
        let span = recorder::read(|recorder, heap| {
            let package = recorder.name_of(call.argument(1).map(|name| name.get(heap)));
            let stack = recorder.with_statement_frame(caller);
            Some((recorder.begin(Activity::Import { package }, stack)?, package))
        });
        let (span, package) = span.flatten().unzip();
        spans::around(span, move || {
            let module = fault::resuming_after(|| call.forward());
            recorder::read(|recorder, heap| {
                super::read_logs(recorder, heap);
                // SAFETY: `require` has just returned `module`.
                write_exports(recorder, package?, unsafe { module.rooted() }.get(heap))
            });
            module
        })
    }
}

/// Writes what `using` brings into scope, unless this import is part of another package's load.
fn write_exports(recorder: &mut Recorder, package: NameId, module: Object) -> Option<()> {
    static WRITTEN: Mutex<Vec<NameId>> = Mutex::new(Vec::new());
    let is_loading = |open: &&spans::Open| matches!(open.activity, Activity::Import { .. } | Activity::Init { .. });
    let mut written = WRITTEN.lock().unwrap_or_else(PoisonError::into_inner);
    if recorder.task()?.open.iter().filter(is_loading).count() == 1 && !written.contains(&package) {
        written.push(package);
        let exported = module.as_module()?.bindings().filter(|&binding| layout::is_exported(binding));
        let names = exported.filter_map(methods::binding_name).map(|name| recorder.name_of(Some(name))).collect();
        recorder.write(&Record::Exports { package, names });
    }
    Some(())
}

pub fn install_images() -> Installed {
    let mut plan = Plan::default();
    // SAFETY: these are the signatures of Base's own `ccall`s, which pass four or five words, by version.
    unsafe {
        plan.redirect(Calls::FromSystemImage, "jl_restore_package_image_from_file", &RESTORE_IMAGE, restore_image)?;
        plan.redirect(Calls::FromSystemImage, "jl_restore_incremental", &RESTORE_CACHE, restore_cache)?;
        plan.redirect(Calls::FromSystemImage, "jl_init_restored_module", &INIT_RESTORED, init_restored)?;
        plan.redirect(
            Calls::Within("jl_toplevel_eval_flex"),
            "jl_module_run_initializer",
            &INIT_EVALUATED,
            init_evaluated,
        )?;
    }
    plan.apply()
}

extern "C" fn restore_image(
    path: *const c_char,
    needs: Rooted,
    complete: c_int,
    name: *const c_char,
    rest: Word,
) -> Returned {
    restore(path, name, needs, move || RESTORE_IMAGE.get()(path, needs, complete | layout::LISTS_METHODS, name, rest))
}

extern "C" fn restore_cache(
    path: *const c_char,
    needs: Rooted,
    complete: c_int,
    name: *const c_char,
    rest: Word,
) -> Returned {
    restore(path, name, needs, move || RESTORE_CACHE.get()(path, needs, complete | layout::LISTS_METHODS, name, rest))
}

fn restore(
    path: *const c_char,
    name: *const c_char,
    needs: Rooted,
    call: impl FnOnce() -> Returned + Copy,
) -> Returned {
    fault::at_work(Probe::Packages);
    // SAFETY: Base passes the cache's path and the package's name as C strings.
    let [path, name] = [path, name].map(|text| unsafe { CStr::from_ptr(text) });
    let package = recorder::with(|recorder| {
        // The `.ji` file beside an image has the sources, should they be saved again during the run.
        let path = Path::new(&*path.to_string_lossy()).with_extension("ji");
        recorder.write(&Record::Sought { stamp: FileStamp::of(&path), path: path.display().to_string() });
        recorder.name(&name.to_string_lossy())
    });
    let restored = spans::around(spans::begin(None, |_, _| Some(Activity::LoadImage { package: package? })), call);
    // SAFETY: both callers pass one call into Julia, which has just returned `restored`.
    let result = unsafe { restored.rooted() };
    recorder::read(|recorder, heap| write_loaded(recorder, package?, needs.get(heap), result.get(heap)));
    restored
}

/// `restored` starts with the package's modules, or is an exception.
fn write_loaded(recorder: &mut Recorder, package: NameId, needs: Object, restored: Object) -> Option<()> {
    static LOADED: Mutex<Vec<NameId>> = Mutex::new(Vec::new());
    let modules: Vec<usize> = restored.items().get(0)?.objects().map(Object::address).collect();
    let is_foreign = |method: &Object| {
        methods::function_of(*method).is_some_and(|(name, _)| !modules.contains(&name.module().object().address()))
    };
    let added = restored.items().get(layout::RESTORED_METHODS).map(|list| {
        let methods = list.objects().filter_map(|item| if item.is("Method") { Some(item) } else { item.field("func") });
        methods.filter(is_foreign).count() as u32
    });
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    // Only packages that this run loaded are listed. The other dependencies are in the system image.
    let needs = needs.objects().filter_map(Object::as_module).map(|module| recorder.module_path(module));
    let needs = needs.filter(|name| loaded.contains(name)).collect();
    loaded.push(package);
    recorder.write(&Record::Loaded(Loaded { package, needs, added_methods: added }));
    Some(())
}

extern "C" fn init_restored(module: Rooted) {
    init(module, INIT_RESTORED.get());
}

extern "C" fn init_evaluated(module: Rooted) {
    init(module, INIT_EVALUATED.get());
}

fn init(module: Rooted, original: extern "C" fn(Rooted)) {
    fault::at_work(Probe::Packages);
    let span = spans::begin(None, |recorder, heap| {
        Some(Activity::Init { module: recorder.module_path(module.get(heap).as_module()?) })
    });
    spans::around(span, move || original(module));
}
