//! Finite elements bend, sink and spring back as their material says, at every resolution.

use glam::{Mat3, Quat, UVec3, Vec3};
use pliant::{Backend, Collider, Shape, SoftBodyBuilder, SoftBodyCreationSettings, SoftBodyId};
use pliant::{SoftBodySharedSettings, SolidMaterial, Stress, Vertex, World};

use crate::rig::{AnyWorld, DT, G, Outcome, Probe, Rig, assert_below, assert_near, cases};
use crate::rig::{centroid, largest, mean, widest_gap};

cases![
    coarse_cantilever,
    slivers_cost_no_stiffness,
    coarse_press,
    recovery_within_half_a_second,
    coarse_beam_at_rest,
    a_bar_stretches_and_narrows_by_its_material,
    each_tetrahedron_has_its_own_material,
    stress_balances_the_weight,
    damping_slows_a_vibration_at_its_rate,
    damping_leaves_flight_and_spin_alone,
    substeps_follow_the_material,
    substeps_follow_the_masses_that_a_body_keeps,
    iterations_keep_the_stiffness,
    friction_is_that_of_the_material_that_touches,
    extreme_materials_stay_calm;
    slow:
        cantilever,
        at_rest,
        press,
        recovery,
];

pub const FOAM: SolidMaterial = SolidMaterial::new(5e4, 0.3).with_density(50.0).with_friction(0.0);

pub fn awake(builder: SoftBodyBuilder) -> Outcome<SoftBodyCreationSettings> {
    Ok(SoftBodyCreationSettings::new(&builder.optimize()?).with_allow_sleeping(false))
}

pub fn block(cells: [u32; 3], spacing: f32, material: SolidMaterial) -> Outcome<SoftBodyBuilder> {
    let mut builder = SoftBodySharedSettings::builder();
    builder.append_solid_block(cells, spacing, material)?;
    Ok(builder)
}

pub fn floor(friction: f32) -> Collider {
    Collider::new(Shape::plane([0.0, 1.0, 0.0])).with_friction(friction)
}

/// The signed volume of each tetrahedron.
pub fn volumes(world: &World<impl Backend>, body: SoftBodyId) -> Outcome<Vec<f32>> {
    let (points, tetrahedra) = (world.points(body), world.shared_settings(body)?.tetrahedra());
    let corners =
        tetrahedra.iter().map(|tetrahedron| tetrahedron.vertices().map(|v| points[v as usize]));
    Ok(corners.map(|[a, b, c, d]| (b - a).cross(c - a).dot(d - a) / 6.0).collect())
}

/// The vertices whose built positions are `wanted`.
pub fn select(builder: &SoftBodyBuilder, wanted: impl Fn(Vec3) -> bool) -> Vec<u32> {
    let all = (0..).zip(builder.vertices());
    all.filter(|(_, vertex)| wanted(vertex.position().into())).map(|(index, _)| index).collect()
}

pub fn pin(builder: &mut SoftBodyBuilder, wanted: impl Fn(Vec3) -> bool) {
    for vertex in select(builder, wanted) {
        builder.vertices_mut()[vertex as usize].set_inv_mass(0.0);
    }
}

pub fn middle(world: &AnyWorld, body: SoftBodyId, vertices: &[u32]) -> Vec3 {
    let points = world.points(body);
    centroid(&Vec::from_iter(vertices.iter().map(|&vertex| points[vertex as usize])))
}

/// 0.5 x 0.1 x 0.1 m, pinned at x = 0, and the vertex in the middle of its tip. Each cell has the six
/// tetrahedra round its diagonal, and is mirrored along every axis on which its index is odd.
fn beam(across: u32) -> (SoftBodyBuilder, u32) {
    let size = UVec3::new(5 * across, across, across) + 1;
    let nodes = (0..size.element_product())
        .map(|i| UVec3::new(i % size.x, i / size.x % size.y, i / (size.x * size.y)));
    let index = |node: UVec3| node.dot(UVec3::new(1, size.x, size.x * size.y));
    let mut builder = SoftBodySharedSettings::builder();
    for node in nodes {
        let vertex = Vertex::new(node.as_vec3() * 0.1 / across as f32);
        builder.add_vertex(vertex.with_inv_mass(node.x.min(1) as f32));
        if node.cmplt(size - 1).all() {
            let corner = |offset: UVec3| index(node + (offset ^ (node % 2)));
            let tetrahedra = [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]].map(|[a, b]| {
                [UVec3::ZERO, UVec3::AXES[a], UVec3::AXES[a] + UVec3::AXES[b], UVec3::ONE]
                    .map(corner)
            });
            builder.add_solid(&tetrahedra, SolidMaterial::new(5e6, 0.3));
        }
    }
    (builder, index(UVec3::new(5 * across, across / 2, across / 2)))
}

