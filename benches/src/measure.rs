//! Timing and judging one scene.

use std::io::IsTerminal;
use std::time::Instant;

use anyhow::{Context, Result};
use glam::Vec3;
use pliant::ConstraintKind;
use pliant_samples::Scene;

use crate::{Engine, Options, Simulation};

const STEPS: usize = 240;
/// Enough that few steps, and never the median one, find the caches cold.
const STEPS_PER_TURN: usize = 20;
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
    /// After each judged step of the first run.
    strains: Vec<f64>,
}

impl Measurement {
    fn new(engine: &dyn Engine) -> Self {
        let (engine, threads) = (engine.name(), engine.threads());
        Self { engine, threads, runs: Vec::new(), strains: Vec::new() }
    }

    /// Only the first run is judged, since doing that between steps disturbs the caches.
    fn take_turn(
        &mut self,
        scene: &Scene,
        engine: &dyn Engine,
        simulation: &mut dyn Simulation,
    ) -> Result<()> {
        let (run, first_run_steps) = (self.runs.len() - 1, self.steps());
        let times = &mut self.runs[run];
        let is_over_budget = engine.is_slow() && times.iter().sum::<f64>() > SLOW_RUN_BUDGET;
        let has_ended = match run {
            0 => is_over_budget && times.len() >= JUDGED_STEPS,
            _ => times.len() == first_run_steps,
        };
        for _ in 0..if has_ended { 0 } else { STEPS_PER_TURN } {
            times.push(timed_step(simulation)?);
            if run == 0 && (engine.is_slow() || times.len() > STEPS - JUDGED_STEPS) {
                self.strains.push(mean_strain(scene, simulation));
            }
        }
        Ok(())
    }

    pub fn mean_strain(&self) -> f64 {
        self.strains.iter().rev().take(JUDGED_STEPS).sum::<f64>() / JUDGED_STEPS as f64
    }

    pub fn steps(&self) -> usize {
        self.runs[0].len()
    }

    /// The median time of the first `steps` steps, in the best run.
    pub fn ms_per_step(&self, steps: usize) -> f64 {
        self.runs.iter().map(|run| median(&run[..steps])).fold(f64::INFINITY, f64::min)
    }
}

/// The engines take short turns, so that a change in the machine's speed falls on all of them.
pub fn measure(
    name: &str,
    scene: &Scene,
    engines: &[&dyn Engine],
    options: &Options,
) -> Result<Vec<Measurement>> {
    let mut measurements: Vec<_> = engines.iter().map(|&engine| Measurement::new(engine)).collect();
    for repeat in 0..options.repeats {
        show_progress(&format!("{name}, run {}", repeat + 1));
        let task = |engine: &dyn Engine| format!("{name} on {}", engine.name());
        let start = |engine: &&dyn Engine| engine.start(scene).with_context(|| task(*engine));
        let mut simulations = engines.iter().map(start).collect::<Result<Vec<_>>>()?;
        measurements.iter_mut().for_each(|measurement| measurement.runs.push(Vec::new()));
        for _ in 0..STEPS / STEPS_PER_TURN {
            for (index, (&engine, simulation)) in engines.iter().zip(&mut simulations).enumerate() {
                let turn = measurements[index].take_turn(scene, engine, &mut **simulation);
                turn.with_context(|| task(engine))?;
            }
        }
    }
    show_progress("");
    Ok(measurements)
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
