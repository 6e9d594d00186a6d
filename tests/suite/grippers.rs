//! Grippers as robots have them: on a loaded chain, with small pads, and with Rapier's motors.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use pliant::rapier_036::rapier3d::prelude::{
    ColliderBuilder, MotorModel, PrismaticJointBuilder, RigidBodyBuilder,
};
use pliant::{Density, SoftBodyCreationSettings, SolidMaterial};

use crate::both::Both;
use crate::rig::*;
use crate::shapes::*;

cases![
    pressed_pads_hold_a_loaded_chain,
    placed_pads_hold_a_loaded_chain,
    placed_pads_hold_a_face,
    fingers_grip_with_the_force_of_their_motors,
    kinematic_fingers_lift_a_towel;
    slow:
        kinematic_fingers_lift_foam,
];

/// It is 8 mm thick, and 2 kg hang on its last vertex. `offset` is from its second vertex to the origin.
fn chain(offset: f32) -> Outcome<SoftBodyCreationSettings> {
    let mut rope = dust([]);
    let top = Vec3::Y * (0.05 + offset);
    let vertices = Vec::from_iter(rope.append_line(top, top - Vec3::Y * 0.4, 8, 0.0)?);
    rope.add_chain(&vertices, 0.0);
    rope.set_density(Density::PerLength(0.05))?;
    rope.vertices_mut()[8].set_inv_mass(0.5);
    Ok(undamped(rope)?.with_friction(0.5).with_vertex_radius(0.004))
}

/// It weighs 19.8 N. With a friction of 0.5 on each side, the pads hold as much as each presses.
fn pressed_pads_hold_a_loaded_chain(rig: Rig) -> Outcome {
    for (force, offset, half_length) in
        [(24.0, 0.0, 0.015), (24.0, 0.025, 0.015), (500.0, 0.01, 0.06), (10.0, -0.01, 0.2)]
    {
        let (mut world, body) = rig.with(chain(offset)?)?;
        for side in [-1.0, 1.0] {
            let pad = cuboid([0.05, half_length, 0.005], Vec3::Z * side * 0.009).with_friction(0.5);
            let pad = pad
                .with_mass(0.3)
                .with_locked_rotations([true; 3])
                .with_locked_translations([true, true, false]);
            world
                .add_collider(pad.with_acceleration(Vec3::Z * (-side * force / 0.3), Vec3::ZERO))?;
        }
        let start = world.points(body)[8].y;
        world.run(6)?;
        let fall = (G - force / 2.02).max(0.0) * (6.0 * DT).powi(2) / 2.0;
        assert_near("the load's fall", start - world.points(body)[8].y, fall, 0.1 * fall + 2e-4);
    }
    Ok(())
}

/// They are 0.5 mm nearer than it is thick.
fn placed_pads_hold_a_loaded_chain(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(chain(0.01)?)?;
    for side in [-1.0, 1.0] {
        world.add_collider(
            cuboid([0.05, 0.03, 0.005], Vec3::Z * side * 0.00875).with_friction(0.5),
        )?;
    }
    let start = world.points(body)[8];
    world.run(15)?;
    assert_at("the load", world.points(body)[8], start, 1e-3);
    Ok(())
}

/// Of 18 g, upright, with cells of 3 cm.
fn towel() -> Outcome<SoftBodyCreationSettings> {
    let towel = undamped(cloth(7, 0.03, 0.018)?)?.with_rotation(Quat::from_rotation_x(FRAC_PI_2));
    Ok(towel.with_friction(0.5).with_vertex_radius(0.001))
}

/// Pads of 12 mm close by 0.2 mm, and no vertex is between them.
fn placed_pads_hold_a_face(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(towel()?)?;
    for side in [-1.0, 1.0] {
        world.add_collider(
            cuboid([0.006, 0.006, 0.005], [0.011, 0.049, side * 0.0059]).with_friction(0.5),
        )?;
    }
    world.run(15)?;
    assert_below("its fall", -centroid(&world.points(body)).y, 0.005);
    Ok(())
}

/// In Rapier's own step the fingers meet each other through the towel.
fn fingers_grip_with_the_force_of_their_motors(rig: Rig) -> Outcome {
    for (is_multibody, force) in [(true, 3.0), (true, 20.0), (false, 0.4), (false, 20.0)] {
        let (mut both, body) = Both::with(rig, towel()?.with_contact_reports(true), 0.0)?;
        let hand = both.rapier.bodies.insert(RigidBodyBuilder::fixed());
        for side in [-1.0, 1.0] {
            let place = Vec3::Z * side * 0.007;
            let finger =
                both.add(place, ColliderBuilder::cuboid(0.02, 0.02, 0.005).mass(0.1).friction(0.5));
            let joint = PrismaticJointBuilder::new(Vec3::Z)
                .local_anchor1(place)
                .motor_model(MotorModel::ForceBased);
            let joint = joint.motor_velocity(-side * 0.05, 1e4).motor_max_force(force);
            match is_multibody {
                true => _ = both.rapier.multibody_joints.insert(hand, finger, joint, true),
                false => _ = both.rapier.impulse_joints.insert(hand, finger, joint, true),
            }
        }
        both.run(10)?;
        let felt: f32 =
            both.world.contacts(body)?.iter().map(|contact| contact.force()[2].abs()).sum();
        assert_near("a finger's force", felt / 2.0, force, 0.05 * force);
    }
    Ok(())
}

fn kinematic_fingers_lift_a_towel(rig: Rig) -> Outcome {
    lift_with_kinematic_fingers(rig, towel()?, 0.0009)
}

/// The cube of 6 cm is squeezed by 2 mm.
fn kinematic_fingers_lift_foam(rig: Rig) -> Outcome {
    let foam = crate::solids::block([2; 3], 0.03, SolidMaterial::FOAM.with_friction(0.5))?;
    lift_with_kinematic_fingers(rig, settings(foam)?, 0.029)
}

/// Rapier's fingers stand `half_gap` from the middle, and rise by 4.5 cm.
fn lift_with_kinematic_fingers(rig: Rig, load: SoftBodyCreationSettings, half_gap: f32) -> Outcome {
    let (mut both, body) = Both::with(rig, load, G)?;
    let hand = both.rapier.bodies.insert(RigidBodyBuilder::kinematic_position_based());
    for side in [-1.0, 1.0] {
        let finger = ColliderBuilder::cuboid(0.04, 0.04, 0.005)
            .translation(Vec3::Z * side * (half_gap + 0.005));
        both.rapier.colliders.insert_with_parent(
            finger.friction(0.5),
            hand,
            &mut both.rapier.bodies,
        );
    }
    for step in 1..=15 {
        both.rapier.bodies[hand]
            .set_next_kinematic_translation(Vec3::Y * 2e-4 * (step * step) as f32);
        both.run(1)?;
    }
    assert_near("its rise", centroid(&both.world.points(body)).y, 0.045, 0.005);
    Ok(())
}
