//! Finding the points of an attachment from where two things overlap.

use std::collections::{HashSet, VecDeque};

use glam::{DAffine3, DVec3};

use super::{Embedding, Other};
use crate::collider::Part;
use crate::{BodyPoint, Bounds, Collider, Element, Error, check};

/// Absorbs the rounding of a vertex that lies exactly on a surface, in m.
const ON_SURFACE: f32 = 1e-5;

/// Picks the points of an [`Attachment`](crate::Attachment) from the current poses, as PhysX does.
///
/// It takes the vertices that are inside the target: for the world that is all, and for a soft body
/// those inside its tetrahedra or on its faces.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AutoAttachment {
    pub(crate) overlap_offset: f32,
    pub(crate) sample_spacing: Option<f32>,
    pub(crate) masks: Vec<Collider>,
}

impl AutoAttachment {
    /// Also takes what lies this near to the target (m, 0 or more, default 0).
    #[must_use]
    pub fn with_overlap_offset(self, offset: f32) -> Self {
        Self { overlap_offset: offset, ..self }
    }

    /// Also takes points of a collider's surface that lie inside the soft body, about this far apart
    /// (m, above 0; by default none). That holds a collider which is smaller than a tetrahedron.
    #[must_use]
    pub fn with_surface_sampling(self, spacing: impl Into<Option<f32>>) -> Self {
        Self { sample_spacing: spacing.into(), ..self }
    }

    /// Takes only points inside this shape, or inside another mask. Only its shape, scale and pose
    /// in world space count.
    #[must_use]
    pub fn with_mask(mut self, mask: Collider) -> Self {
        self.masks.push(mask);
        self
    }

    /// Returns the parts and the pose of each mask.
    pub(crate) fn validate(&self) -> Result<Vec<(Vec<Part>, DAffine3)>, Error> {
        let element = Element::named("automatic attachment");
        element.non_negative("overlap offset", self.overlap_offset)?;
        element.positive("sample spacing", self.sample_spacing.unwrap_or(1.0))?;
        let masks = self.masks.iter().enumerate().map(|(index, mask)| {
            let mask = mask.clone().validated(Element::at("mask", index))?;
            Ok((mask.parts()?, mask.pose()))
        });
        masks.collect()
    }

    /// Finds the points to attach. `carry` moves the masks.
    pub(super) fn select(
        &self,
        body: &Embedding,
        other: &Other,
        carry: DAffine3,
    ) -> Result<Vec<BodyPoint>, Error> {
        let element = Element::named("automatic attachment");
        let mut masks = self.validate()?;
        masks.iter_mut().for_each(|(_, pose)| *pose = carry * *pose);
        let is_unmasked = |place: DVec3| {
            masks.is_empty()
                || masks.iter().any(|(parts, pose)| is_within(parts, *pose, place, 0.0))
        };
        let offset = self.overlap_offset;
        let overlaps = |place: DVec3| match other {
            Other::World => true,
            Other::Collider(parts, pose) => is_within(parts, *pose, place, offset),
            Other::SoftBody(other) => other.nearest(place, offset + ON_SURFACE).is_some(),
        };
        let vertices = body.exposed_vertices().map(BodyPoint::vertex);
        let mut points: Vec<_> = vertices.filter(|&point| overlaps(body.position(point))).collect();

        match (self.sample_spacing, other) {
            (None, _) => {}
            (Some(spacing), Other::Collider(parts, pose)) => {
                let region = body.bounds().grown(DVec3::splat((offset + ON_SURFACE).into()));
                let samples = sample_surface(parts, *pose, region, spacing.into())?.into_iter();
                let inside = samples.filter_map(|place| body.nearest(place, offset + ON_SURFACE));
                points.extend(inside.map(|(point, _)| point));
            }
            (Some(_), _) => {
                return Err(element.not_allowed("only a collider's surface can be sampled"));
            }
        }
        points.retain(|&point| is_unmasked(body.position(point)));
        Ok(points)
    }
}

fn is_within(parts: &[Part], pose: DAffine3, place: DVec3, offset: f32) -> bool {
    parts.iter().any(|part| {
        let local = (pose * part.pose).inverse().transform_point3(place).as_vec3();
        part.leaf_shape.nearest(local).distance <= offset + ON_SURFACE
    })
}

/// One point of the surface in each cell of a grid, within `region`.
fn sample_surface(
    parts: &[Part],
    pose: DAffine3,
    region: Bounds,
    spacing: f64,
) -> Result<Vec<DVec3>, Error> {
    let (mut cells, mut samples, mut pieces) = (HashSet::new(), Vec::new(), 0);
    for part in parts {
        let pose = pose * part.pose;
        let plane_size =
            region.middle().distance(pose.translation) + region.max.distance(region.min);
        let mut triangles = part.leaf_shape.triangles(plane_size).mapped(pose).0;
        check::SAMPLES.check((area_within(&triangles, region) / (spacing * spacing)) as u64)?;
        // Halving the longest side skips most of what lies outside the region.
        while let Some(corners) = triangles.pop() {
            if !Bounds::of(corners).overlaps(&region) {
                continue;
            }
            pieces += 1;
            check::SAMPLES.check(pieces / 8)?;
            let (longest, halves) = halved(corners);
            let middle = corners.iter().sum::<DVec3>() / 3.0;
            if longest > spacing {
                triangles.extend(halves);
            } else if cells.insert(((middle - region.min) / spacing).floor().as_i64vec3()) {
                samples.push(middle);
            }
        }
    }
    Ok(samples)
}

/// The length of its longest side, and its parts when that is cut.
fn halved(mut corners: [DVec3; 3]) -> (f64, [[DVec3; 3]; 2]) {
    let lengths = DVec3::from([0, 1, 2].map(|i| corners[i].distance(corners[(i + 1) % 3])));
    corners.rotate_left(lengths.max_position());
    let [a, b, c] = corners;
    (lengths.max_element(), [[a, a.midpoint(b), c], [a.midpoint(b), b, c]])
}

/// A quick lower bound on the area in `region`, so that far too fine a spacing is refused at once.
fn area_within(triangles: &[[DVec3; 3]], region: Bounds) -> f64 {
    const MAX_CUTS: usize = 10_000;

    let (mut queue, mut area) = (VecDeque::from(triangles.to_vec()), 0.0);
    for _ in 0..triangles.len() + MAX_CUTS {
        let Some(corners @ [a, b, c]) = queue.pop_front() else { break };
        let bounds = Bounds::of(corners);
        if region.union(bounds) == region {
            area += (b - a).cross(c - a).length() / 2.0;
        } else if bounds.overlaps(&region) {
            queue.extend(halved(corners).1);
        }
    }
    area
}
