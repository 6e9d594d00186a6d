//! Where a node's numbers are, among its rows of scratch memory.

use super::packets::Packet;
use crate::lanes::{Lanes, Matrix, Registers, Rows, Vector};

/// What a node needs within one substep.
pub(super) type Node<L> = [L; NODE_ROWS];
/// The vertex before the solve.
pub(super) const POSITION: usize = 0;
pub(super) const INV_MASS: usize = POSITION + 3;
/// The vertex's mass, or 0 for a pin.
pub(super) const MASS: usize = INV_MASS + 1;
/// How far the vertex has come in this substep.
pub(super) const MOVED: usize = MASS + 1;
/// From the base to the vertex.
pub(super) const SPAN: usize = MOVED + 3;
/// The guess of the rod's rotation, and the span that it stands for.
pub(super) const ROTATION: usize = SPAN + 3;
pub(super) const ARM: usize = ROTATION + 4;
/// How far the rod has turned in this substep, and how much of that came from Newton steps.
pub(super) const TURNED: usize = ARM + 3;
pub(super) const CORRECTED: usize = TURNED + 3;
/// The normal of the vertex's plane, or zero. The vertex must shift at least `RISE` along it.
pub(super) const NORMAL: usize = CORRECTED + 3;
pub(super) const RISE: usize = NORMAL + 3;
/// The plane's coefficient of friction.
pub(super) const FRICTION: usize = RISE + 1;
/// The stiffness of the condensed joint, or zero, and the shift at which it would not pull.
pub(super) const CONDENSED_JOINT: usize = FRICTION + 1;
pub(super) const ANCHOR: usize = CONDENSED_JOINT + 6;
/// The sums of the [`Subtree`]s that are joined to the rod at its vertex, and at its base.
pub(super) const AT_TIP: usize = ANCHOR + 3;
pub(super) const AT_BASE: usize = AT_TIP + 27;
/// The force in the rod is these times the shift of its end and its turn, less the load.
pub(super) const FORCE_BY_SHIFT: usize = AT_BASE + 27;
pub(super) const FORCE_BY_TURN: usize = FORCE_BY_SHIFT + 6;
pub(super) const LOAD: usize = FORCE_BY_TURN + 9;
/// The segment's error and its compliance, with damping.
pub(super) const ERROR: usize = LOAD + 3;
pub(super) const SOFTNESS: usize = ERROR + 3;
/// The rod's turn is the first, less the next times its base's shift, plus the last times its
/// parent's turn.
pub(super) const FREE_TURN: usize = SOFTNESS + 1;
pub(super) const TURN_BY_SHIFT: usize = FREE_TURN + 3;
pub(super) const TURN_BY_PARENT: usize = TURN_BY_SHIFT + 9;
/// A force in the rod this far from the guess changes the solution.
pub(super) const TOLERANCE: usize = TURN_BY_PARENT + 9;
/// The current solution: the vertex's whole shift, the rod's further turn, its stretch and shear, and
/// the size of its force.
pub(super) const SHIFT: usize = TOLERANCE + 1;
pub(super) const TURN: usize = SHIFT + 3;
pub(super) const STRETCH: usize = TURN + 3;
pub(super) const FORCE: usize = STRETCH + 3;
const NODE_ROWS: usize = FORCE + 1;

/// What a node keeps from one substep to the next.
pub(super) type Kept<L> = [L; KEPT_ROWS];
/// The position that the last substep wrote, and what f32 rounded off it.
pub(super) const WRITTEN: usize = 0;
pub(super) const REMAINDER: usize = WRITTEN + 3;
/// The rod's rotation before the constraints.
pub(super) const PREDICTED: usize = REMAINDER + 3;
pub(super) const LAST_STRETCH: usize = PREDICTED + 4;
/// The guesses: the size of the rod's force, and 1 if the vertex's plane is active.
pub(super) const GUESSED_FORCE: usize = LAST_STRETCH + 3;
pub(super) const IS_ACTIVE: usize = GUESSED_FORCE + 1;
/// The stiffness of the spring that stands for the plane's friction.
pub(super) const FRICTION_STIFFNESS: usize = IS_ACTIVE + 1;
const KEPT_ROWS: usize = FRICTION_STIFFNESS + 1;

