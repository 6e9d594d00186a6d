//! What a step tells of changes.

use crate::{AttachmentId, ColliderId, SoftBodyId};

/// Something that happened in a step. See [`World::events`](crate::World::events).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// They touched in this step, and not in the one before.
    #[non_exhaustive]
    ContactBegan {
        /// The soft body.
        body: SoftBodyId,
        /// The collider.
        collider: ColliderId,
        /// Whether the contact only reports.
        is_sensor: bool,
    },
    /// They touched in the step before, and not in this one. Either may have been removed.
    #[non_exhaustive]
    ContactEnded {
        /// The soft body.
        body: SoftBodyId,
        /// The collider.
        collider: ColliderId,
        /// Whether the contact only reported.
        is_sensor: bool,
    },
    /// Two soft bodies touched in this step, and not in the one before. It comes once for both.
    #[non_exhaustive]
    SoftContactBegan {
        /// The same body twice, if it touched itself.
        bodies: [SoftBodyId; 2],
    },
    /// They touched in the step before, and not in this one. Either may have been removed.
    #[non_exhaustive]
    SoftContactEnded {
        /// In the order in which they began.
        bodies: [SoftBodyId; 2],
    },
    /// So much of this body and those near it was crowded together that some soft contacts were
    /// left out of this step. A GPU makes more room for the next.
    #[non_exhaustive]
    SoftContactsOverflowed {
        /// The soft body.
        body: SoftBodyId,
    },
    /// A body has fallen asleep.
    #[non_exhaustive]
    FellAsleep {
        /// The soft body.
        body: SoftBodyId,
    },
    /// A body that slept was woken, before this step or by it.
    #[non_exhaustive]
    Woke {
        /// The soft body.
        body: SoftBodyId,
    },
    /// A body's fixed count or limit of substeps is too low for its materials or loads. It comes once,
    /// and again only if the body has had enough for 2 s. See
    /// [`World::substep_report`](crate::World::substep_report).
    #[non_exhaustive]
    TooSoft {
        /// The soft body.
        body: SoftBodyId,
    },
    /// An attachment passed its breaking force, and has been removed.
    #[non_exhaustive]
    AttachmentBroke {
        /// Its id, which is now stale.
        attachment: AttachmentId,
    },
}
