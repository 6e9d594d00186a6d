//! Paths, and the files that a file brings with it.

use std::fs;
use std::path::Path;

use pliant_mesh::Model;
use tempfile::tempdir;

use crate::errors::{ELE, NODE};

fn message(path: impl AsRef<Path>) -> String {
    Model::load(path).unwrap_err().to_string()
}

#[test]
fn tetgen_is_read_from_either_file_and_blames_the_right_one() {
    let folder = tempdir().unwrap();
    let [node, ele] = ["pièce.1.NODE", "pièce.1.ele"].map(|name| folder.path().join(name));
    fs::write(&node, format!("\u{feff}{NODE}")).unwrap();
    assert!(message(&node).starts_with(&format!("{}: ", ele.display())));
    fs::write(&ele, format!("\u{feff}{ELE}")).unwrap();
    for path in [&node, &ele] {
        assert_eq!(Model::load(path).unwrap().tets().unwrap().tets(), [[0, 1, 2, 3]]);
    }
    fs::write(&ele, ELE.replace("3 4", "3 5")).unwrap();
    assert!(message(&node).starts_with(&format!("{}: line 2: node 5", ele.display())));
}

#[test]
fn gltf_buffers_are_found_beside_the_file() {
    let folder = tempdir().unwrap();
    let with_uri = |uri: &str| {
        let mut document = crate::gltf::triangle();
        document["buffers"][0]["uri"] = uri.into();
        let path = folder.path().join("a.glTF");
        fs::write(&path, document.to_string()).unwrap();
        path
    };
    fs::create_dir(folder.path().join("data")).unwrap();
    for (name, uri) in
        [("data/é b.bin", "data/%C3%A9%20b.bin"), ("data/c", "data\\c"), ("1%20", "1%20")]
    {
        fs::write(folder.path().join(name), [127; 12]).unwrap();
        assert_eq!(Model::load(with_uri(uri)).unwrap().surface().positions(), [[1.0; 3]; 3]);
    }
    assert!(message(with_uri("missing.bin")).contains("missing.bin"));
    assert!(message(with_uri("data")).contains("not a regular file"));
    assert!(message(with_uri("file:///a.bin")).contains("not a path relative to this file"));
}

#[test]
fn unusable_paths_are_named() {
    let folder = tempdir().unwrap();
    assert!(message(folder.path().join("a.fbx")).contains("a.fbx: the name does not end in"));
    assert!(message(folder.path().join("missing.obj")).contains("missing.obj: "));
    let large = folder.path().join("large.stl");
    fs::File::create(&large).unwrap().set_len((1 << 31) + 1).unwrap();
    assert!(message(large).contains("the limit is 2 GiB"));
}
