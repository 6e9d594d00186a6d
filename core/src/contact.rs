//! What a step tells of contacts, and the settings of one pair.

use crate::{AttachmentId, ColliderId, Element, Error, SoftBodyId, SurfaceMaterial};

/// Something that happened in a step. See [`World::events`](crate::World::events).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// They touched in this step, and not in the one before.
    #[non_exhaustive]
    ContactBegan {
        /// The soft body.
        body: SoftBodyId,
        /// The collider.
        collider: ColliderId,
        /// Whether the contact only reports.
        is_sensor: bool,
    },
    /// They touched in the step before, and not in this one. Either may have been removed.
    #[non_exhaustive]
    ContactEnded {
        /// The soft body.
        body: SoftBodyId,
        /// The collider.
        collider: ColliderId,
        /// Whether the contact only reported.
        is_sensor: bool,
    },
    /// Two soft bodies touched in this step, and not in the one before. It comes once for both.
    #[non_exhaustive]
    SoftContactBegan {
        /// The same body twice, if it touched itself.
        bodies: [SoftBodyId; 2],
    },
    /// They touched in the step before, and not in this one. Either may have been removed.
    #[non_exhaustive]
    SoftContactEnded {
        /// In the order in which they began.
        bodies: [SoftBodyId; 2],
    },
    /// So much of this body and those near it was crowded together that some soft contacts were
    /// left out of this step. A GPU makes more room for the next.
    #[non_exhaustive]
    SoftContactsOverflowed {
        /// The soft body.
        body: SoftBodyId,
    },
    /// A body has fallen asleep.
    #[non_exhaustive]
    FellAsleep {
        /// The soft body.
        body: SoftBodyId,
    },
    /// A body that slept was woken, before this step or by it.
    #[non_exhaustive]
    Woke {
        /// The soft body.
        body: SoftBodyId,
    },
    /// An attachment passed its breaking force, and has been removed.
    #[non_exhaustive]
    AttachmentBroke {
        /// Its id, which is now stale.
        attachment: AttachmentId,
    },
}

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
    /// The vertex that took the force.
    pub fn vertex(&self) -> u32 {
        self.vertex
    }

    /// The collider.
    pub fn collider(&self) -> ColliderId {
        self.collider
    }

    /// Where on the collider they last touched, in m.
    pub fn point(&self) -> [f32; 3] {
        self.point
    }

    /// The unit normal there, out of the collider.
    pub fn normal(&self) -> [f32; 3] {
        self.normal
    }

    /// The mean force on the soft body over the step, with friction, in N. Zero for a sensor.
    pub fn force(&self) -> [f32; 3] {
        self.force
    }

    /// Whether the contact only reports.
    pub fn is_sensor(&self) -> bool {
        self.is_sensor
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

/// How one soft body and one collider treat each other. See
/// [`World::set_contact_pair`](crate::World::set_contact_pair).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContactPair {
    pub(crate) is_enabled: bool,
    pub(crate) is_sensor: bool,
    pub(crate) body_inv_mass_scale: f32,
    pub(crate) collider_inv_mass_scale: f32,
    pub(crate) collider_inv_inertia_scale: f32,
    pub(crate) material: Option<SurfaceMaterial>,
}

impl Default for ContactPair {
    fn default() -> Self {
        Self {
            is_enabled: true,
            is_sensor: false,
            body_inv_mass_scale: 1.0,
            collider_inv_mass_scale: 1.0,
            collider_inv_inertia_scale: 1.0,
            material: None,
        }
    }
}

impl ContactPair {
    /// Sets whether they meet at all (default `true`).
    #[must_use]
    pub fn with_enabled(self, is_enabled: bool) -> Self {
        Self { is_enabled, ..self }
    }

    /// Makes the collider a sensor for this body alone (default `false`).
    #[must_use]
    pub fn with_sensor(self, is_sensor: bool) -> Self {
        Self { is_sensor, ..self }
    }

    /// Scales the vertices' inverse masses in these contacts (0 or more, default 1). At 0 the body
    /// pushes a dynamic collider and feels nothing.
    #[must_use]
    pub fn with_body_inv_mass_scale(self, scale: f32) -> Self {
        Self { body_inv_mass_scale: scale, ..self }
    }

    /// Scales a dynamic collider's inverse mass in these contacts (0 or more, default 1). With this
    /// and the inertia's scale at 0, it pushes the body and feels nothing.
    #[must_use]
    pub fn with_collider_inv_mass_scale(self, scale: f32) -> Self {
        Self { collider_inv_mass_scale: scale, ..self }
    }

    /// Scales a dynamic collider's inverse inertia in these contacts (0 or more, default 1).
    #[must_use]
    pub fn with_collider_inv_inertia_scale(self, scale: f32) -> Self {
        Self { collider_inv_inertia_scale: scale, ..self }
    }

    /// Gives these contacts this friction and restitution, in place of what the two sides' come to.
    /// Triangles with materials of their own keep those.
    #[must_use]
    pub fn with_material(self, material: SurfaceMaterial) -> Self {
        Self { material: Some(material), ..self }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let pair = Element::named("contact pair");
        self.material.unwrap_or_default().validate(pair)?;
        pair.non_negative("the body's inverse mass scale", self.body_inv_mass_scale)?;
        pair.non_negative("the collider's inverse mass scale", self.collider_inv_mass_scale)?;
        pair.non_negative("the collider's inverse inertia scale", self.collider_inv_inertia_scale)
    }

    /// Whether neither side can be moved, or the user asked for a sensor.
    pub(crate) fn only_reports(&self, is_dynamic: bool) -> bool {
        self.is_sensor
            || (self.body_inv_mass_scale == 0.0 && (!is_dynamic || self.response() == [0.0; 2]))
    }

    /// How many times its mass a vertex counts for, in moving and in turning the collider.
    pub(crate) fn response(&self) -> [f32; 2] {
        /// As good as immovable, and still far from overflow.
        const HEAVIEST: f32 = 1e7;
        let ratio = |scale: f32| (scale / self.body_inv_mass_scale.max(1e-30)).min(HEAVIEST);
        [self.collider_inv_mass_scale, self.collider_inv_inertia_scale].map(ratio)
    }
}

/// What soft bodies did to a dynamic collider, for another engine to apply to its own body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reaction {
    pub(crate) impulse: [f32; 3],
    pub(crate) angular_impulse: [f32; 3],
    pub(crate) translation: [f32; 3],
    pub(crate) rotation: [f32; 3],
}

impl Reaction {
    /// In N s, less what locked axes and supports took.
    pub fn impulse(&self) -> [f32; 3] {
        self.impulse
    }

    /// About the centre of mass, in N m s.
    pub fn angular_impulse(&self) -> [f32; 3] {
        self.angular_impulse
    }

    /// How far the centre of mass ended from where free flight, `v t + a t² / 2`, would have taken
    /// it, in m.
    pub fn translation(&self) -> [f32; 3] {
        self.translation
    }

    /// The same for its rotation: a world axis, as long as the angle in radians.
    pub fn rotation(&self) -> [f32; 3] {
        self.rotation
    }
}
