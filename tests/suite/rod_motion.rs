//! Rods of real masses keep their momentum, carry loads, rest on floors, and follow their roots.

use std::f32::consts::PI;

use glam::{Mat4, Quat, Vec3};
use pliant::{Attachment, BendTwist, Collider, Rod, RodMaterial, Shape, SkinnedVertex};
use pliant::{SoftBodyBuilder, SoftBodyId, Vertex};

use crate::rig::*;
use crate::rod_theory::{PIECES, TIP, assert_within, awake, cantilever, steel};
use crate::shapes::{floor, settings};

cases![
    free_rods_keep_their_momentum,
    a_heavy_load_swings_without_stretch,
    a_loaded_coil_comes_to_rest,
    an_attached_load_bends_a_wire,
    wire_rests_on_a_floor,
    a_post_bears_a_load_on_a_floor,
    a_loaded_prop_skids_only_if_it_must,
    ponytail,
    a_clamp_twists_with_its_skeleton,
    a_clamp_turns_with_its_pins,
    a_clamp_turns_with_a_collider,
    strands_do_not_depend_on_their_neighbours,
    jolts_rods_are_asked_for_by_name,
    bad_rod_materials,
];

/// Linear, and angular about the centre of mass.
fn momentum(world: &AnyWorld, body: SoftBodyId) -> Outcome<[Vec3; 2]> {
    let (points, motions) = (world.points(body), world.motions(body));
    let masses =
        (0..points.len() as u32).map(|vertex| world.inv_mass(body, vertex).map(f32::recip));
    let masses = masses.collect::<Outcome<Vec<_>>>()?;
    let sum = |value: &dyn Fn(usize) -> Vec3| {
        (0..points.len()).map(|i| value(i) * masses[i]).sum::<Vec3>()
    };
    let centre = sum(&|i| points[i]) / masses.iter().sum::<f32>();
    Ok([sum(&|i| motions[i]), sum(&|i| (points[i] - centre).cross(motions[i]))])
}

/// A bent wire and a limp cord, both heavily damped, tumble for 5 s.
fn free_rods_keep_their_momentum(rig: Rig) -> Outcome {
    for material in [steel(0.001), RodMaterial::new(0.05, 1e-3)] {
        let mut rod = SoftBodyBuilder::default();
        rod.append_rod([0.0; 3], [0.5, 0.0, 0.0], 12, 0.0)?;
        for vertex in rod.vertices_mut() {
            let x = vertex.position()[0];
            let position = Vec3::new(x, x * x, 2.0 * x * x * x);
            let velocity = Vec3::X + Vec3::new(1.0, 8.0, 4.0).cross(position);
            *vertex = Vertex::new(position).with_velocity(velocity);
        }
        rod.create_rods(material.with_damping(0.05))?;
        let (mut world, body) = rig.with(awake(rod)?.with_substeps(5))?;
        world.set_gravity(Vec3::ZERO)?;
        let before = momentum(&world, body)?;
        world.run(300)?;
        let [linear, angular] = momentum(&world, body)?;
        assert_below("lost momentum", linear.distance(before[0]) / before[0].length(), 1e-3);
        assert_below("lost spin", angular.distance(before[1]) / before[1].length(), 0.02);
    }
    Ok(())
}

/// A thread is let go level, with 1,000 times its mass at its tip.
fn a_heavy_load_swings_without_stretch(rig: Rig) -> Outcome {
    for substeps in [1, 5, 20] {
        let mut thread = cantilever(Vec3::X * 0.5, RodMaterial::new(0.002, 1e-6))?;
        thread.vertices_mut()[TIP as usize].set_inv_mass(1.0);
        let (mut world, body) = rig.with(awake(thread)?.with_substeps(substeps))?;
        let (mut strain, mut energy, mut furthest) = (0.0_f32, f32::MIN, 0.0_f32);
        for _ in 0..600 {
            world.run(1)?;
            strain = strain.max(largest(world.strains(body)));
            energy = energy.max(world.energy(body) as f32);
            furthest = furthest.max(-world.points(body)[TIP as usize].x);
        }
        assert_below("strain", strain, 0.02);
        assert_below("gained energy, in J", energy, 0.05);
        assert!(furthest > 0.4, "it should swing through, and got to {furthest} m");
    }
    Ok(())
}

