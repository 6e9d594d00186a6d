//! Shapes that are made from lists of points.

use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::DAffine3;

use super::MeshSkin;
use crate::convert::widen;
use crate::geometry::{LeafShape, Sides, TriangleBvh, Triangles, convex_hull};
use crate::{Element, Error, SurfaceMaterial, check};

/// A user's data, and the leaf shape that is made from it on first use.
struct Prepared<T> {
    source: T,
    leaf_shape: OnceLock<Result<Arc<LeafShape>, Error>>,
}

impl<T> Prepared<T> {
    fn new(source: T) -> Arc<Self> {
        Arc::new(Self { source, leaf_shape: OnceLock::new() })
    }

    fn leaf_shape(
        &self,
        make: impl FnOnce() -> Result<TriangleBvh, Error>,
    ) -> Result<Arc<LeafShape>, Error> {
        self.leaf_shape.get_or_init(|| Ok(Arc::new(LeafShape::faceted(make()?)))).clone()
    }
}

impl<T: PartialEq> PartialEq for Prepared<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.source == other.source
    }
}

/// The points of a [`Shape::convex_hull`](crate::Shape::convex_hull).
#[derive(Clone, PartialEq)]
pub struct ConvexHull(Arc<Prepared<Vec<[f32; 3]>>>);

impl ConvexHull {
    pub(super) fn new(points: Vec<[f32; 3]>) -> Self {
        Self(Prepared::new(points))
    }

    /// The points as they were given, in m.
    pub fn points(&self) -> &[[f32; 3]] {
        &self.0.source
    }

    pub(super) fn leaf_shape(&self) -> Result<Arc<LeafShape>, Error> {
        self.0.leaf_shape(|| {
            for (index, &point) in self.points().iter().enumerate() {
                Element::at("convex hull point", index).finite("position", point)?;
            }
            let points: Vec<_> = self.points().iter().copied().map(widen).collect();
            Ok(TriangleBvh::new(&convex_hull(&points)?, &[], Sides::Solid))
        })
    }
}

impl fmt::Debug for ConvexHull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConvexHull").field("points", &self.points().len()).finish()
    }
}

/// A surface of triangles, such as a level or terrain. `into()` makes it a [`Shape`](crate::Shape).
///
/// A triangle pushes towards the side from which it runs counter-clockwise. A vertex up to 10 cm
/// behind the surface is brought to the front, and one further behind is left alone.
#[derive(Clone, PartialEq)]
pub struct TriangleMesh(Arc<Prepared<Mesh>>);

#[derive(Clone, Default, PartialEq)]
struct Mesh {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    materials: Option<Vec<SurfaceMaterial>>,
    is_two_sided: bool,
    skin: Option<MeshSkin>,
    /// What was wrong with a height field.
    fault: Option<Error>,
}

impl TriangleMesh {
    /// At most 2²⁴ triangles between `vertices` (m). The mesh need not be closed or welded, and triangles with
    /// no area are left out.
    pub fn new(
        vertices: impl IntoIterator<Item = impl Into<[f32; 3]>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Self {
        let vertices = vertices.into_iter().map(Into::into).collect();
        let triangles = triangles.into_iter().collect();
        Self(Prepared::new(Mesh { vertices, triangles, ..Mesh::default() }))
    }

    /// Terrain that faces up the y axis, and is centred on it.
    ///
    /// `heights` (m) come in two or more rows of `columns` (2 or more). x advances within a row and
    /// z from row to row, by `spacing` (m, above 0). Each cell has two triangles, in that order too.
    pub fn height_field(
        columns: u32,
        heights: impl IntoIterator<Item = f32>,
        spacing: [f32; 2],
    ) -> Self {
        let heights: Vec<_> = heights.into_iter().collect();
        if let Err(fault) = check_height_field(columns as usize, &heights, spacing) {
            return Self(Prepared::new(Mesh { fault: Some(fault), ..Mesh::default() }));
        }
        let rows = heights.len() as u32 / columns;
        let centred = |index: u32, count: u32| index as f32 - (count - 1) as f32 / 2.0;
        let vertices = (0..).zip(heights).map(|(i, y)| {
            [centred(i % columns, columns) * spacing[0], y, centred(i / columns, rows) * spacing[1]]
        });
        let cells = (0..columns * (rows - 1)).filter(|i| i % columns != columns - 1);
        let halves = |i| [[i, i + columns, i + 1], [i + 1, i + columns, i + columns + 1]];
        Self::new(vertices, cells.flat_map(halves))
    }

    /// Gives each triangle a material of its own, in place of the collider's.
    #[must_use]
    pub fn with_materials(self, materials: impl IntoIterator<Item = SurfaceMaterial>) -> Self {
        let materials = Some(materials.into_iter().collect());
        Self(Prepared::new(Mesh { materials, ..self.into_source() }))
    }

    /// Makes the triangles push from both sides (default `false`), for thin walls and meshes of
    /// mixed winding. They are then 2 mm thick, and bring back no vertex that has got through.
    #[must_use]
    pub fn with_two_sided(self, is_two_sided: bool) -> Self {
        Self(Prepared::new(Mesh { is_two_sided, ..self.into_source() }))
    }

    /// Binds the vertices to a skeleton, for [`set_collider_joints`](crate::World::set_collider_joints).
    ///
    /// Each joint has an inverse bind matrix, by columns. Each vertex has four joints and their weights, which are
    /// 0 or more and are scaled to sum to 1. All of these are as in glTF.
    #[must_use]
    pub fn with_skin(
        self,
        inverse_binds: impl IntoIterator<Item = [[f32; 4]; 4]>,
        influences: impl IntoIterator<Item = ([u32; 4], [f32; 4])>,
    ) -> Self {
        let skin = MeshSkin {
            inverse_binds: Vec::from_iter(inverse_binds),
            influences: Vec::from_iter(influences),
        };
        Self(Prepared::new(Mesh { skin: Some(skin), ..self.into_source() }))
    }

    /// The vertices, in m.
    pub fn vertices(&self) -> &[[f32; 3]] {
        &self.0.source.vertices
    }

    /// The triangles.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.0.source.triangles
    }

