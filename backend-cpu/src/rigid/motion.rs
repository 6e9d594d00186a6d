//! A kinematic or dynamic collider on its way through a step.

use glam::{Mat3, Quat, Vec3};
use parking_lot::RwLock;
use pliant_core::internal::contact::PINCHES;
use pliant_core::internal::{Obstacle, Rigid, RigidOutcome, SupportPoint};

use super::mobility::{AddedMass, Mobility, Spatial};
use super::pinch::PinchSums;

/// A rigid body's translation and rotation since the step began.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pose {
    pub moved: Vec3,
    pub turn: Mat3,
}

/// The impulses of contacts on a rigid body, solved as if it stood still.
#[derive(Clone, Copy, Default)]
pub(crate) struct Push {
    /// The normal wrenches for positions, in kg m, and for velocities, and then that of friction, in N s.
    pub wrenches: [Spatial; 3],
    /// How fast each takes energy out of the vertices, as it is scaled up from zero.
    pub work: [f32; 3],
    /// The summed sizes of the friction impulses, and of their limits.
    pub friction: [f32; 2],
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Motion {
    /// The pose when the substep began.
    before: Pose,
    pub now: Pose,
    /// `now.turn` as a quaternion's axis and real parts.
    versor: (Vec3, f32),
    pub(super) velocity: Spatial,
    /// The part of `velocity` that is from soft bodies.
    gained: Spatial,
    is_disturbed: bool,
    pub(super) push: Push,
    /// The share of each of the last pass's three wrenches that it took, and its pose before that.
    pub shares: [f32; 3],
    seen: Pose,
    pub(super) is_pinching: bool,
    pub(super) pinches: [PinchSums; PINCHES],
    /// Each pinch's key, and the normal impulse and the friction that it has had from each vertex there.
    pub pinch_impulses: [(u32, f32, Vec3); PINCHES],
    pub(super) pinch_normal: Vec3,
    // The ball joints' working state.
    pub(super) added_mass: Option<AddedMass>,
    pub(super) mobility: Mobility,
    pub(super) joint_response: Spatial,
}

impl Push {
    /// False for the push of a body that is blowing up, which would take others with it.
    pub fn is_sane(&self) -> bool {
        const LARGEST: f32 = 7e13;
        let size: f32 =
            self.wrenches.as_flattened().iter().map(|part| part.abs().element_sum()).sum();
        size + self.work.iter().sum::<f32>() < LARGEST
    }

    pub fn add(&mut self, other: &Self) {
        self.friction = [0, 1].map(|i| self.friction[i] + other.friction[i]);
        for i in 0..3 {
            self.wrenches[i] = sum(self.wrenches[i], other.wrenches[i]);
            self.work[i] += other.work[i];
        }
    }
}

pub(super) fn sum(a: Spatial, b: Spatial) -> Spatial {
    [a[0] + b[0], a[1] + b[1]]
}

pub(super) fn scaled(screw: Spatial, scale: f32) -> Spatial {
    screw.map(|part| part * scale)
}

impl Motion {
    pub fn new(rigid: &Rigid) -> Self {
        Self { versor: (Vec3::ZERO, 1.0), velocity: rigid.velocity, ..Self::default() }
    }

    pub fn begin_substep(&mut self, rigid: &Rigid) {
        self.before = self.now;
        self.velocity = sum(self.velocity, scaled(rigid.acceleration, rigid.h));
        self.displace(scaled(self.velocity, rigid.h));
    }

    fn displace(&mut self, [shift, turn]: Spatial) {
        // The series of tan(angle / 2) needs no `libm`, and is exact in f32 up to 0.3 rad.
        let squared = turn.length_squared() / 4.0;
        let axis = turn * (0.5 * (1.0 + squared * (1.0 / 3.0 + squared * (2.0 / 15.0))));
        let (old, real) = self.versor;
        let (new, real) = (old + axis * real + axis.cross(old), real - axis.dot(old));
        let scale = (new.length_squared() + real * real).sqrt().recip();
        self.versor = (new * scale, real * scale);
        self.now = Pose { moved: self.now.moved + shift, turn: Mat3::from_quat(self.quaternion()) };
    }

    fn quaternion(&self) -> Quat {
        Quat::from_vec4(self.versor.0.extend(self.versor.1))
    }

    /// Takes a move and a change of velocity from soft bodies.
    pub(super) fn disturb(&mut self, shift: Spatial, kick: Spatial) {
        self.displace(shift);
        (self.velocity, self.gained) = (sum(self.velocity, kick), sum(self.gained, kick));
        self.is_disturbed = true;
    }

    /// Takes a move as if it had been made before the substep.
    pub(super) fn teleport(&mut self, shift: Spatial) {
        let old = self.now;
        self.disturb(shift, [Vec3::ZERO; 2]);
        let turn = self.now.turn * old.turn.transpose() * self.before.turn;
        self.before = Pose { moved: self.before.moved + shift[0], turn };
    }

