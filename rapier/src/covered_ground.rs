//! A body that lies on a soft body, which lies on the ground.
//!
//! Rapier knows only the ground. Its step stops the body there by friction, or drops it through the soft body's
//! thickness and lets it strike. None of that happens, so the step is taken again on ground without friction.
//! The soft body then takes over the load in Pliant's step, and gives the friction.

use pliant_core::Support;
use rapier3d::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle, Vector};

use crate::contacts::{Manifold, manifolds};
use crate::replay::{State, Trajectory};
use crate::spatial::{Mobility, Spatial};
use crate::supports::{SLIDING, thinned};

/// A point of the body that is near the ground.
struct Foot {
    /// From the centre of mass.
    lever: Vector,
    normal: Vector,
    friction: f32,
    /// As the step began, in m.
    gap: f32,
    ground_velocity: Vector,
}

/// The trajectory and the supports of a body that has pinched a soft body against ground with this `normal`.
/// `None` if it has met anything else in Rapier's step, or has been moved by hand.
pub(crate) fn replay(
    rapier: &PhysicsWorld,
    handle: RigidBodyHandle,
    [before, end]: [State; 2],
    normal: Vector,
) -> Option<(Trajectory, Vec<Support>)> {
    /// The cosine of the largest angle between the normals of one ground.
    const PARALLEL: f32 = 0.9;
    /// A path this far off the parabola is a teleport, in m and in rad.
    const MAX_MISS: [f32; 2] = [0.003, 0.05];
    /// A foot that is higher than this bears nothing, in m.
    const ON_GROUND: f32 = 2e-4;

    let (body, dt) = (&rapier.bodies[handle], rapier.integration_parameters.dt);
    let path = Spatial::from(before.path_to(&end));
    let miss = path - (Spatial::from(before.velocity) + end.velocity.into()) * (dt / 2.0);
    if miss.linear.length() > MAX_MISS[0] || miss.angular.length() > MAX_MISS[1] {
        return None;
    }
    let (mut feet, mut impulse) = (Vec::new(), 0.0);
    for manifold in manifolds(rapier, handle).filter(|manifold| manifold.impulse > 0.0) {
        let Manifold { normal: own, friction, other, .. } = manifold;
        let ground = other.and_then(|other| rapier.bodies.get(other));
        if own.dot(normal) < PARALLEL || ground.is_some_and(RigidBody::is_dynamic) {
            return None;
        }
        impulse += manifold.impulse;
        feet.extend(manifold.points(rapier).map(|(point, gap)| {
            let lever = point - end.centre;
            let ground_velocity = ground.map_or(Vector::ZERO, |it| it.velocity_at_point(point));
            let gap = gap - own.dot(path.twist_at(lever).linear - ground_velocity * dt);
            Foot { lever, normal: own, friction, gap, ground_velocity }
        }));
    }
    feet.first()?;
    let mobility = Mobility::of(body);
    let force = rapier.gravity * (body.gravity_scale() * body.mass()) + body.user_force();
    let free = mobility.twist(Spatial { linear: force, angular: body.user_torque() }) * dt;
    let change = Spatial::from(end.velocity) - before.velocity.into() - free;
    let start = Spatial::from(before.velocity) + users_kick(body, change, &feet, impulse);

    feet.retain(|foot| foot.gap < ON_GROUND);
    let feet = thinned(feet);
    let (velocity, impulses) = land(start + free, &mobility, &feet, dt);
    let supports = feet.iter().zip(impulses).map(|(foot, impulse)| {
        let support = Support::new(before.centre + foot.lever, foot.normal);
        support.with_friction(foot.friction).with_load(impulse / dt)
    });
    let start = State { velocity: start.into(), ..before };
    Some((Trajectory::in_place_of(start, velocity, end, dt), supports.collect()))
}

/// The part of a `change` of velocity that the ground cannot have caused with this normal `impulse`.
fn users_kick(body: &RigidBody, change: Spatial, feet: &[Foot], impulse: f32) -> Spatial {
    /// Rapier's impulses explain its velocities up to this, in m/s.
    const ROUNDING: f32 = 0.02;

    let Foot { normal, friction, ground_velocity, .. } = feet[0];
    let lever = feet.iter().map(|foot| foot.lever).sum::<Vector>() / feet.len() as f32;
    let radius = feet.iter().map(|foot| foot.lever.distance(lever)).fold(0.0, f32::max);
    let slip = body.linvel() + body.angvel().cross(lever) - ground_velocity;
    let (slip, momentum) = (slip.reject_from_normalized(normal), change.linear * body.mass());
    let drag = match slip.length() < SLIDING {
        true => momentum.reject_from_normalized(normal).clamp_length_max(friction * impulse),
        false => slip.normalize() * (-friction * impulse),
    };
    let push = normal * impulse + drag;
    let moment = body.mass_properties().effective_angular_inertia() * change.angular;
    let excess = |it: Vector, most: f32| it - it.clamp_length_max(most);
    Mobility::of(body).twist(Spatial {
        linear: excess(momentum - push, ROUNDING * body.mass()),
        angular: excess(moment - lever.cross(push), radius * impulse * (1.0 + friction)),
    })
}

/// The velocity at which no foot sinks in, and each foot's impulse, by projected Gauss-Seidel.
fn land(mut velocity: Spatial, mobility: &Mobility, feet: &[Foot], dt: f32) -> (Spatial, Vec<f32>) {
    const ITERATIONS: usize = 16;

    let mut impulses = vec![0.0; feet.len()];
    for _ in 0..ITERATIONS {
        for (foot, total) in feet.iter().zip(&mut impulses) {
            let along = |twist: Spatial| foot.normal.dot(twist.twist_at(foot.lever).linear);
            let response = mobility.twist(Spatial::impulse_at(foot.normal, foot.lever));
            let least = foot.normal.dot(foot.ground_velocity) - foot.gap.max(0.0) / dt;
            if along(response) > 0.0 {
                let added = ((least - along(velocity)) / along(response)).max(-*total);
                (velocity, *total) = (velocity + response * added, *total + added);
            }
        }
    }
    (velocity, impulses)
}
