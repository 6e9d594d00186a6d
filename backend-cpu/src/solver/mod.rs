//! One step of one island. `stages` gives the order, and the other files the passes.

mod air;
mod constraints;
mod integrate;
mod member;
mod pressure;
mod scratch;
mod skin;
mod stages;
mod summary;
mod tile_vertices;
mod torque;
mod vertex_pass;

pub(crate) use integrate::{interpolated, limited, pin_velocity};
pub(crate) use member::{Member, Members, RunStage, Substep, copy};
pub(crate) use pressure::Rings;
pub(crate) use scratch::{Scratch, WorkerScratch};
pub(crate) use stages::{advance, profiled_as};
pub(crate) use summary::Summary;
pub(crate) use vertex_pass::{Integrator, State, Vertices, vertex_pass};
