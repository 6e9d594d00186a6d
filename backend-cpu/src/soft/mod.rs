//! Contact of soft bodies with themselves and each other. `pliant_core::internal::soft` gives the method.
//!
//! A *round* is one pass of CCD and solving. Every stage always runs, since a late worker cannot
//! know which the others needed. Its items look at the `SoftIsland`, and may find nothing to do.

mod boxes;
mod contacts;
mod intersection;
mod kernel;
mod search;
mod shape;
mod soft_island;
mod solve;
mod sweep;

use parking_lot::{Mutex, RwLock};
use pliant_core::internal::{BodyPair, PairFilter, Participant};

use crate::lanes::Lanes;
use crate::scheduler::Worker;
use crate::solver::Member;
use contacts::Contacts;
use search::Pairs;
use soft_island::SoftIsland;
use sweep::Sweeper;

/// The most tasks that the pairs are split into. It decides the order of sums, so it ignores the
/// thread count.
const MAX_SHARES: usize = 128;

/// Working memory for one island's soft contacts.
pub(crate) struct SoftScratch {
    /// The participants' vertices. Only a stage of one item writes them.
    merged: RwLock<SoftIsland>,
    shares: Vec<Mutex<TaskOutput>>,
}

impl Default for SoftScratch {
    fn default() -> Self {
        Self {
            merged: RwLock::default(),
            shares: (0..MAX_SHARES).map(|_| Mutex::default()).collect(),
        }
    }
}

/// What one task finds.
#[derive(Default)]
struct TaskOutput {
    pairs: Pairs,
    sweeper: Sweeper,
    contacts: Contacts,
}

/// An island's pairs of bodies that may touch.
#[derive(Clone, Copy)]
pub(crate) struct PairList<'a> {
    pub body_pairs: &'a [BodyPair],
    /// The filters of all islands.
    pub pair_filters: &'a [PairFilter],
    pub participants: &'a [Participant],
    /// The most rounds in a substep.
    pub rounds: u32,
}

impl SoftScratch {
    /// How many tasks the widest stage has, for participants of so many vertices.
    pub fn shares(vertices: usize) -> usize {
        vertices.div_ceil(512).min(MAX_SHARES)
    }

    /// Call this once the participants are at their new origins.
    pub fn open<'a>(
        &self,
        participants: impl Iterator<Item = Member<'a>> + Clone,
        pair_list: PairList,
    ) {
        self.merged.write().open(participants, pair_list);
        self.shares.iter().for_each(|share| share.lock().pairs.clear());
    }

    /// Call this after a substep's collider contacts.
    pub fn solve<'a, L: Lanes>(
        &self,
        participants: impl Iterator<Item = Member<'a>> + Clone,
        pair_list: PairList,
        worker: &mut Worker,
    ) {
        let vertices: usize = participants.clone().map(|own| own.body.layout.vertex_count()).sum();
        let shares = &self.shares[..Self::shares(vertices)];
        worker.once(|| {
            let merged = &mut *self.merged.write();
            merged.begin_substep(participants.clone());
            merged.refit::<L>();
        });
        for round in 1..=pair_list.rounds {
            let is_first = round == 1;
            worker.stage(shares.len(), |index| {
                let (merged, mut share) = (self.merged.read(), shares[index].lock());
                if merged.body_ranges.iter().any(|body_range| body_range.has_escaped) {
                    share.pairs.search::<L>(&merged, pair_list, [index, shares.len()]);
                }
                if is_first || merged.dirty_count > 0 {
                    share.sweep::<L>(&merged, pair_list, is_first);
                }
            });
            worker.once(|| {
                let merged = &mut *self.merged.write();
                if is_first || merged.dirty_count > 0 {
                    merged.solve::<L>(shares, participants.clone(), pair_list, is_first);
                }
                if round < pair_list.rounds {
                    merged.refit::<L>();
                }
            });
        }
    }

    /// Leaves the results with the participants.
    pub fn close<'a>(
        &self,
        participants: impl Iterator<Item = Member<'a>>,
        first_body_pair: usize,
    ) {
        self.merged.write().close(participants, first_body_pair);
    }
}
