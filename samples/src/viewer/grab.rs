//! Dragging a vertex with the mouse. It is a pin for as long as it is held.

use glam::Vec3;
use pliant::{Backend, Error, SoftBodyId, World};

/// From the eye through the cursor.
#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: Vec3,
    /// Of unit length.
    pub direction: Vec3,
}

pub struct Grab {
    body: SoftBodyId,
    vertex: u32,
    /// What the vertex had before, and gets back.
    inv_mass: f32,
    /// How far along the ray it is held, in m.
    distance: f32,
    position: Vec3,
}

impl Grab {
    /// Takes hold of the nearest vertex that is about under the cursor, if there is one.
    pub fn take<B: Backend>(world: &mut World<B>, ray: Ray) -> Result<Option<Self>, Error> {
        /// How far beside the ray a vertex may be, in rad: about 13 pixels.
        const TOLERANCE: f32 = 0.015;

        let mut nearest: Option<Self> = None;
        for body in world.soft_bodies() {
            for (vertex, position) in (0..).zip(world.positions(body)?) {
                let position = Vec3::from(position);
                let distance = (position - ray.origin).dot(ray.direction);
                let miss = position.distance(ray.origin + ray.direction * distance);
                if miss < TOLERANCE * distance
                    && nearest.as_ref().is_none_or(|best| distance < best.distance)
                {
                    let inv_mass = world.inv_mass(body, vertex)?;
                    nearest = Some(Self { body, vertex, inv_mass, distance, position });
                }
            }
        }
        if let Some(grab) = &nearest {
            world.set_inv_mass(grab.body, grab.vertex, 0.0)?;
        }
        Ok(nearest)
    }

    /// Call this before each step.
    pub fn pull<B: Backend>(&mut self, world: &mut World<B>, ray: Ray) -> Result<(), Error> {
        /// A cursor can jump across the screen, and a hand cannot (m per step).
        const LONGEST_MOVE: f32 = 0.2;

        let target = ray.origin + ray.direction * self.distance;
        self.position = self.position.move_towards(target, LONGEST_MOVE);
        world.move_pin(self.body, self.vertex, self.position)
    }

    pub fn release<B: Backend>(self, world: &mut World<B>) -> Result<(), Error> {
        world.set_inv_mass(self.body, self.vertex, self.inv_mass)
    }
}
