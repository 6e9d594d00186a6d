//! Proxies: small Rapier bodies attached to vertices, so that Rapier's solver and queries see a soft body.
//!
//! After the hybrid coupling of Peñalva Carbonell and others.

use std::collections::{BTreeMap, BTreeSet};

use pliant_core::internal::{is_hidden, require};
use pliant_core::{Attachment, AttachmentId, Backend, Error, SoftBodyId, World};
use rapier3d::prelude::{
    ColliderBuilder, Group, InteractionGroups, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle,
    Vector,
};

use crate::RapierCoupling;
use crate::coupling::max_travel;
use crate::mass_transfers::MassTransfers;
use crate::mirror::{Role, Source};
use crate::range;

/// Where a soft body has proxies, and what they are like. See [`RapierCoupling::set_proxies`].
///
/// Rapier's queries, joints and characters meet proxies as they do any ball. A proxy takes its mass
/// from its vertex, and Rapier's step sees only that and the last step's force. So something far
/// heavier sinks in when it lands. The coupling sets the proxies' forces.
///
/// A solid with collision vertices has its proxies at those, and they take their mass from its voxels.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("RigidProxies", "AuxiliaryBodies"))]
pub struct Proxies {
    radius: f32,
    vertices: BTreeSet<u32>,
    is_on_contact: bool,
    mass_share: f32,
    groups: InteractionGroups,
}

impl Proxies {
    /// Balls of `radius` (m, 10⁻⁶ to 10⁶), as yet nowhere. Rays slip between those that do not overlap.
    pub fn new(radius: f32) -> Self {
        let groups = InteractionGroups::all()
            .with_memberships(Group::GROUP_32)
            .with_filter(!Group::GROUP_32);
        Self { radius, vertices: BTreeSet::new(), is_on_contact: false, mass_share: 0.5, groups }
    }

    /// Keeps a proxy at each of these vertices.
    #[must_use]
    pub fn with_vertices(mut self, vertices: impl IntoIterator<Item = u32>) -> Self {
        self.vertices.extend(vertices);
        self
    }

    /// Also puts a proxy at each vertex that a Rapier collider comes near, until they separate (default
    /// `false`). That reads the body's vertices in every step in which a collider is near it.
    #[must_use]
    pub fn with_on_contact(self, is_on_contact: bool) -> Self {
        Self { is_on_contact, ..self }
    }

    /// Sets how much of its vertex's mass a proxy takes (above 0 and below 1, default 0.5).
    #[must_use]
    pub fn with_mass_share(self, mass_share: f32) -> Self {
        Self { mass_share, ..self }
    }

    /// Sets the proxies' collision groups. By default they are in group 32 alone, and collide with
    /// all other groups.
    #[must_use]
    pub fn with_collision_groups(self, groups: InteractionGroups) -> Self {
        Self { groups, ..self }
    }
}

/// One soft body's proxies.
pub(crate) struct ProxySet {
    body: SoftBodyId,
    settings: Proxies,
    /// The proxies by vertex.
    proxies: BTreeMap<u32, Proxy>,
    mass_transfers: MassTransfers,
}

#[derive(Clone, Copy)]
struct Proxy {
    handle: RigidBodyHandle,
    /// The attachment to the vertex. A pin's proxy has none, and is kinematic instead.
    attachment: Option<AttachmentId>,
}

impl ProxySet {
    pub fn bodies(&self) -> impl Iterator<Item = RigidBodyHandle> {
        self.proxies.values().map(|proxy| proxy.handle)
    }
}

impl RapierCoupling {
    /// Gives a soft body these proxies in place of those it had. `Proxies::new` alone removes all.
    ///
    /// The body still meets mirrors too. Give it a layer mask of 0 to have proxies only.
    ///
    /// # Errors
    /// A setting or a vertex is out of range, or collision vertices stand in for a vertex.
    #[doc(alias = "set_rigid_proxies")]
    pub fn set_proxies(
        &mut self,
        world: &mut World<impl Backend>,
        rapier: &mut PhysicsWorld,
        body: SoftBodyId,
        settings: Proxies,
    ) -> Result<(), Error> {
        let Proxies { radius, mass_share, .. } = settings;
        require((1e-6..=1e6).contains(&radius), "proxies", "radius", radius, "from 10⁻⁶ to 10⁶")?;
        require(
            mass_share > 0.0 && mass_share < 1.0,
            "proxies",
            "mass share",
            mass_share,
            "between 0 and 1",
        )?;
        world.inv_mass(body, settings.vertices.last().copied().unwrap_or(0))?;
        let shared = world.shared_settings(body)?;
        if let Some(vertex) = settings.vertices.iter().find(|&&vertex| is_hidden(shared, vertex)) {
            return Err(Error::Coupling(format!(
                "vertex {vertex} makes no contacts: put the proxy at a collision vertex"
            )));
        }
        if let Some(index) = self.proxies.iter().position(|set| set.body == body) {
            self.arrange(index, &BTreeSet::new(), world, rapier)?;
            self.proxies.remove(index);
        }
        let wanted = settings.vertices.clone();
        self.proxies.push(ProxySet {
            body,
            settings,
            proxies: BTreeMap::new(),
            mass_transfers: MassTransfers::default(),
        });
        self.arrange(self.proxies.len() - 1, &wanted, world, rapier)
    }

