//! Casts, closest points and overlaps agree with geometry, or with a search of every face, wherever
//! a body is and whatever has just happened to it.

use glam::{Quat, Vec3};
use pliant::{Attachment, AttachmentTarget, BendType, Collider, CpuBackend, Error, Hit};
use pliant::{QueryFilter, Ray, Shape, SoftBodyBuilder, SoftBodyCreationSettings, SoftBodyId};
use pliant::{SoftBodySharedSettings, Vertex, VertexAttributes, Volume, World};

use crate::rig::{AnyWorld, DT, Outcome, Probe, Rig, assert_at, assert_near, assert_says, cases};

cases![
    a_ray_gives_the_face_weights_and_normal,
    one_sided_casts_pass_through_backs,
    no_ray_slips_through_an_edge_or_counts_it_twice,
    a_sphere_meets_faces_edges_and_corners,
    a_crumpled_body_agrees_with_a_search_of_all_faces,
    ropes_are_as_thick_as_their_vertex_radius,
    bodies_without_faces_are_found,
    closed_bodies_have_an_inside,
    queries_follow_steps_edits_and_copies,
    queries_are_precise_far_from_the_origin,
    filters_choose_the_bodies,
    many_queries_among_many_bodies_follow_every_change,
    a_hit_can_be_attached,
    threads_can_query_at_once,
    bad_queries_are_refused,
];

pub fn all() -> QueryFilter {
    QueryFilter::default()
}

fn down(x: f32, z: f32) -> Ray {
    Ray::new([x, 2.0, z], [0.0, -3.0, 0.0])
}

pub fn body<T>(
    build: impl FnOnce(&mut SoftBodyBuilder) -> Outcome<T>,
) -> Outcome<SoftBodyCreationSettings> {
    let mut builder = SoftBodySharedSettings::builder();
    build(&mut builder)?;
    Ok(SoftBodyCreationSettings::new(&builder.optimize()?))
}

/// A square of 1 m about the origin, which faces up.
pub fn sheet() -> Outcome<SoftBodyCreationSettings> {
    body(|sheet| {
        sheet.append_grid(5, 5, 0.25)?;
        sheet.create_constraints(&[VertexAttributes::default()], BendType::None)
    })
}

fn ball() -> Outcome<SoftBodyCreationSettings> {
    body(|ball| ball.append_icosphere(1.0, 2))
}

/// From -1 to 1 along x.
pub fn rope() -> Outcome<SoftBodyCreationSettings> {
    body(|rope| rope.append_line([-1.0, 0.0, 0.0], [1.0, 0.0, 0.0], 4, 0.0))
}

/// Points that fill the cube from -1 to 1 evenly.
pub fn scattered(index: u32) -> Vec3 {
    let steps = [0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9];
    steps.map(|step| (f64::from(index + 1) * step).fract() as f32 * 2.0 - 1.0).into()
}

pub fn triangles(world: &AnyWorld, body: SoftBodyId) -> Outcome<Vec<[Vec3; 3]>> {
    let (points, faces) = (world.points(body), world.shared_settings(body)?.faces());
    Ok(faces.iter().map(|face| face.map(|vertex| points[vertex as usize])).collect())
}

fn distance_to_triangle([a, b, c]: [Vec3; 3], point: Vec3) -> f32 {
    let (normal, sides) = ((b - a).cross(c - a).normalize(), [(a, b - a), (b, c - b), (c, a - c)]);
    if sides.iter().all(|&(from, side)| side.cross(point - from).dot(normal) >= 0.0) {
        return (point - a).dot(normal).abs();
    }
    let to_side = |(from, side): (Vec3, Vec3)| {
        point.distance(from + side * ((point - from).dot(side) / side.dot(side)).clamp(0.0, 1.0))
    };
    sides.map(to_side).into_iter().fold(f32::MAX, f32::min)
}

#[track_caller]
pub fn assert_hit(hit: Option<Hit>, distance: f32, point: [f32; 3], normal: [f32; 3]) -> Hit {
    let hit = hit.expect("there is a hit");
    assert_near("distance", hit.distance(), distance, 1e-5);
    assert_at("point", hit.point(), point, 1e-5);
    assert_at("normal", hit.normal(), normal, 1e-5);
    hit
}

