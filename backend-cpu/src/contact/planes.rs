//! One plane for each vertex, found once a step and enforced every substep.

use std::ops::Range;

use glam::Vec3;
use pliant_core::internal::{
    self, Aabb, BLOCK_VERTICES, ContactMaterial, Obstacle, RECOVERY_DEPTH,
};

use super::plane_row::{Candidate, Plane};
use super::primitives::Primitive;
use super::response::{NO_LEVEL, PlaneRules, is_gradual};
use crate::block::{Row, point_rows, registers};
use crate::body::Body;
use crate::lanes::{Lanes, Vector, vectorize};
use crate::solver::Member;

impl Member<'_> {
    /// Gives each vertex of a tile the tangent plane of its nearest cacheable obstacle, and lists
    /// the obstacles that are in reach.
    pub(super) fn find_planes<L: Lanes>(self, tile: usize, near: &mut Vec<u32>) {
        let (input, mut has_planes) = (&self.body.input, false);
        let (slots, hidden) =
            (self.body.layout.tiles[tile].slots(), self.body.layout.hidden_in(tile));
        near.clear();
        for (index, obstacle) in (0..).zip(&input.obstacles) {
            if hidden == slots.len() || !self.body.is_in_reach(tile, obstacle) {
                continue;
            }
            near.push(index);
            match Primitive::of(obstacle) {
                _ if !obstacle.is_cacheable => continue,
                Some(primitive) => vectorize!(L, || self
                    .consider_primitive::<L>(tile, index, primitive, has_planes)),
                None => self.consider_facets(tile, index, has_planes),
            }
            has_planes = true;
        }
        self.scratch.has_planes[tile].set(has_planes);
        if has_planes {
            self.fit_planes_to_solid(slots, hidden);
        }
        if input.reports && has_planes {
            for gained in &self.scratch.gained[self.body.layout.tiles[tile].blocks.clone()] {
                registers::<L>().for_each(|lane| gained.store::<L>(lane, Vector::zero()));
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
        tile: usize,
        index: u32,
        primitive: Primitive,
        has_planes: bool,
    ) {
        let blocks = self.body.layout.tiles[tile].blocks.clone();
        let Obstacle { contact_material: material, clearance, reach, .. } =
            self.body.input.obstacles[index as usize];
        let points = &point_rows(&self.body.points)[blocks.clone()];
        for (points, planes) in points.iter().zip(&self.scratch.planes[blocks]) {
            for lane in registers::<L>() {
                let vertices = Vector::split(L::load_points(&points[lane..]));
                let candidate = Candidate::new(primitive.nearest(vertices.0), material);
                let settings = [index as f32, clearance, reach];
                planes.consider(lane, vertices, candidate, settings, has_planes);
            }
        }
    }

    fn consider_facets(self, tile: usize, index: u32, has_planes: bool) {
        let (input, obstacle) = (&self.body.input, &self.body.input.obstacles[index as usize]);
        let Some(facets) = &obstacle.leaf_shape.facets else { return };
        for block in self.body.layout.tiles[tile].blocks.clone() {
            let slots = block * BLOCK_VERTICES..(block + 1) * BLOCK_VERTICES;
            let is_near =
                has_facets_near(obstacle, Aabb::of(slots.clone().map(|s| self.body.point(s))));
            for (lane, slot) in slots.enumerate() {
                let (position, inv_mass) = (self.body.point(slot), self.body.inv_mass(slot));
                let local = obstacle.axes.transpose() * (position - obstacle.centre);
                let found =
                    (is_near && inv_mass > 0.0).then(|| facets.within_reach(local, obstacle.reach));
                let candidate = match found.flatten() {
                    Some((nearest, facet)) => Candidate::new(
                        (nearest.distance, Vector::splat((obstacle.axes * nearest.normal).into())),
                        facet.material.map_or(obstacle.contact_material, |material| {
                            input.contact_material.on(material)
                        }),
                    ),
                    None => Candidate::new((f32::MAX, Vector::zero()), obstacle.contact_material),
                };
                let vertex = (Vector::<f32>::splat(position.into()), inv_mass);
                let settings = [index as f32, obstacle.clearance, obstacle.reach];
                self.scratch.planes[block].consider(lane, vertex, candidate, settings, has_planes);
            }
        }
    }

    /// Projects a vertex back out of its plane, after a soft contact has pushed it.
    pub(crate) fn rest_on_plane(self, slot: usize) {
        let Self { body, scratch, .. } = self;
        if !scratch.has_planes[body.layout.tile_of(slot)].get() {
            return;
        }
        let mut rules = PlaneRules::<f32>::new(|_| &body.input);
        rules.depenetration = rules.depenetration.map(|_| 0.0);
        let (position, velocity) =
            (Vector::splat(body.position(slot)), Vector::splat(body.velocity(slot).into()));
        let (block, lane) = (slot / BLOCK_VERTICES, slot % BLOCK_VERTICES);
        let planes = &scratch.planes[block];
        if let Some(response) = planes.response(lane, position, [velocity, Vector::zero()], &rules)
        {
            let gained = body.input.reports.then(|| &scratch.gained[block]);
            let [position, velocity] = planes.push(lane, response, [position, velocity], gained);
            body.set_position(slot, [position.x, position.y, position.z]);
            body.velocities[block].store(lane, velocity);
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
    /// Whether a tile's vertices may touch an obstacle in the coming step.
    pub fn is_in_reach(&self, tile: usize, obstacle: &Obstacle) -> bool {
        let (summary, shift) = (self.summaries[tile].get(), Vec3::from(self.input.shift));
        let bounds =
            Aabb { min: Vec3::from(summary.min) - shift, max: Vec3::from(summary.max) - shift };
        match Primitive::of(obstacle) {
            Some(primitive) => {
                let radius = bounds.max.distance(bounds.middle());
                primitive.distance(bounds.middle()) <= radius + obstacle.reach
            }
            None => has_facets_near(obstacle, bounds),
        }
    }
}

pub(super) fn has_facets_near(obstacle: &Obstacle, bounds: Aabb) -> bool {
    let (local, reach) = (bounds.seen_from(obstacle.centre, obstacle.axes), obstacle.reach);
    let Some(mesh) = obstacle.leaf_shape.mesh() else {
        return obstacle.leaf_shape.bounds().is_none_or(|all| all.overlaps(local.grown(reach)));
    };
    mesh.tree.overlapping(local.grown(reach.max(RECOVERY_DEPTH))).next().is_some()
}
