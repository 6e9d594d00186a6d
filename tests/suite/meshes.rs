//! Real meshes come to rest in one piece. They are read from the folder `PLIANT_TEST_MESHES`.

use glam::Vec3;
use pliant::mesh::Model;
use pliant::{BendType, SoftBodySharedSettings, VertexAttributes};
use pliant_samples::Triangles;
use pliant_samples::benchmarks::read_mesh;
use pliant_samples::scenes::{level, mesh_balloon, mesh_cloth};

use crate::rig::*;
use crate::self_collision::assert_thickness_moves_nothing;

cases![
    cloths_drape_over_a_sphere,
    cow_holds_its_gas,
    cloth_and_foam_rest_on_a_level;
    slow: a_skirt_that_touches_itself_stays_at_rest
];

fn read(name: &str) -> Model {
    read_mesh(name).unwrap()
}

fn mean_speed(world: &AnyWorld, body: pliant::SoftBodyId) -> f32 {
    mean(&world.motions(body).iter().map(|velocity| velocity.length()).collect::<Vec<_>>())
}

fn cloths_drape_over_a_sphere(rig: Rig) -> Outcome {
    for (name, faces) in [("tshirt1000-tri.obj", 2_745), ("flag001.obj", 1_026)] {
        let (mut world, body) = rig.start(&mesh_cloth::scene(read(name)).unwrap())?;
        assert_eq!(world.shared_settings(body)?.faces().len(), faces);
        world.run(300)?;
        assert_near("height of its top", world.bounds(body)?.max()[1], 1.1, 0.1);
        assert_below("height of its hem", world.bounds(body)?.min()[1], 0.2);
        assert_below(
            "depth in the sphere",
            largest(world.points(body).iter().map(|p| 1.0 - p.length())),
            0.0,
        );
        assert_below("mean strain", mean(&world.strains(body)), 0.02);
        assert_below("mean speed", mean_speed(&world, body), 0.3);
    }
    Ok(())
}

fn cow_holds_its_gas(rig: Rig) -> Outcome {
    // The file's own volume, from trimesh, scaled as the scene scales it.
    let mesh = read("spot.obj");
    let volume = 0.718_258_8 * (2.5 / Triangles::of(&mesh).size().max_element()).powi(3);
    let (mut world, body) = rig.start(&mesh_balloon::scene(mesh).unwrap())?;
    assert_near("volume as built", world.volume(body)?, volume, 1e-4 * volume);
    world.run(300)?;
    assert_near("volume", world.volume(body)?, volume, 0.15 * volume);
    assert_near("height of its feet", world.bounds(body)?.min()[1], 0.0, 0.05);
    assert_below("mean strain", mean(&world.strains(body)), 0.03);
    assert_below("mean speed", mean_speed(&world, body), 0.3);
    Ok(())
}

/// No vertex may cross a triangle from its front, by a search of all of them in every step.
fn cloth_and_foam_rest_on_a_level(rig: Rig) -> Outcome {
    let model = read("nav_test.obj");
    let mesh = Triangles::of(&model);
    let corners = |triangle: &[u32; 3]| triangle.map(|vertex| mesh.positions[vertex as usize]);
    let mut triangles: Vec<_> = mesh.triangles.iter().map(corners).collect();
    let scene = level::on_mesh(model).unwrap();
    let (mut world, _) = rig.start(&scene)?;
    let bodies: Vec<_> = world.soft_bodies().collect();
    let points =
        |world: &AnyWorld| bodies.iter().flat_map(|&body| world.points(body)).collect::<Vec<_>>();
    let start = centroid(&points(&world));
    triangles.retain(|triangle| {
        let (min, max) = (
            triangle[0].min(triangle[1]).min(triangle[2]),
            triangle[0].max(triangle[1]).max(triangle[2]),
        );
        start.clamp(min, max).distance(start) < 6.0
    });
    for _ in 0..420 {
        let before = points(&world);
        world.step(DT)?;
        for (from, to) in before.into_iter().zip(points(&world)) {
            assert!(
                !triangles.iter().any(|&triangle| crosses(from, to, triangle)),
                "{from} to {to}"
            );
        }
    }
    assert_below("its fall", centroid(&points(&world)).distance(start), 3.0);
    bodies.iter().for_each(|&body| assert_below("mean speed", mean_speed(&world, body), 0.02));
    Ok(())
}

fn crosses(from: Vec3, to: Vec3, [a, b, c]: [Vec3; 3]) -> bool {
    let normal = (b - a).cross(c - a);
    let [before, after] = [from, to].map(|point| normal.dot(point - a));
    let hit = from.lerp(to, before / (before - after));
    before > 0.0
        && after < 0.0
        && [[a, b], [b, c], [c, a]].iter().all(|&[p, q]| (q - p).cross(hit - p).dot(normal) > 0.0)
}

fn a_skirt_that_touches_itself_stays_at_rest(rig: Rig) -> Outcome {
    let model = read("skirt2011.obj").centred().unwrap().scaled_to(1.0).unwrap();
    let mut skirt = SoftBodySharedSettings::builder();
    skirt.append_triangle_mesh(&model.surface().positions(), model.surface().triangles())?;
    skirt.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    assert_thickness_moves_nothing(rig, skirt, 0.02)
}
