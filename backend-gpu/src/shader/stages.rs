//! Writes the WGSL that calls stages in the order of the core's list.

use pliant_core::internal::{Stage, Stages};

/// The function in `vertex.wgsl` for a local stage. One that has none needs a dispatch of its own.
const fn vertex_function(stage: Stage) -> Option<&'static str> {
    match stage {
        Stage::Forces => Some("apply_force"),
        Stage::Integrate => Some("integrate"),
        Stage::Skin => Some("hold_to_skin"),
        Stage::Tethers => Some("pull_tethers"),
        Stage::Velocities => Some("update_velocity"),
        _ => None,
    }
}

/// The function in `whole.wgsl` for a stage. Local stages run in the pass of one that has such a function.
const fn whole_function(stage: Stage) -> Option<&'static str> {
    match stage {
        Stage::Pressure => Some("whole_pressure"),
        Stage::Integrate => Some("whole_begin"),
        Stage::Constraints => Some("whole_constraints"),
        Stage::CounterRotation => Some("whole_counter_rotation"),
        Stage::Velocities => Some("whole_end"),
        _ => None,
    }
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
pub(super) fn vertex_source() -> String {
    let pass = |name: &str, stages: Stages| {
        let call = |function| format!("    vertex = {function}(body, slot, substep, vertex);\n");
        let calls: String = stages.iter().filter_map(vertex_function).map(call).collect();
        format!(
            "fn {name}(body: Body, slot: u32, substep: u32, before: Vertex) -> Vertex {{
    var vertex = before;\n{calls}    return vertex;\n}}\n"
        )
    };
    pass("begin_substep", Stages::ALL.before(Stage::Constraints))
        + &pass("end_substep", Stages::ALL.after(Stage::Constraints))
}

/// Writes `whole_substep`, which calls the stages of the fused kernel.
pub(super) fn whole_source() -> String {
    let call = |function| format!("    {function}(body, tile, lane, substep);\n");
    let calls: String = Stages::ALL.iter().filter_map(whole_function).map(call).collect();
    format!("fn whole_substep(body: Body, tile: Tile, lane: u32, substep: u32) {{\n{calls}}}\n")
}
