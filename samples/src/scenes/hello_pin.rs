//! A cloth that hangs from one corner: a pin is a vertex with inverse mass 0.

use pliant::{BendType, Collider, Density, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(41, 41, 0.1)?;
    cloth.set_density(Density::PerArea(0.2))?;
    cloth.vertices_mut()[0].set_inv_mass(0.0);
    // The whole weight hangs on that corner, which takes many substeps. To save them, add
    // `.with_tether(TetherType::Geodesic)`.
    let attributes = VertexAttributes::default().with_shear_compliance(0.05);
    cloth.create_constraints(&[attributes], BendType::None)?;
    let cloth = cloth.optimize()?;

    Ok(Scene {
        bodies: vec![SoftBodyCreationSettings::new(&cloth).with_position([0.0, 3.0, 0.0])],
        colliders: vec![Collider::new(Shape::sphere(1.0))],
        eye: [-7.5, 3.5, 7.0],
        focus: [-0.8, 0.0, -0.8],
    })
}
