//! A benchmark on irregular tetrahedra: a mesh as rigid edges and volumes, dropped on a floor.

use pliant::mesh::{MeshError, Model};
use pliant::{Collider, Edge, Shape, SoftBodyCreationSettings, SoftBodySharedSettings};
use pliant::{Vertex, Volume};

use crate::Scene;
use crate::benchmarks::sides;

/// Its mesh, in the folder `PLIANT_TEST_MESHES`.
pub const FILE: &str = "octopus_2KFaces.1.node";

/// Builds the scene. The model must have tetrahedra.
pub fn scene(model: Model) -> Result<Scene, MeshError> {
    let model = model.centred()?.scaled_to(1.0)?;
    let mesh = model.tets().ok_or(MeshError::InvalidMesh("it has no tetrahedra".into()))?;
    let mut body = SoftBodySharedSettings::builder();
    for position in mesh.positions() {
        body.add_vertex(Vertex::new(position));
    }
    for &face in model.surface().triangles() {
        body.add_face(face);
    }
    for ends in sides(mesh.tets().iter().copied()) {
        body.add_edge_constraint(Edge::new(ends));
    }
    for &corners in mesh.tets() {
        body.add_volume_constraint(Volume::new(corners));
    }
    let body = body.optimize()?;

    let floor = Collider::new(Shape::cuboid([50.0, 1.0, 50.0])).with_position([0.0, -1.0, 0.0]);
    Ok(Scene {
        bodies: vec![
            SoftBodyCreationSettings::new(&body)
                .with_substeps(super::jolt::SUBSTEPS)
                .with_position([0.0, 1.0, 0.0]),
        ],
        colliders: vec![floor],
        eye: [1.0, 1.3, 2.2],
        focus: [0.0, 0.5, 0.0],
    })
}
