//! A benchmark on irregular triangles: a mesh as cloth with dihedral bends, dropped on a floor.

use pliant::mesh::{MeshError, Model};
use pliant::{BendType, Collider, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::{Scene, Triangles};

/// Its mesh, in the folder `PLIANT_TEST_MESHES`.
pub const FILE: &str = "tshirt1000-tri.obj";

/// Builds the scene.
pub fn scene(model: Model) -> Result<Scene, MeshError> {
    let mesh = Triangles::fitted(model, 1.0)?;
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_triangle_mesh(&mesh.positions, &mesh.triangles)?;
    let attributes = VertexAttributes::default().with_bend_compliance(1.0);
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;
    let cloth = cloth.optimize()?;

    let floor = Collider::new(Shape::cuboid([50.0, 1.0, 50.0])).with_position([0.0, -1.0, 0.0]);
    Ok(Scene {
        bodies: vec![
            SoftBodyCreationSettings::new(&cloth)
                .with_substeps(super::jolt::SUBSTEPS)
                .with_position([0.0, 1.0, 0.0]),
        ],
        colliders: vec![floor],
        eye: [1.0, 1.3, 2.2],
        focus: [0.0, 0.5, 0.0],
    })
}
