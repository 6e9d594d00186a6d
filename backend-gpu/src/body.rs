//! What the host keeps about a body on the device.

use std::ops::Range;

use pliant_core::internal::absolute;

use crate::edits::Edits;
use crate::host_copy::HostCopy;

pub(crate) struct Body {
    /// The key of its layout.
    pub shape: usize,
    /// Where its vertices, its rods and then its tetrahedra are, among the points and velocities.
    pub places: Range<u32>,
    /// What the points are relative to, in world space.
    pub origin: [f64; 3],
    /// Identifies its state on the device. No other state or body has had this number.
    pub version: u64,
    /// The version whose readback was last requested.
    pub requested: u64,
    pub host_copy: HostCopy,
    pub edits: Edits,
    /// Its part in a step whose reports have not arrived.
    pub pending: Option<PendingStep>,
    /// How many soft-contact pairs it reserves for each vertex.
    pub pair_capacity: u32,
    /// Where the multipliers of its damped constraints are among the words, and which step left them.
    pub history: Option<(u32, u64)>,
}

#[derive(Clone, Copy)]
pub(crate) struct PendingStep {
    /// Which of the step's reports is its own.
    pub report: u32,
    /// How far the origin moves, unless the step is undone.
    pub shift: [f32; 3],
    /// What its `history` becomes.
    pub history: Option<(u32, u64)>,
}

impl Body {
    pub fn new(shape: usize, places: Range<u32>, host_copy: HostCopy) -> Self {
        Self {
            shape,
            places,
            origin: host_copy.origin,
            version: host_copy.version,
            requested: host_copy.version,
            host_copy,
            edits: Edits::default(),
            pending: None,
            history: None,
            pair_capacity: crate::soft::FIRST_CAPACITY,
        }
    }

    pub fn has_current_copy(&self) -> bool {
        self.host_copy.version == self.version
    }

    pub fn vertices(&self) -> Range<u32> {
        self.places.start..self.places.start + self.host_copy.vertex_count as u32
    }

    pub fn rods(&self) -> Range<u32> {
        self.vertices().end..self.strains().start
    }

    pub fn strains(&self) -> Range<u32> {
        self.places.start + self.host_copy.first_strain as u32..self.places.end
    }

    /// The origin once the waiting edits have been applied.
    pub fn edited_origin(&self) -> [f64; 3] {
        self.edits.origin(self.origin)
    }

    /// Call this once the edits have been submitted.
    pub fn retire_edits(&mut self, version: u64) {
        self.origin = self.edited_origin();
        let edits = std::mem::take(&mut self.edits);
        self.history = self.history.filter(|_| !edits.places_any());
        if self.has_current_copy() {
            self.host_copy.apply(&edits);
            (self.host_copy.version, self.requested) = (version, version);
        } else {
            self.host_copy.apply_masses(&edits);
        }
        self.version = version;
    }

    /// Takes over the outcome of its pending step, which may have been undone.
    pub fn end_step(&mut self, is_good: bool) {
        if let Some(pending) = self.pending.take().filter(|_| is_good) {
            self.origin = absolute(pending.shift, self.origin);
            self.history = pending.history;
        }
    }
}
