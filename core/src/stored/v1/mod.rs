//! Version 1. Users hold files of it, so no record may change: postcard knows a field or a variant
//! by its place alone.

pub(super) mod arena;
mod attachment;
mod body;
mod collider;
pub(super) mod record;
mod settings;
mod shape;
pub(super) mod tables;
mod world;

pub(super) use settings::Settings;
pub(super) use world::SnapshotFile;
