//! Contact with colliders. Each WGSL file is a port of the CPU backend's file of the same name.

mod leaf_shapes;
mod obstacle;

pub(crate) use leaf_shapes::LeafShapes;
pub(crate) use obstacle::{constants_source, obstacle_record};

/// The cached contact planes, which every solver kernel needs.
pub(crate) const PLANES: [&str; 3] =
    [include_str!("obstacle.wgsl"), include_str!("facets.wgsl"), include_str!("planes.wgsl")];

/// What the contact pass leaves for soft contacts.
pub(crate) const FURTHER_PLANES: &str = include_str!("further_planes.wgsl");

/// The contacts that the cached planes do not cover.
pub(crate) const PASS: [&str; 7] = [
    FURTHER_PLANES,
    include_str!("deforming.wgsl"),
    include_str!("pinch.wgsl"),
    include_str!("sweep.wgsl"),
    include_str!("convex_feature.wgsl"),
    include_str!("manifold.wgsl"),
    include_str!("pass.wgsl"),
];
