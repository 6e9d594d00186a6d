//! The settings of one body and one collider.

use crate::{Element, Error, SurfaceMaterial};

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
    /// Triangles with materials of their own keep those. By default they have none.
    #[must_use]
    pub fn with_material(self, material: SurfaceMaterial) -> Self {
        Self { material: Some(material), ..self }
    }

    getters! {
        /// Whether they meet at all.
        is_enabled: bool;
        /// Whether the collider is a sensor for this body.
        is_sensor: bool;
        /// The factor on the vertices' inverse masses.
        body_inv_mass_scale: f32;
        /// The factor on the collider's inverse mass.
        collider_inv_mass_scale: f32;
        /// The factor on the collider's inverse inertia.
        collider_inv_inertia_scale: f32;
        /// Their own material, if they have one.
        material: Option<SurfaceMaterial>;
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
