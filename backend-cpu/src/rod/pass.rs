//! The Gauss-Seidel passes over rods. Tiles and flocks run them, over their own memory layouts.

use std::ops::Range;

use super::kernels::{self, Prediction};
use crate::lanes::{Lanes, Quaternion, Vector};
use crate::solver::Integrator;

/// The positions and inverse masses of a segment's ends.
pub(crate) type Ends<L> = [(Vector<L>, L); 2];

/// A colour of segments. An index counts whole registers. A layout normalises the rotations that it is given.
pub(crate) trait Segments<L: Lanes> {
    fn rotation(&self, index: usize) -> Quaternion<L>;

    /// The spin from before the step.
    fn spin(&self, index: usize) -> Vector<L>;

    fn prediction(&self, index: usize) -> Prediction<L>;

    fn set_prediction(&mut self, index: usize, prediction: Prediction<L>);

    /// The ends, the rotation to solve from, and `segment_values`.
    fn load(&self, index: usize) -> (Ends<L>, Quaternion<L>, [L; 3]);

    fn store(&mut self, index: usize, ends: Ends<L>, rotation: Quaternion<L>);

    /// The spin that the last substep has left.
    #[inline(always)]
    fn solved_spin(&self, index: usize, inv_h: L) -> Vector<L> {
        self.prediction(index).spin_after(self.rotation(index), inv_h)
    }
}

/// A colour of bend-twist joints.
pub(crate) trait Joints<L: Lanes> {
    /// The two rotations, and `joint_values`.
    fn load(&self, index: usize) -> ([Quaternion<L>; 2], [L; 8]);

    fn store(&mut self, index: usize, pair: [Quaternion<L>; 2]);
}

/// The Lagrange multipliers of a colour. With one iteration, none are kept.
pub(crate) trait Multipliers<T> {
    #[inline(always)]
    fn lambda(&self, _index: usize) -> Option<T> {
        None
    }

    #[inline(always)]
    fn set_lambda(&mut self, _index: usize, _lambda: T) {}
}

/// Integrates the rotations over a substep.
#[inline(always)]
pub(crate) fn predict<L: Lanes>(
    segments: &mut impl Segments<L>,
    indices: Range<usize>,
    is_first: bool,
    Integrator { h, inv_h, velocity_kept, .. }: Integrator<L>,
) {
    for index in indices {
        let spin = if is_first { segments.spin(index) } else { segments.solved_spin(index, inv_h) };
        let prediction = Prediction::new(segments.rotation(index), spin * velocity_kept, h);
        segments.set_prediction(index, prediction);
    }
}

#[inline(always)]
pub(crate) fn solve_segments<L: Lanes>(
    segments: &mut (impl Segments<L> + Multipliers<Vector<L>>),
    indices: Range<usize>,
    inv_h: L,
) {
    for index in indices {
        let ((ends, rotation, values), mut lambda) = (segments.load(index), segments.lambda(index));
        let ([a, b], rotation) =
            kernels::solve_segment(ends, rotation, values, inv_h, lambda.as_mut());
        if let Some(lambda) = lambda {
            segments.set_lambda(index, lambda);
        }
        segments.store(index, [(a, ends[0].1), (b, ends[1].1)], rotation);
    }
}

#[inline(always)]
pub(crate) fn solve_joints<L: Lanes>(
    joints: &mut (impl Joints<L> + Multipliers<Quaternion<L>>),
    indices: Range<usize>,
    inv_h: L,
) {
    for index in indices {
        let ((pair, values), mut lambda) = (joints.load(index), joints.lambda(index));
        let pair = kernels::solve_joint(pair, values, inv_h, lambda.as_mut());
        if let Some(lambda) = lambda {
            joints.set_lambda(index, lambda);
        }
        joints.store(index, pair);
    }
}
