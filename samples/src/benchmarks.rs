//! The scenes that are timed. The tests compare the backends on each of them too.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use glam::Vec3;
use pliant::mesh::{MeshError, Model};
use pliant::{ConstraintKind, Error, SoftBodySharedSettings};

use crate::{Scene, scenes};

/// A scene with a name.
#[derive(Clone, Copy)]
pub struct Benchmark {
    /// As in tables, and on the command line.
    pub name: &'static str,
    /// Whether it counts towards the mean ratio.
    pub is_headline: bool,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Code(fn() -> Result<Scene, Error>),
    /// A file in the folder `PLIANT_TEST_MESHES`.
    Mesh(&'static str, fn(Model) -> Result<Scene, MeshError>),
}

/// Every benchmark, the headline ones first.
pub const ALL: &[Benchmark] = &[
    headline("hello_soft_body", Source::Code(scenes::jolt::soft_body)),
    headline("hello_cloth", Source::Code(scenes::jolt::cloth)),
    headline("hello_pin", Source::Code(scenes::jolt::pin)),
    headline("cloth_large", Source::Code(scenes::cloth_large::scene)),
    headline("foam_cube", Source::Code(scenes::foam_cube::scene)),
    headline("crowd", Source::Code(scenes::crowd::scene)),
    headline("rods", Source::Code(scenes::rods::scene)),
    other("hello_rope", Source::Code(scenes::jolt::rope)),
    other("garment", Source::Mesh(scenes::garment::FILE, scenes::garment::scene)),
    other("octopus", Source::Mesh(scenes::octopus::FILE, scenes::octopus::scene)),
    other("foam_fem", Source::Code(scenes::foam_fem::scene)),
    other("cloth_self", Source::Code(scenes::cloth_self::scene)),
];

const fn headline(name: &'static str, source: Source) -> Benchmark {
    Benchmark { name, is_headline: true, source }
}

const fn other(name: &'static str, source: Source) -> Benchmark {
    Benchmark { name, is_headline: false, source }
}

impl Benchmark {
    /// Whether it needs no mesh, or a folder of meshes has been named.
    pub fn is_available(&self) -> bool {
        matches!(self.source, Source::Code(_)) || mesh_folder().is_some()
    }

    /// Builds the scene, with sleeping off.
    pub fn build(&self) -> Result<Scene> {
        let scene = match self.source {
            Source::Code(scene) => scene()?,
            Source::Mesh(file, scene) => scene(read_mesh(file)?)?,
        };
        let bodies = scene.bodies.into_iter().map(|body| body.with_allow_sleeping(false)).collect();
        Ok(Scene { bodies, ..scene })
    }
}

/// The ends and the rest length of each edge, rod and side of a finite element, for measuring strain.
pub fn rest_lengths(shared: &SoftBodySharedSettings) -> impl Iterator<Item = ([usize; 2], f32)> {
    let edges = shared.constraints(ConstraintKind::Edge).iter();
    let edges = edges.map(|edge| ([edge.vertices()[0], edge.vertices()[1]], edge.rest_value()));
    let rods = shared.rods().iter().filter_map(|rod| Some((rod.vertices(), rod.rest_length()?)));
    let sides =
        sides(shared.tetrahedra().iter().map(|tetrahedron| tetrahedron.vertices())).map(|ends| {
            let [a, b] = ends.map(|end| Vec3::from(shared.vertices()[end as usize].position()));
            (ends, a.distance(b))
        });
    edges.chain(rods).chain(sides).map(|(ends, length)| (ends.map(|end| end as usize), length))
}

/// Each edge of some tetrahedra, once.
pub(crate) fn sides(tetrahedra: impl Iterator<Item = [u32; 4]>) -> impl Iterator<Item = [u32; 2]> {
    let all = tetrahedra.flat_map(|[a, b, c, d]| [[a, b], [a, c], [a, d], [b, c], [b, d], [c, d]]);
    BTreeSet::from_iter(all.map(|[a, b]| [a.min(b), a.max(b)])).into_iter()
}

/// Where the third-party meshes are, if the user has said.
pub fn mesh_folder() -> Option<PathBuf> {
    std::env::var_os("PLIANT_TEST_MESHES").map(PathBuf::from)
}

/// One of those meshes.
pub fn read_mesh(file: &str) -> Result<Model> {
    let advice = || format!("set PLIANT_TEST_MESHES to a folder that holds {file}");
    Ok(Model::load(mesh_folder().with_context(advice)?.join(file))?)
}
