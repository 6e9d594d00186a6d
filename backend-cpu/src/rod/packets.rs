//! Packs each colour of rods into lanes.

use std::ops::Range;

use pliant_core::internal::{RodJoint, RodSchedule, RodSegment};

use super::tree::TreeLayout;
use crate::scatter::Indices;

/// How many rows of scratch memory a packet of segments has, and one of joints.
pub(super) const SEGMENT_ROWS: usize = 10;
pub(super) const JOINT_ROWS: usize = 4;

pub(crate) struct RodLayout {
    pub(super) segments: Vec<Colour>,
    pub(super) joints: Vec<Colour>,
    pub(super) scratch_len: usize,
    pub(super) trees: TreeLayout,
}

/// One graph colour, in *packets* of one item per lane. A packet with spare lanes repeats its last item.
pub(super) struct Colour {
    pub packets: usize,
    /// For each packet: a row for each of the item's vertices, its rods, or its values.
    pub vertices: Indices<u32>,
    pub rods: Indices<u32>,
    pub values: Vec<f32>,
    /// Where its rows of scratch memory begin.
    pub first_row: usize,
}

impl RodLayout {
    /// `None` if there are no rods.
    pub fn pack(schedule: &RodSchedule, width: usize) -> Option<Self> {
        let mut scratch_len = 0;
        let mut colour = |items: usize, rows: usize, [vertices, rods]: [Vec<u32>; 2], values| {
            let (packets, first_row) = (items.div_ceil(width), scratch_len);
            scratch_len += packets * rows * width;
            let (vertices, rods) = (Indices::new(&vertices), Indices::new(&rods));
            Colour { packets, vertices, rods, values, first_row }
        };
        let segments = schedule.segments.iter().map(|all| {
            let indices = [rows(all, width, |rod| rod.slots), rows(all, width, |rod| [rod.rod])];
            colour(all.len(), SEGMENT_ROWS, indices, rows(all, width, segment_values))
        });
        let segments: Vec<_> = segments.collect();
        let joints = schedule.joints.iter().map(|all| {
            let indices = [Vec::new(), rows(all, width, |joint| joint.rods)];
            colour(all.len(), JOINT_ROWS, indices, rows(all, width, joint_values))
        });
        let joints = joints.collect();
        let trees = TreeLayout::pack(&schedule.forest, width);
        let layout = Self { segments, joints, scratch_len, trees };
        (layout.has_trees() || !layout.segments.is_empty()).then_some(layout)
    }

    /// Whether any rod is solved directly.
    pub fn has_trees(&self) -> bool {
        !self.trees.parts.is_empty()
    }
}

impl Colour {
    /// One of `parts` runs of packets.
    #[inline]
    pub fn part(&self, part: usize, parts: usize) -> Range<usize> {
        if parts == 1 {
            return 0..self.packets;
        }
        self.packets * part / parts..self.packets * (part + 1) / parts
    }
}

#[inline(always)]
pub(crate) fn segment_values(segment: &RodSegment) -> [f32; 3] {
    [segment.length, segment.inv_mass, segment.compliance]
}

#[inline(always)]
pub(crate) fn joint_values(joint: &RodJoint) -> [f32; 8] {
    let ([x, y, z, w], [first, second]) = (joint.rest, joint.inv_masses);
    [x, y, z, w, first, second, joint.real_weight, joint.compliance]
}

/// For each packet and each field of an item: that of every lane.
fn rows<T, V: Copy, const N: usize>(
    items: &[T],
    width: usize,
    fields: impl Fn(&T) -> [V; N],
) -> Vec<V> {
    let mut rows = Vec::new();
    for packet in items.chunks(width) {
        for field in 0..N {
            rows.extend((0..width).map(|lane| fields(&packet[lane.min(packet.len() - 1)])[field]));
        }
    }
    rows
}
