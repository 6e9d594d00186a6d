//! Generators of TetGen, Gmsh and MEDIT.

use pliant_mesh::Format;

use crate::pen::Encoding::{Big, Little, Text};
use crate::pen::{F32, F64, I32, I64, Pen};
use crate::properties::{Sample, check};

/// A number for each vertex: from 0, from 1, with gaps, or falling.
fn numbering(pen: &mut Pen) -> impl Fn(u32) -> i32 + use<> {
    let (first, step) = pen.pick(&[(0, 1), (1, 1), (7, 100_000_000), (50, -1)]);
    move |vertex| first + step * vertex as i32
}

#[test]
fn tetgen() {
    check(Format::TetGen, |sample, pen| {
        pen.begin(&[Text]);
        let (number, nodes) = (numbering(pen), pen.pick(&[4, 10]));
        let (columns, extra) = pen.pick(&[("3 0 0", ""), ("3 1 1", "0.5 -1"), ("", "# note")]);
        pen.text("# ");
        pen.remark();
        pen.line(format_args!("{} {columns}", sample.points.len()));
        for (vertex, point) in (0..).zip(&sample.points) {
            pen.maybe("");
            pen.put(I32, number(vertex));
            pen.all(F64, *point);
            pen.line(extra);
        }
        pen.line(format_args!("# Generated\n{} {nodes} 1", sample.tets.len()));
        for (index, tet) in (0..).zip(sample.tets_of(nodes)) {
            pen.put(I32, index);
            pen.all(I32, tet.into_iter().map(&number));
            pen.line("-1.5");
        }
        pen.resave();
        sample.solid()
    });
}

/// Runs of elements: the type, and the nodes of each element.
fn gmsh_elements(sample: &Sample, pen: &mut Pen) -> [(i32, Vec<Vec<u32>>); 4] {
    let (code, nodes) = pen.pick(&[(4, 4), (11, 10), (29, 20)]);
    let triangles = sample.triangles().into_iter().map(Vec::from).collect();
    [
        (15, vec![vec![0]]),
        (8, vec![vec![0, 1, 2]]),
        (2, triangles),
        (code, sample.tets_of(nodes).collect()),
    ]
}

fn gmsh_header(version: &str, pen: &mut Pen) -> bool {
    let is_binary = pen.begin(&[Text, Little, Big]);
    pen.line(format_args!("$MeshFormat\n{version} {} 8", u8::from(is_binary)));
    if is_binary {
        pen.put(I32, 1);
        pen.maybe("");
    }
    pen.text("$EndMeshFormat\n$PhysicalNames\n$Nodes ");
    pen.remark();
    pen.line("$EndPhysicalNames\n$Nodes");
    is_binary
}

fn gmsh_footer(pen: &mut Pen) {
    pen.maybe("");
    pen.line("$EndElements\n$ElementData");
    pen.row(F64, [1.5, 2.5]);
    pen.line("$EndElementData");
    pen.resave();
}

#[test]
fn gmsh_2() {
    check(Format::Gmsh, |sample, pen| {
        let (is_binary, number) = (gmsh_header("2.2", pen), numbering(pen));
        pen.line(sample.points.len());
        for (vertex, point) in (0..).zip(&sample.points) {
            pen.put(I32, number(vertex));
            pen.row(F64, *point);
        }
        let (runs, groups, tags) =
            (gmsh_elements(sample, pen), pen.pick(&[1, 2]), pen.pick(&[0, 2]));
        let count: usize = runs.iter().map(|(_, elements)| groups * elements.len()).sum();
        pen.maybe("");
        pen.line(format_args!("$EndNodes\n$Elements\n{count}"));
        for (code, elements) in runs {
            if is_binary {
                pen.all(I32, [code, (groups * elements.len()) as i32, tags]);
            }
            for element in elements.iter().flat_map(|element| vec![element; groups]) {
                pen.all(I32, [1, code, tags].into_iter().take(if is_binary { 1 } else { 3 }));
                pen.all(I32, (0..tags).map(|tag| -tag));
                pen.row(I32, element.iter().copied().map(&number));
            }
        }
        gmsh_footer(pen);
        sample.solid()
    });
}

