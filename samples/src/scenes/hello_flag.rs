//! A flag in gusts: wind pushes on faces, so the cloth needs its real mass.

use glam::{Quat, Vec3};
use pliant::{Backend, BendType, Collider, Density, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, TetherType, VertexAttributes, Wind, World};

use crate::{Scene, Stepper, TIME_STEP};

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    const COLUMNS: u32 = 31;

    // 1.5 m by 1 m of polyester weighs 165 g. With the default of 1 kg a vertex, no wind would lift it.
    let mut flag = SoftBodySharedSettings::builder();
    flag.append_grid(COLUMNS, 21, 0.05)?;
    flag.set_density(Density::PerArea(0.11))?;
    for vertex in flag.vertices_mut().iter_mut().step_by(COLUMNS as usize) {
        vertex.set_inv_mass(0.0);
    }
    let attributes = VertexAttributes::default()
        .with_shear_compliance(0.05)
        .with_bend_compliance(2000.0)
        .with_tether(TetherType::Euclidean);
    flag.create_constraints(&[attributes], BendType::Dihedral)?;

    // The grid lies flat, so a quarter turn stands it up.
    let flag = SoftBodyCreationSettings::new(&flag.optimize()?)
        .with_rotation(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2))
        .with_position([0.79, 3.4, 0.0])
        .with_vertex_radius(0.005);
    Ok(Scene {
        bodies: vec![flag],
        colliders: vec![
            Collider::new(Shape::cylinder(2.0, 0.025)).with_position(Vec3::Y * 2.0),
            Collider::new(Shape::sphere(0.05)).with_position(Vec3::Y * 4.0),
        ],
        eye: [1.5, 3.7, 3.0],
        focus: [0.65, 3.25, 0.0],
    })
}

/// Starts a moderate breeze, and returns what steps.
pub fn blow<B: Backend>(world: &mut World<B>) -> Result<Stepper<B>, Error> {
    world.set_wind(Wind::new([7.0, 0.0, 0.0]).with_gusts(4.0, 1.5))?;
    Ok(Box::new(|world| world.step(TIME_STEP)))
}
