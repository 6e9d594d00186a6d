//! The sample programs run, save what they are asked to, and cope without graphics.

use std::path::Path;
use std::process::{Command, ExitCode};

use glam::{Vec2, Vec3};
use libtest_mimic::{Arguments, Trial};
use pliant::CpuBackend;
use pliant::mesh::{CookSettings, CookedSolid, Model};
use pliant_samples::{TIME_STEP, scenes, viewer};

const GALLERY: &str = env!("CARGO_BIN_EXE_gallery");
const CLOTH: &str = env!("CARGO_BIN_EXE_hello_cloth");
const SOFT_BODY: &str = env!("CARGO_BIN_EXE_hello_soft_body");
const ROPE: &str = env!("CARGO_BIN_EXE_hello_rope");
const PIN: &str = env!("CARGO_BIN_EXE_hello_pin");
const LEVEL: &str = env!("CARGO_BIN_EXE_hello_level");
const RAPIER: &str = env!("CARGO_BIN_EXE_hello_rapier");
const FOAM: &str = env!("CARGO_BIN_EXE_hello_foam");
const CRANE: &str = env!("CARGO_BIN_EXE_hello_crane");
const TOWEL: &str = env!("CARGO_BIN_EXE_hello_towel");
const FLAG: &str = env!("CARGO_BIN_EXE_hello_flag");
const PLANTS: &str = env!("CARGO_BIN_EXE_hello_plants");
const CAPE: &str = env!("CARGO_BIN_EXE_hello_cape");
const CURTAIN: &str = env!("CARGO_BIN_EXE_hello_curtain");
const HEAP: &str = env!("CARGO_BIN_EXE_hello_heap");
const TOYS: &str = env!("CARGO_BIN_EXE_hello_toys");

/// A tetrahedron in millimetres, after a vertex that it does not use.
const WEDGE: &str = "MeshVersionFormatted 1\nDimension 3\nVertices\n5\n100 100 100 0\n\
    0 0 0 0\n900 0 0 0\n0 900 0 0\n0 0 900 0\nTetrahedra\n1\n2 3 4 5 0\nEnd\n";

/// Gets an empty folder.
type Case = fn(&Path);

fn main() -> ExitCode {
    let can_draw = viewer::has_driver() || std::env::var_os("PLIANT_REQUIRE_GPU").is_some();
    let is_linux = cfg!(target_os = "linux");
    let cases: [(&str, Case, bool); 12] = [
        ("obj_holds_the_final_state", obj_holds_the_final_state, true),
        ("driven_samples_move", driven_samples_move, true),
        ("every_scene_of_the_gallery_runs", every_scene_of_the_gallery_runs, true),
        ("gpu::every_scene_of_the_gallery_is_seen", every_scene_of_the_gallery_is_seen, can_draw),
        ("gpu::debug_views_are_drawn", debug_views_are_drawn, can_draw),
        ("own_mesh", own_mesh, true),
        ("own_solid", own_solid, true),
        ("bad_arguments", bad_arguments, true),
        ("without_a_display_or_driver", without_a_display_or_driver, is_linux),
        ("gpu::pictures_show_the_body", pictures_show_the_body, can_draw),
        ("gpu::three_meshes_side_by_side", three_meshes_side_by_side, can_draw),
        ("every_sample_runs_on_the_gpu", every_sample_runs_on_the_gpu, can_draw),
    ];
    let trials = cases.map(|(name, case, can_run)| {
        let run = move || {
            case(tempfile::tempdir()?.path());
            Ok(())
        };
        Trial::test(name, run).with_ignored_flag(!can_run)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit_code()
}

fn sample(program: &str, folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments.split_whitespace());
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}

#[track_caller]
fn expect(command: &mut Command, succeeds: bool, phrases: &[&str]) {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() == succeeds && !text.contains("panicked"), "{text}");
    assert!(phrases.iter().all(|phrase| text.contains(phrase)), "`{text}` should say {phrases:?}");
}

fn statements(path: &Path, keyword: &str) -> Vec<Vec<f32>> {
    let text = std::fs::read_to_string(path).unwrap();
    let lines = text.lines().filter_map(|line| line.strip_prefix(keyword));
    lines.map(|line| line.split_whitespace().map(|word| word.parse().unwrap()).collect()).collect()
}

