//! The command line.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::Engine;

/// Times soft-body engines on the same scenes, in one run.
#[derive(Parser, Debug)]
pub struct Options {
    /// Measure only this scene. May be repeated.
    #[arg(long, value_name = "NAME")]
    pub scene: Vec<String>,
    /// Measure only this engine. May be repeated.
    #[arg(long, value_name = "NAME")]
    pub engine: Vec<String>,
    /// Threads for each engine that can use them.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    pub threads: u8,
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
    /// Reads the command line, and exits with a message if it is wrong.
    pub fn from_args() -> Self {
        Self::parse()
    }

    pub(crate) fn choose_engines<'a>(&self, all: &[&'a dyn Engine]) -> Result<Vec<&'a dyn Engine>> {
        let names: Vec<_> = all.iter().map(|engine| engine.name()).collect();
        for name in &self.engine {
            ensure!(names.contains(&name.as_str()), "no engine `{name}`: try {}", names.join(", "));
        }
        let is_chosen = |name| self.engine.is_empty() || self.engine.iter().any(|n| n == name);
        Ok(all.iter().copied().filter(|engine| is_chosen(engine.name())).collect())
    }
}
