//! Finds the parts that would slip between the grid's nodes. All lengths are in cells.

use glam::{DVec3, IVec3};

use super::field::Field;
use super::pieces::Piece;

/// A rod thicker than this contains nodes all along it, whichever way it runs.
const ROD: f64 = 1.5;
/// Walls whose unit normals have a greater dot product (25 degrees from parallel) form a wedge.
const WEDGE: f64 = -0.9;
/// A step that is just enough to be on one side of a triangle.
const NUDGE: f64 = 0.02;

impl Field {
    /// Whether a piece of a sheet has air on either side.
    pub(super) fn is_exposed(&self, piece: &Piece) -> bool {
        [NUDGE, -NUDGE].iter().any(|&step| !self.winds(piece.centre + step * piece.normal))
    }

    /// Half the thickness of the solid behind a piece of its boundary, if the nodes cannot hold it.
    pub(super) fn thin_depth(&mut self, piece: &Piece, touches_solid: bool) -> Option<f64> {
        let Piece { centre, normal, .. } = *piece;
        let Some((thickness, far_normal)) =
            self.boundary.cast(centre - 1e-4 * normal, -normal, ROD)
        else {
            return (!touches_solid && !self.winds(centre - normal)).then_some(0.0);
        };
        // A slab as thick as this has a node on every grid line that runs most nearly across it.
        let slab = normal.abs().max_element();
        let is_thin = (thickness < slab || self.is_rod(centre - 0.5 * thickness * normal, normal))
            && !self.winds(centre - (thickness + NUDGE).max(slab) * normal)
            && !self.winds(centre + NUDGE * normal)
            // Every acute edge is thin at its very end, but is better sharpened than thickened.
            && !(far_normal.dot(normal) > WEDGE && self.has_node_under(piece, slab));
        is_thin.then_some(0.5 * thickness)
    }

    /// Whether the solid is narrow in some direction across `normal` too.
    fn is_rod(&self, middle: DVec3, normal: DVec3) -> bool {
        let (u, v) = normal.any_orthonormal_pair();
        [u, v, (u + v).normalize(), (u - v).normalize()].into_iter().any(|across| {
            let wall = self.boundary.cast(middle, across, ROD);
            wall.is_some_and(|(t, _)| self.boundary.cast(middle, -across, ROD - t).is_some())
        })
    }

    fn has_node_under(&mut self, piece: &Piece, depth: f64) -> bool {
        let first = piece.centre.floor().as_ivec3() - 1;
        (0..64).map(|i| first + IVec3::new(i & 3, i >> 2 & 3, i >> 4)).any(|node| {
            (piece.centre - node.as_dvec3()).dot(piece.normal) >= depth && self.is_wound(node)
        })
    }
}
