//! Soft bodies and Rapier's bodies feel each other.

use glam::Vec3;
use pliant::rapier_036::Proxies;
use pliant::rapier_036::rapier3d::parry::utils::Array2;
use pliant::rapier_036::rapier3d::prelude::*;
use pliant::{Attachment, Event, FixedTimeStep, SoftBodyId};

use crate::attachments::{OVERLAPPING, automatic, gap, two_cubes};
use crate::both::Both;
use crate::collision_meshes::{RADIUS, ball, surface};
use crate::rig::*;
use crate::shapes::{cloth, foam, framed, particle, settings, undamped};

cases![
    momentum_just_after_the_blow,
    a_supported_box_that_has_settled_stays,
    overlap,
    box_rests_on_cloth_and_wakes,
    pushed_box_keeps_its_grip_on_the_floor,
    fast_ball_and_kinematic_platform,
    chain_hangs_from_cloth,
    every_shape_is_mirrored,
    changes_are_followed,
    proxies,
    proxies_keep_momentum_and_go,
    proxies_of_a_cooked_solid_sit_on_its_surface,
    proxies_wait_for_a_disabled_body,
    spinning_paddle_is_found,
    bad_input;
    slow:
        momentum,
        supported_box,
];

fn momentum(rig: Rig) -> Outcome {
    strike_the_line(rig, 60)
}

fn momentum_just_after_the_blow(rig: Rig) -> Outcome {
    strike_the_line(rig, 8)
}

fn strike_the_line(rig: Rig, steps: usize) -> Outcome {
    for direction in [Vec3::X, Vec3::Y] {
        let (world, cubes) = two_cubes(rig)?;
        let mut both = Both::new(world);
        let middle = both.add(Vec3::ZERO, ColliderBuilder::cuboid(0.1, 0.1, 0.1).mass(2.0));
        let mirror = both.mirror(middle)?;
        let joints = cubes.map(|cube| both.world.add_attachment(automatic(cube, mirror)).unwrap());
        both.world.add_impulse(cubes[0], direction * 4.0)?;
        let mut widest = 0.0f32;
        for _ in 0..steps {
            both.run(1)?;
            // To Rapier's own box, and not only to its mirror.
            let (theirs, ours) =
                (both.rapier.bodies[middle].position(), both.world.collider(mirror)?);
            let corner = Vec3::from(ours.position())
                + glam::Quat::from_array(ours.rotation()) * Vec3::splat(0.1);
            let apart = corner.distance(*theirs * Vec3::splat(0.1));
            widest =
                widest.max(apart + gap(&both.world, joints[0])?.max(gap(&both.world, joints[1])?));
        }
        assert_below("error in velocity", (both.momentum() / 4.0).distance(direction), 0.001);
        assert_below("widest gap", widest, 0.001);
    }
    Ok(())
}

fn supported_box(rig: Rig) -> Outcome {
    assert_stands_still(settle_foam_on_a_box(rig)?)
}

fn a_supported_box_that_has_settled_stays(rig: Rig) -> Outcome {
    let (mut both, body, light) = settle_foam_on_a_box(Rig::CPU)?;
    both.world = both.world.copy_to(rig.backend())?;
    assert_stands_still((both, body, light))
}

fn settle_foam_on_a_box(rig: Rig) -> Outcome<(Both, SoftBodyId, RigidBodyHandle)> {
    let (mut both, body) = Both::with(rig, foam(10.0)?.with_position([0.01, 0.205, 0.0]), G)?;
    both.add_floor();
    let light = both.add(Vec3::Y * 0.05, ColliderBuilder::cuboid(0.15, 0.05, 0.15).mass(0.1));
    both.run(600)?;
    Ok((both, body, light))
}

fn assert_stands_still((mut both, body, light): (Both, SoftBodyId, RigidBodyHandle)) -> Outcome {
    let (mut deepest, mut fastest) = (0.0f32, 0.0f32);
    for _ in 0..30 {
        both.run(1)?;
        let light = &both.rapier.bodies[light];
        let (bottom, foam) = (light.translation().y - 0.05, both.world.bounds(body)?.min()[1]);
        deepest = deepest.max(bottom.abs()).max((bottom + 0.1 - foam).abs());
        fastest = fastest.max(largest(
            both.world.motions(body).into_iter().chain([light.linvel()]).map(Vec3::length),
        ));
    }
    assert_below("overlap or gap", deepest, 0.001);
    assert_below("top speed", fastest, 0.001);
    Ok(())
}

