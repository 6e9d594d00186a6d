//! Soft bodies bear, throw and wake each other.

use glam::Vec3;
use pliant::{Attachment, Collider, CpuBackend, Error, Event, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodyId, SolidMaterial, Teleport, Vertex};
use pliant_samples::scenes::{hello_curtain, hello_heap, hello_toys};

use crate::collision_meshes::{RADIUS, ball};
use crate::crossings::crossings;
use crate::rig::*;
use crate::self_collision::{cloth, top_speed};
use crate::shapes::{dust, particle, settings};
use crate::solids::{FOAM, awake, block, floor, pin};

cases![
    coarse_layers_land_in_order,
    coarse_stack,
    head_on,
    it_is_off_unless_both_ask_and_share_a_layer,
    a_fast_particle_stops_at_a_face,
    crossed_ropes_meet_between_their_vertices,
    friction_holds_or_slides,
    a_settled_ball_weighs_on_cloth_of_other_substeps,
    events_and_forces_tell_of_it,
    a_touch_wakes_and_so_does_a_lost_support,
    a_thrown_body_wakes_what_it_reaches,
    fine_cloth_lies_on_a_coarse_one,
    attached_bodies_ignore_each_other_near_the_joint,
    a_snapshot_goes_on_alike,
    a_diverging_body_spares_the_other,
    bad_settings_are_refused;
    slow:
        layers,
        stack,
        the_samples_end_without_a_crossing,
        a_cooked_ball_rests_on_cloth_of_other_substeps,
];

pub const THICKNESS: f32 = 0.002;
/// The weight of a cube, in N.
pub const WEIGHT: f32 = 0.4 * G;

/// Of 0.2 m and 0.4 kg.
pub fn cube(cells: u32, material: SolidMaterial) -> Outcome<SoftBodyCreationSettings> {
    Ok(awake(block([cells; 3], 0.2 / cells as f32, material)?)?.with_soft_collision(THICKNESS))
}

/// A softer one in eight cells, which needs few substeps.
fn coarse_cube(height: f32) -> Outcome<SoftBodyCreationSettings> {
    let material = FOAM.with_youngs_modulus(1e4).with_friction(0.5);
    Ok(cube(2, material)?.with_position([0.0, height, 0.0]))
}

/// A pinned square of 2 m at y = 0.
fn table() -> Outcome<SoftBodyCreationSettings> {
    let mut table = cloth(2, 2.0, 1.0)?;
    pin(&mut table, |_| true);
    Ok(settings(table)?.with_soft_collision(0.01))
}

fn momentum(world: &AnyWorld, body: SoftBodyId) -> Outcome<Vec3> {
    let properties = world.mass_properties(body)?;
    Ok(Vec3::from(properties.linear_velocity()) * properties.mass())
}

fn layers(rig: Rig) -> Outcome {
    drop_layers(rig, 25, 180)
}

fn coarse_layers_land_in_order(rig: Rig) -> Outcome {
    drop_layers(rig, 9, 24)
}

fn drop_layers(rig: Rig, side: u32, steps: usize) -> Outcome {
    let sheet = settings(cloth(side, 1.2, 0.3)?)?.with_friction(0.5);
    let sheet = sheet.with_self_collision(0.008).with_soft_collision(0.008);
    let mut world = rig.world();
    world.add_collider(Collider::new(Shape::sphere(0.3)).with_friction(0.5))?;
    world.add_collider(floor(0.5).with_position([0.0, -0.3, 0.0]))?;
    for layer in (0..5).map(|layer| layer as f32) {
        let turned = sheet.clone().with_rotation([0.0, 0.15 * layer, 0.0, 1.0]);
        world.add_soft_body(turned.with_position([0.0, 0.4 + 0.15 * layer, 0.0]))?;
    }
    for step in 0..steps {
        world.run(1)?;
        assert_eq!(crossings(&world), 0, "in step {step}");
    }
    let middle = |body| world.points(body)[(side * side / 2) as usize].y;
    let heights = Vec::from_iter(world.soft_bodies().map(middle));
    assert!(heights.is_sorted_by(|a, b| a + 0.004 < *b) && heights[4] < 0.4, "{heights:?}");
    Ok(())
}

fn stack(rig: Rig) -> Outcome {
    stack_cubes(rig, 4, 600)
}

