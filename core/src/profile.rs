//! Where the time of a step goes.

use std::fmt;
use std::time::Duration;

/// A part of a step's work, in a [`StepProfile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StepStage {
    /// The world wakes bodies, finds the colliders near them, and forms islands.
    #[doc(alias = "broad_phase", alias = "island_build")]
    Planning,
    /// What a backend does outside the stages below. For a GPU, that is encoding, and waiting for
    /// the [`Device`](Self::Device).
    Backend,
    /// Forces, gas, air, skinning, motion and tethers, pushing each vertex out of its nearest static
    /// collider, and summing a body up afterwards.
    Vertices,
    /// Edges, bends, volumes and tetrahedra.
    Constraints,
    /// Cosserat rods.
    Rods,
    /// Attachments and chains.
    Attachments,
    /// Finding contacts with colliders, and solving those that [`Vertices`](Self::Vertices) leaves.
    Contacts,
    /// Contacts between soft bodies, and within them.
    SoftContacts,
    /// Threads wait for each other.
    Waiting,
    /// A GPU computes, by its own clock, if it has one. This overlaps the host's time. It is not split
    /// further, since one dispatch can hold all stages.
    Device,
    /// The world takes in bounds, contacts and forces.
    #[doc(alias = "finalize")]
    Reporting,
}

impl StepStage {
    /// Every stage.
    pub const ALL: &[Self] = &[
        Self::Planning,
        Self::Backend,
        Self::Vertices,
        Self::Constraints,
        Self::Rods,
        Self::Attachments,
        Self::Contacts,
        Self::SoftContacts,
        Self::Waiting,
        Self::Device,
        Self::Reporting,
    ];
}

/// The times and counts of one step. See [`World::set_profiling`](crate::World::set_profiling).
///
/// Its `Display` is a table. The stages add up to the step only on one thread, and without the device.
#[derive(Clone, Debug, PartialEq)]
pub struct StepProfile {
    pub(crate) timings: Timings,
    pub(crate) bodies: usize,
    pub(crate) islands: usize,
    pub(crate) vertices: usize,
    pub(crate) constraints: usize,
    pub(crate) collider_pairs: usize,
    pub(crate) substeps: u32,
}

impl StepProfile {
    pub(crate) fn new() -> Self {
        let timings = Timings::default();
        Self {
            timings,
            bodies: 0,
            islands: 0,
            vertices: 0,
            constraints: 0,
            collider_pairs: 0,
            substeps: 0,
        }
    }

    /// How long the caller's thread spent on the step. Reading vertices is not part of it, even if
    /// that waits for a GPU.
    pub fn elapsed(&self) -> Duration {
        self.timings.elapsed
    }

    /// The time of one stage, summed over all threads.
    pub fn time(&self, stage: StepStage) -> Duration {
        self.timings.stages[stage as usize]
    }

    /// The share of the processor's work that only one thread can do, from 0 to 1. No number of
    /// threads makes the step shorter than this share of its time on one.
    ///
    /// Backends other than the CPU's give 1.
    pub fn serial_share(&self) -> f32 {
        let work = StepStage::ALL
            .iter()
            .filter(|stage| !matches!(stage, StepStage::Waiting | StepStage::Device));
        let work: Duration = work.map(|&stage| self.time(stage)).sum();
        if work.is_zero() { 1.0 } else { 1.0 - self.timings.shared.div_duration_f32(work).min(1.0) }
    }

    /// How many threads the step was open to, counting the caller's.
    pub fn threads(&self) -> usize {
        self.timings.threads.max(1)
    }

    getters! {
        /// The most tasks that could run at once: tiles, islands or flocks on the CPU, and workgroups of
        /// constraints on a GPU. It is 0 for a backend of your own.
        widest_phase: usize = timings.widest_phase;
        /// How many bodies took the step: those that are enabled and awake.
        bodies: usize;
        /// How many of those the CPU stepped in *flocks*, one in each SIMD lane.
        #[doc(alias = "instance_batch", alias = "AoSoA")]
        flocking_bodies: usize = timings.flocking_bodies;
        /// How many groups of those bodies advanced together.
        islands: usize;
        /// The vertices of those bodies.
        vertices: usize;
        /// Their constraints of all kinds, rods and joints between rods.
        constraints: usize;
        /// How often a part of a collider was within reach of one of them.
        collider_pairs: usize;
        /// The most substeps that one of them took.
        substeps: u32;
    }
}

impl fmt::Display for StepProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ms = |time: Duration| time.as_secs_f64() * 1e3;
        writeln!(f, "{:16}{:9.3} ms", "Step", ms(self.elapsed()))?;
        writeln!(f, "Stages, over all threads")?;
        for &stage in StepStage::ALL.iter().filter(|&&stage| !self.time(stage).is_zero()) {
            writeln!(f, "  {:14}{:9.3} ms", format!("{stage:?}"), ms(self.time(stage)))?;
        }
        writeln!(f, "{:16}{:9.1} %", "Serial share", self.serial_share() * 100.0)?;
        let counts = [
            ("Threads", self.threads()),
            ("Widest phase", self.widest_phase()),
            ("Bodies", self.bodies),
            ("  in flocks", self.flocking_bodies()),
            ("Islands", self.islands),
            ("Vertices", self.vertices),
            ("Constraints", self.constraints),
            ("Collider pairs", self.collider_pairs),
            ("Substeps", self.substeps as usize),
        ];
        counts.iter().try_for_each(|(name, count)| writeln!(f, "{name:16}{count:9}"))
    }
}

/// The part of a profile that the world or a backend measures.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Timings {
    /// The time of each stage, summed over all workers.
    pub stages: [Duration; StepStage::ALL.len()],
    /// How much of the caller's time they cover.
    pub elapsed: Duration,
    /// How much of them was work that several threads could share.
    pub shared: Duration,
    /// How many threads could join.
    pub threads: usize,
    /// The most tasks at once.
    pub widest_phase: usize,
    /// How many bodies had a lane each.
    pub flocking_bodies: usize,
}
