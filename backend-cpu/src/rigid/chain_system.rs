//! One Newton step on the forces in a chain's links and contacts.
//!
//! A link's compliance along itself is its softness. Sideways it is its length over its tension:
//! the geometric stiffness (Tournier and others, "Stable constrained dynamics", 2015). Each link's
//! force depends only on its neighbours', so the matrix is tridiagonal, in blocks of 3 x 3. A contact
//! at a vertex is folded into that vertex's inverse mass, and one on a link is eliminated with the link.
//! Sliding friction makes the blocks unsymmetric. Where chains meet, the links of a tree are eliminated
//! from its leaves inwards, which adds no further blocks.

use std::cell::Cell;

use glam::{Mat3A, Vec3A};
use pliant_core::internal::{BUCKLING, ChainOutcome, MAX_CHAIN_ROUNDS, ROCKING, SOFTNESS_FLOOR};

use super::active_plane::{ActivePlane, PlaneCell, Round};

/// A node of a chain, and its link, during a step. Forces are in kg m: times the squared substep.
#[derive(Default)]
pub(crate) struct ChainState {
    /// The vertex moves by `drift`, plus `mobility` times the force of its links.
    pub(super) mobility: Cell<Mat3A>,
    pub(super) drift: Cell<Vec3A>,
    /// How far the vertex moves under the guessed forces, and after a Newton step in its solution.
    pub(super) shift: Cell<Vec3A>,
    /// The force of its children's links on the vertex, as guessed and as solved. A leaf's stays zero.
    pulls: Cell<[Vec3A; 2]>,
    /// Its mobility and shift, with the links that have been eliminated hanging from it.
    response: Cell<(Mat3A, Vec3A)>,
    /// What the back substitution has added to the force on the vertex.
    gained: Cell<Vec3A>,
    pub(super) link: Cell<Link>,
    /// The share of a force on the parent that the link takes.
    carry: Cell<Mat3A>,
    /// What the current solution adds to the link's force.
    change: Cell<Vec3A>,
    /// The whole force of the link on this vertex.
    pub(super) force: Cell<Vec3A>,
    pub(super) outcome: Cell<ChainOutcome>,
    pub(super) vertex_plane: PlaneCell,
    pub(super) link_plane: PlaneCell,
    /// Whether the last pass of a projection has pushed the vertex out.
    pub(super) is_glued: Cell<bool>,
    link_contact: Cell<EliminatedContact>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    pub parent: usize,
    pub is_first_child: bool,
    /// From this vertex to its parent, before the solve.
    pub span: Vec3A,
    pub length: f32,
    pub alpha_tilde: f32,
    /// The sum of its ends' inverse masses.
    pub weight: f32,
    /// The best guess of its force is this direction times the multiplier.
    pub direction: Vec3A,
    pub multiplier: f32,
    /// Extra compliance while the link is slack: its weight, so that it pushes as a plain edge would.
    pub slack: f32,
}

/// What the back substitution needs of an active contact on a link.
#[derive(Clone, Copy, Default)]
struct EliminatedContact {
    /// What the elimination adds to its force. The back substitution leaves the whole force here.
    change: Vec3A,
    /// What a force on the link's far end takes from that.
    relief: Mat3A,
    /// What its force takes from the link's.
    transfer: Mat3A,
}

impl Link {
    fn force(&self) -> Vec3A {
        self.direction * self.multiplier
    }

