//! The worlds in which features are timed. All bodies take 5 substeps, and stay awake.

use glam::{Mat4, Vec3};
use pliant::{BendType, CpuBackend, Density, EmbeddedMesh, Error, SkinnedVertex, SoftBodyBuilder};
use pliant::{SoftBodyCreationSettings, SoftBodyId, VertexAttributes, World};

pub struct Scene {
    pub world: World<CpuBackend>,
    pub bodies: Vec<SoftBodyId>,
    /// What the time is divided by. It starts as the count of all vertices.
    pub items: usize,
    /// Two buffers with a zero for each vertex.
    pub buffers: [Vec<[f32; 3]>; 2],
    pub mesh: Option<EmbeddedMesh>,
}

/// Its skin does nothing until it is posed.
pub fn cloth(side: u32) -> Result<SoftBodyBuilder, Error> {
    let mut cloth = SoftBodyBuilder::default();
    let vertices = cloth.append_grid(side, side, 0.05)?;
    cloth.set_density(Density::PerArea(0.2))?;
    cloth.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    cloth.add_joint(Mat4::IDENTITY.to_cols_array_2d());
    for vertex in vertices {
        let skinned = SkinnedVertex::new(vertex, [0; 4], [1.0, 0.0, 0.0, 0.0]);
        cloth.add_skinned_vertex(skinned.with_max_distance(0.1).with_backstop(0.05, 1.0));
    }
    Ok(cloth)
}

/// `count` cloths that hang from one side.
pub fn hanging(side: u32, count: u32) -> Result<Scene, Error> {
    let mut cloth = cloth(side)?;
    cloth.vertices_mut()[..side as usize].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
    instances(cloth, count)
}

/// One that has `scale` times 32 x 32 vertices.
pub fn lone(scale: u32) -> Result<Scene, Error> {
    hanging((1_024 * scale).isqrt(), 1)
}

pub fn rope(is_chain: bool) -> Result<SoftBodyBuilder, Error> {
    let mut rope = SoftBodyBuilder::default();
    let vertices = Vec::from_iter(rope.append_line([0.0; 3], [5.0, 0.0, 0.0], 50, 0.0)?);
    rope.vertices_mut()[1].set_inv_mass(0.0);
    if is_chain {
        rope.add_chain(&vertices, 0.0);
    }
    Ok(rope)
}

pub fn place(index: usize) -> Vec3 {
    Vec3::new((index % 100) as f32, 0.0, (index / 100) as f32)
}

pub fn instances(body: SoftBodyBuilder, count: u32) -> Result<Scene, Error> {
    let items = body.vertices().len() * count as usize;
    let body = SoftBodyCreationSettings::new(&body.optimize()?)
        .with_substeps(5)
        .with_allow_sleeping(false);
    let mut world = World::new(CpuBackend::with_threads(1));
    let add = |index| world.add_soft_body(body.clone().with_position(place(index)));
    let bodies = (0..count as usize).map(add).collect::<Result<_, _>>()?;
    Ok(Scene { world, bodies, items, buffers: [(); 2].map(|()| vec![[0.0; 3]; items]), mesh: None })
}
