//! Asking where soft bodies are: casts, closest points and overlaps.
//!
//! Vertices are kept as `f32` from the body's middle, and tested as `f64` in world space.

mod cast;
mod closest;
mod convex;
mod elements;
mod epa;
mod exit;
mod filter;
mod hit;
mod inside;
mod pose;
mod ray;
mod search;
mod shape;
mod simplex;

pub(crate) use cast::{Cast, unit_direction};
pub(crate) use closest::Closest;
pub(crate) use elements::Elements;
pub use filter::QueryFilter;
pub use hit::Hit;
pub(crate) use pose::{Pose, PoseCache};
pub use ray::Ray;
pub(crate) use search::{Found, Probe};
pub(crate) use shape::{PlacedShape, ShapeCast};
pub(crate) use simplex::nearest_in_triangle;
