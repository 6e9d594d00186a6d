//! What the host keeps about a body on the device.

use std::ops::Range;

use pliant_core::internal::absolute;

use crate::edits::Edits;
use crate::mirror::Mirror;

pub(crate) struct Body {
    /// The key of its layout.
    pub shape: usize,
    /// Of its vertices, its rods and then its tetrahedra, among the points and velocities.
    pub places: Range<u32>,
    /// What the points are relative to, in world space.
    pub origin: [f64; 3],
    /// Names its state on the device. No other state or body has had it.
    pub version: u64,
    /// The version that was last asked for.
    pub requested: u64,
    pub mirror: Mirror,
    pub edits: Edits,
    /// Its part in a step whose reports have not arrived.
    pub turn: Option<Turn>,
    /// How many pairs of soft contacts it brings room for, for each vertex.
    pub pair_room: u32,
    /// Where the errors of its damped constraints are among the words, and after which step.
    pub history: Option<(u32, u64)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Turn {
    /// Which of the step's reports is its own.
    pub report: u32,
    /// How far the origin moves, unless the step is undone.
    pub shift: [f32; 3],
    /// What its `history` becomes.
    pub history: Option<(u32, u64)>,
}

impl Body {
    pub fn new(shape: usize, places: Range<u32>, mirror: Mirror) -> Self {
        Self {
            shape,
            places,
            origin: mirror.origin,
            version: mirror.version,
            requested: mirror.version,
            mirror,
            edits: Edits::default(),
            turn: None,
            history: None,
            pair_room: crate::soft::FIRST_ROOM,
        }
    }

    pub fn is_mirrored(&self) -> bool {
        self.mirror.version == self.version
    }

    pub fn vertices(&self) -> Range<u32> {
        self.places.start..self.places.start + self.mirror.vertex_count as u32
    }

    pub fn rods(&self) -> Range<u32> {
        self.vertices().end..self.strains().start
    }

    pub fn strains(&self) -> Range<u32> {
        self.places.start + self.mirror.first_strain as u32..self.places.end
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
        if self.is_mirrored() {
            self.mirror.apply(&edits);
            (self.mirror.version, self.requested) = (version, version);
        } else {
            self.mirror.apply_masses(&edits);
        }
        self.version = version;
    }

    /// Takes over the outcome of its turn, which may have been undone.
    pub fn end_turn(&mut self, is_good: bool) {
        if let Some(turn) = self.turn.take().filter(|_| is_good) {
            self.origin = absolute(turn.shift, self.origin);
            self.history = turn.history;
        }
    }
}
