//! The benchmark method: which scenes, how a step is timed, and how quality is judged.

pub mod best_run;
mod engine;
mod measure;
mod options;
mod progress;
mod report;
mod row;
mod workload;

pub use engine::{Engine, PliantCpu, PliantRun, STEPS, Simulation, is_skinned};
pub use measure::median;
pub use options::Options;
pub use row::Row;
pub use workload::Workload;

use anyhow::Result;

use progress::Progress;

/// Measures the chosen engines on the chosen scenes, and prints a table. Ratios are to the first
/// engine.
pub fn run(options: &Options, engines: &[&dyn Engine], scenes: &[Workload]) -> Result<Vec<Row>> {
    let (engines, scenes) = (options.choose_engines(engines)?, options.choose_scenes(scenes)?);
    let mut report = report::Report::start(options)?;
    for (number, Workload { name, build, .. }) in (1..).zip(&scenes) {
        let mut progress = Progress::new(name, number, scenes.len());
        progress.begin("building");
        let scene = build()?;
        let measurements = measure::measure(name, &scene, &engines, options.repeats, progress)?;
        let row = |measurement| Row::new(name, &scene, measurement, &measurements[0]);
        report.add(measurements.iter().map(row))?;
    }
    Ok(report.finish())
}
