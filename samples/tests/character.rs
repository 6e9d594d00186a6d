//! Characters are posed as glTF defines, and broken files get the cause.

use glam::Vec3;
use pliant_samples::character::Character;

/// One triangle, 175 units tall, on a joint whose parent comes later and is scaled by 2. The joint's
/// three keys last 2 s. Read as a spline, the same numbers and six more are three keys with tangents.
const FILE: &str = r#"{
    "asset": {"version": "2.0"},
    "nodes": [{"name": "joint"}, {"children": [0], "scale": [2, 2, 2]}, {"mesh": 0, "skin": 0}],
    "skins": [{"joints": [0]}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}}]}],
    "animations": [{
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
        "samplers": [{"input": 3, "output": 4, "interpolation": "LINEAR"}]
    }],
    "accessors": [
        {"bufferView": 0, "count": 3, "type": "VEC3", "componentType": 5126,
         "min": [-10, 0, 0], "max": [10, 87.5, 0]},
        {"bufferView": 0, "byteOffset": 36, "count": 3, "type": "VEC4", "componentType": 5121},
        {"bufferView": 0, "byteOffset": 48, "count": 3, "type": "VEC4", "componentType": 5126},
        {"bufferView": 0, "byteOffset": 96, "count": 3, "type": "SCALAR", "componentType": 5126},
        {"bufferView": 0, "byteOffset": 108, "count": 3, "type": "VEC3", "componentType": 5126},
        {"bufferView": 0, "byteOffset": 108, "count": 9, "type": "VEC3", "componentType": 5126}
    ],
    "bufferViews": [{"buffer": 0, "byteLength": 216}],
    "buffers": [{"uri": "the%20data.bin", "byteLength": 216}]
}"#;

fn data() -> Vec<u8> {
    let positions = [-10.0, 0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 87.5, 0.0];
    let (joints, weights, times) = ([0.0; 3], [[0.5, 0.0, 0.0, 0.0]; 3].concat(), [0.0, 0.5, 2.0]);
    let keys = [0.0, 10.0, 40.0, -80.0, 30.0, 0.0, 0.0, 10.0, 0.0].map(|y| [0.0, y, 0.0]).concat();
    let numbers: Vec<f32> = [&positions[..], &joints, &weights, &times, &keys].concat();
    numbers.into_iter().flat_map(f32::to_le_bytes).collect()
}

/// The file with one piece of text replaced.
fn read(old: &str, new: &str) -> anyhow::Result<Character> {
    assert!(FILE.contains(old));
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("the data.bin"), data())?;
    std::fs::write(folder.path().join("figure.gltf"), FILE.replacen(old, new, 1))?;
    Character::read(&folder.path().join("figure.gltf"))
}

#[test]
fn keys_are_interpolated() {
    let embedded = format!("data:application/octet-stream;base64,{}", base64::encode(data()));
    // Halfway between two keys, a spline is at their mean plus span * (out - in) / 8.
    for (old, new, lift) in [
        ("the%20data.bin", embedded.as_str(), 5.0),
        ("LINEAR", "STEP", 0.0),
        (r#"4, "interpolation": "LINEAR""#, r#"5, "interpolation": "CUBICSPLINE""#, 27.5),
    ] {
        let character = read(old, new).unwrap();
        for time in [0.25, 2.25] {
            let apex = character.triangles(&character.pose(time))[0][2];
            assert!(apex.distance(Vec3::Y * (1.75 + 0.02 * lift)) < 1e-5, "{new}: {apex}");
        }
    }
}

#[test]
fn faults_are_named() {
    for (old, new, words) in [
        ("{", "v 0 0 0", "not glTF"),
        ("{", "glTF\x02\0\0\0\0\0\0\0", "header"),
        (r#", "skin": 0"#, "", "no skin"),
        ("the%20data", "gone", "buffer gone.bin"),
        ("the%20data.bin", "data:,?", "base64"),
        (r#""POSITION": 0"#, r#""POSITION": 9"#, "accessor 9"),
        (r#""JOINTS_0": 1, "#, "", "no joints"),
        (r#""JOINTS_0": 1"#, r#""JOINTS_0": 2"#, "wrong type"),
        (r#""byteOffset": 36"#, r#""byteOffset": 51"#, "joint that is missing"),
        (r#""byteOffset": 48"#, r#""byteOffset": 0"#, "weights"),
        (r#""count": 3"#, r#""count": 0"#, "0 positions"),
        (r#""count": 3"#, r#""count": 99"#, "do not fit"),
        (r#""byteLength": 216"#, r#""byteLength": 999"#, "end of its buffer"),
        (r#""name": "joint""#, r#""children": [1]"#, "own ancestor"),
        (r#""node": 0"#, r#""node": 7"#, "missing"),
        ("LINEAR", "CUBICSPLINE", "differ in number"),
        ("[2, 2, 2]", "[0, 0, 0]", "one point"),
    ] {
        let error = format!("{:#}", read(old, new).unwrap_err());
        assert!(error.contains(words), "`{error}` should say `{words}`");
    }
}
