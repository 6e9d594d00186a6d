//! Samples of what stretches like a spring, which say how fast a body may snap back.
//!
//! The end of a band that is let go moves at its strain times the speed of sound in it.

use std::collections::BTreeMap;

use super::edges::{SAMPLE_GROUP, iterated, spread};
use crate::ConstraintKind;
use crate::contents::Contents;
use crate::vertex::corners;

/// The most kinds of spring that are measured in a body. Each takes one group of samples.
const MAX_KINDS: usize = 4;

/// A compliant edge or rod, or an edge of a tetrahedron.
#[derive(Clone, Copy)]
pub(crate) struct Spring {
    pub ends: [u32; 2],
    /// Its rest length, in m.
    pub length: f32,
    /// The time that sound takes along it, in s.
    pub time: f32,
}

impl Spring {
    /// The speed at which it recoils from a strain, in m/s. A substep of `h` softens it.
    pub fn recoil_speed(&self, strain: f32, h: f32) -> f32 {
        strain * self.length / (self.time * self.time + h * h).sqrt()
    }
}

/// Whole groups of samples. Within a group, the speed of sound varies by a factor of two at most.
pub(super) fn sample_springs(contents: &Contents) -> Vec<Spring> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for spring in springs(contents) {
        let speed = spring.length / spring.time;
        if speed.is_normal() && spring.length.is_normal() {
            kinds.entry(speed.to_bits() >> 23).or_default().push(spring);
        }
    }
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.sort_by_key(|kind| std::cmp::Reverse(kind.len()));
    kinds.iter().take(MAX_KINDS).flat_map(|kind| spread(kind).take(SAMPLE_GROUP)).collect()
}

fn springs(contents: &Contents) -> impl Iterator<Item = Spring> {
    let compliant = |ends: [u32; 2], length, compliance: f32| {
        let weight: f32 = ends.iter().map(|&end| contents.vertices[end as usize].inv_mass()).sum();
        Spring { ends, length, time: (compliance / weight).sqrt() }
    };
    let edges = iterated(contents, ConstraintKind::Edge).map(move |edge| {
        compliant([edge.vertices()[0], edge.vertices()[1]], edge.rest_value(), edge.compliance())
    });
    let rods = contents.rods.rods.iter();
    let rods = rods.filter_map(move |rod| {
        Some(compliant(rod.vertices(), rod.rest_length()?, rod.compliance()))
    });
    let sides = contents.solid.tetrahedra.iter().flat_map(|element| {
        let ([a, b, c, d], material) = (element.vertices(), element.material);
        let slowness = (material.density / material.youngs_modulus).sqrt();
        [[a, b], [b, c], [c, d]].map(|ends| {
            let [from, to] = corners(&contents.vertices, ends);
            let length = from.distance(to) as f32;
            Spring { ends, length, time: length * slowness }
        })
    });
    edges.chain(rods).chain(sides)
}
