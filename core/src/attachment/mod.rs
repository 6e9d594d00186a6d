//! Attachments as the user describes them, and the joints that those come to.

mod automatic;
mod embedding;
mod joints;
mod weights;

pub use automatic::AutoAttachment;
pub(crate) use embedding::Embedding;
#[cfg(feature = "serde")]
pub(crate) use joints::Joint;
pub(crate) use joints::{Anchor, Joined, Other};

use glam::DVec3;

use crate::{ColliderId, Element, Error, SoftBodyId};

/// A point of a soft body that moves with its vertices. A vertex index converts into one.
#[doc(alias = "barycentric_point")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyPoint {
    pub(crate) vertices: [u32; 4],
    /// The unused ones are zero.
    pub(crate) weights: [f32; 4],
}

impl BodyPoint {
    /// One vertex.
    pub fn vertex(vertex: u32) -> Self {
        Self { vertices: [vertex; 4], weights: [1.0, 0.0, 0.0, 0.0] }
    }

    /// A point between three vertices. The barycentric `weights` are 0 or more, and sum to 1.
    pub fn in_face([a, b, c]: [u32; 3], weights: [f32; 3]) -> Self {
        Self::in_tetrahedron([a, b, c, a], [weights[0], weights[1], weights[2], 0.0])
    }

    /// A point between four vertices. The barycentric `weights` sum to 1. For an attachment they
    /// are 0 or more.
    pub fn in_tetrahedron(vertices: [u32; 4], weights: [f32; 4]) -> Self {
        Self { vertices, weights }
    }

    /// The vertices that it moves with, and the weight of each.
    pub fn weights(&self) -> impl Iterator<Item = (u32, f32)> + Clone + use<> {
        self.vertices.into_iter().zip(self.weights).filter(|&(_, weight)| weight != 0.0)
    }

    /// Which vertex it is, if it is one.
    pub fn as_vertex(&self) -> Option<u32> {
        let mut weights = self.weights();
        weights.next().filter(|_| weights.next().is_none()).map(|(vertex, _)| vertex)
    }

    /// Interpolates a value of the vertices. The first weight is one minus the others.
    pub(crate) fn blend(&self, of: impl Fn(u32) -> DVec3) -> DVec3 {
        let first = of(self.vertices[0]);
        let towards = |i: usize| (of(self.vertices[i]) - first) * f64::from(self.weights[i]);
        first + towards(1) + towards(2) + towards(3)
    }

    /// Checks a point that may lie outside its vertices.
    pub(crate) fn check_reaching(
        &self,
        element: Element,
        vertex_count: usize,
    ) -> Result<(), Error> {
        self.vertices.iter().try_for_each(|&vertex| element.in_range(vertex, vertex_count))?;
        let size: f32 = self.weights.iter().map(|weight| weight.abs()).sum();
        let holds =
            size.is_finite() && (self.weights.iter().sum::<f32>() - 1.0).abs() < 1e-4 * size;
        element.require(holds, "weights", self.weights, "finite, and sum to 1")
    }

    pub(crate) fn validated(self, element: Element, vertex_count: usize) -> Result<Self, Error> {
        self.vertices.iter().try_for_each(|&vertex| element.in_range(vertex, vertex_count))?;
        let sum: f32 = self.weights.iter().sum();
        let is_inside = self.weights.iter().all(|&w| w >= 0.0) && (sum - 1.0).abs() < 1e-3;
        element.require(is_inside, "weights", self.weights, "0 or more, and sum to 1")?;
        Ok(Self { weights: self.weights.map(|weight| weight / sum), ..self })
    }
}

impl From<u32> for BodyPoint {
    fn from(vertex: u32) -> Self {
        Self::vertex(vertex)
    }
}

/// What a soft body is attached to. Both kinds of id convert into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttachmentTarget {
    /// Points that never move.
    World,
    /// A collider of any kind. A dynamic one feels the body.
    Collider(ColliderId),
    /// A soft body, which feels it too.
    SoftBody(SoftBodyId),
}

impl From<ColliderId> for AttachmentTarget {
    fn from(collider: ColliderId) -> Self {
        Self::Collider(collider)
    }
}

impl From<SoftBodyId> for AttachmentTarget {
    fn from(body: SoftBodyId) -> Self {
        Self::SoftBody(body)
    }
}

/// Joins points of a soft body to the world, a collider or another soft body.
///
/// The vertices of those points, and their faces, make no contacts with that collider. With a soft
/// body, they make none with the part of it that they are joined to.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub(crate) body: SoftBodyId,
    pub(crate) target: AttachmentTarget,
    /// Each with its anchor, unless that is where the point is.
    pub(crate) points: Vec<(BodyPoint, Option<[f32; 3]>)>,
    pub(crate) automatic: Option<AutoAttachment>,
    pub(crate) length: f32,
    pub(crate) compliance: f32,
    pub(crate) breaking_force: Option<f32>,
    pub(crate) filtering_offset: f32,
    pub(crate) ignored_pairs: Vec<[u32; 2]>,
}