/// A hanging bar gets longer by `density g length² / (2 E)`, also with a layer of cells 1/100 as thick.
fn slivers_cost_no_stiffness(rig: Rig) -> Outcome {
    let mut bar = SoftBodyBuilder::default();
    bar.append_solid_block([2, 12, 2], 0.025, SolidMaterial::new(1e5, 0.0))?;
    for vertex in select(&bar, |point| (point.y - 0.025).abs() < 1e-3) {
        let [x, y, z] = bar.vertices()[vertex as usize].position();
        bar.vertices_mut()[vertex as usize].set_position([x, 0.01 * y, z]);
    }
    let end = select(&bar, |point| point.y < -0.149);
    pin(&mut bar, |point| point.y > 0.149);
    let (mut world, body) = rig.with(awake(bar)?.with_linear_damping(15.0))?;
    world.run(30)?;
    let (sag, expected) = (-middle(&world, body, &end).y - 0.15, 1e3 * G * 0.3 * 0.3 / 2e5);
    assert_near("its sag", sag, expected, 0.05 * expected);
    Ok(())
}

/// The cells across a beam, and its tip's sag in mm. The figures are exact static solutions for linear
/// tetrahedra on the same meshes, from scikit-fem.
const SAGS: [(u32, f32); 3] = [(2, 11.60), (4, 16.11), (8, 18.02)];

fn cantilever(rig: Rig) -> Outcome {
    bend_beams(rig, &SAGS, 180)
}

/// Its swing has died away after 45 steps.
fn coarse_cantilever(rig: Rig) -> Outcome {
    bend_beams(rig, &SAGS[..1], 45)
}

fn bend_beams(rig: Rig, sags: &[(u32, f32)], steps: usize) -> Outcome {
    for &(across, sag) in sags {
        let (builder, tip) = beam(across);
        let (mut world, body) = rig.with(awake(builder)?)?;
        world.run(steps)?;
        let report = world.substep_report(body)?;
        let found = (0.05 - middle(&world, body, &[tip]).y) * 1e3;
        assert_near(&format!("sag in mm, {across} across, {report:?}"), found, sag, 0.05 * sag);
        assert!(!report.is_too_soft());
    }
    Ok(())
}

fn at_rest(rig: Rig) -> Outcome {
    leave_a_beam_alone(rig, 4, 600)
}

fn coarse_beam_at_rest(rig: Rig) -> Outcome {
    leave_a_beam_alone(rig, 2, 20)
}

fn leave_a_beam_alone(rig: Rig, across: u32, steps: usize) -> Outcome {
    let (mut world, body) = rig.with(awake(beam(across).0)?)?;
    world.set_gravity([0.0; 3])?;
    let before = world.points(body);
    world.run(steps)?;
    assert_below("movement in mm", widest_gap(&before, &world.points(body)) * 1e3, 0.01);
    Ok(())
}

fn press(rig: Rig) -> Outcome {
    press_a_cube(rig, 4)
}

fn coarse_press(rig: Rig) -> Outcome {
    press_a_cube(rig, 2)
}

