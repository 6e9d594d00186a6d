//! The planes of two contacts that the cached plane does not cover, for soft contacts to push against.
//!
//! A light vertex between a heavy soft body and a collider would else be pushed into the collider. The contact pass
//! notes each plane, which then moves on with the collider's surface until the step ends. That of a dynamic collider
//! lasts one substep, and the collider then gets its load.

use glam::Vec3;
use pliant_core::internal::contact::{ALIKE, SLOP, WHOLE_LOAD};
use pliant_core::internal::{BLOCK_VERTICES, Obstacle, Stage, Touch, soft};

use super::manifold::{Contact, NO_DEPTH};
use super::response::{PlaneResponse, PlaneRules};
use crate::block::{Row, VectorRow, points_at};
use crate::lanes::{Lanes, Vector, set_bits};
use crate::rigid::{IslandContext, Push};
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
    /// The time after the first substep at which it lapses.
    end: Row,
    /// The velocity that it has given the vertex in this substep.
    gained: VectorRow,
}

impl FurtherPlaneRow {
    /// `origin` is where the surface would have had the vertex in the first substep.
    fn set(&self, lane: usize, contact: &Contact, origin: Vec3, end: f32) {
        if !self.is_used.replace(true) {
            let rows = self
                .normal
                .0
                .iter()
                .chain(&self.surface.0)
                .chain(&self.friction)
                .chain(&self.gained.0)
                .chain([&self.level, &self.end]);
            rows.flat_map(|row| &row.0).for_each(|value| value.set(0.0));
        }
        let Contact { normal, surface, material, .. } = *contact;
        self.normal.store::<f32>(lane, Vector::splat(normal.into()));
        self.level.store(lane, normal.dot(origin) + contact.vertex_depth);
        self.surface.store::<f32>(lane, Vector::splat(surface.into()));
        self.friction[0].store(lane, material.friction);
        self.friction[1].store(lane, material.static_friction);
        self.obstacle.store(lane, contact.obstacle as f32);
        self.end.store(lane, end);
    }

    /// The normals, and the least position along each, at a `time` after the step's first substep.
    #[inline(always)]
    pub fn at<L: Lanes>(&self, lane: usize, time: f32) -> (Vector<L>, L) {
        let lasts = L::splat(time).less_than(self.end.load(lane));
        let normal = Vector::select(lasts, self.normal.load(lane), Vector::zero());
        let rise = normal.dot(self.surface.load(lane)) * L::splat(time);
        (normal, (self.level.load::<L>(lane) + rise).only_where(lasts))
    }
}

/// Whether vertices are on their planes, and have hardly `slid` in a substep of length `h`.
#[inline(always)]
fn rests<L: Lanes>(
    (normal, level): (Vector<L>, L),
    [position, slid]: [Vector<L>; 2],
    h: f32,
) -> L::Mask {
    let most = soft::GRIP_SPEED * h;
    L::zero().less_than(normal.length_squared())
        & normal.dot(position).less_than(level + L::splat(SLOP))
        & slid.length_squared().less_than(L::splat(most * most))
}

