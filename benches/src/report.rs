//! The table and the JSON file.

use std::collections::BTreeMap;
use std::fs::File;

use anyhow::{Context, Result};
use pliant::CpuBackend;
use serde_json::{Value, json};

use crate::Options;
use crate::catalogue::HEADLINE;
use crate::measure::Measurement;

/// Speed counts only at equal quality: with at most this times the other engine's strain, or with
/// less than `NO_STRAIN`.
const STRAIN_RATIO_LIMIT: f64 = 1.25;
const NO_STRAIN: f64 = 0.001;

pub struct Report {
    file: Option<File>,
    rows: Vec<Value>,
    /// For each engine after the first, its time over the first's in each headline scene.
    ratios: BTreeMap<&'static str, Vec<f64>>,
}

impl Report {
    /// Opens the file now, so that a bad path does not cost a whole run.
    pub fn start(options: &Options) -> Result<Self> {
        let create = |path: &std::path::PathBuf| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let file = options.json.as_ref().map(create).transpose()?;
        println!("Pliant uses {} lanes.", CpuBackend::new().with_max_lanes(options.lanes).lanes());
        println!("Time ratio: this row over the first, in the same steps.");
        println!(
            "Strain ratio: the first row over this one. Speed counts up to {STRAIN_RATIO_LIMIT}.\n"
        );
        println!(
            "{:16} {:14} {:>7} {:>5} {:>10} {:>10} {:>11} {:>12}",
            "scene",
            "engine",
            "threads",
            "steps",
            "ms/step",
            "time ratio",
            "mean strain",
            "strain ratio"
        );
        Ok(Self { file, rows: Vec::new(), ratios: BTreeMap::new() })
    }

    pub fn add_scene(&mut self, scene: &str, measurements: &[Measurement]) {
        let Some(first) = measurements.first() else { return };
        for row in measurements {
            let (engine, threads, mean_strain) = (row.engine, row.threads, row.mean_strain());
            let (steps, common) = (row.steps(), row.steps().min(first.steps()));
            let ms_per_step = row.ms_per_step(steps);
            let ratio = row.ms_per_step(common) / first.ms_per_step(common);
            let counts = first.mean_strain() <= (STRAIN_RATIO_LIMIT * mean_strain).max(NO_STRAIN);
            let strain_ratio = if steps == first.steps() {
                format!(
                    "{:.2}{}",
                    first.mean_strain() / mean_strain,
                    if counts { "" } else { " WORSE" }
                )
            } else {
                "-".to_owned()
            };
            println!(
                "{scene:16} {engine:14} {threads:7} {steps:5} {ms_per_step:10.4} {ratio:10.2} {:10.3}% {strain_ratio:>12}",
                mean_strain * 100.0,
            );
            self.rows.push(json!({
                "scene": scene,
                "engine": engine,
                "threads": threads,
                "ms_per_step": ms_per_step,
                "mean_strain": mean_strain,
            }));
            if engine != first.engine
                && (counts || steps < first.steps())
                && HEADLINE.contains(&scene)
            {
                self.ratios.entry(engine).or_default().push(ratio);
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        for (engine, ratios) in self.ratios.iter().filter(|(_, all)| all.len() == HEADLINE.len()) {
            let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
            println!("\nGeometric mean of the first six scenes' time ratios, {engine}: {mean:.2}");
        }
        if let Some(file) = self.file {
            serde_json::to_writer_pretty(file, &self.rows).context("cannot write the JSON file")?;
        }
        Ok(())
    }
}
