//! What a body's build and masses say about the substeps that a load will need.
//!
//! An edge of length `l` under a tension `T` strains by `T w h² / (2 l)`. The tensions here are rough.
//! They carry a body through the first steps of a new load, until its strain has been measured.

use std::collections::VecDeque;
use std::f64::consts::PI;

use super::edges::{TAIL_RATIO, rigid_edges};
use super::materials;
use crate::adjacency::Adjacency;
use crate::contents::Contents;
use crate::internal::SOFTNESS_FLOOR;
use crate::surface::area_vector;
use crate::vertex::corners;
use crate::{Chain, ConstraintKind, Rod};

/// How many times the tolerance a collider may sink into rods, as a share of their length.
const MAX_SINKING: f64 = 10.0;

/// A *response* is a mean strain over the squared substep, in 1/s².
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    /// The substeps that its materials need in a second.
    pub material_rate: f64,
    /// The response to hanging under an acceleration of 1 m/s².
    pub per_acceleration: f64,
    /// The response to 1 N at one place.
    pub per_force: f64,
    /// The response to gas with an `n R T` of 1 J.
    pub per_gas: f64,
    /// The squared strain over the squared substep, when its rigid edges hold 1 J.
    pub per_energy: f64,
    /// One over the mean length of its rigid edges, or 0, in 1/m.
    pub inv_edge_length: f64,
    /// The most edges between a vertex and the nearest pin, or else an end of the body.
    pub depth: f64,
    /// The area of its faces, in m².
    pub area: f64,
    /// The length of its ropes, in m.
    pub rope_length: f64,
    /// The mass of its free vertices, in kg.
    pub mass: f64,
    /// The time that sound takes to cross its solid, in s.
    pub crossing_time: f64,
    /// The longest side of its bounds as it was built, in m.
    pub size: f64,
    /// Whether it was built with an edge over 5% off its rest length.
    pub is_strained: bool,
    pub pin_count: usize,
    /// Its first pin, or else its first vertex that is no collision vertex.
    pub pivot: u32,
    /// Whether it is a closed surface with nothing but gas inside.
    pub is_shell: bool,
}

impl Demand {
    /// The demand of a body with the masses that it was built with.
    pub fn new(contents: &Contents) -> Self {
        let vertices = &contents.vertices;
        let area = contents.faces.iter().map(|&face| area_vector(corners(vertices, face)).length());
        let ropes = if contents.faces.is_empty() { links(contents).collect() } else { Vec::new() };
        let lengths = ropes.iter().map(|&ends| corners(vertices, ends)).map(|[a, b]| a.distance(b));
        let slowness = contents.solid.tetrahedra.iter().map(|element| {
            f64::from(element.material.density) / f64::from(element.material.youngs_modulus)
        });
        let size = crate::Bounds::of(vertices.iter().map(crate::Vertex::point));
        let shape = Self {
            area: area.sum(),
            size: size.longest_side(),
            is_strained: contents.constraints(ConstraintKind::Edge).iter().any(|edge| {
                let ([a, b], rest) = (
                    corners(vertices, [edge.vertices()[0], edge.vertices()[1]]),
                    f64::from(edge.rest_value()),
                );
                (a.distance(b) - rest).abs() > 0.05 * rest
            }),
            rope_length: lengths.sum(),
            crossing_time: slowness.fold(0.0, f64::max).sqrt() * size.longest_side(),
            is_shell: contents.cells().next().is_none() && contents.volume_or_fault().is_ok(),
            ..Self::default()
        };
        let built = shape.weighed(contents, |vertex| vertices[vertex as usize].inv_mass());
        Self { material_rate: materials::rate(contents, built.depth), ..built }
    }

    /// Adapts the built body's demand to other masses.
    pub fn with_masses(self, contents: &Contents, inv_masses: &[f32]) -> Self {
        let material_rate = self.material_rate * materials::lightness(contents, inv_masses).sqrt();
        Self { material_rate, ..self.weighed(contents, |vertex| inv_masses[vertex as usize]) }
    }

