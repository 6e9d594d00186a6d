//! What has crossed comes apart, calmly.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use pliant::{Attachment, CpuBackend, SoftBodyCreationSettings, SoftBodyId, Teleport, Vertex};
use pliant::{ClothMaterial, SoftBodyBuilder};

use crate::collision_meshes::ball;
use crate::crossings::crossings;
use crate::rig::*;
use crate::self_collision::{cloth, top_speed};
use crate::shapes::{dust, settings};
use crate::solids::{FOAM, awake, block, floor, pin};

cases![
    a_cloth_is_put_through_itself,
    coarse_sheets_start_through_each_other,
    a_rope_starts_through_a_cloth,
    sheets_in_one_place_make_a_stack,
    ropes_in_one_place_part,
    what_was_built_crossed_is_left_alone,
    an_attachment_allows_a_crossing_until_it_is_removed,
    a_snapshot_untangles_alike;
    slow:
        a_cube_starts_in_another,
        a_cloth_starts_low_in_a_cube_on_the_floor,
        a_rope_or_a_cloth_starts_inside_a_cube,
        a_cloth_is_teleported_into_a_cube,
        a_cube_is_restored_into_another,
        a_fine_cloth_is_put_through_itself,
        a_fold_is_pressed_through_itself_on_a_floor,
        sheets_start_through_each_other,
        sheets_start_through_each_other_over_a_floor,
        solids_start_in_each_other,
        cooked_balls_start_in_each_other,
        a_stack_starts_with_overlaps,
        pins_force_a_cloth_through_itself,
        self_collision_is_turned_on_in_a_heap;
    falls_short:
        pins_crumple_an_edge_through_the_middle,
        an_upright_sheet_starts_half_through_another_over_a_floor,
];

/// The world must have crossings, and none from 2 s on. Returns the top speed on the way.
pub fn come_apart(world: &mut AnyWorld) -> Outcome<f32> {
    let (mut speed, mut last) = (0.0f32, None);
    for step in 0..132 {
        last = if crossings(world) > 0 { Some(step) } else { last };
        world.run(1)?;
        speed = speed.max(top_speed(world));
    }
    assert_below(
        "the time of the last crossing",
        last.expect("it had a crossing") as f32 * DT,
        2.0,
    );
    Ok(speed)
}

/// With nothing else to move them, no vertex goes faster than a fall of 20 cm would make it.
fn come_apart_calmly(world: &mut AnyWorld) -> Outcome {
    world.set_gravity([0.0; 3])?;
    assert_below("the top speed", come_apart(world)?, 2.0);
    Ok(())
}

/// Of 1 m and 0.2 kg, and a fifth of its spacing thick.
fn sheet(side: u32) -> Outcome<SoftBodyCreationSettings> {
    let (sheet, thickness) = (settings(cloth(side, 1.0, 0.2)?)?, 0.2 / (side - 1) as f32);
    Ok(sheet.with_self_collision(thickness).with_soft_collision(thickness))
}

/// Of 0.2 m, or of so many cells of 5 cm.
fn brick(cells: [u32; 3]) -> Outcome<SoftBodyCreationSettings> {
    Ok(awake(block(cells, 0.05, FOAM.with_friction(0.5))?)?.with_soft_collision(0.002))
}

/// Bends a sheet without stretching it. `slope` gives each row's angle from its place, which is from -0.5 to 0.5.
fn bend(
    world: &mut AnyWorld,
    body: SoftBodyId,
    start: Vec3,
    slope: impl Fn(f32) -> f32,
) -> Outcome {
    let (points, mut profile) = (world.points(body), vec![start]);
    let (side, rows) = (points.len().isqrt(), (points.len().isqrt() - 1) as f32);
    for row in 0..side {
        let angle = slope((row as f32 + 0.5) / rows - 0.5);
        profile.push(profile[row] + Vec3::new(0.0, angle.sin(), angle.cos()) / rows);
    }
    (0..).zip(points).try_for_each(|(v, point)| {
        world.set_vertex_position(body, v, profile[v as usize / side] + point * Vec3::X)
    })
}

/// It is rolled into a loop whose ends pass through each other.
fn looped(rig: Rig, side: u32) -> Outcome<AnyWorld> {
    let (mut world, body) = rig.with(sheet(side)?)?;
    bend(&mut world, body, Vec3::ZERO, |place| place.clamp(-0.225, 0.225) * 10.4)?;
    Ok(world)
}