impl<'a> Member<'a> {
    /// Its further planes by block. There are none unless it has soft contacts and a contact pass.
    pub(crate) fn further_planes(self) -> &'a [[FurtherPlaneRow; 2]] {
        let has_any = self.stages().has(Stage::SoftContacts) && self.body.input.passes > 0;
        if has_any { &self.scratch.further_planes } else { &[] }
    }

    /// Keeps the planes of a vertex's contacts with firm obstacles. Call it before the vertex is moved.
    pub(super) fn note_further_planes(self, slot: usize, contacts: &[Contact], substep: u32) {
        let Some(both) = self.further_planes().get(slot / BLOCK_VERTICES) else { return };
        // The cached plane is the one contact that has no weight.
        let counts = |contact: &&Contact| {
            contact.weight > 0.0
                && contact.vertex_depth > NO_DEPTH
                && self.obstacle_of(contact).is_firm
        };
        for contact in contacts.iter().filter(counts) {
            let (lane, time) = (slot % BLOCK_VERTICES, self.body.input.h * substep as f32);
            let first = Vec3::from(both[0].at::<f32>(lane, time).0);
            let is_taken =
                both[0].is_used.get() && first != Vec3::ZERO && first.dot(contact.normal) < ALIKE;
            let lasts = if self.obstacle_of(contact).responds() {
                self.body.input.h / 2.0
            } else {
                f32::MAX
            };
            both[usize::from(is_taken)].set(
                lane,
                contact,
                self.body.point(slot) - contact.surface * time,
                time + lasts,
            );
        }
    }

    /// The static friction of the planes that vertices rest on, or else 0. They have `moved` in the substep before.
    #[inline(always)]
    pub(crate) fn grip_at<L: Lanes>(
        self,
        (block, lane): (usize, usize),
        has_planes: bool,
        moved: Vector<L>,
        time: f32,
    ) -> L {
        let (h, mut grip) = (self.body.input.h, L::zero());
        let position = points_at::<L>(&self.body.points, block, lane).0;
        if has_planes {
            let rests = rests(self.planes_at(block, lane), [position, moved], h);
            grip = self.scratch.planes[block].static_friction.load::<L>(lane).only_where(rests);
        }
        let further = self.further_planes().get(block).map_or(&[][..], |both| both);
        for planes in further.iter().filter(|planes| planes.is_used.get()) {
            let slid = moved - planes.surface.load(lane) * L::splat(h);
            let rests = rests(planes.at(lane, time), [position, slid], h);
            grip = grip.max(planes.friction[1].load::<L>(lane).only_where(rests));
        }
        grip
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
        let change = Vector::select(response.touches(), slip + surface - before, Vector::zero());
        planes.gained.store(lane, planes.gained.load::<L>(lane) + change);
        if input.reports {
            let gained = VectorRow::default();
            gained.store(lane, change);
            set_bits(L::bits(response.touches())).for_each(|index| {
                self.report_further_plane(planes, block * BLOCK_VERTICES + lane + index, &gained)
            });
        }
        [position, Vector::select(response.touches(), slip + surface, state[1])]
    }

    /// Hands on what dynamic colliders have borne through its further planes in this substep.
    pub(crate) fn pass_on_loads(self, links: IslandContext) {
        let all = self.further_planes().iter().take(self.body.layout.block_count()).enumerate();
        for (block, both) in all {
            for planes in both.iter().filter(|planes| planes.is_used.get()) {
                for lane in 0..BLOCK_VERTICES {
                    let (slot, gained) = (
                        block * BLOCK_VERTICES + lane,
                        Vec3::from(planes.gained.load::<f32>(lane)),
                    );
                    if gained != Vec3::ZERO {
                        planes.gained.store::<f32>(lane, Vector::zero());
                        let obstacle = planes.obstacle.load::<f32>(lane) as usize;
                        self.push_firm(links, &self.body.input.obstacles[obstacle], slot, gained);
                    }
                }
            }
        }
    }

    fn push_firm(self, links: IslandContext, obstacle: &Obstacle, slot: usize, gained: Vec3) {
        let Some(rigid) = obstacle.rigid.filter(|_| obstacle.responds()) else { return };
        let lever =
            self.body.point(slot) - obstacle.pivot - self.motions[rigid as usize].read().now.moved;
        let impulse = gained / -self.body.inv_mass(slot);
        let (wrench, work) = ([impulse, lever.cross(impulse)], WHOLE_LOAD * impulse.length());
        let push = Push {
            wrenches: [wrench.map(|part| part * self.body.input.h), wrench, [Vec3::ZERO; 2]],
            work: [work, work, 0.0],
            ..Push::default()
        };
        if push.is_sane() {
            links.add_pushes(&[(rigid, push)], &[]);
        }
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
