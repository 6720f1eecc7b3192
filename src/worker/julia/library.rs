//! Finds functions in Julia's shared libraries that an embedding program cannot link against.

use std::ffi::{CString, c_void};
use std::ptr::NonNull;

#[derive(Debug, Clone, Copy)]
pub enum Library {
    Internal,
    /// Lookups also reach LLVM and the C++ runtime, which it depends on.
    Codegen,
}

impl Library {
    /// The address of a symbol. Julia exports most of `jl_*` as `ijl_*`.
    pub fn address(self, name: &str) -> Result<usize, String> {
        let handle = self.handle()?;
        [format!("i{name}"), name.to_owned()]
            .into_iter()
            .filter_map(|name| CString::new(name).ok())
            // SAFETY: the handle is open and the name is a C string.
            .map(|name| unsafe { libc::dlsym(handle.as_ptr(), name.as_ptr()) } as usize)
            .find(|&address| address != 0)
            .ok_or_else(|| format!("this Julia does not export {name}"))
    }

    /// # Safety
    /// `F` is the function pointer type of `name`.
    pub unsafe fn function<F: Copy>(self, name: &str) -> Result<F, String> {
        // SAFETY: the caller's promise.
        self.address(name).map(|address| unsafe { function_at(address) })
    }

    fn handle(self) -> Result<NonNull<c_void>, String> {
        let stem = match self {
            Self::Internal => "libjulia-internal",
            Self::Codegen => "libjulia-codegen",
        };
        // SAFETY: these calls only return constants, and RTLD_NOLOAD runs no initialiser.
        let handle = unsafe {
            let debug = if jl_sys::jl_is_debugbuild() != 0 { "-debug" } else { "" };
            let version = format!("{}.{}", jl_sys::jl_ver_major(), jl_sys::jl_ver_minor());
            let name = if cfg!(target_os = "macos") {
                format!("@rpath/{stem}{debug}.{version}.dylib\0")
            } else {
                format!("{stem}{debug}.so.{version}\0")
            };
            libc::dlopen(name.as_ptr().cast(), libc::RTLD_LAZY | libc::RTLD_NOLOAD)
        };
        NonNull::new(handle).ok_or_else(|| format!("{stem} is not loaded"))
    }
}

/// # Safety
/// `F` is the function pointer type of the code at `address`.
pub unsafe fn function_at<F: Copy>(address: usize) -> F {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: the caller's promise, and the sizes agree.
    unsafe { std::mem::transmute_copy(&address) }
}

/// Declares lazily found functions of a [`Library`]. Each is a `Result`, since a Julia build may lack it.
macro_rules! functions {
    ($library:ident: $($name:ident = $symbol:literal fn($($argument:ty),*) $(-> $result:ty)?;)*) => {$(
        static $name: std::sync::LazyLock<Result<unsafe extern "C" fn($($argument),*) $(-> $result)?, String>> =
            // SAFETY: the declaration states the C signature, and each call is itself unsafe.
            std::sync::LazyLock::new(|| unsafe { $crate::julia::library::Library::$library.function($symbol) });
    )*};
}
pub(crate) use functions;