fn a_cloth_is_put_through_itself(rig: Rig) -> Outcome {
    come_apart_calmly(&mut looped(rig, 13)?)
}

fn a_fine_cloth_is_put_through_itself(rig: Rig) -> Outcome {
    [21, 48].into_iter().try_for_each(|side| come_apart_calmly(&mut looped(rig, side)?))
}

/// A cloth lies folded in two, and patches of its upper half are put under its lower half.
fn a_fold_is_pressed_through_itself_on_a_floor(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(sheet(31)?)?;
    world.add_collider(floor(0.5))?;
    bend(&mut world, body, Vec3::Y * 0.02, |place| (place * 30.0 + 0.5).clamp(0.0, 1.0) * 3.1)?;
    for (vertex, point) in (0..).zip(world.points(body)).skip(31 * 16) {
        let patches = [([0.0, 0.25], 0.15), ([0.5, 0.0], 0.2), ([-0.35, 0.2], 0.05)];
        if patches
            .iter()
            .any(|&([x, z], radius)| point.with_y(0.0).distance(Vec3::new(x, 0.0, z)) < radius)
        {
            world.set_vertex_position(body, vertex, point.with_y(0.01))?;
        }
    }
    come_apart(&mut world).map(drop)
}

/// The second sheet is turned by these angles about y and x, and moved by this offset.
const CROSSED: [(f32, f32, [f32; 3]); 6] = [
    (0.0, FRAC_PI_2, [0.0, 0.0, 0.0]),
    (0.0, FRAC_PI_2, [0.5, 0.0, 0.0]),
    (0.0, 0.05, [0.0, 0.0, 0.1]),
    (0.4, 0.1, [0.3, 0.0, 0.2]),
    (0.8, 0.7, [0.1, 0.1, -0.1]),
    (1.9, 1.2, [-0.2, -0.15, 0.1]),
];

fn crossed(rig: Rig, side: u32, (yaw, pitch, offset): (f32, f32, [f32; 3])) -> Outcome<AnyWorld> {
    let (mut world, _) = rig.with(sheet(side)?)?;
    let turn = Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch);
    world.add_soft_body(sheet(side)?.with_rotation(turn).with_position(offset))?;
    Ok(world)
}

fn coarse_sheets_start_through_each_other(rig: Rig) -> Outcome {
    come_apart_calmly(&mut crossed(rig, 7, CROSSED[4])?)
}

fn sheets_start_through_each_other(rig: Rig) -> Outcome {
    CROSSED.into_iter().try_for_each(|pose| come_apart_calmly(&mut crossed(rig, 25, pose)?))
}

fn come_apart_over_a_floor(mut world: AnyWorld) -> Outcome {
    world.add_collider(floor(0.5).with_position([0.0, -0.7, 0.0]))?;
    come_apart(&mut world).map(drop)
}

fn sheets_start_through_each_other_over_a_floor(rig: Rig) -> Outcome {
    [0, 2, 3, 4, 5]
        .into_iter()
        .try_for_each(|pose| come_apart_over_a_floor(crossed(rig, 25, CROSSED[pose])?))
}

/// The upright one collapses into a heap before they are apart.
fn an_upright_sheet_starts_half_through_another_over_a_floor(rig: Rig) -> Outcome {
    come_apart_over_a_floor(crossed(rig, 25, CROSSED[1])?)
}

/// Two bodies must end with neither's middle in the other, and with the momentum that they had.
fn part_solids(rig: Rig, both: [SoftBodyCreationSettings; 2]) -> Outcome {
    let mut world = rig.world();
    let [a, b] = both.map(|body| world.add_soft_body(body.with_linear_damping(0.0)).unwrap());
    come_apart_calmly(&mut world)?;
    let [a, b] = [a, b].map(|body| world.mass_properties(body).unwrap());
    let momentum =
        Vec3::from(a.linear_velocity()) * a.mass() + Vec3::from(b.linear_velocity()) * b.mass();
    assert_below("the speed of both together", momentum.length() / (a.mass() + b.mass()), 3e-3);
    assert_below(
        "the speed at which they part",
        Vec3::from(a.linear_velocity()).distance(b.linear_velocity().into()),
        0.15,
    );
    assert!(Vec3::from(a.centre_of_mass()).distance(b.centre_of_mass().into()) > 0.12);
    Ok(())
}

fn a_cube_starts_in_another(rig: Rig) -> Outcome {
    part_solids(rig, [brick([2; 3])?, brick([3; 3])?.with_position([0.05, 0.02, 0.0])])
}

