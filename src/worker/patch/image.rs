//! The files behind loaded libraries: their symbols and, in ELF files, the places through which they call.

use std::ffi::{CStr, OsStr, c_char};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use object::read::elf::ElfFile64;
use object::{Object as _, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SymbolKind};

use crate::julia::library::Library;
use crate::julia::runtime;

pub struct Image {
    pub path: PathBuf,
    base: usize,
    /// `None` where libraries are not ELF files.
    file: Option<ElfFile64<'static>>,
    loaded: Range<usize>,
    functions: OnceLock<Vec<Function>>,
    ccall_slots: OnceLock<Vec<(&'static str, usize)>>,
}

struct Function {
    code: Range<usize>,
    symbol: object::SymbolIndex,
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
        if let Some(image) = images.iter().find(|image| image.base == base) {
            return Some(image);
        }
        let file = map(path).and_then(|bytes| ElfFile64::parse(bytes).ok());
        let length =
            file.iter().flat_map(|file| file.segments()).map(|segment| segment.address() + segment.size()).max();
        let loaded = base..base + length.unwrap_or(0) as usize;
        let image = Self {
            path: path.to_owned(),
            base,
            file,
            loaded,
            functions: OnceLock::new(),
            ccall_slots: OnceLock::new(),
        };
        images.push(Box::leak(Box::new(image)));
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
        if self.file.is_none() {
            // The loader of macOS knows every symbol of a Mach-O file. Linux's knows only those that are exported.
            return ask_loader(address)?.symbol?.to_str().ok();
        }
        let functions = self.functions();
        let before = functions.partition_point(|function| function.code.start <= address).checked_sub(1)?;
        functions[before].code.contains(&address).then(|| self.name(&functions[before]))?
    }

    pub fn function_named(&self, name: &str) -> Option<usize> {
        self.functions()
            .iter()
            .find(|function| self.name(function).is_some_and(|symbol| stands_for(symbol, name)))
            .map(|function| function.code.start)
    }

    /// The displacements of x86-64 `call`s to `target`, in the functions whose names start with `caller`.
    pub(super) fn call_sites(&self, caller: &str, target: usize) -> Vec<usize> {
        const CALL: u8 = 0xe8;
        let is_caller = |symbol: &str| symbol.trim_start_matches('i').starts_with(caller);
        let mut sites = Vec::new();
        for function in self.functions().iter().filter(|function| self.name(function).is_some_and(is_caller)) {
            // SAFETY: the symbol table says that this is mapped code.
            let code = unsafe { std::slice::from_raw_parts(function.code.start as *const u8, function.code.len()) };
            for (at, bytes) in (function.code.start + 1..).zip(code.windows(5)) {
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
    pub(super) fn import_slots(&self, name: &str) -> Vec<usize> {
        let Some((relocations, symbols)) =
            self.file.as_ref().and_then(|file| file.dynamic_relocations().zip(file.dynamic_symbol_table()))
        else {
            return Vec::new();
        };
        relocations
            .filter(|(_, relocation)| match relocation.target() {
                RelocationTarget::Symbol(index) => symbols
                    .symbol_by_index(index)
                    .and_then(|symbol| symbol.name())
                    .is_ok_and(|symbol| stands_for(symbol, name)),
                _ => false,
            })
            .map(|(offset, _)| self.base + offset as usize)
            .collect()
    }

    /// The pointers named `jlplt_<name>_<number>_got`, through which Julia code makes its `ccall`s.
    pub(super) fn ccall_slots(&self, name: &str) -> impl Iterator<Item = usize> {
        let slots = self.ccall_slots.get_or_init(|| {
            let symbols = self.file.iter().flat_map(|file| file.symbols());
            symbols
                .filter(|symbol| symbol.kind() == SymbolKind::Data && symbol.size() == size_of::<usize>() as u64)
                .filter_map(|symbol| {
                    let function =
                        symbol.name().ok()?.strip_prefix("jlplt_")?.strip_suffix("_got")?.rsplit_once('_')?.0;
                    Some((function.strip_prefix('i').unwrap_or(function), self.base + symbol.address() as usize))
                })
                .collect()
        });
        slots.iter().filter(move |(function, _)| *function == name).map(|&(_, slot)| slot)
    }

    fn functions(&self) -> &[Function] {
        self.functions.get_or_init(|| {
            let symbols = self.symbol_table().into_iter().flat_map(|table| table.symbols());
            let mut functions: Vec<Function> = symbols
                .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
                .map(|symbol| {
                    let start = self.base + symbol.address() as usize;
                    Function { code: start..start + symbol.size() as usize, symbol: symbol.index() }
                })
                .collect();
            functions.sort_unstable_by_key(|function| function.code.start);
            functions
        })
    }

    /// A stripped library still names what it exports.
    fn symbol_table(&self) -> Option<object::read::elf::ElfSymbolTable64<'static, '_>> {
        self.file.as_ref().and_then(|file| file.symbol_table().or_else(|| file.dynamic_symbol_table()))
    }

    fn name(&self, function: &Function) -> Option<&'static str> {
        self.symbol_table()?.symbol_by_index(function.symbol).ok()?.name().ok()
    }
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

/// Maps a file for good. Only the pages that are read cost memory.
fn map(path: &Path) -> Option<&'static [u8]> {
    // SAFETY: the loader has this file mapped too, so the process depends already on nobody changing it.
    let bytes = unsafe { memmap2::Mmap::map(&File::open(path).ok()?) }.ok()?;
    Some(Box::leak(Box::new(bytes)))
}
