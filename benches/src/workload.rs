//! A scene to measure, built only when its turn comes.

use anyhow::Result;
use pliant::Error;
use pliant_samples::scenes::{cloth_large, crowd, everyday, jolt, runners};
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
    /// The benchmark scenes, and the variants that run only by name.
    pub fn benchmarks() -> impl Iterator<Item = Self> {
        let variant = |name, build: fn() -> Result<Scene, Error>| Self {
            name,
            is_default: false,
            build: Box::new(move || Ok(build()?)),
        };
        let usual = |name, build| Self { is_default: true, ..variant(name, build) };
        let variants = [
            usual("table", everyday::table),
            usual("hull", everyday::hull),
            usual("statue", || everyday::statue(1)),
            usual("terrain", || everyday::terrain(1)),
            usual("rubble", everyday::rubble),
            usual("limbs", everyday::limbs),
            usual("balls", everyday::balls),
            usual("runners", runners::scene),
            usual("two_corners", jolt::two_corners),
            variant("statue_16x", || everyday::statue(4)),
            variant("terrain_16x", || everyday::terrain(4)),
            variant("cloth_shuffled", cloth_large::shuffled),
            variant("crowd_mixed", crowd::mixed),
            variant("crowd_10x", || crowd::of_size(5_120)),
        ];
        let all = benchmarks::ALL.iter().map(|scene| Self {
            name: scene.name,
            is_default: scene.is_available(),
            build: Box::new(|| scene.build()),
        });
        all.chain(variants)
    }
}
