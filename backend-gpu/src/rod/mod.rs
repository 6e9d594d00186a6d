//! Packs a body's rods for `rod.wgsl`.

use pliant_core::internal::RodSchedule;

pub(crate) const SOURCE: &str = include_str!("rod.wgsl");

/// Of scratch memory, for a segment. A joint has one.
pub(crate) const SEGMENT_VECTORS: usize = 4;

/// Appends the number of segments, the segments and the joints, each in the order of their colours.
pub(crate) fn pack(schedule: &RodSchedule, words: &mut Vec<u32>) {
    words.push(schedule.segments.iter().map(Vec::len).sum::<usize>() as u32);
    for segment in schedule.segments.iter().flatten() {
        words.extend([segment.rod, segment.slots[0], segment.slots[1]]);
        words.extend([segment.length, segment.inv_mass, segment.compliance].map(f32::to_bits));
    }
    for joint in schedule.joints.iter().flatten() {
        words.extend(joint.rods);
        words.extend(joint.rest.map(f32::to_bits));
        words.extend(
            [joint.inv_masses[0], joint.inv_masses[1], joint.real_weight, joint.compliance]
                .map(f32::to_bits),
        );
    }
}