fn solids_start_in_each_other(rig: Rig) -> Outcome {
    let turn = Quat::from_rotation_y(0.5) * Quat::from_rotation_x(0.3);
    for other in [
        brick([4; 3])?,
        brick([4; 3])?.with_position([0.15, 0.0, 0.0]),
        brick([4; 3])?.with_position([0.02, 0.03, 0.01]).with_rotation(turn),
        brick([2; 3])?.with_position([0.01, 0.0, 0.0]),
        brick([12, 1, 1])?,
    ] {
        part_solids(rig, [brick([4; 3])?, other.clone()])?;
        let mut world = rig.world();
        world.add_collider(floor(0.5).with_position([0.0, -0.15, 0.0]))?;
        world.add_soft_body(brick([4; 3])?)?;
        world.add_soft_body(other)?;
        come_apart(&mut world)?;
    }
    Ok(())
}

/// Eight slabs of 5 cm are stacked flush, or each 1 mm into the next.
fn a_stack_starts_with_overlaps(rig: Rig) -> Outcome {
    for spacing in [0.05, 0.049] {
        let mut world = rig.world();
        world.add_collider(floor(0.5))?;
        for level in (0..8u8).rev() {
            world.add_soft_body(brick([4, 1, 4])?.with_position([
                0.0,
                0.025 + spacing * f32::from(level),
                0.0,
            ]))?;
        }
        world.run(120)?;
        assert_eq!(crossings(&world), 0);
        let top = world.soft_bodies().next().unwrap();
        assert_near("its height", world.bounds(top)?.max()[1], 8.0 * 0.05 + 7.0 * 0.002, 0.005);
    }
    Ok(())
}

fn a_cube_is_restored_into_another(rig: Rig) -> Outcome {
    let (mut world, first) = rig.with(brick([2; 3])?)?;
    world.set_gravity([0.0; 3])?;
    world.run(1)?;
    let saved = world.snapshot()?;
    world.teleport(first, Teleport::new([0.0; 3], [1.0, 0.0, 0.0]))?;
    world.add_soft_body(brick([2; 3])?.with_position([0.06, 0.02, 0.01]))?;
    world.run(5)?;
    world.restore_body(first, &saved)?;
    come_apart_calmly(&mut world)
}

fn cooked_balls_start_in_each_other(rig: Rig) -> Outcome {
    let ball = ball()?.with_soft_collision(0.005);
    part_solids(rig, [ball.clone(), ball.with_position([0.1, 0.3, 0.05])])
}

fn a_cloth_is_teleported_into_a_cube(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(brick([3; 3])?)?;
    let cloth = world.add_soft_body(sheet(9)?.with_position([0.0, 1.0, 0.0]))?;
    world.set_gravity([0.0; 3])?;
    world.run(3)?;
    world.teleport(cloth, Teleport::new([0.0, 1.0, 0.0], [0.02, 0.01, 0.03]))?;
    come_apart_calmly(&mut world)
}

/// Of 0.5 m, with a fifth of it below the middle of a sheet.
fn rope_and_sheet(rig: Rig) -> Outcome<(AnyWorld, [SoftBodyId; 2])> {
    let mut rope = dust(
        (0..11).map(|i| Vertex::new([0.02, 0.05 * i as f32 - 0.12, 0.04]).with_inv_mass(200.0)),
    );
    rope.add_chain(&Vec::from_iter(0..11), 0.0);
    let (mut world, rope) = rig.with(settings(rope)?.with_soft_collision(0.01))?;
    let sheet = world.add_soft_body(sheet(9)?)?;
    world.set_gravity([0.0; 3])?;
    Ok((world, [rope, sheet]))
}

fn is_above(world: &AnyWorld, [rope, sheet]: [SoftBodyId; 2]) -> bool {
    world.points(rope)[0].y > world.points(sheet)[40].y
}

fn a_rope_starts_through_a_cloth(rig: Rig) -> Outcome {
    let (mut world, both) = rope_and_sheet(rig)?;
    assert!(!is_above(&world, both));
    world.run(90)?;
    assert!(is_above(&world, both));
    Ok(())
}

