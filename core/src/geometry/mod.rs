//! Collider shapes as the solver meets them: in their own frame, with any scale baked in.
//!
//! This uses glam's `Vec3` and `Mat3`, which are scalar, so all platforms round alike.

mod bvh;
mod convex_features;
mod deforming;
mod directions;
mod facets;
mod hull;
mod lift;
mod nearest;
mod tessellation;
mod wide_bvh;

pub use bvh::{Aabb, Bvh, BvhBounds, Node};
pub use convex_features::{ConvexFeature, ConvexFeatures};
pub use deforming::*;
pub(crate) use directions::{half_directions, range};
pub use facets::{Facet, RECOVERY_DEPTH, Sides, TriangleBvh};
pub(crate) use hull::convex_hull;
pub use lift::{Lift, MAX_LIFT, Radii};
pub use nearest::{Nearest, along_segment, nearest_on_triangle};
pub(crate) use tessellation::Triangles;
pub use wide_bvh::{WIDTH, WideBvh, WideNode, WideTriangles};

use std::sync::OnceLock;

use glam::Vec3;

/// Sizes are in m, and the axis is y.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are those of `Shape`")]
pub enum Geometry {
    /// Everything below y = 0.
    Plane,
    Sphere {
        radius: f32,
    },
    Cuboid {
        half_extents: [f32; 3],
    },
    /// The radius is `radius - taper * y`, and `taper` lies between -1 and 1.
    Capsule {
        half_height: f32,
        radius: f32,
        taper: f32,
    },
    Cylinder {
        half_height: f32,
        radius: f32,
    },
    /// A hull or a mesh, whose triangles are in the [`LeafShape`].
    TriangleBvh,
}

/// The cooked geometry of a shape that is not a compound. Colliders and steps share it.
pub struct LeafShape {
    /// What kind it is.
    pub geometry: Geometry,
    /// `Some` for [`Geometry::TriangleBvh`].
    pub facets: Option<TriangleBvh>,
    /// Found on first use, since only face contacts need them.
    convex_features: OnceLock<ConvexFeatures>,
}

impl LeafShape {
    pub(crate) fn primitive(geometry: Geometry) -> Self {
        Self { geometry, facets: None, convex_features: OnceLock::new() }
    }

    pub(crate) fn faceted(facets: TriangleBvh) -> Self {
        Self { facets: Some(facets), ..Self::primitive(Geometry::TriangleBvh) }
    }

    /// What can poke between a soft body's vertices.
    #[inline]
    pub fn convex_features(&self) -> &ConvexFeatures {
        self.convex_features.get_or_init(|| ConvexFeatures::of(self))
    }

    /// Its triangles, unless it is convex.
    #[inline]
    pub fn mesh(&self) -> Option<&TriangleBvh> {
        self.facets.as_ref().filter(|facets| facets.sides != Sides::Solid)
    }

    /// `None` for a plane.
    #[inline]
    pub fn bounds(&self) -> Option<Aabb> {
        let half_size = match self.geometry {
            Geometry::Plane => return None,
            Geometry::TriangleBvh => return Some(self.facets.as_ref()?.tree.bounds()),
            Geometry::Sphere { radius } => Vec3::splat(radius),
            Geometry::Cuboid { half_extents } => half_extents.into(),
            Geometry::Capsule { half_height, radius, taper } => {
                Vec3::Y * half_height + (radius + taper.abs() * half_height)
            }
            Geometry::Cylinder { half_height, radius } => Vec3::new(radius, half_height, radius),
        };
        Some(Aabb { min: -half_size, max: half_size })
    }

    /// The smallest radius of a shape that is round all over.
    pub(crate) fn roundness(&self) -> Option<f32> {
        match self.geometry {
            Geometry::Sphere { radius } => Some(radius),
            Geometry::Capsule { half_height, radius, taper } => {
                Some(radius - taper.abs() * half_height)
            }
            _ => None,
        }
    }

    /// How far it reaches beyond its triangles, in m.
    pub(crate) fn skin(&self) -> f32 {
        /// Keeps a vertex clearly on one side, although it has no radius.
        const TWO_SIDED_SKIN: f32 = 1e-3;
        self.mesh().filter(|mesh| mesh.sides == Sides::Both).map_or(0.0, |_| TWO_SIDED_SKIN)
    }
}
