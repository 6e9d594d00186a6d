//! Positions are `f32`, relative to an `f64` origin that follows the body.

/// A position in world space, as seen from `origin`.
#[inline]
pub fn relative(position: [f32; 3], origin: [f64; 3]) -> [f32; 3] {
    [0, 1, 2].map(|axis| (f64::from(position[axis]) - origin[axis]) as f32)
}

/// The reverse of [`relative`].
#[inline]
pub fn absolute(position: [f32; 3], origin: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|axis| f64::from(position[axis]) + origin[axis])
}

/// How far to move a body's origin so that it lies near the middle of `min..max`, which are
/// relative to that origin.
///
/// The shift is a multiple of a power of two, so subtracting it rounds few positions, and it is
/// zero while the body stays put.
#[inline(always)]
pub fn origin_shift(min: [f32; 3], max: [f32; 3]) -> [f32; 3] {
    const EXPONENT_BITS: u32 = 0x7f80_0000;
    const SMALLEST_HALF_SIZE: f32 = 1.0 / 1024.0;
    let half_size = (0..3).map(|i| max[i] * 0.5 - min[i] * 0.5).fold(SMALLEST_HALF_SIZE, f32::max);
    let cell = f64::from(f32::from_bits(half_size.to_bits() & EXPONENT_BITS)) / 4.0;
    let shift = |i: usize| {
        let middle = f64::from(min[i] * 0.5 + max[i] * 0.5);
        if middle.abs() < cell { 0.0 } else { (libm::trunc(middle / cell) * cell) as f32 }
    };
    [shift(0), shift(1), shift(2)]
}
