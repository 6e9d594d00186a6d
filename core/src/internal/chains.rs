//! Inextensible cables, each solved directly by Newton's method on a tridiagonal system.

use std::ops::Range;

use glam::Vec3;

use crate::id::BodySlot;

/// A link's softness is at least this times the inverse masses of its ends, or rounding could make
/// the matrix of a taut chain singular. It is about that of a steel cable of the same mass.
pub const SOFTNESS_FLOOR: f32 = 2e-6;

/// A link goes slack once its push would move its ends by this part of its length in a substep. A real
/// rope would buckle, and a straight one in a computer never does.
pub const BUCKLING: f32 = 0.05;

/// A chain's vertex is on its contact plane when it is this near, in m.
pub const BEARING_SLOP: f32 = 1e-4;

/// The most Newton steps for one chain in one substep. One is usual, and a jerk takes several.
pub const MAX_CHAIN_ROUNDS: u32 = 8;

/// One chain. It is solved once in a substep, before the joints of the last position iteration.
#[derive(Clone)]
pub struct ChainRun {
    /// The body that has the chain.
    pub body: BodySlot,
    /// Its range of the step's chain nodes. There are at least two.
    pub nodes: Range<usize>,
    /// An index into the links of its body.
    pub(crate) first_link: usize,
}

/// A vertex of a chain, and the link from it to the next. That of the last node is unused.
#[derive(Clone, Copy, Default)]
pub struct ChainNode {
    /// The slot of the vertex.
    pub slot: u32,
    /// The joint at this vertex that is solved with the chain.
    pub condensed_joint: Option<CondensedJoint>,
    /// Whether the vertex is unpinned. A pin with a [load cell](super::LoadCell) counts as pinned.
    pub is_free: bool,
    /// The index of that load cell's ball joint.
    pub(crate) load_cell: Option<u32>,
    /// The link's rest length before the step and after it, in m.
    pub lengths: [f32; 2],
    /// Its compliance over the squared substep.
    pub alpha_tilde: f32,
    /// Its damping over the substep.
    pub damping: f32,
    /// Its Lagrange multiplier in the last step: the tension times the squared substep.
    pub multiplier: f32,
}

/// A [`BallJoint`](super::BallJoint) that is solved within a chain's system. Its effective mass is
/// zero, so the joint solver leaves it alone.
#[derive(Clone, Copy)]
pub struct CondensedJoint {
    /// An index into the step's ball joints.
    pub ball_joint: u32,
    /// Which of its ends is the vertex.
    pub end: usize,
    /// How many of the chain's joints share this one's rigid. Its mass is split among them.
    pub split_count: f32,
}

/// The impulses at a [`ChainNode`] in a step, in N s.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChainOutcome {
    /// The impulse along its link.
    pub tension: f32,
    /// The impulse of its joint on the vertex, or else what would hold the vertex against its
    /// links.
    pub impulse: Vec3,
}
