//! A voxel solid meets the world with its collision mesh, and what happens there reaches its voxels.

use std::ops::Range;

use glam::Vec3;
use pliant::mesh::{CookSettings, CookedSolid, SurfaceMesh};
use pliant::{
    Attachment, AttachmentTarget, AutoAttachment, BodyPoint, Collider, CpuBackend, Error,
};
use pliant::{Shape, SoftBodyBuilder, SoftBodyCreationSettings, SoftBodyId, SolidMaterial};
use pliant::{Wind, World};

use crate::rig::*;
use crate::solids::{awake, block, floor};

cases![
    a_ball_rests_on_its_surface_and_sleeps,
    a_ball_rolls_as_a_round_one,
    a_thrown_box_keeps_the_momentum,
    a_load_on_top_reaches_the_floor,
    an_attachment_on_the_surface_bears_the_weight,
    an_automatic_attachment_takes_the_surface_alone,
    loads_on_the_surface_reach_the_voxels,
    wind_drags_the_surface,
    the_surface_follows_placed_voxels,
    a_ball_that_starts_in_the_floor_comes_out_calmly,
    an_attachment_in_a_face_on_the_tetrahedra_stays_there,
    a_snapshot_goes_on_with_the_same_bits,
    a_step_that_diverges_is_undone,
    bad_solids_are_refused,
];

pub const RADIUS: f32 = 0.25;
const MATERIAL: SolidMaterial = SolidMaterial::new(2e5, 0.3).with_density(500.0).with_friction(0.8);

/// A sphere in four cells a side, whose corners reach far beyond it.
pub fn cooked_ball() -> CookedSolid {
    let mut sphere = SoftBodyBuilder::default();
    sphere.append_icosphere(RADIUS, 3).unwrap();
    let positions = Vec::from_iter(sphere.vertices().iter().map(|vertex| vertex.position()));
    let surface = SurfaceMesh::new(&positions, sphere.faces_mut()).unwrap();
    CookedSolid::cook(&surface.into(), &CookSettings::default().with_resolution(4)).unwrap()
}

/// It stands on y = 0.
pub fn ball() -> Outcome<SoftBodyCreationSettings> {
    let ball = awake(cooked_ball().to_builder(MATERIAL))?;
    Ok(ball.with_position([0.0, RADIUS, 0.0]).with_linear_damping(0.0))
}

pub fn surface(world: &AnyWorld, body: SoftBodyId) -> Outcome<Range<u32>> {
    let shared = world.shared_settings(body)?;
    let count = shared.vertices().len() as u32;
    Ok((0..count).find(|&vertex| shared.collision_point(vertex).is_some()).unwrap()..count)
}

/// The vertex of the surface that lies farthest along `direction`.
pub fn pole(world: &AnyWorld, body: SoftBodyId, direction: Vec3) -> Outcome<u32> {
    let (points, vertices) = (world.points(body), surface(world, body)?);
    let height = |vertex: &u32| points[*vertex as usize].dot(direction);
    Ok(vertices.max_by(|a, b| height(a).total_cmp(&height(b))).unwrap())
}

fn weight(world: &AnyWorld, body: SoftBodyId) -> Outcome<f32> {
    Ok(world.mass_properties(body)?.mass() * G)
}

fn momentum(world: &AnyWorld, body: SoftBodyId) -> Outcome<Vec3> {
    let properties = world.mass_properties(body)?;
    Ok(Vec3::from(properties.linear_velocity()) * properties.mass())
}

fn a_ball_rests_on_its_surface_and_sleeps(rig: Rig) -> Outcome {
    let ball = ball()?.with_allow_sleeping(true).with_contact_reports(true);
    let (mut world, body) = rig.with(ball.with_linear_damping(2.0))?;
    world.add_collider(floor(0.8))?;
    world.run(25)?;
    let (points, surface) = (world.points(body), surface(&world, body)?);
    let depth = |vertices: Range<u32>| largest(vertices.map(|vertex| -points[vertex as usize].y));
    assert_near("the surface's depth", depth(surface.clone()), 0.0, 1e-3);
    assert!(depth(0..surface.start) > 0.005, "the voxels should reach into the floor");
    let contacts = world.contacts(body)?;
    assert!(
        !contacts.is_empty() && contacts.iter().all(|contact| surface.contains(&contact.vertex()))
    );
    world.run(200)?;
    assert!(world.is_sleeping(body)?);
    Ok(())
}

