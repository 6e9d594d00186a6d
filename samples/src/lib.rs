//! The scenes that Pliant's samples, tests and benchmarks share, and the samples' viewer.
//!
//! This library only serves the programs beside it, and may change in any release. Their flags do not.

pub mod benchmarks;
pub mod character;
pub mod obj;
mod scene;
pub mod scenes;
mod triangles;
#[cfg(feature = "viewer")]
pub mod viewer;

pub use scene::{Scene, Stepper, TIME_STEP};
pub use triangles::Triangles;
