//! Ready-made shapes: a line, a rod, a grid, an icosphere and a foam cube.

use std::collections::HashMap;
use std::ops::Range;

use glam::{DVec3, UVec3};

use super::SoftBodyBuilder;
use crate::convert::{narrow, widen};
use crate::surface::ordered;
use crate::{BendTwist, Edge, Element, Error, Rod, Vertex, Volume};

impl SoftBodyBuilder {
    /// Adds a rope from `start` to `end` (m): `segments` (1 or more) edges of `compliance` (m/N, 0 or more), between
    /// vertices of 1 kg. Returns the new vertices, from `start` on.
    ///
    /// # Errors
    /// No segments, a bad number, or a body that would be too large.
    pub fn append_line(
        &mut self,
        start: impl Into<[f32; 3]>,
        end: impl Into<[f32; 3]>,
        segments: u32,
        compliance: f32,
    ) -> Result<Range<u32>, Error> {
        let added = self.add_line([start.into(), end.into()], segments, compliance, 1)?;
        for vertex in added.start..added.end - 1 {
            self.add_edge_constraint(Edge::new([vertex, vertex + 1]).with_compliance(compliance));
        }
        Ok(added)
    }

    /// Adds a beam from `start` to `end` (m): `segments` (1 or more) rigid [`Rod`]s between vertices of 1 kg, and a
    /// [`BendTwist`] of `bend_compliance` (1/(N m), 0 or more) between each and the next. Returns the new
    /// vertices, from `start` on. The new rods are the last of [`rods`](Self::rods), in the
    /// same order. [`create_rods`](Self::create_rods) then gives them a material and real masses.
    ///
    /// # Errors
    /// No segments, a bad number, or a body that would be too large.
    pub fn append_rod(
        &mut self,
        start: impl Into<[f32; 3]>,
        end: impl Into<[f32; 3]>,
        segments: u32,
        bend_compliance: f32,
    ) -> Result<Range<u32>, Error> {
        let added = self.add_line([start.into(), end.into()], segments, bend_compliance, 2)?;
        for vertex in added.start..added.end - 1 {
            let rod = self.add_rod(Rod::new([vertex, vertex + 1]));
            if vertex > added.start {
                self.add_bend_twist(
                    BendTwist::new([rod - 1, rod]).with_compliance(bend_compliance),
                );
            }
        }
        Ok(added)
    }

    /// Checks the numbers, and the room for so many constraints a segment, and adds the vertices.
    fn add_line(
        &mut self,
        [start, end]: [[f32; 3]; 2],
        segments: u32,
        compliance: f32,
        constraints: u64,
    ) -> Result<Range<u32>, Error> {
        let line = Element::named("line");
        line.finite("start", start)?;
        line.finite("end", end)?;
        line.at_least_one("segments", segments)?;
        line.non_negative("compliance", compliance)?;
        self.check_room(u64::from(segments) + 1, 0, u64::from(segments) * constraints)?;

        let along = |i| widen(start).lerp(widen(end), f64::from(i) / f64::from(segments));
        Ok(self.add_points((0..=segments).map(along)))
    }

    /// Adds a sheet of `columns` by `rows` vertices of 1 kg, `spacing` (m, above 0) apart, and its faces.
    ///
    /// It is centred on the origin and faces up. Columns advance along x and rows along z, and the
    /// returned vertices run row by row. Diagonals alternate, so that the cloth folds alike both
    /// ways. Call [`create_constraints`](Self::create_constraints) to hold it together.
    ///
    /// # Errors
    /// Fewer than 2 columns or rows, a bad spacing, or a body that would be too large.
    pub fn append_grid(
        &mut self,
        columns: u32,
        rows: u32,
        spacing: f32,
    ) -> Result<Range<u32>, Error> {
        let grid = Element::named("grid");
        grid.require(columns >= 2, "columns", columns, "at least 2")?;
        grid.require(rows >= 2, "rows", rows, "at least 2")?;
        grid.positive("spacing", spacing)?;
        let cells = u64::from(columns - 1) * u64::from(rows - 1);
        self.check_room(u64::from(columns) * u64::from(rows), cells.saturating_mul(2), 0)?;

        let size = UVec3::new(columns, 1, rows);
        let added = self.add_points(lattice(size).map(|node| centred(node, size, spacing)));
        for cell in lattice(size - UVec3::new(1, 0, 1)) {
            let a = added.start + cell.z * columns + cell.x;
            let [b, c, d] = [a + columns, a + columns + 1, a + 1];
            self.faces.extend(if (cell.x + cell.z) % 2 == 0 {
                [[a, b, c], [a, c, d]]
            } else {
                [[a, b, d], [d, b, c]]
            });
        }
        Ok(added)
    }

    /// Adds a closed sphere of `radius` (m, above 0) about the origin, and returns its vertices (1 kg each).
    ///
    /// It is an icosahedron whose faces are split in four `subdivisions` times: 12, 42, 162, 642,
    /// 2,562 vertices and so on. Call [`create_constraints`](Self::create_constraints) to hold it
    /// together.
    ///
    /// # Errors
    /// A bad radius, or a body that would be too large.
    pub fn append_icosphere(
        &mut self,
        radius: f32,
        subdivisions: u32,
    ) -> Result<Range<u32>, Error> {
        Element::named("icosphere").positive("radius", radius)?;
        let face_count = 4u64.saturating_pow(subdivisions).saturating_mul(20);
        self.check_room(face_count / 2 + 2, face_count, 0)?;

        let (mut points, mut faces) = icosahedron();
        for _ in 0..subdivisions {
            faces = subdivide(&mut points, &faces);
        }
        let added = self.add_points(points.iter().map(|&point| point * f64::from(radius)));
        self.faces.extend(faces.iter().map(|face| face.map(|vertex| added.start + vertex)));
        Ok(added)
    }

