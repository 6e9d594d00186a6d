//! The shortest move that takes a closed body clear of a shape that it overlaps.

use glam::{DMat3, DVec3};

use super::{PlacedShape, Pose, ShapeCast};

/// A body may move this many times as far as its faces are deep, or by this part of its own extent. A longer way out
/// means a tight fit, such as a sleeve on a shaft.
const MAX_DETOUR: f64 = 4.0;
const MAX_SHARE: f64 = 0.55;

/// How a body's deepest face leaves a shape.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overlap {
    /// In m.
    pub depth: f64,
    direction: DVec3,
}

impl Pose {
    pub fn overlap(&self, shape: &PlacedShape) -> Overlap {
        let touch = self.first(shape, 0.0, 0.0).map(|found| found.touch);
        touch.map_or_else(Overlap::default, |it| Overlap {
            depth: -it.distance,
            direction: -it.normal,
        })
    }

    /// The shortest move out of `shape` that `is_allowed`, and no longer than `limit` (m). The candidates are the
    /// direction of the `overlap`, and 26 more in the frame of `axes`.
    pub fn exit(
        &self,
        (shape, overlap, axes): (&PlacedShape, Overlap, DMat3),
        mut limit: f64,
        is_allowed: impl Fn(DVec3) -> bool,
    ) -> Option<DVec3> {
        let lattice = (0..27).map(|i| [i % 3, i / 3 % 3, i / 9].map(|x| f64::from(x - 1)));
        let lattice =
            lattice.filter_map(|direction| (axes * DVec3::from(direction)).try_normalize());
        let mut best = None;
        for direction in [overlap.direction].into_iter().chain(lattice) {
            let furthest =
                (MAX_DETOUR * overlap.depth).max(MAX_SHARE * self.extent_along(direction));
            // The shape starts clear of the body, and comes back until it touches.
            let start = furthest.min(limit);
            let cast = ShapeCast { shape: shape.moved(direction * -start), direction };
            if cast.shape.overlaps(self, 0.0) {
                continue;
            }
            let way = self.first(&cast, 0.0, start).map(|found| start - found.touch.distance);
            if let Some(way) = way.filter(|&way| is_allowed(direction * way)) {
                (best, limit) = (Some(direction * way), way);
            }
        }
        best
    }

    fn extent_along(&self, direction: DVec3) -> f64 {
        let heights = self.points.iter().map(|point| point.as_dvec3().dot(direction));
        heights.clone().fold(f64::MIN, f64::max) - heights.fold(f64::MAX, f64::min)
    }
}
