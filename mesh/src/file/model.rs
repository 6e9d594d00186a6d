//! What a mesh file holds.

use std::path::Path;

use glam::DVec3;

use super::error::{self, ParseError};
use super::format::EXTENSIONS;
use super::source::{MAX_FILE_BYTES, load, without_bom};
use super::{Format, gltf, gmsh, medit, obj, ply, stl, tetgen, vtk};
use crate::{MeshError, SurfaceMesh, TetMesh};

/// The triangles of a mesh file, and its tetrahedra if it has any. Nothing is welded or mended.
///
/// ```
/// use pliant_mesh::{Format, Model};
///
/// let obj = "v 0 0 0\nv 500 0 0\nv 500 250 0\nv 0 250 0\nf 1 2 3 4\n";
/// let model = Model::from_bytes(obj.as_bytes(), Format::Obj)?.scaled_to(1.0)?;
/// assert_eq!(model.surface().triangles(), [[0, 1, 2], [0, 2, 3]]);
/// assert_eq!(model.surface().positions()[2], [1.0, 0.5, 0.0]);
/// # Ok::<(), pliant_mesh::MeshError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    surface: SurfaceMesh,
    tets: Option<TetMesh>,
}

impl Model {
    /// Reads a file in the [`Format`] that its extension names, in the file's own units. Of
    /// TetGen's two files, give either.
    ///
    /// # Errors
    /// The file cannot be read, is malformed, has no face or tetrahedron, or is over a limit:
    /// 2 GiB, 2^24 vertices, 2^26 triangles or tetrahedra. The error gives the file, the line and
    /// the cause.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, MeshError> {
        let path = path.as_ref();
        let format = Format::from_path(path).ok_or_else(|| {
            let known: Vec<_> = EXTENSIONS.iter().map(|&(extension, _)| extension).collect();
            let cause = format!("the name does not end in one of .{}", known.join(", ."));
            ParseError::new(cause).in_file(Some(path))
        })?;
        if format == Format::TetGen {
            let [node, ele] = tetgen::paths(path);
            let nodes = read_with(&node, |bytes| tetgen::Nodes::read(&without_bom(bytes)))?;
            return read_with(&ele, |bytes| nodes.with_elements(&without_bom(bytes)));
        }
        read_with(path, |bytes| parse(bytes, format, path.parent()))
    }

    /// Reads the contents of a file. No other file is opened, so a glTF must hold its own buffers.
    ///
    /// # Errors
    /// As for [`load`](Self::load).
    pub fn from_bytes(bytes: &[u8], format: Format) -> Result<Self, MeshError> {
        parse(bytes, format, None).map_err(|error| error.in_file(None))
    }

    /// The render mesh, in the file's own vertex order and with its unused vertices. For a file of
    /// tetrahedra it is their boundary, over the same vertices.
    pub fn surface(&self) -> &SurfaceMesh {
        &self.surface
    }

    /// The tetrahedra, in the file's own order and orientation.
    pub fn tets(&self) -> Option<&TetMesh> {
        self.tets.as_ref()
    }

    /// The least and the greatest corner of the box round the vertices in use, in the model's units. Both are zero
    /// where there are none.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        self.corners().map(|corner| corner.as_vec3().into())
    }

    /// The model scaled about the origin, so that the longest side of its box is `size` metres.
    ///
    /// # Errors
    /// `size` is not positive and finite, or the model is a single point.
    pub fn scaled_to(self, size: f32) -> Result<Self, MeshError> {
        let scaling = self.scaling(size)?;
        self.mapped(scaling)
    }

    pub(crate) fn scaling(&self, size: f32) -> Result<impl Fn(DVec3) -> DVec3 + use<>, MeshError> {
        if !(size > 0.0 && size.is_finite()) {
            let cause = format!("size {size} is not a positive, finite number of metres");
            return Err(MeshError::InvalidSetting(cause));
        }
        let [min, max] = self.corners();
        let longest = (max - min).max_element();
        if longest == 0.0 {
            return Err(MeshError::InvalidMesh("the model is a single point".into()));
        }
        Ok(move |point: DVec3| point / longest * f64::from(size))
    }

    /// The model moved so that the middle of its box is at the origin. This is done in double
    /// precision, so a model that lies far from the origin keeps its detail.
    ///
    /// # Errors
    /// An unused vertex would leave the range of `f32`.
    pub fn centred(self) -> Result<Self, MeshError> {
        let centring = self.centring();
        self.mapped(centring)
    }

    pub(crate) fn centring(&self) -> impl Fn(DVec3) -> DVec3 + use<> {
        let [min, max] = self.corners();
        move |point| point - min.midpoint(max)
    }

    /// The corners of every tetrahedron, or else of every triangle.
    pub(crate) fn used_vertices(&self) -> &[u32] {
        self.tets().map_or(self.surface.triangles.as_flattened(), |mesh| mesh.tets.as_flattened())
    }

    pub(crate) fn corners(&self) -> [DVec3; 2] {
        let boxes =
            self.used_vertices().iter().map(|&vertex| [self.surface.points[vertex as usize]; 2]);
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default()
    }

    fn mapped(mut self, map: impl Fn(DVec3) -> DVec3) -> Result<Self, MeshError> {
        self.surface.points.iter_mut().for_each(|point| *point = map(*point));
        crate::surface::check::<3>(&self.surface.points, &[], "triangle")?;
        if let Some(tets) = &mut self.tets {
            tets.points.clone_from(&self.surface.points);
        }
        Ok(self)
    }
}

impl From<SurfaceMesh> for Model {
    fn from(surface: SurfaceMesh) -> Self {
        Self { surface, tets: None }
    }
}

impl From<TetMesh> for Model {
    fn from(tets: TetMesh) -> Self {
        Self { surface: tets.boundary(), tets: Some(tets) }
    }
}

fn read_with<T>(path: &Path, read: impl FnOnce(&[u8]) -> error::Result<T>) -> Result<T, MeshError> {
    let bytes = load(path).map_err(|error| MeshError::Io { path: path.into(), error })?;
    read(&bytes).map_err(|error| error.in_file(Some(path)))
}

fn parse(bytes: &[u8], format: Format, folder: Option<&Path>) -> error::Result<Model> {
    if bytes.is_empty() {
        return Err(ParseError::new("the file is empty"));
    }
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(ParseError::new("the file is over the limit of 2 GiB"));
    }
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(ParseError::new("this is a Git LFS pointer; `git lfs pull` fetches the mesh"));
    }
    match format {
        Format::Obj => obj::read(&without_bom(bytes)),
        Format::Ply => ply::read(&without_bom(bytes)),
        Format::Stl => stl::read(bytes),
        Format::Gltf => gltf::read(bytes, folder),
        Format::TetGen => tetgen::read_joined(&without_bom(bytes)),
        Format::Gmsh => gmsh::read(&without_bom(bytes)),
        Format::Vtk => vtk::legacy::read(&without_bom(bytes)),
        Format::Vtu => vtk::xml::read(&without_bom(bytes)),
        Format::Medit => medit::read(bytes),
    }
}
