//! The maths of each kind of constraint. A kind has a WGSL file here, and a line in `kinds!`.

mod packing;
mod patterns;
mod tether;
mod waves;

pub(crate) use packing::PackedTile;
pub(crate) use patterns::PatternSet;
pub(crate) use tether::pack_tethers;

use pliant_core::ConstraintKind;

macro_rules! kinds {
    ($($kind:ident in $name:literal,)*) => {
        /// The kinds that tiles hold. Each file has a function of its own name.
        const KINDS: &[(ConstraintKind, &str, &str)] =
            &[$((ConstraintKind::$kind, $name, include_str!(concat!($name, ".wgsl")))),*];
    };
}

kinds! {
    Edge in "edge",
    Dihedral in "dihedral",
    TriangleBend in "triangle_bend",
    Volume in "volume",
    Tetrahedron in "tetrahedron",
}

pub(crate) fn is_supported(kind: ConstraintKind) -> bool {
    kind == ConstraintKind::Tether || KINDS.iter().any(|&(known, ..)| known == kind)
}

/// The driver, every kind, and the functions for bundles of these `patterns`.
pub(crate) fn source(patterns: PatternSet) -> String {
    let kinds: String = KINDS.iter().map(|&(.., text)| text).collect();
    [include_str!("driver.wgsl"), include_str!("tether.wgsl"), &kinds, &patterns::source(patterns)]
        .concat()
}
