//! Checks chains, and finds the edges that they stand for.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::Chain;
use crate::constraint::Definitions;
use crate::surface::ordered;
use crate::{ConstraintList, Edge, Element, Error};

impl Definitions {
    /// The user's edges, and then those that chains lack.
    pub(crate) fn all_edges(&self) -> Cow<'_, [Edge]> {
        if self.chains.is_empty() {
            return Cow::Borrowed(&self.kinds.edges);
        }
        let (mut edges, mut known) = (self.kinds.edges.clone(), HashMap::new());
        for (index, edge) in edges.iter().enumerate() {
            known.entry(ordered(edge.vertices())).or_insert(index);
        }
        for chain in &self.chains {
            for ends in chain.pairs() {
                let index = *known.entry(ordered(ends)).or_insert_with(|| {
                    edges.push(Edge::new(ends));
                    edges.len() - 1
                });
                edges[index] = edges[index].with_compliance(chain.compliance);
            }
        }
        Cow::Owned(edges)
    }

    /// Call this before the edges are checked, so that an error names the chain.
    pub(crate) fn check_chains(&self, vertex_count: usize) -> Result<(), Error> {
        for (index, chain) in self.chains.iter().enumerate() {
            let (element, count) = (Element::at("chain", index), chain.vertices.len());
            element.require(count >= 2, "the number of vertices", count, "at least 2")?;
            element.non_negative("compliance", chain.compliance)?;
            let mut seen = HashSet::with_capacity(count);
            for &vertex in &chain.vertices {
                element.in_range(vertex, vertex_count)?;
                if !seen.insert(vertex) {
                    return Err(Error::RepeatedVertex { element, vertex });
                }
            }
        }
        Ok(())
    }

    /// Finds each chain's links among [`all_edges`](Self::all_edges).
    pub(crate) fn link_chains(&self, edges: &ConstraintList) -> Result<Vec<Chain>, Error> {
        let (mut chains, mut unclaimed, mut links) = (self.chains.clone(), HashMap::new(), 0);
        for (index, edge) in (0..).zip(edges.iter()).take_while(|_| !chains.is_empty()) {
            let ends = ordered([edge.vertices()[0], edge.vertices()[1]]);
            unclaimed.entry(ends).or_insert((index, edge.rest_value()));
        }
        for (index, chain) in chains.iter_mut().enumerate() {
            let element = Element::at("chain", index);
            let claim = |ends| {
                let (edge, length) = unclaimed
                    .remove(&ordered(ends))
                    .ok_or(element.not_allowed("one of its links is in an earlier chain"))?;
                element.positive("the length of a link", length).map(|()| edge)
            };
            chain.edges = chain.pairs().map(claim).collect::<Result<_, _>>()?;
            chain.first_link = links;
            links += chain.edges.len();
        }
        Ok(chains)
    }
}
