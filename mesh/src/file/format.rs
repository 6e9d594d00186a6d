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
}

pub(super) const EXTENSIONS: &[(&str, Format)] = &[
    ("obj", Format::Obj),
    ("ply", Format::Ply),
    ("stl", Format::Stl),
    ("gltf", Format::Gltf),
    ("glb", Format::Gltf),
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
        })
    }
}
