//! Pliant, Jolt and Rapier on the same scenes, in one run.

mod jolt;
mod rapier;

use pliant_benches::{Engine, Options, PliantCpu, STEPS, Workload};

fn main() -> anyhow::Result<()> {
    let options = Options::from_args();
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
    pliant_benches::run(&options, &engines, &Workload::benchmarks().collect::<Vec<_>>()).map(drop)
}