fn obj_holds_the_final_state(folder: &Path) {
    for (program, scene, faces, lines) in [
        (CLOTH, scenes::hello_cloth::scene(), 3_200, 0),
        (PIN, scenes::hello_pin::scene(), 3_200, 0),
        (SOFT_BODY, scenes::hello_soft_body::scene(), 1_280, 0),
        (FOAM, scenes::hello_foam::scene(), 1_088, 0),
        (ROPE, scenes::hello_rope::scene(), 0, 40),
    ] {
        let arguments = "--headless --frames 50 --threads 2 --obj out.obj";
        expect(&mut sample(program, folder, arguments), true, &["50 frames", "ms per step"]);
        let mut world = scene.unwrap().start(CpuBackend::new()).unwrap();
        (0..50).for_each(|_| world.step(TIME_STEP).unwrap());
        let (body, file) = (world.soft_bodies().next().unwrap(), folder.join("out.obj"));
        assert!(statements(&file, "v ") == world.positions(body).unwrap());
        assert_eq!([statements(&file, "f ").len(), statements(&file, "l ").len()], [faces, lines]);
    }
}

/// Motors, wind and animation move them sideways. Rods and chains are saved as lines.
fn driven_samples_move(folder: &Path) {
    let samples = [(CRANE, 0, 24), (FLAG, 1_200, 0), (PLANTS, 172, 392), (CAPE, 640, 0)];
    for (program, faces, lines) in samples {
        let file = folder.join("out.obj");
        let [start, end] = [0, 40].map(|frames| {
            let arguments = format!("--headless --frames {frames} --obj out.obj");
            expect(&mut sample(program, folder, &arguments), true, &["ms per step"]);
            statements(&file, "v ")
        });
        let shifts = start.iter().zip(&end).map(|(a, b)| (a[0] - b[0]).hypot(a[2] - b[2]));
        let furthest = shifts.max_by(f32::total_cmp).unwrap();
        assert!((0.1..1.5).contains(&furthest), "{program} moves by {furthest} m");
        assert_eq!([statements(&file, "f ").len(), statements(&file, "l ").len()], [faces, lines]);
    }
}

