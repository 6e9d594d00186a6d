//! What cannot be done fails with its cause, and leaves every file as it was.

use crate::folder::{Folder, outcome};
use crate::shapes::{TETRAHEDRON_MESH, block, block_without_lid};

/// With earlier outputs, which must survive.
fn folder() -> Folder {
    let folder = Folder::with("a.obj", &block([1.0; 3]));
    for name in ["out.obj", "out.pvd", "out_0000.vtu", "out.pliant"] {
        folder.write(name, "earlier");
    }
    folder
}

#[test]
fn help_gives_the_flags_and_examples() {
    let folder = folder();
    for (line, words) in [
        ("--help", ["cook", "simulate", "exit status"]),
        ("cook --help", ["--resolution", "--remesh", "Examples:"]),
        ("simulate --help", ["balloon", "--backend", "Examples:"]),
    ] {
        let help = folder.run(line);
        assert!(words.iter().all(|word| help.contains(word)), "{help}");
    }
}

#[test]
fn a_wrong_value_is_refused_with_its_flag() {
    let folder = folder();
    folder.refuses("cook a.obj", 2, "--out");
    folder.refuses("cook a.obj -o out.pliant --own-tets --resolution 4", 2, "cannot be used with");
    folder.refuses("simulate a.obj --as liquid -o out.obj", 2, "cloth, balloon, solid");
    for [flag, value] in [
        ["--size", "0"],
        ["--size", "nan"],
        ["--frames", "-1"],
        ["--backend", "abacus"],
        ["--youngs-modulus", "inf"],
        ["--poissons-ratio", "0.5"],
        ["--density", "-1"],
        ["--resolution", "513"],
        ["--remesh", "0"],
        ["--simplify", "3"],
        ["--substeps", "0"],
    ] {
        let line = format!("simulate a.obj --as solid -o out.obj {flag} {value}");
        folder.refuses(&line, 2, &format!("invalid value '{value}' for '{flag} "));
    }
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    let folder = folder();
    folder.write("a.mesh", TETRAHEDRON_MESH);
    folder.run("cook a.mesh --own-tets -o a.pliant");
    for (words, cause) in [
        ("a.obj", "say what to make of a.obj"),
        ("a.obj --as cloth --density 5", "--density is for a solid"),
        ("a.obj --as balloon --resolution 5", "--resolution is for a solid"),
        ("a.obj --as solid --bend-stiffness 1", "--bend-stiffness is for cloth or a balloon"),
        ("a.obj --as solid --thickness 0.01", "--thickness is for cloth"),
        ("a.obj --as cloth --pressure 1", "--pressure is for a balloon"),
        ("a.obj --as solid --stress", "--stress needs an output that ends in .pvd"),
        ("a.obj --as solid --own-tets", "no tetrahedra of its own"),
        ("a.mesh --as solid --remesh 8", "--remesh is for surfaces"),
        ("a.pliant --as cloth", "a.pliant is a cooked solid"),
        ("a.pliant --resolution 5", "already cooked"),
    ] {
        folder.refuses(&format!("simulate {words} -o out.obj"), 1, cause);
    }
    folder.refuses("cook a.pliant -o out.pliant", 1, "already cooked");
}

#[test]
fn a_bad_input_is_refused_with_its_name() {
    let folder = folder();
    folder.write("broken.obj", "v 0 0 0\nf 1 2 3\n");
    folder.write("line.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n");
    for command in ["cook", "simulate --as solid", "simulate --as cloth"] {
        let out = if command == "cook" { "out.pliant" } else { "out.obj" };
        for cause in ["missing.obj: ", "broken.obj: line 2: vertex 3 is out of range"] {
            let (name, _) = cause.split_once(':').unwrap();
            folder.refuses(&format!("{command} {name} -o {out}"), 1, cause);
        }
        folder.refuses(&format!("{command} line.obj -o {out}"), 1, "no triangle has an area");
    }
    folder.write("open.obj", block_without_lid([1.0; 3]));
    folder.refuses("simulate open.obj --as balloon -o out.pvd", 1, "open at 4 edges");

    folder.run("cook a.obj --resolution 1 -o a.pliant");
    let cooked = folder.read("a.pliant");
    folder.write("a.pliant", &cooked[..cooked.len() - 1]);
    folder.refuses("simulate a.pliant -o out.obj", 1, "a.pliant: the file is truncated");
}

#[test]
fn a_bad_output_is_refused_and_the_input_is_never_replaced() {
    let folder = folder();
    folder.refuses("cook a.obj -o no/out.pliant", 1, "there is no folder no");
    folder.refuses("cook a.obj -o ./a.obj", 1, "it is the input file");
    folder.refuses("simulate a.obj --as cloth -o out.fbx", 1, ".obj, .pvd, .vtu, .glb, .gltf");
    folder.refuses("simulate a.obj --as cloth -o a.obj", 1, "it is the input file");

    folder.run("simulate a.obj --as cloth --frames 1 -o drop.pvd");
    let again = "simulate drop_0001.vtu --as cloth --frames 1 -o";
    folder.refuses(&format!("{again} drop.pvd"), 1, "the input file is one of its frames");
    folder.run(&format!("{again} other.pvd"));
}

#[test]
fn a_motion_that_fails_leaves_no_part_of_its_output() {
    let folder = folder();
    let burst = "simulate a.obj --as balloon --pressure 1e38 --mass-per-area 1e-6 --substeps 1";
    for out in ["out.obj", "out.pvd", "out.glb"] {
        folder.refuses(&format!("{burst} --frames 5 -o {out}"), 1, "non-finite");
    }
}

#[test]
fn a_missing_gpu_is_an_error_that_offers_the_cpu() {
    let folder = folder();
    let mut command = folder.command("simulate a.obj --as cloth --backend gpu -o out.obj");
    let (status, _, error) = outcome(command.env("WGPU_ADAPTER_NAME", "abacus"));
    assert!(status == Some(1) && error.contains("--backend cpu"), "{error}");
    assert_eq!(folder.read("out.obj"), b"earlier");
}
