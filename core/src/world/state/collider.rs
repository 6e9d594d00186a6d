//! What the world keeps about a collider, and how that moves through a step.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::deformation::Deformation;
use super::rest::SleepState;
use crate::collider::{Motion, Part, even_mass, tensor};
use crate::convert::{from_scaled_axis, narrow, to_scaled_axis, widen, widen_rotation};
use crate::geometry::Geometry;
use crate::internal::RigidOutcome;
use crate::{Bounds, Collider, Element, Error, Reaction, SoftBodyId};

#[derive(Clone)]
pub(crate) struct ColliderState {
    pub collider: Collider,
    /// The pose of `collider`, as a matrix.
    pub pose: DAffine3,
    pub parts: Arc<[Part]>,
    /// `Some` once its mesh has been deformed.
    pub deformation: Option<Deformation>,
    /// The centre of mass and the inertia of 1 kg, from the shape. `Some` once it has been dynamic.
    pub even_mass: Option<(DVec3, DMat3)>,
    /// `Some` if it is dynamic.
    pub mass: Option<f64>,
    /// Whether it has ever moved, which keeps it out of the broad phase's static BVH.
    pub is_mobile: bool,
    /// Whether it has been added, or has jumped, since the last step began.
    pub is_placed: bool,
    /// Where the user wants it after the next step.
    pub target: Option<(DVec3, DQuat)>,
    /// Whether `target` was set for the running call of `step`, and so is for the end of the caller's time.
    pub is_target_new: bool,
    /// The sleep timers of a dynamic collider.
    pub rest: SleepState,
    /// While it sleeps, the soft bodies that it fell asleep with.
    pub bearers: Vec<SoftBodyId>,
    /// Its unconstrained motion in the step that was planned last.
    pub trajectory: Trajectory,
    /// Its mean velocity in the step that was started last, and how much that gained on the one before, unless it is dynamic.
    pub history: [[DVec3; 2]; 2],
    /// Whether the step that was started last may still correct it.
    pub is_stepping: bool,
    pub reaction: Option<Reaction>,
    /// The reaction that is not yet published, and the velocities that it gave.
    pub unreported: Option<(Reaction, [DVec3; 2])>,
}

/// How a collider would move through a step if it touched nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trajectory {
    pub duration: f64,
    /// The centre of mass, at the start.
    pub pivot: DVec3,
    pub rotation: DQuat,
    /// The linear and angular velocity.
    pub velocity: [DVec3; 2],
    pub acceleration: [DVec3; 2],
    /// How far a vertex of its mesh goes in the collider's frame, at most.
    pub deformation: f64,
}

impl Trajectory {
    /// The velocity of the point that is at `point` in the world when the step begins.
    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity[0] + self.velocity[1].cross(point - self.pivot)
    }

    fn velocity_after(&self, time: f64) -> [DVec3; 2] {
        [0, 1].map(|i| self.velocity[i] + self.acceleration[i] * time)
    }

    /// The translation, and the rotation as a scaled axis.
    fn path(&self) -> [DVec3; 2] {
        self.velocity_after(self.duration / 2.0).map(|mean| mean * self.duration)
    }

    /// The first velocity from which substeps of symplectic Euler, each of length `h`, follow it exactly.
    pub fn velocity_for_substeps(&self, h: f64) -> [DVec3; 2] {
        self.velocity_after(-h / 2.0)
    }

    /// Upper bounds on the translation (m) and the rotation (rad).
    fn extent(&self) -> [f64; 2] {
        let t = self.duration;
        [0, 1].map(|i| (self.velocity[i].length() + self.acceleration[i].length() * t) * t)
    }

    pub fn goes_anywhere(&self) -> bool {
        [self.velocity, self.acceleration] != [[DVec3::ZERO; 2]; 2] || self.deformation > 0.0
    }

    /// How the collider turns.
    pub fn turn(&self) -> DQuat {
        from_scaled_axis(self.path()[1])
    }

    /// Where the centre of mass is halfway between its start and its end.
    pub fn midway(&self) -> DVec3 {
        self.pivot + self.path()[0] / 2.0
    }

    /// Where the collider's point that starts at `point` ends.
    pub fn carry(&self, point: DVec3) -> DVec3 {
        let [shift, turn] = self.path();
        self.pivot + shift + from_scaled_axis(turn) * (point - self.pivot)
    }

    /// How far any point of the collider that starts in `region` goes, at most.
    pub fn travel(&self, region: Bounds) -> f64 {
        let [shift, angle] = self.extent();
        shift + angle.min(2.0) * region.furthest_from(self.pivot) + self.deformation
    }
}

