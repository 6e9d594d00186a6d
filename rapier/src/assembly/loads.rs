//! The loads that soft bodies put on one assembly, and what the mirrors are given to bear them.

use super::graph::Graph;
use super::response::Response;
use crate::spatial::{Inertia, Spatial};

/// The part of a prediction's error that the next one makes up for. All of it would make loads ring.
const GAIN: f32 = 0.5;

/// What soft bodies do to one body.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    /// The impulse that is predicted for the next step.
    pub wrench: Spatial,
    /// The mirror's inertia along the body's axes, if it has borrowed any.
    pub inertia: Option<Inertia>,
    /// The mass that damps its ringing, in kg.
    pub damper: f32,
    /// For how long it has acted, in s.
    pub age: f32,
}

pub(super) struct Assembly {
    pub graph: Graph,
    /// Each body's load, and the response to them all.
    pub loads: Vec<Option<Load>>,
    pub predicted: Response,
    /// Whether Rapier's step has left the bodies at rest, as if the predicted loads had acted.
    pub was_resting: bool,
}

impl Assembly {
    /// The inertia of a body's mirror, along the world's axes.
    pub fn inertia(&self, index: usize) -> Inertia {
        let borrowed = self.loads[index].and_then(|load| load.inertia);
        borrowed
            .map_or(self.graph.inertias[index], |it| it.rotated(self.graph.states[index].rotation))
    }

    /// The change of velocity that a wrench gives a body's mirror.
    pub fn mirror_twist(&self, index: usize, wrench: Spatial) -> Spatial {
        self.inertia(index).twist(wrench, self.graph.mobilities[index].free_axes())
    }

    /// How fast a wrench makes a body's mirror move, in m/s.
    fn mirror_speed(&self, index: usize, wrench: Spatial) -> f32 {
        let Spatial { linear, angular } = self.mirror_twist(index, wrench);
        linear.length() + angular.length() * self.inertia(index).radius()
    }

    /// A body's load after a step with a `mean` wrench, of which the body could take `share`.
    pub fn next_load(&self, index: usize, mean: Spatial, share: f32) -> Load {
        /// How much faster than in the last step a prediction may move a mirror, in m/s. A blow is
        /// over by the next step, and predicting it would drive a light mirror deep into the soft body.
        const MAX_GROWTH: f32 = 1.0;

        let old = self.loads[index].unwrap_or_default();
        let wrench = old.wrench + (mean - old.wrench) * (GAIN * share);
        let allowed = self.mirror_speed(index, old.wrench) + MAX_GROWTH;
        let scale = (allowed / self.mirror_speed(index, wrench)).min(1.0);
        Load { wrench: wrench * scale, age: old.age + self.graph.dt, ..old }
    }

    /// Finds the response to the loads.
    pub fn predict(&mut self) {
        let wrenches = self.loads.iter().map(|load| load.map(|it| it.wrench));
        self.predicted = self.graph.respond(&Vec::from_iter(wrenches));
    }

    pub fn borrow_masses(&mut self) {
        /// A body with less of the largest load lends its mass, as one that only wears a cape should.
        const LIGHT: f32 = 0.02;
        /// A mirror that is too light makes its load ring. This share of the mass that it lacks damps that.
        const DAMPER_SHARE: f32 = 0.15;
        /// The damper does not keep momentum, so it spares a load for this long, in s.
        const IMPACT_TIME: f32 = 0.2;

        let size = |load: &Option<Load>| load.map_or(0.0, |load| load.wrench.linear.length());
        let largest = self.loads.iter().map(size).fold(0.0, f32::max);
        let loaded = Vec::from_iter(self.loads.iter().map(|load| size(load) > LIGHT * largest));
        for (index, load) in self.loads.iter_mut().enumerate() {
            let Some(load) = load else { continue };
            let found = loaded[index]
                .then(|| self.graph.borrow_mass(index, &loaded, &self.predicted.impulses));
            let found =
                found.flatten().map(|it| it.rotated(self.graph.states[index].rotation.conjugate()));
            // Any change of its mass would keep a mirror awake.
            if !load.inertia.zip(found).is_some_and(|(old, new)| old.is_near(&new)) {
                load.inertia = found;
            }
            load.damper = 0.0;
            if load.age > IMPACT_TIME {
                let borrowed =
                    load.inertia.map_or(0.0, |it| it.mass - self.graph.inertias[index].mass);
                let resisting = self.graph.resisting_mass(index, &loaded, &self.predicted.impulses);
                load.damper = DAMPER_SHARE * (resisting - borrowed).max(0.0);
            }
        }
    }

    /// The response to the step's wrenches, and the share of their unpredicted part that the bodies could take.
    pub fn respond(&self, wrenches: &[Option<Spatial>]) -> (Response, f32) {
        /// How much more work than on the mirrors the unpredicted impulses may do on the bodies.
        const MAX_OVERSHOOT: f32 = 1.2;
        /// The mass that makes a body follow its mirror, in multiples of the mirror's.
        const FOLLOWING: f32 = 10.0;

        let Self { graph, loads, predicted, .. } = self;
        let errors = Vec::from_iter(graph.bodies().filter_map(|index| {
            let error = wrenches[index]? - loads[index].map_or(Spatial::ZERO, |load| load.wrench);
            (graph.inertias[index].mass > 0.0)
                .then(|| (index, error, self.mirror_twist(index, error)))
        }));
        let guided = |mass: &dyn Fn(usize) -> f32| {
            let guides = errors
                .iter()
                .map(|&(index, _, twist)| (index, mass(index), predicted.kicks[index] + twist));
            graph.respond_guided(wrenches, &Vec::from_iter(guides))
        };
        let response = guided(&|index| loads[index].map_or(0.0, |load| load.damper));
        let on_mirrors: f32 = errors.iter().map(|&(_, error, twist)| error.dot(twist)).sum();
        let on_bodies: f32 = errors
            .iter()
            .map(|&(index, error, _)| error.dot(response.kicks[index] - predicted.kicks[index]))
            .sum();
        let has_borrowed = loads.iter().flatten().any(|load| load.inertia.is_some());
        if has_borrowed && on_bodies > MAX_OVERSHOOT * on_mirrors {
            // A contact has opened or a motor has given way, so a body is far lighter than its mirror was, and would be flung.
            return (guided(&|index| FOLLOWING * self.inertia(index).mass), on_mirrors / on_bodies);
        }
        (response, 1.0)
    }
}
