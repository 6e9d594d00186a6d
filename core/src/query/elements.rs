//! What queries see of a body's shared settings, and the BVHs over it as built.

use std::sync::OnceLock;

use crate::contents::Contents;
use crate::geometry::{Aabb, Bvh};
use crate::shell;
use crate::surface::outer_sides;

pub(crate) struct Elements {
    pub surface: Group<3>,
    /// Found on first use, since casts never need them.
    solid: OnceLock<Group<4>>,
}

/// Elements of `N` vertices.
pub(crate) struct Group<const N: usize> {
    pub vertices: Vec<[u32; N]>,
    /// Neighbours stay neighbours as a body deforms, so every pose can use its branching.
    pub tree: Bvh,
}

impl Elements {
    /// The body's faces come first, in their order.
    pub fn new(contents: &Contents) -> Self {
        let mut triangles = shell::surface(contents);
        if contents.faces.is_empty() {
            triangles.extend(outer_sides(&contents.vertices, contents.cells()));
        }
        if triangles.is_empty() {
            triangles.extend((0..contents.vertices.len() as u32).map(|vertex| [vertex; 3]));
        }
        Self { surface: Group::new(contents, triangles), solid: OnceLock::new() }
    }

    pub fn solid(&self, contents: &Contents) -> &Group<4> {
        self.solid.get_or_init(|| Group::new(contents, contents.cells().collect()))
    }
}

impl<const N: usize> Group<N> {
    fn new(contents: &Contents, vertices: Vec<[u32; N]>) -> Self {
        let built = |vertex: u32| contents.vertices[vertex as usize].position().into();
        Self { tree: Bvh::new(vertices.iter().map(|all| Aabb::of(all.map(built)))), vertices }
    }
}

/// Whether it is a true triangle, and not a segment or a lone vertex.
pub(super) fn is_face([_, b, c]: [u32; 3]) -> bool {
    b != c
}
