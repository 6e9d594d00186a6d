//! Works out what one submit holds. Nothing here changes a body, so a refused plan costs nothing.

mod air;
mod bodies;
mod body_pairs;
mod budget;
mod chains;
mod coupling;
mod data;
mod edits;
mod outputs;
mod results;
mod rods;
mod stages;

#[cfg(feature = "wgpu-30")]
pub(crate) use budget::check_surface;
pub(crate) use data::Plan;
