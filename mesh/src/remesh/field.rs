//! Which grid nodes are inside the solid, found on demand, and where grid edges leave it.
//!
//! All lengths are in cells: nodes have whole coordinates.

use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;

use super::pieces::{Cutter, Piece};
use crate::SurfaceMesh;
use crate::spatial::{Bounds, TriangleBvh};

/// Crossings keep this far from the nodes, so that no two coincide and no triangles lie on one another.
const NODE_MARGIN: f64 = 0.015;

/// Where a grid edge leaves the solid.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    pub(super) point: DVec3,
    /// The model's normal, unless the point is on the lid of a hole or on a thickened part.
    pub(super) normal: Option<DVec3>,
}

#[derive(Clone, Copy)]
struct Side {
    /// Whether the winding number is over a half.
    is_inside: bool,
    /// How many grid edges, each crossing no triangle, this result may propagate along. A short ray
    /// is several times cheaper than a winding number.
    reach: u8,
}

pub(super) struct Field {
    /// The triangles that bound the solid, wound outwards.
    pub(super) boundary: TriangleBvh,
    /// A cache of the nodes that have been classified.
    wound: FxHashMap<IVec3, Side>,
    /// How far an integer winding number propagates. It is short if the surface has holes, near
    /// which the number varies.
    reach: u8,
    /// The box of the thin surface in the unit cube round a node. Such nodes are inside, which
    /// sweeps that cube over the thin surface: the least that leaves neither holes nor gaps.
    thin: FxHashMap<IVec3, Bounds>,
}

/// Corner `i` of a cell has the offset whose x, y and z are the bits of `i`, lowest first.
pub(super) fn corner(i: usize) -> IVec3 {
    IVec3::new(i as i32 & 1, i as i32 >> 1 & 1, i as i32 >> 2)
}

impl Field {
    /// The field of a solid's boundary and of loose sheets, and the cells that they touch.
    pub(super) fn new(
        boundary: &SurfaceMesh,
        is_closed: bool,
        sheets: &SurfaceMesh,
    ) -> (Self, Vec<IVec3>) {
        let mut field = Self {
            boundary: TriangleBvh::new(boundary),
            wound: FxHashMap::default(),
            reach: if is_closed { u8::MAX } else { 2 },
            thin: FxHashMap::default(),
        };
        let (mut cutter, mut recutter) = (Cutter::default(), Cutter::default());
        let (mut touches_solid, mut cells) = (FxHashMap::default(), Vec::new());
        let mut middle = Vec::new();
        cutter.cut_mesh(boundary, |piece| {
            let cell = piece.centre.floor().as_ivec3();
            let touches_solid = *touches_solid.entry(cell).or_insert_with(|| {
                cells.push(cell);
                (0..8).any(|i| field.is_wound(cell + corner(i)))
            });
            if let Some(depth) = field.thin_depth(piece, touches_solid) {
                // Thickening from the middle adds no more than it must.
                middle.clear();
                middle.extend(piece.polygon.iter().map(|&point| point - depth * piece.normal));
                recutter.cut(&middle, piece.normal, |piece| field.thicken(piece, &mut cells));
            }
        });
        cutter.cut_mesh(sheets, |piece| {
            if field.is_exposed(piece) {
                field.thicken(piece, &mut cells);
            }
        });
        (field, cells)
    }

    fn thicken(&mut self, piece: &Piece, cells: &mut Vec<IVec3>) {
        let new = Bounds::of(piece.polygon.iter().copied());
        let bounds = self.thin.entry(piece.node).or_insert_with(|| {
            cells.extend([piece.node, piece.node - 1]);
            new
        });
        *bounds = bounds.union(new);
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

    pub(super) fn winds(&self, point: DVec3) -> bool {
        self.boundary.winding_number(point) > 0.5
    }

    pub(super) fn is_wound(&mut self, node: IVec3) -> bool {
        if let Some(known) = self.wound.get(&node) {
            return known.is_inside;
        }
        let point = node.as_dvec3();
        let inherited = IVec3::AXES.iter().flat_map(|&axis| [axis, -axis]).find_map(|step| {
            let known = self.wound.get(&(node + step)).filter(|known| known.reach > 0)?;
            let is_clear = self.boundary.cast(point, step.as_dvec3(), 1.0).is_none();
            is_clear.then_some(Side { reach: known.reach - 1, ..*known })
        });
        let side = inherited.unwrap_or_else(|| {
            let winding = self.boundary.winding_number(point);
            let is_whole = (winding - winding.round()).abs() < 0.08;
            Side { is_inside: winding > 0.5, reach: if is_whole { self.reach } else { 0 } }
        });
        self.wound.insert(node, side);
        side.is_inside
    }
}
