//! The result that every machine must give for the mixed scene.

use pliant::{CpuBackend, World};

use crate::common::Mixed;

/// Changes only with the solver's arithmetic or the schedule.
pub const HASH: u64 = 2406677788221624128;

impl Mixed<CpuBackend> {
    /// After 40 steps.
    pub fn hash(mut self) -> u64 {
        (self.steps..40).for_each(|_| self.step());
        hash(&self.world)
    }
}

/// FNV-1a of all positions and velocities.
pub fn hash(world: &World<CpuBackend>) -> u64 {
    let state = |body| [world.positions(body).unwrap(), world.velocities(body).unwrap()].concat();
    let bytes = world.soft_bodies().flat_map(state).flatten().flat_map(f32::to_le_bytes);
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
