//! The shortest move that takes a closed body clear of the convex shapes that it overlaps.

use glam::{DMat3, DVec3};

use super::{PlacedShape, Pose, ShapeCast};
use crate::geometry::{half_directions, range};

/// The move may be this many times as long as the body's faces are deep, or that depth and this part of its extent. A longer way
/// out means a tight fit, such as a sleeve on a shaft.
const MAX_DETOUR: f64 = 4.0;
const MAX_SHARE: f64 = 0.55;

impl Pose {
    /// How deep its deepest face is in a shape, in m.
    pub fn depth_in(&self, shape: &PlacedShape) -> f64 {
        self.first(shape, 0.0, 0.0).map_or(0.0, |found| -found.touch.distance)
    }

    /// The candidates are the deepest face's way out, and 26 directions in the frame of `axes`. Without a `limit`
    /// (m), a tight fit has no exit.
    pub fn exit(&self, shape: &PlacedShape, axes: DMat3, limit: Option<f64>) -> Option<DVec3> {
        let deepest = self.first(shape, 0.0, 0.0)?.touch;
        let lattice = half_directions().flat_map(|it| [it, -it]).map(|it| (axes * it).normalize());
        let mut best = None::<DVec3>;
        for direction in [-deepest.normal].into_iter().chain(lattice) {
            let limit = limit.unwrap_or_else(|| {
                let depth = -deepest.distance;
                (MAX_DETOUR * depth).max(MAX_SHARE * self.extent_along(direction) + depth)
            });
            // The shape starts clear of the body, and comes back until it touches.
            let start = best.map_or(limit, |best| best.length().min(limit));
            let cast = ShapeCast { shape: shape.moved(direction * -start), direction };
            if !cast.shape.overlaps(self, 0.0)
                && let Some(found) = self.first(&cast, 0.0, start)
            {
                best = Some(direction * (start - found.touch.distance));
            }
        }
        best
    }

    /// Its width along a unit `direction`, in m.
    pub fn extent_along(&self, direction: DVec3) -> f64 {
        let [low, high] = range(self.points.iter().map(|point| point.as_dvec3()), direction);
        high - low
    }
}
