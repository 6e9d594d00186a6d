//! Whether two convex sets touch, by the distance algorithm of Gilbert, Johnson and Keerthi.

use glam::DVec3;

use super::simplex::{blend, nearest_in_tetrahedron, nearest_in_triangle};
use crate::geometry::{Aabb, Form, Geometry};
use crate::vertex::widen;

/// A gap of this width (m) may count as touching. Round shapes are only ever approached.
const TOLERANCE: f64 = 1e-6;
const MOST_ITERATIONS: u32 = 64;

/// Whether a triangle is within `margin` (m) of the set that has `furthest` as its furthest point
/// in each direction.
pub(super) fn touches(corners: [DVec3; 3], margin: f64, furthest: impl Fn(DVec3) -> DVec3) -> bool {
    // They touch if the set of their differences comes that near to the origin.
    let difference = |direction| furthest_corner(corners, direction) - furthest(-direction);
    let (mut triangle, mut weights) = ([difference(DVec3::X); 3], DVec3::X);
    for _ in 0..MOST_ITERATIONS {
        let (direction, distance) = blend(triangle, weights).normalize_and_length();
        if distance <= margin + TOLERANCE {
            break;
        }
        let next = difference(-direction);
        if next.dot(direction) > margin {
            return false;
        }
        if let Some(unused) = (0..3).find(|&corner| weights[corner] == 0.0) {
            triangle[unused] = next;
            weights = nearest_in_triangle(triangle);
        } else {
            let [a, b, c] = triangle;
            let Some(side) = nearest_in_tetrahedron([a, b, c, next]) else { break };
            (triangle, weights) = side;
        }
    }
    true
}

pub(super) fn furthest_corner([a, b, c]: [DVec3; 3], direction: DVec3) -> DVec3 {
    let further = |a: DVec3, b: DVec3| if b.dot(direction) > a.dot(direction) { b } else { a };
    further(further(a, b), c)
}

/// The point of a form that is furthest along a unit `direction`. A plane has none, and gives zero.
pub(super) fn furthest_point(form: &Form, direction: DVec3) -> DVec3 {
    match form.geometry {
        Geometry::Plane => DVec3::ZERO,
        Geometry::Sphere { radius } => direction * f64::from(radius),
        Geometry::Cuboid { half_extents } => widen(half_extents).copysign(direction),
        Geometry::Capsule { half_height, radius, taper } => {
            let [half_height, radius, taper] = [half_height, radius, taper].map(f64::from);
            let height = half_height.copysign(direction.y - taper);
            DVec3::Y * height + direction * (radius - taper * height)
        }
        Geometry::Cylinder { half_height, radius } => {
            let rim = direction.with_y(0.0).normalize_or_zero() * f64::from(radius);
            rim.with_y(f64::from(half_height).copysign(direction.y))
        }
        Geometry::Facets => {
            let Some(facets) = &form.facets else { return DVec3::ZERO };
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
