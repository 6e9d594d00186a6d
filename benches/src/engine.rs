//! What the method needs of an engine, and Pliant as one.

use anyhow::Result;
use pliant::{CpuBackend, SoftBodyId, World};
use pliant_samples::{Scene, TIME_STEP};

/// Something that can run a [`Scene`].
pub trait Engine {
    /// The name in the table and the JSON file.
    fn name(&self) -> &'static str;

    /// How many threads it runs on.
    fn threads(&self) -> usize;

    /// Whether its runs may be cut short, because whole ones would take minutes.
    fn is_slow(&self) -> bool {
        false
    }

    /// Sets the scene up. This is not timed.
    fn start(&self, scene: &Scene) -> Result<Box<dyn Simulation>>;
}

/// A running scene.
pub trait Simulation {
    /// Takes one step, after which every position must be readable. This is what is timed.
    fn step(&mut self) -> Result<()>;

    /// The positions of the scene's body number `body`, in the order they were built.
    fn positions(&self, body: usize) -> Vec<[f32; 3]>;
}

/// Pliant's CPU backend.
pub struct PliantCpu {
    /// The name in the table.
    pub name: &'static str,
    /// See [`CpuBackend::with_threads`].
    pub threads: usize,
    /// See [`CpuBackend::with_max_lanes`].
    pub max_lanes: usize,
}

impl Engine for PliantCpu {
    fn name(&self) -> &'static str {
        self.name
    }

    fn threads(&self) -> usize {
        self.threads
    }

    fn start(&self, scene: &Scene) -> Result<Box<dyn Simulation>> {
        let backend = CpuBackend::with_threads(self.threads).with_max_lanes(self.max_lanes);
        let world = scene.start(backend)?;
        let bodies = world.soft_bodies().map(|body| Ok((body, world.positions(body)?)));
        Ok(Box::new(PliantRun { bodies: bodies.collect::<Result<_>>()?, world }))
    }
}

struct PliantRun {
    world: World<CpuBackend>,
    bodies: Vec<(SoftBodyId, Vec<[f32; 3]>)>,
}

impl Simulation for PliantRun {
    fn step(&mut self) -> Result<()> {
        self.world.step(TIME_STEP)?;
        for (body, positions) in &mut self.bodies {
            self.world.read_positions(*body, positions)?;
        }
        Ok(())
    }

    fn positions(&self, body: usize) -> Vec<[f32; 3]> {
        self.bodies[body].1.clone()
    }
}