    /// The inverse of `mobility` plus the link's compliance.
    ///
    /// That compliance is the sideways one in all directions, less a term along the link, which the
    /// Sherman-Morrison formula puts in. Its denominator is written so that their very different sizes do not cancel.
    #[inline(always)]
    fn stiffness(&self, mobility: Mat3A, rocking: f32) -> Mat3A {
        let sideways =
            (self.length / self.multiplier.abs()).min(1e6 * self.weight) * (1.0 - rocking);
        let along = self.alpha_tilde.max(SOFTNESS_FLOOR * self.weight) + self.slack;
        let (scale, direction) = ((self.weight + sideways).recip(), self.direction);
        let block = (mobility + Mat3A::IDENTITY * sideways) * scale;
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = block;
        let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let (adjugate, row) = (cofactors.transpose(), cofactors * direction);
        let (determinant, rest) =
            (x.dot(cofactors.x_axis), row.dot(mobility * direction + direction * along));
        if !(determinant.is_normal() && rest.is_normal()) {
            return Mat3A::ZERO;
        }
        let (column, row) = (adjugate * direction, row * ((sideways - along) / rest));
        let outer = Mat3A::from_cols(column * row.x, column * row.y, column * row.z);
        (adjugate + outer) * (scale / determinant)
    }

    /// Takes a solution as the next guess, and says whether it was as good as exact.
    fn improve(&mut self, span: Vec3A, change: Vec3A) -> bool {
        let sideways = span.reject_from_normalized(self.direction);
        let multiplier = self.multiplier + change.dot(self.direction);
        if self.slack == 0.0 && multiplier * self.weight < -BUCKLING * self.length {
            (self.slack, self.multiplier) = (self.weight, 0.0);
            return false;
        }
        let has_tightened = self.slack > 0.0 && multiplier * self.weight > 1e-3 * self.length;
        self.slack = if has_tightened { 0.0 } else { self.slack };
        let [old, new] =
            [self.multiplier, multiplier].map(|lambda| self.length + lambda.abs() * self.weight);
        // With too little tension assumed, the link has swung too far by about this ratio.
        let aim = self.direction * self.length + sideways * (old / new).min(1.0);
        let has_jumped = (multiplier - self.multiplier).abs() * self.weight > 0.25 * old;
        (self.direction, self.multiplier) = (aim.normalize_or(self.direction), multiplier);
        !(has_jumped || has_tightened)
            && sideways.length_squared() < 2e-4 * self.length * self.length
    }
}

impl ChainState {
    /// Clears what a step reads before it writes it.
    pub(super) fn reset(&self) {
        self.pulls.take();
        self.link.take();
        self.force.take();
        self.outcome.take();
        self.vertex_plane.set(None);
        self.link_plane.set(None);
    }

    pub(super) fn planes(&self) -> impl Iterator<Item = ActivePlane> {
        [&self.vertex_plane, &self.link_plane].into_iter().filter_map(PlaneCell::get)
    }

    #[inline(always)]
    fn active_link_plane(&self) -> Option<ActivePlane> {
        self.link_plane.get().filter(|plane| plane.is_active)
    }

    /// The guessed forces of the link and its contact on the link's two ends.
    #[inline(always)]
    fn guessed_forces(&self) -> [Vec3A; 2] {
        self.on_ends(self.link.get().force(), |plane| plane.force)
    }

    /// The same in the current solution.
    #[inline(always)]
    fn solved_forces(&self) -> [Vec3A; 2] {
        self.on_ends(self.force.get(), |plane| plane.solved)
    }

    /// The force of all links on the vertex, in the current solution.
    pub(super) fn solved_pull(&self) -> Vec3A {
        self.pulls.get()[1] + self.solved_forces()[0]
    }

    #[inline(always)]
    fn on_ends(&self, force: Vec3A, of_contact: impl Fn(&ActivePlane) -> Vec3A) -> [Vec3A; 2] {
        let Some(plane) = self.link_plane.get() else { return [force, -force] };
        let contact = of_contact(&plane);
        [force + contact * (1.0 - plane.share), contact * plane.share - force]
    }

