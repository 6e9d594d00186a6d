//! Mesh files. Each format has a reader that turns bytes into a [`Model`] or a parse error.

mod cursor;
mod error;
mod format;
mod geometry;
mod gltf;
mod gmsh;
mod limit;
mod medit;
mod model;
mod numbering;
mod obj;
mod ply;
mod scalar;
mod source;
mod stl;
mod tetgen;
mod vtk;

pub use format::Format;
pub use model::Model;
pub(crate) use source::load;
