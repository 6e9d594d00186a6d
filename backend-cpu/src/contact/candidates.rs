//! The mid phase of vertices: finds those that may need more than their cached planes.

use pliant_core::internal::{BLOCK_VERTICES, RECOVERY_DEPTH, TILE_VERTICES};

use super::primitives::Primitive;
use super::response::NO_LEVEL;
use super::{BlockPair, SLOP};
use crate::block::{points_at, registers};
use crate::lanes::{Lanes, Vector, set_bits, vectorize};
use crate::rigid::Frame;
use crate::solver::Member;

impl Member<'_> {
    /// Finds a tile's planes, and its vertices that may touch anything else.
    pub fn open_contacts<L: Lanes>(self, tile: usize) {
        let (input, contacts) = (&self.body.input, &mut *self.scratch.contacts[tile].lock());
        self.find_planes::<L>(tile, contacts);
        contacts.blocks.clear();
        contacts.moving.clear();
        contacts.exposed = 0;
        contacts.anchors.clear();
        contacts.manifolds.clear();
        contacts.touched.clear();
        contacts.records.clear();
        if input.reports {
            contacts.records.resize(self.body.layout.tiles[tile].slots().len(), Default::default());
        }
        if input.passes == 0 {
            return;
        }
        contacts.places.resize(TILE_VERTICES, 0);
        let further_planes = self.further_planes().get(self.body.layout.tiles[tile].blocks.clone());
        further_planes.into_iter().flatten().flatten().for_each(|planes| planes.is_used.set(false));
        let first = self.body.layout.tiles[tile].blocks.start;
        for &(index, reached) in &contacts.near {
            let obstacle = &input.obstacles[index as usize];
            if contacts.near.len() == 1
                && obstacle.is_cacheable
                && obstacle.leaf_shape.mesh().is_none()
            {
                continue;
            }
            if obstacle.rigid.is_some() && obstacle.leaf_shape.mesh().is_none() {
                contacts.moving.extend((reached != 0).then_some(index));
                contacts.exposed |= reached;
                continue;
            }
            let primitive = Primitive::of(obstacle);
            vectorize!(L, || for block in set_bits(reached).map(|block| first + block) {
                let lanes = self.lanes_in_reach::<L>(block, index, primitive.as_ref());
                if lanes != 0 {
                    let anchors = contacts.anchors.len();
                    contacts.blocks.push(BlockPair {
                        obstacle: index,
                        block: block as u32,
                        lanes,
                        anchors: anchors as u32,
                    });
                    if !obstacle.is_cacheable && obstacle.leaf_shape.mesh().is_some() {
                        contacts.anchors.resize(anchors + BLOCK_VERTICES, [None; 2]);
                    }
                }
            });
        }
    }

    /// A bit for each vertex of a block that may touch an obstacle in this step, other than by its plane.
    #[inline(always)]
    fn lanes_in_reach<L: Lanes>(
        self,
        block: usize,
        index: u32,
        primitive: Option<&Primitive>,
    ) -> u32 {
        let (obstacle, mut bits) = (&self.body.input.obstacles[index as usize], 0);
        for lane in registers::<L>() {
            let (position, inv_mass) = points_at::<L>(&self.body.points, block, lane);
            let mut counts = L::zero().less_than(inv_mass);
            if obstacle.leaf_shape.mesh().is_none() {
                counts = counts & self.lacks_plane::<L>(block, lane, index);
            }
            if let Some(primitive) = primitive.filter(|_| L::any(counts)) {
                counts = counts & primitive.nearest(position).0.less_than(L::splat(obstacle.reach));
            }
            bits |= L::bits(counts) << lane;
        }
        let moving = obstacle.bounds().filter(|_| primitive.is_none() && !obstacle.is_cacheable);
        if moving.is_none() && obstacle.filtered.is_none() && obstacle.hidden == 0 {
            return bits;
        }
        let may_touch = |slot: usize| {
            let local = obstacle.axes.mul_transpose_vec3(self.body.point(slot) - obstacle.centre);
            let reach = obstacle.reach.max(RECOVERY_DEPTH);
            let is_near =
                moving.is_none_or(|bounds| bounds.distance_squared(local) < reach * reach);
            is_near && !obstacle.ignores(slot as u32)
        };
        set_bits(bits).map(|lane| u32::from(may_touch(block * BLOCK_VERTICES + lane)) << lane).sum()
    }

    /// The lanes whose cached plane is not from this obstacle. Only those can enter a convex one.
    #[inline(always)]
    fn lacks_plane<L: Lanes>(self, block: usize, lane: usize, index: u32) -> L::Mask {
        if !self.body.input.obstacles[index as usize].is_cacheable {
            return L::zero().less_than(L::splat(1.0));
        }
        let planes = &self.scratch.planes[block];
        L::splat(0.5).less_than((planes.obstacle.load::<L>(lane) - L::splat(index as f32)).abs())
            | planes.level.load::<L>(lane).less_than(L::splat(NO_LEVEL / 2.0))
    }

    /// A bit for each vertex of a block that has gone far enough to meet a static surface besides its plane.
    /// CCD of any other would find nothing.
    #[inline(always)]
    pub(super) fn escaped<L: Lanes>(self, block: usize) -> u32 {
        let (shift, mut bits) = (Vector::<L>::splat(self.body.input.shift), 0);
        for lane in registers::<L>() {
            let first = self.scratch.saved[block][0].load(lane) - shift;
            let start = points_at::<L>(&self.scratch.starts, block, lane).0 - first;
            let end = points_at::<L>(&self.body.points, block, lane).0 - first;
            let travel = start.length_squared().max(end.length_squared()).sqrt();
            // A path can end behind a triangle that is twice its length away.
            let reach = travel + travel + L::splat(10.0 * SLOP);
            bits |= L::bits(self.scratch.planes[block].other_gap.load::<L>(lane).less_than(reach))
                << lane;
        }
        bits
    }

    /// A bit for each vertex of a block whose path in this substep may begin or end behind the
    /// primitive's tangent plane. Only those need CCD.
    #[inline(always)]
    pub(super) fn cull<L: Lanes>(
        self,
        block: usize,
        index: u32,
        primitive: &Primitive,
        back: &Frame,
    ) -> u32 {
        let (mut bits, clearance) = (0, self.body.input.obstacles[index as usize].clearance);
        let [x, y, z] = back.axes.to_cols_array_2d();
        for lane in registers::<L>() {
            let (start, _) = points_at::<L>(&self.scratch.starts, block, lane);
            let (end, _) = points_at::<L>(&self.body.points, block, lane);
            let turned =
                Vector::splat(x) * end.x + Vector::splat(y) * end.y + Vector::splat(z) * end.z;
            let (distance, normal) = primitive.nearest(start);
            let height = distance
                + (normal.dot(turned + Vector::splat(back.centre.into()) - start)).min(L::zero());
            // The margin covers the different rounding of the CCD test.
            let depth = L::splat(clearance + 10.0 * SLOP) - height;
            bits |= L::bits(L::zero().less_than(depth)) << lane;
        }
        bits
    }
}
