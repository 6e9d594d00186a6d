//! What each stage of the core's list is on the GPU, and the WGSL that calls them in its order.

mod air;
mod embedding;
mod launch;
mod skin;
mod solver;

pub(crate) use launch::Launch;

use std::ops::Range;

use pliant_core::internal::{Stage, Stages};
use pliant_core::{SoftBodySharedSettings, with_stage};

/// The GPU's implementation of a stage. One with no function here has its dispatches in `plan/stages.rs`.
pub(crate) trait GpuStage {
    /// Its WGSL, unless that is among the files of `shader`.
    const SOURCE: &str = "";
    /// A local stage's `fn(body, slot, substep, vertex) -> Vertex`, which joins a pass over the vertices.
    const VERTEX_FUNCTION: Option<&str> = None;
    /// Its `fn(body, tile, lane, substep)` in `whole.wgsl`. Without one, the body takes the general path.
    const WHOLE_FUNCTION: Option<&str> = None;
    /// The functions that the general path dispatches in turn.
    const KERNELS: &[&str] = &[];
    /// How its work is handed out.
    const LAUNCH: Option<Launch> = None;

    /// The slots that a launch of runs covers.
    fn slots(_: &SoftBodySharedSettings, vertex_count: u32) -> Range<u32> {
        0..vertex_count
    }
}

fn vertex_function(stage: Stage) -> Option<&'static str> {
    with_stage!(stage, S => S::VERTEX_FUNCTION)
}

fn whole_function(stage: Stage) -> Option<&'static str> {
    with_stage!(stage, S => S::WHOLE_FUNCTION)
}

/// The WGSL of the stages that join a pass over the vertices, or of the others.
pub(crate) fn source(is_fused: bool) -> String {
    let stages = Stages::ALL.iter().filter(|&stage| vertex_function(stage).is_some() == is_fused);
    stages.map(|stage| with_stage!(stage, S => S::SOURCE)).collect()
}

/// What a pass over the vertices can run. Tethers find their anchors without a copy.
pub(crate) fn fusible() -> Stages {
    having(vertex_function).with(Stage::CopyAnchors, true)
}

/// What the kernel that takes a body through its whole step can run.
pub(crate) fn whole() -> Stages {
    fusible() | having(whole_function)
}

fn having(function: fn(Stage) -> Option<&'static str>) -> Stages {
    let add = |all: Stages, stage| all.with(stage, function(stage).is_some());
    Stages::ALL.iter().fold(Stages::default(), add)
}

/// Writes `begin_substep` and `end_substep`: the local stages before the constraints, and after them.
pub(crate) fn vertex_source() -> String {
    let pass = |name: &str, stages: Stages| {
        let call = |stage| {
            let (function, bit) = (vertex_function(stage)?, Stages::of(&[stage]).bits());
            let call = format!("vertex = {function}(body, slot, substep, vertex);");
            Some(format!("    if (body.stages & {bit}u) != 0u {{ {call} }}\n"))
        };
        let calls: String = stages.iter().filter_map(call).collect();
        format!(
            "fn {name}(body: Body, slot: u32, substep: u32, before: Vertex) -> Vertex {{
    var vertex = before;\n{calls}    return vertex;\n}}\n"
        )
    };
    pass("begin_substep", Stages::ALL.before(Stage::Constraints))
        + &pass("end_substep", Stages::ALL.after(Stage::Constraints))
}

/// Writes `whole_substep`, which calls the stages of the fused kernel.
pub(crate) fn whole_source() -> String {
    let call = |function| format!("    {function}(body, tile, lane, substep);\n");
    let calls: String = Stages::ALL.iter().filter_map(whole_function).map(call).collect();
    format!("fn whole_substep(body: Body, tile: Tile, lane: u32, substep: u32) {{\n{calls}}}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The general path has two passes over the vertices. Any other stage within one would run out of turn.
    #[test]
    fn fused_stages_follow_each_other() {
        let run = |first, last| Stages::ALL - Stages::ALL.before(first) - Stages::ALL.after(last);
        let passes = (Stages::ALL.before(Stage::Constraints) & Stages::ALL.after(Stage::Air))
            | run(Stage::Tethers, Stage::Velocities);
        assert_eq!(having(vertex_function), passes.without(Stage::OpenLoadCells));
    }
}
