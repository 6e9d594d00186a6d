//! Friction follows the whole normal force, so what two colliders pinch is held, and holds them apart.

use glam::{Quat, Vec3};
use pliant::rapier_036::rapier3d::prelude::ColliderBuilder;
use pliant::{Collider, ColliderId, Shape, SoftBodyCreationSettings, SoftBodyId};
use pliant::{SoftBodySharedSettings, SolidMaterial};
use pliant_samples::scenes::hello_towel;

use crate::both::Both;
use crate::rig::*;
use crate::shapes::*;

cases![
    pads_that_are_pressed_hold_a_cloth,
    pads_that_are_placed_hold_a_cloth,
    a_cloth_that_folds_over_stays_held,
    fingertips_hold_a_face,
    a_gripped_solid_does_not_creep,
    a_box_rides_on_a_pulled_cloth,
    a_box_on_a_cloth_follows_coulomb,
    a_box_of_rapier_rides_on_a_pulled_cloth,
    a_box_of_rapier_sleeps_on_a_cloth_and_is_kicked,
    two_fingers_press_a_palm,
    cloth_does_not_creep_on_a_tray_that_speeds_up,
    a_plank_follows_what_bears_most_of_it,
    a_towel_is_folded;
    slow:
    a_towel_is_folded_on_one_backend,
];

/// Of 20 g, upright, and 2 mm thick.
fn towel(friction: f32) -> Outcome<SoftBodyCreationSettings> {
    let towel = SoftBodyCreationSettings::new(&cloth(8, 0.02, 0.02)?.optimize()?);
    let upright = towel.with_rotation(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2));
    Ok(upright.with_friction(friction).with_vertex_radius(0.001))
}

fn pad(half_size: f32, place: Vec3, friction: f32) -> Collider {
    cuboid([half_size, half_size, 0.005], place).with_friction(friction)
}

/// Two pads of 50 g, which can only close.
fn press(
    world: &mut AnyWorld,
    force: f32,
    pad: impl Fn(f32) -> Collider,
) -> Outcome<[ColliderId; 2]> {
    let [first, second] = [-1.0, 1.0].map(|side| {
        let pad = pad(side).with_mass(0.05).with_locked_rotations([true; 3]);
        let pad = pad.with_locked_translations([true, true, false]);
        world.add_collider(pad.with_acceleration(Vec3::Z * (-side * force / 0.05), Vec3::ZERO))
    });
    Ok([first?, second?])
}

fn height(world: &AnyWorld, body: SoftBodyId) -> f32 {
    centroid(&world.points(body)).y
}

/// The cloth weighs 0.196 N. At 2 N each, friction 0.5 holds ten times that, and 0.03 holds 0.12 N.
fn pads_that_are_pressed_hold_a_cloth(rig: Rig) -> Outcome {
    for (friction, acceleration) in [(0.5, 0.0), (0.03, G - 0.12 / 0.02)] {
        let (mut world, body) = rig.with(towel(friction)?.with_linear_damping(0.0))?;
        let pads =
            press(&mut world, 2.0, |side| pad(0.018, Vec3::new(0.0, 0.0, side * 0.006), friction))?;
        world.run(8)?;
        let gap =
            world.collider_position(pads[1])?[2] - world.collider_position(pads[0])?[2] - 0.01;
        assert_near("the gap", gap, 0.002, 1e-4);
        let speed = acceleration * 8.0 * DT;
        assert_near("its speed", -centroid(&world.motions(body)).y, speed, 0.1 * speed + 0.02);
        let held = world.points(body)[27].y - 0.01;
        assert_near("its fall", -held, speed * 4.0 * DT, 0.01 * speed + 1e-4);
    }
    Ok(())
}

/// The pads squeeze it by 0.2 mm. They hold it while they stand, and lift it by 5 cm. Without friction it
/// falls, between pads that are so large that no vertex passes a rim.
fn pads_that_are_placed_hold_a_cloth(rig: Rig) -> Outcome {
    for (friction, speed, rise) in [(0.5, 0.0, 0.0), (0.5, 0.3, 0.05), (0.0, 0.3, -G / 72.0)] {
        let (mut world, body) = rig.with(towel(friction)?.with_linear_damping(0.0))?;
        for side in [-1.0, 1.0] {
            let pad = pad(
                if friction > 0.0 { 0.018 } else { 0.4 },
                Vec3::new(0.0, 0.0, side * 0.0059),
                friction,
            );
            world.add_collider(pad.with_linear_velocity(Vec3::Y * speed))?;
        }
        world.run(10)?;
        assert_near(
            "its rise",
            world.points(body)[27].y - 0.01,
            rise,
            0.05 * (-rise).max(0.0) + 2e-4,
        );
    }
    Ok(())
}

