//! The input of the narrow phase between a soft body and colliders.
//!
//! The broad phase gives a body one [`Obstacle`] for each sub-shape that it may reach in the step.
//! As in Jolt, each vertex then caches the tangent plane of its nearest static obstacle, and is
//! pushed out of that plane in every substep. Further contacts, such as those with moving
//! colliders, are solved in separate passes. A small or sharp shape could slip between vertices, so
//! faces can also be tested against its [convex features](super::ConvexFeatures).

use std::sync::Arc;

use glam::{DVec3, Mat3, Vec3};

use super::contact::SLOP;
use crate::collider::ContactMaterial;
use crate::geometry::{Aabb, DeformingMesh, Geometry, LeafShape};
use crate::world::state::{Body, ColliderState, Nearby};

/// A sub-shape at the start of a step, relative to a body's origin (Jolt's `CollidingShape`).
#[derive(Clone)]
pub struct Obstacle {
    /// The geometry, in its local frame.
    pub leaf_shape: Arc<LeafShape>,
    /// If it is a mesh that deforms, this replaces the leaf shape's triangles.
    pub deforming: Option<Arc<DeformingMesh>>,
    /// The origin of that frame.
    pub centre: Vec3,
    /// The axes of that frame.
    pub axes: Mat3,
    /// Friction and restitution, already combined with the body's.
    pub contact_material: ContactMaterial,
    /// The rest offset: how far vertices stay from the surface, in m.
    pub clearance: f32,
    /// The speculative margin: a vertex that is further away makes no contact in this step, in m.
    pub reach: f32,
    /// How far it is expected to move in the step, in m.
    pub travel: f32,
    /// An index into [`Coupling::rigids`](super::Coupling::rigids), if the collider moves.
    pub rigid: Option<u32>,
    /// That rigid's centre of mass.
    pub pivot: Vec3,
    /// How many times its mass a vertex counts for, in moving and in turning the rigid. At 0 the
    /// rigid feels nothing.
    pub response: [f32; 2],
    /// The rigid's mass in kg, or 0 unless it is dynamic.
    pub mass: f32,
    /// Whether soft contacts may take it as immovable. If it is dynamic, it gets their impulses afterwards, which
    /// would throw one that is far lighter than the soft bodies.
    pub is_firm: bool,
    /// Whether contacts are only reported, and not solved.
    pub is_sensor: bool,
    /// Whether a vertex may cache its contact plane for the whole step.
    pub is_cacheable: bool,
    /// Whether faces must be tested against its convex features.
    pub meets_faces: bool,
    /// Whether it faces another across a gap in which the two may squeeze the body.
    pub may_pinch: bool,
    /// The radius of the body's faces if its vertices have the [lift](super::Lift) of a mesh, and else 0.
    pub lifted_radius: f32,
    /// The slots that ignore it, in ascending order.
    pub filtered: Option<Arc<[u32]>>,
    /// The slots below this ignore it too, since collision vertices stand in for them.
    pub hidden: u32,
}

