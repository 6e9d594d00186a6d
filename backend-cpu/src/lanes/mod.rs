//! SIMD registers behind one trait, so that each formula is written once.
//!
//! Only operations that IEEE 754 rounds exactly are offered: no fused multiply-add and no
//! approximate reciprocal. So every lane of every implementation computes the same bits.

#![allow(unsafe_code)]

mod matrix;
mod portable;
mod quaternion;
mod registers;
mod scalar;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use matrix::Matrix;
pub(crate) use quaternion::Quaternion;
pub(crate) use registers::{Registers, Rows};
pub(crate) use vector::{Vector, rounded_off};

use std::cell::Cell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use bytemuck::Pod;

/// A position and an inverse mass: what a constraint needs of a vertex, in one 16-byte load.
pub(crate) type Point = wide::f32x4;

/// Runs a closure with the instructions of a [`Lanes`] type enabled. Mark all that the closure calls
/// `#[inline(always)]`: what is not inlined is correct, but slow.
macro_rules! vectorize {
    ($lanes:ty, $($closure:tt)+) => {
        <$lanes>::vectorize(#[inline(always)] $($closure)+)
    };
}
pub(crate) use vectorize;

/// A loop to a constant of at most 8, written out. The compiler would find it too long to unroll.
macro_rules! unrolled {
    (for $index:ident in 0..($count:expr) $body:block) => {
        const { assert!($count <= 8) };
        unrolled!($index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    (for $index:ident in up_to_two($count:expr) $body:block) => {
        unrolled!($index, $count, $body, 0 1)
    };
    ($index:ident, $count:expr, $body:block, $($value:literal)*) => {$(
        if const { $count > $value } {
            const $index: usize = $value;
            $body
        }
    )*};
}
pub(crate) use unrolled;

/// Implements `+` and `-` field by field.
macro_rules! add_and_sub {
    ($type:ident $fields:tt) => {
        add_and_sub!(Add::add for $type $fields);
        add_and_sub!(Sub::sub for $type $fields);
    };
    ($trait:ident::$method:ident for $type:ident { $($field:ident),* }) => {
        impl<L: Lanes> $trait for $type<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self { $($field: self.$field.$method(other.$field)),* }
            }
        }
    };
}

add_and_sub!(Vector { x, y, z });
add_and_sub!(Matrix { x, y, z });
add_and_sub!(Quaternion { axis, real });

/// `WIDTH` numbers that are computed with at once.
pub(crate) trait Lanes:
    Pod
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const WIDTH: usize = size_of::<Self>() / size_of::<f32>();

    /// A boolean for each lane.
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask>;

    fn splat(value: f32) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    /// False where either side is NaN.
    fn less_than(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// The mask as bits, with lane 0 the lowest.
    fn bits(mask: Self::Mask) -> u32;

    /// Transposes one point per lane into x, y, z and inverse mass.
    fn gather(point: impl Fn(usize) -> Point) -> [Self; 4];

    /// The reverse of `gather`.
    fn scatter(fields: [Self; 4], put: impl Fn(usize, Point));

    /// Runs `code` with this type's instructions enabled. Call it through `vectorize!`.
    ///
    /// Inlined, a caller's kernels would make one huge function, which takes three times as long to compile.
    #[inline(never)]
    fn vectorize<R>(code: impl FnOnce() -> R) -> R {
        code()
    }

    #[inline(always)]
    fn any(mask: Self::Mask) -> bool {
        Self::bits(mask) != 0
    }

    /// This value where `mask` is set, and zero elsewhere.
    #[inline(always)]
    fn only_where(self, mask: Self::Mask) -> Self {
        Self::select(mask, self, Self::zero())
    }

    /// `other` on a tie or NaN, as on x86.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::select(self.less_than(other), self, other)
    }

    /// `other` on a tie or NaN, as on x86.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::select(other.less_than(self), self, other)
    }

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0.0)
    }

    /// One value for each lane.
    #[inline(always)]
    fn from_fn(value: impl Fn(usize) -> f32) -> Self {
        let mut lanes = Self::zero();
        (0..).zip(lanes.values_mut()).for_each(|(lane, out)| *out = value(lane));
        lanes
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> f32 {
        bytemuck::cast_slice(std::slice::from_ref(self))[lane]
    }

    #[inline(always)]
    fn values_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))
    }

    /// `gather` from the start of `points`.
    #[inline(always)]
    fn load_points(points: &[Cell<Point>]) -> [Self; 4] {
        let points = &points[..Self::WIDTH];
        Self::gather(|lane| points[lane].get())
    }

    /// `scatter` to the start of `points`.
    #[inline(always)]
    fn store_points(fields: [Self; 4], points: &[Cell<Point>]) {
        let points = &points[..Self::WIDTH];
        Self::scatter(fields, |lane, point| points[lane].set(point));
    }

    #[inline(always)]
    fn from_slice(values: &[f32]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..Self::WIDTH]))
    }

    #[inline(always)]
    fn load(values: &[Cell<f32>]) -> Self {
        read_cells(values)
    }

    #[inline(always)]
    fn store(self, values: &[Cell<f32>]) {
        write_cells(values, self);
    }
}

