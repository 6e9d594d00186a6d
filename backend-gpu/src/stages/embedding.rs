//! The two stages of collision vertices.

use std::ops::Range;

use pliant_core::SoftBodySharedSettings;
use pliant_core::internal::{embedding, stage};

use super::{GpuStage, Launch};

impl GpuStage for stage::PlaceEmbedded {
    const SOURCE: &str = include_str!("embedding.wgsl");
    const KERNELS: &[&str] = &["place_embedded"];
    const LAUNCH: Option<Launch> = Some(Launch::Run);

    fn slots(shared: &SoftBodySharedSettings, vertex_count: u32) -> Range<u32> {
        embedding(shared).map_or(0..0, |embedding| embedding.first_slot..vertex_count)
    }
}

impl GpuStage for stage::PushTetrahedra {
    const KERNELS: &[&str] = &["push_tetrahedra"];
    const LAUNCH: Option<Launch> = Some(Launch::Run);

    fn slots(shared: &SoftBodySharedSettings, _: u32) -> Range<u32> {
        0..embedding(shared).map_or(0, |embedding| embedding.hidden)
    }
}
