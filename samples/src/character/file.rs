//! Reads a character from glTF or GLB.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::{Mat4, Vec3, Vec4};
use gltf::accessor::DataType;
use gltf::accessor::DataType::{F32, I8, I16, U8, U16, U32};
use gltf::accessor::Dimensions::{self, Scalar};
use gltf::animation::util::ReadOutputs;
use gltf::animation::{Interpolation, Property as Target};
use gltf::json::validation::Checked;
use gltf::mesh::Mode;
use gltf::{Accessor, Document, Gltf, Semantic};

use super::{Channel, Character, Joint, Node, Property, SkinPoint, rotation};

const TRUNCATED: &str = "it runs past the end of its buffer";

impl Character {
    /// Reads the skinned triangles of a `.gltf` or `.glb` file, and one animation: the first with "run"
    /// in its name, or else with "walk", or else the first of all.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let Gltf { document, blob } = parse(&read_file(path)?)?;
            let folder = path.parent().unwrap_or(Path::new(""));
            let buffers = document.buffers().map(|buffer| match buffer.source() {
                gltf::buffer::Source::Bin => blob.clone().context("its binary chunk is missing"),
                gltf::buffer::Source::Uri(uri) => read_buffer(uri, folder),
            });
            let buffers = buffers.collect::<Result<_>>()?;
            Reader { buffers, places: Vec::new(), character: Self::EMPTY }.read(&document)
        };
        read().with_context(|| format!("cannot read the character {}", path.display()))
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    ensure!(path.metadata()?.is_file(), "it is not a file");
    Ok(std::fs::read(path)?)
}

fn read_buffer(uri: &str, folder: &Path) -> Result<Vec<u8>> {
    if uri.starts_with("data:") {
        let data = uri.split_once(";base64,").and_then(|(_, text)| base64::decode(text).ok());
        return data.context("an embedded buffer is not in base64");
    }
    let read = || read_file(&folder.join(&*urlencoding::decode(uri)?));
    read().with_context(|| format!("cannot read its buffer {uri}"))
}

/// `gltf` validates a document, but panics at the faults that are checked here.
fn parse(bytes: &[u8]) -> Result<Gltf> {
    if let [b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d, ..] = *bytes {
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        ensure!((12..=bytes.len()).contains(&length), "it is cut short, or its header is wrong");
    }
    let Gltf { document, blob } =
        Gltf::from_slice_without_validation(bytes).context("it is not glTF or GLB")?;
    let root = document.into_json();
    let primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
    for accessor in primitives.flat_map(|primitive| primitive.attributes.values()) {
        ensure!(root.get(*accessor).is_some(), "a mesh uses accessor {accessor}, which is missing");
    }
    for channel in root.animations.iter().flat_map(|animation| &animation.channels) {
        let target = &channel.target;
        let exists = root.get(target.node).is_some() && target.path != Checked::Invalid;
        ensure!(exists, "an animation moves something that is missing");
    }
    Ok(Gltf { document: Document::from_json(root)?, blob })
}

/// Checks that `gltf` can read an accessor as what it is used for.
fn check(
    what: &str,
    accessor: Option<Accessor>,
    shape: Dimensions,
    types: &[DataType],
) -> Result<()> {
    let accessor = accessor.with_context(|| format!("it has no {what}"))?;
    let fits = accessor.dimensions() == shape && types.contains(&accessor.data_type());
    ensure!(fits, "its {what} are of the wrong type");

    let (count, size) = (accessor.count(), accessor.size());
    let mut runs =
        Vec::from_iter(accessor.view().map(|view| (view, accessor.offset(), count, size)));
    if let Some(sparse) = accessor.sparse() {
        let (indices, values) = (sparse.indices(), sparse.values());
        runs.push((indices.view(), indices.offset(), sparse.count(), indices.index_type().size()));
        runs.push((values.view(), values.offset(), sparse.count(), size));
    }
    ensure!((1..1 << 27).contains(&count), "it has {count} {what}");
    for (view, offset, count, size) in runs {
        let stride = view.stride().unwrap_or(size);
        let last = count.checked_sub(1).map(|last| last.saturating_mul(stride));
        let end = last.map(|last| last.saturating_add(offset).saturating_add(size));
        let fits = stride >= size
            && end.is_some_and(|end| end <= view.length())
            && view.offset().checked_add(view.length()).is_some();
        ensure!(fits, "its {what} do not fit their buffer view");
    }
    Ok(())
}

