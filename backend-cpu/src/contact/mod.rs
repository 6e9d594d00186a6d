//! Contact with colliders. An *obstacle* is a collider's sub-shape in a body's frame.
//!
//! Each vertex caches the tangent plane of its nearest static obstacle for the step, and those are
//! solved in lanes. Then *patches*, which are faces and rope edges, meet convex features in `faces`. Last, a
//! `pass` solves what is left at each vertex: further obstacles, and moving ones. Dynamic colliders react in
//! `rigid::Motion::apply_impulses`.

mod bounds;
mod candidates;
mod convex_feature;
mod deforming;
mod face_batches;
mod face_contact;
mod face_pairs;
mod face_search;
mod faces;
mod further_planes;
mod manifold;
mod moving_mesh;
mod narrow_phase;
mod nearest_facet;
mod pass;
mod patch_packets;
mod pinch;
mod plane_row;
mod planes;
mod primitives;
mod records;
mod report;
mod response;
mod sweep;
mod wide_bvh;
mod witness;

pub(crate) use deforming::Triangle;
pub(crate) use face_search::FacePairs;
pub(crate) use further_planes::FurtherPlaneRow;
pub(crate) use nearest_facet::FacetCache;
pub(crate) use patch_packets::PatchGroup;
pub(crate) use plane_row::PlaneRow;
pub(crate) use primitives::{Primitive, PrimitiveKind};
pub(crate) use records::Found;
pub(crate) use response::{PlaneResponse, PlaneRules, Tangent};

use glam::Vec3;
use pliant_core::SurfaceMaterial;
use pliant_core::internal::contact::{ADVANCES, SLOP};

use crate::rigid::{PinchSums, Push};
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
    /// The velocity at which the surface deforms.
    velocity: Vec3,
}

impl Hit {
    /// A vertex that is leaving a surface still counts, since another obstacle may push it back.
    fn counts(&self) -> bool {
        self.depth.max(self.old_depth) >= -SLOP
    }
}

/// The vertices of a block that may touch an obstacle, other than by their cached planes.
#[derive(Clone, Copy)]
struct BlockPair {
    obstacle: u32,
    block: u32,
    /// A bit for each.
    lanes: u32,
    /// Where their anchors begin, if the obstacle is a mesh that needs them.
    anchors: u32,
}

/// One tile's contacts during a step.
#[derive(Default)]
pub(crate) struct TileContacts {
    /// The obstacles that are in reach, each with a bit for the blocks that it may reach.
    near: Vec<(u32, u64)>,
    ties: nearest_facet::Ties,
    /// By ascending obstacle.
    blocks: Vec<BlockPair>,
    /// The moving convex obstacles, which are paired with blocks in each substep, and a bit for each block in reach.
    moving: Vec<u32>,
    exposed: u64,
    /// A box round each block as the step begins, and later round what it sweeps in a substep.
    boxes: bounds::Boxes,
    anchors: Vec<[Option<moving_mesh::Anchor>; 2]>,
    /// The vertices that touch in this pass.
    manifolds: Vec<Manifolds>,
    /// Each vertex's index in `manifolds`. It is stale if that entry belongs to another vertex.
    places: Vec<u16>,
    /// This pass's impulses on each rigid body.
    pub pushes: Vec<(u32, Push)>,
    /// Its pinched vertices, with the rigid body that owns them.
    pub pinches: Vec<(u32, PinchSums)>,
    /// The obstacles that were touched.
    touched: Vec<u32>,
    /// Each vertex's contacts, if the body reports them.
    records: Vec<Records>,
}

impl TileContacts {
    /// Whether anything beyond the planes can happen in this step.
    pub fn has_candidates(&self) -> bool {
        !self.blocks.is_empty() || !self.moving.is_empty()
    }
}
