//! A body's patches in compact packets, which the mid phase tests in lanes.

use std::ops::Range;

use glam::Vec3;
use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{self, Aabb, Patch};

use crate::scatter::Indices;

/// The patches in a packet. It is the same at every lane width, since it decides the order of contacts.
pub(super) const PACKET: usize = 16;

/// The patches that lie within one tile, or all those that do not.
pub(crate) struct PatchGroup {
    pub(super) patches: Vec<Patch>,
    /// For each packet, a row for each corner. The last packet repeats its last patch.
    pub(super) corners: Indices<u32>,
    pub(super) packets: Vec<Packet>,
    /// The slots of each packet, each once.
    pub(super) slots: Vec<u32>,
}

pub(super) struct Packet {
    /// A bit for each patch, and for each side one for those that own it.
    pub patches: u32,
    pub sides: [u32; 3],
    pub slots: Range<usize>,
}

impl PatchGroup {
    /// One group for each tile, and then one for the seams.
    pub fn all(
        shared: &SoftBodySharedSettings,
        tiles: usize,
        tile_of: impl Fn(usize) -> usize,
    ) -> Vec<Self> {
        let in_slot = &internal::schedule(shared).vertex_in_slot;
        let built =
            |slot: u32| Vec3::from(shared.vertices()[in_slot[slot as usize] as usize].position());
        let mut groups = vec![Vec::new(); tiles + 1];
        for (index, &patch) in internal::shell(shared).patches.iter().enumerate() {
            let [a, b, c] = patch.slots.map(|slot| tile_of(slot as usize));
            let centre: Vec3 = patch.slots.map(built).into_iter().sum();
            groups[if a == b && b == c { a } else { tiles }].push((centre, index, patch));
        }
        groups.into_iter().map(Self::pack).collect()
    }

    fn pack(mut items: Vec<(Vec3, usize, Patch)>) -> Self {
        split(&mut items);
        let patches = Vec::from_iter(items.iter().map(|item| item.2));
        let (mut corners, mut slots, mut packets) = (Vec::new(), Vec::new(), Vec::new());
        for packet in patches.chunks(PACKET) {
            let corner = |i: usize| packet[(i % PACKET).min(packet.len() - 1)].slots[i / PACKET];
            let mut used = Vec::from_iter((0..3 * PACKET).map(corner));
            corners.extend(&used);
            used.sort_unstable();
            used.dedup();
            let owners = |side: u32| {
                (0..).zip(packet).map(move |(lane, patch)| (patch.sides >> side & 1) << lane)
            };
            packets.push(Packet {
                patches: (1 << packet.len()) - 1,
                sides: [0, 1, 2].map(|side| owners(side).sum()),
                slots: slots.len()..slots.len() + used.len(),
            });
            slots.extend(used);
        }
        Self { patches, corners: Indices::new(&corners), packets, slots }
    }
}

/// Orders patches as the leaves of a k-d tree, with a whole packet in each.
fn split(items: &mut [(Vec3, usize, Patch)]) {
    if items.len() <= PACKET {
        return items.sort_unstable_by_key(|item| item.1);
    }
    let bounds = Aabb::of(items.iter().map(|item| item.0));
    let (axis, cut) =
        ((bounds.max - bounds.min).max_position(), items.len().div_ceil(PACKET) / 2 * PACKET);
    items.select_nth_unstable_by(cut, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
    let (low, high) = items.split_at_mut(cut);
    split(low);
    split(high);
}
