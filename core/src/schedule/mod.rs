//! The order in which constraints are solved, for parallel Gauss-Seidel.
//!
//! A *tile* is a partition of the vertices, like Jolt's update group. Tiles of one *phase* share no
//! vertex, so workers can take them. A *bundle* is a few constraints that are solved on one load of
//! their vertices. Bundles of one *colour* share no vertex, so SIMD lanes can take them. Nothing
//! here depends on the number of workers or lanes, so every machine gets the same bits.

mod bundles;
mod colouring;
mod numbering;
mod pattern;
mod seams;
mod views;
mod waves;

pub use bundles::{Bundle, Bundles};
pub(crate) use pattern::Bundling;
pub use pattern::{BUNDLE_VERTICES, Pattern};
pub use views::{ColourGroup, ScheduleStats};
pub use waves::earliest_waves;

use crate::{Chain, ConstraintKind, ConstraintList, Vertex, VertexIndices};

/// The most vertices in a tile. At 16 bytes each, they fit a GPU workgroup's 16 KiB.
pub const TILE_VERTICES: usize = 960;

/// Tiles of the first phase start at a multiple of this many slots, the widest SIMD register.
pub const BLOCK_VERTICES: usize = 16;

/// The schedule of one body.
///
/// Vertices are renumbered so that neighbours are close in memory. A vertex's new number is its
/// *slot*.
#[derive(Debug)]
pub struct Schedule {
    /// The vertex in each slot.
    pub vertex_in_slot: Vec<u32>,
    /// The slot of each vertex.
    pub slot_of_vertex: Vec<u32>,
    /// The tiles of each phase. Those of the first are consecutive runs that cover all slots;
    /// later phases solve the seams between them. Tethers and the links of chains are in none.
    pub phases: Vec<Vec<Tile>>,
}

/// A set of vertices, and constraints that touch no others.
#[derive(Debug)]
pub struct Tile {
    /// The slots of its vertices, in ascending order.
    pub slots: Vec<u32>,
    /// Its constraints, in solving order.
    pub type_batches: Vec<TypeBatch>,
}

/// A tile's bundles of one kind and pattern.
#[derive(Debug)]
pub struct TypeBatch {
    /// The kind of all their constraints.
    pub kind: ConstraintKind,
    /// Which of the kind's patterns they have.
    pub rank: usize,
    /// The bundles of each colour, in solving order. There is at least one.
    pub colours: Vec<Bundles>,
}

impl TypeBatch {
    /// What each of its bundles looks like.
    pub fn pattern(&self) -> &'static Pattern {
        &self.kind.bundling().patterns[self.rank]
    }
}

/// One constraint of a body.
#[derive(Clone, Copy)]
struct ConstraintId {
    kind: ConstraintKind,
    index: u32,
}

/// A tile before it is coloured.
#[derive(Default)]
struct Draft {
    slots: Vec<u32>,
    members: Vec<ConstraintId>,
}

impl Draft {
    /// `index_in_tile` is scratch memory, with an entry for each slot.
    fn finish(self, graph: Graph, index_in_tile: &mut [u16]) -> Tile {
        (0..).zip(&self.slots).for_each(|(index, &slot)| index_in_tile[slot as usize] = index);
        let mut type_batches = Vec::new();
        for members in self.members.chunk_by(|a, b| a.kind == b.kind) {
            let kind = members[0].kind;
            let constraints: Vec<_> = members.iter().map(|member| member.index).collect();
            let corners = |&member| graph.four_slots(member).map(|slot| index_in_tile[slot]);
            let corners: Vec<_> = members.iter().map(corners).collect();
            let found = bundles::find(kind.bundling(), &constraints, &corners, self.slots.len());
            for (rank, bundles) in found.enumerate().filter(|(_, all)| !all.vertices.is_empty()) {
                type_batches.push(TypeBatch { kind, rank, colours: colouring::colour(&bundles) });
            }
        }
        Tile { slots: self.slots, type_batches }
    }
}

/// Which slots each constraint touches.
#[derive(Clone, Copy)]
struct Graph<'a> {
    constraints: &'a [ConstraintList],
    slot_of_vertex: &'a [u32],
}

impl<'a> Graph<'a> {
    fn members(self) -> impl Iterator<Item = ConstraintId> + 'a {
        let tiled = ConstraintKind::ALL.iter().filter(|&&kind| kind != ConstraintKind::Tether);
        tiled.flat_map(move |&kind| {
            (0..self.constraints[kind as usize].len() as u32)
                .map(move |index| ConstraintId { kind, index })
        })
    }

    fn slots(self, member: ConstraintId) -> impl Iterator<Item = usize> + Clone + 'a {
        self.vertices(member).into_iter().map(move |vertex| self.slot(vertex))
    }

    /// A constraint with fewer than four repeats its last.
    fn four_slots(self, member: ConstraintId) -> [usize; 4] {
        self.vertices(member).padded().map(|vertex| self.slot(vertex))
    }

    fn vertices(self, member: ConstraintId) -> VertexIndices {
        self.constraints[member.kind as usize].vertices_of(member.index as usize)
    }

    fn slot(self, vertex: u32) -> usize {
        self.slot_of_vertex[vertex as usize] as usize
    }
}

impl Schedule {
    /// Vertices of a lower `run_of` get lower slots.
    pub(crate) fn new(
        vertices: &[Vertex],
        constraints: &[ConstraintList],
        chains: &[Chain],
        run_of: impl Fn(u32) -> usize,
    ) -> Self {
        let (vertex_in_slot, runs) = numbering::split_by_position(vertices, run_of);
        let mut slot_of_vertex = vec![0; vertices.len()];
        for (slot, &vertex) in (0..).zip(&vertex_in_slot) {
            slot_of_vertex[vertex as usize] = slot;
        }
        let graph = Graph { constraints, slot_of_vertex: &slot_of_vertex };

        let mut first_phase = Vec::with_capacity(runs.len());
        let mut tile_of_slot = Vec::with_capacity(vertices.len());
        for run in runs {
            tile_of_slot.resize(run.end as usize, first_phase.len());
            first_phase.push(Draft { slots: run.collect(), members: Vec::new() });
        }
        let mut crossing = Vec::new();
        let mut links: Vec<_> = chains.iter().flat_map(Chain::edges).copied().collect();
        links.sort_unstable();
        let is_link = |member: &ConstraintId| {
            member.kind == ConstraintKind::Edge && links.binary_search(&member.index).is_ok()
        };
        for member in graph.members().filter(|member| !is_link(member)) {
            let tiles = graph.four_slots(member).map(|slot| tile_of_slot[slot]);
            if tiles == [tiles[0]; 4] {
                first_phase[tiles[0]].members.push(member);
            } else {
                crossing.push(member);
            }
        }

        let mut scratch = vec![0; vertices.len()];
        let phases = std::iter::once(first_phase)
            .chain(seams::grow_phases(graph, &crossing))
            .map(|drafts| {
                drafts.into_iter().map(|draft| draft.finish(graph, &mut scratch)).collect()
            })
            .collect();
        Self { vertex_in_slot, slot_of_vertex, phases }
    }
}
