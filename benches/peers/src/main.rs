//! Pliant, Jolt and Rapier on the same scenes, in one run.

mod jolt;
mod rapier;

use pliant_benches::{Options, PliantCpu};

fn main() -> anyhow::Result<()> {
    let options = Options::from_args();
    let Options { threads, lanes, .. } = options;
    println!("Jolt 5.6.0 is built with -O3, AVX2 and FMA. No engine has link-time optimisation.");
    let pliant = PliantCpu { name: "pliant-cpu", threads: threads.into(), max_lanes: lanes };
    pliant_benches::run(&options, &[&pliant, &jolt::Jolt { threads }, &rapier::Rapier])
}
