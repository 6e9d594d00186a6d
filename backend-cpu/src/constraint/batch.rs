//! Packs a tile's constraints into lanes.

use std::ops::Range;

use pliant_core::internal::TILE_VERTICES;
use pliant_core::{ColourGroup, Constraint, ConstraintKind, ConstraintList};

use crate::scatter::Indices;

/// One tile's constraints of one kind, in packets of one per lane.
///
/// Each vertex meets its constraints in the order of their colours, which alone decides the result.
/// A packet with lanes to spare repeats its last constraint. The copies read and write the same
/// values, so they need no mask.
pub(crate) struct Batch {
    pub kind: ConstraintKind,
    /// Ranges of packets, in which none shares a vertex with the one before it.
    pub(super) runs: Vec<Range<usize>>,
    /// For each packet, each corner and each lane: the vertex within the tile.
    pub(super) corners: Indices<u16>,
    /// For each packet, the rest values and then the compliances.
    pub(super) values: Vec<f32>,
    /// Empty if no constraint of the batch is damped.
    pub(super) damping: Vec<f32>,
}

impl Batch {
    pub fn pack(
        groups: &[ColourGroup],
        list: &ConstraintList,
        width: usize,
        index_in_tile: impl Fn(u32) -> u32,
    ) -> Self {
        let constraints = groups
            .iter()
            .flat_map(ColourGroup::constraints)
            .map(|&index| list.get(index).expect("a schedule holds only its body's constraints"));
        let is_damped = constraints.clone().any(|constraint| constraint.damping() > 0.0);
        let (mut runs, mut corners) = (Vec::<Range<usize>>::new(), Vec::new());
        let (mut values, mut damping) = (Vec::new(), Vec::new());
        let packets = fill_packets(constraints, width, &index_in_tile);
        for run in packets.split(Vec::is_empty).filter(|run| !run.is_empty()) {
            let start = runs.last().map_or(0, |run| run.end);
            runs.push(start..start + run.len());
            for packet in run {
                let lanes = (0..width).map(|lane| packet[lane.min(packet.len() - 1)]);
                for corner in 0..packet[0].vertices().len() {
                    corners
                        .extend(lanes.clone().map(|lane| index_in_tile(lane.vertices()[corner])));
                }
                values.extend(lanes.clone().map(|lane| lane.rest_value()));
                values.extend(lanes.clone().map(|lane| lane.compliance()));
                damping.extend(lanes.filter(|_| is_damped).map(|lane| lane.damping()));
            }
        }
        values.shrink_to_fit();
        Self { kind: groups[0].kind(), runs, corners: Indices::new(&corners), values, damping }
    }

    /// The number of lanes in all packets.
    pub fn len(&self) -> usize {
        self.values.len() / 2
    }
}

/// Puts each constraint in the first packet with room that is at least two after those of its
/// vertices' earlier constraints. So one colour fills the lanes that the last left. Some packets
/// may stay empty.
fn fill_packets<'a>(
    constraints: impl Iterator<Item = Constraint<'a>>,
    width: usize,
    index_in_tile: impl Fn(u32) -> u32,
) -> Vec<Vec<Constraint<'a>>> {
    let mut packets: Vec<Vec<Constraint>> = Vec::new();
    // For each full packet, a later one to try.
    let mut onwards = Vec::new();
    let mut earliest = [0; TILE_VERTICES];
    for constraint in constraints {
        let vertices = constraint.vertices().iter().map(|&vertex| index_in_tile(vertex) as usize);
        let wanted = vertices.clone().fold(0, |wanted, vertex| earliest[vertex].max(wanted));
        let mut place = wanted;
        while packets.get(place).is_some_and(|packet| packet.len() == width) {
            place = onwards[place];
        }
        let mut passed = wanted;
        while passed < place {
            passed = std::mem::replace(&mut onwards[passed], place);
        }
        while packets.len() <= place {
            packets.push(Vec::with_capacity(width));
            onwards.push(packets.len());
        }
        packets[place].push(constraint);
        vertices.for_each(|vertex| earliest[vertex] = place + 2);
    }
    packets
}
