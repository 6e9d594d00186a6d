//! The connected pieces of a mesh within each cell. Each becomes a cell of its own, so that parts
//! that only pass near each other stay apart.

use glam::{DVec3, IVec3};
use pliant_core::internal::UnionFind;

use super::clip::{Clipper, Fragment};
use super::grid::{Cell, Grid};
use super::too_fine;
use super::topology::Neighbours;
use crate::spatial::Bounds;
use crate::{MeshError, TetMesh};

/// Bounds the memory: each fragment takes 20 bytes.
const MAX_FRAGMENTS: usize = 1 << 27;

pub(super) struct Piece {
    pub(super) cell: Cell,
    /// The share of the cell that it fills.
    pub(super) fill: f64,
    /// The box, in grid coordinates, of the faces that it carries.
    pub(super) reach: Bounds,
    /// The piece that took this one over, if it was dropped.
    pub(super) host: Option<u32>,
}

pub(super) struct Pieces {
    pub(super) all: Vec<Piece>,
    /// Sorted pairs, in both orders, of pieces that are joined through a face of their cells.
    links: Vec<[u32; 2]>,
    first_link: Vec<u32>,
    fragments: Fragments,
    piece_of_fragment: Vec<u32>,
}

/// The fragments of every tetrahedron.
struct Fragments {
    all: Vec<Fragment>,
    first: Vec<u32>,
}

impl Fragments {
    fn new(mesh: &TetMesh, local: &[DVec3], grid: Grid) -> Result<Self, MeshError> {
        let (mut all, mut first, mut clipper) = (Vec::new(), vec![0], Clipper::new(grid));
        for tet in &mesh.tets {
            clipper.cut(tet.map(|vertex| local[vertex as usize]), &mut all);
            if all.len() > MAX_FRAGMENTS {
                return Err(too_fine(&grid, "cuts the mesh into more than 2^27 parts"));
            }
            first.push(all.len() as u32);
        }
        Ok(Self { all, first })
    }

    fn of(&self, tet: usize) -> std::ops::Range<usize> {
        self.first[tet] as usize..self.first[tet + 1] as usize
    }

    fn find(&self, tet: usize, cell: Cell) -> Option<usize> {
        let found = self.all[self.of(tet)].binary_search_by_key(&cell, |fragment| fragment.cell);
        found.ok().map(|offset| self.first[tet] as usize + offset)
    }
}

impl Pieces {
    pub(super) fn new(
        mesh: &TetMesh,
        neighbours: &Neighbours,
        grid: Grid,
    ) -> Result<Self, MeshError> {
        let local: Vec<_> = mesh.points.iter().map(|&point| grid.local(point)).collect();
        let fragments = Fragments::new(mesh, &local, grid)?;

        let mut sets = UnionFind::new(fragments.all.len());
        let mut at_vertex = vec![None; local.len()];
        for (tet, vertices) in mesh.tets.iter().enumerate() {
            for (side, &vertex) in vertices.iter().enumerate() {
                // A shared vertex joins too: it can follow only one piece.
                if let Some(fragment) = fragments.find(tet, grid.cell(local[vertex as usize])) {
                    sets.join(fragment, *at_vertex[vertex as usize].get_or_insert(fragment));
                }
                let Some(other) = neighbours.across(tet, side) else { continue };
                for fragment in fragments.of(tet) {
                    let Fragment { cell, faces, .. } = fragments.all[fragment];
                    if faces >> side & 1 == 1
                        && let Some(theirs) = fragments.find(other, cell)
                    {
                        sets.join(fragment, theirs);
                    }
                }
            }
        }
        let piece_of_fragment = sets.into_labels();

        let mut all = Vec::new();
        for (fragment, &piece) in fragments.all.iter().zip(&piece_of_fragment) {
            if piece as usize == all.len() {
                let reach = Bounds::of([]);
                all.push(Piece { cell: fragment.cell, fill: 0.0, reach, host: None });
            }
            let piece = &mut all[piece as usize];
            piece.fill += f64::from(fragment.volume);
            piece.reach = piece.reach.union(fragment.bounds());
        }
        let links = links(&fragments, &piece_of_fragment, all.len());
        let first_link = (0..=all.len() as u32)
            .map(|piece| links.partition_point(|link| link[0] < piece) as u32)
            .collect();
        Ok(Self { all, links, first_link, fragments, piece_of_fragment })
    }

    /// The pieces, not dropped, that are joined to this one through a face.
    pub(super) fn linked(&self, piece: usize) -> impl Iterator<Item = usize> + Clone {
        let links = self.first_link[piece] as usize..self.first_link[piece + 1] as usize;
        let others = self.links[links].iter().map(|link| link[1] as usize);
        others.filter(|&other| self.all[other].host.is_none())
    }

    /// The pieces that are not dropped.
    pub(super) fn kept(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.all.len()).filter(|&piece| self.all[piece].host.is_none())
    }

    /// The piece that holds `point`, in grid coordinates, of the tetrahedron `tet`.
    pub(super) fn piece_at(&self, tet: usize, grid: &Grid, point: DVec3) -> usize {
        let piece_of = |fragment: usize| {
            let mut piece = self.piece_of_fragment[fragment];
            while let Some(host) = self.all[piece as usize].host {
                piece = host;
            }
            piece as usize
        };
        let in_cell = |near: DVec3| self.fragments.find(tet, grid.cell(near)).map(piece_of);
        let distance = |&piece: &usize| self.all[piece].cell.distance_squared(point);
        in_cell(point).filter(|piece| distance(piece) == 0.0).unwrap_or_else(|| {
            // Its own cell was dropped, or rounding has put the point just outside the tetrahedron.
            let step = |i: i32| IVec3::new(i % 3, i / 3 % 3, i / 9).as_dvec3() - 1.0;
            let around = (0..27).filter_map(|i| in_cell(point + step(i)));
            let nearest = around.min_by(|a, b| distance(a).total_cmp(&distance(b)));
            nearest.unwrap_or_else(|| piece_of(self.fragments.of(tet).start))
        })
    }
}

/// A tetrahedron is convex, so if it is in two neighbouring cells it crosses the face between them.
fn links(fragments: &Fragments, piece_of_fragment: &[u32], pieces: usize) -> Vec<[u32; 2]> {
    let mut links = Vec::new();
    // Nearly all links repeat the last one of their piece and axis.
    let mut last = vec![[None; 3]; pieces];
    for tet in 0..fragments.first.len() - 1 {
        for fragment in fragments.of(tet) {
            let low = piece_of_fragment[fragment];
            for (axis, last) in last[low as usize].iter_mut().enumerate() {
                if let Some(next) = fragments.find(tet, fragments.all[fragment].cell.next(axis)) {
                    let high = piece_of_fragment[next];
                    if last.replace(high) != Some(high) {
                        links.extend([[low, high], [high, low]]);
                    }
                }
            }
        }
    }
    links.sort_unstable();
    links.dedup();
    links
}
