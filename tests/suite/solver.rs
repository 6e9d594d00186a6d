//! Constraints, integration and pressure give the answers of physics.

use std::f32::consts::TAU;

use glam::{DVec3, Vec3};
use pliant::{ConstraintKind, Edge, Error, SoftBodyCreationSettings, SoftBodySharedSettings};
use pliant::{SurfaceFault, Tether, Vertex, VertexAttributes};

use crate::rig::*;
use crate::shapes::*;

cases![
    spring,
    free_fall,
    far_away,
    pendulum,
    crush,
    gas_law,
    gas_needs_a_closed_surface,
    drag,
    damped_spring,
    damping_leaves_spin_alone,
    bends_keep_momentum,
    iterations_stiffen_a_rope,
    tether_only_pulls,
    speed_limit,
];

/// Hooke's law: the extension is the weight times the compliance.
fn spring(rig: Rig) -> Outcome {
    let spring =
        SoftBodyCreationSettings::new(&link(-Vec3::Y, 1e-3).optimize()?).with_allow_sleeping(false);
    for substeps in [1, 8, 32] {
        for (rate, iterations) in [(30, 1), (30, 8), (120, 1), (120, 8)] {
            let spring = spring.clone().with_substeps(substeps);
            let (mut world, body) = rig.with(spring.with_position_iterations(iterations))?;
            let mut extensions = Vec::new();
            for _ in 0..10 * rate {
                world.step(1.0 / rate as f32)?;
                extensions.push(-world.points(body)[1].y - 1.0);
            }
            let what = format!("{substeps} substeps, {rate} Hz, {iterations} iterations");
            assert_near(&what, mean(&extensions[8 * rate..]), 9.81e-3, 9.81e-5);
        }
    }
    Ok(())
}

fn free_fall(rig: Rig) -> Outcome {
    let pair = undamped(dust([3.0, -3.0].map(|y| Vertex::new(Vec3::Y * y))))?;
    for substeps in [5, 50, 200] {
        let (mut world, body) = rig.with(pair.clone().with_substeps(substeps))?;
        world.run(60)?;
        for (point, start) in world.points(body).iter().zip([3.0, -3.0]) {
            assert_near(&format!("fall at {substeps} substeps"), start - point.y, 4.905, 0.049);
        }
    }
    Ok(())
}

fn far_away(rig: Rig) -> Outcome {
    let mut ball = ball()?;
    ball.vertices_mut().iter_mut().for_each(|vertex| vertex.set_velocity([0.02, 0.0, 0.0]));
    let ball = undamped(ball)?.with_pressure(2_000.0).with_gravity_factor(0.0);
    let mut volumes = Vec::new();
    for x in [0.0, 10_000.0] {
        let (mut world, body) = rig.with(ball.clone().with_position([x, 0.0, 0.0]))?;
        world.run(600)?;
        assert_near("travel", centroid(&world.points(body)).x - x, 0.2, 0.002);
        volumes.push(world.volume(body)?);
    }
    assert_near("volume at 10 km", volumes[1], volumes[0], volumes[0] * 1e-3);
    Ok(())
}

fn pendulum(rig: Rig) -> Outcome {
    let amplitude = 30.0f32.to_radians();
    let (mut world, body) =
        rig.with(undamped(link([amplitude.sin(), -amplitude.cos(), 0.0], 0.0))?)?;
    // The period is 2.04 s, so the swing back peaks between these steps.
    world.run(100)?;
    let mut angles = Vec::new();
    for _ in 100..145 {
        world.step(DT)?;
        let bob = world.points(body)[1];
        angles.push(bob.x.atan2(-bob.y));
    }
    assert_near("share of the amplitude kept", largest(angles) / amplitude, 0.975, 0.025);
    Ok(())
}

/// A 0.4 m cube of 5 vertices a side, released without gravity.
fn crush(rig: Rig) -> Outcome {
    let mut cube = SoftBodySharedSettings::builder();
    cube.append_foam_cube(5, 0.1, 0.0, 0.0)?;
    let cube = cube.optimize()?;
    for (name, scale) in [("flattened", 0.0), ("mirrored", -1.0)] {
        let (mut world, body) = rig.with(
            SoftBodyCreationSettings::new(&cube)
                .with_allow_sleeping(false)
                .with_gravity_factor(0.0),
        )?;
        for (vertex, point) in (0..).zip(world.points(body)) {
            world.set_vertex_position(body, vertex, point.with_y(point.y * scale))?;
        }
        assert_near("volume before", world.volume(body)?, 0.064 * scale, 1e-6);
        world.run(360)?;
        assert_near(&format!("share of volume, {name}"), world.volume(body)? / 0.064, 1.0, 0.02);
        let points = world.points(body);
        for volume in cube.constraints(ConstraintKind::Volume).iter() {
            let [a, b, c, d] = [0, 1, 2, 3].map(|i| points[volume.vertices()[i] as usize]);
            assert!((b - a).cross(c - a).dot(d - a) > 0.0, "{name}: {volume:?} is inverted");
        }
    }
    Ok(())
}

