//! Groups bodies into islands, and lists the rigids and ties of each.

use glam::DVec3;

use super::attachments::AttachmentState;
use super::chains::Hitches;
use super::{Arena, Body, ColliderState, SoftBodyId, World};
use crate::attachment::{Anchor, Joint};
use crate::backend::BodySlot;
use crate::convert::{narrow, widen};
use crate::internal::{Coupling, Footing, IslandCoupling, Rigid, Tie, TieEnd, soft};
use crate::{AttachmentTarget, Backend, BodyPoint};

/// A tie counts for at most this many times its collider's mass, or f32 would lose the collider's own.
const HEAVIEST_TIE: f32 = 1_000.0;

const NONE: u32 = u32::MAX;

/// Working memory, which is kept between steps.
#[derive(Default)]
pub(super) struct Linker {
    links: Vec<[u32; 2]>,
    /// By collider: the first body that meets it, and later its newest rigid.
    marks: Vec<u32>,
    /// The body and index of each attachment that acts, in ascending order.
    active: Vec<[u32; 2]>,
    /// The attachments of all bodies of the roster, in ascending order.
    pub listed: Vec<u32>,
    hitches: Hitches,
}

impl<B: Backend> World<B> {
    pub(super) fn list_attachments(&mut self) {
        let Linker { active, listed, .. } = &mut self.linker;
        active.clear();
        listed.clear();
        for (index, body) in
            self.roster.iter().filter_map(|&index| Some((index, self.bodies.at(index)?)))
        {
            listed.extend(&body.ties.own);
            let holds = |target| match target {
                AttachmentTarget::SoftBody(other) => {
                    let takes_part = !self.is_solo || other.0.index == index;
                    takes_part && self.bodies.get(other.0).is_some_and(|other| other.is_enabled)
                }
                _ => true,
            };
            let own = body.ties.own.iter().filter(|&&own| {
                body.is_enabled
                    && self.attachments.at(own).is_some_and(|state| holds(state.settings.target))
            });
            active.extend(own.map(|&own| [index, own]));
        }
        listed.sort_unstable();
    }

    /// Finds how far each body may be dragged by what it is attached to.
    pub(super) fn find_drags(&mut self, duration: f64) {
        self.bodies
            .each_of(&self.roster, |_, body| (body.drag, body.rest.is_disturbed) = (0.0, false));
        let active = self.linker.active.iter().filter_map(|&[_, index]| self.attachments.at(index));
        for AttachmentState { settings, .. } in active {
            let Some(extent) = self.bodies.get(settings.body.0).map(|body| body.extent) else {
                continue;
            };
            let travel = match settings.target {
                AttachmentTarget::World => None,
                AttachmentTarget::Collider(id) => {
                    self.colliders.get(id.0).map(|state| state.flight.travel(extent.bounds()))
                }
                AttachmentTarget::SoftBody(id) => self.bodies.get_mut(id.0).map(|other| {
                    other.drag = other.drag.max(extent.top_speed() * duration);
                    other.extent.top_speed() * duration
                }),
            };
            if let Some((body, travel)) = self.bodies.get_mut(settings.body.0).zip(travel) {
                body.drag = body.drag.max(travel);
                body.rest.is_disturbed |=
                    travel > 0.0 && matches!(settings.target, AttachmentTarget::Collider(_));
            }
        }
    }

    pub(super) fn find_islands(&mut self) {
        let Linker { links, marks, active, .. } = &mut self.linker;
        links.clear();
        marks.clear();
        marks.resize(self.colliders.index_count(), NONE);
        let mut meet = |links: &mut Vec<_>, body: u32, collider: u32| {
            if self.colliders.at(collider).is_some_and(|state| state.mass.is_some()) {
                let first = &mut marks[collider as usize];
                *first = body.min(*first);
                links.push([body, *first]);
            }
        };
        let listed = || self.roster.iter().filter_map(|&index| self.bodies.keyed(index));
        let enabled = || listed().filter(|(_, body)| body.is_enabled);
        for (key, body) in enabled() {
            body.nearby.iter().for_each(|near| meet(links, key.index, near.collider.0.index));
            for (_, state) in attached(active, key.index, &self.attachments) {
                match state.settings.target {
                    AttachmentTarget::World => {}
                    AttachmentTarget::Collider(collider) => {
                        meet(links, key.index, collider.0.index)
                    }
                    AttachmentTarget::SoftBody(other) => links.push([key.index, other.0.index]),
                }
            }
        }
        links.extend(&self.meetings.pairs);
        let indices = enabled().map(|(key, _)| key.index);
        self.islands.regroup(self.bodies.index_count(), indices, links.iter().copied());
    }