/// A light coil that a load has pulled nearly straight can turn about its axis at next to no cost.
fn a_loaded_coil_comes_to_rest(rig: Rig) -> Outcome {
    let mut coil = SoftBodyBuilder::default();
    coil.append_rod([0.0; 3], [0.0, -0.1, 0.0], PIECES, 0.0)?;
    for (i, vertex) in (0_u8..).zip(coil.vertices_mut()) {
        let turn = f32::from(i) * 0.4;
        vertex.set_position(Quat::from_rotation_y(turn) * Vec3::new(0.01, -0.003 * turn, 0.0));
    }
    coil.create_rods(RodMaterial::new(0.01, 1e-3).with_damping(0.0))?;
    coil.vertices_mut()[0].set_inv_mass(0.0);
    coil.vertices_mut()[PIECES as usize].set_inv_mass(0.2);
    coil.rods_mut()[0] = Rod::new([0, 1]).with_inertia(1e-10);
    let (mut world, body) = rig.with(awake(coil)?.with_substeps(5).with_linear_damping(10.0))?;
    world.run(150)?;
    assert_below(
        "speed",
        largest(world.motions(body).iter().map(|velocity| velocity.length())),
        0.005,
    );
    Ok(())
}

/// It weighs 50 times the wire, and then 10,000 times. The attachment reads that weight.
fn an_attached_load_bends_a_wire(rig: Rig) -> Outcome {
    let wire = steel(0.001).with_damping(0.1);
    let sag = 0.25 * G * 0.2_f32.powi(3) / (3.0 * wire.bend_stiffness());
    let stretch = 50.0 * G * 0.21 / wire.stretch_stiffness().unwrap();
    // A sag of a fifth of the length is 4% less than the linear one.
    for (tip, mass, drop) in [(Vec3::X * 0.2, 0.25, 0.96 * sag), (Vec3::Y * -0.2, 50.0, stretch)] {
        let (mut world, body) = rig.with(awake(cantilever(tip, wire)?)?.with_substeps(5))?;
        let ball = Collider::new(Shape::sphere(0.001)).with_position(tip).with_mass(mass);
        let ball = world.add_collider(ball.with_sensor(true))?;
        let hook = world.add_attachment(Attachment::new(body, ball).with_points([TIP]))?;
        world.run(60)?;
        assert_within("the drop", tip.y - world.points(body)[TIP as usize].y, drop, 0.05);
        assert_within(
            "the force",
            Vec3::from(world.attachment_force(hook)?).length(),
            mass * G,
            0.02,
        );
    }
    Ok(())
}

/// It lands on one end while it slides, and friction stops it.
fn wire_rests_on_a_floor(rig: Rig) -> Outcome {
    for material in [steel(0.001), RodMaterial::new(0.02, 1e-5)] {
        let mut wire = SoftBodyBuilder::default();
        wire.append_rod([0.0, 0.1, 0.0], [0.4, 0.3, 0.0], PIECES, 0.0)?;
        wire.create_rods(material)?;
        wire.vertices_mut()
            .iter_mut()
            .for_each(|vertex| *vertex = vertex.with_velocity([0.5, 0.0, 0.5]));
        let (mut world, body) = rig.with(settings(wire)?)?;
        world.add_collider(floor())?;
        let start = world.energy(body);
        for _ in 0..100 {
            world.run(1)?;
            assert!(world.energy(body) < 1.01 * start, "landing should add no energy");
        }
        assert_below("height", largest(world.points(body).iter().map(|point| point.y.abs())), 2e-3);
        assert_below(
            "speed",
            largest(world.motions(body).iter().map(|velocity| velocity.length())),
            0.01,
        );
    }
    Ok(())
}

/// The vertex that touches has under a thousandth of the mass that it bears.
fn a_post_bears_a_load_on_a_floor(rig: Rig) -> Outcome {
    let mut post = SoftBodyBuilder::default();
    post.append_rod([0.0, 0.01, 0.0], [1e-4, 0.11, 0.0], 5, 0.0)?;
    post.create_rods(steel(0.002))?;
    post.vertices_mut()[5].set_inv_mass(0.5);
    let (mut world, body) = rig.with(awake(post)?.with_contact_reports(true))?;
    world.add_collider(floor())?;
    world.run(15)?;
    assert_near("the load's height", world.points(body)[5].y, 0.1, 2e-4);
    assert_at("the foot", world.points(body)[0], Vec3::ZERO, 1e-5);
    let force: f32 = world.contacts(body)?.iter().map(|contact| contact.force()[1]).sum();
    let weight = world.mass_properties(body)?.mass() * G;
    assert_near("the floor's force", force, weight, 0.01 * weight);
    Ok(())
}

