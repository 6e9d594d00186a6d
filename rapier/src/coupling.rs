//! The coupled step, and the set of mirrors that it maintains.

use std::collections::{HashMap, HashSet};

use pliant_core::{Backend, ColliderId, Error, SoftBodyId, World};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{
    Aabb, Collider, ColliderHandle, PhysicsWorld, QueryFilter, RigidBodyHandle,
};

use crate::assembly::{Assemblies, Mirrored};
use crate::mirror::{Mirror, Role, Source};
use crate::proxies::ProxySet;
use crate::shapes::{Shapes, is_soft, layers};

/// A mirror outlasts its last approach by this many steps, so that ids and events do not flicker.
const MAX_IDLE_STEPS: u32 = 30;

/// How many soft bodies are searched in each step even if they sleep. Rapier does not say which
/// fixed colliders are new or have moved, so those are found by taking all bodies in turn.
const POLLED_PER_STEP: usize = 4;

/// Makes one Pliant world and one Rapier world feel each other.
///
/// Each Rapier body or fixed collider that comes near a soft body gets a *mirror*: a Pliant collider
/// with its shapes, pose, velocity, mass, locked axes, materials, collision groups and user data.
/// Leave the mirrors to the coupling, and change Rapier's originals instead.
#[derive(Default)]
pub struct RapierCoupling {
    /// The mirrors in order of creation, which is the same in every run.
    mirrors: Vec<Mirror>,
    indices: HashMap<Source, usize>,
    shapes: Shapes,
    assemblies: Assemblies,
    pub(crate) proxies: Vec<ProxySet>,
    /// The soft bodies that have yet to be polled in this round.
    unpolled: Vec<SoftBodyId>,
    has_stepped: bool,
}

impl RapierCoupling {
    /// A coupling that has mirrored nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Call this after each of Rapier's steps, in place of [`World::step`]. It advances the soft
    /// bodies by the same time, and applies their impulses to Rapier's bodies.
    ///
    /// # Errors
    /// A nearby shape is not supported, or the world has a fixed time step, and nothing has moved. Or
    /// those of [`World::step`]. Or the step was taken, and a result is beyond 10¹² and was kept from Rapier.
    pub fn step(
        &mut self,
        world: &mut World<impl Backend>,
        rapier: &mut PhysicsWorld,
    ) -> Result<(), Error> {
        let dt = rapier.integration_parameters.dt;
        if world.fixed_time_step().is_some() {
            return Err(Error::Coupling(
                "Rapier sets the time step: turn the world's fixed one off".into(),
            ));
        }
        if !(dt > 0.0 && dt.is_finite()) {
            return world.step(dt);
        }
        world.finish_step()?;
        self.drop_broken_proxies(world, rapier)?;
        self.find_nearby(world, rapier)?;
        self.drop_mirrors(world, |mirror| {
            !mirror.source.exists(rapier)
                || matches!(mirror.role, Role::Nearby { idle_steps: MAX_IDLE_STEPS.. })
        });
        let mirrored = self.mirrored();
        self.assemblies.predict(rapier, &mirrored);
        for mirror in &mut self.mirrors {
            let membership = mirror.body().and_then(|body| self.assemblies.membership(body));
            mirror.follow(world, rapier, &mut self.shapes, membership)?;
        }

        let stepped = world.step(dt);
        if matches!(stepped, Ok(()) | Err(Error::Diverged { .. })) {
            self.has_stepped = true;
            let corrected = self.assemblies.correct(world, rapier, &mirrored);
            for mirror in &mut self.mirrors {
                let membership = mirror.body().and_then(|body| self.assemblies.membership(body));
                mirror.react(world, rapier, membership.is_some())?;
            }
            rapier.bodies.propagate_modified_body_positions_to_colliders(&mut rapier.colliders);
            corrected?;
            self.update_proxies(world, rapier)?;
        }
        stepped
    }

    /// The mirror of a Rapier body, which from now on stays for as long as the body does. Use its id
    /// for attachments and contact pairs.
    ///
    /// # Errors
    /// There is no such body, it is a part of one of Rapier's own soft bodies, or one of its shapes is not supported.
    #[doc(alias("proxy_collider", "shadow_collider"))]
    pub fn mirror(
        &mut self,
        world: &mut World<impl Backend>,
        rapier: &PhysicsWorld,
        body: RigidBodyHandle,
    ) -> Result<ColliderId, Error> {
        let Some(theirs) = rapier.bodies.get(body) else {
            return Err(Error::Coupling(format!("Rapier has no body {body:?}")));
        };
        if theirs.is_soft_frame() {
            let cause = format!("{body:?} is a part of a Rapier soft body, which is not mirrored");
            return Err(Error::Coupling(cause));
        }
        self.drop_mirrors(world, |mirror| {
            theirs.colliders().iter().any(|&handle| mirror.source == Source::Collider(handle))
        });
        let mirror = self.mirror_of((Source::Body(body), Role::Kept), true, world, rapier)?;
        if mirror.role != Role::Proxy {
            mirror.role = Role::Kept;
        }
        Ok(mirror.id)
    }

