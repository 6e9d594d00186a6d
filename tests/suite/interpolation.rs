//! With fixed steps, steady motion is drawn steadily at any frame rate, whatever drives it.

use glam::{Mat4, Quat, Vec3};
use pliant::{Attachment, FixedTimeStep, SkinnedVertex, SoftBodyId};

use crate::rig::*;
use crate::shapes::*;

cases![pins, colliders, joints, parents, winches, a_target_that_is_set_once_is_reached];

const SPEED: f32 = 0.5;

type Scene = (AnyWorld, SoftBodyId);

/// `drive` is given the distance for the end of each frame. Vertex 0 must be drawn at `SPEED` along x.
fn assert_steady(
    start: impl Fn() -> Outcome<Scene>,
    drive: impl Fn(&mut Scene, f32) -> Outcome,
) -> Outcome {
    let rates: [&[f32]; 5] = [&[24.0], &[50.0], &[75.0], &[144.0], &[31.0, 200.0, 59.0, 90.0]];
    for rates in rates {
        let mut scene = start()?;
        scene.0.set_gravity(Vec3::ZERO)?;
        scene.0.set_fixed_time_step(FixedTimeStep::new(DT).with_interpolation(true))?;
        drive(&mut scene, 0.0)?;
        let (mut time, mut last, mut worst) = (0.0, 0.0, 0.0f32);
        for rate in rates.iter().cycle() {
            time += rate.recip();
            drive(&mut scene, SPEED * time)?;
            scene.0.step(rate.recip())?;
            let drawn = scene.0.interpolated_positions(scene.1)?[0][0];
            if time > 0.12 {
                worst = worst.max(((drawn - last) * rate / SPEED - 1.0).abs());
            }
            last = drawn;
            if time > 0.35 {
                break;
            }
        }
        assert_below("the error in the drawn speed", worst, 0.02);
    }
    Ok(())
}

fn pin(rig: Rig) -> Outcome<Scene> {
    rig.with(undamped(link(Vec3::NEG_Y, 0.0))?)
}

fn pins(rig: Rig) -> Outcome {
    assert_steady(|| pin(rig), |(world, body), x| world.move_pin(*body, 0, Vec3::X * x))
}

/// The vertex is a pin, and then free.
fn colliders(rig: Rig) -> Outcome {
    for inv_mass in [0.0, 1.0] {
        let start = || {
            let (mut world, body) = pin(rig)?;
            world.set_inv_mass(body, 0, inv_mass)?;
            let hand = world.add_collider(sphere(0.1, Vec3::ZERO))?;
            world.add_attachment(Attachment::new(body, hand).with_points([0]))?;
            Ok((world, body))
        };
        assert_steady(start, |(world, _), x| {
            let hand = world.colliders().next().unwrap();
            world.move_collider(hand, Vec3::X * x, Quat::IDENTITY)
        })?;
    }
    Ok(())
}

fn joints(rig: Rig) -> Outcome {
    let mut skinned = link(Vec3::NEG_Y, 0.0);
    skinned.add_joint(Mat4::IDENTITY.to_cols_array_2d());
    skinned.add_skinned_vertex(SkinnedVertex::new(0, [0; 4], [1.0; 4]).with_max_distance(0.0));
    let skinned = undamped(skinned)?;
    assert_steady(
        || rig.with(skinned.clone()),
        |(world, body), x| {
            world.set_joints(*body, &[Mat4::from_translation(Vec3::X * x).to_cols_array_2d()])
        },
    )
}

fn parents(rig: Rig) -> Outcome {
    assert_steady(
        || rig.with(particle(Vec3::ZERO)?.with_parent_motion_scale(0.0)),
        |(world, body), x| world.move_parent(*body, Vec3::X * x, Quat::IDENTITY),
    )
}

/// A force keeps the chain taut.
fn winches(rig: Rig) -> Outcome {
    let mut rope = pin_and_weight(Vec3::X);
    rope.vertices_mut()[0].set_inv_mass(1.0);
    rope.vertices_mut()[1].set_inv_mass(0.0);
    rope.add_chain(&[0, 1], 0.0);
    let rope = undamped(rope)?;
    assert_steady(
        || rig.with(rope.clone()),
        |(world, body), x| {
            world.add_force(*body, Vec3::X * -G)?;
            world.set_chain_length(*body, 0, 1.0 - x)
        },
    )
}

/// Half a step is left over, so the first step goes two thirds of the way, and the second the rest.
fn a_target_that_is_set_once_is_reached(rig: Rig) -> Outcome {
    let (mut world, body) = pin(rig)?;
    let hand = world.add_collider(sphere(0.1, Vec3::Z))?;
    world.set_fixed_time_step(FixedTimeStep::new(DT))?;
    world.move_pin(body, 0, Vec3::X * 0.03)?;
    world.move_collider(hand, Vec3::Z * 1.03, Quat::IDENTITY)?;
    for (frame, way) in [(1.5, 0.02), (1.0, 0.03)] {
        world.step(frame * DT)?;
        assert_at("the pin", world.points(body)[0], Vec3::X * way, 1e-6);
        assert_at("the hand", world.collider_position(hand)?, Vec3::Z * (1.0 + way), 1e-6);
    }
    Ok(())
}