    /// Folds the vertex's contact into its response, and finds how far the guessed forces move it.
    #[inline(always)]
    fn open_response(&self, round: Round) {
        if let Some(plane) = self.vertex_plane.get() {
            let (mut mobility, mut drift) = (Mat3A::IDENTITY * plane.inv_mass, Vec3A::ZERO);
            if plane.is_active {
                let (stiffness, error) = plane.linearize(mobility, round);
                let (share, pushed) = (stiffness * plane.inv_mass, plane.force * plane.inv_mass);
                (mobility, drift) =
                    (mobility - share * plane.inv_mass, pushed - share * (error + pushed));
            }
            self.mobility.set(mobility);
            self.drift.set(drift);
        }
        let force = self.pulls.get()[0] + self.guessed_forces()[0];
        self.shift.set(self.drift.get() + self.mobility.get() * force);
        self.response.set((self.mobility.get(), self.shift.get()));
    }

    fn solved_shift(&self) -> Vec3A {
        self.shift.get() + self.mobility.get() * self.gained.get()
    }

    /// Adds the forces of the link to those on its parent.
    #[inline(always)]
    fn pull(&self, parent: &Self) {
        let before =
            if self.link.get().is_first_child { [Vec3A::ZERO; 2] } else { parent.pulls.get() };
        parent
            .pulls
            .set([before[0] + self.guessed_forces()[1], before[1] + self.solved_forces()[1]]);
    }
}

/// Each node, with its parent unless it is the root.
fn with_parents(states: &[ChainState]) -> impl Iterator<Item = (&ChainState, Option<&ChainState>)> {
    let parent =
        |index: usize| (index + 1 < states.len()).then(|| &states[states[index].link.get().parent]);
    states.iter().enumerate().map(move |(index, state)| (state, parent(index)))
}

/// Takes Newton steps until one is as good as exact, but at least `min_rounds`.
pub(super) fn solve(states: &[ChainState], min_rounds: u32) {
    let mut dynamic_contacts = begin_contacts(states);
    for count in 1..=MAX_CHAIN_ROUNDS {
        // The spare share is for the chain's own joints on the obstacle.
        let round =
            Round { split_count: dynamic_contacts + 1.0, is_last: count == MAX_CHAIN_ROUNDS };
        eliminate(states, round);
        substitute(states);
        let is_exact;
        (is_exact, dynamic_contacts) = improve(states, round);
        if is_exact && count >= min_rounds {
            break;
        }
    }
}

/// Guesses the contacts' forces from the tensions, and counts those on dynamic obstacles.
fn begin_contacts(states: &[ChainState]) -> f32 {
    let (mut dynamic_contacts, mut pinched) = (0.0, 0);
    let count_pinched = |state: &ChainState| state.planes().filter(|it| it.is_pinched).count();
    for (index, (state, parent)) in with_parents(states).enumerate() {
        if !(state.vertex_plane.is_set() || state.link_plane.is_set()) {
            pinched = 0;
            parent.into_iter().for_each(|parent| state.pull(parent));
            continue;
        }
        // Pinched contacts that follow each other are in one gripper, and share its force.
        if pinched == 0 || count_pinched(state) == 0 {
            pinched =
                states[index..].iter().map(count_pinched).take_while(|&count| count > 0).sum();
        }
        let force = state.link.get().force();
        let beyond = parent.map_or(Vec3A::ZERO, |parent| parent.link.get().force());
        for cell in [&state.vertex_plane, &state.link_plane] {
            let Some(mut plane) = cell.get() else { continue };
            plane.grip /= pinched.max(1) as f32;
            plane.begin((state.pulls.get()[0] + force).lerp(beyond - force, plane.share));
            dynamic_contacts += f32::from(plane.is_dynamic());
            cell.set(Some(plane));
        }
        parent.into_iter().for_each(|parent| state.pull(parent));
    }
    dynamic_contacts
}

