//! Packs all waiting edits for `edit.wgsl`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use pliant_core::Error;
use pliant_core::internal::relative;

use super::data::Plan;
use crate::edits::Edits;
use crate::records::{DispatchRecord, IS_RODS, KEEPS_VELOCITY, SETS_POSITION, STOPS, entry};
use crate::shader::{Kernel, Width};
use crate::store::Store;

/// The vertices of one job.
const RUN: u32 = Width::Wide.threads() as u32;

type Job = [[u32; 4]; 3];

impl Plan {
    pub fn add_edits(&mut self, store: &Store) -> Result<(), Error> {
        let mut jobs = Vec::new();
        for &slot in &store.edited {
            let body = store.body(slot)?;
            let (edits, origin) = (&body.edits, body.edited_origin());
            let vertices = (body.vertices(), &edits.vertices, 0);
            self.add_runs(&mut jobs, edits, vertices, |edit| {
                let position = edit.position.map(|position| relative(position, origin));
                let flags = position.map_or(0, |_| SETS_POSITION)
                    | if edit.keeps_velocity { KEEPS_VELOCITY } else { 0 };
                let first = entry(position.unwrap_or_default(), flags);
                [first, entry(edit.velocity, edit.inv_mass.to_bits())]
            });
            self.add_runs(&mut jobs, edits, (body.rods(), &edits.rods, IS_RODS), |state| {
                let [x, y, z, w] = state.rotation();
                [entry([x, y, z], SETS_POSITION), entry(state.angular_velocity(), w.to_bits())]
            });
        }
        self.dispatch(Kernel::EDIT, DispatchRecord::of_jobs(self.next_entry(), jobs.len()));
        self.lists.extend(jobs.as_flattened());
        Ok(())
    }

    /// Makes a job of each run of `places` that is changed.
    fn add_runs<T>(
        &mut self,
        jobs: &mut Vec<Job>,
        edits: &Edits,
        (places, changes, flags): (Range<u32>, &BTreeMap<u32, T>, u32),
        entries: impl Fn(&T) -> [[u32; 4]; 2],
    ) {
        let (length, teleports) = (places.len() as u32, edits.teleports.unwrap_or_default());
        let runs: BTreeSet<_> = match edits.changes_all() {
            true => (0..length.div_ceil(RUN)).collect(),
            false => changes.keys().map(|index| index / RUN).collect(),
        };
        for start in runs.into_iter().map(|run| run * RUN) {
            let first = self.next_entry();
            for (index, change) in changes.range(start..start + RUN) {
                let [mut keyed, other] = entries(change);
                keyed[3] |= index - start;
                self.lists.extend([keyed, other]);
            }
            let count = (self.next_entry() - first) / 2;
            jobs.push([
                [places.start + start, RUN.min(length - start), first, count],
                entry(edits.gain, flags | if teleports.stops { STOPS } else { 0 }),
                teleports.turn.to_array().map(|x| (x as f32).to_bits()),
            ]);
        }
    }
}
