//! How the force on a pin is measured.
//!
//! Constraints do not move a pin, so they leave no trace of their force on it. A pin with a *load
//! cell* has a large but finite mass while they are solved. It is put back after each position
//! iteration, and the impulse that this takes is what holds it. To gravity, air, contacts, chains
//! and tethers it stays a pin.

use std::ops::Range;

use glam::Vec3;

use crate::id::BodySlot;

/// Makes a [`BallJoint`](super::BallJoint) measure the force on a pin. Such a joint has no mass,
/// and moves nothing. Of several at one pin, the first puts it back.
#[derive(Clone)]
pub struct LoadCell {
    /// The slot of the pin.
    pub slot: u32,
    /// The pin's inverse mass while the constraints are solved, in 1/kg.
    pub inv_mass: f32,
    /// A range of the step's tethers. Their coming pull is added to the reading in each substep.
    pub tethers: Range<usize>,
}

/// A pin that has a [`LoadCell`].
#[derive(Clone, Copy)]
pub struct LoadCellPin {
    /// The body that has the pin.
    pub body: BodySlot,
    /// The slot of the pin.
    pub slot: u32,
    /// The same as [`LoadCell::inv_mass`].
    pub inv_mass: f32,
    /// What it moves by beside its velocity in the first substep, and in each later one (m). That bends its
    /// path into its anchor's arc. Along chords, pins would crowd together and read a false force.
    pub bends: [Vec3; 2],
}

/// A tether that hangs from a pin with a load cell.
#[derive(Clone, Copy)]
pub struct LoadCellTether {
    /// The slot of the vertex that it holds.
    pub slot: u32,
    /// The length at which it pulls, in m.
    pub max_length: f32,
    /// Its compliance over the squared substep.
    pub alpha_tilde: f32,
}
