//! Fits a trajectory to the step that Rapier has just taken with a body, for Pliant to replay.

use pliant_core::{Collider, Error, Reaction};
use rapier3d::math::Rotation;
use rapier3d::prelude::{
    IntegrationParameters, PhysicsWorld, Pose, RigidBody, RigidBodyHandle, Vector,
};

use crate::spatial::Spatial;
use crate::{multibody, range};

/// A smaller change leaves a body asleep, in m/s and rad/s.
pub(crate) const WAKE_SPEED: f32 = 1e-3;

/// A path this much longer (m, rad) than the velocities explain is a teleport.
const TELEPORT: f32 = 0.1;

/// A rigid body's state between two steps. Each pair of vectors is linear, then angular.
#[derive(Clone, Copy, Default)]
pub(crate) struct State {
    /// The centre of mass.
    pub centre: Vector,
    pub rotation: Rotation,
    pub velocity: [Vector; 2],
}

impl State {
    pub fn of(body: &RigidBody) -> Self {
        let centre = *body.position() * body.local_center_of_mass();
        Self { centre, rotation: *body.rotation(), velocity: [body.linvel(), body.angvel()] }
    }

    /// Like `of`, and also right for a multibody's link.
    pub fn current(rapier: &PhysicsWorld, handle: RigidBodyHandle) -> Self {
        Self {
            velocity: multibody::velocity(rapier, handle).into(),
            ..Self::of(&rapier.bodies[handle])
        }
    }

    /// The state of a body that rests where its mirror is.
    pub fn of_mirror(mirror: &Collider, body: &RigidBody) -> Self {
        let rotation = Rotation::from_array(mirror.rotation());
        let centre = Vector::from(mirror.position()) + rotation * body.local_center_of_mass();
        Self { centre, rotation, velocity: [Vector::ZERO; 2] }
    }

    /// Adds the velocity of a frame that went from `start` to `end` in `dt` seconds, unless it was teleported.
    pub fn carried(self, [start, end]: [Self; 2], dt: f32) -> Self {
        let path = start
            .path_to(&end)
            .map(|path| if path.length() > TELEPORT { Vector::ZERO } else { path / dt });
        let carried = Spatial::from(path).twist_at(self.centre - start.centre.midpoint(end.centre));
        Self { velocity: (Spatial::from(self.velocity) + carried).into(), ..self }
    }

    pub fn pose(&self, body: &RigidBody) -> Pose {
        Pose::from_parts(self.centre - self.rotation * body.local_center_of_mass(), self.rotation)
    }

    pub fn moved(self, [translation, scaled_axis]: [Vector; 2]) -> Self {
        let rotation = (Rotation::from_scaled_axis(scaled_axis) * self.rotation).normalize();
        Self { centre: self.centre + translation, rotation, ..self }
    }

    /// The translation and rotation vector from `self` to `end`: the inverse of `moved`.
    pub fn path_to(&self, end: &Self) -> [Vector; 2] {
        let delta = end.rotation * self.rotation.conjugate();
        // Unlike `to_scaled_axis`, this keeps the smallest angles.
        let angle = 2.0 * delta.xyz().length().atan2(delta.w.abs());
        [end.centre - self.centre, delta.xyz().normalize_or_zero() * angle.copysign(delta.w)]
    }
}

/// What a trajectory must reproduce of Rapier's step.
#[derive(Clone, Copy)]
pub(crate) enum Fit {
    /// The path, at a constant velocity.
    Kinematic,
    /// The final velocity, and any impact on the way, which becomes a change of the first velocity.
    /// `ground` is the normal of what it lies on while soft bodies pull it, and else zero.
    Dynamic { substeps: usize, is_loaded: bool, ground: Vector },
}

/// A start state and a constant acceleration that end at the pose and velocity of Rapier's body.
#[derive(Clone, Copy)]
pub(crate) struct Trajectory {
    pub start: State,
    pub acceleration: [Vector; 2],
    /// How far Rapier's substeps have moved the body beyond the exact parabola.
    lead: [Vector; 2],
    /// The velocity that Rapier's step added and this trajectory leaves out.
    excess: [Vector; 2],
}

impl Trajectory {
    /// `before` is the state after the last coupled step, if the body was mirrored then.
    pub fn new(before: Option<State>, end: State, fit: Fit, dt: f32) -> Self {
        /// A path this far off the parabola (m, rad) includes an impact.
        const SMOOTH: f32 = 5e-4;
        /// A motor jerks in each of Rapier's steps, since those lack the load that holds it back.
        const SMOOTH_UNDER_LOAD: f32 = 0.01;

        let coasting = Self {
            start: end.moved(end.velocity.map(|velocity| velocity * -dt)),
            acceleration: [Vector::ZERO; 2],
            lead: [Vector::ZERO; 2],
            excess: [Vector::ZERO; 2],
        };
        let Some(start) = before else { return coasting };
        let (path, mut replay) = (start.path_to(&end), Self { start, ..coasting });
        for (i, path) in path.into_iter().enumerate() {
            let (from, to) = (start.velocity[i], end.velocity[i]);
            if path.length() > (from.length() + to.length()) * dt + TELEPORT {
                return coasting;
            }
            let Fit::Dynamic { substeps, is_loaded, ground } = fit else {
                replay.start.velocity[i] = path / dt;
                continue;
            };
            replay.lead[i] = (to - from) * (dt / (2.0 * substeps as f32));
            let mut miss = path - replay.lead[i] - (from + to) * (dt / 2.0);
            // Friction that stops or rocks it is no impact, since a soft body under it may take that over.
            let sliding = if i == 0 { miss.reject_from_normalized(ground) } else { miss };
            if ground != Vector::ZERO && sliding.length() < SMOOTH_UNDER_LOAD {
                (replay.lead[i], miss) = (replay.lead[i] + sliding, miss - sliding);
            }
            replay.start.velocity[i] +=
                if miss.length() > if is_loaded { SMOOTH_UNDER_LOAD } else { SMOOTH } {
                    miss * (2.0 / dt)
                } else {
                    Vector::ZERO
                };
            replay.acceleration[i] = (to - replay.start.velocity[i]) / dt;
        }
        replay
    }

