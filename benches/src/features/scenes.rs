//! The worlds in which features are timed. All bodies stay awake, and all but solids take 5 substeps.

use glam::{Mat4, Vec3};
use pliant::mesh::{CookSettings, CookedSolid};
use pliant::{BendType, CpuBackend, Density, EmbeddedMesh, Error, SkinnedVertex, SoftBodyBuilder};
use pliant::{ClothMaterial, Collider, Shape, SolidMaterial};
use pliant::{SoftBodyCreationSettings, SoftBodyId, VertexAttributes, World};
use pliant_samples::scenes::torus;

pub struct Scene {
    pub world: World<CpuBackend>,
    pub bodies: Vec<SoftBodyId>,
    /// What the time is divided by. It starts as the count of all vertices.
    pub items: usize,
    /// Two buffers with a zero for each vertex.
    pub buffers: [Vec<[f32; 3]>; 2],
    pub mesh: Option<EmbeddedMesh>,
    /// How many times it has been posed.
    pub frame: u32,
}

/// Its skin does nothing until it is posed.
pub fn cloth(side: u32) -> Result<SoftBodyBuilder, Error> {
    let mut cloth = SoftBodyBuilder::default();
    let vertices = cloth.append_grid(side, side, 0.05)?;
    cloth.set_density(Density::PerArea(0.2))?;
    cloth.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    (0..2).for_each(|_| _ = cloth.add_joint(Mat4::IDENTITY.to_cols_array_2d()));
    for vertex in vertices {
        let share = (vertex / side) as f32 / (side - 1) as f32;
        let skinned = SkinnedVertex::new(vertex, [0, 1, 0, 0], [1.0 - share, share, 0.0, 0.0]);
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

/// 32 x 32 vertices with bends, which hang from one side.
pub fn denim() -> Result<SoftBodyBuilder, Error> {
    let mut cloth = SoftBodyBuilder::default();
    cloth.append_grid(32, 32, 0.05)?;
    cloth.create_cloth(ClothMaterial::new(0.3, 800.0).with_bend_stiffness(1e-4))?;
    cloth.vertices_mut()[..32].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
    Ok(cloth)
}

/// They fall on a floor.
pub fn balloons(count: u32) -> Result<Scene, Error> {
    let mut ball = SoftBodyBuilder::default();
    ball.append_icosphere(0.15, 2)?;
    ball.set_density(Density::PerArea(1.0))?;
    ball.create_constraints(&[VertexAttributes::default().with_compliance(1e-3)], BendType::None)?;
    let mut scene = instances(ball, count)?;
    scene.bodies.iter().try_for_each(|&body| scene.world.set_pressure(body, 2.0))?;
    scene.world.add_collider(floor())?;
    Ok(scene)
}

fn floor() -> Collider {
    Collider::new(Shape::plane(Vec3::Y)).with_position([0.0, -0.3, 0.0])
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

/// Rings at default settings, which fall from 30 cm. Their items are cells.
pub fn toys(material: SolidMaterial, count: u32) -> Result<Scene, Error> {
    let ring = torus::model().and_then(|ring| ring.scaled_to(0.2));
    let cooked = ring.and_then(|ring| CookedSolid::cook(&ring, &CookSettings::default()));
    let cooked = cooked.expect("the ring is a clean solid");
    let toy = cooked.to_builder(material);
    let items = toy.tetrahedra().len() / 5 * count as usize;
    let mut scene = instances(toy, count)?;
    scene.bodies.iter().try_for_each(|&body| scene.world.set_auto_substeps(body, 1_000))?;
    scene.world.add_collider(floor())?;
    Ok(Scene { items, ..scene })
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
    Ok(Scene {
        world,
        bodies,
        items,
        buffers: [(); 2].map(|()| vec![[0.0; 3]; items]),
        mesh: None,
        frame: 0,
    })
}
