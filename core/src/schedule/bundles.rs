//! Finds a pattern again and again among one tile's constraints, greedily.

use super::pattern::{BUNDLE_VERTICES, Bundling, Pattern};
use crate::adjacency::Adjacency;

/// With fewer bundles of a pattern, lanes would stay empty. Those are broken up again.
const FEWEST_BUNDLES: usize = 24;

/// A search gives up after looking at this many constraints, so a busy vertex costs no more.
const SEARCH_BUDGET: usize = 1_000;

/// Its vertices and its constraints.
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

/// Puts each constraint in one bundle. `corners` has their vertices, which are below `vertices`.
pub(super) fn find(
    bundling: &'static Bundling,
    constraints: &[u32],
    corners: &[u16],
    vertices: usize,
) -> impl Iterator<Item = Bundles> {
    let corners: Vec<_> = corners.chunks_exact(corners.len() / constraints.len()).collect();
    // Sweeping across the tile packs bundles side by side, and leaves few gaps.
    let mut loose: Vec<_> = (0..constraints.len() as u32).collect();
    loose.sort_by_cached_key(|&constraint| corners[constraint as usize].iter().min());
    bundling.patterns.iter().map(move |pattern| {
        let mut bundles = Bundles::new(pattern);
        if pattern.members.len() == 1 {
            bundles.vertices.extend(loose.iter().flat_map(|&i| corners[i as usize]));
            bundles.constraints = std::mem::take(&mut loose);
        } else if loose.len() >= FEWEST_BUNDLES * pattern.members.len() {
            let ends = |&i: &u32| corners[i as usize].iter().map(move |&vertex| (vertex.into(), i));
            let touching = Adjacency::new(vertices, loose.iter().flat_map(ends));
            let mut search = Search::new(bundling, pattern, &corners, &touching);
            let found = search.take_all(&loose);
            if found.iter().len() >= FEWEST_BUNDLES {
                loose.retain(|&constraint| !search.is_taken[constraint as usize]);
                bundles = found;
            }
        }
        bundles.constraints.iter_mut().for_each(|index| *index = constraints[*index as usize]);
        bundles
    })
}

/// The tile's vertex for each of the pattern's, or `UNKNOWN`.
type Binding = [u16; BUNDLE_VERTICES];
const UNKNOWN: u16 = u16::MAX;

/// A backtracking search for one pattern.
struct Search<'a> {
    pattern: &'static Pattern,
    symmetries: &'static [&'static [u8]],
    corners: &'a [&'a [u16]],
    touching: &'a Adjacency<u32>,
    /// The pattern's members in the order they are looked for: each one's place and corners.
    plan: Vec<(usize, &'static [u8])>,
    is_taken: Vec<bool>,
    /// By place in the pattern.
    chosen: Vec<u32>,
    budget: usize,
}

impl<'a> Search<'a> {
    fn new(
        bundling: &Bundling,
        pattern: &'static Pattern,
        corners: &'a [&'a [u16]],
        touching: &'a Adjacency<u32>,
    ) -> Self {
        Self {
            pattern,
            symmetries: bundling.symmetries,
            corners,
            touching,
            plan: plan(pattern),
            is_taken: vec![false; corners.len()],
            chosen: vec![0; pattern.members.len()],
            budget: 0,
        }
    }

    fn take_all(&mut self, seeds: &[u32]) -> Bundles {
        let (mut bundles, vertices) = (Bundles::new(self.pattern), self.pattern.vertex_count());
        for &seed in seeds {
            self.budget = SEARCH_BUDGET;
            if !self.is_taken[seed as usize]
                && let Some(binding) = self.place(seed, 0, [UNKNOWN; BUNDLE_VERTICES])
            {
                bundles.vertices.extend(&binding[..vertices]);
                bundles.constraints.extend(&self.chosen);
                self.chosen.iter().for_each(|&member| self.is_taken[member as usize] = true);
            }
        }
        bundles
    }

    /// Tries `constraint` as step `depth` of the plan, and goes on from there.
    fn place(&mut self, constraint: u32, depth: usize, binding: Binding) -> Option<Binding> {
        let ((place, wanted), corners) = (self.plan[depth], self.corners[constraint as usize]);
        self.chosen[place] = constraint;
        self.symmetries.iter().find_map(|order| {
            let found = order.iter().map(|&corner| corners[usize::from(corner)]);
            self.complete(depth + 1, bind(binding, wanted, found)?)
        })
    }

    fn complete(&mut self, depth: usize, binding: Binding) -> Option<Binding> {
        let Some(&(_, wanted)) = self.plan.get(depth) else { return Some(binding) };
        let known = wanted.iter().map(|&vertex| binding[usize::from(vertex)]);
        let mut known = known.filter(|&vertex| vertex != UNKNOWN);
        let candidates = self.touching.of(known.next()?.into());
        self.budget = self.budget.checked_sub(candidates.len())?;
        candidates.iter().find_map(|&candidate| {
            let has = |vertex| self.corners[candidate as usize].contains(&vertex);
            let fits = !self.is_taken[candidate as usize] && known.clone().all(has);
            if fits { self.place(candidate, depth, binding) } else { None }
        })
    }
}

/// `None` if a pattern's vertex would be two of the tile's, or the other way round.
fn bind(mut binding: Binding, wanted: &[u8], found: impl Iterator<Item = u16>) -> Option<Binding> {
    for (&wanted, found) in wanted.iter().zip(found) {
        match binding[usize::from(wanted)] {
            known if known == found => {}
            UNKNOWN if !binding.contains(&found) => binding[usize::from(wanted)] = found,
            _ => return None,
        }
    }
    Some(binding)
}

/// Takes next the member with the fewest unknown vertices, so that wrong guesses fail early.
fn plan(pattern: &Pattern) -> Vec<(usize, &'static [u8])> {
    let mut plan: Vec<_> = pattern.members.iter().copied().enumerate().collect();
    for step in 1..plan.len() {
        let (before, after) = plan.split_at_mut(step);
        let is_new = |vertex: &&u8| before.iter().all(|(_, corners)| !corners.contains(vertex));
        after.sort_by_key(|(_, corners)| corners.iter().filter(is_new).count());
    }
    plan
}