    /// Each vertex of a soft body that has a proxy now, with that proxy.
    pub fn proxies(&self, body: SoftBodyId) -> impl Iterator<Item = (u32, RigidBodyHandle)> {
        let sets = self.proxies.iter().filter(move |set| set.body == body);
        sets.flat_map(|set| set.proxies.iter().map(|(&vertex, proxy)| (vertex, proxy.handle)))
    }

    /// Removes proxies whose soft body, Rapier body or attachment the user has removed. A disabled
    /// body has no proxies until it is enabled again.
    pub(crate) fn drop_broken_proxies(
        &mut self,
        world: &mut World<impl Backend>,
        rapier: &mut PhysicsWorld,
    ) -> Result<(), Error> {
        for index in 0..self.proxies.len() {
            let set = &mut self.proxies[index];
            let is_intact = |proxy: &Proxy| {
                let is_attached =
                    proxy.attachment.is_none_or(|attachment| world.attachment(attachment).is_ok());
                is_attached
                    && world.is_enabled(set.body).is_ok()
                    && rapier.bodies.contains(proxy.handle)
            };
            let intact: BTreeSet<_> =
                set.proxies.iter().filter(|(_, proxy)| is_intact(proxy)).map(|(&v, _)| v).collect();
            set.settings
                .vertices
                .retain(|vertex| intact.contains(vertex) || !set.proxies.contains_key(vertex));
            let wanted = match world.is_enabled(set.body) {
                Ok(true) => &intact | &set.settings.vertices,
                _ => BTreeSet::new(),
            };
            self.arrange(index, &wanted, world, rapier)?;
        }
        self.proxies.retain(|set| world.is_enabled(set.body).is_ok());
        Ok(())
    }

    /// Adds and removes on-contact proxies, and moves the kinematic proxies of pins.
    pub(crate) fn update_proxies(
        &mut self,
        world: &mut World<impl Backend>,
        rapier: &mut PhysicsWorld,
    ) -> Result<(), Error> {
        for index in 0..self.proxies.len() {
            if self.proxies[index].settings.is_on_contact
                && world.is_enabled(self.proxies[index].body)?
            {
                let wanted = self.wanted(&self.proxies[index], world, rapier)?;
                self.arrange(index, &wanted, world, rapier)?;
            }
            let set = &self.proxies[index];
            if set.proxies.values().any(|proxy| proxy.attachment.is_none()) {
                let positions = world.positions(set.body)?;
                for (&pin, proxy) in
                    set.proxies.iter().filter(|(_, proxy)| proxy.attachment.is_none())
                {
                    range::check("a pin's position", &positions[pin as usize])?;
                    rapier.bodies[proxy.handle]
                        .set_next_kinematic_translation(positions[pin as usize].into());
                }
            }
        }
        Ok(())
    }

    fn wanted(
        &self,
        set: &ProxySet,
        world: &mut World<impl Backend>,
        rapier: &PhysicsWorld,
    ) -> Result<BTreeSet<u32>, Error> {
        let (&Proxies { radius, groups, .. }, proxies) = (&set.settings, self.proxy_bodies());
        let (mut wanted, dt) = (set.settings.vertices.clone(), rapier.integration_parameters.dt);
        let mut near = self.near(world, rapier, set.body, 3.0 * radius, max_travel(rapier))?;
        near.retain(|(_, other)| {
            groups.test(other.collision_groups())
                && other.parent().is_none_or(|p| !proxies.contains(&p))
        });
        if near.is_empty() {
            return Ok(wanted);
        }
        let vertices = world.positions(set.body)?.into_iter().zip(world.velocities(set.body)?);
        let shared = world.shared_settings(set.body)?;
        let colliding = (0..).zip(vertices).filter(|&(vertex, _)| !is_hidden(shared, vertex));
        for (vertex, (position, velocity)) in colliding {
            // Hysteresis: an existing proxy has a wider margin, so that it does not flicker.
            let margin = if set.proxies.contains_key(&vertex) { 3.0 } else { 2.0 } * radius;
            let position = position.into();
            let is_near = near.iter().any(|(_, other)| {
                let theirs = other
                    .parent()
                    .map_or(Vector::ZERO, |body| rapier.bodies[body].velocity_at_point(position));
                let travel = 2.0 * dt * theirs.distance(velocity.into());
                other.shape().distance_to_point(other.position(), position, true) < margin + travel
            });
            wanted.extend(is_near.then_some(vertex));
        }
        Ok(wanted)
    }

