//! Contact alone keeps a garment on a character's own mesh.

use glam::{Quat, Vec3};
use pliant_samples::benchmarks::read_mesh;
use pliant_samples::scenes::poncho;

use crate::rig::*;

cases![it_stays_on_a_runner_who_bends, it_stays_on_a_rigid_runner; slow: it_stays_on_all_the_way];

fn it_stays_on_a_runner_who_bends(rig: Rig) -> Outcome {
    assert_stays_on(rig, true, 300)
}

fn it_stays_on_a_rigid_runner(rig: Rig) -> Outcome {
    assert_stays_on(rig, false, 300)
}

fn it_stays_on_all_the_way(rig: Rig) -> Outcome {
    assert_stays_on(rig, true, 0)
}

/// She runs for 4 s. The rig's backend takes the steps from `first` to 300.
fn assert_stays_on(rig: Rig, bends: bool, first: u32) -> Outcome {
    let scene = poncho::scene(&read_mesh(poncho::FILE).unwrap())?;
    let mut world = scene.start(Rig::CPU.backend())?;
    let (body, runner) = (world.soft_bodies().next().unwrap(), world.colliders().next().unwrap());
    let (rest, built) = (world.collider_vertices(runner)?, world.points(body));
    let neck = |at: &Vec3| at.with_y(0.0).length() < 0.125 && (at.y - 1.435).abs() < 0.02;
    for step in 0..=300 {
        let joints = poncho::joints(step as f32 * DT);
        if step == first {
            world = world.copy_to(rig.backend())?;
        }
        match bends {
            true => world.set_collider_joints(runner, &joints)?,
            false => {
                world.move_collider(runner, Vec3::from_slice(&joints[0][3]), Quat::IDENTITY)?
            }
        }
        world.step(DT)?;
    }
    let origin = Vec3::from(world.collider_position(runner)?);
    let skin = Vec::from_iter(
        world.collider_vertices(runner)?.into_iter().map(|at| origin + Vec3::from(at)),
    );
    let points = world.points(body);
    let middle = |all: &[Vec3], rest: &[Vec3]| {
        centroid(&Vec::from_iter(all.iter().zip(rest).filter(|it| neck(it.1)).map(|it| *it.0)))
    };
    let rest = Vec::from_iter(rest.into_iter().map(Vec3::from));
    assert!(middle(&skin, &rest).z > 13.0, "she has run");
    assert_below(
        "from the collar to her neck",
        middle(&points, &built).distance(middle(&skin, &rest)),
        0.12,
    );
    let pliant::Shape::TriangleMesh(mesh) = scene.colliders[0].shape() else { unreachable!() };
    let inside = points.iter().filter(|&&point| depth_in(point, &skin, mesh.triangles()) > 0.002);
    assert_below("the vertices that are 2 mm inside her", inside.count() as f32, 3.0);
    Ok(())
}

/// How far a point is behind the plane of the triangle whose centre is nearest, if that is within 3 cm.
fn depth_in(point: Vec3, vertices: &[Vec3], triangles: &[[u32; 3]]) -> f32 {
    let (mut nearest, mut depth) = (0.03f32, 0.0);
    for triangle in
        triangles.iter().filter(|it| (vertices[it[0] as usize].y - point.y).abs() < 0.06)
    {
        let [a, b, c] = triangle.map(|vertex| vertices[vertex as usize]);
        let offset = (a + b + c) / 3.0 - point;
        if offset.length() < nearest {
            (nearest, depth) = (offset.length(), offset.dot((b - a).cross(c - a).normalize()));
        }
    }
    depth
}
