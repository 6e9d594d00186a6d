//! The broad phase between soft bodies: finds the pairs that may touch in a step.

use super::untangle::Tangles;
use crate::backend::BodySlot;
use crate::convert::widen;
use crate::geometry::{Aabb, Bvh};
use crate::internal::{BodyPair, Coupling, Participant, soft};
use crate::world::state::{Arena, Body};
use crate::{Backend, World};

/// An overlap that no load has caused is pushed out at this speed, in m/s, or else a thickness in this time, in s.
/// Done in one short substep, it would strain the body, whose constraints would turn that into speed.
const RECOVERY_SPEED: f32 = 0.1;
const RECOVERY_TIME: f32 = 1.0 / 30.0;

/// The pairs of one step. The memory is kept between steps.
#[derive(Default)]
pub(crate) struct BodyPairs {
    /// Body indices, the lower first, or one twice for self-collision. The list is sorted.
    pub pairs: Vec<[u32; 2]>,
    tree: Bvh,
    leaves: Vec<(u32, Aabb)>,
}

impl Body {
    /// Whether the two would collide if they were near.
    pub(super) fn meets(&self, other: &Self) -> bool {
        [self, other].iter().all(|body| body.is_enabled && body.parameters.soft_collision.is_some())
            && self.parameters.layer_set().meets(other.parameters.layer_set())
    }
}

impl BodyPairs {
    /// Finds the pairs, by each body's current reach.
    pub fn find(&mut self, active_bodies: &[u32], bodies: &Arena<Body>) {
        self.pairs.clear();
        self.leaves.clear();
        for (index, body) in bodies.indexed(active_bodies) {
            if body.is_enabled && body.parameters.self_collision.is_some() {
                self.pairs.push([index; 2]);
            }
            if body.is_enabled && body.parameters.soft_collision.is_some() {
                self.leaves.push((index, Aabb::around(body.surroundings())));
            }
        }
        self.tree.rebuild(&mut self.leaves);
        for &(index, region) in &self.leaves {
            let near = self.tree.overlapping(region).map(|other| [index, other as u32]);
            self.pairs.extend(near.filter(|&[first, other]| {
                first < other
                    && bodies.at(first).zip(bodies.at(other)).is_some_and(|(a, b)| a.meets(b))
            }));
        }
        self.pairs.sort_unstable();
    }

    /// Lists one island's participants and body pairs. Returns how many thicknesses a vertex may travel.
    pub fn list(
        &self,
        members: &[u32],
        bodies: &mut Arena<Body>,
        tangles: &Tangles,
        coupling: &mut Coupling,
    ) -> f32 {
        bodies.each_of(members, |_, body| body.participant = None);
        if self.pairs.is_empty() {
            return 0.0;
        }
        let pairs = members.iter().flat_map(|&first| {
            let rest = self.pairs[self.pairs.partition_point(|pair| pair[0] < first)..].iter();
            rest.take_while(move |pair| pair[0] == first)
        });
        pairs.clone().for_each(|pair| bodies.each_of(pair, |_, body| body.participant = Some(0)));
        let participants = bodies.at_each(members).filter(|body| body.participant.is_some());
        let mass = participants.map(|body| body.demand().mass).sum::<f64>() as f32;
        bodies.each_of(members, |_, body| body.participants_mass = mass);
        let (first, mut travel) = (coupling.participants.len(), 0.0f32);
        bodies.each_of(members, |key, Body { participant, parameters, reach, .. }| {
            let Some(place) = participant else { return };
            *place = (coupling.participants.len() - first) as u32;
            let all = parameters.self_collision.into_iter().chain(parameters.soft_collision);
            let thickness = [all.clone().fold(f32::MAX, f32::min), all.fold(0.0, f32::max)];
            travel = travel.max((*reach - parameters.margin()) / thickness[0]);
            coupling.participants.push(Participant { body: BodySlot(key.index), thickness });
        });
        for &[index, other] in pairs {
            let Some((a, b)) = bodies.at(index).zip(bodies.at(other)) else { continue };
            let (start, is_alone) = (coupling.pair_filters.len(), index == other);
            coupling.pair_filters.extend(a.attached.pair_filters.get(&other).into_iter().flatten());
            tangles.add_filters([index, other], [a, b], &mut coupling.pair_filters);
            // The first body searches for edge pairs, and a short edge has few long ones near it.
            let is_finer = b.shared.shell().radius < a.shared.shell().radius;
            let (a, b) = if is_finer { (b, a) } else { (a, b) };
            let filters = &mut coupling.pair_filters[start..];
            filters.iter_mut().for_each(|filter| filter.key ^= u32::from(is_finer));
            filters.sort_unstable();
            let [first, second] = [a, b].map(|Body { parameters, .. }| {
                let thickness = [parameters.soft_collision, parameters.self_collision];
                (thickness[usize::from(is_alone)].unwrap_or(0.0), parameters.contact_material())
            });
            let mean = |a: f32, b: f32| a.sqrt() * b.sqrt();
            let thickness = first.0.midpoint(second.0);
            let may_overlap = a.tangles.overlap_time > 0.0 || b.tangles.overlap_time > 0.0;
            coupling.body_pairs.push(BodyPair {
                recovery_speed: if may_overlap {
                    RECOVERY_SPEED.max(thickness / RECOVERY_TIME)
                } else {
                    soft::FULL_RECOVERY
                },
                participants: [a, b].map(|body| body.participant.unwrap_or(0)),
                thickness,
                filter_distance: if is_alone { a.parameters.self_collision_filter() } else { 0.0 },
                friction: [
                    mean(first.1.friction, second.1.friction),
                    mean(first.1.static_friction, second.1.static_friction),
                ],
                has_ropes: a.shared.shell().has_ropes || b.shared.shell().has_ropes,
                are_closed: !is_alone
                    && [a, b].iter().all(|body| body.shared.0.volume_or_fault().is_ok()),
                pair_filters: start..coupling.pair_filters.len(),
            });
        }
        travel
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// Expands each body's reach by how far another may throw it. Call this after `expand_for_joints`.
    pub(super) fn expand_for_contacts(&mut self, duration: f64) {
        let (gravity, mut count) = (widen(self.gravity), 0);
        self.bodies.each_of(&self.active_bodies, |_, body| {
            if body.parameters.soft_collision.is_some() {
                body.plan_step(gravity, duration);
                count += 1;
            }
        });
        if count < 2 {
            return;
        }
        self.body_pairs.find(&self.active_bodies, &self.bodies);
        for pair in self.body_pairs.pairs.iter().filter(|[index, other]| index != other) {
            let speeds =
                pair.map(|index| self.bodies.at(index).map_or(0.0, |b| b.extent.top_speed()));
            let travel = speeds[0].max(speeds[1]) * duration;
            self.bodies.each_of(pair, |_, body| body.expansion = body.expansion.max(travel));
        }
    }
}
