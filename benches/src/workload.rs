//! A scene to measure, built only when its turn comes.

use anyhow::Result;
use pliant_samples::{Scene, benchmarks};

/// A named scene.
pub struct Workload {
    /// As in the table, and after `--scene`.
    pub name: &'static str,
    /// Whether it runs without being asked for by name.
    pub is_default: bool,
    /// Builds it.
    pub build: Box<dyn Fn() -> Result<Scene>>,
}

impl Workload {
    /// The benchmark scenes.
    pub fn benchmarks() -> impl Iterator<Item = Self> {
        benchmarks::ALL.iter().map(|scene| Self {
            name: scene.name,
            is_default: scene.is_available(),
            build: Box::new(|| scene.build()),
        })
    }
}
