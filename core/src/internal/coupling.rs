//! The island tables that the world builds for a backend, and the results that come back.
//!
//! Each moving collider is a solver body, a [`Rigid`]. It is integrated with the island's substeps,
//! and a dynamic one takes the impulses of contacts and attachments. Colliders never touch each
//! other, so a [`SupportPoint`] stands for another engine's ground.
//!
//! Each attached point is a [`BallJoint`]: an XPBD constraint from a barycentric point to the
//! world, a rigid or another such point. Joints that share a vertex each get a part of its mass
//! (mass splitting). After the last substep, projection closes what error is left without adding
//! velocity.
//!
//! [`Coupling`] holds flat arrays for the whole step, and every index and range here points into
//! the array of that name. A pair of vectors is linear, then angular.

use std::ops::Range;

use glam::{DVec3, Mat3, Vec3};

use super::{BodyPair, ChainNode, ChainOutcome, ChainRun, PairFilter, Participant};
use super::{LoadCell, LoadCellPin, LoadCellTether};
use crate::id::BodySlot;

/// The most support points of one collider.
pub const MAX_SUPPORTS: usize = 8;

/// The most obstacles that are reported at one vertex.
pub const MAX_RECORDS: usize = 4;

/// All that joins the bodies of each island. Its memory is kept between steps.
#[derive(Default)]
pub struct Coupling {
    /// Each island's part of the arrays below, in the order of the step's islands.
    pub islands: Vec<IslandCoupling>,
    /// The solver bodies. A kinematic collider has one in each island that it is near.
    pub rigids: Vec<Rigid>,
    /// The support points of all rigids.
    pub support_points: Vec<SupportPoint>,
    /// The joints of all attachments.
    pub ball_joints: Vec<BallJoint>,
    /// The pins that have load cells, each once, by ascending body and slot.
    pub pins: Vec<LoadCellPin>,
    /// The tethers that hang from those pins.
    pub tethers: Vec<LoadCellTether>,
    /// The chains, in the order of the islands' bodies.
    pub chains: Vec<ChainRun>,
    /// The nodes of all chains.
    pub chain_nodes: Vec<ChainNode>,
    pub(crate) chain_trees: super::chain_trees::ChainTrees,
    /// The bodies that may have soft contacts, in the order of the islands' bodies.
    pub participants: Vec<Participant>,
    /// The broad-phase pairs of soft bodies, in the order of the islands.
    pub body_pairs: Vec<BodyPair>,
    /// The collision filters of all body pairs.
    pub pair_filters: Vec<PairFilter>,
    /// The joints and clamp rotations that act on rod trees.
    pub rods: super::rods::RodCoupling,
}

/// One island's part of a [`Coupling`].
#[derive(Clone, Default)]
pub struct IslandCoupling {
    /// The island's solver bodies.
    pub rigids: Range<usize>,
    /// The island's joints.
    pub ball_joints: Range<usize>,
    /// The island's chains.
    pub chains: Range<usize>,
    /// The island's bodies that may have soft contacts.
    pub participants: Range<usize>,
    /// The island's broad-phase pairs.
    pub body_pairs: Range<usize>,
    /// The most [CCD rounds](super::soft) in a substep.
    pub soft_rounds: u32,
    /// Whether one search and one round in each substep should do, since they did for the last step.
    pub is_resting: bool,
    /// The step's duration over the time that its substeps cover.
    pub fraction: f32,
    /// The most position iterations of any body. Joints are solved in each.
    pub iterations: u32,
    /// The most contact passes of any body.
    pub passes: u32,
    /// The most projection iterations of any joint.
    pub projections: u32,
}

/// A kinematic or dynamic collider at the start of a step. Vectors are along the world's axes.
#[derive(Clone)]
pub struct Rigid {
    pub(crate) collider: u32,
    /// A scratch counter for [`CondensedJoint::split_count`](super::CondensedJoint::split_count).
    pub(crate) condensed_joints: u32,
    /// The island's substep count.
    pub substeps: u32,
    /// The length of a substep, in s.
    pub h: f32,
    /// The velocity of the centre of mass, and the angular velocity.
    pub velocity: [Vec3; 2],
    /// The acceleration that it has without soft bodies.
    pub acceleration: [Vec3; 2],
    /// The mass in kg, or 0 for a kinematic collider.
    pub mass: f32,
    /// The inertia tensor about the centre of mass, in kg m².
    pub inertia: Mat3,
    /// A mask of the degrees of freedom: 1 where free, and 0 where locked.
    pub free_axes: [Vec3; 2],
    /// Its contacts with another engine's ground.
    pub support_points: Range<usize>,
    /// Whether its joints keep their lever arms and effective masses for the step.
    pub is_linear: bool,
}

/// A [`Support`](crate::Support) in a step.
#[derive(Clone, Copy)]
pub struct SupportPoint {
    /// The lever arm from the centre of mass.
    pub lever: Vec3,
    /// The contact normal, towards the collider.
    pub normal: Vec3,
    /// The friction coefficient.
    pub friction: f32,
    /// The normal force that already acts, in N.
    pub load: f32,
    /// The friction that already acts, in N.
    pub drag: Vec3,
}

