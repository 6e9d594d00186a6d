//! `pliant cook` and `pliant simulate`, run as a user runs them, on meshes that are made here.

mod cook;
mod folder;
mod motion;
mod outputs;
mod refusals;
mod shapes;
