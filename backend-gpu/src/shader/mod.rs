//! WGSL, and how it is put together and compiled.

mod kernels;
mod pipelines;

pub(crate) use kernels::{Kernel, Module, Solver, Width};
pub(crate) use pipelines::Pipelines;
