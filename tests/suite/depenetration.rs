//! Coming out of a collider gives no speed.

use glam::{Quat, Vec3};
use pliant::{Collider, QueryFilter, Shape, Snapshot, SolidMaterial, Teleport};

use crate::rig::*;
use crate::self_collision::top_speed;
use crate::shapes::{cloth, cuboid, settings, sphere};
use crate::solids::{awake, block, floor};

cases![
    cloth_leaves_a_collider_at_rest,
    cloth_stays_where_a_collider_is_put_into_it,
    a_throw_outlasts_an_overlap,
    an_overlap_is_no_load,
    tilted_cloth_does_not_hop_out_of_the_floor,
    foam_that_starts_in_the_floor_does_not_jump,
    a_solid_comes_off_a_post,
    a_solid_comes_off_a_table,
    a_flat_face_leaves_an_edge_that_has_sunk_in,
    a_solid_comes_off_a_post_however_they_met,
    a_solid_comes_off_a_pole_through_its_middle,
    a_solid_on_a_rail_keeps_the_momentum_of_a_hit,
    foam_that_starts_through_two_walls_ends_between_them,
    foam_that_starts_squeezed_stays_there,
];

/// Each rises 1 cm through the middle of a level cloth at the origin.
fn bumps() -> [Collider; 3] {
    let pole = Collider::new(Shape::capsule(0.1, 0.03)).with_position(Vec3::Y * -0.12);
    [sphere(0.3, Vec3::Y * -0.29), cuboid([0.07; 3], Vec3::Y * -0.06), pole]
}

/// Looks at its second step, and at half a second. A rigid cloth cannot follow a dome, so it creeps a little.
/// The limit would lift it by 0.5 mm on Earth.
fn assert_stays(rig: Rig, world: &mut AnyWorld) -> Outcome {
    for skipped in [0, 26] {
        rig.fast_forward(world, skipped)?;
        world.run(2)?;
        assert_below("its speed", top_speed(world), 0.1);
    }
    Ok(())
}

/// There is no gravity.
fn cloth_leaves_a_collider_at_rest(rig: Rig) -> Outcome {
    for (bump, substeps) in bumps().into_iter().zip([300, 50, 5]) {
        let (mut world, body) =
            rig.with(settings(cloth(9, 0.04, 0.02)?)?.with_substeps(substeps))?;
        world.set_gravity(Vec3::ZERO)?;
        world.add_collider(bump)?;
        assert_stays(rig, &mut world)?;
        assert!(world.points(body)[40].y > 0.009, "it has come out");
    }
    Ok(())
}

/// The collider is added, or one of the two is teleported.
fn cloth_stays_where_a_collider_is_put_into_it(rig: Rig) -> Outcome {
    let ([bump, ..], away) = (bumps(), Vec3::Y * -5.0);
    for way in 0..3 {
        let (mut world, body) = rig.with(settings(cloth(9, 0.04, 0.02)?)?.with_substeps(20))?;
        world.set_gravity(Vec3::ZERO)?;
        let place = Vec3::from(bump.position());
        let collider = world.add_collider(bump.clone().with_position(place + away))?;
        world.run(2)?;
        match way {
            0 => _ = world.add_collider(bump.clone())?,
            1 => world.set_collider(collider, bump.clone())?,
            _ => world.teleport(body, Teleport::new(Vec3::ZERO, away))?,
        }
        assert_stays(rig, &mut world)?;
    }
    Ok(())
}

fn a_throw_outlasts_an_overlap(rig: Rig) -> Outcome {
    let thrown = settings(cloth(9, 0.04, 0.02)?)?.with_substeps(20).with_linear_damping(0.0);
    let ((mut world, body), [bump, ..]) = (rig.with(thrown)?, bumps());
    world.set_gravity(Vec3::ZERO)?;
    world.add_collider(bump)?;
    world.run(2)?;
    world.add_impulse(body, Vec3::Y * 0.02 * 3.0)?;
    world.run(12)?;
    assert_near("its speed", centroid(&world.motions(body)).y, 3.0, 0.03);
    Ok(())
}

/// A cloth that starts 5 mm in the floor slides at 3 m/s, or is thrown up as well.
fn an_overlap_is_no_load(rig: Rig) -> Outcome {
    for (up, expected) in
        [(0.0, Vec3::X * (3.0 - 0.5 * G * DT)), (4.0, Vec3::new(3.0, 4.0 - G * DT, 0.0))]
    {
        let sheet = settings(cloth(5, 0.1, 0.03)?)?.with_friction(0.5).with_linear_damping(0.0);
        let (mut world, body) = rig.with(sheet.with_vertex_radius(0.005))?;
        world.add_collider(floor(0.5))?;
        world.add_impulse(body, Vec3::new(3.0, up, 0.0) * 0.03)?;
        world.run(1)?;
        assert_at("its velocity", centroid(&world.motions(body)), expected, 0.01);
    }
    Ok(())
}

