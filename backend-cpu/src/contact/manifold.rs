//! The contacts of one vertex, and the correction that satisfies them.
//!
//! A hit on a face is split among its corners. So every contact ends up at single vertices, which
//! can be solved in any order, or in parallel.

use glam::Vec3;
use pliant_core::internal::ContactMaterial;
use pliant_core::internal::contact::{ALIKE, MANIFOLD_ITERATIONS, MAX_MANIFOLD_CONTACTS};

/// An iteration that moves the vertex less than this is the last, in m.
const SETTLED: f32 = 1e-8;

pub(super) const NO_DEPTH: f32 = -1e30;

/// A contact constraint between an obstacle and a vertex, with its solution.
#[derive(Clone, Copy, Default)]
pub(super) struct Contact {
    pub obstacle: u32,
    pub is_sensor: bool,
    /// `normal`, `point`, `slip`, `surface` and `impulse_scale` are means with this total weight.
    pub weight: f32,
    pub normal: Vec3,
    pub point: Vec3,
    /// The tangential relative velocity, which friction opposes.
    pub slip: Vec3,
    /// The obstacle's velocity.
    pub surface: Vec3,
    /// The obstacle feels this many times the vertex's impulse, where pins take some of it.
    pub impulse_scale: f32,
    /// The position correction that is needed along the normal.
    pub depth: f32,
    /// The same for the vertex alone. It is `NO_DEPTH` if only its faces have been hit.
    pub vertex_depth: f32,
    /// The velocity change that is needed along the normal.
    pub closing: f32,
    pub material: ContactMaterial,
    pub solution: Solution,
}

/// One contact's accumulated changes to its vertex.
#[derive(Clone, Copy, Default)]
pub(super) struct Solution {
    /// The changes of position and of velocity along the normal.
    pub normal: [f32; 2],
    /// The change of velocity along the surface, and the most that it could have been. The vertex also goes
    /// back by that times the substep, or what sticks would creep.
    pub friction: Vec3,
    pub limit: f32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Manifolds {
    pub slot: u32,
    /// The two contacts that pinch it, the one on the pinch's owner first.
    pub pinch: Option<[u8; 2]>,
    count: usize,
    contacts: [Contact; MAX_MANIFOLD_CONTACTS],
}

impl Contact {
    /// The vertex's change of velocity.
    pub fn kick(&self) -> Vec3 {
        self.normal * self.solution.normal[1] + self.solution.friction
    }

    /// Merges a like contact. The mean keeps the centre of pressure, and the maximum satisfies the
    /// deepest hit.
    fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        let share = other.weight / self.weight;
        self.normal = (self.normal + (other.normal - self.normal) * share).normalize();
        self.point += (other.point - self.point) * share;
        self.slip += (other.slip - self.slip) * share;
        self.surface += (other.surface - self.surface) * share;
        self.impulse_scale += (other.impulse_scale - self.impulse_scale) * share;
        self.depth = self.depth.max(other.depth);
        self.vertex_depth = self.vertex_depth.max(other.vertex_depth);
        self.closing = self.closing.max(other.closing);
    }

    /// When there are too many contacts, the one of lowest rank is dropped.
    fn rank(&self) -> f32 {
        if self.is_sensor { f32::MIN } else { self.depth }
    }
}

impl Manifolds {
    pub fn new(slot: u32) -> Self {
        Self { slot, ..Self::default() }
    }

    pub fn contacts(&self) -> &[Contact] {
        &self.contacts[..self.count]
    }

    pub fn contacts_mut(&mut self) -> &mut [Contact] {
        &mut self.contacts[..self.count]
    }

    /// Without `has_manifolds`, an obstacle keeps only its deepest hit.
    pub fn add(&mut self, new: Contact, has_manifolds: bool) {
        let contacts = &mut self.contacts[..self.count];
        let is_alike = |old: &Contact| !has_manifolds || old.normal.dot(new.normal) > ALIKE;
        let rival =
            match contacts.iter().position(|old| old.obstacle == new.obstacle && is_alike(old)) {
                Some(twin) if has_manifolds => return contacts[twin].merge(&new),
                Some(twin) => twin,
                None if self.count < MAX_MANIFOLD_CONTACTS - 1 => return self.add_last(new),
                None => (1..self.count)
                    .fold(0, |a, b| if contacts[b].rank() < contacts[a].rank() { b } else { a }),
            };
        if new.rank() > contacts[rival].rank() {
            contacts[rival] = new;
        }
    }

    /// Appends a contact. `add` always leaves room for one.
    pub fn add_last(&mut self, new: Contact) {
        self.contacts[self.count] = new;
        self.count += 1;
    }

    /// Solves all contacts as if their obstacles could not move, and returns the changes of position and
    /// velocity. A contact for which `shares` gives values keeps those shares of its last solution instead.
    pub fn solve(&mut self, h: f32, shares: impl Fn(&Contact) -> Option<[f32; 3]>) -> [Vec3; 2] {
        let ([mut shift, mut kick], mut is_open) =
            ([Vec3::ZERO; 2], [false; MAX_MANIFOLD_CONTACTS]);
        for (contact, is_open) in self.contacts[..self.count].iter_mut().zip(&mut is_open) {
            let shares = shares(contact);
            let ([of_position, of_velocity, of_friction], old) =
                (shares.unwrap_or_default(), &mut contact.solution);
            (old.normal, old.friction) = (
                [old.normal[0] * of_position, old.normal[1] * of_velocity],
                old.friction * of_friction,
            );
            shift += contact.normal * old.normal[0] + old.friction * h;
            kick += contact.kick();
            *is_open = shares.is_none() && !contact.is_sensor;
        }
        let rounds = if is_open.iter().filter(|&&is_open| is_open).count() > 1 {
            MANIFOLD_ITERATIONS
        } else {
            1
        };
        for _ in 0..rounds {
            let before = [shift, kick];
            for (contact, _) in
                self.contacts.iter_mut().zip(is_open).filter(|(_, is_open)| *is_open)
            {
                let (Contact { normal, material, .. }, old) = (*contact, contact.solution);
                let impulse = (old.normal[1] + contact.closing - normal.dot(kick)).max(0.0);
                let slip = contact.slip + kick;
                let wanted = old.friction - (slip - normal * normal.dot(slip));
                let (mut limit, mut friction) = (material.static_friction * impulse, wanted);
                if wanted.length() > limit {
                    limit = material.friction * impulse;
                    friction = wanted.normalize_or_zero() * limit;
                }
                kick += normal * (impulse - old.normal[1]) + (friction - old.friction);
                let push = (old.normal[0] + contact.depth - normal.dot(shift)).max(0.0);
                shift += normal * (push - old.normal[0]) + (friction - old.friction) * h;
                contact.solution = Solution { normal: [push, impulse], friction, limit };
            }
            if (shift - before[0]).length_squared() + ((kick - before[1]) * h).length_squared()
                < SETTLED * SETTLED
            {
                break;
            }
        }
        [shift, kick]
    }
}
