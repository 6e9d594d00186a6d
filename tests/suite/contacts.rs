//! Vertices rest on, slide along and bounce off static colliders.

use glam::{Quat, Vec3};
use pliant::{Collider, Shape, Vertex, VertexAttributes};

use crate::rig::*;
use crate::shapes::*;

cases![
    shapes_push_out_to_their_nearest_point,
    sliding_follows_coulomb,
    restitution,
    nearest_collider_wins,
    fast_vertex_hits_a_thin_slab,
    pins_ignore_colliders,
    removed_collider_lets_go,
    cloth_rests_far_from_the_origin,
    each_body_finds_its_own_collider,
];

fn shapes_push_out_to_their_nearest_point(rig: Rig) -> Outcome {
    const RADIUS: f32 = 0.02;
    let (cuboid, capsule) = (Shape::cuboid([1.0, 2.0, 3.0]), Shape::capsule(1.0, 0.5));
    // In the shape's frame: a point on it, and the normal there.
    let surfaces = [
        (Shape::plane([0.0, 0.0, 5.0]), [3.0, -4.0, 0.0], [0.0, 0.0, 1.0]),
        (Shape::sphere(2.0), [1.2, -1.6, 0.0], [0.6, -0.8, 0.0]),
        (cuboid.clone(), [-1.0, 0.5, 0.5], [-1.0, 0.0, 0.0]),
        (cuboid.clone(), [0.5, 2.0, -2.0], [0.0, 1.0, 0.0]),
        (cuboid.clone(), [0.5, 1.0, -3.0], [0.0, 0.0, -1.0]),
        (capsule.clone(), [0.3, 0.7, -0.4], [0.6, 0.0, -0.8]),
        (capsule, [0.3, -1.4, 0.0], [0.6, -0.8, 0.0]),
    ];
    let rims = [(cuboid, [1.0, -2.0, 1.0], [0.6, -0.8, 0.0])];
    let (turn, shift) =
        (Quat::from_axis_angle(Vec3::ONE.normalize(), 1.0), Vec3::new(3.0, -2.0, 1.0));
    let starts =
        surfaces.map(|surface| (surface, -0.1)).into_iter().chain(rims.map(|rim| (rim, 0.01)));
    for ((shape, point, normal), height) in starts {
        let above = |height: f32| shift + turn * (Vec3::from(point) + Vec3::from(normal) * height);
        let particle = particle(above(height))?.with_gravity_factor(0.0);
        let (mut world, body) = rig.with(particle.with_vertex_radius(RADIUS))?;
        world
            .add_collider(Collider::new(shape.clone()).with_rotation(turn).with_position(shift))?;
        world.run(3)?;
        assert_at(&format!("{shape:?}"), world.points(body)[0], above(RADIUS), 1e-4);
        assert_at("its velocity", world.motions(body)[0], Vec3::ZERO, 1e-3);
    }
    Ok(())
}

/// The friction of the contact is the geometric mean of 0.9 and 0.1.
fn sliding_follows_coulomb(rig: Rig) -> Outcome {
    let (sin, cos) = 30.0f32.to_radians().sin_cos();
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?.with_friction(0.9))?;
    world.add_collider(Collider::new(Shape::plane([sin, cos, 0.0])).with_friction(0.1))?;
    world.run(60)?;
    let speed = G * (sin - 0.3 * cos);
    assert_at("after 1 s", world.motions(body)[0], Vec3::new(cos, -sin, 0.0) * speed, 0.01 * speed);
    Ok(())
}

/// A bounce reaches the square of the larger restitution times the drop.
fn restitution(rig: Rig) -> Outcome {
    for (of_body, of_floor, height) in [(0.8, 0.1, 0.64), (0.1, 0.5, 0.25), (0.0, 0.0, 0.0)] {
        let (mut world, body) = rig.with(particle(Vec3::Y)?.with_restitution(of_body))?;
        world.add_collider(floor().with_restitution(of_floor))?;
        world.run(28)?;
        let heights = (0..40).map(|_| world.step(DT).map(|()| world.points(body)[0].y));
        assert_near("bounce", largest(heights.collect::<Outcome<Vec<_>>>()?), height, 0.015);
    }
    Ok(())
}

