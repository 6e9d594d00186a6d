//! MEDIT's `.mesh`, and its binary form `.meshb`.

use super::Model;
use super::cursor::{Cursor, is};
use super::error::Result;
use super::geometry::{Cell, ForwardReferences, Geometry, OTHER_CELLS};
use super::limit::{ELEMENTS, VERTICES};
use super::scalar::{ByteOrder, Scalar};
use super::source::without_bom;

#[derive(Clone, Copy)]
enum Section {
    Dimension,
    Vertices,
    /// A shape, and its number of nodes.
    Cells(Cell, usize),
    OtherSolids,
    End,
}

/// The sections that matter, with their keyword in text and in binary.
const SECTIONS: [(&str, usize, Section); 12] = [
    ("Dimension", 3, Section::Dimension),
    ("Vertices", 4, Section::Vertices),
    ("Triangles", 6, Section::Cells(Cell::Triangle, 3)),
    ("TrianglesP2", 24, Section::Cells(Cell::Triangle, 6)),
    ("Quadrilaterals", 7, Section::Cells(Cell::Quad, 4)),
    ("Tetrahedra", 8, Section::Cells(Cell::Tet, 4)),
    ("TetrahedraP2", 30, Section::Cells(Cell::Tet, 10)),
    ("Prisms", 9, Section::OtherSolids),
    ("Hexahedra", 10, Section::OtherSolids),
    ("HexahedraQ2", 33, Section::OtherSolids),
    ("Pyramids", 49, Section::OtherSolids),
    ("End", 54, Section::End),
];

struct Reader<'a> {
    file: Cursor<'a>,
    real: Scalar,
    integer: Scalar,
    geometry: Geometry,
    references: ForwardReferences<'a>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Model> {
    let text = without_bom(bytes);
    let mut file = Cursor::new(&text).with_comments();
    file.binary = text.get(..4).and_then(ByteOrder::of_one);
    let (geometry, references) = Default::default();
    let mut reader = Reader { file, real: Scalar::F64, integer: Scalar::I32, geometry, references };
    if file.binary.is_some() { reader.read_binary(text.len()) } else { reader.read_text() }?;
    reader.references.check(reader.geometry.points.len())?;
    reader.geometry.finish()
}

impl Reader<'_> {
    fn read_text(&mut self) -> Result<()> {
        let is_keyword = |word: &[u8]| word[0].is_ascii_alphabetic();
        self.file.expect("MeshVersionFormatted")?;
        self.file.count("a version")?;
        while let Some(word) = self.file.word() {
            match SECTIONS.iter().find(|(name, ..)| is(word, name)) {
                Some((.., Section::End)) => break,
                Some(&(name, _, section)) => self.read_section(name, section)?,
                None if is_keyword(word) => {
                    while self.file.peek().is_some_and(|word| !is_keyword(word)) {
                        self.file.word();
                    }
                }
                None => {
                    return Err(self.file.expected("a keyword after the last entry", Some(word)));
                }
            }
        }
        Ok(())
    }

    /// Each section gives the offset of the next. The version gives the widths of numbers.
    fn read_binary(&mut self, length: usize) -> Result<()> {
        use Scalar::{F32, F64, I32, I64};
        self.file.skip(I32, 1, "the number 1")?;
        let offset_type;
        (self.real, offset_type, self.integer) = match self.file.index(I32, "a version")? {
            1 => (F32, I32, I32),
            2 => (F64, I32, I32),
            3 => (F64, I64, I32),
            4 => (F64, I64, I64),
            other => return Err(self.file.error(format_args!("version {other} is not read"))),
        };
        while !self.file.rest().is_empty() {
            let code = self.file.index(I32, "a keyword")?;
            let known = SECTIONS.iter().find(|&&(_, known, _)| known == code);
            if let Some((.., Section::End)) = known {
                break;
            }
            let next = self.file.index(offset_type, "the place of the next section")?;
            if let Some(&(name, _, section)) = known {
                self.read_section(name, section)?;
            } else {
                let gap = next.checked_sub(length - self.file.rest().len());
                self.file.take(gap.unwrap_or(usize::MAX), "the next section")?;
            }
        }
        Ok(())
    }

    fn read_section(&mut self, name: &str, section: Section) -> Result<()> {
        let Self { file, geometry, references, .. } = self;
        if let Section::Dimension = section {
            return match file.index(Scalar::I32, "the dimension")? {
                3 => Ok(()),
                other => Err(file.error(format_args!("the dimension is {other}, not 3"))),
            };
        }
        let mut nodes = Vec::new();
        let limit = if let Section::Vertices = section { VERTICES } else { ELEMENTS };
        for _ in 0..limit.stated(file.index(self.integer, "the number of entries")?, file)? {
            let added = match section {
                Section::Vertices => geometry.add_point(file.point(self.real)?),
                Section::Cells(cell, count) => {
                    nodes.clear();
                    for _ in 0..count {
                        let number = file.index(self.integer, "a vertex number")?;
                        nodes.push(references.vertex(number, file)?);
                    }
                    geometry.add_cell(cell, &nodes)
                }
                _ => Err(format!("the section {name} {OTHER_CELLS}")),
            };
            added.map_err(|cause| file.error(cause))?;
            file.value(self.integer, "a label after each entry")?;
        }
        Ok(())
    }
}
