//! Every scene, by name.

use anyhow::Result;
use pliant::Error;
use pliant::mesh::{CookSettings, CookedSolid};

use crate::benchmarks::{mesh_folder, read_mesh};
use crate::character::Character;
use crate::viewer::playback::{Couple, UNCOUPLED};
use crate::viewer::{Playback, Processor};
use crate::{Scene, scenes::*};

pub struct Exhibit {
    pub name: &'static str,
    pub about: &'static str,
    pub start: fn(Processor) -> Result<Playback>,
}

macro_rules! exhibits {
    ($($name:literal, $about:literal, |$on:ident| $start:expr;)*) => {
        &[$(Exhibit { name: $name, about: $about, start: |$on| Ok($start?) }),*]
    };
}

const BUILT_IN: &[Exhibit] = exhibits! {
    "hello_cloth", "A cloth falls on a sphere", |on| plain(hello_cloth::scene()?, on);
    "hello_pin", "A cloth hangs from one corner", |on| plain(hello_pin::scene()?, on);
    "hello_rope", "A rope swings from one end", |on| plain(hello_rope::scene()?, on);
    "hello_soft_body", "A ball of gas bounces on a box", |on| plain(hello_soft_body::scene()?, on);
    "hello_foam", "A block of foam falls across a bar", |on| plain(hello_foam::scene()?, on);
    "hello_curtain", "A curtain falls in folds", |on| plain(hello_curtain::scene()?, on);
    "hello_heap", "A T-shirt falls in a heap", |on| plain(hello_heap::scene()?, on);
    "hello_toys", "Fifty soft toys pile up in a bowl", |on| plain(hello_toys::scene()?, on);
    "hello_level", "Cloth and foam fall on terrain", |on| plain(level::scene()?, on);
    "hello_crane", "A crane winches two tonnes", |on| driven(hello_crane::scene()?, hello_crane::drive, on);
    "hello_towel", "A gripper folds a towel", |on| driven(hello_towel::scene()?, hello_towel::drive, on);
    "hello_flag", "A flag flies in gusts", |on| driven(hello_flag::scene()?, hello_flag::blow, on);
    "hello_plants", "Saplings of rods sway in gusts", |on| driven(hello_plants::scene()?, hello_plants::blow, on);
    "hello_cape", "A runner wears a cape", |on| Playback::dressed(Character::runner(), hello_cape::scene, hello_cape::animate, on);
    "hello_rapier", "Soft bodies and Rapier push each other", |on| driven(trampoline::scene()?, trampoline::couple, on);
    "torus_cloth", "A mesh as cloth", |on| plain(mesh_cloth::scene(torus::model()?)?, on);
    "torus_balloon", "A mesh as a balloon", |on| plain(mesh_balloon::scene(torus::model()?)?, on);
    "torus_solid", "A mesh, cooked into a solid", |on| Playback::of_solid(&CookedSolid::cook(&torus::model()?, &CookSettings::default())?, false, on);
    "cloth_large", "Benchmark: 65,536 vertices with bends", |on| plain(cloth_large::scene()?, on);
    "cloth_self", "Benchmark: a cloth collapses on itself", |on| plain(cloth_self::scene()?, on);
    "foam_cube", "Benchmark: edges and volumes", |on| plain(foam_cube::scene()?, on);
    "foam_fem", "Benchmark: 60,835 finite elements", |on| plain(foam_fem::scene()?, on);
    "crowd", "Benchmark: 512 capes", |on| plain(crowd::scene()?, on);
    "rods", "Benchmark: 1,024 rods", |on| plain(rods::scene()?, on);
};

/// These need the folder `PLIANT_TEST_MESHES`.
const FROM_FILES: &[Exhibit] = exhibits! {
    "garment", "Benchmark: an irregular T-shirt", |on| plain(garment::scene(read_mesh(garment::FILE)?)?, on);
    "octopus", "Benchmark: irregular tetrahedra", |on| plain(octopus::scene(read_mesh(octopus::FILE)?)?, on);
};

pub fn all() -> impl Iterator<Item = &'static Exhibit> {
    BUILT_IN.iter().chain(if mesh_folder().is_some() { FROM_FILES } else { &[] })
}

fn plain(scene: Scene, processor: Processor) -> Result<Playback, Error> {
    driven(scene, UNCOUPLED, processor)
}

fn driven(scene: Scene, couple: Couple, processor: Processor) -> Result<Playback, Error> {
    Playback::start(scene, couple, processor)
}
