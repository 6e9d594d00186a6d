//! The command line.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::{Engine, Workload};

/// Times soft-body engines on the same scenes, in one run.
#[derive(Parser, Debug)]
pub struct Options {
    /// Measure only this scene. May be repeated.
    #[arg(long, value_name = "NAME")]
    pub scene: Vec<String>,
    /// Measure only this engine. May be repeated.
    #[arg(long, value_name = "NAME")]
    pub engine: Vec<String>,
    /// Threads for each engine that can use them. The default is 1 beside the peers, and one for
    /// each core in the backend comparison.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub threads: Option<u8>,
    /// The most SIMD lanes for Pliant: 16 is AVX-512, 8 is AVX2, 4 is SSE2 or NEON.
    #[arg(long, value_name = "N", default_value_t = 16)]
    pub lanes: usize,
    /// Runs of each scene, of which the best counts.
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    pub repeats: u8,
    /// Also write the rows to this file.
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}

impl Options {
    pub(crate) fn choose_engines<'a>(&self, all: &[&'a dyn Engine]) -> Result<Vec<&'a dyn Engine>> {
        check_names("engine", &self.engine, all.iter().map(|engine| engine.name()).collect())?;
        let is_chosen = |name| self.engine.is_empty() || self.engine.iter().any(|n| n == name);
        Ok(all.iter().copied().filter(|engine| is_chosen(engine.name())).collect())
    }

    /// Those that were asked for, or else the default ones.
    pub fn choose_scenes<'a>(&self, all: &'a [Workload]) -> Result<Vec<&'a Workload>> {
        check_names("scene", &self.scene, all.iter().map(|scene| scene.name).collect())?;
        let is_chosen = |scene: &&Workload| match self.scene.as_slice() {
            [] => scene.is_default,
            asked => asked.iter().any(|name| name == scene.name),
        };
        Ok(all.iter().filter(is_chosen).collect())
    }
}

fn check_names(what: &str, asked: &[String], mut known: Vec<&str>) -> Result<()> {
    known.dedup();
    for name in asked {
        ensure!(known.contains(&name.as_str()), "no {what} `{name}`: try {}", known.join(", "));
    }
    Ok(())
}
