//! Stored data comes back whole, in this release and every later one. Anything else is an error.

mod bad_files;
#[path = "../common/everything.rs"]
mod everything;
#[path = "../common/mod.rs"]
mod large;
mod round_trips;
mod versions;

use everything::empty_world;
use pliant::{ConstraintKind, CpuBackend, Error, Snapshot, SoftBodySharedSettings, World};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SETTINGS_V1: &[u8] = include_bytes!("../data/stored/settings-v1.bin");
const SNAPSHOT_V1: &[u8] = include_bytes!("../data/stored/snapshot-v1.bin");
const SUBMITTED_V1: &[u8] = include_bytes!("../data/stored/submitted-v1.bin");
const SETTINGS_V2: &[u8] = include_bytes!("../data/stored/settings-v2.bin");
const SNAPSHOT_V2: &[u8] = include_bytes!("../data/stored/snapshot-v2.bin");
const SUBMITTED_V2: &[u8] = include_bytes!("../data/stored/submitted-v2.bin");
const IDS_V2: &str = include_str!("../data/stored/ids-v2.json");
const IDS_V1: &str = include_str!("../data/stored/ids-v1.json");

fn describe(shared: &SoftBodySharedSettings) -> String {
    let lists: Vec<_> = ConstraintKind::ALL.iter().map(|&kind| shared.constraints(kind)).collect();
    let rods = (shared.rods(), shared.bend_twists());
    let skin = (shared.inverse_binds(), shared.skinned_vertices());
    let followed = (0..shared.vertices().len() as u32).map(|vertex| shared.collision_point(vertex));
    let groups = (shared.colour_groups(), shared.tetrahedra(), Vec::from_iter(followed));
    format!("{:?}", (shared.vertices(), shared.faces(), lists, shared.chains(), rods, skin, groups))
}

fn open(file: &[u8]) -> Result<World<CpuBackend>, Error> {
    let mut world = empty_world();
    world.restore(&Snapshot::from_bytes(file)?)?;
    Ok(world)
}
