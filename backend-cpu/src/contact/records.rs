//! The contacts that a step keeps for its report.

use glam::Vec3;
use pliant_core::internal::{MAX_RECORDS, Touch};

/// A body's contact results, which outlast the step's scratch memory.
#[derive(Default)]
pub(crate) struct Found {
    pub obstacles: Vec<u32>,
    pub contacts: Vec<Touch>,
    /// The impulse of soft contacts on each slot that had any.
    pub soft_impulses: Vec<(u32, Vec3)>,
    /// This and `has_overflowed` cover the whole island, and are set on its first participant.
    pub body_pairs: Vec<(u32, Vec3)>,
    pub has_overflowed: bool,
    /// Whether it may have crossed something.
    pub is_unresolved: bool,
}

/// One vertex's contacts, one for each obstacle.
#[derive(Clone, Default)]
pub(super) struct Records(pub [Option<Touch>; MAX_RECORDS]);

impl Records {
    /// Adds a contact. When full, it keeps the lowest obstacle indices, and sensors have the highest.
    pub fn add(&mut self, new: Touch) {
        if let Some(old) = self.0.iter_mut().flatten().find(|old| old.obstacle == new.obstacle) {
            return *old = Touch { impulse: old.impulse + new.impulse, ..new };
        }
        let rank = |place: &Option<Touch>| place.map_or(u32::MAX, |old| old.obstacle);
        let last = self.0.iter_mut().max_by_key(|place| rank(place));
        if let Some(last) = last.filter(|last| rank(last) > new.obstacle) {
            *last = Some(new);
        }
    }
}
