//! Generational ids.

use std::fmt;
use std::sync::atomic::AtomicU32;

pub(crate) static NEXT_TAG: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub index: u32,
    pub generation: u64,
    /// Tells the keys of different worlds apart.
    pub arena: u32,
}

/// Names a soft body in a [`World`](crate::World). It turns stale when the body is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SoftBodyId(pub(crate) Key);

/// Names a collider in a [`World`](crate::World). It turns stale when the collider is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColliderId(pub(crate) Key);

/// Names an attachment in a [`World`](crate::World). It turns stale when the attachment is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttachmentId(pub(crate) Key);

macro_rules! display {
    ($($id:ty: $name:literal),*) => {$(
        impl fmt::Display for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{} {} (generation {})", $name, self.0.index, self.0.generation)
            }
        }
    )*};
}

display!(SoftBodyId: "soft body", ColliderId: "collider", AttachmentId: "attachment");

/// Names a body to a backend.
#[doc(alias = "body_index")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BodySlot(pub(crate) u32);

impl SoftBodyId {
    pub(crate) fn slot(self) -> BodySlot {
        BodySlot(self.0.index)
    }
}

impl BodySlot {
    /// A small number that no other living body has, for indexing a `Vec`.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
