//! Eight lanes of AVX2 and sixteen of AVX-512, chosen at run time.
//!
//! `wide` picks its instructions at build time, which gives a plain `cargo build` SSE2 only.

use std::arch::asm;
use std::arch::x86_64::*;
use std::cell::Cell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable, cast};

use super::{Lanes, Point, read_cells, write_cells};

/// Calls intrinsics that work on registers only.
macro_rules! detected {
    ($code:expr) => {
        // SAFETY: the intrinsics touch no memory, so they only need the processor to have them.
        // These types are used only after `InstructionSet::widest` has found that it does.
        unsafe { $code }
    };
}

macro_rules! operator {
    ($type:ident, $trait:ident, $method:ident, $intrinsic:ident) => {
        impl $trait for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(detected!($intrinsic(self.0, other.0)))
            }
        }
    };
}

macro_rules! register {
    ($type:ident($raw:ty), $add:ident, $sub:ident, $mul:ident, $div:ident) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub(super) struct $type($raw);

        // SAFETY: the register is nothing but `f32`s, and zero is one.
        unsafe impl Zeroable for $type {}
        // SAFETY: the register is nothing but `f32`s, with no padding, and any bits are one.
        unsafe impl Pod for $type {}

        operator!($type, Add, add, $add);
        operator!($type, Sub, sub, $sub);
        operator!($type, Mul, mul, $mul);
        operator!($type, Div, div, $div);

        impl Neg for $type {
            type Output = Self;

            /// In this form the compiler folds the sign into the next operation.
            #[inline(always)]
            fn neg(self) -> Self {
                Self::splat(-0.0) - self
            }
        }
    };
}

/// Transposes four registers within each of their 128-bit parts.
macro_rules! transpose {
    ($rows:expr, $shuffle:ident) => {{
        let [a, b, c, d] = $rows;
        let (ab_low, ab_high) = ($shuffle::<0x44>(a, b), $shuffle::<0xee>(a, b));
        let (cd_low, cd_high) = ($shuffle::<0x44>(c, d), $shuffle::<0xee>(c, d));
        [
            $shuffle::<0x88>(ab_low, cd_low),
            $shuffle::<0xdd>(ab_low, cd_low),
            $shuffle::<0x88>(ab_high, cd_high),
            $shuffle::<0xdd>(ab_high, cd_high),
        ]
    }};
}

/// The methods that differ between the two types only in the names of their intrinsics.
macro_rules! methods {
    ($feature:literal, $splat:ident, $sqrt:ident, $min:ident, $max:ident) => {
        #[inline(always)]
        fn splat(value: f32) -> Self {
            Self(detected!($splat(value)))
        }

        #[inline(always)]
        fn sqrt(self) -> Self {
            Self(detected!($sqrt(self.0)))
        }

        #[inline(always)]
        fn min(self, other: Self) -> Self {
            Self(detected!($min(self.0, other.0)))
        }

        #[inline(always)]
        fn max(self, other: Self) -> Self {
            Self(detected!($max(self.0, other.0)))
        }

        #[inline(always)]
        fn vectorize<R>(code: impl FnOnce() -> R) -> R {
            #[target_feature(enable = $feature)]
            fn enabled<R>(code: impl FnOnce() -> R) -> R {
                code()
            }
            // SAFETY: this type is used only after `InstructionSet::widest` has found the feature.
            unsafe { enabled(code) }
        }
    };
}

/// Defines a function that returns its register, and hides from the optimiser where it came from.
///
/// LLVM would otherwise repeat a transpose's last shuffles on each 128-bit part that is stored.
macro_rules! opaque {
    ($name:ident, $feature:literal, $raw:ty, $class:ident) => {
        #[inline]
        #[target_feature(enable = $feature)]
        fn $name(mut register: $raw) -> $raw {
            // SAFETY: there are no instructions.
            unsafe { asm!("/* {} */", inout($class) register, options(pure, nomem, nostack, preserves_flags)) };
            register
        }
    };
}

opaque!(opaque_256, "avx2", __m256, ymm_reg);
opaque!(opaque_512, "avx512f", __m512, zmm_reg);

register!(Avx2(__m256), _mm256_add_ps, _mm256_sub_ps, _mm256_mul_ps, _mm256_div_ps);
operator!(Avx2, BitAnd, bitand, _mm256_and_ps);
operator!(Avx2, BitOr, bitor, _mm256_or_ps);

impl Lanes for Avx2 {
    type Mask = Self;

    methods!("avx2", _mm256_set1_ps, _mm256_sqrt_ps, _mm256_min_ps, _mm256_max_ps);

    #[inline(always)]
    fn abs(self) -> Self {
        Self(detected!(_mm256_andnot_ps(Self::splat(-0.0).0, self.0)))
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> Self {
        Self(detected!(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)))
    }

    #[inline(always)]
    fn select(mask: Self, yes: Self, no: Self) -> Self {
        Self(detected!(_mm256_blendv_ps(no.0, yes.0, mask.0)))
    }

    #[inline(always)]
    fn only_where(self, mask: Self) -> Self {
        self & mask
    }

    #[inline(always)]
    fn bits(mask: Self) -> u32 {
        detected!(_mm256_movemask_ps(mask.0)) as u32
    }

