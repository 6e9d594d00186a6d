//! Rods of a real material and real masses give the answers of beam theory, at default settings.

use std::f32::consts::{PI, TAU};
use std::f64::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use pliant::{
    Density, Rod, RodMaterial, RodState, SoftBodyBuilder, SoftBodyCreationSettings, Vertex,
};

use crate::rig::*;
use crate::shapes::settings;

cases![
    rod_too_soft,
    rod_frequency,
    rod_does_not_freeze_at_two_thousand_substeps,
    follows_the_elastica_from_stiff_to_limp,
    sag_needs_no_substeps_and_ignores_damping,
    damping_has_its_ratio,
    column_buckles_at_eulers_load,
    coil_has_its_stiffness,
    twist_has_its_own_stiffness,
    stretches_by_its_modulus,
    beam_between_two_clamps,
    ring_is_closed_by_sweeps;
    slow:
        sag_is_the_same_at_ten_thousand_substeps,
        rod_freezes,
];

pub const PIECES: u32 = 20;
/// Of a [`cantilever`].
pub const TIP: u32 = PIECES + 1;

pub fn steel(radius: f32) -> RodMaterial {
    RodMaterial::round(radius, 7_850.0, 200e9, 79e9)
}

/// From the origin to `tip`, after one more piece, which a pin makes a clamp.
pub fn cantilever(tip: Vec3, material: RodMaterial) -> Outcome<SoftBodyBuilder> {
    cantilever_in(PIECES, tip, material)
}

fn cantilever_in(pieces: u32, tip: Vec3, material: RodMaterial) -> Outcome<SoftBodyBuilder> {
    let mut rod = SoftBodyBuilder::default();
    rod.append_rod(-tip / pieces as f32, tip, pieces + 1, 0.0)?;
    rod.create_rods(material)?;
    rod.vertices_mut()[0].set_inv_mass(0.0);
    Ok(rod)
}

/// With no linear damping, which takes a share of the weight.
pub fn awake(rod: SoftBodyBuilder) -> Outcome<SoftBodyCreationSettings> {
    Ok(settings(rod)?.with_auto_substeps(1_000).with_linear_damping(0.0))
}

/// A cantilever along x, from compliances and not from a material.
fn by_hand(length: f32, mass_per_length: f32, stiffness: f32) -> Outcome<SoftBodyBuilder> {
    let (mut rod, piece) = (SoftBodyBuilder::default(), length / PIECES as f32);
    rod.append_rod(Vec3::X * -piece, Vec3::X * length, PIECES + 1, piece / (4.0 * stiffness))?;
    let root = &mut rod.bend_twists_mut()[0];
    *root = root.with_compliance(piece / (8.0 * stiffness));
    rod.set_density(Density::PerLength(mass_per_length))?;
    rod.vertices_mut()[0].set_inv_mass(0.0);
    Ok(rod)
}

#[track_caller]
pub fn assert_within(what: &str, found: f32, expected: f32, share: f32) {
    assert_near(what, found, expected, share * expected.abs());
}

/// The depth of a cantilever's tip over its reach, for a weight of `load` times `E I / L²`. With `ψ`
/// from the vertical and `s` from the tip, it shoots `ψ'' = load s sin ψ` for a level clamp.
fn elastica(load: f64) -> f32 {
    const STEPS: u32 = 4_000;
    let shoot = |mut angle: f64| {
        let (step, mut curvature, mut reach, mut depth) = (1.0 / f64::from(STEPS), 0.0, 0.0, 0.0);
        for i in 0..STEPS {
            angle += curvature * step / 2.0;
            (reach, depth) = (reach + angle.sin(), depth + angle.cos());
            curvature += load * (f64::from(i) + 0.5) * step * angle.sin() * step;
            angle += curvature * step / 2.0;
            if angle > 2.0 {
                break;
            }
        }
        (angle, depth / reach)
    };
    let (mut low, mut high) = (1e-60, FRAC_PI_2);
    for _ in 0..60 {
        let middle = f64::sqrt(low * high);
        *(if shoot(middle).0 > FRAC_PI_2 { &mut high } else { &mut low }) = middle;
    }
    shoot(high).1 as f32
}

/// How far a vertex has moved after `steps` under a force, without gravity.
fn deflection(
    rig: Rig,
    body: SoftBodyCreationSettings,
    (vertex, force): (u32, Vec3),
    steps: usize,
) -> Outcome<Vec3> {
    let (mut world, body) = rig.with(body)?;
    world.set_gravity(Vec3::ZERO)?;
    let rest = world.points(body)[vertex as usize];
    for _ in 0..steps {
        world.add_vertex_force(body, vertex, force)?;
        world.step(DT)?;
    }
    assert_below("substeps", world.substep_report(body)?.used() as f32, 25.0);
    Ok(world.points(body)[vertex as usize] - rest)
}

