//! Penetration depth by the expanding polytope algorithm (EPA).
//!
//! A polytope grows inside the convex set. Its nearest side is a lower bound on the depth, and the
//! set's support in any direction is an upper bound. Expanding that side brings the two together.

use glam::DVec3;

use crate::surface::area_vector;

/// A search ends when it knows a gap this well (m). The normal is only as good as its square root.
pub(super) const PRECISION: f64 = 1e-9;
/// Only a round set that is about as deep in many directions takes this many.
const MAX_CORNERS: usize = 256;

struct Side {
    /// Counter-clockwise, seen from outside.
    corners: [DVec3; 3],
    normal: DVec3,
    /// The distance of its plane from the origin. It is negative while the origin is outside.
    distance: f64,
}

impl Side {
    fn new(corners: [DVec3; 3]) -> Option<Self> {
        let normal = area_vector(corners).try_normalize()?;
        Some(Self { corners, normal, distance: normal.dot(corners[0]) })
    }
}

/// The unit direction and the distance (m) from the origin to the boundary of the set that has this
/// `support` function. A flat set is left on the side of `front`.
///
/// Even if the search is cut short, going that way and that far gets out.
pub(super) fn penetration(support: impl Fn(DVec3) -> DVec3, front: DVec3) -> (DVec3, f64) {
    let first = front.normalize_or(DVec3::Y);
    let mut best = (first, support(first).dot(first));
    let [a, b, c, d] = match tetrahedron(&support, first) {
        Ok(corners) => corners,
        Err(across) => return (across, support(across).dot(across)),
    };
    let rounding = 1e-13 * [a, b, c, d].map(DVec3::length).into_iter().fold(0.0, f64::max);
    let sides = [[a, c, b], [a, b, d], [b, c, d], [c, a, d]];
    let mut sides: Vec<_> = sides.into_iter().filter_map(Side::new).collect();
    for _ in 0..MAX_CORNERS {
        let Some(side) = sides.iter().min_by(|a, b| a.distance.total_cmp(&b.distance)) else {
            break;
        };
        let point = support(side.normal);
        if point.dot(side.normal) < best.1 - rounding {
            best = (side.normal, point.dot(side.normal));
        }
        // More sides than a polytope can have mean that rounding has torn it.
        if best.1 - side.distance <= PRECISION + 10.0 * rounding || sides.len() > 4 * MAX_CORNERS {
            break;
        }
        let mut horizon = Vec::new();
        let is_covered = |side: &mut Side| point.dot(side.normal) > side.distance + rounding;
        for Side { corners: [a, b, c], .. } in sides.extract_if(.., is_covered) {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                match horizon.iter().position(|&edge| edge == (to, from)) {
                    Some(shared) => _ = horizon.swap_remove(shared),
                    None => horizon.push((from, to)),
                }
            }
        }
        sides.extend(horizon.into_iter().filter_map(|(from, to)| Side::new([from, to, point])));
    }
    best
}

/// Four points of the set that have a positive volume. If it is flat, a direction in which it has
/// no width, and which is not against `front`.
fn tetrahedron(support: impl Fn(DVec3) -> DVec3, front: DVec3) -> Result<[DVec3; 4], DVec3> {
    let a = support(front);
    // The point that is furthest from `a` along any of some axes, either way.
    let widest = |axes: &[DVec3]| {
        let ends = axes.iter().flat_map(|&axis| [axis, -axis]).map(|way| (support(way), way));
        let widths = ends.map(|(end, way)| (end, (end - a).dot(way)));
        let widest = widths.max_by(|a, b| a.1.total_cmp(&b.1));
        let is_wide = |&(end, width): &(DVec3, f64)| width > PRECISION + 1e-12 * end.distance(a);
        let across = axes[0] * axes[0].dot(front).signum();
        widest.filter(is_wide).map(|(end, _)| end).ok_or(across)
    };
    let b = widest(&DVec3::AXES)?;
    let (u, v) = (b - a).normalize().any_orthonormal_pair();
    let c = widest(&[u, v])?;
    let normal = area_vector([a, b, c]).normalize_or(u);
    let d = widest(&[normal])?;
    Ok(if (d - a).dot(normal) > 0.0 { [a, b, c, d] } else { [a, c, b, d] })
}