fn overlap(rig: Rig) -> Outcome {
    let (dynamic, ([x, y, z], position)) = (RigidBodyBuilder::dynamic, OVERLAPPING);
    for (kind, must_sleep) in [
        (dynamic(), false),
        (RigidBodyBuilder::kinematic_velocity_based(), false),
        (RigidBodyBuilder::fixed(), false),
        (dynamic().sleeping(true), true),
    ] {
        let (mut both, body) = Both::with(rig, foam(1.0)?, 0.0)?;
        let (theirs, _) = both
            .rapier
            .insert(kind.translation(position.into()), ColliderBuilder::cuboid(x, y, z).mass(2.0));
        let mirror = both.mirror(theirs)?;
        both.world.add_attachment(automatic(body, mirror))?;
        let mut fastest = 0.0f32;
        for _ in 0..60 {
            both.run(1)?;
            let speeds =
                both.world.motions(body).into_iter().chain([both.rapier.bodies[theirs].linvel()]);
            fastest = fastest.max(largest(speeds.map(Vec3::length)));
        }
        assert_below("top speed", fastest, 0.001);
        assert!(!must_sleep || both.rapier.bodies[theirs].is_sleeping());
    }
    Ok(())
}

/// The box starts asleep in mid-air, and cannot turn.
fn box_rests_on_cloth_and_wakes(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(
        rig,
        framed(11, 0.1, 5.0)?.with_substeps(5).with_linear_damping(3.0).with_contact_reports(true),
        G,
    )?;
    let asleep =
        RigidBodyBuilder::dynamic().translation(Vec3::Y * 0.13).lock_rotations().sleeping(true);
    let (theirs, _) =
        both.rapier.insert(asleep, ColliderBuilder::cuboid(0.12, 0.1, 0.12).mass(1.0));
    both.run(10)?;
    assert!(both.rapier.bodies[theirs].is_sleeping());
    both.world.add_vertex_impulse(body, 61, Vec3::Y * 2.0)?;
    both.run(300)?;
    let resting = &both.rapier.bodies[theirs];
    assert_eq!(resting.rotation().to_array(), [0.0, 0.0, 0.0, 1.0]);
    assert_below("speed", resting.linvel().length(), 0.01);
    assert_near(
        "above the cloth",
        resting.translation().y - both.world.points(body)[72].y,
        0.1,
        0.005,
    );
    assert_near(
        "force",
        both.world.contacts(body)?.iter().map(|contact| contact.force()[1]).sum(),
        -G,
        0.02 * G,
    );
    assert_eq!(both.coupling.rapier_body(both.world.contacts(body)?[0].collider()), Some(theirs));
    Ok(())
}

/// A 1 kg vertex pushes a 2 kg box, which Rapier's friction of 0.5 holds with up to 9.81 N.
fn pushed_box_keeps_its_grip_on_the_floor(rig: Rig) -> Outcome {
    for (force, speed) in [(7.0, 0.0), (25.0, (25.0 - G) / 3.0 * 0.5)] {
        let (mut both, body) = Both::with(
            rig,
            particle([-0.5, 0.1, 0.0])?.with_gravity_factor(0.0).with_friction(0.0),
            G,
        )?;
        both.add_floor();
        let theirs = both.add(Vec3::Y * 0.1, ColliderBuilder::cuboid(0.5, 0.1, 0.5).mass(2.0));
        both.run(20)?;
        for _ in 0..30 {
            both.world.add_force(body, Vec3::X * force)?;
            both.run(1)?;
        }
        let theirs = &both.rapier.bodies[theirs];
        assert_near("speed", theirs.linvel().x, speed, 0.1 * speed + 1e-4);
        assert_near("travel", theirs.translation().x, speed / 4.0, 0.04 * speed + 1e-4);
    }
    Ok(())
}

fn fast_ball_and_kinematic_platform(rig: Rig) -> Outcome {
    let (mut both, _) = Both::with(rig, framed(21, 0.05, 4.41)?, 0.0)?;
    let ball = both.add([0.02, 2.1, 0.03], ColliderBuilder::ball(0.02).mass(0.05));
    both.rapier.bodies[ball].set_linvel(Vec3::Y * -20.0, true);
    both.run(20)?;
    assert!(both.rapier.bodies[ball].translation().y > -0.1);

    let (mut both, body) = Both::with(rig, settings(cloth(6, 0.1, 0.2)?)?.with_friction(1.0), G)?;
    let platform = RigidBodyBuilder::kinematic_position_based().translation(Vec3::Y * -0.1);
    let (platform, _) =
        both.rapier.insert(platform, ColliderBuilder::cuboid(1.0, 0.1, 1.0).friction(1.0));
    for step in 1..=60 {
        both.rapier.bodies[platform].set_next_kinematic_translation(Vec3::new(
            (step as f32 * DT).powi(2) / 2.0,
            -0.1,
            0.0,
        ));
        both.run(1)?;
    }
    assert_at("carried", centroid(&both.world.points(body)), Vec3::X / 2.0, 0.001);
    Ok(())
}

