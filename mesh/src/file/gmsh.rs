//! Gmsh's `.msh`, versions 2 and 4.1, as text or binary.

use super::Model;
use super::cursor::Cursor;
use super::error::Result;
use super::geometry::{Cell, Geometry, OTHER_CELLS};
use super::limit::{ELEMENTS, Limit, VERTICES};
use super::numbering::Numbering;
use super::scalar::{ByteOrder, Scalar};

const INT: Scalar = Scalar::I32;

struct Reader<'a> {
    file: Cursor<'a>,
    /// The type of counts and node numbers.
    size: Scalar,
    geometry: Geometry,
    numbering: Numbering,
    nodes: Vec<u32>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Model> {
    let mut file = Cursor::new(bytes);
    while file.accept("$Comments") {
        file.skip_past(b"$EndComments")?;
    }
    file.expect("$MeshFormat")?;
    let version = file.number("a version")?;
    let in_blocks = version == 4.1;
    if !in_blocks && !(2.0..3.0).contains(&version) {
        return Err(file.error(format_args!("version {version} is not read; save as 2.2 or 4.1")));
    }
    let is_binary = file.count("0 for text or 1 for binary")? != 0;
    let size = match file.count("the size of a number")? {
        _ if !in_blocks => INT,
        4 => Scalar::U32,
        _ => Scalar::U64,
    };
    if is_binary {
        file.line();
        let one = file.take(4, "the number 1")?;
        file.binary = Some(ByteOrder::of_one(one).ok_or_else(|| file.expected("1", Some(one)))?);
    }
    file.expect("$EndMeshFormat")?;

    let (geometry, numbering) = Default::default();
    let mut reader = Reader { file, size, geometry, numbering, nodes: Vec::new() };
    while let Some(section) = reader.file.word() {
        reader.read_section(section, in_blocks)?;
    }
    reader.geometry.finish()
}

impl Reader<'_> {
    fn read_section(&mut self, section: &[u8], in_blocks: bool) -> Result<()> {
        let Some(name) = section.strip_prefix(b"$") else {
            return Err(self.file.expected("a section such as $Nodes", Some(section)));
        };
        let end = format!("$End{}", name.escape_ascii());
        self.file.begin_data();
        match (name, in_blocks) {
            (b"Nodes", true) => self.read_blocks(VERTICES, Self::read_node_block)?,
            (b"Elements", true) => self.read_blocks(ELEMENTS, Self::read_element_block)?,
            (b"Nodes", false) => self.read_node_list(false)?,
            (b"ParametricNodes", false) => self.read_node_list(true)?,
            (b"Elements", false) => self.read_element_list()?,
            _ => return self.file.skip_past(end.as_bytes()),
        }
        self.file.expect(&end)
    }

    fn read_blocks(&mut self, limit: Limit, read_block: fn(&mut Self) -> Result<()>) -> Result<()> {
        let blocks = self.file.index(self.size, "the number of blocks")?;
        limit.stated(self.file.index(self.size, "the count of all blocks")?, &self.file)?;
        self.file.skip(self.size, 2, "the least and greatest of the numbers")?;
        (0..blocks).try_for_each(|_| read_block(self))
    }

    fn read_node_block(&mut self) -> Result<()> {
        let dimension = self.file.index(INT, "the dimension of an entity")?;
        self.file.skip(INT, 1, "the tag of an entity")?;
        let parametric = self.file.index(INT, "0 or 1 for parametric nodes")? != 0;
        let count = self.file.index(self.size, "the number of nodes")?;
        (0..count).try_for_each(|_| self.numbering.define(&mut self.file, self.size))?;
        for _ in 0..count {
            self.read_point()?;
            self.file.skip(Scalar::F64, if parametric { dimension } else { 0 }, "a parameter")?;
        }
        Ok(())
    }

    fn read_element_block(&mut self) -> Result<()> {
        self.file.skip(INT, 2, "the dimension and tag of an entity")?;
        let (cell, nodes) = self.read_type()?;
        for _ in 0..self.file.index(self.size, "the number of elements")? {
            self.file.index(self.size, "an element number")?;
            self.numbering.look_up(&mut self.file, self.size, nodes, &mut self.nodes)?;
            self.add_element(cell)?;
        }
        Ok(())
    }

    fn read_node_list(&mut self, parametric: bool) -> Result<()> {
        let count = VERTICES.stated(self.file.count("the number of nodes")?, &self.file)?;
        self.file.begin_data();
        for _ in 0..count {
            self.numbering.define(&mut self.file, INT)?;
            self.read_point()?;
            if parametric {
                // Curves have one parameter and surfaces two; points and volumes have none.
                let parameters = self.file.index(INT, "the dimension of an entity")? % 3;
                self.file.skip(INT, 1, "the tag of an entity")?;
                self.file.skip(Scalar::F64, parameters, "a parameter")?;
            }
        }
        Ok(())
    }

    /// In text each element gives its own type and number of tags; in binary a run shares them.
    fn read_element_list(&mut self) -> Result<()> {
        let mut left = ELEMENTS.stated(self.file.count("the number of elements")?, &self.file)?;
        self.file.begin_data();
        let is_binary = self.file.binary.is_some();
        let mut previous = Vec::new();
        while left > 0 {
            if !is_binary {
                self.file.count("an element number")?;
            }
            let (cell, nodes) = self.read_type()?;
            let run = if is_binary { self.file.index(INT, "the length of a run")? } else { 1 };
            let tags = self.file.index(INT, "the number of tags")?;
            for _ in 0..run.min(left) {
                self.file.skip(INT, tags.saturating_add(is_binary.into()), "a tag")?;
                self.numbering.look_up(&mut self.file, INT, nodes, &mut self.nodes)?;
                // Version 2 repeats an element for each physical group that it is in.
                if self.nodes != previous {
                    self.add_element(cell)?;
                }
                std::mem::swap(&mut self.nodes, &mut previous);
                left -= 1;
            }
        }
        Ok(())
    }

    fn read_point(&mut self) -> Result<()> {
        let point = self.file.point(Scalar::F64)?;
        self.geometry.add_point(point).map_err(|cause| self.file.error(cause))
    }

    fn add_element(&mut self, cell: Cell) -> Result<()> {
        self.geometry.add_cell(cell, &self.nodes).map_err(|cause| self.file.error(cause))
    }

    /// The shape of an element and its number of nodes, up to the fifth order.
    fn read_type(&mut self) -> Result<(Cell, usize)> {
        const TYPES: [(Cell, &[(usize, usize)]); 4] = [
            (Cell::Tet, &[(4, 4), (11, 10), (29, 20), (30, 35), (31, 56)]),
            (
                Cell::Triangle,
                &[(2, 3), (9, 6), (20, 9), (21, 10), (22, 12), (23, 15), (24, 15), (25, 21)],
            ),
            (Cell::Quad, &[(3, 4), (10, 9), (16, 8), (36, 16), (37, 25), (38, 36)]),
            (Cell::PointOrLine, &[(15, 1), (1, 2), (8, 3), (26, 4), (27, 5), (28, 6)]),
        ];
        let code = self.file.index(INT, "an element type")?;
        let known = TYPES.iter().find_map(|&(cell, types)| {
            types.iter().find(|&&(known, _)| known == code).map(|&(_, nodes)| (cell, nodes))
        });
        known.ok_or_else(|| self.file.error(format_args!("element type {code} {OTHER_CELLS}")))
    }
}
