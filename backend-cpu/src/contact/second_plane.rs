//! The plane of a contact that the cached plane does not cover, for soft contacts to push against.
//!
//! A light vertex between a heavy soft body and a collider would else be pushed into the collider. The contact pass
//! notes the plane, which then moves on with the collider's surface until the step ends.

use glam::Vec3;
use pliant_core::internal::{BLOCK_VERTICES, Stage, Touch};

use super::manifold::{Contact, NO_DEPTH};
use super::response::{PlaneResponse, PlaneRules};
use crate::block::{Row, VectorRow, registers};
use crate::lanes::{Lanes, Vector, set_bits};
use crate::solver::Member;

/// Those of a block. A vertex without one has a zero normal.
#[derive(Clone, Default)]
pub(crate) struct SecondPlaneRow {
    pub is_used: std::cell::Cell<bool>,
    normal: VectorRow,
    /// The level at the end of the step's first substep.
    level: Row,
    /// The velocity of the collider's surface.
    surface: VectorRow,
    friction: [Row; 2],
    obstacle: Row,
}

impl SecondPlaneRow {
    /// The normals, and the least position along each, at a `time` after the step's first substep.
    #[inline(always)]
    pub fn at<L: Lanes>(&self, lane: usize, time: f32) -> (Vector<L>, L) {
        let normal = self.normal.load::<L>(lane);
        let rise = normal.dot(self.surface.load(lane)) * L::splat(time);
        (normal, self.level.load::<L>(lane) + rise)
    }
}

impl<'a> Member<'a> {
    /// Its second planes by block. There are none unless it has soft contacts and a contact pass.
    pub(crate) fn second_planes(self) -> &'a [SecondPlaneRow] {
        let has_any = self.stages().has(Stage::SoftContacts) && self.body.input.passes > 0;
        if has_any { &self.scratch.second_planes } else { &[] }
    }

    /// Keeps the plane of a vertex's deepest contact with an obstacle that does not yield. Call it before the vertex is moved.
    pub(super) fn note_second_plane(self, slot: usize, contacts: &[Contact], substep: u32) {
        let Some(planes) = self.second_planes().get(slot / BLOCK_VERTICES) else { return };
        // The cached plane is the one contact that has no weight.
        let counts = |contact: &&Contact| {
            contact.weight > 0.0
                && contact.vertex_depth > NO_DEPTH
                && !(contact.is_sensor || self.obstacle_of(contact).responds())
        };
        let by_depth = |a: &&Contact, b: &&Contact| a.vertex_depth.total_cmp(&b.vertex_depth);
        let Some(contact) = contacts.iter().filter(counts).max_by(by_depth) else { return };
        if !planes.is_used.replace(true) {
            for lane in registers::<f32>() {
                planes.normal.store::<f32>(lane, Vector::zero());
                planes.surface.store::<f32>(lane, Vector::zero());
                [&planes.level]
                    .into_iter()
                    .chain(&planes.friction)
                    .for_each(|row| row.store(lane, 0.0f32));
            }
        }
        let (Contact { normal, surface, material, .. }, lane) = (*contact, slot % BLOCK_VERTICES);
        let first = self.body.point(slot) - surface * (self.body.input.h * substep as f32);
        planes.normal.store::<f32>(lane, Vector::splat(normal.into()));
        planes.level.store(lane, normal.dot(first) + contact.vertex_depth);
        planes.surface.store::<f32>(lane, Vector::splat(surface.into()));
        planes.friction[0].store(lane, material.friction);
        planes.friction[1].store(lane, material.static_friction);
        planes.obstacle.store(lane, contact.obstacle as f32);
    }

    /// Gives friction to the vertices that their second planes have pushed back by `lift`, and reports that load. Takes and
    /// gives their positions and velocities, in which the lift is.
    #[inline(always)]
    pub(crate) fn rest_on_second_planes<L: Lanes>(
        self,
        (block, lane): (usize, usize),
        lift: L,
        state @ [position, velocity]: [Vector<L>; 2],
    ) -> [Vector<L>; 2] {
        let (planes, input) = (&self.scratch.second_planes[block], &self.body.input);
        let (normal, surface) = (planes.normal.load::<L>(lane), planes.surface.load::<L>(lane));
        let material = [planes.friction[0].load(lane), planes.friction[1].load(lane), L::zero()];
        let before = velocity - normal * (lift * L::splat(input.inv_h));
        let (slip, rules) = (before - surface, PlaneRules::new(|_| input));
        let response = PlaneResponse::new((normal, lift), material, [slip, Vector::zero()], &rules);
        let [position, slip] = response.apply(normal, [position - normal * lift, slip]);
        if input.reports {
            let gained = VectorRow::default();
            gained.store(lane, slip + surface - before);
            set_bits(L::bits(response.touches()))
                .for_each(|index| self.report_second_plane(block, lane + index, &gained));
        }
        [position, Vector::select(response.touches(), slip + surface, state[1])]
    }

    #[cold]
    fn report_second_plane(self, block: usize, lane: usize, gained: &VectorRow) {
        let (planes, slot) = (&self.scratch.second_planes[block], block * BLOCK_VERTICES + lane);
        let obstacle = planes.obstacle.load::<f32>(lane) as u32;
        let normal = Vec3::from(planes.normal.load::<f32>(lane));
        let clearance = self.body.input.obstacles[obstacle as usize].clearance;
        let point = self.body.point(slot) - normal * clearance;
        let impulse = Vec3::from(gained.load::<f32>(lane)) / self.body.inv_mass(slot);
        self.report_contact(Touch { slot: slot as u32, obstacle, point, normal, impulse });
    }
}
