//! Attachments hold, pull both ways, and pick the right points.

use glam::{Quat, Vec3};
use pliant::{Attachment, AttachmentId, AttachmentTarget, AutoAttachment, BodyPoint, Collider};
use pliant::{Error, Event, Shape, SoftBodyId, TetherType, Vertex, VertexAttributes, Volume};

use crate::rig::*;
use crate::shapes::*;

cases![
    fast_parent,
    momentum_just_after_the_blow,
    auto_attach,
    peg_in_a_tetrahedron,
    overlap,
    compliance_force_and_breaking,
    point_in_a_face_holds_a_weight,
    soft_bodies_hold_each_other,
    collider_swings_from_a_pin,
    tethers_hang_from_attached_vertices,
    regenerate_after_moving,
    given_anchors_and_masks_move_with_the_target,
    opposed_forces_break_it;
    slow:
        churn,
        momentum,
];

/// The widest gap between an attachment's points and their anchors.
pub fn gap(world: &AnyWorld, attachment: AttachmentId) -> Outcome<f32> {
    let points = world.points(world.attachment(attachment)?.body());
    let place =
        |point: BodyPoint| point.weights().map(|(v, weight)| points[v as usize] * weight).sum();
    let places: Vec<Vec3> = world.attached_points(attachment)?.into_iter().map(place).collect();
    let anchors: Vec<_> =
        world.attachment_anchors(attachment)?.into_iter().map(Vec3::from).collect();
    Ok(widest_gap(&places, &anchors))
}

pub fn automatic(body: SoftBodyId, target: impl Into<AttachmentTarget>) -> Attachment {
    Attachment::new(body, target).with_automatic(AutoAttachment::default())
}

/// The parent also spins. The row is free, and then pinned.
fn fast_parent(rig: Rig) -> Outcome {
    for inv_mass in [1.0, 0.0] {
        let mut cape = hanging(11, 0.1, VertexAttributes::default())?;
        cape.vertices_mut()[..11].iter_mut().for_each(|vertex| vertex.set_inv_mass(inv_mass));
        let (mut world, body) = rig.with(settings(cape)?)?;
        let parent = cuboid([0.6, 0.05, 0.05], Vec3::ZERO).with_linear_velocity(Vec3::Z * 10.0);
        let parent = world.add_collider(parent.with_angular_velocity(Vec3::Y * 2.0))?;
        let row = world.add_attachment(Attachment::new(body, parent).with_points(0..11))?;
        let gaps = (0..120).map(|_| world.step(DT).and_then(|()| gap(&world, row)));
        assert_below("widest gap", largest(gaps.collect::<Outcome<Vec<_>>>()?), 1e-4);
        assert_at("the middle of the row", world.points(body)[5], Vec3::Z * 20.0, 1e-3);
    }
    Ok(())
}

/// Two cubes of 1 kg, beside where a box of 0.2 m goes.
pub fn two_cubes(rig: Rig) -> Outcome<(AnyWorld, [SoftBodyId; 2])> {
    let mut world = rig.world();
    world.set_gravity(Vec3::ZERO)?;
    let mut add =
        |x| world.add_soft_body(foam(1.0)?.with_linear_damping(0.0).with_position([x, 0.0, 0.0]));
    let cubes = [add(-0.2)?, add(0.2)?];
    Ok((world, cubes))
}

fn momentum(rig: Rig) -> Outcome {
    strike_the_line(rig, 60)
}

fn momentum_just_after_the_blow(rig: Rig) -> Outcome {
    strike_the_line(rig, 8)
}

/// The blow comes along the line, and then across it.
fn strike_the_line(rig: Rig, steps: usize) -> Outcome {
    for direction in [Vec3::X, Vec3::Y] {
        let (mut world, cubes) = two_cubes(rig)?;
        let middle = world.add_collider(cuboid([0.1; 3], Vec3::ZERO).with_mass(2.0))?;
        let joints = cubes.map(|cube| world.add_attachment(automatic(cube, middle)).unwrap());
        world.add_impulse(cubes[0], direction * 4.0)?;
        let mut widest = 0.0f32;
        for _ in 0..steps {
            world.step(DT)?;
            widest = widest.max(gap(&world, joints[0])?).max(gap(&world, joints[1])?);
        }
        let soft = |of: fn(&AnyWorld, SoftBodyId) -> Vec<Vec3>| {
            cubes.map(|cube| centroid(&of(&world, cube))).iter().sum::<Vec3>()
        };
        let collider = world.collider(middle)?;
        let velocity =
            (soft(AnyWorld::motions) + 2.0 * Vec3::from(collider.linear_velocity())) / 4.0;
        let centre = (soft(AnyWorld::points) + 2.0 * Vec3::from(collider.position())) / 4.0;
        assert_below("error in velocity", velocity.distance(direction), 0.001);
        assert_below("error in travel", centre.distance(direction * steps as f32 * DT), 0.001);
        assert_below("widest gap", widest, 0.001);
    }
    Ok(())
}

