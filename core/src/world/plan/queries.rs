//! Finds the bodies that a query comes near, and searches those.

use glam::DVec3;

use crate::geometry::Bvh;
use crate::query::{Cast, Closest, Found, PlacedShape, Pose, Probe, ShapeCast};
use crate::world::DynWorld;
use crate::{Bounds, Error, Hit, QueryFilter, SoftBodyId};

/// A body that a query's filter admits.
struct Candidate {
    id: SoftBodyId,
    /// The radius of its ropes, in m.
    thickness: f64,
    /// A lower bound on the distance at which it is hit, in m.
    distance: f64,
}

type First = Result<Option<Hit>, Error>;

impl DynWorld<'_> {
    pub(crate) fn first_of_cast(&self, cast: &Cast, limit: f64, filter: QueryFilter) -> First {
        self.first_hit(cast, limit, filter)
    }

    pub(crate) fn first_of_shape_cast(
        &self,
        cast: &ShapeCast,
        limit: f64,
        filter: QueryFilter,
    ) -> First {
        self.first_hit(cast, limit, filter)
    }

    pub(crate) fn closest(&self, point: DVec3, limit: f64, filter: QueryFilter) -> First {
        self.first_hit(&Closest(point), limit, filter)
    }

    pub(crate) fn all_of_cast(
        &self,
        cast: &Cast,
        limit: f64,
        filter: QueryFilter,
    ) -> Result<Vec<Hit>, Error> {
        self.all_hits(cast, limit, filter, Pose::all)
    }

    pub(crate) fn all_in_shape(
        &self,
        shape: &PlacedShape,
        filter: QueryFilter,
    ) -> Result<Vec<Hit>, Error> {
        self.all_hits(shape, 0.0, filter, Pose::each)
    }

    pub(crate) fn in_ball(
        &self,
        centre: DVec3,
        radius: f64,
        filter: QueryFilter,
    ) -> Result<Vec<SoftBodyId>, Error> {
        let centre = Closest(centre);
        self.overlapping(self.within(&centre, radius, filter)?, |pose, thickness| {
            pose.first(&centre, thickness, radius).is_some() || pose.contains(centre.0)
        })
    }

    pub(crate) fn in_shape(
        &self,
        shape: &PlacedShape,
        filter: QueryFilter,
    ) -> Result<Vec<SoftBodyId>, Error> {
        let near = self.within(shape, f64::INFINITY, filter)?;
        self.overlapping(near, |pose, thickness| shape.overlaps(pose, thickness))
    }

    /// What `search` finds in every body, nearest first, and then deepest first.
    fn all_hits<P: Probe>(
        &self,
        probe: &P,
        limit: f64,
        filter: QueryFilter,
        search: impl Fn(&Pose, &P, f64, f64) -> Vec<Found>,
    ) -> Result<Vec<Hit>, Error> {
        let mut hits = Vec::new();
        for near in self.within(probe, limit, filter)? {
            let pose = self.cached_pose(near.id)?;
            let found = search(pose, probe, near.thickness, limit).into_iter();
            hits.extend(found.map(|found| Hit::new(near.id, pose, near.thickness, found)));
        }
        hits.sort_by(|a, b| (a.distance() - a.depth()).total_cmp(&(b.distance() - b.depth())));
        Ok(hits)
    }

    /// Takes the nearer bodies first, so that few of those behind a hit are read.
    fn first_hit(&self, probe: &impl Probe, limit: f64, filter: QueryFilter) -> First {
        let (mut best, mut failure) = (None::<((f64, SoftBodyId), Hit)>, Ok(()));
        let mut visit = |near: Candidate| {
            let limit = best.map_or(limit, |((distance, _), _)| distance.max(0.0));
            if near.distance > limit || failure.is_err() {
                return None;
            }
            let pose = self.cached_pose(near.id).map_err(|error| failure = Err(error)).ok()?;
            let found = pose.first(probe, near.thickness, limit)?;
            let rank = (found.touch.distance, near.id);
            if best.is_none_or(|best| rank < best.0) {
                best = Some((rank, Hit::new(near.id, pose, near.thickness, found)));
            }
            Some(found.touch.distance.max(0.0))
        };
        match self.tree_for(filter)? {
            Some(tree) => tree.visit_nearest(
                |bounds| probe.distance_to(bounds.widened()),
                limit,
                |index| visit(self.candidate(index as u32, probe, limit, filter)?),
            ),
            None => {
                let mut all = self.scan(probe, limit, filter);
                all.sort_by(|a, b| a.distance.total_cmp(&b.distance));
                all.into_iter().for_each(|near| _ = visit(near));
            }
        }
        failure.map(|()| best.map(|(_, hit)| hit))
    }

    fn overlapping(
        &self,
        near: Vec<Candidate>,
        overlaps: impl Fn(&Pose, f64) -> bool,
    ) -> Result<Vec<SoftBodyId>, Error> {
        let mut bodies = Vec::new();
        for near in near {
            if overlaps(self.cached_pose(near.id)?, near.thickness) {
                bodies.push(near.id);
            }
        }
        Ok(bodies)
    }

    /// The bodies that `probe` may meet within `limit` (m), in the order of their indices.
    fn within(
        &self,
        probe: &impl Probe,
        limit: f64,
        filter: QueryFilter,
    ) -> Result<Vec<Candidate>, Error> {
        let Some(tree) = self.tree_for(filter)? else { return Ok(self.scan(probe, limit, filter)) };
        let is_near =
            |bounds: Bounds| probe.distance_to(bounds).is_some_and(|distance| distance <= limit);
        let indices = tree.search(|bounds| is_near(bounds.widened()));
        let mut all = Vec::from_iter(
            indices.filter_map(|index| self.candidate(index as u32, probe, limit, filter)),
        );
        all.sort_unstable_by_key(|near| near.id.0.index);
        Ok(all)
    }

    /// The same without the BVH.
    fn scan(&self, probe: &impl Probe, limit: f64, filter: QueryFilter) -> Vec<Candidate> {
        let indices = match filter.body() {
            Some(only) => only.0.index..only.0.index + 1,
            None => 0..self.bodies.index_count() as u32,
        };
        indices.filter_map(|index| self.candidate(index, probe, limit, filter)).collect()
    }

    /// Checks the filter's ids, and gives the BVH if it serves.
    fn tree_for(&self, filter: QueryFilter) -> Result<Option<&Bvh>, Error> {
        for body in [filter.body(), filter.excluded_body()].into_iter().flatten() {
            self.body(body)?;
        }
        let serves = !self.is_stepping && filter.body().is_none();
        Ok(serves.then(|| self.body_tree.get(&self.bodies)).flatten())
    }

    fn candidate(
        &self,
        index: u32,
        probe: &impl Probe,
        limit: f64,
        filter: QueryFilter,
    ) -> Option<Candidate> {
        let (key, body) = self.bodies.keyed(index)?;
        if !filter.admits(SoftBodyId(key), body.parameters.layers) {
            return None;
        }
        // Its bounds are not known until a step that moves it has been collected.
        let is_measured = !(self.is_stepping && body.is_stepping);
        let distance = if is_measured { probe.distance_to(body.query_bounds())? } else { 0.0 };
        let thickness = f64::from(body.parameters.vertex_radius);
        (distance <= limit).then_some(Candidate { id: SoftBodyId(key), thickness, distance })
    }
}
