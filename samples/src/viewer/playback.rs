//! A running scene, and the clock on its steps.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use pliant::mesh::{CookedSolid, MeshError};
use pliant::{Backend, DebugView, EmbeddedMesh, Error, World};

use super::knobs::Knob;
use super::{Processor, SolidMeshes};
use crate::character::Character;
use crate::scenes::mesh_solid;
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
    /// What is drawn over the bodies.
    pub views: Vec<DebugView>,
    /// The knobs that the user has turned.
    turned: BTreeMap<Knob, f32>,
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
            views: Vec::new(),
            turned: BTreeMap::new(),
            stepper,
            scene,
            processor,
            world,
            frame: 0,
            recent_ms_per_step: 0.0,
            time_stepping,
        })
    }

    /// `is_side_by_side` is whether all three of its meshes are drawn.
    pub fn of_solid(
        solid: &CookedSolid,
        is_side_by_side: bool,
        processor: Processor,
    ) -> Result<Self, MeshError> {
        let playback = Self::start(mesh_solid::scene(solid)?, UNCOUPLED, processor)?;
        Ok(Self { solid: Some(SolidMeshes::new(solid, is_side_by_side)?), ..playback })
    }

    pub fn dressed(
        character: Character,
        scene: fn(&Character) -> Result<Scene, Error>,
        animate: Animate,
        processor: Processor,
    ) -> Result<Self, Error> {
        let (scene, character) = (scene(&character)?, Rc::new(character));
        let shared = Rc::clone(&character);
        let couple = move |world: &mut _| animate(world, Rc::clone(&shared));
        Ok(Self { character: Some(character), ..Self::start(scene, couple, processor)? })
    }

    pub fn show(&mut self, views: Vec<DebugView>) -> Result<(), Error> {
        for (body, built) in
            Vec::from_iter(self.world.soft_bodies()).into_iter().zip(&self.scene.bodies)
        {
            let is_on =
                views.contains(&DebugView::Contacts) || built.parameters().has_contact_reports();
            self.world.set_contact_reports(body, is_on)?;
        }
        self.views = views;
        Ok(())
    }

    /// `None` if it does nothing in this scene.
    pub fn knob(&self, knob: Knob) -> Option<f32> {
        self.turned.get(&knob).copied().or_else(|| knob.start(&self.world))
    }

    pub fn turn(&mut self, knob: Knob, value: f32) -> Result<(), Error> {
        let mut turned = self.turned.clone();
        turned.insert(knob, value);
        knob.apply(&mut self.world, &self.scene, |knob| turned.get(&knob).copied())?;
        self.turned = turned;
        Ok(())
    }

    /// Goes on from the same state on another backend.
    pub fn move_to(&mut self, processor: Processor) -> Result<(), Error> {
        (self.world, self.processor) = (self.world.copy_to(processor.backend())?, processor);
        Ok(())
    }

    /// What is drawn and saved in place of the body's own faces.
    pub fn render_mesh(&self) -> Option<&EmbeddedMesh> {
        self.solid.as_ref().map(|solid| &solid.render)
    }

    pub fn reset(&mut self) -> Result<(), Error> {
        self.world = self.scene.start(self.processor.backend())?;
        self.stepper = (self.couple)(&mut self.world)?;
        (self.frame, self.time_stepping) = (0, Duration::ZERO);
        self.turned.clone().into_iter().try_for_each(|(knob, value)| self.turn(knob, value))?;
        self.show(self.views.clone())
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
        const MOST_LISTED: usize = 5;

        let ms_per_step = self.time_stepping.as_secs_f64() * 1e3 / self.frame.max(1) as f64;
        let mut summary =
            format!("{} frames, {ms_per_step:.3} ms per step on {}", self.frame, self.processor);
        for body in self.world.soft_bodies().take(MOST_LISTED) {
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
        if let more @ 1.. = self.scene.bodies.len().saturating_sub(MOST_LISTED) {
            summary += &format!("\n  and {more} more bodies");
        }
        Ok(summary)
    }
}