/// The block's layers are at y = -0.1, -0.05 and so on, and the box's top is at -0.08.
fn auto_attach(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(foam(1.0)?)?;
    let base = world.add_collider(cuboid([1.0, 0.5, 1.0], Vec3::Y * -0.58))?;
    let (points, plain) = (world.points(body), AutoAttachment::default);
    let those = |is_in: fn(Vec3) -> bool| {
        (0..125).filter(|&v| is_in(points[v as usize])).collect::<Vec<u32>>()
    };
    let upright = Collider::new(Shape::capsule(0.2, 0.01)).with_position([0.1, 0.0, 0.1]);
    type Expected = fn(Vec3) -> bool;
    let cases: [(_, Expected); 6] = [
        (plain(), |p| p.y < -0.08),
        (plain().with_overlap_offset(0.029), |p| p.y < -0.08),
        (plain().with_overlap_offset(0.031), |p| p.y < -0.04),
        (plain().with_mask(cuboid([0.1, 1.0, 1.0], Vec3::X * 0.11)), |p| p.y < -0.08 && p.x > 0.01),
        (plain().with_mask(sphere(0.06, Vec3::Y * -0.1)), |p| p.y < -0.08 && p.x.hypot(p.z) < 0.06),
        (
            plain().with_overlap_offset(0.1).with_mask(upright).with_mask(sphere(0.01, Vec3::ZERO)),
            |p| p.y < 0.01 && p.x.min(p.z) > 0.09 || p == Vec3::ZERO,
        ),
    ];
    for (automatic, is_in) in cases {
        let id = world.add_attachment(Attachment::new(body, base).with_automatic(automatic))?;
        let found: Vec<_> =
            world.attached_points(id)?.iter().filter_map(BodyPoint::as_vertex).collect();
        assert_eq!(found, those(is_in));
        assert_eq!(world.filtered_vertices(id)?, found);
    }
    let id = world.add_attachment(automatic(body, base).with_filtering_offset(0.11))?;
    assert_eq!(world.filtered_vertices(id)?, those(|p| p.y < 0.01));
    Ok(())
}

/// The tetrahedron hangs from three pins, and has no faces for the peg to land on.
fn peg_in_a_tetrahedron(rig: Rig) -> Outcome {
    let pins =
        [Vec3::X, Vec3::Z, Vec3::new(-1.0, 0.0, -1.0)].map(|at| Vertex::new(at).with_inv_mass(0.0));
    let mut solid = dust(pins.into_iter().chain([Vertex::new(-Vec3::Y)]));
    solid.add_volume_constraint(Volume::new([0, 1, 2, 3]));
    (0..3).for_each(|pin| _ = solid.add_edge_constraint(pliant::Edge::new([pin, 3])));
    let solid = settings(solid)?;
    for is_sampled in [true, false] {
        let (mut world, body) = rig.with(solid.clone())?;
        let start = Vec3::new(0.12, -0.3, 0.0);
        let peg = world.add_collider(cuboid([0.03, 0.1, 0.03], start).with_mass(0.5))?;
        if is_sampled {
            let sampled = AutoAttachment::default().with_surface_sampling(0.04);
            let id = world.add_attachment(Attachment::new(body, peg).with_automatic(sampled))?;
            // Its surface of 0.055 m² has room for 35 squares of 4 cm.
            assert_near("samples", world.attached_points(id)?.len() as f32, 35.0, 18.0);
        } else {
            assert_says(
                world.add_attachment(automatic(body, peg)),
                &["no point overlaps", "surface sampling"],
            );
        }
        world.run(120)?;
        let fall = start.distance(world.collider_position(peg)?.into());
        println!("the peg moved {fall} m");
        assert!(if is_sampled { fall < 0.002 } else { fall > 10.0 });
    }
    Ok(())
}

/// A box that overlaps a cube at the origin by 1 cm, and is wider than it.
pub const OVERLAPPING: ([f32; 3], [f32; 3]) = ([0.1, 0.15, 0.15], [0.19, 0.0, 0.0]);

