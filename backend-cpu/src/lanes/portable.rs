//! Four lanes through `wide`: SSE2, NEON or WebAssembly SIMD, chosen at build time.

use wide::f32x4;

use super::{Lanes, Point};

impl Lanes for f32x4 {
    type Mask = Self;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        f32x4::splat(value)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        f32x4::sqrt(self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f32x4::abs(self)
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> Self {
        self.simd_lt(other)
    }

    #[inline(always)]
    fn select(mask: Self, yes: Self, no: Self) -> Self {
        mask.select(yes, no)
    }

    #[inline(always)]
    fn bits(mask: Self) -> u32 {
        mask.to_bitmask()
    }

    #[inline(always)]
    fn any(mask: Self) -> bool {
        mask.any()
    }

    #[inline(always)]
    fn gather(point: impl Fn(usize) -> Point) -> [Self; 4] {
        f32x4::transpose([point(0), point(1), point(2), point(3)])
    }

    #[inline(always)]
    fn scatter(fields: [Self; 4], put: impl Fn(usize, Point)) {
        for (lane, point) in f32x4::transpose(fields).into_iter().enumerate() {
            put(lane, point);
        }
    }
}