/// The foot of a light prop holds while the tangent of its tilt is below the friction.
fn a_loaded_prop_skids_only_if_it_must(rig: Rig) -> Outcome {
    for (friction, holds) in [(0.6, true), (0.2, false)] {
        let mut prop = SoftBodyBuilder::default();
        prop.append_rod([0.0; 3], [0.11, 0.3, 0.0], 5, 0.0)?;
        prop.create_rods(steel(0.004))?;
        prop.vertices_mut()[5].set_inv_mass(0.05);
        let (mut world, body) = rig.with(awake(prop)?.with_friction(friction))?;
        world.add_collider(floor().with_friction(friction))?;
        world.run(6)?;
        let skid = -world.points(body)[0].x;
        if holds {
            assert_near("its foot's skid", skid, 0.0, 1e-4);
        } else {
            assert!(skid > 0.02, "its foot went {skid} m");
        }
    }
    Ok(())
}

/// Skins the first `pins` vertices to a head, turns that in half a second, and lets the hair settle.
/// Returns how far the tip then is from where the head would have carried it.
fn miss_after_turn(
    rig: Rig,
    mut hair: SoftBodyBuilder,
    pins: u32,
    turn: Vec3,
    gravity: f32,
) -> Outcome<f32> {
    let head = hair.add_joint(Mat4::IDENTITY.to_cols_array_2d());
    for vertex in 0..pins {
        hair.add_skinned_vertex(SkinnedVertex::new(vertex, [head; 4], [1.0, 0.0, 0.0, 0.0]));
    }
    let tip = hair.vertices().len() - 1;
    let (mut world, body) = rig.with(awake(hair)?.with_linear_damping(8.0))?;
    world.set_gravity(Vec3::Y * -gravity)?;
    world.run(60)?;
    let wanted = Quat::from_scaled_axis(turn) * world.points(body)[tip];
    for step in 1..=120 {
        let pose = Quat::from_scaled_axis(turn * (step as f32 / 30.0).min(1.0));
        world.set_joints(body, &[Mat4::from_quat(pose).to_cols_array_2d()])?;
        world.step(DT)?;
    }
    Ok(world.points(body)[tip].distance(wanted))
}

/// With a root that is a clamp, and with one that swivels between its two pins.
fn ponytail(rig: Rig) -> Outcome {
    for root in [Rod::new([0, 1]), Rod::new([0, 1]).with_inertia(0.01 * 0.04 * 0.04)] {
        let mut hair = SoftBodyBuilder::default();
        for i in 0..=10 {
            let inv_mass = if i < 2 { 0.0 } else { 100.0 };
            hair.add_vertex(Vertex::new(Vec3::Z * -0.04 * i as f32).with_inv_mass(inv_mass));
        }
        hair.add_rod(root);
        for i in 1..10 {
            hair.add_rod(Rod::new([i, i + 1]));
            hair.add_bend_twist(BendTwist::new([i - 1, i]).with_compliance(5.0));
        }
        assert_below("the miss", miss_after_turn(rig, hair, 2, Vec3::Y * PI, G)?, 0.01);
    }
    Ok(())
}

/// A wire along x whose last rod points up, so that its tip shows a twist.
fn hook(pins: usize) -> Outcome<SoftBodyBuilder> {
    let mut hook = SoftBodyBuilder::default();
    hook.append_rod([0.0; 3], [0.25, 0.0, 0.0], 5, 0.0)?;
    hook.vertices_mut()[5].set_position([0.2, 0.1, 0.0]);
    hook.create_rods(RodMaterial::new(0.02, 0.01).with_damping(0.03))?;
    hook.vertices_mut()[..pins].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
    Ok(hook)
}

fn a_clamp_twists_with_its_skeleton(rig: Rig) -> Outcome {
    for (pins, turn) in [(2, Vec3::X * 2.0), (1, Vec3::new(1.0, 2.0, -1.0))] {
        assert_below(
            "the miss",
            miss_after_turn(rig, hook(pins as usize)?, pins, turn, 0.0)?,
            1e-3,
        );
    }
    Ok(())
}

fn a_clamp_turns_with_its_pins(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(hook(2)?)?)?;
    world.set_gravity(Vec3::ZERO)?;
    let rest = world.points(body);
    for step in 1..=70 {
        let turn = Quat::from_rotation_y(2.0 * (step as f32 / 30.0).min(1.0));
        world.move_pin(body, 1, turn * rest[1])?;
        world.step(DT)?;
    }
    assert_at("the tip", world.points(body)[5], Quat::from_rotation_y(2.0) * rest[5], 1e-3);
    Ok(())
}

