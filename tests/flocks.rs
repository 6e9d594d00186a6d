//! A body in a SIMD lane beside others of its shape gets the same bits as it would alone.

use glam::{Mat4, Quat, Vec3};
use pliant::{BendType, ClothMaterial, Collider, CpuBackend, Error, Shape, SkinnedVertex};
use pliant::{SoftBodyBuilder, SoftBodyCreationSettings, SoftBodyId, SoftBodySharedSettings};
use pliant::{TetherType, VertexAttributes, Wind, World};

const DT: f32 = 1.0 / 60.0;
const STEPS: usize = 30;

/// Fills one flock of 16 lanes, and leaves one with lanes to spare.
const ALIKE: usize = 29;

fn cape(bends: BendType) -> Result<SoftBodySharedSettings, Error> {
    let mut cape = SoftBodyBuilder::default();
    cape.append_grid(15, 13, 0.05)?;
    cape.vertices_mut()[0].set_inv_mass(0.0);
    let attributes = VertexAttributes::default().with_shear_compliance(1e-4);
    let attributes = attributes.with_bend_compliance(0.1).with_tether(TetherType::Geodesic);
    cape.create_constraints(&[attributes], bends)?;
    cape.optimize()
}

/// Its first vertex is a pin.
fn foam_with_rod() -> Result<SoftBodySharedSettings, Error> {
    let mut body = SoftBodyBuilder::default();
    body.append_rod([0.0, 0.2, 0.0], [0.5, 0.2, 0.0], 7, 1e-3)?;
    body.use_jolt_rods();
    body.append_foam_cube(5, 0.08, 1e-4, 0.0)?;
    body.vertices_mut()[0].set_inv_mass(0.0);
    body.optimize()
}

/// 1,020 vertices in two tiles, with damping and a skin.
fn denim() -> Result<SoftBodySharedSettings, Error> {
    let mut cloth = SoftBodyBuilder::default();
    let vertices = cloth.append_grid(34, 30, 0.02)?;
    cloth.create_cloth(ClothMaterial::new(0.3, 800.0).with_bend_stiffness(1e-4))?;
    cloth.vertices_mut()[0].set_inv_mass(0.0);
    cloth.add_joint(Mat4::IDENTITY.to_cols_array_2d());
    for vertex in vertices.skip(40) {
        let skinned = SkinnedVertex::new(vertex, [0; 4], [1.0, 0.0, 0.0, 0.0]);
        cloth.add_skinned_vertex(skinned.with_max_distance(0.4).with_backstop(0.1, 0.1));
    }
    cloth.optimize()
}

/// Its first vertex is a pin, and it has a string.
fn balloon(subdivisions: u32, string: u32) -> Result<SoftBodySharedSettings, Error> {
    let mut ball = SoftBodyBuilder::default();
    ball.append_icosphere(0.15, subdivisions)?;
    ball.create_constraints(&[VertexAttributes::default().with_compliance(1e-4)], BendType::None)?;
    ball.append_line([0.2, 0.0, 0.0], [0.6, 0.0, 0.0], string, 0.0)?;
    ball.vertices_mut()[0].set_inv_mass(0.0);
    ball.optimize()
}

/// What is done to a body before each step. It gets a number from 0 to 1 that is its own, and the step's.
type Influence = fn(&mut World<CpuBackend>, SoftBodyId, f32, usize) -> Result<(), Error>;

const NOTHING: Influence = |_, _, _, _| Ok(());

fn place_of(fraction: f32) -> Vec3 {
    Vec3::X * 3.0 * ALIKE as f32 * fraction
}

/// Everything that may differ between lanes does. Returns all that can be read, and how many
/// flocked in the mean step.
fn play(
    shared: &SoftBodySharedSettings,
    (shape, influence): (fn(f32) -> Shape, Influence),
    lanes: usize,
) -> Result<(String, usize), Error> {
    let mut world = World::new(CpuBackend::with_threads(1).with_max_lanes(lanes));
    world.set_profiling(true);
    let mut bodies = Vec::new();
    for index in 0..ALIKE {
        let (fraction, layer) = (index as f32 / ALIKE as f32, 1 << index);
        let place = place_of(fraction);
        let collider = Collider::new(shape(0.2 + 0.1 * fraction))
            .with_position(place + Vec3::NEG_Y * (0.25 + 0.2 * fraction))
            .with_rotation(Quat::from_rotation_z(0.3 * fraction))
            .with_friction(fraction);
        world.add_collider(collider.with_layers(layer))?;
        let body = SoftBodyCreationSettings::new(shared)
            .with_position(place)
            .with_rotation(Quat::from_rotation_y(6.0 * fraction))
            .with_layer_mask(layer)
            .with_substeps(5)
            .with_face_contacts(false)
            .with_linear_damping(fraction)
            .with_gravity_factor(1.0 + fraction)
            .with_speed_limit(1.0 + 5.0 * fraction)
            .with_restitution(0.5 * fraction)
            .with_vertex_radius(0.02 * fraction)
            .with_max_depenetration_velocity((index % 3 == 0).then_some(0.5));
        bodies.push(world.add_soft_body(body)?);
    }
    world.set_inv_mass(bodies[2], 0, 3.0)?;
    world.set_inv_mass(bodies[2], 1, 0.0)?;
    world.set_inv_mass(bodies[4], 9, 0.0)?;

    let (mut log, mut flocked) = (String::new(), 0);
    for step in 0..STEPS {
        let pin = Vec3::from(world.positions(bodies[5])?[0]);
        world.move_pin(bodies[5], 0, pin + Vec3::Z * 0.01)?;
        for (index, &body) in bodies.iter().enumerate() {
            influence(&mut world, body, index as f32 / ALIKE as f32, step)?;
        }
        // This one leaves its flock for a step, and takes the state of its damping along.
        world.set_position_iterations(bodies[7], if step == 10 { 2 } else { 1 })?;
        if step == 20 {
            world.set_speed_limit(bodies[0], f32::MAX)?;
            world.set_gravity_factor(bodies[0], 3e37)?;
        }
        let dt = if step == 25 { 0.7 * DT } else { DT };
        assert_eq!(world.step(dt).is_err(), step == 20, "one body diverges");
        log += &format!("{}", world.events().len());
        for event in world.events() {
            if let pliant::Event::ContactBegan { body, .. } = event {
                log += &format!(" {body} touches");
            }
        }
        flocked += world.profile().map_or(0, |profile| profile.flocking_bodies());
    }
    assert!(log.matches("touches").count() > ALIKE / 2);
    for body in bodies {
        let state = (world.positions(body)?, world.velocities(body)?, world.rod_states(body)?);
        log += &format!("{state:?}");
    }
    Ok((log, flocked / STEPS))
}