/// The plate's 98.1 N on 0.04 m² is a strain of 4.9%.
fn press_a_cube(rig: Rig, cells: u32) -> Outcome {
    let (mut world, body) = rig.with(
        awake(block([cells; 3], 0.2 / cells as f32, FOAM)?)?.with_position([0.0, 0.1, 0.0]),
    )?;
    world.add_collider(floor(0.0))?;
    let slab = Collider::new(Shape::cuboid([1.0, 0.05, 1.0])).with_friction(0.0);
    let slab = slab.with_position([0.0, 0.25, 0.0]);
    let guided =
        slab.clone().with_locked_translations([true, false, true]).with_locked_rotations([true; 3]);
    let plate = world.add_collider(guided.with_mass(10.0))?;
    world.run(180)?;
    let height = world.collider_position(plate)?[1];
    assert_near("sinking in mm", (0.25 - height) * 1e3, 9.8, 0.98);

    world.remove_collider(plate)?;
    let ram = world.add_collider(slab.with_position([0.0, height, 0.0]))?;
    for step in 1..=40 {
        let height = height + (0.07 - height) * (step as f32 / 30.0).min(1.0);
        world.move_collider(ram, [0.0, height, 0.0], Quat::IDENTITY)?;
        world.run(1)?;
    }
    assert_below("the crushed height", world.bounds(body)?.max()[1], 0.0201);
    world.remove_collider(ram)?;
    world.run(180)?;
    assert_whole("after the press", &world, body)
}

fn assert_whole(what: &str, world: &AnyWorld, body: SoftBodyId) -> Outcome {
    let volumes = volumes(world, body)?;
    assert_near(&format!("{what}: volume"), volumes.iter().sum::<f32>() / 0.008, 1.0, 0.01);
    assert!(volumes.iter().all(|&volume| volume > 0.0), "{what}: a tetrahedron is inverted");
    Ok(())
}

fn recovery(rig: Rig) -> Outcome {
    recover(rig, &[0.0, 0.3, 0.49], 180)
}

fn recovery_within_half_a_second(rig: Rig) -> Outcome {
    recover(rig, &[0.3], 30)
}

/// There is no gravity or floor, so that only the material acts.
fn recover(rig: Rig, ratios: &[f32], steps: usize) -> Outcome {
    let noise = |point: Vec3| {
        (Mat3::from_cols_array(&[127.1, 311.7, 74.7, 269.5, 183.3, 246.1, 113.5, 271.9, 124.6])
            * point
            + 1.0)
            .map(|x| (x.sin() * 437.5).fract() * 0.1)
    };
    let poses: [(&str, &dyn Fn(Vec3) -> Vec3); 5] = [
        ("a point", &|_| Vec3::ZERO),
        ("a line", &|point| point * Vec3::X),
        ("a plane", &|point| point.with_y(0.0)),
        ("the mirror image", &|point| point.with_x(-point.x)),
        ("random places", &noise),
    ];
    let (mut world, mut bodies) = (rig.world(), Vec::new());
    world.set_gravity([0.0; 3])?;
    for &ratio in ratios {
        let cube = awake(block([4; 3], 0.05, FOAM.with_poissons_ratio(ratio))?)?;
        for (name, pose) in poses {
            let body = world.add_soft_body(cube.clone())?;
            for (vertex, point) in (0..).zip(world.points(body)) {
                world.set_vertex_position(body, vertex, pose(point))?;
            }
            bodies.push((format!("from {name} at {ratio}"), body));
        }
    }
    world.run(steps)?;
    bodies.iter().try_for_each(|(what, body)| assert_whole(what, &world, *body))
}

fn substeps_follow_the_masses_that_a_body_keeps(rig: Rig) -> Outcome {
    let cube = |material| awake(block([1; 3], 0.1, material)?);
    let (mut world, changed) = rig.with(cube(FOAM)?)?;
    let stiff = FOAM.with_youngs_modulus(1e6);
    world.set_shared_settings(changed, cube(stiff.with_density(1_000.0))?.shared_settings())?;
    let twin = world.add_soft_body(cube(stiff)?)?;
    world.run(1)?;
    assert_eq!(world.substep_report(changed)?, world.substep_report(twin)?);
    Ok(())
}