/// The forward half of Thomas's algorithm. It solves for a change of the guess, since at high tension
/// the rounding of a whole force would move a light vertex visibly.
fn eliminate(states: &[ChainState], round: Round) {
    let mut last_parent = usize::MAX;
    for (index, state) in states[..states.len() - 1].iter().enumerate() {
        let (link, plane) = (state.link.get(), state.active_link_plane());
        let parent = &states[link.parent];
        if std::mem::replace(&mut last_parent, link.parent) != index {
            state.open_response(round);
        }
        if link.is_first_child {
            parent.open_response(round);
        }
        let ((near, shift), (far, next_shift)) = (state.response.get(), parent.response.get());
        let rocking = if plane.is_some() { ROCKING } else { 0.0 };
        let length = link.length + (link.alpha_tilde + link.slack) * link.multiplier;
        let error = (link.span - link.direction * length) + (next_shift - shift)
            - link.span.reject_from_normalized(link.direction) * rocking;
        let stiffness = link.stiffness(near + far, rocking);
        let change = stiffness * error;
        let carry = stiffness * far;
        state.carry.set(carry);
        state.change.set(change);
        let mut response = (far - far * carry, next_shift - far * change);
        if let Some(plane) = plane {
            // This is the Schur complement of the link's block.
            let (a, b) = (1.0 - plane.share, plane.share);
            let coupling = near * a - far * b;
            let transfer = stiffness * coupling;
            let (contact, error) =
                plane.linearize(near * (a * a) + far * (b * b) - coupling * transfer, round);
            let change = -(contact * (error + shift * a + next_shift * b + coupling * change));
            let on_far = far * (transfer + Mat3A::IDENTITY * b);
            let relief = contact * (coupling * carry + far * b);
            response = (response.0 - on_far * relief, response.1 + on_far * change);
            state.link_contact.set(EliminatedContact { change, relief, transfer });
        }
        parent.response.set(response);
    }
}

/// The back substitution.
fn substitute(states: &[ChainState]) {
    let Some((root, others)) = states.split_last() else { return };
    root.gained.set(Vec3A::ZERO);
    for state in others.iter().rev() {
        let parent = &states[state.link.get().parent];
        let later = parent.gained.get();
        let mut change = state.change.get() + state.carry.get() * later;
        let mut on_ends = [change, -change];
        if let Some(plane) = state.active_link_plane() {
            let mut contact = state.link_contact.get();
            contact.change -= contact.relief * later;
            change -= contact.transfer * contact.change;
            on_ends = state.on_ends(change, |_| contact.change);
            state
                .link_contact
                .set(EliminatedContact { change: plane.force + contact.change, ..contact });
        }
        state.change.set(change);
        state.gained.set(on_ends[0]);
        parent.gained.set(later + on_ends[1]);
    }
}

/// Takes the solution as the next guess. Returns whether it is as good as exact, and how many contacts
/// that guess has on dynamic obstacles.
fn improve(states: &[ChainState], round: Round) -> (bool, f32) {
    let (mut is_exact, mut dynamic_contacts) = (true, 0.0);
    let mut improve_plane = |cell: &PlaneCell, mut plane: ActivePlane, force, shift| {
        let is_exact =
            plane.improve(if plane.is_active { force } else { Vec3A::ZERO }, shift, round);
        dynamic_contacts += f32::from(plane.is_dynamic());
        cell.set(Some(plane));
        is_exact
    };
    for (state, parent) in with_parents(states) {
        let shift = state.solved_shift();
        state.shift.set(shift);
        if let Some(parent) = parent {
            let (mut link, change) = (state.link.get(), state.change.get());
            let stretch = parent.solved_shift() - shift;
            state.force.set(link.force() + change);
            is_exact &= link.improve(link.span + stretch, change);
            state.link.set(link);
            if let Some(plane) = state.link_plane.get() {
                let force = state.link_contact.get().change;
                is_exact &=
                    improve_plane(&state.link_plane, plane, force, shift + stretch * plane.share);
            }
            state.pull(parent);
        }
        if let Some(plane) = state.vertex_plane.get() {
            let force = shift / plane.inv_mass - state.solved_pull();
            is_exact &= improve_plane(&state.vertex_plane, plane, force, shift);
        }
    }
    (is_exact, dynamic_contacts)
}
