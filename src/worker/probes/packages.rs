//! Loading packages: `using`, reading their caches, and `__init__`.

use std::ffi::{CStr, c_char};

use super::Installed;
use crate::capture::record::Activity;
use crate::julia::{Object, methods, runtime};
use crate::patch::invoke::{self, Call, Originals, Wrapper};
use crate::patch::{Calls, Original, Plan};
use crate::recorder::{self, spans, stacks};

type Word = usize;
type Restore = extern "C" fn(Word, Word, Word, *const c_char, Word) -> Word;

static RESTORE_IMAGE: Original<Restore> = Original::new();
static RESTORE_CACHE: Original<Restore> = Original::new();
static INIT_RESTORED: Original<extern "C" fn(Object)> = Original::new();
static INIT_EVALUATED: Original<extern "C" fn(Object)> = Original::new();

pub fn install_imports() -> Installed {
    let types = [runtime::global(&["Core", "Module"])?, runtime::global(&["Core", "Symbol"])?];
    invoke::wrap::<Require>(methods::method_for(runtime::global(&["Base", "require"])?, &types)?)
}

struct Require;

impl Wrapper for Require {
    fn originals() -> &'static Originals {
        static ORIGINALS: Originals = Originals::new();
        &ORIGINALS
    }

    fn call(call: Call) -> Object {
        let caller = stacks::current();
        let span = recorder::with(|recorder| {
            let (package, stack) = (recorder.name_of(call.argument(1)), recorder.with_statement_frame(caller));
            recorder.begin(Activity::Import { package }, stack)
        });
        spans::around(span.flatten(), move || {
            let module = call.forward();
            recorder::with(super::read_logs);
            module
        })
    }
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

extern "C" fn restore_image(path: Word, dependencies: Word, complete: Word, name: *const c_char, rest: Word) -> Word {
    restore(name, move || RESTORE_IMAGE.get()(path, dependencies, complete, name, rest))
}

extern "C" fn restore_cache(path: Word, dependencies: Word, complete: Word, name: *const c_char, rest: Word) -> Word {
    restore(name, move || RESTORE_CACHE.get()(path, dependencies, complete, name, rest))
}

fn restore(name: *const c_char, call: impl FnOnce() -> Word + Copy) -> Word {
    let span = spans::begin(None, |recorder| {
        // SAFETY: Base passes the package's name as a C string.
        let name = unsafe { CStr::from_ptr(name) };
        Some(Activity::LoadImage { package: recorder.name(&name.to_string_lossy()) })
    });
    spans::around(span, call)
}

extern "C" fn init_restored(module: Object) {
    init(module, INIT_RESTORED.get());
}

extern "C" fn init_evaluated(module: Object) {
    init(module, INIT_EVALUATED.get());
}

fn init(module: Object, original: extern "C" fn(Object)) {
    let span = spans::begin(None, |recorder| Some(Activity::Init { module: recorder.module_path(module.downcast()?) }));
    spans::around(span, move || original(module));
}
