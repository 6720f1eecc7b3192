//! Ways to put a wrapper in front of a function of the running Julia.
//!
//! Each way finds all the places to patch before it changes any, so a probe that drops out leaves Julia untouched.

mod elf;
pub mod image;
pub mod invoke;
pub mod symbols;
pub mod tripwires;

use std::sync::OnceLock;

use region::{Protection, page};

use crate::julia::library::{Library, function_at};
use image::Image;

/// The function behind a wrapper.
pub struct Original<F>(OnceLock<F>);

impl<F: Copy> Original<F> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn is_known(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn get(&self) -> F {
        *self.0.get().expect("a wrapper is installed after its original is known")
    }
}

/// Which calls to a function are redirected.
#[derive(Clone, Copy)]
pub enum Calls {
    /// `ccall`s in the system image, through their lazily bound pointer.
    FromSystemImage,
    /// Calls from a library into another, through its global offset table.
    From(Library),
    /// Direct calls inside libjulia-internal, in the functions whose names start like this.
    Within(&'static str),
}

/// Redirections that have been found but not made.
#[derive(Default)]
pub struct Plan(Vec<Change>);

enum Change {
    Pointer {
        at: usize,
        to: usize,
        read_only: bool,
    },
    /// The 32-bit displacement of an x86-64 `call`.
    Call {
        at: usize,
        to: usize,
    },
}

impl Plan {
    /// # Safety
    /// `F` is the function pointer type of `name`, and `original` is called only by the wrapper, between reads.
    pub unsafe fn redirect<F: Copy>(
        &mut self,
        calls: Calls,
        name: &str,
        original: &Original<F>,
        wrapper: F,
    ) -> Result<(), String> {
        if !cfg!(target_os = "linux") {
            return Err("it redirects calls inside Julia, which jlat can do only on Linux".to_owned());
        }
        // SAFETY: a function pointer is an address.
        let to: usize = unsafe { std::mem::transmute_copy(&wrapper) };
        let found = self.0.len();
        let target = match calls {
            Calls::FromSystemImage => {
                let slots = Image::system()?.ccall_slots(name);
                self.0.extend(slots.map(|at| Change::Pointer { at, to, read_only: false }));
                // The original is looked up by name: the slot may still hold the lazy stub, which would overwrite the
                // wrapper if it were called.
                Library::Internal.address(name)?
            }
            Calls::From(library) => {
                let slots = Image::of(library)?.import_slots(name);
                self.0.extend(slots.map(|at| Change::Pointer { at, to, read_only: true }));
                library.address(name)?
            }
            Calls::Within(caller) => {
                let image = Image::of(Library::Internal)?;
                let target = image.function_named(name).ok_or_else(|| format!("this Julia has no symbol {name}"))?;
                let sites = image.call_sites(caller, target);
                if !sites.is_empty() {
                    let to = jump_near(target, to)?;
                    self.0.extend(sites.into_iter().map(|at| Change::Call { at, to }));
                }
                target
            }
        };
        if self.0.len() == found {
            return Err(format!("no call to {name} was found where it is expected"));
        }
        // SAFETY: the caller's promise.
        original.0.get_or_init(|| unsafe { function_at(target) });
        Ok(())
    }

    /// Makes the redirections. A plan that patches `call` instructions must be applied before the script starts, while
    /// no other thread runs Julia code.
    pub fn apply(self) -> Result<(), String> {
        for change in &self.0 {
            match *change {
                Change::Pointer { at, read_only: true, .. } => protect(at, size_of::<usize>(), Protection::READ_WRITE)?,
                Change::Pointer { .. } => {}
                Change::Call { at, .. } => protect(at, size_of::<i32>(), Protection::READ_WRITE_EXECUTE)?,
            }
        }
        for change in &self.0 {
            // SAFETY: `redirect` found the place, it is writable now, and the wrapper has the original's signature.
            unsafe {
                match *change {
                    Change::Pointer { at, to, .. } => (at as *mut usize).write_volatile(to),
                    Change::Call { at, to } => (at as *mut i32).write_unaligned(to.wrapping_sub(at + 4) as i32),
                }
            }
        }
        // Offset tables stay writable: whether they were read-only depends on how Julia was linked.
        self.0.iter().try_for_each(|change| match *change {
            Change::Call { at, .. } => protect(at, size_of::<i32>(), Protection::READ_EXECUTE),
            Change::Pointer { .. } => Ok(()),
        })
    }
}

/// A distance in bytes that is safely within the range of a 32-bit displacement.
const REACH: usize = 1920 << 20;

fn protect(address: usize, length: usize, protection: Protection) -> Result<(), String> {
    // SAFETY: the range is mapped, and keeps every permission that running code needs.
    unsafe { region::protect(address as *const u8, length, protection) }
        .map_err(|error| format!("Julia's code cannot be patched: {error}"))
}

/// Writes a jump to `to` where a 32-bit displacement from `near` can reach it, and returns its address.
fn jump_near(near: usize, to: usize) -> Result<usize, String> {
    const JUMP_THROUGH_NEXT_WORD: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
    let code = [JUMP_THROUGH_NEXT_WORD.as_slice(), &to.to_le_bytes()].concat();
    let page = map_near(near, code.len())?;
    // SAFETY: the new page is writable, and ours alone.
    unsafe { (page as *mut u8).copy_from(code.as_ptr(), code.len()) };
    protect(page, code.len(), Protection::READ_EXECUTE).map(|()| page)
}

/// New writable memory that starts within [`REACH`] of an address.
fn map_near(near: usize, length: usize) -> Result<usize, String> {
    const STEP: usize = 64 << 20;
    let hints = (1..REACH / STEP).flat_map(|steps| [near.wrapping_add(steps * STEP), near.wrapping_sub(steps * STEP)]);
    for hint in hints {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: without MAP_FIXED the address is only a hint, and only the new mapping is unmapped.
        unsafe {
            let start = libc::mmap(page::floor(hint as *const libc::c_void).cast_mut(), length, access, kind, -1, 0);
            if start == libc::MAP_FAILED {
                break;
            }
            if (start as usize).abs_diff(near) < REACH {
                return Ok(start as usize);
            }
            libc::munmap(start, length);
        }
    }
    Err("there is no free memory near the code to patch".to_owned())
}