/// Five links of 0.2 kg and 0.2 m.
fn chain_hangs_from_cloth(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, framed(11, 0.1, 5.0)?.with_linear_damping(3.0), G)?;
    let links = [0.1, 0.3, 0.5, 0.7, 0.9]
        .map(|depth| both.add(Vec3::Y * -depth, ColliderBuilder::ball(0.05).mass(0.2)));
    for pair in links.windows(2) {
        let joint =
            SphericalJointBuilder::new().local_anchor1(Vec3::Y * -0.1).local_anchor2(Vec3::Y * 0.1);
        both.rapier.insert_impulse_joint(pair[0], pair[1], joint);
    }
    let top = both.mirror(links[0])?;
    let hook = both.world.add_attachment(Attachment::new(body, top).with_points([60]))?;
    both.run(180)?;
    // The taut cloth rings.
    let mut force = 0.0;
    for _ in 0..60 {
        both.run(1)?;
        force += both.world.attachment_force(hook)?[1] / 60.0;
    }
    assert_near("the hook's mean force", force, -G, 0.02 * G);
    let [first, last] = [links[0], links[4]].map(|link| &both.rapier.bodies[link]);
    assert_at(
        "the first link",
        *first.position() * (Vec3::Y * 0.1),
        both.world.points(body)[60],
        0.001,
    );
    assert_near("the chain's length", first.translation().distance(last.translation()), 0.8, 5e-4);
    assert_below("the links' speed", first.linvel().length().max(last.linvel().length()), 0.03);
    Ok(())
}

/// Each has its top at y = 0.5, above the origin.
fn every_shape_is_mirrored(rig: Rig) -> Outcome {
    let corners = [Vec3::new(-1.0, 0.5, -1.0), Vec3::new(0.0, 0.5, 2.0), Vec3::new(1.0, 0.5, -1.0)];
    let halves = [-0.4, 0.25]
        .map(|y| (Pose::from_translation(Vec3::Y * y), SharedShape::cuboid(1.0, 0.25, 1.0)));
    let shapes = [
        ColliderBuilder::ball(0.5),
        ColliderBuilder::cuboid(1.0, 0.5, 1.0),
        ColliderBuilder::capsule_x(2.0, 0.5).translation(Vec3::X),
        ColliderBuilder::cylinder(0.5, 1.0),
        ColliderBuilder::cone(0.5, 1.0).rotation(Vec3::X * std::f32::consts::PI),
        ColliderBuilder::round_cuboid(1.0, 0.4, 1.0, 0.1),
        ColliderBuilder::convex_hull(&[corners[0], corners[1], corners[2], -Vec3::Y]).unwrap(),
        ColliderBuilder::triangle(corners[0], corners[2], corners[1]),
        ColliderBuilder::trimesh(corners.into(), vec![[0, 2, 1]]).unwrap(),
        ColliderBuilder::heightfield(Array2::repeat(3, 3, 0.25), Vec3::new(4.0, 2.0, 4.0)),
        ColliderBuilder::compound(halves.into()),
        ColliderBuilder::new(SharedShape::halfspace(Vec3::Y)).translation(Vec3::Y * 0.5),
    ];
    for shape in shapes {
        let (mut both, body) = Both::with(rig, particle(Vec3::Y * 0.7)?.with_friction(2.0), G)?;
        let what = format!("{:?}", shape.shape.shape_type());
        both.rapier.insert_collider(shape, None);
        both.run(25)?;
        assert_at(&what, both.world.points(body)[0], Vec3::Y * 0.5, 0.0011);
    }
    Ok(())
}