    /// The Rapier body that `collider` mirrors, if it mirrors a whole body.
    pub fn rapier_body(&self, collider: ColliderId) -> Option<RigidBodyHandle> {
        if let Source::Body(body) = self.source(collider)? { Some(body) } else { None }
    }

    /// The fixed Rapier collider that a collider mirrors.
    pub fn rapier_collider(&self, collider: ColliderId) -> Option<ColliderHandle> {
        if let Source::Collider(theirs) = self.source(collider)? { Some(theirs) } else { None }
    }

    fn mirrored(&self) -> Mirrored {
        let bodies = self.mirrors.iter().filter_map(|mirror| Some((mirror.body()?, mirror.id)));
        let order = bodies.clone().map(|(body, _)| body).collect();
        Mirrored { order, ids: bodies.collect(), proxies: self.proxy_bodies() }
    }

    fn source(&self, collider: ColliderId) -> Option<Source> {
        self.mirrors.iter().find(|mirror| mirror.id == collider).map(|mirror| mirror.source)
    }

    pub(crate) fn mirror_of(
        &mut self,
        (source, role): (Source, Role),
        is_in_sync: bool,
        world: &mut World<impl Backend>,
        rapier: &PhysicsWorld,
    ) -> Result<&mut Mirror, Error> {
        if !self.indices.contains_key(&source) {
            let mirror = Mirror::new((source, role), is_in_sync, world, rapier, &mut self.shapes)?;
            self.mirrors.push(mirror);
            self.indices.insert(source, self.mirrors.len() - 1);
        }
        Ok(&mut self.mirrors[self.indices[&source]])
    }

    /// Removes the mirrors that `is_gone` selects, and forgets those whose colliders the user has removed.
    pub(crate) fn drop_mirrors(
        &mut self,
        world: &mut World<impl Backend>,
        is_gone: impl Fn(&Mirror) -> bool,
    ) {
        let count = self.mirrors.len();
        self.mirrors.retain(|mirror| {
            if is_gone(mirror) {
                // Removal fails only if the collider is already gone.
                _ = world.remove_collider(mirror.id);
            }
            world.collider(mirror.id).is_ok()
        });
        if self.mirrors.len() < count {
            self.indices = self
                .mirrors
                .iter()
                .enumerate()
                .map(|(index, mirror)| (mirror.source, index))
                .collect();
        }
    }

    fn find_nearby(
        &mut self,
        world: &mut World<impl Backend>,
        rapier: &PhysicsWorld,
    ) -> Result<(), Error> {
        self.shapes.forget_removed(&rapier.colliders);
        for mirror in &mut self.mirrors {
            if let Role::Nearby { idle_steps } = &mut mirror.role {
                *idle_steps += 1;
                // A sleeping body is not searched, and still needs what it lies on.
                let is_needed = |&handle: &ColliderHandle| {
                    let collider = rapier.colliders.get(handle);
                    collider.is_some_and(|it| sleepers_near(world, rapier, it).next().is_some())
                };
                if *idle_steps >= MAX_IDLE_STEPS
                    && mirror.source.colliders(rapier).iter().any(is_needed)
                {
                    *idle_steps = 0;
                }
            }
        }
        let (proxies, farthest) = (self.proxy_bodies(), max_travel(rapier));
        for body in self.bodies_to_search(world, rapier) {
            let parameters = world.parameters(body)?;
            let (ours, mask) = (parameters.layers(), parameters.layer_mask());
            for (handle, collider) in self.near(world, rapier, body, 0.0, farthest)? {
                let meets = |[theirs, filter]: [u32; 2]| theirs & mask != 0 && filter & ours != 0;
                let collides = layers(collider).into_iter().all(meets);
                let parent = collider.parent();
                if !collides || parent.is_some_and(|parent| proxies.contains(&parent)) {
                    continue;
                }
                let is_whole = |&parent: &RigidBodyHandle| {
                    !rapier.bodies[parent].is_fixed()
                        || self.indices.contains_key(&Source::Body(parent))
                };
                let source = parent.filter(is_whole).map_or(Source::Collider(handle), Source::Body);
                let role = Role::Nearby { idle_steps: 0 };
                let mirror = self.mirror_of((source, role), false, world, rapier)?;
                if matches!(mirror.role, Role::Nearby { .. }) {
                    mirror.role = role;
                }
            }
        }
        Ok(())
    }