struct Reader {
    buffers: Vec<Vec<u8>>,
    /// Where each of the file's nodes is among the character's.
    places: Vec<usize>,
    character: Character,
}

impl Reader {
    fn read(mut self, document: &Document) -> Result<Character> {
        self.add_nodes(document)?;
        for (skin, mesh) in document.nodes().filter_map(|node| node.skin().zip(node.mesh())) {
            let first_joint = self.character.joints.len();
            self.add_skin(&skin).with_context(|| format!("skin {}", skin.index()))?;
            for primitive in mesh.primitives().filter(|part| part.mode() == Mode::Triangles) {
                self.add_triangles(&primitive, first_joint)
                    .with_context(|| format!("mesh {}", mesh.index()))?;
            }
        }
        ensure!(
            !self.character.joints.is_empty(),
            "it has no skin: no mesh is bound to a skeleton"
        );
        ensure!(!self.character.faces.is_empty(), "its skinned meshes have no list of triangles");

        let named = |word| {
            document
                .animations()
                .find(|clip| clip.name().unwrap_or("").to_lowercase().contains(word))
        };
        if let Some(animation) = ["run", "walk", ""].into_iter().find_map(named) {
            for channel in animation.channels() {
                self.add_channel(&channel)
                    .with_context(|| format!("animation {}", animation.index()))?;
            }
        }
        self.character.stand()?;
        Ok(self.character)
    }

    fn add_nodes(&mut self, document: &Document) -> Result<()> {
        let mut has_parent = vec![false; document.nodes().len()];
        for child in document.nodes().flat_map(|node| node.children()).map(|child| child.index()) {
            ensure!(
                !std::mem::replace(&mut has_parent[child], true),
                "node {child} has two parents"
            );
        }
        let roots = document.nodes().filter(|node| !has_parent[node.index()]);
        let mut waiting: Vec<_> = roots.map(|root| (root, None)).collect();
        let nodes = &mut self.character.nodes;
        self.places = vec![0; has_parent.len()];
        while let Some((node, parent)) = waiting.pop() {
            let (translation, turn, scale) = node.transform().decomposed();
            self.places[node.index()] = nodes.len();
            waiting.extend(node.children().map(|child| (child, Some(nodes.len()))));
            nodes.push(Node {
                parent,
                translation: translation.into(),
                rotation: rotation(turn.into()),
                scale: scale.into(),
            });
        }
        ensure!(nodes.len() == has_parent.len(), "a node is its own ancestor");
        Ok(())
    }

    fn add_skin(&mut self, skin: &gltf::Skin) -> Result<()> {
        let mut matrices = vec![Mat4::IDENTITY; skin.joints().count()];
        if let accessor @ Some(_) = skin.inverse_bind_matrices() {
            check("inverse bind matrices", accessor, Dimensions::Mat4, &[F32])?;
            let reader = skin.reader(|buffer| Some(&self.buffers[buffer.index()]));
            let columns = reader.read_inverse_bind_matrices().context(TRUNCATED)?;
            matrices = columns.map(|columns| Mat4::from_cols_array_2d(&columns)).collect();
        }
        ensure!(matrices.len() >= skin.joints().count(), "a joint has no inverse bind matrix");
        for (node, inverse_bind) in skin.joints().zip(matrices) {
            self.character.joints.push(Joint { node: self.places[node.index()], inverse_bind });
        }
        Ok(())
    }

