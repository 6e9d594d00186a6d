//! How many substeps a body's rods need.

use std::f64::consts::TAU;

use glam::DVec3;

use super::RodNode;
use crate::Vertex;
use crate::contents::Contents;

/// The largest `omega h` of a tree's lowest mode. Implicit Euler lowers a frequency by about
/// `(omega h)² / 3`, which is then 3%.
const MAX_PHASE: f64 = 0.3;
/// A tree that vibrates faster than this is as good as rigid, and no frame rate shows it (rad/s).
const MAX_FREQUENCY: f64 = TAU * 60.0;
/// How much faster a beam vibrates when both its ends are free, or both clamped, than a cantilever.
const NO_CANTILEVER: f64 = 6.4;
/// The share of a loop's compliance that iterating on its closing joint may add.
const LOOP_BUDGET: f64 = 0.05;

/// The substeps in a second that keep a body's rods within 5% of their stiffness and their first
/// frequency. It is 0 if any count does, and for Jolt's rods.
pub(crate) fn substep_rate(contents: &Contents) -> f64 {
    let forest = &contents.rod_schedule.forest;
    let frequencies = forest
        .trees
        .iter()
        .map(|tree| first_frequency(contents, &forest.nodes[tree.nodes.clone()]));
    let highest = frequencies.filter(|&omega| omega < MAX_FREQUENCY).fold(0.0, f64::max);
    (highest / MAX_PHASE).max(loop_rate(contents))
}

/// Whether a rod is solved directly, so that its length holds at any count of substeps.
pub(crate) fn is_direct(contents: &Contents, rod: usize) -> bool {
    contents.rod_schedule.forest.has_rod[rod]
}

/// In rad/s, by Dunkerley's formula: one over its square is the sum, over the springs, of each one's
/// compliance times the inertia beyond it.
fn first_frequency(contents: &Contents, nodes: &[RodNode]) -> f64 {
    let in_slot = &contents.schedule.vertex_in_slot;
    let vertex = |node: &RodNode| &contents.vertices[in_slot[node.slot as usize] as usize];
    let place = |node: &RodNode| vertex(node).point() - vertex(&nodes[0]).point();
    let mass = |v: &Vertex| if v.is_pinned() { 0.0 } else { f64::from(v.inv_mass()).recip() };
    // The mass beyond each node's joint, and its first and second moments.
    let mut beyond = vec![(0.0, DVec3::ZERO, 0.0); nodes.len()];
    let mut sum = 0.0;
    for (index, node) in nodes.iter().enumerate().skip(1).rev() {
        let (m, at, (total, first, second)) = (mass(vertex(node)), place(node), beyond[index]);
        let (total, first, second) = (total + m, first + at * m, second + at.dot(at) * m);
        let pivot = place(&nodes[node.base as usize]);
        let inertia = second - 2.0 * first.dot(pivot) + total * pivot.dot(pivot);
        sum += total * f64::from(node.compliance);
        if node.stiffness[0] > 0.0 {
            sum += inertia.max(0.0) / f64::from(node.stiffness[0]);
        }
        let parent = &mut beyond[node.parent as usize];
        *parent = (parent.0 + total, parent.1 + first, parent.2 + second);
    }
    let is_clamp = |node: &RodNode| node.inertia == 0.0;
    let is_loose = |node: &RodNode| !is_clamp(node) && !vertex(node).is_pinned();
    let is_cantilever = is_clamp(&nodes[1]) && nodes[2..].iter().all(is_loose);
    sum.sqrt().recip() * if is_cantilever { 1.0 } else { NO_CANTILEVER }
}

/// A Gauss-Seidel iteration adds `h²` times its rods' inverse masses to a joint's compliance. The
/// other joints of its loop dilute that, of which about a quarter bear a load together.
fn loop_rate(contents: &Contents) -> f64 {
    let is_jolts = |rod: &u32| contents.rods.rods[*rod as usize].is_jolts;
    let swept = contents.rod_schedule.joints.iter().flatten();
    let swept = swept.filter(|joint| !joint.rods.iter().any(is_jolts));
    let dilution =
        (contents.rods.bend_twists.len() as f64 / swept.clone().count() as f64 / 4.0).max(1.0);
    let squares = swept.map(|joint| {
        (f64::from(joint.inv_masses[0]) + f64::from(joint.inv_masses[1]))
            / f64::from(joint.compliance)
    });
    let highest = squares.filter(|square| square.is_finite()).fold(0.0, f64::max);
    (highest / (LOOP_BUDGET * dilution)).sqrt()
}