    pub(super) fn couple_islands(&mut self, duration: f32) {
        let Self {
            linker: Linker { marks, active, hitches, .. }, bodies, colliders, coupling, ..
        } = self;
        coupling.islands.clear();
        coupling.rigids.clear();
        coupling.footings.clear();
        coupling.ties.clear();
        coupling.chains.clear();
        coupling.chain_nodes.clear();
        coupling.attendees.clear();
        coupling.meetings.clear();
        coupling.exemptions.clear();
        marks.fill(NONE);
        for members in self.islands.iter() {
            let most = |count: &dyn Fn(&Body) -> u32| {
                members.iter().filter_map(|&index| bodies.at(index)).map(count).max().unwrap_or(1)
            };
            let (substeps, first_tie) =
                (most(&|body| body.substeps(duration)), coupling.ties.len());
            let iterations = most(&|body| body.parameters.position_iterations);
            let passes = most(&|body| body.parameters.contact_passes());
            bodies.each_of(members, |_, body| body.last_step = (substeps, duration));
            let mut island = Island {
                first_rigid: coupling.rigids.len(),
                substeps,
                iterations,
                h: duration / substeps as f32,
                is_solo: self.is_solo,
                marks,
                colliders,
                coupling,
            };
            for &index in members {
                for near in bodies.at_mut(index).into_iter().flat_map(|(_, body)| &mut body.nearby)
                {
                    near.rigid = island.rigid(near.collider.0.index);
                }
                for (attachment, state) in attached(active, index, &self.attachments) {
                    let joints = state.joined.joints.iter();
                    joints.for_each(|joint| island.add_tie(attachment, state, joint, bodies));
                }
            }
            let (rigids, ties) =
                (island.first_rigid..coupling.rigids.len(), first_tie..coupling.ties.len());
            let first_chain = coupling.chains.len();
            for (index, body) in
                members.iter().filter_map(|&index| Some((index, bodies.at(index)?)))
            {
                if !body.links.is_empty() {
                    if coupling.chains.len() == first_chain {
                        coupling.find_hitches(first_tie, hitches);
                    }
                    coupling.add_chains(index, body, hitches, duration / substeps as f32);
                }
            }
            let chains = first_chain..coupling.chains.len();
            let projections = coupling.ties[ties.clone()].iter().map(|tie| tie.projections).max();
            let projections = projections.unwrap_or(0);
            let firsts = [coupling.attendees.len(), coupling.meetings.len()];
            let travel = self.meetings.couple(members, bodies, coupling);
            coupling.islands.push(IslandCoupling {
                soft_rounds: soft::rounds(travel, substeps),
                attendees: firsts[0]..coupling.attendees.len(),
                meetings: firsts[1]..coupling.meetings.len(),
                rigids,
                ties,
                chains,
                iterations,
                passes,
                projections,
            });
        }
    }
}

fn attached<'a>(
    active: &'a [[u32; 2]],
    body: u32,
    attachments: &'a Arena<AttachmentState>,
) -> impl Iterator<Item = (u32, &'a AttachmentState)> {
    let own = active[active.partition_point(|entry| entry[0] < body)..].iter();
    let own = own.take_while(move |entry| entry[0] == body);
    own.filter_map(|&[_, index]| Some((index, attachments.at(index)?)))
}

/// The island that is being listed.
struct Island<'a> {
    first_rigid: usize,
    substeps: u32,
    iterations: u32,
    h: f32,
    /// Whether all colliders stand still.
    is_solo: bool,
    marks: &'a mut [u32],
    colliders: &'a Arena<ColliderState>,
    coupling: &'a mut Coupling,
}

