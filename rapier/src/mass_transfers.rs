//! The mass that a soft body's proxies take from its vertices.

use std::collections::BTreeMap;

use pliant_core::internal::mass_shares;
use pliant_core::{Backend, Error, SoftBodyId, World};

/// Transfers by donor vertex. A donor is the proxy's vertex or, for a collision vertex, each corner
/// of its tetrahedron.
#[derive(Default)]
pub(crate) struct MassTransfers(BTreeMap<u32, MassTransfer>);

struct MassTransfer {
    /// The donor's inverse mass before any transfer.
    inv_mass: f32,
    /// The fraction of the donor's mass that each proxy holds, by the proxy's vertex.
    shares: BTreeMap<u32, f32>,
}

impl MassTransfers {
    /// Takes `share` of the mass that `vertex` stands for, and returns that in kg.
    pub fn take(
        &mut self,
        world: &mut World<impl Backend>,
        (body, vertex): (SoftBodyId, u32),
        share: f32,
    ) -> Result<f32, Error> {
        let mut mass = 0.0;
        for (donor, part) in mass_shares(world.shared_settings(body)?, vertex) {
            let inv_mass = world.inv_mass(body, donor)?;
            if inv_mass > 0.0 {
                let transfer = self
                    .0
                    .entry(donor)
                    .or_insert(MassTransfer { inv_mass, shares: BTreeMap::new() });
                *transfer.shares.entry(vertex).or_default() += share * part;
                mass += share * part / transfer.inv_mass;
                world.set_inv_mass(body, donor, transfer.inv_mass_left())?;
            }
        }
        Ok(mass)
    }

    /// Gives back the mass that the proxy at `vertex` took, and returns it in kg. A donor that has
    /// since been pinned stays pinned, and gets none.
    pub fn give_back(
        &mut self,
        world: &mut World<impl Backend>,
        (body, vertex): (SoftBodyId, u32),
    ) -> Result<f32, Error> {
        let mut mass = 0.0;
        for (donor, _) in mass_shares(world.shared_settings(body)?, vertex) {
            let Some(transfer) = self.0.get_mut(&donor) else { continue };
            let share = transfer.shares.remove(&vertex).unwrap_or(0.0);
            if world.inv_mass(body, donor)? > 0.0 {
                mass += share / transfer.inv_mass;
                world.set_inv_mass(body, donor, transfer.inv_mass_left())?;
            }
            if transfer.shares.is_empty() {
                self.0.remove(&donor);
            }
        }
        Ok(mass)
    }
}

impl MassTransfer {
    fn inv_mass_left(&self) -> f32 {
        self.inv_mass / (1.0 - self.shares.values().sum::<f32>())
    }
}