/// Its speed down a slope is that of sliding, over `1 + I / (m r²)`.
fn a_ball_rolls_as_a_round_one(rig: Rig) -> Outcome {
    let stiff = MATERIAL.with_youngs_modulus(2e6).with_damping(0.002);
    let ball = awake(cooked_ball().to_builder(stiff))?.with_linear_damping(0.0);
    let (mut world, body) = rig.with(ball.with_position([0.0, RADIUS, 0.0]))?;
    world.add_collider(floor(0.8))?;
    world.set_gravity([G * 0.28, -G * 0.96, 0.0])?;
    world.run(40)?;
    let properties = world.mass_properties(body)?;
    // So few vertices put more of the mass outside than a sphere has.
    let turning = properties.inertia()[2][2] / (properties.mass() * RADIUS * RADIUS);
    let speed = G * 0.28 * 40.0 * DT / (1.0 + turning);
    assert_near("the speed", properties.linear_velocity()[0], speed, 0.1 * speed);
    assert_near("the rim's speed", -properties.angular_velocity()[2] * RADIUS, speed, 0.1 * speed);
    Ok(())
}

fn a_thrown_box_keeps_the_momentum(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(ball()?)?;
    world.set_gravity([0.0; 3])?;
    let thrown = Collider::new(Shape::cuboid([0.1; 3])).with_position([-0.4, RADIUS + 0.03, 0.0]);
    let thrown = world.add_collider(thrown.with_mass(20.0).with_linear_velocity(Vec3::X * 2.0))?;
    world.run(30)?;
    let theirs = Vec3::from(world.collider(thrown)?.linear_velocity()) * 20.0;
    assert_at("the momentum", momentum(&world, body)? + theirs, Vec3::X * 40.0, 0.2);
    assert_below("what the box has left", theirs.x, 20.0);
    Ok(())
}

fn a_load_on_top_reaches_the_floor(rig: Rig) -> Outcome {
    let (mut world, body) =
        rig.with(ball()?.with_contact_reports(true).with_linear_damping(5.0))?;
    let ground = world.add_collider(floor(0.8))?;
    let plate = Collider::new(Shape::cuboid([0.3, 0.05, 0.3])).with_mass(30.0);
    let plate =
        plate.with_locked_translations([true, false, true]).with_locked_rotations([true; 3]);
    world.add_collider(plate.with_position([0.0, 2.0 * RADIUS + 0.05, 0.0]))?;
    world.run(90)?;
    let below = world.contacts(body)?.iter().filter(|contact| contact.collider() == ground);
    let expected = weight(&world, body)? + 30.0 * G;
    let found = below.map(|contact| contact.force()[1].abs()).sum();
    assert_near("the force on the floor", found, expected, 0.03 * expected);
    Ok(())
}

fn an_attachment_on_the_surface_bears_the_weight(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(ball()?.with_linear_damping(8.0))?;
    let top = pole(&world, body, Vec3::Y)?;
    let start = world.points(body)[top as usize];
    let hook = Attachment::new(body, AttachmentTarget::World).with_points([top]);
    let hook = world.add_attachment(hook)?;
    world.run(60)?;
    assert_at("the held vertex", world.points(body)[top as usize], start, 1e-3);
    let expected = weight(&world, body)?;
    assert_near("the load", world.attachment_load(hook)?, expected, 0.02 * expected);
    Ok(())
}

