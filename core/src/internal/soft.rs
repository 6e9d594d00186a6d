//! The method of soft contacts that both backends follow, and its numbers.
//!
//! A *pair* is a vertex and a face, or two edges. A *search* lists the pairs that may touch while each
//! vertex stays in its *tube*: within its pad of the line that it is moving along. One that strays gets
//! a new tube, and is searched for again.
//!
//! A substep has *rounds*. The first sweeps all pairs from where the substep began, and solves those that
//! touch. A vertex is then *hot* if it may have crossed something, and the next round takes only the pairs
//! of those.
//!
//! The CPU solves contacts in turn, and the GPU all at once.
//!
//! Lengths are in thicknesses, unless a unit is given.

/// How often a sweep may stop to find the closest points again.
pub const MAX_ADVANCES: u32 = 6;
/// A pair this near is solved, since others may yet push it together.
pub const CONTACT_RANGE: f32 = 1.1;
/// A vertex counts for at least this weight in sharing its mass, or one beside pins would be thrown.
pub const MIN_SHARE: f32 = 0.2;
/// What an overlap may leave of the speed at which it was pushed apart, in m/s.
pub const RELAX_SPEED: f32 = 0.05;

/// Of a step's first tubes, and of later ones, beyond how far the vertex has just swerved.
pub const PADS: [f32; 2] = [0.05, 0.3];
/// Added to those, as a share of the tube's length.
pub const PAD_PER_LENGTH: f32 = 0.05;
/// A shorter tube becomes a ball, which is quicker to test.
pub const SHORT_SWEPT_BOUND: f32 = 0.3;
/// How far out of its tube a vertex may go. Under a half, so that pairs which are not listed cannot cross.
pub const LEEWAY: f32 = 0.3;
/// Two edges are listed if a move of this, beyond their pads, could make their middles the closest points.
pub const EDGE_ROOM: f32 = 0.1;

/// How far a vertex may be pushed before it is hot. Under half of `CONTACT_RANGE`.
pub const BUDGET: f32 = 0.5;
/// What is left of that after a round, at most, as a share of the least gap at its contacts.
pub const BUDGET_PER_GAP: f32 = 0.45;
/// Wider gaps count as this.
pub const WIDE_GAP: f32 = 0.7;
/// A narrower one makes its vertices hot.
pub const DOUBTFUL_GAP: f32 = 0.15;
/// A pair that begins a step nearer than this hints at a tangle.
pub const SUSPECT_GAP: f32 = 0.3;

/// Of one vertex or edge, in one body. Only a crushed body gets there, and would take quadratic time.
pub const MAX_NEIGHBOURS: u32 = 2_048;
/// How many of those may be listed.
pub const MAX_PAIRS: u32 = 256;

/// The most in each of `substeps`, if vertices may `travel` so far in all. A GPU pays for every one.
pub(crate) fn rounds(travel: f32, substeps: u32) -> u32 {
    let wanted = 2.0 + (6.0 * travel / substeps as f32).ceil();
    (wanted as u32).clamp(6, 16).min((400 / substeps).max(2))
}
