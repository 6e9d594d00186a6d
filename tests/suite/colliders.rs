//! Each kind of shape, with scales and materials, and how dynamic colliders move.

use glam::{Quat, Vec3};
use pliant::{Collider, ContactPair, Shape, Support, SurfaceMaterial, TriangleMesh, Vertex};

use crate::rig::*;
use crate::shapes::*;

cases![
    every_shape_pushes_out_to_its_surface,
    mesh_sides,
    materials_of_triangles_and_children,
    static_friction_holds_what_sliding_friction_cannot,
    kinematic_collider_bats_a_vertex,
    dynamic_collider_falls_and_keeps_its_locks,
    impacts_follow_mass_and_inertia,
    light_collider_rests_on_heavy_vertices,
    mass_scales,
    supports_hold_until_friction_gives,
    a_support_that_is_not_renewed_feeds_no_energy,
    layers_and_pairs,
];

fn corners(half: Vec3) -> impl Iterator<Item = Vec3> {
    (0..8)
        .map(move |i| half * Vec3::from([1, 2, 4].map(|bit| if i & bit == 0 { -1.0 } else { 1.0 })))
}

/// Static colliders take one path through the solver, and kinematic ones another.
fn every_shape_pushes_out_to_its_surface(rig: Rig) -> Outcome {
    const RADIUS: f32 = 0.02;
    let hull = Shape::convex_hull(corners(Vec3::new(1.0, 2.0, 3.0)).chain([Vec3::ZERO, Vec3::X]));
    let ramp = Shape::height_field(2, [-0.75, 0.75, -0.75, 0.75], [2.0; 2]);
    let child = Collider::new(Shape::capsule(1.0, 0.5)).with_rotation([0.0, 0.0, 1.0, 1.0]);
    let compound = Shape::compound([sphere(0.5, Vec3::Y * -3.0), child.with_position(Vec3::Y)]);
    let (tapered, cylinder, one) =
        (Shape::tapered_capsule(1.0, 0.4, 1.6), Shape::cylinder(1.0, 2.0), [1.0; 3]);
    // In the collider's frame: its scale, a point on it, and the normal there.
    let surfaces = [
        (tapered.clone(), one, [0.8, 0.6, 0.0], [0.8, 0.6, 0.0]),
        (tapered, one, [0.0, -2.6, 0.0], [0.0, -1.0, 0.0]),
        (Shape::tapered_capsule(0.1, 1.0, 0.2), one, [0.0, -0.9, 0.0], [0.0, -1.0, 0.0]),
        (cylinder.clone(), one, [1.2, 0.3, -1.6], [0.6, 0.0, -0.8]),
        (cylinder, [0.5, 2.0, 0.5], [0.2, -2.0, 0.3], [0.0, -1.0, 0.0]),
        (hull.clone(), one, [0.5, 1.0, -3.0], [0.0, 0.0, -1.0]),
        (hull, [-2.0, 1.0, 1.0], [2.0, 0.5, 0.5], [1.0, 0.0, 0.0]),
        (ramp.clone(), one, [0.4, 0.3, 0.1], [-0.6, 0.8, 0.0]),
        (ramp, [-1.0, 1.0, 2.0], [0.4, -0.3, 1.5], [0.6, 0.8, 0.0]),
        (compound.clone(), one, [0.7, 1.5, 0.0], [0.0, 1.0, 0.0]),
        (compound, [2.0; 3], [0.0, -7.0, 0.0], [0.0, -1.0, 0.0]),
        (Shape::cuboid([1.0; 3]), [1.0, -2.0, 3.0], [0.5, 2.0, 2.0], [0.0, 1.0, 0.0]),
        (Shape::plane([1.0, 1.0, 0.0]), [4.0, 3.0, 1.0], [0.8, -0.6, 5.0], [0.6, 0.8, 0.0]),
    ];
    let (turn, shift) =
        (Quat::from_axis_angle(Vec3::ONE.normalize(), 1.0), Vec3::new(3.0, -2.0, 1.0));
    for ((shape, scale, point, normal), drift) in
        surfaces.iter().flat_map(|s| [(s, 0.0), (s, 1e-6)])
    {
        let above =
            |height: f32| shift + turn * (Vec3::from(*point) + Vec3::from(*normal) * height);
        let particle = particle(above(-0.05))?.with_gravity_factor(0.0);
        let (mut world, body) = rig.with(particle.with_vertex_radius(RADIUS))?;
        let collider = Collider::new(shape.clone()).with_scale(*scale).with_rotation(turn);
        world.add_collider(collider.with_position(shift).with_linear_velocity(Vec3::X * drift))?;
        world.run(3)?;
        assert_at(&format!("{shape:?} by {scale:?}"), world.points(body)[0], above(RADIUS), 1e-4);
        assert_at("its velocity", world.motions(body)[0], Vec3::ZERO, 1e-3);
    }

    let (mut world, body) = rig.with(particle(Vec3::Y)?.with_friction(5.0))?;
    world.add_collider(sphere(1.0, Vec3::ZERO).with_scale([2.0, 0.5, 3.0]))?;
    world.run(40)?;
    assert_at("on an ellipsoid", world.points(body)[0], Vec3::Y * 0.5, 0.005);
    Ok(())
}

