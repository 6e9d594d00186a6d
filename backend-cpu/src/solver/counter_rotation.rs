//! The rigid rotation that takes a sweep's torque back out.

use crate::lanes::{Lanes, Vector};

/// Sums of mass times: the lever, its squares, its products yz, zx and xy, and the lever cross the
/// correction.
pub(super) type Moments = [f32; 12];

/// A small rotation about `centre`, as a scaled axis.
#[derive(Clone, Copy, Default)]
pub(super) struct CounterRotation {
    pub(super) centre: [f32; 3],
    pub(super) angle: [f32; 3],
    /// The end of the slots that have mass.
    pub(super) end: usize,
}

impl CounterRotation {
    /// How far it moves the vertices from `slot` on, which began the substep at `origin`.
    #[inline(always)]
    pub fn shift<L: Lanes>(&self, slot: usize, origin: Vector<L>, inv_mass: L) -> Vector<L> {
        let turned = Vector::splat(self.angle).cross(origin - Vector::splat(self.centre));
        Vector::select(has_mass(slot, self.end, inv_mass), turned, Vector::zero())
    }
}

/// Which of the vertices from `slot` on are free, and before `end`.
#[inline(always)]
pub(super) fn has_mass<L: Lanes>(slot: usize, end: usize, inv_mass: L) -> L::Mask {
    let is_free = L::zero().less_than(inv_mass);
    if slot + L::WIDTH <= end {
        return is_free;
    }
    is_free & L::from_fn(|lane| lane as f32).less_than(L::splat(end.saturating_sub(slot) as f32))
}
