//! The table of shapes.

use serde::{Deserialize, Serialize};

use super::collider::Collider;
use super::record::{Record, load_all, records, save_all};
use super::tables::{Loaded, Saved, look_up};
use crate::{Error, Shape as Live, TriangleMesh, check};

/// Sizes are in the order of the arguments that make the live shape.
#[derive(Serialize, Deserialize)]
pub(super) enum Shape {
    Plane([f32; 3]),
    Sphere(f32),
    Cuboid([f32; 3]),
    Capsule(f32, f32),
    TaperedCapsule(f32, f32, f32),
    Cylinder(f32, f32),
    ConvexHull(Vec<[f32; 3]>),
    TriangleMesh(Mesh),
    Compound(Vec<Collider>),
    /// A compound with a contact skin. No file of version 1 has one.
    CompoundWithSkin(Vec<Collider>, f32),
    /// A mesh with its inverse bind matrices, and each vertex's joints and weights. No file of version 1 has one.
    SkinnedMesh(Mesh, Vec<[[f32; 4]; 4]>, Vec<([u32; 4], [f32; 4])>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Mesh {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    materials: Option<Vec<Material>>,
    is_two_sided: bool,
}

impl Record<TriangleMesh> for Mesh {
    fn save(mesh: &TriangleMesh, tables: &mut Saved) -> Self {
        Self {
            vertices: mesh.vertices().to_vec(),
            triangles: mesh.triangles().to_vec(),
            materials: mesh.materials().map(|materials| save_all(materials, tables)),
            is_two_sided: mesh.is_two_sided(),
        }
    }

    fn load(self, tables: &Loaded) -> Result<TriangleMesh, Error> {
        let mesh =
            TriangleMesh::new(self.vertices, self.triangles).with_two_sided(self.is_two_sided);
        Ok(match self.materials {
            Some(materials) => mesh.with_materials(load_all(materials, tables)?),
            None => mesh,
        })
    }
}

records! {
    Material for crate::SurfaceMaterial {
        friction: f32,
        static_friction: Option<f32>,
        restitution: f32,
    };
}

/// An index into the table of shapes. Records do not nest, so no file can exhaust the stack.
#[derive(Serialize, Deserialize)]
pub(super) struct ShapeIndex(u32);

impl Record<Live> for ShapeIndex {
    fn save(live: &Live, tables: &mut Saved) -> Self {
        let address = match live {
            Live::ConvexHull(hull) => Some(hull.points().as_ptr().addr()),
            Live::TriangleMesh(mesh) => Some(mesh.vertices().as_ptr().addr()),
            Live::Compound(crate::Compound { children, .. }) => Some(children.as_ptr().addr()),
            _ => None,
        };
        if let Some(index) = tables.shapes.find(address) {
            return Self(index);
        }
        // This adds the children of a compound first.
        let record = Shape::save(live, tables);
        Self(tables.shapes.add(address, record))
    }

    fn load(self, tables: &Loaded) -> Result<Live, Error> {
        look_up(&tables.shapes, "shape", self.0)
    }
}

impl Record<Live> for Shape {
    fn save(live: &Live, tables: &mut Saved) -> Self {
        match *live {
            Live::Plane { normal } => Self::Plane(normal),
            Live::Sphere { radius } => Self::Sphere(radius),
            Live::Cuboid { half_extents } => Self::Cuboid(half_extents),
            Live::Capsule { half_height, radius } => Self::Capsule(half_height, radius),
            Live::TaperedCapsule { half_height, top_radius, bottom_radius } => {
                Self::TaperedCapsule(half_height, top_radius, bottom_radius)
            }
            Live::Cylinder { half_height, radius } => Self::Cylinder(half_height, radius),
            Live::ConvexHull(ref hull) => Self::ConvexHull(hull.points().to_vec()),
            Live::TriangleMesh(ref mesh) => match mesh.skin().cloned() {
                Some(skin) => {
                    Self::SkinnedMesh(Mesh::save(mesh, tables), skin.inverse_binds, skin.influences)
                }
                None => Self::TriangleMesh(Mesh::save(mesh, tables)),
            },
            Live::Compound(crate::Compound { ref children, contact_skin: 0.0, .. }) => {
                Self::Compound(save_all(&children[..], tables))
            }
            Live::Compound(crate::Compound { ref children, contact_skin, .. }) => {
                Self::CompoundWithSkin(save_all(&children[..], tables), contact_skin)
            }
        }
    }

    fn load(self, tables: &Loaded) -> Result<Live, Error> {
        Ok(match self {
            Self::Plane(normal) => Live::plane(normal),
            Self::Sphere(radius) => Live::sphere(radius),
            Self::Cuboid(half_extents) => Live::cuboid(half_extents),
            Self::Capsule(half_height, radius) => Live::capsule(half_height, radius),
            Self::TaperedCapsule(half_height, top, bottom) => {
                Live::tapered_capsule(half_height, top, bottom)
            }
            Self::Cylinder(half_height, radius) => Live::cylinder(half_height, radius),
            Self::ConvexHull(points) => Live::convex_hull(points),
            Self::TriangleMesh(mesh) => mesh.load(tables)?.into(),
            Self::SkinnedMesh(mesh, inverse_binds, influences) => {
                mesh.load(tables)?.with_skin(inverse_binds, influences).into()
            }
            Self::Compound(children) => Live::compound(load_all(children, tables)?),
            Self::CompoundWithSkin(children, skin) => {
                Live::compound_with_skin(load_all(children, tables)?.into(), skin)
            }
        })
    }
}

/// A compound may hold only earlier shapes. Its depth is checked before it is made, since even
/// dropping it recurses.
pub(super) fn load_shapes(shapes: Vec<Shape>, tables: &mut Loaded) -> Result<(), Error> {
    let mut depths = Vec::new();
    for shape in shapes {
        let children = match &shape {
            Shape::Compound(children) | Shape::CompoundWithSkin(children, _) => &children[..],
            _ => &[],
        };
        let below = children.iter().filter_map(|child| depths.get(child.shape.0 as usize));
        let depth = below.max().map_or(0, |depth| depth + 1);
        check::NESTING.check(depth)?;
        depths.push(depth);
        tables.shapes.push(shape.load(tables)?);
    }
    Ok(())
}
