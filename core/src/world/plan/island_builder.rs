//! Groups bodies into islands, and lists the solver bodies and constraints of each.

use super::ball_joints::{Island, NONE};
use super::chains::JointEnds;
use super::substeps::share_substeps;
use crate::internal::{IslandCoupling, soft};
use crate::world::state::{Arena, AttachmentState, Body};
use crate::{AttachmentTarget, Backend, World};

/// Working memory, which is kept between steps.
#[derive(Default)]
pub(crate) struct IslandBuilder {
    links: Vec<[u32; 2]>,
    /// For each collider: the first body near it, and later the index of its newest solver body.
    marks: Vec<u32>,
    /// The body and index of each attachment that acts, in ascending order.
    active: Vec<[u32; 2]>,
    /// The attachments of all awake bodies, in ascending order.
    pub listed: Vec<u32>,
    joint_ends: JointEnds,
}

impl<B: Backend + ?Sized> World<B> {
    pub(super) fn list_attachments(&mut self) {
        let IslandBuilder { active, listed, .. } = &mut self.island_builder;
        active.clear();
        listed.clear();
        for (index, body) in self.bodies.indexed(&self.active_bodies) {
            listed.extend(&body.attached.indices);
            let holds = |target| match target {
                AttachmentTarget::SoftBody(other) => {
                    let takes_part = !self.is_custom_update || other.0.index == index;
                    takes_part && self.bodies.get(other.0).is_some_and(|other| other.is_enabled)
                }
                _ => true,
            };
            let all = self.attachments.indexed(&body.attached.indices);
            let acting = all.filter(|(_, state)| body.is_enabled && holds(state.settings.target));
            active.extend(acting.map(|(attachment, _)| [index, attachment]));
        }
        listed.sort_unstable();
    }

    /// Expands each body's reach by how far its attachments may pull it.
    pub(super) fn expand_for_joints(&mut self, duration: f64) {
        self.bodies.each_of(&self.active_bodies, |_, body| {
            (body.expansion, body.rest.is_disturbed) = (0.0, false)
        });
        let active =
            self.island_builder.active.iter().filter_map(|&[_, index]| self.attachments.at(index));
        for AttachmentState { settings, .. } in active {
            let Some(&Body { extent, .. }) = self.bodies.get(settings.body.0) else { continue };
            let travel = match settings.target {
                AttachmentTarget::World => None,
                AttachmentTarget::Collider(id) => {
                    self.colliders.get(id.0).map(|state| state.trajectory.travel(extent.bounds()))
                }
                AttachmentTarget::SoftBody(id) => self.bodies.get_mut(id.0).map(|other| {
                    other.expansion = other.expansion.max(extent.top_speed() * duration);
                    other.extent.top_speed() * duration
                }),
            };
            if let Some((body, travel)) = self.bodies.get_mut(settings.body.0).zip(travel) {
                body.expansion = body.expansion.max(travel);
                if let AttachmentTarget::Collider(id) = settings.target {
                    let is_restless = self.colliders.get(id.0).is_some_and(|c| c.is_restless());
                    body.rest.is_disturbed |= travel > 0.0 && is_restless;
                }
            }
        }
    }

    pub(super) fn find_islands(&mut self) {
        let IslandBuilder { links, marks, active, .. } = &mut self.island_builder;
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
        let listed = || self.active_bodies.iter().filter_map(|&index| self.bodies.keyed(index));
        let enabled = || listed().filter(|(_, body)| body.is_enabled);
        for (key, body) in enabled() {
            body.nearby.iter().for_each(|near| meet(links, key.index, near.collider.0.index));
            for (_, state) in attached(active, key.index, &self.attachments) {
                match state.settings.target {
                    AttachmentTarget::World => {}
                    AttachmentTarget::Collider(id) => meet(links, key.index, id.0.index),
                    AttachmentTarget::SoftBody(other) => links.push([key.index, other.0.index]),
                }
            }
        }
        links.extend(&self.body_pairs.pairs);
        let indices = enabled().map(|(key, _)| key.index);
        self.islands.regroup(self.bodies.index_count(), indices, links.iter().copied());
    }