impl Obstacle {
    pub(crate) fn new(near: &Nearby, state: &ColliderState, body: &Body, origin: DVec3) -> Self {
        let part = &state.parts[near.part as usize];
        let (pose, origin) = (state.pose * part.pose, origin - body.offset_of(near).as_dvec3());
        let mut centre = pose.translation - origin;
        if part.leaf_shape.geometry == Geometry::Plane {
            // A plane's own origin may be too far away for an f32.
            centre = pose.matrix3.y_axis * centre.dot(pose.matrix3.y_axis);
        }
        let filtered = body.attached.filtered(near.collider);
        let mass = near.rigid.and(state.collider.mass());
        let feels = mass.is_some() && !near.is_sensor;
        let is_plain = near.rigid.is_none() && !near.is_sensor && filtered.is_none();
        let contact_material =
            match near.pair.material.filter(|_| body.parameters.velocity_iterations > 0) {
                Some(material) => ContactMaterial {
                    friction: material.friction(),
                    static_friction: material.static_friction(),
                    restitution: material.restitution(),
                },
                None => body
                    .parameters
                    .contact_material()
                    .on(part.material.unwrap_or(state.collider.material())),
            };
        let response = if feels { near.pair.response() } else { [0.0; 2] };
        let is_heavy = response == [1.0; 2] && mass >= Some(body.participants_mass / 10.0);
        let is_cacheable = is_plain && body.parameters.has_manifolds() && part.deforming.is_none();
        Self {
            leaf_shape: Arc::clone(&part.leaf_shape),
            deforming: part.deforming.clone(),
            centre: centre.as_vec3(),
            axes: pose.matrix3.as_mat3(),
            contact_material,
            clearance: near.clearance,
            reach: near.reach,
            travel: near.travel,
            rigid: near.rigid,
            pivot: (state.trajectory.pivot - origin).as_vec3(),
            response,
            is_firm: !near.is_sensor && (response == [0.0; 2] || is_heavy),
            mass: mass.unwrap_or(0.0),
            is_sensor: near.is_sensor,
            is_cacheable,
            lifted_radius: near.lifted_radius,
            meets_faces: near.meets_faces,
            may_pinch: false,
            filtered,
            hidden: body.shared.0.embedding.as_ref().map_or(0, |embedding| embedding.hidden),
        }
    }

    /// Sets `may_pinch` on the convex obstacles that meet faces.
    pub(crate) fn find_pinches(all: &mut [Self]) {
        /// With more obstacles, two that both stand still are not tried.
        const FEW: usize = 12;

        let counts = |it: &Self| {
            it.meets_faces && it.clearance > 0.0 && !it.is_sensor && it.leaf_shape.mesh().is_none()
        };
        for i in 0..all.len() {
            let is_tried = all[i].rigid.is_some() || all.len() <= FEW;
            if !(is_tried && counts(&all[i])) || all[i].responds() || all[i].may_pinch {
                continue;
            }
            let faces = |j: &usize| *j != i && !all[*j].is_sensor && all[i].squeezes(&all[*j]);
            if let Some(j) = (0..all.len()).find(faces) {
                (all[i].may_pinch, all[j].may_pinch) = (true, true);
            }
        }
    }

    /// Whether the gap to `other` is open, and may get narrower than the body is thick. Alternating projections measure it.
    fn squeezes(&self, other: &Self) -> bool {
        let room = self.clearance + other.clearance + self.travel + other.travel;
        let [mine, theirs] =
            [self, other].map(|it| it.bounds().map(|local| local.placed_at(it.centre, it.axes)));
        if mine.zip(theirs).is_some_and(|(mine, theirs)| !mine.grown(room).overlaps(theirs)) {
            return false;
        }
        let (mut point, mut gap) = (mine.map_or(self.centre, Aabb::middle), 0.0);
        for it in [other, self, other, self] {
            let nearest = it.leaf_shape.nearest(it.axes.mul_transpose_vec3(point - it.centre));
            (point, gap) =
                (point - it.axes * nearest.normal * nearest.distance.max(0.0), nearest.distance);
        }
        gap > SLOP && gap < room
    }

    /// A box round it as the step begins, in its own frame. `None` for a plane.
    #[inline]
    pub fn bounds(&self) -> Option<Aabb> {
        self.deforming.as_ref().map(|mesh| mesh.tree.bounds()).or_else(|| self.leaf_shape.bounds())
    }

    /// Whether contacts with it move its rigid.
    #[inline]
    pub fn responds(&self) -> bool {
        self.response != [0.0; 2]
    }

    /// Whether the vertex in `slot` ignores it.
    #[inline]
    pub fn ignores(&self, slot: u32) -> bool {
        slot < self.hidden
            || self.filtered.as_ref().is_some_and(|slots| slots.binary_search(&slot).is_ok())
    }
}
