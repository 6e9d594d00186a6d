//! Solids: the packets and the state of tetrahedra, and the stages of collision vertices.

mod elements;
mod embedding;
mod packets;

pub(crate) use packets::{Elements, Strains};