    /// They go with the joints from `first_joint` on.
    fn add_triangles(&mut self, primitive: &gltf::Primitive, first_joint: usize) -> Result<()> {
        check("positions", primitive.get(&Semantic::Positions), Dimensions::Vec3, &[F32])?;
        check("joints", primitive.get(&Semantic::Joints(0)), Dimensions::Vec4, &[U8, U16])?;
        check("weights", primitive.get(&Semantic::Weights(0)), Dimensions::Vec4, &[U8, U16, F32])?;
        let reader = primitive.reader(|buffer| Some(&self.buffers[buffer.index()]));
        let positions: Vec<_> = reader.read_positions().context(TRUNCATED)?.collect();
        let joints: Vec<_> = reader.read_joints(0).context(TRUNCATED)?.into_u16().collect();
        let weights: Vec<_> = reader.read_weights(0).context(TRUNCATED)?.into_f32().collect();
        let count = positions.len();
        ensure!([joints.len(), weights.len()] == [count; 2], "its attributes differ in length");
        let mut indices: Vec<_> = (0..count as u32).collect();
        if let accessor @ Some(_) = primitive.indices() {
            check("indices", accessor, Scalar, &[U8, U16, U32])?;
            indices = reader.read_indices().context(TRUNCATED)?.into_u32().collect();
        }
        let exist = indices.iter().all(|&index| (index as usize) < count);
        ensure!(exist, "a triangle uses a vertex that is missing");

        let Character { points, faces, joints: skeleton, .. } = &mut self.character;
        let first = points.len() as u32;
        faces.extend(indices.as_chunks::<3>().0.iter().map(|face| face.map(|i| first + i)));
        for vertex in 0..count {
            let weights = Vec4::from(weights[vertex]);
            let weights = weights / weights.element_sum();
            ensure!(weights.cmpge(Vec4::ZERO).all(), "vertex {vertex} has no usable weights");
            // A joint without weight may be any number.
            let joint = |i: usize| if weights[i] > 0.0 { u32::from(joints[vertex][i]) } else { 0 };
            let joints = std::array::from_fn(|i| first_joint as u32 + joint(i));
            let exist = joints.iter().all(|&joint| (joint as usize) < skeleton.len());
            ensure!(exist, "vertex {vertex} uses a joint that is missing");
            points.push(SkinPoint {
                position: positions[vertex].into(),
                joints,
                weights: weights.into(),
            });
        }
        Ok(())
    }

    fn add_channel(&mut self, channel: &gltf::animation::Channel) -> Result<()> {
        let (property, shape, types) = match channel.target().property() {
            Target::Translation => (Property::Translation, Dimensions::Vec3, &[F32][..]),
            Target::Rotation => {
                (Property::Rotation, Dimensions::Vec4, &[I8, U8, I16, U16, F32][..])
            }
            Target::Scale => (Property::Scale, Dimensions::Vec3, &[F32][..]),
            Target::MorphTargetWeights => return Ok(()),
        };
        let sampler = channel.sampler();
        check("times", Some(sampler.input()), Scalar, &[F32])?;
        check("keys", Some(sampler.output()), shape, types)?;
        let reader = channel.reader(|buffer| Some(&self.buffers[buffer.index()]));
        let times: Vec<_> = reader.read_inputs().context(TRUNCATED)?.collect();
        let values: Vec<_> = match reader.read_outputs() {
            Some(ReadOutputs::Translations(keys) | ReadOutputs::Scales(keys)) => {
                keys.map(|key| Vec3::from(key).extend(0.0)).collect()
            }
            Some(ReadOutputs::Rotations(keys)) => keys.into_f32().map(Vec4::from).collect(),
            _ => bail!(TRUNCATED),
        };
        let interpolation = sampler.interpolation();
        let per_time = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        ensure!(values.len() == per_time * times.len(), "its times and keys differ in number");
        let are_finite =
            times.iter().all(|time| time.is_finite()) && values.iter().all(|key| key.is_finite());
        ensure!(are_finite, "a time or a key is not finite");
        ensure!(times.is_sorted(), "its times are out of order");
        let node = self.places[channel.target().node().index()];
        self.character.channels.push(Channel { node, property, interpolation, times, values });
        Ok(())
    }
}
