//! A mesh collider whose vertices move is swept, and carries soft bodies by friction.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat4, Quat, Vec3};
use pliant::{
    Collider, ColliderId, FixedTimeStep, Shape, Snapshot, SoftBodyId, TriangleMesh, Vertex,
};

use crate::rig::*;
use crate::shapes::*;

cases![
    friction_carries_cloth,
    a_swell_lifts_and_wakes_cloth,
    a_fast_sheet_is_swept,
    a_fast_rod_misses_what_it_passes,
    a_wall_sweeps_what_lies_on_its_own_floor,
    two_of_its_parts_grip,
    it_keeps_its_contact_skin,
    joints_match_a_rigid_motion,
    a_snap_carries_nothing,
    targets_hold_at_any_frame_rate,
    a_snapshot_goes_on_alike,
    bad_input,
];

/// Level ground of 2 m.
fn ground() -> TriangleMesh {
    TriangleMesh::height_field(11, [0.0; 121], [0.2; 2])
}

fn deform(world: &mut AnyWorld, collider: ColliderId, map: impl Fn(Vec3) -> Vec3) -> Outcome {
    let Shape::TriangleMesh(mesh) = world.collider(collider)?.shape().clone() else {
        unreachable!()
    };
    world.deform_collider(collider, mesh.vertices().iter().map(|&vertex| map(vertex.into())))
}

fn rug_on(
    rig: Rig,
    ground: Collider,
    friction: f32,
) -> Outcome<(AnyWorld, SoftBodyId, ColliderId)> {
    let rug = undamped(cloth(4, 0.1, 0.02)?)?.with_friction(friction).with_substeps(5);
    let (mut world, body) = rig.with(rug.with_allow_sleeping(true))?;
    let ground = world.add_collider(ground.with_friction(friction))?;
    deform(&mut world, ground, |at| at)?;
    Ok((world, body, ground))
}

/// The ground gains 3 m/s², and its far rim stays behind. Friction gives the cloth that much, or all that it can.
fn friction_carries_cloth(rig: Rig) -> Outcome {
    for (friction, acceleration, scale) in [(0.5, 3.0, 1.0), (0.1, 0.1 * G, 1.0), (0.5, -6.0, -2.0)]
    {
        let ground = Collider::new(ground().into()).with_scale([scale, 1.0, 1.0]);
        let (mut world, body, ground) = rug_on(rig, ground, friction * scale.abs())?;
        for step in 1..=20 {
            let shift = 1.5 * (step as f32 * DT).powi(2);
            deform(&mut world, ground, |at| at + Vec3::X * if at.x > -0.9 { shift } else { 0.0 })?;
            world.step(DT)?;
        }
        let expected = acceleration / 2.0 * (20.0 * DT).powi(2);
        assert_at(
            "the cloth",
            centroid(&world.points(body)),
            Vec3::X * expected,
            0.03 * expected.abs(),
        );
    }
    Ok(())
}

fn a_swell_lifts_and_wakes_cloth(rig: Rig) -> Outcome {
    let (mut world, body, ground) = rug_on(rig, Collider::new(ground().into()), 0.5)?;
    rig.fast_forward(&mut world, 120)?;
    deform(&mut world, ground, |at| at)?;
    world.step(DT)?;
    assert!(world.is_sleeping(body)?, "a mesh that stays as it is wakes nothing");
    for step in 1..=15 {
        deform(&mut world, ground, |at| {
            at.with_y(if at.length() < 0.5 { 0.005 * step as f32 } else { 0.0 })
        })?;
        world.step(DT)?;
    }
    assert_at("the cloth", centroid(&world.points(body)), Vec3::Y * 0.075, 0.001);
    assert_at("its velocity", centroid(&world.motions(body)), Vec3::Y * 0.3, 0.01);
    Ok(())
}

/// The middle of a sheet rises by 1 m in one step, through a vertex that is 0.43 m over it.
fn a_fast_sheet_is_swept(rig: Rig) -> Outcome {
    for is_two_sided in [false, true] {
        let (mut world, body) = rig.with(particle([0.03, 0.43, 0.02])?.with_gravity_factor(0.0))?;
        let sheet =
            world.add_collider(Collider::new(ground().with_two_sided(is_two_sided).into()))?;
        deform(&mut world, sheet, |at| at)?;
        deform(&mut world, sheet, |at| at.with_y(f32::from(at.abs().max_element() < 0.7)))?;
        world.step(DT)?;
        assert_at("the vertex", world.points(body)[0], [0.03, 1.0, 0.02], 0.002);
        assert_at("its velocity", world.motions(body)[0], Vec3::Y / DT, 0.1);
    }
    Ok(())
}

