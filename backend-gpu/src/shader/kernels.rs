//! The kernels, and the WGSL files that each is put together from.

use pliant_core::internal::{
    BEARING_SLOP, BROKEN_VOLUME, BUCKLING, INERTIA_FLOOR, MIN_VOLUME_COMPLIANCE, MOST_CHAIN_ROUNDS,
    MOST_NEWTON_STEPS, MOST_RECORDS, MOST_SUPPORTS, RECOVERY_DEPTH, SOFTNESS_FLOOR, SQUARINGS,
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
                include_str!("carriage.wgsl"),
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
            constants!(MOST_CHAIN_ROUNDS, SOFTNESS_FLOOR, BUCKLING, BEARING_SLOP, INERTIA_FLOOR),
            constants!(BROKEN_VOLUME, MIN_VOLUME_COMPLIANCE, SQUARINGS, MOST_NEWTON_STEPS),
            constants!(MOST_RECORDS, MOST_SUPPORTS, RECOVERY_DEPTH),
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
    pub const FOLLOW: Self = Self { module: Module::Tiled, entry: "follow_carriers" };
    pub const LOAD: Self = Self { module: Module::Tiled, entry: "load_carriers" };
    pub const MEASURE_TORQUE: Self = Self { module: Module::Tiled, entry: "measure_torque" };
    pub const REMOVE_TORQUE: Self = Self { module: Module::Tiled, entry: "remove_torque" };
    pub const MEASURE_STRAIN: Self = Self { module: Module::Strain, entry: "measure_strain" };
    pub const CLOSE: Self = Self { module: Module::Tiled, entry: "close_tiles" };
    pub const REPORT: Self = Self { module: Module::Tiled, entry: "report_tiles" };
    pub const TOUCH: Self = Self { module: Module::Coupling, entry: "touch_vertices" };
    pub const BEGIN_RIGIDS: Self = Self { module: Module::Coupling, entry: "begin_rigids" };
    pub const GIVE_WAY: Self = Self { module: Module::Coupling, entry: "give_way" };
    pub const WEIGH_TIES: Self = Self { module: Module::Coupling, entry: "weigh_ties" };
    pub const SWING_RIGIDS: Self = Self { module: Module::Coupling, entry: "swing_rigids" };
    pub const PULL: Self = Self { module: Module::Coupling, entry: "pull_vertices" };
    pub const BLOW: Self = Self { module: Module::Tiled, entry: "blow_tiles" };
    pub const SOLVE_CHAINS: Self = Self { module: Module::Coupling, entry: "solve_chains" };
    pub const SOLVE_SEGMENTS: Self = Self { module: Module::Rods, entry: "solve_segments" };
    pub const SOLVE_JOINTS: Self = Self { module: Module::Rods, entry: "solve_joints" };
    pub const SOLVE_TREES: Self = Self { module: Module::Rods, entry: "solve_trees" };
    pub const CLOSE_RODS: Self = Self { module: Module::Rods, entry: "close_rods" };
    pub const OPEN_HALL: Self = Self { module: Module::Soft, entry: "open_hall" };
    pub const BEGIN_MEETINGS: Self = Self { module: Module::Soft, entry: "begin_meetings" };
    pub const REFIT: Self = Self { module: Module::Soft, entry: "refit_boxes" };
    pub const SEARCH: Self = Self { module: Module::Soft, entry: "search_pairs" };
    pub const FIND_TANGLES: Self = Self { module: Module::Soft, entry: "find_tangles" };
    pub const SWEEP: Self = Self { module: Module::Soft, entry: "sweep_pairs" };
    pub const CLAIM: Self = Self { module: Module::Soft, entry: "claim_masses" };
    pub const PUSH_APART: Self = Self { module: Module::Soft, entry: "push_apart" };
    pub const MOVE_TOUCHED: Self = Self { module: Module::Soft, entry: "move_touched" };
    pub const EDIT: Self = Self { module: Module::Edit, entry: "edit" };
    pub const OUTPUT: Self = Self { module: Module::Output, entry: "write_output" };

    /// How many workgroups each job has, along z.
    pub fn layers(self) -> u32 {
        if self == Self::OPEN || self == Self::BLOW { TURNS as u32 } else { 1 }
    }

    pub fn solve(solver: Solver, patterns: PatternSet) -> Self {
        Self { module: Module::Solve(solver, patterns), entry: "solve_tiles" }
    }

    pub fn whole(width: Width, solver: Solver, patterns: PatternSet) -> Self {
        Self { module: Module::Whole(width, solver, patterns), entry: "step_whole" }
    }
}
