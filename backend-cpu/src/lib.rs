//! Pliant's SIMD and multi-threaded CPU backend. Use it through the `pliant` crate.

#![deny(unsafe_code)]

mod backend;
mod block;
mod body;
mod constraint;
mod contact;
mod flock;
mod lanes;
mod layout;
#[cfg(feature = "microbenchmarks")]
#[doc(hidden)]
pub mod micro;
mod rigid;
mod rod;
mod scatter;
mod scheduler;
mod soft;
mod solid;
mod solver;

pub use backend::CpuBackend;
