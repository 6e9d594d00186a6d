//! A finer mesh is not softer: the static sag of a standing cylinder, by linear finite elements.

use glam::{DMat3, DVec3};

use crate::test_shapes::cylinder;
use crate::{CookSettings, CookedSolid, Model};

const YOUNGS_MODULUS: f64 = 5e4;
const POISSONS_RATIO: f64 = 0.3;
/// In N/m3.
const WEIGHT: f64 = 300.0 * 9.81;
const HEIGHT: f64 = 0.9;

/// How far the top sinks, on a floor without friction that holds the lowest collision vertices.
fn sag(solid: &CookedSolid) -> f64 {
    let mesh = &solid.simulation.mesh;
    let at_height = |y: f64| -> Vec<_> {
        let all = solid.collision.points.iter().zip(&solid.collision_embeddings);
        all.filter(|(point, _)| (point.y - y).abs() < 1e-3).map(|(_, &one)| one).collect()
    };
    let (bottom, top) = (at_height(-HEIGHT / 2.0), at_height(HEIGHT / 2.0));
    let mu = YOUNGS_MODULUS / (2.0 + 2.0 * POISSONS_RATIO);
    let lambda = 2.0 * mu * POISSONS_RATIO / (1.0 - 2.0 * POISSONS_RATIO);
    // The floor is springs that give by about 0.1 mm.
    let spring = WEIGHT * solid.simulation.volume() / 1e-4 / bottom.len() as f64;

    let mut residual = vec![DVec3::ZERO; mesh.points.len()];
    let mut elements = Vec::new();
    for (&tet, &fill) in mesh.tets.iter().zip(&solid.simulation.fills) {
        let volume = mesh.signed_volume(tet) * f64::from(fill);
        let tet = tet.map(|vertex| vertex as usize);
        tet.iter().for_each(|&vertex| residual[vertex].y -= WEIGHT * volume / 4.0);
        elements.push((tet, edges(&mesh.points, tet).inverse(), volume));
    }
    let stiffness_times = |offsets: &[DVec3]| {
        let mut forces = vec![DVec3::ZERO; offsets.len()];
        for &(tet, inverse, volume) in &elements {
            let gradient = edges(offsets, tet) * inverse;
            let pressure = lambda * gradient.diagonal().element_sum();
            let stress = (gradient + gradient.transpose()) * mu + DMat3::IDENTITY * pressure;
            let on_corners = stress * inverse.transpose() * volume;
            for corner in 0..3 {
                forces[tet[corner + 1]] += on_corners.col(corner);
                forces[tet[0]] -= on_corners.col(corner);
            }
        }
        for contact in &bottom {
            let force = spring * contact.position(offsets).y;
            for (vertex, weight) in contact.vertices.into_iter().zip(contact.weights) {
                forces[vertex as usize].y += force * f64::from(weight);
            }
        }
        forces
    };

    // Conjugate gradients.
    let dot = |a: &[DVec3], b: &[DVec3]| a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum::<f64>();
    let (mut offsets, mut direction) = (vec![DVec3::ZERO; residual.len()], residual.clone());
    let mut error = dot(&residual, &residual);
    let enough = 1e-4 * error;
    for _ in 0..2_000 {
        let response = stiffness_times(&direction);
        let step = error / dot(&direction, &response);
        offsets.iter_mut().zip(&direction).for_each(|(moved, along)| *moved += step * along);
        residual.iter_mut().zip(&response).for_each(|(left, taken)| *left -= step * taken);
        let before = std::mem::replace(&mut error, dot(&residual, &residual));
        if error < enough {
            return -top.iter().map(|one| one.position(&offsets).y).sum::<f64>() / top.len() as f64;
        }
        direction.iter_mut().zip(&residual).for_each(|(d, left)| *d = left + error / before * *d);
    }
    panic!("no equilibrium");
}

fn edges(points: &[DVec3], [a, b, c, d]: [usize; 4]) -> DMat3 {
    DMat3::from_cols(points[b] - points[a], points[c] - points[a], points[d] - points[a])
}

#[test]
fn a_barrel_is_equally_heavy_and_stiff_at_every_resolution() {
    let model = Model::from(cylinder(0.3, HEIGHT / 2.0, 48));
    let exact = WEIGHT * HEIGHT * HEIGHT / (2.0 * YOUNGS_MODULUS);
    for resolution in [8, 16, 32] {
        let settings = CookSettings::default().with_resolution(resolution);
        let solid = CookedSolid::cook(&model, &settings).unwrap();
        let (mass, sag) = (300.0 * solid.simulation.volume(), sag(&solid));
        println!("{}\n{mass:.2} kg, sinks {:.2} mm", solid.report, 1e3 * sag);
        approx::assert_abs_diff_eq!(mass / 76.3, 1.0, epsilon = 0.02);
        approx::assert_abs_diff_eq!(sag / exact, 1.0, epsilon = 0.04);
    }
}