fn changes_are_followed(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, particle(Vec3::ZERO)?.with_layers(0b01), G)?;
    both.add([100.0, 0.0, 0.0], ColliderBuilder::ball(1.0));
    let floor = both.add_floor();
    let height = |both: &mut Both| both.run(20).map(|()| both.world.points(body)[0].y);
    assert_near("on the floor", height(&mut both)?, 0.0, 1e-5);
    let &[mirror] = &both.world.colliders().collect::<Vec<_>>()[..] else {
        panic!("only what is near is mirrored")
    };
    assert_eq!(both.coupling.rapier_collider(mirror), Some(floor));
    both.rapier.colliders[floor].set_shape(SharedShape::cuboid(5.0, 0.3, 5.0));
    assert_near("on a thinner one", height(&mut both)?, -0.2, 1e-5);
    both.rapier.colliders[floor].set_translation(Vec3::Y * -0.6);
    assert_near("on a lower one", height(&mut both)?, -0.3, 1e-5);

    both.rapier.colliders[floor].set_sensor(true);
    both.run(2)?;
    assert_below("in a sensor", both.world.points(body)[0].y, -0.303);
    both.rapier.colliders[floor]
        .set_collision_groups(InteractionGroups::all().with_filter(Group::GROUP_2));
    both.run(1)?;
    assert!(matches!(both.world.events(), [Event::ContactEnded { is_sensor: true, .. }]));
    both.rapier.remove_collider(floor);
    both.run(1)?;
    assert_eq!(both.world.colliders().count(), 0);
    Ok(())
}

/// The cloth's layer mask is 0, so it meets no mirror.
fn proxies(rig: Rig) -> Outcome {
    for proxies in
        [Proxies::new(0.075).with_vertices(0..121), Proxies::new(0.075).with_on_contact(true)]
    {
        let (mut both, body) =
            Both::with(rig, framed(11, 0.1, 6.0)?.with_layer_mask(0).with_linear_damping(3.0), G)?;
        both.set_proxies(body, proxies)?;
        both.run(60)?;
        let sag = both.world.points(body)[60].y;
        let ball = both.add(Vec3::Y * 0.35, ColliderBuilder::ball(0.15).mass(0.5));
        both.run(120)?;
        let (middle, height) =
            (both.world.points(body)[60].y, both.rapier.bodies[ball].translation().y);
        assert_below("the dent", middle - sag, -0.003);
        assert_near("the ball above the cloth", height - middle, 0.225, 0.03);

        let ray = Ray::new(Vec3::new(0.03, -1.0, 0.04), Vec3::Y);
        let (hit, distance) =
            both.rapier.cast_ray(&ray, 5.0, true, QueryFilter::default()).expect("the ray hits");
        assert!(
            both.coupling
                .proxies(body)
                .any(|(_, proxy)| both.rapier.colliders[hit].parent() == Some(proxy))
        );
        assert_near("the ray's length", distance, 1.0 + middle - 0.05, 0.03);
    }
    Ok(())
}

/// A 0.5 kg ball at 2 m/s hits a free cloth of 2 kg, without gravity.
fn proxies_keep_momentum_and_go(rig: Rig) -> Outcome {
    for is_on_contact in [false, true] {
        let (mut both, body) =
            Both::with(rig, undamped(cloth(7, 0.1, 2.0)?)?.with_layer_mask(0), 0.0)?;
        let proxies = Proxies::new(0.075).with_vertices(0..if is_on_contact { 0 } else { 49 });
        both.set_proxies(body, proxies.with_on_contact(is_on_contact))?;
        let ball = both.add([0.02, 0.8, 0.01], ColliderBuilder::ball(0.15).mass(0.5));
        both.rapier.bodies[ball].set_linvel(Vec3::Y * -2.0, true);
        both.run(1)?;
        let ray = Ray::new(Vec3::new(0.13, -1.0, 0.04), Vec3::Y);
        assert_eq!(
            both.rapier.cast_ray(&ray, 1.1, true, QueryFilter::default()).is_some(),
            !is_on_contact
        );
        let mut proxies = 0;
        for _ in 0..40 {
            both.run(1)?;
            proxies = both.coupling.proxies(body).count().max(proxies);
        }
        assert_below("error in momentum", both.momentum().distance(-Vec3::Y), 0.01);
        assert_below("the ball's speed", -both.rapier.bodies[ball].linvel().y, 1.0);
        assert!(proxies > 0);

        both.rapier.bodies[ball].set_translation(Vec3::X * 50.0, true);
        both.run(3)?;
        assert_below("error in momentum", both.momentum().distance(-Vec3::Y), 0.01);
        if !is_on_contact {
            both.world.remove_soft_body(body)?;
            both.run(1)?;
        }
        assert_eq!(
            [
                both.rapier.bodies.len(),
                both.world.colliders().count(),
                both.world.attachments().count()
            ],
            [1, 0, 0]
        );
    }
    Ok(())
}

