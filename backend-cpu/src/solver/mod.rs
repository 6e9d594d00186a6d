//! One step of one island. `step` gives the order, and the other files the passes.

mod air;
mod constraints;
mod counter_rotation;
mod integrate;
mod member;
mod pressure;
mod reduce;
mod rings;
mod scratch;
mod skin;
mod stage;
mod step;
mod summary;
mod tile_vertices;
mod torque;
mod vertex_pass;

pub(crate) use air::{Airflow, Frame};
pub(crate) use counter_rotation::{CounterRotation, Moments, add_moments};
pub(crate) use integrate::{interpolated, limited, pin_velocity};
pub(crate) use member::{Member, Members, copy};
pub(crate) use pressure::{ring_area, tile_volume};
pub(crate) use reduce::fold;
pub(crate) use rings::Rings;
pub(crate) use scratch::{Scratch, WorkerScratch};
pub(crate) use skin::{held, share_left};
pub(crate) use stage::{RunStage, Substep};
pub(crate) use step::{advance, profiled_as};
pub(crate) use summary::Summary;
pub(crate) use vertex_pass::{Integrator, State, Vertices, vertex_pass};
