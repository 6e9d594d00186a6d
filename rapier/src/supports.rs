//! The contact points at which Rapier's fixed and kinematic bodies support a dynamic body.

use pliant_core::Support;
use rapier3d::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle, Vector};

const MAX_SUPPORTS: usize = 8;

/// The body's contacts with fixed and kinematic colliders, moved by `offset`.
pub(crate) fn supports(
    rapier: &PhysicsWorld,
    handle: RigidBodyHandle,
    offset: Vector,
) -> Vec<Support> {
    /// The largest gap that counts as touching, in m. Rapier also lists speculative contacts.
    const TOUCHING: f32 = 0.002;
    /// Rapier's own step has spent the friction of a contact that slides this fast, in m/s.
    const SLIDING: f32 = 0.01;

    let (body, mut found) = (&rapier.bodies[handle], Vec::new());
    let pairs = body.colliders().iter().flat_map(|&collider| rapier.contact_pairs_with(collider));
    for manifold in pairs.flat_map(|pair| pair.solver_manifolds()) {
        let data = &manifold.data;
        let is_first = data.rigid_body1 == Some(handle);
        let (other, normal) = if is_first {
            (data.rigid_body2, -data.normal)
        } else {
            (data.rigid_body1, data.normal)
        };
        let other = other.and_then(|other| rapier.bodies.get(other));
        if other.is_some_and(RigidBody::is_dynamic) {
            continue;
        }
        let points = data
            .solver_contacts
            .iter()
            .map(|contact| data.solver_contact_world_points(contact, &rapier.bodies));
        let touching =
            points.filter(|&(first, second)| (second - first).dot(data.normal) < TOUCHING);
        let points: Vec<_> =
            touching.map(|(first, second)| if is_first { first } else { second }).collect();
        let impulse: f32 = manifold.points.iter().map(|point| point.data.impulse).sum();
        let load = impulse.max(0.0) / rapier.integration_parameters.dt / points.len() as f32;
        found.extend(points.into_iter().map(|point| {
            let slip = body.velocity_at_point(point)
                - other.map_or(Vector::ZERO, |other| other.velocity_at_point(point));
            let load = if slip.length() < SLIDING { load } else { 0.0 };
            Support::new(point + offset, normal).with_friction(data.friction).with_load(load)
        }));
    }
    let stride = found.len().div_ceil(MAX_SUPPORTS).max(1);
    found.into_iter().step_by(stride).collect()
}