fn a_ray_gives_the_face_weights_and_normal(rig: Rig) -> Outcome {
    let (world, sheet) = rig.with(sheet()?)?;
    let ray = Ray::new([-1.4, 2.0, 0.3], [3.0, -4.0, 0.0]);
    let hit = assert_hit(world.cast_ray(ray, all())?, 2.5, [0.1, 0.0, 0.3], [0.0, 1.0, 0.0]);
    let face = hit.face().unwrap() as usize;
    assert_eq!((hit.body(), hit.vertices()), (sheet, world.shared_settings(sheet)?.faces()[face]));
    let corners = triangles(&world, sheet)?[face];
    let blend: Vec3 = (0..3).map(|i| corners[i] * hit.weights()[i]).sum();
    assert_at("the weighted corners", blend, hit.point(), 1e-6);

    assert_eq!(world.cast_ray(ray.with_max_distance(2.51), all())?, Some(hit));
    assert_eq!(world.cast_ray(ray.with_max_distance(2.49), all())?, None);
    assert_eq!(world.cast_ray(Ray::new(ray.origin(), [-3.0, 4.0, 0.0]), all())?, None);
    assert_eq!(world.cast_ray(down(0.501, 0.0), all())?, None);
    assert_hit(world.cast_ray(down(0.5, -0.5), all())?, 2.0, [0.5, 0.0, -0.5], [0.0, 1.0, 0.0]);
    Ok(())
}

fn one_sided_casts_pass_through_backs(rig: Rig) -> Outcome {
    let (world, _) = rig.with(sheet()?)?;
    let up = Ray::new([0.1, -1.0, 0.2], Vec3::Y);
    let hit = assert_hit(world.cast_ray(up, all())?, 1.0, [0.1, 0.0, 0.2], [0.0, -1.0, 0.0]);
    assert_eq!(hit.face_normal(), Some([0.0, 1.0, 0.0]));
    for radius in [0.0, 0.1] {
        assert!(world.cast_sphere(up, radius, all())?.is_some());
        assert!(world.cast_sphere(up.with_two_sided(false), radius, all())?.is_none());
        assert!(world.cast_sphere(down(0.1, 0.2).with_two_sided(false), radius, all())?.is_some());
    }
    Ok(())
}

fn no_ray_slips_through_an_edge_or_counts_it_twice(rig: Rig) -> Outcome {
    for rotation in [Quat::IDENTITY, Quat::from_scaled_axis(Vec3::new(0.3, 0.7, -0.2))] {
        let (world, ball) = rig.with(ball()?.with_rotation(rotation))?;
        for [a, b, _] in triangles(&world, ball)? {
            for target in [a, a.midpoint(b), a.lerp(b, 0.3)] {
                let out = world.cast_ray_all(Ray::new(Vec3::ZERO, target), all())?;
                assert_eq!(out.len(), 1, "from the centre through {target}");
                assert_at("the way out", out[0].point(), target, 1e-5);
                let through = world.cast_ray_all(Ray::new(target * 4.0, -target), all())?;
                assert_eq!(through.len(), 2, "from outside through {target}");
            }
        }
    }
    Ok(())
}

