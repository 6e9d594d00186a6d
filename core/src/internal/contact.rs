//! The constants of contact with colliders, which both backends share.

/// Things this near to each other touch, in m. It hides the rounding of a resting contact.
pub const SLOP: f32 = 1e-5;

/// A face's contact that has slid less than this since the step began is anchored where it was then, in m.
pub const MAX_DRIFT: f32 = 1e-4;

/// A face looks for convex features at least this far from it, in its own sizes. Its box can be flat, and would
/// then miss one that has sunk in.
pub const FACE_PAD: f32 = 0.03;

/// The most steps of conservative advancement towards a curved surface.
pub const ADVANCES: usize = 4;

/// The tangent plane of a moving mesh stands for its surface up to this gap, in m. Further off, it would stop a
/// vertex that passes by.
pub const TANGENT_GAP: f32 = 0.01;

/// The work of a load that a rigid body must take whole, for each unit of its impulse. It is far above any recoil.
pub const WHOLE_LOAD: f32 = 1e6;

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

/// A vertex of over this share of a rigid body's mass stops it as any contact does, pinched or not.
pub const PINCHED_SHARE: f32 = 0.05;

/// Colliders that do not yield press a vertex with this acceleration for each m of overlap, in 1/s². That is
/// `E / (density thickness²)` for 1 mm of felt.
pub const PINCH_STIFFNESS: f32 = 1e8;

/// Surfaces that open by less than this many radians squeeze nothing out, even without friction.
pub const PINCH_WEDGE: f32 = 0.05;

/// The two sides of a pinch count as stuck together below this relative speed, in m/s.
pub const PINCH_SLIP: f32 = 1e-3;

/// The most Gauss-Seidel iterations on a pinch.
pub const PINCH_ITERATIONS: usize = 32;

/// The most pinches that a rigid body owns at once. Each has one partner, and one direction along the world's axes.
pub const PINCHES: usize = 6;