    /// Applies the contact impulses of a pass.
    ///
    /// Each contact was solved as if the rigid body's mass were infinite, so together they would overshoot
    /// a light one. Scaling all by `s` changes the energy by `s² (work + recoil) / 2 - s work`, which is least
    /// at `work / (work + recoil)`. That keeps momentum. Friction comes last, and stays within its summed limit.
    pub(super) fn apply_impulses(&mut self, rigid: &Rigid, support_points: &[SupportPoint]) {
        let Push { wrenches, work, friction: [friction, limit] } = std::mem::take(&mut self.push);
        (self.shares, self.seen) = ([1.0; 3], self.now);
        if wrenches == [[Vec3::ZERO; 2]; 3] {
            return;
        }
        let (mobility, h) = (Mobility::new(rigid, self.now.turn, AddedMass::NONE), rigid.h);
        let respond = |wrench, per_newton| mobility.respond(wrench, support_points, per_newton);
        let power = |a: Spatial, b: Spatial| a[0].dot(b[0]) + a[1].dot(b[1]);
        for (i, per_newton) in [h * h, h].into_iter().enumerate() {
            let recoil = power(respond(wrenches[i], per_newton), wrenches[i]);
            self.shares[i] = if recoil > 0.0 { work[i] / (work[i] + recoil) } else { 1.0 };
        }
        let normal = scaled(wrenches[1], self.shares[1]);
        if friction > 0.0 {
            let before = power(respond(normal, h), wrenches[2]);
            let recoil =
                (power(respond(sum(normal, wrenches[2]), h), wrenches[2]) - before).max(0.0);
            let best = (work[2] - before) / (work[2] + recoil).max(1e-30);
            self.shares[2] = best.min(self.shares[1] * limit / friction).clamp(0.0, 1.0);
        }
        let friction = scaled(wrenches[2], self.shares[2]);
        let shift = respond(sum(scaled(wrenches[0], self.shares[0]), scaled(friction, h)), h * h);
        self.disturb(shift, respond(sum(normal, friction), h));
    }

    /// How far the last pass has moved the point at `lever`.
    pub fn correction_at(&self, lever: Vec3) -> Vec3 {
        let seen = if self.is_disturbed { self.seen } else { self.now };
        self.now.moved - seen.moved + self.now.turn * (seen.turn.transpose() * lever) - lever
    }

    pub fn outcome(&self) -> Option<RigidOutcome> {
        let (moved, turn) = (self.now.moved, self.quaternion().to_array());
        self.is_disturbed.then_some(RigidOutcome {
            moved,
            turn,
            gained: self.gained,
            pinch_normal: self.pinch_normal,
        })
    }
}

/// Where an obstacle is.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub centre: Vec3,
    pub axes: Mat3,
}

impl Frame {
    #[inline(always)]
    pub fn local(&self, point: Vec3) -> Vec3 {
        self.axes.mul_transpose_vec3(point - self.centre)
    }

    #[inline]
    pub fn world(&self, local: Vec3) -> Vec3 {
        self.centre + self.axes * local
    }
}

/// An obstacle in one substep.
pub(crate) struct Placed {
    /// The frames before the substep and now.
    pub frames: [Frame; 2],
    pub pivot: Vec3,
    velocity: Spatial,
}

impl Placed {
    pub fn new(obstacle: &Obstacle, motions: &[RwLock<Motion>]) -> Self {
        let Obstacle { centre, axes, pivot, .. } = *obstacle;
        let Some(motion) = obstacle.rigid.map(|rigid| motions[rigid as usize].read()) else {
            return Self { frames: [Frame { centre, axes }; 2], pivot, velocity: [Vec3::ZERO; 2] };
        };
        let frame = |Pose { moved, turn }| Frame {
            centre: pivot + moved + turn * (centre - pivot),
            axes: turn * axes,
        };
        Self {
            frames: [motion.before, motion.now].map(frame),
            pivot: pivot + motion.now.moved,
            velocity: motion.velocity,
        }
    }

    /// Takes a point of the obstacle to where it was before the substep.
    pub fn back(&self) -> Frame {
        let [before, now] = self.frames;
        Frame {
            centre: before.world(now.local(Vec3::ZERO)),
            axes: before.axes * now.axes.transpose(),
        }
    }

    /// The surface velocity along the chord that the point has come in a substep of length `h`.
    /// With the tangent, a vertex that sticks to a turntable would drift outwards.
    #[inline]
    pub fn velocity_at(&self, point: Vec3, h: f32) -> Vec3 {
        let [linear, spin] = self.velocity;
        let tangent = spin.cross(point - self.pivot);
        linear + tangent - spin.cross(tangent) * (0.5 * h)
    }
}
