//! A scene as plain data, so that any backend or engine can run it.

use pliant::{Backend, Collider, Error, SoftBodyCreationSettings, World};

/// The step of every scene, in s.
pub const TIME_STEP: f32 = 1.0 / 60.0;

/// Takes a world through one step, together with whatever it is coupled to.
pub type Stepper<B> = Box<dyn FnMut(&mut World<B>) -> Result<(), Error>>;

/// Soft bodies, colliders, and where to look at them from.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The soft bodies.
    pub bodies: Vec<SoftBodyCreationSettings>,
    /// The colliders.
    pub colliders: Vec<Collider>,
    /// Where the camera starts.
    pub eye: [f32; 3],
    /// What it looks at.
    pub focus: [f32; 3],
}

impl Scene {
    /// A world that holds the scene. Its `soft_bodies` come in the order of `bodies`.
    pub fn start<B: Backend>(&self, backend: B) -> Result<World<B>, Error> {
        let mut world = World::new(backend);
        for collider in &self.colliders {
            world.add_collider(collider.clone())?;
        }
        for body in &self.bodies {
            world.add_soft_body(body.clone())?;
        }
        Ok(world)
    }
}
