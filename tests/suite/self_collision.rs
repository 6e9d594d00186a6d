//! Cloth, ropes and solids do not pass through themselves.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use pliant::{BendType, Density, Event, SoftBodyBuilder, SoftBodyCreationSettings, SoftBodyId};
use pliant::{SolidMaterial, Vertex, VertexAttributes};
use pliant_samples::scenes::{cloth_self, soft_contacts};

use crate::crossings::crossings;
use crate::rig::*;
use crate::shapes::{dust, floor, settings};
use crate::solids::{awake, block, pin};

cases![
    a_narrow_fold_is_let_go,
    knot_that_is_jerked_tight,
    touching_at_rest,
    a_short_filter_lets_neighbours_push,
    a_solid_bar_does_not_curl_through_itself,
    a_crushed_body_reports_its_overflow;
    slow:
        fold,
        knot,
        heap,
        a_collapse_in_five_substeps;
    falls_short:
        a_collapse_of_100_000_vertices_in_five_substeps,
];

/// A level square without bends.
pub fn cloth(side: u32, size: f32, mass: f32) -> Outcome<SoftBodyBuilder> {
    strip(side, side, size / (side - 1) as f32, mass / (size * size))
}

fn strip(columns: u32, rows: u32, spacing: f32, mass_per_area: f32) -> Outcome<SoftBodyBuilder> {
    let mut cloth = SoftBodyBuilder::default();
    cloth.append_grid(columns, rows, spacing)?;
    cloth.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    cloth.set_density(Density::PerArea(mass_per_area))?;
    Ok(cloth)
}

pub fn top_speed(world: &AnyWorld) -> f32 {
    largest(world.soft_bodies().flat_map(|body| world.motions(body)).map(Vec3::length))
}

fn touches_itself(world: &AnyWorld, body: SoftBodyId) -> Outcome<bool> {
    Ok(world.soft_contacts(body)?.iter().any(|contact| contact.other() == body))
}

fn fold(rig: Rig) -> Outcome {
    for variant in 0..8 {
        let (world, body) = lower_and_let_go(rig, [25, variant], 480)?;
        assert!(world.is_sleeping(body)?, "{} m/s", top_speed(&world));
    }
    Ok(())
}

fn a_narrow_fold_is_let_go(rig: Rig) -> Outcome {
    lower_and_let_go(rig, [3, 0], 120).map(drop)
}

/// A cloth of 25 rows is lowered on a floor until its top row is at 8 cm, and let go. Each `variant` leans
/// more, and faces another way.
fn lower_and_let_go(
    rig: Rig,
    [columns, variant]: [u32; 2],
    steps: usize,
) -> Outcome<(AnyWorld, SoftBodyId)> {
    let mut cloth = strip(columns, 25, 0.4 / 24.0, 0.5 / (0.4 * 0.4))?;
    let inv_masses =
        Vec::from_iter(cloth.vertices()[..columns as usize].iter().map(Vertex::inv_mass));
    pin(&mut cloth, |point| point.z < -0.199);
    cloth.vertices_mut().iter_mut().for_each(|vertex| vertex.set_velocity([0.0, -0.007, 0.2]));
    let cloth = SoftBodyCreationSettings::new(&cloth.optimize()?).with_self_collision(0.003);
    let cloth = cloth.with_rotation(
        Quat::from_rotation_y(0.3 * variant as f32)
            * Quat::from_rotation_x((88.0 - 0.5 * variant as f32).to_radians()),
    );
    let (mut world, body) = rig.with(cloth.with_position([0.0, 0.2, 0.0]))?;
    world.add_collider(floor())?;
    let mut has_touched = false;
    for step in 0..steps {
        if step == 96 {
            (0..)
                .zip(&inv_masses)
                .try_for_each(|(pin, &inv_mass)| world.set_inv_mass(body, pin, inv_mass))?;
        }
        world.run(1)?;
        assert_eq!(crossings(&world), 0, "in step {step}");
        has_touched |= touches_itself(&world, body)?;
    }
    assert!(has_touched);
    assert_below("the height of its top", world.bounds(body)?.max()[1], 0.06);
    Ok((world, body))
}

