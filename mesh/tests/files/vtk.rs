//! Generators of legacy VTK and VTU.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use pliant_mesh::{Format, Model, TetMesh};

use crate::pen::Encoding::{Big, Little, Text};
use crate::pen::{F32, F64, I32, I64, Number, Pen, U8};
use crate::properties::{Sample, check};

/// The type and the nodes of each cell: a line, polygons and, for a solid, tetrahedra.
fn cells(sample: &Sample, is_solid: bool, pen: &mut Pen) -> (Vec<u32>, Vec<Vec<u32>>) {
    let polygons = sample.polygons.iter().map(|p| ([5, 9, 7, 7][p.len() - 3], p.clone()));
    let (code, nodes) = pen.pick(&[(10, 4), (24, 10)]);
    let tets = sample.tets_of(nodes).filter(|_| is_solid).map(|tet| (code, tet));
    [(3, vec![0, 1])].into_iter().chain(polygons).chain(tets).unzip()
}

fn ends(cells: &[Vec<u32>]) -> Vec<u32> {
    (1..=cells.len()).map(|count| cells[..count].concat().len() as u32).collect()
}

#[test]
fn legacy() {
    check(Format::Vtk, |sample, pen| {
        let (is_binary, has_offsets) = (pen.begin(&[Text, Big]), pen.flip());
        let (is_grid, is_solid) = pen.pick(&[(true, true), (true, false), (false, false)]);
        pen.line(format_args!("# vtk DataFile Version {}", if has_offsets { 5.1 } else { 4.2 }));
        pen.remark();
        pen.line(if is_binary { "BINARY" } else { "ASCII" });
        pen.line(if is_grid { "DATASET UNSTRUCTURED_GRID" } else { "\nDATASET POLYDATA" });
        if pen.flip() {
            pen.line("FIELD FieldData 2\nTIME 1 1 double");
            pen.put(F64, 0.5);
            pen.line("\nauthor 1 1 string");
            pen.bytes.extend(is_binary.then_some(0xc0 | 6));
            pen.line("POINTS");
        }
        let (name, real) = pen.pick(&[("float", F32), ("double", F64)]);
        pen.line(format_args!("POINTS {} {name}", sample.points.len()));
        sample.points.iter().for_each(|point| pen.row(real, *point));
        pen.maybe(
            "\nMETADATA\nINFORMATION 1\nNAME L2_NORM_RANGE LOCATION vtkDataArray\nDATA 2 0 1\n",
        );
        let (types, cells) = cells(sample, is_solid, pen);
        if is_grid {
            legacy_cells("CELLS", &cells, has_offsets, pen);
            pen.line(format_args!("\nCELL_TYPES {}", types.len()));
            pen.row(I32, types);
        } else {
            legacy_cells("LINES", &cells[..1], has_offsets, pen);
            legacy_cells("POLYGONS", &cells[1..], has_offsets, pen);
        }
        pen.maybe("\nCELL_DATA 1\nSCALARS id int\nLOOKUP_TABLE default\n1");
        pen.resave();
        if is_solid { sample.solid() } else { sample.surface() }
    });
}

fn legacy_cells(keyword: &str, cells: &[Vec<u32>], has_offsets: bool, pen: &mut Pen) {
    let (count, nodes) = (cells.len(), cells.concat());
    if has_offsets {
        let (name, integer) = pen.pick(&[("vtktypeint64", I64), ("vtktypeint32", I32)]);
        pen.line(format_args!("\n{keyword} {} {}\nOFFSETS {name}", count + 1, nodes.len()));
        pen.row(integer, [0].into_iter().chain(ends(cells)));
        pen.line(format_args!("\nCONNECTIVITY {name}"));
        pen.row(integer, nodes);
    } else {
        pen.line(format_args!("\n{keyword} {count} {}", count + nodes.len()));
        cells
            .iter()
            .for_each(|cell| pen.row(I32, [cell.len() as u32].into_iter().chain(cell.clone())));
    }
}

struct Vtu<'a> {
    pen: &'a mut Pen,
    header: Number,
    is_compressed: bool,
    is_raw: bool,
    appended: Vec<u8>,
}