/// Pulls both ends of a block of square cells with `stress`, and returns its strain along each axis.
fn pulled(
    rig: Rig,
    body: SoftBodyCreationSettings,
    stress: f32,
) -> Outcome<(AnyWorld, SoftBodyId, Vec3)> {
    let (mut world, body) = rig.with(body)?;
    world.set_gravity([0.0; 3])?;
    let (built, faces) = (world.points(body), world.shared_settings(body)?.faces().to_vec());
    let end = largest(built.iter().map(|point| point.x));
    for _ in 0..60 {
        for face in &faces {
            let [a, b, c] = face.map(|vertex| built[vertex as usize]);
            if (a.x + b.x + c.x).abs() > 2.999 * end {
                // A square's corners take equal parts, so a triangle's right angle takes half of its load.
                let force = (b - a).cross(c - a) * stress / 8.0;
                for (&vertex, [at, to, other]) in face.iter().zip([[a, b, c], [b, c, a], [c, a, b]])
                {
                    let is_right = (to - at).dot(other - at).abs() < 1e-6;
                    world.add_vertex_force(
                        body,
                        vertex,
                        force * if is_right { 2.0 } else { 1.0 },
                    )?;
                }
            }
        }
        world.run(1)?;
    }
    let now = world.points(body);
    let span = |points: &[Vec3], axis: usize| {
        let side = largest(built.iter().map(|point| point[axis]));
        let outer = built.iter().zip(points).filter(|(rest, _)| rest[axis].abs() > 0.999 * side);
        mean(&Vec::from_iter(outer.map(|(rest, point)| point[axis] * rest[axis].signum())))
    };
    let strain = Vec3::from([0, 1, 2].map(|axis| span(&now, axis) / span(&built, axis) - 1.0));
    Ok((world, body, strain))
}

fn a_bar_stretches_and_narrows_by_its_material(rig: Rig) -> Outcome {
    for ratio in [0.0, 0.3, 0.499] {
        let bar = block([8, 2, 2], 0.1, SolidMaterial::new(1e6, ratio))?;
        let (.., strain) = pulled(rig, awake(bar)?, 1e4)?;
        assert_near("the strain", strain.x, 0.01, 0.0005);
        assert_near("Poisson's ratio", -(strain.y + strain.z) / 2.0 / strain.x, ratio, 0.025);
    }
    Ok(())
}

/// Springs in series. At a Poisson's ratio of 0 the halves do not hold each other sideways.
fn each_tetrahedron_has_its_own_material(rig: Rig) -> Outcome {
    let mut bar = block([8, 2, 2], 0.1, SolidMaterial::new(1e6, 0.0))?;
    let right = select(&bar, |point| point.x > 0.05);
    for tetrahedron in bar
        .tetrahedra_mut()
        .iter_mut()
        .filter(|tetrahedron| tetrahedron.vertices().iter().any(|v| right.contains(v)))
    {
        *tetrahedron = tetrahedron
            .with_material(SolidMaterial::new(5e5, 0.0).with_density(3_000.0))
            .with_fill(0.5);
    }
    let (world, body, strain) = pulled(rig, awake(bar)?, 5e3)?;
    assert_near("the strain", strain.x, (0.005 + 0.02) / 2.0, 0.0005);
    assert_near("the mass", world.mass_properties(body)?.mass(), 0.016 * (1_000.0 + 1_500.0), 1e-3);
    Ok(())
}

/// A column on a tilted floor, under gravity that is tilted alike. Its second run has far too few
/// substeps.
fn stress_balances_the_weight(rig: Rig) -> Outcome {
    let turn = Quat::from_rotation_z(0.6);
    let column = awake(block([2, 4, 2], 0.1, SolidMaterial::new(1e6, 0.3))?)?;
    let column = column.with_position(turn * Vec3::Y * 0.2).with_rotation(turn);
    for (body, is_too_soft) in [(column.clone(), false), (column.with_substeps(3), true)] {
        let (mut world, body) = rig.with(body)?;
        world.set_gravity(turn * Vec3::NEG_Y * G)?;
        world.add_collider(floor(0.0).with_rotation(turn))?;
        world.run(60)?;
        let (stresses, volumes) = (world.stresses(body)?, volumes(&world, body)?);
        let parts = stresses
            .iter()
            .zip(&volumes)
            .map(|(stress, &volume)| Mat3::from_cols_array_2d(&stress.tensor()) * volume);
        let found =
            Mat3::from_quat(turn.inverse()) * parts.sum::<Mat3>() * Mat3::from_quat(turn) / 0.016;
        let height = (turn * Vec3::Y).dot(world.mass_properties(body)?.centre_of_mass().into());
        let weight = 1_000.0 * G * height;
        assert_near("the mean stress along it", found.y_axis.y, -weight, 0.02 * weight);
        assert_below("across it", found.x_axis.length().max(found.z_axis.length()), 0.02 * weight);
        assert_eq!(world.substep_report(body)?.is_too_soft(), is_too_soft);
        if !is_too_soft {
            let mean = |of: fn(&Stress) -> f32| mean(&Vec::from_iter(stresses.iter().map(of)));
            assert_near("the pressure", mean(Stress::pressure), weight / 3.0, 0.02 * weight);
            assert_near("von Mises", mean(Stress::von_mises), weight, 0.05 * weight);
        }
    }
    Ok(())
}

