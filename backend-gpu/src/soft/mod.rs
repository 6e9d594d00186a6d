//! Contact of soft bodies with themselves and each other. `pliant_core::internal::soft` gives the method,
//! and the CPU backend's `soft/` gives the reasons.

use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, level_sizes, soft};

use crate::wgsl::constants;

/// The sizes of one vertex's state: in `scratch`, and in `words`.
pub(crate) const VERTEX_VECTORS: u64 = 10;
pub(crate) const VERTEX_WORDS: u64 = 19;
pub(crate) const BOX_VECTORS: u64 = 4;
pub(crate) const PAIR_WORDS: u64 = 6;
pub(crate) const CONTACT_VECTORS: u64 = 7;
/// An island's capacity for pairs is this many times that for contacts.
pub(crate) const PAIRS_PER_CONTACT: u64 = 4;
/// The words of an island and of a body pair that the host reads back.
pub(crate) const SOFT_ISLAND_WORDS: usize = 10;
pub(crate) const BODY_PAIR_WORDS: usize = 7;

/// The Jacobi iterations in a round. With fewer, a cloth that is pressed into a fold trembles.
pub(crate) const ITERATIONS: u32 = 4;
/// Those in the one round of an island that is at rest. Both counts are even, since claims alternate between two sums.
pub(crate) const RESTING_ITERATIONS: u32 = 2;

/// A BVH ends at the first even level from 2 on that has at most this many boxes.
const MAX_ROOTS: usize = 64;

/// The pairs for each vertex that a new body reserves, and the most that it may grow to.
pub(crate) const FIRST_CAPACITY: u32 = 64;
pub(crate) const MAX_CAPACITY: u32 = 4 * soft::MAX_PAIRS;

pub(crate) fn source() -> String {
    use soft::*;
    let [first_pad, later_pad] = PADS;
    constants!(
        CONTACT_RANGE,
        MIN_SHARE,
        RELAX_SPEED,
        SHEAR_PER_SQUEEZE,
        MIN_SHEAR,
        PAD_PER_LENGTH,
        SHORT_SWEPT_BOUND,
        ESCAPE_MARGIN
    ) + &constants!(EDGE_ROOM, BUDGET, BUDGET_PER_GAP, WIDE_GAP, DOUBTFUL_GAP, MAX_ADVANCES)
        + &constants!(GRIP_SPEED, GRIP_SHARE, GRIP_RELAXATION)
        + &constants!(MAX_NEIGHBOURS, MAX_ROOTS, VERTEX_VECTORS, VERTEX_WORDS, BOX_VECTORS)
        + &constants!(PAIR_WORDS, CONTACT_VECTORS, PAIRS_PER_CONTACT, RESTING_ITERATIONS)
        + &format!("const PADS = vec2({first_pad:e}, {later_pad:e});\n")
        + concat!(
            include_str!("soft_island.wgsl"),
            include_str!("shape.wgsl"),
            include_str!("boxes.wgsl"),
            include_str!("search.wgsl"),
            include_str!("sweep.wgsl"),
            include_str!("grip.wgsl"),
            include_str!("solve.wgsl"),
        )
}

/// Packs the sizes of the vertex, edge and face lists, those lists, and each slot's rest position.
pub(crate) fn pack_topology(shared: &SoftBodySharedSettings) -> Vec<u32> {
    let topology = internal::topology(shared);
    let sizes = topology.lists.iter().map(|list| list.len() as u32);
    let lists = topology.lists.iter().flat_map(|list| list.as_flattened()).copied();
    let rest = topology.rest.iter().flat_map(|point| point.to_array().map(f32::to_bits));
    sizes.chain(lists).chain(rest).collect()
}

/// How many boxes each level of a BVH over `count` leaves has.
pub(crate) fn levels(count: usize) -> Vec<usize> {
    let mut sizes = Vec::new();
    for size in level_sizes(count).chain(std::iter::repeat(1)).take_while(|_| count > 0) {
        sizes.push(size);
        if sizes.len() >= 3 && sizes.len() % 2 == 1 && size <= MAX_ROOTS {
            break;
        }
    }
    sizes
}

/// The sum that `add_fixed` of `soft_island.wgsl` keeps in two words.
pub(crate) fn fixed([low, high]: [u32; 2]) -> f32 {
    (u64::from(high) << 32 | u64::from(low)) as i64 as f32 / 2f32.powi(40)
}
