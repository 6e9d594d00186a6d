//! Cloth on a character: its skin, its teleports, and how much of its motion it feels.

use glam::{Affine3A, Mat4, Quat, Vec3};
use pliant::{Attachment, AttachmentTarget, FixedTimeStep, SkinnedVertex, SoftBodyBuilder};
use pliant::{SoftBodyCreationSettings, SoftBodyId, Teleport, TetherType, VertexAttributes};

use crate::rig::*;
use crate::shapes::{cloth, hanging, particle, settings, sphere};

cases![
    teleport,
    teleport_at_rest_between_edits,
    skin_blends_joints_and_snaps,
    limits_fade_and_switch_off,
    small_backstop_and_distance_both_hold,
    targets_are_spread_over_fixed_steps,
    parent_motion_is_scaled,
    stopped_cloth_stays_stopped,
    one_body_steps_alone,
    bad_skins,
];

const IDENTITY: [[f32; 4]; 4] = Mat4::IDENTITY.to_cols_array_2d();

/// Half a metre of cloth that hangs from one joint, with a tassel of two rods.
fn cape(max_distance: f32) -> Outcome<SoftBodyCreationSettings> {
    let mut cape = hanging(6, 0.1, VertexAttributes::default().with_tether(TetherType::Geodesic))?;
    cape.add_joint(IDENTITY);
    for vertex in 0..36 {
        let skinned = SkinnedVertex::new(vertex, [0; 4], [1.0, 0.0, 0.0, 0.0]);
        cape.add_skinned_vertex(skinned.with_max_distance(max_distance));
    }
    let corner = Vec3::from(cape.vertices()[35].position());
    let tassel = cape.append_rod(corner - Vec3::Y * 0.1, corner - Vec3::Y * 0.3, 2, 1e-2)?;
    cape.add_edge_constraint(pliant::Edge::new([35, tassel.start]));
    settings(cape)
}

fn pose(world: &mut AnyWorld, body: SoftBodyId, parent: Affine3A) -> Outcome {
    let (_, rotation, position) = parent.to_scale_rotation_translation();
    world.move_parent(body, position, rotation)?;
    world.set_joints(body, &[Mat4::from(parent).to_cols_array_2d()])
}

/// Positions, velocities and rods, as the parent sees them.
fn seen_from(parent: Affine3A, world: &AnyWorld, body: SoftBodyId) -> Outcome<[Vec<Vec3>; 3]> {
    let (back, place) = (parent.matrix3.transpose(), Vec3::from(parent.translation));
    let rods = world.rod_states(body)?.into_iter();
    let rods = rods.flat_map(|rod| {
        [Quat::from_array(rod.rotation()) * Vec3::ONE, rod.angular_velocity().into()]
    });
    Ok([
        world.points(body).iter().map(|&point| back * (point - place)).collect(),
        world.motions(body).iter().map(|&velocity| back * velocity).collect(),
        rods.map(|vector| back * vector).collect(),
    ])
}

/// It is turned about the vertical, and then goes on as a twin that stayed does.
fn teleport(rig: Rig) -> Outcome {
    let sway = |step: u32| Affine3A::from_translation(Vec3::Z * 0.2 * (step as f32 * 0.15).sin());
    let (mut world, body) = rig.with(cape(0.3)?.with_parent_motion_scale(0.7))?;
    let twin = world.add_soft_body(cape(0.3)?.with_parent_motion_scale(0.7))?;
    for step in 0..30 {
        [body, twin].into_iter().try_for_each(|body| pose(&mut world, body, sway(step)))?;
        world.run(1)?;
    }
    let (turn, to) = (Quat::from_rotation_y(2.0), Vec3::new(60.0, 0.0, -80.0));
    let (jump, before) =
        (Affine3A::from_rotation_translation(turn, to), seen_from(sway(29), &world, body)?);
    assert!(largest(before[1].iter().map(|velocity| velocity.length())) > 0.3, "it should swing");
    world.teleport(body, Teleport::new(Vec3::ZERO, to).with_rotation(turn))?;
    let after = seen_from(jump * sway(29), &world, body)?;
    for (what, (before, after)) in
        ["positions", "velocities", "rods"].into_iter().zip(before.iter().zip(&after))
    {
        assert_below(what, widest_gap(before, after), 1e-4);
    }
    assert_at("its bounds", world.bounds(body)?.centre(), to, 0.7);

    for step in 30..35 {
        pose(&mut world, body, jump * sway(step))?;
        pose(&mut world, twin, sway(step))?;
        world.run(1)?;
    }
    let [originals, twins] =
        [seen_from(jump, &world, body)?, seen_from(Affine3A::IDENTITY, &world, twin)?];
    assert_below("positions later", widest_gap(&originals[0], &twins[0]), 1e-4);
    assert_below("rods later", widest_gap(&originals[2], &twins[2]), 0.01);
    Ok(())
}

