//! Puts bodies to sleep, and wakes them. No part of a step looks at a body that sleeps.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::attachment_tables::AttachedPairs;
use super::broad_phase::plane_reaches;
use super::nearby::shares_layer;
use crate::World;
use crate::backend::{BodySlot, Edit, Feature};
use crate::collider::Part;
use crate::convert::widen;
use crate::geometry::{Aabb, Bvh};
use crate::world::state::{Arena, Body, ColliderState, SleepState, WakeRegion};
use crate::{AttachmentTarget, Backend, Bounds, ColliderId, Error, Event, SoftBodyId, Teleport};

#[derive(Default)]
pub(crate) struct Sleepers {
    /// The bodies that do not sleep. Unless `is_tidy`, some may be there twice, or no longer belong.
    awake: Vec<u32>,
    is_tidy: bool,
    /// The number of sleeping bodies. The lists below cannot tell, and differ after a restore.
    pub count: usize,
    /// A BVH over the bodies that slept when it was built.
    tree: Bvh,
    leaves: Vec<(u32, Aabb)>,
    /// The bodies that have fallen asleep since.
    recent: Vec<u32>,
    found: Vec<u32>,
    /// The events that have yet to join the world's.
    pub pending_events: Vec<Event>,
    /// Colliders changed since the last step began. They wait, as a running step may yet put a body to sleep.
    pub wake_regions: Vec<WakeRegion>,
}

impl Sleepers {
    pub fn new(bodies: &Arena<Body>) -> Self {
        let all: Vec<_> = bodies.iter().map(|(key, _)| key.index).collect();
        let count = bodies.iter().filter(|(_, body)| body.rest.is_asleep).count();
        Self { awake: all.clone(), recent: all, count, ..Self::default() }
    }

    /// Call this for a body that is added or removed.
    pub fn mark_changed(&mut self, index: u32) {
        self.awake.push(index);
        self.is_tidy = false;
    }

    /// The awake bodies in ascending order, disabled ones included.
    pub fn awake(&mut self, bodies: &Arena<Body>) -> &[u32] {
        if !std::mem::replace(&mut self.is_tidy, true) {
            self.awake.sort_unstable();
            self.awake.dedup();
            self.awake.retain(|&index| bodies.at(index).is_some_and(|body| !body.rest.is_asleep));
        }
        &self.awake
    }

    fn wake(&mut self, index: u32, bodies: &mut Arena<Body>) {
        let Some((key, body)) = bodies.at_mut(index) else { return };
        if body.rest.is_asleep {
            self.pending_events.push(Event::Woke { body: SoftBodyId(key) });
            self.count -= 1;
            self.mark_changed(index);
        }
        body.tangles.try_again();
        body.rest = SleepState { is_disturbed: true, ..SleepState::default() };
    }

    /// Wakes each of the bodies that still exists.
    pub fn wake_each(&mut self, all: Vec<SoftBodyId>, bodies: &mut Arena<Body>) {
        for body in all {
            if bodies.get(body.0).is_some() {
                self.wake(body.0.index, bodies);
            }
        }
    }

    pub fn put_to_sleep(
        &mut self,
        index: u32,
        bodies: &mut Arena<Body>,
        backend: &mut (impl Backend + ?Sized),
    ) -> Result<(), Error> {
        let Some((key, body)) = bodies.at_mut(index) else { return Ok(()) };
        let slot = BodySlot(index);
        if backend.supports(Feature::Teleports) {
            let stop = Teleport::new([0.0; 3], [0.0; 3]).with_velocity_kept(false);
            backend.edit_body(slot, Edit::Teleport(stop))?;
        } else {
            (0..body.vertex_count() as u32)
                .try_for_each(|v| backend.edit_body(slot, Edit::Velocity(v, [0.0; 3])))?;
        }
        self.count += usize::from(!body.rest.is_asleep);
        (body.rest.is_asleep, body.is_stepping) = (true, false);
        body.latched = Default::default();
        body.moving_pins.clear();
        body.stop_parent();
        self.pending_events.push(Event::FellAsleep { body: SoftBodyId(key) });
        self.recent.push(index);
        self.is_tidy = false;
        Ok(())
    }

