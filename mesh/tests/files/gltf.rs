//! A generator of glTF and GLB.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pliant_mesh::{Format, Model, SurfaceMesh};
use serde_json::{Value, json};

use crate::pen::Encoding::Little;
use crate::pen::{F32, I16, I32, Pen, U8};
use crate::properties::{check, fan};

/// The pen writes the buffer.
struct Builder<'a> {
    pen: &'a mut Pen,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Builder<'_> {
    fn view(&mut self, stride: Option<usize>, write: impl FnOnce(&mut Pen)) -> usize {
        let start = self.pen.bytes.len();
        write(self.pen);
        let length = self.pen.bytes.len() - start;
        self.pen.bytes.resize(start + length.next_multiple_of(4), 0);
        let view =
            json!({ "buffer": 0, "byteOffset": start, "byteLength": length, "byteStride": stride });
        self.views.push(view);
        self.views.len() - 1
    }

    /// Interleaved or not, and with the second point given by a sparse accessor or not.
    fn positions(&mut self, points: &[[f32; 3]]) -> usize {
        let (others, is_sparse) = (self.pen.pick(&[0, 3]), self.pen.flip());
        let view = self.view((others > 0).then_some(24), |pen| {
            for (vertex, &point) in points.iter().enumerate() {
                pen.all(F32, 0..others);
                pen.all(F32, if is_sparse && vertex == 1 { [77.0; 3] } else { point });
            }
        });
        let mut accessor = json!({
            "bufferView": view, "byteOffset": 4 * others, "componentType": 5126,
            "count": points.len(), "type": "VEC3",
        });
        if is_sparse {
            accessor["sparse"] = json!({
                "count": 1,
                "indices": { "bufferView": self.view(None, |p| p.put(U8, 1)), "componentType": 5121 },
                "values": { "bufferView": self.view(None, |pen| pen.all(F32, points[1])) },
            });
        }
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    fn indices(&mut self, corners: &[u32]) -> usize {
        let (code, integer) = self.pen.pick(&[(5121, U8), (5123, I16), (5125, I32)]);
        let view = self.view(None, |pen| pen.all(integer, corners.to_vec()));
        self.accessors.push(json!({
            "bufferView": view, "componentType": code, "count": corners.len(), "type": "SCALAR",
        }));
        self.accessors.len() - 1
    }

    fn finish(self, mut document: Value) {
        let Self { pen, views, accessors } = self;
        let buffer = std::mem::take(&mut pen.bytes);
        document["asset"] = json!({ "version": "2.0", "copyright": "été" });
        document["buffers"] = json!([{ "byteLength": buffer.len() }, { "uri": "unused.bin" }]);
        (document["bufferViews"], document["accessors"]) = (views.into(), accessors.into());
        if pen.flip() {
            let uri = format!("data:application/gltf-buffer;base64,{}", STANDARD.encode(buffer));
            document["buffers"][0]["uri"] = uri.into();
            pen.maybe('\u{feff}');
            return pen.line(document);
        }
        let mut json = document.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), pen.pick(b" \0"));
        pen.text("glTF");
        pen.all(I32, [2, 28 + (json.len() + buffer.len()) as u32]);
        for (name, chunk) in [("JSON", json), ("BIN\0", buffer)] {
            pen.put(I32, chunk.len() as u32);
            pen.text(name);
            pen.bytes.extend(chunk);
        }
    }
}

/// The triangles of a strip, as the specification numbers them.
fn strip(corners: &[u32]) -> Vec<[u32; 3]> {
    let all = [[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]];
    all[..corners.len() - 2].iter().map(|triangle| triangle.map(|i| corners[i])).collect()
}

