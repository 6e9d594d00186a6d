//! Where the user wants a body's chain links and its parent.

use glam::{DQuat, DVec3};

use crate::convert::to_scaled_axis;
use crate::{Bounds, Chain, ConstraintKind, SoftBodySharedSettings};

/// One link of a chain.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    /// The rest length after the step that was started last, in m.
    pub length: f32,
    /// The rest length that the user has set.
    pub wanted: f32,
    /// The mean tension in the last step, in N.
    pub tension: f32,
}

impl Link {
    /// The links of all of a body's chains, as they were built.
    pub fn all(shared: &SoftBodySharedSettings) -> Vec<Self> {
        let edges = shared.constraints(ConstraintKind::Edge);
        let links =
            shared.chains().iter().flat_map(Chain::edges).filter_map(|&edge| edges.get(edge));
        let lengths = links.map(|edge| edge.rest_value());
        lengths.map(|length| Self { length, wanted: length, tension: 0.0 }).collect()
    }

    /// Its length after a step that goes `share` of the way.
    pub fn next_length(&self, share: f32) -> f32 {
        self.wanted + (self.length - self.wanted) * (1.0 - share)
    }
}

/// The reference frame that carries a body.
#[derive(Clone, Copy)]
pub(crate) struct Parent {
    /// The pose after the step that was started last.
    pub pose: (DVec3, DQuat),
    /// The pose that the user has set.
    pub wanted: (DVec3, DQuat),
    /// The linear and angular velocity with which the frame carried the body in that step.
    pub carried: [DVec3; 2],
}

impl Parent {
    /// The translation, and the rotation as a scaled axis, of a step that goes `share` of the way.
    pub fn path(&self, share: f64) -> [DVec3; 2] {
        if self.pose == self.wanted {
            return [DVec3::ZERO; 2];
        }
        let turn = to_scaled_axis(self.wanted.1 * self.pose.1.conjugate());
        [(self.wanted.0 - self.pose.0) * share, turn * share]
    }

    /// How far it has yet to take any point of `region`, at most.
    pub fn travel(&self, region: Bounds) -> f64 {
        let [shift, turn] = self.path(1.0);
        shift.length() + turn.length() * region.furthest_from(self.pose.0)
    }
}
