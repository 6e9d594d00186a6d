//! Pliant, Jolt and Rapier on the same scenes, in one run.

mod jolt;
mod rapier;

use pliant_benches::{Engine, Options, PliantCpu, STEPS, Workload};

fn main() -> anyhow::Result<()> {
    let options = Options::from_args();
    let (threads, max_lanes) = (options.threads.unwrap_or(1), options.lanes);
    println!("Jolt 5.6.0 is built with -O3, AVX2 and FMA. No engine has link-time optimisation.");
    let pliant =
        PliantCpu { name: "pliant-cpu", threads: threads.into(), max_lanes, fewest_steps: STEPS };
    let engines: [&dyn Engine; 3] = [&pliant, &jolt::Jolt { threads }, &rapier::Rapier];
    pliant_benches::run(&options, &engines, &Workload::benchmarks().collect::<Vec<_>>()).map(drop)
}
