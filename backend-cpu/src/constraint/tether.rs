//! The one-sided constraint `C = |x - anchor| - max_length ≤ 0`, from Kim, Chentanez and Müller-Fischer,
//! "Long range attachments", 2012. It moves one vertex, so it is solved by blocks, with no scatter.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;

use pliant_core::ConstraintList;
use pliant_core::internal::{Adjacency, BLOCK_VERTICES, Schedule};

use super::edge::Edge;
use super::{Kernel, Linearized};
use crate::block::{add_to_points, point_rows, points_at, registers};
use crate::lanes::{Lanes, Point, Vector, rounded_off};
use crate::scatter::Indices;

/// A body's tethers, in layers that hold one for each vertex of a block.
pub(crate) struct Tethers {
    /// The slot of each distinct anchor.
    pub anchor_slots: Indices<u32>,
    /// For each anchor's slot, its index in `anchor_slots`.
    pub anchor_of_slot: HashMap<u32, u32>,
    /// The first layer of each block, and then the end of the last.
    first_layer: Vec<usize>,
    /// For each layer and vertex, an index into `anchor_slots`.
    anchors: Indices<u32>,
    layers: Vec<Layer>,
}

struct Layer {
    /// Infinite where the vertex has no tether.
    max_length: [f32; BLOCK_VERTICES],
    compliance: [f32; BLOCK_VERTICES],
    damping: [f32; BLOCK_VERTICES],
}

impl Tethers {
    /// `None` if there are no tethers.
    pub fn pack(list: &ConstraintList, schedule: &Schedule) -> Option<Self> {
        if list.is_empty() {
            return None;
        }
        let slot = |vertex: u32| schedule.slot_of_vertex[vertex as usize];
        let slots = schedule.slot_of_vertex.len().next_multiple_of(BLOCK_VERTICES);
        let by_slot =
            (0..).zip(list.iter()).map(|(index, tether)| (slot(tether.vertices()[1]), index));
        let by_slot = Adjacency::<u32>::new(slots, by_slot);

        let (mut anchor_slots, mut anchor_of_slot) = (Vec::new(), HashMap::new());
        let (mut first_layer, mut anchors, mut layers) = (vec![0], Vec::new(), Vec::new());
        for first_slot in (0..slots).step_by(BLOCK_VERTICES) {
            let lanes: [_; BLOCK_VERTICES] =
                std::array::from_fn(|lane| by_slot.of((first_slot + lane) as u32));
            for layer in 0..lanes.iter().map(|lane| lane.len()).max().unwrap_or(0) {
                let tethers = lanes.map(|lane| list.get(*lane.get(layer)?));
                anchors.extend(tethers.map(|tether| {
                    let Some(tether) = tether else { return 0 };
                    *anchor_of_slot.entry(slot(tether.vertices()[0])).or_insert_with_key(|&slot| {
                        anchor_slots.push(slot);
                        anchor_slots.len() as u32 - 1
                    })
                }));
                layers.push(Layer {
                    max_length: tethers.map(|t| t.map_or(f32::INFINITY, |t| t.rest_value())),
                    compliance: tethers.map(|t| t.map_or(0.0, |t| t.compliance())),
                    damping: tethers.map(|t| t.map_or(0.0, |t| t.damping())),
                });
            }
            first_layer.push(layers.len());
        }
        Some(Self {
            anchor_of_slot,
            anchor_slots: Indices::new(&anchor_slots),
            first_layer,
            anchors: Indices::new(&anchors),
            layers,
        })
    }

    /// Pulls the vertices of `blocks` back within reach of their anchors.
    ///
    /// `starts` is for damping: where the anchors and the points began the substep. `remainders` take
    /// what f32 rounds off, unless they are empty.
    #[inline(always)]
    pub fn solve<L: Lanes>(
        &self,
        blocks: Range<usize>,
        [anchors, points, remainders]: [&[Cell<Point>]; 3],
        starts: Option<[&[Cell<Point>]; 2]>,
        inv_h: f32,
    ) {
        let inv_h = L::splat(inv_h);
        for block in blocks {
            for index in self.first_layer[block]..self.first_layer[block + 1] {
                for lane in registers::<L>() {
                    let (layer, first) = (&self.layers[index], index * BLOCK_VERTICES + lane);
                    let lane_points = &point_rows(points)[block][lane..];
                    let (position, inv_mass) = Vector::split(L::load_points(lane_points));
                    let max_length = L::from_slice(&layer.max_length[lane..]);
                    let anchor = self.anchors.of(anchors).gather::<L>(first);
                    let (mut linearized, is_taut) =
                        linearize(anchor, (position, inv_mass), max_length);
                    if !L::any(is_taut) {
                        continue;
                    }
                    if let Some([anchors, points]) = starts {
                        let start = points_at::<L>(points, block, lane);
                        let before =
                            linearize(self.anchors.of(anchors).gather(first), start, max_length);
                        let rate = L::from_slice(&layer.damping[lane..]) * inv_h;
                        linearized
                            .damp(rate, linearized.constraint - before.0.constraint.max(L::zero()));
                        linearized.constraint = linearized.constraint.max(L::zero());
                    }
                    let alpha_tilde = L::from_slice(&layer.compliance[lane..]) * (inv_h * inv_h);
                    let delta_lambda = linearized.delta_lambda(alpha_tilde).only_where(is_taut);
                    let back = linearized.gradients[1] * (inv_mass * delta_lambda);
                    L::store_points((position - back).join(inv_mass), lane_points);
                    if let Some(sums) = point_rows(remainders).get(block) {
                        add_to_points(&sums[lane..], rounded_off(position, -back));
                    }
                }
            }
        }
    }
}

/// Linearises a tether as an edge with an immovable anchor. The mask says where it is taut.
#[inline(always)]
pub(super) fn linearize<L: Lanes>(
    (anchor, anchor_inv_mass): (Vector<L>, L),
    (position, inv_mass): (Vector<L>, L),
    max_length: L,
) -> (Linearized<L, 2>, L::Mask) {
    let linearized = Edge::linearize([anchor, position], [L::zero(), inv_mass], max_length);
    // Only zero is below the smallest number there is.
    let is_pinned = anchor_inv_mass.less_than(L::splat(f32::from_bits(1)));
    let is_taut = L::zero().less_than(linearized.constraint) & is_pinned;
    (linearized, is_taut)
}
