//! Compares Pliant's own ways of running a scene.

use pliant_benches::{Options, PliantCpu};

fn main() -> anyhow::Result<()> {
    let options = Options::from_args();
    let threads = options.threads.into();
    let simd = PliantCpu { name: "pliant-cpu", threads, max_lanes: options.lanes };
    let scalar = PliantCpu { name: "pliant-scalar", threads: 1, max_lanes: 1 };
    pliant_benches::run(&options, &[&simd, &scalar])
}
