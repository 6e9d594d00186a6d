//! Stiffness, damping and restitution mean what they say, at any number of substeps.

use glam::Vec3;
use pliant::{Attachment, ClothMaterial, Collider, Density, Dihedral, Edge, Shape};
use pliant::{SoftBodyBuilder, SolidMaterial, Tether, Vertex, Volume};

use crate::real::*;
use crate::rig::*;
use crate::shapes::{dust, floor};

cases![
    cable_uneven,
    many_substeps,
    every_kind_holds_at_the_limit,
    damping_sag,
    damping_has_its_rate,
    damping_keeps_its_rate_in_slow_motion,
    cloth_stops_flapping,
    warp_and_weft,
    rubber_volume,
    solid_restitution,
    bouncing_keeps_momentum,
];

/// 0.8 m of `E A` = 1,000 N under 10 N.
fn cable_uneven(rig: Rig) -> Outcome {
    let places = [0.0, 0.5, 0.6, 0.7, 0.8];
    let mut cable = dust(places.map(|x| Vertex::new(Vec3::X * x)));
    for (first, ends) in (0..).zip(places.windows(2)) {
        let compliance = (ends[1] - ends[0]) / 1e3;
        cable.add_edge_constraint(Edge::new([first, first + 1]).with_compliance(compliance));
    }
    cable.set_density(Density::PerLength(0.05))?;
    cable.vertices_mut()[0].set_inv_mass(0.0);
    let (mut world, body) = rig.with(defaults(cable)?)?;
    world.set_gravity(Vec3::ZERO)?;
    for step in 0..60 {
        world.add_vertex_force(body, 4, [10.0 * (step as f32 / 20.0).min(1.0), 0.0, 0.0])?;
        world.run(1)?;
    }
    assert_near("its stretch", world.points(body)[4].x - 0.8, 0.008, 0.02 * 0.008);
    Ok(())
}

/// 100 g on 0.5 m of `E A` = 100 N and 50 g/m.
const CORD_STRETCH: f32 = (0.1 + 0.025 / 2.0) * G * 0.5 / 100.0;

/// From rest, a mass on a spring comes down to twice its static stretch in half a period.
fn many_substeps(rig: Rig) -> Outcome {
    let half_period = std::f32::consts::PI * ((0.1 + 0.025 / 3.0) / 200.0f32).sqrt();
    for substeps in [300, 1_000, 10_000] {
        let cord = awake(cord(20, 0.5, 0.025 / 100.0, 0.1)?)?.with_linear_damping(0.0);
        let (mut world, body) = rig.with(cord.with_substeps(substeps))?;
        (0..4).try_for_each(|_| world.step(half_period / 4.0))?;
        let stretch = -world.points(body)[20].y - 0.5;
        assert_near("its stretch", stretch, 2.0 * CORD_STRETCH, 0.06 * CORD_STRETCH);
    }
    Ok(())
}

/// Each holds the last vertex, of 1 kg, with 1,000 N/m. It lies 1 m from the others.
fn every_kind_holds_at_the_limit(rig: Rig) -> Outcome {
    let held = |pins: &[Vec3], last: Vec3| {
        let pins = pins.iter().map(|&pin| Vertex::new(pin).with_inv_mass(0.0));
        dust(pins.chain([Vertex::new(last)]))
    };
    let mut bodies = [(); 4].map(|()| held(&[Vec3::ZERO], Vec3::NEG_Y));
    bodies[0].add_tether_constraint(Tether::new([0, 1]).with_compliance(1e-3));
    bodies[1].add_chain(&[0, 1], 1e-3);
    bodies[2] = held(&[Vec3::ZERO, Vec3::X, Vec3::Z], Vec3::NEG_Y);
    bodies[2].add_volume_constraint(Volume::new([0, 1, 2, 3]).with_compliance(1e-3));
    let mut hinge = held(&[Vec3::ZERO, Vec3::X, Vec3::Z], Vec3::NEG_Z);
    hinge.add_dihedral_constraint(Dihedral::new([0, 1, 2, 3]).with_compliance(1e-3));
    for (index, builder) in bodies.into_iter().chain([hinge]).enumerate() {
        let body = awake(builder)?.with_linear_damping(0.0).with_substeps(2_000);
        let (mut world, body) = rig.with(body)?;
        if index == 3 {
            let spring = Attachment::new(body, pliant::AttachmentTarget::World).with_points([1]);
            world.add_attachment(spring.with_compliance(1e-3))?;
        }
        // These substeps are as short as 10,000 in 1/60 s.
        let (start, time) = (world.points(body).pop().unwrap().y, 0.0099);
        (0..3).try_for_each(|_| world.step(time / 3.0))?;
        let (rate, last) = (1e3f32.sqrt(), world.points(body).len() - 1);
        let lost = G * time + world.motions(body)[last].y;
        let expected = G * (time - (rate * time).sin() / rate);
        assert_near("the speed that the spring took", lost, expected, 0.1 * expected);
        let fall = G / 1e3 * (1.0 - (rate * time).cos());
        assert_near("its fall", start - world.points(body)[last].y, fall, 0.01 * fall);
    }
    Ok(())
}

