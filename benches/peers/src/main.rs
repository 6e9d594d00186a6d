//! Pliant, Jolt and Rapier on the same scenes, in one run.

mod costs;
mod jolt;
mod plot;
mod rapier;

use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;
use pliant_benches::{Engine, Options, PliantCpu, STEPS, Workload};
use pliant_samples::scenes::cloth_large;

/// Times Pliant, Jolt and Rapier on the same scenes, in one run.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Also plot the ratios to Jolt, as SVG.
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Measure the time to build a body, and memory, in place of steps.
    #[arg(long)]
    costs: bool,
}

fn main() -> anyhow::Result<()> {
    let Arguments { options, plot, costs } = Arguments::parse();
    if costs {
        return costs::print();
    }
    let (threads, max_lanes) = (options.threads.unwrap_or(1), options.lanes);
    println!("Jolt 5.6.0 is built with -O3, AVX2 and FMA. No engine has link-time optimisation.");
    let pliant = |name, has_face_contacts| PliantCpu {
        name,
        threads: threads.into(),
        max_lanes,
        fewest_steps: STEPS,
        has_face_contacts,
    };
    let (like_jolt, default) = (pliant("pliant-cpu", false), pliant("pliant-cpu-default", true));
    let (alone, jolt) =
        (PliantCpu { threads: 1, ..pliant("pliant-cpu", false) }, jolt::Jolt { threads });
    let mut engines: Vec<&dyn Engine> = vec![&like_jolt, &default, &jolt, &rapier::Rapier];
    if threads > 1 {
        engines.insert(1, &alone);
    }
    let huge = Workload {
        name: "cloth_1m",
        is_default: false,
        build: Box::new(|| Ok(cloth_large::variant(1_000, 1.0)?)),
    };
    let scenes = Vec::from_iter(Workload::benchmarks().chain([huge]));
    let rows = pliant_benches::run(&options, &engines, &scenes)?;
    let Some(path) = plot else { return Ok(()) };
    plot::save(&rows, &path).with_context(|| format!("cannot write {}", path.display()))
}
