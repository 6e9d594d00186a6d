//! The soft bodies that may touch in a step.

use std::ops::Range;

use crate::backend::BodySlot;

/// A body that takes part in its island's meetings.
#[derive(Clone, Copy)]
pub struct Participant {
    /// Which body.
    pub body: BodySlot,
    /// The least and the most of its thicknesses, in m.
    pub thickness: [f32; 2],
}

/// Two bodies that may touch, or one with itself.
#[derive(Clone)]
pub struct BodyPair {
    /// Among the island's attendees, the one with smaller faces first.
    pub participants: [u32; 2],
    /// How far they stay apart, in m.
    pub thickness: f32,
    /// Pairs that are nearer than this at rest are ignored, in m. It is 0 for two bodies.
    pub filter_distance: f32,
    /// Sliding, and static.
    pub friction: [f32; 2],
    /// Whether the ends of edges make contacts. Otherwise vertices and faces stand in for them.
    pub has_ropes: bool,
    /// Whether they are two bodies whose faces enclose a volume.
    pub are_closed: bool,
    /// Among the step's.
    pub pair_filters: Range<usize>,
}

/// A pair is ignored if each of its sides has a vertex in the same group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PairFilter {
    /// Twice the slot, plus 1 for the meeting's second attendee.
    pub key: u32,
    /// Any number.
    pub group: u32,
}

impl PairFilter {
    /// Whether those, in ascending order, cover the pair that has these slots on its two sides.
    pub fn covers(all: &[Self], [first, second]: [&[u32]; 2]) -> bool {
        let of = |key: u32| {
            let own = all[all.partition_point(|own| own.key < key)..].iter();
            own.take_while(move |own| own.key == key)
        };
        first.iter().flat_map(|slot| of(2 * slot)).any(|&Self { group, .. }| {
            second.iter().any(|slot| all.binary_search(&Self { key: 2 * slot + 1, group }).is_ok())
        })
    }
}
