//! Loads: dynamic colliders that rest on soft bodies or hang from them, and sleep with those bearers.

use glam::DVec3;

use crate::convert::widen;
use crate::internal::Coupling;
use crate::world::state::{Arena, Body, ColliderState, Markers, SleepState, Thresholds};
use crate::{Backend, Collider, SoftBodyId, World};

impl ColliderState {
    /// Whether its motion keeps the bodies that are near it from settling.
    pub fn is_restless(&self) -> bool {
        self.mass.is_none() || self.rest.watch.is_none()
    }

    /// Whether something other than soft bodies can stop it: it is not dynamic, or another engine holds it.
    pub(super) fn is_held(&self, gravity: DVec3) -> bool {
        let motion = &self.collider.motion;
        let is_borne =
            |[linear, _]: [[f32; 3]; 2]| widen(linear).distance(gravity) > gravity.length() / 2.0;
        self.mass.is_none()
            || !motion.supports.is_empty()
            || motion.acceleration.is_some_and(is_borne)
    }

    /// Whether `new` is this dynamic collider again, as another engine would hand it back after rounding.
    pub(crate) fn is_same_load(&self, new: &Collider) -> bool {
        let (old, motion) = (&self.collider, &new.motion);
        // An awake collider's travel is tracked by its sleep timer, which catches any smaller move.
        // Another engine's ground is as inexact, and its forces vary by a little of what it bears.
        let slack = if self.rest.is_asleep && motion.supports.is_empty() { 2e-5 } else { 1e-3 };
        let borne = f64::from(motion.supports.iter().map(|ground| ground.load).sum::<f32>());
        let noise = 0.05 * borne / self.mass.unwrap_or(1.0);
        let noise = [noise, noise / self.radius().max(1e-6)];
        let is_near = |a: [f32; 3], b: [f32; 3], limit| widen(a).distance(widen(b)) <= limit;
        let has_same_forces = match (old.motion.acceleration, motion.acceleration) {
            (Some(old), Some(new)) => (0..2)
                .all(|i| is_near(old[i], new[i], noise[i] + 1e-3 * (1.0 + widen(old[i]).length()))),
            (old, new) => old == new,
        };
        let is_alike = || {
            let mut copy = new.clone();
            (copy.position, copy.rotation) = (old.position, old.rotation);
            copy.motion.linear_velocity = old.motion.linear_velocity;
            copy.motion.angular_velocity = old.motion.angular_velocity;
            copy.motion.acceleration = old.motion.acceleration;
            copy.motion.supports.clone_from(&old.motion.supports);
            copy == *old
        };
        self.rest.watch.is_some()
            && old.position.distance(new.position) <= slack + 1e-6 * old.position.length()
            && (old.rotation.conjugate() * new.rotation).xyz().length() <= slack
            && is_near(old.motion.linear_velocity, motion.linear_velocity, 1e-3)
            && is_near(old.motion.angular_velocity, motion.angular_velocity, 1e-3)
            && (has_same_forces || !self.rest.is_asleep)
            && is_alike()
    }

    /// About how far out its mass lies, in m.
    fn radius(&self) -> f64 {
        let inertia = self.even_mass.map(|(_, per_kg)| per_kg).unwrap_or_default();
        (inertia.x_axis.x + inertia.y_axis.y + inertia.z_axis.z).sqrt()
    }

    /// Three marker points at that radius, and an upper bound on their speed.
    fn sample(&self) -> (Markers, f32) {
        let radius = self.radius();
        let point = |axis| self.pose.transform_point3(self.centre_of_mass() + axis * radius);
        let [linear, angular] = self.velocity().map(DVec3::length);
        (DVec3::AXES.map(point), (linear + angular * radius) as f32)
    }

