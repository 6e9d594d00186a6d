//! The benchmark scenes are fair, and their strain has a meaning.

use glam::Vec3;
use pliant::CpuBackend;
use pliant_samples::benchmarks::rest_lengths;
use pliant_samples::scenes::foam_fem;
use pliant_samples::{Scene, TIME_STEP};

const HEIGHT: f32 = 2.3;

/// How far the top face of `foam_fem` is below its height on the floor, in m, once it rests.
fn loss_of_height(substeps: u32) -> f32 {
    let scene = foam_fem::scene().unwrap();
    let cube = scene.bodies[0].clone().with_substeps(substeps).with_allow_sleeping(false);
    let shared = cube.shared_settings().clone();
    let mut world = Scene { bodies: vec![cube], ..scene }.start(CpuBackend::new()).unwrap();
    let body = world.soft_bodies().next().unwrap();
    let built: Vec<_> = shared.vertices().iter().map(|vertex| vertex.position()).collect();
    let top: Vec<_> = (0..built.len()).filter(|&v| built[v][1] > HEIGHT / 2.0 - 0.01).collect();

    let mut losses = Vec::new();
    for step in 0..240 {
        world.step(TIME_STEP).unwrap();
        let now = world.positions(body).unwrap();
        let is_inverted = shared.tetrahedra().iter().any(|tetrahedron| {
            volume(&built, tetrahedron.vertices()) * volume(&now, tetrahedron.vertices()) <= 0.0
        });
        assert!(!is_inverted, "a tetrahedron is inverted in step {step} of {substeps} substeps");
        losses.push(top.iter().map(|&v| HEIGHT - now[v][1]).sum::<f32>() / top.len() as f32);
    }
    let (loss, last) = (losses[losses.len() - 1], &losses[losses.len() - 30..]);
    assert!(
        last.iter().all(|value| (value - loss).abs() < 0.01 * loss),
        "it still moves: {last:?}"
    );
    loss
}

fn volume(positions: &[[f32; 3]], corners: [u32; 4]) -> f32 {
    let [a, b, c, d] = corners.map(|vertex| Vec3::from(positions[vertex as usize]));
    (b - a).cross(c - a).dot(d - a) / 6.0
}

/// Free to spread, it would lose `density g height² / (2 E)`. The floor's friction holds it a little.
#[test]
fn foam_fem_settles_near_its_right_height() {
    let (loss, free) = (loss_of_height(foam_fem::SUBSTEPS), 9_810.0 * HEIGHT * HEIGHT / 2e6);
    approx::assert_abs_diff_eq!(loss / free, 1.0, epsilon = 0.2);
}

#[test]
#[ignore = "200 substeps take a minute: run it when the elements change"]
fn foam_fem_has_the_fewest_substeps_that_are_fair() {
    let [fewer, chosen, right] =
        [foam_fem::SUBSTEPS - 1, foam_fem::SUBSTEPS, 200].map(loss_of_height);
    assert!(chosen < 1.2 * right && 1.2 * right < fewer, "{fewer}, {chosen} and {right}");
}

/// The grid has 39,744 edges along its axes, and a diagonal on each of its 38,088 squares.
#[test]
fn strain_is_measured_once_on_each_side_of_the_tetrahedra() {
    let scene = foam_fem::scene().unwrap();
    let lengths: Vec<_> =
        rest_lengths(scene.bodies[0].shared_settings()).map(|(_, rest)| rest).collect();
    let count = |length: f32| lengths.iter().filter(|&other| (other - length).abs() < 1e-5).count();
    assert_eq!([count(0.1), count(0.1 * 2f32.sqrt()), lengths.len()], [39_744, 38_088, 77_832]);
}
