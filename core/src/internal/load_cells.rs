//! How the force on a pin is measured.
//!
//! Constraints do not move a pin, so they leave no trace of their force on it. A *gauged* pin has a large but
//! finite mass while they are solved. It is put back after each position iteration, and the impulse that this
//! takes is what holds it. To gravity, air, contacts, chains and tethers it stays a pin.

use std::ops::Range;

use glam::Vec3;

use crate::backend::BodySlot;

/// What makes a [`BallJoint`](super::BallJoint) measure the force on a pin. Such a tie has no mass, and moves nothing.
/// Of several at one pin, the first puts it back.
#[derive(Clone)]
pub struct LoadCell {
    /// Of the pin.
    pub slot: u32,
    /// The pin's while the constraints are solved, in 1/kg.
    pub inv_mass: f32,
    /// Among the step's. It adds the pull that they are about to give in each substep.
    pub tethers: Range<usize>,
}

/// A pin that has a [`LoadCell`].
#[derive(Clone, Copy)]
pub struct LoadCellPin {
    /// Whose it is.
    pub body: BodySlot,
    /// Of the pin.
    pub slot: u32,
    /// That of its gauge.
    pub inv_mass: f32,
    /// What it moves by beside its velocity in the first substep, and in each later one (m). That bends its
    /// path into its anchor's arc. Along chords, pins would crowd together and read a false force.
    pub bends: [Vec3; 2],
}

/// A tether that hangs from a gauged pin.
#[derive(Clone, Copy)]
pub struct LoadCellTether {
    /// Of the vertex that it holds.
    pub slot: u32,
    /// In m.
    pub max_length: f32,
    /// Its compliance over the squared substep.
    pub softness: f32,
}
