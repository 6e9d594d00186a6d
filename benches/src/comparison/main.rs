//! Compares Pliant's own ways of running a scene: SIMD, SIMD with threads, scalar and GPU.

mod gpu;
mod plot;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use pliant_benches::{Engine, Options, PliantCpu, Workload};
use pliant_samples::benchmarks::read_mesh;
use pliant_samples::scenes::{cloth_large, level};

use gpu::PliantGpu;

/// `cloth_large` with this many vertices a side.
const CLOTHS: [(&str, u32); 4] =
    [("cloth_1k", 32), ("cloth_10k", 100), ("cloth_100k", 316), ("cloth_1m", 1_000)];

/// A level, with each side of its triangles cut into this many pieces.
const LEVELS: [(&str, u32); 4] =
    [("level", 1), ("level_9x", 3), ("level_16x", 4), ("level_100x", 10)];

/// Whole runs of the largest cloth would take many minutes.
const FEWEST_STEPS: usize = 5;

const FOLDER: &str = "target";

/// Times Pliant's backends on the same scenes, in one run.
#[derive(Parser)]
#[command(mut_arg("json", |json| json.help("Where the rows go [default: target/backends.json]")))]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Where the plot goes, as SVG [default: target/backends.svg]
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Arguments { mut options, plot } = Arguments::parse();
    let (json, plot) = (or_default(options.json, "json")?, or_default(plot, "svg")?);
    options.json = Some(json.clone());
    // A bad path should not cost a whole run.
    let opened = std::fs::File::options().append(true).create(true).open(&plot);
    opened.with_context(|| format!("cannot write {}", plot.display()))?;

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = options.threads.map_or(cores, usize::from);
    let cpu = |name, threads, max_lanes| PliantCpu {
        name,
        threads,
        max_lanes,
        fewest_steps: FEWEST_STEPS,
        has_face_contacts: name == "pliant-cpu-default",
    };
    let cpus = [
        Some(cpu("pliant-cpu", 1, options.lanes)),
        (threads > 1).then(|| cpu("pliant-cpu", threads, options.lanes)),
        Some(cpu("pliant-cpu-default", 1, options.lanes)),
        Some(cpu("pliant-scalar", 1, 1)),
    ];
    let gpus = PliantGpu::open(&options)?;
    let mut engines: Vec<_> = cpus.iter().flatten().map(|cpu| cpu as &dyn Engine).collect();
    engines.extend(gpus.iter().map(|gpu| gpu as &dyn Engine));

    let cloths = CLOTHS.map(|(name, side)| Workload {
        name,
        is_default: true,
        build: Box::new(move || Ok(cloth_large::variant(side, 1.0)?)),
    });
    let levels = LEVELS.map(|(name, cuts)| Workload {
        name,
        is_default: false,
        build: Box::new(move || {
            Ok(level::subdivided(level::on_mesh(read_mesh("nav_test.obj")?)?, cuts))
        }),
    });
    let scenes: Vec<_> = Workload::benchmarks().chain(cloths).chain(levels).collect();
    let rows = pliant_benches::run(&options, &engines, &scenes)?;
    let is_cloth = |scene: &str| CLOTHS.iter().any(|&(name, _)| name == scene);
    plot::save(&rows, is_cloth, &plot)
        .with_context(|| format!("cannot write {}", plot.display()))?;
    println!("Saved {} and {}", json.display(), plot.display());
    Ok(())
}

fn or_default(path: Option<PathBuf>, extension: &str) -> Result<PathBuf> {
    if path.is_none() {
        std::fs::create_dir_all(FOLDER)
            .with_context(|| format!("cannot make the folder {FOLDER}"))?;
    }
    Ok(path.unwrap_or_else(|| Path::new(FOLDER).join("backends").with_extension(extension)))
}
