//! The one error type.

use std::fmt;

use crate::backend::Feature;
use crate::{AttachmentId, ColliderId, SoftBodyId};

/// Why a call failed. The message names the element and the cause.
///
/// A call that refuses its input changes nothing. `Debug` prints the message too, so that `?` in
/// `main` and `unwrap` are readable.
// Never add a `From` for it: users' closures with `?` would no longer infer their error type.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The body has no vertices.
    #[error("the body is empty: it has no vertices")]
    EmptyBody,

    /// A number is NaN, infinite or outside its range.
    #[error("{element}: {quantity} is {value}, but must be {expected}")]
    #[non_exhaustive]
    InvalidValue {
        /// What holds the number.
        element: Element,
        /// The number's name, such as `compliance`.
        quantity: &'static str,
        /// The value given.
        value: String,
        /// The allowed range, in words.
        expected: &'static str,
    },

    /// A vertex index is past the last vertex.
    #[error("{element}: vertex {vertex} is out of range, the body has {count}")]
    #[non_exhaustive]
    VertexOutOfRange {
        /// What holds the index.
        element: Element,
        /// The index given.
        vertex: u32,
        /// How many vertices there are.
        count: usize,
    },

    /// The index of a chain or a rod is past the last.
    #[error("{element} is out of range, the body has {count}")]
    #[non_exhaustive]
    OutOfRange {
        /// What was asked for.
        element: Element,
        /// How many there are.
        count: usize,
    },

    /// A face or constraint names one vertex twice.
    #[error("{element}: vertex {vertex} is repeated")]
    #[non_exhaustive]
    RepeatedVertex {
        /// The face or constraint.
        element: Element,
        /// The repeated index.
        vertex: u32,
    },

    /// The call does not apply to an element as it is, such as a target for a dynamic collider.
    #[error("{element}: {cause}")]
    #[non_exhaustive]
    NotAllowed {
        /// The element.
        element: Element,
        /// Why not, in words.
        cause: &'static str,
    },

    /// An element's shape or size cannot be simulated, such as a flat tetrahedron.
    #[error("{element}: {cause}")]
    #[non_exhaustive]
    Degenerate {
        /// The element.
        element: Element,
        /// What is wrong with it, in words.
        cause: &'static str,
    },

    /// A count is above one of the stated limits.
    #[error("too many {what}: {count}, and the limit is {limit}")]
    #[non_exhaustive]
    LimitExceeded {
        /// What was counted.
        what: &'static str,
        /// The count asked for.
        count: u64,
        /// The largest count allowed.
        limit: u64,
    },

    /// A slice does not have one entry per vertex.
    #[error("{what} has the wrong length: {found} entries for {expected} vertices")]
    #[non_exhaustive]
    WrongLength {
        /// The slice.
        what: &'static str,
        /// The number of vertices.
        expected: usize,
        /// The slice's length.
        found: usize,
    },

    /// The faces do not enclose a volume, and the call needs one.
    #[error("{needed_by} needs faces that enclose a volume, but {fault}")]
    #[non_exhaustive]
    NoVolume {
        /// What needs the volume.
        needed_by: &'static str,
        /// What is wrong with the faces.
        fault: SurfaceFault,
    },

    /// [`World::move_pin`](crate::World::move_pin) was given a free vertex.
    #[error("vertex {vertex} is not pinned: set its inverse mass to 0 first")]
    #[non_exhaustive]
    NotPinned {
        /// The free vertex.
        vertex: u32,
    },

    /// The soft body was removed, or never was in this world.
    #[error("{0} is stale: it was removed, or belongs to another world")]
    StaleSoftBody(SoftBodyId),

    /// The collider was removed, or never was in this world.
    #[error("{0} is stale: it was removed, or belongs to another world")]
    StaleCollider(ColliderId),

    /// The attachment broke, was removed with or without its body or target, or never was in this
    /// world.
    #[error("{0} is stale: it broke, was removed, or belongs to another world")]
    StaleAttachment(AttachmentId),

    /// The backend lacks a feature that the call needs.
    #[error("the {backend} backend does not support {feature}")]
    #[non_exhaustive]
    Unsupported {
        /// The backend's name.
        backend: String,
        /// The missing feature.
        feature: Feature,
    },

    /// Some bodies turned NaN or infinite during a step.
    ///
    /// They are back at their state from before the step, and disabled. All other bodies took the
    /// step, and the world can go on.
    #[doc(alias = "NaN", alias = "blow_up")]
    #[error("{} turned non-finite: stopped at the last good state and disabled", list(bodies))]
    #[non_exhaustive]
    Diverged {
        /// The bodies that were stopped.
        bodies: Vec<SoftBodyId>,
    },

    /// The bytes are not from Pliant's `to_bytes`.
    #[error("not a Pliant file: it does not begin with Pliant's signature")]
    NotPliantFile,

    /// The file holds a snapshot where shared settings were asked for, or the other way round.
    #[error("the file holds {found}, not {expected}")]
    #[non_exhaustive]
    WrongFileKind {
        /// What was asked for, in words.
        expected: &'static str,
        /// What it holds, in words.
        found: &'static str,
    },

    /// The end of the file is missing.
    #[error("the file is truncated: it has {found} bytes, and needs at least {expected}")]
    #[non_exhaustive]
    TruncatedFile {
        /// Its whole length, or that of the header if it ends within that.
        expected: u64,
        /// How many bytes it has.
        found: u64,
    },

    /// The file has changed since it was written, or holds what no world can. The reason is given.
    #[error("the file is damaged: {0}")]
    DamagedFile(String),

    /// A later release of Pliant wrote the file.
    #[error("the file has format version {version}, and this Pliant reads up to {newest}")]
    #[non_exhaustive]
    NewerFile {
        /// The file's version.
        version: u32,
        /// The newest that this release reads.
        newest: u32,
    },

    /// A later release of Pliant wrote the file, and it holds something that this one lacks, as named.
    #[error("the file needs a newer Pliant: it holds {0}")]
    NewerContent(String),

    /// There is no GPU that the backend can use.
    #[error("no usable GPU adapter: {0}")]
    NoAdapter(String),

    /// The device is gone for good. [`World::copy_to`](crate::World::copy_to) goes on from the
    /// last state that was read.
    #[error("the device was lost: {0}")]
    DeviceLost(String),

    /// The device has no memory for what the call needs.
    #[error("the device is out of memory: {0}")]
    OutOfMemory(String),

    /// The call needs more than the device allows.
    #[error("past the device's limits: {0}")]
    DeviceLimit(String),

    /// The call would wait for the device, and cannot: a browser allows no waiting.
    #[error("cannot wait for the device here: {0}")]
    WouldBlock(String),

    /// Another engine's state cannot be coupled, for the reason given.
    #[error("cannot couple the engines: {0}")]
    Coupling(String),

    /// The backend failed, for the reason given.
    #[error("the backend failed: {0}")]
    Backend(String),
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn list(bodies: &[SoftBodyId]) -> String {
    match bodies {
        [] => "no body".to_owned(),
        [only] => only.to_string(),
        [first, others @ ..] => format!("{first} and {} more", others.len()),
    }
}

