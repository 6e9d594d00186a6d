//! Cooked files open as they were written, and no other bytes do harm.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::cook::stored::VERSION;
use crate::{CookSettings, CookedSolid, Model, TetMesh};
use pliant_core::internal::frame::{HEADER, Kind, seal};

const CORNERS: [[f32; 3]; 4] = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
/// `corner` at resolution 3, as the first release wrote it.
const VERSION_1: &[u8] = include_bytes!("../../../tests/data/corner_v1.pliant");

fn corner(settings: &CookSettings) -> CookedSolid {
    let model = Model::from(TetMesh::new(&CORNERS, &[[0, 1, 2, 3]]).unwrap());
    CookedSolid::cook(&model, settings).unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    CookedSolid::from_bytes(bytes).unwrap_err().to_string()
}

#[test]
fn a_file_of_version_1_opens() {
    let solid = CookedSolid::from_bytes(VERSION_1).unwrap();
    assert_eq!(solid.render_mesh().positions(), CORNERS);
    assert_eq!(solid.simulation_mesh().resolution(), Some(3));
    approx::assert_abs_diff_eq!(solid.simulation_mesh().volume(), 1.0, epsilon = 1e-6);
    approx::assert_abs_diff_eq!(solid.collision_mesh().volume(), 1.0, epsilon = 1e-12);
    assert!(solid.report().to_string().ends_with("resolution 3"));
}

#[test]
fn saving_replaces_a_file_whole_or_leaves_nothing() {
    let folder = std::env::temp_dir().join(format!("pliant-cooked-{}", std::process::id()));
    fs::create_dir_all(folder.join("taken")).unwrap();
    let path = folder.join("größe.pliant");
    for settings in [CookSettings::default(), CookSettings::default().with_own_tets(true)] {
        let solid = corner(&settings);
        solid.save(&path).unwrap();
        assert_eq!(CookedSolid::load(&path).unwrap(), solid);
        for bad in ["taken", "missing/file", &"long".repeat(100)] {
            assert!(solid.save(folder.join(bad)).unwrap_err().to_string().contains(bad));
        }
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    fs::write(&path, "v 0 0 0").unwrap();
    let error = CookedSolid::load(&path).unwrap_err().to_string();
    assert!(error.contains("größe.pliant: this is not a cooked solid"), "{error}");
    fs::remove_dir_all(folder).unwrap();
}

#[test]
fn newer_shorter_longer_and_changed_files_are_told_apart() {
    let mut newer = VERSION_1.to_vec();
    seal(Kind::SOLID, VERSION + 1, &mut newer).unwrap();
    assert!(refusal(&newer).contains("use a newer Pliant"));
    assert!(refusal(&[VERSION_1, &[0]].concat()).contains("damaged"));
    for at in 0..VERSION_1.len() {
        assert!(refusal(&VERSION_1[..at]).contains("truncated"));
        let mut changed = VERSION_1.to_vec();
        changed[at] ^= 1 << (at % 8);
        assert!(refusal(&changed).contains(if at < 8 { "signature" } else { "checksum" }));
    }
}

#[test]
fn bad_contents_under_a_right_checksum_are_named() {
    type Change = fn(&mut CookedSolid);
    let changes: [(Change, &str); 11] = [
        (|s| s.render.triangles[1][0] = 4, "render triangle 1: vertex 4 is out of range"),
        (|s| s.collision.points[2].y = f64::NAN, "collision vertex 2: position"),
        (|s| s.simulation.mesh.tets[3].swap(0, 1), "tetrahedron 3 is flat or inverted"),
        (|s| s.simulation.mesh.points.push(glam::DVec3::ONE), "belongs to no tetrahedron"),
        (|s| s.simulation.fills[4] = 0.0, "tetrahedron 4: fill 0"),
        (|s| s.simulation.fills[4] = f32::NAN, "tetrahedron 4: fill NaN"),
        (|s| s.simulation.resolution = Some(513), "resolution 513"),
        (|s| s.render_embeddings[1].vertices[0] = 1 << 20, "render vertex 1: it follows"),
        (|s| s.collision_embeddings[0].weights[2] += 0.1, "collision vertex 0: its weights"),
        (|s| s.render.points[3].x += 0.1, "render vertex 3: its weights"),
        (|s| s.report.text.push('\x1b'), "not plain text"),
    ];
    for (change, cause) in changes {
        let mut solid = CookedSolid::from_bytes(VERSION_1).unwrap();
        change(&mut solid);
        let error = refusal(&solid.to_bytes().unwrap());
        assert!(error.contains(cause), "{error}");
    }
    let mut huge = VERSION_1.to_vec();
    huge[HEADER..][..4].fill(0xff);
    seal(Kind::SOLID, 1, &mut huge).unwrap();
    assert!(refusal(&huge).contains("4294967295 render vertices do not fit"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn what_opens_after_a_mutation_is_usable(
        words in vec((any::<Index>(), prop_oneof![
            any::<u32>(),
            0..40_u32,
            proptest::num::f32::ANY.prop_map(f32::to_bits),
        ]), 1..3),
        cut in proptest::option::weighted(0.1, any::<Index>()),
    ) {
        let mut file = VERSION_1.to_vec();
        let payload = file.len() - HEADER;
        for (at, word) in words {
            file[HEADER + 4 * at.index(payload / 4)..][..4].copy_from_slice(&word.to_le_bytes());
        }
        file.truncate(HEADER + cut.map_or(payload, |cut| cut.index(payload)));
        seal(Kind::SOLID, 1, &mut file).unwrap();
        match CookedSolid::from_bytes(&file) {
            Ok(solid) => {
                prop_assert!(solid.simulation.volume() > 0.0 && solid.collision.volume().is_finite());
                for embedding in solid.collision_embeddings.iter().chain(&solid.render_embeddings) {
                    prop_assert!(embedding.position(&solid.simulation.mesh.points).is_finite());
                }
                prop_assert_eq!(solid.to_bytes().unwrap(), file);
            }
            Err(error) => prop_assert!(error.to_string().starts_with("the file is damaged")),
        }
    }

    #[test]
    fn noise_is_refused(mut file in vec(prop_oneof![Just(0), 0..3_u8, any::<u8>()], HEADER..200)) {
        prop_assert!(refusal(&file).contains("signature"));
        seal(Kind::SOLID, 1, &mut file).unwrap();
        prop_assert!(refusal(&file).contains("damaged"));
    }
}
