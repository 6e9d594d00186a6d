//! A soft body presses cloth on a collider, which bears the load and is not entered.

use glam::{Quat, Vec3};
use pliant::{Collider, Shape, SoftBodyCreationSettings, SoftBodyId};

use crate::crossings::crossings;
use crate::rig::*;
use crate::self_collision::cloth;
use crate::shapes::{cuboid, settings};
use crate::soft_collision::{THICKNESS, WEIGHT, cube};
use crate::solids::{FOAM, awake, block, floor};

cases![
    a_load_grips_a_platform_through_cloth,
    a_dynamic_slab_takes_a_blow_through_cloth;
    slow:
    a_load_that_was_just_added_does_not_break_through,
    a_load_on_sloping_cloth_does_not_creep,
    a_load_slides_down_cloth_by_coulombs_law,
    a_load_takes_cloth_along_down_a_smooth_slope,
    a_load_pushes_no_cloth_into_a_fixed_ball,
    a_load_pushes_no_cloth_into_a_groove,
    a_load_pushes_no_cloth_into_a_groove_that_rises,
    a_load_pushes_no_cloth_into_a_ball_that_rises,
    a_load_pushes_no_cloth_into_a_dynamic_table;
    falls_short:
        a_blow_pushes_no_cloth_into_a_groove_that_rises,
    a_load_pushes_no_cloth_into_a_light_table,
    a_load_on_two_layers_of_sloping_cloth_does_not_creep,
];

fn a_load_pushes_no_cloth_into_a_fixed_ball(rig: Rig) -> Outcome {
    load_on_ball(rig, 0.0)
}

fn a_load_pushes_no_cloth_into_a_ball_that_rises(rig: Rig) -> Outcome {
    load_on_ball(rig, 0.24)
}

fn load_on_ball(rig: Rig, speed: f32) -> Outcome {
    let (mut world, start) = (rig.world(), Vec3::NEG_Y * 0.15);
    let ball = world
        .add_collider(Collider::new(Shape::sphere(0.25)).with_position(start).with_friction(0.5))?;
    let sheet = add_loaded_cloth(&mut world)?;
    let mut depth = 0.0f32;
    for step in 0..45 {
        let centre = start + Vec3::Y * speed * DT * step as f32;
        if speed > 0.0 {
            world.move_collider(ball, centre, Quat::IDENTITY)?;
        }
        world.run(1)?;
        depth = world
            .points(sheet)
            .iter()
            .fold(depth, |depth, point| depth.max(0.25 - point.distance(centre)));
    }
    assert_below("its depth in the ball", depth, 1e-4);
    Ok(())
}

fn a_load_pushes_no_cloth_into_a_groove(rig: Rig) -> Outcome {
    load_in_groove(rig, 0.0, 1)
}

/// The load has landed after 30 steps.
fn a_load_pushes_no_cloth_into_a_groove_that_rises(rig: Rig) -> Outcome {
    load_in_groove(rig, 0.1, 30)
}

/// Cloth that has yet to touch a moving collider has no plane on it.
fn a_blow_pushes_no_cloth_into_a_groove_that_rises(rig: Rig) -> Outcome {
    load_in_groove(rig, 0.1, 1)
}

fn load_in_groove(rig: Rig, speed: f32, first_step: u32) -> Outcome {
    let (mut world, walls) = (rig.world(), [0.6, -0.6].map(|x| Vec3::new(x, 0.8, 0.0)));
    for wall in walls {
        world.add_collider(
            Collider::new(Shape::plane(wall)).with_linear_velocity(Vec3::Y * speed),
        )?;
    }
    let (sheet, mut depth) = (add_loaded_cloth(&mut world)?, 0.0f32);
    world.run(first_step as usize - 1)?;
    for step in first_step..=45 {
        world.run(1)?;
        let bottom = Vec3::Y * speed * DT * step as f32;
        depth = depth.max(largest(
            world
                .points(sheet)
                .iter()
                .flat_map(|point| walls.map(|wall| wall.dot(bottom - *point))),
        ));
    }
    assert_below("its depth in the walls", depth, 1e-4);
    Ok(())
}