impl Attachment {
    /// An attachment that has no points yet.
    pub fn new(body: SoftBodyId, target: impl Into<AttachmentTarget>) -> Self {
        Self {
            body,
            target: target.into(),
            points: Vec::new(),
            automatic: None,
            length: 0.0,
            compliance: 0.0,
            breaking_force: None,
            filtering_offset: 0.0,
            ignored_pairs: Vec::new(),
        }
    }

    /// Joins these vertices or [`BodyPoint`]s to the target, each where it is when the attachment
    /// is added. A pinned vertex follows a kinematic collider, and holds a dynamic one.
    #[doc(alias = "with_vertices")]
    #[must_use]
    pub fn with_points(mut self, points: impl IntoIterator<Item = impl Into<BodyPoint>>) -> Self {
        self.points.extend(points.into_iter().map(|point| (point.into(), None)));
        self
    }

    /// Pulls a point to the part of the target that is at `anchor` (m, in world space) when the
    /// attachment is added. A gap between the two closes smoothly, at up to 1 m/s.
    #[must_use]
    pub fn with_point_at(
        mut self,
        point: impl Into<BodyPoint>,
        anchor: impl Into<[f32; 3]>,
    ) -> Self {
        self.points.push((point.into(), Some(anchor.into())));
        self
    }

    /// Keeps the points of [`with_point_at`](Self::with_point_at) this far from their anchors, as a
    /// rod would (m, 0 or more, default 0).
    #[must_use]
    pub fn with_length(self, length: f32) -> Self {
        Self { length, ..self }
    }

    /// Also joins the points at which the body overlaps the target.
    #[must_use]
    pub fn with_automatic(self, automatic: AutoAttachment) -> Self {
        Self { automatic: Some(automatic), ..self }
    }

    /// Sets how far each point gives (m/N, 0 or more, default 0).
    #[must_use]
    pub fn with_compliance(self, compliance: f32) -> Self {
        Self { compliance, ..self }
    }

    /// Removes the attachment after a step in which its
    /// [load](crate::World::attachment_load) is above this (N, above 0; by default it never is).
    ///
    /// A pin that followed the target then comes free, with the mass of its lightest neighbour.
    #[must_use]
    pub fn with_breaking_force(self, force: impl Into<Option<f32>>) -> Self {
        Self { breaking_force: force.into(), ..self }
    }

    /// Also switches off the target's contacts for the vertices this near to an attached point
    /// (m, 0 or more, default 0), so that contacts do not fight the joint. Of a soft target, that holds
    /// for the part that is as near to an anchor.
    #[must_use]
    pub fn with_filtering_offset(self, offset: f32) -> Self {
        Self { filtering_offset: offset, ..self }
    }

    /// Switches off the contacts between a vertex of the body and one of the target, which must be a
    /// soft body, and between their edges and faces.
    #[must_use]
    pub fn with_ignored_pairs(mut self, pairs: impl IntoIterator<Item = [u32; 2]>) -> Self {
        self.ignored_pairs.extend(pairs);
        self
    }

    /// Checks the ignored pairs against the numbers of vertices. The second is `None` unless the
    /// target is soft.
    pub(crate) fn check_ignored_pairs(
        &self,
        count: usize,
        other: Option<usize>,
    ) -> Result<(), Error> {
        self.ignored_pairs.iter().enumerate().try_for_each(|(index, &[first, second])| {
            let element = Element::at("ignored pair", index);
            element.in_range(first, count)?;
            let other = other.ok_or(element.not_allowed("the target is not a soft body"))?;
            element.in_range(second, other)
        })
    }

    getters! {
        /// The soft body.
        body: SoftBodyId;
        /// What it is attached to.
        target: AttachmentTarget;
        /// How far points are kept from their anchors, in m.
        length: f32;
        /// How far each point gives, in m/N.
        compliance: f32;
        /// The load that breaks it, in N.
        breaking_force: Option<f32>;
        /// How far from its points the target's contacts are off, in m.
        filtering_offset: f32;
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let attachment = Element::named("attachment");
        attachment.non_negative("length", self.length)?;
        attachment.non_negative("compliance", self.compliance)?;
        attachment.positive("breaking force", self.breaking_force.unwrap_or(1.0))?;
        attachment.non_negative("filtering offset", self.filtering_offset)?;
        let is_in_place = self.automatic.is_some() || self.points.iter().any(|p| p.1.is_none());
        if self.target == self.body.into() && is_in_place {
            return Err(
                attachment.not_allowed("a body can be joined to itself only by `with_point_at`")
            );
        }
        Ok(())
    }
}