/// Cubes of so few cells are too stiff in bending, and the top one leans 1.4 mm too little.
fn coarse_stack(rig: Rig) -> Outcome {
    stack_cubes(rig, 2, 60)
}

/// How far the middle of a cube in the stack gives way, by beam theory. Each slice below it is
/// squeezed by the weight above, and bent by that weight's offset. The top cube moves 3.7 mm.
fn elastic_shift(level: u8) -> Vec3 {
    let (area, second_moment, slice) = (0.2 * 0.2, 0.2f32.powi(4) / 12.0, 0.01);
    let middle = 0.1 + 0.2 * f32::from(level);
    let shift = |index: u8| {
        let height = (f32::from(index) + 0.5) * slice;
        let cubes_above = 2.0 - (height / 0.2).floor();
        let load = WEIGHT * (3.0 - height / 0.2);
        let moment = WEIGHT * 0.02 * cubes_above * (cubes_above + 1.0) / 2.0;
        Vec3::new(moment * (middle - height) / second_moment, -load / area, 0.0) * slice
    };
    (0..10 + 20 * level).map(shift).sum::<Vec3>() / FOAM.youngs_modulus()
}

/// Three cubes stand on each other, each 2 cm off the last.
fn stack_cubes(rig: Rig, cells: u32, steps: usize) -> Outcome {
    let (cube, mut world) = (cube(cells, FOAM.with_friction(0.5))?, rig.world());
    world.add_collider(floor(0.5))?;
    let place =
        |level: u8, gap: f32| Vec3::Y * 0.1 + Vec3::new(0.02, 0.2 + gap, 0.0) * f32::from(level);
    let cubes = [0, 1, 2].map(|level| cube.clone().with_position(place(level, 0.01)));
    let cubes = cubes.map(|cube| world.add_soft_body(cube).unwrap());
    world.run(steps)?;
    assert_eq!(crossings(&world), 0);
    for (level, &cube) in (0..).zip(&cubes) {
        let expected = place(level, THICKNESS) + elastic_shift(level);
        let found = Vec3::from(world.mass_properties(cube)?.centre_of_mass());
        assert_below("the distance from its place", found.distance(expected), 0.002);
    }
    for (cube, expected) in [(cubes[0], -2.0 * WEIGHT), (cubes[2], WEIGHT)] {
        let force = world.soft_contacts(cube)?[0].force()[1];
        assert_near("the middle cube's force", force, expected, 0.05 * expected.abs());
    }
    cubes.iter().try_for_each(|&cube| world.set_allow_sleeping(cube, true))?;
    world.run(90)?;
    let sleeps = |&cube| world.is_sleeping(cube) == Ok(true);
    assert!(cubes.iter().all(sleeps), "{} m/s", top_speed(&world));
    Ok(())
}

fn head_on(rig: Rig) -> Outcome {
    let (cube, mut world) =
        (cube(4, FOAM.with_damping(0.0))?.with_linear_damping(0.0), rig.world());
    world.set_gravity([0.0; 3])?;
    let a = world.add_soft_body(cube.clone().with_position([-0.2, 0.0, 0.0]))?;
    let b = world.add_soft_body(cube.with_position([0.2, 0.013, 0.021]))?;
    world.add_impulse(a, Vec3::X * 2.0)?;
    world.add_impulse(b, Vec3::X * -2.0)?;
    for _ in 0..30 {
        world.run(1)?;
        assert_eq!(crossings(&world), 0);
    }
    let [first, second] = [momentum(&world, a)?, momentum(&world, b)?];
    assert_below("the momentum, over that of one", (first + second).length() / 2.0, 1e-3);
    assert!((-2.0..-0.2).contains(&first.x), "it should rebound, and no faster: {first}");
    Ok(())
}

fn the_samples_end_without_a_crossing(rig: Rig) -> Outcome {
    let all = [hello_heap::scene()?, hello_curtain::scene()?, hello_toys::scene()?];
    for scene in &all {
        let (mut world, body) = rig.start(scene)?;
        world.run(100)?;
        assert_eq!(crossings(&world), 0);
        assert!(!world.soft_contacts(body)?.is_empty());
    }
    Ok(())
}

