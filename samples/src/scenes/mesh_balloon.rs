//! Any closed triangle mesh as an inflatable toy.

use pliant::mesh::{MeshError, Model};
use pliant::{BendType, Collider, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, SurfaceFault, VertexAttributes};

use crate::{Scene, Triangles};

const MASS: f32 = 2.0;
/// Enough to carry that mass on a patch 40 cm across, in Pa.
const GAS_PRESSURE: f32 = 150.0;

/// Builds the scene. Starting it fails if the mesh has holes.
pub fn scene(model: Model) -> Result<Scene, MeshError> {
    let mut mesh = Triangles::fitted(model, 2.5)?;
    let mut skin = skin(&mesh)?;
    if let Err(pliant::Error::NoVolume { fault: SurfaceFault::InsideOut, .. }) =
        skin.enclosed_volume()
    {
        mesh.triangles.iter_mut().for_each(|triangle| triangle.reverse());
        skin = self::skin(&mesh)?;
    }

    // A body's pressure setting is n R T, which is the pressure times the volume.
    let toy = SoftBodyCreationSettings::new(&skin)
        .with_pressure(GAS_PRESSURE * skin.enclosed_volume().unwrap_or(1.0))
        .with_position([0.0, 0.5 + mesh.size().y / 2.0, 0.0])
        .with_substeps(30)
        .with_linear_damping(1.0)
        .with_friction(0.8);
    Ok(Scene {
        bodies: vec![toy],
        colliders: vec![Collider::new(Shape::plane([0.0, 1.0, 0.0])).with_friction(0.8)],
        eye: [4.5, 2.8, -3.2],
        focus: [0.0, 1.3, 0.0],
    })
}

fn skin(mesh: &Triangles) -> Result<SoftBodySharedSettings, Error> {
    let mut skin = SoftBodySharedSettings::builder();
    skin.append_triangle_mesh(&mesh.positions, &mesh.triangles)?;
    skin.set_total_mass(MASS)?;
    // Bends keep the gas from blowing the hollows out.
    let attributes = VertexAttributes::default().with_bend_compliance(0.1);
    skin.create_constraints(&[attributes], BendType::Dihedral)?;
    skin.optimize()
}
