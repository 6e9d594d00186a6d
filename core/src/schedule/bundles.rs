//! Finds a pattern again and again among one tile's constraints, greedily.

use super::pattern::{BUNDLE_VERTICES, Bundling, Pattern};
use crate::adjacency::Adjacency;

/// With fewer bundles of a pattern, lanes would stay empty. Those are broken up again.
const MIN_BUNDLES: usize = 24;

/// A search gives up after looking at this many constraints, so a busy vertex costs no more.
const SEARCH_BUDGET: usize = 1_000;

/// Failing is the slowest outcome, so one constraint in this many is tried first.
const PROBE_STRIDE: usize = 11;

/// A cluster of constraints that is solved on one load: its vertices and its constraints.
pub type Bundle<'a> = (&'a [u16], &'a [u32]);

/// Bundles of one pattern.
#[derive(Debug)]
pub struct Bundles {
    /// What each of them looks like.
    pub pattern: &'static Pattern,
    /// For each bundle, the pattern's vertices, as indices within the tile.
    pub vertices: Vec<u16>,
    /// For each bundle, the pattern's members, as indices into the body's list of their kind.
    pub constraints: Vec<u32>,
}

impl Bundles {
    pub(super) fn new(pattern: &'static Pattern) -> Self {
        Self { pattern, vertices: Vec::new(), constraints: Vec::new() }
    }

    /// The vertices and constraints of each bundle.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Bundle<'_>> + Clone {
        let vertices = self.vertices.chunks_exact(self.pattern.vertex_count());
        vertices.zip(self.constraints.chunks_exact(self.pattern.members.len()))
    }
}

/// A constraint's vertices within the tile. One that has fewer repeats its last.
pub(super) type Corners = [u16; 4];

/// Puts each constraint in one bundle. `corners` has their vertices, which are below `vertices`.
pub(super) fn find(
    bundling: &'static Bundling,
    constraints: &[u32],
    corners: &[Corners],
    vertices: usize,
) -> impl Iterator<Item = Bundles> {
    // Sweeping across the tile packs bundles side by side, and leaves few gaps.
    let lowest = (0..).zip(corners).map(|(i, &[a, b, c, d])| (a.min(b).min(c).min(d).into(), i));
    let mut loose: Vec<u32> = Adjacency::new(vertices, lowest).into_items();
    let arity = bundling.symmetries[0].len();
    bundling.patterns.iter().map(move |pattern| {
        let mut bundles = Bundles::new(pattern);
        if pattern.members.len() == 1 {
            loose.iter().for_each(|&i| bundles.vertices.extend(&corners[i as usize][..arity]));
            bundles.constraints = std::mem::take(&mut loose);
        } else if loose.len() >= MIN_BUNDLES * pattern.members.len() {
            let ends = loose.iter().flat_map(|&index| {
                let slots = &corners[index as usize];
                slots[..arity].iter().map(move |&vertex| (vertex.into(), (index, *slots)))
            });
            let touching = Adjacency::new(vertices, ends);
            let mut search = Search {
                symmetries: bundling.symmetries,
                touching: &touching,
                plan: &plan(pattern),
                is_taken: vec![false; corners.len()],
                chosen: vec![0; pattern.members.len()],
                binding: [0; BUNDLE_VERTICES],
                budget: 0,
            };
            let seeds = loose.iter().map(|&seed| (seed, corners[seed as usize]));
            let mut hits = seeds.clone().step_by(PROBE_STRIDE).filter(|&seed| search.fits(seed));
            if hits.nth(MIN_BUNDLES / PROBE_STRIDE).is_some() {
                seeds.for_each(|seed| search.take(seed, &mut bundles));
            }
            if bundles.iter().len() >= MIN_BUNDLES {
                loose.retain(|&constraint| !search.is_taken[constraint as usize]);
            } else {
                bundles = Bundles::new(pattern);
            }
        }
        bundles.constraints.iter_mut().for_each(|index| *index = constraints[*index as usize]);
        bundles
    })
}

/// A constraint's place among those of the tile, and its vertices.
type Candidate = (u32, Corners);

/// The tile's vertex for one of the pattern's that is yet to be found.
const UNKNOWN: u16 = u16::MAX;

/// A member of the pattern, as the search meets it.
struct Wanted {
    place: usize,
    /// The corners that earlier members have too, and the others: each with the pattern's vertex.
    known: Vec<[u8; 2]>,
    new: Vec<[u8; 2]>,
    /// Three of the pattern's vertices among the known. It repeats the last.
    anchors: [u8; 3],
}

