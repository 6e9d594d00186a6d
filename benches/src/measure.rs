//! Timing and judging one scene.

use std::io::IsTerminal;
use std::time::Instant;

use anyhow::{Context, Result};
use glam::Vec3;
use pliant::ConstraintKind;
use pliant_samples::Scene;

use crate::{Engine, Options, Simulation};

const STEPS: usize = 240;
/// Quality is judged over this many steps at the end of a run.
const JUDGED_STEPS: usize = 60;
/// A slow engine's run ends after this many ms, once it has enough steps to be judged.
const SLOW_RUN_BUDGET: f64 = 3_000.0;

/// One engine's runs of one scene.
pub struct Measurement {
    pub engine: &'static str,
    pub threads: usize,
    /// For each run, the time of each step in ms.
    runs: Vec<Vec<f64>>,
    pub mean_strain: f64,
}

impl Measurement {
    pub fn steps(&self) -> usize {
        self.runs[0].len()
    }

    /// The median time of the first `steps` steps, in the best run.
    pub fn ms_per_step(&self, steps: usize) -> f64 {
        self.runs.iter().map(|run| median(&run[..steps])).fold(f64::INFINITY, f64::min)
    }
}

/// The engines take turns, so that a change in the machine's speed falls on all of them.
pub fn measure(
    name: &str,
    scene: &Scene,
    engines: &[&dyn Engine],
    options: &Options,
) -> Result<Vec<Measurement>> {
    let mut measurements: Vec<Measurement> = Vec::new();
    for repeat in 0..options.repeats {
        for (index, &engine) in engines.iter().enumerate() {
            let task = format!("{name} on {}, run {}", engine.name(), repeat + 1);
            show_progress(&task);
            let mut simulation = engine.start(scene).context(task.clone())?;
            let Some(measurement) = measurements.get_mut(index) else {
                measurements.push(first_run(scene, engine, &mut *simulation).context(task)?);
                continue;
            };
            let run = (0..measurement.steps()).map(|_| timed_step(&mut *simulation));
            measurement.runs.push(run.collect::<Result<_>>().context(task)?);
        }
    }
    show_progress("");
    Ok(measurements)
}

/// Only the first run is judged, since doing that between steps disturbs the caches.
fn first_run(
    scene: &Scene,
    engine: &dyn Engine,
    simulation: &mut dyn Simulation,
) -> Result<Measurement> {
    let (mut times, mut strains) = (Vec::new(), Vec::new());
    for step in 0..STEPS {
        if engine.is_slow() && step >= JUDGED_STEPS && times.iter().sum::<f64>() > SLOW_RUN_BUDGET {
            break;
        }
        times.push(timed_step(simulation)?);
        if engine.is_slow() || step >= STEPS - JUDGED_STEPS {
            strains.push(mean_strain(scene, simulation));
        }
    }
    Ok(Measurement {
        engine: engine.name(),
        threads: engine.threads(),
        runs: vec![times],
        mean_strain: strains.iter().rev().take(JUDGED_STEPS).sum::<f64>() / JUDGED_STEPS as f64,
    })
}

fn timed_step(simulation: &mut dyn Simulation) -> Result<f64> {
    let start = Instant::now();
    simulation.step()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

/// The mean of `|length / rest length - 1|` over all edges.
fn mean_strain(scene: &Scene, simulation: &dyn Simulation) -> f64 {
    let (mut sum, mut count) = (0.0, 0);
    for (index, body) in scene.bodies.iter().enumerate() {
        let positions = simulation.positions(index);
        for edge in body.shared().constraints(ConstraintKind::Edge).iter() {
            let [a, b] = [0, 1].map(|end| Vec3::from(positions[edge.vertices()[end] as usize]));
            sum += f64::from((a.distance(b) / edge.rest_value() - 1.0).abs());
            count += 1;
        }
    }
    sum / f64::from(count)
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}

fn show_progress(task: &str) {
    if std::io::stderr().is_terminal() {
        eprint!("\r{task:60}\r");
    }
}
