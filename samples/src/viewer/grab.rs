//! Dragging a vertex with the mouse. It is a pin for as long as it is held.

use glam::Vec3;
use pliant::{Backend, BodyPoint, EmbeddedMesh, Error, SoftBodyId, World};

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
    /// From the point that was picked to the vertex that carries it.
    offset: Vec3,
    position: Vec3,
}

impl Grab {
    /// Takes hold of the nearest vertex that is about under the cursor, if there is one: of the
    /// `render` mesh, or else of a body.
    pub fn take<B: Backend>(
        world: &mut World<B>,
        render: Option<&EmbeddedMesh>,
        ray: Ray,
    ) -> Result<Option<Self>, Error> {
        /// How far beside the ray a vertex may be, in rad: about 13 pixels.
        const TOLERANCE: f32 = 0.015;

        let mut nearest: Option<Self> = None;
        for body in world.soft_bodies() {
            let (shared, positions) = (world.shared_settings(body)?, world.positions(body)?);
            let drawn = render.map(|mesh| world.mesh_positions(body, mesh)).transpose()?;
            for (index, &seen) in (0..).zip(drawn.as_ref().unwrap_or(&positions)) {
                let distance = (Vec3::from(seen) - ray.origin).dot(ray.direction);
                let under_cursor = ray.origin + ray.direction * distance;
                if under_cursor.distance(seen.into()) < TOLERANCE * distance
                    && nearest.as_ref().is_none_or(|best| distance < best.distance)
                {
                    let point = match render {
                        Some(mesh) => mesh.points()[index as usize],
                        None => shared.collision_point(index).unwrap_or(index.into()),
                    };
                    let (vertex, inv_mass) = heaviest_carrier(world, body, point)?;
                    let position = Vec3::from(positions[vertex as usize]);
                    let offset = position - Vec3::from(seen);
                    nearest = Some(Self { body, vertex, inv_mass, distance, offset, position });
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

        let target = ray.origin + ray.direction * self.distance + self.offset;
        self.position = self.position.move_towards(target, LONGEST_MOVE);
        world.move_pin(self.body, self.vertex, self.position)
    }

    pub fn release<B: Backend>(self, world: &mut World<B>) -> Result<(), Error> {
        world.set_inv_mass(self.body, self.vertex, self.inv_mass)
    }
}

/// Only a vertex with a mass of its own can be pinned. Returns the one that gives `point` the most,
/// and its inverse mass.
fn heaviest_carrier<B: Backend>(
    world: &World<B>,
    body: SoftBodyId,
    point: BodyPoint,
) -> Result<(u32, f32), Error> {
    let (mut heaviest, mut most) = ((0, 0.0), f32::NEG_INFINITY);
    for (vertex, weight) in point.weights() {
        let inv_mass = world.inv_mass(body, vertex)?;
        if weight / inv_mass > most {
            (heaviest, most) = ((vertex, inv_mass), weight / inv_mass);
        }
    }
    Ok(heaviest)
}

#[cfg(test)]
mod tests {
    use pliant::CpuBackend;
    use pliant::mesh::{CookSettings, CookedSolid, Model, TetMesh};

    use super::*;
    use crate::TIME_STEP;
    use crate::scenes::mesh_solid;

    #[test]
    fn a_cooked_solid_is_lifted_by_its_tip_and_falls_when_let_go() -> anyhow::Result<()> {
        let tetrahedron = TetMesh::new(&[Vec3::Y, Vec3::ZERO, Vec3::X, Vec3::Z], &[[0, 1, 2, 3]])?;
        let settings = CookSettings::default().with_resolution(4);
        let solid = CookedSolid::cook(&Model::from(tetrahedron), &settings)?;
        let mesh = solid.embedded_render_mesh()?;
        for render in [Some(&mesh), None] {
            let mut world = mesh_solid::scene(&solid)?.start(CpuBackend::new())?;
            let body = world.soft_bodies().next().unwrap();
            let tip = |world: &World<_>| Vec3::from(world.mesh_positions(body, &mesh).unwrap()[0]);
            let start = tip(&world);
            let ray = Ray { origin: start - Vec3::X * 3.0, direction: Vec3::X };
            let mut grab = Grab::take(&mut world, render, ray)?.unwrap();
            for step in 1..=90 {
                let origin = ray.origin + Vec3::Y * (step as f32 / 60.0).min(1.0);
                grab.pull(&mut world, Ray { origin, ..ray })?;
                world.step(TIME_STEP)?;
            }
            // The vertex that is held is within a cell of the tip.
            assert!(tip(&world).distance(start + Vec3::Y) < 0.25, "{}", tip(&world));
            grab.release(&mut world)?;
            (0..90).try_for_each(|_| world.step(TIME_STEP))?;
            assert!(tip(&world).y < start.y, "{}", tip(&world));
        }
        Ok(())
    }
}
