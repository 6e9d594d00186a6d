//! Rapier's boxes bounce on a trampoline, its chain hangs from cloth, and a soft ball hits its stack.

use glam::Vec3;
use pliant::rapier_036::RapierCoupling;
use pliant::rapier_036::rapier3d::prelude::{
    ColliderBuilder, PhysicsWorld, RigidBodyBuilder, SphericalJointBuilder,
};
use pliant::{Attachment, Backend, BendType, Density, Error, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes, World};

use crate::{Scene, Stepper};

const SIDE: u32 = 17;
const CANOPY: Vec3 = Vec3::new(0.0, 2.4, -1.0);

/// Builds the soft bodies: the trampoline, the cloth and the ball.
pub fn scene() -> Result<Scene, Error> {
    let framed = |spacing, compliance| {
        let mut cloth = SoftBodySharedSettings::builder();
        cloth.append_grid(SIDE, SIDE, spacing)?;
        cloth.set_density(Density::PerArea(2.0))?;
        for (i, vertex) in (0..).zip(cloth.vertices_mut()) {
            if [i % SIDE, i / SIDE].iter().any(|&at| at == 0 || at == SIDE - 1) {
                vertex.set_inv_mass(0.0);
            }
        }
        let attributes = VertexAttributes::default()
            .with_compliance(compliance)
            .with_shear_compliance(compliance);
        cloth.create_constraints(&[attributes], BendType::None)?;
        Ok::<_, Error>(SoftBodyCreationSettings::new(&cloth.optimize()?).with_friction(0.8))
    };

    let mut ball = SoftBodySharedSettings::builder();
    ball.append_icosphere(0.35, 2)?;
    ball.set_total_mass(8.0)?;
    ball.vertices_mut().iter_mut().for_each(|vertex| vertex.set_velocity([-2.0, 2.0, -4.0]));
    let skin = VertexAttributes::default().with_compliance(1e-4).with_shear_compliance(1e-4);
    ball.create_constraints(&[skin], BendType::None)?;
    let ball = SoftBodyCreationSettings::new(&ball.optimize()?).with_pressure(600.0);

    Ok(Scene {
        bodies: vec![
            framed(0.125, 1e-3)?.with_position([-2.0, 0.7, 0.0]),
            framed(0.08, 1e-2)?.with_position(CANOPY).with_linear_damping(1.0),
            ball.with_position([3.2, 0.6, 2.4]),
        ],
        colliders: Vec::new(),
        eye: [0.6, 3.0, 6.2],
        focus: [0.0, 0.9, 0.0],
    })
}

/// Builds Rapier's world, and returns what steps both.
pub fn couple<B: Backend>(world: &mut World<B>) -> Result<Stepper<B>, Error> {
    let (mut rapier, mut coupling) = (PhysicsWorld::new(), RapierCoupling::new());
    let dynamic = |at: Vec3| RigidBodyBuilder::dynamic().translation(at);
    let cube = |half: f32, mass| ColliderBuilder::cuboid(half, half, half).mass(mass);
    let floor = RigidBodyBuilder::fixed().translation(Vec3::Y * -0.5);
    rapier.insert(floor, ColliderBuilder::cuboid(20.0, 0.5, 20.0));
    for (i, x) in [-0.35, 0.05, 0.35].into_iter().enumerate() {
        let at = Vec3::new(x - 2.0, 1.6 + 0.4 * i as f32, 0.25 - 0.25 * i as f32);
        rapier.insert(dynamic(at).rotation(Vec3::new(0.2, 0.5, 0.1) * i as f32), cube(0.14, 2.0));
    }
    for (row, column) in
        (0..4).flat_map(|row| (row..4).map(move |column| (row as f32, column as f32)))
    {
        let at = Vec3::new(1.5 + 0.32 * (column - row / 2.0), 0.15 + 0.3 * row, 0.0);
        rapier.insert(dynamic(at), cube(0.15, 0.5));
    }

    // The chain starts level, and swings down.
    let link = |i: usize| {
        dynamic(CANOPY + Vec3::new(0.1 + 0.2 * i as f32, -0.06, 0.0)).linear_damping(0.3)
    };
    let links: Vec<_> = (0..6)
        .map(|i| rapier.insert(link(i), ColliderBuilder::capsule_x(0.05, 0.04).mass(0.3)).0)
        .collect();
    for pair in links.windows(2) {
        let joint =
            SphericalJointBuilder::new().local_anchor1(Vec3::X * 0.1).local_anchor2(Vec3::X * -0.1);
        rapier.insert_impulse_joint(pair[0], pair[1], joint);
    }
    let hook = coupling.mirror(world, &rapier, links[0])?;
    let cloth = world.soft_bodies().nth(1).expect("the scene has three bodies");
    world.add_attachment(Attachment::new(cloth, hook).with_points([SIDE * SIDE / 2]))?;

    // The coupling finds nearby bodies by itself. The viewer draws only mirrors, so all get one.
    for (body, _) in rapier.bodies.iter() {
        coupling.mirror(world, &rapier, body)?;
    }
    Ok(Box::new(move |world| {
        rapier.step();
        coupling.step(world, &mut rapier)
    }))
}