fn teleport_at_rest_between_edits(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::X)?)?;
    world.submit_step(DT)?;
    world.set_gravity(Vec3::ZERO)?;
    world.set_vertex_position(body, 0, [2.0, 0.0, 0.0])?;
    world.add_impulse(body, [1.0, 2.0, 3.0])?;
    world.teleport(body, Teleport::new(Vec3::X, Vec3::Y * 5.0).with_velocity_kept(false))?;
    world.add_impulse(body, [6.0, 0.0, 0.0])?;
    world.teleport(
        body,
        Teleport::new(Vec3::ZERO, Vec3::ZERO).with_rotation([0.0, 1.0, 0.0, 1.0]),
    )?;
    assert_at("position", world.points(body)[0], [0.0, 5.0, -1.0], 1e-5);
    world.run(1)?;
    assert_at("position after a step", world.points(body)[0], [0.0, 5.0, -1.1], 1e-5);
    assert_at("velocity", world.motions(body)[0], [0.0, 0.0, -6.0], 1e-5);
    assert_says(world.teleport(body, Teleport::new([0.0; 3], [f32::NAN; 3])), &["teleport", "end"]);
    assert_says(
        world.teleport(body, Teleport::new([-3e38; 3], [3e38; 3])),
        &["teleport", "bounds"],
    );
    Ok(())
}

/// The weights sum to 0.8, and the second joint was bound 1 m along x.
fn skin_blends_joints_and_snaps(rig: Rig) -> Outcome {
    let mut body = SoftBodyBuilder::default();
    body.add_vertex(pliant::Vertex::new([2.0, 0.0, 0.0]).with_velocity(Vec3::Z));
    body.add_joint(IDENTITY);
    body.add_joint(Mat4::from_translation(-Vec3::X).to_cols_array_2d());
    body.add_skinned_vertex(SkinnedVertex::new(0, [0, 1, 9, 9], [0.2, 0.6, 0.0, 0.0]));
    let (mut world, body) = rig.with(settings(body)?)?;
    let elbow =
        Mat4::from_translation(Vec3::X) * Mat4::from_rotation_z(std::f32::consts::FRAC_PI_2);
    world.set_joints(body, &[IDENTITY, elbow.to_cols_array_2d()])?;
    let expected = Vec3::new(2.0, 0.0, 0.0) * 0.25 + Vec3::new(1.0, 1.0, 0.0) * 0.75;
    assert_at("the target", world.skin_targets(body)?[0], expected, 1e-6);
    world.snap_to_skin(body)?;
    assert_at("the vertex", world.points(body)[0], expected, 1e-6);
    assert_eq!(world.motions(body)[0], Vec3::ZERO);
    Ok(())
}

