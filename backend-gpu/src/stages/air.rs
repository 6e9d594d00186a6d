//! Drag, lift, and the forces of a moving frame.

use pliant_core::internal::stage;

use super::{GpuStage, Launch};

impl GpuStage for stage::Air {
    const SOURCE: &str = include_str!("air.wgsl");
    const KERNELS: &[&str] = &["apply_air"];
    const LAUNCH: Option<Launch> = Some(Launch::Vertex);
}
