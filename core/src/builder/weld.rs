//! Appending render meshes, whose vertices are split at seams.

use std::collections::{HashMap, HashSet};

use super::SoftBodyBuilder;
use crate::surface::ordered;
use crate::{Edge, Element, Error, Vertex, check};

/// Which body vertex each vertex of an appended mesh became.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RenderMap {
    body_vertices: Vec<u32>,
    skipped: Vec<u32>,
}

impl RenderMap {
    /// For each mesh vertex, its index in the body.
    pub fn body_vertices(&self) -> &[u32] {
        &self.body_vertices
    }

    /// The triangles or lines that were left out, because two of their corners are at one point.
    pub fn skipped(&self) -> &[u32] {
        &self.skipped
    }

    /// Copies per-vertex values of the body, such as positions or normals, into the mesh's order.
    ///
    /// # Errors
    /// `body` is too short, or `mesh` does not have one entry per mesh vertex.
    pub fn copy_to_mesh<T: Copy>(&self, body: &[T], mesh: &mut [T]) -> Result<(), Error> {
        check::length("the mesh buffer", mesh.len(), self.body_vertices.len())?;
        let needed = self.body_vertices.iter().max().map_or(0, |&last| last as usize + 1);
        check::length("the body buffer", body.len().min(needed), needed)?;
        for (value, &vertex) in mesh.iter_mut().zip(&self.body_vertices) {
            *value = body[vertex as usize];
        }
        Ok(())
    }
}

impl SoftBodyBuilder {
    /// Adds the vertices (1 kg each) and faces of an indexed triangle mesh, in m. Vertices of the mesh
    /// with equal positions become one.
    ///
    /// # Errors
    /// A position is not finite, an index is out of range, or the body would be too large.
    pub fn append_triangle_mesh(
        &mut self,
        positions: &[impl Into<[f32; 3]> + Copy],
        triangles: &[[u32; 3]],
    ) -> Result<RenderMap, Error> {
        self.check_room(0, triangles.len() as u64, 0)?;
        let (map, faces) = self.weld(positions, triangles, "mesh triangle")?;
        self.faces.extend(faces);
        Ok(map)
    }

    /// Adds the vertices (1 kg each) of an indexed line mesh in m, and an edge of `compliance` (m/N, 0 or more)
    /// for each line. Vertices of the mesh with equal positions become one, and so do equal lines.
    ///
    /// # Errors
    /// A position is not finite, an index is out of range, the compliance is negative or not
    /// finite, or the body would be too large.
    pub fn append_line_mesh(
        &mut self,
        positions: &[impl Into<[f32; 3]> + Copy],
        lines: &[[u32; 2]],
        compliance: f32,
    ) -> Result<RenderMap, Error> {
        Element::named("line mesh").non_negative("compliance", compliance)?;
        self.check_room(0, 0, lines.len() as u64)?;
        let (map, lines) = self.weld(positions, lines, "mesh line")?;
        let mut joined = HashSet::new();
        for ends in lines.into_iter().filter(|&ends| joined.insert(ordered(ends))) {
            self.add_edge_constraint(Edge::new(ends).with_compliance(compliance));
        }
        Ok(map)
    }

    /// Adds the distinct positions, and returns the usable elements in the body's indices.
    fn weld<const N: usize>(
        &mut self,
        positions: &[impl Into<[f32; 3]> + Copy],
        elements: &[[u32; N]],
        element_name: &'static str,
    ) -> Result<(RenderMap, Vec<[u32; N]>), Error> {
        let mut added = Vec::new();
        let mut seen = HashMap::with_capacity(positions.len());
        let mut map = RenderMap { body_vertices: Vec::new(), skipped: Vec::new() };
        for (index, &position) in positions.iter().enumerate() {
            let position = position.into();
            Element::at("mesh vertex", index).finite("position", position)?;
            // Adding zero turns -0 into 0.
            let key = position.map(|x| (x + 0.0).to_bits());
            map.body_vertices.push(*seen.entry(key).or_insert_with(|| {
                added.push(Vertex::new(position));
                (self.vertices.len() + added.len() - 1) as u32
            }));
        }
        self.check_room(added.len() as u64, 0, 0)?;

        let mut kept = Vec::with_capacity(elements.len());
        for (index, element) in elements.iter().enumerate() {
            for &vertex in element {
                Element::at(element_name, index).in_range(vertex, positions.len())?;
            }
            let welded = element.map(|vertex| map.body_vertices[vertex as usize]);
            if (1..N).any(|i| welded[..i].contains(&welded[i])) {
                map.skipped.push(index as u32);
            } else {
                kept.push(welded);
            }
        }
        self.vertices.extend(added);
        Ok((map, kept))
    }
}
