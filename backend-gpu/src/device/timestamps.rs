//! The timestamp query set that sibling backends share.
//!
//! Metal allows a device 32 sets, and wgpu loses the device at the next. Sharing is safe because a step writes
//! its two timestamps and copies them out in one submission, and a queue runs those in order.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pliant_core::Error;

use super::Device;

/// The most sets on the user's devices together. wgpu cannot tell whether two of those are the same one,
/// so backends that were made apart cannot share, and any further ones go untimed.
const MAX_USERS_SETS: usize = 8;

static USERS_SETS: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Queries {
    set: wgpu::QuerySet,
    _permit: Option<Permit>,
}

/// Counts as one of `USERS_SETS` until it is dropped.
struct Permit;

impl Permit {
    fn take() -> Option<Self> {
        let permit = Self;
        (USERS_SETS.fetch_add(1, Ordering::Relaxed) < MAX_USERS_SETS).then_some(permit)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        USERS_SETS.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Device {
    /// The set for the start and the end of a step. `None` if steps go untimed.
    pub fn timestamp_queries(&mut self) -> Result<Option<wgpu::QuerySet>, Error> {
        if !self.raw.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let shared = Arc::clone(&self.queries);
        let mut queries = shared.lock();
        if queries.is_none() {
            let permit = self.is_users.then(Permit::take).flatten();
            if self.is_users && permit.is_none() {
                return Ok(None);
            }
            let set = self.guarded("make timestamps", |device| {
                let ty = wgpu::QueryType::Timestamp;
                device.raw.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count: 2 })
            })?;
            *queries = Some(Queries { set, _permit: permit });
        }
        Ok(queries.as_ref().map(|queries| queries.set.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn permits_run_out_and_come_back() {
        let mut permits = Vec::from_iter((0..40).filter_map(|_| Permit::take()));
        assert_eq!(permits.len(), MAX_USERS_SETS);
        permits.pop();
        assert!(Permit::take().is_some());
    }
}
