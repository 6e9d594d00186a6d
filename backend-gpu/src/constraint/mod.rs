//! The maths of each kind of constraint, and how it is packed.

mod kinds;
mod packing;
mod patterns;
mod tether;
mod waves;

pub(crate) use kinds::is_supported;
pub(crate) use packing::PackedTile;
pub(crate) use patterns::PatternSet;
pub(crate) use tether::pack_tethers;

/// The driver, every kind, and the functions for bundles of these `patterns`.
pub(crate) fn source(patterns: PatternSet) -> String {
    let kinds: String = kinds::KINDS.iter().map(|&(.., text)| text).collect();
    [
        include_str!("driver.wgsl"),
        include_str!("tether.wgsl"),
        &kinds,
        include_str!("hexahedron.wgsl"),
        &patterns::source(patterns),
    ]
    .concat()
}
