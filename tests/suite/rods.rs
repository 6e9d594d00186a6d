//! Rods bend and twist as beams do. `jolt.rs` compares them with Jolt's.

use approx::assert_abs_diff_eq;
use glam::{Quat, Vec3};
use pliant::{BendTwist, Rod, RodState, SoftBodyBuilder, Vertex};

use crate::rig::*;
use crate::shapes::{dust, floor, settings, undamped};

cases![
    cantilever_sags_as_a_beam,
    branches_keep_their_shape,
    twist_travels_along_a_rod,
    rods_spin_and_land,
    diverged_rods_are_restored,
    bad_rods,
];

/// Three rods along x, of which the first is a clamp. Those in `reversed` point backwards.
fn arm(compliance: f32, reversed: &[u32]) -> SoftBodyBuilder {
    let mut arm = dust((0..4).map(|i| Vertex::new(Vec3::X * (i as f32 * 0.5 - 0.5))));
    arm.vertices_mut()[..2].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
    for i in 0..3 {
        let ends = if reversed.contains(&i) { [i + 1, i] } else { [i, i + 1] };
        arm.add_rod(Rod::new(ends).with_inv_mass(if i == 0 { 0.0 } else { 10.0 }));
    }
    (0..2).for_each(|i| {
        _ = arm.add_bend_twist(BendTwist::new([i, i + 1]).with_compliance(compliance))
    });
    arm
}

/// Each joint turns by 4 M c. The moments are 1.5 g and 0.5 g, at 1 m and 0.5 m from the tip.
fn cantilever_sags_as_a_beam(rig: Rig) -> Outcome {
    const COMPLIANCE: f32 = 1e-3;
    let sag = 4.0 * COMPLIANCE * G * (1.5 * 1.0 + 0.5 * 0.5);
    for (reversed, substeps, iterations) in [(&[][..], 20, 1), (&[1], 20, 1), (&[], 5, 6)] {
        let arm = settings(arm(COMPLIANCE, reversed))?.with_linear_damping(12.0);
        let (mut world, body) =
            rig.with(arm.with_substeps(substeps).with_position_iterations(iterations))?;
        world.run(50)?;
        // Damping takes its share of each substep's gravity too.
        let sag = sag * (1.0 - 12.0 * DT / substeps as f32);
        assert_near("sag", -world.points(body)[3].y, sag, 0.04 * sag);
    }
    Ok(())
}

/// A trunk with branches at 45°, 90° and 150°, which is struck. One branch points at the trunk.
fn branches_keep_their_shape(rig: Rig) -> Outcome {
    let mut tree = dust([Vec3::ZERO, Vec3::Y * 0.3, Vec3::Y * 0.6].map(Vertex::new));
    tree.vertices_mut()[..2].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
    tree.add_rod(Rod::new([0, 1]));
    let trunk = tree.add_rod(Rod::new([1, 2]).with_inv_mass(10.0));
    tree.add_bend_twist(BendTwist::new([0, trunk]).with_compliance(1e-3));
    for direction in [Vec3::new(1.0, 1.0, 0.0), Vec3::Z, Vec3::new(-0.5, -0.87, 0.0)] {
        let tip = tree.add_vertex(Vertex::new(Vec3::Y * 0.6 + direction.normalize() * 0.3));
        let branch =
            tree.add_rod(Rod::new(if tip == 4 { [tip, 2] } else { [2, tip] }).with_inv_mass(10.0));
        tree.add_bend_twist(BendTwist::new([trunk, branch]).with_compliance(1e-3));
    }
    let turned =
        settings(tree)?.with_rotation(Quat::from_rotation_x(0.7)).with_linear_damping(10.0);
    let (mut world, body) = rig.with(turned)?;
    world.set_gravity(Vec3::ZERO)?;
    let rest = world.points(body);
    world.run(10)?;
    assert_below("drift at rest", widest_gap(&world.points(body), &rest), 1e-5);
    world.add_vertex_impulse(body, 5, [0.0, 0.0, 5.0])?;
    world.run(3)?;
    assert!(widest_gap(&world.points(body), &rest) > 0.03, "the blow should bend it");
    world.run(100)?;
    assert_below("the distance from its shape", widest_gap(&world.points(body), &rest), 1e-3);
    let (points, states) = (world.points(body), world.rod_states(body)?);
    for (rod, state) in world.shared_settings(body)?.rods().iter().zip(states) {
        let [a, b] = rod.vertices().map(|vertex| points[vertex as usize]);
        assert_at(
            "a rod's z axis",
            Quat::from_array(state.rotation()) * Vec3::Z,
            (b - a).normalize(),
            1e-3,
        );
    }
    Ok(())
}