fn it_is_off_unless_both_ask_and_share_a_layer(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(table()?.with_layers(1))?;
    let bead = |x: f32| particle([x, 0.1, 0.3]);
    let beads = [
        bead(0.0)?.with_soft_collision(0.03),
        bead(0.1)?,
        bead(0.2)?.with_self_collision(0.03),
        bead(0.4)?.with_soft_collision(0.03).with_layer_mask(2),
    ];
    let beads = beads.map(|bead| world.add_soft_body(bead).unwrap());
    world.run(20)?;
    assert_near("the height of the one that asked", world.points(beads[0])[0].y, 0.02, 1e-4);
    assert!(beads[1..].iter().all(|&bead| world.points(bead)[0].y < -0.3));
    Ok(())
}

fn a_fast_particle_stops_at_a_face(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(table()?)?;
    for (x, sign) in [(0.3, 1.0), (-0.3, -1.0)] {
        let bullet =
            world.add_soft_body(particle([x, sign * 2.0, 0.1])?.with_soft_collision(0.01))?;
        world.set_gravity_factor(bullet, 0.0)?;
        world.set_vertex_velocity(bullet, 0, [0.0, -sign * 200.0, 0.0])?;
        world.run(2)?;
        assert_near("its height", world.points(bullet)[0].y, sign * 0.01, 1e-4);
    }
    Ok(())
}

/// Each is one edge, so only the middles of edges can meet.
fn crossed_ropes_meet_between_their_vertices(rig: Rig) -> Outcome {
    let rope = |end: Vec3, inv_mass: f32| {
        let mut rope = dust([]);
        rope.append_line(-end, end, 1, 0.0)?;
        rope.vertices_mut().iter_mut().for_each(|vertex| vertex.set_inv_mass(inv_mass));
        Ok::<_, Error>(settings(rope)?.with_soft_collision(0.02))
    };
    let (mut world, _) = rig.with(rope(Vec3::X, 0.0)?)?;
    let upper = world.add_soft_body(rope(Vec3::Z, 1.0)?.with_position([0.3, 0.5, 0.0]))?;
    world.run(40)?;
    assert_near("the height", centroid(&world.points(upper)).y, 0.02, 1e-3);
    Ok(())
}

/// On a slope of 0.5, with the geometric mean of two frictions.
fn friction_holds_or_slides(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(table()?.with_friction(1.0))?;
    world.set_gravity([G * 0.5, -G, 0.0])?;
    let scrap = settings(cloth(4, 0.2, 0.1)?)?.with_soft_collision(0.01).with_linear_damping(0.0);
    let [rough, smooth] = [(0.36, -0.5), (0.04, 0.5)].map(|(friction, z)| {
        let scrap = scrap.clone().with_friction(friction).with_position([-0.7, 0.01, z]);
        world.add_soft_body(scrap).unwrap()
    });
    world.run(30)?;
    assert_near("the rough one's slip", centroid(&world.points(rough)).x + 0.7, 0.0, 1e-3);
    let speed = (0.5 - 0.2) * G * 0.5;
    assert_near("the smooth one's speed", centroid(&world.motions(smooth)).x, speed, 0.03 * speed);
    Ok(())
}

fn a_cooked_ball_rests_on_cloth_of_other_substeps(rig: Rig) -> Outcome {
    rest_a_ball_on_cloth(rig, 0)
}

fn a_settled_ball_weighs_on_cloth_of_other_substeps(rig: Rig) -> Outcome {
    rest_a_ball_on_cloth(rig, 100)
}

/// The CPU takes the first `skipped` of the 120 steps.
fn rest_a_ball_on_cloth(rig: Rig, skipped: usize) -> Outcome {
    let mut net = cloth(7, 1.0, 4.0)?;
    pin(&mut net, |point| point.abs().max_element() > 0.49);
    let (mut world, net) = rig.with(settings(net)?.with_soft_collision(0.01).with_substeps(3))?;
    let ball = ball()?.with_soft_collision(0.01).with_position([0.0, RADIUS + 0.02, 0.0]);
    let ball = world.add_soft_body(ball.with_linear_damping(8.0))?;
    rig.fast_forward(&mut world, skipped)?;
    world.run(120 - skipped)?;
    assert_eq!(crossings(&world), 0);
    assert_eq!(world.substep_report(net)?.used(), world.substep_report(ball)?.used());
    let weight = world.mass_properties(ball)?.mass() * G;
    assert_near("the force", world.soft_contacts(ball)?[0].force()[1], weight, 0.05 * weight);
    Ok(())
}

