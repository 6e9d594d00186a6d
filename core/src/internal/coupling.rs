//! The moving colliders and the attachments of a step, and what comes back about them.

use std::ops::Range;

use glam::{DVec3, Mat3, Vec3};

use super::{BodyPair, ChainNode, ChainOutcome, ChainRun, PairFilter, Participant};
use super::{LoadCell, LoadCellPin, LoadCellTether};
use crate::backend::BodySlot;

/// At one collider.
pub const MAX_SUPPORTS: usize = 8;

/// The most obstacles that are reported at one vertex.
pub const MAX_RECORDS: usize = 4;

/// What joins the bodies of each island. Its memory is kept between steps.
#[derive(Default)]
pub struct Coupling {
    /// In the order of the step's islands.
    pub islands: Vec<IslandCoupling>,
    /// A kinematic collider has one in each island that it is near.
    pub rigids: Vec<Rigid>,
    /// Of all rigids.
    pub support_points: Vec<SupportPoint>,
    /// The joints of all attachments.
    pub ball_joints: Vec<BallJoint>,
    /// The pins that those gauge, each once, by ascending body and slot.
    pub pins: Vec<LoadCellPin>,
    /// Of all gauges.
    pub tethers: Vec<LoadCellTether>,
    /// In the order of the islands' members.
    pub chains: Vec<ChainRun>,
    /// Of all chains.
    pub chain_nodes: Vec<ChainNode>,
    /// In the order of the islands' members.
    pub participants: Vec<Participant>,
    /// In the order of the islands.
    pub body_pairs: Vec<BodyPair>,
    /// Of all meetings.
    pub pair_filters: Vec<PairFilter>,
    /// Of all islands.
    pub rods: super::rods::RodCoupling,
}

/// One island's part of a [`Coupling`].
#[derive(Clone, Default)]
pub struct IslandCoupling {
    /// Among the step's.
    pub rigids: Range<usize>,
    /// Among the step's.
    pub ball_joints: Range<usize>,
    /// Among the step's.
    pub chains: Range<usize>,
    /// Among the step's.
    pub participants: Range<usize>,
    /// Among the step's.
    pub body_pairs: Range<usize>,
    /// The most rounds of those in a substep.
    pub soft_rounds: u32,
    /// The step's share of the time that its substeps cover.
    pub fraction: f32,
    /// The most position iterations of any member. Ties are solved in each.
    pub iterations: u32,
    /// The most contact passes of any member.
    pub passes: u32,
    /// The most projection iterations of any tie.
    pub projections: u32,
}

/// A kinematic or dynamic collider at the start of a step. Vectors are along the world's axes.
#[derive(Clone)]
pub struct Rigid {
    pub(crate) collider: u32,
    /// Working memory, for [`CondensedJoint::split_count`](super::CondensedJoint::split_count).
    pub(crate) condensed_joints: u32,
    /// Its island's.
    pub substeps: u32,
    /// The length of a substep, in s.
    pub h: f32,
    /// Of its centre of mass, and about it.
    pub velocity: [Vec3; 2],
    /// What it gains without soft bodies, linear and angular.
    pub acceleration: [Vec3; 2],
    /// In kg. It is 0 for a kinematic one.
    pub mass: f32,
    /// About the centre of mass, in kg m².
    pub inertia: Mat3,
    /// 1 along and about the axes that are not locked, and else 0.
    pub free_axes: [Vec3; 2],
    /// Among the step's.
    pub support_points: Range<usize>,
    /// Whether its ties keep their levers and effective masses for the step.
    pub is_linear: bool,
}

/// A [`Support`](crate::Support) in a step.
#[derive(Clone, Copy)]
pub struct SupportPoint {
    /// From the centre of mass.
    pub lever: Vec3,
    /// Towards the collider.
    pub normal: Vec3,
    /// The coefficient.
    pub friction: f32,
    /// In N.
    pub load: f32,
}