fn a_sphere_meets_faces_edges_and_corners(rig: Rig) -> Outcome {
    let (world, _) = rig.with(sheet()?)?;
    let cast = |ray| world.cast_sphere(ray, 0.5, all());
    assert_hit(cast(down(0.1, 0.2))?, 1.5, [0.1, 0.0, 0.2], [0.0, 1.0, 0.0]);
    assert_hit(cast(down(0.8, 0.1))?, 1.6, [0.5, 0.0, 0.1], [0.6, 0.8, 0.0]);
    assert_hit(cast(down(0.68, 0.74))?, 1.6, [0.5, 0.0, 0.5], [0.36, 0.8, 0.48]);
    assert_hit(cast(Ray::new([2.0, 0.0, 0.1], -Vec3::X))?, 1.0, [0.5, 0.0, 0.1], [1.0, 0.0, 0.0]);
    assert_eq!(cast(down(1.01, 0.0))?, None);
    assert_eq!(cast(Ray::new([0.1, 0.3, 0.2], Vec3::Y))?.map(|hit| hit.distance()), Some(0.0));
    assert_eq!(cast(Ray::new([0.1, 0.51, 0.2], Vec3::Y))?, None);

    // A wide sphere comes to touch every face, and first the one below its centre.
    let hits = world.cast_sphere_all(down(0.1, 0.2), 1.0, all())?;
    assert!(hits.len() > 16 && hits.is_sorted_by_key(Hit::distance));
    assert_hit(Some(hits[0]), 1.0, [0.1, 0.0, 0.2], [0.0, 1.0, 0.0]);
    Ok(())
}

fn a_crumpled_body_agrees_with_a_search_of_all_faces(rig: Rig) -> Outcome {
    let (mut world, ball) = rig.with(ball()?)?;
    assert!(world.cast_ray(down(0.0, 0.0), all())?.is_some());
    for vertex in 0..world.points(ball).len() as u32 {
        world.set_vertex_velocity(ball, vertex, scattered(vertex) * 10.0)?;
    }
    world.run(2)?;
    let faces = triangles(&world, ball)?;
    let gap = |at| faces.iter().map(|&f| distance_to_triangle(f, at)).fold(f32::MAX, f32::min);
    let mut hit_count = 0;
    for index in 0..200 {
        let origin = scattered(index) * 2.0;
        let direction = (scattered(index * index + 500) - origin).normalize();
        let ray = Ray::new(origin, direction);
        let crossing = |(face, &[a, b, c]): (u32, &[Vec3; 3])| {
            let normal = (b - a).cross(c - a);
            let distance = (a - origin).dot(normal) / direction.dot(normal);
            let is_on = distance_to_triangle([a, b, c], origin + direction * distance) < 2e-6;
            (distance >= 0.0 && is_on).then_some((distance, Some(face)))
        };
        let mut expected: Vec<_> = (0..).zip(&faces).filter_map(crossing).collect();
        expected.sort_by(|a, b| a.0.total_cmp(&b.0));
        let hits = world.cast_ray_all(ray, all())?;
        assert!(hits.iter().map(Hit::face).eq(expected.iter().map(|hit| hit.1)), "{ray:?}");
        assert_eq!(world.cast_ray(ray, all())?, hits.first().copied());
        hit_count += hits.len();

        let closest = world.closest_point(origin, None, all())?.unwrap();
        assert_near("closest", closest.distance(), gap(origin), 1e-5);
        let back = Vec3::from(closest.point()) + Vec3::from(closest.normal()) * closest.distance();
        assert_at("along the normal", back, origin, 1e-5);

        // A sphere can always move by its gap, so such moves never pass its first touch.
        let (radius, mut free) = (0.15, 0.0);
        (0..40).for_each(|_| free += (gap(origin + direction * free) - radius).clamp(0.0, 1.0));
        match world.cast_sphere(ray, radius, all())?.map(|hit| hit.distance()) {
            Some(0.0) => assert!(gap(origin) <= radius),
            Some(distance) => {
                assert_near("the gap", gap(origin + direction * distance), radius, 1e-5);
                assert_near("the first touch", distance, free, 0.02);
            }
            None => assert!(free > 5.0, "{ray:?} is stopped at {free}"),
        }

        // A capsule of no height takes the path of every convex shape.
        for (margin, expected) in [(-1e-4, vec![]), (1e-4, vec![ball])] {
            let round = Collider::new(Shape::capsule(0.0, (gap(origin) + margin).max(1e-6)));
            let is_inside = !world.overlap_sphere(origin, 0.0, all())?.is_empty();
            let found = world.overlap_shape(&round.with_position(origin), all())?;
            assert_eq!(found, if is_inside { vec![ball] } else { expected });
        }
    }
    assert!(hit_count > 200, "only {hit_count} hits were compared");
    Ok(())
}

