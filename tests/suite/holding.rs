//! Contact holds: nothing slips between vertices, tunnels, creeps or sinks.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use pliant::{Collider, Event, Shape, SoftBodySharedSettings};

use crate::rig::*;
use crate::shapes::*;

cases![
    between_vertices,
    small_sharp_things_stay_on_cloth,
    thin_bar,
    rope_hangs_on_thin_things,
    faces_clear_edges_and_curves,
    a_few_bullets,
    fast_drop,
    slope,
    platform,
    turntable,
    groove,
    seams_do_not_trip,
    scaled_mesh,
    a_settled_load_stays,
    pinched_cloth_carries_a_box,
    deep_start;
    slow:
        bullet,
        load,
];

/// The least height of a small collider that fell half a metre on the middle of a cell, above the cloth's
/// lowest vertex.
fn height_on_coarse_cloth(rig: Rig, shape: Shape, has_faces: bool) -> Outcome<f32> {
    let (mut world, body) = rig.with(framed(11, 0.1, 0.2)?.with_face_contacts(has_faces))?;
    let thing =
        world.add_collider(Collider::new(shape).with_position([0.05, 0.5, 0.05]).with_mass(0.1))?;
    // The cloth is as taut as a trampoline, so the thing may bounce out over the frame.
    let mut lowest = f32::MAX;
    for _ in 0..180 {
        world.run(1)?;
        let [x, y, z] = world.collider_position(thing)?;
        if x.abs().max(z.abs()) > 0.45 {
            break;
        }
        lowest = lowest.min(y - world.bounds(body)?.min()[1]);
    }
    Ok(lowest)
}

/// What stays is above the cloth, and may still bounce. What passes it falls 40 m.
fn between_vertices(rig: Rig) -> Outcome {
    assert_near(
        "the ball's height",
        height_on_coarse_cloth(rig, Shape::sphere(0.03), true)?,
        0.1,
        0.1,
    );
    assert_below(
        "without face contacts",
        height_on_coarse_cloth(rig, Shape::sphere(0.03), false)?,
        -10.0,
    );
    Ok(())
}

fn small_sharp_things_stay_on_cloth(rig: Rig) -> Outcome {
    let spike = [[0.0, -0.03, 0.0], [0.03, 0.02, 0.0], [-0.02, 0.02, 0.02], [-0.02, 0.02, -0.02]];
    let shapes = [
        Shape::cuboid([0.025; 3]),
        Shape::convex_hull(spike),
        Shape::cylinder(0.02, 0.025),
        Shape::tapered_capsule(0.02, 0.02, 0.01),
    ];
    for shape in shapes {
        assert_near(&format!("{shape:?}"), height_on_coarse_cloth(rig, shape, true)?, 0.1, 0.1);
    }
    Ok(())
}

/// Thin things along the z axis, whose tops are at y = 0.02.
fn bars() -> Outcome<[Collider; 4]> {
    let plank = cuboid([0.02, 0.02, 2.0], Vec3::ZERO);
    let lying = |shape| Collider::new(shape).with_rotation(Quat::from_rotation_x(FRAC_PI_2));
    let mesh = Collider::new(mesh_of(&plank)?.into());
    Ok([lying(Shape::capsule(2.0, 0.02)), lying(Shape::cylinder(2.0, 0.02)), plank, mesh])
}

/// With the friction and air drag of real cloth. Without them it flaps until it slides off.
fn thin_bar(rig: Rig) -> Outcome {
    let cloth = settings(cloth(10, 0.2, 1.0)?)?.with_friction(0.8).with_linear_damping(1.0);
    for bar in bars()? {
        let (mut world, body) = rig.with(cloth.clone().with_position([0.0, 0.5, 0.0]))?;
        world.add_collider(bar.clone().with_friction(0.8))?;
        world.run(240)?;
        // The rows beside the bar end level with it, or a little below.
        assert_near(&format!("top on {:?}", bar.shape()), world.bounds(body)?.max()[1], 0.02, 0.1);
        assert_below("bottom", world.bounds(body)?.min()[1], -0.5);
    }
    Ok(())
}

