//! What acts on a body during a step, in the body's own frame and numbering.

use super::{Obstacle, absolute, relative, schedule};
use crate::backend::BodyStep;

/// A [`BodyStep`], worked out as far as the host can.
#[derive(Default)]
pub struct Input {
    /// The island's count.
    pub substeps: u32,
    /// In each substep.
    pub iterations: u32,
    /// The length of a substep, in s.
    pub h: f32,
    /// One over `h`.
    pub frequency: f32,
    /// How far the origin moves before the first substep. All else is relative to the new origin.
    pub shift: [f32; 3],
    /// Of every free vertex, in m/s².
    pub acceleration: [f32; 3],
    /// The share of its velocity that a free vertex keeps in each substep.
    pub velocity_kept: f32,
    /// In m/s.
    pub speed_limit: f32,
    /// n R T, in J.
    pub pressure: f32,
    /// In m.
    pub vertex_radius: f32,
    /// See [`BodyStep::reach`].
    pub reach: f32,
    /// The colliders that may be within reach.
    pub obstacles: Vec<Obstacle>,
    /// Slots and forces, by ascending slot.
    pub forces: Vec<(usize, [f32; 3])>,
    /// Slots and targets, by ascending slot.
    pub pin_targets: Vec<(usize, [f32; 3])>,
}

impl Input {
    /// Replaces the contents, and keeps the memory. `origin` is the one before the `shift`.
    pub fn set(&mut self, step: BodyStep, origin: [f64; 3], shift: [f32; 3]) {
        /// Keeps the square of the frequency finite, however short the step.
        const HIGHEST_FREQUENCY: f32 = 1e12;

        let (origin, parameters) = (absolute(shift, origin), step.parameters());
        self.substeps = step.substeps;
        self.iterations = parameters.position_iterations();
        self.h = step.duration / self.substeps as f32;
        self.frequency = self.h.recip().min(HIGHEST_FREQUENCY);
        self.shift = shift;
        self.acceleration = step.acceleration();
        self.velocity_kept = (1.0 - parameters.linear_damping() * self.h).max(0.0);
        self.speed_limit = parameters.speed_limit();
        self.pressure = parameters.pressure();
        self.vertex_radius = parameters.vertex_radius();
        self.reach = step.reach();

        self.obstacles.clear();
        let obstacle = |collider| Obstacle::new(collider, parameters, origin);
        self.obstacles.extend(step.colliders().map(obstacle));

        let slot_of_vertex = &schedule(&step.body.shared).slot_of_vertex;
        let slot = |vertex: u32| slot_of_vertex[vertex as usize] as usize;
        self.forces.clear();
        self.forces.extend(step.vertex_forces().map(|(vertex, force)| (slot(vertex), force)));
        self.forces.sort_unstable_by_key(|&(slot, _)| slot);
        self.pin_targets.clear();
        let pin_target = |(vertex, target)| (slot(vertex), relative(target, origin));
        self.pin_targets.extend(step.pin_targets().map(pin_target));
        self.pin_targets.sort_unstable_by_key(|&(slot, _)| slot);
    }
}