    fn wake(&mut self) -> Vec<SoftBodyId> {
        self.rest = SleepState::default();
        std::mem::take(&mut self.bearers)
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// Counts the last step for an island's loads, and damps those that settle. Returns whether all have
    /// been still for long enough.
    pub(super) fn watch_loads(&mut self, island: usize, members: &[u32]) -> bool {
        let Some(bearer) = self.bodies.at(members[0]) else { return false };
        let is_settling =
            |&index: &u32| self.bodies.at(index).is_some_and(|b| b.rest.is_settling());
        let (is_settling, duration) = (members.iter().all(is_settling), self.duration);
        let mut is_still = true;
        each_load(&self.coupling, island, &mut self.colliders, |load| {
            let thresholds = thresholds_of_load(bearer);
            if load.is_stepping {
                load.rest.record_step(load.sample(), &thresholds, duration);
            }
            if is_settling && load.rest.is_settling() && load.unreported.is_some() {
                let kept = (1.0 + bearer.parameters.settling_damping * duration).recip();
                load.slow_down(kept.into());
            }
            is_still &= load.is_stepping && load.rest.still_time >= thresholds.delay;
        });
        is_still
    }

    pub(super) fn sleep_loads(&mut self, island: usize, members: &[u32]) {
        let bearers = members.iter().filter_map(|&i| Some(SoftBodyId(self.bodies.keyed(i)?.0)));
        each_load(&self.coupling, island, &mut self.colliders, |load| {
            load.slow_down(0.0);
            load.rest.is_asleep = true;
            load.bearers = bearers.clone().collect();
        });
    }

    /// Wakes each load that has lost a bearer, or is attached to a body that is awake, and its other
    /// bearers too. Returns whether there was any.
    pub(super) fn wake_loads(&mut self) -> bool {
        let Self { sleepers, bodies, colliders, attached_pairs, .. } = self;
        let mut has_woken = false;
        for (key, load) in colliders.iter_mut().filter(|(_, state)| state.rest.is_asleep) {
            let sleeps = |id: &SoftBodyId| bodies.get(id.0).is_some_and(|body| body.rest.is_asleep);
            let is_awake = |body: &Body| body.is_enabled && !body.rest.is_asleep;
            let mut attached = attached_pairs.at(false, key.index);
            if !load.bearers.iter().all(sleeps)
                || attached.any(|index| bodies.at(index).is_some_and(is_awake))
            {
                sleepers.wake_each(load.wake(), bodies);
                has_woken = true;
            }
        }
        has_woken
    }

    /// Wakes the loads that the step's bodies may touch, with their bearers.
    pub(super) fn wake_loads_in_reach(&mut self) {
        let mut bearers = Vec::new();
        let active_bodies = self.bodies.at_each(&self.active_bodies);
        for near in active_bodies.filter(|body| body.is_enabled).flat_map(|body| &body.nearby) {
            let load = self.colliders.get_mut(near.collider.0).filter(|load| load.rest.is_asleep);
            bearers.extend(load.into_iter().flat_map(ColliderState::wake));
        }
        self.sleepers.wake_each(bearers, &mut self.bodies);
    }
}

/// A light load on heavy vertices reads a speed while it stays in place, so its travel decides.
fn thresholds_of_load(bearer: &Body) -> Thresholds {
    let base = bearer.thresholds();
    let speed = base.sleep_speed.max(bearer.parameters.settling_threshold);
    Thresholds { sleep_speed: speed, linear_damping: 0.0, ..base }
}

/// Visits the dynamic colliders of one island of the last step.
pub(super) fn each_load(
    coupling: &Coupling,
    island: usize,
    colliders: &mut Arena<ColliderState>,
    mut visit: impl FnMut(&mut ColliderState),
) {
    let rigids = &coupling.rigids[coupling.islands[island].rigids.clone()];
    for rigid in rigids.iter().filter(|rigid| rigid.mass > 0.0) {
        let state = colliders.at_mut(rigid.collider).filter(|(_, state)| state.mass.is_some());
        state.into_iter().for_each(|(_, state)| visit(state));
    }
}