fn damping_sag(rig: Rig) -> Outcome {
    for damping in [0.0, 0.01, 0.05] {
        let mut cord = cord(20, 0.5, 0.025 / 100.0, 0.1)?;
        cord.edges_mut().iter_mut().for_each(|edge| *edge = edge.with_damping(damping));
        let (mut world, body) = rig.with(awake(cord)?.with_linear_damping(20.0))?;
        world.run(45)?;
        let stretch = -world.points(body)[20].y - 0.5;
        assert_near("its stretch", stretch, CORD_STRETCH, 0.03 * CORD_STRETCH);
    }
    Ok(())
}

/// Far beyond critical damping, a spring creeps to its stretch with the damping as its time constant.
fn damping_has_its_rate(rig: Rig) -> Outcome {
    for (substeps, iterations) in [(1, 1), (10, 1), (5, 3)] {
        let mut spring = cord(1, 1.0, 0.01, 0.1)?;
        spring.edges_mut()[0] = spring.edges()[0].with_damping(2.0);
        let spring = awake(spring)?.with_linear_damping(0.0).with_position_iterations(iterations);
        let (mut world, body) = rig.with(spring.with_substeps(substeps))?;
        let left = |world: &AnyWorld| 0.1 * G * 0.01 - (-world.points(body)[1].y - 1.0);
        world.run(20)?;
        let before = left(&world);
        world.run(60)?;
        assert_near("what is left after 1 s", left(&world) / before, (-0.5f32).exp(), 0.01);
    }
    Ok(())
}

/// The same for an edge and a solid, in steps of a quarter of the shortest substep that they would take.
fn damping_keeps_its_rate_in_slow_motion(rig: Rig) -> Outcome {
    let mut spring = cord(1, 1.0, 0.01, 0.01)?;
    spring.edges_mut()[0] = spring.edges()[0].with_damping(0.2);
    let mut block = SoftBodyBuilder::default();
    block.append_solid_block([1; 3], 0.1, SolidMaterial::new(2e4, 0.0).with_damping(0.2))?;
    crate::solids::pin(&mut block, |point| point.y > 0.0);
    for builder in [spring, block] {
        let (mut world, body) = rig.with(awake(builder)?.with_linear_damping(0.0))?;
        world.run(3)?;
        let slow = DT / world.substep_report(body)?.used() as f32 / 4.0;
        let mut sinking = || {
            let before = centroid(&world.points(body)).y;
            (0..(0.05 / slow).round() as u32).try_for_each(|_| world.step(slow))?;
            Outcome::Ok(before - centroid(&world.points(body)).y)
        };
        // The substeps shorten at first, and the solver's own softness with them.
        let [_, first, second] = [sinking()?, sinking()?, sinking()?];
        assert_near("its slowing in 0.05 s", second / first, (-0.25f32).exp(), 0.03);
    }
    Ok(())
}

/// A level strip that sticks out by 8 cm, and droops by about 1 cm.
fn cloth_stops_flapping(rig: Rig) -> Outcome {
    let speed_left = |material: ClothMaterial| -> Outcome<f32> {
        let mut strip = SoftBodyBuilder::default();
        strip.append_grid(2, 6, 0.02)?;
        strip.vertices_mut()[..4].iter_mut().for_each(|vertex| vertex.set_inv_mass(0.0));
        strip.create_cloth(material.with_bend_stiffness(1e-3))?;
        let (mut world, body) = rig.with(awake(strip)?)?;
        world.run(30)?;
        (0..12).try_fold(0.0f32, |top, _| world.run(1).map(|()| top.max(top_speed(&world, body))))
    };
    assert_below("its speed", speed_left(ClothMaterial::new(0.2, 50.0))?, 0.005);
    assert!(speed_left(ClothMaterial::new(0.2, 50.0).with_damping(0.0))? > 0.05);
    Ok(())
}

/// A square under 1 N on each metre of two opposite sides.
fn warp_and_weft(rig: Rig) -> Outcome {
    let material = ClothMaterial::new(0.3, 200.0).with_weft_stiffness(50.0);
    let turned = material.with_warp_direction([2.0, 1.0, 0.0]);
    for (material, axis, stiffness) in
        [(material, Vec3::Z, 200.0), (material, Vec3::X, 50.0), (turned, Vec3::X, 200.0)]
    {
        let mut square = SoftBodyBuilder::default();
        square.append_grid(6, 6, 0.2)?;
        square.create_cloth(material)?;
        let (mut world, body) = rig.with(awake(square)?.with_linear_damping(10.0))?;
        world.set_gravity(Vec3::ZERO)?;
        let built = world.points(body);
        for _ in 0..50 {
            for (vertex, point) in (0..).zip(&built).filter(|(_, p)| p.dot(axis).abs() > 0.49) {
                let width = if point.length() > 0.7 { 0.1 } else { 0.2 };
                world.add_vertex_force(body, vertex, axis * width * point.dot(axis).signum())?;
            }
            world.run(1)?;
        }
        let stretch = Vec3::from(world.bounds(body)?.size()).dot(axis) - 1.0;
        assert_near("its stretch", stretch, 1.0 / stiffness, 0.05 / stiffness);
    }
    let mut square = SoftBodyBuilder::default();
    square.append_grid(2, 2, 1.0)?;
    assert_says(square.create_cloth(material.with_warp_direction([0.0; 3])), &["warp direction"]);
    assert_says(square.create_cloth(material.with_weft_stiffness(0.0)), &["weft stiffness"]);
    assert_says(square.create_cloth(material.with_damping(-1.0)), &["damping"]);
    Ok(())
}