    #[inline(always)]
    fn gather(point: impl Fn(usize) -> Point) -> [Self; 4] {
        let mut rows = [Self::zero().0; 4];
        for (i, row) in rows.iter_mut().enumerate() {
            let [low, high] = [cast(point(i)), cast(point(i + 4))];
            *row = detected!(_mm256_set_m128(high, low));
        }
        let [x, y, z, w] = detected!(transpose!(rows, _mm256_shuffle_ps));
        [Self(x), Self(y), Self(z), Self(w)]
    }

    #[inline(always)]
    fn scatter([x, y, z, w]: [Self; 4], put: impl Fn(usize, Point)) {
        let rows = detected!(transpose!([x.0, y.0, z.0, w.0], _mm256_shuffle_ps));
        for (i, &row) in rows.iter().enumerate() {
            let row = detected!(opaque_256(row));
            put(i, cast(detected!(_mm256_castps256_ps128(row))));
            put(i + 4, cast(detected!(_mm256_extractf128_ps::<1>(row))));
        }
    }
}

register!(Avx512(__m512), _mm512_add_ps, _mm512_sub_ps, _mm512_mul_ps, _mm512_div_ps);

impl Avx512 {
    /// Of the 32 numbers of two registers: the even places, and the odd ones.
    #[inline(always)]
    fn unzip(self, other: Self) -> [Self; 2] {
        self.permute(other, const { [places(0, 2, 4), places(1, 2, 4)] })
    }

    /// The reverse of `unzip`.
    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        self.permute(other, const { [places(0, 16, 1), places(8, 16, 1)] })
    }

    #[inline(always)]
    fn permute(self, other: Self, [first, second]: [__m512i; 2]) -> [Self; 2] {
        detected!([
            Self(_mm512_permutex2var_ps(self.0, first, other.0)),
            Self(_mm512_permutex2var_ps(self.0, second, other.0)),
        ])
    }
}

/// Eight pairs of places from `start` on, `within` apart inside a pair and `between` across pairs.
const fn places(start: i32, within: i32, between: i32) -> __m512i {
    let mut places = [0; 16];
    let mut lane = 0;
    while lane < 16 {
        places[lane as usize] = start + lane % 2 * within + lane / 2 * between;
        lane += 1;
    }
    // SAFETY: both types are 64 bytes of integers.
    unsafe { std::mem::transmute::<[i32; 16], __m512i>(places) }
}

impl Lanes for Avx512 {
    type Mask = __mmask16;

    methods!("avx512f", _mm512_set1_ps, _mm512_sqrt_ps, _mm512_min_ps, _mm512_max_ps);

    #[inline(always)]
    fn abs(self) -> Self {
        Self(detected!(_mm512_abs_ps(self.0)))
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> __mmask16 {
        detected!(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0))
    }

    #[inline(always)]
    fn select(mask: __mmask16, yes: Self, no: Self) -> Self {
        Self(detected!(_mm512_mask_blend_ps(mask, no.0, yes.0)))
    }

    #[inline(always)]
    fn bits(mask: __mmask16) -> u32 {
        mask.into()
    }

    #[inline(always)]
    fn gather(point: impl Fn(usize) -> Point) -> [Self; 4] {
        let mut rows = [Self::zero().0; 4];
        for (i, row) in rows.iter_mut().enumerate() {
            let [a, b, c, d] = [point(i), point(i + 4), point(i + 8), point(i + 12)];
            *row = detected!({
                let row = _mm512_insertf32x4::<1>(_mm512_castps128_ps512(cast(a)), cast(b));
                _mm512_insertf32x4::<3>(_mm512_insertf32x4::<2>(row, cast(c)), cast(d))
            });
        }
        let [x, y, z, w] = detected!(transpose!(rows, _mm512_shuffle_ps));
        [Self(x), Self(y), Self(z), Self(w)]
    }

    #[inline(always)]
    fn scatter([x, y, z, w]: [Self; 4], put: impl Fn(usize, Point)) {
        let rows = detected!(transpose!([x.0, y.0, z.0, w.0], _mm512_shuffle_ps));
        for (i, &row) in rows.iter().enumerate() {
            let row = detected!(opaque_512(row));
            put(i, cast(detected!(_mm512_castps512_ps128(row))));
            put(i + 4, cast(detected!(_mm512_extractf32x4_ps::<1>(row))));
            put(i + 8, cast(detected!(_mm512_extractf32x4_ps::<2>(row))));
            put(i + 12, cast(detected!(_mm512_extractf32x4_ps::<3>(row))));
        }
    }

    #[inline(always)]
    fn load_points(points: &[Cell<Point>]) -> [Self; 4] {
        let [a, b, c, d]: [Self; 4] = read_cells(points);
        let ([xz_low, yw_low], [xz_high, yw_high]) = (a.unzip(b), c.unzip(d));
        let ([x, z], [y, w]) = (xz_low.unzip(xz_high), yw_low.unzip(yw_high));
        [x, y, z, w]
    }

    #[inline(always)]
    fn store_points([x, y, z, w]: [Self; 4], points: &[Cell<Point>]) {
        let ([xz_low, xz_high], [yw_low, yw_high]) = (x.zip(z), y.zip(w));
        write_cells(points, [xz_low.zip(yw_low), xz_high.zip(yw_high)]);
    }
}