    fn weighed(self, contents: &Contents, inv_mass: impl Fn(u32) -> f32) -> Self {
        let count = contents.vertices.len() as u32;
        let real = (0..count).filter(|&vertex| contents.solid.collision.point(vertex).is_none());
        let pins: Vec<u32> = real.clone().filter(|&vertex| inv_mass(vertex) == 0.0).collect();
        let levels = levels(contents, &pins);

        // What lies beyond each level hangs from the links that leave it.
        let depth = levels.iter().copied().max().unwrap_or(0) as usize;
        let (mut beyond, mut cuts) = (vec![0.0; depth + 2], vec![0.0f64; depth + 1]);
        for vertex in real.clone().filter(|&vertex| inv_mass(vertex) > 0.0) {
            beyond[levels[vertex as usize] as usize] += f64::from(inv_mass(vertex)).recip();
        }
        (0..=depth).rev().for_each(|level| beyond[level] += beyond[level + 1]);
        let level_of = |ends: [u32; 2]| ends.map(|end| levels[end as usize] as usize);
        for [a, b] in links(contents).map(level_of).filter(|[a, b]| a != b) {
            cuts[a.min(b)] += 1.0;
        }
        let width = (cuts.iter().sum::<f64>() / depth.max(1) as f64).max(1.0);
        // Without pins a body lies on something, which spreads the load.
        let narrowest = if pins.is_empty() { width } else { 1.0 };

        let (mut responses, mut softness, mut lengths) = (Vec::new(), 0.0, 0.0);
        for (ends, length) in rigid_edges(contents) {
            let weight = f64::from(inv_mass(ends[0])) + f64::from(inv_mass(ends[1]));
            if weight > 0.0 {
                let ([a, b], per_tension) = (level_of(ends), weight / (2.0 * f64::from(length)));
                // Of the links that leave a level, about half run along the load.
                let bearing = (cuts[a.min(b)] / 2.0).max(narrowest);
                responses.push(per_tension * beyond[a.min(b) + 1] / bearing);
                (softness, lengths) = (softness + per_tension, lengths + f64::from(length));
            }
        }
        // A chain gives way only by the floor on its softness, which counts under a millionfold load.
        let (mut chain_responses, mut chain_softness) = (Vec::new(), 0.0f64);
        let chained = contents.chains.iter().flat_map(Chain::edges);
        for link in chained.filter_map(|&edge| contents.constraints(ConstraintKind::Edge).get(edge))
        {
            let ends = [link.vertices()[0], link.vertices()[1]];
            let weight = f64::from(SOFTNESS_FLOOR * (inv_mass(ends[0]) + inv_mass(ends[1])));
            let ([a, b], per_tension) =
                (level_of(ends), weight / f64::from(link.rest_value()).max(1e-6));
            chain_responses.push(per_tension * beyond[a.min(b) + 1] / cuts[a.min(b)].max(1.0));
            chain_softness += per_tension;
        }
        chain_softness /= chain_responses.len().max(1) as f64;
        let edges = (responses.len() as f64).max(1.0);
        let (softness, length) = (softness / edges, lengths / edges);
        let inv_edge_length = if length > 0.0 { length.recip() } else { 0.0 };
        // Rods that are solved directly bear their own loads, but a contact sinks in by `w h²` as ever.
        let rods = contents.rods.rods.iter();
        let rods = rods.filter_map(|rod| Some(inv_mass(rod.vertices()[1]) / rod.rest_length()?));
        let per_contact = rods.map(f64::from).sum::<f64>() / contents.rods.rods.len().max(1) as f64;
        let per_contact = per_contact / MAX_SINKING;
        // In a sheet a force spreads over a few edges, and meets them at a slant.
        let per_edge = softness * (8.0 / width).min(1.0);
        let is_tethered =
            !(pins.is_empty() || contents.constraints(ConstraintKind::Tether).is_empty());
        Self {
            per_acceleration: (overall(responses) * if is_tethered { 0.2 } else { 1.0 })
                .max(overall(chain_responses)),
            per_force: chain_softness.max(if length > 0.0 { per_edge } else { per_contact }),
            per_gas: softness * length * self.tension_per_gas(contents),
            per_energy: 2.0 * softness * inv_edge_length / edges,
            inv_edge_length,
            depth: depth as f64,
            mass: beyond[0],
            pin_count: pins.len(),
            pivot: pins.iter().copied().chain(real).next().unwrap_or(0),
            ..self
        }
    }

    /// The tension that gas puts in an edge of 1 m, in N/J. A sphere's skin bears `p R / 2` a metre, and an
    /// edge of even triangles stands for `1 / sqrt(3)` of its length. A flat bag fills before it is taut.
    fn tension_per_gas(&self, contents: &Contents) -> f64 {
        let Some(volume) = contents.volume_or_fault().ok().filter(|_| self.area > 0.0) else {
            return 0.0;
        };
        let radius = (self.area / (4.0 * PI)).sqrt();
        radius / (2.0 * 3f64.sqrt() * f64::from(volume).max(self.area * radius / 6.0))
    }
}

/// The pairs of vertices that pass a load on.
fn links(contents: &Contents) -> impl Iterator<Item = [u32; 2]> + Clone {
    let edges = contents.constraints(ConstraintKind::Edge).iter();
    let edges = edges.map(|edge| [edge.vertices()[0], edge.vertices()[1]]);
    let elements = contents.solid.tetrahedra.iter().map(|element| element.vertices());
    let sides = elements.flat_map(|[a, b, c, d]| [[a, b], [b, c], [c, d], [d, a]]);
    edges.chain(contents.rods.rods.iter().map(Rod::vertices)).chain(sides)
}

/// The number of links from each vertex to the nearest pin. A part with no pin counts from its first
/// vertex.
fn levels(contents: &Contents, pins: &[u32]) -> Vec<u32> {
    let count = contents.vertices.len();
    let neighbours = Adjacency::new(count, links(contents).flat_map(|[a, b]| [(a, b), (b, a)]));
    let (mut levels, mut queue) = (vec![u32::MAX; count], VecDeque::from(pins.to_vec()));
    pins.iter().for_each(|&pin| levels[pin as usize] = 0);
    let mut seeds = 0..count as u32;
    while let Some(vertex) =
        queue.pop_front().or_else(|| seeds.find(|&seed| levels[seed as usize] == u32::MAX))
    {
        if levels[vertex as usize] == u32::MAX {
            levels[vertex as usize] = 0;
        }
        for &next in neighbours.of(vertex) {
            if levels[next as usize] == u32::MAX {
                levels[next as usize] = levels[vertex as usize] + 1;
                queue.push_back(next);
            }
        }
    }
    levels
}

/// The mean response, or the 99th percentile over `TAIL_RATIO` if that is larger.
fn overall(mut responses: Vec<f64>) -> f64 {
    if responses.is_empty() {
        return 0.0;
    }
    let (mean, rank) =
        (responses.iter().sum::<f64>() / responses.len() as f64, responses.len() * 99 / 100);
    mean.max(*responses.select_nth_unstable_by(rank, f64::total_cmp).1 / TAIL_RATIO)
}
