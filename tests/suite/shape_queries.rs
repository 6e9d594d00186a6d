//! Colliders' shapes, as they overlap soft bodies or are cast at them.

use glam::{Quat, Vec3};
use pliant::Vertex;
use pliant::{Collider, Hit};
use pliant::{Ray, Shape, SoftBodyCreationSettings};

use crate::queries::{all, assert_hit, body, rope, scattered, sheet, triangles};
use crate::rig::{Outcome, Rig, assert_at, assert_near, cases};

cases![
    shapes_overlap_up_to_their_exact_outline,
    shapes_land_on_a_floor_and_sink_into_it,
    a_cast_box_meets_edges_and_slides_past_them,
    depths_and_casts_agree_with_a_search_of_directions,
    shapes_are_pushed_off_ropes_and_faces_without_area,
    compounds_and_meshes_give_their_first_or_deepest_part
];

fn shapes_overlap_up_to_their_exact_outline(rig: Rig) -> Outcome {
    // The faces are far larger than the shapes, so no vertex is near.
    let (world, floor) = rig.with(body(|floor| floor.append_grid(3, 3, 10.0))?)?;
    let tips = [Vec3::X * 0.3, Vec3::Y * 0.2, Vec3::Z * 0.4, Vec3::splat(-0.1)];
    for index in 0..20 {
        let rotation = Quat::from_scaled_axis(scattered(index) * index.min(3) as f32);
        let down = rotation.inverse() * -Vec3::Y;
        let lowest_tip = tips.map(|tip| tip.dot(down)).into_iter().fold(f32::MIN, f32::max);
        let child = Collider::new(Shape::sphere(0.1)).with_position([0.3, 0.0, 0.0]);
        let depths = [
            (Shape::sphere(0.2), 0.2),
            (Shape::cuboid([0.1, 0.2, 0.3]), down.abs().dot(Vec3::new(0.1, 0.2, 0.3))),
            (Shape::capsule(0.3, 0.1), 0.3 * down.y.abs() + 0.1),
            (Shape::tapered_capsule(0.3, 0.1, 0.2), (0.1 + 0.3 * down.y).max(0.2 - 0.3 * down.y)),
            (Shape::cylinder(0.3, 0.2), 0.3 * down.y.abs() + 0.2 * down.x.hypot(down.z)),
            (Shape::convex_hull(tips), lowest_tip),
            (Shape::triangle_mesh(tips, [[0, 1, 2], [1, 2, 3]]), lowest_tip),
            (Shape::compound([child]), 0.3 * down.x + 0.1),
            (Shape::plane(down), 0.0),
        ];
        for (shape, depth) in depths {
            let shape = Collider::new(shape).with_rotation(rotation).with_scale([2.0; 3]);
            for (gap, expected) in [(-1e-4, vec![floor]), (1e-4, vec![])] {
                let shape = shape.clone().with_position([3.0, 2.0 * depth + gap, 4.0]);
                assert_eq!(world.overlap_shape(&shape, all())?, expected, "{shape:?}");
            }
        }
    }
    Ok(())
}

/// How far a convex shape reaches in a unit direction.
type Reach = fn(Vec3) -> f32;

const TIPS: [Vec3; 5] = [
    Vec3::new(0.3, 0.0, 0.0),
    Vec3::new(0.0, 0.2, 0.0),
    Vec3::new(0.0, 0.0, 0.4),
    Vec3::new(-0.3, 0.1, 0.1),
    Vec3::splat(-0.2),
];

fn reach_of(points: &[Vec3], way: Vec3) -> f32 {
    points.iter().map(|point| point.dot(way)).fold(f32::MIN, f32::max)
}

