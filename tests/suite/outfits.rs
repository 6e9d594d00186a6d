//! A shirt over a skirt keeps its layers on a figure that walks.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use pliant::{Attachment, BendType, Collider, ColliderId, Density, Shape, SoftBodyBuilder};
use pliant::{SoftBodyCreationSettings, SoftBodyId, VertexAttributes};

use crate::crossings::crossings;
use crate::rig::*;
use crate::tangles::come_apart;

cases![; slow: layers_are_kept_on_a_walk, garments_start_through_each_other];

/// Each garment has 1,000 vertices.
const AROUND: u32 = 40;
const RINGS: u32 = 25;

/// A tube of 0.2 kg/m². Each end has a height and a radius, the top first.
fn garment([top, bottom]: [(f32, f32); 2]) -> Outcome<SoftBodyCreationSettings> {
    let place = |vertex: u32| {
        let (angle, down) = (
            (vertex % AROUND) as f32 / AROUND as f32 * TAU,
            (vertex / AROUND) as f32 / (RINGS - 1) as f32,
        );
        let radius = top.1 + (bottom.1 - top.1) * down;
        [radius * angle.cos(), top.0 + (bottom.0 - top.0) * down, radius * angle.sin()]
    };
    let quads = (0..AROUND * (RINGS - 1)).map(|a| (a, a - a % AROUND + (a + 1) % AROUND));
    let faces =
        Vec::from_iter(quads.flat_map(|(a, b)| [[a, b, b + AROUND], [a, b + AROUND, a + AROUND]]));
    let mut tube = SoftBodyBuilder::default();
    tube.append_triangle_mesh(&Vec::from_iter((0..AROUND * RINGS).map(place)), &faces)?;
    tube.set_density(Density::PerArea(0.2))?;
    let attributes =
        VertexAttributes::default().with_shear_compliance(0.02).with_bend_compliance(50_000.0);
    tube.create_constraints(&[attributes], BendType::Dihedral)?;
    Ok(SoftBodyCreationSettings::new(&tube.optimize()?)
        .with_self_collision(0.004)
        .with_soft_collision(0.004))
}

/// The poses of a trunk and two legs, which walk along z at 1.4 m/s.
fn poses(time: f32) -> [(Vec3, Quat); 3] {
    let (pace, phase) = (time.min(1.0), time * TAU * 0.9);
    let hips = Vec3::new(
        0.02 * pace * phase.sin(),
        0.9 + 0.02 * pace * (2.0 * phase).cos(),
        1.4 * pace * (time - pace / 2.0),
    );
    let leg = |side: f32| {
        let swing = Quat::from_rotation_x(0.45 * pace * side * phase.sin());
        (hips + Vec3::X * 0.07 * side + swing * Vec3::NEG_Y * 0.42, swing)
    };
    [(hips + Vec3::Y * 0.27, Quat::from_rotation_y(0.15 * pace * phase.sin())), leg(-1.0), leg(1.0)]
}

/// The figure, and the garments, which hang from its trunk by their top rings.
fn dress(
    rig: Rig,
    garments: [SoftBodyCreationSettings; 2],
) -> Outcome<(AnyWorld, [ColliderId; 3], [SoftBodyId; 2])> {
    let mut world = rig.world();
    let shapes =
        [Shape::capsule(0.25, 0.14), Shape::capsule(0.38, 0.07), Shape::capsule(0.38, 0.07)];
    let limbs = [0, 1, 2].map(|limb| {
        world
            .add_collider(
                Collider::new(shapes[limb].clone())
                    .with_position(poses(0.0)[limb].0)
                    .with_friction(0.3),
            )
            .unwrap()
    });
    let bodies = garments.map(|garment| world.add_soft_body(garment).unwrap());
    for body in bodies {
        world.add_attachment(Attachment::new(body, limbs[0]).with_points(0..AROUND))?;
    }
    Ok((world, limbs, bodies))
}

const SKIRT: [(f32, f32); 2] = [(1.02, 0.15), (0.45, 0.32)];

fn layers_are_kept_on_a_walk(rig: Rig) -> Outcome {
    let (mut world, limbs, [shirt, skirt]) =
        dress(rig, [garment([(1.42, 0.15), (0.8, 0.24)])?, garment(SKIRT)?])?;
    for step in 1..=1_800 {
        for (limb, (position, rotation)) in limbs.into_iter().zip(poses(step as f32 * DT)) {
            world.move_collider(limb, position, rotation)?;
        }
        world.run(1)?;
        assert_eq!(crossings(&world), 0, "in step {step}");
    }
    let (hem, waist) =
        (&world.points(shirt)[(AROUND * (RINGS - 1)) as usize..], world.points(skirt)[0]);
    assert!(
        waist.z > 40.0 && hem.iter().all(|point| point.y < waist.y - 0.1),
        "the shirt still hangs over the skirt"
    );
    assert!(world.soft_contacts(shirt)?.iter().any(|contact| contact.other() == skirt));
    Ok(())
}

fn garments_start_through_each_other(rig: Rig) -> Outcome {
    // The skirt flares out through a narrow shirt, and then through one side of a shirt that is askew.
    let askew = Quat::from_rotation_z(0.08);
    for shirt in [
        garment([(1.42, 0.15), (0.7, 0.19)])?,
        garment([(1.42, 0.16), (0.8, 0.225)])?
            .with_rotation(askew)
            .with_position(Vec3::Y * 1.42 - askew * Vec3::Y * 1.42),
    ] {
        come_apart(&mut dress(rig, [shirt, garment(SKIRT)?])?.0)?;
    }
    Ok(())
}
