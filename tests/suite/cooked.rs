//! Cooked meshes weigh, sink and rest as the solids that they show.

use glam::{Quat, Vec3};
use pliant::mesh::{CookSettings, CookedSolid, Model, SurfaceMesh, WeldSettings};
use pliant::{BendType, BodyPoint, EmbeddedMesh, SoftBodyBuilder, SoftBodyCreationSettings};
use pliant::{SoftBodyId, SolidMaterial, VertexAttributes};

use crate::rig::{
    AnyWorld, Outcome, Probe, Rig, assert_at, assert_below, assert_near, assert_says,
};
use crate::rig::{cases, mean, widest_gap};
use crate::solids::{awake, floor};

cases![
    coarse_barrel,
    a_coarse_jelly_rests_on_the_floor,
    seams,
    the_render_mesh_keeps_its_order_and_turns_with_the_body;
    slow:
        barrel,
        a_jelly_rests_on_the_floor,
];

/// Standing on y = 0.
pub fn cylinder(radius: f32, height: f32) -> Model {
    const SIDES: u32 = 96;
    let rim = |i: u32| {
        let (sine, cosine) = ((i / 2) as f32 * std::f32::consts::TAU / SIDES as f32).sin_cos();
        [radius * cosine, (i % 2) as f32 * height, radius * sine]
    };
    let positions = Vec::from_iter((0..2 * SIDES).map(rim).chain([[0.0; 3], [0.0, height, 0.0]]));
    let triangles = (0..SIDES).flat_map(|side| {
        let [a, b] = [2 * side, 2 * (side + 1) % (2 * SIDES)];
        [[a, a + 1, b + 1], [a, b + 1, b], [2 * SIDES, a, b], [2 * SIDES + 1, b + 1, a + 1]]
    });
    SurfaceMesh::new(&positions, &Vec::from_iter(triangles)).unwrap().into()
}

pub fn drawn(world: &AnyWorld, body: SoftBodyId, mesh: &EmbeddedMesh) -> Outcome<Vec<Vec3>> {
    Ok(world.mesh_positions(body, mesh)?.into_iter().map(Vec3::from).collect())
}

fn barrel(rig: Rig) -> Outcome {
    stand_barrels(rig, &[16, 32])
}

fn coarse_barrel(rig: Rig) -> Outcome {
    stand_barrels(rig, &[8])
}

/// A barrel's top sinks by `density g height² / (2 E)`.
fn stand_barrels(rig: Rig, resolutions: &[u32]) -> Outcome {
    let material = SolidMaterial::new(5e4, 0.3).with_density(300.0).with_friction(0.0);
    for &resolution in resolutions {
        let settings = CookSettings::default().with_resolution(resolution);
        let cooked = CookedSolid::cook(&cylinder(0.3, 0.9), &settings).unwrap();
        let (mut world, body) = rig.with(awake(cooked.to_builder(material))?)?;
        world.add_collider(floor(0.0))?;
        assert_near("the mass", world.mass_properties(body)?.mass(), 76.3, 0.02 * 76.3);
        world.run(180)?;
        let points = drawn(&world, body, &cooked.embedded_render_mesh().unwrap())?;
        let top = Vec::from_iter(points.iter().skip(1).step_by(2).map(|point| point.y));
        let what = format!("sinking in mm at {resolution}, {:?}", world.substep_report(body)?);
        assert_near(&what, (0.9 - mean(&top)) * 1e3, 23.8, 0.15 * 23.8);
    }
    Ok(())
}

fn a_jelly_rests_on_the_floor(rig: Rig) -> Outcome {
    rest_a_jelly(rig, 10)
}

fn a_coarse_jelly_rests_on_the_floor(rig: Rig) -> Outcome {
    rest_a_jelly(rig, 4)
}

