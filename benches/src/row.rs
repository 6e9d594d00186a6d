//! The figures of one engine on one scene.

use pliant_samples::Scene;

use crate::measure::Measurement;

/// Speed counts only at equal quality: with at most this times the other engine's strain, or with
/// less than `NO_STRAIN`.
pub(crate) const STRAIN_RATIO_LIMIT: f64 = 1.25;
const NO_STRAIN: f64 = 0.001;

/// A row of the table.
#[derive(Clone, Debug)]
pub struct Row {
    /// The scene's name.
    pub scene: &'static str,
    /// In all of the scene's bodies.
    pub vertices: usize,
    /// See [`Engine::name`](crate::Engine::name).
    pub engine: &'static str,
    /// See [`Engine::threads`](crate::Engine::threads).
    pub threads: usize,
    /// See [`Engine::adapter`](crate::Engine::adapter).
    pub adapter: Option<(String, bool)>,
    /// How many steps were timed in each run.
    pub steps: usize,
    /// The mean, by the caller's clock.
    pub ms_per_step: f64,
    /// The longest step.
    pub worst_ms: f64,
    /// By a GPU's own clock, for its computing alone.
    pub device_ms_per_step: Option<f64>,
    /// Over the first engine's time, in the steps that both took.
    pub time_ratio: f64,
    /// Of all edges, at the end of a run.
    pub mean_strain: f64,
    /// The first engine's strain over this one's, if they took the same steps.
    pub strain_ratio: Option<f64>,
    /// Whether the first engine stretches so much more that its speed does not count.
    pub first_is_worse: bool,
}

impl Row {
    pub(crate) fn new(
        name: &'static str,
        scene: &Scene,
        measured: &Measurement,
        first: &Measurement,
    ) -> Self {
        let (steps, mean_strain) = (measured.steps(), measured.mean_strain());
        let (common, is_comparable) = (steps.min(first.steps()), steps == first.steps());
        let allowed = (STRAIN_RATIO_LIMIT * mean_strain).max(NO_STRAIN);
        Self {
            scene: name,
            vertices: scene.bodies.iter().map(|body| body.shared_settings().vertices().len()).sum(),
            engine: measured.engine.name(),
            threads: measured.engine.threads(),
            adapter: measured.engine.adapter(),
            steps,
            ms_per_step: measured.ms_per_step(steps),
            worst_ms: measured.worst_ms(),
            device_ms_per_step: measured.device_ms_per_step(),
            time_ratio: measured.ms_per_step(common) / first.ms_per_step(common),
            mean_strain,
            strain_ratio: is_comparable.then(|| first.mean_strain() / mean_strain),
            first_is_worse: is_comparable && first.mean_strain() > allowed,
        }
    }

    /// Whether the processor imitated a GPU, so that the time says nothing of a real one.
    pub fn is_software_gpu(&self) -> bool {
        self.adapter.as_ref().is_some_and(|&(_, is_software)| is_software)
    }

    /// Tells its engine from all others of a run.
    pub fn label(&self) -> String {
        match self.threads {
            _ if self.is_software_gpu() => format!("{} (software)", self.engine),
            0 | 1 => self.engine.to_owned(),
            threads => format!("{} ({threads} threads)", self.engine),
        }
    }
}