/// A vertex is shot up at a level triangle, from behind.
fn mesh_sides(rig: Rig) -> Outcome {
    let triangle = TriangleMesh::new([Vec3::ZERO, Vec3::Z, Vec3::X], [[0, 1, 2]]);
    for (is_two_sided, drift) in [(false, 0.0), (true, 0.0), (true, 1e-6)] {
        let (mut world, body) = rig.with(particle([0.2, -0.5, 0.2])?.with_gravity_factor(0.0))?;
        let mesh = triangle.clone().with_two_sided(is_two_sided);
        world.add_collider(Collider::new(mesh.into()).with_linear_velocity(Vec3::X * drift))?;
        world.set_vertex_velocity(body, 0, Vec3::Y * 7.0)?;
        world.run(10)?;
        let height = world.points(body)[0].y;
        if is_two_sided {
            assert_near("its height", height, -0.001, 1e-5);
        } else {
            assert!(height >= 0.0, "{height}");
        }
    }
    Ok(())
}

/// Two vertices of friction 1 slide at 2 m/s and fall at 1 m/s, on halves of friction 0 and 0.25.
fn materials_of_triangles_and_children(rig: Rig) -> Outcome {
    let ice = SurfaceMaterial::default().with_friction(0.0).with_restitution(1.0);
    let wood = SurfaceMaterial::default().with_friction(0.25);
    let field =
        TriangleMesh::height_field(3, [0.0; 6], [4.0, 20.0]).with_materials([ice, ice, wood, wood]);
    let half = |x| cuboid([2.0, 1.0, 10.0], [x, -1.0, 0.0]);
    let compound =
        Shape::compound([half(-2.0).with_friction(0.0).with_restitution(1.0), half(2.0)]);
    for (shape, drift) in
        [field.into(), compound].iter().flat_map(|s: &Shape| [(s, 0.0), (s, 1e-6)])
    {
        let pair =
            [-2.0, 2.0].map(|x| Vertex::new([x, 0.011, 0.0]).with_velocity([0.0, -1.0, 2.0]));
        let (mut world, body) =
            rig.with(undamped(dust(pair))?.with_friction(1.0).with_substeps(1))?;
        world.set_gravity(Vec3::ZERO)?;
        let ground =
            Collider::new(shape.clone()).with_friction(0.25).with_position(Vec3::Y * 0.011);
        world.add_collider(ground.with_linear_velocity(Vec3::X * drift))?;
        world.run(3)?;
        assert_at("on ice", world.motions(body)[0], [0.0, 1.0, 2.0], 1e-3);
        assert_at("on wood", world.motions(body)[1], [0.0, 0.0, 1.5], 1e-3);
    }
    Ok(())
}

