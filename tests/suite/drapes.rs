//! Light cloth on the shapes that games use comes to rest, and nothing shows through it.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Quat, Vec3};
use pliant::{BendType, Collider, Density, Error, Shape, SoftBodyCreationSettings, SoftBodyId};
use pliant::{ClothMaterial, SoftBodySharedSettings, Vertex, VertexAttributes};
use pliant_samples::Scene;
use pliant_samples::scenes::everyday;

use crate::depenetration::overlap;
use crate::rig::*;
use crate::shapes::{cloth, cuboid, dust, floor, settings};

cases![
    a_napkin_sleeps_on_a_box,
    a_fold_beside_a_rim_is_left_alone,
    velocities_are_those_of_the_motion,
    a_sliding_cloth_is_not_damped,
    a_spinning_cloth_is_not_damped,
    faces_hold_a_strip_on_a_bar,
    faces_hold_a_strip_on_a_bar_that_bobs;
    slow:
    cloth_sleeps_on_a_table,
    cloth_sleeps_on_a_cylinder,
    cloth_sleeps_on_a_post,
    cloth_sleeps_on_a_hull,
    cloth_sleeps_on_a_statue,
    cloth_sleeps_on_terrain,
    cloth_sleeps_on_rubble,
    cloth_sleeps_on_a_bar,
    cloth_sleeps_on_a_table_that_is_free_to_slide,
    cloth_that_is_kept_awake_hardly_creeps;
    falls_short:
    cloth_that_is_kept_awake_does_not_creep,
];

fn a_napkin_sleeps_on_a_box(rig: Rig) -> Outcome {
    let (mut scene, mut napkin) = (everyday::table()?, SoftBodySharedSettings::builder());
    napkin.append_grid(11, 11, 0.04)?;
    napkin.set_density(Density::PerArea(0.2))?;
    napkin.create_constraints(
        &[VertexAttributes::default().with_shear_compliance(0.05)],
        BendType::None,
    )?;
    scene.bodies[0] =
        SoftBodyCreationSettings::new(&napkin.optimize()?).with_position([0.01, 0.32, 0.0]);
    scene.colliders[1] = cuboid([0.13, 0.15, 0.11], Vec3::Y * 0.15).with_friction(0.5);
    assert_sleeps(rig, Ok(scene))
}

/// The face is clear of the cylinder, though a corner of the rim lies 1 cm behind its plane. There is no gravity.
fn a_fold_beside_a_rim_is_left_alone(rig: Rig) -> Outcome {
    let corners = [(0.0972, 0.0, 1.696f32), (0.0895, -0.0424, 2.103), (0.1187, -0.0365, 1.804)]
        .map(|(radius, y, angle)| Vec3::new(radius * angle.cos(), y, radius * angle.sin()));
    let mut face = dust(corners.map(Vertex::new));
    face.add_face([0, 1, 2]);
    let (mut world, body) = rig.with(settings(face)?)?;
    world.set_gravity(Vec3::ZERO)?;
    world.add_collider(
        Collider::new(Shape::cylinder(0.75, 0.0891)).with_position(Vec3::Y * -0.75),
    )?;
    world.run(2)?;
    assert_below("how far it is pushed", widest_gap(&corners, &world.points(body)), 1e-6);
    Ok(())
}

/// The CPU lets the cloth come to rest, with sleeping off.
fn velocities_are_those_of_the_motion(rig: Rig) -> Outcome {
    for scene in [everyday::table()?, everyday::hull()?] {
        let awake = scene.bodies[0].clone().with_auto_substeps(1_000).with_allow_sleeping(false);
        let (mut world, body) = rig.start(&Scene { bodies: vec![awake], ..scene })?;
        rig.fast_forward(&mut world, 480)?;
        let (before, earlier) = (world.points(body), world.motions(body));
        world.run(1)?;
        let (after, later) = (world.points(body), world.motions(body));
        let error =
            |i: usize| (earlier[i].midpoint(later[i]) - (after[i] - before[i]) / DT).length();
        let errors = Vec::from_iter((0..before.len()).map(error));
        assert_below("the mean error in m/s", mean(&errors), 2e-3);
        assert_below("the largest", largest(errors), 0.1);
    }
    Ok(())
}

