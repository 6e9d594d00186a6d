//! Real meshes come to rest in one piece. They are read from the folder `PLIANT_TEST_MESHES`.

use pliant_samples::benchmarks::mesh_folder;
use pliant_samples::obj::Mesh;
use pliant_samples::scenes::{mesh_balloon, mesh_cloth};

use crate::rig::*;

cases![cloths_drape_over_a_sphere, cow_holds_its_gas];

fn read(name: &str) -> Mesh {
    Mesh::read(&mesh_folder().expect("PLIANT_TEST_MESHES is set").join(name)).unwrap()
}

fn mean_speed(world: &AnyWorld, body: pliant::SoftBodyId) -> f32 {
    mean(&world.motions(body).iter().map(|velocity| velocity.length()).collect::<Vec<_>>())
}

fn cloths_drape_over_a_sphere(rig: Rig) -> Outcome {
    for (name, faces) in [("tshirt1000-tri.obj", 2_745), ("flag001.obj", 1_026)] {
        let (mut world, body) = rig.start(&mesh_cloth::scene(read(name))?)?;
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
    let volume = 0.718_258_8 * (2.5 / mesh.size().max_element()).powi(3);
    let (mut world, body) = rig.start(&mesh_balloon::scene(mesh)?)?;
    assert_near("volume as built", world.volume(body)?, volume, 1e-4 * volume);
    world.run(300)?;
    assert_near("volume", world.volume(body)?, volume, 0.15 * volume);
    assert_near("height of its feet", world.bounds(body)?.min()[1], 0.0, 0.05);
    assert_below("mean strain", mean(&world.strains(body)), 0.03);
    assert_below("mean speed", mean_speed(&world, body), 0.3);
    Ok(())
}
