//! Every format holds the same motion.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::folder::{Folder, assert_near, figure};
use crate::motion::{COLUMN, GRAVITY};
use crate::shapes::{block, ramp};

const CLOTH: &str = "simulate a.obj --as cloth";

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect()
}

#[test]
fn a_series_has_each_frame_at_its_time() {
    let folder = Folder::with("a.obj", &ramp());
    folder.run(&format!("{CLOTH} --frames 15 --out drop.vtu"));
    let index = String::from_utf8(folder.read("drop.pvd")).unwrap();
    assert_eq!(index.matches("<DataSet").count(), 16);
    for (frame, time) in [(0, 0.0), (6, 0.1), (15, 0.25)] {
        let name = format!("drop_{frame:04}.vtu");
        let entry = index.lines().find(|line| line.contains(&name)).unwrap();
        assert_near(entry.split('"').nth(1).unwrap().parse::<f64>().unwrap(), time, 1e-6);
        folder.run(&format!("{CLOTH} --frames {frame} --out out.obj"));
        let [found, expected] = [&name, "out.obj"].map(|name| folder.model(name));
        assert_eq!(found.surface().positions(), expected.surface().positions());
        assert_eq!(found.surface().triangles(), expected.surface().triangles());
    }
}

#[test]
fn a_shorter_series_removes_the_earlier_ones_frames_and_no_other_file() {
    let folder = Folder::with("a.obj", &ramp());
    folder.run(&format!("{CLOTH} --frames 3 --out d&d.pvd"));
    folder.write("d&d_0004.vtu", "not of the series");
    folder.run(&format!("{CLOTH} --frames 1 --out d&d.pvd"));
    let expected = ["a.obj", "d&d.pvd", "d&d_0000.vtu", "d&d_0001.vtu", "d&d_0004.vtu"];
    assert_eq!(Vec::from_iter(folder.files().keys()), expected);
}

#[test]
fn an_animation_runs_from_the_starting_pose_to_the_final_one() {
    let folder = Folder::with("a.obj", &ramp());
    folder.run(&format!("{CLOTH} --frames 0 --out start.obj"));
    for name in ["end.obj", "drop.gltf", "drop.GLB"] {
        folder.run(&format!("{CLOTH} --frames 15 --out {name}"));
    }
    let positions = |name| folder.model(name).surface().positions().into_flattened();
    let start = positions("start.obj");
    assert_eq!(positions("drop.gltf"), start);
    assert_eq!(positions("drop.GLB"), start);

    let file: Value = serde_json::from_slice(&folder.read("drop.gltf")).unwrap();
    let (_, data) = file["buffers"][0]["uri"].as_str().unwrap().split_once(',').unwrap();
    let buffer = STANDARD.decode(data).unwrap();
    assert!(folder.read("drop.GLB").ends_with(&buffer));
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let values = |accessor: &Value| {
        let view = &file["bufferViews"][number(&file["accessors"][number(accessor)]["bufferView"])];
        floats(&buffer[number(&view["byteOffset"])..][..number(&view["byteLength"])])
    };
    assert_near(values(&file["animations"][0]["samplers"][0]["input"])[15], 0.25, 1e-6);
    let moves = values(&file["meshes"][0]["primitives"][0]["targets"][14]["POSITION"]);
    assert_eq!(moves.len(), start.len());
    for ((from, by), to) in start.iter().zip(moves).zip(positions("end.obj")) {
        assert_near(from + by, to.into(), 1e-6);
    }
}

/// Each level of a column bears the weight above it, so the mean stress is `density g h / 2`.
#[test]
fn the_stress_in_a_column_bears_its_weight() {
    let folder = Folder::with("a.obj", &block([1.0; 3]));
    let report = folder.run(&format!("{COLUMN} --frames 60 --stress --out stress.pvd"));
    let tets = folder.model("stress_0060.vtu").tets().unwrap().tets().len();
    assert_eq!((tets, figure(&report, "elements")), (4 * 4 * 4 * 5, 320.0));

    let frame = String::from_utf8(folder.read("stress_0060.vtu")).unwrap();
    let (_, array) = frame.split_once(r#"Name="von_mises" format="binary">"#).unwrap();
    let bytes = STANDARD.decode(array.split_once('<').unwrap().0).unwrap();
    let stresses = floats(&bytes[size_of::<u64>()..]);
    assert_eq!(stresses.len(), tets);
    let expected = 1_000.0 * GRAVITY / 2.0;
    assert_near(stresses.iter().sum::<f32>() / tets as f32, expected, 0.1 * expected);
}
