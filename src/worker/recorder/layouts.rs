//! Writes the memory layout of types whose values are large. Each type is visited once, and only its own fields are
//! read.

use rustc_hash::FxHashMap;

use super::{Recorder, row};
use crate::capture::record::{Layout, Record};
use crate::julia::Object;
use crate::julia::object::DataType;
use crate::julia::types::parts_of;

#[derive(Default)]
pub struct Layouts {
    /// Whether each type has been visited, by its id.
    searched: Vec<bool>,
    /// By the type's address. Each has an id, or is a field of one that has, and so is never freed.
    counts: FxHashMap<usize, Counts>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    leaves: u64,
    references: u64,
}

impl Recorder {
    /// Writes the layouts of these types and of the types in their parameters. The types must have ids already.
    pub fn write_layouts<'h>(&mut self, types: impl IntoIterator<Item = Object<'h>>) {
        let (mut roots, mut pending) = (types.into_iter(), Vec::new());
        while let Some(object) = pending.pop().or_else(|| roots.next()) {
            let Some(id) = self.written_type(object) else { continue };
            if !std::mem::replace(row(&mut self.layouts.searched, id.0), true) {
                pending.extend(parts_of(object).filter(|part| !part.is("Int64")));
                if let Some(datatype) = object.as_datatype().filter(|&datatype| large_size(datatype).is_some()) {
                    self.lay_out(datatype);
                }
            }
        }
    }

    fn lay_out(&mut self, root: DataType) {
        let mut pending = vec![root];
        while let Some(of) = pending.pop() {
            let counted = |datatype: DataType| self.layouts.counts.get(&datatype.object().address()).copied();
            if counted(of).is_some() {
                continue;
            }
            let (own, parts) = fields_of(of);
            let total = parts.iter().try_fold(own, |total, &(part, fields)| {
                let (inner, fields) = (counted(part)?, u64::from(fields));
                Some(Counts {
                    leaves: total.leaves + inner.leaves * fields,
                    references: total.references + inner.references * fields,
                })
            });
            let Some(Counts { leaves, references }) = total else {
                pending.extend([of].into_iter().chain(parts.into_iter().map(|(part, _)| part)));
                continue;
            };
            self.layouts.counts.insert(of.object().address(), Counts { leaves, references });
            if let Some(bytes) = large_size(of) {
                let parts = parts.into_iter().map(|(part, fields)| (self.type_id(part.object()), fields)).collect();
                let (mutable, of) = (of.is_mutable(), self.type_id(of.object()));
                self.write(&Record::Layout(Layout { of, bytes, leaves, references, mutable, parts }));
            }
        }
    }
}

fn large_size(of: DataType) -> Option<u64> {
    of.size().map(|bytes| bytes as u64).filter(|&bytes| bytes >= Layout::MIN_BYTES)
}

/// A type's own leaves, and the types of the structs that it holds inline, with how many of each.
fn fields_of(of: DataType<'_>) -> (Counts, Vec<(DataType<'_>, u32)>) {
    let mut own = Counts { leaves: of.is_primitive().into(), references: 0 };
    let (mut parts, mut positions) = (Vec::new(), FxHashMap::default());
    for slot in (0..of.field_count()).filter_map(|index| of.nth_slot(index)) {
        match of.field_type(slot).and_then(Object::as_datatype).filter(|it| !slot.is_reference && !it.is_primitive()) {
            Some(inner) if inner.size().unwrap_or(0) == 0 => {}
            Some(inner) => {
                let position = *positions.entry(inner.object()).or_insert_with(|| {
                    parts.push((inner, 0));
                    parts.len() - 1
                });
                parts[position].1 += 1;
            }
            None => own = Counts { leaves: own.leaves + 1, references: own.references + u64::from(slot.is_reference) },
        }
    }
    (own, parts)
}
