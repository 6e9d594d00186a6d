//! The constants of contact with colliders, which both backends share.

/// Things this near to each other touch, in m. It hides the rounding of a resting contact.
pub const SLOP: f32 = 1e-5;

/// The most steps of conservative advancement towards a curved surface.
pub const ADVANCES: usize = 4;

/// The most contacts at one vertex, counting its cached plane.
pub const MAX_MANIFOLD_CONTACTS: usize = 5;

/// Gauss-Seidel iterations for several contacts. In a groove of 60°, each leaves a quarter of the error.
pub const MANIFOLD_ITERATIONS: usize = 6;

/// Hits on one obstacle whose normals have at least this cosine are one contact.
pub const ALIKE: f32 = 0.9;

/// A corner moves at most this many times as far as the point between it and the pins.
pub const LONGEST_LEVER: f32 = 4.0;

/// Two contacts pinch a vertex if their normals oppose each other with at least this cosine.
pub const PINCH: f32 = 0.9;

/// A pinched vertex counts for this share of the rigid body's mass.
pub const PINCHED_SHARE: f32 = 0.05;
