//! Turns an attachment into joints, from the current poses.

use glam::{DAffine3, DVec3};

use super::Embedding;
use crate::collider::Part;
use crate::convert::widen;
use crate::{Attachment, BodyPoint, Element, Error};

/// An attachment's target, as it is now.
pub(crate) enum Other<'a> {
    World,
    Collider(&'a [Part], DAffine3),
    SoftBody(Box<Embedding>),
}

/// Holds one point at `length` from its anchor.
#[derive(Clone)]
pub(crate) struct Joint {
    pub point: BodyPoint,
    pub anchor: Anchor,
    pub length: f32,
}

#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    /// In the frame of the world, or of the collider.
    Rigid(DVec3),
    Soft(BodyPoint),
}

/// The joints and collision filters that an attachment resolves to.
#[derive(Clone)]
pub(crate) struct Joined {
    pub joints: Vec<Joint>,
    /// The vertices that make no contacts with the target, in ascending order.
    pub filtered: Vec<u32>,
    /// The vertices of a soft target that `filtered` ignores.
    pub filtered_of_target: Vec<u32>,
    /// The collider's pose when the attachment was added. Masks are placed for that pose.
    pub first_pose: DAffine3,
}

impl Attachment {
    pub(crate) fn join(
        &self,
        body: &Embedding,
        other: &Other,
        old: Option<&Joined>,
    ) -> Result<Joined, Error> {
        self.validate()?;
        let soft = if let Other::SoftBody(other) = other { Some(&**other) } else { None };
        self.check_ignored_pairs(body.vertex_count(), soft.map(Embedding::vertex_count))?;
        let pose = if let Other::Collider(_, pose) = other { *pose } else { DAffine3::IDENTITY };
        let (first_pose, mut points) = (old.map_or(pose, |old| old.first_pose), Vec::new());
        for (index, &(point, anchor)) in self.points.iter().enumerate() {
            let element = Element::at("attached point", index);
            element.finite("anchor", anchor.unwrap_or_default())?;
            points.push((point.validated(element, body.vertex_count())?, anchor.map(widen)));
        }
        if let Some(automatic) = &self.automatic {
            let found = automatic.select(body, other, pose * first_pose.inverse())?;
            points.extend(found.into_iter().map(|point| (point, None)));
        }
        if points.is_empty() {
            let cause = match self.automatic {
                Some(_) => {
                    "no point overlaps the target: try an overlap offset or surface sampling"
                }
                None => "it has no points",
            };
            return Err(Element::named("attachment").not_allowed(cause));
        }

        let joint = |(index, (point, given)): (usize, (BodyPoint, Option<DVec3>))| {
            if let Some(old) = old.filter(|_| given.is_some()) {
                return old.joints[index].clone();
            }
            let place = given.unwrap_or_else(|| body.position(point));
            let (anchor, gap) = match other {
                Other::World => (Anchor::Rigid(place), 0.0),
                Other::Collider(_, pose) => {
                    (Anchor::Rigid(pose.inverse().transform_point3(place)), 0.0)
                }
                Other::SoftBody(other) => {
                    let (anchor, gap) =
                        other.nearest(place, f32::INFINITY).unwrap_or((0.into(), 0.0));
                    (Anchor::Soft(anchor), gap)
                }
            };
            // A point beside another soft body keeps its distance.
            Joint { point, anchor, length: if given.is_some() { self.length } else { gap } }
        };
        let joints: Vec<_> = points.into_iter().enumerate().map(joint).collect();
        let (mut filtered, mut filtered_of_target) = (Vec::new(), Vec::new());
        if !matches!(other, Other::World) {
            filtered = body.region(joints.iter().map(|joint| joint.point), self.filtering_offset);
        }
        if let Some(other) = soft {
            let anchors = joints.iter().filter_map(|joint| match joint.anchor {
                Anchor::Soft(point) => Some(point),
                Anchor::Rigid(_) => None,
            });
            filtered_of_target = other.region(anchors, self.filtering_offset);
        }
        Ok(Joined { joints, filtered, filtered_of_target, first_pose })
    }
}
