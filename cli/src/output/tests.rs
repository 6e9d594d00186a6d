//! What is written reads back, and what fails leaves the folder as it was.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pliant::mesh::Model;
use serde_json::Value;
use tempfile::tempdir;

use super::{Destination, GltfAnimation, VtuSeries, write_obj};

const TRIANGLES: [[u32; 3]; 4] = [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]];

fn frame(index: u8) -> [[f32; 3]; 4] {
    let corners = [[1e-20, 0.0, 0.0], [0.1, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0 / 3.0]];
    corners.map(|[x, y, z]| [x, y * f32::from(index + 1) - 0.25 * f32::from(index), z])
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn message<T>(result: anyhow::Result<T>) -> String {
    format!("{:#}", result.map(drop).unwrap_err())
}

#[test]
fn an_obj_reads_back_exactly() {
    let folder = tempdir().unwrap();
    let to = Destination::new(&folder.path().join("out.obj")).unwrap();
    write_obj(&to, &frame(1), &TRIANGLES).unwrap();
    let model = Model::load(to.path()).unwrap();
    assert_eq!(model.surface().positions(), frame(1));
    assert_eq!(model.surface().triangles(), TRIANGLES);
    assert_eq!(names(folder.path()), ["out.obj"]);
}

#[test]
fn a_failed_write_keeps_the_earlier_file() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out.obj");
    fs::write(&path, "earlier").unwrap();
    let to = Destination::new(&path).unwrap();
    let halfway = to.write(|out| {
        out.write_all(&[0; 100_000])?;
        anyhow::bail!("the disk is full")
    });
    assert!(message(halfway).ends_with("out.obj: the disk is full"));
    assert!(message(write_obj(&to, &[[f32::NAN; 3]; 4], &TRIANGLES)).contains("not finite"));
    assert!(
        message(write_obj(&to, &frame(0)[..3], &TRIANGLES)).contains("vertex 3 is out of range")
    );
    assert_eq!(fs::read_to_string(path).unwrap(), "earlier");
    assert_eq!(names(folder.path()), ["out.obj"]);
}

#[test]
fn a_wrong_path_fails_before_any_work() {
    let folder = tempdir().unwrap();
    assert!(message(Destination::new(folder.path())).contains("not a regular file"));
    assert!(message(Destination::new(&folder.path().join("no/out.obj"))).contains("no folder"));
}

#[cfg(unix)]
#[test]
fn files_get_the_usual_permissions_and_links_stay_links() {
    let folder = tempdir().unwrap();
    let [usual, new, link] = ["usual", "new", "link"].map(|name| folder.path().join(name));
    fs::write(&usual, "").unwrap();
    std::os::unix::fs::symlink(&usual, &link).unwrap();
    for path in [&new, &link] {
        Destination::new(path).unwrap().write(|out| Ok(out.write_all(b"whole")?)).unwrap();
    }
    assert_eq!(new.metadata().unwrap().permissions(), usual.metadata().unwrap().permissions());
    assert!(link.is_symlink());
    assert_eq!(fs::read(usual).unwrap(), b"whole");
}

