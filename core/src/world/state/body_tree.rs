//! The BVH over all bodies, for queries.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Arena, Body};
use crate::Bounds;
use crate::geometry::{Aabb, Bvh};
use crate::query::Pose;

/// Building the BVH costs about as much as so many queries that test every body.
const BREAK_EVEN: u32 = 8;

/// It is built once enough queries have come since the bodies last changed.
#[derive(Default)]
pub(crate) struct BodyTree {
    tree: OnceLock<Bvh>,
    queries: AtomicU32,
}

impl Body {
    /// The bounds of its surface, with the thickness of its ropes.
    pub fn query_bounds(&self) -> Bounds {
        Pose::padded(self.extent.bounds(), self.parameters.vertex_radius.into())
    }
}

impl BodyTree {
    /// Call this whenever a body may have been added, or its bounds may have changed.
    pub fn invalidate(&mut self) {
        *self = Self::default();
    }

    /// Counts a query. The items are the bodies' indices, and some may have been removed since.
    pub fn get(&self, bodies: &Arena<Body>) -> Option<&Bvh> {
        if self.tree.get().is_none() && self.queries.fetch_add(1, Ordering::Relaxed) < BREAK_EVEN {
            return None;
        }
        Some(self.tree.get_or_init(|| {
            let leaves =
                bodies.iter().map(|(key, body)| (key.index, Aabb::around(body.query_bounds())));
            let mut tree = Bvh::default();
            tree.rebuild(&mut Vec::from_iter(leaves));
            tree
        }))
    }
}
