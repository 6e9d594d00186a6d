//! Traverses a body's BVH for any kind of query, which supplies only its maths.

use std::collections::HashSet;

use glam::DVec3;

use super::Pose;
use super::elements::is_face;
use crate::Bounds;

/// A query shape, such as a ray, which meets a body's surface at a distance.
pub(crate) trait Probe {
    /// It meets nothing in `bounds` sooner than this (m). `None` if it meets nothing there at all.
    fn distance_to(&self, bounds: Bounds) -> Option<f64>;

    /// Where it meets an element.
    fn touch(&self, piece: Piece) -> Option<Touch>;
}

/// An element of the surface, in world space.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub corners: [DVec3; 3],
    pub is_face: bool,
    /// How far it reaches beyond its corners, in m. A face does not.
    pub thickness: f64,
}

impl Piece {
    pub(super) fn bounds(&self) -> Bounds {
        Pose::padded(Bounds::of(self.corners), self.thickness)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Touch {
    /// The distance in m. Where the probe starts in an overlap, it is minus the depth.
    pub distance: f64,
    /// The barycentric weights of the corners.
    pub weights: DVec3,
    /// The unit normal, towards the probe.
    pub normal: DVec3,
}

#[derive(Clone, Copy)]
pub(crate) struct Found {
    /// An index into the pose's triangles.
    pub element: usize,
    pub touch: Touch,
}

impl Pose {
    /// What `probe` meets first within `limit`, with ropes of `thickness` (both in m).
    pub fn first(&self, probe: &impl Probe, thickness: f64, limit: f64) -> Option<Found> {
        let mut best = None::<Found>;
        let distance = |bounds| probe.distance_to(self.in_world(bounds, thickness));
        self.tree().visit_nearest(distance, limit, |element| {
            let touch = probe.touch(self.piece(element, thickness));
            let touch = touch.filter(|touch| touch.distance <= limit)?;
            // With ties broken, the answer does not depend on the tree.
            let rank = (touch.distance, element);
            if best.is_none_or(|best| rank < (best.touch.distance, best.element)) {
                best = Some(Found { element, touch });
            }
            // A box at distance 0 may still hold something that the probe is deeper in.
            Some(touch.distance.max(0.0))
        });
        best
    }

    /// Each element that `probe` meets within `limit`, nearest first.
    pub fn each(&self, probe: &impl Probe, thickness: f64, limit: f64) -> Vec<Found> {
        let is_near = |bounds| probe.distance_to(bounds).is_some_and(|distance| distance <= limit);
        let found = self.pieces(thickness, is_near).filter_map(|(element, piece)| {
            let touch = probe.touch(piece).filter(|touch| touch.distance <= limit)?;
            Some(Found { element, touch })
        });
        let mut found: Vec<_> = found.collect();
        found.sort_unstable_by(|a, b| {
            a.touch.distance.total_cmp(&b.touch.distance).then(a.element.cmp(&b.element))
        });
        found
    }

    /// As [`each`](Self::each), but an edge or a vertex is met once, however many elements share it.
    pub fn all(&self, probe: &impl Probe, thickness: f64, limit: f64) -> Vec<Found> {
        let (mut found, mut seen) = (self.each(probe, thickness, limit), HashSet::new());
        found.retain(|Found { element, touch }| {
            let vertices = self.triangles()[*element];
            let mut used = [0, 1, 2].map(|i| (touch.weights[i] > 0.0).then_some(vertices[i]));
            used.sort_unstable();
            seen.insert(used)
        });
        found
    }

    /// The elements whose boxes, in world space, pass `test`.
    pub(super) fn pieces(
        &self,
        thickness: f64,
        test: impl Fn(Bounds) -> bool,
    ) -> impl Iterator<Item = (usize, Piece)> {
        let elements = self.tree().search(move |bounds| test(self.in_world(bounds, thickness)));
        elements.map(move |element| (element, self.piece(element, thickness)))
    }

    fn piece(&self, element: usize, thickness: f64) -> Piece {
        let vertices = self.triangles()[element];
        let is_face = is_face(vertices);
        let thickness = if is_face { 0.0 } else { thickness };
        Piece { corners: self.corners(vertices), is_face, thickness }
    }
}
