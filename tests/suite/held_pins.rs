//! An attachment on a pinned vertex reads the force that holds it, and can break.

use glam::Vec3;
use pliant::{Attachment, AttachmentTarget, Event, TetherType, Vertex, VertexAttributes};

use crate::rig::*;
use crate::shapes::*;

cases![
    each_hook_reads_its_own_weight,
    a_curtain_weighs_on_its_rail,
    a_rising_hand_feels_more,
    turning_strains_no_edge_between_pins,
    a_chain_and_a_collider_weigh_on_their_pins,
    it_breaks_and_the_pin_comes_free,
];

fn hook(body: pliant::SoftBodyId, pin: u32) -> Attachment {
    Attachment::new(body, AttachmentTarget::World).with_points([pin])
}

/// 1 kg and 3 kg hang from two pins of one body.
fn each_hook_reads_its_own_weight(rig: Rig) -> Outcome {
    for iterations in [1, 3] {
        let mut pair = link(Vec3::NEG_Y, 0.0);
        pair.add_vertex(Vertex::new(Vec3::X).with_inv_mass(0.0));
        pair.add_vertex(Vertex::new([1.0, -1.0, 0.0]).with_inv_mass(1.0 / 3.0));
        pair.add_edge_constraint(pliant::Edge::new([2, 3]));
        let (mut world, body) = rig.with(settings(pair)?.with_position_iterations(iterations))?;
        let hooks = [world.add_attachment(hook(body, 0))?, world.add_attachment(hook(body, 2))?];
        world.run(10)?;
        for (hook, mass) in hooks.into_iter().zip([1.0, 3.0]) {
            assert_at(
                "the force",
                world.attachment_force(hook)?,
                Vec3::Y * mass * G,
                0.02 * mass * G,
            );
        }
        assert_eq!((world.inv_mass(body, 0)?, world.points(body)[0]), (0.0, Vec3::ZERO));
    }
    Ok(())
}

/// The larger have several tiles. Tethers bear most of the weight, if there are any.
fn a_curtain_weighs_on_its_rail(rig: Rig) -> Outcome {
    let (plain, tethered) = (
        VertexAttributes::default(),
        VertexAttributes::default().with_tether(TetherType::Geodesic),
    );
    for (side, attributes) in [(6, plain), (33, plain), (6, tethered), (70, tethered)] {
        let mut curtain = hanging(side, 1.0 / side as f32, attributes)?;
        curtain.set_total_mass(0.2)?;
        let (mut world, body) = rig.with(settings(curtain)?)?;
        let rail = Attachment::new(body, AttachmentTarget::World).with_points(0..side);
        let rail = world.add_attachment(rail)?;
        let (weight, mut impulse) = (world.mass_properties(body)?.mass() * G, Vec3::ZERO);
        for _ in 0..15 {
            world.run(1)?;
            impulse += Vec3::from(world.attachment_force(rail)?) * DT;
        }
        // It may still bounce, so its momentum is taken out.
        impulse -= Vec3::from(world.mass_properties(body)?.linear_velocity()) * weight / G;
        assert_at("the mean force", impulse / (15.0 * DT), Vec3::Y * weight, 0.02 * weight);
    }
    Ok(())
}

/// It gains 0.1 m/s in each step, which is 6 m/s².
fn a_rising_hand_feels_more(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(undamped(link(Vec3::NEG_Y, 0.0))?)?;
    let hand = world.add_collider(sphere(0.1, Vec3::ZERO))?;
    let grip = world.add_attachment(Attachment::new(body, hand).with_points([0]))?;
    for step in 0..10 {
        let faster =
            world.collider(hand)?.clone().with_linear_velocity(Vec3::Y * 0.1 * step as f32);
        world.set_collider(hand, faster)?;
        world.run(1)?;
    }
    assert_at("the force", world.attachment_force(grip)?, Vec3::Y * (G + 6.0), 0.3);
    Ok(())
}

/// Each weight of 1 kg is 1 m from the axis, at 2 rad/s. Pins that cut the corner would read 80 N.
fn turning_strains_no_edge_between_pins(rig: Rig) -> Outcome {
    let mut bar = dust([-0.1, 0.1].map(|x| Vertex::new(Vec3::X * x).with_inv_mass(0.0)));
    bar.add_edge_constraint(pliant::Edge::new([0, 1]));
    for (pin, x) in [(0, -1.0), (1, 1.0)] {
        let weight = bar.add_vertex(Vertex::new(Vec3::X * x).with_velocity(Vec3::Z * -2.0 * x));
        bar.add_edge_constraint(pliant::Edge::new([pin, weight]));
    }
    let (mut world, body) = rig.with(undamped(bar)?.with_gravity_factor(0.0).with_substeps(20))?;
    let axle = world.add_collider(sphere(0.01, Vec3::ZERO).with_angular_velocity(Vec3::Y * 2.0))?;
    let grip = world.add_attachment(Attachment::new(body, axle).with_points([0, 1]))?;
    world.run(5)?;
    // The edge between the pins may bear any part of their 4 N each.
    assert_below("the load", world.attachment_load(grip)?, 8.5);
    Ok(())
}

/// 500 kg hang on a chain of 10 g vertices, and 100 kg from the pin itself.
fn a_chain_and_a_collider_weigh_on_their_pins(rig: Rig) -> Outcome {
    let mut rope = dust((0..4).map(|i| Vertex::new(Vec3::NEG_Y * i as f32).with_inv_mass(100.0)));
    rope.vertices_mut()[0].set_inv_mass(0.0);
    rope.add_chain(&[0, 1, 2, 3], 0.0);
    let (mut world, body) = rig.with(settings(rope)?)?;
    let top = world.add_attachment(hook(body, 0))?;
    for (vertex, mass) in [(3, 500.0), (0, 100.0)] {
        let load = world.add_collider(sphere(0.1, Vec3::NEG_Y * vertex as f32).with_mass(mass))?;
        world.add_attachment(Attachment::new(body, load).with_points([vertex]))?;
    }
    world.run(30)?;
    assert_at("the force", world.attachment_force(top)?, Vec3::Y * 600.0 * G, 12.0 * G);
    assert_below("stretch", largest(world.strains(body)), 0.01);
    Ok(())
}

/// The hand moves sideways at 1 m/s.
fn it_breaks_and_the_pin_comes_free(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(undamped(link(Vec3::NEG_Y, 0.0))?)?;
    world.set_inv_mass(body, 1, 4.0)?;
    world.set_vertex_velocity(body, 1, Vec3::X)?;
    let hand = world.add_collider(sphere(0.01, Vec3::ZERO).with_linear_velocity(Vec3::X))?;
    let grip = Attachment::new(body, hand).with_points([0]).with_breaking_force(3.0);
    let grip = world.add_attachment(grip)?;
    world.run(10)?;
    assert_near("the load", world.attachment_load(grip)?, G / 4.0, 0.05);
    world.add_force(body, Vec3::NEG_Y)?;
    world.run(1)?;
    assert!(
        matches!(world.events(), &[Event::AttachmentBroke { attachment, .. }] if attachment == grip)
    );
    assert_eq!(world.inv_mass(body, 0)?, 4.0);
    world.run(12)?;
    assert_at("its velocity", centroid(&world.motions(body)), [1.0, -G * 12.0 * DT, 0.0], 0.02);
    Ok(())
}
