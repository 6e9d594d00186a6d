//! Reading a body's state. Per-vertex values come in the order the vertices were built.

use crate::backend::Output;
use crate::convert::widen;
use crate::solid::Strain;
use crate::surface::{signed_volume, tetrahedron_volume};
use crate::{Backend, Bounds, Error, MassProperties, RodState, SoftBodyId};
use crate::{SoftBodySharedSettings, Stress, World};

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
        self.relative_positions(body, [0.0; 3])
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
        self.relative_positions(body, origin.into())
    }

    /// The velocity of each vertex, in m/s.
    pub fn velocities(&self, body: SoftBodyId) -> Result<Vec<[f32; 3]>, Error> {
        self.read_all(body, |output| self.read_velocities(body, output))
    }

    /// [`velocities`](Self::velocities) into a buffer that has one entry per vertex.
    pub fn read_velocities(&self, body: SoftBodyId, output: &mut [[f32; 3]]) -> Result<(), Error> {
        self.read(body, output, |values| Output::Velocities(values))
    }

    /// The smallest axis-aligned box round the vertices.
    ///
    /// Every step measures it, so this reads no vertices unless one has been placed since.
    pub fn bounds(&self, body: SoftBodyId) -> Result<Bounds, Error> {
        self.tight_bounds(body)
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
        let tetrahedra = shared.0.cells();
        let (_, positions) = self.centred_positions(body)?;
        let point = |vertex: u32| widen(positions[vertex as usize]);
        let volume = match shared.0.volume_or_fault() {
            Ok(_) => signed_volume(shared.faces(), point),
            Err(fault) if tetrahedra.clone().next().is_none() => {
                return Err(Error::NoVolume { needed_by: "reading the volume", fault });
            }
            Err(_) => tetrahedra.map(|tet| tetrahedron_volume(tet.map(point))).sum(),
        };
        Ok(volume as f32)
    }

    /// The rotation and angular velocity of each [`Rod`](crate::Rod), in the order they were added.
    #[doc(alias = "rod_rotations")]
    #[doc(alias = "rod_angular_velocities")]
    pub fn rod_states(&self, body: SoftBodyId) -> Result<Vec<RodState>, Error> {
        self.read_rods(body)
    }

    /// The stress in each [`Tetrahedron`](crate::Tetrahedron), in the order they were added.
    ///
    /// It comes from the forces of the last step, so it balances the load even in a body that has
    /// too few substeps. It leaves out the part that is due to damping.
    pub fn stresses(&self, body: SoftBodyId) -> Result<Vec<Stress>, Error> {
        let (shared, (_, positions)) = (&self.body(body)?.shared, self.centred_positions(body)?);
        let mut strains = vec![Strain::default(); shared.tetrahedra().len()];
        if !strains.is_empty() {
            self.backend.read(body.slot(), Output::Strains(&mut strains))?;
        }
        Ok(shared.0.stresses(&strains, |vertex| widen(positions[vertex as usize])))
    }

    /// Sums up a body's free vertices as they are now.
    ///
    /// # Errors
    /// All its vertices are pinned.
    #[doc(alias = "velocity")]
    #[doc(alias = "inertia")]
    pub fn mass_properties(&self, body: SoftBodyId) -> Result<MassProperties, Error> {
        self.sum_up(body, &mut Default::default())
    }
}