/// The slab holds a cap of the ball, and corners of voxels far beyond that.
fn an_automatic_attachment_takes_the_surface_alone(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(ball()?.with_linear_damping(8.0))?;
    let (built, level) = (world.points(body), 2.0 * RADIUS - 0.02);
    let slab = Collider::new(Shape::cuboid([1.0, 0.5, 1.0])).with_position([0.0, level + 0.5, 0.0]);
    let slab = world.add_collider(slab)?;
    let glue = Attachment::new(body, slab).with_automatic(AutoAttachment::default());
    let glue = world.add_attachment(glue)?;
    let cap = Vec::from_iter(surface(&world, body)?.filter(|&v| built[v as usize].y > level));
    assert_eq!(world.attached_points(glue)?.len(), cap.len());
    world.run(45)?;
    let now = world.points(body);
    let slip = largest(cap.iter().map(|&v| now[v as usize].distance(built[v as usize])));
    assert_below("the cap's slip", slip, 2e-3);
    let expected = weight(&world, body)?;
    assert_near("the force", world.attachment_force(glue)?[1].abs(), expected, 0.03 * expected);
    Ok(())
}

fn loads_on_the_surface_reach_the_voxels(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(ball()?)?;
    world.set_gravity([0.0; 3])?;
    let top = pole(&world, body, Vec3::Y)?;
    let centre = Vec3::from(world.mass_properties(body)?.centre_of_mass());
    let arm = world.points(body)[top as usize] - centre;
    world.add_vertex_impulse(body, top, Vec3::X)?;
    world.add_vertex_force(body, top, Vec3::Z / DT)?;
    world.run(3)?;
    let push = Vec3::X + Vec3::Z;
    assert_at("the momentum", momentum(&world, body)?, push, 2e-3);
    assert_at("the spin", world.mass_properties(body)?.angular_momentum(), arm.cross(push), 5e-3);
    assert_says(world.set_inv_mass(body, top, 0.0), &["collision vertex", "attachment"]);
    assert_says(world.set_vertex_position(body, top, Vec3::ONE), &["collision vertex"]);
    Ok(())
}

/// As it drags the same faces on a balloon of the same mass.
fn wind_drags_the_surface(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(ball()?)?;
    let mut shell = SoftBodyBuilder::default();
    shell.append_icosphere(RADIUS, 3)?;
    let inv_mass = shell.vertices().len() as f32 / world.mass_properties(body)?.mass();
    shell.vertices_mut().iter_mut().for_each(|vertex| vertex.set_inv_mass(inv_mass));
    let shell = world.add_soft_body(awake(shell)?.with_linear_damping(0.0))?;
    world.set_gravity([0.0; 3])?;
    world.set_wind(Wind::new([10.0, 0.0, 0.0]))?;
    world.run(5)?;
    let expected = momentum(&world, shell)?;
    assert!(expected.x > 0.1);
    assert_at("the momentum", momentum(&world, body)?, expected, 0.03 * expected.x);
    Ok(())
}

/// From a table to the floor beside it.
fn the_surface_follows_placed_voxels(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(ball()?.with_position([0.0, RADIUS + 1.0, 0.0]))?;
    world.add_collider(floor(0.8))?;
    world.add_collider(Collider::new(Shape::cuboid([1.0; 3])))?;
    let moved =
        Vec::from_iter(world.points(body).iter().map(|point| point + Vec3::new(3.0, -1.0, 0.0)));
    for vertex in 0..surface(&world, body)?.start {
        world.set_vertex_position(body, vertex, moved[vertex as usize])?;
    }
    assert_below("the surface's lag", widest_gap(&world.points(body), &moved), 1e-5);
    let mut copy = world.copy_to(CpuBackend::new())?;
    world.run(2)?;
    copy.run(2)?;
    for points in [world.points(body), copy.points(body)] {
        assert_below("the move since", widest_gap(&points, &moved), 0.01);
    }
    Ok(())
}