/// A lumpy surface of several tiles, with uneven masses, away from its origin.
fn gas_law(rig: Rig) -> Outcome {
    let mut skin = SoftBodySharedSettings::builder();
    skin.append_icosphere(1.0, 4)?;
    for (index, vertex) in skin.vertices_mut().iter_mut().enumerate() {
        let point = Vec3::from(vertex.position());
        vertex.set_position(point * (1.0 + 0.3 * (4.0 * point.x).sin()) + Vec3::new(5.0, 2.0, 0.0));
        vertex.set_inv_mass(1.0 + (index % 3) as f32);
    }
    let (mut volume, mut areas) = (0.0, vec![DVec3::ZERO; skin.vertices().len()]);
    for face in skin.faces() {
        let [a, b, c] = face.map(|v| Vec3::from(skin.vertices()[v as usize].position()).as_dvec3());
        volume += a.cross(b).dot(c) / 6.0;
        face.iter().for_each(|&v| areas[v as usize] += (b - a).cross(c - a) / 2.0);
    }
    let skin = undamped(skin)?.with_substeps(1).with_gravity_factor(0.0);
    for gas in [1.0, 300.0, 1e5] {
        let (mut world, body) = rig.with(skin.clone().with_pressure(gas))?;
        world.step(DT)?;
        let errors =
            (0..).zip(world.motions(body)).zip(&areas).map(|((vertex, velocity), area)| {
                let expected = (area / 3.0 * f64::from(gas * DT) / volume).as_vec3();
                expected.distance(velocity / world.inv_mass(body, vertex).unwrap())
                    / expected.length()
            });
        assert_below("relative error of an impulse", largest(errors), 0.01);
    }
    Ok(())
}

/// The second half of `gas_law`.
fn gas_needs_a_closed_surface(rig: Rig) -> Outcome {
    let closed = ball()?;
    let refusal = |change: fn(&mut Vec<[u32; 3]>)| -> Outcome<_> {
        let (mut skin, mut faces) = (dust(closed.vertices().to_vec()), closed.faces().to_vec());
        change(&mut faces);
        for face in faces {
            skin.add_face(face);
        }
        let (mut world, body) = rig.with(undamped(skin.clone())?)?;
        let error = world.add_soft_body(undamped(skin)?.with_pressure(1.0)).unwrap_err();
        assert_eq!(world.set_pressure(body, 1.0), Err(error.clone()));
        let Error::NoVolume { fault, .. } = error else { return Err(error) };
        Ok((fault, error.to_string()))
    };
    let (fault, message) = refusal(|faces| faces.truncate(faces.len() - 1))?;
    assert!(matches!(fault, SurfaceFault::Open(_)) && message.contains("open"), "{message}");
    let (fault, message) = refusal(|faces| faces.iter_mut().for_each(|face| face.reverse()))?;
    assert!(fault == SurfaceFault::InsideOut && message.contains("inside-out"), "{message}");
    assert!(matches!(refusal(|faces| faces[7].reverse())?.0, SurfaceFault::MixedWinding(_)));
    assert_eq!(refusal(Vec::clear)?.0, SurfaceFault::NoFaces);
    Ok(())
}

fn drag(rig: Rig) -> Outcome {
    let soft = VertexAttributes::default().with_compliance(1e-4).with_bend_compliance(1.0);
    for (linear, constraint, expected) in [(2.0, 0.0, (-2.0f32).exp()), (0.0, 0.1, 1.0)] {
        let mut cloth = sheet(11, 0.1, soft.with_damping(constraint))?;
        cloth.vertices_mut().iter_mut().for_each(|vertex| vertex.set_velocity([0.6, 0.8, 0.0]));
        let cloth = undamped(cloth)?.with_gravity_factor(0.0).with_linear_damping(linear);
        let (mut world, body) = rig.with(cloth)?;
        world.run(60)?;
        assert_near("speed", centroid(&world.motions(body)).length(), expected, expected * 0.01);
    }
    Ok(())
}