fn rope_hangs_on_thin_things(rig: Rig) -> Outcome {
    let mut rope = SoftBodySharedSettings::builder();
    rope.append_line([-0.9, 0.5, 0.0], [0.9, 0.5, 0.0], 9, 0.0)?;
    // A rope that does not stretch bounces, and would slip off a smooth bar.
    let rope = settings(rope)?.with_friction(0.8).with_linear_damping(1.0);
    for bar in bars()? {
        let (mut world, body) = rig.with(rope.clone())?;
        world.add_collider(bar.clone().with_friction(0.8))?;
        world.run(120)?;
        assert_near(&format!("top on {:?}", bar.shape()), world.bounds(body)?.max()[1], 0.02, 0.1);
    }
    Ok(())
}

/// Coarse cloth over a box and over a ball. The depth is measured at points inside the faces.
fn faces_clear_edges_and_curves(rig: Rig) -> Outcome {
    let in_box: fn(Vec3) -> f32 = |point| (0.33 - point.abs()).min_element();
    let in_ball: fn(Vec3) -> f32 = |point| 0.33 - point.length();
    for (collider, depth) in
        [(cuboid([0.33; 3], Vec3::ZERO), in_box), (sphere(0.33, Vec3::ZERO), in_ball)]
    {
        let deepest = |has_faces| -> Outcome<f32> {
            let cloth =
                settings(cloth(13, 0.1, 1.0)?)?.with_face_contacts(has_faces).with_friction(1.0);
            let (mut world, body) =
                rig.with(cloth.with_position([0.0, 0.4, 0.0]).with_linear_damping(2.0))?;
            world.add_collider(collider.clone().with_friction(1.0))?;
            world.run(180)?;
            println!("top speed: {}", largest(world.motions(body).iter().map(|v| v.length())));
            let (points, faces) = (world.points(body), world.shared_settings(body)?.faces());
            let inner = faces.iter().flat_map(|face| {
                let [a, b, c] = face.map(|vertex| points[vertex as usize]);
                (0..100)
                    .map(move |i| a.lerp(b, (i % 10) as f32 / 9.0).lerp(c, (i / 10) as f32 / 9.0))
            });
            Ok(largest(inner.map(depth)))
        };
        assert_below("depth with face contacts", deepest(true)?, 0.001);
        assert!(deepest(false)? > 0.005);
    }
    Ok(())
}

fn bullet(rig: Rig) -> Outcome {
    shoot(rig, 20, &[1.0, 5.0, 20.0, 100.0])
}

fn a_few_bullets(rig: Rig) -> Outcome {
    shoot(rig, 4, &[5.0, 20.0])
}

/// Each shot has a cloth of its own. Without gravity, one that ends behind the cloth has passed.
fn shoot(rig: Rig, shots: usize, speeds: &[f32]) -> Outcome {
    let cloth = framed(21, 0.05, 4.41)?;
    for &speed in speeds {
        let (mut world, mut balls) = (rig.world(), Vec::new());
        world.set_gravity(Vec3::ZERO)?;
        for shot in 0..shots {
            let (n, home) = (shot as f32, Vec3::X * 100.0 * shot as f32);
            world.add_soft_body(cloth.clone().with_position(home))?;
            // The first hits a vertex, and the others are spread over places and moments.
            let aim = Vec3::new(
                (n * 0.618).fract() * 0.2,
                0.05 + speed * DT * (n * 0.3).fract(),
                (n * 0.414).fract() * 0.2,
            );
            let ball = sphere(0.02, home + aim).with_linear_velocity(Vec3::Y * -speed);
            balls.push(world.add_collider(ball.with_mass(0.05))?);
        }
        world.run(if speed < 2.0 { 30 } else { 15 })?;
        let has_passed = |&&ball: &&_| world.collider_position(ball).unwrap()[1] < -0.25;
        let passed = balls.iter().filter(has_passed).count();
        println!("{passed} of {shots} pass at {speed} m/s");
        assert_eq!(passed, 0, "at {speed} m/s");
    }
    Ok(())
}

