//! What Pliant's own crates share. It may change in any version, so `pliant` does not export it.

use std::sync::Arc;

pub use crate::adjacency::Adjacency;
pub use crate::bounds::origin_shift;
pub use crate::schedule::{BLOCK_VERTICES, BUNDLE_VERTICES, TILE_VERTICES};
pub use crate::schedule::{Bundles, Family, Pattern, Schedule, Tile};
use crate::{Backend, Collider, ConstraintKind, SoftBodyId, SoftBodySharedSettings, World};

/// The body's phases and tiles.
pub fn schedule(shared: &SoftBodySharedSettings) -> &Schedule {
    &shared.0.schedule
}

/// The shapes that bundles of one kind can have.
pub const fn patterns(kind: ConstraintKind) -> &'static [Pattern] {
    kind.bundling().patterns
}

/// Whether any constraint is damped.
pub fn has_damping(shared: &SoftBodySharedSettings) -> bool {
    shared.0.has_damping
}

/// A key that is the same for clones, and differs from that of all other living settings.
pub fn identity(shared: &SoftBodySharedSettings) -> usize {
    Arc::as_ptr(&shared.0).addr()
}

/// The collider's x, y and z axes in world space.
pub fn collider_axes(collider: &Collider) -> [[f32; 3]; 3] {
    collider.axes().as_mat3().to_cols_array_2d()
}

/// Keeps two bodies in one island for as long as both exist.
pub fn link_bodies<B: Backend>(world: &mut World<B>, bodies: [SoftBodyId; 2]) {
    world.link_bodies(bodies);
}
