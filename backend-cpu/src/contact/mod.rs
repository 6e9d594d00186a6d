//! Contact with colliders, in two layers. An *obstacle* is a collider's sub-shape in a body's frame.
//!
//! Each vertex caches the tangent plane of its nearest static obstacle for the step, and those are
//! solved in lanes. All else is found among `candidates` in every substep, and solved in a `pass`:
//! further obstacles, moving ones, and convex features against *patches*, which are faces and rope edges.
//! Dynamic colliders react in `rigid::Motion::apply_impulses`.

mod candidates;
mod convex_feature;
mod manifold;
mod pass;
mod plane_row;
mod planes;
mod primitives;
mod records;
mod report;
mod response;
mod sweep;

pub(crate) use plane_row::PlaneRow;
pub(crate) use primitives::{Primitive, PrimitiveKind};
pub(crate) use records::Found;
pub(crate) use response::{PlaneResponse, PlaneRules, Tangent};

use glam::Vec3;
use pliant_core::SurfaceMaterial;
use pliant_core::internal::Aabb;
use pliant_core::internal::contact::{ADVANCES, SLOP};

use crate::rigid::Push;
use manifold::Manifolds;
use records::Records;

/// A vertex or a patch that touches an obstacle, in the obstacle's frame.
#[derive(Clone, Copy)]
struct Hit {
    /// The contact point on the obstacle.
    point: Vec3,
    normal: Vec3,
    /// How far the soft point must move along the normal.
    depth: f32,
    /// How much of `depth` was there already when the substep began.
    old_depth: f32,
    /// The barycentric weights of the soft point.
    weights: Vec3,
    material: Option<SurfaceMaterial>,
}

/// One tile's contacts during a step.
#[derive(Default)]
pub(crate) struct TileContacts {
    /// The obstacles that are in reach of its vertices.
    near: Vec<u32>,
    /// Candidates, by ascending obstacle: with a block for a primitive, or a slot for triangles.
    vertices: Vec<[u32; 2]>,
    /// Candidate pairs of an obstacle and a patch, each with how far the patch can move and stay clear.
    patches: Vec<([u32; 2], f32)>,
    patch_bounds: Vec<Aabb>,
    /// The vertices that touch in this pass.
    manifolds: Vec<Manifolds>,
    /// Each vertex's index in `manifolds`. It is stale if that entry belongs to another vertex.
    places: Vec<u16>,
    /// This pass's impulses on each rigid body.
    pub pushes: Vec<(u32, Push)>,
    /// The obstacles that were touched.
    touched: Vec<u32>,
    /// Each vertex's contacts, if the body reports them.
    records: Vec<Records>,
}

impl TileContacts {
    /// Whether anything beyond the planes can happen in this step.
    pub fn has_candidates(&self) -> bool {
        !(self.vertices.is_empty() && self.patches.is_empty())
    }
}