/// The tangent plane at the nearest point would sweep the vertex away.
fn a_fast_rod_misses_what_it_passes(rig: Rig) -> Outcome {
    let rod = mesh_of(&Collider::new(Shape::cylinder(0.5, 0.04)))?;
    for deforms in [true, false] {
        let (mut world, body) = rig.with(particle([0.27, 0.0, 0.07])?.with_gravity_factor(0.0))?;
        let rod = world.add_collider(Collider::new(rod.clone().into()))?;
        for shift in [Vec3::ZERO, Vec3::X * 0.6] {
            match deforms {
                true => deform(&mut world, rod, |at| at + shift)?,
                false => world.move_collider(rod, shift, Quat::IDENTITY)?,
            }
        }
        world.step(DT)?;
        assert_eq!(world.motions(body)[0], Vec3::ZERO);
    }
    Ok(())
}

/// Two joints turn and lift alike, so their weights make no difference.
fn joints_match_a_rigid_motion(rig: Rig) -> Outcome {
    let binds = [Mat4::IDENTITY, Mat4::from_translation(Vec3::X)];
    let influences = (0..121u8).map(|i| ([0, 1, 0, 0], [f32::from(i), 3.0, 0.0, 0.0]));
    let skinned =
        ground().with_skin(binds.map(|bind| bind.inverse().to_cols_array_2d()), influences);
    let (mut world, body, ground) = rug_on(rig, Collider::new(skinned.into()), 1.0)?;
    let (start, mut pose) = (world.points(body), Mat4::IDENTITY);
    for step in 1..=20 {
        let share = (step as f32 / 20.0).powi(2);
        pose = Mat4::from_rotation_translation(
            Quat::from_rotation_y(0.4 * share),
            Vec3::Y * 0.1 * share,
        );
        world.set_collider_joints(ground, &binds.map(|bind| (pose * bind).to_cols_array_2d()))?;
        world.step(DT)?;
    }
    let carried = Vec::from_iter(start.iter().map(|&at| pose.transform_point3(at)));
    assert_below("the cloth's slip", widest_gap(&world.points(body), &carried), 0.001);
    Ok(())
}

fn a_snap_carries_nothing(rig: Rig) -> Outcome {
    let (mut world, body, ground) = rug_on(rig, Collider::new(ground().into()), 1.0)?;
    deform(&mut world, ground, |at| at + Vec3::new(0.3, 0.02, 0.0))?;
    world.snap_collider(ground)?;
    assert_at("the middle vertex", world.collider_vertices(ground)?[60], [0.3, 0.02, 0.0], 1e-6);
    // The cloth is new, so it comes out gradually.
    world.run(4)?;
    assert_at("the cloth", centroid(&world.points(body)), Vec3::Y * 0.02, 1e-4);
    assert_at("its velocity", centroid(&world.motions(body)), Vec3::ZERO, 1e-3);
    Ok(())
}

/// The ground rises at 0.5 m/s, and is told so at 24 and at 100 frames a second.
fn targets_hold_at_any_frame_rate(rig: Rig) -> Outcome {
    for rate in [24, 100] {
        let (mut world, body, ground) = rug_on(rig, Collider::new(ground().into()), 1.0)?;
        world.set_fixed_time_step(FixedTimeStep::new(DT))?;
        for frame in 1..=rate / 4 {
            deform(&mut world, ground, |at| at + Vec3::Y * 0.5 * frame as f32 / rate as f32)?;
            world.step(1.0 / rate as f32)?;
        }
        assert_at("the cloth's velocity", centroid(&world.motions(body)), Vec3::Y * 0.5, 0.01);
    }
    Ok(())
}

fn a_snapshot_goes_on_alike(rig: Rig) -> Outcome {
    let skinned =
        ground().with_skin([Mat4::IDENTITY.to_cols_array_2d()], [([0; 4], [1.0; 4]); 121]);
    let (mut world, _, ground) = rug_on(rig, Collider::new(skinned.into()), 1.0)?;
    let tilt = |world: &mut AnyWorld, angle| {
        world.set_collider_joints(ground, &[Mat4::from_rotation_z(angle).to_cols_array_2d()])
    };
    tilt(&mut world, 0.01)?;
    world.step(DT)?;
    tilt(&mut world, 0.03)?;
    let mut copy = rig.world();
    copy.restore(&Snapshot::from_bytes(&world.snapshot()?.to_bytes()?)?)?;
    for world in [&mut world, &mut copy] {
        world.step(DT)?;
        tilt(world, 0.04)?;
        world.run(2)?;
    }
    assert_eq!(state(&world), state(&copy));
    Ok(())
}