fn cloth_sleeps_on_a_table(rig: Rig) -> Outcome {
    assert_sleeps(rig, everyday::table())
}

fn cloth_sleeps_on_a_cylinder(rig: Rig) -> Outcome {
    let mut scene = everyday::table()?;
    scene.colliders[1] = Collider::new(Shape::cylinder(0.375, 0.6)).with_position(Vec3::Y * 0.375);
    assert_sleeps(rig, Ok(scene))
}

/// The cloth swings clear of the floor, and its folds stand out beside the corners of the rim.
fn cloth_sleeps_on_a_post(rig: Rig) -> Outcome {
    let fabric =
        ClothMaterial::new(0.2, 800.0).with_shear_stiffness(50.0).with_bend_stiffness(1e-5);
    for index in 0..4u8 {
        let (mut scene, mut cloth) = (everyday::table()?, SoftBodySharedSettings::builder());
        cloth.append_grid(29, 29, 0.043)?;
        cloth.create_cloth(fabric)?;
        let (turn, radius) = (0.4 * f32::from(index), 0.07 + 0.02 * f32::from(index));
        scene.bodies[0] = SoftBodyCreationSettings::new(&cloth.optimize()?)
            .with_friction(0.5)
            .with_position([0.01, 1.6, -0.005])
            .with_rotation(Quat::from_rotation_y(turn));
        scene.colliders[1] = Collider::new(Shape::cylinder(0.75, radius))
            .with_position(Vec3::Y * 0.75)
            .with_friction(0.5);
        assert_sleeps(rig, Ok(scene))?;
    }
    Ok(())
}

fn cloth_sleeps_on_a_hull(rig: Rig) -> Outcome {
    assert_sleeps(rig, everyday::hull())
}

fn cloth_sleeps_on_a_statue(rig: Rig) -> Outcome {
    assert_sleeps(rig, everyday::statue(1))
}

fn cloth_sleeps_on_terrain(rig: Rig) -> Outcome {
    assert_sleeps(rig, everyday::terrain(1))
}

fn cloth_sleeps_on_rubble(rig: Rig) -> Outcome {
    assert_sleeps(rig, everyday::rubble())
}

/// Nothing pushes the two sideways, so they must not move off.
fn cloth_sleeps_on_a_table_that_is_free_to_slide(rig: Rig) -> Outcome {
    let (mut scene, mut cloth) = (everyday::table()?, SoftBodySharedSettings::builder());
    cloth.append_grid(19, 19, 0.04)?;
    cloth.create_cloth(
        ClothMaterial::new(0.2, 800.0).with_shear_stiffness(50.0).with_bend_stiffness(1e-5),
    )?;
    scene.bodies[0] =
        SoftBodyCreationSettings::new(&cloth.optimize()?).with_position([0.03, 1.06, 0.02]);
    let table = cuboid([0.2, 0.05, 0.2], Vec3::Y).with_mass(5.0).with_friction(0.5);
    scene.colliders[1] =
        table.with_locked_translations([false, true, false]).with_locked_rotations([true; 3]);
    let (world, _) = sleeping(rig, &scene)?;
    let table = world.colliders().nth(1).expect("it has a table");
    assert_at("the table", world.collider(table)?.position(), Vec3::Y, 1e-3);
    Ok(())
}

/// A cloth that is 1.2 m long and `rows` wide falls on a level bar, and hangs clear of the floor.
fn over_a_bar(bar: Shape, offset: f32, rows: u32) -> Outcome<Scene> {
    let (mut scene, mut cloth) = (everyday::table()?, SoftBodySharedSettings::builder());
    cloth.append_grid(21, rows, 0.06)?;
    cloth.set_density(Density::PerArea(0.2))?;
    let attributes =
        VertexAttributes::default().with_shear_compliance(0.05).with_bend_compliance(2_000.0);
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;
    scene.bodies[0] =
        SoftBodyCreationSettings::new(&cloth.optimize()?).with_position([offset, 1.2, 0.007]);
    let bar = Collider::new(bar).with_rotation(Quat::from_rotation_x(FRAC_PI_2));
    scene.colliders[1] = bar.with_position(Vec3::Y).with_friction(0.5);
    Ok(scene)
}

