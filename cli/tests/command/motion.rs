//! Each kind of body starts, falls and rests as physics says.

use pliant::mesh::MeshFacts;

use crate::folder::{Folder, assert_near, figure, outcome};
use crate::shapes::{ball, block, ramp};

pub const GRAVITY: f64 = 9.81;
/// A cube of 1 m and 1,000 kg that does not bulge, and so is a column. It is damped to settle soon.
pub const COLUMN: &str = "simulate a.obj --as solid --resolution 4 --youngs-modulus 4e5 \
    --poissons-ratio 0 --damping 0.06";

#[test]
fn every_kind_starts_scaled_above_the_floor_in_the_files_own_order() {
    let folder = Folder::with("a.obj", &block([400.0, 200.0, 100.0]));
    let file = folder.model("a.obj");
    for kind in ["cloth", "balloon", "solid --resolution 4"] {
        for (flag, size) in [("", 1.0), ("--size 0.25", 0.25)] {
            folder.run(&format!("simulate a.obj --as {kind} {flag} --frames 0 --out out.obj"));
            let start = folder.model("out.obj");
            assert_eq!(start.surface().triangles(), file.surface().triangles());
            let pairs = start.surface().positions().into_iter().zip(file.surface().positions());
            for (found, given) in pairs {
                let [x, y, z] = given.map(f64::from);
                assert_near(found[0], (x - 1400.0) / 400.0 * size, 1e-5);
                assert_near(found[1], (y - 600.0) / 400.0 * size + 0.2, 1e-5);
                assert_near(found[2], (z - 350.0) / 400.0 * size, 1e-5);
            }
        }
    }
}

#[test]
fn a_solid_falls_freely_for_as_many_frames_as_are_asked() {
    let folder = Folder::with("a.obj", &block([1.0; 3]));
    let report = folder.run(&format!("{COLUMN} --frames 10 --out out.obj"));
    let fall = GRAVITY * (10.0_f64 / 60.0).powi(2) / 2.0;
    assert_near(folder.model("out.obj").bounds()[0][1], 0.2 - fall, 0.03 * fall);
    assert!(report.contains("10 (0.17 s), not yet at rest"), "{report}");
}

/// A column of height `h` gets shorter by `density g h² / (2 E)`.
fn assert_column_has_settled(folder: &Folder, report: &str) {
    let [[_, bottom, _], [_, top, _]] = folder.model("out.obj").bounds();
    let sag = 1_000.0 * GRAVITY / (2.0 * 4e5);
    assert_near(bottom, 0.0, 2e-3);
    assert_near(1.0 - (top - bottom), sag, 0.15 * sag);
    assert_near(figure(report, "mass"), 1_000.0, 10.0);
}

#[test]
fn a_solid_comes_to_rest_and_sags_under_its_weight() {
    let folder = Folder::with("a.obj", &block([1.0; 3]));
    let report = folder.run(&format!("{COLUMN} --out out.obj"));
    assert!(report.contains("s), at rest") && figure(&report, "frames") < 600.0, "{report}");
    assert_column_has_settled(&folder, &report);
}

#[cfg(feature = "gpu")]
#[test]
fn a_solid_sags_alike_on_the_gpu() {
    let adapter = match pliant::GpuBackend::new() {
        Ok(backend) => backend.adapter().to_string(),
        Err(error) if std::env::var_os("PLIANT_REQUIRE_GPU").is_some() => panic!("{error}"),
        Err(error) => return eprintln!("skipped: {error}"),
    };
    let folder = Folder::with("a.obj", &block([1.0; 3]));
    // Drivers may write to standard error.
    let line = format!("{COLUMN} --backend gpu --frames 60 --out out.obj");
    let (status, report, complaints) = outcome(&mut folder.command(&line));
    assert_eq!(status, Some(0), "{complaints}");
    assert!(report.contains(&adapter), "{report}");
    assert_column_has_settled(&folder, &report);
}

#[test]
fn too_few_substeps_earn_a_warning_that_names_the_flag() {
    let folder = Folder::with("a.obj", &block([1.0; 3]));
    for flag in ["--substeps", "--max-substeps"] {
        let line = format!("{COLUMN} {flag} 2 --frames 1 --out out.obj");
        let (status, report, warning) = outcome(&mut folder.command(&line));
        assert_eq!((status, figure(&report, "substeps")), (Some(0), 2.0));
        assert!(warning.starts_with("warning: the body was softer"), "{warning}");
        assert!(warning.contains(&format!("raise {flag},")), "{warning}");
    }
}

#[test]
fn cloth_ends_flat_on_the_floor_with_its_area() {
    let folder = Folder::with("a.obj", &ramp());
    let report = folder
        .run("simulate a.obj --as cloth --size 2 --mass-per-area 0.3 --friction 0 -o out.obj");
    assert_near(figure(&report, "mass"), 0.3 * 4.0, 1e-3);
    let cloth = folder.model("out.obj");
    cloth.bounds().iter().for_each(|corner| assert_near(corner[1], 0.0, 5e-3));
    let facts = MeshFacts::of(&cloth);
    assert_near(facts.surface_area(), 4.0, 0.02 * 4.0);
    assert_eq!(facts.vertices_welded(), 25, "its seams stay closed");
}

/// Two loose triangles, with sides of 0.6, 0.8 and 1 m, fall on each other.
#[test]
fn cloth_lies_on_itself_by_its_thickness() {
    let layer = |y: f32| format!("v 0 {y} 0\nv 0 {y} 0.8\nv 0.6 {y} 0\nf -3 -2 -1\n");
    let folder = Folder::with("a.obj", &(layer(0.0) + &layer(0.4)));
    for (flag, thickness) in [("", 0.8 / 5.0), ("--thickness 0.05", 0.05), ("--thickness 0", 0.0)] {
        folder.run(&format!("simulate a.obj --as cloth --size 0.8 {flag} -o out.obj"));
        assert_near(folder.model("out.obj").bounds()[1][1], thickness, 2e-3);
    }
}

/// The skin is a net of springs, with a Poisson's ratio of 1/3, and the gas keeps `p V`. Laplace's
/// law then gives the strain `e` of a sphere by `e (1 + e) = p r / (3 stiffness)`.
#[test]
fn a_balloon_swells_by_laplaces_law_whichever_way_it_is_wound() {
    let strain = (0.25_f64 + 300.0 * 0.5 / (3.0 * 1_000.0)).sqrt() - 0.5;
    let growth = (1.0 + strain).powi(3) - 1.0;
    for is_inside_out in [false, true] {
        let folder = Folder::with("a.obj", &ball(is_inside_out));
        let balloon = "simulate a.obj --as balloon --pressure 300 --stretch-stiffness 1000";
        folder.run(&format!("{balloon} --frames 0 --out start.obj"));
        let report = folder.run(&format!("{balloon} --mass-per-area 0.5 --out end.obj"));
        let volume = |name| MeshFacts::of(&folder.model(name)).enclosed_volume().unwrap();
        assert_eq!(volume("start.obj") < 0.0, is_inside_out);
        let swelling = volume("end.obj") / volume("start.obj");
        assert_near(swelling - 1.0, growth, 0.1 * growth);
        assert_near(figure(&report, "volume"), 100.0 * swelling, 0.51);
        assert_near(folder.model("end.obj").bounds()[0][1], 0.0, 0.02);
    }
}
