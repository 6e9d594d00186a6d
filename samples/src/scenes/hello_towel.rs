//! A gripper picks up a towel, folds it and puts it down. Only friction holds the towel.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use pliant::{Backend, ClothMaterial, Collider, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, World};

use crate::{Scene, Stepper, TIME_STEP};

/// The height of the table, whose edge is at x = 0, in m.
pub const TABLE: f32 = 0.75;
/// The towel's length, its thickness, and how much of it hangs over the edge, in m.
const LENGTH: f32 = 0.6;
const THICKNESS: f32 = 0.004;
const OVERHANG: f32 = 0.12;
/// From the towel's end to the middle of the pads, in m.
const BITE: f32 = 0.015;
/// Half the thickness of a pad, in m.
const PAD: f32 = 0.004;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let mut towel = SoftBodySharedSettings::builder();
    towel.append_grid(25, 13, LENGTH / 24.0)?;
    towel.create_cloth(ClothMaterial::new(0.4, 500.0).with_bend_stiffness(1e-5))?;
    let towel = SoftBodyCreationSettings::new(&towel.optimize()?)
        .with_position([OVERHANG - LENGTH / 2.0, TABLE + THICKNESS / 2.0, 0.0])
        .with_vertex_radius(THICKNESS / 2.0)
        .with_self_collision(THICKNESS)
        .with_linear_damping(2.0)
        .with_friction(0.8);

    let block =
        |half_extents, position| Collider::new(Shape::cuboid(half_extents)).with_position(position);
    let gripper = [
        block([0.015, PAD, 0.16], [0.0; 3]),
        block([0.015, PAD, 0.16], [0.0; 3]),
        Collider::new(Shape::compound([
            block([0.01, 0.012, 0.16], [0.04, 0.0, 0.0]),
            block([0.06, 0.012, 0.02], [0.11, 0.0, 0.0]),
        ])),
    ];
    let gripper = gripper.into_iter().zip(poses(0.0)).map(|(part, (position, rotation))| {
        part.with_position(position).with_rotation(rotation).with_friction(0.8)
    });
    let table = block([0.4, 0.01, 0.3], [-0.4, TABLE - 0.01, 0.0]).with_friction(0.6);
    Ok(Scene {
        bodies: vec![towel],
        colliders: gripper.chain([table]).collect(),
        eye: [0.35, 1.2, 1.0],
        focus: [-0.2, 0.8, 0.0],
    })
}

/// Returns what works the gripper and steps.
pub fn drive<B: Backend>(world: &mut World<B>) -> Result<Stepper<B>, Error> {
    let (gripper, mut time) = (Vec::from_iter(world.colliders().take(3)), 0.0);
    Ok(Box::new(move |world| {
        time += TIME_STEP;
        for (&part, (position, rotation)) in gripper.iter().zip(poses(time)) {
            world.move_collider(part, position, rotation)?;
        }
        world.step(TIME_STEP)
    }))
}

/// Those of the two pads and the wrist. Each one's x axis points away from the towel.
fn poses(time: f32) -> [(Vec3, Quat); 3] {
    // From 0 to 1 between two times, starting and ending at rest.
    let phase = |from: f32, to: f32| {
        (1.0 - (PI * ((time - from) / (to - from)).clamp(0.0, 1.0)).cos()) / 2.0
    };
    let (away, open) =
        (1.0 - phase(1.0, 1.6) + phase(6.6, 7.4), 1.0 - phase(1.6, 2.2) + 0.4 * phase(6.2, 6.6));
    // It swings the hanging end up round the table's edge, and then over the towel's middle.
    let [swing, fold] = [FRAC_PI_2 * (phase(2.2, 3.0) - 1.0), 0.96 * PI * phase(3.0, 6.0)];
    let half = LENGTH / 2.0 - BITE;
    let end = Quat::from_rotation_z(swing) * Vec3::new(OVERHANG - BITE - 0.005, 0.008, 0.0);
    let middle = Vec3::X * (OVERHANG - LENGTH / 2.0);
    let rotation = Quat::from_rotation_z(swing + fold);
    let held = Vec3::Y * TABLE
        + middle
        + Quat::from_rotation_z(fold) * (end - middle).clamp_length_max(half - 0.01 * fold / PI);
    // Closed, the pads squeeze the towel by a tenth.
    let gap = 0.45 * THICKNESS + PAD + 0.025 * open;
    [gap, -gap, 0.0].map(|side| (held + rotation * Vec3::new(0.1 * away, side, 0.0), rotation))
}
