//! Takes energy from dynamic colliders that bounce on rigid edges.
//!
//! What stretch those edges have left acts as a spring, and in short substeps that spring loses nothing.
//! A real net or rope gives back less force than it took, and so does this.

use crate::{Backend, World};

/// The force is higher by this share while the edges stretch, and lower while they relax. A bounce then
/// keeps `(1 - LOSS) / (1 + LOSS)` of its energy.
const LOSS: f64 = 0.3;

impl<B: Backend + ?Sized> World<B> {
    /// Call this once the strains are known, and before the colliders take over their outcomes.
    pub(super) fn apply_hysteresis(&mut self) {
        if self.report.results.rigids.is_empty() {
            return;
        }
        let mut outcomes = std::mem::take(&mut self.report.results.rigids);
        outcomes.sort_unstable_by_key(|(rigid, _)| *rigid);
        let duration = f64::from(self.duration);
        let islands = self.islands.iter().zip(&self.coupling.islands);
        for (members, island) in islands.filter(|(_, island)| !island.rigids.is_empty()) {
            // Something immovable must take up the momentum that the loads lose.
            let anchored = self.bodies.at_each(members).filter(|body| {
                body.is_stepping && self.is_anchored(body, |state| state.mass.is_none())
            });
            let sag_change = anchored.map(|body| body.plan.sag_change).fold(0.0, f32::max);
            let first = outcomes.partition_point(|(i, _)| (*i as usize) < island.rigids.start);
            let rest = outcomes[first..].iter_mut();
            for (rigid, outcome) in rest.take_while(|(i, _)| (*i as usize) < island.rigids.end) {
                let index = self.coupling.rigids[*rigid as usize].collider;
                let state = self.colliders.at(index);
                let state = state.filter(|state| state.collider.motion.supports.is_empty());
                let (Some(state), gained) = (state, outcome.gained[0].as_dvec3()) else { continue };
                let along = gained.normalize_or_zero();
                let end = state.trajectory.velocity[0]
                    + state.trajectory.acceleration[0] * duration
                    + gained;
                let (moved, speed) = (outcome.moved.as_dvec3().dot(along), end.dot(along));
                if moved * speed > 0.0 {
                    // A load that is hoisted, or runs over a pulley, moves with no change of strain.
                    let elastic = (f64::from(sag_change) / moved.abs()).min(1.0);
                    let max = speed.abs().min(moved.abs() / duration);
                    let loss = (LOSS * elastic * gained.length()).min(max);
                    let mut change = along * -loss.copysign(speed);
                    if self.attached_pairs.at(false, index).next().is_none() {
                        // Friction tilts the force on a load that is dragged, which must not be lifted by it.
                        let up = state.trajectory.acceleration[0].normalize_or_zero();
                        let (vertical, stop) = (change.dot(up), -end.dot(up));
                        change += up * (vertical.clamp(stop.min(0.0), stop.max(0.0)) - vertical);
                    }
                    outcome.gained[0] += change.as_vec3();
                }
            }
        }
        self.report.results.rigids = outcomes;
    }
}
