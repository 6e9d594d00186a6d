//! Reading a body's state. Per-vertex values come in the order the vertices were built.

use glam::DVec3;

use super::{SoftBodyId, World};
use crate::backend::Output;
use crate::convert::widen;
use crate::surface::{signed_volume, tetrahedron_volume, vertex_normals};
use crate::{Backend, Bounds, Element, Error, SoftBodySharedSettings, check};

impl<B: Backend> World<B> {
    /// The settings that a body was made from: its faces and constraints.
    pub fn shared_settings(&self, body: SoftBodyId) -> Result<&SoftBodySharedSettings, Error> {
        Ok(&self.body(body)?.shared)
    }

    /// Starts fetching the positions and velocities of `bodies` from a GPU, all in one transfer.
    /// It does nothing on the CPU.
    ///
    /// Without it, the first read of each body after a step makes a transfer of its own and waits.
    /// With it, reads wait once at most, and not at all once [`poll_vertices`](Self::poll_vertices)
    /// is `true`. It may follow [`submit_step`](Self::submit_step) at once, and then fetches that
    /// step's result. The next step outdates what it fetched.
    pub fn request_vertices(
        &self,
        bodies: impl IntoIterator<Item = SoftBodyId>,
    ) -> Result<(), Error> {
        let slots: Result<Vec<_>, _> = bodies.into_iter().map(|body| self.slot(body)).collect();
        self.backend.request_vertices(&slots?)
    }

    /// Whether all [requested](Self::request_vertices) vertices have arrived. It never waits.
    pub fn poll_vertices(&self) -> Result<bool, Error> {
        self.backend.poll_vertices()
    }

    /// The position of each vertex, in m, in the order they were built.
    pub fn positions(&self, body: SoftBodyId) -> Result<Vec<[f32; 3]>, Error> {
        self.collect(body, Self::read_positions)
    }

    /// [`positions`](Self::positions) into a buffer that has one entry per vertex.
    pub fn read_positions(&self, body: SoftBodyId, output: &mut [[f32; 3]]) -> Result<(), Error> {
        self.read(body, output, |values| Output::Positions([0.0; 3], values))
    }

    /// The position of each vertex less `origin` (both in m), such as the camera's place. That stays precise far
    /// from the world's origin.
    pub fn positions_from(
        &self,
        body: SoftBodyId,
        origin: impl Into<[f64; 3]>,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let origin = origin.into();
        Element::named("reading").finite("origin", origin.map(|x| x as f32))?;
        self.collect(body, |world, body, output| {
            world.read(body, output, |values| Output::Positions(origin, values))
        })
    }

    /// The velocity of each vertex, in m/s.
    pub fn velocities(&self, body: SoftBodyId) -> Result<Vec<[f32; 3]>, Error> {
        self.collect(body, Self::read_velocities)
    }

    /// [`velocities`](Self::velocities) into a buffer that has one entry per vertex.
    pub fn read_velocities(&self, body: SoftBodyId, output: &mut [[f32; 3]]) -> Result<(), Error> {
        self.read(body, output, |values| Output::Velocities(values))
    }

    /// The unit normal at each vertex: the mean of its faces' normals, weighted by area. It is
    /// zero at a vertex that is in no face.
    pub fn normals(&self, body: SoftBodyId) -> Result<Vec<[f32; 3]>, Error> {
        self.collect(body, Self::read_normals)
    }

    /// [`normals`](Self::normals) into a buffer that has one entry per vertex.
    pub fn read_normals(&self, body: SoftBodyId, output: &mut [[f32; 3]]) -> Result<(), Error> {
        self.check_buffer(body, output)?;
        vertex_normals(self.body(body)?.shared.faces(), &self.centred_positions(body)?.1, output);
        Ok(())
    }

    /// The smallest axis-aligned box round the vertices.
    ///
    /// Every step measures it, so this reads no vertices unless one has been placed since.
    pub fn bounds(&self, body: SoftBodyId) -> Result<Bounds, Error> {
        let extent = &self.body(body)?.extent;
        if !extent.is_loose() {
            return Ok(extent.bounds());
        }
        Ok(Bounds::of(self.positions(body)?.into_iter().map(widen)))
    }

    /// The position of a body, which is the centre of its [`bounds`](Self::bounds), in m.
    pub fn soft_body_position(&self, body: SoftBodyId) -> Result<[f32; 3], Error> {
        Ok(self.bounds(body)?.centre())
    }

    /// The current volume, in m³: that inside the faces if they are closed, or else that of the
    /// tetrahedra and volume constraints. It is negative for a body that has been turned inside-out.
    ///
    /// # Errors
    /// The body has neither.
    pub fn volume(&self, body: SoftBodyId) -> Result<f32, Error> {
        let shared = &self.body(body)?.shared;
        let tetrahedra = shared.cells();
        let (_, positions) = self.centred_positions(body)?;
        let point = |vertex: u32| widen(positions[vertex as usize]);
        let volume = match shared.volume_or_fault() {
            Ok(_) => signed_volume(shared.faces(), point),
            Err(fault) if tetrahedra.clone().next().is_none() => {
                return Err(Error::NoVolume { needed_by: "reading the volume", fault });
            }
            Err(_) => tetrahedra.map(|own| tetrahedron_volume(own.map(point))).sum(),
        };
        Ok(volume as f32)
    }

    /// The body's middle, and positions from there, which stay precise far from the world's origin.
    pub(super) fn centred_positions(
        &self,
        body: SoftBodyId,
    ) -> Result<(DVec3, Vec<[f32; 3]>), Error> {
        let middle = self.bounds(body)?.middle();
        Ok((middle, self.positions_from(body, middle)?))
    }

    fn collect(
        &self,
        body: SoftBodyId,
        read: impl FnOnce(&Self, SoftBodyId, &mut [[f32; 3]]) -> Result<(), Error>,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let mut output = vec![[0.0; 3]; self.body(body)?.vertex_count()];
        read(self, body, &mut output)?;
        Ok(output)
    }

    pub(super) fn read(
        &self,
        body: SoftBodyId,
        output: &mut [[f32; 3]],
        what: impl FnOnce(&mut [[f32; 3]]) -> Output,
    ) -> Result<(), Error> {
        self.check_buffer(body, output)?;
        self.backend.read(body.slot(), what(output))?;
        let state = self.body(body)?;
        if state.has_stray_riders {
            state.shared.0.solid.collision.follow(output);
        }
        Ok(())
    }

    fn check_buffer(&self, body: SoftBodyId, output: &[[f32; 3]]) -> Result<(), Error> {
        check::length("the output buffer", output.len(), self.body(body)?.vertex_count())
    }
}