fn a_clamp_turns_with_a_collider(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(awake(hook(1)?)?)?;
    world.set_gravity(Vec3::ZERO)?;
    let head =
        world.add_collider(Collider::new(Shape::sphere(0.01)).with_position([-0.1, 0.0, 0.0]))?;
    world.add_attachment(Attachment::new(body, head).with_points([0]))?;
    let (rest, turn) = (world.points(body)[5] + Vec3::X * 0.1, Vec3::new(1.5, 1.0, 0.0));
    for step in 1..=70 {
        let rotation = Quat::from_scaled_axis(turn * (step as f32 / 30.0).min(1.0));
        world.move_collider(head, [-0.1, 0.0, 0.0], rotation)?;
        // Uneven steps end within a substep.
        world.step(DT * [1.0, 0.7, 1.3][step % 3])?;
    }
    let wanted = Quat::from_scaled_axis(turn) * rest - Vec3::X * 0.1;
    assert_at("the tip", world.points(body)[5], wanted, 1e-3);
    Ok(())
}

/// A lone strand is solved without SIMD. In lanes, loaded neighbours need more Newton steps than it.
fn strands_do_not_depend_on_their_neighbours(rig: Rig) -> Outcome {
    let fall = |strands: u32, load: f32| -> Outcome<Vec<Vec3>> {
        let mut hair = SoftBodyBuilder::default();
        // These keep the body's bounds, and so its origin, the same.
        _ = [-1.0, 1.0].map(|side| hair.add_vertex(Vertex::new([side; 3]).with_inv_mass(0.0)));
        for strand in 0..strands {
            let added = hair.append_rod([0.0; 3], [0.3, 0.0, 0.0], 6 + strand % 2, 0.0)?;
            hair.create_rods(RodMaterial::new(0.01, 1e-5))?;
            hair.vertices_mut()[added.start as usize].set_inv_mass(0.0);
            if strand > 0 {
                hair.vertices_mut()[added.end as usize - 1].set_inv_mass(1.0 / load);
            }
        }
        let (mut world, body) = rig.with(awake(hair)?.with_substeps(2))?;
        world.run(25)?;
        assert_below("strain", largest(world.strains(body)), 0.02);
        Ok(world.points(body)[2..9].to_vec())
    };
    let alone = fall(1, 0.0)?;
    assert_eq!(fall(70, 0.001)?, alone);
    assert_eq!(fall(70, 1.0)?, alone);
    Ok(())
}

fn jolts_rods_are_asked_for_by_name(_: Rig) -> Outcome {
    let mut rod = SoftBodyBuilder::default();
    rod.append_rod([0.0; 3], [0.4, 0.0, 0.0], 4, 0.0)?;
    let inv_mass = |rod: SoftBodyBuilder| Ok(rod.optimize()?.rods()[1].inv_mass().unwrap());
    assert_within("real", inv_mass(rod.clone())?, 0.25 / (0.1 * 0.1 / 12.0), 1e-5);
    rod.use_jolt_rods();
    assert_eq!(inv_mass(rod.clone())?, 1.0);
    assert_eq!(inv_mass(rod.optimize()?.to_builder())?, 1.0);
    Ok(())
}

fn bad_rod_materials(_: Rig) -> Outcome {
    let (good, with) = (RodMaterial::new(0.1, 1.0), |material| cantilever(Vec3::X, material));
    assert_says(with(RodMaterial::new(0.0, 1.0)), &["rod material", "mass per length"]);
    assert_says(with(RodMaterial::new(0.1, f32::NAN)), &["rod material", "bend stiffness"]);
    assert_says(with(steel(-0.001)), &["rod material", "radius"]);
    assert_says(with(good.with_twist_stiffness(0.0)), &["twist stiffness"]);
    assert_says(with(good.with_stretch_stiffness(-1.0)), &["stretch stiffness"]);
    assert_says(with(good.with_damping(f32::INFINITY)), &["damping"]);
    assert_says(with(good)?.create_rods(good), &["no such rod"]);
    let mut rod = with(good)?;
    rod.bend_twists_mut()[3] = BendTwist::new([3, 4]).with_twist_compliance(-1.0);
    assert_says(rod.optimize(), &["bend-twist 3", "twist compliance"]);
    Ok(())
}