fn gallery_scenes(folder: &Path) -> Vec<String> {
    let list =
        String::from_utf8(sample(GALLERY, folder, "--list").output().unwrap().stdout).unwrap();
    list.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

fn every_scene_of_the_gallery_runs(folder: &Path) {
    let names = gallery_scenes(folder);
    let programs =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bin")).unwrap();
    let programs =
        programs.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
    let benchmarks = pliant_samples::benchmarks::ALL.iter().filter(|scene| scene.is_available());
    for name in
        programs.filter(|name| name != "gallery").chain(benchmarks.map(|scene| scene.name.into()))
    {
        assert!(names.contains(&name), "the gallery lacks {name}");
    }
    for name in names {
        let [start, end] = [0, 10].map(|frames| {
            let arguments = format!("--scene {name} --headless --frames {frames} --obj out.obj");
            expect(&mut sample(GALLERY, folder, &arguments), true, &["ms per step"]);
            statements(&folder.join("out.obj"), "v ").concat()
        });
        let furthest =
            start.iter().zip(end).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap();
        assert!((1e-3..1.0).contains(&furthest), "{name} moves by {furthest} m");
    }
    expect(&mut sample(GALLERY, folder, "--scene hello_clot"), false, &["hello_cloth"]);
}

/// How many pixels pass a test on their red, green and blue.
fn count_pixels(folder: &Path, arguments: &str, test: fn([i32; 3]) -> bool) -> usize {
    expect(
        &mut sample(GALLERY, folder, &format!("--headless --png out.png {arguments}")),
        true,
        &["Saved"],
    );
    let picture = image::open(folder.join("out.png")).unwrap().into_rgb8();
    picture.pixels().filter(|pixel| test(pixel.0.map(i32::from))).count()
}

fn every_scene_of_the_gallery_is_seen(folder: &Path) {
    for name in gallery_scenes(folder) {
        let is_body = |[red, green, blue]: [i32; 3]| red.max(green) > blue + 40;
        let pixels = count_pixels(folder, &format!("--scene {name} --frames 1"), is_body);
        assert!(pixels > 500, "{name} covers {pixels} pixels");
    }
}

fn debug_views_are_drawn(folder: &Path) {
    let is_red = |[red, green, blue]: [i32; 3]| red > 150 && red > 3 * green.max(blue);
    let arguments = |view| format!("--scene hello_cloth --frames 60 --debug {view}");
    assert_eq!(count_pixels(folder, &arguments("constraints"), is_red), 0);
    assert!(count_pixels(folder, &arguments("constraints,contacts"), is_red) > 500);
}

fn every_sample_runs_on_the_gpu(folder: &Path) {
    let plain = [CLOTH, PIN, SOFT_BODY, FOAM, ROPE, LEVEL, RAPIER, CRANE, FLAG, PLANTS];
    // Folds amplify rounding, so these are compared sooner.
    let folding = [CAPE, CURTAIN, HEAP, TOYS, TOWEL];
    for (program, frames) in
        plain.map(|name| (name, 10)).into_iter().chain(folding.map(|name| (name, 1)))
    {
        let [cpu, gpu] = [("cpu", "the CPU"), ("gpu", "ware)")].map(|(backend, processor)| {
            let arguments =
                format!("--headless --frames {frames} --backend {backend} --obj out.obj");
            expect(&mut sample(program, folder, &arguments), true, &[processor]);
            statements(&folder.join("out.obj"), "v ").concat()
        });
        let gap = cpu.iter().zip(&gpu).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(cpu.len() == gpu.len() && gap < 3e-4, "{program}: {gap}");
    }
}

/// An inside-out tetrahedron in millimetres, and the same with a face missing.
fn own_mesh(folder: &Path) {
    let open = "v 0 0 0\nv 900 0 0\nv 0 900 0\nv 0 0 900\nf 1 2 3\nf 1 4 2\nf 1 3 4\n";
    std::fs::write(folder.join("open.obj"), open).unwrap();
    std::fs::write(folder.join("closed.obj"), format!("{open}f 2 4 3\n")).unwrap();
    std::fs::write(folder.join("wedge.mesh"), WEDGE).unwrap();
    for (program, mesh, size) in [(CLOTH, "open.obj", 4.0), (SOFT_BODY, "closed.obj", 2.5)] {
        let arguments = format!("--headless --frames 9 --mesh {mesh} --obj out.obj");
        expect(&mut sample(program, folder, &arguments), true, &["4 vertices"]);
        let vertices = statements(&folder.join("out.obj"), "v ");
        let side = Vec3::from_slice(&vertices[0]).distance(Vec3::from_slice(&vertices[1]));
        approx::assert_abs_diff_eq!(side / size, 1.0, epsilon = 0.01);
    }
    expect(&mut sample(SOFT_BODY, folder, "--mesh open.obj"), false, &["open.obj", "is open"]);
    expect(
        &mut sample(SOFT_BODY, folder, "--headless --frames 1 --mesh wedge.mesh"),
        true,
        &["4 vertices"],
    );
}

/// A model and its cooked file both end on the floor, 1 m wide, in the file's own vertex order.
fn own_solid(folder: &Path) {
    std::fs::write(folder.join("wedge.mesh"), WEDGE).unwrap();
    let model = Model::load(folder.join("wedge.mesh")).unwrap();
    let cooked = CookedSolid::cook(&model, &CookSettings::default().with_resolution(5)).unwrap();
    cooked.save(folder.join("wedge.cooked")).unwrap();
    for mesh in ["wedge.mesh", "wedge.cooked"] {
        let arguments = format!("--headless --frames 90 --mesh {mesh} --obj out.obj");
        expect(&mut sample(FOAM, folder, &arguments), true, &["simulation mesh", "substeps"]);
        let [vertices, faces] = ["v ", "f "].map(|word| statements(&folder.join("out.obj"), word));
        assert_eq!([vertices.len(), faces.len()], [5, 4]);
        let [corner, along, top] = [1, 2, 3].map(|vertex| Vec3::from_slice(&vertices[vertex]));
        let gaps = [corner.y, along.y, top.y - 1.0, corner.distance(along) - 1.0];
        assert!(gaps.iter().all(|gap| gap.abs() < 0.03), "{mesh} is off by {gaps:?} m");
    }
}

/// Each has its colour and its third of the picture, and is lower after a fall.
fn three_meshes_side_by_side(folder: &Path) {
    std::fs::write(folder.join("wedge.mesh"), WEDGE).unwrap();
    let [start, end] = [0, 30].map(|frames| {
        let arguments =
            format!("--headless --frames {frames} --mesh wedge.mesh --side-by-side --png out.png");
        expect(&mut sample(FOAM, folder, &arguments), true, &["Saved out.png"]);
        let picture = image::open(folder.join("out.png")).unwrap().into_rgb8();
        [0, 1, 2].map(|channel| {
            let pixels = picture.enumerate_pixels().filter(|(_, _, pixel)| {
                let [min, max] =
                    [u8::min, u8::max].map(|pick| pixel.0.into_iter().fold(pixel[0], pick));
                pixel[channel] == max && max - min > 40
            });
            let places: Vec<_> = pixels.map(|(x, y, _)| Vec2::new(x as f32, y as f32)).collect();
            places.iter().sum::<Vec2>() / places.len() as f32 / picture.width() as f32
        })
    });
    for (third, (start, end)) in start.into_iter().zip(end).enumerate() {
        assert!((start.x * 3.0).floor() == third as f32 && end.y > start.y + 0.05, "{start} {end}");
    }
}

fn bad_arguments(folder: &Path) {
    expect(
        &mut sample(CLOTH, folder, "--mesh gone.obj"),
        false,
        &["cannot read the mesh", "gone.obj"],
    );
    std::fs::write(folder.join("bare.gltf"), r#"{"asset": {"version": "2.0"}}"#).unwrap();
    expect(&mut sample(CAPE, folder, "--mesh bare.gltf"), false, &["bare.gltf", "no skin"]);
    expect(&mut sample(ROPE, folder, "--obj gone/out.obj"), false, &["no such folder"]);
    std::fs::write(folder.join("model.fbx"), "Kaydara").unwrap();
    expect(&mut sample(FOAM, folder, "--mesh model.fbx"), false, &["by its name", "cooked"]);
    expect(&mut sample(FOAM, folder, "--side-by-side"), false, &["--mesh"]);
    expect(&mut sample(ROPE, folder, "--frames many"), false, &["--frames"]);
    expect(&mut sample(ROPE, folder, "--mesh rope.obj"), false, &["--mesh"]);
}

fn without_a_display_or_driver(folder: &Path) {
    expect(&mut sample(ROPE, folder, ""), true, &["no display", "240 frames"]);
    let without_driver = |arguments| {
        let mut command = sample(ROPE, folder, arguments);
        for name in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
            command.env(name, folder.join("missing.json"));
        }
        command.env("WAYLAND_DISPLAY", folder.join("missing.socket"));
        command
    };
    expect(&mut without_driver(""), true, &["no graphics driver", "240 frames"]);

    expect(&mut without_driver("--backend gpu"), false, &["no usable GPU adapter"]);

    std::fs::write(folder.join("old.png"), "old").unwrap();
    let phrases = ["no graphics driver", "no picture was saved", "240 frames", "Saved out.obj"];
    expect(&mut without_driver("--headless --png old.png --obj out.obj"), false, &phrases);
    assert_eq!(std::fs::read(folder.join("old.png")).unwrap(), b"old");
}

fn pictures_show_the_body(folder: &Path) {
    let arguments = "--headless --frames 6 --png out.png --gif out.gif";
    expect(&mut sample(CLOTH, folder, arguments), true, &["Saved out.png", "Saved out.gif"]);
    let picture = image::open(folder.join("out.png")).unwrap().into_rgb8();
    let orange = picture.pixels().filter(|pixel| pixel[0] / 3 > pixel[2] / 2 + 10).count();
    let share = orange as f32 / picture.pixels().len() as f32;
    assert!((0.02..0.5).contains(&share), "the cloth covers {share} of the picture");

    let file = std::fs::File::open(folder.join("out.gif")).unwrap();
    let frames: Vec<_> = gif::Decoder::new(file).unwrap().into_iter().map(Result::unwrap).collect();
    assert!(frames.len() == 3 && frames[0].buffer != frames[2].buffer);
}
