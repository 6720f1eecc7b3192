//! The shared libraries in this process: the addresses of their functions, and of the calls that can be redirected.

use std::ffi::{CStr, OsStr, c_char};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::elf::Elf;
use crate::julia::library::Library;
use crate::julia::runtime;

pub struct Image {
    pub path: PathBuf,
    /// `None` where libraries are not ELF files.
    file: Option<&'static Elf>,
    loaded: Range<usize>,
}

static IMAGES: Mutex<Vec<&'static Image>> = Mutex::new(Vec::new());

impl Image {
    /// `None` for code that the JIT made.
    pub fn containing(address: usize) -> Option<&'static Self> {
        let mut images = IMAGES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(image) = images.iter().find(|image| image.loaded.contains(&address)) {
            return Some(image);
        }
        let place = ask_loader(address)?;
        let (path, base) = (Path::new(OsStr::from_bytes(place.file?.to_bytes())), place.base);
        if let Some(image) = images.iter().find(|image| image.loaded.start == base) {
            return Some(image);
        }
        let file = Elf::open(path);
        let loaded = base..base + file.map_or(0, Elf::loaded_bytes);
        images.push(Box::leak(Box::new(Self { path: path.to_owned(), file, loaded })));
        images.last().copied()
    }

    pub fn of(library: Library) -> Result<&'static Self, String> {
        let symbol = match library {
            Library::Internal => "jl_cumulative_compile_time_ns",
            Library::Codegen => "jl_getFunctionInfo_impl",
        };
        Self::containing(library.address(symbol)?).ok_or_else(|| "Julia's libraries cannot be found".to_owned())
    }

    pub fn system() -> Result<&'static Self, String> {
        let image = Self::containing(runtime::global(&["Base"])?.address());
        image.ok_or_else(|| "the system image is not a shared library".to_owned())
    }

    /// The symbol of the function around an address.
    pub fn function_at(&self, address: usize) -> Option<&'static str> {
        // The loader of macOS knows every symbol of a Mach-O file. Linux's knows only those that are exported.
        let Some(file) = self.file else { return ask_loader(address)?.symbol?.to_str().ok() };
        file.function_at(address.checked_sub(self.loaded.start)?)
    }

    pub fn function_named(&self, name: &str) -> Option<usize> {
        self.functions().find(|(symbol, _)| stands_for(symbol, name)).map(|(_, code)| code.start)
    }

    /// The displacements of x86-64 `call`s to `target`, in the functions whose names start with `caller`.
    pub(super) fn call_sites(&self, caller: &str, target: usize) -> Vec<usize> {
        const CALL: u8 = 0xe8;
        let is_caller = |symbol: &str| symbol.trim_start_matches('i').starts_with(caller);
        let mut sites = Vec::new();
        for (_, function) in self.functions().filter(|(symbol, _)| is_caller(symbol)) {
            // SAFETY: the symbol table says that this is mapped code.
            let code = unsafe { std::slice::from_raw_parts(function.start as *const u8, function.len()) };
            for (at, bytes) in (function.start + 1..).zip(code.windows(5)) {
                let displacement = i32::from_le_bytes([bytes[1], bytes[2], bytes[3], bytes[4]]);
                // Other bytes would have to spell this exact 32-bit distance to be mistaken for a call.
                if bytes[0] == CALL && (at + 4).wrapping_add_signed(displacement as isize) == target {
                    sites.push(at);
                }
            }
        }
        sites.retain(|_| cfg!(target_arch = "x86_64"));
        sites
    }

    /// The entries of the global offset table that hold an imported function.
    pub(super) fn import_slots(&self, name: &str) -> impl Iterator<Item = usize> {
        self.slots_among(Elf::import_slots, name)
    }

    /// The pointers through which Julia code makes its `ccall`s of a function.
    pub(super) fn ccall_slots(&self, name: &str) -> impl Iterator<Item = usize> {
        self.slots_among(Elf::ccall_slots, name)
    }

    fn slots_among(&self, table: fn(&Elf) -> &[(&'static str, usize)], name: &str) -> impl Iterator<Item = usize> {
        let slots = self.file.into_iter().flat_map(table).filter(move |(symbol, _)| stands_for(symbol, name));
        slots.map(|(_, offset)| self.loaded.start + offset)
    }

    fn functions(&self) -> impl Iterator<Item = (&'static str, Range<usize>)> {
        let (functions, base) = (self.file.into_iter().flat_map(Elf::named_functions), self.loaded.start);
        functions.map(move |(symbol, code)| (*symbol, base + code.start..base + code.end))
    }
}

/// Builds the symbol tables that the probes will need. This needs no running Julia, so it is done while Julia starts.
pub fn read_tables(system_image: &Path) {
    let [internal, codegen] = [Library::Internal, Library::Codegen].map(|library| Image::of(library).ok()?.file);
    internal.inspect(|file| _ = (file.named_functions(), file.import_slots()));
    codegen.inspect(|file| _ = (file.function_at(0), file.import_slots()));
    Elf::open(system_image).inspect(|file| _ = (file.function_at(0), file.ccall_slots()));
}

/// What the dynamic loader knows of an address.
struct Loaded {
    file: Option<&'static CStr>,
    base: usize,
    symbol: Option<&'static CStr>,
}

fn ask_loader(address: usize) -> Option<Loaded> {
    // SAFETY: `Dl_info` is plain data. Its names are null or C strings, in libraries that Julia does not unload.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let text = |name: *const c_char| (!name.is_null()).then(|| CStr::from_ptr(name));
        (libc::dladdr(address as *const _, &mut info) != 0).then(|| Loaded {
            file: text(info.dli_fname),
            base: info.dli_fbase as usize,
            symbol: text(info.dli_sname),
        })
    }
}

/// Julia defines most of `jl_*` as `ijl_*`.
fn stands_for(symbol: &str, name: &str) -> bool {
    symbol == name || symbol.strip_prefix('i') == Some(name)
}
