//! The maths of each kind of constraint. A kind has a WGSL file here, and a line in `kinds!`.

mod rows;
mod tether;

pub(crate) use rows::Rows;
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
}

pub(crate) fn is_supported(kind: ConstraintKind) -> bool {
    kind == ConstraintKind::Tether || KINDS.iter().any(|&(known, ..)| known == kind)
}

/// The driver, every kind, and `linearize`, which picks among them.
pub(crate) fn source() -> String {
    let mut source = [include_str!("driver.wgsl"), include_str!("tether.wgsl")].concat();
    let mut cases = String::new();
    for &(kind, name, text) in KINDS {
        source += text;
        cases += &format!("        case {}u {{ return {name}(corners, rest); }}\n", kind as u32);
    }
    format!(
        "{source}fn linearize(kind: u32, corners: Corners, rest: f32) -> Linear {{
    switch kind {{
{cases}        default {{ return Linear(); }}
    }}
}}
"
    )
}
