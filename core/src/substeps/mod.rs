//! How long a body's substeps are.
//!
//! One Gauss-Seidel iteration leaves each constraint softer by a compliance of `h² w / 2`, where `h` is
//! the substep and `w` sums inverse mass times squared gradient. So `h` decides how far rigid edges
//! stretch under a load, and how stiff a material can be. See Macklin and others, "Small steps in
//! physics simulation", 2019.

mod control;
mod demand;
mod edges;
mod materials;
mod springs;

#[cfg(feature = "serde")]
pub(crate) use control::Peak;
pub(crate) use control::{Control, Loads, Plan, Situation, span_sag};
pub(crate) use demand::Demand;
pub use edges::{EdgeSample, SAMPLE_GROUP};
pub(crate) use edges::{Samples, Strains};

/// The step length that substep limits refer to, in s.
pub(crate) const NOMINAL_STEP: f64 = 1.0 / 60.0;

/// Jolt's count, and the fewest that are chosen for a nominal step: contacts need those too.
pub(crate) const MIN_SUBSTEPS: u32 = 5;

pub(crate) const DEFAULT_LIMIT: u32 = 1_000;

/// The default limit on the mean strain of rigid edges.
pub(crate) const DEFAULT_TOLERANCE: f32 = 0.02;

/// The substeps of a body's last step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SubstepReport {
    pub(crate) used: u32,
    pub(crate) needed: u32,
}

impl SubstepReport {
    /// How many it took: the most that any body of its island asked for. 0 before its first step.
    pub fn used(&self) -> u32 {
        self.used
    }

    /// How many its materials and its loads need, to stay within its
    /// [tolerance](crate::SoftBodyCreationSettings::with_substep_tolerance).
    pub fn needed(&self) -> u32 {
        self.needed
    }

    /// Whether it took fewer than that. It then gives way more than it should.
    pub fn is_too_soft(&self) -> bool {
        self.used < self.needed
    }
}
