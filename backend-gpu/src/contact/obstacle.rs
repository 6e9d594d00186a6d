//! Packs an obstacle for `obstacle.wgsl`.

use pliant_core::internal::{Geometry, Obstacle, RECOVERY_DEPTH, Sides};

use crate::records::{NONE, Span};
use crate::tables::ObstacleRecord;
use crate::wgsl::shared_constants;

shared_constants! {
    PLANE: u32 = 0;
    SPHERE: u32 = 1;
    CUBOID: u32 = 2;
    CAPSULE: u32 = 3;
    CYLINDER: u32 = 4;
    HULL: u32 = 5;
    ONE_SIDED: u32 = 6;
    TWO_SIDED: u32 = 7;
}

/// It takes the addresses from `LeafShapes::trees`. `filtered` lists the slots that ignore it.
pub(crate) fn obstacle_record(
    obstacle: &Obstacle,
    [facets, convex_features, lifts, deforming, deforming_vertices]: [u32; 5],
    filtered: Span,
) -> ObstacleRecord {
    let shape = &obstacle.leaf_shape;
    let (geometry, size) = match (shape.geometry, shape.mesh().map(|mesh| mesh.sides)) {
        (Geometry::Plane, _) => (PLANE, [0.0; 3]),
        (Geometry::Sphere { radius }, _) => (SPHERE, [radius, 0.0, 0.0]),
        (Geometry::Cuboid { half_extents }, _) => (CUBOID, half_extents),
        (Geometry::Capsule { half_height, radius, taper }, _) => {
            (CAPSULE, [radius, half_height, taper])
        }
        (Geometry::Cylinder { half_height, radius }, _) => (CYLINDER, [radius, half_height, 0.0]),
        (Geometry::TriangleBvh, None | Some(Sides::Solid)) => (HULL, [0.0; 3]),
        (Geometry::TriangleBvh, Some(Sides::Front)) => (ONE_SIDED, [0.0; 3]),
        (Geometry::TriangleBvh, Some(Sides::Both)) => (TWO_SIDED, [0.0; 3]),
    };
    let Obstacle {
        axes, centre, pivot, clearance, reach, response, is_sensor, is_cacheable, ..
    } = *obstacle;
    let material = obstacle.contact_material;
    let radius =
        obstacle.bounds().map_or(f32::MAX, |aabb| aabb.min.abs().max(aabb.max.abs()).length());
    // A mesh also recovers vertices that are behind it.
    let radius = radius + shape.mesh().map_or(0.0, |_| RECOVERY_DEPTH);
    let moves = obstacle.rigid.is_some() || obstacle.deforming.is_some();
    let extent = (radius + if moves { reach } else { clearance }).min(1e18);
    ObstacleRecord {
        centre,
        extent,
        size: size.into(),
        geometry,
        axes,
        contact_material: [material.friction, material.static_friction, material.restitution]
            .into(),
        pivot,
        rigid: obstacle.rigid.unwrap_or(NONE),
        clearance,
        reach,
        response,
        facets,
        convex_features,
        lifts,
        deforming,
        deforming_vertices,
        lifted_radius: obstacle.lifted_radius,
        filtered,
        is_sensor,
        is_cacheable,
        is_firm: obstacle.is_firm,
    }
}