fn ropes_are_as_thick_as_their_vertex_radius(rig: Rig) -> Outcome {
    let (mut world, rope) = rig.with(rope()?)?;
    assert_eq!(world.cast_ray(down(0.1, 0.0), all())?, None);
    assert_hit(world.cast_sphere(down(0.1, 0.3), 0.5, all())?, 1.6, [0.1, 0., 0.], [0., 0.8, 0.6]);

    world.set_vertex_radius(rope, 0.05)?;
    let hit = world.cast_ray(down(0.1, 0.03), all())?;
    let hit = assert_hit(hit, 1.96, [0.1, 0.04, 0.03], [0.0, 0.8, 0.6]);
    assert_eq!((hit.face(), hit.face_normal(), hit.vertices()), (None, None, [2, 3, 3]));
    assert_at("weights", hit.weights(), [0.8, 0.2, 0.0], 1e-6);
    let end_on = world.cast_ray(Ray::new([3.0, 0.0, 0.0], -Vec3::X), all())?;
    assert_hit(end_on, 1.95, [1.05, 0.0, 0.0], [1.0, 0.0, 0.0]);
    let closest = |point: [f32; 3]| world.closest_point(point, 0.5, all());
    assert_hit(closest([0.2, 0.3, 0.0])?, 0.25, [0.2, 0.05, 0.0], [0.0, 1.0, 0.0]);
    assert_hit(closest([0.01, 0.02, 0.0])?, 0.0, [0.01, 0.05, 0.0], [0.0, 1.0, 0.0]);
    assert_eq!(closest([0.2, 0.56, 0.0])?, None);
    for (height, expected) in [(0.149, vec![rope]), (0.151, vec![])] {
        let cube = Collider::new(Shape::cuboid([0.1; 3])).with_position([0.2, height, 0.0]);
        assert_eq!(world.overlap_shape(&cube, all())?, expected);
        assert_eq!(world.overlap_sphere(cube.position(), 0.1, all())?, expected);
    }
    Ok(())
}

fn bodies_without_faces_are_found(rig: Rig) -> Outcome {
    let (world, solid) = rig.with(body(|solid| {
        for point in [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::Y, -Vec3::Y] {
            solid.add_vertex(Vertex::new(point));
        }
        Ok([3, 4].map(|tip| solid.add_volume_constraint(Volume::new([0, 1, 2, tip]))))
    })?)?;
    let hits = world.cast_ray_all(down(0.25, 0.25), all())?;
    let found: Vec<_> = hits.iter().map(|hit| (hit.distance(), hit.face())).collect();
    assert_eq!(found, [(1.5, None), (2.5, None)], "the side between them is no surface");
    assert_eq!(world.cast_ray_all(down(0.25, 0.25).with_two_sided(false), all())?, hits[..1]);
    assert_eq!(world.overlap_sphere([0.2, 0.1, 0.2], 0.0, all())?, [solid]);
    assert_eq!(world.overlap_sphere([0.6, 0.1, 0.6], 0.0, all())?, []);

    let dust = body(|dust| Ok([Vec3::ZERO, Vec3::X].map(|at| dust.add_vertex(Vertex::new(at)))))?;
    let (world, _) = rig.with(dust.with_vertex_radius(0.1))?;
    let hit = assert_hit(world.cast_ray(down(1.0, 0.0), all())?, 1.9, [1., 0.1, 0.], [0., 1., 0.]);
    assert_eq!(hit.body_point().as_vertex(), Some(1));
    assert_eq!(world.cast_ray(down(0.5, 0.0), all())?, None);
    Ok(())
}

