//! The contract of the readers: a mesh reads back the same from every dialect of a format, and
//! damaged bytes give an error or a valid mesh, within memory that their length bounds.

mod errors;
mod facts;
mod gltf;
mod on_disk;
mod pen;
mod properties;
mod surfaces;
mod tetrahedra;
mod vtk;
