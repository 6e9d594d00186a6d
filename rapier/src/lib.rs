//! Two-way coupling with Rapier 0.36. Use it through the `pliant` crate's feature `rapier-036`.
//!
//! Its mirrors use only Pliant's public API, so they are also the model for coupling any other engine.

#![forbid(unsafe_code)]

mod assembly;
mod contacts;
mod coupling;
mod covered_ground;
mod mass_transfers;
mod mirror;
mod multibody;
mod proxies;
mod range;
mod replay;
mod shapes;
mod spatial;
mod supports;

pub use coupling::RapierCoupling;
pub use proxies::Proxies;
/// The version of Rapier that this couples with.
pub use rapier3d;
