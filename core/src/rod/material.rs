//! What rods are made of, in physical units.

use std::f32::consts::PI;

use crate::{Element, Error};

/// A wire, cable, hair or stem in physical units: a rod of it behaves alike at every resolution.
/// [`create_rods`](crate::SoftBodyBuilder::create_rods) applies it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RodMaterial {
    mass_per_length: f32,
    bend_stiffness: f32,
    twist_stiffness: Option<f32>,
    stretch_stiffness: Option<f32>,
    radius: Option<f32>,
    damping: f32,
}

impl RodMaterial {
    /// A rod of this mass per length (kg/m, above 0) and bend stiffness `E I` (N m², above 0), which
    /// does not stretch. A moment `M` bends it to a radius of `E I / M`.
    pub fn new(mass_per_length: f32, bend_stiffness: f32) -> Self {
        Self {
            mass_per_length,
            bend_stiffness,
            twist_stiffness: None,
            stretch_stiffness: None,
            radius: None,
            damping: 0.002,
        }
    }

    /// A solid, round rod of this radius (m), density (kg/m³), Young's modulus `E` and shear modulus
    /// `G` (Pa). All must be above 0. Steel has 7,850 kg/m³, 200 GPa and 79 GPa.
    pub fn round(radius: f32, density: f32, youngs_modulus: f32, shear_modulus: f32) -> Self {
        let area = PI * radius * radius;
        let second_moment = area * radius * radius / 4.0;
        Self::new(density * area, youngs_modulus * second_moment)
            .with_twist_stiffness(shear_modulus * 2.0 * second_moment)
            .with_stretch_stiffness(youngs_modulus * area)
            .with_radius(radius)
    }

    /// Sets `G J`, the torque that twists it by 1 rad/m (N m², above 0). The default is the bend
    /// stiffness over 1.3, as in a round rod with a Poisson's ratio of 0.3.
    #[must_use]
    pub fn with_twist_stiffness(self, stiffness: f32) -> Self {
        Self { twist_stiffness: Some(stiffness), ..self }
    }

    /// Sets `E A` (N, above 0): a force `F` makes it longer by the share `F / (E A)`. It resists
    /// shear with the same stiffness. By default it does neither.
    #[must_use]
    pub fn with_stretch_stiffness(self, stiffness: f32) -> Self {
        Self { stretch_stiffness: Some(stiffness), ..self }
    }

    /// Sets the radius (m, above 0) that gives its inertia about its own axis. It changes no
    /// stiffness and no contact. Without one, each rod has the inertia of [`Rod::new`](crate::Rod::new).
    #[must_use]
    pub fn with_radius(self, radius: f32) -> Self {
        Self { radius: Some(radius), ..self }
    }

    /// Sets the damping, as the ratio of viscosity to stiffness (s, 0 or more, default 0.002). A
    /// vibration of `f` Hz gets `π f` times this of its critical damping. Flight and spin get none.
    #[must_use]
    pub fn with_damping(self, damping: f32) -> Self {
        Self { damping, ..self }
    }

    /// In kg/m.
    pub fn mass_per_length(&self) -> f32 {
        self.mass_per_length
    }

    /// In N m².
    pub fn bend_stiffness(&self) -> f32 {
        self.bend_stiffness
    }

    /// In N m².
    pub fn twist_stiffness(&self) -> f32 {
        self.twist_stiffness.unwrap_or(self.bend_stiffness / 1.3)
    }

    getters! {
        /// In N. `None` if it does not stretch.
        stretch_stiffness: Option<f32>;
        /// In m, if it was given.
        radius: Option<f32>;
        /// In s.
        damping: f32;
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let element = Element::named("rod material");
        self.radius.map_or(Ok(()), |radius| element.positive("radius", radius))?;
        element.positive("mass per length", self.mass_per_length)?;
        element.positive("bend stiffness", self.bend_stiffness)?;
        element.positive("twist stiffness", self.twist_stiffness())?;
        self.stretch_stiffness.map_or(Ok(()), |k| element.positive("stretch stiffness", k))?;
        element.non_negative("damping", self.damping)
    }
}