/// The part of the input that an [`Error`] is about, such as `edge 17`.
#[doc(alias = "error_subject")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    name: &'static str,
    index: Option<usize>,
}

impl Element {
    pub(crate) const fn named(name: &'static str) -> Self {
        Self { name, index: None }
    }

    pub(crate) const fn at(name: &'static str, index: usize) -> Self {
        Self { name, index: Some(index) }
    }

    /// What sort of thing it is, such as `edge`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its index among the things of that sort, in the order they were added.
    pub fn index(&self) -> Option<usize> {
        self.index
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "{} {index}", self.name),
            None => f.write_str(self.name),
        }
    }
}

/// Why a body's faces enclose no volume.
#[doc(alias = "mesh_defect")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SurfaceFault {
    /// There are no faces.
    #[error("the body has no faces")]
    NoFaces,
    /// The edge between these vertices is on the rim of a hole.
    #[error("the surface is open at the edge between vertices {} and {}", .0[0], .0[1])]
    Open([u32; 2]),
    /// The faces at the edge between these vertices disagree about which side is outside.
    #[error("a face at the edge between vertices {} and {} is wound inside-out", .0[0], .0[1])]
    MixedWinding([u32; 2]),
    /// The faces are wound clockwise, seen from outside.
    #[error("the surface is inside-out: wind its faces counter-clockwise, seen from outside")]
    InsideOut,
    /// The surface is closed, but has no thickness.
    #[error("the surface is flat")]
    Flat,
}
