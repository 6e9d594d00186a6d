//! Lists an island's moving colliders, the joints of its attachments and the pins that follow those.

use glam::{DVec3, Vec3};

use crate::attachment::Anchor;
use crate::backend::BodySlot;
use crate::convert::{narrow, widen};
use crate::internal::{
    BallJoint, BallJointEnd, Coupling, LoadCell, LoadCellPin, LoadCellTether, Rigid, SupportPoint,
};
use crate::world::state::{Arena, AttachmentState, Body, ColliderState, Trajectory};
use crate::{AttachmentTarget, BodyPoint, ConstraintKind, SoftBodyId};

/// A tie counts for at most this many times its collider's mass, or f32 would lose the collider's own.
const HEAVIEST_BALL_JOINT: f32 = 1_000.0;

pub(super) const NONE: u32 = u32::MAX;

/// A gauged pin weighs as much as this many mean vertices. A lighter one gives more, and f32 would round
/// off the moves of a heavier one.
const LOAD_CELL_MASS: f32 = 8.0;

/// The most tethers that one tie sums up, since a GPU gives each tie one thread.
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
    /// The island's rigid for a collider, if that moves.
    pub fn rigid(&mut self, collider: u32) -> Option<u32> {
        let state = self
            .colliders
            .at(collider)
            .filter(|state| state.is_moving() && !self.is_custom_update)?;
        let (mark, Coupling { rigids, support_points, .. }) =
            (&mut self.marks[collider as usize], &mut *self.coupling);
        if *mark == NONE || (*mark as usize) < self.first_rigid {
            *mark = rigids.len() as u32;
            let (flight, first_support_point) = (&state.flight, support_points.len());
            support_points.extend(state.collider.motion.supports.iter().map(|support| {
                SupportPoint {
                    lever: (widen(support.point) - flight.pivot).as_vec3(),
                    normal: support.normal.into(),
                    friction: support.friction,
                    load: support.load,
                }
            }));
            rigids.push(Rigid {
                collider,
                condensed_joints: 0,
                substeps: self.substeps,
                h: self.h,
                velocity: flight.velocity.map(|vector| vector.as_vec3()),
                acceleration: flight.acceleration.map(|vector| vector.as_vec3()),
                mass: state.collider.mass().unwrap_or(0.0),
                inertia: state.inertia(flight.rotation).as_mat3(),
                free_axes: state.free_axes().map(|vector| vector.as_vec3()),
                support_points: first_support_point..support_points.len(),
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
        let Some(first) = ball_joint_end(bodies, settings.body, joint.point, 1.0) else {
            return;
        };
        let (mut second, mut collider, mut anchor) = (None, None, DVec3::ZERO);
        match (settings.target, joint.anchor) {
            (AttachmentTarget::SoftBody(other), Anchor::Soft(point)) => {
                let Some(end) = ball_joint_end(bodies, other, point, -1.0) else { return };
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
        let collider_mass = collider
            .and_then(|(_, state)| state.collider.mass())
            .filter(|_| !self.is_custom_update);
        let holds = collider_mass.is_none() && second.is_none() && joint.length == 0.0;
        let held = body.shared.carried(joint.point).as_vertex().filter(|_| holds);
        if inv_mass == 0.0 && collider_mass.is_none() {
            let Some(pin) = held else { return };
            let flight = collider.map(|(_, state)| &state.flight);
            return self.hold_pin(attachment, (body, pin, first), (anchor, flight), next_gap);
        }

        let rigid = collider.and_then(|(index, _)| self.rigid(index));
        if let Some(rigid) = rigid {
            self.coupling.rigids[rigid as usize].is_linear &= body.parameters.linear_attachments;
        }
        let pivot =
            collider.filter(|_| rigid.is_some()).map_or(anchor, |(_, state)| state.flight.pivot);
        let softness = (settings.compliance / self.h / self.h).min(f32::MAX);
        let is_hard = settings.compliance == 0.0;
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
            softness,
            mass: (inv_mass + softness)
                .recip()
                .min(collider_mass.map_or(f32::MAX, |m| m * HEAVIEST_BALL_JOINT)),
            substeps: self.substeps,
            iterations: self.iterations,
            projections: if is_hard { body.parameters.projection_iterations } else { 0 },
            is_pin: held.is_some() && is_hard,
        });
    }

    /// Sends a pin after an anchor that starts the step at `anchor`, and gauges it. It ends `gap` away.
    pub fn hold_pin(
        &mut self,
        attachment: u32,
        (body, pin, end): (&mut Body, u32, BallJointEnd),
        (anchor, flight): (DVec3, Option<&Trajectory>),
        gap: Vec3,
    ) {
        let target = flight.map_or(anchor, |flight| flight.carry(anchor));
        body.pin_targets.set(pin, narrow(target + gap.as_dvec3()));
        let (inv_mass, h) = (body.mean_inv_mass() / LOAD_CELL_MASS, f64::from(self.h));
        let bends = flight.map_or([DVec3::ZERO; 2], |flight| {
            let spin = flight.velocity[1];
            let inwards = spin.cross(spin.cross(anchor.midpoint(target) - flight.midway()));
            [inwards * (h * (h - flight.duration) / 2.0), inwards * (h * h)]
        });
        let (slot, bends) = (body.slot(pin), bends.map(|bend| bend.as_vec3()));
        self.coupling.pins.push(LoadCellPin { body: end.body, slot, inv_mass, bends });

        let (first, h) = (self.coupling.tethers.len(), self.h);
        self.coupling.tethers.extend(body.tethers_from(pin).map(
            |(slot, max_length, compliance)| LoadCellTether {
                slot,
                max_length,
                softness: (compliance / h / h).min(f32::MAX),
            },
        ));
        let last = self.coupling.tethers.len();
        for first in (first..last.max(first + 1)).step_by(MAX_TETHERS) {
            self.coupling.ball_joints.push(BallJoint {
                attachment,
                ends: [Some(end), None],
                rigid: None,
                pivot: anchor,
                lever: Vec3::ZERO,
                gap: Vec3::ZERO,
                closing: Vec3::ZERO,
                load_cell: Some(LoadCell {
                    slot,
                    inv_mass,
                    tethers: first..last.min(first + MAX_TETHERS),
                }),
                length: 0.0,
                softness: 0.0,
                mass: 0.0,
                substeps: self.substeps,
                iterations: self.iterations,
                projections: 0,
                is_pin: false,
            });
        }
    }
}

/// Ties are solved all at once, so each gets only its share of
/// a vertex's mass (Tonge and others, "Mass splitting for jitter-free parallel rigid body simulation").
fn ball_joint_end(
    bodies: &Arena<Body>,
    id: SoftBodyId,
    point: BodyPoint,
    sign: f32,
) -> Option<BallJointEnd> {
    let body = bodies.get(id.0)?;
    let point = body.shared.carried(point);
    let share = |vertex| body.attached.shares.get(&vertex).copied().unwrap_or(1.0);
    let inv_mass =
        point.weights().map(|(v, weight)| weight.abs() * share(v) * body.inv_mass(v)).sum();
    let (slots, weights) = (point.vertices.map(|v| body.slot(v)), point.weights.map(|w| w * sign));
    Some(BallJointEnd { body: BodySlot(id.0.index), slots, weights, inv_mass })
}

impl Body {
    /// The slot, the reach and the compliance of each tether that hangs from a vertex.
    fn tethers_from(&mut self, anchor: u32) -> impl Iterator<Item = (u32, f32, f32)> {
        let (tethers, slots) = (
            self.shared.constraints(ConstraintKind::Tether),
            &self.shared.0.schedule.slot_of_vertex,
        );
        let sorted = self.attached.tethers.get_or_insert_with(|| {
            let mut all = Vec::from_iter(tethers.iter().map(|own| {
                let slot = slots[own.vertices()[1] as usize];
                (own.vertices()[0], (slot, own.rest_value(), own.compliance()))
            }));
            all.sort_by_key(|own| own.0);
            all
        });
        let own = sorted[sorted.partition_point(|own| own.0 < anchor)..].iter();
        own.take_while(move |own| own.0 == anchor).map(|own| own.1)
    }
}
