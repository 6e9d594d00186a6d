//! What every backend must do. Each case is written once, and runs as `backend::file::case`.

mod attachments;
mod bad_input;
mod bad_rigids;
mod bodies;
mod both;
mod bulk;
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
mod deforming;
mod depenetration;
mod drapes;
mod drawing;
mod edits;
mod events;
mod forces;
mod gaps;
mod gpu;
mod grippers;
mod grips;
mod held_pins;
mod hexahedra;
mod holding;
mod interleaving;
mod interpolation;
mod jolt;
mod meshes;
mod models;
mod moving;
mod outfits;
mod overlap;
mod ponchos;
mod profile;
mod pulleys;
mod queries;
mod rapier;
mod rapier_contacts;
mod rapier_joints;
mod rapier_mirrors;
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
mod soft_loads;
mod solids;
mod solver;
mod solver_settings;
mod spin;
mod stiffness;
mod substeps;
mod tangles;
mod throws;
mod triangle_bends;
mod wind;

use libtest_mimic::{Arguments, Trial};
use pliant_samples::benchmarks::mesh_folder;

use rig::{Case, Mark, Rig};

const FILES: &[(&str, &[Case])] = &[
    ("attachments", attachments::CASES),
    ("bad_input", bad_input::CASES),
    ("bad_rigids", bad_rigids::CASES),
    ("bodies", bodies::CASES),
    ("bulk", bulk::CASES),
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
    ("grippers", grippers::CASES),
    ("grips", grips::CASES),
    ("deforming", deforming::CASES),
    ("depenetration", depenetration::CASES),
    ("drapes", drapes::CASES),
    ("drawing", drawing::CASES),
    ("held_pins", held_pins::CASES),
    ("hexahedra", hexahedra::CASES),
    ("holding", holding::CASES),
    ("interleaving", interleaving::CASES),
    ("interpolation", interpolation::CASES),
    ("jolt", jolt::CASES),
    ("meshes", meshes::CASES),
    ("models", models::CASES),
    ("moving", moving::CASES),
    ("overlap", overlap::CASES),
    ("ponchos", ponchos::CASES),
    ("profile", profile::CASES),
    ("pulleys", pulleys::CASES),
    ("queries", queries::CASES),
    ("rapier", rapier::CASES),
    ("rapier_contacts", rapier_contacts::CASES),
    ("rapier_joints", rapier_joints::CASES),
    ("rapier_mirrors", rapier_mirrors::CASES),
    ("reshaping", reshaping::CASES),
    ("rod_motion", rod_motion::CASES),
    ("rod_theory", rod_theory::CASES),
    ("resting_loads", resting_loads::CASES),
    ("rods", rods::CASES),
    ("rollback", rollback::CASES),
    ("self_collision", self_collision::CASES),
    ("tangles", tangles::CASES),
    ("outfits", outfits::CASES),
    ("shape_queries", shape_queries::CASES),
    ("sleep", sleep::CASES),
    ("sleep_midair", sleep_midair::CASES),
    ("soft_collision", soft_collision::CASES),
    ("soft_loads", soft_loads::CASES),
    ("solids", solids::CASES),
    ("solver", solver::CASES),
    ("solver_settings", solver_settings::CASES),
    ("spin", spin::CASES),
    ("stiffness", stiffness::CASES),
    ("substeps", substeps::CASES),
    ("throws", throws::CASES),
    ("triangle_bends", triangle_bends::CASES),
    ("wind", wind::CASES),
];

fn main() -> std::process::ExitCode {
    let is_software = pliant::GpuBackend::new().is_ok_and(|gpu| gpu.adapter().is_software());
    let mut trials = Vec::new();
    for (backend, rig, is_present) in
        [("cpu", Rig::CPU, true), ("gpu", Rig::GPU, gpu::is_expected())]
    {
        for &(file, cases) in FILES {
            let lacks_meshes =
                matches!(file, "cape" | "meshes" | "models" | "ponchos") && mesh_folder().is_none();
            for &(name, case, mark) in cases {
                // Filters select ignored cases by their kind, so one that cannot run has none.
                let (kind, is_ignored) = match mark {
                    _ if lacks_meshes || !is_present => ("", true),
                    Mark::Slow if backend == "gpu" => ("slow", is_software),
                    Mark::FallsShort => ("falls short", true),
                    Mark::Usual | Mark::Slow => ("", false),
                };
                let trial =
                    Trial::test(format!("{backend}::{file}::{name}"), move || Ok(case(rig)?));
                trials.push(trial.with_kind(kind).with_ignored_flag(is_ignored));
            }
        }
    }
    trials.extend(gpu::trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
