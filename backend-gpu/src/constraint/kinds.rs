//! The kinds of constraint. Each has a WGSL file here, and a line in `kinds!`.

use pliant_core::ConstraintKind;

macro_rules! kinds {
    ($($kind:ident in $name:literal,)*) => {
        /// The kinds that tiles hold. Each file has a function of its own name.
        pub(super) const KINDS: &[(ConstraintKind, &str, &str)] =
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
