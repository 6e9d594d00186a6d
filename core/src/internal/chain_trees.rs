//! Joins the chains of a body that share a free vertex into trees, each of which is solved as one.

use super::MAX_TREE_LINKS;
use crate::Chain;

const NONE: u32 = u32::MAX;

/// A vertex of a tree.
#[derive(Clone, Copy)]
pub(crate) struct TreeNode {
    pub vertex: u32,
    /// Its link towards the root: a chain, and a link of that. The root has none.
    pub link: Option<[usize; 2]>,
    /// The node at the other end of that link.
    pub parent: u32,
    /// Whether no earlier node has the same parent.
    pub is_first_child: bool,
}

/// A vertex of a chain that the search has yet to visit.
#[derive(Clone, Copy)]
struct Visit {
    chain: usize,
    place: usize,
    /// Where along the chain it has come from. That is `place` for the root.
    from: usize,
    parent: u32,
}

/// The working memory, which is kept between steps.
#[derive(Default)]
pub(crate) struct ChainTrees {
    /// For each free vertex, its last entry in `crossings`. It is empty for a lone chain.
    last_crossing: Vec<u32>,
    /// A chain, a place along it, and the entry before for the same vertex.
    crossings: Vec<[u32; 3]>,
    /// For each vertex, the first chain of the last tree that has taken it.
    owners: Vec<u32>,
    is_taken: Vec<bool>,
    stack: Vec<Visit>,
    nodes: Vec<TreeNode>,
}

impl ChainTrees {
    /// Begins on a body. Pins join nothing, since no force passes them.
    pub fn open(&mut self, chains: &[Chain], vertex_count: usize, is_free: impl Fn(u32) -> bool) {
        for list in [&mut self.last_crossing, &mut self.owners] {
            list.clear();
            list.resize(if chains.len() > 1 { vertex_count } else { 0 }, NONE);
        }
        self.is_taken.clear();
        self.is_taken.resize(chains.len(), false);
        self.crossings.clear();
        for (index, chain) in (0..).zip(chains).filter(|_| chains.len() > 1) {
            for (place, &vertex) in (0..).zip(chain.vertices()).filter(|(_, v)| is_free(**v)) {
                let last = &mut self.last_crossing[vertex as usize];
                self.crossings.push([index, place, *last]);
                *last = self.crossings.len() as u32 - 1;
            }
        }
    }

    /// The tree that grows from a chain, or nothing if an earlier one has that chain. Each node comes
    /// before its parent, and right after its last child. A chain that would close a loop is left out.
    pub fn grow(&mut self, chains: &[Chain], root: usize) -> &[TreeNode] {
        self.nodes.clear();
        if self.is_taken[root] {
            return &self.nodes;
        }
        self.take(chains, root, root);
        let mut links = chains[root].edges().len();
        self.stack.push(Visit { chain: root, place: links, from: links, parent: 0 });
        while let Some(Visit { chain, place, from, parent }) = self.stack.pop() {
            let (vertex, node) = (chains[chain].vertices()[place], self.nodes.len() as u32);
            let link = (place != from).then_some([chain, place.min(from)]);
            self.nodes.push(TreeNode { vertex, link, parent, is_first_child: false });
            let mut entry = self.last_crossing.get(vertex as usize).copied().unwrap_or(NONE);
            while let Some(&[other, at, before]) = self.crossings.get(entry as usize) {
                let (other, at, length) =
                    (other as usize, at as usize, chains[other as usize].edges().len());
                let is_owned = |&&vertex: &&u32| self.owners[vertex as usize] == root as u32;
                let fits = !self.is_taken[other] && links + length <= MAX_TREE_LINKS;
                if fits && chains[other].vertices().iter().filter(is_owned).count() == 1 {
                    self.take(chains, other, root);
                    self.go_on(chains, Visit { chain: other, place: at, from: at, parent: node });
                    links += length;
                }
                entry = before;
            }
            self.go_on(chains, Visit { chain, place, from, parent: node });
        }
        self.nodes.reverse();
        let last = self.nodes.len() as u32 - 1;
        self.nodes.iter_mut().for_each(|node| node.parent = last - node.parent);
        // A node is passed after all its children, so until then its flag can say that it has had one.
        for index in 0..last as usize {
            let parent = self.nodes[index].parent as usize;
            let has_child = std::mem::replace(&mut self.nodes[parent].is_first_child, true);
            self.nodes[index].is_first_child = !has_child;
        }
        &self.nodes
    }

    fn take(&mut self, chains: &[Chain], chain: usize, root: usize) {
        self.is_taken[chain] = true;
        for vertex in chains[chain].vertices().iter().map(|&vertex| vertex as usize) {
            if self.last_crossing.get(vertex).is_some_and(|&entry| entry != NONE) {
                self.owners[vertex] = root as u32;
            }
        }
    }

    /// Goes on to a vertex's neighbours along its chain, but for the one that it has come from.
    fn go_on(&mut self, chains: &[Chain], at: Visit) {
        let places = [at.place.wrapping_sub(1), at.place + 1].into_iter();
        let places =
            places.filter(|&place| place != at.from && place < chains[at.chain].vertices().len());
        self.stack.extend(places.map(|place| Visit { place, from: at.place, ..at }));
    }
}
