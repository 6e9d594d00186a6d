//! Parts two sheets or ropes that lie in each other. They do not cross, and contact cannot tell their sides.

use glam::DVec3;

use super::crossings::normal;
use super::surface::ASKEW;
use super::{PULL_SPEEDS, Pull, SurfacePair, Tangle};
use crate::BodyPoint;
use crate::geometry::Aabb;
use crate::query::nearest_in_triangle;

/// Points that are nearer than this part of their body's size are in one place. It covers the perturbation.
const SAME_PLACE: f64 = 4e-6;

impl SurfacePair<'_> {
    /// Pulls the second body off the first, along the normals of that one. Contacts do the rest.
    pub(super) fn coincidence(&self) -> Option<Tangle> {
        if self.is_alone() || !self.filters.is_empty() {
            return None;
        }
        let count = self.sides[1].triangles().len() as u32;
        let mut pulls = Vec::from_iter((0..count).filter_map(|triangle| self.lift(triangle)));
        // The second body goes on top, where the perturbation has put it.
        let sign = pulls.iter().map(|pull| -pull.velocity.dot(ASKEW)).sum::<f64>().signum();
        pulls.iter_mut().for_each(|pull| pull.velocity *= sign);
        (!pulls.is_empty()).then_some(Tangle { pulls, ..Tangle::default() })
    }

    /// The pull on the middle of one of the second body's triangles, if that lies on the first body.
    fn lift(&self, triangle: u32) -> Option<Pull> {
        let middle = self.corners(1, triangle).into_iter().sum::<DVec3>() / 3.0;
        let limit = SAME_PLACE * self.sides[1].shared.demand().size;
        let pull = |item: usize| {
            let (vertices, corners) =
                (*self.sides[0].triangles().get(item)?, self.corners(0, item as u32));
            let offsets = corners.map(|corner| corner - middle);
            let weights = nearest_in_triangle(offsets);
            let gap: DVec3 = (0..3).map(|i| offsets[i] * weights[i]).sum();
            let along = (corners[1] - corners[0]).normalize_or_zero();
            let across = normal(corners)
                .try_normalize()
                .or(ASKEW.reject_from_normalized(along).try_normalize())?;
            let own =
                BodyPoint::in_face(self.sides[1].triangles()[triangle as usize], [1.0 / 3.0; 3]);
            let points = [BodyPoint::in_face(vertices, weights.as_vec3().into()), own];
            (gap.length() < limit).then_some(Pull { points, velocity: across * -PULL_SPEEDS[0] })
        };
        self.sides[0].surface.tree.overlapping(Aabb::of([middle.as_vec3()])).find_map(pull)
    }
}
