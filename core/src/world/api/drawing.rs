//! Reading what a renderer needs: normals, embedded meshes, and positions between fixed steps.

use glam::{DVec3, Vec3};

use crate::backend::Output;
use crate::normals::Scratch;
use crate::world::DynWorld;
use crate::{Backend, Element, EmbeddedMesh, Error, FixedTimeStep, SoftBodyId, World, check};

/// The moment that is drawn.
#[derive(Clone, Copy)]
enum Moment {
    LastStep,
    Interpolated,
}

type Buffer<'a> = &'a mut [[f32; 3]];

impl<B: Backend> World<B> {
    /// The unit normal at each vertex: the mean of its faces' normals, weighted by area. It is
    /// zero at a vertex that is in no face.
    pub fn normals(&self, body: SoftBodyId) -> Result<Vec<[f32; 3]>, Error> {
        self.read_all(body, |output| self.read_normals(body, output))
    }

    /// [`normals`](Self::normals) into a buffer that has one entry per vertex.
    pub fn read_normals(&self, body: SoftBodyId, output: &mut [[f32; 3]]) -> Result<(), Error> {
        self.erased().draw(body, None, Moment::LastStep, [None, Some(output)])
    }

    /// Positions between those before and after the last fixed step, by the time that is left over.
    /// They move smoothly at any frame rate, one step late.
    ///
    /// # Errors
    /// There are fixed steps without [interpolation](FixedTimeStep::with_interpolation).
    pub fn interpolated_positions(&self, body: SoftBodyId) -> Result<Vec<[f32; 3]>, Error> {
        self.read_all(body, |output| self.read_interpolated_positions(body, output))
    }

    /// [`interpolated_positions`](Self::interpolated_positions) into a buffer that has one entry per vertex.
    pub fn read_interpolated_positions(
        &self,
        body: SoftBodyId,
        output: &mut [[f32; 3]],
    ) -> Result<(), Error> {
        self.erased().read_at(body, Moment::Interpolated, DVec3::ZERO, output)
    }

    /// The [`normals`](Self::normals) at the [interpolated positions](Self::interpolated_positions), into a buffer
    /// that has one entry per vertex.
    pub fn read_interpolated_normals(
        &self,
        body: SoftBodyId,
        output: &mut [[f32; 3]],
    ) -> Result<(), Error> {
        self.erased().draw(body, None, Moment::Interpolated, [None, Some(output)])
    }

    /// The position of each vertex of a mesh that the body carries, in m, in the mesh's order.
    ///
    /// # Errors
    /// The mesh follows a vertex that the body lacks.
    pub fn mesh_positions(
        &self,
        body: SoftBodyId,
        mesh: &EmbeddedMesh,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let mut positions = vec![[0.0; 3]; mesh.points().len()];
        self.erased().draw(body, Some(mesh), Moment::LastStep, [Some(&mut positions), None])?;
        Ok(positions)
    }

    /// The unit normal at each of those vertices: the mean of its triangles' normals, weighted by
    /// area. It is zero at a vertex that is in no triangle.
    pub fn mesh_normals(
        &self,
        body: SoftBodyId,
        mesh: &EmbeddedMesh,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let mut normals = vec![[0.0; 3]; mesh.points().len()];
        self.erased().draw(body, Some(mesh), Moment::LastStep, [None, Some(&mut normals)])?;
        Ok(normals)
    }

    /// [`mesh_positions`](Self::mesh_positions) and [`mesh_normals`](Self::mesh_normals) at once, into buffers that
    /// have one entry for each of the mesh's vertices.
    pub fn read_mesh(
        &self,
        body: SoftBodyId,
        mesh: &EmbeddedMesh,
        positions: &mut [[f32; 3]],
        normals: &mut [[f32; 3]],
    ) -> Result<(), Error> {
        self.erased().draw(body, Some(mesh), Moment::LastStep, [Some(positions), Some(normals)])
    }

    /// [`read_mesh`](Self::read_mesh) at the body's [interpolated positions](Self::interpolated_positions).
    pub fn read_interpolated_mesh(
        &self,
        body: SoftBodyId,
        mesh: &EmbeddedMesh,
        positions: &mut [[f32; 3]],
        normals: &mut [[f32; 3]],
    ) -> Result<(), Error> {
        self.erased().draw(body, Some(mesh), Moment::Interpolated, [Some(positions), Some(normals)])
    }
}

impl DynWorld<'_> {
    /// Writes the positions and the normals that are asked for, of `mesh` or else of the body itself.
    fn draw(
        &self,
        body: SoftBodyId,
        mesh: Option<&EmbeddedMesh>,
        moment: Moment,
        outputs: [Option<Buffer>; 2],
    ) -> Result<(), Error> {
        let state = self.body(body)?;
        mesh.map_or(Ok(()), |mesh| mesh.check_body(state.vertex_count()))?;
        let count = mesh.map_or(state.vertex_count(), |mesh| mesh.points().len());
        for output in outputs.iter().flatten() {
            check::length("the output buffer", output.len(), count)?;
        }
        // Positions from the middle stay precise far from the world's origin.
        let bounds = self.tight_bounds(body)?;
        let middle = bounds.middle().as_vec3a();
        Scratch::with(state.vertex_count(), |scratch| {
            self.read_at(body, moment, middle.as_dvec3(), &mut scratch.positions)?;
            match mesh {
                Some(mesh) => scratch.place_mesh(mesh),
                None => scratch.place_body(),
            }
            let [positions, normals] = outputs;
            if let Some(positions) = positions {
                scratch.write_points(middle, positions);
            }
            if let Some(normals) = normals {
                let faces = mesh.map_or(state.shared.faces(), EmbeddedMesh::triangles);
                scratch.write_normals(faces, bounds.longest_side() as f32, normals);
            }
            Ok(())
        })
    }

    /// Reads the body's positions, less `origin`.
    fn read_at(
        &self,
        body: SoftBodyId,
        moment: Moment,
        origin: DVec3,
        output: Buffer,
    ) -> Result<(), Error> {
        let FixedTimeStep { length, interpolates, .. } = self.clock.settings;
        let earlier = match moment {
            Moment::LastStep => &[][..],
            Moment::Interpolated if length > 0.0 && !interpolates => {
                let cause = "interpolation is off: call `with_interpolation`";
                return Err(Element::named("fixed time step").not_allowed(cause));
            }
            Moment::Interpolated => &self.body(body)?.latched.positions,
        };
        self.read(body, output, |values| Output::Positions(origin.into(), values))?;
        let (origin, fraction) = (origin.as_vec3(), self.clock.fraction());
        for (after, before) in output.iter_mut().zip(earlier) {
            *after = (Vec3::from(*before) - origin).lerp((*after).into(), fraction).into();
        }
        Ok(())
    }
}
