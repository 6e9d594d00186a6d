//! What the method needs of an engine, and Pliant as one.

use std::time::Duration;

use anyhow::Result;
use pliant::{Backend, CpuBackend, SoftBodyCreationSettings, SoftBodyId, World};
use pliant_samples::scenes::runners;
use pliant_samples::{Scene, TIME_STEP};

/// In a whole run.
pub const STEPS: usize = 240;

/// Something that can run a [`Scene`].
pub trait Engine {
    /// The name in the table and the JSON file.
    fn name(&self) -> &'static str;

    /// How many threads it runs on.
    fn threads(&self) -> usize;

    /// How far a run that takes seconds may be cut short.
    fn fewest_steps(&self) -> usize {
        STEPS
    }

    /// Whether it has all that the scene needs. Otherwise it gets no row.
    fn can_run(&self, _scene: &Scene) -> bool {
        true
    }

    /// The name of its GPU, and whether the processor imitates that.
    fn adapter(&self) -> Option<(String, bool)> {
        None
    }

    /// Whether it needs a run in one piece, after a warm-up. A GPU that idles while others have their turns
    /// lowers its clock.
    fn must_stay_busy(&self) -> bool {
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

    /// How long a GPU computed in the last step, by its own clock.
    fn device_time(&self) -> Option<Duration> {
        None
    }

    /// How much of the last step the caller could have spent on other work. That is not counted.
    fn spare_time(&self) -> Duration {
        Duration::ZERO
    }
}

/// Pliant's CPU backend.
pub struct PliantCpu {
    /// The name in the table.
    pub name: &'static str,
    /// See [`CpuBackend::with_threads`].
    pub threads: usize,
    /// See [`CpuBackend::with_max_lanes`].
    pub max_lanes: usize,
    /// See [`Engine::fewest_steps`].
    pub fewest_steps: usize,
    /// Whether bodies keep their default contacts, and not only those of vertices, as Jolt's do.
    pub has_face_contacts: bool,
}

impl Engine for PliantCpu {
    fn name(&self) -> &'static str {
        self.name
    }

    fn threads(&self) -> usize {
        self.threads
    }

    fn fewest_steps(&self) -> usize {
        self.fewest_steps
    }

    fn start(&self, scene: &Scene) -> Result<Box<dyn Simulation>> {
        let backend = CpuBackend::with_threads(self.threads).with_max_lanes(self.max_lanes);
        Ok(Box::new(PliantRun::start(scene, backend, self.has_face_contacts)?))
    }
}

/// Whether a body is posed by [`runners::joints`].
pub fn is_skinned(body: &SoftBodyCreationSettings) -> bool {
    !body.shared_settings().skinned_vertices().is_empty()
}

/// A scene on any of Pliant's backends.
pub struct PliantRun<B: Backend> {
    /// The running world.
    pub world: World<B>,
    bodies: Vec<(SoftBodyId, Vec<[f32; 3]>)>,
    /// Each skinned body, and where it began.
    capes: Vec<(SoftBodyId, [f32; 3])>,
    steps: u32,
}

impl<B: Backend> PliantRun<B> {
    /// Sets the scene up on `backend`, with sleeping off.
    pub fn start(scene: &Scene, backend: B, has_face_contacts: bool) -> Result<Self> {
        let bodies = scene.bodies.iter().cloned();
        let bodies = bodies
            .map(|body| body.with_face_contacts(has_face_contacts).with_allow_sleeping(false));
        let world = Scene { bodies: bodies.collect(), ..scene.clone() }.start(backend)?;
        let bodies = world.soft_bodies().map(|body| Ok((body, world.positions(body)?)));
        let capes = world.soft_bodies().zip(&scene.bodies).filter(|(_, body)| is_skinned(body));
        let capes = capes.map(|(id, body)| (id, body.position())).collect();
        let mut run = Self { bodies: bodies.collect::<Result<_>>()?, world, capes, steps: 0 };
        run.pose()?;
        Ok(run)
    }

    fn pose(&mut self) -> Result<()> {
        for &(cape, start) in &self.capes {
            self.world.set_joints(cape, &runners::joints(start, self.steps as f32 * TIME_STEP))?;
        }
        Ok(())
    }

    /// Starts a step, and asks for all vertices.
    pub fn submit(&mut self) -> Result<()> {
        self.steps += 1;
        self.pose()?;
        self.world.submit_step(TIME_STEP)?;
        Ok(self.world.request_vertices(self.bodies.iter().map(|&(body, _)| body))?)
    }

    /// Waits for that step, and reads every position.
    pub fn collect(&mut self) -> Result<()> {
        self.world.finish_step()?;
        for (body, positions) in &mut self.bodies {
            self.world.read_positions(*body, positions)?;
        }
        Ok(())
    }
}

impl<B: Backend> Simulation for PliantRun<B> {
    fn step(&mut self) -> Result<()> {
        self.submit()?;
        self.collect()
    }

    fn positions(&self, body: usize) -> Vec<[f32; 3]> {
        self.world.positions(self.bodies[body].0).expect("its step succeeded")
    }
}
