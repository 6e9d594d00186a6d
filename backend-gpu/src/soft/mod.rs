//! Contact of soft bodies with themselves and each other. `pliant_core::internal::soft` gives the method,
//! and the CPU's files of the same names the reasons.

use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, level_sizes, soft};

use crate::wgsl::constants;

/// Of a vertex of a hall: in `scratch`, and in `words`.
pub(crate) const VERTEX_VECTORS: u64 = 7;
pub(crate) const VERTEX_WORDS: u64 = 20;
pub(crate) const BOX_VECTORS: u64 = 4;
pub(crate) const PAIR_WORDS: u64 = 6;
pub(crate) const CONTACT_VECTORS: u64 = 6;
/// A hall has room for so many times as many pairs as contacts.
pub(crate) const PAIRS_PER_CONTACT: u64 = 4;
/// These two come back to the host.
pub(crate) const SOFT_ISLAND_WORDS: usize = 8;
pub(crate) const BODY_PAIR_WORDS: usize = 7;

/// A tree ends at the first even level from 2 on that has at most so many boxes.
const MAX_ROOTS: usize = 64;

/// The pairs for each vertex that a new body has room for, and the most that it may get.
pub(crate) const FIRST_ROOM: u32 = 64;
pub(crate) const MAX_ROOM: u32 = 4 * soft::MAX_PAIRS;

pub(crate) fn source() -> String {
    use soft::*;
    let [first_pad, later_pad] = PADS;
    constants!(CONTACT_RANGE, MIN_SHARE, RELAX_SPEED, PAD_PER_LENGTH, SHORT_SWEPT_BOUND, LEEWAY)
        + &constants!(EDGE_ROOM, BUDGET, BUDGET_PER_GAP, WIDE_GAP, DOUBTFUL_GAP, MAX_ADVANCES)
        + &constants!(MAX_NEIGHBOURS, MAX_ROOTS, VERTEX_VECTORS, VERTEX_WORDS, BOX_VECTORS)
        + &constants!(PAIR_WORDS, CONTACT_VECTORS, PAIRS_PER_CONTACT)
        + &format!("const PADS = vec2({first_pad:e}, {later_pad:e});\n")
        + concat!(
            include_str!("soft_island.wgsl"),
            include_str!("shape.wgsl"),
            include_str!("boxes.wgsl"),
            include_str!("search.wgsl"),
            include_str!("sweep.wgsl"),
            include_str!("solve.wgsl"),
        )
}

/// The sizes of the three lists, the lists, and each slot's place at rest.
pub(crate) fn pack_topology(shared: &SoftBodySharedSettings) -> Vec<u32> {
    let topology = internal::topology(shared);
    let sizes = topology.lists.iter().map(|list| list.len() as u32);
    let lists = topology.lists.iter().flat_map(|list| list.as_flattened()).copied();
    sizes
        .chain(lists)
        .chain(topology.rest.iter().flat_map(|own| own.to_array().map(f32::to_bits)))
        .collect()
}

/// How many boxes each level of the tree over `count` things has.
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