#[test]
fn gmsh_4() {
    check(Format::Gmsh, |sample, pen| {
        gmsh_header("4.1", pen);
        let number = numbering(pen);
        let blocks = sample.points.chunks(3);
        pen.row(I64, [blocks.len() as u32, sample.points.len() as u32, 0, 0]);
        for (block, points) in (0..).zip(blocks) {
            let parametric = pen.pick(&[0, 1]);
            pen.all(I32, [block, 1, parametric]);
            pen.row(I64, [points.len() as u32]);
            (0..points.len() as u32).for_each(|i| pen.row(I64, [number(3 * block + i)]));
            for point in points {
                pen.all(F64, *point);
                pen.row(F64, 0..block * parametric);
            }
        }
        pen.line("\n$EndNodes\n$Elements");
        pen.row(I64, [4, 0, 0, 0]);
        for (dimension, (code, elements)) in (0..).zip(gmsh_elements(sample, pen)) {
            pen.all(I32, [dimension, 1, code]);
            pen.row(I64, [elements.len() as u32]);
            for element in elements {
                pen.put(I64, 1);
                pen.row(I64, element.into_iter().map(&number));
            }
        }
        gmsh_footer(pen);
        sample.solid()
    });
}

#[test]
fn medit() {
    check(Format::Medit, |sample, pen| {
        let (is_binary, version) = (pen.begin(&[Text, Text, Little, Big]), pen.pick(&[1, 2, 3, 4]));
        let real = if version == 1 { F32 } else { F64 };
        let [place, integer] = [3, 4].map(|wide| if version < wide { I32 } else { I64 });
        let section = |pen: &mut Pen, (name, code): (&str, i32), body: Vec<u8>| {
            if is_binary {
                pen.put(I32, code);
                pen.put(place, (pen.bytes.len() + place.1 + body.len()) as u32);
            } else {
                let gap = pen.pick(&[" ", "\n", " # note\n"]);
                pen.text(format_args!("{name}{gap}"));
            }
            pen.bytes.extend(body);
        };
        if is_binary {
            pen.all(I32, [1, version]);
        } else {
            pen.line(format_args!("MeshVersionFormatted {version}"));
        }
        let dimension = pen.aside(|pen| pen.row(I32, [3]));
        section(pen, ("Dimension", 3), dimension);

        let vertices = pen.aside(|pen| {
            pen.row(integer, [sample.points.len() as u32]);
            for point in &sample.points {
                pen.all(real, *point);
                pen.row(integer, [-1]);
            }
        });
        let (keyword, nodes) = pen.pick(&[(("Tetrahedra", 8), 4), (("TetrahedraP2", 30), 10)]);
        let tets = pen.aside(|pen| {
            pen.row(integer, [sample.tets.len() as u32]);
            sample
                .tets_of(nodes)
                .for_each(|tet| pen.row(integer, tet.iter().map(|v| v + 1).chain([0])));
        });
        let mut sections = [
            (("Vertices", 4), vertices),
            (("Edges", 5), pen.aside(|pen| pen.row(integer, [1, 1, 2, 0]))),
            (("Triangles", 6), pen.aside(|pen| pen.row(integer, [1, 1, 2, 3, 0]))),
            (("Hexahedra", 10), pen.aside(|pen| pen.row(integer, [0]))),
            (keyword, tets),
        ];
        sections.rotate_left(pen.pick(&[0, 1, 3]));
        sections.into_iter().for_each(|(keyword, body)| section(pen, keyword, body));
        if pen.flip() {
            section(pen, ("End", 54), Vec::new());
        }
        pen.resave();
        sample.solid()
    });
}
