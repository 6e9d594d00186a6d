//! The constants of the direct solver for rod trees, and what acts on those trees in a step.

use crate::backend::BodySlot;

/// The most Newton steps for one tree in one substep. One is usual, and a jerk takes several.
pub const MAX_TREE_ROUNDS: u32 = 8;

/// A Newton step that turns no rod further than this is as good as exact (rad).
pub const EXACT_TURN: f32 = 0.1;

/// A Newton step is scaled so that it turns no rod further than this (rad).
pub const MAX_TURN: f32 = 0.7;

/// What is rigid within a tree is a spring, which holds like this many times the tree's mass.
pub const RIGID_RATIO: f32 = 3e4;

/// That ratio for a contact plane. It is lower, to keep the sign of a small normal force.
pub const PLANE_RATIO: f32 = 100.0;

/// This share of the inertia beyond a joint is added to its pivots, which rounding could make negative.
pub const PIVOT_FLOOR: f32 = 5e-7;

/// A tree counts a heavier vertex as this many kg, which keeps its products finite.
pub const MAX_NODE_MASS: f32 = 1e12;

/// What acts on the trees of a step. Both lists ascend by body and then by node.
#[derive(Default)]
pub struct RodCoupling {
    /// The joints that hold vertices of trees.
    pub condensed_joints: Vec<RodCondensedJoint>,
    /// The rotations of driven clamps.
    pub turns: Vec<ClampTurn>,
}

/// A [`BallJoint`](super::BallJoint) that alone holds a tree's vertex to the world or to a
/// collider. The tree's system accounts for its force, but the joint solver applies it.
#[derive(Clone, Copy)]
pub struct RodCondensedJoint {
    /// The body that has the tree.
    pub body: BodySlot,
    /// An index into the body's rod nodes.
    pub node: u32,
    /// An index into the step's ball joints.
    pub ball_joint: u32,
    /// How many condensed joints share this one's rigid. Its mass is split among them.
    pub split_count: f32,
}

/// How a skeleton or a collider turns a clamp in a step.
#[derive(Clone, Copy)]
pub struct ClampTurn {
    /// The body that has the clamp.
    pub body: BodySlot,
    /// An index into the body's rod nodes.
    pub node: u32,
    /// The quaternion to turn by if `is_relative`, and else the one to turn to.
    pub rotation: [f32; 4],
    /// Whether `rotation` is applied to the clamp's current one.
    pub is_relative: bool,
    /// How much of the way it goes by the end of the last substep.
    pub share: f32,
}

impl RodCoupling {
    /// Copies `other`, and keeps its own memory.
    pub fn set(&mut self, other: &Self) {
        self.condensed_joints.clone_from(&other.condensed_joints);
        self.turns.clone_from(&other.turns);
    }

    /// The joints and clamp rotations of the body with this index.
    pub fn of(&self, body: usize) -> (&[RodCondensedJoint], &[ClampTurn]) {
        fn run<T>(all: &[T], body: usize, key: impl Fn(&T) -> usize) -> &[T] {
            let rest = &all[all.partition_point(|item| key(item) < body)..];
            &rest[..rest.partition_point(|item| key(item) == body)]
        }
        (
            run(&self.condensed_joints, body, |joint| joint.body.index()),
            run(&self.turns, body, |turn| turn.body.index()),
        )
    }
}

/// How far below its plane a tree's vertex is left for the contact to bring back, as a share of a rod's
/// length. The tree applies any further force of the plane by itself.
pub const MAX_PLANE_PUSH: f32 = 0.25;

/// A pin or a clamp is this much heavier than what is rigid, so that next to nothing gets past it.
pub const FIXED_RATIO: f32 = 1e6;

/// A tree's plane becomes active at this depth, as a share of a rod's length. It is small, since the depth is
/// undone within one substep, which kicks the tree's loads.
pub const MAX_PLANE_DEPTH: f32 = 1e-5;

/// An active plane lets go once it pulls its vertex by this share of a rod's length.
pub const MAX_PLANE_PULL: f32 = 1e-3;