fn closed_bodies_have_an_inside(rig: Rig) -> Outcome {
    let (world, ball) = rig.with(ball()?)?;
    // Points in line with a vertex are the hard ones for counting crossings.
    let in_line = world.points(ball).into_iter().flat_map(|at| [0.0, -0.99].map(|x| at.with_x(x)));
    for point in (0..300).map(scattered).chain(in_line) {
        if !(0.97..1.001).contains(&point.length()) {
            let found = world.overlap_sphere(point, 0.0, all())?;
            assert_eq!(found == [ball], point.length() < 1.0, "at {point}");
        }
    }
    let speck = Shape::triangle_mesh([Vec3::ZERO, Vec3::X * 0.1, Vec3::Y * 0.1], [[0, 1, 2]]);
    for shape in [Shape::cuboid([0.1; 3]), speck] {
        assert_eq!(world.overlap_shape(&Collider::new(shape.clone()), all())?, [ball]);
        assert_eq!(world.overlap_shape(&Collider::new(shape).with_position([0.8; 3]), all())?, []);
    }
    assert_eq!(world.overlap_shape(&Collider::new(Shape::cuboid([5.0; 3])), all())?, [ball]);

    let (world, _) = rig.with(body(|bowl| {
        let points = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ZERO];
        let [a, b, c, d] = points.map(|point| bowl.add_vertex(Vertex::new(point)));
        Ok([[a, b, c], [a, d, b], [a, c, d]].map(|face| bowl.add_face(face)))
    })?)?;
    assert_eq!(world.overlap_sphere([0.2; 3], 0.0, all())?, []);
    Ok(())
}

fn queries_follow_steps_edits_and_copies(rig: Rig) -> Outcome {
    let (mut world, sheet) = rig.with(sheet()?)?;
    let check = |world: &AnyWorld| -> Outcome {
        // It is too short to reach where the sheet was before.
        let middle = world.points(sheet)[12];
        let ray = Ray::new(middle + Vec3::Y * 0.01, -Vec3::Y).with_max_distance(0.02);
        assert_at("the middle", world.cast_ray(ray, all())?.unwrap().point(), middle, 1e-4);
        assert_eq!(world.overlap_sphere(middle, 0.01, all())?, [sheet]);
        Ok(())
    };
    check(&world)?;
    world.add_impulse(sheet, [0.0, -500.0, 0.0])?;
    world.step(DT)?;
    check(&world)?;
    world.submit_step(DT)?;
    check(&world)?;
    world.finish_step()?;
    check(&world)?;
    world.set_enabled(sheet, false)?;
    world.set_vertex_position(sheet, 12, [0.0, 1.0, 0.0])?;
    check(&world)?;
    world.step(DT)?;
    check(&world)?;
    check(&world.copy_to(rig.backend())?)
}

fn queries_are_precise_far_from_the_origin(rig: Rig) -> Outcome {
    // Out there, an `f32` has steps of 6 cm.
    let (far, tilt) = (Vec3::splat(1e6), Quat::from_rotation_z(0.3));
    let (world, sheet) = rig.with(sheet()?.with_rotation(tilt).with_position(far))?;
    let offset = Vec3::new(0.125, 1.0, 0.3125);
    let height = offset.dot(tilt * Vec3::Y);
    let ray = Ray::new(far + offset, -Vec3::Y);
    for radius in [0.0, 0.01] {
        let hit = world.cast_sphere(ray, radius, all())?.unwrap();
        assert_near("distance", hit.distance(), (height - radius) / 0.3f32.cos(), 1e-5);
        assert_at("normal", hit.normal(), tilt * Vec3::Y, 1e-5);
    }
    let closest = world.closest_point(far + offset, None, all())?.unwrap();
    assert_near("closest", closest.distance(), height, 1e-5);
    for (gap, expected) in [(-1e-4, vec![sheet]), (1e-4, vec![])] {
        let ball = Collider::new(Shape::sphere(height - gap)).with_position(far + offset);
        assert_eq!(world.overlap_shape(&ball, all())?, expected);
    }

    // And from far away, at a body that is near it.
    let (world, _) = rig.with(self::sheet()?)?;
    let high = [0.1, 1e5, 0.2];
    let cast = |radius| world.cast_sphere(Ray::new(high, -Vec3::Y), radius, all());
    for hit in [cast(0.0)?, cast(0.01)?, world.closest_point(high, None, all())?] {
        assert_at("point", hit.unwrap().point(), [0.1, 0.0, 0.2], 1e-5);
    }
    Ok(())
}

