//! One step of one island. `stages` gives the order, and the other files the passes.

mod integrate;
mod pressure;
mod scratch;
mod stages;
mod summary;

pub(crate) use pressure::Skin;
pub(crate) use scratch::{Scratch, SeamCopy};
pub(crate) use stages::{Member, advance};
pub(crate) use summary::Summary;
