//! The soft bodies that may touch in a step, and the numbers of the method that both backends follow.
//!
//! A *pair* is a vertex and a face, or two edges. A *search* lists the pairs that may come near while each
//! vertex stays in a *tube*: within its pad of the line that it is moving along. Each substep then has
//! *rounds*. One searches again if a vertex has left its tube, sweeps the pairs from where the substep
//! began, and solves those that touch. Another follows only if that moved a vertex far enough to cross something.

use std::ops::Range;

use crate::backend::BodySlot;

/// In a substep.
pub const MOST_SOFT_ROUNDS: u32 = 3;
/// In a round.
pub const SOFT_ITERATIONS: u32 = 4;
/// How often a sweep may stop to find the closest points again.
pub const MOST_ADVANCES: u32 = 6;
/// A pair within this many thicknesses is solved, since others may yet push it together.
pub const CONTACT_RANGE: f32 = 1.2;
/// The pad of a tube: this share of the thickness, and this one of the tube's length.
pub const PAD_SHARES: [f32; 2] = [0.25, 0.1];
/// Of one vertex or edge, with one body. Only a crushed body gets there, and would take quadratic time.
pub const MOST_NEIGHBOURS: u32 = 2_048;
/// How many of those may be listed.
pub const MOST_PAIRS: u32 = 256;

/// A body that takes part in its island's meetings.
#[derive(Clone, Copy)]
pub struct Attendee {
    /// Which body.
    pub body: BodySlot,
    /// The least and the most of its thicknesses, in m.
    pub thickness: [f32; 2],
}

/// Two bodies that may touch, or one with itself.
#[derive(Clone)]
pub struct Meeting {
    /// Among the island's attendees, the lower first.
    pub attendees: [u32; 2],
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
    pub exemptions: Range<usize>,
}

/// A pair is ignored if each of its sides has a vertex in the same group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exemption {
    /// Twice the slot, plus 1 for the meeting's second attendee.
    pub key: u32,
    /// Any number.
    pub group: u32,
}

impl Exemption {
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
