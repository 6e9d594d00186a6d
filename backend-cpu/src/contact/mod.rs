//! Contact with colliders, in two layers.
//!
//! Each vertex keeps the tangent plane of its nearest static obstacle for the step, and those are
//! solved in lanes. All else is found among `candidates` in every substep, and solved in a `pass`:
//! further obstacles, moving ones, and ridges against faces.

mod candidates;
mod convex_feature;
mod manifold;
mod pass;
mod planes;
mod press;
mod primitives;
mod report;
mod sweep;

pub(crate) use pass::solve;
pub(crate) use planes::PlaneRow;
pub(crate) use press::{PlaneResponse, PlaneRules, Tangent};
pub(crate) use primitives::{Primitive, PrimitiveKind};
pub(crate) use report::Found;

use glam::Vec3;
use pliant_core::SurfaceMaterial;
use pliant_core::internal::Aabb;

use crate::rigid::Push;
use manifold::Manifolds;
use report::Records;

/// Things this near to each other touch, in m. It hides the rounding of a resting contact.
const SLOP: f32 = 1e-5;

/// A vertex or a patch that touches an obstacle, in the obstacle's frame.
#[derive(Clone, Copy)]
struct Hit {
    /// On the obstacle.
    point: Vec3,
    normal: Vec3,
    /// How far the soft point must move along the normal.
    depth: f32,
    /// How much of that it was inside already, when the substep began.
    old_depth: f32,
    /// Of the soft point, among the corners.
    weights: Vec3,
    material: Option<SurfaceMaterial>,
}

/// One tile's contacts during a step.
#[derive(Default)]
pub(crate) struct TileContacts {
    /// The obstacles that are in reach of its vertices.
    near: Vec<u32>,
    /// What may touch, by ascending obstacle: blocks for a primitive, and slots for facets.
    vertices: Vec<[u32; 2]>,
    /// The same for the patches at its vertices, each with how far it can move and still be clear.
    patches: Vec<([u32; 2], f32)>,
    patch_bounds: Vec<Aabb>,
    /// The vertices that touch in this pass.
    manifolds: Vec<Manifolds>,
    /// For each vertex, where it is in `manifolds`. One that holds another vertex means nowhere.
    places: Vec<u16>,
    /// What this pass asks of each rigid.
    pub pushes: Vec<(u32, Push)>,
    /// The obstacles that were touched.
    touched: Vec<u32>,
    /// For each vertex, if the body reports its contacts.
    records: Vec<Records>,
}

impl TileContacts {
    /// Whether anything beyond the planes can happen in this step.
    pub fn has_candidates(&self) -> bool {
        !(self.vertices.is_empty() && self.patches.is_empty())
    }
}
