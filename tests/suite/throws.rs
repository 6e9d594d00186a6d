//! At default settings, nothing fast passes a light cloth or a thin collider.

use glam::Vec3;
use pliant::{Attachment, AttachmentTarget, BendType, Collider, Density, SoftBodyId};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::rig::*;
use crate::shapes::*;

cases![
    a_sling_is_stopped,
    a_sling_that_slips_off_a_peg_is_stopped,
    an_airbag_stays_in_its_box;
    slow:
        light_cloth_stops_a_bullet,
];

/// A plate of 2 mm across the x axis, as a box and as a mesh.
fn plates(x: f32) -> Outcome<[Collider; 2]> {
    let plate = cuboid([0.001, 2.0, 2.0], Vec3::new(x, 0.3, 0.2));
    Ok([Collider::new(mesh_of(&plate)?.into()).with_position(plate.position()), plate])
}

/// A 10 g vertex on 0.3 m of rubber is drawn out to 0.9 m, and let go towards a plate at 0.6 m.
fn a_sling_is_stopped(rig: Rig) -> Outcome {
    type Release = fn(&mut AnyWorld, SoftBodyId) -> Outcome;
    let placed: Release = |world, body| world.set_vertex_position(body, 1, Vec3::X * 0.9);
    let unpinned: Release = |world, body| {
        world.set_inv_mass(body, 1, 0.0)?;
        world.move_pin(body, 1, Vec3::X * 0.9)?;
        world.run(1)?;
        world.set_vertex_velocity(body, 1, Vec3::ZERO)?;
        world.run(31)?;
        world.set_inv_mass(body, 1, 100.0)
    };
    let detached: Release = |world, body| {
        world.set_vertex_position(body, 1, Vec3::X * 0.9)?;
        let hook = world
            .add_attachment(Attachment::new(body, AttachmentTarget::World).with_points([1]))?;
        world.run(32)?;
        world.remove_attachment(hook)
    };
    for (release, plate) in
        [placed, unpinned, detached].into_iter().zip(plates(0.6)?.into_iter().cycle())
    {
        let mut sling = link(Vec3::X * 0.3, 0.005);
        sling.vertices_mut()[1].set_inv_mass(100.0);
        let (mut world, body) = rig.with(undamped(sling)?.with_gravity_factor(0.0))?;
        release(&mut world, body)?;
        world.add_collider(plate)?;
        world.run(5)?;
        assert_near("the vertex", world.points(body)[1].x, 0.601, 0.001);
    }
    Ok(())
}

/// The same sling is held drawn by a peg, which slides out of its way after more than a second.
fn a_sling_that_slips_off_a_peg_is_stopped(rig: Rig) -> Outcome {
    let mut sling = link(Vec3::X * 0.3, 0.005);
    sling.vertices_mut()[1].set_inv_mass(100.0);
    let sling = undamped(sling)?.with_gravity_factor(0.0).with_face_contacts(false);
    let (mut world, body) = rig.with(sling.with_friction(0.0))?;
    world.set_vertex_position(body, 1, Vec3::X * 0.9)?;
    world.add_collider(cuboid([0.05; 3], Vec3::X * 0.85).with_linear_velocity(Vec3::Y * 0.04))?;
    world.add_collider(cuboid([0.001, 2.0, 2.0], Vec3::new(0.6, 0.3, 0.2)))?;
    world.run(60)?;
    assert_near("the vertex on the peg", world.points(body)[1].x, 0.9, 0.001);
    world.run(30)?;
    assert_near("the vertex", world.points(body)[1].x, 0.601, 0.001);
    Ok(())
}

/// Gas suddenly fills a rubber ball of 0.2 m, which would swell far past plates that are 0.2 m from it.
fn an_airbag_stays_in_its_box(rig: Rig) -> Outcome {
    for (left, right) in plates(-0.3)?.into_iter().zip(plates(0.3)?) {
        let mut bag = SoftBodySharedSettings::builder();
        bag.append_icosphere(0.1, 1)?;
        bag.set_total_mass(0.05)?;
        bag.create_constraints(
            &[VertexAttributes::default().with_compliance(0.01)],
            BendType::None,
        )?;
        let (mut world, body) = rig.with(settings(bag)?.with_gravity_factor(0.0))?;
        [left, right].into_iter().try_for_each(|plate| world.add_collider(plate).map(drop))?;
        rig.fast_forward(&mut world, 40)?;
        world.set_pressure(body, 200.0)?;
        world.run(2)?;
        assert!(world.bounds(body)?.size()[1] > 0.7, "it has swollen");
        assert_below("its width", world.bounds(body)?.size()[0], 0.6);
    }
    Ok(())
}

/// A bullet of 50 g and 2 cm at 100 m/s, at a square metre of 0.2 kg in a frame. It is aimed at a vertex, an edge
/// and a face. Without gravity, one that ends far behind the cloth has passed.
fn light_cloth_stops_a_bullet(rig: Rig) -> Outcome {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(21, 21, 0.05)?;
    cloth.set_density(Density::PerArea(0.2))?;
    let border = cloth
        .vertices_mut()
        .iter_mut()
        .filter(|it| Vec3::from(it.position()).abs().max_element() > 0.49);
    border.for_each(|vertex| vertex.set_inv_mass(0.0));
    cloth.create_constraints(
        &[VertexAttributes::default().with_shear_compliance(0.05)],
        BendType::None,
    )?;
    let cloth = settings(cloth)?;
    for aim in [
        [0.0, 0.1, 0.0],
        [0.125, 1.0, 0.05],
        [0.013, 5.3, 0.031],
        [0.21, 2.0, -0.14],
        [-0.335, 0.6, 0.11],
        [0.025, 0.3, 0.025],
    ] {
        let (mut world, _) = rig.with(cloth.clone())?;
        world.set_gravity(Vec3::ZERO)?;
        let bullet = world.add_collider(
            sphere(0.01, aim).with_mass(0.05).with_linear_velocity(Vec3::Y * -100.0),
        )?;
        world.run(12)?;
        assert_below(
            &format!("its depth, from {aim:?}"),
            -world.collider_position(bullet)?[1],
            0.3,
        );
    }
    Ok(())
}
