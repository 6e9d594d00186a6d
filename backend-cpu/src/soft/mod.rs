//! Contact of soft bodies with themselves and each other. `pliant_core::internal::soft` gives the method.
//!
//! A *round* is one pass of CCD and solving. Search and CCD are parallel, and solving is serial. All
//! workers must make the same sequence of scheduler calls, so a round that has nothing to do still runs.

mod boxes;
mod contacts;
mod intersection;
mod kernel;
mod search;
mod shape;
mod soft_island;
mod solve;
mod stage;
mod sweep;

use parking_lot::{Mutex, RwLock};
use pliant_core::internal::{BodyPair, PairFilter, Participant};

use contacts::Contacts;
use search::Pairs;
use soft_island::SoftIsland;
use sweep::Sweeper;

/// The most tasks that the pairs are split into. It decides the order of sums, so it ignores the
/// thread count.
const MAX_TASKS: usize = 128;

/// Working memory for one island's soft contacts.
pub(crate) struct SoftScratch {
    /// The participants' vertices. Only a stage of one item writes them.
    island: RwLock<SoftIsland>,
    tasks: Vec<Mutex<TaskOutput>>,
}

impl Default for SoftScratch {
    fn default() -> Self {
        let tasks = (0..MAX_TASKS).map(|_| Mutex::default()).collect();
        Self { island: RwLock::default(), tasks }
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
