//! One lane: the baseline that the others are measured and checked against.

use super::{Lanes, Point};

impl Lanes for f32 {
    type Mask = bool;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        f32::sqrt(self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f32::abs(self)
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn select(mask: bool, yes: Self, no: Self) -> Self {
        if mask { yes } else { no }
    }

    #[inline(always)]
    fn bits(mask: bool) -> u32 {
        mask.into()
    }

    #[inline(always)]
    fn gather(point: impl Fn(usize) -> Point) -> [Self; 4] {
        point(0).to_array()
    }

    #[inline(always)]
    fn scatter(fields: [Self; 4], put: impl Fn(usize, Point)) {
        put(0, Point::from_array(fields));
    }
}