/// Holds a cloth of 20 g and 0.3 m with 2 N, at a point near its top, until the corners have fallen.
fn assert_holds(rig: Rig, half_size: f32, place: Vec3) -> Outcome {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(16, 16, 0.02)?;
    cloth.set_total_mass(0.02)?;
    cloth.create_constraints(&[Default::default()], pliant::BendType::None)?;
    let cloth = settings(cloth)?.with_rotation(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2));
    let (mut world, body) = rig.with(cloth.with_friction(0.5).with_vertex_radius(0.001))?;
    let pads =
        press(&mut world, 2.0, |side| pad(half_size, place + Vec3::Z * (side * 0.006), 0.5))?;
    rig.fast_forward(&mut world, 58)?;
    world.run(2)?;
    let gap = world.collider_position(pads[1])?[2] - world.collider_position(pads[0])?[2] - 0.01;
    assert_near("the gap", gap, 0.002, 5e-4);
    let beside = [23, 24, 39, 40].map(|vertex| world.points(body)[vertex]);
    assert_below("its slip", (centroid(&beside) - place).with_z(0.0).length(), 0.001);
    Ok(())
}

fn a_cloth_that_folds_over_stays_held(rig: Rig) -> Outcome {
    assert_holds(rig, 0.015, Vec3::Y * 0.12)
}

/// No vertex lies between these.
fn fingertips_hold_a_face(rig: Rig) -> Outcome {
    assert_holds(rig, 0.006, Vec3::Y * 0.12)
}

/// The pads could hold ten times the weight of the 100 g cube.
fn a_gripped_solid_does_not_creep(rig: Rig) -> Outcome {
    let mut cube = SoftBodySharedSettings::builder();
    cube.append_solid_block(
        [4; 3],
        0.01,
        SolidMaterial::new(1e5, 0.4).with_density(1562.5).with_friction(1.0),
    )?;
    let (mut world, body) =
        rig.with(SoftBodyCreationSettings::new(&cube.optimize()?).with_allow_sleeping(false))?;
    press(&mut world, 5.0, |side| pad(0.04, Vec3::Z * side * 0.025, 1.0))?;
    rig.fast_forward(&mut world, 90)?;
    let before = height(&world, body);
    world.run(12)?;
    assert_near("its creep in m/s", (height(&world, body) - before) / (12.0 * DT), 0.0, 5e-5);
    Ok(())
}

/// A box of 2 kg on a cloth on a slope. The friction coefficients are geometric means with the cloth's 0.5.
fn laid_table(
    rig: Rig,
    [table, weight]: [f32; 2],
    slope: f32,
) -> Outcome<(AnyWorld, SoftBodyId, ColliderId)> {
    let cloth = SoftBodyCreationSettings::new(&cloth(9, 0.05, 0.032)?.optimize()?);
    let (mut world, body) = rig.with(cloth.with_friction(0.5).with_linear_damping(0.0))?;
    world.set_gravity(Vec3::new(slope, -1.0, 0.0) * G)?;
    world.add_collider(Collider::new(Shape::plane(Vec3::Y)).with_friction(2.0 * table * table))?;
    let load = cuboid([0.09, 0.03, 0.09], Vec3::Y * 0.03).with_friction(2.0 * weight * weight);
    let load = world.add_collider(load.with_mass(2.0))?;
    Ok((world, body, load))
}

/// Even on a table that is rougher than the box, only the box's own inertia holds it back.
fn a_box_rides_on_a_pulled_cloth(rig: Rig) -> Outcome {
    for frictions in [[0.4, 0.6], [0.5, 0.3]] {
        let (mut world, body, load) = laid_table(rig, frictions, 0.0)?;
        for vertex in (8..81).step_by(9) {
            world.set_inv_mass(body, vertex, 0.0)?;
            world.set_vertex_velocity(body, vertex, Vec3::X * 0.1)?;
        }
        rig.fast_forward(&mut world, 120)?;
        world.run(6)?;
        let (place, under) = (world.collider_position(load)?[0], world.points(body)[40].x);
        assert_near("the box on the cloth", place - under, 0.0, 0.003);
        // The cloth stretches a little.
        assert_near("how far it has come", place, 0.1 * 126.0 * DT, 0.02);
    }
    Ok(())
}

