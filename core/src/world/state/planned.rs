//! What the planning of a step records about a body.

use glam::{DMat3, DVec3};

use crate::substeps::Control;
use crate::{ColliderId, ContactPair};

/// An impact that has begun.
#[derive(Clone, Copy)]
pub(crate) struct Bounce {
    pub collider: ColliderId,
    /// The centre of pressure, from the solid's centre of mass.
    pub lever: DVec3,
    /// The normal, out of the collider.
    pub normal: DVec3,
    /// The speed at which the two must part, in m/s.
    pub speed: f64,
    /// The time since the impact began, in s.
    pub time: f64,
}

/// A solid or a collider, taken as a rigid body.
#[derive(Clone, Copy)]
pub(crate) struct RigidState {
    pub centre: DVec3,
    /// The linear and angular velocity.
    pub velocity: [DVec3; 2],
    /// The inverse mass along each axis.
    pub inv_mass: DVec3,
    pub inv_inertia: DMat3,
}

/// A touching collider, and whether the contact is a sensor's.
pub(crate) type Partner = (ColliderId, bool);

/// How a body and what drives it moved in the last step.
#[derive(Clone, Default)]
pub(crate) struct Track {
    /// The centre of its bounds at the last review of its loads.
    pub centre: Option<DVec3>,
    /// The velocity of the fastest of its skin's targets and the kinematic colliders it is attached to.
    pub drive: DVec3,
    /// Each pin that moved, with its target and its velocity.
    pub pins: Vec<(u32, [DVec3; 2])>,
}

/// A broad-phase pair: one sub-shape of a collider that a body may touch.
#[derive(Clone)]
pub(crate) struct Nearby {
    pub collider: ColliderId,
    pub part: u32,
    pub pair: ContactPair,
    pub is_sensor: bool,
    // `Obstacle` documents the remaining fields.
    pub clearance: f32,
    pub reach: f32,
    pub travel: f32,
    pub meets_faces: bool,
    pub lifted_radius: f32,
    pub rigid: Option<u32>,
}

/// The result of reviewing a body's loads. It takes effect once the backend has taken the step.
#[derive(Clone, Default)]
pub(crate) struct Review {
    pub control: Control,
    pub track: Track,
    /// Working memory.
    pub colliders: Vec<u32>,
}
