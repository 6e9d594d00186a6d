//! What air, a parent and a skeleton do to a body in a step.

use glam::Vec3;

use super::BLOCK_VERTICES;

/// The air at a body. Each factor times a squared speed, and an area or a length, is a force.
#[derive(Clone, Copy)]
pub struct Air {
    /// The wind's velocity, in m/s.
    pub velocity: Vec3,
    /// The drag factor, for the doubled area vectors at a vertex.
    pub drag: f32,
    /// The lift factor, for the same vectors.
    pub lift: f32,
    /// The drag factor for the whole length of each rope segment at a vertex.
    pub rope_drag: f32,
}

/// A non-inertial frame that carries a body, so that it feels only a part of its parent's motion.
/// Its vertices get the frame's fictitious forces, with the sign reversed.
#[derive(Clone, Copy)]
pub struct FrameMotion {
    /// The parent's position when the step begins.
    pub pivot: Vec3,
    /// The parent's linear and angular velocity.
    pub velocity: [Vec3; 2],
    /// The fraction of that velocity which the frame has.
    pub share: f32,
    /// The change of the frame's linear and angular velocity since the last step.
    pub kick: [Vec3; 2],
}

/// The skin's limits on a block of vertices, with a row for each of their numbers: the target before the step
/// and the maximum distance, the target after it and the backstop's distance, and the normal and the backstop's radius.
pub type SkinLimits = [[f32; BLOCK_VERTICES]; 12];

/// A maximum distance that stands for none, and whose square is finite.
pub const ANY_DISTANCE: f32 = 1e18;

/// The limits of vertices that are not skinned.
pub const NO_LIMITS: SkinLimits = {
    let mut rows = [[0.0; BLOCK_VERTICES]; 12];
    rows[3] = [ANY_DISTANCE; BLOCK_VERTICES];
    rows
};
