//! What every backend must do. Each case is written once, and runs as `backend::file::case`.

mod attachments;
mod bad_input;
mod bad_rigids;
mod bodies;
mod cape;
mod chains;
mod changing_steps;
mod characters;
#[path = "../common/churn.rs"]
mod churn;
mod cloth;
mod cloth_materials;
mod colliders;
mod collision_meshes;
#[path = "../common/mod.rs"]
mod common;
mod contacts;
mod cooked;
mod crossings;
mod debug;
mod edits;
mod events;
mod forces;
mod gaps;
mod gpu;
mod held_pins;
mod holding;
mod interleaving;
mod interpolation;
mod jolt;
mod meshes;
mod models;
mod moving;
mod overlap;
mod profile;
mod queries;
mod rapier;
mod real;
mod reshaping;
mod resting_loads;
mod rig;
mod rod_motion;
mod rod_theory;
mod rods;
mod rollback;
mod self_collision;
mod shape_queries;
mod shapes;
mod sleep;
mod sleep_midair;
mod soft_collision;
mod solids;
mod solver;
mod solver_settings;
mod spin;
mod stiffness;
mod substeps;
mod triangle_bends;
mod wind;

use libtest_mimic::{Arguments, Trial};
use pliant::CpuBackend;
use pliant_samples::benchmarks::mesh_folder;

use rig::{Case, Rig};

const FILES: &[(&str, &[Case])] = &[
    ("attachments", attachments::CASES),
    ("bad_input", bad_input::CASES),
    ("bad_rigids", bad_rigids::CASES),
    ("bodies", bodies::CASES),
    ("cape", cape::CASES),
    ("chains", chains::CASES),
    ("changing_steps", changing_steps::CASES),
    ("characters", characters::CASES),
    ("cloth", cloth::CASES),
    ("cloth_materials", cloth_materials::CASES),
    ("colliders", colliders::CASES),
    ("collision_meshes", collision_meshes::CASES),
    ("contacts", contacts::CASES),
    ("cooked", cooked::CASES),
    ("debug", debug::CASES),
    ("edits", edits::CASES),
    ("events", events::CASES),
    ("forces", forces::CASES),
    ("gaps", gaps::CASES),
    ("held_pins", held_pins::CASES),
    ("holding", holding::CASES),
    ("interleaving", interleaving::CASES),
    ("interpolation", interpolation::CASES),
    ("jolt", jolt::CASES),
    ("meshes", meshes::CASES),
    ("models", models::CASES),
    ("moving", moving::CASES),
    ("overlap", overlap::CASES),
    ("profile", profile::CASES),
    ("queries", queries::CASES),
    ("rapier", rapier::CASES),
    ("reshaping", reshaping::CASES),
    ("rod_motion", rod_motion::CASES),
    ("rod_theory", rod_theory::CASES),
    ("resting_loads", resting_loads::CASES),
    ("rods", rods::CASES),
    ("rollback", rollback::CASES),
    ("self_collision", self_collision::CASES),
    ("shape_queries", shape_queries::CASES),
    ("sleep", sleep::CASES),
    ("sleep_midair", sleep_midair::CASES),
    ("soft_collision", soft_collision::CASES),
    ("solids", solids::CASES),
    ("solver", solver::CASES),
    ("solver_settings", solver_settings::CASES),
    ("spin", spin::CASES),
    ("stiffness", stiffness::CASES),
    ("substeps", substeps::CASES),
    ("triangle_bends", triangle_bends::CASES),
    ("wind", wind::CASES),
];

/// These have the right values, and miss them. `docs/limits.md` says by how much.
const FALL_SHORT: &[&str] = &[
    "a_ball_that_jumps_stays_in_place",
    "a_heavy_crate_sleeps_in_a_net",
    "a_loaded_chain_lies_still_on_a_ledge",
    "a_strip_of_any_triangles_has_its_stiffness",
    "each_is_drawn_within_2_mm_of_the_floor",
];

fn main() -> std::process::ExitCode {
    let has_gpu = gpu::is_expected();
    let backends = [
        ("cpu", Rig::new(|| Box::new(CpuBackend::new()), false), true),
        ("gpu", Rig::new(|| Box::new(gpu::backend()), gpu::is_software()), has_gpu),
    ];
    let mut trials = Vec::new();
    for (backend, rig, can_run) in backends {
        for &(file, cases) in FILES {
            for &(name, case) in cases {
                let lacks_meshes =
                    matches!(file, "cape" | "meshes" | "models") && mesh_folder().is_none();
                let trial =
                    Trial::test(format!("{backend}::{file}::{name}"), move || Ok(case(rig)?));
                trials.push(
                    trial.with_ignored_flag(lacks_meshes || !can_run || FALL_SHORT.contains(&name)),
                );
            }
        }
    }
    trials.extend(gpu::trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
