//! The mass that a soft body's proxies take from its vertices.

use std::collections::BTreeMap;

use pliant_core::internal::mass_shares;
use pliant_core::{Backend, Error, SoftBodyId, World};

/// By the vertex that lends. That is the proxy's own, or each carrier of a collision vertex.
#[derive(Default)]
pub(crate) struct MassTransfers(BTreeMap<u32, MassTransfer>);

struct MassTransfer {
    /// What the vertex had before.
    inv_mass: f32,
    /// By the vertex of each proxy that has some.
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
        for (lender, part) in mass_shares(world.shared_settings(body)?, vertex) {
            let inv_mass = world.inv_mass(body, lender)?;
            if inv_mass > 0.0 {
                let mass_transfer = self
                    .0
                    .entry(lender)
                    .or_insert(MassTransfer { inv_mass, shares: BTreeMap::new() });
                *mass_transfer.shares.entry(vertex).or_default() += share * part;
                mass += share * part / mass_transfer.inv_mass;
                world.set_inv_mass(body, lender, mass_transfer.inv_mass_left())?;
            }
        }
        Ok(mass)
    }

    /// Gives back what `vertex` took, and returns that in kg. A vertex that has been pinned since
    /// stays so, and takes none.
    pub fn repay(
        &mut self,
        world: &mut World<impl Backend>,
        (body, vertex): (SoftBodyId, u32),
    ) -> Result<f32, Error> {
        let mut mass = 0.0;
        for (lender, _) in mass_shares(world.shared_settings(body)?, vertex) {
            let Some(mass_transfer) = self.0.get_mut(&lender) else { continue };
            let share = mass_transfer.shares.remove(&vertex).unwrap_or(0.0);
            if world.inv_mass(body, lender)? > 0.0 {
                mass += share / mass_transfer.inv_mass;
                world.set_inv_mass(body, lender, mass_transfer.inv_mass_left())?;
            }
            if mass_transfer.shares.is_empty() {
                self.0.remove(&lender);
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