    /// Adds and removes proxies so that a set has them at exactly the `wanted` vertices. Mass and
    /// momentum are conserved.
    fn arrange(
        &mut self,
        index: usize,
        wanted: &BTreeSet<u32>,
        world: &mut World<impl Backend>,
        rapier: &mut PhysicsWorld,
    ) -> Result<(), Error> {
        let set = &mut self.proxies[index];
        let gone: Vec<_> =
            set.proxies.extract_if(.., |vertex, _| !wanted.contains(vertex)).collect();
        let new: Vec<_> =
            wanted.iter().copied().filter(|vertex| !set.proxies.contains_key(vertex)).collect();
        if gone.is_empty() && new.is_empty() {
            return Ok(());
        }
        let body = set.body;
        let velocities =
            if world.is_enabled(body).is_ok() { world.velocities(body)? } else { Vec::new() };
        for (vertex, Proxy { handle, attachment }) in gone {
            let theirs = rapier.remove_body(handle).map(|proxy| proxy.linvel());
            if let Some(&velocity) = attachment.and(velocities.get(vertex as usize)) {
                let mass = set.mass_transfers.give_back(world, (body, vertex))?;
                let delta_v = theirs.map_or(Vector::ZERO, |theirs| theirs - Vector::from(velocity));
                if mass > 0.0 {
                    world.add_vertex_impulse(body, vertex, delta_v * mass)?;
                }
            }
        }
        self.drop_mirrors(world, |mirror| {
            mirror.role == Role::Proxy && !mirror.source.exists(rapier)
        });
        let positions = if new.is_empty() { Vec::new() } else { world.positions(body)? };
        for vertex in new {
            let state = [positions[vertex as usize], velocities[vertex as usize]].map(Vector::from);
            let proxy = self.make_proxy((index, vertex), state, world, rapier)?;
            self.proxies[index].proxies.insert(vertex, proxy);
        }
        Ok(())
    }

    fn make_proxy(
        &mut self,
        (index, vertex): (usize, u32),
        [position, velocity]: [Vector; 2],
        world: &mut World<impl Backend>,
        rapier: &mut PhysicsWorld,
    ) -> Result<Proxy, Error> {
        let ProxySet { body, ref settings, ref mut mass_transfers, .. } = self.proxies[index];
        let (parameters, inv_mass) = (world.parameters(body)?, world.inv_mass(body, vertex)?);
        range::check("a proxy's position", position.as_ref())?;
        range::check("a proxy's velocity", velocity.as_ref())?;
        let taken =
            [parameters.friction(), parameters.gravity_factor(), parameters.linear_damping()];
        range::check("a proxy's friction, gravity factor or damping", &taken)?;
        let ball = ColliderBuilder::ball(settings.radius)
            .collision_groups(settings.groups)
            .friction(parameters.friction())
            .restitution(parameters.restitution());
        if inv_mass == 0.0 {
            let (handle, _) = rapier
                .insert(RigidBodyBuilder::kinematic_position_based().translation(position), ball);
            return Ok(Proxy { handle, attachment: None });
        }
        let dynamic = RigidBodyBuilder::dynamic()
            .translation(position)
            .linvel(velocity)
            .lock_rotations()
            .can_sleep(false)
            .gravity_scale(parameters.gravity_factor())
            .linear_damping(parameters.linear_damping());
        let mass = mass_transfers.take(world, (body, vertex), settings.mass_share)?;
        if let Err(error) = range::check("a proxy's mass, or its inverse,", &[mass, mass.recip()]) {
            mass_transfers.give_back(world, (body, vertex))?;
            return Err(error);
        }
        let (handle, _) = rapier.insert(dynamic, ball.mass(mass));
        let mirror = self
            .mirror_of((Source::Body(handle), Role::Proxy), true, world, rapier)
            .map(|mirror| mirror.id);
        let attachment = mirror.and_then(|mirror| {
            world.add_attachment(Attachment::new(body, mirror).with_point_at(vertex, position))
        });
        if attachment.is_err() {
            rapier.remove_body(handle);
            self.proxies[index].mass_transfers.give_back(world, (body, vertex))?;
        }
        Ok(Proxy { handle, attachment: Some(attachment?) })
    }
}
