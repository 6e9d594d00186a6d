//! Solids: the packets and the state of tetrahedra, and the stages of collision vertices.

mod elements;
mod embedding;

pub(crate) use elements::{Elements, Strains};
