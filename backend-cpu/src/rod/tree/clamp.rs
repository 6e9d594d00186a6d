//! Rotates clamped rods along with whatever moves their pins.

use glam::Vec3;
use pliant_core::internal::{BLOCK_VERTICES, rod_schedule};

use super::TreePass;
use super::packets::Packet;
use crate::block;
use crate::lanes::{Quaternion, Vector};

impl TreePass<'_> {
    /// Each turn is taken from where the step began, since that of a short substep would be rounded away.
    pub(super) fn steer_clamps(self, packet: &Packet) {
        let body = self.member.body;
        let nodes = &rod_schedule(&body.layout.shared).forest.nodes;
        let elapsed = (self.substep + 1) as f32 / body.input.substeps as f32;
        for &index in &packet.clamps {
            let node = &nodes[index as usize];
            let saved = &self.member.scratch.rods.saved_rotations[node.rod as usize];
            let saved = quaternion(saved.get().to_array());
            let rotation = if let Ok(at) = self.turns.binary_search_by_key(&index, |turn| turn.node)
            {
                let (turn, given) = (self.turns[at], quaternion(self.turns[at].rotation));
                let goal = if turn.is_relative { given * saved } else { given };
                let nearer = goal.scaled(if goal.dot(saved) < 0.0 { -1.0 } else { 1.0 });
                saved + (nearer - saved).scaled(elapsed * turn.share)
            } else if let Some(swing) = self.swing(node.guides.map(|slot| slot as usize)) {
                swing * saved
            } else {
                continue;
            };
            let Quaternion { axis, real } = rotation.normalized();
            body.rods.rotations[node.rod as usize].set(axis.join(real).into());
        }
    }

    /// The shortest turn of the line between two pins since the step began, of any length. `None`
    /// unless both are pins, and move differently.
    fn swing(self, [base, tip]: [usize; 2]) -> Option<Quaternion<f32>> {
        let body = self.member.body;
        let are_pins = body.inv_mass(base) == 0.0 && body.inv_mass(tip) == 0.0;
        if !are_pins || body.velocity(base) == body.velocity(tip) {
            return None;
        }
        let saved = |slot: usize| {
            let positions = &self.member.scratch.saved[slot / BLOCK_VERTICES][..1];
            Vec3::from(block::get(positions, slot % BLOCK_VERTICES))
        };
        let from = (saved(tip) - saved(base)).try_normalize()?;
        let to = (body.point(tip) - body.point(base)).try_normalize()?;
        let real = 1.0 + from.dot(to);
        // Pins that swap places give no axis.
        (real > 1e-6).then(|| Quaternion::new((Vector::splat(from.cross(to).into()), real)))
    }
}

fn quaternion(fields: [f32; 4]) -> Quaternion<f32> {
    Quaternion::new(Vector::split(fields))
}