/// The kinematic box creeps at 0.1 mm/s. A sleeping box is among the cases of Rapier.
fn overlap(rig: Rig) -> Outcome {
    let fixed = cuboid(OVERLAPPING.0, OVERLAPPING.1);
    for collider in
        [fixed.clone().with_mass(2.0), fixed.clone().with_linear_velocity([1e-4, 0.0, 0.0]), fixed]
    {
        let (mut world, body) = rig.with(foam(1.0)?)?;
        world.set_gravity(Vec3::ZERO)?;
        let id = world.add_collider(collider)?;
        world.add_attachment(automatic(body, id))?;
        let mut fastest = 0.0f32;
        for _ in 0..120 {
            world.step(DT)?;
            let speeds = world
                .motions(body)
                .into_iter()
                .chain([world.collider(id)?.linear_velocity().into()]);
            fastest = fastest.max(largest(speeds.map(Vec3::length)));
        }
        assert_below("top speed", fastest, 0.001);
    }
    Ok(())
}

fn compliance_force_and_breaking(rig: Rig) -> Outcome {
    for iterations in [1, 4] {
        let weight =
            particle(Vec3::ZERO)?.with_linear_damping(20.0).with_position_iterations(iterations);
        let (mut world, body) = rig.with(weight.with_substeps(40))?;
        let spring =
            Attachment::new(body, AttachmentTarget::World).with_points([0]).with_compliance(1e-3);
        let spring = world.add_attachment(spring.with_breaking_force(25.0))?;
        world.run(60)?;
        assert_near("extension", gap(&world, spring)?, 0.00981, 1e-4);
        assert_at("force", world.attachment_force(spring)?, Vec3::Y * G, 0.1);

        let mut broken = Vec::new();
        for _ in 0..30 {
            world.add_force(body, Vec3::Y * -20.0)?;
            world.step(DT)?;
            broken.extend(world.events().iter().copied());
        }
        assert!(
            matches!(broken[..], [Event::AttachmentBroke { attachment, .. }] if attachment == spring)
        );
        assert_eq!(world.attachment_force(spring), Err(Error::StaleAttachment(spring)));
        assert_below("height", world.points(body)[0].y, -0.3);
    }
    Ok(())
}

/// A ball of 2 kg hangs on a rod of 0.5 m from the middle of a framed cloth.
fn point_in_a_face_holds_a_weight(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(framed(6, 0.2, 3.6)?.with_linear_damping(5.0))?;
    let ball = world.add_collider(sphere(0.1, Vec3::Y * -0.5).with_mass(2.0))?;
    let middle = BodyPoint::in_face([14, 21, 15], [0.5, 0.5, 0.0]);
    let rod = Attachment::new(body, ball).with_point_at(middle, Vec3::Y * -0.5).with_length(0.5);
    let rod = world.add_attachment(rod)?;
    world.run(240)?;
    assert_near("the rod's length", gap(&world, rod)?, 0.5, 1e-4);
    assert_at("force", world.attachment_force(rod)?, Vec3::Y * -2.0 * G, 0.2);
    Ok(())
}

/// The lower cube hangs by its top layer, which lies 1 cm inside the upper one and off its vertices.
fn soft_bodies_hold_each_other(rig: Rig) -> Outcome {
    let (mut world, upper) = rig.with(foam(1.0)?.with_linear_damping(0.5).with_substeps(10))?;
    let lower = settings(block([3; 3], 0.06, 0.5)?)?.with_linear_damping(0.5);
    let lower = world.add_soft_body(lower.with_position([0.0, -0.15, 0.0]))?;
    let ceiling = AutoAttachment::default()
        .with_mask(floor().with_position(Vec3::Y * 0.09).with_scale([1.0, -1.0, 1.0]));
    let top = world
        .add_attachment(Attachment::new(upper, AttachmentTarget::World).with_automatic(ceiling))?;
    let joint = world.add_attachment(automatic(lower, upper))?;
    assert_eq!([world.attached_points(top)?.len(), world.attached_points(joint)?.len()], [25, 9]);
    world.run(90)?;
    assert_below("gap", gap(&world, joint)?, 1e-4);
    assert_at("the joint's force", world.attachment_force(joint)?, Vec3::Y * 0.5 * G, 0.05);
    assert_at("the ceiling's", world.attachment_force(top)?, Vec3::Y * 1.5 * G, 0.15);
    Ok(())
}

