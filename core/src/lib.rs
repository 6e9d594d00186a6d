//! Pliant's builder, optimize pass, world and backend trait. Use them through the `pliant` crate.

#![forbid(unsafe_code)]

/// Public methods that return a copy of a field: `name: Type;`, or `name: Type = other.field;`.
macro_rules! getters {
    (@field $this:ident $name:ident) => { $this.$name };
    (@field $this:ident $name:ident $($field:ident)+) => { $this.$($field).+ };
    ($($(#[$doc:meta])* $name:ident: $type:ty $(= $($field:ident).+)?;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> $type {
            getters!(@field self $name $($($field)+)?)
        }
    )*};
}

mod adjacency;
mod attachment;
pub mod backend;
mod bounds;
mod builder;
mod chain;
mod check;
mod collider;
mod constraint;
mod contact;
mod contact_pair;
mod contents;
mod convert;
mod creation;
mod debug;
mod error;
mod event;
mod geometry;
mod id;
#[doc(hidden)]
pub mod internal;
mod leaves;
mod normals;
mod parameters;
mod profile;
mod query;
mod rod;
mod schedule;
mod shared;
mod shell;
mod skin;
mod solid;
#[cfg(feature = "serde")]
mod stored;
mod substeps;
mod surface;
mod tangle;
mod teleport;
mod topology;
mod union_find;
mod vertex;
mod wind;
mod world;

pub use attachment::{Attachment, AttachmentTarget, AutoAttachment, BodyPoint};
pub use backend::Backend;
pub use bounds::Bounds;
pub use builder::{
    BendType, ClothMaterial, Density, RenderMap, SoftBodyBuilder, TetherType, VertexAttributes,
};
pub use chain::Chain;
pub use collider::{Collider, Compound, ConvexHull, Shape, Support, SurfaceMaterial, TriangleMesh};
pub use constraint::kinds::{self, *};
pub use constraint::{Constraint, ConstraintKind, ConstraintList, VertexIndices};
pub use contact::{Contact, Reaction, SoftContact};
pub use contact_pair::ContactPair;
pub use creation::SoftBodyCreationSettings;
pub use debug::{DebugGeometry, DebugLine, DebugPoint, DebugView};
pub use error::{Element, Error, SurfaceFault};
pub use event::Event;
pub use id::{AttachmentId, ColliderId, SoftBodyId};
pub use parameters::SoftBodyParameters;
pub use profile::{StepProfile, StepStage};
pub use query::{Hit, QueryFilter, Ray};
pub use rod::{BendTwist, Rod, RodMaterial, RodState};
pub use schedule::{ColourGroup, ScheduleStats};
pub use shared::SoftBodySharedSettings;
pub use skin::SkinnedVertex;
pub use solid::{EmbeddedMesh, SolidMaterial, Stress};
pub use substeps::SubstepReport;
pub use teleport::Teleport;
pub use vertex::Vertex;
pub use wind::Wind;
pub use world::World;
pub use world::state::{FixedTimeStep, MassProperties, Snapshot};