/// A point constraint. Its error is the weighted sum of its vertices, minus its anchor.
#[derive(Clone)]
pub struct BallJoint {
    pub(crate) attachment: u32,
    /// The soft points. A second one has negative weights, and takes the place of the anchor.
    pub ends: [Option<BallJointEnd>; 2],
    /// The rigid that the anchor moves with.
    pub rigid: Option<u32>,
    /// That rigid's centre of mass, or else the anchor, in world space.
    pub pivot: DVec3,
    /// The lever arm from `pivot` to the anchor.
    pub lever: Vec3,
    /// The part of its error that is allowed when the step begins, in m.
    pub(crate) gap: Vec3,
    /// How much of the allowed initial gap closes in each substep.
    pub closing: Vec3,
    /// `Some` if it only measures the force on a pin.
    pub load_cell: Option<LoadCell>,
    /// The distance that it keeps from the anchor, in m.
    pub length: f32,
    /// The compliance over the squared substep.
    pub alpha_tilde: f32,
    /// The effective mass: one over the sum of `alpha_tilde` and the ends' inverse masses.
    pub mass: f32,
    /// The island's substep count.
    pub substeps: u32,
    /// The island's position iterations.
    pub iterations: u32,
    /// How many projection iterations it takes part in.
    pub projections: u32,
    /// Whether it holds its one vertex as a pin would, so that tethers may hang from that.
    pub is_pin: bool,
}

/// A barycentric point of a soft body.
#[derive(Clone, Copy)]
pub struct BallJointEnd {
    /// The body of the point.
    pub body: BodySlot,
    /// The slots of its vertices.
    pub slots: [u32; 4],
    /// The weight of each vertex, or 0 where unused.
    pub weights: [f32; 4],
    /// The point's inverse mass, after mass splitting among the joints at each vertex.
    pub inv_mass: f32,
}

impl BallJoint {
    /// What to add to the weighted sum of positions, when each is relative to its body's origin.
    pub fn offset(&self, origin: impl Fn(BodySlot) -> [f64; 3]) -> Vec3 {
        let [first, second] = self.ends.map(|end| end.map(|end| DVec3::from(origin(end.body))));
        (first.unwrap_or_default() - second.unwrap_or(self.pivot)).as_vec3() - self.gap
    }
}

/// What a backend found in a step, beyond bounds. Nothing is said of a body that diverged.
#[derive(Debug, Default)]
pub struct Results {
    /// A body, and the index of an obstacle that it touched. A pair may come more than once.
    pub touches: Vec<(BodySlot, u32)>,
    /// At most one contact for each vertex and obstacle, of the bodies that ask for reports.
    pub contacts: Vec<(BodySlot, Touch)>,
    /// The dynamic rigids that were pushed or pulled, by their index.
    pub rigids: Vec<(u32, RigidOutcome)>,
    /// For each joint, the impulse on its first end, in N s.
    pub ball_joint_impulses: Vec<Vec3>,
    /// The impulses at each node of each chain.
    pub chain_nodes: Vec<ChainOutcome>,
    /// The body pairs that touched, in ascending order, with the impulse on the first body in N s.
    pub body_pairs: Vec<(u32, Vec3)>,
    /// The slots that soft contacts pushed, with the impulse in N s, of bodies that ask for
    /// reports.
    pub soft_impulses: Vec<(BodySlot, u32, Vec3)>,
    /// The first participant of each island that had more pairs than could be listed.
    pub overflows: Vec<BodySlot>,
    /// The bodies that may have crossed something, since a list overflowed or a substep ran out of rounds.
    pub unresolved: Vec<BodySlot>,
    /// The bodies whose soft contacts needed only one search, and one round in each substep. Only a GPU lists them.
    pub resting: Vec<BodySlot>,
    /// For each measured body in turn, the sum and the maximum of the strains in each group of its
    /// [`edge_samples`](super::edge_samples). An edge between pins has no strain.
    pub strains: Vec<(BodySlot, [f32; 2])>,
}

impl Results {
    /// Empties the lists, and keeps their memory.
    pub fn clear(&mut self) {
        self.touches.clear();
        self.contacts.clear();
        self.rigids.clear();
        self.ball_joint_impulses.clear();
        self.chain_nodes.clear();
        self.body_pairs.clear();
        self.soft_impulses.clear();
        self.overflows.clear();
        self.unresolved.clear();
        self.resting.clear();
        self.strains.clear();
    }
}

/// A contact of a vertex with an obstacle, as a backend reports it.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// The slot of the vertex.
    pub slot: u32,
    /// An index into the body's obstacles.
    pub obstacle: u32,
    /// The contact point: relative to the body's origin, and in world space once it is reported.
    pub point: Vec3,
    /// The contact normal, out of the obstacle.
    pub normal: Vec3,
    /// The impulse on the body, in N s.
    pub impulse: Vec3,
}

impl Touch {
    /// Moves the point from the frame at `origin` to world space.
    #[must_use]
    pub fn seen_from_world(self, origin: [f64; 3]) -> Self {
        Self { point: (self.point.as_dvec3() + DVec3::from(origin)).as_vec3(), ..self }
    }
}

/// How a rigid ended a step.
#[derive(Clone, Copy, Debug)]
pub struct RigidOutcome {
    /// The displacement of its centre of mass.
    pub moved: Vec3,
    /// Its rotation during the step, as a quaternion.
    pub turn: [f32; 4],
    /// The change of velocity that soft bodies caused.
    pub gained: [Vec3; 2],
    /// The normal of its last pinch against something that does not yield, or zero.
    pub pinch_normal: Vec3,
}