/// One joint. Its error is the weighted sum of its vertices, less its anchor.
#[derive(Clone)]
pub struct BallJoint {
    pub(crate) attachment: u32,
    /// The second has negative weights, and takes the place of the anchor.
    pub ends: [Option<BallJointEnd>; 2],
    /// Which of the step's rigids the anchor moves with.
    pub rigid: Option<u32>,
    /// That rigid's centre of mass, or else the anchor, in world space.
    pub pivot: DVec3,
    /// From `pivot` to the anchor.
    pub lever: Vec3,
    /// The part of its error that is allowed when the step begins, in m.
    pub(crate) gap: Vec3,
    /// How much of that closes in each substep.
    pub closing: Vec3,
    /// `Some` if it only measures the force on a pin.
    pub load_cell: Option<LoadCell>,
    /// The error that it keeps, in m.
    pub length: f32,
    /// The compliance over the squared substep.
    pub softness: f32,
    /// One over `softness` and the vertices' inverse masses, of which each tie gets only its share.
    pub mass: f32,
    /// Its island's.
    pub substeps: u32,
    /// Its island's.
    pub iterations: u32,
    /// How many projection iterations it takes part in.
    pub projections: u32,
    /// Whether it holds its one vertex as a pin would, so that tethers may hang from that.
    pub is_pin: bool,
}

/// A point of a soft body.
#[derive(Clone, Copy)]
pub struct BallJointEnd {
    /// Which body.
    pub body: BodySlot,
    /// Of the vertices.
    pub slots: [u32; 4],
    /// Zero where unused.
    pub weights: [f32; 4],
    /// Of the point, with each tie getting only its share of a vertex's mass.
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
    /// Of the bodies that ask for them: at most one for each vertex and obstacle.
    pub contacts: Vec<(BodySlot, Touch)>,
    /// The dynamic rigids that were pushed or pulled, by their index.
    pub rigids: Vec<(u32, RigidOutcome)>,
    /// For each tie, the impulse on its first end, in N s.
    pub ball_joint_impulses: Vec<Vec3>,
    /// For each node of each chain.
    pub chain_nodes: Vec<ChainOutcome>,
    /// The meetings that touched, in ascending order, with the impulse on the first attendee in N s.
    pub body_pairs: Vec<(u32, Vec3)>,
    /// Of the bodies that ask for them: the slots that soft bodies pushed, and the impulse in N s.
    pub soft_impulses: Vec<(BodySlot, u32, Vec3)>,
    /// The first attendee of each island that had more pairs than could be listed.
    pub overflows: Vec<BodySlot>,
    /// Of the bodies that are measured, one after the other: the sum and the largest of the strains in
    /// each group of their [`edge_samples`](super::edge_samples). An edge between pins has none.
    pub strains: Vec<(BodySlot, [f32; 2])>,
}

impl Results {
    /// Keeps the memory.
    pub fn clear(&mut self) {
        self.touches.clear();
        self.contacts.clear();
        self.rigids.clear();
        self.ball_joint_impulses.clear();
        self.chain_nodes.clear();
        self.body_pairs.clear();
        self.soft_impulses.clear();
        self.overflows.clear();
        self.strains.clear();
    }
}

/// A contact, as a backend knows it.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// Of the vertex.
    pub slot: u32,
    /// Among the body's.
    pub obstacle: u32,
    /// In world space once it is reported, and relative to the body until then.
    pub point: Vec3,
    /// Out of the obstacle.
    pub normal: Vec3,
    /// On the body, in N s.
    pub impulse: Vec3,
}

impl Touch {
    /// The same, with its point no longer relative to `origin`.
    #[must_use]
    pub fn seen_from_world(self, origin: [f64; 3]) -> Self {
        Self { point: (self.point.as_dvec3() + DVec3::from(origin)).as_vec3(), ..self }
    }
}

/// How a rigid ended a step.
#[derive(Clone, Copy, Debug)]
pub struct RigidOutcome {
    /// How far its centre of mass went.
    pub moved: Vec3,
    /// The quaternion by which it turned.
    pub turn: [f32; 4],
    /// The linear and angular velocity that it has from soft bodies.
    pub gained: [Vec3; 2],
}
