//! The kernels, and the WGSL files that each is put together from.

use pliant_core::internal::{self, Stage};
use pliant_core::with_stage;

use crate::constraint::PatternSet;
use crate::records::{THREAD_VERTICES, constants_source, records_source};
use crate::stages::{self, GpuStage, Launch};
use crate::wgsl::{constant, constants};
use crate::{constraint, rigid, rod};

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
        internal::TILE_VERTICES.min(THREAD_VERTICES * self.threads())
    }
}

/// What a kernel that solves constraints can do. Leaving the rest out saves registers and time. They
/// round differently, so a body's solver depends on that body alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Solver {
    /// One undamped iteration.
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

    /// Its WGSL, with an entry point for each of its kernels.
    pub fn source(self) -> String {
        use internal::contact::*;
        use internal::*;
        let (width, kind, patterns) = match self {
            Self::Whole(width, solver, patterns) => (width, solver, patterns),
            Self::Solve(solver, patterns) => (Width::Wide, solver, patterns),
            _ => (Width::Wide, Solver::General, PatternSet::default()),
        };
        let solver = |kernels: &[&str]| {
            concat!(include_str!("tile.wgsl"), include_str!("vertex.wgsl")).to_owned()
                + &stages::source(true)
                + &stages::vertex_source()
                + &crate::contact::PLANES.concat()
                + &constraint::source(patterns)
                + &kernels.concat()
        };
        let gas = concat!(include_str!("surface.wgsl"), include_str!("reduce.wgsl"));
        let (stored, torque) = (include_str!("stored.wgsl"), include_str!("torque.wgsl"));
        let tiled = &[gas, stored, include_str!("tiled.wgsl")].concat();
        let coupling =
            || [stored, &crate::contact::PASS.concat(), &rigid::SOURCES.concat()].concat();
        let files = match self {
            Self::Whole(..) => {
                solver(&[gas, torque, include_str!("whole.wgsl"), &stages::whole_source()])
            }
            Self::Solve(..) => solver(&[tiled]),
            Self::Tiled => {
                solver(&[tiled, torque, include_str!("tiled_torque.wgsl"), &stages::source(false)])
            }
            Self::Coupling => solver(&[&coupling()]),
            Self::Soft => solver(&[
                stored,
                rigid::SUMS,
                crate::contact::FURTHER_PLANES,
                &crate::soft::source(),
            ]),
            Self::Rods => solver(&[&coupling(), &rod::source()]),
            Self::Strain => include_str!("strain.wgsl").to_owned(),
            Self::Edit => include_str!("edit.wgsl").to_owned(),
            Self::Output => [include_str!("surface.wgsl"), include_str!("output.wgsl")].concat(),
        };
        let kernels = match self {
            Self::Whole(..) => vec![Kernel::whole(width, kind, patterns)],
            Self::Solve(..) => vec![Kernel::solve(kind, patterns)],
            _ => {
                Stages::ALL.iter().flat_map(Kernel::of_stage).chain(Kernel::ALL.to_vec()).collect()
            }
        };
        let kernels = kernels.iter().filter(|kernel| kernel.module == self);
        let is_tiled = matches!(self, Self::Tiled | Self::Coupling | Self::Soft);
        [
            constant("THREADS", width.threads()),
            constant("TILE_VERTICES", width.vertices()),
            constant("IS_TILED", is_tiled || matches!(self, Self::Solve(..))),
            constant("MEETS_TRIANGLES", is_tiled),
            constant("CALM_WEIGHT", Relaxation::CALM_WEIGHT),
            constant("IS_PLAIN", kind == Solver::Plain),
            constant("HAS_ELEMENTS", kind == Solver::Solid),
            constants!(MAX_CHAIN_ROUNDS, SOFTNESS_FLOOR, BUCKLING, RESTING_SPEED, INERTIA_FLOOR),
            constants!(PRESLIDING, MAX_LINK_SAMPLES, MIN_OVERLAP_ROUNDS, CONTACT_SOFTNESS, ROCKING),
            constants!(SLIP_GROWTH, EDGE_RADIUS, MAX_EDGE_RADIUS, EDGE_COSINE),
            constants!(BROKEN_VOLUME, MIN_COMPLIANCE, SQUARINGS, MAX_NEWTON_STEPS),
            constants!(FOLDED_STRAIN, XYZ_SHARE, BROKEN_XYZ_SHARE),
            constants!(MAX_RECORDS, MAX_SUPPORTS, RECOVERY_DEPTH, SLOP, ADVANCES, ALIKE, PINCH),
            constants!(PINCHED_SHARE, LONGEST_LEVER, MANIFOLD_ITERATIONS, MAX_MANIFOLD_CONTACTS),
            constants!(
                PINCH_STIFFNESS,
                PINCH_SLIP,
                PINCH_ITERATIONS,
                PINCHES,
                PINCH_WEDGE,
                MAX_LIFT
            ),
            constants!(
                MAX_DRIFT,
                FACE_PAD,
                WHOLE_LOAD,
                TANGENT_GAP,
                LEAF_TRIANGLES,
                DEFORMING_RECOVERY_DEPTH,
                UNLIKE_COSINE
            ),
            constants_source(),
            crate::contact::constants_source(),
            records_source(),
            crate::tables::tables_source(),
            include_str!("bindings.wgsl").to_owned(),
            files,
            kernels.map(Kernel::entry_point).collect(),
        ]
        .concat()
    }
}