/// A backtracking search for one pattern.
struct Search<'a> {
    symmetries: &'static [&'static [u8]],
    touching: &'a Adjacency<Candidate>,
    plan: &'a [Wanted],
    is_taken: Vec<bool>,
    /// By place in the pattern.
    chosen: Vec<u32>,
    /// The tile's vertex for each of the pattern's.
    binding: [u16; BUNDLE_VERTICES],
    budget: usize,
}

impl Search<'_> {
    /// Adds a bundle that begins with `seed`, if there is one.
    fn take(&mut self, seed: Candidate, bundles: &mut Bundles) {
        if !self.is_taken[seed.0 as usize] && self.fits(seed) {
            bundles.vertices.extend(&self.binding[..bundles.pattern.vertex_count()]);
            bundles.constraints.extend(&self.chosen);
            self.chosen.iter().for_each(|&member| self.is_taken[member as usize] = true);
        }
    }

    fn fits(&mut self, seed: Candidate) -> bool {
        (self.budget, self.binding) = (SEARCH_BUDGET, [UNKNOWN; BUNDLE_VERTICES]);
        self.place(seed, 0)
    }

    /// Tries a constraint as step `depth` of the plan, and goes on from there.
    fn place(&mut self, (constraint, corners): Candidate, depth: usize) -> bool {
        let (Wanted { place, known, new, .. }, before) = (&self.plan[depth], self.binding);
        for order in self.symmetries {
            let found = |corner: u8| corners[usize::from(order[usize::from(corner)])];
            let is_free =
                |vertex| before.iter().fold(true, |free, &bound| free & (bound != vertex));
            if known.iter().all(|&[corner, vertex]| before[usize::from(vertex)] == found(corner))
                && new.iter().all(|&[corner, _]| is_free(found(corner)))
            {
                new.iter().for_each(|&[corner, vertex]| {
                    self.binding[usize::from(vertex)] = found(corner)
                });
                self.chosen[*place] = constraint;
                if self.complete(depth + 1) {
                    return true;
                }
                self.binding = before;
            }
        }
        false
    }

    fn complete(&mut self, depth: usize) -> bool {
        let Some(wanted) = self.plan.get(depth) else { return true };
        let anchor = |i: usize| self.binding[usize::from(wanted.anchors[i])];
        let (candidates, others) = (self.touching.of(anchor(0).into()), [anchor(1), anchor(2)]);
        let Some(budget) = self.budget.checked_sub(candidates.len()) else { return false };
        self.budget = budget;
        for &candidate @ (index, corners) in candidates {
            if has(corners, others[0]) & has(corners, others[1])
                && !self.is_taken[index as usize]
                && self.place(candidate, depth)
            {
                return true;
            }
        }
        false
    }
}

/// Whether any corner is `vertex`, in one word: only a part that is zero borrows into its top bit.
fn has([a, b, c, d]: Corners, vertex: u16) -> bool {
    const ONES: u64 = 0x0001_0001_0001_0001;
    let all = u64::from(a) | u64::from(b) << 16 | u64::from(c) << 32 | u64::from(d) << 48;
    (all ^ (ONES * u64::from(vertex))).wrapping_sub(ONES) & (ONES << 15) != 0
}

/// Takes next the member with the fewest unknown vertices, so that wrong guesses fail early.
fn plan(pattern: &Pattern) -> Vec<Wanted> {
    let mut plan: Vec<_> = pattern.members.iter().copied().enumerate().collect();
    for step in 1..plan.len() {
        let (before, after) = plan.split_at_mut(step);
        let is_new = |vertex: &&u8| before.iter().all(|(_, corners)| !corners.contains(vertex));
        after.sort_by_key(|(_, corners)| corners.iter().filter(is_new).count());
    }
    let mut is_known = [false; BUNDLE_VERTICES];
    let wanted = |(place, vertices): (usize, &[u8])| {
        let corners = (0..).zip(vertices).map(|(corner, &vertex)| [corner, vertex]);
        let (known, new): (Vec<_>, Vec<_>) = corners
            .partition(|&[_, vertex]| std::mem::replace(&mut is_known[usize::from(vertex)], true));
        let anchors = [0, 1, 2].map(|i| known.get(i).or(known.last()).map_or(0, |pair| pair[1]));
        Wanted { place, known, new, anchors }
    };
    plan.into_iter().map(wanted).collect()
}
