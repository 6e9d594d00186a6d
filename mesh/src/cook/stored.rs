//! A cooked solid as bytes. The layout of a version never changes once it has been released.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, io, process};

use glam::DVec3;
use pliant_core::Error;
use pliant_core::internal::frame::{self, Kind};

use super::{CookReport, CookedSolid};
use crate::embed::Embedding;
use crate::{MeshError, SimulationMesh, SurfaceMesh, TetMesh, file};

/// The format version that is written. Every version from 1 up to this one is read.
pub(super) const VERSION: u32 = 1;

impl CookedSolid {
    /// The contents of a cooked file, which every later release of Pliant opens.
    ///
    /// # Errors
    /// The file would be over 2 GiB.
    pub fn to_bytes(&self) -> Result<Vec<u8>, MeshError> {
        let Self { render, collision, simulation, collision_embeddings, render_embeddings, report } =
            self;
        let mut file = vec![0; frame::HEADER];
        put_list(&mut file, &render.points);
        put_list(&mut file, &render.triangles);
        for mesh in [collision, &simulation.mesh] {
            put_list(&mut file, &mesh.points);
            put_list(&mut file, &mesh.tets);
        }
        simulation.resolution.unwrap_or(0).put(&mut file);
        simulation.fills.iter().for_each(|fill| fill.put(&mut file));
        collision_embeddings.iter().chain(render_embeddings).for_each(|one| one.put(&mut file));
        put_list(&mut file, report.text.as_bytes());
        frame::seal(Kind::SOLID, VERSION, &mut file)?;
        Ok(file)
    }

    /// Opens what [`to_bytes`](Self::to_bytes) gave, and checks every count, index and number.
    ///
    /// # Errors
    /// The bytes are something else, cut short, damaged, or of a newer format version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, MeshError> {
        decode(bytes, None)
    }

    /// Writes a cooked file, whole or not at all: after an error, what was at `path` is unchanged.
    ///
    /// # Errors
    /// The file cannot be written, or would be over 2 GiB.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), MeshError> {
        let path = path.as_ref();
        replace(path, &self.to_bytes()?).map_err(|error| MeshError::Io { path: path.into(), error })
    }

    /// Reads a cooked file.
    ///
    /// # Errors
    /// The file cannot be read, or as for [`from_bytes`](Self::from_bytes).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, MeshError> {
        let path = path.as_ref();
        let bytes = file::load(path).map_err(|error| MeshError::Io { path: path.into(), error })?;
        decode(&bytes, Some(path))
    }
}

fn decode(bytes: &[u8], path: Option<&Path>) -> Result<CookedSolid, MeshError> {
    frame::open(Kind::SOLID, VERSION, bytes)
        .and_then(|(_, payload)| version_1(Reader(payload)).map_err(frame::damaged))
        .map_err(|error| match error {
            Error::NotPliantFile => {
                "this is not a cooked solid: it lacks Pliant's signature".into()
            }
            Error::NewerFile { .. } => {
                format!("{error}: use a newer Pliant, or cook the model again")
            }
            _ => error.to_string(),
        })
        .map_err(|cause| MeshError::InvalidFile { path: path.map(Into::into), line: None, cause })
}

fn version_1(mut from: Reader<'_>) -> Result<CookedSolid, String> {
    let render = SurfaceMesh {
        points: from.list("render vertices")?,
        triangles: from.list("render triangles")?,
    };
    let collision = TetMesh {
        points: from.list("collision vertices")?,
        tets: from.list("collision tetrahedra")?,
    };
    let mesh = TetMesh {
        points: from.list("simulation vertices")?,
        tets: from.list("simulation tetrahedra")?,
    };
    let resolution = Some(from.number("resolution")?).filter(|&resolution| resolution > 0);
    let fills = from.items(mesh.tets.len(), "fills")?;
    let collision_embeddings = from.items(collision.points.len(), "collision embeddings")?;
    let render_embeddings = from.items(render.points.len(), "render embeddings")?;
    // The report gets printed, so terminal control characters are refused.
    let text = String::from_utf8(from.list("bytes of the report")?)
        .ok()
        .filter(|text| text.chars().all(|letter| letter == '\n' || !letter.is_control()))
        .ok_or("the report is not plain text")?;
    if !from.0.is_empty() {
        return Err(format!("{} bytes follow the report", from.0.len()));
    }
    let (simulation, report) = (SimulationMesh { mesh, fills, resolution }, CookReport { text });
    let solid = CookedSolid {
        render,
        collision,
        simulation,
        collision_embeddings,
        render_embeddings,
        report,
    };
    solid.validate()?;
    Ok(solid)
}