/// A WGSL function that can be dispatched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    pub(super) module: Module,
    pub(super) function: &'static str,
    launch: Launch,
}

macro_rules! kernels {
    ($($name:ident: $function:ident in $module:ident for each $launch:ident,)*) => {
        impl Kernel {
            const ALL: &[Self] = &[$(Self::$name),*];
            $(pub const $name: Self =
                Self { module: Module::$module, function: stringify!($function), launch: Launch::$launch };)*
        }
    };
}

kernels! {
    OPEN: open_tiles in Tiled for each Vertex,
    CLOSE: close_tiles in Tiled for each Tile,
    REPORT: report_tiles in Tiled for each Tile,
    TOUCH: touch_vertices in Coupling for each Run,
    BEGIN_RIGIDS: begin_rigids in Coupling for each Item,
    APPLY_IMPULSES: apply_impulses in Coupling for each Item,
    SOLVE_PINCHES: solve_pinches in Coupling for each Item,
    PREPARE_BALL_JOINTS: prepare_ball_joints in Coupling for each Item,
    SOLVE_RIGIDS: solve_rigids in Coupling for each Item,
    CORRECT_ATTACHED: correct_attached in Coupling for each Item,
    FIND_CHAIN_CONTACTS: find_chain_contacts in Coupling for each Item,
    SOLVE_CHAINS: solve_chains in Coupling for each Item,
    REPORT_CHAIN_CONTACTS: report_chain_contacts in Coupling for each Item,
    SOLVE_SEGMENTS: solve_segments in Rods for each Run,
    SOLVE_JOINTS: solve_joints in Rods for each Run,
    SOLVE_TREES: solve_trees in Rods for each Run,
    CLOSE_RODS: close_rods in Rods for each Run,
    OPEN_SOFT_ISLAND: open_soft_island in Soft for each Run,
    BEGIN_BODY_PAIRS: begin_body_pairs in Soft for each Run,
    REFIT: refit_boxes in Soft for each Job,
    SEARCH: search_pairs in Soft for each Entry,
    SWEEP: sweep_pairs in Soft for each Entry,
    CLAIM: claim_masses in Soft for each Entry,
    PUSH_APART: push_apart in Soft for each Entry,
    MOVE_TOUCHED: move_touched in Soft for each Entry,
    MEASURE_STRAIN: measure_strain in Strain for each Item,
    EDIT: edit in Edit for each Job,
    OUTPUT: write_output in Output for each Job,
}

impl Kernel {
    /// How many workgroups each job has, along z.
    pub fn layers(self) -> u32 {
        if self.launch == Launch::Vertex { THREAD_VERTICES as u32 } else { 1 }
    }

    /// The kernels that the stage itself names.
    pub fn of_stage(stage: Stage) -> impl Iterator<Item = Self> {
        let (functions, launch) = with_stage!(stage, S => (S::KERNELS, S::LAUNCH));
        let launch = launch.unwrap_or(Launch::Job);
        functions.iter().map(move |function| Self { module: Module::Tiled, function, launch })
    }

    pub fn solve(solver: Solver, patterns: PatternSet) -> Self {
        Self {
            module: Module::Solve(solver, patterns),
            function: "solve_tiles",
            launch: Launch::Tile,
        }
    }

    pub fn whole(width: Width, solver: Solver, patterns: PatternSet) -> Self {
        let module = Module::Whole(width, solver, patterns);
        Self { module, function: "step_whole", launch: Launch::Job }
    }

    /// Writes the entry point, which finds a thread's work and calls the function with it. Only the
    /// launches with a workgroup for each job call it uniformly, so only their kernels may have barriers.
    fn entry_point(&self) -> String {
        const JOB: &str = "let job = lists[dispatch.first_job + job_index];";
        const TILE: &str = "let body = bodies[job.x]; let tile = tile_of(body, job.y);";

        let name = self.function;
        let call = match self.launch {
            Launch::Job => format!("{name}(job_index, lane);"),
            Launch::Tile => format!("{JOB} {TILE} {name}(Job(job.x, job.y), body, tile, lane);"),
            Launch::Vertex => format!(
                "{JOB} {TILE} let index = group.id.z * THREADS + lane;
                if index < tile.count {{ {name}(body, tile.first_slot + index); }}"
            ),
            Launch::Item => format!(
                "let index = job_index * ITEM_THREADS + lane;
                if index < dispatch.item_count {{ {name}(index); }}"
            ),
            Launch::Entry => format!("{JOB} {name}(job, lane);"),
            Launch::Run => {
                format!("{JOB} if job.y + lane < job.w {{ {name}(job.x, job.y + lane); }}")
            }
        };
        let is_small = matches!(self.launch, Launch::Item | Launch::Entry | Launch::Run);
        let threads = if is_small { "ITEM_THREADS" } else { "THREADS" };
        format!(
            "@compute @workgroup_size({threads})\n\
            fn {name}_main(group: Group, @builtin(local_invocation_index) lane: u32) {{
                let job_index = group.id.y * group.count.x + group.id.x;
                if job_index < dispatch.job_count {{ {call} }}
            }}\n"
        )
    }
}
