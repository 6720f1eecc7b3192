//! Decodes records of format 1 into events for the builder, with the ids of all processes merged into the model's.

mod renumbering;

use anyhow::Result;

use super::sharing::{Interned, method_key};
use crate::capture::record::Record;
use crate::model::*;
use renumbering::{Ids, Renumber};

#[derive(Default)]
pub struct Decoder {
    ids: Ids,
    shared: Interned,
    has_owners: bool,
}

impl Decoder {
    pub fn decode(&mut self, record: Record, builder: &mut Builder) -> Result<()> {
        let event = record.renumber(&self.ids)?;
        let Self { ids, shared, has_owners } = self;
        let profile = builder.profile();
        let (table, next, known) = match &event {
            Event::Name(name) => (&mut ids.names, profile.names.len(), shared.names.claim(name)),
            Event::TypeName(name) => (&mut ids.type_names, profile.type_names.len(), shared.type_names.claim(name)),
            Event::Type(node) => (&mut ids.types, profile.types.len(), shared.types.claim(node)),
            Event::Method(it) => (&mut ids.methods, profile.methods.len(), shared.methods.claim(&method_key(it))),
            &Event::Instance { method, signature, .. } => {
                // Top-level code has no method to be recognised by, so processes never share its instances.
                let known = method.and_then(|_| shared.instances.claim(&(method, signature)));
                (&mut ids.instances, profile.instances.len(), known)
            }
            Event::Frame(_) => (&mut ids.frames, profile.frames.len(), None),
            Event::Stack(_) => (&mut ids.stacks, profile.stacks.len(), None),
            Event::ChildStarted { .. } => (&mut ids.children, profile.children.len(), None),
            Event::Process { .. } => {
                *ids = Ids::default();
                shared.begin_process(profile);
                return builder.add(event);
            }
            other => {
                *has_owners |= matches!(other, Event::Owned { .. });
                return builder.add(event);
            }
        };
        table.push(known.unwrap_or(next as u32));
        if known.is_some() { Ok(()) } else { builder.add(event) }
    }

    /// Guesses from their paths which files belong to packages, if the capture records no owners. That happens when
    /// jlat was killed or an early release wrote the capture.
    pub fn finish(&self, builder: &mut Builder) -> Result<()> {
        let profile = builder.profile();
        let names = (0..).map(NameId).zip(&profile.names).filter(|_| !self.has_owners);
        let packages = names.filter(|&(id, path)| {
            path.starts_with('/') && *path != profile.run.script && (profile.source(id).is_none() || is_installed(path))
        });
        let paths: Vec<String> = packages.map(|(_, path)| path.clone()).collect();
        paths.into_iter().try_for_each(|path| builder.add(Event::Owned { path, owner: Owner::Package }))
    }
}

/// Whether a path lies in `packages/NAME/SLUG/src` or `ext` of a depot.
fn is_installed(path: &str) -> bool {
    let parts: Vec<&str> = path.split('/').collect();
    parts.windows(4).any(|parts| matches!(parts, ["packages", _, slug, "src" | "ext"] if slug.len() == 5))
}
