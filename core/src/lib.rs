//! Pliant's builder, optimize pass, world and backend trait. Use them through the `pliant` crate.

#![forbid(unsafe_code)]

mod adjacency;
pub mod backend;
mod bounds;
mod builder;
mod check;
mod collider;
mod constraint;
mod creation;
mod error;
#[doc(hidden)]
pub mod internal;
mod schedule;
mod shared;
mod surface;
mod vertex;
mod world;

pub use backend::Backend;
pub use bounds::Bounds;
pub use builder::{BendType, Density, RenderMap, SoftBodyBuilder, TetherType, VertexAttributes};
pub use collider::{Collider, Shape};
pub use constraint::{Constraint, ConstraintKind, ConstraintList, Dihedral, Edge, Tether, Volume};
pub use creation::{SoftBodyCreationSettings, SoftBodyParameters};
pub use error::{Element, Error};
pub use schedule::{ColourGroup, ScheduleStats};
pub use shared::SoftBodySharedSettings;
pub use surface::SurfaceFault;
pub use vertex::Vertex;
pub use world::{ColliderId, SoftBodyId, World};