    /// The soft bodies that are awake, the sleeping ones that Rapier's awake bodies come near, and a few in turn.
    fn bodies_to_search(
        &mut self,
        world: &World<impl Backend>,
        rapier: &PhysicsWorld,
    ) -> Vec<SoftBodyId> {
        if !self.has_stepped {
            return world.soft_bodies().collect();
        }
        if self.unpolled.is_empty() {
            self.unpolled.extend(world.soft_bodies());
        }
        let mut bodies = world.awake_soft_bodies();
        let polled = self.unpolled.drain(self.unpolled.len().saturating_sub(POLLED_PER_STEP)..);
        bodies.extend(polled.filter(|&body| world.is_enabled(body).is_ok()));
        for &handle in rapier.active_bodies().flat_map(|(_, body)| body.colliders()) {
            bodies.extend(sleepers_near(world, rapier, &rapier.colliders[handle]));
        }
        bodies.sort_unstable();
        bodies.dedup();
        bodies
    }

    /// Broad phase: Rapier's colliders that may come within `margin` (m) of a soft body in a step.
    /// `farthest` (m) bounds how far any collider moves in a step.
    pub(crate) fn near<'a>(
        &self,
        world: &mut World<impl Backend>,
        rapier: &'a PhysicsWorld,
        body: SoftBodyId,
        margin: f32,
        farthest: f32,
    ) -> Result<Vec<(ColliderHandle, &'a Collider)>, Error> {
        if !world.is_enabled(body)? {
            return Ok(Vec::new());
        }
        let bounds = world.step_bounds(body, rapier.integration_parameters.dt)?;
        let region = Aabb::new(bounds.min().into(), bounds.max().into()).loosened(margin);
        // Rapier's broad phase is empty until its first step, which may be still to come.
        let mut found: Vec<_> = match self.has_stepped {
            true => rapier
                .intersect_aabb_conservative(
                    region.loosened(2.0 * farthest),
                    QueryFilter::default(),
                )
                .collect(),
            false => rapier.colliders.iter().collect(),
        };
        found.retain(|(_, collider)| {
            collider.is_enabled()
                && !is_soft(collider, &rapier.bodies)
                && swept_aabb(rapier, collider).intersects(&region)
        });
        found.sort_unstable_by_key(|(handle, _)| handle.into_raw_parts());
        Ok(found)
    }

    pub(crate) fn proxy_bodies(&self) -> HashSet<RigidBodyHandle> {
        self.proxies.iter().flat_map(ProxySet::bodies).collect()
    }
}

/// A box round a collider, which may have passed a body in Rapier's step, or may hit it in the next.
fn swept_aabb(rapier: &PhysicsWorld, collider: &Collider) -> Aabb {
    let margin = 2.0 * travel(rapier, collider) + collider.contact_skin().max(0.0);
    collider.compute_aabb().loosened(margin)
}

fn sleepers_near(
    world: &World<impl Backend>,
    rapier: &PhysicsWorld,
    collider: &Collider,
) -> impl Iterator<Item = SoftBodyId> {
    let Aabb { mins, maxs } = swept_aabb(rapier, collider);
    world.sleeping_soft_bodies_near(mins.into(), maxs.into())
}

/// How far any point of a collider goes in a step, in m.
fn travel(rapier: &PhysicsWorld, collider: &Collider) -> f32 {
    let Some(body) = collider.parent().and_then(|parent| rapier.bodies.get(parent)) else {
        return 0.0;
    };
    let ball = collider.shape().compute_bounding_sphere(collider.position());
    let radius = (ball.center.distance(body.center_of_mass()) + ball.radius).min(1e9);
    let dt = rapier.integration_parameters.dt;
    (body.linvel().length() * dt + (body.angvel().length() * dt).min(2.0) * radius).max(0.0)
}

/// The greatest [`travel`] of any of Rapier's colliders, in m.
pub(crate) fn max_travel(rapier: &PhysicsWorld) -> f32 {
    let moving = rapier.active_bodies().flat_map(|(_, body)| body.colliders());
    moving.map(|&handle| travel(rapier, &rapier.colliders[handle])).fold(0.0, f32::max)
}

impl std::fmt::Debug for RapierCoupling {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RapierCoupling").field("mirrors", &self.mirrors.len()).finish()
    }
}
