//! Sets of stages, and what follows from the reads and writes in `stage_list.rs`.
//!
//! A stage that touches only the vertex at hand is *local*. Local stages that follow each other are
//! fused into one pass over the vertices, also across the end of a substep. Any other stage that
//! touches vertices is a *barrier*: all tiles must finish what comes before it.

use std::ops::{BitAnd, BitOr, Sub};

// What a stage reads or writes.
/// The position, velocity and contacts of the vertex at hand.
const VERTEX: u8 = 1;
/// Other vertices of its body, or sums over them.
const BODY: u8 = 2;
/// The vertices of the island's other bodies.
const ISLAND: u8 = 4;
/// The poses and velocities of moving colliders.
const COLLIDERS: u8 = 8;
/// The body as its step has opened, before the first substep.
const OPENED: u8 = 16;
/// The body as its last substep has ended, before the step closes.
const ENDED: u8 = 32;

macro_rules! define_stages {
    (|$($_:ident),*| $($(#[$doc:meta])* $name:ident: reads $reads:expr, writes $writes:expr, if $if:expr;)*) => {
        /// A part of a substep.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Stage { $($(#[$doc])* $name,)* }

        /// A type for each stage, on which a backend implements it.
        pub mod stage { $($(#[$doc])* pub struct $name;)* }

        impl Stage {
            /// In the order in which they run.
            pub const ALL: &[Self] = &[$(Self::$name),*];
            /// What each reads, and writes.
            const ACCESS: &[[u8; 2]] = &[$([$reads, $writes]),*];
        }

        /// Evaluates `$value`, with `$alias` as the type of `$stage`.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! with_stage {
            ($stage:expr, $alias:ident => $value:expr) => {
                match $stage {
                    $($crate::internal::Stage::$name => {
                        type $alias = $crate::internal::stage::$name;
                        $value
                    })*
                }
            };
        }
    };
}

super::stage_list::stage_list!(define_stages);

/// The stages of a body, or of all bodies of an island.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stages(u32);

/// Local stages that run in one pass over the vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fused {
    /// The stages that are left from the substep before. They run first.
    pub deferred: Stages,
    /// The stages of this substep.
    pub current: Stages,
}

impl Stages {
    /// Every stage.
    pub const ALL: Self = Self::of(Stage::ALL);
    const ITERATED: Self =
        Self((2 << Stage::Attachments as u32) - (1 << Stage::Constraints as u32));

    /// The stages that touch only the vertex at hand.
    pub const LOCAL: Self = Self(!Self::accessing(!VERTEX).0 & Self::ALL.0);
    const BARRIERS: Self = Self::accessing(BODY | ISLAND);

    const fn accessing(access: u8) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < Stage::ALL.len() {
            let [reads, writes] = Stage::ACCESS[index];
            bits |= (((reads | writes) & access != 0) as u32) << index;
            index += 1;
        }
        Self(bits)
    }

    /// The set of these stages.
    pub const fn of(stages: &[Stage]) -> Self {
        match stages {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    /// Adds `stage` if it `is_needed`.
    #[inline]
    pub fn with(self, stage: Stage, is_needed: bool) -> Self {
        Self(self.0 | u32::from(is_needed) << stage as u32)
    }

    /// All but `stage`.
    #[inline]
    pub fn without(self, stage: Stage) -> Self {
        Self(self.0 & !(1 << stage as u32))
    }

    /// Whether `stage` is one of them.
    #[inline]
    pub fn has(self, stage: Stage) -> bool {
        self.0 >> stage as u32 & 1 == 1
    }

    /// A bit for each stage, by its place in the list.
    #[inline]
    pub fn bits(self) -> u32 {
        self.0
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether a fast path that implements only `known` can run them.
    #[inline]
    pub fn is_within(self, known: Self) -> bool {
        (self - known).is_empty()
    }

    /// The stages that come before `stage`.
    #[inline]
    pub fn before(self, stage: Stage) -> Self {
        Self(self.0 & ((1 << stage as u32) - 1))
    }

    /// The stages that come after `stage`.
    #[inline]
    pub fn after(self, stage: Stage) -> Self {
        Self(self.0 & !((2 << stage as u32) - 1))
    }

    /// The local stages after the last barrier. They can wait for the next pass over the vertices.
    #[inline]
    pub fn trailing(self) -> Self {
        let last_barrier = (self & Self::BARRIERS).0.checked_ilog2();
        Self(self.0 & Self::LOCAL.0 & u32::MAX << last_barrier.unwrap_or(0))
    }

    /// The pass over the vertices that must come before `stage`. It is empty unless that is a barrier.
    #[inline]
    pub fn fused_before(self, stage: Stage, substep: u32) -> Fused {
        let earlier = self.before(stage);
        let is_first = substep > 0 && (earlier & Self::BARRIERS).is_empty();
        let deferred = if is_first { self.trailing() } else { Self(0) };
        let pass = Fused { deferred, current: earlier.trailing() };
        if Self::BARRIERS.has(stage) { pass } else { Fused::default() }
    }

    /// Whether a tile can open the step in the pass that comes before its first constraints.
    pub fn can_defer_opening(self) -> bool {
        (self.before(Stage::Constraints) & Self::BARRIERS | self & Self::accessing(OPENED))
            .is_empty()
    }

    /// The local stages that can wait for the next substep's constraints, or for the step to close.
    pub fn deferred_to_constraints(self) -> Self {
        let is_read = !(self & Self::accessing(ENDED)).is_empty();
        if is_read { Self(0) } else { self.fused_before(Stage::Constraints, 1).deferred }
    }

    /// Yields each stage once, in order.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Stage> {
        std::iter::from_fn(move || {
            let stage = *Stage::ALL.get(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(stage)
        })
    }

    /// Calls `run` with each stage of one substep in turn, and with its position iteration.
    #[inline]
    pub fn for_substep(self, iterations: u32, mut run: impl FnMut(Stage, u32)) {
        for iteration in 0..iterations {
            let mut due = self & Self::ITERATED;
            if iteration == 0 {
                due = due | self.before(Stage::Constraints);
            }
            if iteration + 1 == iterations {
                due = due | self.after(Stage::Attachments);
            }
            due.iter()
                .for_each(|stage| run(stage, iteration * u32::from(Self::ITERATED.has(stage))));
        }
    }
}

impl BitOr for Stages {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Stages {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Stages {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Stage::*;
    use super::*;

    #[test]
    fn only_the_middle_of_the_list_is_iterated() {
        let mut run = Vec::new();
        let stages = Stages::of(&[Air, Constraints, Attachments, Contacts]);
        stages.for_substep(2, |stage, iteration| run.push((stage, iteration)));
        assert_eq!(run[..3], [(Air, 0), (Constraints, 0), (Attachments, 0)]);
        assert_eq!(run[3..], [(Constraints, 1), (Attachments, 1), (Contacts, 0)]);
    }

    /// Whatever is fused or deferred, a body must meet its stages in the order of the list.
    #[test]
    fn fusing_keeps_the_order() {
        let always = Stages::of(&[Integrate, Constraints, Velocities]);
        for bits in (0..=Stages::ALL.0).step_by(97) {
            let (stages, mut run) = (Stages(bits) | always, Vec::new());
            for substep in 0..2 {
                (stages - Stages::LOCAL).for_substep(1, |stage, _| {
                    let pass = stages.fused_before(stage, substep);
                    run.extend(pass.deferred.iter().chain(pass.current.iter()).chain([stage]));
                });
            }
            run.extend(stages.trailing().iter());
            // It touches no vertex, so it may pass the deferred stages.
            run.retain(|&stage| stage != MoveColliders);
            let once = stages.after(MoveColliders);
            assert_eq!(run, Vec::from_iter(once.iter().chain(once.iter())));
        }
    }
}