    /// Wakes the bodies that a collider's sub-shape may reach, if it goes no further than `travel` says.
    fn wake_near(
        &mut self,
        (part, pose): (&Part, DAffine3),
        travel: impl Fn(Bounds) -> f64,
        meets: impl Fn(SoftBodyId, &Body) -> bool,
        bodies: &mut Arena<Body>,
    ) {
        let swept = part.bounds(pose).map(|aabb| aabb.grown(DVec3::splat(travel(aabb))));
        let reaches = |region: Bounds| match swept {
            Some(swept) => swept.overlaps(&region),
            None => {
                plane_reaches(pose * part.pose, region, travel(region) + f64::from(part.skin()))
            }
        };
        let mut found = self.find(reaches, meets, bodies);
        found.drain(..).for_each(|index| self.wake(index, bodies));
        self.found = found;
    }

    /// Wakes the soft bodies that an awake body touched in its last step, or has in reach.
    fn wake_touched_by(&mut self, index: u32, bodies: &mut Arena<Body>) {
        let is_soft = |body: &&Body| {
            body.parameters.soft_collision.is_some() || !body.soft_contacts.is_empty()
        };
        let Some(body) = bodies.at(index).filter(is_soft) else { return };
        let region = body.surroundings();
        // Stricter than what joins an island, or the two could wake each other in turn for ever.
        let meets = |_, other: &Body| {
            let thickness = f64::from(other.parameters.soft_collision.unwrap_or(0.0));
            body.meets(other)
                && other.extent.bounds().grown(DVec3::splat(thickness)).overlaps(&region)
        };
        let mut found = self.find(|other| other.overlaps(&region), meets, bodies);
        let touched = body.soft_contacts.iter().map(|contact| contact.other.0);
        let sleeps = |key: &_| bodies.get(*key).is_some_and(|other| other.rest.is_asleep);
        found.extend(touched.filter(sleeps).map(|key| key.index));
        found.drain(..).for_each(|index| self.wake(index, bodies));
        self.found = found;
    }

    /// The sleepers whose surroundings overlap `region`. Some may come twice.
    pub fn within(&self, region: Bounds, bodies: &Arena<Body>) -> impl Iterator<Item = SoftBodyId> {
        let near = self.tree.search(move |node| region.overlaps(&node.widened()));
        let candidates = near.map(|index| index as u32).chain(self.recent.iter().copied());
        candidates
            .filter_map(|index| bodies.keyed(index))
            .filter(move |(_, body)| body.rest.is_asleep && body.surroundings().overlaps(&region))
            .map(|(key, _)| SoftBodyId(key))
    }

    /// The awake bodies, as in `awake`, but in any order and perhaps twice.
    pub fn untidy_awake(&self, bodies: &Arena<Body>) -> impl Iterator<Item = SoftBodyId> {
        let listed = self.awake.iter().filter_map(|&index| bodies.keyed(index));
        listed.filter(|(_, body)| !body.rest.is_asleep).map(|(key, _)| SoftBodyId(key))
    }

    /// The sleepers whose surroundings pass `reaches`, in ascending order. Give the list back to `found`.
    fn find(
        &mut self,
        reaches: impl Fn(Bounds) -> bool,
        meets: impl Fn(SoftBodyId, &Body) -> bool,
        bodies: &Arena<Body>,
    ) -> Vec<u32> {
        let sleeper = |index: u32| bodies.keyed(index).filter(|(_, body)| body.rest.is_asleep);
        let near = self.tree.search(|node| reaches(node.widened())).map(|index| index as u32);
        let is_met =
            |(key, body): (_, &Body)| reaches(body.surroundings()) && meets(SoftBodyId(key), body);
        let mut found = std::mem::take(&mut self.found);
        let candidates = near.chain(self.recent.iter().copied());
        found.extend(candidates.filter(|&index| sleeper(index).is_some_and(is_met)));
        // Sorting keeps the BVH's shape from affecting the order of events.
        found.sort_unstable();
        found
    }

