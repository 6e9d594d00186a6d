//! The features that are timed. The first is plain cloth, which the others are compared with.

use std::hint::black_box;

use glam::{Mat4, Vec3};
use pliant::{
    BodyPoint, EmbeddedMesh, Error, FixedTimeStep, QueryFilter, Ray, SolidMaterial, Wind,
};
use pliant_samples::TIME_STEP;

use crate::scenes::{Scene, balloons, denim, hanging, instances, lone, place, rope, toys};

pub type Build = fn(u32) -> Result<Scene, Error>;
pub type Work = fn(&mut Scene) -> Result<(), Error>;

const QUERIES: usize = 1_000;

pub struct Case {
    pub name: &'static str,
    pub item: &'static str,
    /// Builds its scene at so many times the usual size.
    pub build: Build,
    /// What is done before each step.
    pub work: Work,
    /// Whether the step counts too.
    pub is_step: bool,
}

const fn step(name: &'static str, build: Build, work: Work) -> Case {
    Case { name, item: "vertex", build, work, is_step: true }
}

const fn call(name: &'static str, build: Build, work: Work) -> Case {
    Case { is_step: false, ..step(name, build, work) }
}

const fn query(name: &'static str, work: Work) -> Case {
    let build = |scale| Ok(Scene { items: QUERIES, ..hanging(8, 100 * scale)? });
    Case { item: "query", ..call(name, build, work) }
}

const NOTHING: Work = |_| Ok(());

pub const CASES: &[Case] = &[
    step("Plain cloth of 32 x 32", lone, NOTHING),
    step("In wind", |scale| blown(lone(scale)?), NOTHING),
    step("Skinned with backstops, and posed", lone, pose),
    step("200 cloths of 16 x 16", |scale| hanging(16, 200 * scale), NOTHING),
    step("Those in wind", |scale| blown(hanging(16, 200 * scale)?), NOTHING),
    step("Those skinned", |scale| hanging(16, 200 * scale), pose),
    step("50 cloths of 32 x 32", |scale| hanging(32, 50 * scale), NOTHING),
    step("Those of denim, which is damped", |scale| instances(denim()?, 50 * scale), NOTHING),
    step("200 balloons of 162 vertices", |scale| balloons(200 * scale), NOTHING),
    step("200 ropes of 50 edges", |scale| instances(rope(false)?, 200 * scale), NOTHING),
    step("Those as chains", |scale| instances(rope(true)?, 200 * scale), NOTHING),
    Case {
        item: "cell",
        ..step("A cooked rubber toy of 20 cm", |scale| toys(SolidMaterial::RUBBER, scale), NOTHING)
    },
    Case {
        item: "cell",
        ..step(
            "That of the default material",
            |scale| toys(SolidMaterial::default(), scale),
            NOTHING,
        )
    },
    call("`read_positions`", lone, |it| it.world.read_positions(it.bodies[0], &mut it.buffers[0])),
    call(
        "`read_positions_of` 200 cloths",
        |scale| hanging(16, 200 * scale),
        |it| it.world.read_positions_of(&it.bodies, &mut it.buffers[0]),
    ),
    call("`read_normals`", lone, |it| it.world.read_normals(it.bodies[0], &mut it.buffers[0])),
    call("`read_interpolated_normals`", interpolated, |it| {
        it.world.read_interpolated_normals(it.bodies[0], &mut it.buffers[0])
    }),
    call("`read_mesh`", with_mesh, read_mesh),
    call("`read_positions` and `set_positions`", lone, |it| {
        it.world.read_positions(it.bodies[0], &mut it.buffers[0])?;
        it.world.set_positions(it.bodies[0], &it.buffers[0])
    }),
    call("`set_velocities`", lone, |it| it.world.set_velocities(it.bodies[0], &it.buffers[0])),
    call("`add_vertex_forces`", pushed, |it| {
        it.world.add_vertex_forces(it.bodies[0], &it.buffers[0])
    }),
    call("`add_vertex_impulses`", pushed, |it| {
        it.world.add_vertex_impulses(it.bodies[0], &it.buffers[0])
    }),
    query("`cast_ray` among 100 cloths", |it| {
        for point in probes(it) {
            black_box(
                it.world.cast_ray(Ray::new(point, [0.1, -1.0, 0.05]), QueryFilter::default())?,
            );
        }
        Ok(())
    }),
    query("`closest_point` among 100 cloths", |it| {
        for point in probes(it) {
            black_box(it.world.closest_point(point, None, QueryFilter::default())?);
        }
        Ok(())
    }),
];

fn blown(mut scene: Scene) -> Result<Scene, Error> {
    scene.world.set_wind(Wind::new([2.0, 0.0, 5.0]))?;
    Ok(scene)
}

/// The second joint swings to and fro.
fn pose(Scene { world, bodies, frame, .. }: &mut Scene) -> Result<(), Error> {
    *frame += 1;
    let swing = Mat4::from_rotation_x(0.3 * (*frame as f32 * 0.1).sin());
    bodies.iter().enumerate().try_for_each(|(index, &body)| {
        let root = Mat4::from_translation(place(index));
        world.set_joints(body, &[root.to_cols_array_2d(), (root * swing).to_cols_array_2d()])
    })
}

fn interpolated(scale: u32) -> Result<Scene, Error> {
    let mut scene = lone(scale)?;
    scene.world.set_fixed_time_step(FixedTimeStep::new(TIME_STEP).with_interpolation(true))?;
    Ok(scene)
}

fn with_mesh(scale: u32) -> Result<Scene, Error> {
    let scene = lone(scale)?;
    let faces = scene.world.shared_settings(scene.bodies[0])?.faces().to_vec();
    let mesh = EmbeddedMesh::new((0..scene.items as u32).map(BodyPoint::vertex), faces)?;
    Ok(Scene { mesh: Some(mesh), ..scene })
}

fn read_mesh(
    Scene { world, bodies, buffers: [positions, normals], mesh, .. }: &mut Scene,
) -> Result<(), Error> {
    mesh.iter().try_for_each(|mesh| world.read_mesh(bodies[0], mesh, positions, normals))
}

fn pushed(scale: u32) -> Result<Scene, Error> {
    let mut scene = lone(scale)?;
    scene.buffers[0].fill([0.0, 0.0, 1e-5]);
    Ok(scene)
}

/// Points just over the bodies, all of which get some.
fn probes(scene: &Scene) -> impl Iterator<Item = Vec3> {
    let count = scene.bodies.len();
    (0..QUERIES).map(move |index| place(index * 37 % count) + Vec3::new(0.01, 0.3, -0.17))
}
