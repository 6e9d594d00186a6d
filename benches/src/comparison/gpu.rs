//! Pliant's GPU backend as an engine.

use anyhow::Result;
use pliant::GpuBackend;
use pliant_benches::{Engine, Options, PliantRun, Simulation};
use pliant_samples::Scene;

const NAME: &str = "pliant-gpu";

pub struct PliantGpu(GpuBackend);

impl PliantGpu {
    /// Says what it found. A missing adapter is an error only if the GPU was asked for by name.
    pub fn open(options: &Options) -> Result<Option<Self>> {
        let is_asked_for = options.engine.iter().any(|name| name == NAME);
        match GpuBackend::new() {
            Ok(backend) => {
                println!("{NAME} runs on {}.", backend.adapter());
                if backend.adapter().is_software() {
                    println!("The processor imitates that GPU: its times are not GPU performance.");
                }
                Ok(Some(Self(backend)))
            }
            Err(error) if is_asked_for => Err(error.into()),
            Err(error) => {
                println!("{NAME} is left out: {error}.");
                Ok(None)
            }
        }
    }
}

impl Engine for PliantGpu {
    fn name(&self) -> &'static str {
        NAME
    }

    fn threads(&self) -> usize {
        1
    }

    fn fewest_steps(&self) -> usize {
        crate::FEWEST_STEPS
    }

    fn adapter(&self) -> Option<(String, bool)> {
        Some((self.0.adapter().name().to_owned(), self.0.adapter().is_software()))
    }

    fn start(&self, scene: &Scene) -> Result<Box<dyn Simulation>> {
        Ok(Box::new(PliantRun::start(scene, self.0.sibling(), false, GpuBackend::step_time)?))
    }
}