/// It stays up to the lower coefficient, and then slides: over the cloth, or with it.
fn a_box_on_a_cloth_follows_coulomb(rig: Rig) -> Outcome {
    for (frictions, slope, carried) in
        [([0.4, 0.6], 0.3, 0.0), ([0.4, 0.6], 0.5, 1.0), ([0.6, 0.4], 0.5, 0.0)]
    {
        let (mut world, body, load) = laid_table(rig, frictions, slope)?;
        world.run(12)?;
        let speed = (slope - 0.4f32).max(0.0) * G * 12.0 * DT;
        assert_at(
            "the box's velocity",
            world.collider(load)?.linear_velocity(),
            Vec3::X * speed,
            0.1 * speed + 1e-3,
        );
        assert_at(
            "its place",
            world.collider_position(load)?,
            [speed * 6.0 * DT, 0.03, 0.0],
            0.015 * speed + 5e-5,
        );
        assert_near(
            "the cloth's speed",
            world.motions(body)[40].x,
            carried * speed,
            0.1 * speed + 1e-3,
        );
    }
    Ok(())
}

/// Rapier's own step has the box on the table, which the cloth must take over. It is pulled fast and slowly.
fn a_box_of_rapier_rides_on_a_pulled_cloth(rig: Rig) -> Outcome {
    for (radius, speed) in [(0.0, 0.2), (0.0, 0.03), (0.0005, 0.2), (0.001, 0.03), (0.005, 0.2)] {
        let cloth = settings(cloth(9, 0.05, 0.032)?)?.with_friction(0.5).with_vertex_radius(radius);
        let (mut both, body) = Both::with(Rig::CPU, cloth.with_position(Vec3::Y * radius), G)?;
        let table = both.add_floor();
        both.rapier.colliders[table].set_friction(0.3);
        let load = ColliderBuilder::cuboid(0.09, 0.05, 0.09).mass(2.0).friction(0.8);
        let load = both.add(Vec3::Y * (0.05 + 2.0 * radius), load);
        both.run(10)?;
        for vertex in (8..81).step_by(9) {
            both.world.set_inv_mass(body, vertex, 0.0)?;
            both.world.set_vertex_velocity(body, vertex, Vec3::X * speed)?;
        }
        both.run(57)?;
        both.world = both.world.copy_to(rig.backend())?;
        let on_cloth =
            |both: &Both| both.rapier.bodies[load].translation().x - both.world.points(body)[40].x;
        let before = on_cloth(&both);
        both.run(3)?;
        let place = both.rapier.bodies[load].translation();
        assert_near("its slip in m/s", (on_cloth(&both) - before) / (3.0 * DT), 0.0, 0.02 * speed);
        // It needs time to come up to speed, and the cloth stretches.
        assert_near("how far it has come", place.x, speed, 0.1 * speed + 0.002);
        assert_near("its height", place.y, 0.05 + 2.0 * radius, 0.001);
    }
    Ok(())
}

/// The cloth's rim is pinned. The box then slides for `v² / 2 μ g`.
fn a_box_of_rapier_sleeps_on_a_cloth_and_is_kicked(rig: Rig) -> Outcome {
    for (radius, wait) in [(0.0, 10), (0.0, 150), (0.0005, 10), (0.0005, 150)] {
        let cloth = framed(9, 0.05, 0.01)?.with_friction(0.5).with_vertex_radius(radius);
        let cloth = cloth.with_position(Vec3::Y * radius).with_allow_sleeping(true);
        let (mut both, body) = Both::with(Rig::CPU, cloth, G)?;
        let table = both.add_floor();
        both.rapier.colliders[table].set_friction(0.5);
        let load = ColliderBuilder::cuboid(0.09, 0.02, 0.09).mass(2.0).friction(0.5);
        let load = both.add(Vec3::Y * (0.02 + 2.0 * radius), load);
        both.run(wait)?;
        assert_eq!(both.world.is_sleeping(body)?, wait > 10);
        both.world = both.world.copy_to(rig.backend())?;
        both.rapier.bodies[load].apply_impulse(Vec3::X * 1.2, true);
        both.run(10)?;
        let end = Vec3::new(0.36 / G, 0.02 + 2.0 * radius, 0.0);
        assert_at("its place", both.rapier.bodies[load].translation(), end, 0.006);
    }
    Ok(())
}

