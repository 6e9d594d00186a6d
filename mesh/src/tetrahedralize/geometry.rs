//! Measures of segments, triangles and tetrahedra.

use glam::DVec3;

use crate::spatial::area_normal;

pub(super) fn at<const N: usize>(points: &[DVec3], vertices: [u32; N]) -> [DVec3; N] {
    vertices.map(|vertex| points[vertex as usize])
}

pub(super) fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// Every point is rounded when it is made, so that what holds here holds for the `f32` output.
pub(super) fn rounded(point: DVec3) -> DVec3 {
    point.as_vec3().as_dvec3()
}

pub(super) fn centroid(points: &[DVec3]) -> DVec3 {
    points.iter().sum::<DVec3>() / points.len() as f64
}

pub(super) fn volume([a, b, c, d]: [DVec3; 4]) -> f64 {
    area_normal([a, b, c]).dot(d - a) / 6.0
}

/// The signed volume within closed triangles.
pub(super) fn enclosed_volume(points: &[DVec3], triangles: &[[u32; 3]]) -> f64 {
    let cone = |&[a, b, c]: &[u32; 3]| volume(at(points, [triangles[0][0], a, b, c]));
    triangles.iter().map(cone).sum()
}

/// Volume over the cube of the root mean square edge: 1 if regular, 0 if flat, negative if
/// inverted (Parthasarathy, Graichen and Hathaway 1994).
pub(super) fn quality(corners @ [a, b, c, d]: [DVec3; 4]) -> f64 {
    let sides = [b - a, c - a, d - a, c - b, d - b, d - c];
    let mean = sides.iter().map(|side| side.length_squared()).sum::<f64>() / 6.0;
    6.0 * std::f64::consts::SQRT_2 * volume(corners) / (mean * mean.sqrt()).max(f64::MIN_POSITIVE)
}

pub(super) fn segment_distance([a, b]: [DVec3; 2], [c, d]: [DVec3; 2]) -> f64 {
    let (u, v, w) = (b - a, d - c, a - c);
    let ratio = |over: f64, under: f64| (over / under.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let s = ratio(u.dot(v) * v.dot(w) - v.dot(v) * u.dot(w), u.cross(v).length_squared());
    let t = ratio(v.dot(w + s * u), v.dot(v));
    let s = ratio(u.dot(t * v - w), u.dot(u));
    (w + s * u - t * v).length()
}

/// The gradient of [`quality`] in the last corner, up to a constant factor.
pub(super) fn quality_gradient(corners @ [a, b, c, d]: [DVec3; 4]) -> DVec3 {
    let sides = [b - a, c - a, d - a, c - b, d - b, d - c];
    let sum = sides.iter().map(|side| side.length_squared()).sum::<f64>();
    let stretch = 3.0 * volume(corners) / sum * (3.0 * d - a - b - c);
    (area_normal([a, b, c]) / 6.0 - stretch) / (sum * sum.sqrt())
}

/// The unit normal of the two nearest planes that hold a tetrahedron, and their distance.
pub(super) fn thinnest(corners @ [a, b, c, d]: [DVec3; 4]) -> (DVec3, f64) {
    let faces = [[a, b, c], [a, b, d], [a, c, d], [b, c, d]].map(area_normal);
    let skew = [(b - a).cross(d - c), (c - a).cross(d - b), (d - a).cross(c - b)];
    let longer = |a: DVec3, b: DVec3| if a.length_squared() > b.length_squared() { a } else { b };
    let across = faces.into_iter().chain(skew).fold(DVec3::ZERO, longer);
    (across.normalize_or_zero(), 6.0 * volume(corners) / across.length())
}

/// Whether the volume is positive by more than `f32` arithmetic errs, from whichever corner.
pub(super) fn is_positive(corners: [DVec3; 4]) -> bool {
    let edge_product = |&from: &DVec3| {
        corners.iter().filter(|&&to| to != from).map(|to| to.distance(from)).product::<f64>()
    };
    let largest = corners.iter().map(edge_product).fold(0.0, f64::max);
    volume(corners) > f64::from(f32::EPSILON) * largest
}