/// The benchmark. Its top lands at 7 m/s, which is two thicknesses in a substep.
fn heap(rig: Rig) -> Outcome {
    let scene = cloth_self::scene()?;
    let (mut world, body) = rig.start(&scene)?;
    world.run(240)?;
    assert_below("the heap's height", world.bounds(body)?.max()[1], 0.6);
    assert!(touches_itself(&world, body)?);
    assert_eq!(crossings(&world), 0);

    let (mut ghost, body) = rig.start(&scene)?;
    ghost.set_self_collision(body, None)?;
    ghost.run(60)?;
    assert!(crossings(&ghost) > 10, "without self-collision it should cross");
    Ok(())
}

/// A loose overhand knot, in 100 segments of 1 cm along x.
pub fn overhand() -> Vec<Vec3> {
    let curve = |t: f32| {
        let (turn, beyond) = (t.clamp(-1.0, 1.0) * 0.9 * PI, t - t.clamp(-1.0, 1.0));
        let (radius, spin) = (2.0 - (3.0 * turn).cos(), 2.0 * turn);
        let trefoil = Vec3::new(radius * spin.sin(), radius * spin.cos(), (3.0 * turn).sin());
        let rise = (20.0 * beyond.abs()).min(2.0);
        (trefoil + Vec3::new(-8.0 * beyond, rise, 0.0)) * 0.015
    };
    let half = |sign: f32| {
        let mut points = vec![curve(0.0)];
        for point in (1..).map(|i| curve(sign * i as f32 * 1e-4)) {
            if point.distance(points[points.len() - 1]) >= 0.01 {
                points.push(point);
            }
            if points.len() == 51 {
                break;
            }
        }
        points
    };
    half(1.0).into_iter().rev().chain(half(-1.0).into_iter().skip(1)).collect()
}

/// Gauss's integral of a curve with itself. It is about 3 for an overhand knot, and 0 for a line.
pub fn writhe(points: &[Vec3]) -> f32 {
    let pieces = points.windows(2).flat_map(|ends| {
        (0..4).map(|i| (ends[0].lerp(ends[1], (i as f32 + 0.5) / 4.0), (ends[1] - ends[0]) / 4.0))
    });
    let (pieces, mut sum) = (Vec::from_iter(pieces), 0.0);
    for (index, (a, along)) in pieces.iter().enumerate() {
        for (b, other) in &pieces[..index] {
            sum += along.cross(*other).dot(a - b) / a.distance(*b).powi(3);
        }
    }
    (sum / TAU).abs()
}

pub fn knotted() -> Outcome<SoftBodyCreationSettings> {
    let mut rope = dust(overhand().into_iter().map(Vertex::new));
    rope.add_chain(&Vec::from_iter(0..101), 0.0);
    rope.set_density(Density::PerLength(0.1))?;
    rope.vertices_mut()[0].set_inv_mass(0.0);
    Ok(settings(rope)?.with_self_collision(0.01).with_linear_damping(5.0))
}

fn knot(rig: Rig) -> Outcome {
    tighten(rig, 120)
}

fn knot_that_is_jerked_tight(rig: Rig) -> Outcome {
    tighten(rig, 8)
}

/// It is pulled with 50 N. A tight overhand knot takes up 10.1 diameters (Pieranski and others, "Tight open knots").
fn tighten(rig: Rig, steps: usize) -> Outcome {
    let (mut world, body) = rig.with(knotted()?)?;
    world.set_gravity([0.0; 3])?;
    for step in 0..steps {
        let share = (2.0 * (step + 1) as f32 / steps as f32).min(1.0);
        world.add_vertex_force(body, 100, Vec3::X * 50.0 * share * share)?;
        world.run(1)?;
    }
    let points = world.points(body);
    assert_near("the writhe", writhe(&points), 3.0, 0.7);
    assert_near("the length in the knot", 1.0 - points[0].distance(points[100]), 0.1, 0.035);
    Ok(())
}

/// The cloth is thicker than its spacing.
fn touching_at_rest(rig: Rig) -> Outcome {
    assert_thickness_moves_nothing(rig, cloth(15, 0.14, 0.1)?, 0.025)
}