/// A cube of 400 g lies on 5 g of cloth, which a platform draws along at 0.2 m/s. The cloth's own weight would give too little friction.
fn a_load_grips_a_platform_through_cloth(rig: Rig) -> Outcome {
    let mut world = rig.world();
    let platform = Collider::new(Shape::cuboid([1.0, 0.1, 1.0])).with_position(Vec3::Y * -0.1);
    world.add_collider(platform.with_friction(0.5).with_linear_velocity(Vec3::X * 0.2))?;
    let sheet = settings(cloth(5, 0.3, 0.005)?)?.with_soft_collision(THICKNESS).with_friction(0.5);
    let sheet = world.add_soft_body(sheet.with_contact_reports(true))?;
    let load = cube(2, FOAM.with_friction(0.5))?.with_position(Vec3::Y * (0.1 + THICKNESS));
    let load = world.add_soft_body(load)?;
    rig.fast_forward(&mut world, 90)?;
    world.run(5)?;
    assert_near("the load's speed", centroid(&world.motions(load)).x, 0.2, 0.01);
    let force: f32 = world.contacts(sheet)?.iter().map(|contact| contact.force()[1]).sum();
    assert_near("the force on the cloth", force, WEIGHT + 0.005 * G, 0.1 * WEIGHT);
    Ok(())
}

/// A cloth of 50 g, with a cube of 4 kg that falls on it from 30 cm.
fn add_loaded_cloth(world: &mut AnyWorld) -> Outcome<SoftBodyId> {
    let load = cube(3, FOAM.with_density(500.0).with_youngs_modulus(2e5).with_friction(0.5))?;
    world.add_soft_body(
        load.with_position([0.01, 0.6, 0.0]).with_rotation(Quat::from_rotation_z(0.4)),
    )?;
    world.add_soft_body(
        settings(cloth(21, 0.5, 0.05)?)?.with_soft_collision(0.005).with_position([0.0, 0.2, 0.0]),
    )
}

/// A cube of 400 g hits 5 g of cloth on a free slab of 2 kg, at 1 m/s and off its centre. There is no gravity.
fn a_dynamic_slab_takes_a_blow_through_cloth(rig: Rig) -> Outcome {
    let mut world = rig.world();
    world.set_gravity(Vec3::ZERO)?;
    let slab = world.add_collider(cuboid([0.3, 0.05, 0.3], Vec3::Y * -0.05).with_mass(2.0))?;
    let sheet =
        settings(cloth(5, 0.3, 0.005)?)?.with_soft_collision(THICKNESS).with_linear_damping(0.0);
    let sheet = world.add_soft_body(sheet)?;
    let load = cube(2, FOAM)?.with_position([0.02, 0.11, 0.0]).with_linear_damping(0.0);
    let load = world.add_soft_body(load)?;
    world.add_impulse(load, Vec3::Y * -0.4)?;
    world.run(3)?;
    let speed = world.collider(slab)?.linear_velocity()[1];
    let momentum = |body| Ok::<_, pliant::Error>(world.mass_properties(body)?.linear_velocity()[1]);
    assert_near(
        "the momentum",
        2.0 * speed + 0.4 * momentum(load)? + 0.005 * momentum(sheet)?,
        -0.4,
        2e-3,
    );
    // The slab gets 0.17 m/s from a dead blow, and twice that from an elastic one.
    assert_near("the slab's speed", speed, -0.25, 0.085);
    Ok(())
}

/// A cube of 4 kg starts 3 cm over a cloth on the floor, at 2 m/s.
fn a_load_that_was_just_added_does_not_break_through(rig: Rig) -> Outcome {
    let mut world = rig.world();
    world.add_collider(floor(0.5))?;
    world.add_soft_body(settings(cloth(11, 0.25, 0.0125)?)?.with_soft_collision(0.005))?;
    let load =
        cube(3, FOAM.with_density(500.0).with_youngs_modulus(2e5))?.with_soft_collision(0.005);
    let load = world.add_soft_body(load.with_position([0.03, 0.13, 0.0]))?;
    world.add_impulse(load, Vec3::Y * -8.0)?;
    for _ in 0..4 {
        world.run(1)?;
        assert_eq!(crossings(&world), 0);
    }
    Ok(())
}

fn a_load_pushes_no_cloth_into_a_dynamic_table(rig: Rig) -> Outcome {
    load_on_table(rig, 2.0)
}

fn a_load_pushes_no_cloth_into_a_light_table(rig: Rig) -> Outcome {
    load_on_table(rig, 0.1)
}