fn rest_a_jelly(rig: Rig, resolution: u32) -> Outcome {
    let settings = CookSettings::default().with_resolution(resolution);
    let cooked = CookedSolid::cook(&cylinder(0.5, 0.4), &settings).unwrap();
    let (mut world, body) = rig.with(awake(cooked.to_builder(SolidMaterial::JELLY))?)?;
    world.add_collider(floor(0.5))?;
    world.run(90)?;
    let points = drawn(&world, body, &cooked.embedded_render_mesh().unwrap())?;
    let lowest = points.iter().map(|point| point.y).fold(f32::MAX, f32::min);
    assert_near("its gap to the floor", lowest, 0.0, 0.002);
    Ok(())
}

/// A cube of 1 m with four vertices of its own for each side, and then a triangle without area.
pub fn render_cube() -> SurfaceMesh {
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for (axis, sign) in (0..6).map(|side| (side / 2, [0.5, -0.5][side % 2])) {
        let [normal, u, v] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
        let first = positions.len() as u32;
        let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        positions.extend(corners.map(|[a, b]| (normal + u * a) * sign + v * b * 0.5));
        triangles
            .extend([[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|corner| first + corner)));
    }
    let twin = (1..24).find(|&other| positions[other as usize] == positions[0]).unwrap();
    triangles.push([0, twin, 1]);
    SurfaceMesh::new(&positions, &triangles).unwrap()
}

fn seams(rig: Rig) -> Outcome {
    let cube = render_cube();
    let welded = cube.weld(&WeldSettings::default()).unwrap();
    assert_eq!((welded.mesh().positions().len(), welded.report().degenerate_triangles()), (8, 1));

    let (mut builder, built) = (SoftBodyBuilder::default(), cube.positions());
    let map = builder.append_triangle_mesh(&built, cube.triangles())?;
    assert_eq!((builder.vertices().len(), map.skipped()), (8, &[12][..]));
    builder.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    let balloon = awake(builder)?.with_pressure(2_000.0).with_position([0.0, 1.5, 0.0]);
    let (mut world, body) = rig.with(balloon.with_rotation([0.2, 0.1, 0.3, 1.0]))?;
    world.add_collider(floor(0.5))?;
    world.run(120)?;
    assert_near("the volume", world.volume(body)?, 1.0, 0.05);

    let points = map.body_vertices().iter().map(|&vertex| BodyPoint::vertex(vertex));
    let now = drawn(&world, body, &EmbeddedMesh::new(points, [])?)?;
    assert_below("the mean height", mean(&Vec::from_iter(now.iter().map(|point| point.y))), 0.9);
    for (a, b) in (0..24 * 24).map(|pair| (pair / 24, pair % 24)) {
        assert_eq!(now[a] == now[b], built[a] == built[b], "vertices {a} and {b}");
    }
    Ok(())
}

fn the_render_mesh_keeps_its_order_and_turns_with_the_body(rig: Rig) -> Outcome {
    let (cube, turn, place) = (render_cube(), Quat::from_rotation_x(1.0), Vec3::new(3.0, 2.0, 1.0));
    let (shared, mesh) = Model::from(cube.clone()).to_solid(SolidMaterial::FOAM).unwrap();
    let body = SoftBodyCreationSettings::new(&shared).with_position(place).with_rotation(turn);
    let (mut world, body) = rig.with(body.with_linear_damping(0.0))?;
    world.set_gravity([0.0; 3])?;
    assert_near("the mass", world.mass_properties(body)?.mass(), 40.0, 0.4);
    world.add_impulse(body, Vec3::X * world.mass_properties(body)?.mass())?;
    world.run(6)?;
    let moved = |point: [f32; 3]| turn * Vec3::from(point) + place + Vec3::X * 0.1;
    let expected = Vec::from_iter(cube.positions().into_iter().map(moved));
    assert_below("the positions", widest_gap(&drawn(&world, body, &mesh)?, &expected), 1e-4);
    for (vertex, normal) in world.mesh_normals(body, &mesh)?.into_iter().enumerate() {
        let side = Vec3::AXES[vertex / 8] * [1.0, -1.0][vertex / 4 % 2];
        assert_at("a normal", normal, turn * side, 1e-3);
    }
    let other = world.add_soft_body(crate::shapes::particle(Vec3::ZERO)?)?;
    assert_says(world.mesh_positions(other, &mesh), &["embedded mesh", "vertex"]);
    Ok(())
}
