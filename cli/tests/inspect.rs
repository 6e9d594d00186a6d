//! `pliant inspect`, run as a user runs it.

use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs, io};

use serde_json::{Value, json};

const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\n";

fn pliant() -> Command {
    Command::new(env!("CARGO_BIN_EXE_pliant"))
}

/// Runs `inspect` on a file of the given name and contents.
fn inspect(name: &str, contents: &str, set_up: impl Fn(&mut Command) -> &mut Command) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    set_up(pliant().current_dir(&folder).args(["inspect", name])).output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn json_has_the_facts_and_nothing_else_is_printed() {
    let obj = format!("{CORNERS}f 2 3 4\nf 1 4 3\nf 1 2 4\nf 1 3 2\n");
    let output = inspect("tétra èdre.OBJ", &obj, |command| command.arg("--json"));
    assert!(output.status.success() && output.stderr.is_empty());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let expected = json!({
        "vertices_welded": 4, "triangles": 4, "tets": null, "watertight": true,
        "surface_area": 9.0, "enclosed_volume": 1.0, "problems": [],
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(report.get(name), Some(value), "{name}");
    }
}

#[test]
fn problems_are_listed_and_are_no_error() {
    for (faces, problem) in [
        ("f 1 2 3\n", "open: 3 edges"),
        ("f 1 2 3\n", "unused: 1 vertex "),
        ("f 1 2 3\nf 1 2 4\n", "mixed winding: 1 edge "),
        ("f 2 4 3\nf 1 3 4\nf 1 4 2\nf 1 2 3\n", "inside out"),
    ] {
        let output = inspect("a.obj", &format!("{CORNERS}{faces}"), |command| command);
        assert!(output.status.success());
        assert!(text(&output.stdout).contains(problem), "{}", text(&output.stdout));
    }
}

#[test]
fn an_error_gives_the_file_line_and_cause() {
    let output = inspect("a.obj", &format!("{CORNERS}f 1 2 9\n"), |command| command.arg("--json"));
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(1), ""));
    let expected = "error: a.obj: line 5: vertex 9 is out of range: there are 4, numbered from 1\n";
    assert_eq!(text(&output.stderr), expected);
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let closed = || io::pipe().unwrap().1;
    let output =
        inspect("a.obj", &format!("{CORNERS}f 1 2 3\n"), |command| command.stdout(closed()));
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""));
    assert_eq!(inspect("a.obj", "", |command| command.stderr(closed())).status.code(), Some(1));
}

#[test]
fn help_names_the_formats_and_a_wrong_command_line_fails() {
    let help = pliant().arg("--help").output().unwrap();
    assert!(help.status.success());
    assert!(["inspect", ".glb", ".msh"].iter().all(|word| text(&help.stdout).contains(word)));
    assert_eq!(pliant().arg("inspect").output().unwrap().status.code(), Some(2));
}

/// The manifest's figures were measured with trimesh and meshio.
#[test]
fn real_models_agree_with_their_manifest() {
    let Some(folder) = env::var_os("PLIANT_TEST_MESHES") else {
        return eprintln!("skipped: PLIANT_TEST_MESHES is not set");
    };
    let folder = Path::new(&folder);
    let manifest = fs::read(folder.join("manifest.json")).unwrap();
    let manifest: Vec<Value> = serde_json::from_slice(&manifest).unwrap();
    assert!(!manifest.is_empty());
    for entry in manifest {
        let (name, facts) = (entry["file"].as_str().unwrap(), &entry["facts"]);
        let output = pliant().args(["inspect", "--json"]).arg(folder.join(name)).output().unwrap();
        assert!(output.status.success(), "{}", text(&output.stderr));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        for (key, found) in report.as_object().unwrap() {
            if !["file", "format", "problems"].contains(&key.as_str()) {
                assert!(agree(found, &facts[key]), "{name}: {key} is {found}, not {}", facts[key]);
            }
        }
    }
}

fn agree(found: &Value, expected: &Value) -> bool {
    match (found, found.as_f64().zip(expected.as_f64())) {
        (Value::Array(parts), _) => parts.iter().enumerate().all(|(i, x)| agree(x, &expected[i])),
        (_, Some((a, b))) if found.is_f64() => (a - b).abs() <= 1e-6 * b.abs() + 1e-12,
        _ => found == expected,
    }
}