/// The table is dynamic, and free to slide. The load lands after 0.24 s.
fn load_on_table(rig: Rig, mass: f32) -> Outcome {
    let mut world = rig.world();
    let table = cuboid([1.0, 0.05, 1.0], Vec3::Y * 0.14).with_mass(mass);
    world.add_collider(
        table.with_locked_translations([false, true, false]).with_locked_rotations([true; 3]),
    )?;
    let (sheet, mut depth) = (add_loaded_cloth(&mut world)?, 0.0f32);
    rig.fast_forward(&mut world, 13)?;
    for _ in 0..8 {
        world.run(1)?;
        depth = depth.max(0.19 - world.bounds(sheet)?.min()[1]);
    }
    assert_below("its depth in the table", depth, 1e-4);
    Ok(())
}

/// A block of 16 x 8 x 16 cm is put on `layers` of cloth of 200 g/m², on a rough floor that slopes by 3 in 10. Returns its
/// speeds along the slope over the next two tenths of a second, once `steps` have passed.
fn speeds_on_slope(
    rig: Rig,
    layers: u8,
    density: f32,
    friction: f32,
    steps: usize,
) -> Outcome<[f32; 2]> {
    let mut world = rig.world();
    world.set_gravity(Vec3::new(0.3, -1.0, 0.0).normalize() * G)?;
    world.add_collider(floor(4.0))?;
    let sheet = settings(cloth(13, 0.48, 0.046)?)?.with_friction(friction).with_substeps(50);
    let height = |layer: u8| Vec3::Y * 0.005 * f32::from(layer);
    for layer in 0..layers {
        world
            .add_soft_body(sheet.clone().with_soft_collision(0.005).with_position(height(layer)))?;
    }
    let load = awake(block([4, 2, 4], 0.04, FOAM.with_density(density).with_friction(friction))?)?;
    let load = load.with_soft_collision(0.005).with_linear_damping(0.0);
    let load =
        world.add_soft_body(load.with_position(Vec3::new(-0.11, 0.04, 0.01) + height(layers)))?;
    rig.fast_forward(&mut world, steps)?;
    let mut speed = || {
        let before = centroid(&world.points(load));
        world.run(6).map(|()| (centroid(&world.points(load)) - before).x / 0.1)
    };
    Ok([speed()?, speed()?])
}

/// The limit is 1 mm in 20 s.
fn a_load_on_sloping_cloth_does_not_creep(rig: Rig) -> Outcome {
    for (density, friction) in [(100.0, 0.8), (1_000.0, 0.4)] {
        assert_below(
            "its creep in m/s",
            speeds_on_slope(rig, 1, density, friction, 90)?[1].abs(),
            5e-5,
        );
    }
    Ok(())
}

fn a_load_on_two_layers_of_sloping_cloth_does_not_creep(rig: Rig) -> Outcome {
    assert_below("its creep in m/s", speeds_on_slope(rig, 2, 1_000.0, 0.8, 90)?[1].abs(), 5e-5);
    Ok(())
}

fn a_load_slides_down_cloth_by_coulombs_law(rig: Rig) -> Outcome {
    let expected = G * (0.3 - 0.2) / 0.3f32.hypot(1.0);
    for density in [100.0, 1_000.0] {
        let [first, second] = speeds_on_slope(rig, 1, density, 0.2, 12)?;
        assert_near("its acceleration", (second - first) / 0.1, expected, 0.2 * expected);
    }
    Ok(())
}

/// Friction is 0.5 between the two, and 0.1 under the cloth. So they slide together, by the lesser.
fn a_load_takes_cloth_along_down_a_smooth_slope(rig: Rig) -> Outcome {
    let mut world = rig.world();
    world.set_gravity(Vec3::new(0.3, -1.0, 0.0).normalize() * G)?;
    world.add_collider(floor(0.02))?;
    let sheet = settings(cloth(7, 0.24, 0.012)?)?.with_friction(0.5).with_substeps(50);
    let load = awake(block([2, 1, 2], 0.05, FOAM.with_density(500.0).with_friction(0.5))?)?;
    let add =
        |body: SoftBodyCreationSettings| body.with_soft_collision(0.005).with_linear_damping(0.0);
    let bodies = [
        world.add_soft_body(add(sheet))?,
        world.add_soft_body(add(load).with_position([0.01, 0.03, 0.01]))?,
    ];
    rig.fast_forward(&mut world, 24)?;
    world.run(6)?;
    let expected = 0.5 * G * (0.3 - 0.1) / 0.3f32.hypot(1.0);
    for body in bodies {
        assert_near(
            "its speed after 0.5 s",
            centroid(&world.motions(body)).x,
            expected,
            0.1 * expected,
        );
    }
    Ok(())
}