fn convex_shapes() -> [(Shape, Reach); 6] {
    [
        (Shape::sphere(0.2), |_| 0.2),
        (Shape::cuboid([0.1, 0.2, 0.3]), |way| way.abs().dot(Vec3::new(0.1, 0.2, 0.3))),
        (Shape::capsule(0.3, 0.1), |way| 0.3 * way.y.abs() + 0.1),
        (Shape::tapered_capsule(0.3, 0.1, 0.2), |way| (0.1 + 0.3 * way.y).max(0.2 - 0.3 * way.y)),
        (Shape::cylinder(0.3, 0.2), |way| 0.3 * way.y.abs() + 0.2 * way.x.hypot(way.z)),
        (Shape::convex_hull(TIPS), |way| reach_of(&TIPS, way)),
    ]
}

/// The least value over all unit directions, by refining the best of many. It never errs low.
fn least_over_directions(value: impl Fn(Vec3) -> f32) -> f32 {
    let mut ways: Vec<_> =
        (0..500).map(|i| scattered(i).normalize()).map(|w| (value(w), w)).collect();
    ways.sort_by(|a, b| a.0.total_cmp(&b.0));
    let refine = |&start: &(f32, Vec3)| {
        (0..600).fold(start, |best, i| {
            let way = (best.1 + scattered(i) * 0.3 * 0.985f32.powi(i as i32)).normalize();
            if value(way) < best.0 { (value(way), way) } else { best }
        })
    };
    ways[..4].iter().map(|way| refine(way).0).fold(f32::MAX, f32::min)
}

fn lone_face(corners: [Vec3; 3]) -> Outcome<SoftBodyCreationSettings> {
    body(|face| {
        let vertices = corners.map(|corner| face.add_vertex(Vertex::new(corner)));
        Ok(face.add_face(vertices))
    })
}

fn shapes_land_on_a_floor_and_sink_into_it(rig: Rig) -> Outcome {
    let (world, _) = rig.with(body(|floor| floor.append_grid(3, 3, 10.0))?)?;
    let slant = Vec3::new(3.0, -4.0, 0.0);
    for index in 0..20 {
        let rotation = Quat::from_scaled_axis(scattered(index) * index.min(3) as f32);
        let down = rotation.inverse() * -Vec3::Y;
        for (shape, reach) in convex_shapes() {
            let shape = Collider::new(shape).with_rotation(rotation).with_scale([2.0; 3]);
            let at = |height| shape.clone().with_position([2.0, 2.0 * reach(down) + height, 6.0]);
            let hit = world.cast_shape(&at(2.0), slant, 2.51, all())?.unwrap();
            assert_hit(Some(hit), 2.5, Vec3::from(hit.point()).with_y(0.0).into(), [0., 1., 0.]);
            assert_eq!(hit.depth(), 0.0);
            assert_eq!(world.cast_shape(&at(2.0), slant, 2.49, all())?, None);
            for away in [Vec3::Y, Vec3::X] {
                assert_eq!(world.cast_shape(&at(1e-4), away, None, all())?, None);
            }
            assert_eq!(world.collide_shape(&at(1e-4), all())?, []);

            let hits = world.collide_shape(&at(-0.15), all())?;
            assert_near("depth", hits[0].depth(), 0.15, 1e-5);
            assert_at("normal", hits[0].normal(), Vec3::Y, 1e-5);
            assert_eq!(world.cast_shape(&at(-0.15), Vec3::Y, 0.0, all())?, Some(hits[0]));
        }
    }
    Ok(())
}

