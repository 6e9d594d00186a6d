//! A motion for Blender: a glTF mesh with a morph target for each frame after the first.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Destination, Timeline, check_positions, little_endian};

const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const VERTEX_DATA: u32 = 34962;
const INDEX_DATA: u32 = 34963;

/// Keeps the file under 2 GiB, also in base64.
const MAX_BUFFER_BYTES: usize = 1_500_000_000;
/// The weights are an array of frames by targets, with 32-bit indices.
const MAX_FRAMES: usize = 1 << 16;

/// Frames are held in memory, at 12 bytes a vertex, until [`finish`](Self::finish).
pub struct GltfAnimation {
    to: Destination,
    corners: Vec<u32>,
    first: Vec<[f32; 3]>,
    times: Timeline,
    buffer: Vec<u8>,
    views: Vec<Value>,
    /// That of each frame has the frame's own index.
    accessors: Vec<Value>,
}

impl GltfAnimation {
    /// Writes a GLB if the path ends in `.glb`, and else a `.gltf` that holds its own data.
    pub fn new(path: &Path, triangles: &[[u32; 3]]) -> Result<Self> {
        let (to, corners) = (Destination::new(path)?, triangles.as_flattened().to_vec());
        let (first, times, buffer, views, accessors) = Default::default();
        Ok(Self { to, corners, first, times, buffer, views, accessors })
    }

    /// Adds the frame at `time` seconds.
    pub fn add_frame(&mut self, time: f32, positions: &[[f32; 3]]) -> Result<()> {
        let frame = self.times.0.len();
        let added = self.push(time, positions);
        added.with_context(|| format!("{}: frame {frame}", self.to.failure()))
    }

    pub fn finish(mut self) -> Result<()> {
        ensure!(!self.times.0.is_empty(), "{}: there are no frames", self.to.failure());
        let mut document = self.document();
        let is_binary = self.to.path().extension().is_some_and(|e| e.eq_ignore_ascii_case("glb"));
        self.to.write(|out| {
            if is_binary {
                return write_glb(out, &document, &self.buffer);
            }
            let mut uri = String::from("data:application/octet-stream;base64,");
            STANDARD.encode_string(&self.buffer, &mut uri);
            document["buffers"][0]["uri"] = uri.into();
            Ok(serde_json::to_writer(out, &document)?)
        })
    }

    /// For so many more frames, of so many vertices each.
    pub fn check_room(&self, frames: usize, vertices: usize) -> Result<()> {
        let added = frames.saturating_mul(vertices * size_of::<[f32; 3]>());
        let bytes = added.saturating_add(self.buffer.len() + size_of_val(&self.corners[..]));
        ensure!(
            bytes <= MAX_BUFFER_BYTES && self.times.0.len() + frames <= MAX_FRAMES,
            "a glTF animation is limited to 1.5 GB and {MAX_FRAMES} frames; write a VTU series"
        );
        Ok(())
    }

    fn push(&mut self, time: f32, positions: &[[f32; 3]]) -> Result<()> {
        check_positions(positions, &self.corners)?;
        self.check_room(1, positions.len())?;
        let (count, known) = (positions.len(), self.first.len());
        ensure!(known == 0 || count == known, "it has {count} vertices, and the first has {known}");
        self.times.push(time)?;
        let mut values = positions.to_vec();
        if self.first.is_empty() {
            self.first.clone_from(&values);
        } else {
            let pairs = values.as_flattened_mut().iter_mut().zip(self.first.as_flattened());
            pairs.for_each(|(value, first)| *value -= first);
        }
        // In `f64`, whose digits give the `f32` exactly.
        let extreme = |pick: fn(f32, f32) -> f32| {
            [0, 1, 2].map(|axis| f64::from(values.iter().map(|v| v[axis]).fold(f32::NAN, pick)))
        };
        let view = self.add_view(little_endian(values.as_flattened()), Some(VERTEX_DATA));
        self.add_accessor(json!({
            "bufferView": view, "componentType": FLOAT, "count": count, "type": "VEC3",
            "min": extreme(f32::min), "max": extreme(f32::max),
        }));
        Ok(())
    }