#[test]
fn xml() {
    check(Format::Vtu, |sample, pen| {
        pen.begin(&[Little, Big]);
        let order = if pen.encoding == Big { "BigEndian" } else { "LittleEndian" };
        let (header_type, header) = pen.pick(&[("", I32), ("header_type='UInt64'", I64)]);
        let compressor = pen.pick(&["", "compressor=\"vtkZLibDataCompressor\""]);
        let (pieces, is_raw) = (pen.pick(&[1, 2]), pen.flip());
        pen.maybe("\u{feff}<?xml version=\"1.0\"?>\n<!-- modèle -->");
        pen.line(format_args!(
            "<VTKFile type='UnstructuredGrid' byte_order='{order}' {header_type} {compressor}>"
        ));
        pen.line("<UnstructuredGrid>");
        let is_compressed = !compressor.is_empty();
        let mut vtu = Vtu { pen, header, is_compressed, is_raw, appended: Vec::new() };
        (0..pieces).for_each(|_| vtu.piece(sample));
        let Vtu { pen, appended, .. } = vtu;
        pen.line("<Piece NumberOfPoints='0' NumberOfCells='0'/></UnstructuredGrid>");
        if !appended.is_empty() {
            let encoding = if is_raw { "raw" } else { "base64" };
            pen.text(format_args!("<AppendedData encoding='{encoding}'>\n _"));
            pen.bytes.extend(appended);
            pen.line("\n</AppendedData>");
        }
        pen.line("</VTKFile>");
        let firsts = (0..pieces).map(|piece| (piece * sample.points.len()) as u32);
        let tets = firsts.flat_map(|first| sample.tets.iter().map(move |t| t.map(|v| first + v)));
        Model::from(TetMesh::new(&sample.points.repeat(pieces), &Vec::from_iter(tets)).unwrap())
    });
}

impl Vtu<'_> {
    fn piece(&mut self, sample: &Sample) {
        let (types, cells) = cells(sample, true, self.pen);
        let (points, count) = (sample.points.len(), cells.len());
        self.pen.line(format_args!("<Piece NumberOfPoints='{points}' NumberOfCells='{count} '>"));
        let real = self.pen.pick(&[("Float32", F32), ("Float64", F64)]);
        let integer = self.pen.pick(&[("Int32", I32), ("UInt32", I32), ("Int64", I64)]);
        self.pen.line("<Points>");
        self.array("Points", real, sample.points.concat());
        self.pen.line("</Points><Cells>");
        self.array("connectivity", integer, cells.concat());
        self.array("offsets", integer, ends(&cells));
        self.array("types", ("UInt8", U8), types);
        self.pen.line("</Cells></Piece>");
    }

    fn array(&mut self, name: &str, (of, number): (&str, Number), values: Vec<impl Into<f64>>) {
        let (format, offset) =
            (self.pen.pick(&["ascii", "binary", "appended"]), self.appended.len());
        self.pen.line(format_args!(
            "<DataArray type='{of}' Name='{name}' format='{format}' offset='{offset}'>"
        ));
        if format == "ascii" {
            let order = std::mem::replace(&mut self.pen.encoding, Text);
            self.pen.row(number, values);
            self.pen.encoding = order;
        } else {
            let data = self.pen.aside(|pen| pen.all(number, values));
            let parts = self.with_header(data);
            let text = match self.pen.flip() {
                true => STANDARD.encode(parts.concat()),
                false => parts.iter().map(|part| STANDARD.encode(part)).collect(),
            };
            match format {
                "binary" => self.pen.line(format_args!("{}\n  {}", &text[..5], &text[5..])),
                _ if self.is_raw => self.appended.extend(parts.concat()),
                _ => self.appended.extend(text.bytes()),
            }
        }
        self.pen.maybe("<InformationKey name='RANGE'><Value index='0'>1</Value></InformationKey>");
        self.pen.line("</DataArray>");
    }

    fn with_header(&mut self, mut data: Vec<u8>) -> [Vec<u8>; 2] {
        const BLOCK: usize = 128;
        let mut lengths = vec![data.len()];
        if self.is_compressed {
            let blocks = Vec::from_iter(data.chunks(BLOCK).map(|b| compress_to_vec_zlib(b, 1)));
            lengths = vec![blocks.len(), BLOCK, data.len() % BLOCK];
            lengths.extend(blocks.iter().map(Vec::len));
            data = blocks.concat();
        }
        [self.pen.aside(|pen| pen.all(self.header, lengths.iter().map(|&n| n as u32))), data]
    }
}
