//! Small bodies that several files use. Vertices weigh 1 kg.

use glam::Vec3;
use pliant::{BendType, Collider, Edge, Shape, SoftBodyBuilder, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, Vertex, VertexAttributes};

use crate::rig::Outcome;

pub fn undamped(builder: SoftBodyBuilder) -> Outcome<SoftBodyCreationSettings> {
    Ok(SoftBodyCreationSettings::new(&builder.optimize()?).with_linear_damping(0.0))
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

/// A level square of cloth with bends, pinned at one corner. From 31 a side, it has several tiles.
pub fn swinging_cloth(side: u32) -> Outcome<SoftBodyCreationSettings> {
    let mut cloth = sheet(side, 0.1, VertexAttributes::default().with_bend_compliance(10.0))?;
    cloth.vertices_mut()[0].set_inv_mass(0.0);
    undamped(cloth)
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
