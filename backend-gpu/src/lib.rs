//! Pliant's wgpu compute backend. Use it through the `pliant` crate, with the feature `gpu`.

#![forbid(unsafe_code)]
// Without the feature, nothing can bind a vertex buffer.
#![cfg_attr(not(feature = "wgpu-30"), allow(dead_code))]

mod adapter;
mod backend;
mod body;
mod buffer;
mod constraint;
mod contact;
mod counters;
mod device;
mod edits;
mod embedding;
mod field;
mod host_copy;
mod layout;
mod output;
mod plan;
mod readback;
mod records;
mod rigid;
mod rod;
mod runner;
mod shader;
mod simulation;
mod slot_lists;
mod soft;
mod stages;
mod store;
mod surface;
mod tables;
#[cfg(feature = "wgpu-30")]
pub mod wgpu_30;
mod wgsl;

pub use adapter::GpuAdapter;
pub use backend::GpuBackend;
pub use counters::GpuCounters;

/// The name and WGSL of every shader, for the test that validates them.
#[doc(hidden)]
pub fn shaders() -> impl Iterator<Item = (String, String)> {
    shader::Module::ALL.into_iter().map(|(name, module)| (name.to_owned(), module.source()))
}
