//! Pliant, Jolt and Rapier on the same scenes, in one run.

mod costs;
mod jolt;
mod plot;
mod rapier;

use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;
use pliant_benches::{Engine, Options, PliantCpu, STEPS, Workload};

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
    let engines: [&dyn Engine; 4] =
        [&like_jolt, &default, &jolt::Jolt { threads }, &rapier::Rapier];
    let rows = pliant_benches::run(&options, &engines, &Vec::from_iter(Workload::benchmarks()))?;
    let Some(path) = plot else { return Ok(()) };
    plot::save(&rows, &path).with_context(|| format!("cannot write {}", path.display()))
}
