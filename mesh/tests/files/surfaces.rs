//! Generators of OBJ, PLY and STL.

use pliant_mesh::{Format, Model, SurfaceMesh};

use crate::pen::Encoding::{Big, Little, Text};
use crate::pen::{F32, F64, I16, I32, Pen, U8};
use crate::properties::{Sample, check};

#[test]
fn obj() {
    check(Format::Obj, |sample, pen| {
        pen.begin(&[Text]);
        pen.text("  # ");
        pen.remark();
        pen.maybe("mtllib missing file.mtl\no C:\\parts\\");
        // Faces come before, among or after the vertices.
        let (before, after) = sample.points.split_at(pen.pick(&[0, 5, sample.points.len()]));
        before.iter().for_each(|point| obj_vertex(point, pen));
        for polygon in &sample.polygons {
            pen.maybe("g\nusemtl été\ns off\nl 1 2\n");
            pen.text("f");
            for &corner in polygon {
                let back = i64::from(corner) - before.len() as i64;
                let number = if back < 0 && pen.flip() { back } else { i64::from(corner) + 1 };
                let gap = pen.pick(&[" ", "\t", " \\\n", "\\\n "]);
                let others = pen.pick(&["", "/1", "//1", "/1/1"]);
                pen.text(format_args!("{gap}{number}{others}"));
            }
            let end = pen.pick(&["", " ", "# 1 2 3"]);
            pen.line(end);
        }
        after.iter().for_each(|point| obj_vertex(point, pen));
        pen.resave();
        sample.surface()
    });
}

fn obj_vertex(point: &[f32; 3], pen: &mut Pen) {
    pen.text("v ");
    pen.all(F32, *point);
    let extra = pen.pick(&["", "1.0", "0.5 0.5 0.5", "# note"]);
    pen.line(extra);
    pen.maybe("vt 0 1\nvn -1.#IND 0 0");
}

#[test]
fn ply() {
    check(Format::Ply, |sample, pen| {
        pen.begin(&[Text, Little, Big]);
        let encoding =
            ["ascii", "binary_little_endian", "binary_big_endian"][pen.encoding as usize];
        pen.text(format_args!("ply\nformat {encoding} 1.0\ncomment "));
        pen.remark();
        pen.maybe("Created by an exporter");
        pen.maybe("element nothing 4000000000");
        let mut parts = [ply_vertices, ply_faces, ply_edges];
        parts.rotate_left(pen.pick(&[0, 1, 2]));
        let body = parts.map(|part| part(sample, pen)).concat();
        pen.line("end_header");
        pen.bytes.extend(body);
        pen.resave();
        sample.surface()
    });
}

/// Writes the header of the element, and returns its body.
fn ply_vertices(sample: &Sample, pen: &mut Pen) -> Vec<u8> {
    let (name, real) = pen.pick(&[("float", F32), ("float32", F32), ("double", F64)]);
    let axes = pen.pick(&[[0, 1, 2], [2, 0, 1]]);
    pen.line(format_args!("element vertex {}\nproperty uchar red", sample.points.len()));
    axes.iter()
        .for_each(|&axis| pen.line(format_args!("property {name} {}", ['x', 'y', 'z'][axis])));
    pen.aside(|pen| {
        for point in &sample.points {
            pen.put(U8, 10);
            pen.row(real, axes.map(|axis| point[axis]));
        }
    })
}

fn ply_faces(sample: &Sample, pen: &mut Pen) -> Vec<u8> {
    let (types, length, index) = pen.pick(&[("uchar int", U8, I32), ("uint32 ushort", I32, I16)]);
    let name = pen.pick(&["vertex_indices", "vertex_index"]);
    pen.line(format_args!("element face {}", sample.polygons.len()));
    pen.line(format_args!("property list {types} {name}\nproperty list uchar float texcoord"));
    pen.aside(|pen| {
        for polygon in &sample.polygons {
            pen.put(length, polygon.len() as u32);
            pen.all(index, polygon.clone());
            pen.put(U8, 2);
            pen.row(F32, [0.5, f32::NAN]);
        }
    })
}

fn ply_edges(_: &Sample, pen: &mut Pen) -> Vec<u8> {
    pen.line("element edge 1\nproperty short vertex1\nproperty short vertex2");
    pen.aside(|pen| pen.row(I16, [0, 1]))
}

#[test]
fn ply_strips_restart_at_minus_one() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 4\nproperty int x\nproperty int y\n\
        property int z\nelement tristrips 1\nproperty list int int vertex_indices\nend_header\n\
        0 0 0\n1 0 0\n0 1 0\n1 1 0\n8 0 1 2 3 -1 3 1 0\n";
    let model = Model::from_bytes(ply.as_bytes(), Format::Ply).unwrap();
    assert_eq!(model.surface().triangles(), [[0, 1, 2], [1, 3, 2], [3, 1, 0]]);
}

#[test]
fn stl() {
    check(Format::Stl, |sample, pen| {
        let facets = sample.triangles().into_iter();
        let facets = Vec::from_iter(facets.map(|t| t.map(|vertex| sample.points[vertex as usize])));
        if pen.begin(&[Text, Little]) {
            binary_stl(&facets, pen)
        } else {
            text_stl(&facets, pen)
        }
        let corners = Vec::from_iter(0..3 * facets.len() as u32);
        SurfaceMesh::new(facets.as_flattened(), corners.as_chunks().0).unwrap().into()
    });
}

fn binary_stl(facets: &[[[f32; 3]; 3]], pen: &mut Pen) {
    let title = pen.pick(&["solid part\nfacet normal", "", "\u{feff}COLOR="]);
    pen.text(title);
    let padding = pen.pick(b" \0");
    pen.bytes.resize(80, padding);
    pen.put(I32, facets.len() as u32);
    for facet in facets {
        pen.all(F32, [[f32::NAN; 3], facet[0], facet[1], facet[2]].into_iter().flatten());
        pen.put(I16, 0x2020);
    }
    let trailer = pen.pick(&[&b""[..], b"\r\n", &[0; 128]]);
    pen.bytes.extend(trailer);
}

fn text_stl(facets: &[[[f32; 3]; 3]], pen: &mut Pen) {
    pen.text(" solid ");
    pen.remark();
    for facet in facets {
        pen.maybe("endsolid one\nsolid another facet");
        let normal = pen.pick(&["0 0 1", "nan -nan 1.#QNAN"]);
        pen.line(format_args!("facet normal {normal}\n  outer loop"));
        for point in facet {
            pen.text("    vertex ");
            pen.row(F32, *point);
        }
        pen.line("  endloop\nendfacet");
    }
    pen.line("endsolid");
    if pen.flip() {
        pen.bytes.make_ascii_uppercase();
    }
    pen.resave();
}
