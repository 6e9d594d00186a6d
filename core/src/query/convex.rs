//! Distances, overlaps and casts between a convex shape and a triangle, by GJK (Gilbert, Johnson
//! and Keerthi, "A fast procedure for computing the distance between complex objects in
//! three-dimensional space", 1988).
//!
//! The two touch if their Minkowski difference holds the origin. A round shape is a core with a
//! radius, which makes spheres and capsules exact.

use glam::DVec3;

use super::epa::{PRECISION, penetration};
use super::search::{Piece, Touch};
use super::simplex::{blend, nearest_in_tetrahedron, nearest_in_triangle};
use crate::convert::widen;
use crate::geometry::{Aabb, Geometry, LeafShape};
use crate::surface::area_vector;

/// A gap of this width (m) may count as touching. Round shapes are only ever approached.
const TOLERANCE: f64 = 1e-6;
const MAX_ITERATIONS: u32 = 64;

/// A convex set. The pieces that it is given are in its own frame.
#[derive(Clone, Copy)]
pub(super) enum Convex<'a> {
    /// Any leaf shape but a mesh.
    LeafShape(&'a LeafShape),
    /// One triangle of a mesh.
    Facet([DVec3; 3]),
}

impl Convex<'_> {
    pub fn touches(self, piece: Piece) -> bool {
        self.nearest(piece.corners, self.radius() + piece.thickness).is_some()
    }

    /// The shortest move that frees it from `piece`, if they touch. The distance is minus the depth.
    pub fn overlap(self, piece: Piece) -> Option<Touch> {
        let (corners, margin) = (piece.corners, self.radius() + piece.thickness);
        let mut touch = self.nearest(corners, margin)?;
        if touch.distance <= TOLERANCE && !self.is_plane() {
            let difference = |direction| self.difference(corners, direction).0;
            let (normal, depth) = penetration(difference, area_vector(corners));
            // The deepest point is the last to touch on the way out.
            let freed = self.nearest(corners.map(|c| c - normal * depth), f64::INFINITY)?;
            touch = Touch { distance: -depth, normal, ..freed };
        }
        Some(Touch { distance: (touch.distance - margin).min(0.0), ..touch })
    }

    /// Where it first touches `piece` as it moves along a unit `direction`, or their overlap.
    pub fn sweep(self, piece: Piece, direction: DVec3) -> Option<Touch> {
        if let Some(overlap) = self.overlap(piece) {
            return Some(overlap);
        }
        let (mut corners, margin) = (piece.corners, self.radius() + piece.thickness);
        let (mut touch, mut distance) = (self.nearest(corners, f64::INFINITY)?, 0.0);
        // Conservative advancement: it moves up to a separating plane, so no step passes the first
        // touch.
        for _ in 0..MAX_ITERATIONS {
            let gap = touch.distance - margin;
            if gap <= PRECISION {
                break;
            }
            let speed = -touch.normal.dot(direction);
            // Anything slower is the rounding of a move along the plane.
            if speed <= 1e-12 {
                return None;
            }
            let step = gap / speed;
            (corners, distance) = (corners.map(|c| c - direction * step), distance + step);
            let next = self.nearest(corners, f64::INFINITY)?;
            // Cores that touch have no line between them, but the last plane still parts them.
            let normal = if next.distance > PRECISION { next.normal } else { touch.normal };
            touch = Touch { normal, ..next };
        }
        Some(Touch { distance, ..touch })
    }

    /// The gap between its core and a triangle, or `None` if that is wider than `reach` (m). The
    /// gap is never overstated. If they overlap it is 0 or less, and only the weights are of use.
    fn nearest(self, corners: [DVec3; 3], reach: f64) -> Option<Touch> {
        if self.is_plane() {
            let (lowest, normal) = (furthest_index(corners, DVec3::NEG_Y), DVec3::NEG_Y);
            let (distance, weights) = (corners[lowest].y, DVec3::AXES[lowest]);
            return (distance <= reach).then_some(Touch { distance, weights, normal });
        }
        // Each point of the simplex has a source: the weights of the corner that it came from.
        let (point, source) = self.difference(corners, DVec3::X);
        let (mut points, mut sources, mut shares) = ([point; 3], [source; 3], DVec3::X);
        let mut best = Touch { distance: -point.x, weights: source, normal: DVec3::X };
        for _ in 0..MAX_ITERATIONS {
            let (mut normal, distance) = (-blend(points, shares)).normalize_and_length();
            if distance <= PRECISION {
                break;
            }
            // Over a sliver, the blend is too rough to aim by.
            if shares.min_element() > 0.0 {
                let across = area_vector(points).normalize_or(normal);
                normal = across * across.dot(normal).signum();
            }
            let (point, source) = self.difference(corners, normal);
            let gap = -point.dot(normal);
            if gap >= best.distance {
                best = Touch { distance: gap, normal, ..best };
            }
            if gap > reach || distance - gap <= PRECISION + 1e-14 * distance {
                break;
            }
            if let Some(unused) = (0..3).find(|&corner| shares[corner] == 0.0) {
                (points[unused], sources[unused]) = (point, source);
                shares = nearest_in_triangle(points);
            } else {
                let all = nearest_in_tetrahedron([points[0], points[1], points[2], point]);
                shares = all.truncate();
                let Some(unused) = (0..3).find(|&corner| shares[corner] == 0.0) else {
                    // It holds the origin, or the new point brings it no nearer.
                    best.weights = blend(sources, shares) + source * all.w;
                    break;
                };
                (points[unused], sources[unused], shares[unused]) = (point, source, all.w);
            }
            best.weights = blend(sources, shares);
        }
        (best.distance <= reach).then_some(best)
    }

    /// The support point of the triangle minus the core, and the weights of the corner that gives
    /// it.
    fn difference(self, corners: [DVec3; 3], direction: DVec3) -> (DVec3, DVec3) {
        let support = match self {
            Self::LeafShape(leaf_shape) => furthest_in_core(leaf_shape, -direction),
            Self::Facet(facet) => furthest_corner(facet, -direction),
        };
        let corner = furthest_index(corners, direction);
        (corners[corner] - support, DVec3::AXES[corner])
    }

    /// How far it reaches beyond its core, in m.
    fn radius(self) -> f64 {
        let Self::LeafShape(leaf_shape) = self else { return 0.0 };
        leaf_shape.roundness().map_or(0.0, f64::from)
    }

    fn is_plane(self) -> bool {
        matches!(self, Self::LeafShape(leaf_shape) if leaf_shape.geometry == Geometry::Plane)
    }
}

