//! The table and the JSON file.

use std::path::PathBuf;

use anyhow::{Context, Result};
use pliant::CpuBackend;
use pliant_samples::benchmarks;
use serde_json::{Value, json};

use crate::row::STRAIN_RATIO_LIMIT;
use crate::{Options, Row};

pub struct Report {
    file: Option<PathBuf>,
    rows: Vec<Row>,
}

impl Report {
    /// Writes the file now, so that a bad path does not cost a whole run.
    pub fn start(options: &Options) -> Result<Self> {
        let report = Self { file: options.json.clone(), rows: Vec::new() };
        report.save()?;
        println!("Pliant uses {} lanes.", CpuBackend::new().with_max_lanes(options.lanes).lanes());
        println!("Time ratio: this row over the first, in the same steps.");
        println!(
            "Strain ratio: the first row over this one. Speed counts up to {STRAIN_RATIO_LIMIT}.\n"
        );
        let heads =
            ["steps", "ms/step", "worst", "on device", "time ratio", "mean strain", "strain ratio"];
        print_line("scene", "engine", heads.map(str::to_owned));
        Ok(report)
    }

    /// The file follows each scene, so a run that is stopped leaves what it has measured.
    pub fn add(&mut self, rows: impl Iterator<Item = Row>) -> Result<()> {
        for row in rows {
            let verdict = if row.first_is_worse { " WORSE" } else { "" };
            let figures = [
                row.steps.to_string(),
                format!("{:.4}", row.ms_per_step),
                format!("{:.3}", row.worst_ms),
                row.device_ms_per_step.map_or("-".into(), |ms| format!("{ms:.4}")),
                format!("{:.2}", row.time_ratio),
                format!("{:.3}%", row.mean_strain * 100.0),
                row.strain_ratio.map_or("-".into(), |ratio| format!("{ratio:.2}{verdict}")),
            ];
            print_line(row.scene, &row.label(), figures);
            self.rows.push(row);
        }
        self.save()
    }

    pub fn finish(self) -> Vec<Row> {
        let headline = benchmarks::ALL.iter().filter(|scene| scene.is_headline);
        let headline: Vec<_> = headline.map(|scene| scene.name).collect();
        let first_scene = self.rows.iter().take_while(|row| row.scene == self.rows[0].scene);
        for label in first_scene.skip(1).map(Row::label) {
            let counts = |row: &&Row| {
                row.label() == label && headline.contains(&row.scene) && !row.first_is_worse
            };
            let ratios: Vec<_> =
                self.rows.iter().filter(counts).map(|row| row.time_ratio).collect();
            if ratios.len() == headline.len() {
                let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
                println!("Geometric mean of the headline scenes' time ratios, {label}: {mean:.2}");
            }
        }
        self.rows
    }

    fn save(&self) -> Result<()> {
        let Some(path) = &self.file else { return Ok(()) };
        let text = serde_json::to_string_pretty(&self.rows.iter().map(to_json).collect::<Value>())?;
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    }
}

fn print_line(
    scene: &str,
    engine: &str,
    [steps, ms, worst, device, time, strain, ratio]: [String; 7],
) {
    println!(
        "{scene:15} {engine:32} {steps:>5} {ms:>10} {worst:>9} {device:>10} {time:>10} {strain:>11} {ratio:>12}"
    );
}

fn to_json(row: &Row) -> Value {
    let mut value = json!({
        "scene": row.scene,
        "engine": row.engine,
        "threads": row.threads,
        "ms_per_step": row.ms_per_step,
        "worst_ms": row.worst_ms,
        "mean_strain": row.mean_strain,
    });
    if let Some((name, is_software)) = &row.adapter {
        value["adapter"] = json!(name);
        value["is_software"] = json!(is_software);
        value["device_ms_per_step"] = json!(row.device_ms_per_step);
    }
    value
}
