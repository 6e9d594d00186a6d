//! Version 1. Users hold files of it, so no record may change: postcard knows a field or a variant
//! by its place alone.

mod arena;
mod attachment;
mod body;
mod collider;
mod record;
mod settings;
mod shape;
mod tables;
mod world;

pub(super) use settings::Settings;
pub(super) use world::SnapshotFile;
