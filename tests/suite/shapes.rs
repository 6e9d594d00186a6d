//! Small bodies that several files use. Vertices weigh 1 kg, unless a mass is given.

use std::collections::{BTreeMap, BTreeSet};

use glam::{UVec3, Vec3};
use pliant::{BendType, Collider, Edge, Shape, SoftBodyBuilder, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, TriangleMesh, Vertex, VertexAttributes, Volume};

use crate::rig::Outcome;

pub fn undamped(builder: SoftBodyBuilder) -> Outcome<SoftBodyCreationSettings> {
    Ok(settings(builder)?.with_linear_damping(0.0))
}

/// Vertices with no constraints.
pub fn dust(vertices: impl IntoIterator<Item = Vertex>) -> SoftBodyBuilder {
    let mut builder = SoftBodySharedSettings::builder();
    for vertex in vertices {
        builder.add_vertex(vertex);
    }
    builder
}

pub fn particle(position: impl Into<Vec3>) -> Outcome<SoftBodyCreationSettings> {
    undamped(dust([Vertex::new(position.into())]))
}

/// A pin at the origin, and vertex 1 at `end`.
pub fn pin_and_weight(end: impl Into<Vec3>) -> SoftBodyBuilder {
    dust([Vertex::new(Vec3::ZERO).with_inv_mass(0.0), Vertex::new(end.into())])
}

/// Those two, joined by an edge of `compliance`.
pub fn link(end: impl Into<Vec3>, compliance: f32) -> SoftBodyBuilder {
    let mut builder = pin_and_weight(end);
    builder.add_edge_constraint(Edge::new([0, 1]).with_compliance(compliance));
    builder
}

/// A level square of cloth.
pub fn sheet(side: u32, spacing: f32, attributes: VertexAttributes) -> Outcome<SoftBodyBuilder> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(side, side, spacing)?;
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;
    Ok(cloth)
}

/// A level square of cloth with bends, pinned at one corner, at 5 substeps. From 31 a side, it has several tiles.
pub fn swinging_cloth(side: u32) -> Outcome<SoftBodyCreationSettings> {
    let mut cloth = sheet(side, 0.1, VertexAttributes::default().with_bend_compliance(10.0))?;
    cloth.vertices_mut()[0].set_inv_mass(0.0);
    Ok(undamped(cloth)?.with_substeps(5))
}

/// An upright square of cloth whose first row is pinned, at y = 0.
pub fn hanging(side: u32, spacing: f32, attributes: VertexAttributes) -> Outcome<SoftBodyBuilder> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(side, side, spacing)?;
    for (index, vertex) in (0..).zip(cloth.vertices_mut()) {
        vertex.set_position([vertex.position()[0], (index / side) as f32 * -spacing, 0.0]);
        vertex.set_inv_mass(if index < side { 0.0 } else { 1.0 });
    }
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;
    Ok(cloth)
}

/// A unit sphere of 162 vertices and rigid edges.
pub fn ball() -> Outcome<SoftBodyBuilder> {
    ball_with(VertexAttributes::default())
}

pub fn ball_with(attributes: VertexAttributes) -> Outcome<SoftBodyBuilder> {
    let mut ball = SoftBodySharedSettings::builder();
    ball.append_icosphere(1.0, 2)?;
    ball.create_constraints(&[attributes], BendType::None)?;
    Ok(ball)
}

pub fn floor() -> Collider {
    Collider::new(Shape::plane(Vec3::Y))
}

/// A level square of cloth of `mass` kg, with no bends.
pub fn cloth(side: u32, spacing: f32, mass: f32) -> Outcome<SoftBodyBuilder> {
    let mut cloth = sheet(side, spacing, VertexAttributes::default())?;
    cloth.set_total_mass(mass)?;
    Ok(cloth)
}

/// That cloth, with its border pinned.
pub fn framed(side: u32, spacing: f32, mass: f32) -> Outcome<SoftBodyCreationSettings> {
    let mut cloth = cloth(side, spacing, mass)?;
    for (i, vertex) in (0..).zip(cloth.vertices_mut()) {
        if [i % side, i / side].iter().any(|&at| at == 0 || at == side - 1) {
            vertex.set_inv_mass(0.0);
        }
    }
    settings(cloth)
}

/// With the default damping, and no sleep.
pub fn settings(builder: SoftBodyBuilder) -> Outcome<SoftBodyCreationSettings> {
    Ok(SoftBodyCreationSettings::new(&builder.optimize()?).with_allow_sleeping(false))
}

/// A block about the origin, of `counts` vertices and `mass` kg. Each cell has six tetrahedra, and
/// all their edges. x advances fastest, then y.
pub fn block(counts: [u32; 3], spacing: f32, mass: f32) -> Outcome<SoftBodyBuilder> {
    let (counts, mut block) = (UVec3::from(counts), SoftBodySharedSettings::builder());
    let strides = UVec3::new(1, counts.x, counts.x * counts.y);
    let nodes = || (0..counts.element_product()).map(|i| i / strides % counts);
    for node in nodes() {
        block.add_vertex(Vertex::new((node.as_vec3() - (counts - 1).as_vec3() / 2.0) * spacing));
    }
    let (mut edges, mut faces) = (BTreeSet::new(), BTreeMap::new());
    for cell in nodes().filter(|node| node.cmplt(counts - 1).all()) {
        for [u, v] in [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]] {
            let path = [UVec3::ZERO, UVec3::AXES[u], UVec3::AXES[u] + UVec3::AXES[v], UVec3::ONE];
            // Odd cells are mirrored, so that the block leans no way.
            let nodes = path.map(|step| cell + (step ^ (cell % 2)));
            let [a, b, c, d] = nodes.map(|node| node.dot(strides));
            let [p, q, r, s] = nodes.map(|node| node.as_vec3());
            let [b, c] = if (q - p).cross(r - p).dot(s - p) > 0.0 { [b, c] } else { [c, b] };
            block.add_volume_constraint(Volume::new([a, b, c, d]));
            for face in [[a, c, b], [a, b, d], [b, c, d], [c, a, d]] {
                let mut key = face;
                key.sort_unstable();
                edges.extend([[key[0], key[1]], [key[1], key[2]], [key[0], key[2]]]);
                if faces.remove(&key).is_none() {
                    faces.insert(key, face);
                }
            }
        }
    }
    edges.into_iter().for_each(|ends| _ = block.add_edge_constraint(Edge::new(ends)));
    faces.into_values().for_each(|face| _ = block.add_face(face));
    block.set_total_mass(mass)?;
    Ok(block)
}

/// A cube of 0.2 m and 125 vertices.
pub fn foam(mass: f32) -> Outcome<SoftBodyCreationSettings> {
    settings(block([5; 3], 0.05, mass)?)
}

pub fn cuboid(half_extents: impl Into<Vec3>, position: impl Into<Vec3>) -> Collider {
    Collider::new(Shape::cuboid(half_extents.into())).with_position(position.into())
}

pub fn sphere(radius: f32, position: impl Into<Vec3>) -> Collider {
    Collider::new(Shape::sphere(radius)).with_position(position.into())
}

/// The triangles of any shape, as a mesh.
pub fn mesh_of(collider: &Collider) -> Outcome<TriangleMesh> {
    let corners = collider.triangles()?.concat();
    let triangles = (0..corners.len() as u32).step_by(3).map(|i| [i, i + 1, i + 2]);
    Ok(TriangleMesh::new(corners, triangles))
}
