//! Finds the point of a soft body that is at, or nearest to, a place.

use std::cell::Cell;

use glam::{DVec3, Vec3};

use crate::geometry::{Aabb, Tree, nearest_on_triangle};
use crate::surface::tetrahedron_volume;
use crate::{BodyPoint, Bounds, ConstraintKind, SoftBodySharedSettings, shell};

/// A soft body in its current pose.
pub(crate) struct Embedding {
    shared: SoftBodySharedSettings,
    origin: DVec3,
    /// From `origin`.
    points: Vec<Vec3>,
    /// Made on first use, since most attachments name their points.
    elements: std::cell::OnceCell<Elements>,
}

struct Elements {
    tetrahedra: Vec<[u32; 4]>,
    tetrahedron_tree: Tree,
    triangles: Vec<[u32; 3]>,
    triangle_tree: Tree,
}

impl Embedding {
    /// `points` are relative to `origin`.
    pub fn new(shared: &SoftBodySharedSettings, origin: DVec3, points: Vec<[f32; 3]>) -> Self {
        let points = points.into_iter().map(Vec3::from).collect();
        Self { shared: shared.clone(), origin, points, elements: Default::default() }
    }

    pub fn vertex_count(&self) -> usize {
        self.points.len()
    }

    /// In world space.
    pub fn position(&self, point: BodyPoint) -> DVec3 {
        let terms = point.weights().map(|(v, w)| self.points[v as usize].as_dvec3() * f64::from(w));
        self.origin + terms.sum::<DVec3>()
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.points.iter().map(|point| point.as_dvec3())).moved(self.origin)
    }

    /// The vertices within `distance` (m) of any of `places`.
    pub fn vertices_near(&self, places: impl Iterator<Item = DVec3>, distance: f32) -> Vec<u32> {
        let tree = Tree::new(places.map(|place| Aabb::of([(place - self.origin).as_vec3()])));
        let is_near = |point: Vec3| {
            tree.search(|bounds| bounds.distance_squared(point) <= distance * distance)
                .next()
                .is_some()
        };
        (0..).zip(&self.points).filter(|(_, point)| is_near(**point)).map(|(v, _)| v).collect()
    }

    /// The body's nearest point and its distance, which is 0 inside a tetrahedron. `None` beyond
    /// `limit` (m).
    pub fn nearest(&self, place: DVec3, limit: f32) -> Option<(BodyPoint, f32)> {
        let (elements, place) = (self.elements(), (place - self.origin).as_vec3());
        let around = elements.tetrahedron_tree.overlapping(Aabb::of([place]));
        let inside =
            around.filter_map(|index| self.inside(elements.tetrahedra[index], place)).next();
        if let Some(point) = inside {
            return Some((point, 0.0));
        }
        let (limit, mut best) = (Cell::new(limit), None);
        let is_near = |bounds: Aabb| bounds.distance_squared(place).sqrt() <= limit.get();
        for triangle in elements.triangle_tree.search(is_near).map(|i| elements.triangles[i]) {
            let (point, weights) =
                nearest_on_triangle(triangle.map(|v| self.points[v as usize]), place);
            if point.distance(place) <= limit.get() {
                limit.set(point.distance(place));
                best = Some((BodyPoint::in_face(triangle, weights.into()), limit.get()));
            }
        }
        best
    }

    fn inside(&self, vertices: [u32; 4], place: Vec3) -> Option<BodyPoint> {
        let corners = vertices.map(|vertex| self.points[vertex as usize].as_dvec3());
        let weights = [0, 1, 2, 3].map(|corner| {
            let mut part = corners;
            part[corner] = place.as_dvec3();
            (tetrahedron_volume(part) / tetrahedron_volume(corners)) as f32
        });
        let is_inside = weights.iter().all(|weight| (-1e-6..=1.001).contains(weight));
        let tidy = |weight: f32| if weight < 1e-6 { 0.0 } else { weight };
        let sum: f32 = weights.map(tidy).iter().sum();
        is_inside.then(|| BodyPoint::in_tetrahedron(vertices, weights.map(|w| tidy(w) / sum)))
    }

    fn elements(&self) -> &Elements {
        self.elements.get_or_init(|| {
            let volumes = self.shared.constraints(ConstraintKind::Volume).iter();
            let tetrahedra: Vec<_> =
                volumes.map(|v| [0, 1, 2, 3].map(|i| v.vertices()[i])).collect();
            let mut triangles = shell::surface(&self.shared);
            if self.shared.faces().is_empty() {
                let faces = |&[a, b, c, d]: &[u32; 4]| [[a, b, c], [a, b, d], [a, c, d], [b, c, d]];
                triangles.extend(tetrahedra.iter().flat_map(faces));
            }
            if triangles.is_empty() {
                triangles.extend((0..self.points.len() as u32).map(|vertex| [vertex; 3]));
            }
            let bounds = |all: &[u32]| Aabb::of(all.iter().map(|&v| self.points[v as usize]));
            Elements {
                tetrahedron_tree: Tree::new(tetrahedra.iter().map(|corners| bounds(corners))),
                triangle_tree: Tree::new(triangles.iter().map(|corners| bounds(corners))),
                tetrahedra,
                triangles,
            }
        })
    }
}
