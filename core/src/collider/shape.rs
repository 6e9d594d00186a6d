//! What a collider looks like.

use std::sync::Arc;

use crate::backend::Feature;
use crate::{Collider, ConvexHull, Element, Error, TriangleMesh, check};

/// The shape of a [`Collider`], about the collider's position.
///
/// Making one never fails: the world checks it when it is added. Cloning one is cheap, and clones
/// of a hull or mesh share the work of preparing it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// See [`Shape::plane`].
    #[non_exhaustive]
    Plane {
        /// Points out of the solid side.
        normal: [f32; 3],
    },
    /// See [`Shape::sphere`].
    #[non_exhaustive]
    Sphere {
        /// In m.
        radius: f32,
    },
    /// See [`Shape::cuboid`].
    #[non_exhaustive]
    Cuboid {
        /// Half the length of each side, in m.
        half_extents: [f32; 3],
    },
    /// See [`Shape::capsule`].
    #[non_exhaustive]
    Capsule {
        /// Half the length of the straight part, in m.
        half_height: f32,
        /// In m.
        radius: f32,
    },
    /// See [`Shape::tapered_capsule`].
    #[non_exhaustive]
    TaperedCapsule {
        /// Half the distance between the centres of its ends, in m.
        half_height: f32,
        /// In m.
        top_radius: f32,
        /// In m.
        bottom_radius: f32,
    },
    /// See [`Shape::cylinder`].
    #[non_exhaustive]
    Cylinder {
        /// In m.
        half_height: f32,
        /// In m.
        radius: f32,
    },
    /// See [`Shape::convex_hull`].
    ConvexHull(ConvexHull),
    /// See [`TriangleMesh`].
    TriangleMesh(TriangleMesh),
    /// See [`Shape::compound`].
    Compound(Compound),
}

/// Several shapes that move as one. See [`Shape::compound`].
#[derive(Clone, Debug, PartialEq)]
pub struct Compound {
    pub(crate) children: Arc<[Collider]>,
    /// The depth of nesting, counting this compound.
    levels: u64,
    pub(crate) contact_skin: f32,
}

impl Compound {
    /// Its parts, placed relative to it.
    pub fn children(&self) -> &[Collider] {
        &self.children
    }

    /// What [`Shape::with_contact_skin`] added round its parts, in m.
    pub fn contact_skin(&self) -> f32 {
        self.contact_skin
    }
}

impl Shape {
    /// Everything behind an endless plane. `normal` points out of it, and need not have unit
    /// length: `[0.0, 1.0, 0.0]` is a floor.
    pub fn plane(normal: impl Into<[f32; 3]>) -> Self {
        Self::Plane { normal: normal.into() }
    }

    /// A ball of `radius` (m, above 0).
    pub fn sphere(radius: f32) -> Self {
        Self::Sphere { radius }
    }

    /// A box that reaches `half_extents` (m, above 0) along each axis, both ways.
    #[doc(alias = "box")]
    pub fn cuboid(half_extents: impl Into<[f32; 3]>) -> Self {
        Self::Cuboid { half_extents: half_extents.into() }
    }

    /// Everything within `radius` (m, above 0) of the y axis between `-half_height` and
    /// `half_height` (m, 0 or more).
    pub fn capsule(half_height: f32, radius: f32) -> Self {
        Self::Capsule { half_height, radius }
    }

    /// A ball at y = `half_height` (m, 0 or more), one at `-half_height`, and all between them.
    /// The radii are in m, and above 0.
    pub fn tapered_capsule(half_height: f32, top_radius: f32, bottom_radius: f32) -> Self {
        Self::TaperedCapsule { half_height, top_radius, bottom_radius }
    }

    /// A cylinder about the y axis, from `-half_height` to `half_height`. Both are in m, and above 0.
    pub fn cylinder(half_height: f32, radius: f32) -> Self {
        Self::Cylinder { half_height, radius }
    }