fn fast_drop(rig: Rig) -> Outcome {
    let slab = cuboid([2.0, 0.05, 2.0], [0.0, -0.05, 0.0]);
    let mesh = Collider::new(mesh_of(&slab)?.into()).with_position(slab.position());
    let field = Collider::new(Shape::height_field(41, [0.0; 41 * 41], [0.1; 2]));
    for ground in [slab, mesh, field] {
        let (mut world, body) = rig.with(foam(1.0)?.with_position([0.03, 3.6, 0.02]))?;
        world.add_collider(ground)?;
        let (mut lowest, mut highest) = (f32::MAX, f32::MIN);
        for _ in 0..150 {
            world.step(DT)?;
            lowest = lowest.min(world.bounds(body)?.min()[1]);
            highest = highest.max(world.bounds(body)?.max()[1]);
        }
        assert_near("lowest", lowest, 0.0, 0.001);
        assert_below("highest", highest, 3.7);
    }
    Ok(())
}

fn slope(rig: Rig) -> Outcome {
    let on_slope = |degrees: f32, friction, damping| {
        let tilt = Quat::from_rotation_z(degrees.to_radians());
        let cloth = settings(cloth(11, 0.1, 0.2)?)?.with_friction(friction).with_rotation(tilt);
        let (mut world, body) = rig.with(cloth.with_linear_damping(damping))?;
        world.add_collider(floor().with_rotation(tilt).with_friction(friction))?;
        Outcome::Ok((world, body))
    };
    let (mut world, body) = on_slope(10.0, 1.0, 0.1)?;
    let start = world.points(body);
    world.run(3_600)?;
    assert_below("creep in 60 s", widest_gap(&world.points(body), &start), 0.001);

    let (mut world, body) = on_slope(30.0, 0.3, 0.0)?;
    world.run(60)?;
    assert_near("acceleration", centroid(&world.motions(body)).length(), 2.36, 0.03 * 2.36);
    Ok(())
}

/// The platform's path is a half cosine of 3 s, whose acceleration peaks at 1.64 m/s².
fn platform(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(settings(cloth(11, 0.1, 0.2)?)?.with_friction(1.0))?;
    let platform =
        world.add_collider(cuboid([1.0, 0.1, 1.0], Vec3::Y * -0.1).with_friction(1.0))?;
    for step in 1..=180 {
        let x = 1.5 - 1.5 * (step as f32 / 180.0 * std::f32::consts::PI).cos();
        world.move_collider(platform, [x, -0.1, 0.0], Quat::IDENTITY)?;
        world.step(DT)?;
    }
    assert_eq!(world.collider_position(platform)?, [3.0, -0.1, 0.0]);
    assert_near("carried", centroid(&world.points(body)).x, 3.0, 0.05);
    Ok(())
}

/// At 1 rad/s, friction 1 brings the cloth's corner up to speed within 0.15 s.
fn turntable(rig: Rig) -> Outcome {
    let cloth = settings(cloth(6, 0.1, 0.2)?)?.with_friction(1.0);
    let (mut world, body) = rig.with(cloth.with_position([0.8, 0.0, 0.0]))?;
    let table = Collider::new(Shape::cylinder(0.1, 2.0)).with_position(Vec3::Y * -0.1);
    world.add_collider(table.with_friction(1.0).with_angular_velocity(Vec3::Y))?;
    world.run(30)?;
    let start = world.points(body);
    world.run(240)?;
    let turned: Vec<_> = start.iter().map(|&point| Quat::from_rotation_y(4.0) * point).collect();
    assert_below("slip in 4 rad", widest_gap(&world.points(body), &turned), 0.001);
    Ok(())
}