/// Between smooth plates, a strain `e` takes `(1 - 2 nu) e` of the volume.
fn rubber_volume(rig: Rig) -> Outcome {
    let firmer = SolidMaterial::RUBBER.with_poissons_ratio(0.499);
    for (material, size, strains) in
        [(SolidMaterial::RUBBER, 0.3, &[0.05, 0.5][..]), (firmer, 0.6, &[0.05])]
    {
        let mut cube = SoftBodyBuilder::default();
        cube.append_solid_block([3; 3], size / 3.0, material)?;
        let (mut world, body) = rig.with(defaults(cube)?.with_position(Vec3::Y * size / 2.0))?;
        world.set_gravity(Vec3::ZERO)?;
        world.add_collider(floor().with_friction(0.0))?;
        let plate = Collider::new(Shape::cuboid([3.0, 0.5, 3.0])).with_friction(0.0);
        let plate = world.add_collider(plate.with_position([0.0, 0.5 + size, 0.0]))?;
        let (built, mut from) = (world.volume(body)?, 0.0);
        for &strain in strains {
            for step in 1..=14 {
                let now = from + (strain - from) * (step as f32 / 8.0).min(1.0);
                let place = [0.0, 0.5 + size * (1.0 - now), 0.0];
                world.move_collider(plate, place, [0.0, 0.0, 0.0, 1.0])?;
                world.run(1)?;
            }
            let (lost, gap) = (1.0 - world.volume(body)? / built, 0.5 - material.poissons_ratio());
            if strain < 0.1 {
                assert_near("Poisson's ratio", 0.5 - lost / (2.0 * strain), 0.5 - gap, gap / 2.0);
            } else {
                assert_below("what it loses at half its height", lost, 0.04);
            }
            from = strain;
        }
    }
    Ok(())
}

/// Its rebound is the root of the height that it would reach, over the one that it fell from.
fn solid_restitution(rig: Rig) -> Outcome {
    for (size, height, restitution) in
        [(0.06, 0.01, 0.8), (0.01, 0.05, 0.8), (1.0, 1.0, 0.8), (0.2, 0.1, 0.5), (0.2, 0.1, 1.0)]
    {
        // It starts two steps above the floor, at the speed that it has there.
        let time = (2.0 * height / G).sqrt() - 2.0 * DT;
        let mut cube = SoftBodyBuilder::default();
        cube.append_solid_block([2; 3], size / 2.0, SolidMaterial::RUBBER)?;
        cube.vertices_mut().iter_mut().for_each(|vertex| vertex.set_velocity(Vec3::Y * -G * time));
        let start = Vec3::Y * (size / 2.0 + height - G * time * time / 2.0);
        let cube = defaults(cube)?.with_position(start).with_linear_damping(0.0);
        let (mut world, body) = rig.with(cube.with_restitution(restitution))?;
        world.add_collider(floor())?;
        world.run(if size < 0.5 { 4 } else { 10 })?;
        let cube = world.mass_properties(body)?;
        let rise = cube.linear_velocity()[1].powi(2) / (2.0 * G);
        let rebound = ((cube.centre_of_mass()[1] - size / 2.0 + rise) / height).sqrt();
        assert_near("its rebound", rebound, restitution, 0.08);
    }
    Ok(())
}

/// Two equal masses part at the restitution times the speed at which they met.
fn bouncing_keeps_momentum(rig: Rig) -> Outcome {
    let mut cube = SoftBodyBuilder::default();
    cube.append_solid_block([2; 3], 0.2, SolidMaterial::RUBBER)?;
    let (mut world, body) = rig.with(defaults(cube)?.with_linear_damping(0.0))?;
    world.set_gravity(Vec3::ZERO)?;
    let plate = Collider::new(Shape::cuboid([0.1, 0.4, 0.4])).with_position([0.35, 0.0, 0.0]);
    let plate = plate.with_mass(70.4).with_linear_velocity([-2.0, 0.0, 0.0]).with_restitution(0.8);
    let plate = world.add_collider(plate)?;
    world.run(10)?;
    assert_at("the cube", world.mass_properties(body)?.linear_velocity(), Vec3::X * -1.8, 0.05);
    assert_at("the plate", world.collider(plate)?.linear_velocity(), Vec3::X * -0.2, 0.05);
    Ok(())
}
