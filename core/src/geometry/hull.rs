//! Convex hulls, by adding one point after another.
//!
//! Points are snapped to a fine grid, so that every test is exact. The hull builders on crates.io
//! test in floating point, and assert on what rounding then does to nearly flat input.

use std::collections::BTreeSet;

use glam::{DVec3, I64Vec3};

use super::Triangles;
use crate::{Bounds, Element, Error, check};

/// Steps across the points' box. The volume of three differences then fits an `i64`.
const GRID: f64 = (1 << 19) as f64;

struct Face {
    corners: [[i64; 3]; 3],
    normal: I64Vec3,
}

impl Face {
    fn new(corners: [[i64; 3]; 3]) -> Self {
        let [a, b, c] = corners.map(I64Vec3::from);
        Self { corners, normal: (b - a).cross(c - a) }
    }

    /// Positive in front of it.
    fn height(&self, point: [i64; 3]) -> i64 {
        self.normal.dot(I64Vec3::from(point) - I64Vec3::from(self.corners[0]))
    }
}

/// The points must be finite.
pub(crate) fn convex_hull(points: &[DVec3]) -> Result<Triangles, Error> {
    let bounds = Bounds::of(points.iter().copied());
    let cell = ((bounds.max - bounds.min) / GRID).max(DVec3::splat(1e-300));
    let snap = |point: &DVec3| ((*point - bounds.min) / cell).round().as_i64vec3().to_array();
    let mut points: Vec<_> = points.iter().map(snap).collect();
    // The outermost first, so that few corners are made only to be covered.
    let from_middle = |point: &[i64; 3]| (I64Vec3::from(*point) - GRID as i64 / 2).length_squared();
    points.sort_unstable_by_key(|point| (-from_middle(point), *point));

    let flat = || Element::named("convex hull").degenerate("its points enclose no volume");
    let mut faces = first_tetrahedron(&points).ok_or_else(flat)?;
    for point in points {
        let seen = faces.extract_if(.., |face| face.height(point) > 0);
        let sides = seen.flat_map(|Face { corners: [a, b, c], .. }| [[a, b], [b, c], [c, a]]);
        let sides: BTreeSet<_> = sides.collect();
        let horizon = sides.iter().filter(|&&[a, b]| !sides.contains(&[b, a]));
        faces.extend(horizon.map(|&[a, b]| Face::new([a, b, point])));
        check::HULL_CORNERS.check(faces.len() as u64 / 2 + 2)?;
    }
    let place = |point: [i64; 3]| bounds.min + I64Vec3::from(point).as_dvec3() * cell;
    Ok(Triangles(faces.iter().map(|face| face.corners.map(place)).collect()))
}

fn first_tetrahedron(points: &[[i64; 3]]) -> Option<Vec<Face>> {
    let furthest = |measure: &dyn Fn([i64; 3]) -> i64| {
        points.iter().copied().max_by_key(|&point| measure(point).abs())
    };
    let a = *points.first()?;
    let b = furthest(&|point| I64Vec3::from(point).distance_squared(a.into()))?;
    let c = furthest(&|point| Face::new([a, b, point]).normal.abs().element_sum())?;
    let base = Face::new([a, b, c]);
    let d = furthest(&|point| base.height(point))?;
    // Snapping alone lifts the points of a tilted plane by a step or two.
    if base.height(d).abs() <= 4 * base.normal.abs().element_sum() {
        return None;
    }
    let [b, c] = if base.height(d) > 0 { [c, b] } else { [b, c] };
    Some([[a, b, c], [b, a, d], [c, b, d], [a, c, d]].map(Face::new).into())
}