    /// The smallest convex solid round `points` (m). They must not all lie in one plane, and at most
    /// 4,096 may be its corners.
    pub fn convex_hull(points: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Self {
        Self::ConvexHull(ConvexHull::new(points.into_iter().map(Into::into).collect()))
    }

    /// Short for [`TriangleMesh::new`], which has more settings.
    #[doc(alias = "trimesh")]
    pub fn triangle_mesh(
        vertices: impl IntoIterator<Item = impl Into<[f32; 3]>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Self {
        TriangleMesh::new(vertices, triangles).into()
    }

    /// Short for [`TriangleMesh::height_field`], which has more settings.
    #[doc(alias = "heightfield")]
    pub fn height_field(
        columns: u32,
        heights: impl IntoIterator<Item = f32>,
        spacing: [f32; 2],
    ) -> Self {
        TriangleMesh::height_field(columns, heights, spacing).into()
    }

    /// Several shapes that move as one.
    ///
    /// Each child keeps its own pose, scale and material, and may be a sensor. One with no material
    /// set takes the compound's. A soft body must fit the layers and masks of both. Mass and motion
    /// belong to the compound alone. It needs a child, and has at most 65,536 shapes in 16 levels.
    pub fn compound(children: impl IntoIterator<Item = Collider>) -> Self {
        Self::compound_with_skin(children.into_iter().collect(), 0.0)
    }

    /// Keeps soft bodies `thickness` (m, 0 or more) away from the shape. The result is a
    /// [compound](Self::compound) of this one child.
    ///
    /// The skin is not scaled, has no mass, and is not seen by queries or in drawings.
    #[doc(alias("margin", "contact_offset"))]
    #[must_use]
    pub fn with_contact_skin(self, thickness: f32) -> Self {
        Self::compound_with_skin([Collider::new(self)].into(), thickness)
    }

    pub(crate) fn compound_with_skin(children: Arc<[Collider]>, contact_skin: f32) -> Self {
        let inner = children.iter().filter_map(|child| match &child.shape {
            Self::Compound(inner) => Some(inner),
            _ => None,
        });
        let levels = match inner.max_by_key(|inner| inner.levels) {
            // It will be refused, and must not grow so deep that dropping it overflows the stack.
            Some(deepest) if check::NESTING.check(deepest.levels).is_err() => {
                return Self::Compound(deepest.clone());
            }
            deepest => deepest.map_or(1, |inner| inner.levels + 1),
        };
        Self::Compound(Compound { children, levels, contact_skin })
    }

    pub(super) fn feature(&self) -> Feature {
        match self {
            Self::Plane { .. } => Feature::PlaneColliders,
            Self::Sphere { .. } => Feature::SphereColliders,
            Self::Cuboid { .. } => Feature::CuboidColliders,
            Self::Capsule { .. } => Feature::CapsuleColliders,
            Self::TaperedCapsule { .. } => Feature::TaperedCapsuleColliders,
            Self::Cylinder { .. } => Feature::CylinderColliders,
            Self::ConvexHull(_) => Feature::ConvexHullColliders,
            Self::TriangleMesh(_) => Feature::MeshColliders,
            Self::Compound(_) => Feature::CompoundColliders,
        }
    }

    /// Hulls, meshes and children are checked when they are prepared.
    pub(super) fn validate_sizes(&self) -> Result<(), Error> {
        match *self {
            Self::Plane { normal } => {
                let is_usable = crate::convert::widen(normal).try_normalize().is_some();
                Element::named("plane").require(is_usable, "normal", normal, "finite and not zero")
            }
            Self::Sphere { radius } => Element::named("sphere").positive("radius", radius),
            Self::Cuboid { half_extents } => half_extents
                .into_iter()
                .try_for_each(|size| Element::named("cuboid").positive("a half extent", size)),
            Self::Capsule { half_height, radius } => {
                Element::named("capsule").non_negative("half height", half_height)?;
                Element::named("capsule").positive("radius", radius)
            }
            Self::TaperedCapsule { half_height, top_radius, bottom_radius } => {
                let capsule = Element::named("tapered capsule");
                capsule.non_negative("half height", half_height)?;
                capsule.positive("top radius", top_radius)?;
                capsule.positive("bottom radius", bottom_radius)
            }
            Self::Cylinder { half_height, radius } => {
                Element::named("cylinder").positive("half height", half_height)?;
                Element::named("cylinder").positive("radius", radius)
            }
            Self::Compound(crate::Compound { ref children, .. }) if children.is_empty() => {
                Err(Element::named("compound").not_allowed("it has no children"))
            }
            Self::Compound(Compound { contact_skin, .. }) => {
                Element::named("shape").non_negative("contact skin", contact_skin)
            }
            Self::ConvexHull(_) | Self::TriangleMesh(_) => Ok(()),
        }
    }
}

impl From<TriangleMesh> for Shape {
    fn from(mesh: TriangleMesh) -> Self {
        Self::TriangleMesh(mesh)
    }
}
