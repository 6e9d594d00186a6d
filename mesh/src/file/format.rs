//! The formats, and their extensions.

use std::fmt;
use std::path::Path;

/// A kind of mesh file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Wavefront `.obj`.
    Obj,
    /// Stanford `.ply`, as text or binary.
    Ply,
    /// `.stl`, as text or binary.
    Stl,
    /// glTF 2: `.gltf` or `.glb`.
    Gltf,
    /// TetGen's `.node` and `.ele`, read together. As bytes, the first and then the second.
    TetGen,
    /// Gmsh's `.msh`, version 2 or 4.1, as text or binary.
    Gmsh,
    /// Legacy `.vtk`, as text or binary.
    Vtk,
    /// VTK's XML for unstructured grids, `.vtu`.
    Vtu,
    /// MEDIT's `.mesh` or `.meshb`.
    Medit,
}

pub(super) const EXTENSIONS: &[(&str, Format)] = &[
    ("obj", Format::Obj),
    ("ply", Format::Ply),
    ("stl", Format::Stl),
    ("gltf", Format::Gltf),
    ("glb", Format::Gltf),
    ("node", Format::TetGen),
    ("ele", Format::TetGen),
    ("msh", Format::Gmsh),
    ("vtk", Format::Vtk),
    ("vtu", Format::Vtu),
    ("mesh", Format::Medit),
    ("meshb", Format::Medit),
];

impl Format {
    /// The format that a path's extension stands for, in upper or lower case.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?;
        let known = EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known));
        known.map(|&(_, format)| format)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Obj => "OBJ",
            Self::Ply => "PLY",
            Self::Stl => "STL",
            Self::Gltf => "glTF",
            Self::TetGen => "TetGen",
            Self::Gmsh => "Gmsh",
            Self::Vtk => "VTK",
            Self::Vtu => "VTU",
            Self::Medit => "MEDIT",
        })
    }
}
