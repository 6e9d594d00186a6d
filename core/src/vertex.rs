//! A point mass.

use glam::DVec3;

use crate::convert::widen;
use crate::{Element, Error};

/// A point mass of a soft body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    pub(crate) position: [f32; 3],
    pub(crate) velocity: [f32; 3],
    pub(crate) inv_mass: f32,
}

impl Vertex {
    /// A vertex of 1 kg, at rest at `position` (m, relative to the body).
    pub fn new(position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), velocity: [0.0; 3], inv_mass: 1.0 }
    }

    /// Sets one over the mass (1/kg, 0 or more, default 1). 0 pins the vertex.
    #[must_use]
    pub fn with_inv_mass(self, inv_mass: f32) -> Self {
        Self { inv_mass, ..self }
    }

    /// Sets the starting velocity (m/s, default zero). A pinned vertex keeps it for ever.
    #[must_use]
    pub fn with_velocity(self, velocity: impl Into<[f32; 3]>) -> Self {
        Self { velocity: velocity.into(), ..self }
    }

    getters! {
        /// The position, in m.
        position: [f32; 3];
        /// The velocity, in m/s.
        velocity: [f32; 3];
        /// One over the mass, in 1/kg.
        inv_mass: f32;
    }

    /// Whether the inverse mass is 0, so that no force moves the vertex.
    #[doc(alias = "is_kinematic")]
    pub fn is_pinned(&self) -> bool {
        self.inv_mass == 0.0
    }

    /// Changes the position (m).
    pub fn set_position(&mut self, position: impl Into<[f32; 3]>) {
        self.position = position.into();
    }

    /// Changes the starting velocity (m/s).
    pub fn set_velocity(&mut self, velocity: impl Into<[f32; 3]>) {
        self.velocity = velocity.into();
    }

    /// Changes the inverse mass (1/kg, 0 or more). 0 pins the vertex.
    pub fn set_inv_mass(&mut self, inv_mass: f32) {
        self.inv_mass = inv_mass;
    }

    pub(crate) fn point(&self) -> DVec3 {
        widen(self.position)
    }

    pub(crate) fn validate(&self, element: Element) -> Result<(), Error> {
        element.finite("position", self.position)?;
        element.finite("velocity", self.velocity)?;
        element.non_negative("inverse mass", self.inv_mass)
    }
}

/// The positions of an element's vertices, whose indices must have been validated.
pub(crate) fn corners<const N: usize>(vertices: &[Vertex], indices: [u32; N]) -> [DVec3; N] {
    indices.map(|index| vertices[index as usize].point())
}
