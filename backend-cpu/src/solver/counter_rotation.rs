//! The rigid rotation that takes a sweep's torque back out.

use glam::{DMat3, DVec3};
use pliant_core::internal::{INERTIA_FLOOR, Pivot};

use crate::lanes::{Lanes, Rows, Vector};

/// Sums of mass times: the lever, its squares, its products yz, zx and xy, and the lever cross the
/// correction.
pub(crate) type Moments<L = f32> = [L; 12];

/// Adds a vertex to the sums.
#[inline(always)]
pub(crate) fn add_moments<L: Lanes>(
    sums: &mut Moments<L>,
    mass: L,
    lever: Vector<L>,
    correction: Vector<L>,
) {
    let first = lever * mass;
    let terms = [
        first,
        Vector::new(first.x * lever.x, first.y * lever.y, first.z * lever.z),
        Vector::new(first.y * lever.z, first.z * lever.x, first.x * lever.y),
        first.cross(correction),
    ];
    for (index, term) in terms.into_iter().enumerate() {
        let sum = sums.vector(3 * index) + term;
        sums.set_vector(3 * index, sum);
    }
}

/// A small rotation about `centre`, as a scaled axis.
#[derive(Clone, Copy)]
pub(crate) struct CounterRotation<L = f32> {
    centre: Vector<L>,
    angle: Vector<L>,
}

impl Default for CounterRotation {
    fn default() -> Self {
        Self { centre: Vector::zero(), angle: Vector::zero() }
    }
}

impl CounterRotation {
    /// From the moments of each tile about `origin`, where the pivot began the substep.
    pub fn solve(tiles: impl Iterator<Item = Moments>, pivot: Pivot, origin: Vector<f32>) -> Self {
        let mut sums = [DVec3::ZERO; 4];
        for moments in tiles {
            for (sum, part) in sums.iter_mut().zip(moments.as_chunks::<3>().0) {
                *sum += DVec3::from(part.map(f64::from));
            }
        }
        // The parallel axis theorem moves the second moments to the centre of mass.
        let [first, squares, products, torque] = sums;
        let offset = first * f64::from(pivot.inv_mass);
        let DVec3 { x: xx, y: yy, z: zz } = squares - first * offset;
        let [yz, zx, xy] = (DVec3::new(first.y * offset.z, first.z * offset.x, first.x * offset.y)
            - products)
            .to_array();
        let floor = f64::from(INERTIA_FLOOR) * squares.element_sum();
        let inertia =
            [[yy + zz + floor, xy, zx], [xy, zz + xx + floor, yz], [zx, yz, xx + yy + floor]];
        let angle = -(DMat3::from_cols_array_2d(&inertia).inverse_or_zero() * torque).as_vec3();
        Self {
            centre: origin + offset.as_vec3().into(),
            angle: if angle.is_finite() { angle.into() } else { Vector::zero() },
        }
    }
}

impl<L: Lanes> CounterRotation<L> {
    #[inline(always)]
    pub fn from_fn(of_lane: impl Fn(usize) -> CounterRotation) -> Self {
        Self {
            centre: Vector::from_fn(|lane| of_lane(lane).centre),
            angle: Vector::from_fn(|lane| of_lane(lane).angle),
        }
    }

    /// How far it moves vertices that began the substep at `origin`.
    #[inline(always)]
    pub fn shift(&self, origin: Vector<L>, has_mass: L::Mask) -> Vector<L> {
        Vector::select(has_mass, self.angle.cross(origin - self.centre), Vector::zero())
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