fn assert_same_bits(
    shared: &SoftBodySharedSettings,
    shape: fn(f32) -> Shape,
    influence: Influence,
) -> Result<(), Error> {
    let (alone, flocked) = play(shared, (shape, influence), 1)?;
    assert_eq!(flocked, 0);
    for lanes in [4, 8, 16] {
        let (together, flocked) = play(shared, (shape, influence), lanes)?;
        // Those that are left over, or far from their colliders, may be too few for a flock.
        assert!(flocked >= ALIKE - 8, "{flocked} flock at {lanes} lanes");
        assert!(together == alone, "{:?} at {lanes} lanes", shape(1.0));
    }
    Ok(())
}

#[test]
fn with_every_kind_of_constraint() -> Result<(), Error> {
    assert_same_bits(&cape(BendType::Dihedral)?, Shape::sphere, NOTHING)?;
    assert_same_bits(&cape(BendType::Triangle)?, Shape::sphere, NOTHING)?;
    assert_same_bits(&foam_with_rod()?, Shape::sphere, NOTHING)
}

#[test]
fn on_every_primitive() -> Result<(), Error> {
    let shapes: [fn(f32) -> Shape; 5] = [
        |_| Shape::plane([0.0, 1.0, 0.0]),
        |size| Shape::cuboid([size, 0.2, 0.3]),
        |size| Shape::capsule(0.05, size),
        |size| Shape::tapered_capsule(0.1, 0.15, size),
        |size| Shape::cylinder(0.2, size),
    ];
    let cape = cape(BendType::Distance)?;
    shapes.into_iter().try_for_each(|shape| assert_same_bits(&cape, shape, NOTHING))
}

#[test]
fn with_damping_and_two_tiles() -> Result<(), Error> {
    assert_same_bits(&denim()?, Shape::sphere, NOTHING)
}

#[test]
fn with_a_skin_and_a_parent() -> Result<(), Error> {
    assert_same_bits(&denim()?, Shape::sphere, |world, body, own, step| {
        let turn = Quat::from_rotation_y(6.0 * own + 0.001 * (step * step) as f32);
        let place = place_of(own) + Vec3::Z * 0.002 * step as f32;
        // A skin would hold the body that is to diverge.
        if own > 0.0 {
            let joint = Mat4::from_rotation_translation(turn, place);
            world.set_joints(body, &[joint.to_cols_array_2d()])?;
        }
        world.set_parent_motion_scale(body, 0.9 * own)?;
        world.move_parent(body, place, turn)
    })
}

const WIND_AND_FORCES: Influence = |world, body, own, step| {
    world.set_wind(Wind::new([1.0, -2.0, 0.5]).with_gusts(1.0, 0.3))?;
    world.set_drag_coefficient(body, 0.5 + own)?;
    world.set_lift_coefficient(body, own)?;
    world.set_rope_diameter(body, 0.01 + 0.1 * own)?;
    world.add_vertex_force(body, 20 + step as u32, [0.01 * own, 0.0, 0.01])
};

#[test]
fn in_wind_and_with_forces() -> Result<(), Error> {
    assert_same_bits(&denim()?, Shape::sphere, WIND_AND_FORCES)
}

#[test]
fn with_gas_and_spin() -> Result<(), Error> {
    const GAS: Influence = |world, body, own, _| world.set_pressure(body, 5.0 + 20.0 * own);
    assert_same_bits(&balloon(2, 8)?, Shape::sphere, GAS)?;
    // This one has two tiles.
    assert_same_bits(&balloon(3, 330)?, Shape::sphere, |world, body, own, step| {
        GAS(world, body, own, step)?;
        WIND_AND_FORCES(world, body, own, step)
    })
}

/// A flock is one thread's work.
#[test]
fn a_few_large_bodies_are_shared_out_among_threads() -> Result<(), Error> {
    let flocked = |threads| {
        let mut world = World::new(CpuBackend::with_threads(threads).with_max_lanes(4));
        world.set_profiling(true);
        let body = SoftBodyCreationSettings::new(&denim()?).with_substeps(40);
        (0..4).try_for_each(|_| world.add_soft_body(body.clone()).map(drop))?;
        world.step(DT)?;
        Ok::<_, Error>(world.profile().map(|profile| profile.flocking_bodies()))
    };
    assert_eq!([flocked(1)?, flocked(4)?], [Some(4), Some(0)]);
    Ok(())
}
