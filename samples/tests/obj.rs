//! OBJ files open as people save them, and broken ones get the cause.

use glam::Vec3;
use pliant_samples::obj::Mesh;

const SQUARE: &str = "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\n";

#[test]
fn dialects_give_the_same_square() {
    let dialects = [
        format!("{SQUARE}f 1 2 3\nf 1 3 4").into_bytes(),
        format!("{SQUARE}f -4 -3 -2 -1\n").into_bytes(),
        format!("\u{feff}{SQUARE}f 1 2 3 4 # a quad\n").replace('\n', "\r\n").into_bytes(),
        format!("{SQUARE}f 1 2 \\\n 3 4\n").replace('\n', "\r").replace(' ', "\t").into_bytes(),
        format!("mtllib gone.mtl\n{SQUARE}usemtl a\nvn 0 0 1\nf 1/9/1 2//1 3/9 4\n").into_bytes(),
        [b"o caf\xe9\n", SQUARE.as_bytes(), b"v 9 9 9\nl 1 5\nf 1 2 3 4\n"].concat(),
    ];
    for bytes in dialects {
        let mesh = Mesh::parse(&bytes).unwrap();
        assert_eq!(mesh.triangles, [[0, 1, 2], [0, 2, 3]]);
        assert_eq!(
            (mesh.positions[2], mesh.size()),
            (Vec3::new(2.0, 1.0, 0.0), Vec3::new(2.0, 1.0, 0.0))
        );
        assert_eq!(mesh.fitted(4.0).positions[0], Vec3::new(-2.0, -1.0, 0.0));
    }
}

#[test]
fn faults_are_named() {
    for (text, words) in [
        (String::new(), "no faces"),
        ("solid cube\nfacet normal 0 0 1".to_owned(), "no faces"),
        (format!("{SQUARE}v 1 x 0\nf 1 2 3"), "line 5"),
        (format!("{SQUARE}f 1 2 9"), "missing"),
        (format!("{SQUARE}v nan 0 0\nf 1 2 5"), "not finite"),
        ("v 1 1 1\nv 1 1 1\nv 1 1 1\nf 1 2 3".to_owned(), "one point"),
    ] {
        let error = Mesh::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(words), "`{error}` should say `{words}`");
    }
}
