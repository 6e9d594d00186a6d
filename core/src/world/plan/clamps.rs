//! Lists the joints that rod trees solve directly in a step, and the rotations of their clamps.

use crate::attachment::Anchor;
use crate::backend::{BodySlot, Edit};
use crate::convert::narrow_rotation;
use crate::internal::Coupling;
use crate::internal::rods::{ClampTurn, RodCondensedJoint};
use crate::world::state::Body;
use crate::{AttachmentTarget, Backend, Error, RodState, SoftBodyId, World};

impl Body {
    /// The clamp poses that fit the body's shared settings, which may have been swapped since.
    fn clamp_poses(&self) -> impl Iterator<Item = (u32, [f32; 4])> {
        let nodes = &self.shared.0.rod_schedule.forest.nodes;
        let is_clamp = |node: u32| {
            nodes.get(node as usize).is_some_and(|node| node.inertia == 0.0 && node.length != 0.0)
        };
        self.skin.clamps.iter().copied().filter(move |pose| is_clamp(pose.0))
    }
}

impl<B: Backend + ?Sized> World<B> {
    /// Gives a body's skinned clamps their poses at once.
    pub(crate) fn snap_clamps(&mut self, body: SoftBodyId) -> Result<(), Error> {
        let state = self.body(body)?;
        let nodes = &state.shared.0.rod_schedule.forest.nodes;
        let edit = |(node, rotation): (u32, [f32; 4])| {
            Edit::Rod(nodes[node as usize].rod, RodState::new(rotation))
        };
        let edits: Vec<_> = state.clamp_poses().map(edit).collect();
        edits.into_iter().try_for_each(|edit| self.edit(body, edit).map(drop))
    }

    /// Call this once the step's ball joints and chains have been listed.
    pub(super) fn list_rod_condensed_joints(&mut self) {
        let Coupling { ball_joints, rigids, rods, .. } = &mut self.coupling;
        let condensed = &mut rods.condensed_joints;
        condensed.clear();
        // A joint that a chain has taken over has no mass.
        let plain = (0..).zip(&*ball_joints).filter(|(_, j)| j.length == 0.0 && j.mass > 0.0);
        condensed.extend(plain.filter_map(|(ball_joint, joint)| {
            let [Some(end), None] = joint.ends else { return None };
            let body = self.bodies.at(end.body.0)?;
            let slot = end.slots[end.weights.iter().position(|&weight| weight == 1.0)?];
            let vertex = body.shared.0.schedule.vertex_in_slot[slot as usize];
            let node = (*body.shared.0.rod_schedule.forest.node_of_vertex.get(vertex as usize)?)?;
            let is_alone = end.inv_mass > 0.0 && end.inv_mass == body.inv_mass(vertex);
            let joint = RodCondensedJoint { body: end.body, node, ball_joint, split_count: 1.0 };
            is_alone.then_some(joint)
        }));
        condensed.sort_unstable_by_key(|joint| (joint.body.0, joint.node, joint.ball_joint));
        let rigid = |joint: &RodCondensedJoint| {
            Some(ball_joints[joint.ball_joint as usize].rigid? as usize)
        };
        condensed.iter().filter_map(rigid).for_each(|rigid| rigids[rigid].condensed_joints = 0);
        condensed.iter().filter_map(rigid).for_each(|rigid| rigids[rigid].condensed_joints += 1);
        for joint in condensed {
            joint.split_count = rigid(joint).map_or(1.0, |i| rigids[i].condensed_joints as f32);
        }
    }

    pub(super) fn list_clamp_turns(&mut self) {
        let turns = &mut self.coupling.rods.turns;
        turns.clear();
        for (index, state) in self.bodies.indexed(&self.active_bodies) {
            let (body, forest) = (BodySlot(index), &state.shared.0.rod_schedule.forest);
            if forest.clamp_ends.is_empty() {
                continue;
            }
            // Substeps that run past the end of the step are interpolated back by this fraction.
            let share = state.plan.fraction.recip();
            for (node, rotation) in state.clamp_poses() {
                let share = state.share as f32 * share;
                turns.push(ClampTurn { body, node, rotation, is_relative: false, share });
            }
            for attachment in self.attachments.at_each(&state.attached.indices) {
                let AttachmentTarget::Collider(id) = attachment.settings.target else { continue };
                let head = self.colliders.get(id.0).filter(|head| head.collider.mass().is_none());
                let Some(head) = head.filter(|head| head.trajectory.goes_anywhere()) else {
                    continue;
                };
                let rotation = narrow_rotation(head.trajectory.turn());
                let joints = attachment.joined.joints.iter();
                let pins = joints
                    .filter(|joint| joint.length == 0.0 && matches!(joint.anchor, Anchor::Rigid(_)))
                    .filter_map(|joint| joint.point.as_vertex())
                    .filter(|&vertex| state.inv_mass(vertex) == 0.0);
                for node in pins.flat_map(|pin| forest.clamps_at(pin)) {
                    turns.push(ClampTurn { body, node, rotation, is_relative: true, share });
                }
            }
        }
        // Both ends of a clamp may turn it. The order is total, so the same one wins everywhere.
        turns.sort_unstable_by_key(|turn| {
            (turn.body.0, turn.node, turn.is_relative, turn.rotation.map(f32::to_bits))
        });
        turns.dedup_by_key(|turn| (turn.body.0, turn.node));
    }
}