/// Two are copies, and the third is turned. They lie on the floor.
fn sheets_in_one_place_make_a_stack(rig: Rig) -> Outcome {
    let (mut world, sheet) = (rig.world(), sheet(5)?.with_soft_collision(0.004));
    world.add_collider(floor(0.5))?;
    for turn in [0.0, 0.0, 0.4] {
        world.add_soft_body(sheet.clone().with_rotation(Quat::from_rotation_y(turn)))?;
    }
    world.run(20)?;
    assert_eq!(crossings(&world), 0);
    for (body, level) in world.soft_bodies().zip([0.0, 0.004, 0.008]) {
        assert_near("the height of its middle", world.points(body)[12].y, level, 1e-3);
    }
    Ok(())
}

/// Of 10 cm and 2 g, and 5 mm thick.
fn string() -> Outcome<SoftBodyCreationSettings> {
    let mut rope = SoftBodyBuilder::default();
    rope.append_line([-0.05, 0.0, 0.0], [0.05, 0.0, 0.0], 5, 0.0)?;
    rope.set_total_mass(0.002)?;
    Ok(settings(rope)?.with_soft_collision(0.005))
}

fn ropes_in_one_place_part(rig: Rig) -> Outcome {
    let (mut world, first) = rig.with(string()?)?;
    let second = world.add_soft_body(string()?)?;
    world.set_gravity(Vec3::ZERO)?;
    world.run(15)?;
    for (a, b) in world.points(first).into_iter().zip(world.points(second)) {
        assert_below("how much they overlap", 0.005 - a.distance(b), 5e-4);
    }
    assert_below("the top speed", top_speed(&world), 0.1);
    Ok(())
}

fn a_cloth_starts_low_in_a_cube_on_the_floor(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(brick([8; 3])?.with_position(Vec3::Y * 0.2))?;
    let sheet = settings(cloth(13, 0.6, 0.07)?)?.with_soft_collision(0.005);
    world.add_soft_body(sheet.with_position([0.01, 0.13, 0.013]))?;
    world.add_collider(floor(0.5))?;
    come_apart(&mut world).map(drop)
}

fn a_rope_or_a_cloth_starts_inside_a_cube(rig: Rig) -> Outcome {
    for inner in [string()?, settings(cloth(5, 0.1, 0.002)?)?.with_soft_collision(0.005)] {
        let (mut world, cube) = rig.with(brick([4; 3])?)?;
        let inner = world.add_soft_body(inner.with_position([0.01, 0.02, 0.013]))?;
        world.set_gravity(Vec3::ZERO)?;
        world.run(120)?;
        assert_eq!(crossings(&world), 0);
        assert_below("the top speed", top_speed(&world), 1.0);
        let middle = centroid(&world.points(cube));
        assert!(
            world.points(inner).iter().all(|point| point.distance(middle) > 0.1),
            "it is outside"
        );
    }
    Ok(())
}

fn an_attachment_allows_a_crossing_until_it_is_removed(rig: Rig) -> Outcome {
    let (mut world, both @ [rope, sheet]) = rope_and_sheet(rig)?;
    let knot = world
        .add_attachment(Attachment::new(rope, sheet).with_points([2]).with_filtering_offset(0.2))?;
    world.run(20)?;
    assert_below("the speed", top_speed(&world), 1e-3);
    world.remove_attachment(knot)?;
    world.run(90)?;
    assert!(is_above(&world, both));
    Ok(())
}

/// Artists let one part of a mesh stick into another.
fn what_was_built_crossed_is_left_alone(rig: Rig) -> Outcome {
    let mut cross = cloth(6, 1.0, 0.2)?;
    // Its middle row lies in the first sheet.
    cross.append_grid(5, 5, 0.13)?;
    for vertex in &mut cross.vertices_mut()[36..] {
        vertex.set_position(Quat::from_rotation_x(1.3) * Vec3::from(vertex.position()));
    }
    let (mut world, body) = rig.with(settings(cross)?.with_self_collision(0.005))?;
    world.set_gravity([0.0; 3])?;
    let before = world.points(body);
    world.set_vertex_position(body, 0, before[0])?;
    world.run(15)?;
    assert!(crossings(&world) > 0);
    assert_below("the movement", widest_gap(&before, &world.points(body)), 1e-4);
    Ok(())
}

fn a_snapshot_untangles_alike(rig: Rig) -> Outcome {
    let mut world = crossed(rig, 7, CROSSED[3])?;
    world.run(3)?;
    let mut copy = world.copy_to(CpuBackend::new())?.copy_to(rig.backend())?;
    assert!(crossings(&copy) > 0);
    [&mut world, &mut copy].into_iter().try_for_each(|world| world.run(12))?;
    assert_eq!(state(&world), state(&copy));
    Ok(())
}

