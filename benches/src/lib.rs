//! The benchmark method: which scenes, how a step is timed, and how quality is judged.

mod catalogue;
mod engine;
mod measure;
mod options;
mod report;

pub use engine::{Engine, PliantCpu, Simulation};
pub use options::Options;

use anyhow::Result;

/// Measures the engines on the chosen scenes, and prints a table. Ratios are to the first engine.
pub fn run(options: &Options, engines: &[&dyn Engine]) -> Result<()> {
    let engines = options.choose_engines(engines)?;
    let mut report = report::Report::start(options)?;
    for name in catalogue::choose(&options.scene)? {
        let scene = catalogue::build(name)?;
        report.add_scene(name, &measure::measure(name, &scene, &engines, options)?);
    }
    report.finish()
}