fn events_and_forces_tell_of_it(rig: Rig) -> Outcome {
    let (mut world, lower) = rig.with(coarse_cube(0.1)?.with_contact_reports(true))?;
    world.add_collider(floor(0.5))?;
    let upper = world.add_soft_body(coarse_cube(0.305)?.with_linear_damping(10.0))?;
    let mut events = Vec::new();
    for _ in 0..25 {
        world.run(1)?;
        let is_soft = |event: &&Event| !matches!(event, Event::ContactBegan { .. });
        events.extend(world.events().iter().filter(is_soft));
    }
    assert!(
        matches!(events[..], [Event::SoftContactBegan { bodies, .. }] if bodies == [lower, upper])
    );
    let (weight, [on_upper]) = (Vec3::Y * WEIGHT, world.soft_contacts(upper)?) else { panic!() };
    assert_eq!((on_upper.other(), world.soft_contacts(lower)?[0].other()), (lower, upper));
    assert_at("the force", on_upper.force(), weight, 0.1);
    assert_at("its reaction", world.soft_contacts(lower)?[0].force(), -weight, 0.1);
    let forces =
        world.soft_contact_forces(lower)?.into_iter().map(Vec3::from).zip(world.points(lower));
    let on_top = forces.filter(|(_, point)| point.y > 0.19).map(|contact| contact.0).sum::<Vec3>();
    assert_at("the forces on its top", on_top, -weight, 0.1);
    let on_floor =
        world.contacts(lower)?.iter().map(|contact| Vec3::from(contact.force())).sum::<Vec3>();
    assert_at("the floor's force", on_floor, 2.0 * weight, 0.2);
    assert_says(world.soft_contact_forces(upper), &["contact report"]);

    world.remove_soft_body(upper)?;
    world.run(1)?;
    assert!(
        matches!(world.events(), [Event::SoftContactEnded { bodies, .. }] if *bodies == [lower, upper])
    );
    assert_eq!(world.soft_contacts(lower)?, []);
    Ok(())
}

fn a_touch_wakes_and_so_does_a_lost_support(rig: Rig) -> Outcome {
    let sleepy = |height| {
        Ok::<_, Error>(coarse_cube(height)?.with_allow_sleeping(true).with_sleep_delay(0.1))
    };
    let (mut world, lower) = rig.with(sleepy(0.1)?)?;
    world.add_collider(floor(0.5))?;
    world.put_to_sleep(lower)?;
    let upper = world.add_soft_body(sleepy(0.4)?)?;
    world.run(2)?;
    assert!(world.is_sleeping(lower)?);
    world.run(8)?;
    assert!(!world.is_sleeping(lower)?);
    world.run(40)?;
    assert!(world.is_sleeping(lower)? && world.is_sleeping(upper)?);
    assert_near("the upper one's bottom", world.bounds(upper)?.min()[1], 0.2, 0.005);
    world.teleport(lower, Teleport::new([0.0; 3], [5.0, 0.0, 0.0]))?;
    world.run(15)?;
    assert_below("its bottom since", world.bounds(upper)?.min()[1], 0.02);
    Ok(())
}

fn a_thrown_body_wakes_what_it_reaches(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(coarse_cube(0.0)?)?;
    world.set_gravity([0.0; 3])?;
    let sleeper = world.add_soft_body(coarse_cube(0.3)?)?;
    world.put_to_sleep(sleeper)?;
    let paddle = Collider::new(Shape::cuboid([1.0, 0.1, 1.0])).with_position([0.0, -0.21, 0.0]);
    world.add_collider(paddle.with_linear_velocity(Vec3::Y * 9.0))?;
    world.run(1)?;
    assert!(momentum(&world, sleeper)?.y > 0.1);
    assert_eq!(crossings(&world), 0);
    Ok(())
}

/// The box of the table's diagonal holds all of the cloth's edges.
fn fine_cloth_lies_on_a_coarse_one(rig: Rig) -> Outcome {
    let (mut world, table) = rig.with(table()?)?;
    let fine = settings(cloth(120, 1.0, 1.0)?)?.with_soft_collision(0.01);
    let fine = world.add_soft_body(fine.with_position([0.0, 0.01, 0.0]))?;
    world.run(1)?;
    assert!(
        matches!(world.events(), [Event::SoftContactBegan { bodies, .. }] if *bodies == [table, fine])
    );
    assert_at("the force", world.soft_contacts(fine)?[0].force(), Vec3::Y * G, 0.1);
    Ok(())
}