    /// Takes the recent sleepers into the BVH, once they are too many to try one by one.
    fn update_tree(&mut self, bodies: &Arena<Body>) {
        if self.recent.len() > 16 + self.leaves.len().isqrt() {
            let sleepers = bodies.iter().filter(|(_, body)| body.rest.is_asleep);
            self.recent.clear();
            self.leaves.clear();
            self.leaves
                .extend(sleepers.map(|(key, body)| (key.index, Aabb::around(body.surroundings()))));
            self.tree.rebuild(&mut self.leaves);
        }
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// Wakes a body that is about to be changed.
    pub(crate) fn wake_mut(&mut self, body: SoftBodyId) -> Result<&mut Body, Error> {
        self.body(body)?;
        self.sleepers.wake(body.0.index, &mut self.bodies);
        self.body_mut(body)
    }

    pub(crate) fn wake_all(&mut self) {
        (0..self.bodies.index_count() as u32)
            .for_each(|index| self.sleepers.wake(index, &mut self.bodies));
    }

    /// Wakes the bodies that are attached to `target`.
    pub(crate) fn wake_attached(&mut self, target: AttachmentTarget) {
        self.attached_pairs.update(&mut self.bodies, &self.attachments);
        let Some((kind, index)) = AttachedPairs::end(target) else { return };
        for body in self.attached_pairs.at(kind, index) {
            self.sleepers.wake(body, &mut self.bodies);
        }
    }

    /// Call this with a collider that comes, goes or changes.
    pub(crate) fn record_wake_region(&mut self, state: &ColliderState) {
        if self.is_stepping || self.sleepers.count > 0 {
            let (collider, parts) = (state.collider.clone(), Arc::clone(&state.parts));
            self.sleepers.wake_regions.push(WakeRegion { collider, parts });
        }
    }

    /// Wakes what the coming step may move. The colliders' trajectories must have been planned.
    pub(super) fn wake_for_step(&mut self, duration: f64) {
        self.wake_bodies(duration);
        while self.wake_loads() {
            self.wake_bodies(duration);
        }
    }

    fn wake_bodies(&mut self, duration: f64) {
        let gravity = widen(self.gravity);
        let Self { sleepers, bodies, colliders, attached_pairs, pairs, .. } = self;
        let mut wake_regions = std::mem::take(&mut sleepers.wake_regions);
        if sleepers.awake(bodies).len() < bodies.len() {
            sleepers.update_tree(bodies);
            for WakeRegion { collider, parts } in &wake_regions {
                let pose = collider.pose();
                for part in parts.iter() {
                    let meets = |_, body: &Body| shares_layer(part, collider, body);
                    sleepers.wake_near((part, pose), |_| 0.0, meets, bodies);
                }
            }
            let moves =
                |state: &ColliderState| state.trajectory.goes_anywhere() && !state.rest.is_asleep;
            for (key, state) in colliders.iter().filter(|(_, state)| moves(state)) {
                for part in state.parts.iter() {
                    let meets = |id, body: &Body| {
                        let pair = pairs.get(&(id, ColliderId(key)));
                        shares_layer(part, &state.collider, body)
                            && pair.is_none_or(|pair| pair.is_enabled)
                    };
                    let travel = |region| state.trajectory.travel(region);
                    sleepers.wake_near((part, state.pose), travel, meets, bodies);
                }
                attached_pairs.at(false, key.index).for_each(|body| sleepers.wake(body, bodies));
            }
            // The list grows while it is walked, so the waking spreads from body to body.
            let mut next = 0;
            while let Some(&index) = sleepers.awake.get(next) {
                next += 1;
                let soft = bodies.at_mut(index).filter(|b| b.1.parameters.soft_collision.is_some());
                soft.into_iter().for_each(|(_, body)| _ = body.plan_step(gravity, duration));
                sleepers.wake_touched_by(index, bodies);
                for other in attached_pairs.at(true, index) {
                    let is_enabled = bodies.at(index).is_some_and(|body| body.is_enabled);
                    if is_enabled && bodies.at(other).is_some_and(|body| body.rest.is_asleep) {
                        sleepers.wake(other, bodies);
                    }
                }
            }
        }
        wake_regions.clear();
        sleepers.wake_regions = wake_regions;
    }

    /// Wakes the soft bodies that others may be thrown or dragged into, and says whether there were any.
    /// The reaches of the step's bodies must be final.
    pub(super) fn wake_in_reach(&mut self, duration: f64) -> bool {
        let count = self.sleepers.count;
        for &index in self.active_bodies.iter().filter(|_| count > 0) {
            self.sleepers.wake_touched_by(index, &mut self.bodies);
        }
        if count > 0 {
            self.wake_loads_in_reach();
        }
        if self.sleepers.count < count {
            self.wake_for_step(duration);
        }
        self.sleepers.count < count
    }
}
