//! A running scene, and the clock on its steps.

use std::rc::Rc;
use std::time::{Duration, Instant};

use pliant::{Backend, EmbeddedMesh, Error, World};

use super::{Processor, SolidMeshes};
use crate::character::Character;
use crate::{Scene, Stepper, TIME_STEP};

type AnyWorld = World<Box<dyn Backend>>;
type AnyStepper = Stepper<Box<dyn Backend>>;

/// Adds to a scene's world what is no plain data, and returns what steps it.
pub type Couple = fn(&mut AnyWorld) -> Result<AnyStepper, Error>;
/// The same, for a scene that follows a character.
pub type Animate = fn(&mut AnyWorld, Rc<Character>) -> Result<AnyStepper, Error>;
type BoxedCouple = Box<dyn Fn(&mut AnyWorld) -> Result<AnyStepper, Error>>;

pub const UNCOUPLED: Couple = |_| Ok(Box::new(|world| world.step(TIME_STEP)));

pub struct Playback {
    pub scene: Scene,
    pub processor: Processor,
    pub world: AnyWorld,
    /// Drawn beside the world, in its pose for the frame.
    pub character: Option<Rc<Character>>,
    /// The meshes of the one body, if it is a cooked solid.
    pub solid: Option<SolidMeshes>,
    /// Steps since the start or the last reset.
    pub frame: u64,
    /// A running mean over about half a second, which is steady enough to read.
    pub recent_ms_per_step: f64,
    time_stepping: Duration,
    couple: BoxedCouple,
    stepper: AnyStepper,
}

impl Playback {
    pub fn start(
        scene: Scene,
        couple: impl Fn(&mut AnyWorld) -> Result<AnyStepper, Error> + 'static,
        processor: Processor,
    ) -> Result<Self, Error> {
        let (mut world, time_stepping) = (scene.start(processor.backend())?, Duration::ZERO);
        let stepper = couple(&mut world)?;
        Ok(Self {
            couple: Box::new(couple),
            character: None,
            solid: None,
            stepper,
            scene,
            processor,
            world,
            frame: 0,
            recent_ms_per_step: 0.0,
            time_stepping,
        })
    }

    /// What is drawn and saved in place of the body's own faces.
    pub fn render_mesh(&self) -> Option<&EmbeddedMesh> {
        self.solid.as_ref().map(|solid| &solid.render)
    }

    pub fn reset(&mut self) -> Result<(), Error> {
        self.world = self.scene.start(self.processor.backend())?;
        self.stepper = (self.couple)(&mut self.world)?;
        (self.frame, self.time_stepping) = (0, Duration::ZERO);
        Ok(())
    }

    pub fn step(&mut self) -> Result<(), Error> {
        let start = Instant::now();
        (self.stepper)(&mut self.world)?;
        let time = start.elapsed();
        self.frame += 1;
        self.time_stepping += time;
        let change = time.as_secs_f64() * 1e3 - self.recent_ms_per_step;
        self.recent_ms_per_step += change / self.frame.min(30) as f64;
        Ok(())
    }

    pub fn summary(&self) -> Result<String, Error> {
        let ms_per_step = self.time_stepping.as_secs_f64() * 1e3 / self.frame.max(1) as f64;
        let mut summary =
            format!("{} frames, {ms_per_step:.3} ms per step on {}", self.frame, self.processor);
        for body in self.world.soft_bodies() {
            let (shared, bounds) = (self.world.shared_settings(body)?, self.world.bounds(body)?);
            summary += &format!(
                "\n  {} vertices and {} constraints, centre {:.3?} m, size {:.3?} m",
                shared.vertices().len(),
                shared.schedule_stats().constraints(),
                bounds.centre(),
                bounds.size(),
            );
            let links = shared.chains().iter().map(|chain| chain.edges().len()).sum();
            for (count, what) in [(links, "chain links"), (shared.rods().len(), "rods")] {
                if count > 0 {
                    summary += &format!(", {count} {what}");
                }
            }
            if !shared.tetrahedra().is_empty() {
                let (count, substeps) =
                    (shared.tetrahedra().len(), self.world.substep_report(body)?);
                summary += &format!(", {count} tetrahedra in {} substeps", substeps.used());
            }
            if let Ok(volume) = self.world.volume(body) {
                summary += &format!(", volume {volume:.3} m³");
            }
        }
        Ok(summary)
    }
}