/// The times and heights of a cantilever's lowest points, as it swings under a small, sudden load.
fn troughs(rig: Rig, rod: SoftBodyCreationSettings, steps: usize) -> Outcome<Vec<[f32; 2]>> {
    let (mut world, body) = rig.with(rod)?;
    world.set_gravity([0.0, -0.1, 0.0])?;
    let heights = (0..steps).map(|_| world.run(1).map(|()| world.points(body)[TIP as usize].y));
    let heights = heights.collect::<Outcome<Vec<_>>>()?;
    let lowest = (2..).zip(heights.windows(3)).filter(|(_, y)| y[1] < y[0] && y[1] <= y[2]);
    // The vertex of the parabola through three samples.
    let offset = |y: &[f32]| (y[0] - y[2]) / (2.0 * (y[0] - 2.0 * y[1] + y[2]));
    Ok(lowest.map(|(step, y)| [(step as f32 + offset(y)) * DT, y[1]]).collect())
}

/// A 1 mm wire of 50 GPa bends by `F L³ / (3 E I)`, less 1% for its large deflection.
fn rod_too_soft(rig: Rig) -> Outcome {
    let wire = awake(by_hand(0.2, 0.005_07, 2.454e-3)?)?.with_linear_damping(4.0);
    let sag = -deflection(rig, wire, (TIP, Vec3::Y * -0.02), 60)?.y;
    assert_within("sag", sag, 0.0215, 0.03);
    Ok(())
}

/// A cantilever swings at `3.516 / (2 π) sqrt(E I / (m L⁴))`.
fn rod_frequency(rig: Rig) -> Outcome {
    let frequency = |mass: f32, stiffness: f32| 3.516 / TAU * (stiffness / mass).sqrt() / 0.25;
    let wire = steel(0.001);
    for (rod, expected, steps) in [
        (by_hand(0.5, 0.05, 0.02)?, frequency(0.05, 0.02), 120),
        (
            cantilever(Vec3::X * 0.5, wire)?,
            frequency(wire.mass_per_length(), wire.bend_stiffness()),
            30,
        ),
    ] {
        let troughs = troughs(rig, awake(rod)?, steps)?;
        assert_within("frequency", 2.0 / (troughs[2][0] - troughs[0][0]), expected, 0.03);
    }
    Ok(())
}

fn rod_freezes(rig: Rig) -> Outcome {
    droop(rig, 500, 10_000)
}

fn rod_does_not_freeze_at_two_thousand_substeps(rig: Rig) -> Outcome {
    droop(rig, 40, 2_000)
}

/// In very short substeps, both a vertex's flight and its correction are under its last bit. The
/// arguments are the substeps of a rod that settles, and of one that starts to fall.
fn droop(rig: Rig, settling: u32, falling: u32) -> Outcome {
    let tip_after = |substeps: u32, steps: usize| -> Outcome<Vec3> {
        let rod = awake(by_hand(0.3, 0.03, 7.946e-4)?)?.with_linear_damping(20.0);
        let (mut world, body) = rig.with(rod.with_substeps(substeps))?;
        world.run(steps).map(|()| world.points(body)[TIP as usize])
    };
    let settled = tip_after(settling, 80)?;
    assert_within("depth over reach", -settled.y / settled.x, elastica(10.0), 0.02);
    let hurried = tip_after(falling, 2)?;
    assert_within("its early fall", hurried.y, tip_after(200, 2)?.y, 0.02);
    Ok(())
}

/// The master curve of Romero and others, "Physical validation of simulators in computer graphics".
fn follows_the_elastica_from_stiff_to_limp(rig: Rig) -> Outcome {
    let (length, mass) = (0.3_f32, 0.03);
    let mut world = rig.world();
    let mut rods = Vec::new();
    // A limp rod bends only near its clamp, and needs short pieces there.
    for (load, pieces) in
        [(1e-3, 20), (0.1, 20), (1.0, 20), (10.0, 20), (100.0, 20), (1e3, 50), (1e4, 100)]
    {
        let material = RodMaterial::new(mass, mass * G * length.powi(3) / load).with_damping(0.02);
        let rod =
            awake(cantilever_in(pieces, Vec3::X * length, material)?)?.with_linear_damping(4.0);
        rods.push((load, world.add_soft_body(rod.with_substeps(5))?));
    }
    world.run(240)?;
    for (load, body) in rods {
        let tip = *world.points(body).last().unwrap();
        assert_within("depth over reach", -tip.y / tip.x, elastica(load.into()), 0.05);
    }
    Ok(())
}