/// The cape is held out level, so that it hangs on its limits.
fn limits_fade_and_switch_off(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(cape(0.1)?.with_linear_damping(5.0))?;
    pose(&mut world, body, Affine3A::from_rotation_x(std::f32::consts::FRAC_PI_2))?;
    world.snap_to_skin(body)?;
    let targets: Vec<_> = world.skin_targets(body)?.into_iter().map(Vec3::from).collect();
    let distance = |world: &mut AnyWorld, steps| {
        world.run(steps).map(|()| widest_gap(&world.points(body)[..36], &targets))
    };
    assert_near("at its limit", distance(&mut world, 40)?, 0.1, 1e-4);
    world.set_skin_distance_multiplier(body, 0.25)?;
    assert_near("at a quarter", distance(&mut world, 20)?, 0.025, 1e-4);
    world.set_skinning(body, false)?;
    assert!(distance(&mut world, 40)? > 0.4, "it should fall");
    assert_below("its pins", widest_gap(&world.points(body)[..6], &targets[..6]), 1e-6);
    world.set_skinning(body, true)?;
    assert_near("back on", distance(&mut world, 1)?, 0.025, 1e-4);
    Ok(())
}

/// Loose vertices slide off balls of 3 cm, until their limit of 5 cm stops them on the ball's side.
fn small_backstop_and_distance_both_hold(rig: Rig) -> Outcome {
    let mut sheet = SoftBodyBuilder::default();
    sheet.append_grid(2, 2, 1.0)?;
    sheet.add_joint(IDENTITY);
    for vertex in 0..4 {
        let skinned = SkinnedVertex::new(vertex, [0; 4], [1.0; 4]).with_max_distance(0.05);
        sheet.add_skinned_vertex(skinned.with_backstop(0.01, 0.03));
    }
    let (mut world, body) = rig.with(settings(sheet)?.with_linear_damping(5.0))?;
    world.set_gravity([0.5, -G, 0.0])?;
    world.set_joints(body, &[IDENTITY])?;
    let target = world.points(body)[0];
    world.run(90)?;
    // Where the two spheres meet, in a triangle of 3, 4 and 5 cm.
    assert_at("where it rests", world.points(body)[0] - target, [0.03, -0.04, 0.0], 1e-5);
    Ok(())
}

fn targets_are_spread_over_fixed_steps(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(cape(0.3)?)?;
    world.set_fixed_time_step(FixedTimeStep::new(DT / 3.0))?;
    pose(&mut world, body, Affine3A::IDENTITY)?;
    let start = world.points(body)[0];
    pose(&mut world, body, Affine3A::from_translation(Vec3::Z * 0.05))?;
    world.run(1)?;
    assert_at("the pin", world.points(body)[0], start + Vec3::Z * 0.05, 1e-6);
    assert_at("its velocity", world.motions(body)[0], Vec3::Z * 0.05 / DT, 1e-3);
    Ok(())
}

/// A parent that speeds up at `a` leans its cape by `atan(scale a / g)`. One that spins flings it out.
fn parent_motion_is_scaled(rig: Rig) -> Outcome {
    let lean = |scale: f32, path: &dyn Fn(f32) -> Affine3A| -> Outcome<f32> {
        let damping = if scale == 0.0 { 5.0 } else { 0.0 };
        let (mut world, body) =
            rig.with(cape(9.0)?.with_parent_motion_scale(scale).with_linear_damping(damping))?;
        let rest = world.points(body)[32];
        let mut widest = 0.0f32;
        for step in 0..60 {
            pose(&mut world, body, path(step as f32 * DT))?;
            world.run(1)?;
            widest =
                widest.max(seen_from(path(step as f32 * DT), &world, body)?[0][32].distance(rest));
        }
        Ok(widest / 0.5)
    };
    let dash = |t: f32| Affine3A::from_translation(Vec3::Z * t * t);
    let axis = Affine3A::from_translation(Vec3::Z * 0.3);
    let spin = |t: f32| axis * Affine3A::from_rotation_y(3.0 * t * t) * axis.inverse();
    // Without damping it swings to twice its lean.
    assert_near("dashing", lean(1.0, &dash)?, 2.0 * 2.0 / G, 0.05);
    assert_near("feeling half", lean(0.5, &dash)?, 2.0 / G, 0.025);
    assert_below("feeling none", lean(0.0, &dash)?, 0.01);
    assert!(lean(1.0, &spin)? > 0.5, "a spin should fling it out");
    assert_below("feeling no spin", lean(0.0, &spin)?, 0.03);
    Ok(())
}

