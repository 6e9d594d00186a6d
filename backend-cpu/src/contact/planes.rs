//! One plane for each vertex, found once a step and enforced every substep.

use std::ops::Range;

use glam::Vec3;
use pliant_core::internal::{
    self, Aabb, BLOCK_VERTICES, ContactMaterial, Obstacle, RECOVERY_DEPTH, Stage,
};

use super::TileContacts;
use super::bounds::{Boxes, block_bounds};
use super::plane_row::{Candidate, Plane};
use super::primitives::Primitive;
use super::response::{NO_LEVEL, PlaneRules, is_gradual};
use super::wide_bvh::Walk;
use crate::block::{Row, point_rows, registers};
use crate::body::Body;
use crate::lanes::{Lanes, Vector, set_bits, vectorize};
use crate::solver::Member;

impl Member<'_> {
    /// Gives each vertex of a tile the tangent plane of its nearest cacheable obstacle, and lists
    /// the obstacles that are in reach, each with a bit for the blocks that it may reach.
    pub(super) fn find_planes<L: Lanes>(
        self,
        tile: usize,
        TileContacts { near, ties, boxes, .. }: &mut TileContacts,
    ) {
        let (input, blocks) = (&self.body.input, self.body.layout.tiles[tile].blocks.clone());
        let (slots, hidden) =
            (self.body.layout.tiles[tile].slots(), self.body.layout.hidden_in(tile));
        let all = u64::MAX >> (64 - blocks.len());
        let reaches = |&(_, obstacle): &(u32, &Obstacle)| {
            hidden < slots.len() && self.body.is_in_reach(tile, obstacle)
        };
        near.clear();
        near.extend((0..).zip(&input.obstacles).filter(reaches).map(|(index, _)| (index, all)));
        let obstacle = |index: u32| &input.obstacles[index as usize];
        if near.len() > 2 || near.iter().any(|near| obstacle(near.0).leaf_shape.facets.is_some()) {
            vectorize!(L, || self.cull_blocks::<L>(blocks.clone(), near, boxes));
        }
        let (mut has_planes, mut meshes) = (false, 0);
        for &(index, reached) in
            near.iter().filter(|near| near.1 != 0 && obstacle(near.0).is_cacheable)
        {
            let primitive = Primitive::of(obstacle(index));
            if !has_planes && (reached != all || primitive.is_none()) {
                vectorize!(L, || for planes in &self.scratch.planes[blocks.clone()] {
                    planes.clear::<L>();
                });
                has_planes = true;
            }
            let reached = set_bits(reached).map(|block| blocks.start + block);
            match primitive {
                Some(primitive) => vectorize!(L, || self
                    .consider_primitive::<L>(reached, index, primitive, has_planes)),
                None => {
                    vectorize!(L, || for block in reached {
                        self.consider_facets::<L>(block, index, meshes, ties);
                    });
                    meshes += 1;
                }
            }
            has_planes = true;
        }
        self.scratch.has_planes[tile].set(has_planes);
        if !has_planes && input.stages.has(Stage::RecordPositions) {
            // Face contacts look at the planes of their corners.
            self.scratch.planes[blocks]
                .iter()
                .for_each(|planes| vectorize!(L, || planes.clear::<L>()));
        }
        if has_planes {
            self.fit_planes_to_solid(slots, hidden);
        }
        if input.reports && has_planes {
            for gained in &self.scratch.gained[self.body.layout.tiles[tile].blocks.clone()] {
                registers::<L>().for_each(|lane| gained.store::<L>(lane, Vector::zero()));
            }
        }
    }

    #[inline(always)]
    fn cull_blocks<L: Lanes>(
        self,
        blocks: Range<usize>,
        near: &mut [(u32, u64)],
        boxes: &mut Boxes,
    ) {
        let (count, all) = (self.body.layout.vertex_count(), u64::MAX >> (64 - blocks.len()));
        boxes.reset(blocks.len());
        for (place, block) in blocks.enumerate() {
            boxes.set(place, block_bounds(&self.body.points, block, count));
        }
        for (index, reached) in near {
            let obstacle = &self.body.input.obstacles[*index as usize];
            let Some(bounds) = obstacle.bounds() else { continue };
            let mesh = obstacle.leaf_shape.mesh();
            let reach =
                if mesh.is_some() { obstacle.reach.max(RECOVERY_DEPTH) } else { obstacle.reach };
            let bounds = bounds.placed_at(obstacle.centre, obstacle.axes).grown(reach);
            *reached = boxes.all_overlaps::<L>(bounds) & all;
            let Some(mesh) = mesh.filter(|_| obstacle.deforming.is_none()) else { continue };
            for block in set_bits(*reached) {
                let region =
                    boxes.get(block).seen_from(obstacle.centre, obstacle.axes).grown(reach);
                let is_far = Walk::new(&mesh.wide().tree).next_overlap::<L>(region, 0.0).is_none();
                *reached ^= u64::from(is_far) << block;
            }
        }
    }

    /// Removes the planes of the first `hidden` slots, and applies each vertex's friction scale.
    fn fit_planes_to_solid(self, slots: Range<usize>, hidden: usize) {
        let planes =
            |slot: usize| (&self.scratch.planes[slot / BLOCK_VERTICES], slot % BLOCK_VERTICES);
        for (planes, lane) in slots.clone().take(hidden).map(planes) {
            planes.level.store(lane, NO_LEVEL);
        }
        let friction_scales = internal::friction_scales(&self.body.layout.shared)
            .get(slots.start..)
            .unwrap_or_default();
        for ((planes, lane), &scale) in slots.map(planes).zip(friction_scales) {
            for row in [&planes.friction, &planes.static_friction] {
                row.store(lane, row.load::<f32>(lane) * scale);
            }
        }
    }

    #[inline(always)]
    fn consider_primitive<L: Lanes>(
        self,
        blocks: impl Iterator<Item = usize>,
        index: u32,
        primitive: Primitive,
        has_planes: bool,
    ) {
        let Obstacle { contact_material: material, clearance, reach, .. } =
            self.body.input.obstacles[index as usize];
        for block in blocks {
            let (points, planes) =
                (&point_rows(&self.body.points)[block], &self.scratch.planes[block]);
            for lane in registers::<L>() {
                let vertices = Vector::split(L::load_points(&points[lane..]));
                let candidate = Candidate::new(primitive.nearest(vertices.0), material);
                let settings = [index as f32, clearance, reach];
                planes.consider(lane, vertices, candidate, settings, has_planes);
            }
        }
    }

    /// The normals of a register's cached planes, and the least position along each that is allowed now.
    #[inline(always)]
    pub(crate) fn planes_at<L: Lanes>(self, block: usize, lane: usize) -> (Vector<L>, L) {
        let planes = &self.scratch.planes[block];
        let deferred = if is_gradual(&self.body.input) {
            planes.gap.load::<L>(lane).min(L::zero())
        } else {
            L::zero()
        };
        let level = planes.level.load::<L>(lane);
        (
            Vector::select(
                L::splat(NO_LEVEL).less_than(level),
                planes.normal.load(lane),
                Vector::zero(),
            ),
            level + deferred,
        )
    }

    /// Projects the vertices that soft contacts have `pushed` back out of their planes. Takes and gives their
    /// positions and velocities.
    #[inline(always)]
    pub(crate) fn rest_on_planes<L: Lanes>(
        self,
        (block, lane): (usize, usize),
        pushed: L::Mask,
        state @ [position, velocity]: [Vector<L>; 2],
    ) -> [Vector<L>; 2] {
        let (Self { body, scratch, .. }, planes) = (self, &self.scratch.planes[block]);
        let rules = PlaneRules::<L>::under_soft_contacts(&body.input);
        // The others count as far above their planes.
        let tested =
            Vector::select(pushed, position, position + planes.normal.load(lane) * L::splat(1e9));
        match planes.response(lane, tested, [velocity, Vector::zero()], &rules) {
            Some(response) => planes.push(
                lane,
                response,
                state,
                body.input.reports.then(|| &scratch.gained[block]),
            ),
            None => state,
        }
    }

    pub(crate) fn plane(self, tile: usize, slot: usize) -> Option<Plane> {
        let planes = self.scratch.has_planes[tile]
            .get()
            .then(|| &self.scratch.planes[slot / BLOCK_VERTICES])?;
        let value = |row: &Row| row.load::<f32>(slot % BLOCK_VERTICES);
        (value(&planes.level) > NO_LEVEL).then(|| Plane {
            obstacle: value(&planes.obstacle) as u32,
            normal: planes.normal.0.each_ref().map(value).into(),
            level: value(&planes.level),
            deferred_depth: if is_gradual(&self.body.input) {
                (-value(&planes.gap)).max(0.0)
            } else {
                0.0
            },
            material: ContactMaterial {
                friction: value(&planes.friction),
                static_friction: value(&planes.static_friction),
                restitution: value(&planes.restitution),
            },
        })
    }
}

