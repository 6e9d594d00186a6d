//! Chains do not stretch, whatever they carry.

use std::f32::consts::FRAC_PI_3;

use glam::Vec3;
use pliant::rapier_036::rapier3d::prelude::ColliderBuilder;
use pliant::{Attachment, AttachmentTarget, ConstraintKind, Density, Edge, SoftBodyBuilder};
use pliant::{SoftBodyId, SoftBodySharedSettings, Vertex};

use crate::both::Both;
use crate::real::{awake, top_speed};
use crate::rig::*;
use crate::shapes::{cuboid, dust, floor, settings, sphere, undamped};

cases![
    heavy_rope,
    heavy_rope_holds_a_rapier_body,
    taut_rope,
    catenary,
    slack_rope_catches_its_load,
    compliant_chain_is_a_spring,
    winch,
    thrown_load_flies_freely,
    a_loaded_chain_lies_still_on_a_ledge,
    millionfold_loads_hold_the_tolerance,
    slings_share_a_load,
    chains_that_meet_hold_a_load,
    bridle_lifts_a_beam,
    chain_between_free_things_keeps_momentum,
    chain_falls_in_a_heap,
    bad_chains,
];

/// One chain through `points`, of 0.1 kg/m.
fn chain(points: impl IntoIterator<Item = Vec3>) -> Outcome<SoftBodyBuilder> {
    let mut rope = dust(points.into_iter().map(Vertex::new));
    rope.add_chain(&Vec::from_iter(0..rope.vertices().len() as u32), 0.0);
    rope.set_density(Density::PerLength(0.1))?;
    Ok(rope)
}

fn line(start: Vec3, end: Vec3, links: u32) -> impl Iterator<Item = Vec3> {
    (0..=links).map(move |i| start.lerp(end, i as f32 / links as f32))
}

/// 5 m in 50 links, from a pin at the origin, and `angle` away from hanging.
fn pendulum(angle: f32) -> Outcome<(SoftBodyBuilder, Vec3)> {
    let end = Vec3::new(angle.sin(), -angle.cos(), 0.0) * 5.0;
    let mut rope = chain(line(Vec3::ZERO, end, 50))?;
    rope.vertices_mut()[0].set_inv_mass(0.0);
    Ok((rope, end))
}