/// A cape at 6 m/s is snapped to its skin, or loses that skin.
fn stopped_cloth_stays_stopped(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(cape(0.3)?.with_parent_motion_scale(0.0))?;
    for step in 0..5 {
        pose(&mut world, body, Affine3A::from_translation(Vec3::Z * 0.1 * step as f32))?;
        world.run(1)?;
    }
    let (running, pin) = (world.snapshot()?, world.points(body)[0]);
    world.snap_to_skin(body)?;
    world.run(1)?;
    assert_below("its speed", world.motions(body)[20].length(), 0.5);

    world.restore(&running)?;
    let mut bare = world.shared_settings(body)?.to_builder();
    bare.skinned_vertices_mut().clear();
    world.set_shared_settings(body, &bare.optimize()?)?;
    world.run(2)?;
    assert_at("its pin", world.points(body)[0], pin, 1e-6);
    Ok(())
}

fn one_body_steps_alone(rig: Rig) -> Outcome {
    let (mut world, body) =
        rig.with(settings(cloth(9, 0.1, 1.0)?)?.with_position([0.0, 0.4, 0.0]).with_friction(1.0))?;
    let other = world.add_soft_body(particle(Vec3::X * 5.0)?)?;
    let ball =
        world.add_collider(sphere(0.3, Vec3::ZERO).with_mass(0.1).with_linear_velocity(Vec3::X))?;
    world.add_attachment(Attachment::new(body, AttachmentTarget::World).with_points([0]))?;
    let corner = world.points(body)[0];
    (0..30).try_for_each(|_| world.step_body(body, DT))?;
    assert_near("the middle, on the ball", world.points(body)[40].y, 0.3, 0.02);
    assert_at("the attached corner", world.points(body)[0], corner, 1e-5);
    assert_eq!(world.collider_position(ball)?, [0.0; 3]);
    assert_eq!(world.points(other)[0], Vec3::X * 5.0);
    world.run(1)?;
    assert!(world.collider_position(ball)?[0] > 0.0 && world.points(other)[0].y < 0.0);
    Ok(())
}

fn bad_skins(rig: Rig) -> Outcome {
    let with = |skinned: &[SkinnedVertex], bind: Mat4| {
        let mut sheet = cloth(2, 1.0, 1.0)?;
        sheet.add_joint(bind.to_cols_array_2d());
        skinned.iter().for_each(|&vertex| _ = sheet.add_skinned_vertex(vertex));
        sheet.optimize()
    };
    let (good, bind) = (SkinnedVertex::new(0, [0; 4], [1.0; 4]), Mat4::IDENTITY);
    assert_says(
        with(&[SkinnedVertex::new(4, [0; 4], [1.0; 4])], bind),
        &["skinned vertex 0", "out of range"],
    );
    assert_says(
        with(&[SkinnedVertex::new(0, [1; 4], [1.0; 4])], bind),
        &["skinned vertex 0", "joints"],
    );
    assert_says(
        with(&[SkinnedVertex::new(0, [0; 4], [0.0; 4])], bind),
        &["skinned vertex 0", "weights"],
    );
    assert_says(with(&[good, good], bind), &["skinned vertex 1", "repeated"]);
    assert_says(with(&[good.with_max_distance(-1.0)], bind), &["maximum distance"]);
    assert_says(with(&[good.with_backstop(0.0, 1.0)], bind), &["backstop needs a face"]);
    assert_says(
        with(&[good], Mat4::from_translation(Vec3::X).transpose()),
        &["joint 0", "last row"],
    );

    let (mut world, body) = rig.with(cape(0.1)?)?;
    assert_says(world.snap_to_skin(body), &["set_joints"]);
    assert_says(world.set_joints(body, &[]), &["number of matrices is 0"]);
    assert_says(world.set_joints(body, &[[[f32::NAN; 4]; 4]]), &["joint 0"]);
    assert_says(world.move_parent(body, [0.0; 3], [0.0; 4]), &["parent", "rotation"]);
    assert_says(world.set_parent_motion_scale(body, 2.0), &["parent motion scale"]);
    Ok(())
}
