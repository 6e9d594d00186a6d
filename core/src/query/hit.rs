//! What a query found, as the user sees it.

use super::elements::is_face;
use super::simplex::blend;
use super::{Found, Pose};
use crate::convert::narrow;
use crate::surface::area_vector;
use crate::{BodyPoint, SoftBodyId};

/// A place on the surface of a soft body, found by a cast, an overlap or a search for the closest
/// point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    body: SoftBodyId,
    face: Option<u32>,
    vertices: [u32; 3],
    weights: [f32; 3],
    point: [f32; 3],
    normal: [f32; 3],
    face_normal: Option<[f32; 3]>,
    distance: f32,
    depth: f32,
}

impl Hit {
    /// `thickness` (m) is that of the body's ropes.
    pub(crate) fn new(body: SoftBodyId, pose: &Pose, thickness: f64, found: Found) -> Self {
        let Found { element, touch } = found;
        let vertices = pose.triangles()[element];
        let corners = pose.corners(vertices);
        let lift = if is_face(vertices) { 0.0 } else { thickness };
        Self {
            body,
            face: (element < pose.face_count()).then_some(element as u32),
            vertices,
            weights: narrow(touch.weights),
            point: narrow(blend(corners, touch.weights) + touch.normal * lift),
            normal: narrow(touch.normal),
            face_normal: area_vector(corners).try_normalize().map(narrow),
            distance: if touch.distance > 0.0 { touch.distance as f32 } else { 0.0 },
            depth: if touch.distance < 0.0 { -touch.distance as f32 } else { 0.0 },
        }
    }

    getters! {
        /// The body.
        body: SoftBodyId;
        /// The index among the body's [faces](crate::SoftBodySharedSettings::faces). `None` on a rope,
        /// and on a body that has no faces.
        face: Option<u32>;
        /// The corners of the triangle. A segment of a rope gives its second end twice, and a lone
        /// vertex itself three times.
        vertices: [u32; 3];
        /// The barycentric weight of each of the [`vertices`](Self::vertices): 0 or more, with a sum
        /// of 1.
        #[doc(alias = "barycentric")]
        weights: [f32; 3];
    }

    /// The place as it moves with the body, for an [`Attachment`](crate::Attachment). On a rope it
    /// lies on the centre line.
    pub fn body_point(&self) -> BodyPoint {
        BodyPoint::in_face(self.vertices, self.weights)
    }

    getters! {
        /// Where it is, in m.
        point: [f32; 3];
        /// The unit normal, on the side that the query came from. For a sphere or a closest point, it
        /// points at the centre or the point. In an overlap, it is the shape's shortest way out.
        normal: [f32; 3];
        /// The unit normal of the triangle's counter-clockwise side. A ray that runs with it has hit
        /// the back. `None` where there is no area, as on a rope.
        face_normal: Option<[f32; 3]>;
        /// How far the cast went, or how far away the closest point is, in m.
        distance: f32;
        /// How far the query's shape or point must move along the [`normal`](Self::normal) to be clear
        /// of this face or segment of rope, in m. It is 0 unless they overlap from the start.
        #[doc(alias = "penetration")]
        depth: f32;
    }
}