fn nearest_collider_wins(rig: Rig) -> Outcome {
    let dust = dust([-2.0, 0.0, 2.0].map(|x| Vertex::new([x, 2.0, 0.0])));
    let (mut world, body) = rig.with(undamped(dust)?)?;
    world.add_collider(Collider::new(Shape::cuboid([0.5; 3])).with_position([-2.0, 0.0, 0.0]))?;
    world.add_collider(floor())?;
    world.add_collider(Collider::new(Shape::sphere(1.0)).with_position([2.0, 0.0, 0.0]))?;
    world.run(60)?;
    for (point, height) in world.points(body).iter().zip([0.5, 0.0, 1.0]) {
        assert_near("resting height", point.y, height, 1e-4);
    }
    Ok(())
}

/// It travels 5 m in a step, whichever way it got its speed.
fn fast_vertex_hits_a_thin_slab(rig: Rig) -> Outcome {
    let down = Vec3::Y * -300.0;
    for way in 0..4 {
        let (mut world, body) = rig.with(particle(Vec3::Y * 2.0)?)?;
        world.add_collider(Collider::new(Shape::cuboid([1.0, 0.01, 1.0])))?;
        world.step(DT)?;
        match way {
            0 => world.set_vertex_velocity(body, 0, down)?,
            1 => world.add_impulse(body, down)?,
            2 => world.add_force(body, down / DT)?,
            _ => world.add_vertex_force(body, 0, down / DT)?,
        }
        world.run(2)?;
        assert_near("height", world.points(body)[0].y, 0.01, 1e-4);
    }
    Ok(())
}

fn pins_ignore_colliders(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(undamped(pin_and_weight(Vec3::Y * 0.5))?)?;
    world.add_collider(Collider::new(Shape::sphere(1.0)))?;
    world.run(5)?;
    assert_at("the pin", world.points(body)[0], Vec3::ZERO, 1e-6);
    assert_at("the free vertex", world.points(body)[1], Vec3::Y, 1e-5);
    Ok(())
}

fn removed_collider_lets_go(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::Y)?)?;
    let shelf = world.add_collider(floor().with_position(Vec3::Y))?;
    world.add_collider(floor())?;
    assert_eq!(world.collider_position(shelf)?, [0.0, 1.0, 0.0]);
    world.run(30)?;
    assert_near("on the shelf", world.points(body)[0].y, 1.0, 1e-5);
    world.remove_collider(shelf)?;
    world.run(60)?;
    assert_near("on the floor", world.points(body)[0].y, 0.0, 1e-5);
    Ok(())
}

/// At 10 km an f32 resolves 1 mm.
fn cloth_rests_far_from_the_origin(rig: Rig) -> Outcome {
    let cloth = undamped(sheet(41, 0.05, VertexAttributes::default())?)?.with_vertex_radius(0.01);
    let (mut world, body) = rig.with(cloth.with_position([1e4, 0.5, -1e4]))?;
    world.add_collider(floor())?;
    world.run(60)?;
    let bounds = world.bounds(body)?;
    assert_at("its size", bounds.size(), [2.0, 0.0, 2.0], 1e-4);
    assert_at("its centre", bounds.centre(), [1e4, 0.01, -1e4], 1e-4);
    Ok(())
}

fn each_body_finds_its_own_collider(rig: Rig) -> Outcome {
    let mut world = rig.world();
    let mut bodies = Vec::new();
    for i in 0..200 {
        let top = Vec3::new((i % 15) as f32, (i % 7) as f32 * 0.3, (i / 15) as f32);
        world.add_collider(
            Collider::new(Shape::cuboid([0.2; 3])).with_position(top - Vec3::Y * 0.2),
        )?;
        bodies.push((world.add_soft_body(particle(top.with_y(3.0))?)?, top));
    }
    world.run(60)?;
    for (body, top) in bodies {
        assert_at("on its box", world.points(body)[0], top, 1e-4);
    }
    Ok(())
}
