//! The limits round skinned targets.

use pliant_core::internal::stage;

use super::GpuStage;

impl GpuStage for stage::Skin {
    const SOURCE: &str = include_str!("skin.wgsl");
    const VERTEX_FUNCTION: Option<&str> = Some("hold_to_skin");
}