fn filters_choose_the_bodies(rig: Rig) -> Outcome {
    let (mut world, low) = rig.with(sheet()?.with_layers(0b01))?;
    let high = world.add_soft_body(sheet()?.with_layers(0b10).with_position(Vec3::Y))?;
    for (filter, expected) in [
        (all(), vec![high, low]),
        (all().with_body(low), vec![low]),
        (all().with_excluded_body(high), vec![low]),
        (all().with_layer_mask(0b110), vec![high]),
        (all().with_body(low).with_layer_mask(0b10), vec![]),
    ] {
        let (ray, first) = (down(0.1, 0.2), expected.first().copied());
        let hits = world.cast_ray_all(ray, filter)?;
        assert_eq!(hits.iter().map(Hit::body).collect::<Vec<_>>(), expected);
        assert_eq!(world.cast_ray(ray, filter)?.map(|hit| hit.body()), first);
        assert_eq!(world.closest_point(ray.origin(), None, filter)?.map(|hit| hit.body()), first);
        assert!(world.overlap_sphere(Vec3::ZERO, 3.0, filter)?.iter().eq(expected.iter().rev()));
    }
    Ok(())
}

fn a_hit_can_be_attached(rig: Rig) -> Outcome {
    for settings in [sheet()?, rope()?] {
        let (mut world, body) = rig.with(settings)?;
        let point = world.cast_sphere(down(0.1, 0.03), 0.05, all())?.unwrap().body_point();
        let place = |world: &AnyWorld| -> Vec3 {
            point.weights().map(|(vertex, w)| world.points(body)[vertex as usize] * w).sum()
        };
        let start = place(&world);
        world
            .add_attachment(Attachment::new(body, AttachmentTarget::World).with_points([point]))?;
        world.run(6)?;
        assert_at("the attached point", place(&world), start, 1e-3);
    }
    Ok(())
}

fn threads_can_query_at_once(_: Rig) -> Outcome {
    let mut world = World::new(CpuBackend::new());
    world.add_soft_body(sheet()?)?;
    let cast = || world.cast_ray(down(0.1, 0.2), all()).unwrap();
    std::thread::scope(|scope| {
        for thread in [(); 4].map(|()| scope.spawn(cast)) {
            assert_hit(thread.join().unwrap(), 2.0, [0.1, 0.0, 0.2], [0.0, 1.0, 0.0]);
        }
    });
    Ok(())
}