/// A cap of 1 cm stores under 2 J by Hertz's law, which would lift the ball by 6 mm.
fn a_ball_that_starts_in_the_floor_comes_out_calmly(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(ball()?.with_position([0.0, RADIUS - 0.01, 0.0]))?;
    world.add_collider(floor(0.8))?;
    for _ in 0..10 {
        world.run(1)?;
        assert_below("the rise", world.mass_properties(body)?.centre_of_mass()[1] - RADIUS, 0.02);
    }
    Ok(())
}

fn an_attachment_in_a_face_on_the_tetrahedra_stays_there(rig: Rig) -> Outcome {
    let mut cube = block([1; 3], 0.2, MATERIAL)?;
    let face = [1, 2, 4].map(|vertex| cube.add_collision_vertex(vertex.into()));
    let (mut world, body) = rig.with(awake(cube)?)?;
    world.set_gravity([0.0; 3])?;
    let (start, point) = (world.points(body), BodyPoint::in_face(face, [0.4, 0.3, 0.3]));
    world.add_attachment(Attachment::new(body, AttachmentTarget::World).with_points([point]))?;
    world.run(2)?;
    assert_below("the move", widest_gap(&world.points(body), &start), 1e-5);
    Ok(())
}

fn bounced(rig: Rig) -> Outcome<(AnyWorld, SoftBodyId)> {
    let (mut world, body) = rig.with(ball()?.with_position([0.0, RADIUS + 0.05, 0.0]))?;
    world.add_collider(floor(0.8))?;
    world.run(8)?;
    Ok((world, body))
}

fn a_snapshot_goes_on_with_the_same_bits(rig: Rig) -> Outcome {
    let ((mut world, body), mut cpu) = (bounced(rig)?, World::new(CpuBackend::new()));
    let snapshot = world.snapshot()?;
    world.run(3)?;
    let first = (state(&world), world.stresses(body)?);
    world.restore(&snapshot)?;
    world.run(3)?;
    assert!((state(&world), world.stresses(body)?) == first);
    cpu.restore(&snapshot)?;
    cpu.run(3)?;
    assert_below("the gap to the CPU", widest_gap(&cpu.points(body), &world.points(body)), 1e-4);
    Ok(())
}

fn a_step_that_diverges_is_undone(rig: Rig) -> Outcome {
    let (mut world, body) = bounced(rig)?;
    let before = (state(&world), world.stresses(body)?);
    world.set_gravity_factor(body, 3e38)?;
    assert!(matches!(world.step(DT), Err(Error::Diverged { .. })));
    assert!((state(&world), world.stresses(body)?) == before);
    Ok(())
}

fn bad_solids_are_refused(_: Rig) -> Outcome {
    let good = SolidMaterial::default();
    for (material, cause) in [
        (good.with_youngs_modulus(0.0), "Young's modulus"),
        (good.with_poissons_ratio(0.5), "from 0 to 0.499"),
        (good.with_density(f32::NAN), "density"),
        (good.with_damping(-1.0), "damping"),
        (good.with_friction(f32::INFINITY), "friction"),
    ] {
        assert_says(block([1; 3], 0.1, material).and_then(awake), &[cause]);
    }
    let changed = |change: &dyn Fn(&mut SoftBodyBuilder)| {
        let mut cube = block([1; 3], 0.1, good)?;
        change(&mut cube);
        awake(cube)
    };
    assert_says(changed(&|cube| _ = cube.add_solid(&[[0, 1, 2, 3]], good)), &["tetrahedron 5"]);
    assert_says(
        changed(&|cube| _ = cube.add_solid(&[[0, 1, 2, 8]], good)),
        &["tetrahedron 5", "8"],
    );
    let follow = |cube: &mut SoftBodyBuilder, vertex| {
        cube.add_collision_vertex(BodyPoint::in_tetrahedron([0, 1, 2, vertex], [0.25; 4]))
    };
    assert_says(changed(&|cube| _ = follow(cube, 99)), &["collision vertex 8", "99"]);
    assert_says(changed(&|cube| _ = follow(cube, 8)), &["must follow vertices of tetrahedra"]);
    Ok(())
}
