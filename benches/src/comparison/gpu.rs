//! Pliant's GPU backend as an engine, once for each way to use it.

use std::time::{Duration, Instant};

use anyhow::Result;
use pliant::{Error, GpuBackend, World};
use pliant_benches::{Engine, Options, PliantRun, Simulation};
use pliant_samples::{Scene, TIME_STEP};

pub const NAME: &str = "pliant-gpu";

/// What the caller does in a step.
#[derive(Clone, Copy)]
enum Usage {
    /// It waits, and reads every position.
    ReadBack,
    /// It waits and reads nothing, as one that draws from a vertex buffer does.
    Resident,
    /// It reads every position, and has other work to do while the device is busy.
    Overlapped,
}

pub struct PliantGpu {
    backend: GpuBackend,
    usage: Usage,
}

impl PliantGpu {
    /// Says what it found. A missing adapter is an error only if the GPU was asked for by name.
    pub fn open(options: &Options) -> Result<Vec<Self>> {
        let is_asked_for = options.engine.iter().any(|name| name.starts_with(NAME));
        match GpuBackend::new() {
            Ok(backend) => {
                println!("{NAME} runs on {}.", backend.adapter());
                if backend.adapter().is_software() {
                    println!("The processor imitates that GPU: its times are not GPU performance.");
                }
                let usages = [Usage::ReadBack, Usage::Resident, Usage::Overlapped];
                Ok(usages.map(|usage| Self { backend: backend.sibling(), usage }).into())
            }
            Err(error) if is_asked_for => Err(error.into()),
            Err(error) => {
                println!("{NAME} is left out: {error}.");
                Ok(Vec::new())
            }
        }
    }
}

impl Engine for PliantGpu {
    fn name(&self) -> &'static str {
        match self.usage {
            Usage::ReadBack => NAME,
            Usage::Resident => "pliant-gpu-resident",
            Usage::Overlapped => "pliant-gpu-overlapped",
        }
    }

    fn threads(&self) -> usize {
        1
    }

    fn fewest_steps(&self) -> usize {
        crate::FEWEST_STEPS
    }

    fn adapter(&self) -> Option<(String, bool)> {
        Some((self.backend.adapter().name().to_owned(), self.backend.adapter().is_software()))
    }

    fn must_stay_busy(&self) -> bool {
        !self.backend.adapter().is_software()
    }

    fn start(&self, scene: &Scene) -> Result<Box<dyn Simulation>> {
        let run = PliantRun::start(scene, self.backend.sibling(), false)?;
        Ok(Box::new(GpuRun { run, usage: self.usage, spare_time: Duration::ZERO }))
    }
}

struct GpuRun {
    run: PliantRun<GpuBackend>,
    usage: Usage,
    spare_time: Duration,
}

impl GpuRun {
    /// Only the poll that succeeds is the caller's work.
    fn idle_until(
        &mut self,
        poll: fn(&mut World<GpuBackend>) -> Result<bool, Error>,
    ) -> Result<()> {
        let (start, mut spare_time) = (Instant::now(), Duration::ZERO);
        while !poll(&mut self.run.world)? {
            spare_time = start.elapsed();
        }
        self.spare_time += spare_time;
        Ok(())
    }
}

impl Simulation for GpuRun {
    fn step(&mut self) -> Result<()> {
        match self.usage {
            Usage::ReadBack => self.run.step(),
            Usage::Resident => Ok(self.run.world.step(TIME_STEP)?),
            Usage::Overlapped => {
                self.spare_time = Duration::ZERO;
                self.run.submit()?;
                self.idle_until(World::poll_step)?;
                self.idle_until(|world| world.poll_vertices())?;
                self.run.collect()
            }
        }
    }

    fn positions(&self, body: usize) -> Vec<[f32; 3]> {
        self.run.positions(body)
    }

    fn device_time(&self) -> Option<Duration> {
        self.run.world.backend().step_time()
    }

    fn spare_time(&self) -> Duration {
        self.spare_time
    }
}
