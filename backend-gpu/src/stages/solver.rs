//! The stages whose WGSL is in `shader`, or in a folder of its own.

use pliant_core::internal::stage;

use super::{GpuStage, Launch};

impl GpuStage for stage::Pressure {
    const WHOLE_FUNCTION: Option<&str> = Some("whole_pressure");
    const KERNELS: &[&str] = &["measure_tiles"];
    const LAUNCH: Option<Launch> = Some(Launch::Tile);
}

impl GpuStage for stage::Forces {
    const VERTEX_FUNCTION: Option<&str> = Some("apply_force");
}

impl GpuStage for stage::Integrate {
    const VERTEX_FUNCTION: Option<&str> = Some("integrate");
    const WHOLE_FUNCTION: Option<&str> = Some("whole_begin");
}

impl GpuStage for stage::Constraints {
    const WHOLE_FUNCTION: Option<&str> = Some("whole_constraints");
}

impl GpuStage for stage::CounterRotation {
    const WHOLE_FUNCTION: Option<&str> = Some("whole_counter_rotation");
    const KERNELS: &[&str] = &["measure_torque", "remove_torque"];
    const LAUNCH: Option<Launch> = Some(Launch::Tile);
}

impl GpuStage for stage::Tethers {
    const VERTEX_FUNCTION: Option<&str> = Some("pull_tethers");
}

impl GpuStage for stage::Velocities {
    const VERTEX_FUNCTION: Option<&str> = Some("update_velocity");
    const WHOLE_FUNCTION: Option<&str> = Some("whole_end");
    const KERNELS: &[&str] = &["end_tiles"];
    const LAUNCH: Option<Launch> = Some(Launch::Tile);
}

impl GpuStage for stage::StaticContacts {
    const LAUNCH: Option<Launch> = Some(Launch::Run);
}

impl GpuStage for stage::Contacts {
    const LAUNCH: Option<Launch> = Some(Launch::Run);
}

// These are a part of `begin_tile`, `pull_tethers` and `end_tiles`.
impl GpuStage for stage::OpenLoadCells {}
impl GpuStage for stage::CopyAnchors {}
impl GpuStage for stage::RecordPositions {}

// These have their own lists of jobs.
impl GpuStage for stage::MoveColliders {}
impl GpuStage for stage::Rods {}
impl GpuStage for stage::Chains {}
impl GpuStage for stage::Attachments {}
impl GpuStage for stage::SoftContacts {}
