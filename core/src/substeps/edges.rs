//! The edges whose strain backends measure, and the statistics of those measurements.

use super::springs::{Spring, sample_springs};
use crate::contents::Contents;
use crate::rod::is_direct;
use crate::{Chain, Constraint, ConstraintKind};

/// The largest strain among this many edges is near the 99th percentile.
pub const SAMPLE_GROUP: usize = 64;

/// The 99th percentile of the strain may be this many times the tolerance of the mean.
pub(super) const TAIL_RATIO: f64 = 2.5;

/// An edge or rod that is measured.
#[derive(Clone, Copy, Debug)]
pub struct EdgeSample {
    /// The solver indices of its two vertices.
    pub slots: [u32; 2],
    /// One over its rest length, in 1/m.
    pub inv_length: f32,
}

/// The constraints of a kind that Gauss-Seidel iterations solve: all but the links of chains.
pub(super) fn iterated(
    contents: &Contents,
    kind: ConstraintKind,
) -> impl Iterator<Item = Constraint<'_>> + Clone {
    let chains = contents.chains.iter().filter(|_| kind == ConstraintKind::Edge);
    let mut links: Vec<u32> = chains.flat_map(Chain::edges).copied().collect();
    links.sort_unstable();
    let all = (0..).zip(contents.constraints(kind).iter());
    all.filter(move |(index, _)| links.binary_search(index).is_err()).map(|(_, one)| one)
}

/// The ends and the rest length of each edge and rod whose length depends on the substep alone.
pub(super) fn rigid_edges(contents: &Contents) -> impl Iterator<Item = ([u32; 2], f32)> + Clone {
    let edges = iterated(contents, ConstraintKind::Edge).filter(|edge| edge.compliance() == 0.0);
    let edges = edges.map(|edge| ([edge.vertices()[0], edge.vertices()[1]], edge.rest_value()));
    let rods = contents.rods.rods.iter().enumerate();
    let rods = rods.filter(|&(index, rod)| rod.compliance() == 0.0 && !is_direct(contents, index));
    let rods = rods.filter_map(|(_, rod)| Some((rod.vertices(), rod.rest_length()?)));
    edges.chain(rods).filter(|(_, length)| length.is_normal())
}

/// The edges of a body that are measured.
pub(crate) struct Samples {
    /// Whole groups of springs, and then rigid edges.
    pub edges: Vec<EdgeSample>,
    /// One of the springs of each of those groups.
    pub springs: Vec<Spring>,
}

impl Samples {
    pub fn new(contents: &Contents) -> Self {
        let (springs, rigid) = (sample_springs(contents), Vec::from_iter(rigid_edges(contents)));
        let count = rigid.len().min(SAMPLE_GROUP * if rigid.len() > 4_096 { 16 } else { 8 });
        let slot = |vertex: u32| contents.schedule.slot_of_vertex[vertex as usize];
        let sample = |(ends, length): ([u32; 2], f32)| EdgeSample {
            slots: ends.map(slot),
            inv_length: length.recip(),
        };
        let elastic = springs.iter().map(|spring| (spring.ends, spring.length));
        Self {
            edges: elastic.chain(spread(&rigid).take(count)).map(sample).collect(),
            springs: springs.into_iter().step_by(SAMPLE_GROUP).collect(),
        }
    }

    pub fn rigid_count(&self) -> usize {
        self.edges.len() - self.springs.len() * SAMPLE_GROUP
    }
}

/// Goes round `all` for ever, so that any run of the items is spread over all of them.
pub(super) fn spread<T: Copy>(all: &[T]) -> impl Iterator<Item = T> {
    // A stride at the golden ratio spreads them evenly. With no common divisor, it meets each once in a round.
    let total = all.len() as u64;
    let stride = ((0.618_034 * total as f64) as u64..).find(|&stride| gcd(stride, total) == 1);
    (0..).map(move |i: u64| all[(i * stride.unwrap_or(1) % total) as usize])
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Sums up the groups of one body.
#[derive(Default)]
pub(crate) struct Strains {
    sum: f64,
    /// The sum of the roots of each group's largest strain. Substeps scale with the root, which also
    /// tempers an outlier.
    roots: f64,
    groups: f64,
}

impl Strains {
    /// Adds the sum and the largest of one group's strains.
    pub fn add(&mut self, [sum, largest]: [f32; 2]) {
        self.sum += f64::from(sum);
        self.roots += f64::from(largest).sqrt();
        self.groups += 1.0;
    }

    /// The figure to hold to the tolerance, for a body with so many samples.
    pub fn overall(&self, samples: usize) -> f64 {
        let root = self.roots / self.groups;
        (self.sum / samples as f64).max(root * root / TAIL_RATIO)
    }
}