/// The corner that is furthest along `direction`: the first, if several are.
fn furthest_index(corners: [DVec3; 3], direction: DVec3) -> usize {
    DVec3::from(corners.map(|corner| corner.dot(direction))).max_position()
}

fn furthest_corner(corners: [DVec3; 3], direction: DVec3) -> DVec3 {
    corners[furthest_index(corners, direction)]
}

/// The support point along a unit `direction` of a shape without its
/// [roundness](LeafShape::roundness). A plane has none, and gives zero.
pub(super) fn furthest_in_core(leaf_shape: &LeafShape, direction: DVec3) -> DVec3 {
    match leaf_shape.geometry {
        Geometry::Plane | Geometry::Sphere { .. } => DVec3::ZERO,
        Geometry::Cuboid { half_extents } => widen(half_extents).copysign(direction),
        Geometry::Capsule { half_height, taper, .. } => {
            let [half_height, taper] = [half_height, taper].map(f64::from);
            let height = half_height.copysign(direction.y - taper);
            DVec3::Y * height + direction * (taper.abs() * half_height - taper * height)
        }
        Geometry::Cylinder { half_height, radius } => {
            let rim = direction.with_y(0.0).normalize_or_zero() * f64::from(radius);
            rim.with_y(f64::from(half_height).copysign(direction.y))
        }
        Geometry::TriangleBvh => {
            let Some(facets) = &leaf_shape.facets else { return DVec3::ZERO };
            let shortfall = |Aabb { min, max }| {
                let [min, max] = [min, max].map(|corner| corner.as_dvec3() * direction);
                Some(-min.max(max).element_sum())
            };
            let mut best = (f64::INFINITY, DVec3::ZERO);
            facets.tree.visit_nearest(shortfall, f64::INFINITY, |index| {
                let corners = facets.facets[index].corners.map(|corner| corner.as_dvec3());
                let corner = furthest_corner(corners, direction);
                if -corner.dot(direction) < best.0 {
                    best = (-corner.dot(direction), corner);
                }
                Some(best.0)
            });
            best.1
        }
    }
}