fn sag_needs_no_substeps_and_ignores_damping(rig: Rig) -> Outcome {
    assert_sags(rig, &[(1, 0.0), (5, 0.002), (5, 0.05), (40, 0.02)])
}

fn sag_is_the_same_at_ten_thousand_substeps(rig: Rig) -> Outcome {
    assert_sags(rig, &[(10_000, 0.02)])
}

/// Under its own weight `w L`, a cantilever sags by `w L⁴ / (8 E I)`.
fn assert_sags(rig: Rig, runs: &[(u32, f32)]) -> Outcome {
    let wire = steel(0.0005);
    let sag = wire.mass_per_length() * G * 0.2_f32.powi(4) / (8.0 * wire.bend_stiffness());
    for &(substeps, damping) in runs {
        let rod = awake(cantilever(Vec3::X * 0.2, wire.with_damping(damping))?)?;
        let (mut world, body) = rig.with(rod.with_substeps(substeps))?;
        world.run(if substeps > 5 { 8 } else { 30 })?;
        assert_within("sag", -world.points(body)[TIP as usize].y, sag, 0.01);
    }
    Ok(())
}

/// Each swing is `exp(-2 π ζ)` of the one before, and a damping of `τ` adds `π f τ` to `ζ`.
fn damping_has_its_ratio(rig: Rig) -> Outcome {
    let beam =
        |damping| cantilever(Vec3::X * 0.5, RodMaterial::new(0.05, 0.02).with_damping(damping));
    // 100 g on a cord of 8 N/m.
    let cord = |damping| {
        let material = RodMaterial::new(1e-4, 1e-3).with_stretch_stiffness(8.0 * 0.525);
        let mut cord = cantilever(Vec3::Y * -0.5, material.with_damping(damping))?;
        cord.vertices_mut()[TIP as usize].set_inv_mass(10.0);
        Ok(cord)
    };
    let ratio = |rod: Outcome<SoftBodyBuilder>, rest: f32| -> Outcome<f32> {
        let troughs = troughs(rig, awake(rod?)?, 120)?;
        Ok(((troughs[1][1] - rest) / (troughs[2][1] - rest)).ln() / TAU)
    };
    let sag = -0.05 * 0.1 * 0.5_f32.powi(4) / (8.0 * 0.02);
    let added = ratio(beam(0.01), sag)? - ratio(beam(0.0), sag)?;
    assert_within("in bending", added, PI * 1.416 * 0.01, 0.05);
    let rest = -0.5 - 0.1 * 0.1 / 8.0;
    let added = ratio(cord(0.01), rest)? - ratio(cord(0.0), rest)?;
    assert_within("in stretch", added, 80.0_f32.sqrt() / 2.0 * 0.01, 0.05);
    Ok(())
}

/// A clamped column stands up to `π² E I / (4 L²)`.
fn column_buckles_at_eulers_load(rig: Rig) -> Outcome {
    let wire = steel(0.0005);
    let critical = PI * PI * wire.bend_stiffness() / (4.0 * 0.2 * 0.2);
    let lean = |share: f32| -> Outcome<f32> {
        let force = Vec3::new(1e-4, -share, 0.0) * critical;
        Ok(deflection(rig, awake(cantilever(Vec3::Y * 0.2, wire)?)?, (TIP, force), 45)?.x)
    };
    assert_below("the lean under 97% of that load", lean(0.97)?, 0.001);
    assert!(lean(1.03)? > 0.03, "it should buckle under 103%");
    Ok(())
}

/// A close-wound spring of `n` turns and radius `R` has the stiffness `G J / (2 π n R³)`.
fn coil_has_its_stiffness(rig: Rig) -> Outcome {
    let (turns, radius, wire, per_turn) = (4, 0.01_f32, steel(0.0005), 20);
    let place = |i: u32| {
        let turn = i as f32 / per_turn as f32;
        Quat::from_rotation_y(TAU * turn) * Vec3::new(radius, -0.002 * turn, 0.0)
    };
    let mut coil = SoftBodyBuilder::default();
    let last = turns * per_turn + 1;
    (0..=last).for_each(|i| _ = coil.add_vertex(Vertex::new(place(i))));
    // A last rod leads to the axis, where the load acts.
    let hook = coil.add_vertex(Vertex::new(place(last) * Vec3::Y));
    (0..hook).for_each(|i| _ = coil.add_rod(Rod::new([i, i + 1])));
    coil.create_rods(wire)?;
    coil.vertices_mut()[0].set_inv_mass(0.0);
    let stretch = -deflection(rig, awake(coil)?, (hook, Vec3::Y * -0.5), 20)?.y;
    let stiffness = wire.twist_stiffness() / (TAU * turns as f32 * radius.powi(3));
    assert_within("stiffness", 0.5 / stretch, stiffness, 0.05);
    Ok(())
}

