//! Version 2: the records of version 1, followed by what has been added since.

mod world;

pub(super) use world::SnapshotFile;
