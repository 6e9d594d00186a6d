//! Solids: the packets and the state of tetrahedra, and the stages of collision vertices.

mod carriage;
mod elements;

pub(crate) use elements::{Elements, Strains};