/// The damped oscillator, with ω = 10 rad/s and a damping ratio of ω times 0.02 s over 2.
fn damped_spring(rig: Rig) -> Outcome {
    let (decay, ringing) = (1.0f32, 99.0f32.sqrt());
    for is_tether in [false, true] {
        let mut spring = pin_and_weight(-Vec3::Y);
        if is_tether {
            spring.add_tether_constraint(
                Tether::new([0, 1]).with_compliance(0.01).with_damping(0.02),
            );
        } else {
            spring.add_edge_constraint(Edge::new([0, 1]).with_compliance(0.01).with_damping(0.02));
        }
        let (mut world, body) = rig.with(undamped(spring)?.with_substeps(50))?;
        for step in 1..=60 {
            world.step(DT)?;
            let time = step as f32 * DT;
            let (sin, cos) = (ringing * time).sin_cos();
            let expected = 0.01 * G * (1.0 - (-decay * time).exp() * (cos + decay / ringing * sin));
            assert_at("the weight", world.points(body)[1], [0.0, -1.0 - expected, 0.0], 0.001);
        }
    }
    Ok(())
}

fn damping_leaves_spin_alone(rig: Rig) -> Outcome {
    let end = |side: f32| Vertex::new(Vec3::X * side).with_velocity(Vec3::Z * side * TAU / 4.0);
    let mut dumbbell = dust([end(1.0), end(-1.0)]);
    dumbbell.add_edge_constraint(Edge::new([0, 1]).with_compliance(1e-4).with_damping(1.0));
    let (mut world, body) =
        rig.with(undamped(dumbbell)?.with_gravity_factor(0.0).with_substeps(20))?;
    world.run(60)?;
    assert_at("after a quarter turn", world.points(body)[0], Vec3::Z, 0.005);
    Ok(())
}

fn bends_keep_momentum(rig: Rig) -> Outcome {
    let mut cloth = sheet(9, 0.1, VertexAttributes::default().with_bend_compliance(0.5))?;
    for (index, vertex) in cloth.vertices_mut().iter_mut().enumerate() {
        vertex.set_inv_mass(if index % 4 == 0 { 10.0 } else { 1.0 });
    }
    let (mut world, body) =
        rig.with(undamped(cloth)?.with_gravity_factor(0.0).with_substeps(20))?;
    let kick = Vec3::Y * 10.0;
    world.add_vertex_impulse(body, 3, kick)?;
    let spin = world.points(body)[3].cross(kick);
    world.run(60)?;
    let (mut linear, mut angular) = (Vec3::ZERO, Vec3::ZERO);
    for (vertex, (point, velocity)) in (0..).zip(world.points(body).iter().zip(world.motions(body)))
    {
        let momentum = velocity / world.inv_mass(body, vertex)?;
        (linear, angular) = (linear + momentum, angular + point.cross(momentum));
    }
    // A million corrections, each rounded by 2e-5 m/s, add up to about 0.02 N s by chance.
    assert_at("momentum", linear, kick, 0.04);
    assert_at("angular momentum", angular, spin, 0.02 * spin.length());
    Ok(())
}

fn iterations_stiffen_a_rope(rig: Rig) -> Outcome {
    let mut rope = SoftBodySharedSettings::builder();
    rope.append_line(Vec3::ZERO, -Vec3::Y, 20, 0.0)?;
    rope.vertices_mut()[0].set_inv_mass(0.0);
    let rope = undamped(rope)?.with_linear_damping(10.0).with_substeps(5);
    let stretch = |iterations| -> Outcome<f32> {
        let (mut world, body) = rig.with(rope.clone().with_position_iterations(iterations))?;
        world.run(180)?;
        Ok(mean(&world.strains(body)))
    };
    assert_below("stretch at 10 iterations over that at 1", stretch(10)? / stretch(1)?, 0.2);
    Ok(())
}

fn tether_only_pulls(rig: Rig) -> Outcome {
    let mut weight = pin_and_weight(-Vec3::Y);
    weight.add_tether_constraint(Tether::new([0, 1]).with_max_length(3.0));
    let (mut world, body) = rig.with(undamped(weight)?)?;
    world.run(30)?;
    assert_near("speed while slack", world.motions(body)[1].y, -G / 2.0, 1e-3);
    world.run(30)?;
    assert_at("when taut", world.points(body)[1], [0.0, -3.0, 0.0], 1e-5);
    Ok(())
}

fn speed_limit(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?.with_speed_limit(2.0))?;
    world.run(60)?;
    assert_at("falling", world.motions(body)[0], [0.0, -2.0, 0.0], 1e-5);
    world.set_gravity(Vec3::ZERO)?;
    world.set_vertex_position(body, 0, Vec3::ZERO)?;
    world.set_vertex_velocity(body, 0, [3e30, 0.0, 4e30])?;
    world.step(1.0)?;
    assert_at("thrown", world.points(body)[0], [1.2, 0.0, 1.6], 1e-5);
    Ok(())
}