/// Its lower edge starts 3 cm deep.
fn tilted_cloth_does_not_hop_out_of_the_floor(rig: Rig) -> Outcome {
    let sheet = settings(cloth(11, 0.05, 0.05)?)?.with_rotation(Quat::from_rotation_x(0.5));
    let (mut world, body) =
        rig.with(sheet.with_position(Vec3::Y * (0.25 * 0.5f32.sin() - 0.03)))?;
    world.add_collider(floor(0.5))?;
    for _ in 0..12 {
        world.run(1)?;
        assert_below("its lowest point", world.bounds(body)?.min()[1], 0.005);
    }
    assert_near("its lowest point", world.bounds(body)?.min()[1], 0.0, 1e-3);
    Ok(())
}

/// Pushed out at once, it would be dented, and jump by metres.
fn foam_that_starts_in_the_floor_does_not_jump(rig: Rig) -> Outcome {
    let cube = awake(block([2; 3], 0.1, SolidMaterial::FOAM)?)?;
    for depth in [0.005, 0.04, 0.15] {
        let (mut world, body) = rig.with(cube.clone().with_position([0.0, 0.1 - depth, 0.0]))?;
        world.add_collider(floor(0.5))?;
        for _ in 0..8 {
            world.run(4)?;
            assert!(world.bounds(body)?.min()[1] < 0.02, "it has jumped");
        }
        assert_near("its bottom", world.bounds(body)?.min()[1], 0.0, 1e-3);
    }
    Ok(())
}

/// Most vertices in each collider are nearest to its side, or to its far face. There is no gravity.
fn a_solid_comes_off_a_post(rig: Rig) -> Outcome {
    let cube = awake(block([3; 3], 0.1, SolidMaterial::FOAM)?)?;
    let post = |shape| Collider::new(shape).with_position(Vec3::Y * -0.3);
    let shelf = cuboid([1.0, 0.01, 1.0], Vec3::Y * -0.01);
    for (collider, depth) in [
        (post(Shape::cylinder(0.3, 0.12)), 0.08),
        (post(Shape::capsule(0.25, 0.05)), 0.05),
        (shelf, 0.13),
    ] {
        let (mut world, body) = rig.with(cube.clone().with_position(Vec3::Y * (0.15 - depth)))?;
        world.set_gravity(Vec3::ZERO)?;
        world.add_collider(collider.clone())?;
        world.run(2)?;
        let stored = world.snapshot()?.to_bytes()?;
        world.restore(&Snapshot::from_bytes(&stored)?)?;
        rig.fast_forward(&mut world, 80)?;
        world.run(2)?;
        assert_below("its overlap", overlap(&world, &collider)?, 1e-3);
        assert_near("its bottom", world.bounds(body)?.min()[1], 0.0, 0.01);
        assert_below("its speed", top_speed(&world), 0.01);
    }
    Ok(())
}

/// The top and the leg are both in it, and it is teleported there after an edit.
fn a_solid_comes_off_a_table(rig: Rig) -> Outcome {
    let cube = awake(block([2; 3], 0.1, SolidMaterial::FOAM)?)?;
    let (mut world, body) = rig.with(cube.with_position(Vec3::Y * 5.0))?;
    world.set_gravity(Vec3::ZERO)?;
    let parts = [
        cuboid([0.5, 0.015, 0.4], [-0.45, 0.05, -0.35]),
        cuboid([0.02, 0.35, 0.02], Vec3::Y * -0.3),
    ];
    parts.iter().try_for_each(|part| world.add_collider(part.clone()).map(drop))?;
    world.run(1)?;
    world.set_vertex_position(body, 0, world.points(body)[0])?;
    world.teleport(body, Teleport::new(Vec3::Y * 5.0, Vec3::ZERO))?;
    world.run(2)?;
    rig.fast_forward(&mut world, 120)?;
    for part in &parts {
        assert_below("its overlap", overlap(&world, part)?, 1e-3);
    }
    assert_below("its speed", top_speed(&world), 0.01);
    Ok(())
}

/// A shelf is 1 mm deep in the side of a cube, between two rows of its vertices.
fn a_flat_face_leaves_an_edge_that_has_sunk_in(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(awake(block([2; 3], 0.1, SolidMaterial::FOAM)?)?)?;
    world.set_gravity(Vec3::ZERO)?;
    let shelf = cuboid([0.5, 0.015, 0.4], [-0.45, 0.05, -0.499]);
    world.add_collider(shelf.clone())?;
    world.run(3)?;
    assert_below("its overlap", overlap(&world, &shelf)?, 1e-4);
    Ok(())
}

/// A post whose top is 7 cm inside a cube of 20 cm at the origin.
fn post() -> Collider {
    Collider::new(Shape::capsule(0.25, 0.04)).with_position(Vec3::Y * -0.32)
}

