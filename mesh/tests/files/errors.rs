//! A malformed file gives the line and the cause.

use pliant_mesh::{Format, Model};

use crate::properties::check_damaged;

const OBJ: &str = "v 0 0 0\nv 1 0 0\n\nv 0 1 0\nf 1 2 3\n";
const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n\
    property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n\
    0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";
const STL: &str = "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n\
    vertex 0 1 0\nendloop\nendfacet\nendsolid\n";
pub const NODE: &str = "4 3 0 0\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n";
pub const ELE: &str = "1 4 0\n1 1 2 3 4\n";
const GMSH: &str = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n\
    4 0 0 1\n$EndNodes\n$Elements\n1\n1 4 0 1 2 3 4\n$EndElements\n";
const VTK: &str = "# vtk DataFile Version 2.0\n\nASCII\nDATASET UNSTRUCTURED_GRID\n\
    POINTS 4 float\n0 0 0 1 0 0\n0 1 0 0 0 1\nCELLS 1 5\n4 0 1 2 3\nCELL_TYPES 1\n10\n";
const VTU: &str = "<VTKFile type='UnstructuredGrid'><UnstructuredGrid>\n\
    <Piece NumberOfPoints='4' NumberOfCells='1'><Points>\n\
    <DataArray type='Float32'>0 0 0 1 0 0\n0 1 0 0 0 1</DataArray></Points><Cells>\n\
    <DataArray type='Int32' Name='connectivity'>\n0 1 2 3</DataArray>\n\
    <DataArray type='Int32' Name='offsets'>4</DataArray>\n\
    <DataArray type='UInt8' Name='types'>10</DataArray>\n\
    </Cells></Piece></UnstructuredGrid></VTKFile>\n";
const MEDIT: &str = "MeshVersionFormatted 1\nDimension 3\nVertices\n4\n0 0 0 0\n1 0 0 0\n\
    0 1 0 0\n0 0 1 0\nTetrahedra\n1\n1 2 3 4 0\nEnd\n";

const VERTEX_LIMIT: &str = "more vertices than the limit of 16777216";
const ELEMENT_LIMIT: &str = "more elements than the limit of 67108864";

/// Each case replaces some text of a valid file, and gives the line and a part of the cause.
fn assert_faults(format: Format, valid: &str, cases: &[(&str, &str, usize, &str)]) {
    Model::from_bytes(valid.as_bytes(), format).unwrap();
    for &(from, to, line, cause) in cases {
        for line_end in ["\n", "\r\n"] {
            let text = valid.replacen(from, to, 1).replace('\n', line_end);
            check_damaged(text.as_bytes(), format);
            let message = Model::from_bytes(text.as_bytes(), format).unwrap_err().to_string();
            let is_right =
                message.starts_with(&format!("line {line}: ")) && message.contains(cause);
            assert!(is_right, "{to:?} gave: {message}");
        }
    }
}

#[test]
fn obj() {
    let cases = [
        ("v 1 0 0", "v 1 0", 2, "expected a coordinate, found the end of the line"),
        ("v 1 0 0", "v 1,5 0 0", 2, "found \"1,5\" (numbers take a decimal point"),
        ("v 1 0 0", "v 1 0 1.#QNAN", 2, "found \"1.#QNAN\""),
        ("v 1 0 0", "v nan 0 0", 2, "not finite"),
        ("v 1 0 0", "v 1e39 0 0", 2, "not finite in single precision"),
        ("v 1 0 0", "v1 0 0", 2, "expected an OBJ statement"),
        ("f 1 2 3", "f 0 1 2", 5, "numbered from 1"),
        ("f 1 2 3", "f 1 2 4294967297", 5, "vertex 4294967297 is out of range"),
        ("f 1 2 3", "f -1 -2 -4", 5, "vertex -4 is out of range"),
        ("f 1 2 3", "f 1 2 2.5", 5, "expected a vertex number"),
        ("f 1 2 3", "f 1 2", 5, "3 corners"),
        ("f 1 2 3", "surf 0 1 0 1 1 2 3", 5, "free-form"),
    ];
    assert_faults(Format::Obj, OBJ, &cases);
}

#[test]
fn ply() {
    let cases = [
        ("ascii", "text", 2, "expected ascii"),
        ("float z", "float w", 3, "x, y and z"),
        ("property float z", "proprety float z", 6, "expected a header line"),
        ("float z", "real z", 6, "expected a type"),
        ("vertex 3", "vertex 16777216", 13, "vertex 4 of 16777216"),
        ("vertex 3", "vertex 16777217", 3, VERTEX_LIMIT),
        ("face 1", "face 67108865", 7, ELEMENT_LIMIT),
        ("face 1", "face 2", 13, "face 2 of 2: expected the length of a list"),
        ("face 1", "face 0", 13, "no more elements than the header gives"),
        ("3 0 1 2", "3 0 1 3", 13, "vertex 3 is out of range"),
        ("end_header\n", "", 9, "end_header"),
    ];
    assert_faults(Format::Ply, PLY, &cases);
}

