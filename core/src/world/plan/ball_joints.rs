//! Lists an island's solver bodies, the ball joints of its attachments and the pins that follow them.

use glam::{DVec3, Vec3};

use crate::attachment::Anchor;
use crate::backend::BodySlot;
use crate::convert::{narrow, widen};
use crate::internal::{BallJoint, BallJointEnd, Coupling, Rigid, SupportPoint};
use crate::internal::{LoadCell, LoadCellPin, LoadCellTether};
use crate::world::state::{Arena, AttachmentState, Body, ColliderState, Trajectory};
use crate::{AttachmentTarget, BodyPoint, ConstraintKind, SoftBodyId, Support};

/// A joint's effective mass is at most this many times its collider's, or f32 would lose the collider's.
const MAX_MASS_RATIO: f32 = 1_000.0;

pub(super) const NONE: u32 = u32::MAX;

/// A pin with a load cell weighs as much as this many mean vertices. A lighter pin would yield more, and
/// f32 would round off the displacement of a heavier one.
const LOAD_CELL_MASS: f32 = 8.0;

/// The most tethers that one joint sums up, since a GPU gives each joint one thread.
const MAX_TETHERS: usize = 64;

/// The island that is being listed.
pub(super) struct Island<'a> {
    pub first_rigid: usize,
    pub substeps: u32,
    pub iterations: u32,
    pub h: f32,
    /// Whether all colliders stand still.
    pub is_custom_update: bool,
    pub marks: &'a mut [u32],
    pub colliders: &'a Arena<ColliderState>,
    pub coupling: &'a mut Coupling,
}

impl Island<'_> {
    /// The index of the island's solver body for a collider, which is added on first use. `None` if static.
    pub fn rigid(&mut self, collider: u32) -> Option<u32> {
        let is_moving = |state: &&ColliderState| state.is_moving() && !self.is_custom_update;
        let state = self.colliders.at(collider).filter(is_moving)?;
        let (mark, Coupling { rigids, support_points, .. }) =
            (&mut self.marks[collider as usize], &mut *self.coupling);
        if *mark == NONE || (*mark as usize) < self.first_rigid {
            *mark = rigids.len() as u32;
            let (trajectory, first) = (&state.trajectory, support_points.len());
            for &Support { point, normal, friction, load, drag } in &state.collider.motion.supports
            {
                let lever = (widen(point) - trajectory.pivot).as_vec3();
                support_points.push(SupportPoint {
                    lever,
                    normal: normal.into(),
                    friction,
                    load,
                    drag: drag.into(),
                });
            }
            let velocity = match state.mass {
                Some(_) => trajectory.velocity,
                None => trajectory.velocity_for_substeps(self.h.into()),
            };
            rigids.push(Rigid {
                collider,
                condensed_joints: 0,
                substeps: self.substeps,
                h: self.h,
                velocity: velocity.map(|vector| vector.as_vec3()),
                acceleration: trajectory.acceleration.map(|vector| vector.as_vec3()),
                mass: state.collider.mass().unwrap_or(0.0),
                inertia: state.inertia(trajectory.rotation).as_mat3(),
                free_axes: state.free_axes().map(|vector| vector.as_vec3()),
                support_points: first..support_points.len(),
                is_linear: true,
            });
        }
        Some(*mark)
    }

    pub fn add_ball_joint(
        &mut self,
        attachment: u32,
        state: &AttachmentState,
        index: usize,
        bodies: &mut Arena<Body>,
    ) {
        let (settings, colliders) = (&state.settings, self.colliders);
        let (joint, [gap, next_gap]) = (&state.joined.joints[index], state.gap.errors(index));
        let Some(first) = attached_end(bodies, settings.body, joint.point, 1.0) else { return };
        let (mut second, mut collider, mut anchor) = (None, None, DVec3::ZERO);
        match (settings.target, joint.anchor) {
            (AttachmentTarget::SoftBody(other), Anchor::Soft(point)) => {
                let Some(end) = attached_end(bodies, other, point, -1.0) else { return };
                second = Some(end);
            }
            (AttachmentTarget::Collider(id), Anchor::Rigid(local)) => {
                let Some(state) = colliders.get(id.0) else { return };
                (collider, anchor) =
                    (Some((id.0.index, state)), state.pose.transform_point3(local));
            }
            (_, Anchor::Rigid(place)) => anchor = place,
            (_, Anchor::Soft(_)) => return,
        }
        let Some(body) = bodies.get_mut(settings.body.0) else { return };
        let inv_mass = first.inv_mass + second.map_or(0.0, |end| end.inv_mass);
        let collider_mass = collider.and_then(|(_, state)| state.collider.mass());
        let collider_mass = collider_mass.filter(|_| !self.is_custom_update);
        let holds = collider_mass.is_none() && second.is_none() && joint.length == 0.0;
        let held = body.shared.0.carried(joint.point).as_vertex().filter(|_| holds);
        if inv_mass == 0.0 && collider_mass.is_none() {
            let Some(pin) = held else { return };
            let trajectory = collider.map(|(_, state)| &state.trajectory);
            return self.hold_pin(attachment, (body, pin, first), (anchor, trajectory), next_gap);
        }

        let rigid = collider.and_then(|(index, _)| self.rigid(index));
        if let Some(rigid) = rigid {
            self.coupling.rigids[rigid as usize].is_linear &= body.parameters.linear_attachments;
        }
        let pivot = collider
            .filter(|_| rigid.is_some())
            .map_or(anchor, |(_, state)| state.trajectory.pivot);
        let alpha_tilde = (settings.compliance / self.h / self.h).min(f32::MAX);
        let is_hard = settings.compliance == 0.0;
        let max_mass = collider_mass.map_or(f32::MAX, |mass| mass * MAX_MASS_RATIO);
        self.coupling.ball_joints.push(BallJoint {
            attachment,
            ends: [Some(first), second],
            rigid,
            pivot,
            lever: (anchor - pivot).as_vec3(),
            gap,
            closing: state.gap.rate(index) * self.h,
            load_cell: None,
            length: joint.length,
            alpha_tilde,
            mass: (inv_mass + alpha_tilde).recip().min(max_mass),
            substeps: self.substeps,
            iterations: self.iterations,
            projections: if is_hard { body.parameters.projection_iterations } else { 0 },
            is_pin: held.is_some() && is_hard,
        });
    }

    /// Makes a pin follow an anchor that starts the step at `anchor`, to end `gap` away from it. Adds the
    /// load cell that measures the force on the pin.
    pub fn hold_pin(
        &mut self,
        attachment: u32,
        (body, pin, end): (&mut Body, u32, BallJointEnd),
        (anchor, trajectory): (DVec3, Option<&Trajectory>),
        gap: Vec3,
    ) {
        let target = trajectory.map_or(anchor, |trajectory| trajectory.carry(anchor));
        body.pin_targets.set(pin, narrow(target + gap.as_dvec3()));
        let (inv_mass, h) = (body.mean_inv_mass() / LOAD_CELL_MASS, f64::from(self.h));
        let bends = trajectory.map_or([DVec3::ZERO; 2], |trajectory| {
            let spin = trajectory.velocity[1];
            let inwards = spin.cross(spin.cross(anchor.midpoint(target) - trajectory.midway()));
            [inwards * (h * (h - trajectory.duration) / 2.0), inwards * (h * h)]
        });
        let (slot, bends) = (body.slot(pin), bends.map(|bend| bend.as_vec3()));
        self.coupling.pins.push(LoadCellPin { body: end.body, slot, inv_mass, bends });

        let (first, h) = (self.coupling.tethers.len(), self.h);
        for (slot, max_length, compliance) in body.tethers_from(pin) {
            let alpha_tilde = (compliance / h / h).min(f32::MAX);
            self.coupling.tethers.push(LoadCellTether { slot, max_length, alpha_tilde });
        }
        let last = self.coupling.tethers.len();
        for first in (first..last.max(first + 1)).step_by(MAX_TETHERS) {
            let tethers = first..last.min(first + MAX_TETHERS);
            self.coupling.ball_joints.push(BallJoint {
                attachment,
                ends: [Some(end), None],
                rigid: None,
                pivot: anchor,
                lever: Vec3::ZERO,
                gap: Vec3::ZERO,
                closing: Vec3::ZERO,
                load_cell: Some(LoadCell { slot, inv_mass, tethers }),
                length: 0.0,
                alpha_tilde: 0.0,
                mass: 0.0,
                substeps: self.substeps,
                iterations: self.iterations,
                projections: 0,
                is_pin: false,
            });
        }
    }
}

