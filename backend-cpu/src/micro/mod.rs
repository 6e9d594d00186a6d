//! What microbenchmarks need of the backend's insides: the processor's limits, the cost of moving
//! vertices, and how many operations each kernel has.

mod count;
mod rates;

pub use count::{Operations, of_constraint, of_hexahedron, of_rod, of_vertex};
pub use rates::Rates;