    /// Goes from `start` to another final `velocity` than that of Rapier's step, which has ended at `end`.
    pub fn in_place_of(start: State, velocity: Spatial, end: State, dt: f32) -> Self {
        let first = Spatial::from(start.velocity);
        Self {
            start,
            acceleration: ((velocity - first) * dt.recip()).into(),
            lead: (Spatial::from(start.path_to(&end)) - (first + velocity) * (dt / 2.0)).into(),
            excess: (Spatial::from(end.velocity) - velocity).into(),
        }
    }

    /// Removes velocity that only Rapier's step had: that of the [warm start](warm_start), since
    /// Pliant's step finds the true force, or the gravity that a sleeping body was spared.
    pub fn without(mut self, excess: [Vector; 2], dt: f32) -> Self {
        for (i, excess) in excess.into_iter().enumerate() {
            self.acceleration[i] -= excess / dt;
            self.lead[i] += excess * (dt / 2.0);
        }
        Self { excess, ..self }
    }

    /// Adds a change of velocity that Rapier's step lacked.
    pub fn with_kick(mut self, kick: Spatial, dt: f32) -> Self {
        self.acceleration = (Spatial::from(self.acceleration) + kick * dt.recip()).into();
        self
    }

    /// The linear velocity and acceleration of the point at `lever` from the centre of mass.
    pub fn at_point(&self, lever: Vector) -> [Vector; 2] {
        let ([linear, spin], [gain, angular_gain]) = (self.start.velocity, self.acceleration);
        [
            linear + spin.cross(lever),
            gain + angular_gain.cross(lever) + spin.cross(spin.cross(lever)),
        ]
    }

    /// Whether the trajectory differs from Rapier's step, even if soft bodies add nothing.
    pub fn is_amended(&self) -> bool {
        self.excess != [Vector::ZERO; 2]
    }

    /// Applies to `body` the impulses and the pose change that soft bodies added to the trajectory.
    pub fn correct(&self, body: &mut RigidBody, reaction: &Reaction) -> Result<(), Error> {
        let mass = body.mass_properties();
        let delta_v = [
            mass.effective_inv_mass * Vector::from(reaction.impulse()),
            mass.effective_world_inv_inertia * Vector::from(reaction.angular_impulse()),
        ];
        let wakes = self.is_amended() || delta_v.iter().any(|dv| dv.length() > WAKE_SPEED);
        if body.is_sleeping() && !wakes {
            return Ok(());
        }
        let shift = [
            Vector::from(reaction.translation()) - self.lead[0],
            Vector::from(reaction.rotation_vector()) - self.lead[1],
        ];
        delta_v
            .iter()
            .try_for_each(|dv| range::check("a body's change of velocity", dv.as_ref()))?;
        shift
            .iter()
            .try_for_each(|shift| range::check("a body's change of pose", shift.as_ref()))?;
        body.set_position(State::of(body).moved(shift).pose(body), wakes);
        body.set_linvel(body.linvel() + delta_v[0] - self.excess[0], wakes);
        body.set_angvel(body.angvel() + delta_v[1] - self.excess[1], wakes);
        Ok(())
    }
}

/// How many substeps Rapier gives a body that is alone.
pub(crate) fn substeps(body: &RigidBody, parameters: &IntegrationParameters) -> usize {
    parameters.num_solver_iterations.saturating_add(body.additional_solver_iterations()).max(1)
}

/// Stops a body where its mirror sleeps, and lets Rapier put it to sleep as soon as its island allows.
pub(crate) fn put_to_sleep(body: &mut RigidBody, mirror: &Collider) {
    if body.is_sleeping() {
        return;
    }
    let pose = Pose::from_parts(mirror.position().into(), Rotation::from_array(mirror.rotation()));
    // Rapier wakes a body that is placed while it touches something.
    if !is_near(body, pose) || mirror.supports().is_empty() {
        body.set_position(pose, false);
    }
    stop(body);
}

/// Whether a body is as near to `pose` as Rapier's contacts and joints keep one that rests.
pub(crate) fn is_near(body: &RigidBody, pose: Pose) -> bool {
    /// In m and in half radians.
    const NEAR: f32 = 5e-4;

    let half_angle = (pose.rotation.conjugate() * *body.rotation()).xyz().length();
    pose.translation.distance(body.translation()).max(half_angle) < NEAR
}

/// Stops a body, and ends its wait for sleep.
pub(crate) fn stop(body: &mut RigidBody) {
    body.set_linvel(Vector::ZERO, false);
    body.set_angvel(Vector::ZERO, false);
    let activation = body.activation_mut();
    if activation.normalized_linear_threshold >= 0.0 {
        activation.time_since_can_sleep = activation.time_until_sleep;
    }
}

/// Applies the last step's force to a proxy again in Rapier's next step, and returns the change of
/// velocity that it will cause.
///
/// Otherwise Rapier would see a loose ball of a few grams, and whatever lay on it would sink. A
/// user's body gets no warm start, since its forces are the user's to reset.
pub(crate) fn warm_start(proxy: &mut RigidBody, reaction: &Reaction, dt: f32) -> Vector {
    proxy.reset_forces(false);
    proxy.add_force(Vector::from(reaction.impulse()) / dt, false);
    Vector::from(reaction.impulse()) / proxy.mass()
}