fn proxies_of_a_cooked_solid_sit_on_its_surface(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, ball()?.with_layer_mask(0), 0.0)?;
    let (built, surface) = (both.world.mass_properties(body)?.mass(), surface(&both.world, body)?);
    assert_says(
        both.set_proxies(body, Proxies::new(0.03).with_vertices([0])),
        &["collision vertex"],
    );
    both.set_proxies(body, Proxies::new(0.03).with_on_contact(true))?;
    let thrown = both.add([-0.45, RADIUS, 0.0], ColliderBuilder::ball(0.1).mass(1.0));
    both.rapier.bodies[thrown].set_linvel(Vec3::X, true);
    both.run(15)?;
    let proxies = Vec::from_iter(both.coupling.proxies(body));
    assert!(!proxies.is_empty() && proxies.iter().all(|(vertex, _)| surface.contains(vertex)));
    let lent: f32 = proxies.iter().map(|&(_, proxy)| both.rapier.bodies[proxy].mass()).sum();
    assert_near("the mass", both.world.mass_properties(body)?.mass() + lent, built, 1e-3);

    both.set_proxies(body, Proxies::new(0.03))?;
    let (properties, left) =
        (both.world.mass_properties(body)?, both.rapier.bodies[thrown].linvel().x);
    assert_eq!(properties.mass(), built);
    assert_below("the speed that is left", left, 0.5);
    assert_near("the momentum", properties.linear_velocity()[0] * built + left, 1.0, 0.03);
    Ok(())
}

fn proxies_wait_for_a_disabled_body(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, framed(5, 0.1, 1.0)?, G)?;
    let inv_mass = both.world.inv_mass(body, 12)?;
    both.set_proxies(body, Proxies::new(0.05).with_vertices([0, 12]))?;
    both.world.set_enabled(body, false)?;
    both.run(60)?;
    assert_eq!((both.rapier.bodies.len(), both.world.inv_mass(body, 12)?), (0, inv_mass));
    both.world.set_enabled(body, true)?;
    both.run(5)?;
    assert_eq!(both.coupling.proxies(body).count(), 2);
    assert_near("the middle", both.world.points(body)[12].y, 0.0, 0.03);
    Ok(())
}

/// Its blade is clear of the vertex's bounds before and after each step.
fn spinning_paddle_is_found(rig: Rig) -> Outcome {
    let (mut both, body) =
        Both::with(rig, particle([1.9 * 1.25f32.cos(), 1.9 * 1.25f32.sin(), 0.0])?, 0.0)?;
    let paddle = RigidBodyBuilder::kinematic_velocity_based().angvel(Vec3::Z * 30.0);
    let paddle = both.rapier.insert_body(paddle);
    for x in [-1.9, 1.9] {
        both.rapier.insert_collider(
            ColliderBuilder::cuboid(0.1, 0.01, 0.5).translation(Vec3::X * x),
            Some(paddle),
        );
    }
    both.run(3)?;
    assert_near("speed", both.world.motions(body)[0].length(), 57.0, 6.0);
    Ok(())
}

fn bad_input(rig: Rig) -> Outcome {
    let (mut both, body) = Both::with(rig, particle(Vec3::ZERO)?, G)?;
    assert_says(both.set_proxies(body, Proxies::new(f32::NAN)), &["radius is NaN"]);
    assert_says(
        both.set_proxies(body, Proxies::new(0.1).with_mass_share(1.0)),
        &["mass share is 1"],
    );
    assert_says(
        both.set_proxies(body, Proxies::new(0.1).with_vertices([7])),
        &["vertex 7 is out of range"],
    );
    assert_says(both.mirror(RigidBodyHandle::invalid()), &["Rapier has no body"]);
    let flat = ColliderBuilder::triangle(-Vec3::X, Vec3::ZERO, Vec3::X);
    let flat = both.rapier.insert_collider(flat, None);
    assert_says(both.run(1), &["cannot mirror Rapier's Collider", "no triangle has an area"]);
    assert_eq!(both.world.points(body), [Vec3::ZERO]);
    both.rapier.remove_collider(flat);
    both.run(1)?;
    both.world.set_fixed_time_step(FixedTimeStep::new(DT))?;
    assert_says(both.run(1), &["Rapier sets the time step"]);
    Ok(())
}
