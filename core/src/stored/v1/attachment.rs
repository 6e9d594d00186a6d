//! Attachments: their settings, and the joints that were made from them.

use serde::{Deserialize, Serialize};

use super::arena::Id;
use super::collider::Collider;
use super::record::{Record, conversions, records};
use super::tables::{Loaded, Saved};
use crate::attachment as live;
use crate::{AttachmentTarget, ColliderId, Error, SoftBodyId};

records! {
    AttachmentState for crate::world::state::AttachmentState {
        settings: Attachment,
        joined: Joined,
        force: [f32; 3],
        load: f32,
    }, derived { is_stepping: false, gap: Default::default() };
    Attachment for live::Attachment {
        body: Id,
        target: Target,
        points: Vec<(BodyPoint, Option<[f32; 3]>)>,
        automatic: Option<AutoAttachment>,
        length: f32,
        compliance: f32,
        breaking_force: Option<f32>,
        filtering_offset: f32,
        ignored_pairs: Vec<[u32; 2]>,
    };
    AutoAttachment for live::AutoAttachment {
        overlap_offset: f32,
        sample_spacing: Option<f32>,
        masks: Vec<Collider>,
    };
    BodyPoint for live::BodyPoint { vertices: [u32; 4], weights: [f32; 4] };
    Joined for live::Joined { joints: Vec<Joint>, filtered: Vec<u32>, filtered_of_target: Vec<u32>, first_pose: [f64; 12] };
    Joint for live::Joint { point: BodyPoint, anchor: Anchor, length: f32 };
}

#[derive(Serialize, Deserialize)]
pub(super) enum Target {
    World,
    Collider(Id),
    SoftBody(Id),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Anchor {
    Rigid([f64; 3]),
    /// Vertices and their weights.
    Soft([u32; 4], [f32; 4]),
}

conversions! {
    Target as AttachmentTarget:
        |live| match live {
            AttachmentTarget::World => Self::World,
            AttachmentTarget::Collider(id) => Self::Collider(Id::of(id.0)),
            AttachmentTarget::SoftBody(id) => Self::SoftBody(Id::of(id.0)),
        },
        |record| match record {
            Self::World => AttachmentTarget::World,
            Self::Collider(id) => ColliderId(id.key()).into(),
            Self::SoftBody(id) => SoftBodyId(id.key()).into(),
        };
    Anchor as live::Anchor:
        |live| match live {
            live::Anchor::Rigid(place) => Self::Rigid(place.into()),
            live::Anchor::Soft(point) => Self::Soft(point.vertices, point.weights),
        },
        |record| match record {
            Self::Rigid(place) => live::Anchor::Rigid(place.into()),
            Self::Soft(vertices, weights) => {
                live::Anchor::Soft(live::BodyPoint { vertices, weights })
            }
        };
}
