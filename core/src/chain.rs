//! Runs of edges that are solved exactly.

use std::ops::Range;

/// A run of edges that does not stretch. See [`add_chain`](crate::SoftBodyBuilder::add_chain).
#[doc(alias = "inextensible_cable", alias = "direct_solver")]
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    pub(crate) vertices: Vec<u32>,
    pub(crate) compliance: f32,
    /// Empty until the body is optimized.
    pub(crate) edges: Vec<u32>,
    /// How many links the body's earlier chains have.
    pub(crate) first_link: usize,
}

impl Chain {
    pub(crate) fn new(vertices: &[u32], compliance: f32) -> Self {
        Self { vertices: vertices.to_vec(), compliance, edges: Vec::new(), first_link: 0 }
    }

    /// Its vertices, from one end to the other.
    pub fn vertices(&self) -> &[u32] {
        &self.vertices
    }

    /// Its links, as indices into the body's edges. Link `i` joins vertices `i` and `i + 1`.
    pub fn edges(&self) -> &[u32] {
        &self.edges
    }

    /// The compliance of each link, in m/N.
    pub fn compliance(&self) -> f32 {
        self.compliance
    }

    /// Its range of the links of all the body's chains.
    pub(crate) fn links(&self) -> Range<usize> {
        self.first_link..self.first_link + self.edges.len()
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = [u32; 2]> {
        self.vertices.windows(2).map(|pair| [pair[0], pair[1]])
    }
}
