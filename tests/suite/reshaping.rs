//! Bodies that get other constraints, or go back alone, and what they come to as a whole.

use glam::{DVec3, Vec3};
use pliant::{BendType, Collider, ConstraintKind, ContactPair, Shape, SoftBodyBuilder};
use pliant::{SoftBodyCreationSettings, SurfaceMaterial, TetherType, Vertex, VertexAttributes};

use crate::rig::*;
use crate::shapes::{dust, floor, hanging, particle, settings, undamped};

cases![
    cloth_tears,
    one_body_is_restored,
    mass_properties_of_a_dumbbell,
    pair_has_its_own_material,
    far_bodies_are_placed_and_read_precisely,
    edges_can_be_left_out,
    tethers_follow_rods,
];

fn cloth_tears(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(undamped(hanging(4, 0.1, VertexAttributes::default())?)?)?;
    world.set_inv_mass(body, 5, 3.0)?;
    world.run(5)?;
    let (before, mut torn) = (state(&world), world.shared_settings(body)?.to_builder());
    torn.edges_mut().retain(|edge| (edge.vertices()[0] < 8) == (edge.vertices()[1] < 8));
    world.set_shared_settings(body, &torn.optimize()?)?;
    assert_eq!((state(&world), world.inv_mass(body, 5)?), (before, 3.0));
    world.run(30)?;
    assert_near("the upper half", world.points(body)[5].y, -0.1, 1e-3);
    assert_near("the lower half", world.points(body)[9].y, -0.2 - G * 0.125, 0.02);
    assert_says(
        world.set_shared_settings(body, particle(Vec3::ZERO)?.shared_settings()),
        &["number of vertices"],
    );
    Ok(())
}

fn one_body_is_restored(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::X)?)?;
    let other = world.add_soft_body(particle(Vec3::X)?)?;
    world.run(3)?;
    let (snapshot, then) = (world.snapshot()?, world.points(body));
    let shape = particle(Vec3::X)?;
    let late = pliant::SoftBodyCreationSettings::from_parameters(
        shape.shared_settings(),
        world.parameters(body)?,
    );
    let late = world.add_soft_body(late.with_position(shape.position()))?;
    world.run(10)?;
    let now = world.points(other);
    world.restore_body(body, &snapshot)?;
    assert_eq!((world.points(body), world.points(other)), (then, now.clone()));
    world.run(10)?;
    assert_at("it falls as before", world.points(body)[0], now[0], 1e-6);
    assert_says(world.restore_body(late, &snapshot), &["does not hold"]);
    Ok(())
}

/// 1 kg and 3 kg, 4 m apart, drift along y and spin at 2 rad/s. A pin counts for nothing.
fn mass_properties_of_a_dumbbell(rig: Rig) -> Outcome {
    let light = Vertex::new([-3.0, 0.0, 0.0]).with_velocity([0.0, -5.0, 0.0]);
    let heavy =
        Vertex::new([1.0, 0.0, 0.0]).with_velocity([0.0, 3.0, 0.0]).with_inv_mass(1.0 / 3.0);
    let dumbbell = dust([light, heavy, Vertex::new([9.0; 3]).with_inv_mass(0.0)]);
    let (world, body) = rig.with(settings(dumbbell)?.with_position(Vec3::Z))?;
    let whole = world.mass_properties(body)?;
    assert_near("mass", whole.mass(), 4.0, 1e-6);
    assert_at("centre", whole.centre_of_mass(), Vec3::Z, 1e-6);
    assert_at("inertia", [0, 1, 2].map(|i| whole.inertia()[i][i]), [0.0, 12.0, 12.0], 1e-5);
    assert_at("velocity", whole.linear_velocity(), Vec3::Y, 1e-6);
    assert_at("angular momentum", whole.angular_momentum(), Vec3::Z * 24.0, 1e-5);
    assert_at("spin", whole.angular_velocity(), Vec3::Z * 2.0, 1e-3);
    Ok(())
}

fn pair_has_its_own_material(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?.with_friction(0.0))?;
    let floor = world.add_collider(floor())?;
    let rough = ContactPair::default().with_material(SurfaceMaterial::default().with_friction(0.5));
    world.set_contact_pair(body, floor, rough)?;
    world.set_vertex_velocity(body, 0, Vec3::X * 5.0)?;
    world.run(30)?;
    assert_near("speed", world.motions(body)[0].x, 5.0 - 0.5 * G * 0.5, 0.01);
    Ok(())
}

/// At 10,000 km, `f32` counts in whole metres.
fn far_bodies_are_placed_and_read_precisely(rig: Rig) -> Outcome {
    let far = DVec3::splat(1e7 + 0.123);
    let (mut world, body) =
        rig.with(particle(Vec3::ZERO)?.with_position_f64(far + DVec3::Y * 0.3))?;
    world.add_collider(Collider::new(Shape::cuboid([0.1; 3])).with_position_f64(far))?;
    world.run(30)?;
    assert_at("on the box", world.positions_from(body, far)?[0], Vec3::Y * 0.1, 1e-5);
    Ok(())
}

/// One cell has four sides and two diagonals. Skewed by 10°, it is a rectangle only to a wider tolerance.
fn edges_can_be_left_out(_: Rig) -> Outcome {
    let edges = |skew: f32, attributes: VertexAttributes| {
        let mut cell = SoftBodyBuilder::default();
        cell.append_grid(2, 2, 1.0)?;
        for vertex in cell.vertices_mut() {
            let [x, y, z] = vertex.position();
            vertex.set_position([x + z * skew.to_radians().tan(), y, z]);
        }
        cell.create_constraints(&[attributes], BendType::None).map(|()| cell.edges_mut().len())
    };
    let all = VertexAttributes::default();
    assert_eq!(
        [edges(0.0, all.with_shear_edges(false))?, edges(0.0, all.with_stretch_edges(false))?],
        [4, 2]
    );
    assert_eq!([edges(10.0, all)?, edges(10.0, all.with_shear_tolerance(0.2))?], [5, 6]);
    assert_says(edges(0.0, all.with_shear_tolerance(8.0)), &["shear tolerance"]);
    Ok(())
}

fn tethers_follow_rods(rig: Rig) -> Outcome {
    let mut hair = SoftBodyBuilder::default();
    hair.append_rod([0.0; 3], [0.0, -1.0, 0.0], 30, 1.0)?;
    hair.vertices_mut()[0].set_inv_mass(0.0);
    hair.create_constraints(
        &[VertexAttributes::default().with_tether(TetherType::Geodesic)],
        BendType::None,
    )?;
    let hair = hair.optimize()?;
    assert_eq!(hair.constraints(ConstraintKind::Tether).len(), 30);
    let (mut world, body) = rig.with(SoftBodyCreationSettings::new(&hair))?;
    world.run(20)?;
    assert_near("its tip", world.points(body)[30].y, -1.0, 1e-5);
    Ok(())
}
