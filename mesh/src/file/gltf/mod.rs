//! glTF 2 and GLB: the default scene with its node transforms applied, unskinned and unmorphed.

mod accessor;
mod buffers;
mod document;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use glam::{DAffine3, DMat4, DQuat, DVec4};

use self::accessor::Accessors;
use self::buffers::{Buffers, split_container};
use self::document::{Document, Node, Primitive, item};
use super::Model;
use super::error::Result;
use super::geometry::{Checked, Geometry, vertex};
use super::limit::{ELEMENTS, VERTICES};
use super::scalar::natural;
use super::source::without_bom;

pub(super) fn read(bytes: &[u8], folder: Option<&Path>) -> Result<Model> {
    let (json, chunk) = split_container(bytes)?;
    let document =
        &Document::parse(String::from_utf8_lossy(&without_bom(json)).trim_matches('\0'))?;
    let buffers = Buffers::new(&document.buffers, chunk, folder);
    let mut accessors = Accessors::new(document, buffers, bytes.len());
    let instances = instances(document)?;

    // A small file can place one mesh very many times, so the totals are checked first.
    let mut meshes = BTreeMap::new();
    let mut scene = Geometry::default();
    let (mut vertices, mut triangles) = (0, 0);
    for &(index, _) in &instances {
        let mesh = match meshes.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(read_mesh(&mut accessors, index)?),
        };
        vertices += mesh.points.len();
        triangles += mesh.triangles.len();
        ELEMENTS.check(triangles)?;
        VERTICES.check(vertices)?;
    }
    for (index, transform) in instances {
        add_instance(&mut scene, &meshes[&index], transform)
            .map_err(|cause| format!("mesh {index}: {cause}"))?;
    }
    scene.finish()
}

/// Each mesh in the scene with its transform, depth first.
fn instances(document: &Document) -> Result<Vec<(usize, DAffine3)>> {
    let Document { scene, scenes, nodes, meshes, .. } = document;
    if nodes.is_empty() {
        return Ok((0..meshes.len()).map(|mesh| (mesh, DAffine3::IDENTITY)).collect());
    }
    let roots = if scenes.is_empty() {
        let mut children: Vec<_> = nodes.iter().flat_map(|node| &node.children).collect();
        children.sort_unstable();
        (0..nodes.len()).filter(|node| children.binary_search(&node).is_err()).collect()
    } else {
        item(scenes, scene.unwrap_or(0), "scene")?.nodes.clone()
    };
    let mut stack: Vec<_> =
        roots.into_iter().rev().map(|root| (root, DAffine3::IDENTITY)).collect();
    let mut visited = vec![false; nodes.len()];
    let mut instances = Vec::new();
    while let Some((index, parent)) = stack.pop() {
        let node = item(nodes, index, "node")?;
        if std::mem::replace(&mut visited[index], true) {
            return Err(format!("node {index} has two parents, or is its own ancestor").into());
        }
        let transform = parent * local_transform(node);
        instances.extend(node.mesh.map(|mesh| (mesh, transform)));
        stack.extend(node.children.iter().rev().map(|&child| (child, transform)));
    }
    Ok(instances)
}

fn local_transform(node: &Node) -> DAffine3 {
    if let Some(matrix) = &node.matrix {
        return DAffine3::from_mat4(DMat4::from_cols_array(matrix));
    }
    let rotation = node.rotation.and_then(|rotation| DVec4::from(rotation).try_normalize());
    DAffine3::from_scale_rotation_translation(
        node.scale.unwrap_or([1.0; 3]).into(),
        rotation.map_or(DQuat::IDENTITY, DQuat::from_vec4),
        node.translation.into(),
    )
}

fn read_mesh(accessors: &mut Accessors, index: usize) -> Result<Geometry> {
    let mut mesh = Geometry::default();
    let primitives = &item(&accessors.document.meshes, index, "mesh")?.primitives;
    for (part, primitive) in primitives.iter().enumerate() {
        add_primitive(&mut mesh, accessors, primitive)
            .map_err(|error| error.within(format_args!("mesh {index}, primitive {part}")))?;
    }
    Ok(mesh)
}

fn add_primitive(
    mesh: &mut Geometry,
    accessors: &mut Accessors,
    primitive: &Primitive,
) -> Result<()> {
    const TRIANGLES: u32 = 4;
    const STRIP: u32 = 5;
    const FAN: u32 = 6;
    let mode = primitive.mode.unwrap_or(TRIANGLES);
    // The lower modes are points and lines.
    let (Some(positions), TRIANGLES..) = (primitive.attributes.position, mode) else {
        return Ok(());
    };
    let first = mesh.points.len() as u32;
    let positions = accessors.positions(positions)?;
    positions.iter().try_for_each(|&position| mesh.add_point(position.into()))?;
    let corner = |value: f64| -> Result<u32> {
        Ok(first + vertex(natural(value, "a vertex number")?, 0, positions.len())?)
    };
    let corners: Vec<u32> = match primitive.indices {
        Some(indices) => {
            accessors.indices(indices)?.into_iter().map(corner).collect::<Result<_>>()?
        }
        None => (first..mesh.points.len() as u32).collect(),
    };
    Ok(match mode {
        TRIANGLES => corners.chunks(3).try_for_each(|triangle| mesh.add_polygon(triangle)),
        STRIP => mesh.add_strip(&corners),
        FAN => mesh.add_polygon(&corners),
        _ => Err(format!("{mode} is not a primitive mode")),
    }?)
}

fn add_instance(scene: &mut Geometry, mesh: &Geometry, transform: DAffine3) -> Checked {
    let first = scene.points.len() as u32;
    mesh.points.iter().try_for_each(|&point| scene.add_point(transform.transform_point3(point)))?;
    // A mirror turns the winding round, and glTF asks for it to be turned back.
    let order = if transform.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
    scene.triangles.extend(mesh.triangles.iter().map(|corners| order.map(|i| first + corners[i])));
    Ok(())
}
