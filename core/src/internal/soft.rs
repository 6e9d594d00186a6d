//! How both backends find and solve contacts between soft bodies and within them, and the constants
//! that they share.
//!
//! A *pair* is a vertex and a face, or two edges. Contact keeps its sides a *thickness* apart.
//!
//! 1. The broad phase gives each vertex a *swept bound*: its predicted path, grown by a *pad*. A
//!    BVH search lists the pairs that may touch while all vertices stay in their bounds. As with a
//!    Verlet list, the pairs are reused. A vertex that escapes gets a new bound and a new search. The
//!    CPU also renews all bounds within a step if they grow long, and skips surfaces that are nearly flat.
//! 2. A substep then runs *rounds* of continuous collision detection (CCD) and solving. The first
//!    sweeps all pairs from where the substep began, by conservative advancement, and corrects the
//!    positions of those that touch.
//! 3. A correction may push a vertex through something else. So each vertex has a motion *budget*,
//!    within which it can cross nothing. One that exceeds it is *dirty*, and the next round takes
//!    only the pairs of dirty vertices. After a step's first substep, the CPU keeps its contacts and
//!    sweeps only those pairs in the first round too, unless many vertices are dirty.
//!
//! The CPU solves a round's contacts by Gauss-Seidel, and the GPU by Jacobi with mass splitting.
//! So few iterations leave a load squeezing the thickness, as a spring would. Friction that only took back each
//! substep's slip would then be viscous. So it also takes back the *shear*: the drift since the step began, up to
//! a limit that grows with that squeeze. A longer drift counts as that limit, and only while it grows.
//! Where one side rests on a collider, friction takes it as immovable, up to the *grip*: what that collider's friction
//! bears. The side still gets the impulse, which its plane then takes.
//! What crosses all the same is left to `crate::tangle`.
//!
//! Lengths are in thicknesses, unless a unit is given.

/// The most conservative advancement steps in the sweep of one pair.
pub const MAX_ADVANCES: u32 = 6;
/// A pair this near is solved, since other contacts may yet push it together.
pub const CONTACT_RANGE: f32 = 1.1;
/// The least barycentric weight in mass splitting. Without it a vertex beside pins would be thrown.
pub const MIN_SHARE: f32 = 0.2;
/// The separating speed that resolving an overlap may leave behind, in m/s.
pub const RELAX_SPEED: f32 = 0.05;
/// A contact's shear is at most its static friction times this many times its squeeze, plus `MIN_SHEAR`. Colliders'
/// planes act in each iteration and their friction only once, so shear is the softer spring.
pub const SHEAR_PER_SQUEEZE: f32 = 2.0;
/// In m. It bridges the substeps in which a lightly loaded contact is open.
pub const MIN_SHEAR: f32 = 2e-5;
/// A vertex on a collider rests on it below this speed, in m/s.
pub const GRIP_SPEED: f32 = 0.002;
/// The grip is this share of the collider's friction. At the whole of it, the held side would chatter.
pub const GRIP_SHARE: f32 = 0.95;
/// The relaxation of friction against a held side.
pub const GRIP_RELAXATION: f32 = 0.5;
/// A recovery speed that no contact reaches, in m/s.
pub const FULL_RECOVERY: f32 = 1e6;

/// The pad of a step's first swept bounds, and of later ones. The vertex's last deviation is added.
pub const PADS: [f32; 2] = [0.05, 0.3];
/// The pad also grows by this fraction of the swept bound's length.
pub const PAD_PER_LENGTH: f32 = 0.05;
/// A shorter swept bound becomes a sphere, which is quicker to test.
pub const SHORT_SWEPT_BOUND: f32 = 0.3;
/// How far a vertex may leave its swept bound. It is under 1/2, so unlisted pairs cannot cross.
pub const ESCAPE_MARGIN: f32 = 0.4;
/// Two edges are listed if this move, beyond their pads, could put the closest points inside both.
pub const EDGE_ROOM: f32 = 0.1;

/// How far a vertex may be corrected before it is dirty. It is under half of `CONTACT_RANGE`.
pub const BUDGET: f32 = 0.5;
/// After a round, a vertex's budget is at most this fraction of the least gap at its contacts.
pub const BUDGET_PER_GAP: f32 = 0.45;
/// Gaps are clamped to this width.
pub const WIDE_GAP: f32 = 0.7;
/// A contact with a narrower gap makes its vertices dirty.
pub const DOUBTFUL_GAP: f32 = 0.15;

/// The most candidates that one vertex or edge is tested against in one body. Only a crushed body
/// has more, and would take quadratic time.
pub const MAX_NEIGHBOURS: u32 = 2_048;
/// The most pairs that are listed for one vertex or edge in one body.
pub const MAX_PAIRS: u32 = 256;

/// An island is not at rest if any vertex is fast enough to go this far in a step.
pub(crate) const RESTING_TRAVEL: f32 = 1.0;

/// The most rounds in each substep, if vertices may `travel` so far in the step. A GPU pays for
/// every round, needed or not.
pub(crate) fn rounds(travel: f32, substeps: u32) -> u32 {
    let wanted = 2.0 + (6.0 * travel / substeps as f32).ceil();
    (wanted as u32).clamp(6, 16).min((400 / substeps).max(2))
}