/// The slope's tangent, 0.5, lies between the two coefficients.
fn static_friction_holds_what_sliding_friction_cannot(rig: Rig) -> Outcome {
    let normal = Vec3::new(1.0, 2.0, 0.0).normalize();
    let downhill = Vec3::new(normal.y, -normal.x, 0.0);
    for (drift, shove) in [(0.0, 0.0), (0.0, 0.1), (1e-6, 0.0), (1e-6, 0.1)] {
        let (mut world, body) =
            rig.with(particle(Vec3::ZERO)?.with_friction(0.3).with_static_friction(0.7))?;
        let slope =
            Collider::new(Shape::plane(normal)).with_friction(0.3).with_static_friction(0.7);
        world.add_collider(slope.with_linear_velocity(Vec3::Z * drift))?;
        world.set_vertex_velocity(body, 0, downhill * shove)?;
        world.run(60)?;
        let speed = if shove > 0.0 { shove + G * (normal.x - 0.3 * normal.y) } else { 0.0 };
        assert_at("after 1 s", world.motions(body)[0], downhill * speed, 0.01 * speed + 1e-4);
    }
    Ok(())
}

/// The bat is 2 cm thick, and goes 83 cm in a step.
fn kinematic_collider_bats_a_vertex(rig: Rig) -> Outcome {
    let plate = cuboid([0.01, 1.0, 1.0], Vec3::ZERO);
    for shape in [plate.shape().clone(), mesh_of(&plate)?.into(), Shape::sphere(0.01)] {
        let (mut world, body) = rig.with(particle(Vec3::ZERO)?.with_gravity_factor(0.0))?;
        let bat = Collider::new(shape).with_position(Vec3::X * -2.0).with_restitution(0.5);
        world.add_collider(bat.with_linear_velocity(Vec3::X * 50.0))?;
        world.run(5)?;
        assert_at("its velocity", world.motions(body)[0], Vec3::X * 75.0, 0.01);
    }
    Ok(())
}

fn dynamic_collider_falls_and_keeps_its_locks(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle([-1.0, 0.3, 0.0])?.with_gravity_factor(0.0))?;
    let thrown = world
        .add_collider(sphere(0.1, Vec3::Z * 9.0).with_linear_velocity(Vec3::X).with_mass(1.0))?;
    let slider =
        cuboid([0.5; 3], Vec3::ZERO).with_mass(3.0).with_locked_translations([false, true, true]);
    let slider = world.add_collider(slider.with_locked_rotations([true; 3]))?;
    world.set_vertex_velocity(body, 0, [4.0, 0.0, 0.1])?;
    world.run(60)?;
    assert_at("the thrown ball", world.collider_position(thrown)?, [1.0, -G / 2.0, 9.0], 1e-4);
    let slider = world.collider(slider)?;
    assert_at("the slider's velocity", slider.linear_velocity(), Vec3::X, 1e-3);
    assert_eq!((slider.position()[1], slider.rotation()), (0.0, [0.0, 0.0, 0.0, 1.0]));
    Ok(())
}

