//! How a dispatch hands out its work.

/// It decides which arguments a kernel's function takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Launch {
    /// A workgroup for each job: `(job_index, lane)`.
    Job,
    /// A workgroup for each tile: `(job, body, tile, lane)`.
    Tile,
    /// A thread for each vertex of a first-phase tile: `(body, slot)`.
    Vertex,
    /// A thread for each of `item_count` items: `(index)`.
    Item,
    /// A small workgroup for each entry of `lists`: `(job, lane)`.
    Entry,
    /// A thread for each index of a run, whose entry is its owner, start, substeps and end: `(owner, index)`.
    Run,
}