#[test]
fn stl() {
    let cases = [
        ("vertex 1 0 0\n", "", 6, "3 corners"),
        ("vertex 1 0 0", "vertex 1 x 0", 5, "expected a coordinate"),
        ("endsolid\n", "", 8, "found the end of the file"),
    ];
    assert_faults(Format::Stl, STL, &cases);
    for (count, held) in [(u32::MAX, 1), (1, 3)] {
        let bytes = [&b"solid"[..], &[0; 75], &count.to_le_bytes(), &vec![1; 50 * held]].concat();
        let message = Model::from_bytes(&bytes, Format::Stl).unwrap_err().to_string();
        assert!(message.ends_with(&format!("{count} facets, but the file holds {held}")));
    }
}

#[test]
fn tetgen() {
    let cases = [
        ("4 3 0 0", "4 2 0 0", 1, "dimension is 2"),
        ("3 0 1 0", "2 0 1 0", 4, "node 2 is defined twice"),
        ("4 3 0 0", "16777217 3 0 0", 1, VERTEX_LIMIT),
        ("1 4 0", "67108864 4 0", 7, "found the end of the file"),
        ("1 4 0", "67108865 4 0", 6, ELEMENT_LIMIT),
        ("1 1 2 3 4", "1 0 1 2 3", 7, "node 0 is out of range"),
    ];
    assert_faults(Format::TetGen, &[NODE, ELE].concat(), &cases);
}

#[test]
fn gmsh() {
    let cases = [
        ("2.2", "4", 2, "save as 2.2 or 4.1"),
        ("\n4\n", "\n16777216\n", 10, "expected a node number, found \"$EndNodes\""),
        ("\n4\n", "\n16777217\n", 5, VERTEX_LIMIT),
        ("\n1\n", "\n67108865\n", 12, ELEMENT_LIMIT),
        (
            "2.2 0 8\n$EndMeshFormat\n$Nodes\n4",
            "4.1 0 8\n$EndMeshFormat\n$Nodes\n1 16777217",
            5,
            VERTEX_LIMIT,
        ),
        ("\n4\n", "\n3\n", 9, "expected \"$EndNodes\""),
        ("1 4 0 1", "1 5 0 1", 13, "hexahedra"),
        ("2 3 4", "2 3 5", 13, "node 5 is out of range"),
    ];
    assert_faults(Format::Gmsh, GMSH, &cases);
}

#[test]
fn vtk() {
    let cases = [
        ("UNSTRUCTURED_GRID", "STRUCTURED_POINTS", 4, "expected UNSTRUCTURED_GRID"),
        ("POINTS 4", "POINTS 16777216", 8, "expected a coordinate"),
        ("POINTS 4", "POINTS 16777217", 5, VERTEX_LIMIT),
        ("CELLS 1", "CELLS 4000000000", 8, ELEMENT_LIMIT),
        ("1 2 3", "1 2 4", 9, "vertex 4 is out of range"),
        ("\n10", "\n12", 11, "cell 0: cell type 12"),
        ("CELL_TYPES 1\n10\n", "", 9, "no CELL_TYPES"),
    ];
    assert_faults(Format::Vtk, VTK, &cases);
    let binary = VTK.replace("ASCII", "BINARY");
    let message = Model::from_bytes(&binary.as_bytes()[..90], Format::Vtk).unwrap_err().to_string();
    assert_eq!(message, "byte 88: expected a coordinate, found the end of the file");
}

#[test]
fn vtu() {
    let cases = [
        ("='UnstructuredGrid'", "='PolyData'", 1, "found \"PolyData\""),
        ("Points='4'", "Points='16000000'", 3, "holds 12 numbers, where 48000000 are needed"),
        ("Points='4'", "Points='4000000000'", 2, "NumberOfPoints from 0 to 16777216"),
        ("1 2 3", "1 2 4", 6, "vertex 4 is out of range"),
        (">10<", ">13<", 8, "prisms"),
        ("</Cells>", "", 9, "malformed XML"),
        ("</VTKFile>", "", 9, "malformed XML"),
    ];
    assert_faults(Format::Vtu, VTU, &cases);
}

#[test]
fn medit() {
    let cases = [
        ("Dimension 3", "Dimension 2", 2, "dimension is 2"),
        ("\n4\n", "\n3\n", 8, "expected a keyword"),
        ("\n4\n", "\n16777217\n", 4, VERTEX_LIMIT),
        ("\n1\n", "\n67108864\n", 12, "expected a vertex number, found \"End\""),
        ("\n1\n", "\n67108865\n", 10, ELEMENT_LIMIT),
        ("3 4 0", "3 5 0", 11, "vertex 5 is out of range"),
        ("Tetrahedra", "Hexahedra", 10, "all tetrahedra"),
    ];
    assert_faults(Format::Medit, MEDIT, &cases);
}

#[test]
fn gltf() {
    let valid = serde_json::to_string(&crate::gltf::triangle()).unwrap();
    assert_faults(Format::Gltf, &valid, &[("\"count\":3", "\n\n\"count\":-3", 3, "integer `-3`")]);
}

#[test]
fn files_that_hold_no_mesh() {
    for (text, cause) in [
        ("", "the file is empty"),
        ("v 0 0 0\n", "no faces or tetrahedra"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ] {
        let message = Model::from_bytes(text.as_bytes(), Format::Obj).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
