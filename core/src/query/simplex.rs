//! The point of a triangle or a tetrahedron that is nearest to the origin, as weights.
//!
//! Contacts do this in `f32`, for points that nearly touch. From afar, that cannot tell which of
//! two neighbouring corners is nearer.

use glam::{DVec3, DVec4};

use crate::surface::tetrahedron_volume;

pub(super) fn blend([a, b, c]: [DVec3; 3], weights: DVec3) -> DVec3 {
    a * weights.x + b * weights.y + c * weights.z
}

/// The triangle may have no area. Of corners that coincide, the first gets the weight.
pub(crate) fn nearest_in_triangle(corners: [DVec3; 3]) -> DVec3 {
    let [a, b, c] = corners;
    let normal = (b - a).cross(c - a);
    let area = |from: DVec3, to: DVec3| from.cross(to - from).dot(normal);
    let areas = DVec3::new(area(b, c), area(c, a), area(a, b));
    if areas.min_element() >= 0.0 && areas.element_sum() > 0.0 {
        return areas / areas.element_sum();
    }
    let (mut best, mut nearest) = (DVec3::X, f64::INFINITY);
    let sides = if b == c { &[(0, 1)][..] } else { &[(0, 1), (0, 2), (1, 2)] };
    for &(from, to) in sides {
        let side = corners[to] - corners[from];
        let share = (-corners[from].dot(side) / side.length_squared().max(1e-300)).clamp(0.0, 1.0);
        let squared = (corners[from] + side * share).length_squared();
        if squared < nearest {
            (best, nearest) =
                (DVec3::AXES[from] * (1.0 - share) + DVec3::AXES[to] * share, squared);
        }
    }
    best
}

/// Unless the origin is inside, the corner across from the nearest side has a weight of 0.
pub(super) fn nearest_in_tetrahedron(corners: [DVec3; 4]) -> DVec4 {
    let volumes = DVec4::from([0, 1, 2, 3].map(|corner| {
        let mut part = corners;
        part[corner] = DVec3::ZERO;
        tetrahedron_volume(part)
    }));
    // The parts of a flat one are rounding, of any sign.
    let size = corners.map(DVec3::length).into_iter().fold(0.0, f64::max);
    let is_flat = volumes.element_sum().abs() <= 1e-14 * size * size * size;
    if !is_flat && (volumes.min_element() >= 0.0 || volumes.max_element() <= 0.0) {
        return (volumes / volumes.element_sum()).abs();
    }
    let (mut best, mut nearest) = (DVec4::X, f64::INFINITY);
    for side in [[0, 1, 3], [0, 2, 3], [1, 2, 3], [0, 1, 2]] {
        let triangle = side.map(|corner| corners[corner]);
        let weights = nearest_in_triangle(triangle);
        let squared = blend(triangle, weights).length_squared();
        if squared < nearest {
            (best, nearest) = ((0..3).map(|i| DVec4::AXES[side[i]] * weights[i]).sum(), squared);
        }
    }
    best
}
