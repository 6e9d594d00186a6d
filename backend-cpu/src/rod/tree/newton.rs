//! One Newton step: elimination from the leaves to the root, and substitution back out.

use pliant_core::internal::rods::{
    EXACT_TURN, FIXED_RATIO, MAX_PLANE_DEPTH, MAX_PLANE_PULL, MAX_PLANE_PUSH, MAX_TURN,
    PIVOT_FLOOR, PLANE_RATIO, RIGID_RATIO,
};

use super::Trees;
use super::algebra::{Factors, turn_between, turned};
use super::packets::Values;
use super::rows::*;
use crate::constraint::TINY;
use crate::lanes::{Lanes, Matrix, Rows, Vector};

/// How well a Newton step has converged.
pub(super) struct Verdict<L: Lanes> {
    pub is_inexact: L::Mask,
    /// Whether some force was guessed far too low. The rods have then swung too far.
    has_jumped: L::Mask,
    /// The share of the step's rotations that may be taken.
    pub scale: L,
}

impl<L: Lanes> Trees<'_, L> {
    #[inline(always)]
    pub(super) fn eliminate(&mut self) {
        for index in (1..self.nodes.len()).rev() {
            let (link, values) = (self.packet.links[index], self.packet.values::<L>(index));
            let subtree = self.with_vertex(index);
            let (mut subtree, size) = self.across_segment(index, &values, subtree);
            if link.is_forked {
                subtree = subtree.plus(Subtree::take(&mut self.nodes[index], AT_BASE));
            }
            let subtree = self.across_joint(index, &values, subtree, size);
            let sum = if link.parent == link.base { AT_TIP } else { AT_BASE };
            subtree.add_to(&mut self.nodes[link.parent], sum);
        }
        let root = self.with_vertex(0);
        let node = &mut self.nodes[0];
        let shift = Factors::new(root.linear, node[MASS]).solve(root.force);
        let shift = Vector::select(is_free(node), shift, Vector::zero());
        node.set_vector(SHIFT, shift);
    }

    /// The subtree at a node's vertex, with the vertex's own mass, plane and condensed joint.
    #[inline(always)]
    fn with_vertex(&mut self, index: usize) -> Subtree<L> {
        let node = &mut self.nodes[index];
        let mut subtree = Subtree::take(node, AT_TIP);
        let fixed = self.mass * L::splat(RIGID_RATIO * FIXED_RATIO);
        let plane = self.mass * L::splat(PLANE_RATIO) * self.kept[index][IS_ACTIVE];
        let normal = node.vector(NORMAL);
        let friction = self.kept[index][FRICTION_STIFFNESS] * self.kept[index][IS_ACTIVE];
        subtree.linear =
            subtree.linear.raised(L::select(is_free(node), node[MASS] + friction, fixed))
                + Matrix::along(normal, plane - friction);
        subtree.force = subtree.force + normal * (plane * node[RISE])
            - along_plane(node, node.vector(MOVED)) * friction;
        if !self.pass.condensed_joints.is_empty() {
            subtree.linear = subtree.linear + symmetric(node, CONDENSED_JOINT);
            subtree.force =
                subtree.force + symmetric(node, CONDENSED_JOINT).times(node.vector(ANCHOR));
        }
        subtree.linear = subtree.linear.symmetric();
        subtree
    }

    /// Eliminates the vertex, which a spring holds to the end of the rod, and moves on to the base.
    /// Also returns the size of the terms that have gone into the angular part.
    #[inline(always)]
    fn across_segment(
        &mut self,
        index: usize,
        values: &Values<L>,
        at: Subtree<L>,
    ) -> (Subtree<L>, L) {
        let input = &self.pass.member.body.input;
        let (one, inv_h) = (L::splat(1.0), L::splat(input.inv_h));
        let node = &mut self.nodes[index];
        let (arm, turn) = (node.vector(ARM), node.vector(TURNED));

        // A damped spring equals a stiffer one whose rest is nearer the last substep's stretch.
        // That is the solved one, since what contacts did afterwards would harden into a static
        // error. A step's first substep has none to go by, so the others make up for it.
        let count = input.substeps as f32;
        let share = if self.pass.substep == 0 { 0.0 } else { count / (count - 1.0) };
        let viscosity = (values.damping * L::splat(input.inv_h * share)).min(L::splat(1e6));
        let elastic = one / (one + viscosity);
        let last = self.kept[index].vector(LAST_STRETCH);
        let last = last + turn.cross(last + turn.cross(last) * L::splat(0.5));
        let held = last * (viscosity * elastic);
        let error = (node.vector(SPAN) - arm) - held;
        // A rod that ends in a pin must give a little, or a taut tree would have no solution.
        let rigid = one / (self.mass * L::splat(RIGID_RATIO));
        let alpha_tilde = (values.compliance * inv_h * inv_h * elastic)
            .min(rigid * L::splat(1e18))
            .max(L::select(is_free(node), L::zero(), rigid));

        let spring = Factors::new(at.linear.scaled_by(alpha_tilde).raised(one), one);
        let linear = spring.solve_columns(at.linear).symmetric();
        let (mixed, force) = (spring.solve_columns(at.mixed), spring.solve(at.force));
        let yielding = at.mixed.flipped().scaled_by(alpha_tilde);
        let angular = at.angular - yielding * mixed;
        let torque = at.torque - yielding.times(force) + mixed.flipped().times(error);
        let force = force + linear.times(error);
        set_symmetric(node, FORCE_BY_SHIFT, linear);
        set_matrix(node, FORCE_BY_TURN, mixed);
        node.set_vector(LOAD, force);
        node.set_vector(ERROR, error);
        node.set_vector(STRETCH, held);
        node[SOFTNESS] = alpha_tilde;

        // The end of the rod shifts with its base, and by its turn across its arm.
        let at_base = mixed + linear.levered(arm).flipped();
        let angular = (angular + at_base.levered(arm) + mixed.levered(arm).flipped()).symmetric();
        let size =
            at.angular.diagonal_sum() + linear.diagonal_sum() * values.length * values.length;
        let torque = torque + arm.cross(force);
        (Subtree { linear, mixed: at_base, angular, force, torque }, size)
    }

    /// Eliminates the rod's turn, which a spring holds to its parent's.
    #[inline(always)]
    fn across_joint(
        &mut self,
        index: usize,
        values: &Values<L>,
        at: Subtree<L>,
        size: L,
    ) -> Subtree<L> {
        let (stiffness, error, bend) = self.joint(index, values);
        let weight =
            self.nodes[self.packet.links[index].base][INV_MASS] + self.nodes[index][INV_MASS];
        let (node, length) = (&mut self.nodes[index], values.length.abs());

        // Geometric stiffness (see `rigid::chain`): a force resists the turn of its rod. It acts on
        // the Newton step alone, so it changes no converged answer. It is taken about all axes,
        // since a loaded coil would otherwise flutter about its own.
        let geometric = self.kept[index][GUESSED_FORCE] * length;
        let floor = values.inertia + (size + at.angular.diagonal_sum()) * L::splat(PIVOT_FLOOR);
        let fixed = (self.mass * self.length * self.length * L::splat(RIGID_RATIO * FIXED_RATIO))
            .min(L::splat(1e30));
        let floor = L::select(values.can_turn(), floor + geometric, fixed);
        let angular = at.angular.raised(floor).symmetric();
        let torque = at.torque - node.vector(CORRECTED) * values.inertia;

        let pivot = Factors::new(angular + stiffness, floor);
        let (by_shift, by_parent) =
            (pivot.solve_columns(at.mixed.flipped()), pivot.solve_columns(stiffness));
        let free_turn = pivot.solve(torque) - by_parent.times(error);
        node.set_vector(FREE_TURN, free_turn);
        set_matrix(node, TURN_BY_SHIFT, by_shift);
        set_matrix(node, TURN_BY_PARENT, by_parent);
        // The ends' inertia resists short waves, and the joints' stiffness with it the longer ones.
        let inertia = (length * length / weight).min(L::splat(1e18));
        node[TOLERANCE] = (inertia + (inertia * bend).sqrt()) / length;

        // These are written as products, since differences would cancel beside a stiff joint.
        let through = (angular * by_parent).symmetric();
        Subtree {
            linear: (at.linear - at.mixed * by_shift).symmetric(),
            mixed: at.mixed * by_parent,
            angular: through,
            force: at.force - at.mixed.times(free_turn),
            torque: by_parent.flipped().times(torque) + through.times(error),
        }
    }

    /// The joint's stiffness and its error in rad, with damping, and its stiffness against bending.
    #[inline(always)]
    fn joint(&self, index: usize, values: &Values<L>) -> (Matrix<L>, Vector<L>, L) {
        let (input, link) = (&self.pass.member.body.input, self.packet.links[index]);
        let (node, parent) = (&self.nodes[index], &self.nodes[link.parent]);
        let viscosity = (values.joint_damping * L::splat(input.inv_h)).min(L::splat(1e6));
        let firmness = L::splat(1.0) + viscosity;
        let bent = turn_between(parent.rotation(ROTATION) * values.rest, node.rotation(ROTATION));
        let bending = node.vector(TURNED) - parent.vector(TURNED);
        let error = (bent + bending * viscosity) * (L::splat(1.0) / firmness);

        let rigid =
            (self.mass * self.length * self.length * L::splat(RIGID_RATIO)).min(L::splat(1e18));
        let scale = firmness * L::splat(input.h * input.h);
        let bend = (values.stiffness[0] * scale).min(rigid);
        let twist = (values.stiffness[1] * scale).min(rigid);
        // It twists about the mean of the two rods' directions, away from the root.
        let sign = L::splat(if link.parent == link.base { 1.0 } else { -1.0 });
        let parent_length = self.packet.values::<L>(link.parent).length.abs();
        let axis =
            node.vector(ARM) * parent_length + parent.vector(ARM) * (values.length.abs() * sign);
        let axis = axis * (L::splat(1.0) / axis.length_squared().max(L::splat(TINY)).sqrt());
        (Matrix::along(axis, twist - bend).raised(bend).symmetric(), error, bend)
    }

    #[inline(always)]
    pub(super) fn substitute(&mut self) -> Verdict<L> {
        let (zero, half) = (L::zero(), L::splat(0.5));
        let [mut widest, mut rise, mut fall] = [zero; 3];
        let mut has_switched = self.is_plane_wrong(0) | self.is_friction_wrong(0);
        for index in 1..self.nodes.len() {
            let (link, can_turn) =
                (self.packet.links[index], self.packet.values::<L>(index).can_turn());
            let (base, parent) =
                (self.nodes[link.base].vector(SHIFT), self.nodes[link.parent].vector(TURN));
            let node = &mut self.nodes[index];
            let turn = node.vector(FREE_TURN) - matrix(node, TURN_BY_SHIFT).times(base)
                + matrix(node, TURN_BY_PARENT).times(parent);
            let turn = Vector::select(can_turn, turn, Vector::zero());
            let end = base + turn.cross(node.vector(ARM));
            let force = symmetric(node, FORCE_BY_SHIFT).times(end)
                + matrix(node, FORCE_BY_TURN).times(turn)
                - node.vector(LOAD);
            let shift = end - node.vector(ERROR) - force * node[SOFTNESS];
            let shift = Vector::select(is_free(node), shift, Vector::zero());
            node.set_vector(SHIFT, shift);
            node.set_vector(TURN, turn);
            let stretch = node.vector(STRETCH) - force * node[SOFTNESS];
            node.set_vector(STRETCH, stretch);
            node[FORCE] = force.length_squared().sqrt();

            let guess = self.kept[index][GUESSED_FORCE];
            let slack = (node[FORCE].min(guess) + node[TOLERANCE]) * half;
            rise = rise.max((node[FORCE] - guess - slack).only_where(can_turn));
            fall = fall.max((guess - node[FORCE] - slack).only_where(can_turn));
            widest = widest.max(turn.length_squared());
            has_switched =
                has_switched | self.is_plane_wrong(index) | self.is_friction_wrong(index);
        }
        let (widest, has_jumped) = (widest.sqrt(), zero.less_than(rise));
        let is_far = L::splat(EXACT_TURN).less_than(widest);
        Verdict {
            is_inexact: has_jumped | has_switched | is_far | zero.less_than(fall),
            has_jumped,
            scale: L::splat(MAX_TURN) / widest.max(L::splat(MAX_TURN)),
        }
    }

    /// How far a vertex's plane pushes it in the current solution, in m. It is negative if it pulls.
    #[inline(always)]
    pub(super) fn plane_push(&self, index: usize) -> L {
        let node = &self.nodes[index];
        let depth = node[RISE] - node.vector(NORMAL).dot(node.vector(SHIFT));
        depth * (self.mass * L::splat(PLANE_RATIO) * node[INV_MASS]) * self.kept[index][IS_ACTIVE]
    }

    /// Whether the active set is wrong: an active plane pulls, or the vertex is below an inactive one.
    #[inline(always)]
    fn is_plane_wrong(&self, index: usize) -> L::Mask {
        let (node, is_active) =
            (&self.nodes[index], L::zero().less_than(self.kept[index][IS_ACTIVE]));
        let depth = node[RISE] - node.vector(NORMAL).dot(node.vector(SHIFT));
        let violation = L::select(is_active, -self.plane_push(index), depth);
        let tolerance = L::select(is_active, L::splat(MAX_PLANE_PULL), L::splat(MAX_PLANE_DEPTH));
        (self.mean_length() * tolerance).less_than(violation)
    }

    /// The next guess of the stiffness that gives Coulomb's force for the vertex's slip.
    ///
    /// The contact that comes later gets only `MAX_PLANE_PUSH`, so this is the friction of the rest.
    /// Without it, a light foot would skid out from under a heavy load.
    #[inline(always)]
    pub(super) fn friction_stiffness(&self, index: usize) -> L {
        let (node, kept) = (&self.nodes[index], &self.kept[index]);
        let push = self.plane_push(index) - self.mean_length() * L::splat(MAX_PLANE_PUSH);
        let slip = along_plane(node, node.vector(MOVED) + node.vector(SHIFT)).length_squared();
        let force = node[FRICTION] * node[MASS] * push.max(L::zero());
        let (found, stuck) =
            (force / slip.max(L::splat(TINY)).sqrt(), self.mass * L::splat(PLANE_RATIO));
        // One that breaks loose starts again from zero, since this converges far faster from below.
        let sliding = found.only_where(kept[FRICTION_STIFFNESS].less_than(stuck));
        let next = L::select(found.less_than(stuck), sliding, stuck);
        L::select(L::zero().less_than(kept[IS_ACTIVE]), next, self.first_friction_stiffness(index))
    }

    /// A loaded vertex is first taken to stick. A foot that skids bears little, and would never stop.
    #[inline(always)]
    pub(super) fn first_friction_stiffness(&self, index: usize) -> L {
        let limit = self.nodes[index][MASS] * self.mean_length() * L::splat(MAX_PLANE_PUSH);
        (self.mass * L::splat(PLANE_RATIO))
            .only_where(limit.less_than(self.kept[index][GUESSED_FORCE]))
    }

    #[inline(always)]
    fn is_friction_wrong(&self, index: usize) -> L::Mask {
        let (kept, found) = (&self.kept[index], self.friction_stiffness(index));
        let guess = kept[FRICTION_STIFFNESS];
        (guess.min(found) + self.nodes[index][MASS])
            .less_than((guess - found).abs() * kept[IS_ACTIVE])
    }

    /// Takes the solution as the next guess, in the lanes where it is not yet exact.
    #[inline(always)]
    pub(super) fn improve(&mut self, verdict: &Verdict<L>) {
        let scale = L::select(verdict.has_jumped, L::zero(), verdict.scale);
        let goes_on = verdict.is_inexact;
        for index in 0..self.nodes.len() {
            let switches = self.is_plane_wrong(index) & goes_on;
            let friction = self.friction_stiffness(index);
            let (node, kept) = (&mut self.nodes[index], &mut self.kept[index]);
            kept[FRICTION_STIFFNESS] = L::select(goes_on, friction, kept[FRICTION_STIFFNESS]);
            kept[IS_ACTIVE] = L::select(switches, L::splat(1.0) - kept[IS_ACTIVE], kept[IS_ACTIVE]);
            if index == 0 {
                continue;
            }
            kept[GUESSED_FORCE] = L::select(goes_on, node[FORCE], kept[GUESSED_FORCE]);
            let (turn, mut next) = (node.vector(TURN) * scale, [L::zero(); NORMAL - ROTATION]);
            let rotation = turned(node.rotation(ROTATION), turn);
            next.set_rotation(0, rotation);
            let arm = rotation.z_axis() * self.packet.values::<L>(index).length;
            next.set_vector(ARM - ROTATION, arm);
            next.set_vector(TURNED - ROTATION, node.vector(TURNED) + turn);
            next.set_vector(CORRECTED - ROTATION, node.vector(CORRECTED) + turn);
            for (row, next) in node[ROTATION..NORMAL].iter_mut().zip(next) {
                *row = L::select(goes_on, next, *row);
            }
        }
    }
}

#[inline(always)]
pub(super) fn along_plane<L: Lanes>(node: &Node<L>, vector: Vector<L>) -> Vector<L> {
    vector - node.vector(NORMAL) * node.vector(NORMAL).dot(vector)
}

#[inline(always)]
fn is_free<L: Lanes>(node: &Node<L>) -> L::Mask {
    L::zero().less_than(node[INV_MASS])
}