/// A 1 kg vertex at 1 m/s stops against a point 0.3 m above the centre of a 2 kg collider. The impulse
/// is then `1 / (1 + 1/2 + 0.09 / I)`.
fn impacts_follow_mass_and_inertia(rig: Rig) -> Outcome {
    let cube = || cuboid([0.5; 3], Vec3::ZERO);
    let halves = Shape::compound([-0.25, 0.25].map(|y| cuboid([0.5, 0.25, 0.5], Vec3::Y * y)));
    let shifted =
        Shape::convex_hull(corners(Vec3::splat(0.5)).map(|corner| corner + Vec3::Y * 7.0));
    // With I, about the z axis.
    let colliders = [
        (cube(), 1.0 / 3.0),
        (Collider::new(halves), 1.0 / 3.0),
        (Collider::new(shifted).with_position(Vec3::Y * -7.0), 1.0 / 3.0),
        (Collider::new(Shape::cylinder(0.5, 0.5)), 2.0 * (0.75 + 1.0) / 12.0),
        (Collider::new(mesh_of(&cube())?.into()), 5.0 / 9.0),
        (cube().with_inertia([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 0.05]]), 0.05),
    ];
    for (collider, inertia) in colliders {
        let (mut world, body) = rig.with(particle([-0.515, 0.3, 0.0])?.with_friction(0.0))?;
        world.set_gravity(Vec3::ZERO)?;
        world.set_vertex_velocity(body, 0, Vec3::X)?;
        let id = world.add_collider(collider.clone().with_mass(2.0))?;
        world.step(DT)?;
        let (impulse, what) = (1.0 / (1.5 + 0.09 / inertia), format!("{:?}", collider.shape()));
        let reaction = world.collider_reaction(id)?.expect("it was hit");
        assert_at(&what, reaction.impulse(), Vec3::X * impulse, 0.005 * impulse);
        assert_at(&what, reaction.angular_impulse(), Vec3::Z * -0.3 * impulse, 0.005 * impulse);
        assert_at(
            "the vertex",
            world.motions(body)[0],
            Vec3::X - Vec3::from(reaction.impulse()),
            1e-5,
        );
        assert_at(
            "its spin",
            world.collider(id)?.angular_velocity(),
            Vec3::Z * -0.3 * impulse / inertia,
            0.01,
        );
    }
    Ok(())
}

/// Each of the 25 vertices under it is a hundred times as heavy as the box.
fn light_collider_rests_on_heavy_vertices(rig: Rig) -> Outcome {
    let (mut world, body) =
        rig.with(framed(11, 0.1, 121.0)?.with_gravity_factor(0.0).with_velocity_iterations(2))?;
    let light = world.add_collider(cuboid([0.22, 0.05, 0.22], [0.01, 0.3, 0.0]).with_mass(0.01))?;
    world.run(120)?;
    let resting = world.collider(light)?;
    let beneath = world.points(body).into_iter().filter(|point| point.abs().max_element() < 0.21);
    assert_near(
        "height",
        resting.position()[1] - largest(beneath.map(|point| point.y)),
        0.05,
        0.001,
    );
    assert_below("speed", Vec3::from(resting.linear_velocity()).length(), 0.01);
    Ok(())
}

/// A 1 kg vertex at 1 m/s sticks to a 1 kg ball.
fn mass_scales(rig: Rig) -> Outcome {
    let pair = ContactPair::default();
    let unmoved = pair.with_collider_inv_mass_scale(0.0).with_collider_inv_inertia_scale(0.0);
    let cases = [
        (pair, 0.5),
        (pair.with_collider_inv_mass_scale(3.0), 0.75),
        (pair.with_body_inv_mass_scale(0.0), 1.0),
    ];
    for (pair, speed) in cases.into_iter().chain([(unmoved, 0.0)]) {
        let (mut world, body) = rig.with(particle(Vec3::X * -0.6)?)?;
        world.set_gravity(Vec3::ZERO)?;
        let ball = world.add_collider(sphere(0.5, Vec3::ZERO).with_mass(1.0))?;
        world.set_contact_pair(body, ball, pair)?;
        world.set_vertex_velocity(body, 0, Vec3::X)?;
        world.run(20)?;
        assert_near("the vertex", world.motions(body)[0].x, speed, 1e-3);
        assert_near("the ball", world.collider(ball)?.linear_velocity()[0], speed, 1e-3);
    }
    Ok(())
}

