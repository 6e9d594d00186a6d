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
    /// The offsets from the anchors to the points, while they have yet to meet.
    pub gap: Gap<Vec3>,
    /// The net force on the body in the last step, in N.
    pub force: [f32; 3],
    pub load: f32,
    /// Whether it is in the step that was started last.
    pub is_stepping: bool,
}

/// A summary of all attachments of one body.
#[derive(Clone, Default)]
pub(crate) struct AttachmentTable {
    /// For each attached vertex, the sum of its weights in all joints.
    pub shares: HashMap<u32, f32>,
    /// The indices of the attachments that have it as their body, in ascending order.
    pub indices: Vec<u32>,
    /// Each tether's anchor, slot, length and compliance, by ascending anchor. Built for the first load cell.
    pub tethers: Option<Vec<(u32, TetherEnd)>>,
    /// The slots that ignore each collider.
    pub filters: BTreeMap<ColliderId, Arc<[u32]>>,
    /// Sorted soft-contact filters, by the other body's index, which is not below this body's.
    pub pair_filters: BTreeMap<u32, Vec<PairFilter>>,
}

type TetherEnd = (u32, f32, f32);

impl AttachmentTable {
    pub fn filtered(&self, collider: ColliderId) -> Option<Arc<[u32]>> {
        self.filters.get(&collider).cloned()
    }
}
