//! Timing and judging one scene.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::Vec3;
use pliant_samples::Scene;
use pliant_samples::benchmarks::rest_lengths;

use crate::progress::Progress;
use crate::{Engine, STEPS, Simulation};

/// Enough that few steps find the caches cold.
const STEPS_PER_TURN: usize = 20;
/// For an engine that must stay busy.
const WARM_UP: Duration = Duration::from_millis(500);
/// Quality is judged over this many steps at the end of a run.
const JUDGED_STEPS: usize = 60;
/// A run may end after this many ms, once it has its engine's fewest steps.
const RUN_BUDGET: f64 = 3_000.0;

/// One engine's runs of one scene.
pub struct Measurement<'a> {
    pub engine: &'a dyn Engine,
    /// A run that is over its budget ends after so many.
    fewest_steps: usize,
    runs: Vec<Run>,
    /// After each judged step of the first run.
    strains: Vec<f64>,
}

/// The time of each step, in ms.
#[derive(Default)]
struct Run {
    times: Vec<f64>,
    device_times: Vec<f64>,
}

impl Measurement<'_> {
    /// Only the first run is judged, since doing that between steps disturbs the caches.
    fn take_turn(&mut self, scene: &Scene, simulation: &mut dyn Simulation) -> Result<()> {
        let run = self.runs.len() - 1;
        let is_whole_run = self.engine.must_stay_busy();
        if is_whole_run && self.runs[run].times.is_empty() {
            warm_up(&mut *self.engine.start(scene)?)?;
        }
        for _ in 0..if is_whole_run { STEPS } else { STEPS_PER_TURN } {
            let length = if run == 0 { self.affordable_steps() } else { self.steps() };
            let Run { times, device_times } = &mut self.runs[run];
            if times.len() >= length {
                break;
            }
            times.push(timed_step(simulation)?);
            device_times.extend(simulation.device_time().map(|time| time.as_secs_f64() * 1e3));
            if run == 0 && self.steps() + JUDGED_STEPS > self.affordable_steps() {
                self.strains.push(mean_strain(scene, simulation));
            }
        }
        Ok(())
    }

    /// By the median so far, which a first step that compiles shaders does not sway.
    fn affordable_steps(&self) -> usize {
        let (times, fewest) = (&self.runs[0].times, self.fewest_steps);
        if times.is_empty() || fewest == STEPS {
            return STEPS;
        }
        ((RUN_BUDGET / median(times)) as usize).clamp(fewest, STEPS)
    }

    pub fn mean_strain(&self) -> f64 {
        mean(&self.strains[self.strains.len().saturating_sub(JUDGED_STEPS)..])
    }

    pub fn steps(&self) -> usize {
        self.runs[0].times.len()
    }

    /// The mean time of the first `steps` steps, in the best run.
    pub fn ms_per_step(&self, steps: usize) -> f64 {
        self.runs.iter().map(|run| mean(&run.times[..steps])).fold(f64::INFINITY, f64::min)
    }

    /// The longest step, each by its best run. That leaves out the machine's own pauses.
    pub fn worst_ms(&self) -> f64 {
        let best = |step| self.runs.iter().map(|run| run.times[step]).fold(f64::INFINITY, f64::min);
        (0..self.steps()).map(best).fold(0.0, f64::max)
    }

    pub fn device_ms_per_step(&self) -> Option<f64> {
        let timed = self.runs.iter().filter(|run| !run.device_times.is_empty());
        timed.map(|run| mean(&run.device_times)).reduce(f64::min)
    }
}

/// The engines take short turns, so that a change in the machine's speed falls on all of them.
pub fn measure<'a>(
    name: &str,
    scene: &Scene,
    engines: &[&'a dyn Engine],
    repeats: u8,
    mut progress: Progress,
) -> Result<Vec<Measurement<'a>>> {
    let engines: Vec<_> = engines.iter().copied().filter(|engine| engine.can_run(scene)).collect();
    // The first steps of a falling cloth say little of its heap, so a peer takes them all.
    let is_uneven = scene.bodies.iter().any(|body| body.parameters().self_collision().is_some());
    let measurement = |&engine: &&'a dyn Engine| {
        let fewest_steps = if is_uneven && engine.fewest_steps() >= JUDGED_STEPS {
            STEPS
        } else {
            engine.fewest_steps()
        };
        Measurement { engine, fewest_steps, runs: Vec::new(), strains: Vec::new() }
    };
    let mut measurements: Vec<_> = engines.iter().map(measurement).collect();
    for repeat in 1..=repeats {
        progress.begin(&format!("run {repeat} of {repeats}"));
        let task = |engine: &dyn Engine| format!("{name} on {}", engine.name());
        let start = |engine: &&dyn Engine| engine.start(scene).with_context(|| task(*engine));
        let mut simulations = engines.iter().map(start).collect::<Result<Vec<_>>>()?;
        measurements.iter_mut().for_each(|measurement| measurement.runs.push(Run::default()));
        for step in (0..STEPS).step_by(STEPS_PER_TURN) {
            for (measurement, simulation) in measurements.iter_mut().zip(&mut simulations) {
                let engine = measurement.engine;
                progress.detail(&format!("step {step}, {}", engine.name()));
                measurement.take_turn(scene, &mut **simulation).with_context(|| task(engine))?;
            }
        }
    }
    Ok(measurements)
}

fn timed_step(simulation: &mut dyn Simulation) -> Result<f64> {
    let start = Instant::now();
    simulation.step()?;
    Ok((start.elapsed() - simulation.spare_time()).as_secs_f64() * 1e3)
}

/// The first step may compile shaders, and so does not count.
fn warm_up(simulation: &mut dyn Simulation) -> Result<()> {
    simulation.step()?;
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        simulation.step()?;
    }
    Ok(())
}

/// The mean of `|length / rest length - 1|` over all edges, rods and sides of finite elements.
fn mean_strain(scene: &Scene, simulation: &dyn Simulation) -> f64 {
    let (mut sum, mut count) = (0.0, 0);
    for (index, body) in scene.bodies.iter().enumerate() {
        let positions = simulation.positions(index);
        for (ends, rest) in rest_lengths(body.shared_settings()) {
            let [a, b] = ends.map(|end| Vec3::from(positions[end]));
            sum += f64::from((a.distance(b) / rest - 1.0).abs());
            count += 1;
        }
    }
    sum / f64::from(count)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// There must be at least one value.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}