impl Island<'_> {
    /// The island's rigid for a collider, if that moves.
    fn rigid(&mut self, collider: u32) -> Option<u32> {
        let state =
            self.colliders.at(collider).filter(|state| state.is_moving() && !self.is_solo)?;
        let (mark, Coupling { rigids, footings, .. }) =
            (&mut self.marks[collider as usize], &mut *self.coupling);
        if *mark == NONE || (*mark as usize) < self.first_rigid {
            *mark = rigids.len() as u32;
            let (flight, first_footing) = (&state.flight, footings.len());
            footings.extend(state.collider.motion.supports.iter().map(|support| Footing {
                lever: (widen(support.point) - flight.pivot).as_vec3(),
                normal: support.normal.into(),
                friction: support.friction,
                load: support.load,
            }));
            rigids.push(Rigid {
                collider,
                hitches: 0,
                substeps: self.substeps,
                h: self.h,
                velocity: flight.velocity.map(|vector| vector.as_vec3()),
                acceleration: flight.acceleration.map(|vector| vector.as_vec3()),
                mass: state.collider.mass().unwrap_or(0.0),
                inertia: state.inertia(flight.rotation).as_mat3(),
                freedom: state.freedom().map(|vector| vector.as_vec3()),
                footings: first_footing..footings.len(),
                is_linear: true,
            });
        }
        Some(*mark)
    }

    fn add_tie(
        &mut self,
        attachment: u32,
        state: &AttachmentState,
        joint: &Joint,
        bodies: &mut Arena<Body>,
    ) {
        let (settings, colliders) = (&state.settings, self.colliders);
        let Some(first) = tie_end(bodies, settings.body, joint.point, 1.0) else {
            return;
        };
        let (mut second, mut collider, mut anchor) = (None, None, DVec3::ZERO);
        match (settings.target, joint.anchor) {
            (AttachmentTarget::SoftBody(other), Anchor::Soft(point)) => {
                let Some(end) = tie_end(bodies, other, point, -1.0) else { return };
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
        let collider_mass =
            collider.and_then(|(_, state)| state.collider.mass()).filter(|_| !self.is_solo);
        let holds = collider_mass.is_none() && second.is_none() && joint.length == 0.0;
        let held = body.shared.carried(joint.point).as_vertex().filter(|_| holds);
        if inv_mass == 0.0 && collider_mass.is_none() {
            let end = collider.map_or(anchor, |(_, state)| state.flight.carry(anchor));
            return held.into_iter().for_each(|pin| body.pin_targets.set(pin, narrow(end)));
        }

        let rigid = collider.and_then(|(index, _)| self.rigid(index));
        if let Some(rigid) = rigid {
            self.coupling.rigids[rigid as usize].is_linear &= body.parameters.linear_attachments;
        }
        let pivot =
            collider.filter(|_| rigid.is_some()).map_or(anchor, |(_, state)| state.flight.pivot);
        let softness = (settings.compliance / self.h / self.h).min(f32::MAX);
        let is_hard = settings.compliance == 0.0;
        self.coupling.ties.push(Tie {
            attachment,
            ends: [Some(first), second],
            rigid,
            pivot,
            lever: (anchor - pivot).as_vec3(),
            length: joint.length,
            softness,
            mass: (inv_mass + softness)
                .recip()
                .min(collider_mass.map_or(f32::MAX, |m| m * HEAVIEST_TIE)),
            substeps: self.substeps,
            iterations: self.iterations,
            projections: if is_hard { body.parameters.projection_iterations } else { 0 },
            is_pin: held.is_some() && is_hard,
        });
    }
}

/// Ties are solved all at once, so each gets only its share of
/// a vertex's mass (Tonge and others, "Mass splitting for jitter-free parallel rigid body simulation").
fn tie_end(bodies: &Arena<Body>, id: SoftBodyId, point: BodyPoint, sign: f32) -> Option<TieEnd> {
    let body = bodies.get(id.0)?;
    let point = body.shared.carried(point);
    let share = |vertex| body.ties.shares.get(&vertex).copied().unwrap_or(1.0);
    let inv_mass =
        point.weights().map(|(v, weight)| weight.abs() * share(v) * body.inv_mass(v)).sum();
    let (slots, weights) = (point.vertices.map(|v| body.slot(v)), point.weights.map(|w| w * sign));
    Some(TieEnd { body: BodySlot(id.0.index), slots, weights, inv_mass })
}
