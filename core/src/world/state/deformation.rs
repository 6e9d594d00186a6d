//! The vertices of a mesh collider that deforms, and the mesh that a step gets from them.

use std::sync::Arc;

use glam::{DAffine3, Vec3};

use crate::collider::Part;
use crate::geometry::{DeformingMesh, MeshTopology};
use crate::{Collider, Element, Error, Shape, TriangleMesh, check};

/// Positions are in the collider's frame, before its scale.
#[derive(Clone)]
pub(crate) struct Deformation {
    /// Where the vertices are after the step that was started last.
    pub reached: Vec<Vec3>,
    pub wanted: Vec<Vec3>,
    topology: Arc<MeshTopology>,
}

impl Collider {
    /// Its mesh, if that may deform.
    pub(crate) fn deformable_mesh(&self) -> Result<&TriangleMesh, Error> {
        let mut shape = self.shape();
        // A contact skin is a compound of one shape, which it leaves in place.
        while let Shape::Compound(compound) = shape
            && let [only] = &compound.children[..]
            && (only.pose(), only.scale()) == (DAffine3::IDENTITY, [1.0; 3])
        {
            shape = only.shape();
        }
        match shape {
            Shape::TriangleMesh(mesh) if self.mass().is_none() => Ok(mesh),
            Shape::TriangleMesh(_) => {
                Err(Element::named("collider").not_allowed("a dynamic one cannot deform"))
            }
            _ => Err(Element::named("collider").not_allowed("only a triangle mesh can deform")),
        }
    }

    pub(crate) fn check_deformed(&self, vertices: &[Vec3]) -> Result<(), Error> {
        /// Sums and squares of positions up to this stay finite, in m.
        const FURTHEST: f32 = 1e9;

        check::length(
            "the vertices of a collider",
            vertices.len(),
            self.deformable_mesh()?.vertices().len(),
        )?;
        let is_usable = |vertex: &Vec3| {
            (*vertex * Vec3::from(self.scale())).abs().cmplt(Vec3::splat(FURTHEST)).all()
        };
        let Some(index) = vertices.iter().position(|vertex| !is_usable(vertex)) else {
            return Ok(());
        };
        Element::at("mesh vertex", index).require(
            false,
            "position",
            vertices[index].to_array(),
            "finite and within 1e9 m",
        )
    }
}

impl Deformation {
    /// One that stands still at `vertices`. `part` is the collider's.
    pub fn new(collider: &Collider, part: &Part, vertices: Vec<Vec3>) -> Result<Self, Error> {
        collider.check_deformed(&vertices)?;
        let triangles = collider.deformable_mesh()?.triangles();
        let rest = part
            .leaf_shape
            .mesh()
            .ok_or_else(|| Element::named("collider").degenerate("it has no triangles"))?;
        let is_mirrored = collider.scale().iter().filter(|&&factor| factor < 0.0).count() % 2 == 1;
        let topology = MeshTopology::new(rest, |index| {
            let [a, b, c] = triangles[index];
            if is_mirrored { [a, c, b] } else { [a, b, c] }
        });
        Ok(Self { reached: vertices.clone(), wanted: vertices, topology: Arc::new(topology) })
    }

    /// The collider's `part`, for a step that goes `share` of the way in `duration` seconds.
    pub fn part(&self, collider: &Collider, part: &Part, share: f32, duration: f32) -> Part {
        let (topology, scale) = (Arc::clone(&self.topology), collider.scale().into());
        // Speeds stay finite, however short the step.
        let mesh = DeformingMesh::new(
            topology,
            [&self.reached, &self.wanted],
            scale,
            [share, duration.max(1e-9)],
        );
        Part { deforming: Some(Arc::new(mesh)), pose: DAffine3::IDENTITY, ..part.clone() }
    }

    pub fn advance(&mut self, share: f32) {
        if share == 1.0 {
            return self.reached.copy_from_slice(&self.wanted);
        }
        self.reached.iter_mut().zip(&self.wanted).for_each(|(at, &to)| *at += (to - *at) * share);
    }
}
