//! The law of a contact in a chain's solve: a plane with Coulomb friction, by an active set.
//!
//! A contact that was solved only after the chain could not hold a light vertex against a heavy load,
//! and its friction would not know of the tension. Here each Newton step takes a contact to be open,
//! stuck or sliding, and its solution corrects that guess.

use std::cell::Cell;

use glam::{Mat3A, Vec3A};
use pliant_core::internal::contact::{PINCH_STIFFNESS, SLOP};
use pliant_core::internal::{CONTACT_SOFTNESS, PRESLIDING, SLIP_GROWTH};

/// An obstacle's tangent plane under a chain's vertex or link. Forces are in kg m.
#[derive(Clone, Copy, Default)]
pub(super) struct ActivePlane {
    pub obstacle: u32,
    pub normal: Vec3A,
    /// The chain's point, before the solve. Forces act there, since a chain has no spin of its own.
    pub point: Vec3A,
    /// Where along the link it is, from 0 to 1. It is 0 for a vertex.
    pub share: f32,
    /// The gap along the normal and the slip across it, if the solve moved nothing.
    pub offset: Vec3A,
    /// The height of the chain's point along the normal that closes the gap.
    pub level: f32,
    /// The gap when the substep began.
    pub start_gap: f32,
    pub inv_mass: f32,
    /// The inverse mass matrix of the obstacle's point.
    pub mobility: Mat3A,
    /// What the obstacle feels of a unit of force. It is 0 unless the obstacle is dynamic.
    pub response: f32,
    pub friction: f32,
    /// How deep the chain's point was in the obstacle itself, with no rounding, when the substep began.
    pub overlap: f32,
    /// How much the gap has narrowed since.
    pub approach: f32,
    /// Whether it stands for two obstacles that pinch the chain, and the most friction that those give.
    pub is_pinched: bool,
    pub grip: f32,
    /// An open contact closes at this depth, in m.
    pub tolerance: f32,
    /// Whether the contact is taken to be closed.
    pub is_active: bool,
    /// Whether it stays closed even if it has to pull.
    pub is_glued: bool,
    /// The force on the chain in the current solution.
    pub solved: Vec3A,
    /// The best guess of that force.
    pub force: Vec3A,
    /// The slip that a sliding contact is expected to have. It is zero for one that sticks.
    pub slip: Vec3A,
}

/// An optional plane. A `Cell<Option<_>>` would be copied whole just to find it empty.
#[derive(Default)]
pub(super) struct PlaneCell {
    is_set: Cell<bool>,
    plane: Cell<ActivePlane>,
}

impl PlaneCell {
    pub fn is_set(&self) -> bool {
        self.is_set.get()
    }

    #[inline(always)]
    pub fn get(&self) -> Option<ActivePlane> {
        self.is_set().then(|| self.plane.get())
    }

    #[inline(always)]
    pub fn set(&self, plane: Option<ActivePlane>) {
        self.is_set.set(plane.is_some());
        plane.into_iter().for_each(|plane| self.plane.set(plane));
    }
}

/// What all contacts of a chain have in common in one Newton step.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// How many ways the mass of a dynamic obstacle is split (Tonge and others, 2012).
    pub split_count: f32,
    pub is_last: bool,
}

impl ActivePlane {
    /// Makes the first guess from `pull`, the force of the links on the point. It takes `slip` to
    /// be that of the last substep.
    pub fn begin(&mut self, pull: Vec3A) {
        let stopping = -(pull + self.offset / self.inv_mass);
        let load = stopping.dot(self.normal);
        self.is_active &= load > 0.0 || self.is_glued;
        if self.is_active {
            let drag = (stopping - self.normal * load).clamp_length_max(self.limit(load));
            self.guess(load, drag, self.slip, false);
        }
    }

    /// The one contact that stands for this and an `other` that opposes it, if they leave the chain no room.
    ///
    /// Each alone would push the chain into the other. Together they hold it where it is, and grip it with the
    /// force that stops them. The contact pass finds that force again, and applies it.
    pub fn pinch(self, other: Self, h: f32, is_projection: bool) -> Option<Self> {
        let mobility = |it: &Self| it.normal.dot(it.mobility * it.normal);
        let [a, b] =
            if mobility(&self) <= mobility(&other) { [self, other] } else { [other, self] };
        let (closing, both) = (a.approach + b.approach, mobility(&a) + mobility(&b));
        let (force, share) = match both > 0.0 {
            true => ((closing + (a.overlap + b.overlap).min(0.0)) / both, mobility(&a) / both),
            false => ((a.overlap + b.overlap) * PINCH_STIFFNESS * h * h / a.inv_mass, 0.5),
        };
        // The chain's point goes with the common motion of the two.
        let moved =
            |it: &Self| it.offset.reject_from_normalized(it.normal) - it.normal * it.approach;
        let offset = if is_projection { Vec3A::ZERO } else { moved(&a).lerp(moved(&b), share) };
        (a.start_gap + b.start_gap - closing < 2.0 * SLOP).then_some(Self {
            offset,
            level: a.normal.dot(a.point - offset),
            grip: (a.friction + b.friction) * force.max(0.0),
            friction: 0.0,
            is_pinched: true,
            is_active: true,
            is_glued: true,
            ..a
        })
    }

