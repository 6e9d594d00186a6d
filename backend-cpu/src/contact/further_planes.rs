//! The planes of two contacts that the cached plane does not cover, for soft contacts to push against.
//!
//! A light vertex between a heavy soft body and a collider would else be pushed into the collider. The contact pass
//! notes each plane, which then moves on with the collider's surface until the step ends.

use glam::Vec3;
use pliant_core::internal::contact::ALIKE;
use pliant_core::internal::{BLOCK_VERTICES, Stage, Touch};

use super::manifold::{Contact, NO_DEPTH};
use super::response::{PlaneResponse, PlaneRules};
use crate::block::{Row, VectorRow};
use crate::lanes::{Lanes, Vector, set_bits};
use crate::solver::Member;

/// Those of a block. A vertex without one has a zero normal.
#[derive(Clone, Default)]
pub(crate) struct FurtherPlaneRow {
    pub is_used: std::cell::Cell<bool>,
    normal: VectorRow,
    /// The level at the end of the step's first substep.
    level: Row,
    /// The velocity of the collider's surface.
    surface: VectorRow,
    friction: [Row; 2],
    obstacle: Row,
}

impl FurtherPlaneRow {
    /// `origin` is where the surface would have had the vertex in the first substep.
    fn set(&self, lane: usize, contact: &Contact, origin: Vec3) {
        if !self.is_used.replace(true) {
            let rows = self
                .normal
                .0
                .iter()
                .chain(&self.surface.0)
                .chain(&self.friction)
                .chain([&self.level]);
            rows.flat_map(|row| &row.0).for_each(|value| value.set(0.0));
        }
        let Contact { normal, surface, material, .. } = *contact;
        self.normal.store::<f32>(lane, Vector::splat(normal.into()));
        self.level.store(lane, normal.dot(origin) + contact.vertex_depth);
        self.surface.store::<f32>(lane, Vector::splat(surface.into()));
        self.friction[0].store(lane, material.friction);
        self.friction[1].store(lane, material.static_friction);
        self.obstacle.store(lane, contact.obstacle as f32);
    }

    /// The normals, and the least position along each, at a `time` after the step's first substep.
    #[inline(always)]
    pub fn at<L: Lanes>(&self, lane: usize, time: f32) -> (Vector<L>, L) {
        let normal = self.normal.load::<L>(lane);
        let rise = normal.dot(self.surface.load(lane)) * L::splat(time);
        (normal, self.level.load::<L>(lane) + rise)
    }
}

impl<'a> Member<'a> {
    /// Its further planes by block. There are none unless it has soft contacts and a contact pass.
    pub(crate) fn further_planes(self) -> &'a [[FurtherPlaneRow; 2]] {
        let has_any = self.stages().has(Stage::SoftContacts) && self.body.input.passes > 0;
        if has_any { &self.scratch.further_planes } else { &[] }
    }

    /// Keeps the planes of a vertex's contacts with obstacles that do not yield. Call it before the vertex is moved.
    pub(super) fn note_further_planes(self, slot: usize, contacts: &[Contact], substep: u32) {
        let Some(both) = self.further_planes().get(slot / BLOCK_VERTICES) else { return };
        // The cached plane is the one contact that has no weight.
        let counts = |contact: &&Contact| {
            contact.weight > 0.0
                && contact.vertex_depth > NO_DEPTH
                && !(contact.is_sensor || self.obstacle_of(contact).responds())
        };
        for contact in contacts.iter().filter(counts) {
            let (lane, time) = (slot % BLOCK_VERTICES, self.body.input.h * substep as f32);
            let first = Vec3::from(both[0].normal.load::<f32>(lane));
            let is_taken =
                both[0].is_used.get() && first != Vec3::ZERO && first.dot(contact.normal) < ALIKE;
            both[usize::from(is_taken)].set(
                lane,
                contact,
                self.body.point(slot) - contact.surface * time,
            );
        }
    }

    /// Gives friction to the vertices that their further planes have pushed back by `lift`, and reports that load. Takes and
    /// gives their positions and velocities, in which the lift is.
    #[inline(always)]
    pub(crate) fn rest_on_further_planes<L: Lanes>(
        self,
        (block, lane): (usize, usize),
        planes: &FurtherPlaneRow,
        lift: L,
        state @ [position, velocity]: [Vector<L>; 2],
    ) -> [Vector<L>; 2] {
        let input = &self.body.input;
        let (normal, surface) = (planes.normal.load::<L>(lane), planes.surface.load::<L>(lane));
        let material = [planes.friction[0].load(lane), planes.friction[1].load(lane), L::zero()];
        let before = velocity - normal * (lift * L::splat(input.inv_h));
        let (slip, rules) = (before - surface, PlaneRules::under_soft_contacts(input));
        let response = PlaneResponse::new((normal, lift), material, [slip, Vector::zero()], &rules);
        let [position, slip] = response.apply(normal, [position - normal * lift, slip]);
        if input.reports {
            let gained = VectorRow::default();
            gained.store(lane, slip + surface - before);
            set_bits(L::bits(response.touches())).for_each(|index| {
                self.report_further_plane(planes, block * BLOCK_VERTICES + lane + index, &gained)
            });
        }
        [position, Vector::select(response.touches(), slip + surface, state[1])]
    }

    #[cold]
    fn report_further_plane(self, planes: &FurtherPlaneRow, slot: usize, gained: &VectorRow) {
        let lane = slot % BLOCK_VERTICES;
        let obstacle = planes.obstacle.load::<f32>(lane) as u32;
        let normal = Vec3::from(planes.normal.load::<f32>(lane));
        let clearance = self.body.input.obstacles[obstacle as usize].clearance;
        let point = self.body.point(slot) - normal * clearance;
        let impulse = Vec3::from(gained.load::<f32>(lane)) / self.body.inv_mass(slot);
        self.report_contact(Touch { slot: slot as u32, obstacle, point, normal, impulse });
    }
}
