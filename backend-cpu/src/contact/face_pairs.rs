//! Lists of patches that are paired with convex features, and the test that makes a pair.

use std::cell::Cell;

use glam::Vec3;
use pliant_core::internal::{self, Aabb, ContactMaterial, ConvexFeature, Obstacle};

use super::bounds::Boxes;
use super::patch_packets::{PACKET, PatchGroup};
use super::wide_bvh::Walk;
use crate::block::{Row, VectorRow, registers};
use crate::lanes::{Lanes, Point, Vector, set_bits};
use crate::rigid::{Frame, Placed};
use crate::solver::Member;

/// A point feature with a whole patch, or a segment with one side, whose second end then comes twice.
#[derive(Clone, Copy)]
pub(super) struct FacePair {
    pub slots: [u32; 3],
    /// An index into `PairList::features`.
    pub feature: u32,
}

/// A feature that one packet of patches may touch.
pub(super) struct NearFeature {
    /// In the body's frame, as the substep began: each end with its radius, the axis and spread of its cone,
    /// and its inner point with the clearance. Then how far each end has come since.
    pub placed: [Point; 6],
    pub material: ContactMaterial,
    /// Its obstacle's place in `PairList::obstacles`, and its own among that one's features.
    pub obstacle: u32,
    pub index: u32,
    pub packet: u32,
}

pub(super) struct NearObstacle {
    pub index: u32,
    pub placed: Placed,
    /// How far it may go in the step, in m.
    pub margin: f32,
    pub is_sensor: bool,
    pub is_touched: Cell<bool>,
}

/// The pairs of one group of patches, with either static or moving obstacles.
#[derive(Default)]
pub(super) struct PairList {
    pub obstacles: Vec<NearObstacle>,
    /// For each obstacle, a box round all that its features may reach in the step.
    pub reaches: Boxes,
    pub features: Vec<NearFeature>,
    /// The pairs of segments, and those of points.
    pub pairs: [Vec<FacePair>; 2],
    /// For each `PACKET` of those, their tangent planes.
    pub tangents: [Vec<Tangents>; 2],
}

/// The linearised constraints of a packet of pairs, which hold while the corners stay near `corners`.
#[derive(Clone, Default)]
pub(super) struct Tangents {
    pub corners: [VectorRow; 3],
    pub weights: VectorRow,
    pub normal: VectorRow,
    pub point: VectorRow,
    /// Before the substep and after it.
    pub levels: [Row; 2],
    /// A bit for each pair that is so near to touching that its plane is its contact, and for each that needs CCD.
    pub is_contact: u32,
    pub needs_sweep: u32,
    pub is_known: bool,
}

/// A packet of patches to search for.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub group: &'a PatchGroup,
    pub packet: usize,
    /// A box round it as the step began, and how far it may go. Against a moving obstacle, the box is round
    /// all that it sweeps in the substep.
    pub bounds: Aabb,
    pub margin: f32,
}

impl PairList {
    pub fn clear_pairs(&mut self) {
        self.pairs.iter_mut().for_each(Vec::clear);
        self.features.clear();
    }

    /// Call this when the pairs of segments (0) or points (1) have changed.
    pub fn forget_tangents(&mut self, kind: usize) {
        let (tangents, count) = (&mut self.tangents[kind], self.pairs[kind].len().div_ceil(PACKET));
        tangents.resize_with(tangents.len().max(count), Tangents::default);
        tangents[..count].iter_mut().for_each(|tangents| tangents.is_known = false);
    }
}

#[inline(always)]
fn placed<const MOVES: bool>(
    feature: &ConvexFeature,
    [before, now]: &[Frame; 2],
    clearance: f32,
) -> [Point; 6] {
    let point = |vector: Vec3, last: f32| Point::from_array([vector.x, vector.y, vector.z, last]);
    let (start, end) = (before.world(feature.ends[0]), before.world(feature.ends[1]));
    [
        point(start, feature.radii[0]),
        point(end, feature.radii[1]),
        point(before.axes * feature.outwards, feature.spread),
        point(before.world(feature.inside), clearance),
        if MOVES { point(now.world(feature.ends[0]) - start, 0.0) } else { Point::ZERO },
        if MOVES { point(now.world(feature.ends[1]) - end, 0.0) } else { Point::ZERO },
    ]
}

#[inline(always)]
fn local<L: Lanes>(frame: &Frame, point: Vector<L>) -> Vector<L> {
    let (offset, [x, y, z]) =
        (point - Vector::splat(frame.centre.into()), frame.axes.to_cols_array_2d());
    Vector::new(
        offset.dot(Vector::splat(x)),
        offset.dot(Vector::splat(y)),
        offset.dot(Vector::splat(z)),
    )
}

