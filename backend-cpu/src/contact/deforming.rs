//! The nearest triangle of a mesh that deforms, and how a point lies to it.

use glam::Vec3;
use pliant_core::internal::{Aabb, DeformingMesh, LEAF_TRIANGLES, Sides, UNLIKE_COSINE};

use super::SLOP;
use super::nearest_facet::{TOLERANCE, on_facets, signed};
use crate::block::{Row, registers};
use crate::lanes::{Lanes, Point, Vector, set_bits, vectorize};

/// A triangle at some time, with the velocities of its corners.
pub(crate) struct Triangle {
    pub facet: usize,
    pub corners: [Vec3; 3],
    pub velocities: [Vec3; 3],
}

/// The point of a triangle that is nearest to a vertex.
pub(crate) struct Foot {
    /// From it to the vertex, and the length of that.
    pub offset: Vec3,
    pub span: f32,
    /// Negative behind a one-sided mesh.
    pub distance: f32,
    pub normal: Vec3,
    pub weights: Vec3,
    pub velocity: Vec3,
}

impl Triangle {
    pub fn foot(&self, sides: Sides, point: Vec3) -> Foot {
        let ([a, b, c], velocities) = (self.corners, self.velocities);
        let found = on_facets(self.corners.map(Vector::from), point.into());
        let (distance, normal) =
            signed(sides, &found, (b - a).cross(c - a).normalize_or_zero().into());
        let [offset, weights, normal] = [found.offset, found.weights, normal].map(Vec3::from);
        let velocity =
            velocities[0] * weights.x + velocities[1] * weights.y + velocities[2] * weights.z;
        Foot { offset, span: found.distance, distance, normal, weights, velocity }
    }

    /// The nearest in the leaves whose boxes are within `limit`. All is in the frame that drifts with the mesh.
    /// Unless `unlike` is zero, only those count that face the point with a normal far from that one.
    pub fn nearest<L: Lanes>(
        (mesh, sides): (&DeformingMesh, Sides),
        (point, time): (Vec3, f32),
        limit: f32,
        unlike: Vec3,
    ) -> Option<Self> {
        let position = |vertex: u32| {
            let [start, velocity] = mesh.vertices[vertex as usize];
            start + velocity * time
        };
        let (mut best, mut span, mut height) = (None, f32::MAX, f32::MIN);
        let squared = |bounds: Aabb| Some(bounds.distance_squared(point).into());
        mesh.tree.visit_nearest(squared, (limit * limit).into(), |leaf| {
            let (leaf, distances, heights) =
                (&mesh.topology.leaves[leaf], Row::default(), Row::default());
            let near = vectorize!(L, || {
                let mut near = 0;
                for lane in registers::<L>() {
                    let mut corners = [Vector::<L>::zero(); 3];
                    for (corner, vertices) in corners.iter_mut().zip(&leaf.corners) {
                        *corner = Vector::split(L::gather(|i| {
                            Point::from_array(position(vertices[lane + i]).into())
                        }))
                        .0;
                    }
                    let (found, [a, b, c]) =
                        (on_facets(corners, Vector::splat(point.into())), corners);
                    let normal = (b - a).cross(c - a);
                    distances.store(lane, found.distance);
                    let size = normal.length_squared().sqrt();
                    let height = found.offset.dot(normal) / size;
                    heights.store(lane, height);
                    let mut counts = found.distance.less_than(L::splat(span + TOLERANCE))
                        & L::splat(1e-15).less_than(size);
                    if unlike != Vec3::ZERO {
                        let along = normal.dot(Vector::splat(unlike.into()));
                        let (likeness, behind) =
                            (L::splat(UNLIKE_COSINE) * size, L::splat(-2.0 * SLOP));
                        let on_front = behind.less_than(height) & along.less_than(likeness);
                        let on_back = height.less_than(L::zero()) & (-along).less_than(likeness);
                        counts = counts
                            & if sides == Sides::Both { on_front | on_back } else { on_front };
                    }
                    near |= L::bits(counts) << lane;
                }
                near
            });
            for lane in set_bits(near) {
                let (distance, above) = (distances.load::<f32>(lane), heights.load::<f32>(lane));
                // At an edge, only the triangle that faces the point best tells its side.
                if distance < span - TOLERANCE
                    || (distance < span + TOLERANCE && above > height + TOLERANCE)
                {
                    (best, span, height) = (Some((leaf, lane % LEAF_TRIANGLES)), distance, above);
                }
            }
            Some(f64::from(span + TOLERANCE).powi(2))
        });
        let (leaf, lane) = best?;
        let vertices = leaf.corners.each_ref().map(|row| row[lane]);
        Some(Self {
            facet: leaf.facets[lane] as usize,
            corners: vertices.map(|vertex| position(vertex).truncate()),
            velocities: vertices.map(|vertex| mesh.vertices[vertex as usize][1].truncate()),
        })
    }
}