/// It must stay there. One side is up to 1.4 times as heavy as the other, and the capstan equation allows 2.7.
fn cloth_sleeps_on_a_bar(rig: Rig) -> Outcome {
    for (bar, offset) in [(Shape::cylinder(0.8, 0.1), 0.013), (Shape::capsule(0.8, 0.1), 0.06)] {
        let scene = over_a_bar(bar, offset, 21)?;
        let (world, body) = sleeping(rig, &scene)?;
        assert_below("how far the bar shows", overlap(&world, &scene.colliders[1])?, 1e-3);
        assert_near("its top", world.bounds(body)?.max()[1], 1.105, 0.01);
    }
    Ok(())
}

/// About 0.6 and 0.3 m hang down. With a friction of 0.32, the capstan equation allows 0.8 m against 0.3.
fn faces_hold_a_strip_on_a_bar(rig: Rig) -> Outcome {
    let mut scene = over_a_bar(Shape::capsule(0.8, 0.1), 0.15, 3)?;
    scene.bodies[0] = scene.bodies[0].clone().with_linear_damping(3.0);
    let (mut world, body) = rig.start(&scene)?;
    rig.fast_forward(&mut world, 240)?;
    let before = world.points(body);
    world.run(30)?;
    assert_below("how far it slides in 0.5 s", widest_gap(&before, &world.points(body)), 2e-3);
    Ok(())
}

/// The bar goes up and down by 4 cm at 2 Hz, which is a third of gravity.
fn faces_hold_a_strip_on_a_bar_that_bobs(rig: Rig) -> Outcome {
    let mut scene = over_a_bar(Shape::capsule(0.8, 0.06), 0.06, 3)?;
    scene.bodies[0] = scene.bodies[0].clone().with_linear_damping(3.0);
    let (mut world, body) = rig.start(&scene)?;
    rig.fast_forward(&mut world, 240)?;
    let (bar, mut middles) = (world.colliders().nth(1).expect("it has a bar"), Vec::new());
    for step in 1..=60u8 {
        let rise = 0.02 * (1.0 - (f32::from(step) * DT * 2.0 * TAU).cos());
        world.move_collider(bar, Vec3::Y * (1.0 + rise), Quat::from_rotation_x(FRAC_PI_2))?;
        world.run(1)?;
        middles.push(world.points(body)[31].x);
    }
    assert_near("where its middle is, a cycle later", middles[59], middles[29], 2e-4);
    Ok(())
}

/// How fast a cloth creeps over a capsule of 7 cm radius, in m/s. Its faces bear it.
fn creep(rig: Rig) -> Outcome<f32> {
    let mut scene = over_a_bar(Shape::capsule(0.8, 0.07), 0.04, 21)?;
    let cloth = scene.bodies[0].clone().with_rotation(Quat::from_rotation_y(0.08));
    scene.bodies[0] = cloth.with_linear_damping(2.0);
    let (mut world, body) = rig.start(&scene)?;
    rig.fast_forward(&mut world, 600)?;
    world.run(10)?;
    let before = world.points(body);
    world.run(60)?;
    Ok(centroid(&before).distance(centroid(&world.points(body))))
}

/// That is slow enough for it to fall asleep, if it may.
fn cloth_that_is_kept_awake_hardly_creeps(rig: Rig) -> Outcome {
    assert_below("its creep in m/s", creep(rig)?, 1e-3);
    Ok(())
}

/// That is 1 mm in 100 s.
fn cloth_that_is_kept_awake_does_not_creep(rig: Rig) -> Outcome {
    assert_below("its creep in m/s", creep(rig)?, 1e-5);
    Ok(())
}

