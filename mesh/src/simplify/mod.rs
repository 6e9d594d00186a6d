//! Simplifying by quadrics: the third stage of the pipeline.

mod collapse;
mod hausdorff;
mod quadric;
mod shape;
mod split;
#[cfg(test)]
mod tests;

use crate::spatial::{Bounds, area_normal};
use crate::{MeshError, SurfaceMesh};
use collapse::Simplifier;
use split::split_long_edges;

const DEFAULT_TOLERANCE: f32 = 0.005;
/// Edges are first cut to this share of the model's size, which gives the collapses vertices to
/// mend long needles with.
const WORKING_EDGE: f64 = 0.1;
/// The most triangles that cutting edges is expected to make; more could pass 2^24 vertices.
const MAX_TRIANGLES: f64 = 16e6;

/// How far [`SurfaceMesh::simplify`] goes. Lengths are shares of the model's size, which is the
/// longest side of its bounding box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SimplifySettings {
    target_triangles: Option<u32>,
    tolerance: Option<f32>,
    longest_edge: Option<f32>,
}

impl SimplifySettings {
    /// Stops at this many triangles, at least 4. More are left if no further edge can go without
    /// breaking the surface or another setting. The default, `None`, is as few as the tolerance allows.
    #[must_use]
    pub fn with_target_triangles(mut self, triangles: impl Into<Option<u32>>) -> Self {
        self.target_triangles = triangles.into();
        self
    }

    /// How far the result and the original may be from each other, as a share of the model's size:
    /// over 0 and at most 1. The default, `None`, is 0.005, or no limit if a target count is given.
    #[must_use]
    pub fn with_tolerance(mut self, share: impl Into<Option<f32>>) -> Self {
        self.tolerance = share.into();
        self
    }

    /// The longest edge of the result, as a share of the model's size, from 0.002 to 2. Longer
    /// edges of the original are split. The default, `None`, is no limit.
    #[must_use]
    pub fn with_longest_edge(mut self, share: impl Into<Option<f32>>) -> Self {
        self.longest_edge = share.into();
        self
    }

    /// See [`Self::with_target_triangles`].
    pub fn target_triangles(&self) -> Option<u32> {
        self.target_triangles
    }

    /// See [`Self::with_tolerance`].
    pub fn tolerance(&self) -> Option<f32> {
        self.tolerance
    }

    /// See [`Self::with_longest_edge`].
    pub fn longest_edge(&self) -> Option<f32> {
        self.longest_edge
    }

    pub(crate) fn check(&self) -> Result<(), MeshError> {
        let cause = if let Some(count) = self.target_triangles.filter(|&count| count < 4) {
            format!("the target triangle count is {count}; it must be at least 4")
        } else if let Some(share) = self.tolerance.filter(|&share| !(share > 0.0 && share <= 1.0)) {
            format!("the simplify tolerance is {share}; it must be over 0 and at most 1")
        } else if let Some(share) = self.longest_edge.filter(|s| !(0.002..=2.0).contains(s)) {
            format!("the longest edge is {share}; it must be from 0.002 to 2 of the model's size")
        } else {
            return Ok(());
        };
        Err(MeshError::InvalidSetting(cause))
    }
}

impl SurfaceMesh {
    /// A mesh of the same shape, topology and volume (within 0.3%) with few, well-shaped triangles.
    ///
    /// Edges collapse in the order of their quadric error. None does if that would fold the surface,
    /// make it cross itself or make a new needle. Vertices on borders, on seams and where the mesh is
    /// not manifold stay, so [weld](Self::weld) first. A coarse mesh of needles may gain triangles.
    ///
    /// # Errors
    /// A setting is out of range, or the longest edge is too short for so much surface.
    pub fn simplify(&self, settings: &SimplifySettings) -> Result<Self, MeshError> {
        settings.check()?;
        let proper = self.triangles.iter().filter(|&&[a, b, c]| a != b && b != c && c != a);
        let mut mesh = Self::compacted(&self.points, proper.copied().collect()).0;
        let bounds = Bounds::of_triangles(&mesh);
        if bounds.size() <= 0.0 {
            return Ok(mesh);
        }
        mesh.points.iter_mut().for_each(|at| *at = (*at - bounds.centre()) / bounds.size());

        let target = settings.target_triangles.map(|count| count as usize);
        let tolerance = settings.tolerance.or(target.is_none().then_some(DEFAULT_TOLERANCE));
        let longest_edge = settings.longest_edge.map_or(f64::INFINITY, f64::from);
        if mesh.triangles_when_split(longest_edge) > MAX_TRIANGLES {
            return Err(MeshError::InvalidSetting(format!(
                "a longest edge of {} would make over {MAX_TRIANGLES} triangles",
                longest_edge as f32
            )));
        }
        let has_room = mesh.triangles_when_split(WORKING_EDGE) < 50_000.0;
        let working_edge = if target.is_none() && has_room { WORKING_EDGE } else { f64::INFINITY };
        split_long_edges(&mut mesh, longest_edge.min(working_edge));

        let mut mesh = Simplifier::new(mesh, tolerance.map(f64::from), longest_edge).run(target);
        mesh.points.iter_mut().for_each(|at| *at = *at * bounds.size() + bounds.centre());
        Ok(mesh)
    }

    /// About how many triangles are added by halving edges until none is longer than `limit`.
    fn triangles_when_split(&self, limit: f64) -> f64 {
        let added = self.triangles.iter().map(|triangle| {
            let [a, b, c] = triangle.map(|vertex| self.points[vertex as usize] / limit);
            let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
            if longest > 1.0 {
                longest * longest + 2.0 * area_normal([a, b, c]).length()
            } else {
                0.0
            }
        });
        added.sum()
    }
}
