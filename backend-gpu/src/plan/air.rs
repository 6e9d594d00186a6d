//! Packs what air, a parent and a skeleton do to a body, for `air.wgsl` and `skin.wgsl`.

use pliant_core::internal::FrameMotion;

use super::data::Plan;
use crate::records::{BodyRecord, NONE, entry};

impl Plan {
    /// `ropes` is where the body's patches are, if it has ropes.
    pub(super) fn add_influences(&mut self, record: &mut BodyRecord, ropes: u32) {
        let Self { input, lists, .. } = self;
        let mut add = |entries: &[[u32; 4]]| {
            lists.extend(entries);
            (lists.len() - entries.len()) as u32
        };
        record.air = input.air.map_or(NONE, |air| {
            let drag = entry(air.velocity, air.drag.to_bits());
            add(&[drag, entry([air.lift, air.rope_drag, 0.0], ropes)])
        });
        record.frame_motion =
            input.frame_motion.map_or(NONE, |FrameMotion { pivot, velocity, share, kick }| {
                let vectors = [pivot, velocity[0], velocity[1], kick[0], kick[1]];
                add(&vectors.map(|vector| entry(vector, share.to_bits())))
            });
        record.skin =
            if input.skin.is_empty() { NONE } else { add(bytemuck::cast_slice(&input.skin)) };
    }
}