    /// Adds a solid cube about the origin, with `side` vertices of 1 kg along each axis, `spacing`
    /// (m, above 0) apart. Returns the vertices: x advances fastest, then y, then z.
    ///
    /// Neighbours along an axis get an edge of `edge_compliance` (m/N), each cell gets six volumes
    /// of `volume_compliance` (m⁵/N), and the outside gets faces. Its layers can slide
    /// over each other, unless [`create_constraints`](Self::create_constraints) braces those faces.
    ///
    /// # Errors
    /// Fewer than 2 vertices a side, a bad number, or a body that would be too large.
    pub fn append_foam_cube(
        &mut self,
        side: u32,
        spacing: f32,
        edge_compliance: f32,
        volume_compliance: f32,
    ) -> Result<Range<u32>, Error> {
        let cube = Element::named("foam cube");
        cube.require(side >= 2, "side", side, "at least 2 vertices")?;
        cube.positive("spacing", spacing)?;
        cube.non_negative("edge compliance", edge_compliance)?;
        cube.non_negative("volume compliance", volume_compliance)?;
        let (nodes, cells) = (u64::from(side), u64::from(side - 1));
        self.check_room(nodes.saturating_pow(3), 0, 0)?;
        self.check_room(0, 12 * cells * cells, 3 * nodes * nodes * cells + 6 * cells.pow(3))?;

        let size = UVec3::splat(side);
        let added = self.add_points(lattice(size).map(|node| centred(node, size, spacing)));
        let strides = UVec3::new(1, side, side * side);
        for node in lattice(size) {
            let a = added.start + node.dot(strides);
            let has_next = node.cmplt(size - 1);
            for axis in 0..3 {
                let (second, third) = ((axis + 1) % 3, (axis + 2) % 3);
                let [u, v, w] = [axis, second, third].map(|axis| strides[axis]);
                if has_next.test(axis) {
                    self.add_edge_constraint(
                        Edge::new([a, a + u]).with_compliance(edge_compliance),
                    );
                }
                if has_next.all() {
                    // Each way from a cell's first corner to its last, axis by axis, is one volume.
                    for turn in [v, w] {
                        let volume = Volume::new([a, a + u, a + u + turn, a + u + v + w]);
                        self.add_volume_constraint(volume.with_compliance(volume_compliance));
                    }
                }
                if has_next.test(second) && has_next.test(third) {
                    if node[axis] == 0 {
                        self.faces.extend([[a, a + w, a + v + w], [a, a + v + w, a + v]]);
                    } else if node[axis] == side - 1 {
                        self.faces.extend([[a, a + v, a + v + w], [a, a + v + w, a + w]]);
                    }
                }
            }
        }
        Ok(added)
    }

    pub(super) fn add_points(&mut self, points: impl Iterator<Item = DVec3>) -> Range<u32> {
        let start = self.vertices.len() as u32;
        self.vertices.extend(points.map(|point| Vertex::new(narrow(point))));
        start..self.vertices.len() as u32
    }
}

/// Every node of a block, with x advancing fastest.
pub(super) fn lattice(size: UVec3) -> impl Iterator<Item = UVec3> {
    (0..size.element_product())
        .map(move |i| UVec3::new(i % size.x, i / size.x % size.y, i / (size.x * size.y)))
}

pub(super) fn centred(node: UVec3, size: UVec3, spacing: f32) -> DVec3 {
    (node.as_dvec3() - (size - 1).as_dvec3() * 0.5) * f64::from(spacing)
}

/// Three golden rectangles give the corners, and any three that neighbour each other are a face.
fn icosahedron() -> (Vec<DVec3>, Vec<[u32; 3]>) {
    let golden = f64::midpoint(1.0, 5.0f64.sqrt());
    let mut points = Vec::new();
    for (short, long) in [(-1.0, golden), (1.0, golden), (-1.0, -golden), (1.0, -golden)] {
        let corners = [[short, long, 0.0], [0.0, short, long], [long, 0.0, short]];
        points.extend(corners.map(|corner| DVec3::from(corner).normalize()));
    }
    let mut faces = Vec::new();
    for face in lattice(UVec3::splat(12)).filter(|face| face.x < face.y.min(face.z)) {
        let [a, b, c] = face.to_array().map(|vertex| points[vertex as usize]);
        let are_neighbours = a.dot(b) > 0.0 && b.dot(c) > 0.0 && c.dot(a) > 0.0;
        if are_neighbours && face.y != face.z && a.cross(b).dot(c) > 0.0 {
            faces.push(face.to_array());
        }
    }
    (points, faces)
}

/// Splits each face in four, with the new points on the unit sphere.
fn subdivide(points: &mut Vec<DVec3>, faces: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let mut midpoints = HashMap::new();
    let mut split = Vec::with_capacity(faces.len() * 4);
    for &[a, b, c] in faces {
        let [ab, bc, ca] = [[a, b], [b, c], [c, a]].map(|ends| {
            *midpoints.entry(ordered(ends)).or_insert_with(|| {
                points.push((points[ends[0] as usize] + points[ends[1] as usize]).normalize());
                points.len() as u32 - 1
            })
        });
        split.extend([[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]);
    }
    split
}
