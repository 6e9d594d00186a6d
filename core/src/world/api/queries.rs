//! Casts, closest points and overlaps. They see soft bodies, and no colliders.

use crate::convert::widen;
use crate::query::{Cast, PlacedShape, ShapeCast, unit_direction};
use crate::{Backend, Collider, Element, Error, Hit, QueryFilter, Ray, SoftBodyId, World};

const QUERY: Element = Element::named("query");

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
        self.erased().first_of_cast(&Cast::new(ray, radius)?, limit(ray.max_distance())?, filter)
    }

    /// Where that sphere first touches each face and each segment of rope, nearest first.
    pub fn cast_sphere_all(
        &self,
        ray: Ray,
        radius: f32,
        filter: QueryFilter,
    ) -> Result<Vec<Hit>, Error> {
        let (cast, limit) = (Cast::new(ray, radius)?, limit(ray.max_distance())?);
        self.erased().all_of_cast(&cast, limit, filter)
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
        self.erased().first_of_shape_cast(&cast, limit(max_distance.into())?, filter)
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
        self.erased().closest(widen(point), limit(max_distance.into())?, filter)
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
        self.erased().in_ball(widen(centre), radius.into(), filter)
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
        self.erased().in_shape(&PlacedShape::new(collider)?, filter)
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
        self.erased().all_in_shape(&PlacedShape::new(collider)?, filter)
    }
}

fn limit(max_distance: Option<f32>) -> Result<f64, Error> {
    let distance = max_distance.unwrap_or(f32::INFINITY);
    QUERY.require(distance >= 0.0, "max distance", distance, "0 or more")?;
    Ok(distance.into())
}