fn attached_end(
    bodies: &Arena<Body>,
    id: SoftBodyId,
    point: BodyPoint,
    sign: f32,
) -> Option<BallJointEnd> {
    let body = bodies.get(id.0)?;
    let share = |vertex| body.attached.shares.get(&vertex).copied().unwrap_or(1.0);
    Some(joint_end((id.0.index, body), body.shared.0.carried(point), sign, share))
}

/// Joints are solved by Jacobi iteration, so each gets only its share of a vertex's mass (Tonge,
/// Benevolenski and Voroshilov, "Mass splitting for jitter-free parallel rigid body simulation", 2012).
pub(super) fn joint_end(
    (index, body): (u32, &Body),
    point: BodyPoint,
    sign: f32,
    share: impl Fn(u32) -> f32,
) -> BallJointEnd {
    let inv_mass =
        point.weights().map(|(v, weight)| weight.abs() * share(v) * body.inv_mass(v)).sum();
    let (slots, weights) = (point.vertices.map(|v| body.slot(v)), point.weights.map(|w| w * sign));
    BallJointEnd { body: BodySlot(index), slots, weights, inv_mass }
}

impl Body {
    /// The slot, the maximum length and the compliance of each tether that hangs from a vertex.
    fn tethers_from(&mut self, anchor: u32) -> impl Iterator<Item = (u32, f32, f32)> {
        let tethers = self.shared.constraints(ConstraintKind::Tether);
        let slots = &self.shared.0.schedule.slot_of_vertex;
        let sorted = self.attached.tethers.get_or_insert_with(|| {
            let mut all = Vec::from_iter(tethers.iter().map(|tether| {
                let slot = slots[tether.vertices()[1] as usize];
                (tether.vertices()[0], (slot, tether.rest_value(), tether.compliance()))
            }));
            all.sort_by_key(|tether| tether.0);
            all
        });
        let rest = sorted[sorted.partition_point(|tether| tether.0 < anchor)..].iter();
        rest.take_while(move |tether| tether.0 == anchor).map(|tether| tether.1)
    }
}
