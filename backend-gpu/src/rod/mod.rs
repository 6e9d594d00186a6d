//! Packs a body's rods for `rod.wgsl` and `tree.wgsl`.

use pliant_core::internal::{RodNode, RodSchedule, rods};

use crate::wgsl::constants;

/// The scratch vectors of a Gauss-Seidel segment and of a tree node. A Gauss-Seidel joint has one.
const SEGMENT_VECTORS: usize = 4;
const NODE_VECTORS: usize = 55;
const NODE_RECORD_WORDS: usize = 17;
const ROD_HEADER_WORDS: usize = 5;

/// The rods' WGSL, which needs the files for planes and ball joints.
pub(crate) fn source() -> String {
    use rods::*;
    constants!(SEGMENT_VECTORS, NODE_VECTORS, NODE_RECORD_WORDS, ROD_HEADER_WORDS, MAX_TREE_ROUNDS)
        + &constants!(MAX_NODE_MASS, EXACT_TURN, MAX_TURN, MAX_PLANE_PUSH)
        + &constants!(MAX_PLANE_DEPTH, MAX_PLANE_PULL)
        + &constants!(RIGID_RATIO, FIXED_RATIO, PLANE_RATIO, PIVOT_FLOOR)
        + concat!(include_str!("rod.wgsl"), include_str!("tree.wgsl"), include_str!("newton.wgsl"))
}

/// How many vectors of scratch memory the rods need.
pub(crate) fn scratch_vectors(schedule: &RodSchedule) -> usize {
    swept_vectors(schedule) + NODE_VECTORS * schedule.forest.nodes.len()
}

pub(crate) fn count<T>(colours: &[Vec<T>]) -> usize {
    colours.iter().map(Vec::len).sum()
}

fn swept_vectors(schedule: &RodSchedule) -> usize {
    SEGMENT_VECTORS * count(&schedule.segments) + count(&schedule.joints)
}

/// Appends a header, the Gauss-Seidel segments and joints by colour, the trees, and their nodes. The header
/// has the number of segments, where the other three begin, and where the nodes' scratch does.
pub(crate) fn pack(schedule: &RodSchedule, words: &mut Vec<u32>) {
    let header = words.len();
    words.extend([count(&schedule.segments) as u32, 0, 0, 0, swept_vectors(schedule) as u32]);
    let begin =
        |words: &mut Vec<u32>, section| words[header + section] = (words.len() - header) as u32;
    for segment in schedule.segments.iter().flatten() {
        words.extend([segment.rod, segment.slots[0], segment.slots[1]]);
        words.extend([segment.length, segment.inv_mass, segment.compliance].map(f32::to_bits));
    }
    begin(words, 1);
    for joint in schedule.joints.iter().flatten() {
        words.extend(joint.rods);
        words.extend(joint.rest.map(f32::to_bits));
        words.extend(joint.inv_masses.map(f32::to_bits));
        words.extend([joint.real_weight, joint.compliance].map(f32::to_bits));
    }
    begin(words, 2);
    for tree in &schedule.forest.trees {
        words.extend([tree.nodes.start as u32, tree.nodes.len() as u32, tree.length.to_bits()]);
    }
    begin(words, 3);
    for node in &schedule.forest.nodes {
        let RodNode { length, inertia, compliance, damping, stiffness: [bend, twist], .. } = *node;
        words.extend([node.slot, node.rod, node.base, node.parent]);
        words.extend([length, inertia, compliance, damping].map(f32::to_bits));
        words.extend(node.rest.map(f32::to_bits));
        words.extend([bend, twist, node.joint_damping].map(f32::to_bits));
        words.extend(node.guides);
    }
}