#[test]
fn a_series_lists_its_frames_and_each_reads_back() {
    let folder = tempdir().unwrap();
    let mut series = VtuSeries::new(&folder.path().join("a&b.vtu"), &[[0, 1, 2, 3]]).unwrap();
    series.add_frame(0.0, &frame(0), Some(("stress", &[1.0]))).unwrap();
    series.add_frame(0.5, &frame(1), Some(("stress", &[2.0]))).unwrap();
    series.finish().unwrap();
    assert_eq!(names(folder.path()), ["a&b.pvd", "a&b_0000.vtu", "a&b_0001.vtu"]);
    let text = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(text("a&b.pvd").contains(r#"timestep="0.5" part="0" file="a&amp;b_0001.vtu""#));
    let stress = STANDARD.encode([&4u64.to_le_bytes()[..], &2f32.to_le_bytes()].concat());
    assert!(text("a&b_0001.vtu").contains(&format!(r#""stress" format="binary">{stress}<"#)));
    let model = Model::load(folder.path().join("a&b_0001.vtu")).unwrap();
    assert_eq!(model.surface().positions(), frame(1));
    assert_eq!(model.tets().unwrap().tets(), [[0, 1, 2, 3]]);
}

#[test]
fn a_series_that_is_not_finished_leaves_the_earlier_one() {
    let folder = tempdir().unwrap();
    let start = |index| {
        let mut series = VtuSeries::new(&folder.path().join("out.pvd"), &TRIANGLES).unwrap();
        series.add_frame(0.0, &frame(index), None).unwrap();
        series
    };
    start(0).finish().unwrap();
    let mut series = start(1);
    assert!(message(series.add_frame(0.0, &frame(1), None)).contains("frame 1: times must rise"));
    assert!(message(series.add_frame(1.0, &frame(1), Some(("x", &[])))).contains("for 4 cells"));
    series.add_frame(1.0, &frame(1), None).unwrap();
    fs::create_dir(folder.path().join("out_0001.vtu")).unwrap();
    assert!(message(series.finish()).contains("out_0001.vtu is a folder"));
    drop(start(2));
    assert_eq!(names(folder.path()), ["out.pvd", "out_0000.vtu", "out_0001.vtu"]);
    let model = Model::load(folder.path().join("out_0000.vtu")).unwrap();
    assert_eq!(model.surface().positions(), frame(0));
    assert_eq!(model.surface().triangles(), TRIANGLES);
}

fn animate(path: &Path, frames: u8) {
    let mut animation = GltfAnimation::new(path, &TRIANGLES).unwrap();
    (0..frames).for_each(|i| animation.add_frame(f32::from(i) / 4.0, &frame(i)).unwrap());
    animation.finish().unwrap();
}

#[test]
fn an_animation_opens_at_its_first_frame() {
    let folder = tempdir().unwrap();
    for (name, frames, start) in [("a.GLB", 3, b'g'), ("b.gltf", 3, b'{'), ("c.glb", 1, b'g')] {
        let path = folder.path().join(name);
        animate(&path, frames);
        assert_eq!(fs::read(&path).unwrap()[0], start);
        let model = Model::load(path).unwrap();
        assert_eq!(model.surface().positions(), frame(0));
        assert_eq!(model.surface().triangles(), TRIANGLES);
    }
}

#[test]
fn playing_an_animation_gives_each_frame_at_its_time() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out.gltf");
    animate(&path, 4);
    let file: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let (_, data) = file["buffers"][0]["uri"].as_str().unwrap().split_once(',').unwrap();
    let buffer = STANDARD.decode(data).unwrap();
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let accessor = |index: &Value| &file["accessors"][number(index)];
    let words = |user: &Value| {
        let view = &file["bufferViews"][number(&user["bufferView"])];
        buffer[number(&view["byteOffset"])..][..number(&view["byteLength"])].as_chunks::<4>().0
    };
    let floats = |user: &Value| Vec::from_iter(words(user).iter().map(|&w| f32::from_le_bytes(w)));

    let sampler = &file["animations"][0]["samplers"][0];
    assert_eq!(floats(accessor(&sampler["input"])), [0.0, 0.25, 0.5, 0.75]);
    let output = accessor(&sampler["output"]);
    let mut weights = vec![0.0; number(&output["count"])];
    let sparse = &output["sparse"];
    for (&place, weight) in words(&sparse["indices"]).iter().zip(floats(&sparse["values"])) {
        weights[u32::from_le_bytes(place) as usize] = weight;
    }
    let primitive = &file["meshes"][0]["primitives"][0];
    let targets = primitive["targets"].as_array().unwrap();
    for index in 0..4 {
        let mut played = floats(accessor(&primitive["attributes"]["POSITION"]));
        for (target, weight) in targets.iter().zip(&weights[usize::from(index) * targets.len()..]) {
            let moves = floats(accessor(&target["POSITION"]));
            played.iter_mut().zip(moves).for_each(|(x, by)| *x += weight * by);
        }
        assert_eq!(played, frame(index).as_flattened());
    }
}
