//! How a chain's vertex or link lies to an obstacle, in the obstacle's frame.

use glam::Vec3;
use pliant_core::SurfaceMaterial;
use pliant_core::internal::{
    DEFORMING_RECOVERY_DEPTH, MAX_LINK_SAMPLES, Nearest, Obstacle, along_segment,
};

use crate::contact::Triangle;
use crate::lanes::Point;

/// The distance from a point of a link to a tangent plane of an obstacle.
#[derive(Clone, Copy)]
pub(super) struct Separation {
    /// Where along the link the point is, from 0 to 1.
    pub share: f32,
    pub distance: f32,
    pub normal: Vec3,
    pub material: Option<SurfaceMaterial>,
    /// That at which the surface deforms there.
    pub velocity: Vec3,
}

impl Separation {
    /// `None` if the obstacle is out of `reach`.
    pub fn of_point(obstacle: &Obstacle, point: Vec3, reach: f32) -> Option<Self> {
        let (Nearest { distance, normal }, material) = match &obstacle.leaf_shape.facets {
            Some(facets) => {
                facets.within_reach(point, reach).map(|(at, facet)| (at, facet.material))?
            }
            None => (obstacle.leaf_shape.nearest(point), None),
        };
        (distance < reach).then_some(Self {
            share: 0.0,
            distance,
            normal,
            material,
            velocity: Vec3::ZERO,
        })
    }

    /// `of_point` at a `time` in the step, for an obstacle that may deform.
    pub fn of_vertex(obstacle: &Obstacle, (point, time): (Vec3, f32), reach: f32) -> Option<Self> {
        let Some((deforming, mesh)) = obstacle.deforming.as_deref().zip(obstacle.leaf_shape.mesh())
        else {
            return Self::of_point(obstacle, point, reach);
        };
        let (point, limit) = (point - deforming.drift * time, reach.max(DEFORMING_RECOVERY_DEPTH));
        let triangle =
            Triangle::nearest::<Point>((deforming, mesh.sides), (point, time), limit, Vec3::ZERO)?;
        let (foot, material) =
            (triangle.foot(mesh.sides, point), mesh.facets[triangle.facet].material);
        let (distance, normal, velocity) =
            (foot.distance, foot.normal, foot.velocity + deforming.drift);
        (distance > -DEFORMING_RECOVERY_DEPTH && distance < reach && normal.is_finite())
            .then_some(Self { share: 0.0, distance, normal, material, velocity })
    }

    /// The nearest point of a link, if that lies between its `ends` and within reach.
    /// Edges stick out by `rounding`.
    ///
    /// The distance to a convex shape is convex along the link, so the tangents at two samples meet below its
    /// minimum. The next sample is taken there, as in a cutting-plane method. The two tangent planes form a wedge
    /// round the shape, whose edge stands in for it. At a sharp edge that is exact at once.
    pub fn of_link(
        obstacle: &Obstacle,
        [from, to]: [Vec3; 2],
        ends: [Self; 2],
        rounding: f32,
    ) -> Option<Self> {
        /// A link is parallel to a plane if the sine between them is less than this.
        const PARALLEL: f32 = 1e-3;
        /// A sample this near to the wedge lies on it, in m.
        const ON_WEDGE: f32 = 5e-7;

        let (span, [mut a, mut b]) = (to - from, [ends[0], Self { share: 1.0, ..ends[1] }]);
        let (length, slope) = (span.length(), |sample: &Self| sample.normal.dot(span));
        let dips = slope(&a) < -PARALLEL * length && slope(&b) > PARALLEL * length;
        // A link that lies along a face comes no nearer to it, but does meet the rounding of its edge.
        let grazes =
            slope(&a) < rounding && slope(&b) > -rounding && slope(&b) - slope(&a) > 0.25 * length;
        if !(dips || (grazes && rounding > 0.0)) {
            return None;
        }
        let crossing = |a: &Self, b: &Self| {
            let rise = a.distance - b.distance + slope(b) * (b.share - a.share);
            let share = (a.share + rise / (slope(b) - slope(a))).max(a.share).min(b.share);
            (share, a.distance + slope(a) * (share - a.share))
        };
        let (reach, mut is_sharp) = (obstacle.reach + rounding, !dips);
        for _ in 0..if dips { MAX_LINK_SAMPLES } else { 0 } {
            let (share, bound) = crossing(&a, &b);
            if bound >= reach {
                return None;
            }
            let sample =
                Self { share, ..Self::of_point(obstacle, from + span * share, reach + length)? };
            is_sharp = (sample.distance - bound).abs() < ON_WEDGE;
            if is_sharp {
                break;
            }
            *if slope(&sample) < 0.0 { &mut a } else { &mut b } = sample;
        }
        // This blend of the two planes is parallel to the link.
        let ((share, bound), turn) = (crossing(&a, &b), slope(&b) - slope(&a));
        let blend = -slope(&a) / turn;
        let (normal, size) = a.normal.lerp(b.normal, blend).normalize_and_length();
        let distance = bound / size;
        let share = if is_sharp {
            share + distance * normal.dot(b.normal - a.normal) / turn
        } else {
            let [first, second] = [a, b].map(|at| span * at.share - at.normal * at.distance);
            along_segment(span, first.lerp(second, blend))
        };
        // Planes that face away from each other are the two sides of a wall.
        let is_edge = size > 0.1 && share > 0.0 && share < 1.0;
        is_edge.then_some(Self { share, distance, normal, ..a })
    }
}
