//! Groups bodies into islands, and lists the rigids and ties of each.

use super::chains::Hitches;
use super::substeps::share_substeps;
use super::ties::{Island, NONE};
use crate::internal::{IslandCoupling, soft};
use crate::world::state::{Arena, AttachmentState, Body};
use crate::{AttachmentTarget, Backend, World};

/// Working memory, which is kept between steps.
#[derive(Default)]
pub(crate) struct Linker {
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
                if let AttachmentTarget::Collider(id) = settings.target {
                    let is_restless = self.colliders.get(id.0).is_some_and(|own| own.is_restless());
                    body.rest.is_disturbed |= travel > 0.0 && is_restless;
                }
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
        coupling.pins.clear();
        coupling.tethers.clear();
        coupling.chains.clear();
        coupling.chain_nodes.clear();
        coupling.attendees.clear();
        coupling.meetings.clear();
        coupling.exemptions.clear();
        marks.fill(NONE);
        self.has_overrun = false;
        for members in self.islands.iter() {
            let most = |count: &dyn Fn(&Body) -> u32| {
                members.iter().filter_map(|&index| bodies.at(index)).map(count).max().unwrap_or(1)
            };
            let first_tie = coupling.ties.len();
            let iterations = most(&|body| body.parameters.position_iterations);
            let passes = most(&|body| body.parameters.contact_passes());
            let (substeps, h, fraction) = share_substeps(members, bodies, duration);
            self.has_overrun |= fraction < 1.0;
            let mut island = Island {
                first_rigid: coupling.rigids.len(),
                substeps,
                iterations,
                h,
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
                    let joints = 0..state.joined.joints.len();
                    joints.for_each(|joint| island.add_tie(attachment, state, joint, bodies));
                }
            }
            let (rigids, ties) =
                (island.first_rigid..coupling.rigids.len(), first_tie..coupling.ties.len());
            let (first_chain, first_node) = (coupling.chains.len(), coupling.chain_nodes.len());
            for (index, body) in
                members.iter().filter_map(|&index| Some((index, bodies.at(index)?)))
            {
                if !body.links.is_empty() {
                    if coupling.chains.len() == first_chain {
                        coupling.find_hitches(first_tie, hitches);
                    }
                    coupling.add_chains(index, body, hitches, h);
                }
            }
            for node in coupling.chain_nodes[first_node..].iter_mut().filter(|_| fraction < 1.0) {
                // A winch keeps its speed until the last substep has ended.
                let [before, after] = node.lengths;
                node.lengths[1] = (before + (after - before) / fraction).max(after / 2.0);
            }
            let chains = first_chain..coupling.chains.len();
            let projections = coupling.ties[ties.clone()].iter().map(|tie| tie.projections).max();
            let projections = projections.unwrap_or(0);
            let firsts = [coupling.attendees.len(), coupling.meetings.len()];
            let travel = self.meetings.couple(members, bodies, coupling);
            coupling.islands.push(IslandCoupling {
                soft_rounds: soft::rounds(travel, substeps),
                fraction,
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
        coupling.pins.sort_unstable_by_key(|pin| (pin.body.0, pin.slot));
        coupling.pins.dedup_by_key(|pin| (pin.body.0, pin.slot));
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
