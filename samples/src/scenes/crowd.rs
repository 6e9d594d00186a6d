//! A benchmark: 512 capes that share one shape, each swinging into a capsule.

use pliant::{BendType, Collider, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, TetherType, VertexAttributes};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    of_size(512)
}

/// Builds the scene with another number of capes.
pub fn of_size(count: usize) -> Result<Scene, Error> {
    Ok(worn(&vec![cape([16, 16], 0.05)?; count]))
}

/// Builds the scene with 512 different meshes, of 13 to 20 vertices a side.
pub fn mixed() -> Result<Scene, Error> {
    let capes =
        (0..512).map(|i| cape([13 + i % 8, 13 + i / 8 % 8], 0.046 + (i / 64) as f32 * 0.001));
    Ok(worn(&capes.collect::<Result<Vec<_>, _>>()?))
}

fn cape([columns, rows]: [u32; 2], spacing: f32) -> Result<SoftBodySharedSettings, Error> {
    let mut cape = SoftBodySharedSettings::builder();
    cape.append_grid(columns, rows, spacing)?;
    for (index, vertex) in cape.vertices_mut().iter_mut().enumerate() {
        let row = index / columns as usize;
        vertex.set_position([vertex.position()[0], row as f32 * -spacing, 0.0]);
        if row == 0 {
            vertex.set_inv_mass(0.0);
        } else {
            vertex.set_velocity([0.0, 0.0, 1.0]);
        }
    }
    let attributes =
        VertexAttributes::default().with_bend_compliance(1e-3).with_tether(TetherType::Geodesic);
    cape.create_constraints(&[attributes], BendType::Distance)?;
    cape.optimize()
}

fn worn(capes: &[SoftBodySharedSettings]) -> Scene {
    let places = (0..capes.len()).map(|i| [(i % 32) as f32 * 3.0, 0.0, (i / 32) as f32 * 3.0]);
    let wearer = |[x, y, z]: [f32; 3]| {
        Collider::new(Shape::capsule(0.3, 0.15)).with_position([x, y - 0.45, z + 0.2])
    };
    Scene {
        colliders: places.clone().map(wearer).collect(),
        bodies: places
            .zip(capes)
            .map(|(at, cape)| {
                SoftBodyCreationSettings::new(cape)
                    .with_substeps(super::jolt::SUBSTEPS)
                    .with_position(at)
            })
            .collect(),
        eye: [-1.2, 0.4, -1.8],
        focus: [0.3, -0.4, 0.3],
    }
}
