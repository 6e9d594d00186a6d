//! What the CPU's search for soft contacts knows of the leaves of a body's [`Topology`].

use crate::adjacency::Adjacency;
use crate::internal::BLOCK_VERTICES;
use crate::surface::sorted_sides;
use crate::topology::{BRANCHES, Corners, Topology};

/// A vertex in more leaves than this joins none, which keeps the tables linear in size.
const MAX_LEAVES_AT_VERTEX: usize = 8;

/// Tables by leaf.
pub struct Leaves {
    /// For each list and leaf, the blocks of its slots, each with a bit for those slots.
    pub blocks: [Adjacency<(u32, u32)>; 3],
    /// For each leaf of faces, those that are at most one leaf away along the surface.
    pub neighbours: Adjacency<Neighbours>,
    /// For each block, a bit for the slots that make contacts.
    pub exposed: Vec<u32>,
    /// Whether each of those is in a face, as is each edge.
    pub is_all_faces: bool,
}

/// A leaf's neighbours among the children of one node.
#[derive(Clone, Copy, Default)]
pub struct Neighbours {
    /// The node's index in its level.
    pub parent: u32,
    /// A bit for each child that is a neighbour.
    pub children: u32,
    /// For each of those, a leaf that makes one connected surface of the two.
    pub bridges: [u32; BRANCHES],
}

impl Leaves {
    pub(crate) fn new(topology: &Topology, has_ropes: bool) -> Self {
        let blocks = topology.lists.each_ref().map(|list| blocks_of(list));
        let slots_of = |kind: usize| {
            let mut bits = vec![0; topology.rest.len().div_ceil(BLOCK_VERTICES)];
            for &slot in topology.lists[kind].as_flattened() {
                bits[slot as usize / BLOCK_VERTICES] |= 1 << (slot as usize % BLOCK_VERTICES);
            }
            bits
        };
        let exposed = slots_of(Topology::VERTICES);
        Self {
            blocks,
            neighbours: neighbours(&topology.lists[Topology::FACES], topology.rest.len()),
            is_all_faces: !has_ropes && exposed == slots_of(Topology::FACES),
            exposed,
        }
    }
}

fn slots_in(leaf: &[Corners]) -> Vec<u32> {
    let mut slots = leaf.as_flattened().to_vec();
    slots.sort_unstable();
    slots.dedup();
    slots
}

fn blocks_of(list: &[Corners]) -> Adjacency<(u32, u32)> {
    let (size, mut all) = (BLOCK_VERTICES as u32, Vec::new());
    for (leaf, primitives) in (0..).zip(list.chunks(BRANCHES)) {
        for run in slots_in(primitives).chunk_by(|a, b| a / size == b / size) {
            let bits = run.iter().fold(0, |bits, slot| bits | 1 << (slot % size));
            all.push((leaf, (run[0] / size, bits)));
        }
    }
    Adjacency::new(list.len().div_ceil(BRANCHES), all.into_iter())
}

fn neighbours(faces: &[Corners], slot_count: usize) -> Adjacency<Neighbours> {
    let slots = Vec::from_iter(faces.chunks(BRANCHES).map(slots_in));
    // Layers that lie on each other can have the same normals, even if they are sewn together.
    let mut is_sheet = Vec::from_iter(faces.chunks(BRANCHES).map(is_connected));
    for edge in sorted_sides(faces).chunk_by(|a, b| a.ends == b.ends).filter(|edge| edge.len() > 2)
    {
        edge.iter().for_each(|side| is_sheet[side.face as usize / BRANCHES] = false);
    }
    let sheets = (0..).zip(&slots).filter(|&(leaf, _)| is_sheet[leaf as usize]);
    let uses = sheets.clone().flat_map(|(leaf, slots)| slots.iter().map(move |&slot| (slot, leaf)));
    let at_slot = Adjacency::new(slot_count, uses);
    let mut touching = vec![Vec::new(); slots.len()];
    for (leaf, slots) in sheets {
        let fans = slots.iter().map(|&slot| at_slot.of(slot));
        let all: &mut Vec<u32> = &mut touching[leaf as usize];
        all.extend(fans.filter(|fan| fan.len() <= MAX_LEAVES_AT_VERTEX).flatten());
        all.sort_unstable();
        all.dedup();
    }
    let (mut all, mut near) = (Vec::new(), Vec::new());
    for (leaf, own) in (0..).zip(&touching) {
        near.clear();
        for &bridge in own {
            near.extend(
                touching[bridge as usize].iter().map(|&other| (other, bridge != leaf, bridge)),
            );
        }
        near.sort_unstable();
        near.dedup_by_key(|entry| entry.0);
        for run in near.chunk_by(|a, b| a.0 as usize / BRANCHES == b.0 as usize / BRANCHES) {
            let mut entry =
                Neighbours { parent: run[0].0 / BRANCHES as u32, ..Neighbours::default() };
            for &(other, _, bridge) in run {
                entry.children |= 1 << (other as usize % BRANCHES);
                entry.bridges[other as usize % BRANCHES] = bridge;
            }
            all.push((leaf, entry));
        }
    }
    Adjacency::new(slots.len(), all.into_iter())
}

fn is_connected(faces: &[Corners]) -> bool {
    let (mut reached, mut left) = (faces[0].to_vec(), faces[1..].to_vec());
    while let Some(next) = left.iter().position(|face| face.iter().any(|it| reached.contains(it))) {
        reached.extend(left.swap_remove(next));
    }
    left.is_empty()
}
