//! Buffers that grow as they are needed, so that a steady step creates none.

mod pool;
mod staging;
mod working;

pub(crate) use pool::Pool;
pub(crate) use staging::Staging;
pub(crate) use working::WorkingBuffer;

use pliant_core::Error;

/// A size of at least `needed` with room to grow, if `limit` allows one.
pub(crate) fn roomy(needed: u64, limit: u64) -> u64 {
    const SMALLEST: u64 = 4_096;
    (needed + needed / 2).max(SMALLEST).next_multiple_of(256).min(limit).max(needed)
}

pub(crate) fn too_large(name: &str, needed: u64, limit: u64) -> Error {
    Error::DeviceLimit(format!("{name} need {needed} bytes, and one buffer holds {limit}"))
}