/// It slides for 5 s over a floor without friction, and only its linear damping slows it.
fn a_sliding_cloth_is_not_damped(rig: Rig) -> Outcome {
    for speed in [0.02, 0.3, 2.0] {
        let sheet = settings(cloth(3, 0.3, 0.1)?)?.with_friction(0.0).with_linear_damping(0.1);
        let (mut world, body) = rig.with(sheet.with_allow_sleeping(true))?;
        world.add_collider(floor())?;
        world.add_impulse(body, Vec3::X * 0.1 * speed)?;
        rig.fast_forward(&mut world, 295)?;
        world.run(5)?;
        let expected = speed * (-0.1f32 * 5.0).exp();
        assert_near("its speed", centroid(&world.motions(body)).x, expected, 0.02 * expected);
    }
    Ok(())
}

/// The floor has no friction, and the cloth no linear damping. Substeps of 3 ms lose 13% at this spin, and damping would take 98%.
fn a_spinning_cloth_is_not_damped(rig: Rig) -> Outcome {
    let sheet = settings(cloth(3, 0.5, 0.2)?)?.with_friction(0.0).with_linear_damping(0.0);
    let (mut world, body) = rig.with(sheet.with_allow_sleeping(true))?;
    world.add_collider(floor())?;
    for (vertex, point) in (0..).zip(world.points(body)) {
        world.set_vertex_velocity(body, vertex, (Vec3::Y * 2.0).cross(point))?;
    }
    let energy = world.energy(body) as f32;
    rig.fast_forward(&mut world, 295)?;
    world.run(5)?;
    assert_near("its energy after 5 s", world.energy(body) as f32, energy, 0.2 * energy);
    Ok(())
}

/// Runs a scene at the default settings until its cloth sleeps.
fn sleeping(rig: Rig, scene: &Scene) -> Outcome<(AnyWorld, SoftBodyId)> {
    let cloth = scene.bodies[0].clone().with_auto_substeps(1_000).with_allow_sleeping(true);
    let mut world = Scene { bodies: vec![cloth], ..scene.clone() }.start(rig.backend())?;
    let (body, mut steps) = (world.soft_bodies().next().expect("it has a cloth"), 0);
    while !world.is_sleeping(body)? && steps < 900 {
        steps += 1;
        world.step(DT)?;
    }
    assert_below("seconds until it sleeps", steps as f32 * DT, 15.0);
    Ok((world, body))
}

fn assert_sleeps(rig: Rig, scene: Result<Scene, Error>) -> Outcome {
    let scene = scene?;
    let (world, body) = sleeping(rig, &scene)?;
    assert_below(
        "how far a corner shows",
        deepest_corner(&world, body, &scene.colliders[1..])?,
        1e-3,
    );
    Ok(())
}

/// The most that a corner on a collider's top has passed through a face that lies over it.
fn deepest_corner(world: &AnyWorld, body: SoftBodyId, colliders: &[Collider]) -> Outcome<f32> {
    let (points, mut depths) = (world.points(body), Vec::new());
    let mut corners = Vec::new();
    for collider in colliders {
        let (rotation, position) =
            (Quat::from_array(collider.rotation()), Vec3::from(collider.position()));
        let placed = collider
            .triangles()?
            .into_iter()
            .map(|it| it.map(|corner| position + rotation * Vec3::from(corner)));
        corners
            .extend(placed.filter(|&[a, b, c]| (b - a).cross(c - a).normalize().y > 0.5).flatten());
    }
    corners.sort_by(|a, b| a.x.total_cmp(&b.x));
    for face in world.shared_settings(body)?.faces() {
        let [a, b, c] = face.map(|vertex| points[vertex as usize]);
        let normal = (b - a).cross(c - a).normalize();
        let [first, last] = [a.min(b).min(c), a.max(b).max(c)]
            .map(|end| corners.partition_point(|it| it.x < end.x));
        for &corner in corners[first..last].iter().filter(|_| normal.y > 0.5) {
            let is_under =
                [[a, b], [b, c], [c, a]].iter().all(|&[p, q]| (q - p).cross(corner - p).y >= 0.0);
            depths.extend(
                (is_under && (corner.y - a.y).abs() < 0.08).then(|| normal.dot(corner - a)),
            );
        }
    }
    Ok(largest(depths))
}