/// One half of a cloth is pinned. Pins take the far edge over that half and down through it. Then all let go.
fn pins_force_a_cloth_through_itself(rig: Rig) -> Outcome {
    let mut cloth = cloth(25, 1.0, 0.2)?;
    let inv_masses = Vec::from_iter(cloth.vertices().iter().map(Vertex::inv_mass));
    pin(&mut cloth, |point| point.z < -0.1 || point.z > 0.49 || (point.z - 0.333).abs() < 0.01);
    let (mut world, body) = rig.with(settings(cloth)?.with_self_collision(0.008))?;
    world.add_collider(floor(0.5).with_position([0.0, -0.2, 0.0]))?;
    let built = world.points(body);
    for step in 1..=150 {
        let (swing, turn) = ((step as f32 / 100.0).min(1.0) * PI, step as f32 / 150.0 * 1.5 * PI);
        let way = Vec3::new(0.0, 0.15 * swing.sin() + 0.025 * swing, 0.33 * (swing.cos() - 1.0));
        for pin in 20 * 25..21 * 25 {
            let place = built[pin as usize] + way;
            world.move_pin(body, pin, place)?;
            world.move_pin(
                body,
                pin + 4 * 25,
                place + Quat::from_rotation_x(-turn) * Vec3::Z * 0.16,
            )?;
        }
        world.run(1)?;
    }
    world.run(30)?;
    assert_below("the top speed while it is held through itself", top_speed(&world), 2.0);
    (0..)
        .zip(inv_masses)
        .try_for_each(|(vertex, inv_mass)| world.set_inv_mass(body, vertex, inv_mass))?;
    come_apart(&mut world).map(drop)
}

/// Without self-collision, all layers of a heap lie in one plane. They then cross everywhere, and in each fold.
fn self_collision_is_turned_on_in_a_heap(rig: Rig) -> Outcome {
    for yaw in [0.1, 0.4, 0.7, 1.0] {
        let ghost = settings(cloth(21, 1.0, 0.2)?)?
            .with_rotation(Quat::from_rotation_x(1.4) * Quat::from_rotation_y(yaw));
        let (mut world, body) = rig.with(ghost.with_position([0.0, 0.75, 0.0]))?;
        world.add_collider(floor(0.5))?;
        world.run(50)?;
        let mut flat = world.copy_to(rig.backend())?;
        world.set_self_collision(body, 0.01)?;
        come_apart(&mut world)?;

        // By then its layers lie in each other, which the count of crossings may miss.
        flat.run(50)?;
        flat.set_self_collision(body, 0.01)?;
        flat.run(120)?;
        assert_eq!(crossings(&flat), 0);
    }
    Ok(())
}

/// Three pins drag the edge of a fabric of 0.8 m through its pinned middle, which bunches it up. Then all let go.
fn pins_crumple_an_edge_through_the_middle(rig: Rig) -> Outcome {
    let mut cloth = SoftBodyBuilder::default();
    cloth.append_grid(17, 17, 0.05)?;
    cloth.create_cloth(
        ClothMaterial::new(0.2, 800.0).with_shear_stiffness(50.0).with_bend_stiffness(1e-5),
    )?;
    let inv_masses = Vec::from_iter(cloth.vertices().iter().map(Vertex::inv_mass));
    pin(&mut cloth, |at| {
        (at.x.abs() < 0.16 && (at.z - 0.175).abs() < 0.13) || (at.x.abs() < 0.06 && at.z < -0.39)
    });
    let cloth = settings(cloth)?.with_self_collision(0.01);
    for depth in [0.05, 0.08, 0.1, 0.13, 0.15] {
        let (mut world, body) = rig.with(cloth.clone())?;
        world.add_collider(floor(0.2).with_position([0.0, -0.25, 0.0]))?;
        let built = world.points(body);
        for time in (1..=180).map(|step| step as f32 * DT) {
            let (over, down) = (time.min(2.0), (time - 2.0).max(0.0));
            let way = Vec3::new(
                0.0,
                0.25 * (over * 0.45 * PI).sin() - (0.077 + depth) * down,
                0.25 * over + 0.012 * down,
            );
            (7..10).try_for_each(|pin| world.move_pin(body, pin, built[pin as usize] + way))?;
            world.run(1)?;
        }
        world.run(60)?;
        (0..)
            .zip(&inv_masses)
            .try_for_each(|(vertex, &inv_mass)| world.set_inv_mass(body, vertex, inv_mass))?;
        come_apart(&mut world)?;
    }
    Ok(())
}
