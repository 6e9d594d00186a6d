//! The three meshes of a cooked solid, and drawing its tetrahedra beside its render mesh.

use glam::Vec3;
use kiss3d::color::Color;
use kiss3d::scene::SceneNode3d;
use pliant::mesh::{CookedSolid, MeshError, TetMesh};
use pliant::{Backend, EmbeddedMesh, Error, SoftBodyId, World};

use super::facets;
use crate::Scene;

const COLLISION: Color = Color::new(0.45, 0.75, 0.2, 1.0);
const SIMULATION: Color = Color::new(0.15, 0.45, 0.8, 1.0);

/// Each tetrahedron is drawn at this share of its size, which leaves gaps.
const SHRINK: f32 = 0.8;
/// From one mesh to the next, in m. A model of 1 m is 1.41 m across its corners.
const PITCH: f32 = 1.45;

pub struct SolidMeshes {
    pub render: EmbeddedMesh,
    /// Whether the other two are drawn.
    pub is_side_by_side: bool,
    collision: EmbeddedMesh,
    collision_tetrahedra: Vec<[u32; 4]>,
    /// Over the body's own vertices.
    simulation_tetrahedra: Vec<[u32; 4]>,
}

impl SolidMeshes {
    pub fn new(solid: &CookedSolid, is_side_by_side: bool) -> Result<Self, MeshError> {
        let tetrahedra = |mesh: &TetMesh| mesh.tets().to_vec();
        Ok(Self {
            render: solid.embedded_render_mesh()?,
            is_side_by_side,
            collision: solid.embedded_collision_mesh()?,
            collision_tetrahedra: tetrahedra(solid.collision_mesh()),
            simulation_tetrahedra: tetrahedra(solid.simulation_mesh().mesh()),
        })
    }

    /// Where the camera stands and looks, to see all that is drawn.
    pub fn camera(&self, scene: &Scene) -> [Vec3; 2] {
        let [eye, focus] = [scene.eye, scene.focus].map(Vec3::from);
        if !self.is_side_by_side {
            return [eye, focus];
        }
        let middle = focus + step_right(scene);
        [middle + (eye - focus).normalize() * 3.0 * PITCH, middle]
    }

    /// Adds the collision and simulation meshes, to the right of the body.
    pub fn add_tetrahedra<B: Backend>(
        &self,
        root: &mut SceneNode3d,
        scene: &Scene,
        world: &World<B>,
        body: SoftBodyId,
    ) -> Result<[SceneNode3d; 2], Error> {
        let [collision, simulation] = self.facets(world, body)?;
        Ok([(collision, COLLISION, 1.0), (simulation, SIMULATION, 2.0)].map(
            |(triangles, colour, place)| {
                facets::add(root, &triangles)
                    .set_color(colour)
                    .set_position(step_right(scene) * place)
            },
        ))
    }

    /// The faces of the collision mesh's tetrahedra, and of the simulation mesh's, as they are now.
    pub fn facets<B: Backend>(
        &self,
        world: &World<B>,
        body: SoftBodyId,
    ) -> Result<[Vec<[Vec3; 3]>; 2], Error> {
        Ok([
            shrunk(&world.mesh_positions(body, &self.collision)?, &self.collision_tetrahedra),
            shrunk(&world.positions(body)?, &self.simulation_tetrahedra),
        ])
    }
}

fn step_right(scene: &Scene) -> Vec3 {
    (Vec3::from(scene.focus) - Vec3::from(scene.eye)).cross(Vec3::Y).normalize() * PITCH
}

/// Four faces for each tetrahedron, wound outwards.
fn shrunk(positions: &[[f32; 3]], tetrahedra: &[[u32; 4]]) -> Vec<[Vec3; 3]> {
    let faces = |vertices: &[u32; 4]| {
        let corners = vertices.map(|vertex| Vec3::from(positions[vertex as usize]));
        let centre = corners.iter().sum::<Vec3>() / 4.0;
        let [a, b, c, d] = corners.map(|corner| centre.lerp(corner, SHRINK));
        let [a, b] = if (b - a).cross(c - a).dot(d - a) < 0.0 { [b, a] } else { [a, b] };
        [[b, c, d], [a, d, c], [a, b, d], [a, c, b]]
    };
    tetrahedra.iter().flat_map(faces).collect()
}
