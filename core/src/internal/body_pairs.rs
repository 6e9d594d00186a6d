//! The broad-phase pairs of soft bodies in a step.

use std::ops::Range;

use crate::id::BodySlot;

/// A body that is in at least one [`BodyPair`].
#[derive(Clone, Copy)]
pub struct Participant {
    /// The body's index.
    pub body: BodySlot,
    /// The minimum and the maximum of its contact thicknesses, in m.
    pub thickness: [f32; 2],
}

/// Two bodies that may touch, or one with itself.
#[derive(Clone)]
pub struct BodyPair {
    /// Indices into the island's participants. The body with smaller faces comes first.
    pub participants: [u32; 2],
    /// How far they stay apart, in m.
    pub thickness: f32,
    /// Pairs that are nearer than this at rest are ignored, in m. It is 0 for two bodies.
    pub filter_distance: f32,
    /// How fast a contact may push its sides apart beyond where they began a substep, in m/s.
    pub recovery_speed: f32,
    /// The dynamic and the static friction coefficient.
    pub friction: [f32; 2],
    /// Whether the ends of edges make contacts. Otherwise vertices and faces stand in for them.
    pub has_ropes: bool,
    /// Whether they are two bodies whose faces enclose a volume.
    pub are_closed: bool,
    /// Its range of the step's filters.
    pub pair_filters: Range<usize>,
}

/// A pair is ignored if each of its sides has a vertex in the same group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PairFilter {
    /// Twice the vertex's slot, plus 1 if it is in the second body.
    pub key: u32,
    /// An arbitrary id of the group.
    pub group: u32,
}

impl PairFilter {
    /// Whether the sorted filters `all` exclude the pair that has these slots on its two sides.
    pub fn covers(all: &[Self], [first, second]: [&[u32]; 2]) -> bool {
        let of = |key: u32| {
            let rest = all[all.partition_point(|filter| filter.key < key)..].iter();
            rest.take_while(move |filter| filter.key == key)
        };
        first.iter().flat_map(|slot| of(2 * slot)).any(|&Self { group, .. }| {
            second.iter().any(|slot| all.binary_search(&Self { key: 2 * slot + 1, group }).is_ok())
        })
    }
}
