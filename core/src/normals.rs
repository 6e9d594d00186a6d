//! Vertex normals for drawing and for backstops, and the vertices of embedded meshes.

use std::cell::Cell;

use glam::Vec3A;

use crate::EmbeddedMesh;

/// Working memory. Reads take `&self` and may run on several threads, so each thread keeps its own.
#[derive(Default)]
pub(crate) struct Scratch {
    /// The positions of a body's vertices.
    pub positions: Vec<[f32; 3]>,
    /// The vertices of the surface that is drawn.
    points: Vec<Vec3A>,
    sums: Vec<Vec3A>,
}

thread_local! {
    static SCRATCH: Cell<Scratch> = Cell::default();
}

impl Scratch {
    /// Lends this thread's, with room for a body of `count` vertices.
    pub fn with<T>(count: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut scratch = SCRATCH.take();
        scratch.positions.resize(count, [0.0; 3]);
        let result = work(&mut scratch);
        SCRATCH.set(scratch);
        result
    }

    /// Takes the body's own vertices as the surface.
    pub fn place_body(&mut self) {
        self.points.clear();
        self.points.extend(self.positions.iter().copied().map(Vec3A::from));
    }

    /// Takes these `points` as the surface, and returns them.
    pub fn place(&mut self, points: impl Iterator<Item = Vec3A>) -> &[Vec3A] {
        self.points.clear();
        self.points.extend(points);
        &self.points
    }

    /// Takes a mesh that the body carries as the surface.
    pub fn place_mesh(&mut self, mesh: &EmbeddedMesh) {
        self.place_body();
        std::mem::swap(&mut self.points, &mut self.sums);
        let body = &self.sums[..];
        self.points.clear();
        self.points.extend(mesh.points().iter().map(|point| {
            let first = body[point.vertices[0] as usize];
            let towards = |i: usize| (body[point.vertices[i] as usize] - first) * point.weights[i];
            first + (towards(1) + towards(2) + towards(3))
        }));
    }

    /// The surface's vertices, plus `offset`.
    pub fn write_points(&self, offset: Vec3A, output: &mut [[f32; 3]]) {
        output.iter_mut().zip(&self.points).for_each(|(to, point)| *to = (point + offset).into());
    }

    /// Unit normals, weighted by face area. A vertex in no face gets zero. `size` is about the surface's, in m.
    pub fn write_normals<T: From<Vec3A>>(
        &mut self,
        faces: &[[u32; 3]],
        size: f32,
        output: &mut [T],
    ) {
        // A normal's squared length goes with the fourth power of the size, which would leave the range of an `f32`.
        let scale = size.max(f32::MIN_POSITIVE).recip();
        self.points.iter_mut().for_each(|point| *point *= scale);
        self.sums.clear();
        self.sums.resize(self.points.len(), Vec3A::ZERO);
        let (points, sums) = (&self.points[..], &mut self.sums[..self.points.len()]);
        for face in faces {
            let [a, b, c] = face.map(|vertex| vertex as usize);
            let area = (points[b] - points[a]).cross(points[c] - points[a]);
            sums[a] += area;
            sums[b] += area;
            sums[c] += area;
        }
        output.iter_mut().zip(sums).for_each(|(to, sum)| *to = sum.normalize_or_zero().into());
    }
}