/// A force on a stiff arm of length `a` twists the shaft, and moves by `F a² L / (G J)`.
fn twist_has_its_own_stiffness(rig: Rig) -> Outcome {
    let shaft = RodMaterial::new(0.05, 5.0).with_twist_stiffness(0.02).with_damping(0.02);
    let mut crank = cantilever(Vec3::X * 0.2, shaft)?;
    let handle = crank.add_vertex(Vertex::new([0.2, 0.0, 0.1]));
    crank.add_rod(Rod::new([TIP, handle]));
    crank.create_rods(RodMaterial::new(0.05, 100.0))?;
    let sag = -deflection(rig, awake(crank)?, (handle, Vec3::Y * -0.05), 30)?.y;
    assert_within("the handle's sag", sag, 0.05 * (0.01 * 0.2 / 0.02 + 0.008 / 15.0), 0.03);

    // Between two clamps, the twist spreads evenly.
    let mut shaft = cantilever(Vec3::X * 0.2, steel(0.001))?;
    shaft.vertices_mut()[TIP as usize].set_inv_mass(0.0);
    let (mut world, body) = rig.with(awake(shaft)?)?;
    let rest = Quat::from_array(world.rod_states(body)?[0].rotation());
    world.set_rod_state(body, 0, RodState::new(Quat::from_rotation_x(1.0) * rest))?;
    world.run(10)?;
    let middle = Quat::from_array(world.rod_states(body)?[10].rotation());
    assert_near("the twist in the middle", middle.angle_between(rest), 0.5, 0.01);
    Ok(())
}

/// By `F L / (E A)`, whatever its damping. The clamp stretches too.
fn stretches_by_its_modulus(rig: Rig) -> Outcome {
    let cord = RodMaterial::round(0.002, 1_100.0, 2e6, 0.7e6).with_damping(0.02);
    for (material, force) in [(cord, 1.0), (steel(0.0005), 100.0)] {
        let stretch = force * 0.525 / material.stretch_stiffness().unwrap();
        let rod = awake(cantilever(Vec3::X * 0.5, material)?)?;
        let found = deflection(rig, rod, (TIP, Vec3::X * force), 30)?.x;
        assert_within("stretch", found, stretch, 0.02);
    }
    Ok(())
}

/// It sags by `F L³ / (192 E I)` under a force in its middle, as long as that is less than its radius.
fn beam_between_two_clamps(rig: Rig) -> Outcome {
    let bar = steel(0.003);
    let mut beam = SoftBodyBuilder::default();
    beam.append_rod(Vec3::X * -0.05, Vec3::X * 1.05, 22, 0.0)?;
    beam.create_rods(bar)?;
    [0, 22].into_iter().for_each(|pin| beam.vertices_mut()[pin].set_inv_mass(0.0));
    let sag = -deflection(rig, awake(beam)?, (11, Vec3::Y * -1.0), 30)?.y;
    assert_within("sag", sag, 1.0 / (192.0 * bar.bend_stiffness()), 0.05);
    Ok(())
}

/// A ring that is pulled apart gets longer by `(π / 4 - 2 / π) F R³ / (E I)`.
fn ring_is_closed_by_sweeps(rig: Rig) -> Outcome {
    let (count, radius, stiffness, force) = (32, 0.2_f32, 2e-3, 0.01);
    let mut ring = SoftBodyBuilder::default();
    for i in 0..count {
        let turn = Quat::from_rotation_z(TAU * i as f32 / count as f32);
        ring.add_vertex(Vertex::new(turn * Vec3::X * radius));
        ring.add_rod(Rod::new([i, (i + 1) % count]));
    }
    ring.create_rods(RodMaterial::new(0.02, stiffness).with_damping(0.05))?;
    let (mut world, body) = rig.with(awake(ring)?)?;
    world.set_gravity(Vec3::ZERO)?;
    for _ in 0..45 {
        world.add_vertex_force(body, 0, Vec3::X * force)?;
        world.add_vertex_force(body, count / 2, Vec3::X * -force)?;
        world.step(DT)?;
    }
    println!("{:?}", world.substep_report(body)?);
    let points = world.points(body);
    let stretch = points[0].distance(points[count as usize / 2]) - 2.0 * radius;
    let expected = (PI / 4.0 - 2.0 / PI) * force * radius.powi(3) / stiffness;
    assert_within("stretch", stretch, expected, 0.05);
    Ok(())
}