    pub fn is_dynamic(&self) -> bool {
        self.is_active && self.response > 0.0
    }

    /// The most friction under this normal force.
    fn limit(&self, load: f32) -> f32 {
        self.friction * load.abs() + self.grip
    }

    /// The compliance at which friction reaches `limit` after this much slip.
    fn tangential_compliance(&self, slip: f32, limit: f32) -> f32 {
        (slip.max(PRESLIDING) / limit)
            .min(1e9 * self.inv_mass)
            .max(CONTACT_SOFTNESS * self.inv_mass)
    }

    /// Takes the normal force `load` as the next guess, with the friction that follows from `drag` and `slip`.
    fn guess(&mut self, load: f32, drag: Vec3A, slip: Vec3A, must_stick: bool) {
        let limit = self.limit(load);
        let resistance = slip / self.tangential_compliance(0.0, limit);
        let trial = if must_stick { drag } else { drag - resistance };
        let trial = trial.reject_from_normalized(self.normal);
        // Below this, the direction of friction would be that of the normal force's rounding.
        let slides =
            !must_stick && limit > 1e-6 * load.abs() && trial.length_squared() > limit * limit;
        let direction = trial.normalize_or_zero();
        self.force = self.normal * load + direction * trial.length().min(limit);
        self.slip = direction * if slides { -slip.length().max(1e-3 * PRESLIDING) } else { 0.0 };
    }

    /// Returns the stiffness of the contact on a point of this `mobility`, and the gap and slip that
    /// the guessed force leaves if it does not move that point.
    pub fn linearize(&self, mobility: Mat3A, round: Round) -> (Mat3A, Vec3A) {
        let first = self.slip.normalize_or(self.normal.any_orthonormal_vector());
        let frame = Mat3A::from_cols(first, self.normal.cross(first), self.normal);
        let limit = self.limit(self.force.dot(self.normal));
        // Sliding friction is nearly constant along the slip, and turns with it. A step that nothing can
        // correct takes it to be viscous instead, so that it cannot push the chain backwards.
        let across = self.tangential_compliance(self.slip.length(), limit);
        let is_constant = self.slip != Vec3A::ZERO && !round.is_last;
        let along = if is_constant { across * SLIP_GROWTH } else { across };
        let compliance = Vec3A::new(along, across, CONTACT_SOFTNESS * self.inv_mass);
        let (obstacle, scale) = (self.mobility * round.split_count, self.inv_mass.recip());
        let mobility = frame.transpose() * (mobility + obstacle) * frame;
        let mut inverse = ((mobility + Mat3A::from_diagonal(compliance.into())) * scale)
            .inverse_or_zero()
            * scale;
        if is_constant {
            // Friction follows the normal force within the step, by the Sherman-Morrison formula. Lagged, it
            // would diverge over several turns. The floor is for a contact that locks itself.
            let drag = Vec3A::X * -self.friction;
            let added = drag - inverse * (mobility * drag);
            let (gain, load) = (added / (1.0 - added.z).max(0.2), inverse.row(2));
            inverse += Mat3A::from_cols(gain * load.x, gain * load.y, gain * load.z);
        }
        let stiffness = frame * inverse * frame.transpose();
        (stiffness, self.offset - self.slip + obstacle * self.force)
    }

    /// Takes a solution, in which the contact has this `force` and its point this `shift`, as the next
    /// guess. Returns whether the last guess was as good as exact.
    pub fn improve(&mut self, force: Vec3A, shift: Vec3A, round: Round) -> bool {
        let old = *self;
        let offset = self.offset + shift + self.mobility * force * round.split_count;
        let (gap, load) = (offset.dot(self.normal), force.dot(self.normal));
        let slip = offset - self.normal * gap;
        self.solved = force;
        self.is_active =
            if old.is_active { load >= 0.0 || self.is_glued } else { gap < -self.tolerance };
        if !self.is_active {
            self.force = Vec3A::ZERO;
            return !old.is_active;
        }
        let drag = old.force.reject_from_normalized(self.normal);
        // A slip that has changed its sign has gone through rest.
        self.guess(load, drag, slip, old.is_active && slip.dot(old.slip) < 0.0);
        let limit = self.limit(load);
        let guess = self.force.reject_from_normalized(self.normal);
        let change = guess.distance(if self.slip == Vec3A::ZERO {
            drag
        } else {
            force - self.normal * load
        });
        let has_stopped = limit > 0.0 && slip.dot(old.slip) < -PRESLIDING * old.slip.length();
        gap.abs() <= self.tolerance.max(PRESLIDING)
            && old.is_active
            && !has_stopped
            && change <= 0.03 * limit + 1e-5 * load.abs()
    }
}
