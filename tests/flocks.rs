//! A body in a SIMD lane beside others of its shape gets the same bits as it would alone.

use glam::{Quat, Vec3};
use pliant::{BendType, Collider, CpuBackend, Error, Shape, SoftBodyBuilder};
use pliant::{
    SoftBodyCreationSettings, SoftBodySharedSettings, TetherType, VertexAttributes, World,
};

const DT: f32 = 1.0 / 60.0;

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

/// Everything that may differ between lanes does. Returns all that can be read, and the fewest
/// that flocked in a step.
fn play(
    shared: &SoftBodySharedSettings,
    shape: fn(f32) -> Shape,
    lanes: usize,
) -> Result<(String, usize), Error> {
    let mut world = World::new(CpuBackend::with_threads(1).with_max_lanes(lanes));
    world.set_profiling(true);
    let mut bodies = Vec::new();
    for index in 0..ALIKE {
        let (fraction, layer) = (index as f32 / ALIKE as f32, 1 << index);
        let place = Vec3::X * 3.0 * index as f32;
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

    let (mut log, mut flocked) = (String::new(), ALIKE);
    for step in 0..30 {
        let pin = Vec3::from(world.positions(bodies[5])?[0]);
        world.move_pin(bodies[5], 0, pin + Vec3::Z * 0.01)?;
        if step == 20 {
            world.set_speed_limit(bodies[0], f32::MAX)?;
            world.set_gravity_factor(bodies[0], 3e37)?;
        }
        assert_eq!(world.step(DT).is_err(), step == 20, "one body diverges");
        log += &format!("{}", world.events().len());
        for event in world.events() {
            if let pliant::Event::ContactBegan { body, .. } = event {
                log += &format!(" {body} touches");
            }
        }
        flocked = world.profile().map_or(0, |profile| profile.flocking_bodies()).min(flocked);
    }
    assert!(log.matches("touches").count() > ALIKE / 2);
    for body in bodies {
        let state = (world.positions(body)?, world.velocities(body)?, world.rod_states(body)?);
        log += &format!("{state:?}");
    }
    Ok((log, flocked))
}

fn assert_same_bits(shared: &SoftBodySharedSettings, shape: fn(f32) -> Shape) -> Result<(), Error> {
    let (alone, flocked) = play(shared, shape, 1)?;
    assert_eq!(flocked, 0);
    for lanes in [4, 8, 16] {
        let (together, flocked) = play(shared, shape, lanes)?;
        // Those that are left over, or far from their colliders, may be too few for a flock.
        assert!(flocked >= ALIKE - 8, "{flocked} flock at {lanes} lanes");
        assert!(together == alone, "{:?} at {lanes} lanes", shape(1.0));
    }
    Ok(())
}

#[test]
fn with_every_kind_of_constraint() -> Result<(), Error> {
    assert_same_bits(&cape(BendType::Dihedral)?, Shape::sphere)?;
    assert_same_bits(&cape(BendType::Triangle)?, Shape::sphere)?;
    assert_same_bits(&foam_with_rod()?, Shape::sphere)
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
    shapes.into_iter().try_for_each(|shape| assert_same_bits(&cape, shape))
}