impl ColliderState {
    /// Reuses as much of `old` as still fits.
    pub fn new(collider: Collider, old: Option<&Self>) -> Result<Self, Error> {
        let collider = collider.validated(Element::named("collider"))?;
        let looks = |collider: &Collider| (collider.shape().clone(), collider.scale());
        let alike = old.filter(|old| looks(&old.collider) == looks(&collider));
        let alike = alike.filter(|old| old.deformation.is_none() || collider.mass().is_none());
        let parts = match alike {
            Some(alike) => Arc::clone(&alike.parts),
            None => collider.parts()?.into(),
        };
        let mut known_mass = alike.and_then(|alike| alike.even_mass);
        if collider.mass().is_some() && known_mass.is_none() {
            if parts.iter().any(|part| part.leaf_shape.geometry == Geometry::Plane) {
                return Err(Element::named("collider").not_allowed("a plane cannot have a mass"));
            }
            known_mass = Some(even_mass(&parts));
        }
        let in_place = old.filter(|old| old.pose == collider.pose());
        let velocities =
            |collider: &Collider| [collider.linear_velocity(), collider.angular_velocity()];
        let unchanged = in_place.filter(|old| velocities(&old.collider) == velocities(&collider));
        Ok(Self {
            pose: collider.pose(),
            parts,
            deformation: alike.and_then(|alike| alike.deformation.clone()),
            even_mass: known_mass,
            mass: collider.mass().map(f64::from),
            is_mobile: old.is_some_and(|old| old.is_mobile || in_place.is_none())
                || collider.is_moving(),
            is_placed: old.is_some_and(|old| old.is_placed),
            target: in_place.and_then(|old| old.target).filter(|_| collider.mass().is_none()),
            is_target_new: in_place
                .or(alike.filter(|old| old.deformation.is_some()))
                .is_some_and(|old| old.is_target_new),
            rest: SleepState::default(),
            bearers: Vec::new(),
            trajectory: unchanged.map(|old| old.trajectory).unwrap_or_default(),
            history: old.map(|old| old.history).unwrap_or_default(),
            is_stepping: unchanged.is_some_and(|old| old.is_stepping),
            reaction: old.and_then(|old| old.reaction),
            unreported: old.and_then(|old| old.unreported),
            collider,
        })
    }

    /// The centre of mass, in the collider's frame.
    pub fn centre_of_mass(&self) -> DVec3 {
        let of_shape = self.mass.and(self.even_mass).map(|(centre, _)| centre);
        self.collider.motion.centre_of_mass.map(widen).or(of_shape).unwrap_or_default()
    }

    /// The inertia tensor along the world's axes, when it has `rotation`. Zero unless it is dynamic.
    pub fn inertia(&self, rotation: DQuat) -> DMat3 {
        let Some((mass, (_, per_kg))) = self.mass.zip(self.even_mass) else { return DMat3::ZERO };
        let axes = DMat3::from_quat(rotation);
        axes * self.collider.motion.inertia.map_or(per_kg * mass, tensor) * axes.transpose()
    }

    /// 1 along and about the axes that soft bodies can move it.
    pub fn free_axes(&self) -> [DVec3; 2] {
        let Motion { locked_translations, locked_rotations, .. } = self.collider.motion;
        let is_free = |is_locked: bool| f64::from(u8::from(self.mass.is_some() && !is_locked));
        [locked_translations, locked_rotations].map(|locks| locks.map(is_free).into())
    }

    /// Whether it moves in the planned step.
    pub fn is_moving(&self) -> bool {
        self.mass.is_some()
            || [self.trajectory.velocity, self.trajectory.acceleration] != [[DVec3::ZERO; 2]; 2]
    }

    /// The linear and angular velocity.
    pub fn velocity(&self) -> [DVec3; 2] {
        [self.collider.motion.linear_velocity, self.collider.motion.angular_velocity].map(widen)
    }

    /// The velocity of a local point at the end of the last step, for a collider that is not dynamic.
    pub fn velocity_at(&self, local: DVec3) -> DVec3 {
        let [linear, angular] = self.trajectory.velocity_after(self.trajectory.duration);
        linear + angular.cross(self.pose.transform_vector3(local - self.centre_of_mass()))
    }

    /// In how many steps it reaches its target, if the caller's time ends after `steps`.
    fn steps_to_target(&self, steps: f64) -> f64 {
        if self.is_target_new { steps } else { 1.0 }
    }

