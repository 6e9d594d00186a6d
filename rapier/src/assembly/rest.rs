//! Lets an assembly fall asleep in Rapier, once the soft bodies that bear it have.
//!
//! Rapier wakes a body that is placed while it touches something, so the bodies must get through one
//! of its steps uncorrected. They are *launched* with the velocity that brings them back to their
//! places in that step. Then they are stopped, and the next step finds them ready to sleep.

use pliant_core::{Backend, World};
use rapier3d::prelude::{PhysicsWorld, Pose, RigidBodyHandle};

use super::Mirrored;
use super::graph::Graph;
use crate::multibody;
use crate::replay::{is_near, stop};
use crate::spatial::Spatial;

pub(super) struct Resting {
    places: Vec<(RigidBodyHandle, Pose)>,
    /// How many of their mirrors fell asleep.
    sleeping_mirrors: usize,
    is_launched: bool,
}

impl Resting {
    /// Launches the bodies if they are all still, and may sleep. `kicks` are what held them up in the last step.
    pub fn new(
        graph: &Graph,
        rapier: &mut PhysicsWorld,
        kicks: &[Spatial],
        sleeping_mirrors: usize,
    ) -> Option<Self> {
        /// In m/s and rad/s.
        const STILL: f32 = 0.02;

        let velocities =
            Vec::from_iter(graph.handles[1..].iter().map(|&it| multibody::velocity(rapier, it)));
        let bodies = || graph.handles[1..].iter().map(|&handle| &rapier.bodies[handle]);
        let is_still =
            velocities.iter().all(|it| it.linear.length().max(it.angular.length()) < STILL);
        if !is_still || bodies().any(|body| body.activation().normalized_linear_threshold < 0.0) {
            return None;
        }
        let places =
            graph.handles[1..].iter().copied().zip(bodies().map(|body| *body.position())).collect();
        let is_launched = !bodies().all(|body| body.is_sleeping());
        if is_launched {
            let scale = graph.lag() / graph.dt;
            graph.disturb(rapier, |index| {
                [Spatial::ZERO, kicks[index] * scale - velocities[index - 1]]
            });
        }
        Some(Self { places, sleeping_mirrors, is_launched })
    }

    pub fn bodies(&self) -> impl Iterator<Item = RigidBodyHandle> {
        self.places.iter().map(|&(handle, _)| handle)
    }

    /// Call this after Rapier's step. Returns whether the bodies still rest.
    pub fn keep(&mut self, rapier: &mut PhysicsWorld) -> bool {
        let is_launched = std::mem::take(&mut self.is_launched);
        let rests = self.places.iter().all(|&(handle, place)| {
            let body = rapier.bodies.get(handle);
            body.is_some_and(|body| is_near(body, place) && (is_launched || body.is_sleeping()))
        });
        if rests && is_launched {
            for handle in self.bodies() {
                stop(&mut rapier.bodies[handle]);
                multibody::stop(rapier, handle);
            }
        }
        rests
    }

    /// Whether soft bodies have acted on one of the bodies in Pliant's step, or one of their mirrors has woken.
    pub fn is_woken(&self, world: &World<impl Backend>, mirrored: &Mirrored) -> bool {
        let sleeps = |id| world.is_collider_sleeping(id) == Ok(true);
        let mirrors = || self.bodies().filter_map(|handle| mirrored.ids.get(&handle).copied());
        let is_pushed =
            |id| !sleeps(id) && world.collider_reaction(id).is_ok_and(|it| it.is_some());
        mirrors().any(is_pushed)
            || mirrors().filter(|&id| sleeps(id)).count() < self.sleeping_mirrors
    }
}
