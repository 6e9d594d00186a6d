//! What acts on a body during a step, in the body's own frame and numbering.

use pliant_core::backend::BodyStep;

use super::obstacle::Obstacle;
use crate::body::{Body, absolute, relative};

/// Nothing writes this while a step runs, so all threads can branch on it alike.
#[derive(Default)]
pub(crate) struct Input {
    pub substeps: u32,
    pub iterations: u32,
    /// The length of a substep, in s.
    pub h: f32,
    /// One over `h`.
    pub frequency: f32,
    /// How far the origin moves before the first substep.
    pub shift: [f32; 3],
    pub(super) acceleration: [f32; 3],
    /// The share of its velocity that a free vertex keeps in each substep.
    pub(super) velocity_kept: f32,
    pub(super) speed_limit: f32,
    /// n R T, in J.
    pub pressure: f32,
    pub(super) vertex_radius: f32,
    pub(super) reach: f32,
    pub(super) obstacles: Vec<Obstacle>,
    /// Slots and forces, by ascending slot.
    pub(super) forces: Vec<(usize, [f32; 3])>,
    pub(super) pin_targets: Vec<(usize, [f32; 3])>,
}

impl Body {
    pub fn set_input(&mut self, step: BodyStep, duration: f32, substeps: u32) {
        /// Keeps the square of the frequency finite, however short the step.
        const HIGHEST_FREQUENCY: f32 = 1e12;

        let shift = self.next_shift();
        let origin = absolute(shift, self.origin);
        let (input, parameters) = (&mut self.input, step.parameters());
        input.substeps = substeps;
        input.iterations = parameters.position_iterations();
        input.h = duration / substeps as f32;
        input.frequency = input.h.recip().min(HIGHEST_FREQUENCY);
        input.shift = shift;
        input.acceleration = step.acceleration();
        input.velocity_kept = (1.0 - parameters.linear_damping() * input.h).max(0.0);
        input.speed_limit = parameters.speed_limit();
        input.pressure = parameters.pressure();
        input.vertex_radius = parameters.vertex_radius();
        input.reach = step.reach();

        input.obstacles.clear();
        let obstacle = |collider| Obstacle::new(collider, parameters, origin);
        input.obstacles.extend(step.colliders().map(obstacle));

        let slot = |vertex| self.layout.slot(vertex);
        input.forces.clear();
        input.forces.extend(step.vertex_forces().map(|(vertex, force)| (slot(vertex), force)));
        input.forces.sort_unstable_by_key(|&(slot, _)| slot);
        input.pin_targets.clear();
        let pin_target = |(vertex, target)| (slot(vertex), relative(target, origin));
        input.pin_targets.extend(step.pin_targets().map(pin_target));
    }
}