fn groove(rig: Rig) -> Outcome {
    let vertex = particle([0.01, 0.2, 0.0])?.with_vertex_radius(0.01).with_contact_reports(true);
    let (mut world, body) = rig.with(vertex)?;
    let sensor = world.add_collider(sphere(2.0, Vec3::Y).with_sensor(true))?;
    for side in [-1.0f32, 1.0] {
        let tilt = Quat::from_rotation_z(side * 60.0f32.to_radians());
        world.add_collider(cuboid([0.5, 0.1, 0.5], tilt * Vec3::Y * -0.1).with_rotation(tilt))?;
    }
    world.step(DT)?;
    assert!(
        matches!(world.events(), [Event::ContactBegan { collider, is_sensor: true, .. }] if *collider == sensor)
    );
    world.run(120)?;
    assert_below("from 2 cm above the apex", world.points(body)[0].distance(Vec3::Y * 0.02), 2e-4);
    assert_at("its velocity", world.motions(body)[0], Vec3::ZERO, 1e-3);

    let contacts = world.contacts(body)?;
    let sensed: Vec<_> = contacts.iter().filter(|contact| contact.collider() == sensor).collect();
    assert!(contacts.len() == 3 && sensed.len() == 1, "{contacts:?}");
    assert!(sensed[0].is_sensor() && sensed[0].force() == [0.0; 3]);
    assert_at(
        "the walls' force",
        contacts.iter().map(|c| Vec3::from(c.force())).sum::<Vec3>(),
        Vec3::Y * G,
        0.05,
    );
    Ok(())
}

/// With no friction, a vertex keeps its speed over a floor of many pieces.
fn seams_do_not_trip(rig: Rig) -> Outcome {
    let tiles =
        Shape::compound((0..8).map(|i| cuboid([0.25, 0.1, 1.0], [i as f32 * 0.5, -0.1, 0.0])));
    let field = Shape::height_field(81, [0.0; 81 * 5], [0.1; 2]);
    for (shape, radius, drift) in
        [tiles, field].iter().flat_map(|s| [(s, 0.0, 0.0), (s, 0.02, 0.0), (s, 0.02, 0.01)])
    {
        let vertex = particle([0.013, radius, 0.03])?.with_vertex_radius(radius).with_friction(0.0);
        let (mut world, body) = rig.with(vertex)?;
        world.add_collider(Collider::new(shape.clone()).with_linear_velocity(Vec3::Z * drift))?;
        world.set_vertex_velocity(body, 0, Vec3::X * 3.0)?;
        world.run(60)?;
        let what = format!("radius {radius}, on a floor that moves at {drift} m/s");
        assert_at(&what, world.points(body)[0], [3.013, radius, 0.03], 0.01);
    }
    Ok(())
}

fn scaled_mesh(rig: Rig) -> Outcome {
    let (scale, mound) = (Vec3::new(2.0, 0.5, 3.0), mesh_of(&sphere(0.3, Vec3::ZERO))?);
    let baked = mound.vertices().iter().map(|&vertex| Vec3::from(vertex) * scale);
    let baked = Collider::new(Shape::triangle_mesh(baked, mound.triangles().to_vec()));
    let drape = |collider: Collider| {
        let cloth =
            settings(cloth(13, 0.1, 0.3)?)?.with_position([0.0, 0.2, 0.0]).with_friction(1.0);
        let (mut world, body) = rig.with(cloth)?;
        world.add_collider(collider.with_friction(1.0))?;
        world.run(60).map(|()| world.points(body))
    };
    let scaled = drape(Collider::new(mound.clone().into()).with_scale(scale))?;
    assert_near("the top", largest(scaled.iter().map(|point| point.y)), 0.15, 0.005);
    assert_below("between the drapes", widest_gap(&scaled, &drape(baked)?), 0.001);

    let (mut world, body) =
        rig.with(particle([0.1, -0.5, 0.1])?.with_gravity_factor(0.0).with_cull_distance(1.0))?;
    let triangle = Shape::triangle_mesh([Vec3::ZERO, Vec3::Z, Vec3::X], [[0, 1, 2]]);
    world.add_collider(Collider::new(triangle).with_scale(scale))?;
    world.run(10)?;
    assert_at("behind a triangle", world.points(body)[0], [0.1, -0.5, 0.1], 1e-7);
    Ok(())
}

