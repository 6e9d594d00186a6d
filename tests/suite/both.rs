//! A Pliant world and a Rapier world, coupled.

use glam::Vec3;
use pliant::SoftBodyId;
use pliant::rapier_036::rapier3d::prelude::*;
use pliant::rapier_036::{Proxies, RapierCoupling};

use crate::rig::*;

pub struct Both {
    pub world: AnyWorld,
    pub rapier: PhysicsWorld,
    pub coupling: RapierCoupling,
}

impl Both {
    pub fn new(world: AnyWorld) -> Self {
        let rapier = PhysicsWorld { gravity: world.gravity().into(), ..PhysicsWorld::new() };
        Self { world, rapier, coupling: RapierCoupling::new() }
    }

    pub fn with(
        rig: Rig,
        body: pliant::SoftBodyCreationSettings,
        gravity: f32,
    ) -> Outcome<(Self, SoftBodyId)> {
        let (mut world, body) = rig.with(body)?;
        world.set_gravity(Vec3::Y * -gravity)?;
        Ok((Self::new(world), body))
    }

    pub fn run(&mut self, steps: usize) -> Outcome {
        (0..steps).try_for_each(|_| {
            self.rapier.step();
            self.coupling.step(&mut self.world, &mut self.rapier)
        })
    }

    pub fn add(&mut self, at: impl Into<Vec3>, collider: ColliderBuilder) -> RigidBodyHandle {
        self.rapier.insert(RigidBodyBuilder::dynamic().translation(at.into()), collider).0
    }

    pub fn add_floor(&mut self) -> ColliderHandle {
        self.rapier.insert_collider(
            ColliderBuilder::cuboid(5.0, 0.5, 5.0).translation(Vec3::Y * -0.5),
            None,
        )
    }

    pub fn mirror(&mut self, body: RigidBodyHandle) -> Outcome<pliant::ColliderId> {
        self.coupling.mirror(&mut self.world, &self.rapier, body)
    }

    pub fn set_proxies(&mut self, body: SoftBodyId, proxies: Proxies) -> Outcome {
        self.coupling.set_proxies(&mut self.world, &mut self.rapier, body, proxies)
    }

    /// Of everything, in both engines.
    pub fn momentum(&self) -> Vec3 {
        let soft = self.world.soft_bodies().flat_map(|body| {
            (0..)
                .zip(self.world.motions(body))
                .map(move |(v, motion)| motion / self.world.inv_mass(body, v).unwrap())
        });
        soft.chain(self.rapier.bodies.iter().map(|(_, body)| body.linvel() * body.mass())).sum()
    }
}
