//! The benchmark scenes, by name.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use pliant_samples::obj::Mesh;
use pliant_samples::{Scene, scenes};

/// The scenes whose ratios are averaged.
pub const HEADLINE: [&str; 6] =
    ["hello_soft_body", "hello_cloth", "hello_pin", "cloth_large", "foam_cube", "crowd"];

/// The scenes asked for, or else all that can run.
pub fn choose(asked: &[String]) -> Result<Vec<&'static str>> {
    let mut names = [&HEADLINE[..], &["hello_rope", "garment"]].concat();
    for name in asked {
        ensure!(names.contains(&name.as_str()), "no scene `{name}`: try {}", names.join(", "));
    }
    names.retain(|&name| match asked {
        [] => name != "garment" || meshes().is_ok(),
        _ => asked.iter().any(|asked| asked == name),
    });
    Ok(names)
}

pub fn build(name: &str) -> Result<Scene> {
    Ok(match name {
        "hello_soft_body" => scenes::hello_soft_body::scene()?,
        "hello_cloth" => scenes::hello_cloth::scene()?,
        "hello_pin" => scenes::hello_pin::scene()?,
        "hello_rope" => scenes::hello_rope::scene()?,
        "cloth_large" => scenes::cloth_large::scene()?,
        "foam_cube" => scenes::foam_cube::scene()?,
        "crowd" => scenes::crowd::scene()?,
        "garment" => scenes::garment::scene(Mesh::read(&meshes()?.join("tshirt1000-tri.obj"))?)?,
        _ => bail!("no scene `{name}`"),
    })
}

fn meshes() -> Result<PathBuf> {
    let folder = std::env::var_os("PLIANT_TEST_MESHES").map(PathBuf::from);
    folder.context("set PLIANT_TEST_MESHES to a folder that holds tshirt1000-tri.obj")
}