fn length(world: &AnyWorld, body: SoftBodyId) -> f32 {
    world.points(body).windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

fn assert_tensions(world: &AnyWorld, body: SoftBodyId, top: f32) -> Outcome {
    let tensions = world.chain_tensions(body, 0)?;
    assert_near("the tension at the top", tensions[0], top, 0.02 * top);
    assert_near("the tension at the end", tensions[tensions.len() - 1], top, 0.02 * top);
    Ok(())
}

/// The stretch is that of the worst link.
fn heavy_rope(rig: Rig) -> Outcome {
    for angle in [0.0, FRAC_PI_3] {
        let (mut rope, _) = pendulum(angle)?;
        rope.vertices_mut()[50].set_inv_mass(1.0 / 500.0);
        let (mut world, body) = rig.with(undamped(rope)?)?;
        let (mut worst, mut top_speed, start) = (0.0f32, 0.0f32, world.energy(body));
        for _ in 0..600 {
            world.run(1)?;
            worst = worst.max(largest(world.strains(body)));
            top_speed = top_speed.max(world.motions(body)[50].length());
            assert!(world.energy(body) - start < 0.01 * 500.0 * f64::from(G) * 5.0);
        }
        assert_below("stretch", worst, 0.01);
        if angle == 0.0 {
            assert_tensions(&world, body, 4_910.0)?;
        } else {
            assert_near("top speed", top_speed, (2.0 * G * 2.5).sqrt(), 0.05);
        }
    }
    Ok(())
}

/// The rope is tied to the top of a ball, and the stretch counts any gap at that knot.
fn heavy_rope_holds_a_rapier_body(rig: Rig) -> Outcome {
    for angle in [0.0, FRAC_PI_3] {
        let (rope, end) = pendulum(angle)?;
        let (mut both, body) = Both::with(rig, settings(rope)?, G)?;
        let load = both.add(end * 1.05, ColliderBuilder::ball(0.25).mass(500.0));
        let mirror = both.mirror(load)?;
        let knot = both.world.add_attachment(Attachment::new(body, mirror).with_points([50]))?;
        let (mut worst, mut lowest) = (0.0f32, 0.0f32);
        for _ in 0..600 {
            both.run(1)?;
            let centre = both.rapier.bodies[load].translation();
            worst =
                largest([worst, largest(both.world.strains(body)), (centre.length() - 5.25) / 5.0]);
            lowest = lowest.min(centre.y);
        }
        assert_below("stretch", worst, 0.01);
        assert_near("the load's lowest point", lowest, -5.25, 0.05);
        if angle == 0.0 {
            assert_tensions(&both.world, body, 4_910.0)?;
            assert_at(
                "the knot's force",
                both.world.attachment_force(knot)?,
                Vec3::Y * -4_905.0,
                98.0,
            );
        }
    }
    Ok(())
}

fn taut_rope(rig: Rig) -> Outcome {
    for direction in [Vec3::X, Vec3::new(2.0, -1.0, 2.0) / 3.0] {
        let mut rope = chain(line(Vec3::ZERO, direction * 5.05, 50))?;
        (0..50).for_each(|i| {
            _ = rope.add_edge_constraint(Edge::new([i, i + 1]).with_rest_length(0.1))
        });
        [0, 50].into_iter().for_each(|end| rope.vertices_mut()[end].set_inv_mass(0.0));
        let (mut world, body) = rig.with(settings(rope)?)?;
        world.run(120)?;
        for _ in 0..5 {
            world.run(1)?;
            assert_below("speed", largest(world.motions(body).iter().map(|v| v.length())), 1e-3);
        }
        assert_near("each link's strain", largest(world.strains(body)), 0.01, 3e-4);
    }
    Ok(())
}

/// It starts as a V, and has a linear damping of 3 /s, so that it has settled after 5 s.
fn catenary(rig: Rig) -> Outcome {
    for damping in [0.0, 0.05] {
        let vee = (0..=40)
            .map(|i| (i as f32 - 20.0) / 20.0)
            .map(|t| Vec3::new(0.8 * t, 0.6 * (t.abs() - 1.0), 0.0));
        let mut rope = chain(vee)?;
        (0..40).for_each(|i| {
            _ = rope.add_edge_constraint(Edge::new([i, i + 1]).with_damping(damping))
        });
        [0, 40].into_iter().for_each(|end| rope.vertices_mut()[end].set_inv_mass(0.0));
        let (mut world, body) = rig.with(settings(rope)?.with_linear_damping(3.0))?;
        world.run(300)?;
        assert_near("sag", -world.points(body)[20].y, 0.531, 0.005_31);
    }
    Ok(())
}

/// The load falls 2 m before the rope is straight.
fn slack_rope_catches_its_load(rig: Rig) -> Outcome {
    let corner = Vec3::new(2.0, -1.5, 0.0);
    let mut rope =
        chain(line(Vec3::ZERO, corner, 25).chain(line(corner, Vec3::Y * -3.0, 25).skip(1)))?;
    rope.vertices_mut()[0].set_inv_mass(0.0);
    rope.vertices_mut()[50].set_inv_mass(1.0 / 500.0);
    let (mut world, body) = rig.with(settings(rope)?)?;
    let (mut longest, mut lowest, start) = (0.0f32, 0.0f32, world.energy(body));
    for _ in 0..240 {
        world.run(1)?;
        (longest, lowest) =
            (longest.max(length(&world, body)), lowest.min(world.points(body)[50].y));
        assert!(world.energy(body) - start < 0.01 * 500.0 * f64::from(G) * 5.0);
    }
    assert_near("the greatest length", longest, 5.0, 0.05);
    assert_near("the load's lowest point", lowest, -5.0, 0.05);
    Ok(())
}

/// Ten links of 1 mm/N and a knot of 10 mm/N carry 1 kg. The links are damped critically.
fn compliant_chain_is_a_spring(rig: Rig) -> Outcome {
    for iterations in [1, 3] {
        let mut rope =
            dust(line(Vec3::ZERO, Vec3::NEG_Y, 10).map(|at| Vertex::new(at).with_inv_mass(1e4)));
        rope.vertices_mut()[10].set_inv_mass(1.0);
        rope.add_chain(&Vec::from_iter(0..=10), 1e-3);
        (0..10).for_each(|i| _ = rope.add_edge_constraint(Edge::new([i + 1, i]).with_damping(0.2)));
        let (mut world, body) = rig.with(undamped(rope)?.with_position_iterations(iterations))?;
        assert_eq!(world.shared_settings(body)?.constraints(ConstraintKind::Edge).len(), 10);
        let knot = Attachment::new(body, AttachmentTarget::World).with_points([0]);
        let knot = world.add_attachment(knot)?;
        world.run(6)?;
        // x = x_end (1 - (1 + w t) exp(-w t)), with w = 10 /s and t = 0.1 s.
        assert_near("stretch on the way", -1.0 - world.points(body)[10].y, 0.0981 * 0.264, 0.002);
        world.run(60)?;
        assert_near("stretch", -1.0 - world.points(body)[10].y, 0.0981, 0.001);

        world.remove_attachment(knot)?;
        let soft =
            Attachment::new(body, AttachmentTarget::World).with_points([0]).with_compliance(1e-2);
        let soft = world.add_attachment(soft)?;
        world.set_linear_damping(body, 10.0)?;
        world.run(80)?;
        // Linear damping takes its share of each substep's gravity too.
        let weight = G * (1.0 - 10.0 * DT / 5.0);
        assert_near("the knot's stretch", -world.points(body)[0].y, 0.01 * weight, 0.001);
        assert_at("its force", world.attachment_force(soft)?, Vec3::Y * weight, 0.1);
    }
    Ok(())
}

/// At a steady 1 m/s, the tension is the weight in every step.
fn winch(rig: Rig) -> Outcome {
    let (rope, end) = pendulum(0.0)?;
    let (mut world, body) = rig.with(undamped(rope)?)?;
    let load = world.add_collider(cuboid([0.25; 3], end * 1.05).with_mass(500.0))?;
    world.add_attachment(Attachment::new(body, load).with_points([50]))?;
    for step in 1..=60 {
        world.set_chain_length(body, 0, 5.0 - step as f32 * DT)?;
        world.run(1)?;
    }
    assert_near("the length", world.chain_length(body, 0)?, 4.0, 1e-5);
    assert_at("the load", world.collider_position(load)?, Vec3::Y * -4.25, 0.005);
    assert_at("its velocity", world.collider(load)?.linear_velocity(), Vec3::Y, 0.02);
    assert_tensions(&world, body, 4_910.0)
}

/// A straight rope is no strut.
fn thrown_load_flies_freely(rig: Rig) -> Outcome {
    let (mut rope, _) = pendulum(0.0)?;
    rope.vertices_mut()[50].set_inv_mass(1.0 / 80.0);
    let (mut world, body) = rig.with(undamped(rope)?)?;
    world.run(5)?;
    world.set_vertex_velocity(body, 50, Vec3::Y * 5.0)?;
    world.run(30)?;
    assert_near("how high it flies", world.points(body)[50].y + 5.0, 25.0 / (2.0 * G), 0.05);
    for _ in 0..60 {
        world.run(1)?;
        assert!(world.points(body)[50].y > -5.05, "the rope should catch it");
    }
    Ok(())
}

/// The rope runs 2 m along a slab of 10 cm and 1 m down, and is reeled in by half a metre.
fn a_loaded_chain_lies_still_on_a_ledge(rig: Rig) -> Outcome {
    for (radius, mass) in [(0.05, 500.0), (0.02, 80.0)] {
        let corner = Vec3::new(radius, radius, 0.0);
        let over = line(corner - Vec3::X * 2.0, corner, 20)
            .chain(line(corner, corner - Vec3::Y, 10).skip(1));
        let mut rope = chain(over)?;
        rope.vertices_mut()[0].set_inv_mass(0.0);
        rope.vertices_mut()[30].set_inv_mass(1.0 / mass);
        let (mut world, body) = rig.with(settings(rope)?.with_vertex_radius(radius))?;
        world.add_collider(cuboid([2.0, 0.05, 1.0], [-2.0, -0.05, 0.0]))?;
        let mut stretch = 0.0f32;
        for step in 0..120 {
            let reeled = 3.0 - 0.5 * (step as f32 / 60.0).min(1.0);
            world.set_chain_length(body, 0, reeled)?;
            world.run(1)?;
            stretch = stretch.max(length(&world, body) / reeled - 1.0);
        }
        assert_below("stretch", stretch, 0.01);
        assert_at("the load", world.points(body)[30], [radius, -0.485, 0.0], 0.03);
        for _ in 0..10 {
            world.run(1)?;
            assert_below("its shaking", top_speed(&world, body), 0.5);
        }
    }
    Ok(())
}

/// Vertices of 1 g bear two tonnes, as a heavy vertex and as a collider.
fn millionfold_loads_hold_the_tolerance(rig: Rig) -> Outcome {
    for is_collider in [false, true] {
        let mut rope = chain(line(Vec3::ZERO, Vec3::Y * -0.2, 20))?;
        rope.vertices_mut()[0].set_inv_mass(0.0);
        if !is_collider {
            rope.vertices_mut()[20].set_inv_mass(1.0 / 2_000.0);
        }
        let (mut world, body) = rig.with(awake(rope)?)?;
        if is_collider {
            let load = world.add_collider(sphere(0.1, Vec3::Y * -0.3).with_mass(2_000.0))?;
            world.add_attachment(Attachment::new(body, load).with_points([20]))?;
        }
        for _ in 0..60 {
            world.run(1)?;
            assert_below("its stretch", length(&world, body) / 0.2 - 1.0, 0.04);
        }
    }
    Ok(())
}

/// A beam of 200 kg hangs from two chains, and then in a loop of one.
fn slings_share_a_load(rig: Rig) -> Outcome {
    let [left, right] = [-1.0, 1.0].map(|x| Vec3::new(x, -1.0, 0.0));
    let mut apart = chain(line(Vec3::ZERO, left, 10))?;
    let second: Vec<_> = line(Vec3::ZERO, right, 10)
        .map(|at| apart.add_vertex(Vertex::new(at).with_inv_mass(70.0)))
        .collect();
    apart.add_chain(&second, 0.0);
    let looped = chain(line(left, Vec3::ZERO, 10).chain(line(Vec3::ZERO, right, 10).skip(1)))?;
    for (mut rope, pins, ends) in [(apart, [0, 11], [10, 21]), (looped, [10, 10], [0, 20])] {
        pins.into_iter().for_each(|pin| rope.vertices_mut()[pin].set_inv_mass(0.0));
        let (mut world, body) = rig.with(settings(rope)?)?;
        let beam = world.add_collider(cuboid([1.0, 0.1, 0.1], Vec3::Y * -1.1).with_mass(200.0))?;
        world.add_attachment(Attachment::new(body, beam).with_points(ends))?;
        world.run(60)?;
        assert_at("the beam", world.collider_position(beam)?, Vec3::Y * -1.1, 0.005);
        assert_tensions(&world, body, 100.0 * G * 2f32.sqrt())?;
    }
    Ok(())
}

/// Adds a chain of 10 g vertices from one that exists to a new `end`, which it returns.
fn branch(rope: &mut SoftBodyBuilder, from: u32, end: Vec3, is_reversed: bool) -> u32 {
    let points = line(rope.vertices()[from as usize].position().into(), end, 10).skip(1);
    let added = points.map(|at| rope.add_vertex(Vertex::new(at).with_inv_mass(100.0)));
    let mut vertices = Vec::from_iter([from].into_iter().chain(added));
    let end = vertices[10];
    if is_reversed {
        vertices.reverse();
    }
    rope.add_chain(&vertices, 0.0);
    end
}

/// 500 kg hang from the middle of a V, which is one chain or two, and then swing across it.
fn chains_that_meet_hold_a_load(rig: Rig) -> Outcome {
    let [left, right] = [-1.0, 1.0].map(|x| Vec3::new(x, 1.0, 0.0));
    let whole = chain(line(left, Vec3::ZERO, 10).chain(line(Vec3::ZERO, right, 10).skip(1)))?;
    let mut halves = chain(line(left, Vec3::ZERO, 10))?;
    branch(&mut halves, 10, right, true);
    for (mut rope, is_reversed) in [(whole, false), (halves, true)] {
        let load = branch(&mut rope, 10, Vec3::NEG_Y, is_reversed);
        for (vertex, inv_mass) in [(0, 0.0), (20, 0.0), (load, 1.0 / 500.0)] {
            rope.vertices_mut()[vertex as usize].set_inv_mass(inv_mass);
        }
        let (mut world, body) = rig.with(settings(rope)?)?;
        world.run(20)?;
        assert_at("the load", world.points(body)[load as usize], Vec3::NEG_Y, 0.005);
        assert_tensions(&world, body, 500.0 * G / 2f32.sqrt())?;
        world.set_vertex_velocity(body, load, Vec3::Z * 2.0)?;
        for _ in 0..30 {
            world.run(1)?;
            assert_below("stretch", largest(world.strains(body)), 0.01);
        }
        // A pendulum of 2 m.
        let swing = 2.0 / (G / 2.0).sqrt() * (0.5 * (G / 2.0).sqrt()).sin();
        assert_near("its swing", world.points(body)[load as usize].z, swing, 0.05);
    }
    Ok(())
}

/// A winch lifts 1,000 kg by a ring with four legs, at 0.5 m/s.
fn bridle_lifts_a_beam(rig: Rig) -> Outcome {
    let mut rope = chain(line(Vec3::Y * 2.0, Vec3::ZERO, 20))?;
    rope.vertices_mut()[0].set_inv_mass(0.0);
    let corners = [[-1.0, -0.5], [1.0, -0.5], [-1.0, 0.5], [1.0, 0.5]];
    let legs = corners.map(|[x, z]| branch(&mut rope, 20, Vec3::new(x, -1.0, z), x > 0.0));
    let (mut world, body) = rig.with(undamped(rope)?)?;
    let beam = world.add_collider(cuboid([1.0, 0.1, 0.5], Vec3::Y * -1.1).with_mass(1_000.0))?;
    world.add_attachment(Attachment::new(body, beam).with_points(legs))?;
    // The jerk of the start rings for a second.
    for step in 1..=60 {
        world.set_chain_length(body, 0, 2.0 - 0.5 * step as f32 * DT)?;
        world.run(1)?;
    }
    assert_at("the beam", world.collider_position(beam)?, Vec3::Y * -0.6, 0.01);
    assert_tensions(&world, body, 1_000.0 * G)?;
    for leg in 1..=4 {
        let tension = world.chain_tensions(body, leg)?[5];
        assert_near("a leg's tension", tension, 250.0 * G * 1.5, 100.0);
    }
    Ok(())
}

/// A ball of 100 kg tows a soft body of one vertex and 50 kg, which holds the attachment.
fn chain_between_free_things_keeps_momentum(rig: Rig) -> Outcome {
    let (mut world, rope) = rig.with(undamped(chain(line(Vec3::ZERO, Vec3::X, 10))?)?)?;
    world.set_gravity(Vec3::ZERO)?;
    let towed =
        world.add_soft_body(undamped(dust([Vertex::new(Vec3::ZERO).with_inv_mass(0.02)]))?)?;
    let ball = sphere(0.1, Vec3::X * 1.1).with_mass(100.0).with_linear_velocity([3.0, 1.0, 0.0]);
    let ball = world.add_collider(ball)?;
    world.add_attachment(Attachment::new(towed, rope).with_points([0]))?;
    world.add_attachment(Attachment::new(rope, ball).with_points([10]))?;
    world.run(30)?;
    let momenta = (0..)
        .zip(world.motions(rope))
        .map(|(v, velocity)| velocity / world.inv_mass(rope, v).unwrap());
    let others = Vec3::from(world.collider(ball)?.linear_velocity()) * 100.0
        + world.motions(towed)[0] * 50.0;
    assert_at("momentum", momenta.sum::<Vec3>() + others, [300.0, 100.0, 0.0], 0.3);
    assert_below(
        "their distance",
        world.points(towed)[0].distance(world.collider_position(ball)?.into()),
        1.11,
    );
    Ok(())
}

/// It lands on its end, so its links push before they buckle.
fn chain_falls_in_a_heap(rig: Rig) -> Outcome {
    let rope = chain(line(Vec3::new(0.0, 0.2, 0.0), Vec3::new(0.05, 2.2, 0.02), 40))?;
    let (mut world, body) = rig.with(settings(rope)?.with_friction(0.8))?;
    world.add_collider(floor().with_friction(0.8))?;
    let start = world.energy(body);
    for _ in 0..30 {
        world.run(10)?;
        assert!(world.energy(body) - start < 0.01 * 0.2 * f64::from(G) * 2.0);
    }
    assert_below("its height", world.bounds(body)?.max()[1], 0.05);
    assert_near("its length", length(&world, body), 2.0, 0.01);
    Ok(())
}

fn bad_chains(rig: Rig) -> Outcome {
    let build = |chains: &[&[u32]], compliance| {
        let mut rope = dust([Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Y].map(Vertex::new));
        chains.iter().for_each(|vertices| _ = rope.add_chain(vertices, compliance));
        rope.optimize()
    };
    assert_says::<SoftBodySharedSettings>(build(&[&[0]], 0.0), &["chain 0", "at least 2"]);
    assert_says(build(&[&[0, 9]], 0.0), &["chain 0", "vertex 9 is out of range"]);
    assert_says(build(&[&[0, 1, 2, 0]], 0.0), &["chain 0", "vertex 0 is repeated"]);
    assert_says(build(&[&[0, 1], &[2, 1, 0]], 0.0), &["chain 1", "earlier chain"]);
    assert_says(build(&[&[2, 3]], 0.0), &["chain 0", "length"]);
    assert_says(build(&[&[0, 1]], f32::NAN), &["chain 0", "compliance"]);

    let (mut world, body) = rig.with(settings(pendulum(0.0)?.0)?)?;
    assert_says(world.chain_tensions(body, 1), &["chain 1 is out of range, the body has 1"]);
    assert_says(world.set_chain_length(body, 0, 0.0), &["chain 0", "length is 0"]);
    assert_says(world.set_chain_link_lengths(body, 0, &[1.0]), &["chain 0", "number of lengths"]);
    assert_near("the length", world.chain_length(body, 0)?, 5.0, 1e-5);
    Ok(())
}
