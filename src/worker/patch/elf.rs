//! Reads an ELF file for its function symbols, and for the pointer slots through which it calls other libraries.
//!
//! Positions are offsets from the address at which the file is loaded.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use object::read::elf::{ElfFile64, ElfSymbolTable64};
use object::{Object as _, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SymbolIndex, SymbolKind};

/// A mapped ELF file. Each table is built when it is first needed.
pub struct Elf {
    /// The file's device and inode.
    identity: (u64, u64),
    file: ElfFile64<'static>,
    functions: OnceLock<Vec<(Range<usize>, SymbolIndex)>>,
    named_functions: OnceLock<Vec<(&'static str, Range<usize>)>>,
    import_slots: OnceLock<Vec<(&'static str, usize)>>,
    ccall_slots: OnceLock<Vec<(&'static str, usize)>>,
}

impl Elf {
    /// Each file is read once, even under several paths. `None` if it is not an ELF file.
    pub fn open(path: &Path) -> Option<&'static Self> {
        static FILES: Mutex<Vec<&'static Elf>> = Mutex::new(Vec::new());
        let (file, mut files) = (File::open(path).ok()?, FILES.lock().unwrap_or_else(PoisonError::into_inner));
        let metadata = file.metadata().ok()?;
        let identity = (metadata.dev(), metadata.ino());
        if let Some(known) = files.iter().find(|known| known.identity == identity) {
            return Some(known);
        }
        let file = ElfFile64::parse(map(&file)?).ok()?;
        let (functions, named_functions, import_slots, ccall_slots) = Default::default();
        files.push(Box::leak(Box::new(Self { identity, file, functions, named_functions, import_slots, ccall_slots })));
        files.last().copied()
    }

    pub fn loaded_bytes(&self) -> usize {
        self.file.segments().map(|segment| segment.address() + segment.size()).max().unwrap_or(0) as usize
    }

    /// The symbol of the function around an offset.
    pub fn function_at(&self, offset: usize) -> Option<&'static str> {
        let functions = self.functions();
        let (code, symbol) = &functions[functions.partition_point(|(code, _)| code.start <= offset).checked_sub(1)?];
        code.contains(&offset).then(|| self.name(*symbol))?
    }

    pub fn named_functions(&self) -> &[(&'static str, Range<usize>)] {
        self.named_functions.get_or_init(|| {
            self.functions().iter().filter_map(|(code, symbol)| Some((self.name(*symbol)?, code.clone()))).collect()
        })
    }

    /// The entries of the global offset table that hold what the file imports.
    pub fn import_slots(&self) -> &[(&'static str, usize)] {
        self.import_slots.get_or_init(|| {
            let symbols = self.file.dynamic_symbol_table();
            let relocations = self.file.dynamic_relocations().into_iter().flatten();
            let slots = relocations.filter_map(|(offset, relocation)| {
                let RelocationTarget::Symbol(index) = relocation.target() else { return None };
                Some((symbols.as_ref()?.symbol_by_index(index).ok()?.name().ok()?, offset as usize))
            });
            slots.collect()
        })
    }

    /// The pointers named `jlplt_<name>_<number>_got`, through which Julia code makes its `ccall`s.
    pub fn ccall_slots(&self) -> &[(&'static str, usize)] {
        self.ccall_slots.get_or_init(|| {
            let words = self.file.symbols().filter(|it| it.kind() == SymbolKind::Data && it.size() == 8);
            let slots = words.filter_map(|symbol| {
                let function = symbol.name().ok()?.strip_prefix("jlplt_")?.strip_suffix("_got")?.rsplit_once('_')?.0;
                Some((function, symbol.address() as usize))
            });
            slots.collect()
        })
    }

    /// The functions, sorted by their start.
    fn functions(&self) -> &[(Range<usize>, SymbolIndex)] {
        self.functions.get_or_init(|| {
            let symbols = self.symbol_table().into_iter().flat_map(|table| table.symbols());
            let mut functions: Vec<_> = symbols
                .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
                .map(|symbol| (symbol.address() as usize..(symbol.address() + symbol.size()) as usize, symbol.index()))
                .collect();
            functions.sort_unstable_by_key(|(code, _)| code.start);
            functions
        })
    }

    /// A stripped library still names what it exports.
    fn symbol_table(&self) -> Option<ElfSymbolTable64<'static, '_>> {
        self.file.symbol_table().or_else(|| self.file.dynamic_symbol_table())
    }

    fn name(&self, symbol: SymbolIndex) -> Option<&'static str> {
        self.symbol_table()?.symbol_by_index(symbol).ok()?.name().ok()
    }
}

/// Maps a file for good. Only the pages that are read cost memory.
fn map(file: &File) -> Option<&'static [u8]> {
    // SAFETY: the loader maps this file too, so the process depends already on nobody changing it.
    let bytes = unsafe { memmap2::Mmap::map(file) }.ok()?;
    Some(Box::leak(Box::new(bytes)))
}