    /// The material of each triangle, if they have their own.
    pub fn materials(&self) -> Option<&[SurfaceMaterial]> {
        self.0.source.materials.as_deref()
    }

    /// Whether the triangles push from both sides.
    pub fn is_two_sided(&self) -> bool {
        self.0.source.is_two_sided
    }

    pub(crate) fn skin(&self) -> Option<&MeshSkin> {
        self.0.source.skin.as_ref()
    }

    fn into_source(self) -> Mesh {
        Arc::try_unwrap(self.0).map_or_else(|shared| shared.source.clone(), |only| only.source)
    }

    pub(super) fn leaf_shape(&self) -> Result<Arc<LeafShape>, Error> {
        self.0.leaf_shape(|| self.facets(DAffine3::IDENTITY))
    }

    pub(super) fn facets(&self, map: DAffine3) -> Result<TriangleBvh, Error> {
        self.validate()?;
        let corner = |vertex: u32| widen(self.vertices()[vertex as usize]);
        let triangles = Triangles(self.triangles().iter().map(|t| t.map(corner)).collect());
        let sides = if self.is_two_sided() { Sides::Both } else { Sides::Front };
        // Rounded as the user's own scaling would be, so that both give the same mesh.
        let rounded =
            triangles.mapped(map).0.into_iter().map(|t| t.map(|c| c.as_vec3().as_dvec3()));
        let facets =
            TriangleBvh::new(&Triangles(rounded.collect()), self.materials().unwrap_or(&[]), sides);
        if facets.facets.is_empty() {
            return Err(Element::named("triangle mesh").degenerate("no triangle has an area"));
        }
        Ok(facets)
    }

    fn validate(&self) -> Result<(), Error> {
        self.0.source.fault.clone().map_or(Ok(()), Err)?;
        check::MESH_TRIANGLES.check(self.triangles().len() as u64)?;
        for (index, &vertex) in self.vertices().iter().enumerate() {
            Element::at("mesh vertex", index).finite("position", vertex)?;
        }
        for (index, triangle) in self.triangles().iter().enumerate() {
            let exists = triangle.iter().all(|&vertex| (vertex as usize) < self.vertices().len());
            let expected = "below the number of vertices";
            Element::at("mesh triangle", index).require(exists, "an index", triangle, expected)?;
        }
        self.skin().map_or(Ok(()), |skin| skin.validate(self.vertices().len()))?;
        let Some(materials) = self.materials() else { return Ok(()) };
        let (count, mesh) = (materials.len(), Element::named("triangle mesh"));
        let fits = count == self.triangles().len();
        mesh.require(fits, "the number of materials", count, "that of the triangles")?;
        let mut materials = materials.iter().enumerate();
        materials.try_for_each(|(i, material)| material.validate(Element::at("mesh triangle", i)))
    }
}

fn check_height_field(columns: usize, heights: &[f32], spacing: [f32; 2]) -> Result<(), Error> {
    let (field, count) = (Element::named("height field"), heights.len());
    field.require(columns >= 2, "columns", columns, "at least 2")?;
    let is_grid = count.is_multiple_of(columns) && count / columns >= 2;
    field.require(is_grid, "the number of heights", count, "two or more whole rows")?;
    check::MESH_TRIANGLES.check(2 * ((columns - 1) * (count / columns - 1)) as u64)?;
    spacing.into_iter().try_for_each(|spacing| field.positive("spacing", spacing))?;
    heights.iter().enumerate().try_for_each(|(index, &height)| {
        let sample = Element::at("height field sample", index);
        sample.require(height.is_finite(), "height", height, "finite")
    })
}

impl fmt::Debug for TriangleMesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TriangleMesh")
            .field("vertices", &self.vertices().len())
            .field("triangles", &self.triangles().len())
            .finish()
    }
}
