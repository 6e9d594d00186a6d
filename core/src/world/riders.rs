//! Keeps collision vertices with the vertices that they follow, when the user changes those.

use super::snapshot::BodyState;
use super::{SoftBodyId, World};
use crate::backend::Edit;
use crate::convert::{narrow, widen};
use crate::vertex::corners;
use crate::{Backend, Error, SoftBodySharedSettings};

impl<B: Backend> World<B> {
    /// Puts the collision vertices of the step's bodies back on carriers that were placed. Left behind,
    /// they would take the gap for speed, and hand that to the carriers at the first contact.
    pub(super) fn fetch_stray_riders(&mut self) -> Result<(), Error> {
        for index in 0..self.roster.len() {
            let found = self.bodies.at_mut(self.roster[index]);
            let Some((key, state)) = found.filter(|own| own.1.has_stray_riders) else { continue };
            let (body, shared) = (SoftBodyId(key), state.shared.clone());
            let positions = self.positions(body)?;
            for &(rider, _) in &shared.0.solid.collision.points {
                let position = positions[rider as usize];
                self.edit(body, Edit::Position(rider, position))?.extent.place(widen(position));
            }
            self.body_mut(body)?.has_stray_riders = false;
        }
        Ok(())
    }

    /// Call this once a vertex has a new mass, for the collision vertices that follow it.
    pub(super) fn reweigh_riders(&mut self, body: SoftBodyId, vertex: u32) -> Result<(), Error> {
        let shared = self.body(body)?.shared.clone();
        for rider in shared.riders_of(vertex) {
            let (point, state) = (shared.carried(rider.into()), self.body(body)?);
            let inv_mass =
                shared.0.solid.collision.inv_mass(point, |v| state.inv_mass(v)).min(f32::MAX);
            self.edit(body, Edit::InvMass(rider, inv_mass))?.set_inv_mass(rider, inv_mass);
        }
        Ok(())
    }
}

impl BodyState {
    /// Makes the state of a body that was `old` fit the tetrahedra and collision vertices of `new`.
    pub(super) fn fit_solid(&mut self, old: &SoftBodySharedSettings, new: &SoftBodySharedSettings) {
        let collision = &new.0.solid.collision;
        for &(vertex, point) in &collision.points {
            let inv_mass = collision.inv_mass(point, |v| self.vertices[v as usize].inv_mass());
            self.vertices[vertex as usize].set_inv_mass(inv_mass);
            if old.collision_point(vertex) != Some(point) {
                let position = narrow(point.blend(|v| self.vertices[v as usize].point()));
                self.vertices[vertex as usize].set_position(position);
            }
        }
        if (old.tetrahedra(), old.vertices()) != (new.tetrahedra(), new.vertices()) {
            // Without the strain that they have, damping would take it for a sudden one.
            let strain = |index: usize| {
                new.finite(index).strain(corners(&self.vertices, new.tetrahedra()[index].vertices))
            };
            self.strains = (0..new.tetrahedra().len()).map(strain).collect();
        }
    }
}
