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

use crate::solid::{Hexahedron, Solid};
use crate::{Chain, ConstraintKind, ConstraintList, Vertex, VertexIndices};

/// The most vertices in a tile. At 16 bytes each, they fit a GPU workgroup's 16 KiB.
pub const TILE_VERTICES: usize = 960;

/// Tiles of the first phase start at a multiple of this many slots, the widest SIMD register.
pub const BLOCK_VERTICES: usize = 16;

/// Which pattern of tetrahedra is a hexahedron.
const CELL_RANK: usize = 1;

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
    /// Whether each of its bundles is solved as one hexahedron.
    pub fn has_cells(&self) -> bool {
        (self.kind, self.rank) == (ConstraintKind::Tetrahedron, CELL_RANK)
    }

    /// What each of its bundles looks like.
    pub fn pattern(&self) -> &'static Pattern {
        &self.kind.bundling().patterns[self.rank]
    }
}

/// One constraint of a body, or one hexahedron.
#[derive(Clone, Copy)]
struct ConstraintId {
    kind: ConstraintKind,
    /// Whether `index` is among the hexahedra.
    is_cell: bool,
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
        for members in self.members.chunk_by(|a, b| (a.kind, a.is_cell) == (b.kind, b.is_cell)) {
            let kind = members[0].kind;
            if members[0].is_cell {
                let colours = colouring::colour(&graph.bundle_cells(members, index_in_tile));
                type_batches.push(TypeBatch { kind, rank: CELL_RANK, colours });
                continue;
            }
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
    solid: &'a Solid,
    slot_of_vertex: &'a [u32],
}

impl<'a> Graph<'a> {
    fn members(self) -> impl Iterator<Item = ConstraintId> + 'a {
        let tiled = ConstraintKind::ALL.iter().filter(|&&kind| kind != ConstraintKind::Tether);
        let constraints = tiled.flat_map(move |&kind| {
            let is_loose = move |&index: &u32| {
                kind != ConstraintKind::Tetrahedron || self.solid.cell_of(index as usize).is_none()
            };
            let all = 0..self.constraints[kind as usize].len() as u32;
            all.filter(is_loose).map(move |index| ConstraintId { kind, is_cell: false, index })
        });
        let cell = |index| ConstraintId { kind: ConstraintKind::Tetrahedron, is_cell: true, index };
        (0..self.solid.hexahedra.len() as u32).map(cell).chain(constraints)
    }

    fn slots(self, member: ConstraintId) -> impl Iterator<Item = usize> + Clone + 'a {
        let (vertices, count) = match self.cell(member) {
            Some(cell) => (cell.vertices, 8),
            None => {
                let vertices = self.vertices(member);
                let [a, b, c, d] = vertices.padded();
                ([a, b, c, d, d, d, d, d], vertices.len())
            }
        };
        (0..count).map(move |corner| self.slot(vertices[corner]))
    }

    fn cell(self, member: ConstraintId) -> Option<&'a Hexahedron> {
        member.is_cell.then(|| &self.solid.hexahedra[member.index as usize])
    }

    fn bundle_cells(self, members: &[ConstraintId], index_in_tile: &[u16]) -> Bundles {
        let mut bundles = Bundles::new(&ConstraintKind::Tetrahedron.bundling().patterns[CELL_RANK]);
        for cell in members.iter().filter_map(|&member| self.cell(member)) {
            bundles.vertices.extend(cell.vertices.map(|vertex| index_in_tile[self.slot(vertex)]));
            // Each member's first corner is in no earlier tetrahedron.
            let parts = bundles.pattern.members.iter().filter_map(|corners| {
                let vertex = cell.vertices[usize::from(corners[0])];
                cell.tetrahedra()
                    .find(|&part| self.solid.tetrahedra[part].vertices.contains(&vertex))
            });
            bundles.constraints.extend(parts.map(|part| part as u32));
        }
        bundles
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
    pub(crate) fn new(
        vertices: &[Vertex],
        constraints: &[ConstraintList],
        chains: &[Chain],
        solid: &Solid,
    ) -> Self {
        let (vertex_in_slot, runs) =
            numbering::split_by_position(vertices, |vertex| solid.run_of(vertex));
        let mut slot_of_vertex = vec![0; vertices.len()];
        for (slot, &vertex) in (0..).zip(&vertex_in_slot) {
            slot_of_vertex[vertex as usize] = slot;
        }
        let graph = Graph { constraints, solid, slot_of_vertex: &slot_of_vertex };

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
            let mut tiles = graph.slots(member).map(|slot| tile_of_slot[slot]);
            if let Some(tile) = tiles.next().filter(|&tile| tiles.all(|other| other == tile)) {
                first_phase[tile].members.push(member);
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
