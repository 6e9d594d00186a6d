//! Fits a trajectory to the step that Rapier has just taken with a body, for Pliant to replay.

use pliant_core::{Collider, Error, Reaction};
use rapier3d::math::Rotation;
use rapier3d::prelude::{IntegrationParameters, Pose, RigidBody, Vector};

use crate::range;

/// A rigid body's state between two steps. Each pair of vectors is linear, then angular.
#[derive(Clone, Copy)]
pub(crate) struct State {
    /// The centre of mass.
    pub centre: Vector,
    rotation: Rotation,
    pub velocity: [Vector; 2],
}

impl State {
    pub fn of(body: &RigidBody) -> Self {
        let centre = *body.position() * body.local_center_of_mass();
        Self { centre, rotation: *body.rotation(), velocity: [body.linvel(), body.angvel()] }
    }

    pub fn pose(&self, body: &RigidBody) -> Pose {
        Pose::from_parts(self.centre - self.rotation * body.local_center_of_mass(), self.rotation)
    }

    fn moved(self, [translation, scaled_axis]: [Vector; 2]) -> Self {
        let rotation = (Rotation::from_scaled_axis(scaled_axis) * self.rotation).normalize();
        Self { centre: self.centre + translation, rotation, ..self }
    }

    /// The translation and rotation vector from `self` to `end`: the inverse of `moved`.
    fn path_to(&self, end: &Self) -> [Vector; 2] {
        let delta = end.rotation * self.rotation.conjugate();
        // Unlike `to_scaled_axis`, this keeps the smallest angles.
        let angle = 2.0 * delta.xyz().length().atan2(delta.w.abs());
        [end.centre - self.centre, delta.xyz().normalize_or_zero() * angle.copysign(delta.w)]
    }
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
    pub fn new(
        before: Option<State>,
        body: &RigidBody,
        parameters: &IntegrationParameters,
    ) -> Self {
        /// A path this far off the parabola (m, rad) includes an impact.
        const SMOOTH: f32 = 5e-4;
        /// A path this much longer (m, rad) than the velocities explain is a teleport.
        const TELEPORT: f32 = 0.1;

        let (end, dt) = (State::of(body), parameters.dt);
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
            if !body.is_dynamic() {
                replay.start.velocity[i] = path / dt;
                continue;
            }
            replay.lead[i] =
                (to - from) * (dt / (2 * parameters.num_solver_iterations.max(1)) as f32);
            let miss = path - replay.lead[i] - (from + to) * (dt / 2.0);
            replay.start.velocity[i] +=
                if miss.length() > SMOOTH { miss * (2.0 / dt) } else { Vector::ZERO };
            replay.acceleration[i] = (to - replay.start.velocity[i]) / dt;
        }
        replay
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

    /// Whether the trajectory differs from Rapier's step, even if soft bodies add nothing.
    pub fn is_amended(&self) -> bool {
        self.excess != [Vector::ZERO; 2]
    }

    /// Applies to `body` the impulses and the pose change that soft bodies added to the trajectory.
    pub fn correct(&self, body: &mut RigidBody, reaction: &Reaction) -> Result<(), Error> {
        /// A smaller change leaves a body asleep, in m/s and rad/s.
        const WAKE_SPEED: f32 = 1e-3;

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

/// Stops a body where its mirror sleeps, and lets Rapier put it to sleep as soon as its island allows.
pub(crate) fn put_to_sleep(body: &mut RigidBody, mirror: &Collider) {
    /// The ground may hold a body this far from its mirror, in m and in half radians.
    const NEAR: f32 = 5e-4;

    if body.is_sleeping() {
        return;
    }
    let pose = Pose::from_parts(mirror.position().into(), Rotation::from_array(mirror.rotation()));
    let half_angle = (pose.rotation.conjugate() * *body.rotation()).xyz().length();
    let is_near = pose.translation.distance(body.translation()).max(half_angle) < NEAR;
    // Rapier wakes a body that is placed while it touches something.
    if !is_near || mirror.supports().is_empty() {
        body.set_position(pose, false);
    }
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