/// The places of the bits that are set, as by [`Lanes::bits`], in ascending order.
#[inline(always)]
pub(crate) fn set_bits(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// Reads the first few cells as one value.
#[inline(always)]
fn read_cells<T: Pod, Whole: Pod>(cells: &[Cell<T>]) -> Whole {
    assert!(size_of_val(cells) >= size_of::<Whole>());
    // SAFETY: the bytes are in bounds, a cell is laid out as its contents, and both types are
    // valid for any bytes.
    unsafe { cells.as_ptr().cast::<Whole>().read_unaligned() }
}

/// Overwrites the first few cells with one value.
#[inline(always)]
fn write_cells<T: Pod, Whole: Pod>(cells: &[Cell<T>], value: Whole) {
    assert!(size_of_val(cells) >= size_of::<Whole>());
    // SAFETY: as in `read_cells`, and cells may be written through a shared reference.
    unsafe { cells.as_ptr().cast::<Whole>().cast_mut().write_unaligned(value) }
}

/// Asks for `items` to be brought into the cache, and does not wait.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(items)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        #[allow(unused_unsafe, reason = "later versions of Rust make it safe")]
        // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 has SSE.
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(items.as_ptr().cast::<i8>().wrapping_add(offset));
        }
    }
    _ = items;
}

/// Work that can run on any type of lanes.
pub(crate) trait LaneWork {
    fn run<L: Lanes>(self);
}

/// A type of lanes that this processor has.
///
/// The x86 types are private to this module, and `run` is the only way to reach them. So holding
/// a value of one proves that its instructions were detected.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct InstructionSet(Choice);

#[derive(Clone, Copy, Debug, Default)]
enum Choice {
    #[default]
    Scalar,
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl InstructionSet {
    pub fn widest(max_lanes: usize) -> Self {
        Self(match max_lanes {
            #[cfg(target_arch = "x86_64")]
            16.. if is_x86_feature_detected!("avx512f") => Choice::Avx512,
            #[cfg(target_arch = "x86_64")]
            8.. if is_x86_feature_detected!("avx2") => Choice::Avx2,
            4.. => Choice::Portable,
            _ => Choice::Scalar,
        })
    }

    pub fn run(self, work: impl LaneWork) {
        match self.0 {
            Choice::Scalar => work.run::<f32>(),
            Choice::Portable => work.run::<wide::f32x4>(),
            #[cfg(target_arch = "x86_64")]
            Choice::Avx2 => work.run::<x86::Avx2>(),
            #[cfg(target_arch = "x86_64")]
            Choice::Avx512 => work.run::<x86::Avx512>(),
        }
    }

    pub fn width(self) -> usize {
        struct Measure<'a>(&'a mut usize);
        impl LaneWork for Measure<'_> {
            fn run<L: Lanes>(self) {
                *self.0 = L::WIDTH;
            }
        }
        let mut width = 0;
        self.run(Measure(&mut width));
        width
    }
}