impl Body {
    /// The box round a tile as the step begins.
    pub(super) fn bounds_of(&self, tile: usize) -> Aabb {
        let (summary, shift) = (self.summaries[tile].get(), Vec3::from(self.input.shift));
        Aabb { min: Vec3::from(summary.min) - shift, max: Vec3::from(summary.max) - shift }
    }

    /// Whether a tile's vertices may touch an obstacle in the coming step.
    pub fn is_in_reach(&self, tile: usize, obstacle: &Obstacle) -> bool {
        let bounds = self.bounds_of(tile);
        match Primitive::of(obstacle) {
            Some(primitive) => {
                let radius = bounds.max.distance(bounds.middle());
                primitive.distance(bounds.middle()) <= radius + obstacle.reach
            }
            None => has_facets_near(obstacle, bounds),
        }
    }
}

fn has_facets_near(obstacle: &Obstacle, bounds: Aabb) -> bool {
    let (local, reach) = (bounds.seen_from(obstacle.centre, obstacle.axes), obstacle.reach);
    let Some(mesh) = obstacle.leaf_shape.mesh().filter(|_| obstacle.deforming.is_none()) else {
        return obstacle.bounds().is_none_or(|all| all.overlaps(local.grown(reach)));
    };
    mesh.tree.overlapping(local.grown(reach.max(RECOVERY_DEPTH))).next().is_some()
}
