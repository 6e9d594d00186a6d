//! Cells that the threads of a step share without locks.

/// A value with `Cell`s in it. Safe code reaches it only through an exclusive reference.
#[derive(Default)]
pub(crate) struct SyncCell<T>(T);

// SAFETY: a shared reference gives access only through `share`, whose callers rule out races.
unsafe impl<T: Send> Sync for SyncCell<T> {}

impl<T> SyncCell<T> {
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.0
    }

    /// # Safety
    /// No cell in it may be written by one thread while another reads or writes it.
    pub unsafe fn share(&self) -> &T {
        &self.0
    }
}
