//! Legacy `.vtk` up to version 5.1, as text or binary: unstructured grids and polygonal data.

use super::{Cells, LINE, POLYGON, STRIP};
use crate::file::Model;
use crate::file::cursor::{Cursor, is};
use crate::file::error::Result;
use crate::file::geometry::{Geometry, vertex};
use crate::file::limit::{ELEMENTS, VERTICES};
use crate::file::scalar::{ByteOrder, Scalar};

pub(in crate::file) fn read(bytes: &[u8]) -> Result<Model> {
    let mut file = Cursor::new(bytes);
    read_header(&mut file)?;
    let mut geometry = Geometry::default();
    let mut untyped = None;
    while let Some(word) = file.word() {
        match &word.to_ascii_uppercase()[..] {
            b"POINTS" => {
                let count = VERTICES.stated(file.count("the number of points")?, &file)?;
                let scalar = file.scalar()?;
                file.begin_data();
                for _ in 0..count {
                    geometry.add_point(file.point(scalar)?).map_err(|cause| file.error(cause))?;
                }
            }
            b"CELLS" => untyped = Some(read_cells(&mut file, geometry.points.len())?),
            b"CELL_TYPES" => {
                read_types(&mut file, &untyped.take().unwrap_or_default(), &mut geometry)?
            }
            b"VERTICES" | b"LINES" => read_cells_of(LINE, &mut file, &mut geometry)?,
            b"POLYGONS" => read_cells_of(POLYGON, &mut file, &mut geometry)?,
            b"TRIANGLE_STRIPS" => read_cells_of(STRIP, &mut file, &mut geometry)?,
            b"FIELD" => skip_field(&mut file)?,
            b"POINT_DATA" | b"CELL_DATA" => break,
            _ => return Err(file.expected("a section such as POINTS or CELLS", Some(word))),
        }
        skip_metadata(&mut file);
    }
    if untyped.is_some() {
        return Err(file.error("the CELLS have no CELL_TYPES after them"));
    }
    geometry.finish()
}

fn read_header(file: &mut Cursor) -> Result<()> {
    file.next_row();
    let first = file.line();
    if !first.windows(12).any(|words| is(words, "vtk DataFile")) {
        return Err(file.expected("\"# vtk DataFile Version\"", Some(first)));
    }
    let _title = file.line();
    file.binary = match file.word() {
        Some(word) if is(word, "ASCII") => None,
        Some(word) if is(word, "BINARY") => Some(ByteOrder::Big),
        other => return Err(file.expected("ASCII or BINARY", other)),
    };
    file.expect("DATASET")?;
    match file.word() {
        Some(word) if is(word, "UNSTRUCTURED_GRID") || is(word, "POLYDATA") => Ok(()),
        other => Err(file.expected("UNSTRUCTURED_GRID or POLYDATA", other)),
    }
}

/// Version 5 has an array of offsets and one of nodes. Before it, each cell begins with its length.
fn read_cells(file: &mut Cursor, points: usize) -> Result<Cells> {
    let count = file.count("the number of cells")?;
    // Version 5 counts offsets, of which there is one more.
    ELEMENTS.stated(count.saturating_sub(1), file)?;
    let size = file.count("the size of the cells")?;
    let mut cells = Cells::default();
    let read_nodes = |file: &mut Cursor, scalar, count, nodes: &mut Vec<u32>| -> Result<()> {
        for _ in 0..count {
            let number = file.index(scalar, "a vertex number")?;
            nodes.push(vertex(number, 0, points).map_err(|cause| file.error(cause))?);
        }
        Ok(())
    };
    if file.accept("OFFSETS") {
        let scalar = file.scalar()?;
        file.begin_data();
        file.skip(scalar, count.min(1), "the first offset")?;
        for _ in 1..count {
            cells.add_end(file.index(scalar, "an offset")?).map_err(|cause| file.error(cause))?;
        }
        if cells.node_count() != size {
            let last = cells.node_count();
            return Err(file.error(format_args!("the last offset is {last}, not the size {size}")));
        }
        skip_metadata(file);
        file.expect("CONNECTIVITY")?;
        let scalar = file.scalar()?;
        file.begin_data();
        read_nodes(file, scalar, size, &mut cells.nodes)?;
    } else {
        file.begin_data();
        for _ in 0..count {
            let length = file.index(Scalar::I32, "the number of a cell's vertices")?;
            read_nodes(file, Scalar::I32, length, &mut cells.nodes)?;
            cells.ends.push(cells.nodes.len());
        }
    }
    Ok(cells)
}

fn read_types(file: &mut Cursor, cells: &Cells, geometry: &mut Geometry) -> Result<()> {
    let (count, known) = (file.count("the number of cell types")?, cells.ends.len());
    if count != known {
        return Err(file.error(format_args!("there are {count} types for {known} cells")));
    }
    file.begin_data();
    (0..count).try_for_each(|index| {
        let code = file.index(Scalar::I32, "a cell type")?;
        cells.add_to(geometry, index, code).map_err(|cause| file.error(cause))
    })
}

fn read_cells_of(code: usize, file: &mut Cursor, geometry: &mut Geometry) -> Result<()> {
    let section = *file;
    let cells = read_cells(file, geometry.points.len())?;
    let added = (0..cells.ends.len()).try_for_each(|index| cells.add_to(geometry, index, code));
    added.map_err(|cause| section.error(cause))
}

/// Passes arrays that belong to the whole data set, such as its time.
fn skip_field(file: &mut Cursor) -> Result<()> {
    file.word();
    for _ in 0..file.count("the number of arrays")? {
        if file.word() == Some(b"NULL_ARRAY") {
            continue;
        }
        let components = file.count("the number of components")?;
        let count = components.saturating_mul(file.count("the number of tuples")?);
        if file.accept("string") {
            file.line();
            (0..count).try_for_each(|_| skip_string(file))?;
        } else {
            let scalar = file.scalar()?;
            file.begin_data();
            file.skip(scalar, count, "a value")?;
        }
        skip_metadata(file);
    }
    Ok(())
}

/// In binary, the top two bits of a string's length say whether it takes 8, 4, 2 or 1 bytes.
fn skip_string(file: &mut Cursor) -> Result<()> {
    let first = *file.rest().first().ok_or_else(|| file.expected("a string", None))?;
    if file.binary.is_none() {
        file.line();
        return Ok(());
    }
    let prefix = file.take(8 >> (first >> 6), "the length of a string")?;
    let shift_in = |length: usize, &byte: &u8| length << 8 | usize::from(byte);
    file.take(prefix[1..].iter().fold((first & 0x3f).into(), shift_in), "a string").map(drop)
}

/// Any array may be followed by notes, which end at an empty line.
fn skip_metadata(file: &mut Cursor) {
    if file.accept("METADATA") {
        file.line();
        while !file.line().trim_ascii().is_empty() {}
    }
}
