//! The contacts of one vertex, and the correction that satisfies them.
//!
//! A hit on a face is split among its corners. So every contact ends up at single vertices, which
//! can be solved in any order, or in parallel.

use glam::Vec3;
use pliant_core::internal::ContactMaterial;
use pliant_core::internal::contact::{ALIKE, MANIFOLD_ITERATIONS, MAX_MANIFOLD_CONTACTS};

/// An iteration that moves the vertex less than this is the last, in m.
const SETTLED: f32 = 1e-8;

/// A contact constraint between an obstacle and a vertex, with its solution.
#[derive(Clone, Copy, Default)]
pub(super) struct Contact {
    pub obstacle: u32,
    pub is_sensor: bool,
    /// `normal`, `point`, `slip` and `impulse_scale` are means with this total weight.
    pub weight: f32,
    pub normal: Vec3,
    pub point: Vec3,
    /// The tangential relative velocity, which friction opposes.
    pub slip: Vec3,
    /// The obstacle feels this many times the vertex's impulse, where pins take some of it.
    pub impulse_scale: f32,
    /// The position correction that is needed along the normal.
    pub depth: f32,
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
    /// The changes of position and of velocity along the surface.
    pub tangent: [Vec3; 2],
}

#[derive(Clone, Copy, Default)]
pub(super) struct Manifolds {
    pub slot: u32,
    count: usize,
    contacts: [Contact; MAX_MANIFOLD_CONTACTS],
}

impl Contact {
    /// The vertex's changes of position and of velocity.
    pub fn change(&self) -> [Vec3; 2] {
        [0, 1].map(|i| self.normal * self.solution.normal[i] + self.solution.tangent[i])
    }

    /// Twice the energy per kg that each of those changes removes.
    pub fn work(&self) -> [f32; 2] {
        let (needed, Solution { normal, tangent }) = ([self.depth, self.closing], self.solution);
        [0, 1].map(|i| normal[i] * needed[i].max(0.0) + tangent[i].length_squared())
    }

    /// Merges a like contact. The mean keeps the centre of pressure, and the maximum satisfies the
    /// deepest hit.
    fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        let share = other.weight / self.weight;
        self.normal = (self.normal + (other.normal - self.normal) * share).normalize();
        self.point += (other.point - self.point) * share;
        self.slip += (other.slip - self.slip) * share;
        self.impulse_scale += (other.impulse_scale - self.impulse_scale) * share;
        self.depth = self.depth.max(other.depth);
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
    /// velocity. A contact for which `shares` gives a value keeps that share of its last solution instead.
    pub fn solve(&mut self, h: f32, shares: impl Fn(&Contact) -> Option<[f32; 2]>) -> [Vec3; 2] {
        let ([mut shift, mut kick], mut is_open) =
            ([Vec3::ZERO; 2], [false; MAX_MANIFOLD_CONTACTS]);
        for (contact, is_open) in self.contacts[..self.count].iter_mut().zip(&mut is_open) {
            let shares = shares(contact);
            let Solution { normal, tangent } = &mut contact.solution;
            for (i, share) in shares.unwrap_or_default().into_iter().enumerate() {
                (normal[i], tangent[i]) = (normal[i] * share, tangent[i] * share);
            }
            let [moved, kicked] = contact.change();
            (shift, kick) = (shift + moved, kick + kicked);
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
                let wanted = old.tangent[1] - (slip - normal * normal.dot(slip));
                let sticks = wanted.length() <= material.static_friction * impulse;
                let drag = if sticks {
                    wanted
                } else {
                    wanted.normalize_or_zero() * (material.friction * impulse)
                };
                kick += normal * (impulse - old.normal[1]) + (drag - old.tangent[1]);

                // A vertex that sticks also goes back by what it slid, or it would creep.
                let back = if sticks { drag * h } else { Vec3::ZERO };
                let push = (old.normal[0] + contact.depth - normal.dot(shift)).max(0.0);
                shift += normal * (push - old.normal[0]) + (back - old.tangent[0]);
                contact.solution = Solution { normal: [push, impulse], tangent: [back, drag] };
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
