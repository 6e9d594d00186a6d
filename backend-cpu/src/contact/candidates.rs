//! The mid phase: finds, once a step, the vertices and patches that may need more than cached planes.

use glam::Vec3;
use pliant_core::internal::{
    self, Aabb, BLOCK_VERTICES, Obstacle, RECOVERY_DEPTH, TILE_VERTICES, TriangleBvh,
};

use pliant_core::internal::stage;

use super::plane_row::Plane;
use super::planes::has_facets_near;
use super::primitives::Primitive;
use super::{SLOP, TileContacts};
use crate::block::{Row, points_at, registers};
use crate::lanes::{Lanes, Vector, vectorize};
use crate::rigid::Frame;
use crate::solver::{Member, RunStage, Substep};

/// This many neighbouring patches are first tested under one bounding box.
const PATCH_RUN: usize = 16;

impl RunStage for stage::RecordPositions {
    /// Records the furthest that each vertex of a tile has been from where it began the step.
    fn on_tile<L: Lanes>(member: Member, tile: usize, at: &Substep) {
        vectorize!(L, || {
            let shift = Vector::<L>::splat(member.body.input.shift);
            for block in member.body.layout.tiles[tile].blocks.clone() {
                for lane in registers::<L>() {
                    let (position, _) = points_at::<L>(&member.body.points, block, lane);
                    let away = (position + shift - member.scratch.saved[block][0].load(lane))
                        .length_squared()
                        .sqrt();
                    let travel = &member.scratch.travel[block];
                    travel.store(
                        lane,
                        if at.substep == 0 { away } else { away.max(travel.load(lane)) },
                    );
                }
            }
        });
    }
}