    fn document(&mut self) -> Value {
        let corners = std::mem::take(&mut self.corners);
        let view = self.add_view(corners.iter().flat_map(|v| v.to_le_bytes()), Some(INDEX_DATA));
        let indices = self.add_accessor(json!({
            "bufferView": view, "componentType": UNSIGNED_INT, "count": corners.len(),
            "type": "SCALAR",
        }));
        let mut document = json!({
            "asset": {
                "version": "2.0",
                "generator": concat!("Pliant ", env!("CARGO_PKG_VERSION")),
            },
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "name": "body", "mesh": 0 }],
            "meshes": [{
                "name": "body",
                "primitives": [
                    { "attributes": { "POSITION": 0 }, "indices": indices, "material": 0 },
                ],
            }],
            // Cloth is seen from both sides.
            "materials": [{ "doubleSided": true, "pbrMetallicRoughness": { "metallicFactor": 0 } }],
        });
        let frames = self.times.0.len();
        if frames > 1 {
            let targets = (1..frames).map(|frame| json!({ "POSITION": frame }));
            document["meshes"][0]["primitives"][0]["targets"] = targets.collect();
            document["animations"] = json!([{
                "name": "motion",
                "samplers": [{ "input": self.add_times(), "output": self.add_weights() }],
                "channels": [{ "sampler": 0, "target": { "node": 0, "path": "weights" } }],
            }]);
        }
        document["accessors"] = std::mem::take(&mut self.accessors).into();
        document["bufferViews"] = std::mem::take(&mut self.views).into();
        document["buffers"] = json!([{ "byteLength": self.buffer.len() }]);
        document
    }

    fn add_times(&mut self) -> usize {
        let times = self.times.0.clone();
        let view = self.add_view(little_endian(&times), None);
        self.add_accessor(json!({
            "bufferView": view, "componentType": FLOAT, "count": times.len(), "type": "SCALAR",
            "min": [f64::from(times[0])], "max": [f64::from(times[times.len() - 1])],
        }))
    }

    /// Each frame gives its own target the weight 1. Stored in full, the zeros would grow with the
    /// square of the number of frames.
    fn add_weights(&mut self) -> usize {
        let targets = self.times.0.len() - 1;
        let ones = (0..targets).map(|target| ((target + 1) * targets + target) as u32);
        let places = self.add_view(ones.flat_map(u32::to_le_bytes), None);
        let values = self.add_view(little_endian(&vec![1.0; targets]), None);
        self.add_accessor(json!({
            "componentType": FLOAT, "count": (targets + 1) * targets, "type": "SCALAR",
            "sparse": {
                "count": targets,
                "indices": { "bufferView": places, "componentType": UNSIGNED_INT },
                "values": { "bufferView": values },
            },
        }))
    }

    fn add_view(&mut self, bytes: impl Iterator<Item = u8>, target: Option<u32>) -> usize {
        let start = self.buffer.len();
        self.buffer.extend(bytes);
        let length = self.buffer.len() - start;
        let mut view = json!({ "buffer": 0, "byteOffset": start, "byteLength": length });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.views.push(view);
        self.views.len() - 1
    }

    fn add_accessor(&mut self, accessor: Value) -> usize {
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }
}

fn write_glb(out: &mut dyn Write, document: &Value, buffer: &[u8]) -> Result<()> {
    let mut json = serde_json::to_vec(document)?;
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |number: usize| u32::try_from(number).map(u32::to_le_bytes);
    out.write_all([*b"glTF", word(2)?, word(28 + json.len() + buffer.len())?].as_flattened())?;
    for (name, chunk) in [(b"JSON", &json[..]), (b"BIN\0", buffer)] {
        out.write_all([word(chunk.len())?, *name].as_flattened())?;
        out.write_all(chunk)?;
    }
    Ok(())
}