    pub(super) fn couple_islands(&mut self, duration: f32) {
        let Self { island_builder, bodies, colliders, coupling, .. } = self;
        let IslandBuilder { marks, active, joint_ends, .. } = island_builder;
        coupling.islands.clear();
        coupling.rigids.clear();
        coupling.support_points.clear();
        coupling.ball_joints.clear();
        coupling.pins.clear();
        coupling.tethers.clear();
        coupling.chains.clear();
        coupling.chain_nodes.clear();
        coupling.participants.clear();
        coupling.body_pairs.clear();
        coupling.pair_filters.clear();
        marks.fill(NONE);
        self.has_overrun = false;
        for members in self.islands.iter() {
            let max =
                |count: fn(&Body) -> u32| bodies.at_each(members).map(count).max().unwrap_or(1);
            let first_ball_joint = coupling.ball_joints.len();
            let iterations = max(|body| body.parameters.position_iterations);
            let passes = max(|body| body.parameters.contact_passes());
            let (substeps, h, fraction) = share_substeps(members, bodies, duration);
            self.has_overrun |= fraction < 1.0;
            let mut island = Island {
                first_rigid: coupling.rigids.len(),
                substeps,
                iterations,
                h,
                is_custom_update: self.is_custom_update,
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
                    for joint in 0..state.joined.joints.len() {
                        island.add_ball_joint(attachment, state, joint, bodies);
                    }
                }
                self.tangles.add_pulls(index, bodies, &mut island);
            }
            let rigids = island.first_rigid..coupling.rigids.len();
            let ball_joints = first_ball_joint..coupling.ball_joints.len();
            let (first_chain, first_node) = (coupling.chains.len(), coupling.chain_nodes.len());
            for (index, body) in bodies.indexed(members).filter(|(_, b)| !b.links.is_empty()) {
                if coupling.chains.len() == first_chain {
                    coupling.list_joint_ends(first_ball_joint, joint_ends);
                }
                coupling.add_chains(index, body, joint_ends, h);
            }
            for node in coupling.chain_nodes[first_node..].iter_mut().filter(|_| fraction < 1.0) {
                // A winch keeps its speed until the last substep has ended.
                let [before, after] = node.lengths;
                node.lengths[1] = (before + (after - before) / fraction).max(after / 2.0);
            }
            let chains = first_chain..coupling.chains.len();
            let joints = coupling.ball_joints[ball_joints.clone()].iter();
            let projections = joints.map(|joint| joint.projections).max().unwrap_or(0);
            let firsts = [coupling.participants.len(), coupling.body_pairs.len()];
            let travel = self.body_pairs.list(members, bodies, &self.tangles, coupling);
            let rests = |body: &Body| {
                let is_left_alone = !body.rest.is_disturbed && body.tangles.overlap_time == 0.0;
                let travel = body.extent.top_speed() as f32 * duration;
                let is_slow = |place: u32| {
                    travel
                        < soft::RESTING_TRAVEL
                            * coupling.participants[firsts[0] + place as usize].thickness[0]
                };
                is_left_alone
                    && body
                        .participant
                        .is_none_or(|place| body.has_resting_contacts && is_slow(place))
            };
            let is_resting = bodies.at_each(members).all(rests);
            coupling.islands.push(IslandCoupling {
                is_resting,
                soft_rounds: soft::rounds(travel, substeps),
                fraction,
                participants: firsts[0]..coupling.participants.len(),
                body_pairs: firsts[1]..coupling.body_pairs.len(),
                rigids,
                ball_joints,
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
    let entries = active[active.partition_point(|entry| entry[0] < body)..].iter();
    let entries = entries.take_while(move |entry| entry[0] == body);
    entries.filter_map(|&[_, index]| Some((index, attachments.at(index)?)))
}
