//! Packs all waiting edits for `edit.wgsl`.

use std::collections::BTreeSet;

use pliant_core::Error;
use pliant_core::internal::relative;

use super::records::entry;
use super::{DispatchRecord, Plan};
use crate::shader::{Kernel, Width};
use crate::store::Store;

const SETS_POSITION: u32 = 1 << 31;
const KEEPS_VELOCITY: u32 = 1 << 30;

/// The vertices of one job.
const RUN: u32 = Width::Wide.threads() as u32;

impl Plan {
    pub fn add_edits(&mut self, store: &Store) -> Result<(), Error> {
        let mut jobs = Vec::new();
        for &slot in &store.edited {
            let body = store.body(slot)?;
            let (edits, count) = (&body.edits, body.vertices.len() as u32);
            let runs: BTreeSet<_> = match edits.gain {
                [0.0, 0.0, 0.0] => edits.vertices.keys().map(|slot| slot / RUN).collect(),
                _ => (0..count.div_ceil(RUN)).collect(),
            };
            for start in runs.into_iter().map(|run| run * RUN) {
                let first = self.next_entry();
                for (slot, edit) in edits.vertices.range(start..start + RUN) {
                    let position = edit.position.map(|position| relative(position, body.origin));
                    let flags = position.map_or(0, |_| SETS_POSITION)
                        | if edit.keeps_velocity { KEEPS_VELOCITY } else { 0 };
                    self.lists.push(entry(position.unwrap_or_default(), flags | (slot - start)));
                    self.lists.push(entry(edit.velocity, edit.inv_mass.to_bits()));
                }
                let entries = (self.next_entry() - first) / 2;
                let run = [body.vertices.start + start, RUN.min(count - start), first, entries];
                jobs.push([run, entry(edits.gain, 0)]);
            }
        }
        self.dispatch(Kernel::EDIT, DispatchRecord::of_jobs(self.next_entry(), jobs.len()));
        self.lists.extend(jobs.as_flattened());
        Ok(())
    }
}
