//! The kernels, and the WGSL files that each is put together from.

use pliant_core::internal::{
    BEARING_SLOP, BROKEN_VOLUME, BUCKLING, INERTIA_FLOOR, MAX_CHAIN_ROUNDS, MAX_NEWTON_STEPS,
    MAX_RECORDS, MAX_SUPPORTS, MIN_VOLUME_COMPLIANCE, RECOVERY_DEPTH, SOFTNESS_FLOOR, SQUARINGS,
    TILE_VERTICES,
};

use super::stages;
use crate::constraint::PatternSet;
use crate::records::{TURNS, constants_source, records_source};
use crate::wgsl::{constant, constants};
use crate::{constraint, contact, rigid, rod, soft};

/// The size of a workgroup. Narrow ones let a device keep more small bodies going at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Width {
    Narrow,
    Wide,
}

impl Width {
    pub fn for_vertices(count: usize) -> Self {
        if count <= Self::Narrow.vertices() { Self::Narrow } else { Self::Wide }
    }

    pub const fn threads(self) -> usize {
        match self {
            Self::Narrow => 64,
            Self::Wide => 256,
        }
    }

    fn vertices(self) -> usize {
        TILE_VERTICES.min(TURNS * self.threads())
    }
}

/// What a kernel that solves constraints can do. Leaving the rest out saves registers and time. They
/// round differently, so a body's solver depends on that body alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Solver {
    /// One undamped sweep.
    Plain,
    /// Also damping, iterations, relaxation and remainders.
    General,
    /// Also tetrahedra.
    Solid,
}

impl Solver {
    pub const ALL: [Self; 3] = [Self::Plain, Self::General, Self::Solid];
}

/// A set of WGSL files that is compiled together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Module {
    Whole(Width, Solver, PatternSet),
    Solve(Solver, PatternSet),
    Tiled,
    Coupling,
    Soft,
    Rods,
    Strain,
    Edit,
    Output,
}

impl Module {
    /// Between them, they hold all WGSL that any other has.
    pub const ALL: [(&str, Self); 10] = [
        ("WholeNarrow", Self::Whole(Width::Narrow, Solver::Plain, PatternSet::ALL)),
        ("WholeWide", Self::Whole(Width::Wide, Solver::Solid, PatternSet::ALL)),
        ("Solve", Self::Solve(Solver::Solid, PatternSet::ALL)),
        ("Tiled", Self::Tiled),
        ("Coupling", Self::Coupling),
        ("Soft", Self::Soft),
        ("Rods", Self::Rods),
        ("Strain", Self::Strain),
        ("Edit", Self::Edit),
        ("Output", Self::Output),
    ];

    pub fn source(self) -> String {
        let (width, kind, patterns) = match self {
            Self::Whole(width, solver, patterns) => (width, solver, patterns),
            Self::Solve(solver, patterns) => (Width::Wide, solver, patterns),
            _ => (Width::Wide, Solver::General, PatternSet::default()),
        };
        let solver = |kernels: &[&str]| {
            let files =
                [include_str!("tile.wgsl"), include_str!("skin.wgsl"), include_str!("vertex.wgsl")];
            files.concat()
                + &stages::vertex_source()
                + &contact::PLANES.concat()
                + &constraint::source(patterns)
                + &kernels.concat()
        };
        let gas = concat!(include_str!("surface.wgsl"), include_str!("reduce.wgsl"));
        let (stored, torque) = (include_str!("stored.wgsl"), include_str!("torque.wgsl"));
        let files = match self {
            Self::Whole(..) => {
                solver(&[gas, torque, include_str!("whole.wgsl"), &stages::whole_source()])
            }
            Self::Solve(..) => solver(&[gas, stored, include_str!("tiled.wgsl")]),
            Self::Tiled => solver(&[
                gas,
                stored,
                include_str!("tiled.wgsl"),
                torque,
                include_str!("tiled_torque.wgsl"),
                include_str!("air.wgsl"),
                include_str!("embedding.wgsl"),
            ]),
            Self::Coupling => solver(&[stored, &contact::PASS.concat(), &rigid::SOURCES.concat()]),
            Self::Soft => solver(&[stored, &soft::source()]),
            Self::Rods => {
                solver(&[stored, &contact::PASS.concat(), &rigid::SOURCES.concat(), &rod::source()])
            }
            Self::Strain => include_str!("strain.wgsl").to_owned(),
            Self::Edit => include_str!("edit.wgsl").to_owned(),
            Self::Output => [include_str!("surface.wgsl"), include_str!("output.wgsl")].concat(),
        };
        let is_tiled = matches!(self, Self::Tiled | Self::Coupling | Self::Soft);
        [
            constant("THREADS", width.threads()),
            constant("TILE_VERTICES", width.vertices()),
            constant("IS_TILED", is_tiled || matches!(self, Self::Solve(..))),
            constant("MEETS_TRIANGLES", is_tiled),
            constant("IS_PLAIN", kind == Solver::Plain),
            constant("HAS_ELEMENTS", kind == Solver::Solid),
            constants!(MAX_CHAIN_ROUNDS, SOFTNESS_FLOOR, BUCKLING, BEARING_SLOP, INERTIA_FLOOR),
            constants!(BROKEN_VOLUME, MIN_VOLUME_COMPLIANCE, SQUARINGS, MAX_NEWTON_STEPS),
            constants!(MAX_RECORDS, MAX_SUPPORTS, RECOVERY_DEPTH),
            constants_source(),
            records_source(),
            include_str!("bindings.wgsl").to_owned(),
            files,
        ]
        .concat()
    }
}