impl Member<'_> {
    /// Finds a tile's planes, and its vertices that may touch anything else.
    pub fn open_contacts<L: Lanes>(self, tile: usize) {
        let (input, contacts) = (&self.body.input, &mut *self.scratch.contacts[tile].lock());
        self.find_planes::<L>(tile, &mut contacts.near);
        contacts.vertices.clear();
        contacts.patches.clear();
        contacts.touched.clear();
        contacts.records.clear();
        if input.reports {
            contacts.records.resize(self.body.layout.tiles[tile].slots().len(), Default::default());
        }
        if input.passes == 0 {
            return;
        }
        contacts.places.resize(TILE_VERTICES, 0);
        for &index in &contacts.near {
            let obstacle = &input.obstacles[index as usize];
            let plane_suffices = obstacle.is_cacheable && obstacle.leaf_shape.mesh().is_none();
            if contacts.near.len() > 1 || !plane_suffices {
                vectorize!(L, || self.find_vertices::<L>(tile, index, &mut contacts.vertices));
            }
        }
    }

    #[inline(always)]
    fn find_vertices<L: Lanes>(self, tile: usize, index: u32, found: &mut Vec<[u32; 2]>) {
        let obstacle = &self.body.input.obstacles[index as usize];
        let primitive = Primitive::of(obstacle);
        for block in self.body.layout.tiles[tile].blocks.clone() {
            let Some(primitive) = &primitive else {
                self.find_near_facets(tile, block, index, found);
                continue;
            };
            let mut is_near = false;
            for lane in registers::<L>() {
                let (distance, _) =
                    primitive.nearest(points_at::<L>(&self.body.points, block, lane).0);
                let is_in_reach = distance.less_than(L::splat(obstacle.reach));
                is_near |= L::any(is_in_reach & self.lacks_plane::<L>(block, lane, index));
            }
            if is_near {
                found.push([index, block as u32]);
            }
        }
    }

    /// The lanes whose cached plane is not from this obstacle. Only those can enter a convex one.
    #[inline(always)]
    fn lacks_plane<L: Lanes>(self, block: usize, lane: usize, index: u32) -> L::Mask {
        if !self.body.input.obstacles[index as usize].is_cacheable {
            return L::zero().less_than(L::splat(1.0));
        }
        let cached = self.scratch.planes[block].obstacle.load::<L>(lane);
        L::splat(0.5).less_than((cached - L::splat(index as f32)).abs())
    }

    /// For each vertex of a block, a positive number if its path in this substep may end behind the
    /// primitive's tangent plane. Only those need CCD.
    #[inline(always)]
    pub(super) fn cull<L: Lanes>(
        self,
        block: usize,
        index: u32,
        primitive: &Primitive,
        back: &Frame,
    ) -> Row {
        let (depths, clearance) =
            (Row::default(), self.body.input.obstacles[index as usize].clearance);
        let [x, y, z] = back.axes.to_cols_array_2d();
        for lane in registers::<L>() {
            let (start, _) = points_at::<L>(&self.scratch.starts, block, lane);
            let (end, inv_mass) = points_at::<L>(&self.body.points, block, lane);
            let turned =
                Vector::splat(x) * end.x + Vector::splat(y) * end.y + Vector::splat(z) * end.z;
            let (distance, normal) = primitive.nearest(start);
            let height = distance + normal.dot(turned + Vector::splat(back.centre.into()) - start);
            let counts = L::zero().less_than(inv_mass) & self.lacks_plane::<L>(block, lane, index);
            // The margin covers the different rounding of the CCD test.
            let depth = L::splat(clearance + 10.0 * SLOP) - height;
            depths.store(lane, L::select(counts, depth, L::zero()));
        }
        depths
    }

    fn find_near_facets(self, tile: usize, block: usize, index: u32, found: &mut Vec<[u32; 2]>) {
        let slots = block * BLOCK_VERTICES..(block + 1) * BLOCK_VERTICES;
        let bounds = Aabb::of(slots.clone().map(|slot| self.body.point(slot)));
        if has_facets_near(&self.body.input.obstacles[index as usize], bounds) {
            let candidates = slots.filter(|&slot| self.may_touch(tile, slot, index));
            found.extend(candidates.map(|slot| [index, slot as u32]));
        }
    }

    fn may_touch(self, tile: usize, slot: usize, index: u32) -> bool {
        let obstacle = &self.body.input.obstacles[index as usize];
        if self.body.inv_mass(slot) == 0.0 || obstacle.ignores(slot as u32) {
            return false;
        }
        let Some(facets) = &obstacle.leaf_shape.facets else { return true };
        let (position, plane) = (self.body.point(slot), self.plane(tile, slot));
        let local = obstacle.axes.transpose() * (position - obstacle.centre);
        match obstacle.leaf_shape.mesh() {
            Some(mesh) => is_exposed(obstacle, mesh, local, plane),
            None if plane.is_some_and(|plane| plane.obstacle == index) => false,
            None => facets.tree.bounds().distance_squared(local).sqrt() < obstacle.reach,
        }
    }

    /// Finds the tile's patches that are near a convex feature. It reads other tiles' points.
    pub fn find_patches(self, tile: usize) {
        let TileContacts { patches: found, patch_bounds, .. } =
            &mut *self.scratch.contacts[tile].lock();
        let (layout, obstacles) = (&self.body.layout, &self.body.input.obstacles);
        let (all, in_tile) = (&internal::shell(&layout.shared).patches, layout.patches_of(tile));
        let bounds =
            |&patch: &u32| Aabb::of(all[patch as usize].slots.map(|s| self.body.point(s as usize)));
        patch_bounds.clear();
        patch_bounds.extend(in_tile.iter().map(bounds));
        for run in (0..in_tile.len()).step_by(PATCH_RUN) {
            let run = &patch_bounds[run..in_tile.len().min(run + PATCH_RUN)];
            patch_bounds.push(run.iter().copied().fold(Aabb::EMPTY, Aabb::union));
        }
        let (singles, runs) = patch_bounds.split_at(in_tile.len());
        let whole = runs.iter().copied().fold(Aabb::EMPTY, Aabb::union);

        for (index, obstacle) in (0..).zip(obstacles).filter(|(_, obstacle)| obstacle.meets_faces) {
            let tree = &obstacle.leaf_shape.convex_features().tree;
            let is_near = |bounds: Aabb| {
                let local = bounds.seen_from(obstacle.centre, obstacle.axes).grown(obstacle.reach);
                tree.overlapping(local).next().is_some()
            };
            if in_tile.is_empty() || !is_near(whole) {
                continue;
            }
            let members = in_tile.chunks(PATCH_RUN).zip(singles.chunks(PATCH_RUN));
            for (_, (patches, boxes)) in runs.iter().zip(members).filter(|(run, _)| is_near(**run))
            {
                for (&patch, &bounds) in patches.iter().zip(boxes) {
                    let is_filtered =
                        all[patch as usize].slots.iter().any(|&slot| obstacle.ignores(slot));
                    let local = bounds.seen_from(obstacle.centre, obstacle.axes);
                    if !is_filtered && let Some(gap) = tree.gap(local, obstacle.reach + SLOP) {
                        // Soft bodies can throw a dynamic obstacle further than was expected.
                        let room = if obstacle.responds() { 0.0 } else { gap - obstacle.travel };
                        found.push(([index, patch], room - obstacle.clearance - 10.0 * SLOP));
                    }
                }
            }
        }
    }
}

/// Whether a triangle is in reach that the vertex's plane does not keep it from.
fn is_exposed(obstacle: &Obstacle, mesh: &TriangleBvh, local: Vec3, plane: Option<Plane>) -> bool {
    let Some(plane) = plane.filter(|_| obstacle.is_cacheable) else {
        let reach = obstacle.reach.max(RECOVERY_DEPTH);
        return mesh.tree.overlapping(Aabb::of([local]).grown(reach)).next().is_some();
    };
    let normal = obstacle.axes.transpose() * plane.normal;
    let level = plane.level - plane.normal.dot(obstacle.centre) - obstacle.clearance + SLOP;
    let around = Aabb::of([local]).grown(obstacle.reach);
    let may_rise = |bounds: Aabb| {
        let top = Vec3::select(normal.cmpgt(Vec3::ZERO), bounds.max, bounds.min);
        bounds.overlaps(around) && top.dot(normal) > level
    };
    let rises =
        |facet: usize| mesh.facets[facet].corners.iter().any(|corner| corner.dot(normal) > level);
    mesh.tree.search(may_rise).any(rises)
}