    /// Plans the trajectory, if the caller's time ends after `steps` steps.
    pub fn plan_step(&mut self, gravity: DVec3, duration: f64, steps: f64) {
        let (motion, rotation) = (&self.collider.motion, self.collider.rotation);
        let pivot = self.pose.transform_point3(self.centre_of_mass());
        let mut velocity = self.velocity();
        if let Some((position, target)) = self.target {
            let shift = position + target * self.centre_of_mass() - pivot;
            let path = [shift, to_scaled_axis(target * rotation.conjugate())];
            // Rounding would leave a trace of motion, which keeps bodies awake.
            let is_there = (position, target) == (self.collider.position, rotation);
            let time = duration * self.steps_to_target(steps);
            velocity = path.map(|path| if is_there { DVec3::ZERO } else { path / time });
        }
        let gained = motion.acceleration.map_or([gravity, DVec3::ZERO], |given| given.map(widen));
        let mut acceleration = [0, 1].map(|i| gained[i] * self.free_axes()[i]);
        for i in (0..2).filter(|_| self.mass.is_none() && duration > 0.0) {
            let change = steady_change(velocity[i], self.history.map(|it| it[i]));
            (velocity[i], acceleration[i]) = (velocity[i] - change / 2.0, change / duration);
        }
        if self
            .deformation
            .as_ref()
            .is_some_and(|it| it.reached != it.wanted || self.mesh_travel() > 0.0)
        {
            self.refit(self.steps_to_target(steps).recip() as f32, duration as f32);
        }
        let deformation = self.mesh_travel().into();
        self.trajectory =
            Trajectory { duration, pivot, rotation, velocity, acceleration, deformation };
    }

    /// Plans a step in which it stands still.
    pub fn hold(&mut self) {
        self.trajectory = Trajectory::default();
        self.refit(0.0, 1.0);
    }

    /// Fits a mesh that deforms to a step that goes `share` of the way to its targets.
    pub fn refit(&mut self, share: f32, duration: f32) {
        if let Some(deformation) = &self.deformation {
            self.parts = [deformation.part(&self.collider, &self.parts[0], share, duration)].into();
        }
    }

    fn mesh_travel(&self) -> f32 {
        self.parts.first().and_then(|part| part.deforming.as_ref()).map_or(0.0, |mesh| mesh.travel)
    }

    /// Moves the collider along its trajectory, once the backend has taken the plan.
    pub fn start_step(&mut self, steps: f64) {
        (self.is_stepping, self.is_placed) = (true, false);
        let mean = self.trajectory.velocity_after(self.trajectory.duration / 2.0);
        self.history = match self.mass {
            None => [mean, [0, 1].map(|i| mean[i] - self.history[0][i])],
            Some(_) => Default::default(),
        };
        if let Some((reaction, gained)) = &mut self.unreported {
            add(&mut reaction.translation, gained[0] * self.trajectory.duration);
            add(&mut reaction.rotation, gained[1] * self.trajectory.duration);
        }
        if self.rest.is_asleep {
            self.stay();
        } else if self.is_moving() {
            let [shift, turn] = self.trajectory.path();
            self.move_by(shift, from_scaled_axis(turn), [DVec3::ZERO; 2]);
        }
        let share = self.steps_to_target(steps).recip() as f32;
        if let Some(deformation) = self.deformation.as_mut().filter(|it| it.reached != it.wanted) {
            deformation.advance(share);
        }
        let arrives = self.steps_to_target(steps) == 1.0;
        if let Some((position, rotation)) = self.target.take_if(|_| arrives) {
            (self.collider.position, self.collider.rotation) = (position, rotation);
            self.pose = self.collider.pose();
        }
    }

    /// Replaces that motion by the solver's result.
    pub fn finalize_step(&mut self, outcome: &RigidOutcome) {
        let (moved, gained) = (outcome.moved.as_dvec3(), outcome.gained.map(|v| v.as_dvec3()));
        let turn = widen_rotation(outcome.turn).normalize();
        if !(self.is_stepping && (moved + gained[0] + gained[1]).is_finite() && turn.is_finite()) {
            return;
        }
        self.move_by(moved, turn, gained);
        let [free_shift, free_turn] = self.trajectory.path();
        let twist = to_scaled_axis(turn * from_scaled_axis(-free_turn));
        self.react([moved - free_shift, twist], gained);
        self.unreported.get_or_insert_default().0.pinch_normal = outcome.pinch_normal.into();
    }