impl Member<'_> {
    /// Pairs a packet of patches with the obstacle at `place` in the list.
    #[inline(always)]
    pub(super) fn find_pairs<L: Lanes, const MOVES: bool>(
        self,
        query: Query,
        place: usize,
        list: &mut PairList,
    ) {
        let (near, input, Query { group, packet, bounds, .. }) =
            (&list.obstacles[place], &self.body.input, query);
        let (obstacle, [before, now]) =
            (&input.obstacles[near.index as usize], &near.placed.frames);
        let (margin, features) =
            (query.margin + obstacle.clearance, obstacle.leaf_shape.convex_features());
        let mut region = bounds.seen_from(before.centre, before.axes);
        if MOVES {
            region = region.union(bounds.seen_from(now.centre, now.axes));
        }
        let (region, mut walk) = (region.grown(margin), Walk::new(&features.wide));
        let Some((mut leaf, mut items)) = walk.next_overlap::<L>(region, obstacle.lifted_radius)
        else {
            return;
        };

        let (corners, margins) = (<[VectorRow; 3]>::default(), Row::default());
        let starts =
            group.corners.of(if MOVES { &self.scratch.starts } else { &self.scratch.firsts });
        for lane in registers::<L>() {
            let mut travel = L::zero();
            for (corner, row) in corners.iter().enumerate() {
                let first = (3 * packet + corner) * PACKET + lane;
                let start = local(before, starts.gather::<L>(first).0);
                row.store(lane, start);
                if MOVES {
                    let end = local(now, group.corners.of(&self.body.points).gather::<L>(first).0);
                    travel = (end - start).length_squared().max(travel);
                }
            }
            margins.store(lane, L::splat(margin) + travel.sqrt());
        }
        let (owners, patches) = (&group.packets[packet], &group.patches[packet * PACKET..]);
        let counts = if obstacle.hidden > 0 || obstacle.filtered.is_some() {
            unfiltered(obstacle, patches, owners.patches)
        } else {
            owners.patches
        };
        let depth = internal::shell(&self.body.layout.shared).radius;
        loop {
            let index = leaf.children[items.trailing_zeros() as usize] as usize;
            let (shape, feature) = (&features.convex_features[index], list.features.len() as u32);
            let before = list.pairs[0].len() + list.pairs[1].len();
            if shape.ends[0] == shape.ends[1] {
                let [apart] = separated::<L, 1>(&corners, shape, &margins, depth);
                for lane in set_bits(counts & !apart) {
                    list.pairs[1].push(FacePair { slots: patches[lane].slots, feature });
                }
            } else {
                let apart = separated::<L, 3>(&corners, shape, &margins, depth);
                let near = |side: usize| {
                    u64::from(counts & owners.sides[side] & !apart[side]) << (side * PACKET)
                };
                for bit in set_bits(near(0) | near(1) | near(2)) {
                    let (slots, side) = (&patches[bit % PACKET].slots, bit / PACKET);
                    let next = slots[(side + 1) % 3];
                    list.pairs[0].push(FacePair { slots: [slots[side], next, next], feature });
                }
            }
            if list.pairs[0].len() + list.pairs[1].len() > before {
                list.features.push(NearFeature {
                    placed: placed::<MOVES>(shape, &near.placed.frames, obstacle.clearance),
                    material: shape
                        .material
                        .map_or(obstacle.contact_material, |it| input.contact_material.on(it)),
                    obstacle: place as u32,
                    index: index as u32,
                    packet: packet as u32,
                });
            }
            items &= items - 1;
            if items == 0 {
                let Some(next) = walk.next_overlap::<L>(region, obstacle.lifted_radius) else {
                    return;
                };
                (leaf, items) = next;
            }
        }
    }
}

/// Of the patches that have a bit in `all`, those that have no corner which ignores the obstacle.
fn unfiltered(obstacle: &Obstacle, patches: &[internal::Patch], all: u32) -> u32 {
    let counts = |&lane: &usize| !patches[lane].slots.iter().any(|&slot| obstacle.ignores(slot));
    set_bits(all).filter(counts).map(|lane| 1 << lane).sum()
}

/// A bit for each patch that an axis of the feature separates from it. With 3 `PARTS`, for each of its sides. The
/// feature counts as reaching `depth` into its solid, so that a patch that has sunk in is brought back.
#[inline(always)]
fn separated<L: Lanes, const PARTS: usize>(
    corners: &[VectorRow; 3],
    feature: &ConvexFeature,
    margins: &Row,
    depth: f32,
) -> [u32; PARTS] {
    let ([start, end], mut apart) = (feature.ends, [0; PARTS]);
    let depth = if feature.outwards == Vec3::ZERO { 0.0 } else { depth };
    for lane in registers::<L>() {
        let mut gaps = [L::splat(f32::MIN); PARTS];
        for (index, axis) in feature.axes.into_iter().enumerate() {
            let low = L::splat(axis.dot(start) - if index == 1 { depth } else { 0.0 });
            let (high, axis) = (L::splat(axis.dot(end)), Vector::<L>::splat(axis.into()));
            let (a, b, c) = (
                corners[0].load::<L>(lane).dot(axis),
                corners[1].load::<L>(lane).dot(axis),
                corners[2].load::<L>(lane).dot(axis),
            );
            let first =
                if PARTS == 1 { [a.min(b).min(c), a.max(b).max(c)] } else { [a.min(b), a.max(b)] };
            let spans = [first, [b.min(c), b.max(c)], [c.min(a), c.max(a)]];
            for (gap, [min, max]) in gaps.iter_mut().zip(spans) {
                *gap = (min - high).max(low - max).max(*gap);
            }
        }
        let margin = margins.load::<L>(lane) + L::splat(feature.radii[0].max(feature.radii[1]));
        for (apart, gap) in apart.iter_mut().zip(gaps) {
            *apart |= L::bits(margin.less_than(gap)) << lane;
        }
    }
    apart
}
