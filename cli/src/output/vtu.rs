//! A motion for ParaView: a `.vtu` file for each frame, and a `.pvd` index that gives their times.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tempfile::TempDir;

use super::destination::{folder_of, staging, write_through};
use super::{Destination, Timeline, check_positions, little_endian};

/// Frames wait in a temporary folder, and only [`finish`](Self::finish) keeps them.
pub struct VtuSeries {
    index: Destination,
    stem: String,
    staged: TempDir,
    times: Timeline,
    corners: Vec<u32>,
    cells: usize,
    /// The same in every frame, so encoded once.
    cells_xml: String,
}

impl VtuSeries {
    /// For `drop.vtu` or `drop.pvd`, writes `drop.pvd` and `drop_0000.vtu` onwards beside it. The
    /// cells are triangles or tetrahedra.
    pub fn new<const N: usize>(path: &Path, cells: &[[u32; N]]) -> Result<Self> {
        let vtk_type: u8 = const {
            assert!(N == 3 || N == 4);
            if N == 3 { 5 } else { 10 }
        };
        let index = Destination::new(&path.with_extension("pvd"))?;
        let stem = path.file_stem().and_then(|stem| stem.to_str());
        let stem = stem.context("its name is not Unicode").with_context(|| index.failure())?.into();
        let staged = staging().tempdir_in(folder_of(path)).with_context(|| index.failure())?;
        let corners = cells.as_flattened().to_vec();
        let ends = (1..=cells.len()).map(|cell| (N * cell) as u32);
        let cells_xml = [
            array("Int32", "connectivity", 1, corners.iter().flat_map(|v| v.to_le_bytes())),
            array("Int32", "offsets", 1, ends.flat_map(u32::to_le_bytes)),
            array("UInt8", "types", 1, cells.iter().map(|_| vtk_type)),
        ];
        let (cells, cells_xml) = (cells.len(), cells_xml.concat());
        Ok(Self { index, stem, staged, times: Timeline::default(), corners, cells, cells_xml })
    }

    /// Adds the frame at `time` seconds. `scalar` is a name and a value for each cell.
    pub fn add_frame(
        &mut self,
        time: f32,
        positions: &[[f32; 3]],
        scalar: Option<(&str, &[f32])>,
    ) -> Result<()> {
        let frame = self.times.0.len();
        let path = self.staged.path().join(frame_name(&self.stem, frame));
        let added = File::create(path)
            .map_err(Into::into)
            .and_then(|file| write_through(&file, |out| self.write_frame(out, positions, scalar)))
            .and_then(|()| self.times.push(time));
        added.with_context(|| format!("{}: frame {frame}", self.index.failure()))
    }

    /// Whether `file` exists, and has the place and name of a frame of the series at `path`.
    pub fn has_frame(path: &Path, file: &Path) -> bool {
        let is_frame = || {
            let file = fs::canonicalize(file).ok()?;
            let (_, number) = file.file_stem()?.to_str()?.rsplit_once('_')?;
            let name = frame_name(path.file_stem()?.to_str()?, number.parse().ok()?);
            Some(fs::canonicalize(path.with_file_name(name)).ok()? == file)
        };
        is_frame() == Some(true)
    }

    /// Moves the frames into place, and then writes the index.
    pub fn finish(self) -> Result<()> {
        let folder = folder_of(self.index.path());
        let left_over = self.left_over();
        let names: Vec<_> =
            (0..self.times.0.len()).map(|frame| frame_name(&self.stem, frame)).collect();
        let mut moved = 0;
        let written = self.index.write(|out| {
            ensure!(!names.is_empty(), "there are no frames");
            self.write_index(out, &names)?;
            if let Some(name) = names.iter().find(|name| folder.join(name).is_dir()) {
                anyhow::bail!("{name} is a folder");
            }
            // An earlier index must never list a mixture of its own frames and these.
            match fs::remove_file(self.index.path()) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
                _ => {}
            }
            for name in &names {
                fs::rename(self.staged.path().join(name), folder.join(name))?;
                moved += 1;
            }
            Ok(())
        });
        let unwanted = if written.is_ok() { &left_over } else { &names[..moved] };
        unwanted.iter().for_each(|name| drop(fs::remove_file(folder.join(name))));
        written
    }

    /// The frames that an earlier index lists beyond these. ParaView groups files by name, and
    /// would play them as the end of this series.
    fn left_over(&self) -> Vec<String> {
        let earlier = fs::read_to_string(self.index.path()).unwrap_or_default();
        let listed: HashSet<_> = earlier.split('"').collect();
        let later = (self.times.0.len()..).map(|frame| frame_name(&self.stem, frame));
        later.take_while(|name| listed.contains(escaped(name).as_str())).collect()
    }

    fn write_frame(
        &self,
        out: &mut dyn Write,
        positions: &[[f32; 3]],
        scalar: Option<(&str, &[f32])>,
    ) -> Result<()> {
        check_positions(positions, &self.corners)?;
        let (points, cells) = (positions.len(), self.cells);
        writeln!(out, "{}\n<UnstructuredGrid>", opening("UnstructuredGrid"))?;
        writeln!(out, r#"<Piece NumberOfPoints="{points}" NumberOfCells="{cells}">"#)?;
        let points = array("Float32", "Points", 3, little_endian(positions.as_flattened()));
        writeln!(out, "<Points>\n{points}</Points>\n<Cells>\n{}</Cells>", self.cells_xml)?;
        if let Some((name, values)) = scalar {
            ensure!(values.len() == cells, "{} values of {name} for {cells} cells", values.len());
            let values = array("Float32", name, 1, little_endian(values));
            writeln!(out, "<CellData Scalars=\"{}\">\n{values}</CellData>", escaped(name))?;
        }
        Ok(writeln!(out, "</Piece>\n</UnstructuredGrid>\n</VTKFile>")?)
    }

    fn write_index(&self, out: &mut dyn Write, names: &[String]) -> Result<()> {
        writeln!(out, "{}\n<Collection>", opening("Collection"))?;
        for (time, name) in self.times.0.iter().zip(names) {
            writeln!(out, r#"<DataSet timestep="{time}" part="0" file="{}"/>"#, escaped(name))?;
        }
        Ok(writeln!(out, "</Collection>\n</VTKFile>")?)
    }
}

fn frame_name(stem: &str, frame: usize) -> String {
    format!("{stem}_{frame:04}.vtu")
}

fn opening(kind: &str) -> String {
    format!(
        "<?xml version=\"1.0\"?>\n\
         <VTKFile type=\"{kind}\" version=\"1.0\" byte_order=\"LittleEndian\" \
         header_type=\"UInt64\">"
    )
}

/// An array in base64, after its length in bytes.
fn array(of: &str, name: &str, components: usize, bytes: impl Iterator<Item = u8>) -> String {
    let mut data = vec![0; 8];
    data.extend(bytes);
    let length = data.len() as u64 - 8;
    data[..8].copy_from_slice(&length.to_le_bytes());
    let shape = match components {
        1 => String::new(),
        _ => format!(" NumberOfComponents=\"{components}\""),
    };
    let (name, data) = (escaped(name), STANDARD.encode(data));
    format!(
        "<DataArray type=\"{of}\" Name=\"{name}\"{shape} format=\"binary\">{data}</DataArray>\n"
    )
}

fn escaped(attribute: &str) -> String {
    attribute.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