/// The cube is teleported twice, or the post is added later, or it is dynamic, or it is added clear and then put in. There is no gravity.
fn a_solid_comes_off_a_post_however_they_met(rig: Rig) -> Outcome {
    let cube = awake(block([2; 3], 0.1, SolidMaterial::FOAM)?)?.with_linear_damping(0.0);
    for way in 0..5 {
        let (mut world, body) = rig.with(cube.clone().with_position(Vec3::Y * 0.002))?;
        world.set_gravity(Vec3::ZERO)?;
        world.run(if way == 2 || way == 4 { 2 } else { 0 })?;
        let (inside, clear) = (post(), post().with_position(Vec3::Y * -0.395));
        let post = world.add_collider(match way {
            3 => post().with_mass(20.0),
            4 => clear,
            _ => post(),
        })?;
        if way == 4 {
            world.run(1)?;
            world.set_collider(post, inside)?;
        }
        if way < 2 {
            let first = Vec3::Y * [1.0, 0.002][way];
            world.teleport(body, Teleport::new(Vec3::ZERO, first))?;
            world.run(1)?;
            world.teleport(body, Teleport::new(first, Vec3::ZERO))?;
        }
        world.run(1)?;
        rig.fast_forward(&mut world, 150)?;
        assert_below("its overlap", overlap(&world, &world.collider(post)?.clone())?, 1e-3);
        // A dynamic post comes back by 0.04 m/s, and the cube bounces off at up to twice that.
        assert_below("its speed", top_speed(&world), if way == 3 { 0.085 } else { 0.01 });
        let [own, other] = [
            world.mass_properties(body)?.linear_velocity(),
            world.collider(post)?.linear_velocity(),
        ];
        if way == 3 {
            let mass = world.mass_properties(body)?.mass();
            assert_at("their momentum", Vec3::from(own) * mass, Vec3::from(other) * -20.0, 1e-3);
        }
    }
    Ok(())
}

/// It has no hole, so it is no sleeve. There is no gravity.
fn a_solid_comes_off_a_pole_through_its_middle(rig: Rig) -> Outcome {
    for shape in [Shape::capsule(0.5, 0.02), Shape::cuboid([0.03, 0.5, 0.03])] {
        let (mut world, _) = rig.with(awake(block([4; 3], 0.05, SolidMaterial::FOAM)?)?)?;
        world.set_gravity(Vec3::ZERO)?;
        let pole = Collider::new(shape);
        world.add_collider(pole.clone())?;
        world.run(1)?;
        rig.fast_forward(&mut world, 120)?;
        assert_below("its overlap", overlap(&world, &pole)?, 1e-3);
    }
    Ok(())
}

/// Another cube hits it from the side at 3 m/s. They move along a smooth rail, which starts 7 cm deep in it. There is no gravity.
fn a_solid_on_a_rail_keeps_the_momentum_of_a_hit(rig: Rig) -> Outcome {
    let cube = awake(block([2; 3], 0.1, SolidMaterial::FOAM)?)?.with_linear_damping(0.0);
    let (mut world, first) = rig.with(cube.clone().with_soft_collision(0.01))?;
    world.set_gravity(Vec3::ZERO)?;
    let rail = Collider::new(Shape::cuboid([2.0, 0.2, 0.03])).with_position(Vec3::Y * -0.23);
    world.add_collider(rail.with_friction(0.0))?;
    let second = cube.with_soft_collision(0.01).with_position([-0.3, 0.08, 0.0]);
    let second = world.add_soft_body(second)?;
    world.add_impulse(second, Vec3::X * 3.0 * world.mass_properties(second)?.mass() as f32)?;
    world.run(6)?;
    let speed = |body| Ok::<_, pliant::Error>(world.mass_properties(body)?.linear_velocity()[0]);
    assert_near("their summed speeds", speed(first)? + speed(second)?, 3.0, 0.03);
    Ok(())
}

pub fn overlap(world: &AnyWorld, collider: &Collider) -> Outcome<f32> {
    let hits = world.collide_shape(collider, QueryFilter::default())?;
    Ok(hits.first().map_or(0.0, |deepest| deepest.depth()))
}

/// Its sides start beyond the middles of the two walls.
fn foam_that_starts_through_two_walls_ends_between_them(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(block([2; 3], 0.1, SolidMaterial::FOAM)?)?)?;
    for side in [-1.0, 1.0] {
        world.add_collider(cuboid([0.01, 0.5, 0.5], Vec3::X * 0.09 * side).with_friction(1.0))?;
    }
    world.run(15)?;
    assert_near("its width", world.bounds(body)?.size()[0], 0.16, 1e-3);
    Ok(())
}

/// Two pads grip the top 3 cm of it, each 1 cm deep. Moving down would free it.
fn foam_that_starts_squeezed_stays_there(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(block([2; 3], 0.05, SolidMaterial::FOAM)?)?)?;
    for side in [-1.0, 1.0] {
        world
            .add_collider(cuboid([0.02, 0.05, 0.1], [0.06 * side, 0.07, 0.0]).with_friction(1.0))?;
    }
    world.run(10)?;
    assert_near("its top", world.bounds(body)?.max()[1], 0.05, 0.01);
    Ok(())
}