/// A bar of 1 m swings about its end. At 0.1 rad its period is `2π sqrt(2 L / 3 g)`, 98.3 steps.
fn collider_swings_from_a_pin(rig: Rig) -> Outcome {
    let (mut world, body) =
        rig.with(undamped(dust([Vertex::new(Vec3::ZERO).with_inv_mass(0.0)]))?)?;
    let tilt = Quat::from_rotation_z(0.1);
    let start = tilt * Vec3::Y * -0.5;
    let bar =
        world.add_collider(cuboid([0.01, 0.5, 0.01], start).with_rotation(tilt).with_mass(3.0))?;
    let hinge = world.add_attachment(Attachment::new(body, bar).with_points([0]))?;
    world.run(74)?;
    assert_near("at three quarters", world.collider_position(bar)?[0], 0.0, 0.002);
    world.run(24)?;
    assert_at("after a period", world.collider_position(bar)?, start, 0.002);
    assert_below("gap", gap(&world, hinge)?, 1e-5);
    Ok(())
}

/// One substep leaves a curtain far too long, unless its tethers act.
fn tethers_hang_from_attached_vertices(rig: Rig) -> Outcome {
    for side in [21, 33] {
        let curtain =
            hanging(side, 0.02, VertexAttributes::default().with_tether(TetherType::Geodesic))?;
        let (mut world, body) = rig.with(settings(curtain)?.with_substeps(1))?;
        (0..side).try_for_each(|vertex| world.set_inv_mass(body, vertex, 1.0))?;
        world
            .add_attachment(Attachment::new(body, AttachmentTarget::World).with_points(0..side))?;
        world.run(30)?;
        assert_near("length", world.bounds(body)?.size()[1], (side - 1) as f32 * 0.02, 0.002);
    }
    Ok(())
}

fn regenerate_after_moving(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(foam(1.0)?)?;
    let grip = world.add_collider(sphere(0.02, [-0.1; 3]))?;
    let id = world.add_attachment(automatic(body, grip))?;
    world.set_collider(grip, sphere(0.02, Vec3::Y))?;
    assert_says(world.regenerate_attachment(id), &["no point overlaps"]);
    assert_eq!(world.attached_points(id)?, [BodyPoint::vertex(0)]);
    world.set_collider(grip, sphere(0.02, [0.1; 3]))?;
    world.regenerate_attachment(id)?;
    assert_eq!(world.attached_points(id)?, [BodyPoint::vertex(124)]);
    world.run(20)?;
    assert_at("the new corner", world.points(body)[124], [0.1; 3], 1e-5);
    Ok(())
}

fn given_anchors_and_masks_move_with_the_target(rig: Rig) -> Outcome {
    let (mut world, body) =
        rig.with(undamped(dust([Vertex::new(Vec3::ZERO), Vertex::new(Vec3::X * 10.0)]))?)?;
    let grip = world.add_collider(sphere(0.5, Vec3::ZERO))?;
    let masked = AutoAttachment::default().with_mask(sphere(0.1, Vec3::ZERO));
    let id = world.add_attachment(
        Attachment::new(body, grip).with_point_at(0, Vec3::Y).with_automatic(masked),
    )?;
    world.set_collider(grip, sphere(0.5, Vec3::X * 10.0))?;
    world.regenerate_attachment(id)?;
    assert_eq!(world.attachment_anchors(id)?, [[10.0, 1.0, 0.0], [10.0, 0.0, 0.0]]);
    Ok(())
}

fn opposed_forces_break_it(rig: Rig) -> Outcome {
    let pair = undamped(dust([Vertex::new(Vec3::ZERO), Vertex::new(Vec3::X)]))?;
    let (mut world, body) = rig.with(pair.with_gravity_factor(0.0))?;
    let both = Attachment::new(body, AttachmentTarget::World).with_points(0..2);
    let id = world.add_attachment(both.with_breaking_force(250.0))?;
    let twist = |world: &mut AnyWorld, force: f32| {
        world.add_vertex_force(body, 0, Vec3::Y * force)?;
        world.add_vertex_force(body, 1, Vec3::Y * -force)?;
        world.step(DT)
    };
    twist(&mut world, 100.0)?;
    assert_at("net force", world.attachment_force(id)?, Vec3::ZERO, 0.01);
    assert_near("load", world.attachment_load(id)?, 200.0, 0.1);
    twist(&mut world, 150.0)?;
    assert_eq!(world.attachments().count(), 0);
    Ok(())
}

/// `tests/allocation.rs` and the GPU's traffic cases watch the same scene's memory.
fn churn(rig: Rig) -> Outcome {
    let mut scene = crate::churn::Churn::new(rig.backend());
    (0..1_000).for_each(|_| scene.step());
    assert!(scene.contacts > 1_000 && scene.attachments > 500, "the scene should be busy");
    Ok(())
}
