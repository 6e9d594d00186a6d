//! Feeds one reader, which `PLIANT_FUZZ_TARGET` names. Errors are fine. Panics, hangs and large
//! allocations are not, and whatever opens must be usable.

#![no_main]

use std::sync::LazyLock;

use pliant::mesh::{CookedSolid, Format, MeshFacts, Model, SurfaceMesh, TetMesh};
use pliant::{AttachmentId, ColliderId, SoftBodyId, SolidMaterial, World};
use pliant::{CpuBackend, Error, Snapshot, SoftBodyCreationSettings, SoftBodySharedSettings};

static TARGET: LazyLock<String> =
    LazyLock::new(|| std::env::var("PLIANT_FUZZ_TARGET").expect("fuzz/run names a target"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match TARGET.as_str() {
    "settings" => _ = settings(&sealed(bytes)),
    "snapshot" => _ = snapshot(&sealed(bytes)),
    "cooked" => cooked(&sealed(bytes)),
    "json" =>
        _ = serde_json::from_slice::<(SoftBodyId, ColliderId, AttachmentId, SoftBodySharedSettings)>(
            bytes
        ),
    extension => model(bytes, Format::from_path(format!("a.{extension}")).expect("a format")),
});

/// Makes the length and the checksums right, or no change would get past them.
fn sealed(bytes: &[u8]) -> Vec<u8> {
    let mut file = bytes.to_vec();
    if let Some((header, payload)) = file.split_at_mut_checked(32) {
        header[16..24].copy_from_slice(&(bytes.len() as u64).to_le_bytes());
        header[24..28].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
        let checksum = crc32fast::hash(&header[..28]);
        header[28..].copy_from_slice(&checksum.to_le_bytes());
    }
    file
}

fn model(bytes: &[u8], format: Format) {
    let Ok(model) = Model::from_bytes(bytes, format) else { return };
    let positions = model.surface().positions();
    SurfaceMesh::new(&positions, model.surface().triangles()).unwrap();
    TetMesh::new(&positions, model.tets().map_or(&[], TetMesh::tets)).unwrap();
    assert!(MeshFacts::of(&model).surface_area().is_finite());
}

fn cooked(bytes: &[u8]) {
    let Ok(solid) = CookedSolid::from_bytes(bytes) else { return };
    assert!(solid.to_bytes().unwrap() == bytes);
    _ = solid.embedded_render_mesh();
    _ = solid.to_builder(SolidMaterial::FOAM).optimize().and_then(|shared| simulate(&shared));
}

fn settings(bytes: &[u8]) -> Result<(), Error> {
    let shared = SoftBodySharedSettings::from_bytes(bytes)?;
    SoftBodySharedSettings::from_bytes(&shared.to_bytes().unwrap()).unwrap();
    simulate(&shared)
}

fn simulate(shared: &SoftBodySharedSettings) -> Result<(), Error> {
    let mut world = World::new(CpuBackend::with_threads(1));
    world.add_soft_body(SoftBodyCreationSettings::new(shared).with_substeps(1))?;
    step(&mut world)
}

fn snapshot(bytes: &[u8]) -> Result<(), Error> {
    let mut world = World::new(CpuBackend::with_threads(1));
    world.restore(&Snapshot::from_bytes(bytes)?)?;
    // A valid file may ask for more work than a fuzzer has time for.
    for body in Vec::from_iter(world.soft_bodies()) {
        let parameters = world.parameters(body)?;
        let rounds = [
            parameters.position_iterations(),
            parameters.velocity_iterations(),
            parameters.projection_iterations(),
        ];
        if rounds.iter().any(|&rounds| rounds > 4) {
            return Ok(());
        }
        world.set_substeps(body, 1)?;
    }
    step(&mut world)
}

fn step(world: &mut World<CpuBackend>) -> Result<(), Error> {
    match world.step(1.0 / 60.0) {
        Ok(()) | Err(Error::Diverged { .. }) => {}
        Err(error) => return Err(error),
    }
    for body in world.soft_bodies() {
        assert!(world.positions(body)?.as_flattened().iter().all(|x| !x.is_nan()));
    }
    Snapshot::from_bytes(&world.snapshot()?.to_bytes()?).unwrap();
    Ok(())
}
