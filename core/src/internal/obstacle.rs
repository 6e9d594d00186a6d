//! The input of the narrow phase between a soft body and colliders.
//!
//! The broad phase gives a body one [`Obstacle`] for each sub-shape that it may reach in the step.
//! As in Jolt, each vertex then caches the tangent plane of its nearest static obstacle, and is
//! pushed out of that plane in every substep. Further contacts, such as those with moving
//! colliders, are solved in separate passes. A small or sharp shape could slip between vertices, so
//! faces can also be tested against its [convex features](super::ConvexFeatures).

use std::sync::Arc;

use glam::{DVec3, Mat3, Vec3};

use crate::collider::ContactMaterial;
use crate::geometry::{Geometry, LeafShape};
use crate::world::state::{Body, ColliderState, Nearby};

/// A sub-shape at the start of a step, relative to a body's origin (Jolt's `CollidingShape`).
#[derive(Clone)]
pub struct Obstacle {
    /// The geometry, in its local frame.
    pub leaf_shape: Arc<LeafShape>,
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
    /// Whether contacts are only reported, and not solved.
    pub is_sensor: bool,
    /// Whether a vertex may cache its contact plane for the whole step.
    pub is_cacheable: bool,
    /// Whether faces must be tested against its convex features.
    pub meets_faces: bool,
    /// The slots that ignore it, in ascending order.
    pub filtered: Option<Arc<[u32]>>,
    /// The slots below this ignore it too, since collision vertices stand in for them.
    pub hidden: u32,
}

impl Obstacle {
    pub(crate) fn new(near: &Nearby, state: &ColliderState, body: &Body, origin: DVec3) -> Self {
        let part = &state.parts[near.part as usize];
        let pose = state.pose * part.pose;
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
        Self {
            leaf_shape: Arc::clone(&part.leaf_shape),
            centre: centre.as_vec3(),
            axes: pose.matrix3.as_mat3(),
            contact_material,
            clearance: near.clearance,
            reach: near.reach,
            travel: near.travel,
            rigid: near.rigid,
            pivot: (state.trajectory.pivot - origin).as_vec3(),
            response: if feels { near.pair.response() } else { [0.0; 2] },
            mass: mass.unwrap_or(0.0),
            is_sensor: near.is_sensor,
            is_cacheable: is_plain && body.parameters.has_manifolds(),
            meets_faces: near.meets_faces,
            filtered,
            hidden: body.shared.0.embedding.as_ref().map_or(0, |embedding| embedding.hidden),
        }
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
