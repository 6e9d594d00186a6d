//! A point mass.

use glam::{DQuat, DVec3};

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

    /// The position, in m.
    pub fn position(&self) -> [f32; 3] {
        self.position
    }

    /// The velocity, in m/s.
    pub fn velocity(&self) -> [f32; 3] {
        self.velocity
    }

    /// One over the mass, in 1/kg.
    pub fn inv_mass(&self) -> f32 {
        self.inv_mass
    }

    /// Whether the inverse mass is 0, so that no force moves the vertex.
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

/// Set-up maths is done in f64: glam's f64 types are scalar, so all platforms round alike.
pub(crate) fn widen(vector: [f32; 3]) -> DVec3 {
    DVec3::from_array(vector.map(f64::from))
}

pub(crate) fn narrow(vector: DVec3) -> [f32; 3] {
    vector.as_vec3().to_array()
}

pub(crate) fn widen_rotation(rotation: [f32; 4]) -> DQuat {
    DQuat::from_array(rotation.map(f64::from))
}

pub(crate) fn narrow_rotation(rotation: DQuat) -> [f32; 4] {
    rotation.to_array().map(|x| x as f32)
}

/// The quaternion `rotation`, followed by `turn`.
pub fn turned_rotation(turn: DQuat, rotation: [f32; 4]) -> [f32; 4] {
    narrow_rotation(turn * widen_rotation(rotation))
}

/// The positions of an element's vertices, whose indices must have been validated.
pub(crate) fn corners<const N: usize>(vertices: &[Vertex], indices: [u32; N]) -> [DVec3; N] {
    indices.map(|index| vertices[index as usize].point())
}
