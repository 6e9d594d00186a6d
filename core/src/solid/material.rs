//! What a solid is made of.

use crate::{Element, Error};

/// An isotropic elastic material, in physical units: a body of it behaves alike at every resolution.
///
/// The default is a firm, rubbery solid: 1 MPa, Poisson's ratio 0.3 and 1,000 kg/m³.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SolidMaterial {
    pub(crate) youngs_modulus: f32,
    pub(crate) poissons_ratio: f32,
    pub(crate) density: f32,
    pub(crate) damping: f32,
    pub(crate) friction: f32,
}

impl Default for SolidMaterial {
    fn default() -> Self {
        Self::new(1e6, 0.3)
    }
}

impl SolidMaterial {
    /// A cushion: 30 kPa, Poisson's ratio 0.1, 40 kg/m³, damping 0.03 s, friction 0.8.
    pub const FOAM: Self =
        Self::new(3e4, 0.1).with_density(40.0).with_damping(0.03).with_friction(0.8);
    /// Soft rubber: 2 MPa, Poisson's ratio 0.49, 1,100 kg/m³, damping 0.002 s, friction 1.
    pub const RUBBER: Self =
        Self::new(2e6, 0.49).with_density(1_100.0).with_damping(0.002).with_friction(1.0);
    /// Firm gelatine: 30 kPa, Poisson's ratio 0.48, 1,050 kg/m³, damping 0.005 s, friction 0.4.
    pub const JELLY: Self =
        Self::new(3e4, 0.48).with_density(1_050.0).with_damping(0.005).with_friction(0.4);

    /// A material of this stiffness (Pa, above 0). Poisson's ratio (0 to 0.499) says how much it
    /// bulges when it is squeezed: at 0 not at all, and near 0.5 it keeps its volume.
    pub const fn new(youngs_modulus: f32, poissons_ratio: f32) -> Self {
        Self { youngs_modulus, poissons_ratio, density: 1_000.0, damping: 0.02, friction: 0.2 }
    }

    /// Sets the stiffness (Pa, above 0, default 10⁶).
    #[must_use]
    pub const fn with_youngs_modulus(self, youngs_modulus: f32) -> Self {
        Self { youngs_modulus, ..self }
    }

    /// Sets Poisson's ratio (0 to 0.499, default 0.3).
    #[must_use]
    pub const fn with_poissons_ratio(self, poissons_ratio: f32) -> Self {
        Self { poissons_ratio, ..self }
    }

    /// Sets the density (kg/m³, above 0, default 1,000).
    #[must_use]
    pub const fn with_density(self, density: f32) -> Self {
        Self { density, ..self }
    }

    /// Sets the damping, as the ratio of viscosity to stiffness (s, 0 or more, default 0.02). A
    /// vibration of `f` Hz gets `π f` times this of its critical damping. Flight and spin get none.
    #[must_use]
    pub const fn with_damping(self, damping: f32) -> Self {
        Self { damping, ..self }
    }

    /// Sets the friction coefficient (0 or more, default 0.2). The highest of a body's materials is
    /// the default of [its own](crate::SoftBodyCreationSettings::with_friction), and changing that
    /// scales them all.
    #[must_use]
    pub const fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }

    getters! {
        /// In Pa.
        youngs_modulus: f32;
        /// From 0 to 0.499.
        poissons_ratio: f32;
        /// In kg/m³.
        density: f32;
        /// In s.
        damping: f32;
        /// The friction coefficient.
        friction: f32;
    }

    /// Twice Lamé's `mu`, and his `lambda`, in Pa.
    pub(crate) fn moduli(&self) -> [f64; 2] {
        let ratio = f64::from(self.poissons_ratio);
        let shear = f64::from(self.youngs_modulus) / (1.0 + ratio);
        [shear, shear * ratio / (1.0 - 2.0 * ratio)]
    }

    pub(crate) fn validate(&self, element: Element) -> Result<(), Error> {
        element.positive("Young's modulus", self.youngs_modulus)?;
        let ratio = self.poissons_ratio;
        let is_in_range = (0.0..=0.499).contains(&ratio);
        element.require(is_in_range, "Poisson's ratio", ratio, "from 0 to 0.499")?;
        element.positive("density", self.density)?;
        element.non_negative("damping", self.damping)?;
        element.non_negative("friction", self.friction)
    }
}
