//! The order in which rods are solved: Gauss-Seidel over segments, colour by colour, then over
//! joints, and then the direct solve of trees. Jolt's rods take the first way, as does whatever
//! closes a loop.

use std::collections::VecDeque;

use super::{Rod, RodForest, Rods, inertia};
use crate::Vertex;
use crate::adjacency::Adjacency;

/// Segments are solved outwards from the pins, in runs of this many. With runs of two, a clamped rod
/// stretches half as much again as in one whole run, and with six a seventh more.
const RUN: usize = 6;

/// A [`Rod`](crate::Rod) as backends solve it.
#[derive(Clone, Copy, Debug)]
pub struct RodSegment {
    /// The user's index.
    pub rod: u32,
    /// The slots of its vertices.
    pub slots: [u32; 2],
    /// The rest length, in m.
    pub length: f32,
    /// The inverse mass of its quaternion.
    pub inv_mass: f32,
    /// The compliance of stretch and shear, in m/N.
    pub compliance: f32,
}

/// A [`BendTwist`](crate::BendTwist) as backends solve it.
#[derive(Clone, Copy, Debug)]
pub struct RodJoint {
    /// The user's indices.
    pub rods: [u32; 2],
    /// The inverse masses of their quaternions.
    pub inv_masses: [f32; 2],
    /// The quaternion from the first to the second.
    pub rest: [f32; 4],
    /// 1 if the real part of the error counts, and else 0. The paper drops it, but near a half turn
    /// the other three would not see every axis.
    pub real_weight: f32,
    /// The compliance of bend and twist, in 1/(N m).
    pub compliance: f32,
}

/// No two segments of a colour share a vertex, and no two joints of one share a rod.
#[derive(Debug, Default)]
pub struct RodSchedule {
    /// The segments of each colour.
    pub segments: Vec<Vec<RodSegment>>,
    /// The joints of each colour.
    pub joints: Vec<Vec<RodJoint>>,
    /// The rods and joints that are in no colour.
    pub forest: RodForest,
}

impl RodSchedule {
    pub(crate) fn new(all: &Rods, vertices: &[Vertex], slot_of_vertex: &[u32]) -> Self {
        /// The cosine of half of 106°.
        const SHARP: f32 = 0.6;
        if all.rods.is_empty() {
            return Self::default();
        }
        let mut inv_masses: Vec<_> =
            all.rods.iter().map(|rod| rod.inv_mass.unwrap_or_default()).collect();
        let mut forest = RodForest::new(all, &inv_masses, vertices, slot_of_vertex);
        if stiffen_loops(all, &forest, vertices, &mut inv_masses) {
            forest = RodForest::new(all, &inv_masses, vertices, slot_of_vertex);
        }
        let segment = |index: u32, rod: &Rod| RodSegment {
            rod: index,
            slots: rod.vertices.map(|vertex| slot_of_vertex[vertex as usize]),
            length: rod.rest_length.unwrap_or_default(),
            inv_mass: inv_masses[index as usize],
            compliance: rod.compliance,
        };
        let segments = outwards(all, vertices).into_iter();
        let segments = segments.filter(|&(rod, _)| !forest.has_rod[rod as usize]);
        let segments =
            segments.map(|(rod, depth)| (segment(rod, &all.rods[rod as usize]), depth % RUN));
        let joints =
            all.bend_twists.iter().zip(&forest.has_joint).filter(|(_, in_tree)| !**in_tree);
        let joints = joints.map(|(joint, _)| {
            let rest = joint.rest_rotation.unwrap_or_default();
            RodJoint {
                rods: joint.rods,
                inv_masses: joint.rods.map(|rod| inv_masses[rod as usize]),
                rest,
                real_weight: if rest[3].abs() < SHARP { 1.0 } else { 0.0 },
                compliance: joint.compliance,
            }
        });
        Self {
            segments: colour(segments, slot_of_vertex.len(), |segment| segment.slots),
            joints: colour(joints.map(|joint| (joint, 0)), all.rods.len(), |joint| joint.rods),
            forest,
        }
    }
}

/// Gauss-Seidel passes a moment on only through the inertia of its rods. So those that close a loop get
/// at least their mass times their length squared. Returns whether there are any.
fn stiffen_loops(
    all: &Rods,
    forest: &RodForest,
    vertices: &[Vertex],
    inv_masses: &mut [f32],
) -> bool {
    let joints = all.bend_twists.iter().zip(&forest.has_joint).filter(|(_, in_tree)| !**in_tree);
    let segments = (0..all.rods.len()).filter(|&rod| !forest.has_rod[rod]);
    let iterated = joints.flat_map(|(joint, _)| joint.rods.map(|rod| rod as usize)).chain(segments);
    let iterated: Vec<_> = iterated.filter(|&rod| !all.rods[rod].is_jolts).collect();
    if iterated.is_empty() {
        return false;
    }
    let masses = inertia::masses(&all.rods, vertices);
    for rod in iterated.into_iter().filter(|&rod| masses[rod].is_finite()) {
        let length = f64::from(all.rods[rod].length(vertices));
        let highest = (0.25 / (masses[rod] * length * length)) as f32;
        inv_masses[rod] = inv_masses[rod].min(highest.max(f32::MIN_POSITIVE));
    }
    true
}

/// The segments, breadth first from the pins, or from anywhere in a strand that has none. Each comes
/// with its distance from there.
fn outwards(all: &Rods, vertices: &[Vertex]) -> Vec<(u32, usize)> {
    let ends = (0..).zip(&all.rods).flat_map(|(index, rod)| rod.vertices.map(|end| (end, index)));
    let at_vertex = Adjacency::new(vertices.len(), ends);
    let (mut order, mut is_listed) = (Vec::new(), vec![false; all.rods.len()]);
    let (mut is_reached, mut queue) = (vec![false; vertices.len()], VecDeque::new());
    queue.extend((0..).zip(vertices).filter(|(_, v)| v.is_pinned()).map(|(pin, _)| (pin, 0)));
    let mut seeds = all.rods.iter().map(|rod| (rod.vertices[0], 0));
    while let Some((vertex, depth)) = queue.pop_front().or_else(|| seeds.next()) {
        if std::mem::replace(&mut is_reached[vertex as usize], true) {
            continue;
        }
        for &rod in at_vertex.of(vertex) {
            if !std::mem::replace(&mut is_listed[rod as usize], true) {
                order.push((rod, depth));
                queue.extend(all.rods[rod as usize].vertices.map(|end| (end, depth + 1)));
            }
        }
    }
    order
}

/// Gives each item the first of 64 colours, from its preferred one on, that is free at both its
/// ends. Beyond those, at a hub, colours are handed out in turn, which keeps the time linear.
fn colour<T>(
    items: impl Iterator<Item = (T, usize)>,
    nodes: usize,
    ends: impl Fn(&T) -> [u32; 2],
) -> Vec<Vec<T>> {
    let (mut colours, mut used, mut next) = (Vec::new(), vec![0u64; nodes], vec![64; nodes]);
    for (item, preferred) in items {
        let [a, b] = ends(&item).map(|end| end as usize);
        let mut colour = preferred + ((used[a] | used[b]) >> preferred).trailing_ones() as usize;
        if colour < 64 {
            (used[a], used[b]) = (used[a] | 1 << colour, used[b] | 1 << colour);
        } else {
            colour = next[a].max(next[b]);
            (next[a], next[b]) = (colour + 1, colour + 1);
        }
        colours.resize_with(colours.len().max(colour + 1), Vec::new);
        colours[colour].push(item);
    }
    colours.retain(|colour| !colour.is_empty());
    colours
}
