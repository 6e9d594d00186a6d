//! Writes a WGSL function for each pattern of bundle.
//!
//! Such a function is straight-line code. It keeps the bundle's vertices in registers, and lets the
//! compiler overlap constraints that share no vertex.

use std::ops::BitOr;

use pliant_core::ConstraintKind;
use pliant_core::internal::{self, Pattern, TypeBatch};

use super::kinds::KINDS;

/// A bit for each pattern, by its index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PatternSet(u32);

impl PatternSet {
    pub const ALL: Self = Self(u32::MAX);

    pub(super) fn of(type_batches: &[TypeBatch]) -> Self {
        Self(type_batches.iter().fold(0, |bits, type_batch| bits | 1 << pattern_index(type_batch)))
    }
}

impl BitOr for PatternSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The patterns of all kinds, each with the name of its kind's function.
fn all_patterns() -> impl Iterator<Item = (ConstraintKind, &'static str, &'static Pattern)> {
    KINDS.iter().flat_map(|&(kind, name, _)| {
        internal::patterns(kind).iter().map(move |pattern| (kind, name, pattern))
    })
}

pub(super) fn pattern_index(type_batch: &TypeBatch) -> u32 {
    let earlier = all_patterns().take_while(|&(kind, ..)| kind != type_batch.kind);
    (earlier.count() + type_batch.rank) as u32
}

/// Writes `solve_bundle` for these patterns.
pub(super) fn source(patterns: PatternSet) -> String {
    const PARAMETERS: &str = "body: Body, tile: Tile, wave: Wave, fetched: vec4u, thread: Thread";

    let (mut functions, mut cases) = (String::new(), String::new());
    for (index, (kind, name, pattern)) in all_patterns().enumerate() {
        if patterns.0 >> index & 1 == 0 {
            continue;
        }
        let mut function = name.to_owned();
        if kind == ConstraintKind::Tetrahedron && pattern.members.len() > 1 {
            function = "hexahedron".into();
        } else if kind != ConstraintKind::Tetrahedron {
            function = format!("{name}_bundle_{index}");
            functions +=
                &format!("fn {function}({PARAMETERS}) {{\n{}}}\n", unrolled(kind, name, pattern));
        }
        cases += &format!("case {index}u {{ {function}(body, tile, wave, fetched, thread); }}\n");
    }
    format!(
        "{functions}fn solve_bundle({PARAMETERS}) {{\nswitch wave.pattern {{\n{cases}default {{}}\n}}\n}}\n"
    )
}

/// All loads come first and all stores last, so that no branch lies between two constraints.
fn unrolled(kind: ConstraintKind, function: &str, pattern: &Pattern) -> String {
    let relaxation = match kind {
        ConstraintKind::Dihedral => "dihedral_relaxation(body)",
        _ => "body.relaxation",
    };
    let (mut loads, mut solves, mut stores) = (String::new(), String::new(), String::new());
    for (m, vertices) in pattern.members.iter().enumerate() {
        loads += &format!("var c{m} = load_member(body, wave, fetched, thread, {m}u);\n");
        let points = vertices.iter().map(|v| format!("v{v}.point"));
        let points: Vec<_> = points.chain(std::iter::repeat("vec4f()".into())).take(4).collect();
        solves += &format!("let l{m} = {function}(Corners({}), c{m}.rest);\n", points.join(", "));
        solves += &format!("let dl{m} = solve_member({relaxation}, l{m}, &c{m});\n");
        for (corner, v) in vertices.iter().enumerate() {
            solves += &format!("move_vertex_by(&v{v}, l{m}.gradients[{corner}], dl{m});\n");
        }
        stores += &format!("store_member(body, wave, thread, {m}u, c{m});\n");
    }
    for v in 0..pattern.vertex_count() {
        loads += &format!("var v{v} = load_bundle_vertex(fetched, {v}u);\n");
        stores += &format!("store_bundle_vertex(body, tile, fetched, {v}u, v{v});\n");
    }
    loads + &solves + &stores
}
