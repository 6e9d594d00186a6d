//! Converts Rapier's shapes to Pliant's.

use std::collections::HashMap;

use pliant_core::{Collider, Error, Shape, TriangleMesh};
use rapier3d::parry::shape::{Ball, TriMeshFlags, TypedShape};
use rapier3d::prelude::{ColliderHandle, ColliderSet, Pose, SharedShape, Vector};

/// A cache of each Rapier collider's converted shape, valid until the original changes.
#[derive(Default)]
pub(crate) struct Shapes(HashMap<ColliderHandle, (SharedShape, Collider)>);

impl Shapes {
    /// A static copy of the collider `handle` at `pose`, with its material, groups and user data.
    pub fn collider(
        &mut self,
        colliders: &ColliderSet,
        handle: ColliderHandle,
        pose: Pose,
    ) -> Result<Collider, Error> {
        let theirs = &colliders[handle];
        // Rapier's shapes are copy-on-write, so an unchanged pointer means an unchanged shape.
        let is_current = |(known, _): &&(SharedShape, _)| {
            std::sync::Arc::ptr_eq(&known.0, &theirs.shared_shape().0)
        };
        let shape = match self.0.get(&handle).filter(is_current) {
            Some((_, shape)) => shape.clone(),
            None => {
                let unsupported = |kind| {
                    Error::Coupling(format!(
                        "Rapier's {handle:?} is a {kind}, which is not supported"
                    ))
                };
                let shape = convert(theirs.shared_shape()).map_err(unsupported)?;
                self.0.insert(handle, (theirs.shared_shape().clone(), shape.clone()));
                shape
            }
        };
        let groups = theirs.collision_groups();
        Ok(placed(shape, pose)
            .with_friction(theirs.friction())
            .with_restitution(theirs.restitution().min(1.0))
            .with_layers(groups.memberships.bits())
            .with_layer_mask(groups.filter.bits())
            .with_sensor(theirs.is_sensor())
            .with_user_data(theirs.user_data as u64))
    }

    pub fn forget_removed(&mut self, colliders: &ColliderSet) {
        self.0.retain(|&handle, _| colliders.contains(handle));
    }
}

/// Composes `pose` with the collider's local pose.
fn placed(collider: Collider, pose: Pose) -> Collider {
    let local = Pose::from_parts(
        collider.position().into(),
        rapier3d::math::Rotation::from_array(collider.rotation()),
    );
    collider.with_position((pose * local).translation).with_rotation((pose * local).rotation)
}

/// The error is the name of what cannot be converted.
fn convert(shape: &SharedShape) -> Result<Collider, String> {
    Ok(Collider::new(match shape.as_typed_shape() {
        TypedShape::Ball(ball) => Shape::sphere(ball.radius),
        TypedShape::Cuboid(cuboid) => Shape::cuboid(cuboid.half_extents),
        TypedShape::Cylinder(cylinder) => Shape::cylinder(cylinder.half_height, cylinder.radius),
        TypedShape::HalfSpace(half_space) => Shape::plane(half_space.normal),
        TypedShape::ConvexPolyhedron(hull) => Shape::convex_hull(hull.points().iter().copied()),
        TypedShape::Capsule(capsule) => {
            let upright = Collider::new(Shape::capsule(capsule.half_height(), capsule.radius));
            return Ok(placed(upright, capsule.transform_wrt_y()));
        }
        TypedShape::Triangle(triangle) => {
            TriangleMesh::new(*triangle.vertices(), [[0, 1, 2]]).with_two_sided(true).into()
        }
        TypedShape::TriMesh(mesh) => {
            let ours =
                TriangleMesh::new(mesh.vertices().iter().copied(), mesh.indices().iter().copied());
            ours.with_two_sided(!mesh.flags().contains(TriMeshFlags::ORIENTED)).into()
        }
        TypedShape::HeightField(field) => {
            let (vertices, triangles) = field.to_trimesh();
            Shape::triangle_mesh(vertices, triangles)
        }
        TypedShape::Compound(compound) => {
            let children =
                compound.shapes().iter().map(|(pose, child)| Ok(placed(convert(child)?, *pose)));
            Shape::compound(children.collect::<Result<Vec<_>, String>>()?)
        }
        // Cones and rounded shapes become hulls of their outermost points.
        _ => match shape.as_support_map().filter(|_| shape.as_segment().is_none()) {
            Some(solid) => {
                let directions: Vec<Vector> = Ball::new(1.0).to_trimesh(32, 16).0;
                Shape::convex_hull(
                    directions.into_iter().map(|direction| solid.local_support_point(direction)),
                )
            }
            None => return Err(format!("{:?}", shape.shape_type())),
        },
    }))
}
