//! Between the arrays of the API and the vectors of the maths.

use glam::{DQuat, DVec3, Vec3};

/// Set-up maths is done in f64: glam's f64 types are scalar, so all platforms round alike.
pub(crate) fn widen(vector: [f32; 3]) -> DVec3 {
    DVec3::from_array(vector.map(f64::from))
}

pub(crate) fn narrow(vector: DVec3) -> [f32; 3] {
    vector.as_vec3().to_array()
}

/// For a figure that is only reported: what has overflowed, even into NaN, becomes the largest `f32`.
pub(crate) fn saturated(vector: Vec3) -> [f32; 3] {
    vector.to_array().map(|x| if x.is_nan() { f32::MAX } else { x.clamp(f32::MIN, f32::MAX) })
}

pub(crate) fn widen_rotation(rotation: [f32; 4]) -> DQuat {
    DQuat::from_array(rotation.map(f64::from))
}

pub(crate) fn narrow_rotation(rotation: DQuat) -> [f32; 4] {
    rotation.to_array().map(|x| x as f32)
}

/// The quaternion `rotation`, followed by `turn`.
pub fn turned_rotation(turn: DQuat, rotation: [f32; 4]) -> [f32; 4] {
    narrow_rotation(turn * widen_rotation(rotation))
}

// glam's own two use the platform's `libm`, which rounds differently from machine to machine.

pub(crate) fn from_scaled_axis(turn: DVec3) -> DQuat {
    let (sin, cos) = libm::sincos(turn.length() / 2.0);
    DQuat::from_vec4((turn.normalize_or_zero() * sin).extend(cos))
}

/// The short way round.
pub(crate) fn to_scaled_axis(turn: DQuat) -> DVec3 {
    let angle = 2.0 * libm::atan2(turn.xyz().length(), turn.w.abs());
    turn.xyz().normalize_or_zero() * angle.copysign(turn.w)
}
