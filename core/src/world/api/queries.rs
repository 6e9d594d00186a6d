//! Casts, closest points and overlaps. They see soft bodies, and no colliders.

use crate::convert::widen;
use crate::query::{Cast, Closest, Found, PlacedShape, Pose, Probe, ShapeCast, unit_direction};
use crate::{Backend, Bounds, Collider, Element, Error, Hit, QueryFilter, Ray, SoftBodyId, World};

const QUERY: Element = Element::named("query");

/// A body that a query's filter admits.
struct Candidate {
    id: SoftBodyId,
    /// The radius of its ropes, in m.
    thickness: f64,
    /// The bounds of the whole body. `None` while a step that moves it has not been collected.
    bounds: Option<Bounds>,
}

impl Candidate {
    /// A lower bound on the distance at which `probe` hits the body, in m. `None` beyond `limit`.
    fn distance(&self, probe: &impl Probe, limit: f64) -> Option<f64> {
        let distance = self.bounds.map_or(Some(0.0), |bounds| probe.distance_to(bounds));
        distance.filter(|&distance| distance <= limit)
    }
}

impl<B: Backend> World<B> {
    /// Where a ray first hits a soft body. It cannot slip between faces that share an edge.
    ///
    /// Faces have no thickness. Ropes are as thick as their
    /// [vertex radius](crate::SoftBodyCreationSettings::with_vertex_radius), so a ray misses one
    /// that has none.
    ///
    /// The first query to come near a body since it changed reads its vertices, as
    /// [`positions`](Self::positions) does.
    ///
    /// # Errors
    /// A number is out of range, an id in the filter is stale, or vertices cannot be read. The
    /// same holds for every query.
    #[doc(alias = "raycast")]
    pub fn cast_ray(&self, ray: Ray, filter: QueryFilter) -> Result<Option<Hit>, Error> {
        self.cast_sphere(ray, 0.0, filter)
    }

    /// Every hit of a ray, nearest first. An edge or a vertex that faces share is hit once.
    pub fn cast_ray_all(&self, ray: Ray, filter: QueryFilter) -> Result<Vec<Hit>, Error> {
        self.cast_sphere_all(ray, 0.0, filter)
    }

    /// Where a sphere of `radius` (m, 0 or more) first touches a soft body, as its centre moves
    /// along `ray`. The distance is the centre's, and is 0 if it touches at the start.
    pub fn cast_sphere(
        &self,
        ray: Ray,
        radius: f32,
        filter: QueryFilter,
    ) -> Result<Option<Hit>, Error> {
        self.first_hit(&Cast::new(ray, radius)?, limit(ray.max_distance())?, filter)
    }

    /// Where that sphere first touches each face and each segment of rope, nearest first.
    pub fn cast_sphere_all(
        &self,
        ray: Ray,
        radius: f32,
        filter: QueryFilter,
    ) -> Result<Vec<Hit>, Error> {
        let (cast, limit) = (Cast::new(ray, radius)?, limit(ray.max_distance())?);
        self.all_hits(&cast, limit, filter, Pose::all)
    }

    /// Where a collider's shape first touches a soft body, as it moves from the collider's pose
    /// along `direction`, for at most `max_distance` (m, 0 or more, or `None`).
    ///
    /// Any shape can be cast, and hits both sides of a face. If it touches at the start, the hit
    /// is the deepest of [`collide_shape`](Self::collide_shape), at distance 0, whichever way it
    /// moves. `direction` need not have unit length.
    #[doc(alias = "sweep")]
    pub fn cast_shape(
        &self,
        collider: &Collider,
        direction: impl Into<[f32; 3]>,
        max_distance: impl Into<Option<f32>>,
        filter: QueryFilter,
    ) -> Result<Option<Hit>, Error> {
        let direction = unit_direction(QUERY, direction.into())?;
        let cast = ShapeCast { shape: PlacedShape::new(collider)?, direction };
        self.first_hit(&cast, limit(max_distance.into())?, filter)
    }

    /// The point on any soft body's surface that is closest to `point` (m), if there is one within
    /// `max_distance` (m, 0 or more, or `None`).
    ///
    /// From inside a closed body it is still on the surface. Within a rope, the distance is 0.
    #[doc(alias = "project_point")]
    pub fn closest_point(
        &self,
        point: impl Into<[f32; 3]>,
        max_distance: impl Into<Option<f32>>,
        filter: QueryFilter,
    ) -> Result<Option<Hit>, Error> {
        let point = point.into();
        QUERY.finite("point", point)?;
        self.first_hit(&Closest(widen(point)), limit(max_distance.into())?, filter)
    }

    /// The soft bodies that a ball at `centre` (m) touches, or is inside of. A `radius` (m, 0 or
    /// more) of 0 tests a point.
    ///
    /// A body's inside is that of its faces, if they are closed, and of its volume constraints.
    #[doc(alias = "collide_point")]
    pub fn overlap_sphere(
        &self,
        centre: impl Into<[f32; 3]>,
        radius: f32,
        filter: QueryFilter,
    ) -> Result<Vec<SoftBodyId>, Error> {
        let (sphere, centre) = (Element::named("sphere"), centre.into());
        sphere.finite("centre", centre)?;
        sphere.non_negative("radius", radius)?;
        let (centre, radius) = (Closest(widen(centre)), f64::from(radius));
        self.overlapping(
            filter,
            |bounds| centre.distance_to(bounds).is_some_and(|distance| distance <= radius),
            |pose, thickness| {
                pose.first(&centre, thickness, radius).is_some() || pose.contains(centre.0)
            },
        )
    }

