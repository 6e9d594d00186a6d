//! The mass and the moment of inertia of each rod.

use super::Rod;
use crate::Vertex;

/// Each rod's mass in kg, from the lighter of its ends for their length of rod, since the heavier
/// one may carry a load. It is infinite between two pins. The rods must have their lengths.
pub(super) fn masses(rods: &[Rod], vertices: &[Vertex]) -> Vec<f64> {
    let length = |rod: &Rod| f64::from(rod.length(vertices));
    let mut shares = vec![0.0; vertices.len()];
    for rod in rods {
        rod.vertices.iter().for_each(|&end| shares[end as usize] += length(rod) / 2.0);
    }
    let lightness = |end: u32| f64::from(vertices[end as usize].inv_mass()) * shares[end as usize];
    let mass = |rod: &Rod| length(rod) / lightness(rod.vertices[0]).max(lightness(rod.vertices[1]));
    rods.iter().map(mass).collect()
}

/// What [`Rod::with_inv_mass`] describes, for a rod of `mass` kg.
pub(super) fn default_inv_mass(rod: &Rod, mass: f64, vertices: &[Vertex]) -> f32 {
    let [a, b] = rod.vertices.map(|vertex| vertices[vertex as usize].inv_mass());
    if rod.is_jolts || a.min(b) == 0.0 {
        return a.min(b);
    }
    // The vertices already resist a turn across the rod, so this matters most about its axis.
    let square = |size: f32| f64::from(size) * f64::from(size);
    let inertia = match rod.material.and_then(|material| material.radius()) {
        Some(radius) => mass * square(radius) / 2.0,
        None => mass * square(rod.length(vertices)) / 12.0,
    };
    ((0.25 / inertia) as f32).clamp(f32::MIN_POSITIVE, f32::MAX)
}
