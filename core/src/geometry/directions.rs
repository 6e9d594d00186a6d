//! Extents along a few directions, from which a way out of an overlap is chosen.

use glam::DVec3;

/// One of each opposite pair of the 26 unit vectors towards a cube's faces, edges and corners.
pub(crate) fn half_directions() -> impl Iterator<Item = DVec3> {
    (0..13).map(|i| DVec3::from([i % 3, i / 3 % 3, i / 9].map(|x| f64::from(x - 1))).normalize())
}

/// The least and the greatest height of points along a direction.
pub(crate) fn range(points: impl Iterator<Item = DVec3>, direction: DVec3) -> [f64; 2] {
    points
        .map(|point| point.dot(direction))
        .fold([f64::MAX, f64::MIN], |[low, high], x| [low.min(x), high.max(x)])
}
