//! A mirror has the shape and the settings of its Rapier collider, and is found when it is needed.

use glam::{IVec3, Vec3};
use pliant::SoftBodyId;
use pliant::rapier_036::rapier3d::prelude::*;

use crate::both::Both;
use crate::rig::*;
use crate::shapes::{cloth, particle, settings};

cases![
    contact_skin,
    cloth_rests_on_a_contact_skin,
    solver_groups,
    ground_that_is_not_solved_is_no_support,
    one_sided_meshes,
    wires_hold_cloth,
    voxels_are_solid_on_every_side,
    additional_solver_iterations,
    rapiers_soft_bodies_are_skipped,
    sleepers_keep_their_mirrors_and_wake,
    only_near_sleepers_are_searched,
];

const TRIANGLE: [Vec3; 3] =
    [Vec3::new(-1.0, 0.0, -1.0), Vec3::new(0.0, 0.0, 2.0), Vec3::new(1.0, 0.0, -1.0)];

/// Where a vertex ends that falls from 0.2 m along `down`.
fn fall(rig: Rig, collider: ColliderBuilder, down: Vec3) -> Outcome<Vec3> {
    let (mut both, body) = Both::with(rig, particle(down * -0.2)?.with_layers(0b01), G)?;
    both.world.set_gravity(down * G)?;
    both.rapier.insert_collider(collider, None);
    both.run(20)?;
    Ok(both.world.points(body)[0])
}

/// Each has its top at the origin.
fn contact_skin(rig: Rig) -> Outcome {
    for shape in [
        ColliderBuilder::ball(0.5).translation(Vec3::Y * -0.5),
        ColliderBuilder::new(SharedShape::halfspace(Vec3::Y)),
        ColliderBuilder::trimesh(TRIANGLE.into(), vec![[0, 1, 2]]).unwrap(),
    ] {
        let what = format!("{:?}", shape.shape.shape_type());
        assert_at(&what, fall(rig, shape.contact_skin(0.08), -Vec3::Y)?, Vec3::Y * 0.08, 0.0011);
    }
    Ok(())
}

fn cloth_rests_on_a_contact_skin(rig: Rig) -> Outcome {
    let rug = settings(cloth(5, 0.1, 0.1)?)?.with_position(Vec3::Y * 0.1);
    let (mut both, body) = Both::with(rig, rug, G)?;
    let floor = both.add_floor();
    for skin in [0.05, 0.02] {
        both.rapier.colliders[floor].set_contact_skin(skin);
        both.run(15)?;
        assert_near("its height", both.world.points(body)[12].y, skin, 1e-4);
    }
    Ok(())
}

/// The vertex is on the layer of group 1, and meets all.
fn solver_groups(rig: Rig) -> Outcome {
    let all = InteractionGroups::all();
    for (collision, solver, holds) in [
        (all, all.with_filter(Group::GROUP_1), true),
        (all, all.with_filter(Group::GROUP_2), false),
        (all, InteractionGroups::none(), false),
        (all.with_memberships(Group::GROUP_2), all.with_memberships(Group::GROUP_3), true),
        (all.with_filter(Group::GROUP_2), all.with_filter(Group::GROUP_1), false),
    ] {
        let floor = ColliderBuilder::cuboid(1.0, 0.5, 1.0).translation(Vec3::Y * -0.5);
        let end = fall(rig, floor.collision_groups(collision).solver_groups(solver), -Vec3::Y)?;
        assert_eq!(end.y > -0.001, holds, "{solver:?}");
    }
    Ok(())
}

/// A 1 kg vertex pushes a 1 kg box through a floor that Rapier only reports.
fn ground_that_is_not_solved_is_no_support(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, particle(Vec3::Y * 0.2)?, 0.0)?;
    let floor = both.add_floor();
    both.rapier.colliders[floor].set_solver_groups(InteractionGroups::none());
    let pushed = both.add(Vec3::Y * 0.1, ColliderBuilder::cuboid(0.1, 0.1, 0.1).mass(1.0));
    both.world.add_impulse(body, -Vec3::Y)?;
    both.run(4)?;
    assert_near("its speed", both.rapier.bodies[pushed].linvel().y, -0.5, 0.01);
    Ok(())
}

fn one_sided_meshes(rig: Rig) -> Outcome {
    for (flags, has_back) in [
        (TriMeshFlags::FIX_INTERNAL_EDGES, false),
        (TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED, true),
    ] {
        let mesh =
            ColliderBuilder::trimesh_with_flags(TRIANGLE.into(), vec![[0, 1, 2]], flags).unwrap();
        assert_near("from the front", fall(rig, mesh.clone(), -Vec3::Y)?.y, 0.0, 0.0011);
        assert_eq!(fall(rig, mesh, Vec3::Y)?.y < 0.0, has_back);
    }
    Ok(())
}

