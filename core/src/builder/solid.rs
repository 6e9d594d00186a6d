//! Adding solids, and the vertices that collide for them.

use std::ops::Range;

use glam::UVec3;

use super::SoftBodyBuilder;
use super::generators::{centred, lattice};
use crate::contents::Resolved;
use crate::convert::narrow;
use crate::{BodyPoint, ConstraintKind, Element, Error, SolidMaterial, Tetrahedron, Vertex};

impl SoftBodyBuilder {
    /// Adds [`Tetrahedron`]s of one material, in either orientation, and returns their indices. Call
    /// it again for each other material.
    ///
    /// [`optimize`](Self::optimize) gives their vertices the mass of the material around them, and
    /// pinned ones stay pinned. If no face lies on the tetrahedra, their outside is added to the faces.
    pub fn add_solid(&mut self, tetrahedra: &[[u32; 4]], material: SolidMaterial) -> Range<u32> {
        let all = &mut self.constraints.kinds.tetrahedra;
        all.extend(tetrahedra.iter().map(|&vertices| Tetrahedron::new(vertices, material)));
        (all.len() - tetrahedra.len()) as u32..all.len() as u32
    }

    /// Adds a vertex that follows a point in or near the tetrahedra, and makes contacts for them.
    /// Once a body has one, the vertices of its tetrahedra make none. Faces over such vertices give
    /// a coarse solid a fine surface.
    ///
    /// It has no mass, and takes no constraints. Contacts, attachments, wind, forces and impulses
    /// at it reach the vertices that it follows.
    #[doc(alias = "embedded_vertex", alias = "collision_mesh")]
    pub fn add_collision_vertex(&mut self, point: BodyPoint) -> u32 {
        let place = |v: u32| self.vertices.get(v as usize).map(Vertex::point).unwrap_or_default();
        let vertex = self.add_vertex(Vertex::new(narrow(point.blend(place))));
        self.constraints.collision_points.push((vertex, point));
        vertex
    }

    /// Adds a box about the origin, with so many cubic `cells` along each axis, each `spacing` (m, above 0)
    /// wide and cut into five [`Tetrahedron`]s. Returns the vertices: x advances fastest, then y, then z.
    ///
    /// # Errors
    /// No cells, a bad number, or a body that would be too large.
    pub fn append_solid_block(
        &mut self,
        cells: [u32; 3],
        spacing: f32,
        material: SolidMaterial,
    ) -> Result<Range<u32>, Error> {
        /// Bit 0 of a corner is x, bit 1 is y, and bit 2 is z.
        const FIVE: [[u32; 4]; 5] =
            [[1, 2, 4, 7], [0, 1, 2, 4], [3, 1, 2, 7], [5, 1, 4, 7], [6, 2, 4, 7]];

        let block = Element::named("solid block");
        block.require(!cells.contains(&0), "cells", cells, "at least 1 along each axis")?;
        block.positive("spacing", spacing)?;
        material.validate(block)?;
        let count =
            |extra| cells.iter().fold(1u64, |n, &side| n.saturating_mul(u64::from(side) + extra));
        self.check_room(count(1), 0, count(0).saturating_mul(5))?;

        let size = UVec3::from(cells) + 1;
        let added = self.add_points(lattice(size).map(|node| centred(node, size, spacing)));
        for cell in lattice(size - 1) {
            // Every other cell is mirrored, so that the diagonals of neighbours meet.
            let vertex = |corner: u32| {
                let corner = corner ^ (cell.element_sum() % 2);
                let node = cell + UVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
                added.start + node.dot(UVec3::new(1, size.x, size.x * size.y))
            };
            let five = self.add_solid(&FIVE.map(|corners| corners.map(vertex)), material);
            self.tetrahedra_mut()[five.start as usize].begins_cell = true;
        }
        Ok(added)
    }
}

impl Resolved {
    /// A constraint would move a collision vertex, and the next substep would undo that.
    pub(super) fn check_collision_vertices(&self) -> Result<(), Error> {
        let collision = &self.solid.collision;
        if collision.points.is_empty() {
            return Ok(());
        }
        let check = |name, index, vertices: &[u32]| {
            if vertices.iter().any(|&vertex| collision.point(vertex).is_some()) {
                return Err(Element::at(name, index).not_allowed(
                    "a collision vertex takes no constraints: use the vertices that it follows",
                ));
            }
            Ok(())
        };
        for (kind, list) in ConstraintKind::ALL.iter().zip(&self.constraints) {
            list.iter()
                .enumerate()
                .try_for_each(|(i, item)| check(kind.name(), i, &item.vertices()))?;
        }
        let mut rods = self.rods.rods.iter().enumerate();
        rods.try_for_each(|(i, rod)| check("rod", i, &rod.vertices))?;
        let mut skinned = self.skin.vertices.iter().enumerate();
        skinned.try_for_each(|(index, item)| check("skinned vertex", index, &[item.vertex]))
    }
}
