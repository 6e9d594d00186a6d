//! Cloth and balloons: the mesh's own triangles, welded.

use anyhow::{Result, bail, ensure};
use pliant::mesh::{MeshFacts, Model, SurfaceMesh, WeldSettings};
use pliant::{BodyPoint, EmbeddedMesh, SoftBodyCreationSettings, SoftBodySharedSettings};
use pliant::{SurfaceFault, Vertex};

use super::body::{Body, Extent};
use super::material::{Kind, Material};
use crate::number::counted;

/// In 1/s. It stands in for the air, without which so light a body takes long to settle.
const LINEAR_DAMPING: f32 = 1.0;

pub fn build(
    model: &Model,
    kind: Kind,
    weld_tolerance: Option<f32>,
    size: f32,
    material: &Material,
) -> Result<Body> {
    let settings = WeldSettings::default().with_tolerance(weld_tolerance.unwrap_or_default());
    let welded = model.surface().weld(&settings)?;
    ensure!(!welded.mesh().triangles().is_empty(), "no triangle has an area");
    let render = render_mesh(model.surface(), welded.vertex_map())?;
    let skin = Model::from(welded.into_mesh()).centred()?.scaled_to(size)?;
    let is_inside_out = kind == Kind::Balloon
        && MeshFacts::of(&skin).enclosed_volume().is_some_and(|volume| volume < 0.0);

    let mut builder = SoftBodySharedSettings::builder();
    for position in skin.surface().positions() {
        builder.add_vertex(Vertex::new(position));
    }
    for &[a, b, c] in skin.surface().triangles() {
        builder.add_face(if is_inside_out { [a, c, b] } else { [a, b, c] });
    }
    builder.create_cloth(material.fabric(kind))?;
    let shared = builder.optimize()?;
    let mut settings = SoftBodyCreationSettings::new(&shared)
        .with_position(Extent::of(&skin).start(size))
        .with_friction(material.fabric_friction())
        .with_linear_damping(LINEAR_DAMPING);
    if kind == Kind::Balloon {
        // The setting is n R T, which is the pressure times the volume.
        settings = settings.with_pressure(material.pressure() * gas_volume(&shared, &skin)?);
    } else {
        settings = settings.with_self_collision(material.thickness(mean_edge_length(&shared)));
    }
    Ok(Body { settings, render })
}

fn mean_edge_length(shared: &SoftBodySharedSettings) -> f32 {
    let place = |vertex: u32| shared.vertices()[vertex as usize].position().map(f64::from);
    let distance = |a: [f64; 3], b: [f64; 3]| (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2]);
    let sides = shared.faces().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let sum: f64 = sides.map(|[a, b]| distance(place(a), place(b))).sum();
    (sum / (3 * shared.faces().len()) as f64) as f32
}

fn gas_volume(shared: &SoftBodySharedSettings, skin: &Model) -> Result<f32> {
    let fault = match shared.enclosed_volume() {
        Err(pliant::Error::NoVolume { fault, .. }) => fault,
        other => return Ok(other?),
    };
    // The library's messages number the welded vertices, which the file does not have.
    let cause = match fault {
        SurfaceFault::Open(_) => match MeshFacts::of(skin).boundary_edges() {
            0 => "the mesh is open: an odd number of triangles meet at an edge".into(),
            count => format!("the mesh is open at {}", counted(count, ["edge", "edges"])),
        },
        SurfaceFault::MixedWinding(_) => "neighbouring triangles face opposite ways".into(),
        other => other.to_string(),
    };
    bail!("{cause}, so it holds no gas; --as solid and --as cloth need no closed surface")
}

/// Each of the file's vertices follows the one that it was welded into. One that was dropped follows
/// another corner of its triangle, or else the body's first vertex.
fn render_mesh(file: &SurfaceMesh, welded_into: &[Option<u32>]) -> Result<EmbeddedMesh> {
    let mut followed = welded_into.to_vec();
    for triangle in file.triangles() {
        let kept = triangle.iter().find_map(|&corner| followed[corner as usize]);
        for &corner in triangle {
            followed[corner as usize] = followed[corner as usize].or(kept);
        }
    }
    let points = followed.iter().map(|vertex| BodyPoint::vertex(vertex.unwrap_or(0)));
    Ok(EmbeddedMesh::new(points, file.triangles().to_vec())?)
}