/// An entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    pub(super) module: Module,
    pub(super) entry: &'static str,
}

impl Kernel {
    pub const OPEN: Self = Self { module: Module::Tiled, entry: "open_tiles" };
    pub const END: Self = Self { module: Module::Tiled, entry: "end_tiles" };
    pub const MEASURE: Self = Self { module: Module::Tiled, entry: "measure_tiles" };
    pub const PLACE_EMBEDDED: Self = Self { module: Module::Tiled, entry: "place_embedded" };
    pub const LOAD: Self = Self { module: Module::Tiled, entry: "push_tetrahedra" };
    pub const MEASURE_TORQUE: Self = Self { module: Module::Tiled, entry: "measure_torque" };
    pub const REMOVE_TORQUE: Self = Self { module: Module::Tiled, entry: "remove_torque" };
    pub const MEASURE_STRAIN: Self = Self { module: Module::Strain, entry: "measure_strain" };
    pub const CLOSE: Self = Self { module: Module::Tiled, entry: "close_tiles" };
    pub const REPORT: Self = Self { module: Module::Tiled, entry: "report_tiles" };
    pub const TOUCH: Self = Self { module: Module::Coupling, entry: "touch_vertices" };
    pub const BEGIN_RIGIDS: Self = Self { module: Module::Coupling, entry: "begin_rigids" };
    pub const APPLY_IMPULSES: Self = Self { module: Module::Coupling, entry: "apply_impulses" };
    pub const PREPARE_BALL_JOINTS: Self =
        Self { module: Module::Coupling, entry: "prepare_ball_joints" };
    pub const SOLVE_RIGIDS: Self = Self { module: Module::Coupling, entry: "solve_rigids" };
    pub const CORRECT_ATTACHED: Self = Self { module: Module::Coupling, entry: "correct_attached" };
    pub const APPLY_AIR: Self = Self { module: Module::Tiled, entry: "apply_air" };
    pub const SOLVE_CHAINS: Self = Self { module: Module::Coupling, entry: "solve_chains" };
    pub const SOLVE_SEGMENTS: Self = Self { module: Module::Rods, entry: "solve_segments" };
    pub const SOLVE_JOINTS: Self = Self { module: Module::Rods, entry: "solve_joints" };
    pub const SOLVE_TREES: Self = Self { module: Module::Rods, entry: "solve_trees" };
    pub const CLOSE_RODS: Self = Self { module: Module::Rods, entry: "close_rods" };
    pub const OPEN_SOFT_ISLAND: Self = Self { module: Module::Soft, entry: "open_soft_island" };
    pub const BEGIN_BODY_PAIRS: Self = Self { module: Module::Soft, entry: "begin_body_pairs" };
    pub const REFIT: Self = Self { module: Module::Soft, entry: "refit_boxes" };
    pub const SEARCH: Self = Self { module: Module::Soft, entry: "search_pairs" };
    pub const FIND_INTERSECTIONS: Self = Self { module: Module::Soft, entry: "find_intersections" };
    pub const SWEEP: Self = Self { module: Module::Soft, entry: "sweep_pairs" };
    pub const CLAIM: Self = Self { module: Module::Soft, entry: "claim_masses" };
    pub const PUSH_APART: Self = Self { module: Module::Soft, entry: "push_apart" };
    pub const MOVE_TOUCHED: Self = Self { module: Module::Soft, entry: "move_touched" };
    pub const EDIT: Self = Self { module: Module::Edit, entry: "edit" };
    pub const OUTPUT: Self = Self { module: Module::Output, entry: "write_output" };

    /// How many workgroups each job has, along z.
    pub fn layers(self) -> u32 {
        if self == Self::OPEN || self == Self::APPLY_AIR { TURNS as u32 } else { 1 }
    }

    pub fn solve(solver: Solver, patterns: PatternSet) -> Self {
        Self { module: Module::Solve(solver, patterns), entry: "solve_tiles" }
    }

    pub fn whole(width: Width, solver: Solver, patterns: PatternSet) -> Self {
        Self { module: Module::Whole(width, solver, patterns), entry: "step_whole" }
    }
}