fn a_cast_box_meets_edges_and_slides_past_them(rig: Rig) -> Outcome {
    let (world, _) = rig.with(sheet()?)?;
    let cube = |at: [f32; 3]| Collider::new(Shape::cuboid([0.125; 3])).with_position(at);
    let diamond = cube([2.0, 0.0, 0.1]).with_rotation(Quat::from_rotation_y(45f32.to_radians()));
    let hit = world.cast_shape(&diamond, -Vec3::X, None, all())?;
    assert_hit(hit, 1.5 - 0.125 * 2f32.sqrt(), [0.5, 0.0, 0.1], [1.0, 0.0, 0.0]);
    assert_eq!(world.cast_shape(&cube([2.0, 0.0, 0.626]), -Vec3::X, None, all())?, None);
    // Its sides are in line with the sheet's edges.
    for height in [1.0, 1e5] {
        let hit = world.cast_shape(&cube([0.125, height, 0.125]), -Vec3::Y, None, all())?.unwrap();
        assert_near("distance", hit.distance(), height - 0.125, 1e-5);
        assert_at("normal", hit.normal(), Vec3::Y, 1e-5);
    }

    // Each face round a vertex has a hit, although all are at that vertex.
    let ball = Collider::new(Shape::sphere(0.1)).with_position([0.0, 0.06, 0.0]);
    let (hits, faces) =
        (world.collide_shape(&ball, all())?, triangles(&world, hit.unwrap().body())?);
    assert_eq!(hits.len(), faces.iter().filter(|face| face.contains(&Vec3::ZERO)).count());
    for hit in
        hits.into_iter().chain(world.cast_sphere(Ray::new(ball.position(), Vec3::X), 0.1, all())?)
    {
        assert_near(
            "depth",
            assert_hit(Some(hit), 0.0, [0.0; 3], [0., 1., 0.]).depth(),
            0.04,
            1e-6,
        );
    }
    Ok(())
}

fn depths_and_casts_agree_with_a_search_of_directions(rig: Rig) -> Outcome {
    let (mut overlaps, mut landings) = (0, 0);
    for index in 0..60 {
        let size = [0.1, 0.5, 2.0][index as usize % 3];
        let corners = [1, 2, 3].map(|i| scattered(index * index * i + 7 * i * i) * size);
        let (world, _) = rig.with(lone_face(corners)?)?;
        let rotation = Quat::from_scaled_axis(scattered(index + 100) * 3.0);
        let start = corners.iter().sum::<Vec3>() / 3.0 + scattered(index + 200) * 0.2;
        for (shape, reach) in convex_shapes() {
            let at = |at| Collider::new(shape.clone()).with_rotation(rotation).with_position(at);
            // How far the shape must go along `way` to be past a set. Below 0, there is a gap.
            let past = |set: &[Vec3], at: Vec3, way: Vec3| {
                reach_of(set, way) - at.dot(way) + reach(rotation.inverse() * -way)
            };
            let depth_of = |set: &[Vec3], at| least_over_directions(|way| past(set, at, way));
            // Its plane touches both, at its point, and no other way out is shorter.
            let check = |hit: Hit, at: Vec3| {
                let (normal, point) = (Vec3::from(hit.normal()), Vec3::from(hit.point()));
                assert_near("the way out", past(&corners, at, normal), hit.depth(), 1e-5);
                assert!(hit.depth() <= depth_of(&corners, at) + 1e-5, "{shape:?} {index}");
                assert!(
                    depth_of(&[point], at + normal * hit.depth()) >= -1e-4,
                    "{shape:?} {index}"
                );
            };
            match world.collide_shape(&at(start), all())?[..] {
                [hit] => {
                    check(hit, start);
                    overlaps += 1;
                }
                _ => assert!(depth_of(&corners, start) < 1e-3, "{shape:?} {index}"),
            }
            let direction = scattered(index + 300).normalize();
            let from = start + scattered(index + 400) * 0.3 - direction * 5.0;
            if let Some(hit) = world.cast_shape(&at(from), direction, None, all())? {
                assert!(direction.dot(hit.normal().into()) < 0.0);
                check(hit, from + direction * hit.distance());
                landings += 1;
            } else {
                let swept = [corners, corners.map(|corner| corner - direction * 10.0)];
                assert!(depth_of(swept.as_flattened(), from) < 1e-2, "{shape:?} {index}");
            }
        }
    }
    assert!(overlaps > 200 && landings > 200, "only {overlaps} and {landings} were compared");
    Ok(())
}

