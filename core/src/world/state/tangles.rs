//! When to look whether a body has crossed something. A search costs about as much as a step, and makes the host
//! wait for a GPU, so it needs a reason.

/// The steps between two searches that find nothing.
const PAUSE: u8 = 10;
/// Edits that are fewer steps apart than this wait for that pause.
const PLACED_PAUSE: u8 = 3;

/// How long an overlap takes to be pushed out, at most, in s.
const OVERLAP_TIME: f32 = 0.1;

/// How long one way out of a tangle is tried, in s.
const ATTEMPT_TIME: f32 = 0.5;
/// After so many attempts, a body is left tangled until something acts on it, so that it can fall asleep.
const ATTEMPTS: u32 = 10;

/// What a body may have crossed since it was last searched.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Suspicion {
    #[default]
    Nothing,
    Others,
    ItselfAndOthers,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct TangleWatch {
    pub suspicion: Suspicion,
    /// The steps until it may be searched again.
    pub pause: u8,
    /// The steps until the user can place it and have it searched at once.
    pub placed_pause: u8,
    /// For how much longer its contacts may begin deep, for another reason than a load, in s.
    pub overlap_time: f32,
    /// For how long it has been tangled, in s.
    pub tangled_time: f32,
    /// Whether it is pulled out of a tangle in the coming step.
    pub is_pulled: bool,
}

impl TangleWatch {
    pub fn new(suspicion: Suspicion) -> Self {
        Self { suspicion, overlap_time: OVERLAP_TIME, ..Self::default() }
    }

    pub fn suspect(&mut self, suspicion: Suspicion) {
        self.suspicion = self.suspicion.max(suspicion);
    }

    /// Call this when the user has put it, or a vertex, somewhere else, or has changed what it meets.
    pub fn record_edit(&mut self, suspicion: Suspicion) {
        // Some users do so in every step.
        if std::mem::replace(&mut self.placed_pause, PLACED_PAUSE) == 0 {
            self.pause = 0;
            self.expect_overlap();
        }
        self.suspect(suspicion);
    }

    pub fn expect_overlap(&mut self) {
        self.overlap_time = OVERLAP_TIME;
    }

    /// Whether the coming step looks for this.
    pub fn is_due(&self, suspicion: Suspicion) -> bool {
        self.pause == 0 && self.suspicion >= suspicion
    }

    /// How many ways out of its tangles have been tried, or `None` if all have.
    pub fn attempt(&self) -> Option<u32> {
        Some((self.tangled_time / ATTEMPT_TIME) as u32).filter(|&attempt| attempt < ATTEMPTS)
    }

    /// Call this when something acts on it, so that at least half of the attempts are left.
    pub fn try_again(&mut self) {
        if self.tangled_time >= ATTEMPT_TIME * (ATTEMPTS / 2) as f32 {
            self.tangled_time = 0.0;
        }
    }

    /// Call this once a step has begun, before the tangles that it found are recorded.
    pub fn start_step(&mut self, duration: f32, is_search_put_off: bool) {
        if self.is_due(Suspicion::Others) && !is_search_put_off {
            (self.suspicion, self.pause) = (Suspicion::Nothing, PAUSE + 1);
        }
        self.pause = self.pause.saturating_sub(1);
        self.placed_pause = self.placed_pause.saturating_sub(1);
        self.tangled_time =
            if self.overlap_time > 0.0 { (self.tangled_time + duration).min(1e3) } else { 0.0 };
        self.overlap_time = (self.overlap_time - duration).max(0.0);
    }

    /// Has the next step search, whatever its pause.
    pub fn suspect_now(&mut self, suspicion: Suspicion) {
        self.suspect(suspicion);
        self.pause = 0;
    }
}
