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

/// A chain that is slower than this on a collider is at rest there, in m/s. What it covers in a substep is the
/// tolerance of its contacts, so that rounding gives it no more speed than this at any substep count.
pub const RESTING_SPEED: f32 = 5e-3;

/// How far a chain's contact gives before it slides, in m. It is more than the rounding of a link's length,
/// which would otherwise load the friction of two stuck vertices against each other.
pub const PRESLIDING: f32 = 2e-6;

/// The most samples in the search for a link's nearest point to a collider.
pub const MAX_LINK_SAMPLES: u32 = 5;

/// The most times that a chain is moved out of colliders at the start of a step.
pub const MAX_OVERLAP_PASSES: u32 = 4;

/// The fewest Newton steps in such a pass. Its error would turn into speed, so the usual tolerance is too wide.
pub const MIN_OVERLAP_ROUNDS: u32 = 4;

/// A contact's compliance over its inverse mass. It gives only to a change of its force between Newton steps, so
/// it causes neither depth nor creep.
pub const CONTACT_SOFTNESS: f32 = 5.0 * SOFTNESS_FLOOR;

/// A Newton step changes a contact's slip by at most about this factor. With constant friction and no such
/// trust region, a wrong guess of its direction would fling a light vertex.
pub const SLIP_GROWTH: f32 = 30.0;

/// The share of a link's sideways stiffness that is its contact's. A link that rocks on a curved surface also
/// moves its contact point, which is about as stiff as the tension. Without that it would shake.
pub const ROCKING: f32 = 2.0 / 3.0;

/// A chain takes an edge to have at least this radius, in links. Its vertices would snag on a sharper one.
pub const EDGE_RADIUS: f32 = 0.2;

/// The limit of that radius, in m.
pub const MAX_EDGE_RADIUS: f32 = 0.02;

/// A link lies across an edge if the normals under its ends have less than this cosine, and else round a drum.
pub const EDGE_COSINE: f32 = 0.75;

/// The most Newton steps for one chain in one substep. One is usual, and a jerk takes several.
pub const MAX_CHAIN_ROUNDS: u32 = 8;

/// Chains that meet are joined into a tree of at most this many links, which one GPU thread can solve.
pub const MAX_TREE_LINKS: usize = 1_500;

/// One chain, or a tree of them. It is solved once in a substep, before the joints of the last position iteration.
#[derive(Clone)]
pub struct ChainRun {
    /// The body that has the chain.
    pub body: BodySlot,
    /// Its range of the step's chain nodes. There are at least two.
    pub nodes: Range<usize>,
}

/// A vertex of a chain, and the link from it to its parent. The last node is the root, and has no link.
#[derive(Clone, Copy, Default)]
pub struct ChainNode {
    /// The slot of the vertex.
    pub slot: u32,
    /// A later node of the same run. A node that has children comes right after the last of them.
    pub parent: u32,
    /// Whether no earlier node has the same parent.
    pub is_first_child: bool,
    /// An index into the links of its body.
    pub(crate) link: u32,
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