fn bad_input(rig: Rig) -> Outcome {
    let (mut world, body, id) = rug_on(rig, Collider::new(ground().into()), 1.0)?;
    assert_says(
        world.deform_collider(id, [Vec3::ZERO; 5]),
        &["vertices of a collider", "121", "5"],
    );
    let spoil = |at: Vec3| if at == Vec3::ZERO { Vec3::NAN } else { at + Vec3::Y };
    assert_says(deform(&mut world, id, spoil), &["mesh vertex 60", "finite"]);
    assert_says(world.set_collider_joints(id, &[]), &["no joints"]);
    let ball = world.add_collider(sphere(1.0, Vec3::Y * 9.0))?;
    assert_says(world.deform_collider(ball, [Vec3::ZERO]), &["only a triangle mesh"]);
    let loose = world
        .add_collider(Collider::new(ground().into()).with_position(Vec3::Y * 9.0).with_mass(1.0))?;
    assert_says(deform(&mut world, loose, |at| at), &["dynamic"]);
    let bind = [Mat4::IDENTITY.to_cols_array_2d()];
    for (influence, count, cause) in [
        (([0; 4], [1.0; 4]), 7, "joints and weights"),
        (([1; 4], [1.0; 4]), 121, "number of joints"),
        (([0; 4], [0.0; 4]), 121, "sum of its weights"),
    ] {
        assert_says(
            world.add_collider(Collider::new(
                ground().with_skin(bind, vec![influence; count]).into(),
            )),
            &[cause],
        );
    }
    world.run(2)?;
    assert_at("the cloth", centroid(&world.points(body)), Vec3::ZERO, 1e-5);

    // A mesh that has shrunk to a point has no surface.
    deform(&mut world, id, |_| Vec3::ZERO)?;
    world.snap_collider(id)?;
    world.run(6)?;
    assert_at("its velocity", centroid(&world.motions(body)), Vec3::NEG_Y * G * 6.0 * DT, 0.01);
    Ok(())
}

fn a_wall_sweeps_what_lies_on_its_own_floor(rig: Rig) -> Outcome {
    let corners = |x: f32| {
        let floor = [[-3.0, 0.0, -1.0], [-3.0, 0.0, 1.0], [3.0, 0.0, 1.0], [3.0, 0.0, -1.0]];
        let wall = [[x, -0.1, -0.2], [x, 0.3, -0.2], [x, 0.3, 0.2], [x, -0.1, 0.2]];
        [floor, wall].concat()
    };
    for speed in [1.0, 4.0] {
        let beads = (0..10).map(|i| Vertex::new([0.1 + 0.0137 * i as f32, 0.002, 0.013]));
        let (mut world, body) = rig.with(undamped(dust(beads))?.with_vertex_radius(0.002))?;
        let mesh = Shape::triangle_mesh(corners(0.0), [[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]]);
        let (mesh, steps) = (world.add_collider(Collider::new(mesh))?, (24.0 / speed) as u32);
        for step in 0..=steps {
            world.deform_collider(mesh, corners(speed * step as f32 * DT))?;
            world.step(DT)?;
        }
        let least = Vec3::from(world.bounds(body)?.min());
        assert!(least.x > 0.399 && least.y > -1e-3, "{least} at {speed} m/s");
    }
    Ok(())
}

/// The pads of one mesh close 0.2 mm further than the cloth is thick, and lift it at 0.1 m/s.
fn two_of_its_parts_grip(rig: Rig) -> Outcome {
    let towel = undamped(cloth(8, 0.02, 0.02)?)?.with_friction(0.5).with_vertex_radius(0.001);
    let (mut world, body) = rig.with(towel.with_rotation(Quat::from_rotation_x(FRAC_PI_2)))?;
    let pads = [-1.0, 1.0].map(|side| cuboid([0.018, 0.018, 0.005], Vec3::Z * side * 0.0059));
    let hand = mesh_of(&Collider::new(Shape::compound(pads)))?;
    let hand = world.add_collider(Collider::new(hand.into()).with_friction(0.5))?;
    let start = world.points(body)[27].y;
    for step in 0..=12 {
        deform(&mut world, hand, |at| at + Vec3::Y * 0.1 * step as f32 * DT)?;
        world.step(DT)?;
    }
    assert_near("its rise", world.points(body)[27].y - start, 0.02, 1e-3);
    Ok(())
}

fn it_keeps_its_contact_skin(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle([0.01, 0.02, 0.03])?)?;
    let mesh = world.add_collider(Collider::new(Shape::from(ground()).with_contact_skin(0.02)))?;
    for step in 0..6 {
        let rise = Vec3::Y * 0.002 * step as f32;
        world.deform_collider(mesh, ground().vertices().iter().map(|&at| Vec3::from(at) + rise))?;
        world.step(DT)?;
    }
    assert_near("its height", world.points(body)[0].y, 0.03, 1e-4);
    Ok(())
}
