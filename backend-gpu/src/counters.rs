//! What a backend has asked of its device.

/// Totals since a [`GpuBackend`](crate::GpuBackend) was made. They do not depend on the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GpuCounters {
    pub(crate) submits: u64,
    pub(crate) dispatches: u64,
    pub(crate) buffers_created: u64,
    pub(crate) bytes_uploaded: u64,
    pub(crate) bytes_downloaded: u64,
    pub(crate) solver: SolverWork,
}

/// The work of solving the constraints in tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SolverWork {
    pub constraints: u64,
    pub barriers: u64,
    pub idle_lanes: u64,
    pub bytes: u64,
}

impl SolverWork {
    pub fn add(&mut self, other: Self, times: u64) {
        self.constraints += other.constraints * times;
        self.barriers += other.barriers * times;
        self.idle_lanes += other.idle_lanes * times;
        self.bytes += other.bytes * times;
    }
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

    /// How often an edge, bend, volume or tetrahedron was solved. Chains, rods and tethers do not count.
    ///
    /// The `solver_` figures are of this work alone. The host works them out from the schedule.
    pub fn solver_constraints(&self) -> u64 {
        self.solver.constraints
    }

    /// The workgroup barriers between groups of [constraints](Self::solver_constraints), summed
    /// over all workgroups.
    pub fn solver_barriers(&self) -> u64 {
        self.solver.barriers
    }

    /// How often a thread had no constraint while another in its group of 32 had one.
    pub fn solver_idle_lanes(&self) -> u64 {
        self.solver.idle_lanes
    }

    /// Bytes of constraints read, and of positions moved to workgroup memory and back. That leaves out
    /// the state for damping, several iterations and tetrahedra.
    pub fn solver_bytes(&self) -> u64 {
        self.solver.bytes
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
            solver: SolverWork {
                constraints: self.solver.constraints.saturating_sub(earlier.solver.constraints),
                barriers: self.solver.barriers.saturating_sub(earlier.solver.barriers),
                idle_lanes: self.solver.idle_lanes.saturating_sub(earlier.solver.idle_lanes),
                bytes: self.solver.bytes.saturating_sub(earlier.solver.bytes),
            },
        }
    }
}