/// The first mode of a free bar has `omega = π c / L`, and decays at `damping * omega² / 2`. In the
/// shorter substeps, no element moves a vertex by as much as its last bit.
fn damping_slows_a_vibration_at_its_rate(rig: Rig) -> Outcome {
    vibrate(rig, 10, 0.2)?;
    vibrate(rig, 80, 0.005)
}

fn vibrate(rig: Rig, substeps: u32, speed: f32) -> Outcome {
    let mut bar = block([20, 1, 1], 0.05, SolidMaterial::new(1e4, 0.0).with_damping(0.02))?;
    for vertex in bar.vertices_mut() {
        vertex.set_velocity([
            speed * (vertex.position()[0] * std::f32::consts::PI).sin(),
            0.0,
            0.0,
        ]);
    }
    let end = select(&bar, |point| point.x > 0.49);
    let (mut world, body) =
        rig.with(awake(bar)?.with_linear_damping(0.0).with_substeps(substeps))?;
    world.set_gravity([0.0; 3])?;
    let omega = std::f32::consts::PI * 10f32.sqrt();
    let decay = 0.02 * omega * omega / 2.0;
    let ringing = (omega * omega - decay * decay).sqrt();
    let mut worst = 0.0f32;
    for step in 1..=75 {
        world.run(1)?;
        let time = step as f32 * DT;
        let expected = (-decay * time).exp() * (ringing * time).sin();
        worst =
            worst.max(((middle(&world, body, &end).x - 0.5) * ringing / speed - expected).abs());
    }
    assert_below("the error over the amplitude", worst, 0.04);
    Ok(())
}

/// The solver itself takes about `omega² h` of a spin each second.
fn damping_leaves_flight_and_spin_alone(rig: Rig) -> Outcome {
    let mut cube = block([3; 3], 0.1, SolidMaterial::new(1e5, 0.3).with_damping(0.1))?;
    for vertex in cube.vertices_mut() {
        vertex.set_velocity(Vec3::X + Vec3::new(1.0, 2.0, 2.0).cross(vertex.position().into()));
    }
    let (mut world, body) = rig.with(awake(cube)?.with_linear_damping(0.0).with_substeps(20))?;
    world.set_gravity([0.0; 3])?;
    let before = world.mass_properties(body)?;
    world.run(60)?;
    let after = world.mass_properties(body)?;
    assert_below("the change of velocity", Vec3::X.distance(after.linear_velocity().into()), 1e-3);
    let [before, after] =
        [before, after].map(|properties| Vec3::from(properties.angular_momentum()));
    assert_below(
        "the loss of spin",
        before.distance(after) / before.length(),
        1.5 * 9.0 * DT / 20.0,
    );
    Ok(())
}

/// They go with the time that sound takes to cross a cell.
fn substeps_follow_the_material(rig: Rig) -> Outcome {
    let material = SolidMaterial::new(9e6, 0.3);
    let cube = |material, spacing| awake(block([1; 3], spacing, material)?);
    let (mut world, body) = rig.with(cube(material, 0.1)?)?;
    assert_eq!(world.substep_report(body)?.used(), 0);
    let others = [
        cube(material.with_youngs_modulus(36e6), 0.1)?,
        cube(material.with_density(250.0), 0.1)?,
        cube(material, 0.05)?,
    ];
    let others = others.map(|other| world.add_soft_body(other).unwrap());
    let limited = world.add_soft_body(cube(material, 0.1)?.with_auto_substeps(8))?;
    let soft = world.add_soft_body(cube(material.with_youngs_modulus(10.0), 0.1)?)?;
    world.run(1)?;
    let report = world.substep_report(body)?;
    assert!(report.used() > 8 && report.used() == report.needed() && !report.is_too_soft());
    for other in others {
        assert_near(
            "substeps",
            world.substep_report(other)?.used() as f32,
            2.0 * report.used() as f32,
            1.0,
        );
    }
    let short = world.substep_report(limited)?;
    assert_eq!((short.used(), short.needed(), short.is_too_soft()), (8, report.needed(), true));
    assert_eq!(world.substep_report(soft)?.used(), 5);

    world.set_substeps(soft, 2)?;
    world.set_auto_substeps(limited, 500)?;
    world.step(2.0 * DT)?;
    assert_eq!(world.substep_report(soft)?.used(), 2);
    assert_near(
        "substeps",
        world.substep_report(limited)?.used() as f32,
        2.0 * report.used() as f32,
        1.0,
    );
    Ok(())
}

