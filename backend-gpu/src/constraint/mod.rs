//! The maths of each kind of constraint. A kind has a WGSL file here, and a line in `kinds!`.

mod rows;
mod tether;
mod waves;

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
    matches!(kind, ConstraintKind::Tether | ConstraintKind::Tetrahedron)
        || KINDS.iter().any(|&(known, ..)| known == kind)
}

/// The driver, every kind, and `linearize`, which picks among them. Tetrahedra need many registers, so
/// only the kernels for solids have them.
pub(crate) fn source(has_elements: bool) -> String {
    let mut source = [include_str!("driver.wgsl"), include_str!("tether.wgsl")].concat();
    let mut element = String::new();
    if has_elements {
        source += include_str!("tetrahedron.wgsl");
        element = format!(
            "if row.kind == {}u {{ solve_element(body, tile, row, fetched, lane, substep, iteration); return; }}",
            ConstraintKind::Tetrahedron as u32
        );
    }
    let mut cases = String::new();
    for &(kind, name, text) in KINDS {
        source += text;
        cases += &format!("        case {}u {{ return {name}(corners, rest); }}\n", kind as u32);
    }
    format!(
        "{source}const HAS_ELEMENTS = {has_elements};
fn solve_row(
    body: Body, tile: Tile, row: Row, fetched: vec4u, lane: u32, substep: u32, iteration: u32, error_address: u32,
) {{
    {element}
    solve_constraint(body, tile, row, fetched, lane, substep, iteration, error_address);
}}
fn linearize(kind: u32, corners: Corners, rest: f32) -> Linear {{
    switch kind {{
{cases}        default {{ return Linear(); }}
    }}
}}
"
    )
}