/// Beads that are held by soft springs in a table, which would push them out to its thickness.
fn attached_bodies_ignore_each_other_near_the_joint(rig: Rig) -> Outcome {
    let beads = dust([0.3, 0.35, 0.6, 0.8].map(|x| Vertex::new([x, 0.002, 0.1])));
    let beads = settings(beads)?.with_soft_collision(0.01);
    for is_table_first in [true, false] {
        let (mut world, first) = rig.with(if is_table_first { table()? } else { beads.clone() })?;
        let second = world.add_soft_body(if is_table_first { beads.clone() } else { table()? })?;
        let [table, beads] = if is_table_first { [first, second] } else { [second, first] };
        world.set_gravity([0.0; 3])?;
        let joint = Attachment::new(beads, table).with_points([0]).with_filtering_offset(0.1);
        assert_says(
            world.add_attachment(joint.clone().with_ignored_pairs([[2, 4]])),
            &["ignored pair 0", "4"],
        );
        let joint =
            world.add_attachment(joint.with_ignored_pairs([[2, 0], [2, 1], [2, 2], [2, 3]]))?;
        assert_eq!(world.filtered_vertices(joint)?, [0, 1]);
        world.run(2)?;
        // The last bead is pushed out by a thickness in 1/30 s, and keeps the 5 cm/s that an overlap may give.
        assert_near("the last bead's speed", world.motions(beads)[3].y, 0.05, 1e-3);
        let flight = 0.05 * (2.0 * DT - 0.008 / 0.3);
        let heights = [0.002, 0.002, 0.002, 0.01 + flight];
        for (point, height) in world.points(beads).into_iter().zip(heights) {
            assert_near("a bead's height", point.y, height, 1e-4);
        }
    }
    Ok(())
}

fn pile(rig: Rig) -> Outcome<(AnyWorld, [SoftBodyId; 2])> {
    let (mut world, cube) = rig.with(coarse_cube(0.1)?)?;
    world.add_collider(floor(0.5))?;
    let sheet =
        settings(cloth(9, 0.4, 0.1)?)?.with_self_collision(0.005).with_soft_collision(0.005);
    let sheet = world.add_soft_body(sheet.with_position([0.013, 0.22, 0.007]))?;
    world.run(8)?;
    assert_eq!(world.soft_contacts(cube)?.len(), 1);
    Ok((world, [cube, sheet]))
}

fn a_snapshot_goes_on_alike(rig: Rig) -> Outcome {
    let (mut world, [cube, _]) = pile(rig)?;
    let (snapshot, mut cpu) = (world.snapshot()?, world.copy_to(CpuBackend::new())?);
    world.run(2)?;
    let first = (state(&world), world.soft_contacts(cube)?.to_vec());
    world.restore(&snapshot)?;
    world.run(2)?;
    assert!((state(&world), world.soft_contacts(cube)?.to_vec()) == first);
    cpu.run(2)?;
    let gaps = cpu.soft_bodies().map(|body| widest_gap(&cpu.points(body), &world.points(body)));
    // The backends solve contacts in different orders.
    assert_below("the gap to the CPU", largest(gaps), 2e-3);
    Ok(())
}

fn a_diverging_body_spares_the_other(rig: Rig) -> Outcome {
    let (mut world, [cube, sheet]) = pile(rig)?;
    let before = world.points(cube);
    world.set_gravity_factor(sheet, 3e38)?;
    assert!(matches!(world.step(DT), Err(Error::Diverged { bodies, .. }) if bodies == [sheet]));
    world.run(1)?;
    assert_below("the cube's move", widest_gap(&before, &world.points(cube)), 0.01);
    Ok(())
}

fn bad_settings_are_refused(rig: Rig) -> Outcome {
    let (bead, mut world) = (particle(Vec3::ZERO)?, rig.world());
    assert_says(
        world.add_soft_body(bead.clone().with_self_collision(0.0)),
        &["self-collision thickness"],
    );
    assert_says(
        world.add_soft_body(bead.clone().with_soft_collision(f32::NAN)),
        &["soft collision thickness"],
    );
    assert_says(world.add_soft_body(bead.clone().with_self_collision_filter(-1.0)), &["filter"]);
    let body = world.add_soft_body(bead)?;
    let hook = Attachment::new(body, pliant::AttachmentTarget::World).with_points([0]);
    assert_says(world.add_attachment(hook.with_ignored_pairs([[0, 0]])), &["not a soft body"]);
    Ok(())
}
