//! Bad shapes, attachments and solver settings get errors that name them, and change nothing.

use glam::Vec3;
use pliant::{Attachment, AttachmentTarget, AutoAttachment, BodyPoint, Collider, ContactPair};
use pliant::{FixedTimeStep, Shape, Support, SurfaceMaterial, TriangleMesh};

use crate::rig::*;
use crate::shapes::*;

cases![shapes, motions, attachments, solver_settings, extreme_colliders_leave_no_nan];

const NAN: f32 = f32::NAN;

fn refuses(rig: Rig, cases: impl IntoIterator<Item = (Collider, &'static str)>) -> Outcome {
    let mut world = rig.world();
    let good = world.add_collider(floor())?;
    for (collider, phrase) in cases {
        assert_says(world.add_collider(collider.clone()), &[phrase]);
        assert_says(world.set_collider(good, collider), &[phrase]);
    }
    assert!(world.colliders().count() == 1 && *world.collider(good)? == floor());
    Ok(())
}

fn shapes(rig: Rig) -> Outcome {
    let corners = [Vec3::ZERO, Vec3::Z, Vec3::X];
    let triangle = || TriangleMesh::new(corners, [[0, 1, 2]]);
    let tilted = (0..25).map(|i| {
        Vec3::new(0.3, 0.7, 0.1) * (i % 5) as f32 + Vec3::new(0.9, -0.2, 0.6) * (i / 5) as f32
    });
    let round = (0..5_000).map(|i| {
        let (y, (x, z)) = (i as f32 / 2_500.0 - 1.0, (i as f32 * 2.4).sin_cos());
        Vec3::new(x, 0.0, z) * (1.0 - y * y).sqrt() + Vec3::Y * y
    });
    let nested =
        (0..17).fold(Shape::sphere(1.0), |inner, _| Shape::compound([Collider::new(inner)]));
    let wide =
        (0..16).fold(Shape::sphere(1.0), |inner, _| Shape::compound(vec![Collider::new(inner); 4]));
    let cases = [
        (Shape::tapered_capsule(1.0, 0.0, 1.0), "tapered capsule: top radius is 0.0"),
        (Shape::tapered_capsule(1.0, 1.0, NAN), "tapered capsule: bottom radius is NaN"),
        (Shape::cylinder(0.0, 1.0), "cylinder: half height is 0.0"),
        (Shape::convex_hull([Vec3::ZERO; 0]), "convex hull: its points enclose no volume"),
        (Shape::convex_hull([Vec3::ONE; 9]), "convex hull: its points enclose no volume"),
        (Shape::convex_hull(tilted), "convex hull: its points enclose no volume"),
        (Shape::convex_hull([Vec3::X, Vec3::NAN]), "convex hull point 1: position is [NaN"),
        (Shape::convex_hull(round), "too many corners of a convex hull"),
        (
            Shape::triangle_mesh(corners, [[0, 1, 2], [0, 1, 3]]),
            "mesh triangle 1: an index is [0, 1, 3]",
        ),
        (Shape::triangle_mesh([Vec3::INFINITY], []), "mesh vertex 0: position is [inf"),
        (Shape::triangle_mesh(corners, [[0, 1, 1]]), "no triangle has an area"),
        (triangle().with_materials([]).into(), "the number of materials is 0"),
        (
            triangle().with_materials([SurfaceMaterial::default().with_friction(-1.0)]).into(),
            "mesh triangle 0: friction",
        ),
        (Shape::height_field(0, [], [1.0; 2]), "height field: columns is 0"),
        (Shape::height_field(2, [0.0; 5], [1.0; 2]), "height field: the number of heights is 5"),
        (Shape::height_field(2, [0.0; 4], [1.0, 0.0]), "height field: spacing is 0.0"),
        (
            Shape::height_field(2, [0.0, 0.0, NAN, 0.0], [1.0; 2]),
            "height field sample 2: height is NaN",
        ),
        (Shape::compound([]), "compound: it has no children"),
        (
            Shape::compound([floor(), floor().with_friction(NAN)]),
            "compound child 1: friction is NaN",
        ),
        (
            Shape::compound([sphere(1.0, Vec3::ZERO).with_mass(1.0)]),
            "compound child 0: it has a mass",
        ),
        (nested, "too many levels of compounds"),
        (wide, "too many shapes in a compound"),
    ];
    refuses(rig, cases.map(|(shape, phrase)| (Collider::new(shape), phrase)))
}

fn motions(rig: Rig) -> Outcome {
    let (ball, support) = (|| sphere(10.0, Vec3::ZERO), Support::new(Vec3::ZERO, Vec3::Y));
    let cases = [
        (ball().with_scale([1.0, 0.0, 1.0]), "collider: scale is [1.0, 0.0, 1.0]"),
        (ball().with_scale([3e38; 3]), "its scaled size is not finite"),
        (ball().with_static_friction(-1.0), "static friction is -1.0"),
        (ball().with_mass(0.0), "mass is 0.0"),
        (floor().with_mass(1.0), "a plane cannot have a mass"),
        (ball().with_linear_velocity(Vec3::NAN), "linear velocity is [NaN"),
        (ball().with_angular_velocity(Vec3::NAN), "angular velocity is [NaN"),
        (ball().with_centre_of_mass(Vec3::NAN), "centre of mass is [NaN"),
        (ball().with_acceleration(Vec3::ZERO, Vec3::NAN), "angular acceleration is [NaN"),
        (ball().with_inertia([[1.0; 3]; 3]), "positive definite"),
        (pliant::Collider::new(Shape::sphere(1.0).with_contact_skin(-0.1)), "contact skin is -0.1"),
        (ball().with_supports([support; 9]), "too many supports: 9"),
        (ball().with_supports([Support::new(Vec3::ZERO, Vec3::ZERO)]), "support 0: normal"),
    ];
    refuses(rig, cases)?;
    let mut world = rig.world();
    let [fixed, dynamic] =
        [ball(), ball().with_mass(1.0)].map(|ball| world.add_collider(ball).unwrap());
    assert_says(
        world.move_collider(dynamic, Vec3::X, [0.0, 0.0, 0.0, 1.0]),
        &["a dynamic one cannot"],
    );
    assert_says(world.move_collider(fixed, Vec3::NAN, [0.0, 0.0, 0.0, 1.0]), &["target is [NaN"]);
    assert_says(world.move_collider(fixed, Vec3::X, [0.0; 4]), &["rotation is [0.0"]);
    Ok(())
}

fn attachments(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(foam(1.0)?)?;
    let (ground, gone) = (world.add_collider(floor())?, world.add_collider(floor())?);
    world.remove_collider(gone)?;
    let (bare, automatic) = (|| Attachment::new(body, ground), AutoAttachment::default);
    let (one, sampled) =
        (|| bare().with_points([0]), |spacing| automatic().with_surface_sampling(spacing));
    let cases = [
        (bare(), "attachment: it has no points"),
        (bare().with_points([0, 125]), "attached point 1: vertex 125 is out of range"),
        (
            bare().with_points([BodyPoint::in_face([0, 1, 2], [0.5; 3])]),
            "weights is [0.5, 0.5, 0.5",
        ),
        (bare().with_point_at(0, Vec3::NAN), "attached point 0: anchor is [NaN"),
        (one().with_length(-1.0), "length is -1.0"),
        (one().with_compliance(NAN), "compliance is NaN"),
        (one().with_breaking_force(0.0), "breaking force is 0.0"),
        (one().with_filtering_offset(-1.0), "filtering offset is -1.0"),
        (bare().with_automatic(automatic().with_overlap_offset(NAN)), "overlap offset is NaN"),
        (bare().with_automatic(automatic().with_mask(sphere(-1.0, Vec3::ZERO))), "radius is -1.0"),
        (bare().with_automatic(sampled(0.0)), "sample spacing is 0.0"),
        (bare().with_automatic(sampled(1e-9)), "too many surface samples"),
        (
            Attachment::new(body, AttachmentTarget::World).with_automatic(sampled(0.1)),
            "only a collider's surface",
        ),
        (Attachment::new(body, body).with_points([0]), "joined to itself"),
        (Attachment::new(body, gone).with_points([0]), "is stale"),
    ];
    for (attachment, phrase) in cases {
        assert_says(world.add_attachment(attachment), &[phrase]);
    }
    world.set_inv_mass(body, 1, 0.0)?;
    assert_says(
        world.add_attachment(
            bare().with_point_at(1, Vec3::Y).with_length(1.0).with_breaking_force(1.0),
        ),
        &["a pinned vertex cannot break"],
    );
    assert_eq!(world.attachments().count(), 0);
    let id = world.add_attachment(one())?;
    world.remove_attachment(id)?;
    assert_says(world.remove_attachment(id), &["attachment 0 (generation 0) is stale"]);
    Ok(())
}

fn solver_settings(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(particle(Vec3::ZERO)?)?;
    let (ground, before) = (world.add_collider(floor())?, world.parameters(body)?.clone());
    let refusals = [
        (world.set_velocity_iterations(body, 1_001), "velocity or projection iterations: 1001"),
        (world.set_projection_iterations(body, u32::MAX), "and the limit is 1000"),
        (world.set_cull_distance(body, -1.0), "cull distance is -1.0"),
        (
            world.set_max_depenetration_velocity(body, Some(0.0)),
            "max depenetration velocity is 0.0",
        ),
        (world.set_static_friction(body, NAN), "static friction is NaN"),
        (world.set_fixed_time_step(FixedTimeStep::new(-1.0)), "fixed time step: length is -1.0"),
        (world.set_fixed_time_step(FixedTimeStep::new(DT).with_max_steps(0)), "max steps is 0"),
        (
            world.set_contact_pair(
                body,
                ground,
                ContactPair::default().with_body_inv_mass_scale(NAN),
            ),
            "scale is NaN",
        ),
    ];
    refusals.into_iter().for_each(|(outcome, phrase)| assert_says(outcome, &[phrase]));
    assert_eq!(*world.parameters(body)?, before);
    Ok(())
}

/// A step may stop the body and say so. It may not leave anything non-finite.
fn extreme_colliders_leave_no_nan(rig: Rig) -> Outcome {
    let cube = || cuboid([0.1; 3], Vec3::Y * 0.15);
    let extremes = [
        cube().with_mass(1e-37),
        cube().with_mass(3e38),
        cube().with_mass(1.0).with_linear_velocity(Vec3::Y * -3e38),
        cube().with_mass(1.0).with_acceleration(Vec3::splat(3e38), Vec3::splat(3e38)),
        cube().with_angular_velocity(Vec3::splat(1e30)),
        cube().with_scale([1e-30; 3]).with_mass(1.0),
        cube().with_scale([1e20; 3]).with_mass(1.0),
    ];
    for (collider, is_attached) in
        extremes.iter().flat_map(|collider| [(collider, false), (collider, true)])
    {
        let (mut world, body) =
            rig.with(settings(block([2; 3], 0.2, 1.0)?)?.with_auto_substeps(8))?;
        let id = world.add_collider(collider.clone())?;
        if is_attached {
            world.add_attachment(Attachment::new(body, id).with_points([2, 3]))?;
        }
        for _ in 0..70 {
            assert!(matches!(world.step(DT), Ok(()) | Err(pliant::Error::Diverged { .. })));
        }
        let after = world.collider(id)?;
        let vectors =
            [after.position(), after.linear_velocity(), after.angular_velocity()].map(Vec3::from);
        assert!(
            state(&world).iter().chain(&vectors).all(|vector| vector.is_finite()),
            "{collider:?} became {after:?}"
        );
    }
    Ok(())
}
