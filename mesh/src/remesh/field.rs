//! Which grid nodes are inside the solid, found on demand, and where grid edges leave it.
//!
//! All lengths are in cells: nodes have whole coordinates.

use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;

use super::pieces::{Piece, for_each_piece};
use crate::SurfaceMesh;
use crate::spatial::{Bounds, TriangleTree};

/// Crossings keep this far from the nodes, so that no two coincide.
const NODE_MARGIN: f64 = 0.004;

/// Where a grid edge leaves the solid.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    pub(super) point: DVec3,
    /// The model's normal, unless the point is on the lid of a hole or on a thickened part.
    pub(super) normal: Option<DVec3>,
}

pub(super) struct Field {
    /// The triangles that bound the solid, wound outwards.
    pub(super) boundary: TriangleTree,
    /// Whether the winding number is over a half, at the nodes that were asked for.
    wound: FxHashMap<IVec3, bool>,
    /// The box of the thin surface in the unit cube round a node. Such nodes are inside, which
    /// sweeps that cube over the thin surface: the least that leaves neither holes nor gaps.
    thin: FxHashMap<IVec3, Bounds>,
}

/// Corner `i` of a cell has the offset whose x, y and z are the bits of `i`, lowest first.
pub(super) fn corner(i: usize) -> IVec3 {
    IVec3::new(i as i32 & 1, i as i32 >> 1 & 1, i as i32 >> 2)
}

impl Field {
    /// The field, and the cells that the surface touches.
    pub(super) fn new(surface: &SurfaceMesh, boundary: &SurfaceMesh) -> (Self, Vec<IVec3>) {
        let boundary = TriangleTree::new(boundary);
        let mut field = Self { boundary, wound: FxHashMap::default(), thin: FxHashMap::default() };
        let mut touches_solid = FxHashMap::default();
        let mut cells = Vec::new();
        for_each_piece(surface, |piece| {
            let cell = piece.centre.floor().as_ivec3();
            let touches_solid = *touches_solid.entry(cell).or_insert_with(|| {
                cells.push(cell);
                (0..8).any(|i| field.is_wound(cell + corner(i)))
            });
            if field.is_thin(piece, touches_solid) {
                let bounds = field.thin.entry(piece.node).or_insert(piece.bounds);
                *bounds = bounds.union(piece.bounds);
            }
        });
        (field, cells)
    }

    /// Bit `i` says whether corner `i` of the cell is inside.
    pub(super) fn signs(&mut self, cell: IVec3) -> u8 {
        (0..8).fold(0, |signs, i| {
            let node = cell + corner(i);
            signs | u8::from(self.thin.contains_key(&node) || self.is_wound(node)) << i
        })
    }

    /// The crossing between a node that is inside and a neighbour that is not.
    pub(super) fn crossing(&mut self, inside: IVec3, outside: IVec3) -> Crossing {
        let (start, step) = (inside.as_dvec3(), (outside - inside).as_dvec3());
        let (mut along, mut normal) = (0.0, None);
        if self.is_wound(inside) {
            // From outside, the first hit is the outermost of overlapping parts.
            (along, normal) = match self.boundary.cast(start + step, -step, 1.0) {
                Some((t, normal)) if normal.dot(step) > 0.0 => (1.0 - t, Some(normal)),
                _ => (self.lid(start, step), None),
            };
        }
        if let Some(thin) = self.thin.get(&inside) {
            let swept = 0.5 + (thin.min - start).dot(step).max((thin.max - start).dot(step));
            if swept > along {
                (along, normal) = (swept, None);
            }
        }
        Crossing { point: start + along.clamp(NODE_MARGIN, 1.0 - NODE_MARGIN) * step, normal }
    }

    /// Where the winding number passes a half along an edge that goes through a hole.
    fn lid(&self, start: DVec3, step: DVec3) -> f64 {
        [0.25, 0.125, 0.0625, 0.03125, 0.015625].into_iter().fold(0.5, |along, change| {
            along + if self.winds(start + along * step) { change } else { -change }
        })
    }

    fn winds(&self, point: DVec3) -> bool {
        self.boundary.winding_number(point) > 0.5
    }

    fn is_wound(&mut self, node: IVec3) -> bool {
        let boundary = &self.boundary;
        *self.wound.entry(node).or_insert_with(|| boundary.winding_number(node.as_dvec3()) > 0.5)
    }

    /// Whether the solid behind a piece of surface is too thin for the nodes to hold.
    fn is_thin(&mut self, piece: &Piece, touches_solid: bool) -> bool {
        let Piece { centre, normal, .. } = *piece;
        // A slab as thick as this has a node on every grid line that runs most nearly across it.
        let depth = normal.abs().max_element();
        let has_back = self.boundary.cast(centre - 1e-4 * normal, -normal, depth).is_some();
        if touches_solid && !has_back {
            return false;
        }
        if self.winds(centre - depth * normal) || self.winds(centre + depth * normal) {
            return false;
        }
        // Every acute edge is thin at its very end, but is better sharpened than thickened.
        let first = centre.floor().as_ivec3() - 1;
        let mut around = (0..64).map(|i| first + IVec3::new(i & 3, i >> 2 & 3, i >> 4));
        let is_deep = |node: IVec3| (centre - node.as_dvec3()).dot(normal) >= depth;
        !(has_back && around.any(|node| is_deep(node) && self.is_wound(node)))
    }
}
