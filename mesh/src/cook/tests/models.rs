//! The real models in the folder that `PLIANT_TEST_MESHES` names, against its manifest.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use serde_json::Value;

use super::assert_sound;
use crate::spatial::Bounds;
use crate::voxel::tests::{centre_of_mass, parts};
use crate::{CookSettings, CookedSolid, Model, TetMesh};

/// Its parts overlap, and the manifest's volume counts the overlaps twice.
const OVERLAPPING: &str = "rabbit.obj";

fn folder() -> Option<PathBuf> {
    let folder = std::env::var_os("PLIANT_TEST_MESHES").map(PathBuf::from);
    if folder.is_none() {
        println!("skipped: PLIANT_TEST_MESHES is not set");
    }
    folder
}

#[test]
fn every_solid_model_cooks_with_the_right_mass() {
    let Some(folder) = folder() else { return };
    let manifest = std::fs::read(folder.join("manifest.json")).unwrap();
    let manifest: Value = serde_json::from_slice(&manifest).unwrap();
    let mut cooked = 0;
    for entry in manifest.as_array().unwrap() {
        let (file, facts) = (entry["file"].as_str().unwrap(), &entry["facts"]);
        if matches!(entry["kind"].as_str().unwrap(), "cloth" | "level") {
            continue;
        }
        println!("{file}");
        let model = Model::load(folder.join(file)).unwrap();
        let mut settings = vec![CookSettings::default()];
        settings.extend(model.tets().map(|_| CookSettings::default().with_own_tets(true)));
        for settings in settings {
            let solid = CookedSolid::cook(&model, &settings).unwrap();
            println!("{}", solid.report);
            assert_sound(&solid, &model);
            let tets = solid.simulation.mesh.tets.len();
            assert!(settings.uses_own_tets() || (2_000..=6_000).contains(&tets));
            let volume = facts["tet_volume_sum"].as_f64().or(facts["enclosed_volume"].as_f64());
            if let Some(volume) = volume.filter(|_| file != OVERLAPPING) {
                let ratio = solid.simulation.volume() / volume.abs();
                approx::assert_abs_diff_eq!(ratio, 1.0, epsilon = 0.05);
            }
        }
        cooked += 1;
    }
    assert!(cooked > 0);
}

/// The arm, if any, of each collision vertex. Arms are the parts that are left when all that
/// is within `radius` of the centre of mass is cut away.
fn arms(collision: &TetMesh, radius: f64) -> Vec<Option<u32>> {
    let centre = centre_of_mass(collision, |_| 1.0);
    let is_far = |&vertex: &u32| collision.points[vertex as usize].distance(centre) > radius;
    let mut arms: Vec<_> =
        (0..collision.points.len() as u32).map(|vertex| Some(vertex).filter(is_far)).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for tet in &collision.tets {
            let lowest = tet.iter().filter_map(|&vertex| arms[vertex as usize]).min();
            for &vertex in tet.iter().filter(|vertex| is_far(vertex)) {
                changed |= std::mem::replace(&mut arms[vertex as usize], lowest) != lowest;
            }
        }
    }
    arms
}

#[test]
fn the_arms_of_the_octopus_share_no_vertex_away_from_its_body() {
    let Some(folder) = folder() else { return };
    for file in ["octopus_5KFaces.ply", "octopus_2KFaces.1.node"] {
        let model = Model::load(folder.join(file)).unwrap();
        // The curled arms end too near the body to count among large cells.
        for (resolution, min_arms) in [(None, 8), (Some(16), 4), (Some(8), 4)] {
            let settings = CookSettings::default().with_resolution(resolution);
            let solid = CookedSolid::cook(&model, &settings).unwrap();
            assert_eq!(parts(&solid.simulation.mesh), 1);
            let collision = &solid.collision;
            let size = Bounds::of(collision.points.iter().copied()).size();
            let cell = size / f64::from(solid.simulation.resolution.unwrap());
            let (body, centre) = (0.2 * size, centre_of_mass(collision, |_| 1.0));
            let arms = arms(collision, body);

            // A cell that holds a fork holds both of its branches.
            let mut arm_of_vertex = HashMap::new();
            for (vertex, point) in collision.points.iter().enumerate() {
                if point.distance(centre) > body + cell {
                    for corner in solid.collision_embeddings[vertex].vertices {
                        let first = *arm_of_vertex.entry(corner).or_insert(arms[vertex]);
                        assert_eq!(first, arms[vertex], "{file}, {resolution:?}: at {point}");
                    }
                }
            }
            let count = arm_of_vertex.into_values().collect::<HashSet<_>>().len();
            println!("{file}, {resolution:?}: {count} arms");
            assert!(count >= min_arms, "{count}");
        }
    }
}