/// Friction can give 4.9 m/s², and the tray takes 4. Only its first two steps are jerks.
fn cloth_does_not_creep_on_a_tray_that_speeds_up(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(undamped(cloth(4, 0.05, 0.01)?)?.with_friction(0.5))?;
    let tray = world.add_collider(cuboid([1.0, 0.05, 1.0], Vec3::Y * -0.05).with_friction(0.5))?;
    let mut slips = Vec::new();
    for step in 1..=40 {
        let way = 2.0 * (step as f32 * DT).powi(2);
        world.move_collider(tray, [way, -0.05, 0.0], Quat::IDENTITY)?;
        world.step(DT)?;
        slips.push(way - centroid(&world.points(body)).x);
    }
    assert_near("its slip in half a second", slips[39] - slips[9], 0.0, 2e-4);
    Ok(())
}

/// The forces sum to zero, so the hand stays, whichever of its parts is the lightest. One finger alone would move it 0.8 m.
fn two_fingers_press_a_palm(rig: Rig) -> Outcome {
    for palm_mass in [0.02, 0.1] {
        let (mut world, _) = rig.with(towel(0.5)?)?;
        world.set_gravity([0.0; 3])?;
        let mut add = |size: f32, place: Vec3, mass: f32, force: f32| {
            let pad = pad(size, place, 0.5).with_mass(mass).with_locked_rotations([true; 3]);
            let pad = pad.with_locked_translations([true, true, false]);
            world.add_collider(pad.with_acceleration(Vec3::Z * force / mass, Vec3::ZERO))
        };
        let palm = add(0.08, Vec3::Z * -0.006, palm_mass, 4.0)?;
        let fingers = [-0.04, 0.04].map(|x| add(0.018, Vec3::new(x, 0.0, 0.006), 0.05, -2.0));
        world.run(20)?;
        let palm = world.collider_position(palm)?[2];
        assert_near("the palm's place", palm, -0.006, 0.008);
        for finger in fingers {
            assert_near("a gap", world.collider_position(finger?)?[2] - palm - 0.01, 0.002, 5e-4);
        }
    }
    Ok(())
}

/// Its centre of mass is over a box, and a quarter of it over a belt that runs along it. So the box's friction wins.
fn a_plank_follows_what_bears_most_of_it(rig: Rig) -> Outcome {
    let rugs = [-0.15, -0.05, 0.05, 0.15].map(|x| towel(0.5).map(|towel| (towel, x)));
    let mut world = rig.world();
    for rug in rugs {
        let (rug, x) = rug?;
        world.add_soft_body(rug.with_rotation(Quat::IDENTITY).with_position([
            x * 1.5,
            0.001,
            0.0,
        ]))?;
    }
    world.add_collider(cuboid([0.25, 0.1, 0.3], [-0.1, -0.1, 0.0]).with_friction(0.5))?;
    let belt = cuboid([0.1, 0.1, 0.3], [0.25, -0.1, 0.0]).with_friction(0.5);
    world.add_collider(belt.with_linear_velocity(Vec3::X * 0.1))?;
    let plank = cuboid([0.3, 0.01, 0.05], Vec3::Y * 0.012).with_friction(0.5).with_mass(2.0);
    let plank = world.add_collider(plank)?;
    world.run(15)?;
    assert_at("its place", world.collider_position(plank)?, Vec3::Y * 0.012, 2e-3);
    Ok(())
}

/// The rig's backend takes a step while the towel is carried, and the CPU takes the others.
fn a_towel_is_folded(rig: Rig) -> Outcome {
    fold_a_towel(rig, Rig::CPU)
}

fn a_towel_is_folded_on_one_backend(rig: Rig) -> Outcome {
    fold_a_towel(rig, rig)
}

fn fold_a_towel(rig: Rig, others: Rig) -> Outcome {
    let mut world = hello_towel::scene()?.start(others.backend())?;
    let body = world.soft_bodies().next().expect("it has a towel");
    let (start, mut drive) = (world.bounds(body)?, hello_towel::drive(&mut world)?);
    for step in 0..540 {
        if let 270 | 271 = step {
            world = world.copy_to(if step == 270 { rig } else { others }.backend())?;
            assert_below(
                "the depth of its top under 0.25 m",
                hello_towel::TABLE + 0.25 - world.bounds(body)?.max()[1],
                0.0,
            );
        }
        drive(&mut world)?;
    }
    let end = world.bounds(body)?;
    assert_near("its length", end.size()[0], start.size()[0] / 2.0, 0.05);
    assert_near("its far end", end.min()[0], start.min()[0], 0.03);
    assert_near("its width", end.size()[2], start.size()[2], 0.02);
    assert_below("its height", end.max()[1] - hello_towel::TABLE, 0.06);
    Ok(())
}
