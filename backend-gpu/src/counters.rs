//! What a backend has asked of its device.

/// Totals since a [`GpuBackend`](crate::GpuBackend) was made. They do not depend on the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GpuCounters {
    pub(crate) submits: u64,
    pub(crate) dispatches: u64,
    pub(crate) buffers_created: u64,
    pub(crate) bytes_uploaded: u64,
    pub(crate) bytes_downloaded: u64,
}

impl GpuCounters {
    /// Submissions to the queue.
    pub fn submits(&self) -> u64 {
        self.submits
    }

    /// Compute dispatches.
    pub fn dispatches(&self) -> u64 {
        self.dispatches
    }

    /// Buffers of any kind that were created.
    pub fn buffers_created(&self) -> u64 {
        self.buffers_created
    }

    /// Bytes sent to the device.
    pub fn bytes_uploaded(&self) -> u64 {
        self.bytes_uploaded
    }

    /// Bytes fetched from the device.
    pub fn bytes_downloaded(&self) -> u64 {
        self.bytes_downloaded
    }

    /// What has been added since `earlier` was read.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            submits: self.submits.saturating_sub(earlier.submits),
            dispatches: self.dispatches.saturating_sub(earlier.dispatches),
            buffers_created: self.buffers_created.saturating_sub(earlier.buffers_created),
            bytes_uploaded: self.bytes_uploaded.saturating_sub(earlier.bytes_uploaded),
            bytes_downloaded: self.bytes_downloaded.saturating_sub(earlier.bytes_downloaded),
        }
    }
}
