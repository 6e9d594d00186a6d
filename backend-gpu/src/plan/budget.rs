//! Bounds the work of one thread in one dispatch.
//!
//! Mesa 22's software driver silently ends all of a thread's loops after 65,535 rounds in all, and an
//! operating system resets a GPU whose dispatch takes seconds. The counts here are upper bounds: that driver
//! runs every loop once more than it is asked to, even in a branch not taken.

use pliant_core::internal::{Input, MAX_NEWTON_STEPS, MAX_RECORDS, SQUARINGS};
use pliant_core::internal::{MAX_CHAIN_ROUNDS, MAX_TREE_LINKS};

use crate::layout::Layout;
use crate::records::THREAD_VERTICES;

pub(super) const MAX_ROUNDS: usize = 60_000;

pub(super) const MAX_BALL_JOINTS_AT_VERTEX: usize = MAX_ROUNDS;

/// The most links in a chain. A link takes three rounds in each Newton step, and up to 14 besides.
pub(super) const MAX_LINKS: usize = MAX_TREE_LINKS;
const _: () = assert!(MAX_LINKS * (3 * MAX_CHAIN_ROUNDS as usize + 14) <= MAX_ROUNDS);
/// Covers a kernel's sums over the workgroup, and over the tiles of the largest body.
const REDUCTIONS: usize = 200;

/// How many loop rounds one thread needs for the parts of a body's step.
pub(super) struct Rounds {
    /// Opening the step and closing it.
    outer: usize,
    /// A substep's gas, beginning and end.
    vertex_pass: usize,
    /// Solving the heaviest tile once.
    solve: usize,
}

impl Rounds {
    /// `max_faces` is the most faces at one vertex, and 0 without gas or air.
    pub fn count(layout: &Layout, input: &Input, max_faces: usize) -> Result<Self, String> {
        let search = |entries: usize| (usize::BITS - entries.leading_zeros()) as usize;
        let open = input.obstacles.len() + 2 * search(input.pin_targets.len());
        let pass = max_faces + layout.max_tethers + search(input.forces.len());
        let strains = layout.shared.tetrahedra().len();
        // In the kernels for solids, every wave passes the loops of a tetrahedron and of a hexahedron.
        let elements = 8 * layout.max_waves * usize::from(strains > 0)
            + layout.max_element_waves * (MAX_NEWTON_STEPS + SQUARINGS) as usize;
        let rounds = Self {
            outer: per_thread(open, 6)
                + REDUCTIONS
                + strains.div_ceil(layout.tile_count() * layout.width.threads()),
            // Each of two sums over the workgroup takes 8.
            vertex_pass: per_thread(pass, 11 + MAX_RECORDS) + 20,
            solve: layout.max_waves + elements + 2,
        };
        check(rounds.outer, input.obstacles.len(), "nearby colliders")?;
        check(rounds.solve, layout.max_waves, "constraints that must follow each other in a tile")?;
        let busiest = max_faces + layout.max_tethers;
        let substep = rounds.vertex_pass + rounds.solve + REDUCTIONS;
        check(substep, busiest, "faces and tethers at one vertex").map(|()| rounds)
    }

    /// Whether one dispatch can open the step and solve the first phase.
    pub fn fit_opening_in_solve(&self) -> bool {
        self.outer + self.vertex_pass + self.solve + REDUCTIONS <= MAX_ROUNDS
    }

    /// Whether one dispatch can hold all substeps.
    pub fn fit_one_dispatch(&self, input: &Input) -> bool {
        let substep = (self.solve.saturating_mul(input.iterations as usize + 1))
            .saturating_add(self.vertex_pass);
        substep.saturating_mul(input.substeps as usize + 1) <= MAX_ROUNDS - self.outer
    }
}

/// Whether normals can be found in one dispatch.
pub(crate) fn check_surface(max_faces: usize) -> Result<(), String> {
    check(per_thread(max_faces, 2), max_faces, "faces at one vertex")
}

/// For `loops` loops that take `rounds` at each vertex in all.
fn per_thread(rounds: usize, loops: usize) -> usize {
    (THREAD_VERTICES + 1) * (rounds + loops)
}

fn check(rounds: usize, count: usize, what: &str) -> Result<(), String> {
    if rounds > MAX_ROUNDS {
        return Err(format!("{count} {what} are too much work for one thread"));
    }
    Ok(())
}
