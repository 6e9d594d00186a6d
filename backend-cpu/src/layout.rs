//! A body's schedule, packed for one lane width. All bodies of one shape share it.

use std::ops::Range;
use std::sync::OnceLock;

use pliant_core::internal::{self, Adjacency, BLOCK_VERTICES, Embedding, Schedule};
use pliant_core::{ConstraintKind, SoftBodySharedSettings};

use crate::constraint::{Batch, Instances, Tethers};
use crate::contact::PatchGroup;
use crate::rod::RodLayout;
use crate::scatter::Indices;
use crate::solid::Elements;
use crate::solver::Rings;

/// Work is counted in constraint corners. These are the costs of a rod or bend-twist, and a chain's link.
const ROD_CORNERS: usize = 4;
const LINK_CORNERS: usize = 150;
/// The cost of a tetrahedron, beyond its own corners.
const TETRAHEDRON_CORNERS: usize = 12;

pub(crate) struct Layout {
    pub shared: SoftBodySharedSettings,
    /// The first phase of partitions, which covers every vertex.
    pub tiles: Vec<Tile>,
    /// The later phases, whose partitions join those of the first.
    pub seam_phases: Vec<Vec<Seam>>,
    pub tethers: Option<Tethers>,
    pub rods: Option<RodLayout>,
    /// How many lanes a packet has.
    pub width: usize,
    /// The tetrahedron in each lane of all packets.
    pub element_order: Vec<u32>,
    /// The number of lanes in all batches.
    pub lane_count: usize,
    /// The corners of all constraints, as a measure of the work of solving them.
    pub corner_count: usize,
    /// The vertices' one-rings. Made when a body of this shape first has pressure, or meets air.
    rings: OnceLock<Rings>,
    /// Made when a body of this shape first meets a convex feature.
    patches: OnceLock<Vec<PatchGroup>>,
    /// The neighbours of each slot along ropes. Made when a body of this shape first meets air.
    ropes: OnceLock<Adjacency<u32>>,
    /// Made when bodies of this shape first flock.
    instances: OnceLock<Instances>,
}

/// A run of vertices, and the constraints within it.
pub(crate) struct Tile {
    pub blocks: Range<usize>,
    pub batches: Batches,
}

/// Vertices from several tiles, and constraints that join them.
pub(crate) struct Seam {
    pub slots: Indices<u32>,
    pub batches: Batches,
}

/// The constraints of a tile or a seam, in solving order.
#[derive(Default)]
pub(crate) struct Batches {
    pub elements: Vec<Elements>,
    /// Each batch, with its place among the body's lanes.
    pub others: Vec<(Batch, Range<usize>)>,
}

impl Layout {
    pub fn new(shared: &SoftBodySharedSettings, width: usize) -> Self {
        let schedule = internal::schedule(shared);
        debug_assert!(
            schedule.phases.iter().all(|tiles| {
                let mut seen = std::collections::HashSet::new();
                tiles.iter().flat_map(|tile| &tile.slots).all(|slot| seen.insert(slot))
            }),
            "the tiles of a phase must share no vertex, or threads would race"
        );
        let (mut lane_count, mut element_order) = (0, Vec::new());
        let mut pack = |tile: &internal::Tile| {
            let mut batches = Batches::default();
            for type_batch in &tile.type_batches {
                if type_batch.kind == ConstraintKind::Tetrahedron {
                    batches.elements.push(Elements::pack(
                        type_batch,
                        shared,
                        width,
                        &mut element_order,
                    ));
                    continue;
                }
                let batch = Batch::pack(type_batch, shared.constraints(type_batch.kind), width);
                let lanes = lane_count..lane_count + batch.len();
                lane_count = lanes.end;
                batches.others.push((batch, lanes));
            }
            batches
        };
        let tiles = schedule.phases[0].iter().map(|tile| {
            let first = tile.slots[0] as usize / BLOCK_VERTICES;
            let blocks = first..first + tile.slots.len().div_ceil(BLOCK_VERTICES);
            Tile { blocks, batches: pack(tile) }
        });
        let tiles = tiles.collect();
        let mut seam =
            |tile: &internal::Tile| Seam { slots: Indices::new(&tile.slots), batches: pack(tile) };
        let seam_phases = schedule.phases[1..]
            .iter()
            .map(|tiles| tiles.iter().map(&mut seam).collect())
            .collect();
        let constraints =
            ConstraintKind::ALL.iter().flat_map(|&kind| shared.constraints(kind).iter());
        Self {
            shared: shared.clone(),
            tiles,
            seam_phases,
            tethers: Tethers::pack(shared.constraints(ConstraintKind::Tether), schedule),
            rods: RodLayout::pack(internal::rod_schedule(shared), width),
            ropes: OnceLock::new(),
            instances: OnceLock::new(),
            width,
            element_order,
            lane_count,
            corner_count: constraints.map(|constraint| constraint.vertices().len()).sum::<usize>()
                + ROD_CORNERS * (shared.rods().len() + shared.bend_twists().len())
                + TETRAHEDRON_CORNERS * shared.tetrahedra().len()
                + LINK_CORNERS
                    * shared.chains().iter().map(|chain| chain.edges().len()).sum::<usize>(),
            rings: OnceLock::new(),
            patches: OnceLock::new(),
        }
    }

