//! Version 2: the records of version 1, followed by what has been added since.

mod settings;
mod world;

pub(super) use settings::Settings;
pub(super) use world::SnapshotFile;
