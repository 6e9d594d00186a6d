//! Reads a body from the backend.

use glam::DVec3;

use crate::backend::Output;
use crate::convert::widen;
use crate::query::Pose;
use crate::{Backend, Bounds, Element, Error, MassProperties, RodState, SoftBodyId, World, check};

impl<B: Backend + ?Sized> World<B> {
    pub(crate) fn relative_positions(
        &self,
        body: SoftBodyId,
        origin: [f64; 3],
    ) -> Result<Vec<[f32; 3]>, Error> {
        Element::named("reading").finite("origin", origin.map(|x| x as f32))?;
        self.read_all(body, |output| self.read(body, output, |out| Output::Positions(origin, out)))
    }

    pub(crate) fn tight_bounds(&self, body: SoftBodyId) -> Result<Bounds, Error> {
        let extent = &self.body(body)?.extent;
        if !extent.is_loose() {
            return Ok(extent.bounds());
        }
        Ok(Bounds::of(self.relative_positions(body, [0.0; 3])?.into_iter().map(widen)))
    }

    /// The body's middle, and positions from there, which stay precise far from the world's origin.
    pub(crate) fn centred_positions(
        &self,
        body: SoftBodyId,
    ) -> Result<(DVec3, Vec<[f32; 3]>), Error> {
        let middle = self.tight_bounds(body)?.middle();
        Ok((middle, self.relative_positions(body, middle.into())?))
    }

    /// The body as queries see it, which is read once after each change.
    pub(crate) fn cached_pose(&self, id: SoftBodyId) -> Result<&Pose, Error> {
        let body = self.body(id)?;
        body.pose_cache.get_or_read(|| {
            let (origin, points) = self.centred_positions(id)?;
            Ok(Pose::new(&body.shared, origin, points))
        })
    }

    pub(crate) fn read_all(
        &self,
        body: SoftBodyId,
        read: impl FnOnce(&mut [[f32; 3]]) -> Result<(), Error>,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let mut output = vec![[0.0; 3]; self.body(body)?.vertex_count()];
        read(&mut output)?;
        Ok(output)
    }

    pub(crate) fn read(
        &self,
        body: SoftBodyId,
        output: &mut [[f32; 3]],
        what: impl FnOnce(&mut [[f32; 3]]) -> Output,
    ) -> Result<(), Error> {
        self.check_buffer(body, output)?;
        self.backend.read(body.slot(), what(output))?;
        let state = self.body(body)?;
        if state.has_stale_embedded {
            state.shared.0.solid.collision.follow(output);
        }
        Ok(())
    }

    pub(crate) fn check_buffer(&self, body: SoftBodyId, output: &[[f32; 3]]) -> Result<(), Error> {
        check::length("the output buffer", output.len(), self.body(body)?.vertex_count())
    }

    /// Reads mass properties without allocating, for use in a step. `self.vertex_buffers` then has the
    /// body's positions from the middle of its bounds, and its velocities.
    pub(super) fn read_mass_properties(
        &mut self,
        body: SoftBodyId,
    ) -> Result<MassProperties, Error> {
        let mut buffers = std::mem::take(&mut self.vertex_buffers);
        let found = self.sum_up(body, &mut buffers);
        self.vertex_buffers = buffers;
        found
    }

    pub(crate) fn sum_up(
        &self,
        body: SoftBodyId,
        buffers: &mut [Vec<[f32; 3]>; 2],
    ) -> Result<MassProperties, Error> {
        let (state, middle) = (self.body(body)?, self.tight_bounds(body)?.middle());
        buffers.iter_mut().for_each(|buffer| buffer.resize(state.vertex_count(), [0.0; 3]));
        let [positions, velocities] = buffers;
        self.read(body, positions, |values| Output::Positions(middle.into(), values))?;
        self.read(body, velocities, |values| Output::Velocities(values))?;
        MassProperties::of(state, middle, buffers)
    }

    pub(crate) fn read_rods(&self, body: SoftBodyId) -> Result<Vec<RodState>, Error> {
        let mut states = vec![RodState::new([0.0; 4]); self.body(body)?.shared.rods().len()];
        if !states.is_empty() {
            self.backend.read(body.slot(), Output::Rods(&mut states))?;
        }
        Ok(states)
    }
}