    /// The soft bodies that a collider's shape touches, holds or is inside of, at the collider's
    /// pose and scale. A mesh has no inside, and both of its sides count.
    ///
    /// The collider need not be in the world. Its other settings, layers included, play no part.
    pub fn overlap_shape(
        &self,
        collider: &Collider,
        filter: QueryFilter,
    ) -> Result<Vec<SoftBodyId>, Error> {
        let shape = PlacedShape::new(collider)?;
        self.overlapping(
            filter,
            |bounds| shape.distance_to(bounds).is_some(),
            |pose, thickness| shape.overlaps(pose, thickness),
        )
    }

    /// A hit for each face and each segment of rope that a collider's shape overlaps, deepest
    /// first. Unlike [`overlap_shape`](Self::overlap_shape), it misses a body that it is wholly in.
    ///
    /// The [normal](Hit::normal) and [depth](Hit::depth) are the shortest move that takes the shape
    /// clear of that one face, and the point is the face's deepest. For a compound or a mesh, they
    /// are those of the child or triangle that is deepest in that face.
    pub fn collide_shape(
        &self,
        collider: &Collider,
        filter: QueryFilter,
    ) -> Result<Vec<Hit>, Error> {
        self.all_hits(&PlacedShape::new(collider)?, 0.0, filter, Pose::each)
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
        for near in self.admitted(filter)?.filter(|body| body.distance(probe, limit).is_some()) {
            let pose = self.cached_pose(near.id)?;
            let found = search(pose, probe, near.thickness, limit).into_iter();
            hits.extend(found.map(|found| Hit::new(near.id, pose, near.thickness, found)));
        }
        hits.sort_by(|a, b| (a.distance() - a.depth()).total_cmp(&(b.distance() - b.depth())));
        Ok(hits)
    }

    /// Takes the bodies nearest first, so that those behind a hit are never read.
    fn first_hit(
        &self,
        probe: &impl Probe,
        mut limit: f64,
        filter: QueryFilter,
    ) -> Result<Option<Hit>, Error> {
        let near =
            self.admitted(filter)?.filter_map(|body| Some((body.distance(probe, limit)?, body)));
        let mut near: Vec<_> = near.collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut best = None::<((f64, SoftBodyId), Hit)>;
        for (distance, near) in near {
            if distance > limit {
                break;
            }
            let pose = self.cached_pose(near.id)?;
            let Some(found) = pose.first(probe, near.thickness, limit) else { continue };
            let rank = (found.touch.distance, near.id);
            if best.is_none_or(|best| rank < best.0) {
                limit = found.touch.distance.max(0.0);
                best = Some((rank, Hit::new(near.id, pose, near.thickness, found)));
            }
        }
        Ok(best.map(|(_, hit)| hit))
    }

    fn overlapping(
        &self,
        filter: QueryFilter,
        may_overlap: impl Fn(Bounds) -> bool,
        overlaps: impl Fn(&Pose, f64) -> bool,
    ) -> Result<Vec<SoftBodyId>, Error> {
        let mut bodies = Vec::new();
        for near in self.admitted(filter)?.filter(|body| body.bounds.is_none_or(&may_overlap)) {
            if overlaps(self.cached_pose(near.id)?, near.thickness) {
                bodies.push(near.id);
            }
        }
        Ok(bodies)
    }

    fn admitted(&self, filter: QueryFilter) -> Result<impl Iterator<Item = Candidate>, Error> {
        for body in [filter.body(), filter.excluded_body()].into_iter().flatten() {
            self.body(body)?;
        }
        let bodies = self.bodies.iter().map(|(key, body)| (SoftBodyId(key), body));
        let admitted = bodies.filter(move |(id, body)| filter.admits(*id, body.parameters.layers));
        Ok(admitted.map(|(id, body)| {
            let thickness = f64::from(body.parameters.vertex_radius);
            let is_measured = !(self.is_stepping && body.is_stepping);
            let bounds = is_measured.then(|| Pose::padded(body.extent.bounds(), thickness));
            Candidate { id, thickness, bounds }
        }))
    }

    pub(crate) fn cached_pose(&self, id: SoftBodyId) -> Result<&Pose, Error> {
        let body = self.body(id)?;
        body.pose_cache.get_or_read(|| {
            let (origin, points) = self.centred_positions(id)?;
            Ok(Pose::new(&body.shared, origin, points))
        })
    }
}

fn limit(max_distance: Option<f32>) -> Result<f64, Error> {
    let distance = max_distance.unwrap_or(f32::INFINITY);
    QUERY.require(distance >= 0.0, "max distance", distance, "0 or more")?;
    Ok(distance.into())
}