    pub fn schedule(&self) -> &Schedule {
        internal::schedule(&self.shared)
    }

    pub fn slot(&self, vertex: u32) -> usize {
        self.schedule().slot_of_vertex[vertex as usize] as usize
    }

    pub fn vertex_count(&self) -> usize {
        self.shared.vertices().len()
    }

    pub fn block_count(&self) -> usize {
        self.vertex_count().div_ceil(BLOCK_VERTICES)
    }

    pub fn damps_sweeps(&self) -> bool {
        internal::damps_sweeps(&self.shared)
    }

    pub fn damps_from_starts(&self) -> bool {
        internal::damps_from_starts(&self.shared)
    }

    /// For each lane of all batches, its constraint's place among those of all kinds.
    pub fn lane_order(&self) -> impl Iterator<Item = usize> {
        let batches = self.schedule().phases.iter().flatten().flat_map(|tile| &tile.type_batches);
        batches.filter(|batch| batch.kind != ConstraintKind::Tetrahedron).flat_map(|batch| {
            let first = internal::first_of_kind(&self.shared, batch.kind);
            Batch::order(batch, self.width).map(move |index| first + index as usize)
        })
    }

    #[inline]
    pub fn embedding(&self) -> Option<&Embedding> {
        internal::embedding(&self.shared)
    }

    /// How many of a tile's first slots make no contacts.
    pub fn hidden_in(&self, tile: usize) -> usize {
        let (hidden, slots) =
            (self.embedding().map_or(0, |solid| solid.hidden), self.tiles[tile].slots());
        (hidden as usize).clamp(slots.start, slots.end) - slots.start
    }

    pub fn instances(&self) -> &Instances {
        self.instances.get_or_init(|| Instances::new(self))
    }

    pub fn rings(&self) -> &Rings {
        self.rings.get_or_init(|| Rings::new(&self.shared))
    }

    /// The neighbours of each slot along ropes. `None` if there are no ropes.
    pub fn ropes(&self) -> Option<&Adjacency<u32>> {
        let find = || {
            let patches = internal::shell(&self.shared).patches.iter().map(|patch| patch.slots);
            let ends = patches.filter(|[_, b, c]| b == c).flat_map(|[a, b, _]| [(a, b), (b, a)]);
            Adjacency::new(self.vertex_count(), ends)
        };
        internal::shell(&self.shared).has_ropes.then(|| self.ropes.get_or_init(find))
    }

    /// The patches within each tile, and then those on the seams.
    pub fn patch_groups(&self) -> &[PatchGroup] {
        self.patches.get_or_init(|| {
            PatchGroup::all(&self.shared, self.tiles.len(), |slot| self.tile_of(slot))
        })
    }

    /// A tile's slots, without those that only fill the last block.
    #[inline]
    pub fn vertices_of(&self, tile: usize) -> Range<usize> {
        let slots = self.tiles[tile].slots();
        slots.start..slots.end.min(self.vertex_count())
    }

    pub fn tile_of(&self, slot: usize) -> usize {
        self.tiles.partition_point(|tile| tile.slots().end <= slot)
    }
}

impl Tile {
    pub fn slots(&self) -> Range<usize> {
        self.blocks.start * BLOCK_VERTICES..self.blocks.end * BLOCK_VERTICES
    }
}
