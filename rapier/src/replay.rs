//! The step that Rapier has just taken with a body, in a form that Pliant can replay.

use pliant_core::{Collider, Error, Reaction};
use rapier3d::math::Rotation;
use rapier3d::prelude::{IntegrationParameters, Pose, RigidBody, Vector};

use crate::range;

/// A body between two steps. Pairs are linear and angular.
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

    fn moved(self, [shift, turn]: [Vector; 2]) -> Self {
        let rotation = (Rotation::from_scaled_axis(turn) * self.rotation).normalize();
        Self { centre: self.centre + shift, rotation, ..self }
    }

    /// The reverse of `moved`.
    fn path_to(&self, end: &Self) -> [Vector; 2] {
        let turn = end.rotation * self.rotation.conjugate();
        // Unlike `to_scaled_axis`, this keeps the smallest angles.
        let angle = 2.0 * turn.xyz().length().atan2(turn.w.abs());
        [end.centre - self.centre, turn.xyz().normalize_or_zero() * angle.copysign(turn.w)]
    }
}

/// A start and a steady acceleration that end where Rapier's body is, and as fast.
#[derive(Clone, Copy)]
pub(crate) struct Trajectory {
    pub start: State,
    pub acceleration: [Vector; 2],
    /// How far Rapier's substeps have gone beyond the parabola of that.
    lead: [Vector; 2],
    /// The velocity that Rapier's step had, and this has not.
    lent: [Vector; 2],
}

impl Trajectory {
    /// `before` is the state after the last coupled step, if the body was mirrored then.
    pub fn new(
        before: Option<State>,
        body: &RigidBody,
        parameters: &IntegrationParameters,
    ) -> Self {
        /// A path this far off the parabola had a blow in it, in m and radians.
        const SMOOTH: f32 = 5e-4;
        /// One this much longer than the velocities explain was a teleport.
        const JUMP: f32 = 0.1;

        let (end, dt) = (State::of(body), parameters.dt);
        let coasting = Self {
            start: end.moved(end.velocity.map(|velocity| velocity * -dt)),
            acceleration: [Vector::ZERO; 2],
            lead: [Vector::ZERO; 2],
            lent: [Vector::ZERO; 2],
        };
        let Some(start) = before else { return coasting };
        let (path, mut replay) = (start.path_to(&end), Self { start, ..coasting });
        for (i, path) in path.into_iter().enumerate() {
            let (from, to) = (start.velocity[i], end.velocity[i]);
            if path.length() > (from.length() + to.length()) * dt + JUMP {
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

    /// Takes out velocities that Rapier's step gave: that of a [loan](lend), since Pliant's step finds the true
    /// one, or what a body was spared by its sleep.
    pub fn without(mut self, lent: [Vector; 2], dt: f32) -> Self {
        for (i, lent) in lent.into_iter().enumerate() {
            self.acceleration[i] -= lent / dt;
            self.lead[i] += lent * (dt / 2.0);
        }
        Self { lent, ..self }
    }

    /// Whether it differs from Rapier's step, even if soft bodies add nothing.
    pub fn is_amended(&self) -> bool {
        self.lent != [Vector::ZERO; 2]
    }

    /// Gives the body what soft bodies added to the flight.
    pub fn correct(&self, body: &mut RigidBody, reaction: &Reaction) -> Result<(), Error> {
        /// A smaller change leaves a body asleep, in m/s and rad/s.
        const NOTICED: f32 = 1e-3;

        let mass = body.mass_properties();
        let gains = [
            mass.effective_inv_mass * Vector::from(reaction.impulse()),
            mass.effective_world_inv_inertia * Vector::from(reaction.angular_impulse()),
        ];
        let is_noticed = self.is_amended() || gains.iter().any(|gain| gain.length() > NOTICED);
        if body.is_sleeping() && !is_noticed {
            return Ok(());
        }
        let shift = [
            Vector::from(reaction.translation()) - self.lead[0],
            Vector::from(reaction.rotation_vector()) - self.lead[1],
        ];
        gains
            .iter()
            .try_for_each(|gain| range::check("a body's change of velocity", gain.as_ref()))?;
        shift
            .iter()
            .try_for_each(|shift| range::check("a body's change of pose", shift.as_ref()))?;
        body.set_position(State::of(body).moved(shift).pose(body), is_noticed);
        body.set_linvel(body.linvel() + gains[0] - self.lent[0], is_noticed);
        body.set_angvel(body.angvel() + gains[1] - self.lent[1], is_noticed);
        Ok(())
    }
}

/// Stops a body where its mirror sleeps, and lets Rapier put it to sleep as soon as its island allows.
pub(crate) fn rest(body: &mut RigidBody, mirror: &Collider) {
    /// The ground may hold a body this far from its mirror, in m and in half radians.
    const NEAR: f32 = 5e-4;

    if body.is_sleeping() {
        return;
    }
    let pose = Pose::from_parts(mirror.position().into(), Rotation::from_array(mirror.rotation()));
    let turn = (pose.rotation.conjugate() * *body.rotation()).xyz().length();
    let is_near = pose.translation.distance(body.translation()).max(turn) < NEAR;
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

/// Gives a proxy the force of the last step again in Rapier's next, and returns the velocity of that.
///
/// Otherwise Rapier would see a loose ball of a few grams, and whatever lay on it would sink. A
/// user's body gets no loan, since its forces are the user's to reset.
pub(crate) fn lend(proxy: &mut RigidBody, reaction: &Reaction, dt: f32) -> Vector {
    proxy.reset_forces(false);
    proxy.add_force(Vector::from(reaction.impulse()) / dt, false);
    Vector::from(reaction.impulse()) / proxy.mass()
}
