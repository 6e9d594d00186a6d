//! What the world keeps about attachments.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::Vec3;

use super::gap::Gap;
use crate::attachment::Joined;
use crate::internal::PairFilter;
use crate::{Attachment, ColliderId};

#[derive(Clone)]
pub(crate) struct AttachmentState {
    pub settings: Attachment,
    pub joined: Joined,
    /// From the anchors to the points, while they have yet to meet.
    pub gap: Gap<Vec3>,
    /// On the body in the last step, in N.
    pub force: [f32; 3],
    pub load: f32,
    /// Whether it is in the step that was started last.
    pub is_stepping: bool,
}

/// What all attachments of a body come to.
#[derive(Clone, Default)]
pub(crate) struct AttachmentTable {
    /// For each attached vertex, the sum of its weights in all joints.
    pub shares: HashMap<u32, f32>,
    /// The indices of the attachments that have it as their body, in ascending order.
    pub own: Vec<u32>,
    /// Once a pin has been gauged: each tether's anchor, and its slot, reach and compliance, by ascending anchor.
    pub tethers: Option<Vec<(u32, TetherEnd)>>,
    /// The slots that ignore each collider.
    pub filters: BTreeMap<ColliderId, Arc<[u32]>>,
    /// By the index of a soft body, which is not below its own. Each list is in ascending order.
    pub pair_filters: BTreeMap<u32, Vec<PairFilter>>,
}

type TetherEnd = (u32, f32, f32);

impl AttachmentTable {
    pub fn filtered(&self, collider: ColliderId) -> Option<Arc<[u32]>> {
        self.filters.get(&collider).cloned()
    }
}