fn twist_travels_along_a_rod(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(settings(arm(1e-3, &[]))?.with_linear_damping(10.0))?;
    world.set_gravity(Vec3::ZERO)?;
    let twisted =
        Quat::from_rotation_x(1.0) * Quat::from_array(world.rod_states(body)?[0].rotation());
    world.set_rod_state(body, 0, RodState::new(twisted * 3.0))?;
    let rotation = world.rod_states(body)?[0].rotation();
    assert_abs_diff_eq!(rotation[..], twisted.to_array()[..], epsilon = 1e-6);
    world.run(90)?;
    let tip = Quat::from_array(world.rod_states(body)?[2].rotation());
    assert_at("the tip's x axis", tip * Vec3::X, twisted * Vec3::X, 2e-3);
    Ok(())
}

fn rods_spin_and_land(rig: Rig) -> Outcome {
    let mut stick = SoftBodyBuilder::default();
    stick.append_rod([0.0, 0.3, 0.0], [1.0, 0.3, 0.0], 4, 0.0)?;
    let (mut world, body) = rig.with(undamped(stick)?)?;
    world.add_collider(floor())?;
    for (rod, state) in (0..).zip(world.rod_states(body)?) {
        world.set_rod_state(body, rod, state.with_angular_velocity([2.0, 0.0, 0.0]))?;
    }
    let before = Quat::from_array(world.rod_states(body)?[3].rotation());
    world.run(30)?;
    let after = world.rod_states(body)?[3];
    assert_at("spin", after.angular_velocity(), Vec3::X * 2.0, 0.01);
    assert_at(
        "turn",
        (Quat::from_array(after.rotation()) * before.inverse()).to_scaled_axis(),
        Vec3::X,
        0.01,
    );
    assert_near("its height", world.bounds(body)?.max()[1], 0.0, 1e-3);
    Ok(())
}

fn diverged_rods_are_restored(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(settings(arm(1e-3, &[]))?)?;
    world.run(5)?;
    world.set_vertex_position(body, 3, [3e38, 0.0, 0.0])?;
    let before = world.rod_states(body)?;
    assert_says(world.run(1), &["non-finite"]);
    assert_eq!(world.rod_states(body)?, before);
    Ok(())
}

fn bad_rods(rig: Rig) -> Outcome {
    let with = |rod: Rod, joint: BendTwist| {
        let mut arm = arm(0.0, &[]);
        arm.add_vertex(Vertex::new(Vec3::X));
        arm.add_rod(rod);
        arm.add_bend_twist(joint);
        arm.optimize()
    };
    let (rod, joint) = (Rod::new([0, 3]), BendTwist::new([0, 3]));
    assert_says(with(Rod::new([0, 7]), joint), &["rod 3", "vertex 7 is out of range"]);
    assert_says(with(Rod::new([3, 4]), joint), &["rod 3", "one place"]);
    assert_says(with(rod.with_inv_mass(-1.0), joint), &["rod 3", "inverse mass"]);
    assert_says(with(rod.with_rotation([0.0; 4]), joint), &["rod 3", "rotation"]);
    assert_says(with(rod, BendTwist::new([0, 4])), &["bend-twist 2", "number of rods"]);
    assert_says(with(rod, BendTwist::new([1, 1])), &["bend-twist 2", "different"]);
    assert_says(with(rod, joint.with_compliance(f32::NAN)), &["bend-twist 2", "compliance"]);

    let (mut world, body) = rig.with(settings(arm(0.0, &[]))?)?;
    assert_says(world.set_rod_state(body, 3, RodState::new(Quat::IDENTITY)), &["rod 3"]);
    assert_says(world.set_rod_state(body, 0, RodState::new([f32::NAN; 4])), &["rod 0", "rotation"]);
    Ok(())
}