    /// Carries the supports along to the end of the step, and drops those that no longer stand for a
    /// contact. A support cancels changes of velocity, so under a moving point it would do work.
    pub fn advance_supports(&mut self) {
        /// In m/s, along the normal.
        const MAX_SPEED: f64 = 0.01;
        /// In rad/s.
        const MAX_SPIN: f64 = 0.1;

        let has_moved = self.mass.is_some() && self.is_stepping && !self.rest.is_asleep;
        if !has_moved || self.collider.motion.supports.is_empty() {
            return;
        }
        let ([linear, angular], start) = (self.velocity(), self.trajectory.pivot);
        let shift = self.pose.transform_point3(self.centre_of_mass()) - start;
        self.collider.motion.supports.retain_mut(|support| {
            let point = widen(support.point);
            let speed = (linear + angular.cross(point - start)).dot(widen(support.normal));
            support.point = narrow(point + shift);
            let holds = speed.abs() <= MAX_SPEED && angular.length() <= MAX_SPIN;
            holds && widen(support.point).is_finite()
        });
    }

    /// Scales the velocities that soft bodies can change by `kept`, as a part of their reaction.
    pub fn slow_down(&mut self, kept: f64) {
        let (velocity, free_axes) = (self.velocity(), self.free_axes());
        let gained = [0, 1].map(|i| velocity[i] * free_axes[i] * (kept - 1.0));
        let motion = &mut self.collider.motion;
        [motion.linear_velocity, motion.angular_velocity] =
            [0, 1].map(|i| narrow(velocity[i] + gained[i]));
        if gained != [DVec3::ZERO; 2] {
            self.react([DVec3::ZERO; 2], gained);
        }
    }

    /// Reports the reaction that cancels the trajectory, so that another engine's body stays too.
    fn stay(&mut self) {
        let Trajectory { acceleration, duration, .. } = self.trajectory;
        if acceleration != [DVec3::ZERO; 2] {
            self.react(
                self.trajectory.path().map(|path| -path),
                acceleration.map(|a| a * -duration),
            );
            let pinch_normal = self.reaction.unwrap_or_default().pinch_normal;
            self.unreported.get_or_insert_default().0.pinch_normal = pinch_normal;
        }
    }

    /// Adds a translation, a rotation and their velocities to the reaction.
    fn react(&mut self, [shift, twist]: [DVec3; 2], gained: [DVec3; 2]) {
        let angular_impulse = self.inertia(self.collider.rotation) * gained[1];
        let (reaction, total) = self.unreported.get_or_insert_default();
        *total = [total[0] + gained[0], total[1] + gained[1]];
        add(&mut reaction.impulse, gained[0] * self.mass.unwrap_or(0.0));
        add(&mut reaction.angular_impulse, angular_impulse);
        add(&mut reaction.translation, shift);
        add(&mut reaction.rotation, twist);
    }

    fn move_by(&mut self, shift: DVec3, turn: DQuat, gained: [DVec3; 2]) {
        /// A runaway stops here, and stays finite.
        const FURTHEST: DVec3 = DVec3::splat(f32::MAX as f64);

        let Trajectory { duration, pivot, rotation, velocity, acceleration, .. } = self.trajectory;
        self.collider.rotation = (turn * rotation).normalize();
        let position = pivot + shift - self.collider.rotation * self.centre_of_mass();
        self.collider.position = position.clamp(-FURTHEST, FURTHEST);
        self.pose = self.collider.pose();
        if self.mass.is_some() {
            let [linear, angular] = [0, 1]
                .map(|i| velocity[i] + acceleration[i] * duration + gained[i])
                .map(|velocity| velocity.clamp(-FURTHEST, FURTHEST));
            self.collider.motion.linear_velocity = narrow(linear);
            self.collider.motion.angular_velocity = narrow(angular);
        }
    }
}

/// How much a kinematic collider's velocity changes within a step in which it has this `mean`.
///
/// If it jumped between steps instead, what rests on the collider would slip a little at each jump. As with a slope
/// limiter, only the part of the change that the step before also had counts, so a sudden start does not overshoot.
fn steady_change(mean: DVec3, [last_mean, last_change]: [DVec3; 2]) -> DVec3 {
    let change = mean - last_mean;
    let share = (change.dot(last_change) / change.length_squared()).min(1.0);
    let is_steady = mean != DVec3::ZERO && change.dot(last_change) > 0.0;
    if is_steady { change * share } else { DVec3::ZERO }
}

fn add(sum: &mut [f32; 3], term: DVec3) {
    *sum = narrow(widen(*sum) + term);
}

/// A collider that has come, gone or changed, as it was or is.
#[derive(Clone)]
pub(crate) struct WakeRegion {
    pub collider: Collider,
    pub parts: Arc<[Part]>,
}
