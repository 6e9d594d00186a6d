//! The contact points at which the ground supports a dynamic body, directly or through a stack.

use pliant_core::Support;
use rapier3d::math::Matrix;
use rapier3d::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle, Vector};

use crate::contacts::{Manifold, manifolds};
use crate::replay::State;

const MAX_SUPPORTS: usize = 8;

/// Rapier's own step has spent the friction of a contact that slides this fast, in m/s.
pub(crate) const SLIDING: f32 = 0.01;

/// The most dynamic bodies that are searched between a support and the ground.
const MAX_STACK: u32 = 16;

/// The supports of a body that had this linear and angular `acceleration` in Rapier's step, moved by `offset`.
pub(crate) fn supports(
    rapier: &PhysicsWorld,
    handle: RigidBodyHandle,
    offset: Vector,
    acceleration: [Vector; 2],
) -> Vec<Support> {
    let (body, dt, mut found) =
        (&rapier.bodies[handle], rapier.integration_parameters.dt, Vec::new());
    // Rapier keeps only its last substep's friction. The force that nothing else explains stands in for the mean.
    let mut unexplained =
        (acceleration[0] - rapier.gravity * body.gravity_scale()) * body.mass() - body.user_force();
    let mut total = f32::MIN_POSITIVE;
    for manifold in manifolds(rapier, handle) {
        unexplained -= manifold.normal * (manifold.impulse / dt);
        total += manifold.impulse / dt;
    }
    for manifold in manifolds(rapier, handle) {
        let (points, normal) = (manifold.touching(rapier), manifold.normal);
        let other = manifold.other.and_then(|other| rapier.bodies.get(other));
        // A dynamic body may be dragged along, so the assembly keeps the load on that.
        let is_ground = !other.is_some_and(RigidBody::is_dynamic);
        let load = if is_ground { manifold.impulse / dt / points.len() as f32 } else { 0.0 };
        for point in points {
            if !reaches_ground(rapier, &manifold, (point, normal), &mut { MAX_STACK }) {
                continue;
            }
            let slip = body.velocity_at_point(point)
                - other.map_or(Vector::ZERO, |other| other.velocity_at_point(point));
            let (slip, limit) = (slip.reject_from_normalized(normal), manifold.friction * load);
            let drag = match slip.length() < SLIDING {
                true => (unexplained * (load / total))
                    .reject_from_normalized(normal)
                    .clamp_length_max(limit),
                false => slip.normalize() * -limit,
            };
            found.push(
                Support::new(point + offset, normal)
                    .with_friction(manifold.friction)
                    .with_load(load)
                    .with_drag(drag),
            );
        }
    }
    let mut found = thinned(found);
    let torque =
        body.mass_properties().effective_angular_inertia() * acceleration[1] - body.user_torque();
    match_torque(&mut found, State::of(body).centre + offset, torque);
    found
}

/// An even sample of contact points, which has no more than a collider can have supports.
pub(crate) fn thinned<T>(points: Vec<T>) -> Vec<T> {
    let stride = points.len().div_ceil(MAX_SUPPORTS).max(1);
    points.into_iter().step_by(stride).collect()
}

/// Changes the forces of the loaded supports as little as it can, so that they have this `torque` about `centre`.
fn match_torque(supports: &mut [Support], centre: Vector, torque: Vector) {
    let force = |it: &Support| Vector::from(it.normal()) * it.load() + Vector::from(it.drag());
    let loaded = supports.iter().filter(|it| it.load() > 0.0);
    let middle = loaded.clone().map(|it| Vector::from(it.point())).sum::<Vector>()
        / loaded.clone().count() as f32;
    let (mut missing, mut spread) = (torque, Matrix::ZERO);
    for support in loaded {
        missing -= (Vector::from(support.point()) - centre).cross(force(support));
        let arm = Vector::from(support.point()) - middle;
        // The small term keeps the matrix regular for points on a line.
        let size = Matrix::IDENTITY * (1.001 * arm.length_squared() + 1e-10);
        spread += size - Matrix::from_cols(arm * arm.x, arm * arm.y, arm * arm.z);
    }
    let rate = spread.inverse_or_zero() * missing;
    for support in supports.iter_mut().filter(|it| it.load() > 0.0) {
        let (normal, whole) = (
            Vector::from(support.normal()),
            force(support) + rate.cross(Vector::from(support.point()) - middle),
        );
        let load = whole.dot(normal).max(0.0);
        let drag = whole
            .reject_from_normalized(normal)
            .clamp_length_max(support.friction() * support.load().max(load));
        *support = support.with_load(load).with_drag(drag);
    }
}

/// Whether a push at `point`, against `normal`, goes from a manifold straight down to the ground.
/// `budget` counts the bodies that may still be searched.
fn reaches_ground(
    rapier: &PhysicsWorld,
    manifold: &Manifold<'_>,
    (point, normal): (Vector, Vector),
    budget: &mut u32,
) -> bool {
    /// The cosine of the largest angle between the normals of a stack.
    const PARALLEL: f32 = 0.99;
    /// How far a push may lie outside the contacts below it, in m.
    const OVERHANG: f32 = 0.01;

    let is_dynamic =
        |&other: &RigidBodyHandle| rapier.bodies.get(other).is_some_and(RigidBody::is_dynamic);
    let Some(other) = manifold.other.filter(is_dynamic) else { return true };
    let Some(left) = budget.checked_sub(1) else { return false };
    *budget = left;
    let (across, along) = normal.normalize_or(Vector::Y).any_orthonormal_pair();
    manifolds(rapier, other).filter(|below| below.normal.dot(normal) > PARALLEL).any(|below| {
        let feet = below.touching(rapier);
        let is_spanned =
            |axis: Vector| feet.iter().any(|&foot| (foot - point).dot(axis) > -OVERHANG);
        [across, -across, along, -along].into_iter().all(is_spanned)
            && reaches_ground(rapier, &below, (point, normal), budget)
    })
}