fn shapes_are_pushed_off_ropes_and_faces_without_area(rig: Rig) -> Outcome {
    let (mut world, flat) = rig.with(lone_face([-Vec3::X, Vec3::X, Vec3::Z])?)?;
    world.set_vertex_position(flat, 2, [0.3, 0.0, 0.0])?;
    let (roped, _) = rig.with(rope()?.with_vertex_radius(0.05))?;
    let along = Quat::from_rotation_z(90f32.to_radians());
    for (world, thickness) in [(&world, 0.0), (&roped, 0.05)] {
        for shape in [
            Shape::sphere(0.2),
            Shape::capsule(0.1, 0.2),
            Shape::cylinder(0.3, 0.2),
            Shape::cuboid([0.2, 0.3, 0.25]),
        ] {
            let at =
                |y| Collider::new(shape.clone()).with_rotation(along).with_position([0.25, y, 0.0]);
            // On the axis, every way across is as short.
            for height in [0.0, 1e-5, 1e-3, 0.1] {
                let hit = world.collide_shape(&at(height), all())?[0];
                assert_near("depth", hit.depth(), 0.2 + thickness - height, 1e-5);
                assert_near("along the line", hit.normal()[0], 0.0, 1e-5);
            }
            let hit = world.cast_shape(&at(1.0), -Vec3::Y, None, all())?.unwrap();
            assert_hit(Some(hit), 0.8 - thickness, [hit.point()[0], thickness, 0.0], [0., 1., 0.]);
        }
    }

    (0..3).try_for_each(|vertex| world.set_vertex_position(flat, vertex, [0.0; 3]))?;
    for (shape, reach) in convex_shapes() {
        for at in [Vec3::ZERO, Vec3::Y * 0.05] {
            let hit =
                world.collide_shape(&Collider::new(shape.clone()).with_position(at), all())?[0];
            let way_out = |way: Vec3| reach(-way) - at.dot(way);
            assert_near("the way out", way_out(hit.normal().into()), hit.depth(), 1e-5);
            assert!(hit.depth() <= least_over_directions(way_out) + 1e-5, "{shape:?}");
        }
    }
    Ok(())
}

fn compounds_and_meshes_give_their_first_or_deepest_part(rig: Rig) -> Outcome {
    let (world, _) =
        rig.with(lone_face([Vec3::X * -5.0, Vec3::Z * 5.0, Vec3::new(5., 0., -5.)])?)?;
    let ball = |at: [f32; 3]| Collider::new(Shape::sphere(0.1)).with_position(at);
    let tips = [[0.0, -0.15, 0.0], [0.5, 0.3, 0.0], [0.0, 0.3, 0.5], [0.3, -0.2, 0.4]];
    for shape in [
        Shape::compound([ball([0.0, -0.05, 0.0]), ball([0.3, -0.1, 0.4])]),
        Shape::triangle_mesh(tips, [[0, 1, 2], [1, 2, 3]]),
    ] {
        let at = |y| Collider::new(shape.clone()).with_position([0.0, y, 0.0]);
        let hit = world.cast_shape(&at(1.0), -Vec3::Y, None, all())?;
        assert_hit(hit, 0.8, [0.3, 0.0, 0.4], [0.0, 1.0, 0.0]);
        let hits = world.collide_shape(&at(0.12), all())?;
        assert_eq!(hits.len(), 1);
        let hit = assert_hit(Some(hits[0]), 0.0, [0.3, 0.0, 0.4], [0.0, 1.0, 0.0]);
        assert_near("depth", hit.depth(), 0.08, 1e-5);
    }
    let wall = |x| Collider::new(Shape::plane(Vec3::X)).with_position([x, 0.0, 0.0]);
    let hit = world.cast_shape(&wall(-8.0), [3.0, 4.0, 0.0], None, all())?;
    assert_hit(hit, 5.0, [-5.0, 0.0, 0.0], [-1.0, 0.0, 0.0]);
    assert_eq!(world.cast_shape(&wall(-8.0), Vec3::Y, None, all())?, None);
    let hit = world.collide_shape(&wall(-3.0), all())?.pop();
    assert_near("depth", assert_hit(hit, 0.0, [-5., 0., 0.], [-1., 0., 0.]).depth(), 2.0, 1e-5);
    Ok(())
}
