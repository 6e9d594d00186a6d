//! The chains of a step.

use std::ops::Range;

use glam::Vec3;

use crate::backend::BodySlot;

/// A link's softness is at least this times the inverse masses of its ends, or rounding could make
/// the matrix of a taut chain singular. It is about that of a steel cable of the same mass.
pub const SOFTNESS_FLOOR: f32 = 2e-6;

/// A link goes slack once its push would move its ends by this part of its length in a substep. A real
/// rope would buckle, and a straight one in a computer never does.
pub const BUCKLING: f32 = 0.05;

/// A chain's vertex is on its contact plane when it is this near, in m.
pub const BEARING_SLOP: f32 = 1e-4;

/// The most Newton steps for one chain in one substep. One is the rule, and a jerk takes several.
pub const MAX_CHAIN_ROUNDS: u32 = 8;

/// One chain. It is solved once in a substep, before the ties of the last position iteration.
#[derive(Clone)]
pub struct ChainRun {
    /// Whose it is.
    pub body: BodySlot,
    /// Among the step's. There are at least two.
    pub nodes: Range<usize>,
    /// Among the links of its body.
    pub(crate) first_link: usize,
}

/// A vertex of a chain, and the link from it to the next. That of the last node is unused.
#[derive(Clone, Copy, Default)]
pub struct ChainNode {
    /// Of the vertex.
    pub slot: u32,
    /// The tie that is solved with the chain.
    pub condensed_joint: Option<CondensedJoint>,
    /// Whether the vertex is no pin. A pin with a [gauge](super::Gauge) stays one for the chain.
    pub is_free: bool,
    /// The tie of that gauge, among the step's.
    pub(crate) load_cell: Option<u32>,
    /// The link's rest length before the step and after it, in m.
    pub lengths: [f32; 2],
    /// Its compliance over the squared substep.
    pub softness: f32,
    /// Its damping over the substep.
    pub damping: f32,
    /// Its tension in the last step, times the squared substep.
    pub multiplier: f32,
}

/// A [`BallJoint`](super::BallJoint) that has a chain's vertex as one end. Its own mass is zero, so that it does
/// nothing by itself.
#[derive(Clone, Copy)]
pub struct CondensedJoint {
    /// Among the step's.
    pub ball_joint: u32,
    /// Which of its ends is the vertex.
    pub end: usize,
    /// How many of the chain's hitches share the tie's rigid. Each gets that part of its mass.
    pub split_count: f32,
}

/// What a [`ChainNode`] bore in a step, in N s.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChainOutcome {
    /// Along its link.
    pub tension: f32,
    /// From its hitch on the vertex, or else what would hold the vertex against its links.
    pub impulse: Vec3,
}
