//! Reading and writing Wavefront OBJ files.

use std::io::{BufRead, BufWriter, Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use glam::{DVec3, Vec3};
use pliant::{Backend, ConstraintKind, Rod, SoftBodySharedSettings, World};

/// The triangles of all objects in a file.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// Only those that a triangle uses.
    pub positions: Vec<Vec3>,
    /// Polygons are cut into triangles.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Reads the geometry of a file, and ignores its materials.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            ensure!(path.metadata()?.is_file(), "it is not a file");
            Self::parse(&std::fs::read(path)?)
        };
        read().with_context(|| format!("cannot read the mesh {}", path.display()))
    }

    /// Reads the geometry from the bytes of a file.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = geometry_lines(bytes)?;
        let options =
            tobj::LoadOptions { triangulate: true, ..tobj::OFFLINE_RENDERING_LOAD_OPTIONS };
        let mut reader = Cursor::new(text.as_bytes());
        let loaded = tobj::load_obj_buf(&mut reader, &options, |_| Ok(Default::default()));
        let (models, _) = loaded.map_err(|error| match error {
            tobj::LoadError::FaceVertexOutOfBounds => {
                anyhow!("a face uses a vertex that is missing")
            }
            // tobj stops reading at the line it cannot parse.
            _ => anyhow!(
                "line {}: {error}",
                text.as_bytes()[..reader.position() as usize].lines().count()
            ),
        })?;

        let mut mesh = Self::default();
        for model in models {
            let first = mesh.positions.len() as u32;
            mesh.positions.extend(model.mesh.positions.chunks_exact(3).map(Vec3::from_slice));
            let triangles = model.mesh.indices.as_chunks::<3>().0.iter();
            mesh.triangles.extend(triangles.map(|triangle| triangle.map(|vertex| first + vertex)));
        }
        ensure!(!mesh.triangles.is_empty(), "it has no faces, so it is not an OBJ surface");
        if let Some(position) = mesh.positions.iter().find(|position| !position.is_finite()) {
            return Err(anyhow!("the vertex at {position} is not finite"));
        }
        ensure!(mesh.size() != Vec3::ZERO, "all its vertices are at one point");
        Ok(mesh)
    }

    /// The length of each side of the bounding box.
    pub fn size(&self) -> Vec3 {
        let (min, max) = self.corners();
        (max - min).as_vec3()
    }

    /// Centred on the origin, and scaled so that the longest side of its box is `size`.
    #[must_use]
    pub fn fitted(mut self, size: f32) -> Self {
        let (min, max) = self.corners();
        let scale = f64::from(size) / (max - min).max_element();
        for position in &mut self.positions {
            *position = ((position.as_dvec3() - min.midpoint(max)) * scale).as_vec3();
        }
        self
    }

    fn corners(&self) -> (DVec3, DVec3) {
        let points = self.positions.iter().map(|position| position.as_dvec3());
        let min = points.clone().fold(DVec3::INFINITY, DVec3::min);
        (min, points.fold(DVec3::NEG_INFINITY, DVec3::max))
    }
}

/// The file with everything but its vertices and faces blanked out, line for line.
///
/// tobj stops at a byte-order mark, at names and comments that are not UTF-8, and at faults in
/// normals and texture coordinates, none of which matter here.
fn geometry_lines(bytes: &[u8]) -> Result<String> {
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    ensure!(!is_utf16, "it is UTF-16 text: save it as UTF-8");
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let mut geometry = String::new();
    let mut statement = String::new();
    for line in text.trim_start_matches('\u{feff}').lines() {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        statement += line.trim_end_matches('\\');
        statement.push(' ');
        if !line.ends_with('\\') {
            let words = statement.split_whitespace();
            if matches!(words.clone().next(), Some("v" | "f")) {
                geometry
                    .extend(words.flat_map(|word| [word.split('/').next().unwrap_or(word), " "]));
            }
            statement.clear();
        }
        geometry.push('\n');
    }
    Ok(geometry)
}

/// Writes each soft body's vertices in world space and in their built order, and then its faces.
/// Its rods and chains become lines, as do all its edges if it has no faces.
pub fn write<B: Backend>(world: &World<B>, output: impl Write) -> Result<()> {
    let mut output = BufWriter::new(output);
    let mut first = 1;
    for body in world.soft_bodies() {
        let shared = world.shared_settings(body)?;
        for [x, y, z] in world.positions(body)? {
            writeln!(output, "v {x} {y} {z}")?;
        }
        for [a, b, c] in shared.faces() {
            writeln!(output, "f {} {} {}", first + a, first + b, first + c)?;
        }
        for [a, b] in strands(shared) {
            writeln!(output, "l {} {}", first + a, first + b)?;
        }
        first += shared.vertices().len() as u32;
    }
    Ok(output.flush()?)
}

/// The segments that no face shows: rods, the links of chains, and all edges if there are no faces.
pub(crate) fn strands(shared: &SoftBodySharedSettings) -> Vec<[u32; 2]> {
    let mut strands: Vec<_> = shared.rods().iter().map(Rod::vertices).collect();
    if shared.faces().is_empty() {
        let edges = shared.constraints(ConstraintKind::Edge).iter();
        strands.extend(edges.map(|edge| [edge.vertices()[0], edge.vertices()[1]]));
    } else {
        let links = shared.chains().iter().flat_map(|chain| chain.vertices().windows(2));
        strands.extend(links.map(|link| [link[0], link[1]]));
    }
    strands
}