fn bad_queries_are_refused(rig: Rig) -> Outcome {
    let (mut world, ball) = rig.with(ball()?)?;
    let (ray, nan) = (down(0.0, 0.0), [0.0, f32::NAN, 0.0]);
    assert_says(world.cast_ray(Ray::new(nan, Vec3::X), all()), &["ray", "origin", "NaN"]);
    for direction in [nan, [0.0; 3], [f32::INFINITY; 3]] {
        assert_says(world.cast_ray_all(Ray::new(Vec3::X, direction), all()), &["direction"]);
    }
    for bad in [-1.0, f32::NAN] {
        assert_says(world.cast_ray(ray.with_max_distance(bad), all()), &["max distance"]);
        assert_says(world.closest_point(Vec3::X, bad, all()), &["max distance"]);
        assert_says(world.cast_sphere(ray, bad, all()), &["radius"]);
        assert_says(world.overlap_sphere(Vec3::X, bad, all()), &["radius"]);
        assert_says(world.overlap_shape(&Collider::new(Shape::sphere(bad)), all()), &["radius"]);
    }
    assert_says(world.closest_point(nan, None, all()), &["point", "NaN"]);
    assert_says(world.overlap_sphere(nan, 1.0, all()), &["centre", "NaN"]);
    let lost = Collider::new(Shape::sphere(1.0)).with_position(nan);
    assert_says(world.overlap_shape(&lost, all()), &["position", "NaN"]);
    assert_says(world.collide_shape(&lost, all()), &["position", "NaN"]);
    assert_says(world.cast_shape(&lost, Vec3::X, None, all()), &["position", "NaN"]);
    let cube = Collider::new(Shape::cuboid([1.0; 3]));
    assert_says(world.cast_shape(&cube, nan, None, all()), &["direction", "NaN"]);
    assert_says(world.cast_shape(&cube, Vec3::ZERO, None, all()), &["direction"]);
    assert_says(world.cast_shape(&cube, Vec3::X, -1.0, all()), &["max distance"]);

    // Extremes are not errors.
    for size in [1e-30, 1e-7, 1e7, 1e30] {
        for shape in [Shape::sphere(size), Shape::cuboid([size; 3]), Shape::cylinder(size, size)] {
            let shape = Collider::new(shape).with_position([0.1, 2.0 + 2.0 * size, 0.2]);
            let mut hits = vec![world.cast_shape(&shape, -Vec3::Y, None, all())?.unwrap()];
            hits.extend(world.collide_shape(&shape.with_position(Vec3::Y), all())?);
            for hit in hits {
                assert!((Vec3::from(hit.point()) + hit.distance() + hit.depth()).is_finite());
                assert!(Vec3::from(hit.normal()).is_normalized());
            }
        }
    }
    for length in [1e-44, f32::MAX] {
        let ray = Ray::new(ray.origin(), [0.0, -length, 0.0]).with_max_distance(f32::INFINITY);
        assert_near("distance", world.cast_ray(ray, all())?.unwrap().distance(), 1.0, 0.03);
    }
    assert_eq!(world.overlap_sphere([1e38; 3], f32::MAX, all())?, [ball]);

    world.remove_soft_body(ball)?;
    assert_eq!(world.cast_ray(ray, all())?, None);
    for filter in [all().with_body(ball), all().with_excluded_body(ball)] {
        assert!(matches!(world.cast_ray(ray, filter), Err(Error::StaleSoftBody(_))));
        assert!(matches!(world.overlap_sphere(Vec3::X, 1.0, filter), Err(Error::StaleSoftBody(_))));
    }
    Ok(())
}

/// So many queries use the BVH over the bodies. A filter for one body does not.
fn many_queries_among_many_bodies_follow_every_change(rig: Rig) -> Outcome {
    let (mut world, sheet) = (rig.world(), sheet()?.with_substeps(1));
    let place =
        |i: u8| Vec3::new(f32::from(i % 5) * 0.7, f32::from(i % 7) * -0.1, f32::from(i / 5) * 0.8);
    let bodies = Vec::from_iter(
        (0..15).map(|i| world.add_soft_body(sheet.clone().with_position(place(i))).unwrap()),
    );
    let (far, snapshot) = (Vec3::new(2.0, 1.0, 1.0), world.snapshot()?);
    for change in 0..7 {
        match change {
            0 => {}
            1 => world.step(0.3)?,
            2 => world.teleport(bodies[0], pliant::Teleport::new(Vec3::ZERO, far))?,
            3 => world.set_vertex_position(bodies[1], 12, far + Vec3::X)?,
            4 => _ = world.add_soft_body(sheet.clone().with_position(Vec3::Y))?,
            5 => world.remove_soft_body(bodies[0])?,
            _ => world.restore(&snapshot)?,
        }
        for point in (0..30).map(|i| place(i / 2) + Vec3::new(0.13, f32::from(i % 2) * 1.5, 0.29)) {
            let each = || world.soft_bodies().map(|body| all().with_body(body));
            let least =
                |hits: Vec<Option<Hit>>| hits.iter().flatten().map(Hit::distance).reduce(f32::min);
            let ray = Ray::new(point, [0.1, -1.0, 0.0]);
            let hits = each().map(|only| world.cast_ray(ray, only).unwrap()).collect();
            assert_eq!(world.cast_ray(ray, all())?.map(|hit| hit.distance()), least(hits));
            let hits = each().map(|only| world.closest_point(point, None, only).unwrap()).collect();
            assert_eq!(
                world.closest_point(point, None, all())?.map(|hit| hit.distance()),
                least(hits)
            );
            let near = Vec::from_iter(
                each().flat_map(|only| world.overlap_sphere(point, 0.6, only).unwrap()),
            );
            assert_eq!(world.overlap_sphere(point, 0.6, all())?, near);
        }
    }
    Ok(())
}
