//! What the host keeps about a body on the device.

use std::ops::Range;

use pliant_core::internal::{absolute, origin_shift, relative};

use crate::edits::Edits;
use crate::mirror::Mirror;

pub(crate) struct Body {
    /// The key of its layout.
    pub shape: usize,
    /// Its place among the points and velocities.
    pub vertices: Range<u32>,
    /// What the points are relative to, in world space.
    pub origin: [f64; 3],
    /// The lowest and highest corner of the points. `None` before the first good step.
    pub corners: Option<[[f32; 3]; 2]>,
    /// Names its state on the device. No other state or body has had it.
    pub version: u64,
    /// The version that was last asked for.
    pub requested: u64,
    pub mirror: Mirror,
    pub edits: Edits,
    /// Its part in a step whose reports have not arrived.
    pub turn: Option<Turn>,
}

#[derive(Clone, Copy)]
pub(crate) struct Turn {
    /// Which of the step's reports is its own.
    pub report: u32,
    /// How far the origin moves, unless the step is undone.
    pub shift: [f32; 3],
}

impl Body {
    pub fn new(shape: usize, vertices: Range<u32>, mirror: Mirror) -> Self {
        Self {
            shape,
            vertices,
            origin: mirror.origin,
            corners: None,
            version: mirror.version,
            requested: mirror.version,
            mirror,
            edits: Edits::default(),
            turn: None,
        }
    }

    pub fn is_mirrored(&self) -> bool {
        self.mirror.version == self.version
    }

    /// How far the next step should move the origin.
    pub fn next_shift(&self) -> [f32; 3] {
        self.edited_corners().map_or([0.0; 3], |[min, max]| origin_shift(min, max))
    }

    fn edited_corners(&self) -> Option<[[f32; 3]; 2]> {
        let placed = self.edits.vertices.values().filter_map(|edit| edit.position);
        Some(placed.fold(self.corners?, |[min, max], position| {
            let point = relative(position, self.origin);
            [[0, 1, 2].map(|i| min[i].min(point[i])), [0, 1, 2].map(|i| max[i].max(point[i]))]
        }))
    }

    /// Call this once the edits have been submitted.
    pub fn retire_edits(&mut self, version: u64) {
        self.corners = self.edited_corners();
        let edits = std::mem::take(&mut self.edits);
        if self.is_mirrored() {
            self.mirror.apply(&edits);
            (self.mirror.version, self.requested) = (version, version);
        } else {
            self.mirror.apply_masses(&edits);
        }
        self.version = version;
    }

    /// Takes over the outcome of its turn: the new corners, or `None` if the step was undone.
    pub fn end_turn(&mut self, corners: Option<[[f32; 3]; 2]>) {
        if let (Some(turn), Some(_)) = (self.turn.take(), corners) {
            self.origin = absolute(turn.shift, self.origin);
        }
        self.corners = corners;
    }
}