/// A 1 kg vertex pushes a 2 kg box that stands on supports of friction 0.5, so 9.81 N hold it.
fn supports_hold_until_friction_gives(rig: Rig) -> Outcome {
    for (force, acceleration) in [(8.0, 0.0), (20.0, (20.0 - G) / 3.0)] {
        let (mut world, body) = rig.with(particle([-0.5, -0.05, 0.0])?.with_gravity_factor(0.0))?;
        let feet = corners(Vec3::new(0.5, 0.1, 0.5)).filter(|corner| corner.y < 0.0);
        let feet =
            feet.map(|foot| Support::new(foot, Vec3::Y).with_friction(0.5).with_load(G / 2.0));
        let standing = cuboid([0.5, 0.1, 0.5], Vec3::ZERO).with_mass(2.0).with_supports(feet);
        let standing = world.add_collider(standing.with_acceleration(Vec3::ZERO, Vec3::ZERO))?;
        for _ in 0..12 {
            world.add_force(body, Vec3::X * force)?;
            world.step(DT)?;
        }
        let speed = acceleration * 0.2;
        assert_at(
            "its velocity",
            world.collider(standing)?.linear_velocity(),
            Vec3::X * speed,
            0.1 * speed + 1e-4,
        );
    }
    Ok(())
}

/// The box flies and spins away from its supports, and drags a 1 kg vertex along.
fn a_support_that_is_not_renewed_feeds_no_energy(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle([0.5, 0.0, 0.0])?.with_gravity_factor(0.0))?;
    let ground = Support::new([0.1, -0.1, 0.0], Vec3::Y).with_friction(0.5).with_load(20.0);
    let inertia = glam::Mat3::from_diagonal(Vec3::splat(0.2)).to_cols_array_2d();
    let flying = cuboid([0.1; 3], Vec3::ZERO)
        .with_mass(2.0)
        .with_inertia(inertia)
        .with_linear_velocity([1.0, 2.0, 0.0])
        .with_angular_velocity(Vec3::Z * 5.0)
        .with_acceleration(Vec3::ZERO, Vec3::ZERO);
    let flying = world.add_collider(flying.with_supports([ground]))?;
    world.add_attachment(pliant::Attachment::new(body, flying).with_points([0]))?;
    world.run(1)?;
    let totals = |world: &AnyWorld| {
        let (collider, vertex) = (world.collider(flying).unwrap(), world.motions(body)[0]);
        let [linear, spin] =
            [collider.linear_velocity(), collider.angular_velocity()].map(Vec3::from);
        let energy =
            linear.length_squared() + 0.1 * spin.length_squared() + vertex.length_squared() / 2.0;
        (linear * 2.0 + vertex, energy)
    };
    let (momentum, energy) = totals(&world);
    world.run(60)?;
    assert!(world.collider(flying)?.supports().is_empty());
    assert_at("the momentum", totals(&world).0, momentum, 0.01);
    assert_below("the energy", totals(&world).1, 1.01 * energy);
    Ok(())
}

fn layers_and_pairs(rig: Rig) -> Outcome {
    let (off, sensor) =
        (ContactPair::default().with_enabled(false), ContactPair::default().with_sensor(true));
    let shelf = || cuboid([1.0; 3], -Vec3::Y);
    let cases = [
        (shelf().with_layers(0b110).with_layer_mask(0b001), None, true),
        (shelf().with_layers(0b101), None, false),
        (shelf().with_layer_mask(0b110), None, false),
        (Collider::new(Shape::compound([shelf().with_layers(0b100)])), None, false),
        (Collider::new(Shape::compound([shelf().with_sensor(true)])), None, false),
        (shelf(), Some(off), false),
        (shelf(), Some(sensor), false),
    ];
    for (collider, pair, holds) in cases {
        let (mut world, body) =
            rig.with(particle(Vec3::ZERO)?.with_layers(0b001).with_layer_mask(0b010))?;
        let other = world.add_soft_body(particle(Vec3::ZERO)?)?;
        let id = world.add_collider(collider)?;
        pair.map_or(Ok(()), |pair| world.set_contact_pair(body, id, pair))?;
        world.run(20)?;
        assert_eq!(world.points(body)[0].y > -1e-4, holds, "{:?}, {pair:?}", world.collider(id)?);
        assert!(pair.is_none() || world.points(other)[0].y > -1e-4, "a pair is for one body");
    }
    Ok(())
}