fn iterations_keep_the_stiffness(rig: Rig) -> Outcome {
    let bar = awake(block([4, 1, 1], 0.1, SolidMaterial::new(1e6, 0.3))?)?;
    let (.., strain) = pulled(rig, bar.with_substeps(8).with_position_iterations(10), 1e4)?;
    assert_near("the strain", strain.x, 0.01, 0.0005);
    Ok(())
}

/// A block with an icy half and a rough half lies on a slope of 20°, on either one. A plane is a
/// lasting contact, and a kinematic box is not.
fn friction_is_that_of_the_material_that_touches(rig: Rig) -> Outcome {
    let mut slab = block([4, 2, 4], 0.1, SolidMaterial::new(1e5, 0.3).with_friction(0.8))?;
    let upper = select(&slab, |point| point.y > 0.05);
    for tetrahedron in slab
        .tetrahedra_mut()
        .iter_mut()
        .filter(|tetrahedron| tetrahedron.vertices().iter().any(|v| upper.contains(v)))
    {
        *tetrahedron = tetrahedron.with_material(tetrahedron.material().with_friction(0.05));
    }
    let slab = awake(slab)?.with_position([0.0, 0.1, 0.0]).with_linear_damping(0.0);
    let slope = 20f32.to_radians();
    let table = Collider::new(Shape::cuboid([9.0, 1.0, 9.0])).with_position([0.0, -1.0, 0.0]);
    for ground in [floor(0.8), table.with_friction(0.8).with_linear_velocity([0.0, 0.0, 1e-3])] {
        let (mut world, rough) = rig.with(slab.clone())?;
        let icy = world.add_soft_body(slab.clone().with_rotation([1.0, 0.0, 0.0, 0.0]))?;
        world.add_collider(ground)?;
        world.set_gravity([G * slope.sin(), -G * slope.cos(), 0.0])?;
        world.run(60)?;
        let speed =
            |body| world.mass_properties(body).map(|properties| properties.linear_velocity()[0]);
        assert_below("the rough side's speed", speed(rough)?.abs(), 0.01);
        assert_near(
            "the icy side's speed",
            speed(icy)?,
            G * (slope.sin() - 0.2 * slope.cos()),
            0.06,
        );
    }
    Ok(())
}

/// Far too stiff for its substeps, nearly incompressible, or without damping: each is dropped on a
/// corner, and never rises above its start.
fn extreme_materials_stay_calm(rig: Rig) -> Outcome {
    let steel = SolidMaterial::new(2e11, 0.3).with_density(7_800.0);
    let materials = [
        steel,
        steel.with_poissons_ratio(0.499).with_damping(0.0),
        SolidMaterial::JELLY.with_poissons_ratio(0.499).with_damping(0.0),
        SolidMaterial::RUBBER,
        SolidMaterial::FOAM,
        SolidMaterial::JELLY,
    ];
    let (mut world, mut bodies) = (rig.world(), Vec::new());
    world.add_collider(floor(0.5))?;
    for material in materials {
        let cube = awake(block([4; 3], 0.05, material)?)?.with_auto_substeps(20);
        let body = world.add_soft_body(
            cube.with_position([0.0, 1.0, 0.0]).with_rotation([0.3, 0.1, 0.4, 1.0]),
        )?;
        bodies.push((body, world.energy(body)));
    }
    for _ in 0..30 {
        world.run(6)?;
        for &(body, start) in &bodies {
            assert!(world.energy(body) < start, "{body} has gained energy");
        }
    }
    for (body, _) in bodies {
        assert!(volumes(&world, body)?.iter().all(|&volume| volume > 0.0), "{body} is inverted");
    }
    Ok(())
}
