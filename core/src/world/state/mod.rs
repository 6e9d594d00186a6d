//! The data that a world keeps. Nothing here knows the world itself.

mod arena;
mod attachment;
mod body;
mod clock;
mod collider;
mod deformation;
mod extent;
mod gap;
mod islands;
mod mass;
mod motion;
mod planned;
mod rest;
mod skin;
mod snapshot;
mod tangles;
mod targets;
mod vertex_map;

pub(crate) use arena::*;
pub(crate) use attachment::*;
pub(crate) use body::*;
pub use clock::*;
pub(crate) use collider::*;
pub(crate) use deformation::*;
pub(crate) use extent::*;
pub(crate) use gap::*;
pub(crate) use islands::*;
pub use mass::*;
pub(crate) use planned::*;
pub(crate) use rest::*;
pub(crate) use skin::*;
pub use snapshot::*;
pub(crate) use tangles::*;
pub(crate) use targets::*;
pub(crate) use vertex_map::*;
