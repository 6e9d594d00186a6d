//! Packs what air, a parent and a skeleton do to a body, for `air.wgsl` and `skin.wgsl`.

use pliant_core::internal::{Air, FrameMotion};

use super::data::Plan;
use crate::field::Field;
use crate::records::{BodyRecord, NONE};
use crate::tables::{AirRecord, FrameMotionRecord};

impl Plan {
    /// `ropes` is where the body's patches are, if it has ropes.
    pub(super) fn add_influences(&mut self, record: &mut BodyRecord, ropes: u32) {
        let Self { input, lists, .. } = self;
        record.air = input.air.map_or(NONE, |Air { velocity, drag, lift, rope_drag }| {
            AirRecord { velocity, drag, lift, rope_drag, ropes }.append_to(lists)
        });
        record.frame_motion =
            input.frame_motion.map_or(NONE, |FrameMotion { pivot, velocity, share, kick }| {
                FrameMotionRecord { pivot, share, velocity, kick }.append_to(lists)
            });
        record.skin = if input.skin.is_empty() { NONE } else { lists.len() as u32 };
        lists.extend(bytemuck::cast_slice::<_, [u32; 4]>(&input.skin));
    }
}
