//! The triangles of a hull or a mesh.

use std::cell::Cell;
use std::sync::OnceLock;

use glam::Vec3;

use super::{Aabb, Bvh, Nearest, Triangles, WideTriangles, nearest_on_triangle};
use crate::SurfaceMaterial;

/// A vertex this far behind a one-sided mesh is still brought to its front, in m.
pub const RECOVERY_DEPTH: f32 = 0.1;

/// Which sides of the triangles push.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sides {
    /// They enclose a convex solid.
    Solid,
    /// Only the counter-clockwise side pushes.
    Front,
    /// Both sides push.
    Both,
}

/// A triangle that has an area.
pub struct Facet {
    /// Counter-clockwise, seen from the front.
    pub corners: [Vec3; 3],
    /// The unit normal of the front.
    pub normal: Vec3,
    /// For each corner, whether the side across from it is an active edge.
    pub is_sharp: [bool; 3],
    /// `None` where the collider's material applies.
    pub material: Option<SurfaceMaterial>,
    /// Its index among the triangles that were given.
    pub(crate) triangle: u32,
}

/// Triangles, with a BVH over them.
pub struct TriangleBvh {
    /// The triangles, indexed by the BVH's items.
    pub facets: Vec<Facet>,
    /// The BVH over the triangles.
    pub tree: Bvh,
    /// Which sides push.
    pub sides: Sides,
    wide: OnceLock<WideTriangles>,
}

impl TriangleBvh {
    /// Triangles with no area are left out. `materials` is empty, or has one for each triangle.
    pub(crate) fn new(triangles: &Triangles, materials: &[SurfaceMaterial], sides: Sides) -> Self {
        let facets = triangles.iter().enumerate().filter_map(|(index, [a, b, c])| {
            Some(Facet {
                normal: (b - a).cross(c - a).try_normalize()?.as_vec3(),
                corners: [a, b, c].map(|corner| corner.as_vec3()),
                is_sharp: [false; 3],
                material: materials.get(index).copied(),
                triangle: index as u32,
            })
        });
        let mut facets: Vec<_> = facets.collect();
        for edge in super::convex_features::active_edges(&facets, sides) {
            edge.sides.iter().for_each(|&(facet, corner)| facets[facet].is_sharp[corner] = true);
        }
        Self {
            tree: Bvh::new(facets.iter().map(|facet| Aabb::of(facet.corners))),
            facets,
            sides,
            wide: OnceLock::new(),
        }
    }

    /// The triangles in lanes, which are built on first use.
    #[inline]
    pub fn wide(&self) -> &WideTriangles {
        self.wide.get_or_init(|| WideTriangles::new(&self.tree, &self.facets))
    }

    /// The nearest triangle within `limit` (m), and how `point` lies to it. The distance is
    /// negative inside a solid, and straight behind a one-sided triangle.
    pub fn nearest(&self, point: Vec3, limit: f32) -> Option<(Nearest, &Facet)> {
        /// Distances this close count as equal: those of neighbours differ by rounding.
        const TOLERANCE: f32 = 1e-5;

        let (limit, mut best) = (Cell::new(limit), None::<(Vec3, f32, &Facet)>);
        let is_near = |bounds: Aabb| bounds.distance_squared(point) <= limit.get() * limit.get();
        for facet in self.tree.search(is_near).map(|index| &self.facets[index]) {
            let offset = point - nearest_on_triangle(facet.corners, point).0;
            let distance = offset.length();
            // At an active edge, only the triangle that faces the point best tells its side.
            let is_better = |(other, span, rival): (Vec3, f32, &Facet)| {
                distance < span - TOLERANCE
                    || offset.dot(facet.normal) > other.dot(rival.normal) + TOLERANCE
            };
            if distance <= limit.get() && best.is_none_or(is_better) {
                best = Some((offset, distance, facet));
                limit.set(limit.get().min(distance + TOLERANCE));
            }
        }
        let (offset, distance, facet) = best?;
        let height = offset.dot(facet.normal);
        let is_over_face = distance <= height.abs() * 1.001 + TOLERANCE;
        let nearest = if self.sides == Sides::Both && is_over_face {
            Nearest { distance, normal: if height < 0.0 { -facet.normal } else { facet.normal } }
        } else if is_over_face {
            Nearest { distance: height, normal: facet.normal }
        } else if self.sides == Sides::Front && height < -0.7 * distance {
            // Behind a hollow fold, or nearly behind a rim.
            Nearest { distance: -distance, normal: -offset / distance }
        } else {
            Nearest { distance, normal: offset / distance }
        };
        Some((nearest, facet))
    }

    /// [`nearest`](Self::nearest) for contact: nothing beyond `reach`, or far behind a mesh.
    pub fn within_reach(&self, point: Vec3, reach: f32) -> Option<(Nearest, &Facet)> {
        if self.sides == Sides::Solid {
            let is_inside_box = self.tree.bounds().distance_squared(point) == 0.0;
            return self.nearest(point, if is_inside_box { f32::MAX } else { reach });
        }
        let found = self.nearest(point, reach.max(RECOVERY_DEPTH));
        found.filter(|(nearest, _)| nearest.distance >= -RECOVERY_DEPTH)
    }
}
