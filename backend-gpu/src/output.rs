//! A place in the user's buffer that follows a body's vertices.

use std::ops::Range;

/// The part of a buffer that one dispatch binds. Outputs that share it share the dispatch.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Window {
    pub buffer: wgpu::Buffer,
    /// In bytes.
    pub start: u64,
    pub size: u64,
}

/// Offsets are in words from the start of the window.
pub(crate) struct Output {
    pub window: Window,
    pub stride: u32,
    pub first_position: u32,
    /// The first normal's offset, and the address of the body's or the mesh's surface.
    pub first_normal: Option<(u32, u32)>,
    /// In the pool of surfaces: the slot of each of the user's vertices, and then any embedded mesh.
    pub slots: Range<u32>,
    pub vertex_count: u32,
    /// Where that mesh's tetrahedron corners are.
    pub mesh: Option<u32>,
}
