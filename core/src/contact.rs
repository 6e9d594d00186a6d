//! What a step tells of contacts.

use crate::{ColliderId, SoftBodyId};

/// Where a collider pushed one vertex during a step. The vertices of a face share a contact on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    pub(crate) vertex: u32,
    pub(crate) collider: ColliderId,
    pub(crate) point: [f32; 3],
    pub(crate) normal: [f32; 3],
    pub(crate) force: [f32; 3],
    pub(crate) is_sensor: bool,
}

impl Contact {
    getters! {
        /// The vertex that took the force.
        vertex: u32;
        /// The collider.
        collider: ColliderId;
        /// Where on the collider they last touched, in m.
        point: [f32; 3];
        /// The unit normal there, out of the collider.
        normal: [f32; 3];
        /// The mean force on the soft body over the step, with friction, in N. Zero for a sensor.
        force: [f32; 3];
        /// Whether the contact only reports.
        is_sensor: bool;
    }
}

/// All that one soft body did to another in a step. See [`World::soft_contacts`](crate::World::soft_contacts).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SoftContact {
    pub(crate) other: SoftBodyId,
    pub(crate) force: [f32; 3],
}

impl SoftContact {
    /// The body that was touched, which may be the same one.
    pub fn other(&self) -> SoftBodyId {
        self.other
    }

    /// The mean force from it over the step, with friction, in N. Zero if a body touched itself.
    pub fn force(&self) -> [f32; 3] {
        self.force
    }
}

/// What soft bodies did to a dynamic collider, for another engine to apply to its own body.
#[doc(alias = "coupling_impulse")]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reaction {
    pub(crate) impulse: [f32; 3],
    pub(crate) angular_impulse: [f32; 3],
    pub(crate) translation: [f32; 3],
    pub(crate) rotation: [f32; 3],
    pub(crate) pinch_normal: [f32; 3],
}

impl Reaction {
    getters! {
        /// In N s, less what locked axes and supports took.
        impulse: [f32; 3];
        /// About the centre of mass, in N m s.
        angular_impulse: [f32; 3];
        /// How far the centre of mass ended from where free flight, `v t + a t² / 2`, would have taken
        /// it, in m.
        translation: [f32; 3];
        /// How far its rotation ended from that of free flight: a world axis, as long as the angle in
        /// radians.
        rotation_vector: [f32; 3] = rotation;
        /// Where it has pressed a soft body against something that does not yield, such as a table under
        /// a cloth, this is that surface's normal. Otherwise it is zero.
        pinch_normal: [f32; 3];
    }
}