fn load(rig: Rig) -> Outcome {
    load_the_pad(rig, 0)
}

fn a_settled_load_stays(rig: Rig) -> Outcome {
    load_the_pad(rig, 597)
}

/// The CPU takes the first `skipped` of the 600 steps.
fn load_the_pad(rig: Rig, skipped: usize) -> Outcome {
    let pad = settings(block([9, 3, 9], 0.05, 1.0)?)?.with_position([0.0, 0.05, 0.0]);
    let pad = pad.with_substeps(20).with_friction(1.0);
    for mass in [2.0, 10.0, 100.0] {
        let (mut world, body) = rig.with(pad.clone())?;
        let ground = world.add_collider(floor().with_friction(1.0))?;
        let weight = cuboid([0.15, 0.05, 0.15], Vec3::Y * 0.15).with_friction(1.0);
        let weight = world.add_collider(weight.with_mass(mass))?;
        rig.fast_forward(&mut world, skipped)?;
        world.run(600 - skipped)?;
        world.set_contact_reports(body, true)?;
        // The heaviest box still rings a little on the pad, once in about 13 steps.
        let mut forces = [0.0; 2];
        for _ in 0..13 {
            world.step(DT)?;
            for contact in world.contacts(body)? {
                forces[usize::from(contact.collider() == ground)] += contact.force()[1] / 13.0;
            }
        }
        let position = Vec3::from(world.collider_position(weight)?);
        assert_below(&format!("{mass} kg: sideways"), position.with_y(0.0).length(), 0.002);
        assert_near("height", position.y, 0.14, 0.011);
        for (force, expected) in forces.into_iter().zip([-mass * G, (mass + 1.0) * G]) {
            assert_near("the mean force", force, expected, 0.02 * expected.abs());
        }
    }
    Ok(())
}

/// A 10 kg box lies on a 0.2 kg cloth of 1 cm on a floor. Without friction, the cloth slides out.
fn pinched_cloth_carries_a_box(rig: Rig) -> Outcome {
    let cloth = settings(cloth(21, 0.05, 0.2)?)?.with_vertex_radius(0.005).with_friction(0.0);
    let (mut world, body) = rig.with(cloth.with_position(Vec3::Y * 0.005))?;
    world.add_collider(floor())?;
    let weight = world.add_collider(cuboid([0.11; 3], Vec3::Y * 0.13).with_mass(10.0))?;
    world.run(30)?;
    world.add_impulse(body, Vec3::X * 0.06)?;
    world.run(60)?;
    assert_below(
        "from where it landed",
        Vec3::from(world.collider_position(weight)?).distance(Vec3::Y * 0.12),
        0.003,
    );
    assert_near("the cloth's travel", centroid(&world.points(body)).x, 0.285, 0.03);
    Ok(())
}

/// The box is static, and then kinematic and all but still. There is no gravity.
fn deep_start(rig: Rig) -> Outcome {
    for drift in [0.0, 1e-6] {
        let (mut world, body) = rig.with(foam(1.0)?.with_max_depenetration_velocity(1.0))?;
        world.set_gravity(Vec3::ZERO)?;
        world.add_collider(cuboid([1.0; 3], -Vec3::Y).with_linear_velocity(Vec3::X * drift))?;
        let mut fastest = 0.0f32;
        for _ in 0..30 {
            let before = world.points(body);
            world.step(DT)?;
            fastest = fastest.max(widest_gap(&before, &world.points(body)) / DT);
        }
        assert_below("the highest speed of a vertex", fastest, 1.0);
        assert!(world.bounds(body)?.min()[1] > -1e-4, "it has come out");
    }
    Ok(())
}
