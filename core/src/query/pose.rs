//! A body's vertices at one moment, with its BVHs refitted to them.

use std::sync::OnceLock;

use glam::{DVec3, Vec3};

use super::elements::Group;
use crate::geometry::{Aabb, Bvh};
use crate::solid::barycentric;
use crate::{BodyPoint, Bounds, Error, SoftBodySharedSettings};

/// A soft body as it is now. Each BVH is refitted on first use.
pub(crate) struct Pose {
    pub shared: SoftBodySharedSettings,
    pub origin: DVec3,
    /// The positions, relative to `origin`.
    pub points: Vec<Vec3>,
    surface_tree: OnceLock<Bvh>,
    solid_tree: OnceLock<Bvh>,
}

impl Pose {
    /// `points` are relative to `origin`.
    pub fn new(shared: &SoftBodySharedSettings, origin: DVec3, points: Vec<[f32; 3]>) -> Self {
        Self {
            shared: shared.clone(),
            origin,
            points: points.into_iter().map(Vec3::from).collect(),
            surface_tree: OnceLock::new(),
            solid_tree: OnceLock::new(),
        }
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.shared.elements().surface.vertices
    }

    /// How many of the first triangles are the body's own faces.
    pub(super) fn face_count(&self) -> usize {
        self.shared.faces().len()
    }

    /// The positions of `vertices` in world space.
    pub(super) fn corners<const N: usize>(&self, vertices: [u32; N]) -> [DVec3; N] {
        vertices.map(|vertex| self.origin + self.points[vertex as usize].as_dvec3())
    }

    /// The BVH over the [`triangles`](Self::triangles), relative to `origin`.
    pub(super) fn tree(&self) -> &Bvh {
        self.surface_tree.get_or_init(|| self.refit(&self.shared.elements().surface))
    }

    /// A box of a tree in world space, with room for ropes of `thickness` (m).
    pub(super) fn in_world(&self, bounds: Aabb, thickness: f64) -> Bounds {
        Self::padded(bounds.widened().moved(self.origin), thickness)
    }

    /// Larger by `thickness` (m), and by enough that rounding culls nothing that a test would find.
    pub fn padded(bounds: Bounds, thickness: f64) -> Bounds {
        let rounding = 1e-6 + 1e-6 * bounds.longest_side();
        bounds.grown(DVec3::splat(thickness + rounding))
    }

    /// The body's point at `place`, if that is inside a tetrahedron, and not outside the collision
    /// mesh.
    pub fn in_solid(&self, place: DVec3) -> Option<BodyPoint> {
        if self.shared.0.embedding.is_some() && self.encloses(place) == Some(false) {
            return None;
        }
        let solid = self.shared.elements().solid(&self.shared.0);
        let tree = self.solid_tree.get_or_init(|| self.refit(solid));
        let mut around = tree.overlapping(Aabb::of([(place - self.origin).as_vec3()]));
        around.find_map(|index| self.in_tetrahedron(solid.vertices[index], place))
    }

    fn in_tetrahedron(&self, vertices: [u32; 4], place: DVec3) -> Option<BodyPoint> {
        let weights = barycentric(self.corners(vertices), place);
        let is_inside = weights.iter().all(|weight| (-1e-6..=1.001).contains(weight));
        let tidy = |weight: f32| if weight < 1e-6 { 0.0 } else { weight };
        let sum: f32 = weights.map(tidy).iter().sum();
        is_inside.then(|| BodyPoint::in_tetrahedron(vertices, weights.map(|w| tidy(w) / sum)))
    }

    fn refit<const N: usize>(&self, group: &Group<N>) -> Bvh {
        let mut tree = Bvh::default();
        tree.refit_from(&group.tree, |item| {
            Aabb::of(group.vertices[item].map(|v| self.points[v as usize]))
        });
        tree
    }
}

/// A body's pose, from the first query that needs it until the body changes.
#[derive(Default)]
pub(crate) struct PoseCache(OnceLock<Box<Pose>>);

impl PoseCache {
    /// Call this whenever a vertex may have moved.
    pub fn invalidate(&mut self) {
        self.0.take();
    }

    /// Threads that race here each `read` the same pose, and one is kept. A failure is not kept.
    pub fn get_or_read(&self, read: impl FnOnce() -> Result<Pose, Error>) -> Result<&Pose, Error> {
        if let Some(pose) = self.0.get() {
            return Ok(pose);
        }
        let pose = Box::new(read()?);
        Ok(self.0.get_or_init(|| pose))
    }
}

/// A copy starts empty, because a body that is salvaged from a lost device is not where it was.
impl Clone for PoseCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}
