//! What planning notes about a body.

use glam::{DMat3, DVec3};

use crate::substeps::Control;
use crate::{ColliderId, ContactPair};

/// An impact that has begun.
#[derive(Clone, Copy)]
pub(crate) struct Bounce {
    pub collider: ColliderId,
    /// The centre of pressure, from the solid's centre of mass.
    pub lever: DVec3,
    /// Out of the collider.
    pub normal: DVec3,
    /// At which they must part, in m/s.
    pub speed: f64,
    /// Since it began, in s.
    pub time: f64,
}

/// A solid or a collider, taken as a rigid body.
#[derive(Clone, Copy)]
pub(crate) struct RigidState {
    pub centre: DVec3,
    /// Linear and angular.
    pub velocity: [DVec3; 2],
    /// Along each axis.
    pub inv_mass: DVec3,
    pub inv_inertia: DMat3,
}

/// A collider, and whether the contact only reports.
pub(crate) type Partner = (ColliderId, bool);

/// How a body and what drives it moved in the last step.
#[derive(Clone, Default)]
pub(crate) struct Track {
    /// Of its bounds, when its loads were last looked at.
    pub centre: Option<DVec3>,
    /// Of the fastest of its skin's targets and the kinematic colliders that it is attached to.
    pub drive: DVec3,
    /// Each pin that moved, with its target and its velocity.
    pub pins: Vec<(u32, [DVec3; 2])>,
}

/// One part of a collider that a body may touch.
#[derive(Clone)]
pub(crate) struct Nearby {
    pub collider: ColliderId,
    pub part: u32,
    pub pair: ContactPair,
    pub is_sensor: bool,
    // The rest are those of `Obstacle`.
    pub clearance: f32,
    pub reach: f32,
    pub travel: f32,
    pub meets_faces: bool,
    pub rigid: Option<u32>,
}

/// What a review of a body's loads came to. It counts once the backend has taken the step.
#[derive(Clone, Default)]
pub(crate) struct Review {
    pub control: Control,
    pub track: Track,
    /// Working memory.
    pub colliders: Vec<u32>,
}