/// Writes beside the file and renames, which replaces it in one step.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static SAVES: AtomicU32 = AtomicU32::new(0);
    // Renaming would replace a link or a device itself.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.into());
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    let name = format!(".pliant-{}-{}.tmp", process::id(), SAVES.fetch_add(1, Ordering::Relaxed));
    let temporary = path.with_file_name(name);
    let written = {
        let mut file = fs::File::create_new(&temporary)?;
        file.write_all(bytes).and_then(|()| file.sync_all())
    };
    written.and_then(|()| fs::rename(&temporary, path)).inspect_err(|_| {
        // The first error is the one to report.
        let _ = fs::remove_file(&temporary);
    })
}

/// The unread part of a payload.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn number(&mut self, what: &str) -> Result<u32, String> {
        let (bytes, rest) =
            self.0.split_first_chunk().ok_or(format!("it ends before the {what}"))?;
        self.0 = rest;
        Ok(u32::from_le_bytes(*bytes))
    }

    fn list<T: Record>(&mut self, what: &str) -> Result<Vec<T>, String> {
        let count = self.number(what)?;
        self.items(count as usize, what)
    }

    fn items<T: Record>(&mut self, count: usize, what: &str) -> Result<Vec<T>, String> {
        let (bytes, rest) = (count.checked_mul(T::BYTES))
            .and_then(|length| self.0.split_at_checked(length))
            .ok_or_else(|| {
                format!("{count} {what} do not fit in the {} bytes left", self.0.len())
            })?;
        self.0 = rest;
        Ok(bytes.chunks_exact(T::BYTES).map(T::get).collect())
    }
}

fn put_list(file: &mut Vec<u8>, items: &[impl Record]) {
    (items.len() as u32).put(file);
    items.iter().for_each(|item| item.put(file));
}

/// A value of fixed size, little-endian.
trait Record {
    const BYTES: usize;
    fn put(&self, file: &mut Vec<u8>);
    /// Reads a value from the start of `bytes`, which has at least [`Self::BYTES`].
    fn get(bytes: &[u8]) -> Self;
}

macro_rules! number_records {
    ($($number:ty),*) => {$(
        impl Record for $number {
            const BYTES: usize = size_of::<Self>();

            fn put(&self, file: &mut Vec<u8>) {
                file.extend(self.to_le_bytes());
            }

            fn get(bytes: &[u8]) -> Self {
                Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
            }
        }
    )*};
}
number_records!(u8, u32, f32, f64);

impl<T: Record, const N: usize> Record for [T; N] {
    const BYTES: usize = N * T::BYTES;

    fn put(&self, file: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(file));
    }

    fn get(bytes: &[u8]) -> Self {
        std::array::from_fn(|index| T::get(&bytes[index * T::BYTES..]))
    }
}

impl Record for DVec3 {
    const BYTES: usize = <[f64; 3]>::BYTES;

    fn put(&self, file: &mut Vec<u8>) {
        self.to_array().put(file);
    }

    fn get(bytes: &[u8]) -> Self {
        Self::from_array(Record::get(bytes))
    }
}

impl Record for Embedding {
    const BYTES: usize = <[u32; 4]>::BYTES + <[f32; 4]>::BYTES;

    fn put(&self, file: &mut Vec<u8>) {
        self.vertices.put(file);
        self.weights.put(file);
    }

    fn get(bytes: &[u8]) -> Self {
        Self { vertices: Record::get(bytes), weights: Record::get(&bytes[<[u32; 4]>::BYTES..]) }
    }
}