pub fn assert_thickness_moves_nothing(
    rig: Rig,
    builder: SoftBodyBuilder,
    thickness: f32,
) -> Outcome {
    let ghost = settings(builder)?;
    let (mut world, body) = rig.with(ghost.clone().with_self_collision(thickness))?;
    let ghost = world.add_soft_body(ghost)?;
    world.set_gravity([0.0; 3])?;
    let before = world.points(body);
    world.run(60)?;
    assert_below("the movement", widest_gap(&before, &world.points(body)), 1e-4);
    assert_below(
        "that beyond rounding",
        widest_gap(&world.points(ghost), &world.points(body)),
        1e-6,
    );
    assert!(!touches_itself(&world, body)?);
    Ok(())
}

/// Two loose triangles, 1 cm apart.
fn a_short_filter_lets_neighbours_push(rig: Rig) -> Outcome {
    let corners = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0]];
    let points = [0.0, 0.01].map(|y| corners.map(|[x, z]| Vertex::new([x, y, z])));
    let mut pair = dust(points.into_iter().flatten());
    pair.faces_mut().extend([[0, 1, 2], [3, 4, 5]]);
    let (mut world, body) = rig.with(settings(pair)?.with_self_collision(0.03))?;
    world.set_gravity([0.0; 3])?;
    world.run(2)?;
    assert_near("the gap", world.bounds(body)?.size()[1], 0.01, 1e-6);
    world.set_self_collision_filter(body, Some(0.005))?;
    world.run(2)?;
    assert_near("the gap", world.bounds(body)?.size()[1], 0.03, 2e-3);
    assert_below("the speed from that overlap", top_speed(&world), 0.06);
    Ok(())
}

/// A hairpin of foam, whose upper arm falls on its lower one.
fn a_solid_bar_does_not_curl_through_itself(rig: Rig) -> Outcome {
    let mut hairpin = block([10, 3, 2], 0.05, SolidMaterial::new(3e3, 0.3).with_density(100.0))?;
    let points =
        Vec::from_iter(hairpin.vertices().iter().map(|vertex| Vec3::from(vertex.position())));
    hairpin.tetrahedra_mut().retain(|tetrahedron| {
        let middle = centroid(&tetrahedron.vertices().map(|vertex| points[vertex as usize]));
        middle.y.abs() > 0.025 || middle.x < -0.2
    });
    pin(&mut hairpin, |point| point.y < -0.07);
    let (mut world, body) = rig.with(awake(hairpin)?.with_self_collision(0.004))?;
    world.run(90)?;
    assert!(touches_itself(&world, body)?);
    assert_eq!(crossings(&world), 0);
    Ok(())
}

fn a_crushed_body_reports_its_overflow(rig: Rig) -> Outcome {
    let mut crumbs = SoftBodyBuilder::default();
    crumbs.append_grid(20, 20, 0.1)?;
    let (mut world, body) = rig.with(settings(crumbs)?.with_self_collision(0.01))?;
    world.run(1)?;
    assert_eq!(world.events(), []);
    for (vertex, point) in (0..).zip(world.points(body)) {
        world.set_vertex_position(body, vertex, point * 1e-3)?;
    }
    world.run(1)?;
    let is_it = |event: &Event| matches!(*event, Event::SoftContactsOverflowed { body: named, .. } if named == body);
    assert!(world.events().iter().any(is_it));
    Ok(())
}

fn a_collapse_in_five_substeps(rig: Rig) -> Outcome {
    collapse(rig, 32)
}

fn a_collapse_of_100_000_vertices_in_five_substeps(rig: Rig) -> Outcome {
    collapse(rig, 317)
}

/// The cloth is down after 0.7 s.
fn collapse(rig: Rig, side: u32) -> Outcome {
    let mut scene = soft_contacts::collapse(side)?;
    scene.bodies[0] = scene.bodies[0].clone().with_substeps(5);
    let (mut world, _) = rig.start(&scene)?;
    for step in 1..=60 {
        world.run(1)?;
        let overflows = |event: &Event| matches!(event, Event::SoftContactsOverflowed { .. });
        assert!(!world.events().iter().any(overflows), "step {step} overflows");
        if step % 10 == 0 {
            assert_eq!(crossings(&world), 0);
        }
    }
    Ok(())
}