/// The wires pass between the cloth's vertices.
fn wires_hold_cloth(rig: Rig) -> Outcome {
    let ends = [-1.0, 0.02, 1.0].map(|z| Vec3::new(0.0, -0.02, z));
    for wire in
        [ColliderBuilder::segment(ends[0], ends[2]), ColliderBuilder::polyline(ends.into(), None)]
    {
        let (mut both, body) = Both::with(rig, settings(cloth(4, 0.1, 0.1)?)?, G)?;
        both.rapier.insert_collider(wire.friction(1.0), None);
        both.run(30)?;
        // A free fall would have taken it 1.2 m down.
        assert_near("its top", both.world.bounds(body)?.max()[1], -0.02, 0.04);
    }
    Ok(())
}

fn voxels_are_solid_on_every_side(rig: Rig) -> Outcome {
    let cells = [IVec3::ZERO, IVec3::new(1, 1, 1)];
    let voxels = ColliderBuilder::voxels(Vec3::splat(0.3), &cells).translation(Vec3::splat(-0.15));
    for down in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        assert_at("the vertex", fall(rig, voxels.clone(), down)?, down * -0.15, 1e-4);
    }
    Ok(())
}

/// Rapier's extra substeps shorten a body's fall in each step, which the correction must allow for.
fn additional_solver_iterations(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, particle(Vec3::ZERO)?, G)?;
    both.world.set_inv_mass(body, 0, 0.0)?;
    let hanging = RigidBodyBuilder::dynamic().translation(Vec3::Y * -0.2);
    let (hanging, _) = both
        .rapier
        .insert(hanging.additional_solver_iterations(28), ColliderBuilder::ball(0.1).mass(1.0));
    let mirror = both.mirror(hanging)?;
    both.world.add_attachment(pliant::Attachment::new(body, mirror).with_points([0]))?;
    both.run(20)?;
    let hanging = &both.rapier.bodies[hanging];
    assert_near("its height", hanging.translation().y, -0.2, 2e-5);
    assert_below("its speed", hanging.linvel().length(), 1e-3);
    Ok(())
}

fn rapiers_soft_bodies_are_skipped(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, settings(cloth(4, 0.1, 0.1)?)?, 0.0)?;
    both.rapier.gravity = Vec3::Y * -G;
    both.rapier.insert_soft_body(SoftBodyBuilder::cuboid(
        Vec3::Y * 0.12,
        Vec3::splat(0.1),
        2,
        2,
        2,
    ));
    both.run(15)?;
    assert_eq!(both.world.colliders().count(), 0);
    assert_below(
        "the cloth's speed",
        largest(both.world.motions(body).iter().map(|v| v.length())),
        1e-5,
    );
    let (frame, _) = both.rapier.bodies.iter().find(|(_, body)| body.is_soft_frame()).unwrap();
    assert_says(both.mirror(frame), &["a Rapier soft body"]);
    Ok(())
}

/// A row of vertices, 1 m apart, that sleep on one floor.
fn sleepers(rig: Rig, count: u16) -> Outcome<(Both, Vec<SoftBodyId>, ColliderHandle)> {
    let mut both = Both::new(Rig::CPU.world());
    let floor = ColliderBuilder::cuboid(1000.0, 0.5, 1.0).translation(Vec3::Y * -0.5);
    let floor = both.rapier.insert_collider(floor, None);
    let add =
        |x| both.world.add_soft_body(particle(Vec3::X * f32::from(x))?.with_allow_sleeping(true));
    let bodies = (0..count).map(add).collect::<Outcome<Vec<_>>>()?;
    both.run(70)?;
    both.world = both.world.copy_to(rig.backend())?;
    assert_eq!(both.world.awake_soft_bodies(), []);
    Ok((both, bodies, floor))
}

fn sleepers_keep_their_mirrors_and_wake(rig: Rig) -> Outcome {
    let (mut both, bodies, floor) = sleepers(rig, 200)?;
    let table = ColliderBuilder::cuboid(0.1, 0.1, 0.1).translation(Vec3::new(7.0, -0.1, 0.0));
    both.rapier.insert_collider(table, None);
    both.run(120)?;
    let mirrors = Vec::from_iter(both.world.colliders());
    assert_eq!(mirrors.len(), 2, "the new collider is found in turn");
    both.run(100)?;
    assert!(both.world.colliders().eq(mirrors) && both.world.awake_soft_bodies().is_empty());

    let ball = both.add([100.0, 0.3, 0.0], ColliderBuilder::ball(0.1));
    both.rapier.bodies[ball].set_linvel(Vec3::Y * -6.0, true);
    both.run(2)?;
    assert_eq!(both.world.awake_soft_bodies(), [bodies[100]]);
    both.rapier.remove_collider(floor);
    both.run(1)?;
    assert_eq!(both.world.awake_soft_bodies(), bodies);
    Ok(())
}

fn only_near_sleepers_are_searched(rig: Rig) -> Outcome {
    let (both, bodies, _) = sleepers(rig, 200)?;
    let mut near =
        Vec::from_iter(both.world.sleeping_soft_bodies_near([99.9, 0.0, 0.0], [100.1, 0.1, 0.1]));
    near.dedup();
    assert_eq!(near, [bodies[100]]);
    Ok(())
}