/// How many rows the nodes of the largest packet take, and how many all packets keep.
pub(super) fn count(packets: &[Packet]) -> [usize; 2] {
    let sizes = packets.iter().map(|packet| packet.links.len());
    [sizes.clone().max().unwrap_or(0) * NODE_ROWS, sizes.sum::<usize>() * KEPT_ROWS]
}

/// Splits memory into nodes and kept rows. All packets reuse the same nodes, which so stay in cache.
#[inline(always)]
pub(super) fn split<'a, L: Lanes>(
    packets: &[Packet],
    memory: &'a mut Registers,
) -> (&'a mut [Node<L>], &'a mut [Kept<L>]) {
    let [shared, kept] = count(packets);
    let (nodes, kept) = memory.take(shared + kept).split_at_mut(shared);
    (nodes.as_chunks_mut().0, kept.as_chunks_mut().0)
}

/// The articulated inertia of all that hangs on one point and one rotation, with the loads on it.
/// A shift `x` and a turn `t` cost it `(x·linear x + t·angular t) / 2 + x·mixed t - force·x - torque·t`.
#[derive(Clone, Copy)]
pub(super) struct Subtree<L> {
    pub linear: Matrix<L>,
    pub mixed: Matrix<L>,
    pub angular: Matrix<L>,
    pub force: Vector<L>,
    pub torque: Vector<L>,
}

impl<L: Lanes> Subtree<L> {
    /// Reads one, and leaves zero for the next round.
    #[inline(always)]
    pub fn take(node: &mut Node<L>, first: usize) -> Self {
        let subtree = Self::load(node, first);
        node[first..first + 27].fill(L::zero());
        subtree
    }

    #[inline(always)]
    fn load(node: &Node<L>, first: usize) -> Self {
        Self {
            linear: symmetric(node, first),
            mixed: matrix(node, first + 6),
            angular: symmetric(node, first + 15),
            force: node.vector(first + 21),
            torque: node.vector(first + 24),
        }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            linear: self.linear + other.linear,
            mixed: self.mixed + other.mixed,
            angular: self.angular + other.angular,
            force: self.force + other.force,
            torque: self.torque + other.torque,
        }
    }

    #[inline(always)]
    pub fn add_to(self, node: &mut Node<L>, first: usize) {
        let sum = self.plus(Self::load(node, first));
        set_symmetric(node, first, sum.linear);
        set_matrix(node, first + 6, sum.mixed);
        set_symmetric(node, first + 15, sum.angular);
        node.set_vector(first + 21, sum.force);
        node.set_vector(first + 24, sum.torque);
    }
}

#[inline(always)]
pub(super) fn matrix<L: Lanes>(node: &Node<L>, first: usize) -> Matrix<L> {
    Matrix::new(node.vector(first), node.vector(first + 3), node.vector(first + 6))
}

#[inline(always)]
pub(super) fn set_matrix<L: Lanes>(node: &mut Node<L>, first: usize, matrix: Matrix<L>) {
    node[first..first + 9].copy_from_slice(&matrix.to_array());
}

/// From six rows: its lower triangle, by columns.
#[inline(always)]
pub(super) fn symmetric<L: Lanes>(node: &Node<L>, first: usize) -> Matrix<L> {
    let (x, rest) = (node.vector(first), node.vector(first + 3));
    Matrix::new(x, Vector::new(x.y, rest.x, rest.y), Vector::new(x.z, rest.y, rest.z))
}

#[inline(always)]
pub(super) fn set_symmetric<L: Lanes>(node: &mut Node<L>, first: usize, matrix: Matrix<L>) {
    node.set_vector(first, matrix.x);
    node.set_vector(first + 3, Vector::new(matrix.y.y, matrix.y.z, matrix.z.z));
}
