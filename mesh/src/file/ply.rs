//! Stanford PLY, as text or binary of either byte order.

use glam::DVec3;

use super::Model;
use super::cursor::{Cursor, is};
use super::error::Result;
use super::geometry::{Geometry, vertex};
use super::limit::{ELEMENTS, VERTICES};
use super::scalar::{ByteOrder, Scalar};

struct Element<'a> {
    name: &'a [u8],
    kind: Kind,
    count: usize,
    properties: Vec<Property>,
    declared: Cursor<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Vertex,
    Face,
    Strips,
    Other,
}

struct Property {
    /// The type of the length, if this is a list.
    length: Option<Scalar>,
    scalar: Scalar,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Coordinate(usize),
    Corners,
    Unused,
}

pub(super) fn read(bytes: &[u8]) -> Result<Model> {
    let mut file = Cursor::new(bytes).in_rows();
    let elements = read_header(&mut file)?;
    elements.iter().try_for_each(Element::check)?;
    let vertices = elements.iter().filter(|element| element.kind == Kind::Vertex);
    let vertices = vertices.fold(0, |sum: usize, element| sum.saturating_add(element.count));
    let mut body = Body { file, vertices, geometry: Geometry::default(), corners: Vec::new() };
    // An element without properties takes no bytes, so nothing would bound its count.
    for element in elements.iter().filter(|element| !element.properties.is_empty()) {
        for index in 0..element.count {
            body.read_one(element).map_err(|error| {
                let name = element.name.escape_ascii();
                error.within(format_args!("{name} {} of {}", index + 1, element.count))
            })?;
        }
    }
    if body.file.binary.is_none() && body.file.next_row() {
        body.file.expect_end("no more elements than the header gives")?;
    }
    body.geometry.finish()
}

fn read_header<'a>(file: &mut Cursor<'a>) -> Result<Vec<Element<'a>>> {
    file.next_row();
    file.expect("ply")?;
    let mut elements = Vec::<Element>::new();
    loop {
        file.line();
        file.next_row();
        let keyword = file.word();
        match keyword.map(<[u8]>::to_ascii_lowercase).as_deref() {
            Some(b"format") => file.binary = read_encoding(file)?,
            Some(b"element") => elements.push(read_element(file)?),
            Some(b"property") => match elements.last_mut() {
                Some(element) => element.properties.push(read_property(file, element.kind)?),
                None => return Err(file.error("a property comes before any element")),
            },
            Some(b"end_header") => break,
            Some(b"comment" | b"obj_info" | [b'#', ..]) => {}
            // Some exporters sign the header without the keyword. Among the properties, a line
            // passed over would shift every value.
            Some(_) if elements.is_empty() => {}
            _ => return Err(file.expected("a header line or \"end_header\"", keyword)),
        }
    }
    file.line();
    Ok(elements)
}

fn read_encoding(file: &mut Cursor) -> Result<Option<ByteOrder>> {
    match file.word() {
        Some(word) if is(word, "ascii") => Ok(None),
        Some(word) if is(word, "binary_little_endian") => Ok(Some(ByteOrder::Little)),
        Some(word) if is(word, "binary_big_endian") => Ok(Some(ByteOrder::Big)),
        other => Err(file.expected("ascii, binary_little_endian or binary_big_endian", other)),
    }
}

fn read_element<'a>(file: &mut Cursor<'a>) -> Result<Element<'a>> {
    let name = file.word().unwrap_or_default();
    let kind = match &name.to_ascii_lowercase()[..] {
        b"vertex" => Kind::Vertex,
        b"face" => Kind::Face,
        b"tristrips" => Kind::Strips,
        _ => Kind::Other,
    };
    let count = file.count("the number of elements")?;
    let count = match kind {
        Kind::Vertex => VERTICES.stated(count, file)?,
        Kind::Face | Kind::Strips => ELEMENTS.stated(count, file)?,
        Kind::Other => count,
    };
    Ok(Element { name, kind, count, properties: Vec::new(), declared: *file })
}

fn read_property(file: &mut Cursor, kind: Kind) -> Result<Property> {
    let length = if file.accept("list") { Some(file.scalar()?) } else { None };
    let scalar = file.scalar()?;
    let name = file.word().unwrap_or_default().to_ascii_lowercase();
    let role = match (kind, length, &name[..]) {
        (Kind::Vertex, None, &[axis @ b'x'..=b'z']) => Role::Coordinate((axis - b'x').into()),
        (Kind::Face | Kind::Strips, Some(_), b"vertex_indices" | b"vertex_index") => Role::Corners,
        _ => Role::Unused,
    };
    Ok(Property { length, scalar, role })
}

impl Element<'_> {
    fn check(&self) -> Result<()> {
        let has = |role| self.properties.iter().any(|property| property.role == role);
        match self.kind {
            _ if self.count == 0 => Ok(()),
            Kind::Vertex if !(0..3).map(Role::Coordinate).all(has) => {
                Err(self.declared.error("the vertices need the properties x, y and z"))
            }
            Kind::Face | Kind::Strips if !has(Role::Corners) => {
                Err(self.declared.error("the faces need a list property vertex_indices"))
            }
            _ => Ok(()),
        }
    }
}

struct Body<'a> {
    file: Cursor<'a>,
    /// The vertex count from the header, since faces may come before vertices.
    vertices: usize,
    geometry: Geometry,
    corners: Vec<u32>,
}

impl Body<'_> {
    fn read_one(&mut self, element: &Element) -> Result<()> {
        let is_text = self.file.binary.is_none();
        if is_text {
            self.file.next_row();
        }
        let mut point = DVec3::ZERO;
        for &Property { length, scalar, role } in &element.properties {
            let length = length.map_or(Ok(1), |of| self.file.index(of, "the length of a list"))?;
            match role {
                Role::Coordinate(axis) => point[axis] = self.file.value(scalar, "a coordinate")?,
                Role::Corners => self.read_corners(element.kind, scalar, length)?,
                Role::Unused => self.file.skip(scalar, length, "a value for each property")?,
            }
        }
        if is_text {
            self.file.expect_end("no more values than the header has properties")?;
        }
        if element.kind == Kind::Vertex {
            self.geometry.add_point(point).map_err(|cause| self.file.error(cause))?;
        }
        Ok(())
    }

    fn read_corners(&mut self, kind: Kind, scalar: Scalar, length: usize) -> Result<()> {
        const END_OF_STRIP: f64 = -1.0;
        let Self { file, geometry, corners, .. } = self;
        corners.clear();
        for _ in 0..length {
            let value = file.value(scalar, "a vertex number")?;
            if kind == Kind::Strips && value == END_OF_STRIP {
                geometry.add_strip(corners)?;
                corners.clear();
                continue;
            }
            let number = file.natural(value, "a vertex number")?;
            corners.push(vertex(number, 0, self.vertices).map_err(|cause| file.error(cause))?);
        }
        let add = if kind == Kind::Strips { Geometry::add_strip } else { Geometry::add_polygon };
        add(geometry, corners).map_err(|cause| file.error(cause))
    }
}
