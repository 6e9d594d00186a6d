//! Contact of soft bodies with themselves and each other. `pliant_core::internal::soft` gives the method.
//!
//! A step is cut into *windows* of substeps, which share their swept bounds. Only *active* vertices take
//! part: those whose faces the normal cones and the BVH of faces cannot rule out.
//!
//! The island is written as a whole only in stages of one item. In the others, an item writes the cells
//! of its own blocks, leaves or region.

mod boxes;
mod cones;
mod contacts;
mod grip;
mod kernel;
mod refit;
mod regions;
mod search;
mod shape;
mod soft_island;
mod solve;
mod stage;
mod sweep;
mod swept_bounds;

use parking_lot::{Mutex, RwLock};
use pliant_core::internal::{BodyPair, PairFilter, Participant};

use contacts::Contacts;
use regions::MAX_REGIONS;
use search::Pairs;
use soft_island::SoftIsland;
use sweep::Sweeper;

/// The most tasks that a stage is split into. It decides the order of contacts, so it ignores the
/// thread count.
const MAX_TASKS: usize = 128;

/// Working memory for one island's soft contacts.
pub(crate) struct SoftScratch {
    island: RwLock<SoftIsland>,
    tasks: Vec<RwLock<Task>>,
    /// The contacts of each region.
    regions: Vec<Mutex<Contacts>>,
}

impl Default for SoftScratch {
    fn default() -> Self {
        Self {
            island: RwLock::default(),
            tasks: (0..MAX_TASKS).map(|_| RwLock::default()).collect(),
            regions: (0..MAX_REGIONS).map(|_| Mutex::default()).collect(),
        }
    }
}

/// What one task finds. Each has its own cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Task {
    pairs: Pairs,
    sweeper: Sweeper,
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

/// One of the even parts that a stage's work is split into.
#[derive(Clone, Copy)]
struct Part {
    index: usize,
    count: usize,
}

impl Part {
    /// Takes lists of these lengths as one, and gives the part's range of each.
    fn ranges<T>(
        self,
        lists: impl Iterator<Item = (T, usize)> + Clone,
    ) -> impl Iterator<Item = (T, std::ops::Range<usize>)> {
        let (total, mut passed) = (lists.clone().map(|list| list.1).sum::<usize>(), 0);
        let ends = [self.index, self.index + 1].map(|index| total * index / self.count);
        lists.filter_map(move |(list, length)| {
            let [from, to] = ends.map(|end| end.saturating_sub(passed).min(length));
            passed += length;
            (from < to).then_some((list, from..to))
        })
    }
}