#[test]
fn gltf() {
    check(Format::Gltf, |sample, pen| {
        pen.begin(&[Little]);
        let mut builder = Builder { pen, views: Vec::new(), accessors: Vec::new() };
        // Whole numbers go through the transforms exactly.
        let all = Vec::from_iter(sample.points.iter().map(|point| point.map(f32::round)));
        let (mut points, mut triangles) = (Vec::new(), Vec::new());
        let mut primitives = vec![json!({ "attributes": { "POSITION": 0 }, "mode": 1 })];
        for polygon in &sample.polygons {
            let (mode, is_indexed) = (builder.pen.pick(&[4, 5, 6]), builder.pen.flip());
            let mut corners = if mode == 4 { fan(polygon).concat() } else { polygon.clone() };
            let mut used = all.clone();
            if !is_indexed {
                used = corners.iter().map(|&vertex| all[vertex as usize]).collect();
                corners = (0..used.len() as u32).collect();
            }
            primitives.push(json!({
                "attributes": { "POSITION": builder.positions(&used) },
                "indices": is_indexed.then(|| builder.indices(&corners)),
                "mode": mode,
            }));
            let meant = match mode {
                4 => corners.as_chunks().0.to_vec(),
                5 => strip(&corners),
                _ => fan(&corners),
            };
            triangles.extend(meant.iter().map(|t| t.map(|vertex| points.len() as u32 + vertex)));
            points.extend(used);
        }

        // The root turns x to y, y to z and z to x. Its child also mirrors x.
        let mut root = builder.pen.pick(&[
            &json!({ "rotation": [0.5, 0.5, 0.5, 0.5], "scale": [1, 2, 1], "translation": [5, 0, 0] }),
            &json!({ "matrix": [0, 1, 0, 0, 0, 0, 2, 0, 1, 0, 0, 0, 5, 0, 0, 1] }),
        ]).clone();
        (root["mesh"], root["children"]) = (0.into(), json!([0]));
        let child = json!({ "mesh": 0, "scale": [-1, 1, 1], "translation": [0, 3, 0] });
        let mut document =
            json!({ "nodes": [child, root], "meshes": [{ "primitives": primitives }] });
        if builder.pen.flip() {
            (document["scene"], document["scenes"]) = (1.into(), json!([{}, { "nodes": [1] }]));
            document["extensionsRequired"] = json!(["KHR_materials_unlit"]);
        }
        builder.finish(document);

        let first = points.len() as u32;
        triangles.extend(triangles.clone().iter().map(|&[a, b, c]| [a, c, b].map(|v| first + v)));
        points.extend(points.clone().iter().map(|&[x, y, z]| [-x, y + 3.0, z]));
        let points = Vec::from_iter(points.iter().map(|&[x, y, z]| [z + 5.0, x, 2.0 * y]));
        SurfaceMesh::new(&points, &triangles).unwrap().into()
    });
}

/// A valid document: one triangle, whose positions are normalised bytes.
pub fn triangle() -> Value {
    let data = STANDARD.encode([0, 0, 0, 9, 127, 0, 0, 9, 0, 128, 0, 9]);
    json!({
        "asset": { "version": "2.0" },
        "extensionsRequired": ["KHR_mesh_quantization"],
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "children": [] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5120, "normalized": true, "count": 3, "type": "VEC3" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 12, "byteStride": 4 }],
        "buffers": [{ "uri": format!("data:application/octet-stream;base64,{data}") }],
    })
}

fn read(document: &Value) -> Result<Model, String> {
    Model::from_bytes(document.to_string().as_bytes(), Format::Gltf).map_err(|e| e.to_string())
}

#[test]
fn quantised_positions_are_normalised() {
    let positions = read(&triangle()).unwrap().surface().positions();
    assert_eq!(positions, [[0.0; 3], [1.0, 0.0, 0.0], [0.0, -1.0, 0.0]]);
}

#[test]
fn faults_name_their_part_of_the_document() {
    for (pointer, value, cause) in [
        ("/asset/version", json!("1.0"), "glTF \"1.0\" is not read"),
        ("/extensionsRequired/0", json!("KHR_draco_mesh_compression"), "extension \"KHR_draco"),
        ("/extensionsRequired/0", json!("EXT_meshopt_compression"), "without compression"),
        ("/nodes/0/children", json!([0]), "node 0 has two parents, or is its own ancestor"),
        ("/nodes/0/mesh", json!(1), "mesh 1 is out of range"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(7), "accessor 7 is out of range"),
        ("/accessors/0/count", json!(4), "accessor 0: buffer view 0 holds 3 elements, not 4"),
        ("/accessors/0/count", json!(1u64 << 40), "over the limit"),
        ("/accessors/0/type", json!("VEC2"), "expected the type VEC3"),
        ("/accessors/0/bufferView", Value::Null, "no buffer view"),
        ("/bufferViews/0/byteLength", json!(13), "ends after the 12 bytes"),
        ("/bufferViews/0/byteStride", json!(2), "a stride of 2 bytes"),
        ("/buffers/0/uri", json!("a.bin"), "needs `Model::load`"),
    ] {
        let mut document = triangle();
        *document.pointer_mut(pointer).unwrap() = value;
        let message = read(&document).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn instances_over_the_limit_are_refused_before_they_are_made() {
    let mut document = triangle();
    document["buffers"][0]["uri"] = format!("data:;base64,{}", "A".repeat(48_000)).into();
    document["bufferViews"][0]["byteLength"] = 36_000.into();
    document["accessors"][0]["count"] = 9000.into();
    document["nodes"] = vec![json!({ "mesh": 0 }); 2000].into();
    document["scenes"] = json!([]);
    let memory = allocation_counter::measure(|| {
        assert!(read(&document).unwrap_err().contains("more vertices than the limit"));
    });
    assert!(memory.bytes_max < 4_000_000, "{memory:?}");
}
