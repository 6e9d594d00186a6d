//! A running scene, and the clock on its steps.

use std::time::{Duration, Instant};

use pliant::{Backend, Error, World};

use super::Processor;
use crate::{Scene, Stepper, TIME_STEP};

/// Adds to a scene's world what is no plain data, and returns what steps it.
pub type Couple = fn(&mut World<Box<dyn Backend>>) -> Result<Stepper<Box<dyn Backend>>, Error>;

pub const UNCOUPLED: Couple = |_| Ok(Box::new(|world| world.step(TIME_STEP)));

pub struct Playback {
    pub scene: Scene,
    pub processor: Processor,
    pub world: World<Box<dyn Backend>>,
    /// Steps since the start or the last reset.
    pub frame: u64,
    /// A running mean over about half a second, which is steady enough to read.
    pub recent_ms_per_step: f64,
    time_stepping: Duration,
    couple: Couple,
    stepper: Stepper<Box<dyn Backend>>,
}

impl Playback {
    pub fn start(scene: Scene, couple: Couple, processor: Processor) -> Result<Self, Error> {
        let (mut world, time_stepping) = (scene.start(processor.backend())?, Duration::ZERO);
        let stepper = couple(&mut world)?;
        Ok(Self {
            couple,
            stepper,
            scene,
            processor,
            world,
            frame: 0,
            recent_ms_per_step: 0.0,
            time_stepping,
        })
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
            if let Ok(volume) = self.world.volume(body) {
                summary += &format!(", volume {volume:.3} m³");
            }
        }
        Ok(summary)
    }
}
