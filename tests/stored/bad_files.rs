//! A file that is cut short, damaged or of another kind is refused, or does no harm.

use pliant::{Collider, CpuBackend, Error, QueryFilter, Ray, Shape, Snapshot};
use pliant::{SoftBodyCreationSettings, SoftBodySharedSettings, World};

use crate::everything::{self, DT, empty_world};
use crate::{IDS_V1, Outcome, SETTINGS_V1, SNAPSHOT_V1, SUBMITTED_V1, open};
use crate::{SETTINGS_V2, SNAPSHOT_V2, SUBMITTED_V2};

const HEADER: usize = 32;

/// Makes the length and both checksums right again.
fn mend(file: &mut [u8]) {
    let (length, payload) = (file.len() as u64, crc32fast::hash(&file[HEADER..]));
    file[16..24].copy_from_slice(&length.to_le_bytes());
    file[24..28].copy_from_slice(&payload.to_le_bytes());
    let header = crc32fast::hash(&file[..28]);
    file[28..32].copy_from_slice(&header.to_le_bytes());
}

/// One to three bytes of the payload get a flipped bit, or a value that is likely to matter.
fn damage(file: &[u8], seed: u64) -> Vec<u8> {
    let (mut file, mut state) = (file.to_vec(), seed);
    let mut below = |limit: usize| {
        state = (state ^ state >> 29).wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    for _ in 0..=below(3) {
        let place = HEADER + below(file.len() - HEADER);
        let choices = [file[place] ^ 1 << below(8), below(12) as u8, 0x7e, 0x7f, 0xff];
        file[place] = choices[below(8).saturating_sub(3)];
    }
    file
}

#[test]
fn every_truncation_is_called_one() {
    for length in 0..SNAPSHOT_V1.len() {
        let error = Snapshot::from_bytes(&SNAPSHOT_V1[..length]).unwrap_err();
        assert!(matches!(error, Error::TruncatedFile { found, .. } if found == length as u64));
    }
    for length in 0..SETTINGS_V1.len() {
        let mut file = SETTINGS_V1[..length].to_vec();
        let error = SoftBodySharedSettings::from_bytes(&file).unwrap_err();
        assert!(matches!(error, Error::TruncatedFile { .. }), "{error}");
        if length >= HEADER {
            mend(&mut file);
            let error = SoftBodySharedSettings::from_bytes(&file).unwrap_err();
            assert!(matches!(error, Error::DamagedFile(_)), "{error}");
        }
    }
}

#[test]
fn a_change_of_any_byte_is_called_damage() {
    for place in 0..SNAPSHOT_V1.len() {
        let mut file = SNAPSHOT_V1.to_vec();
        file[place] ^= 1 << (place % 8);
        match Snapshot::from_bytes(&file).unwrap_err() {
            Error::NotPliantFile => assert!(place < 8),
            error => assert!(matches!(error, Error::DamagedFile(_)), "{error}"),
        }
    }
}

#[test]
fn other_files_are_told_apart() {
    let refusal = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut file = SETTINGS_V1.to_vec();
        change(&mut file);
        mend(&mut file);
        SoftBodySharedSettings::from_bytes(&file).unwrap_err()
    };
    assert_eq!(Snapshot::from_bytes(IDS_V1.as_bytes()).unwrap_err(), Error::NotPliantFile);
    assert!(matches!(Snapshot::from_bytes(SETTINGS_V1), Err(Error::WrongFileKind { .. })));
    assert!(matches!(refusal(&|file| file[8] = b'?'), Error::WrongFileKind { .. }));
    assert!(matches!(refusal(&|file| file[12] = 200), Error::NewerFile { version: 200, .. }));
    assert!(matches!(refusal(&|file| file[12] = 0), Error::DamagedFile(_)));
    assert!(matches!(refusal(&|file| file.push(0)), Error::DamagedFile(_)));
    assert!(matches!(
        Snapshot::from_bytes(&[SNAPSHOT_V1, &[0]].concat()),
        Err(Error::DamagedFile(_))
    ));
    let name = SETTINGS_V1.windows(6).position(|word| word == b"tether").unwrap();
    assert_eq!(
        refusal(&|file| file[name] = b'n'),
        Error::NewerContent("constraints of the kind nether".into())
    );
    // 2⁶² vertices.
    let count = [0x80; 8].into_iter().chain([0x40]);
    let error = refusal(&|file| drop(file.splice(HEADER..=HEADER, count.clone())));
    assert!(matches!(error, Error::DamagedFile(_)));
    assert_eq!(
        refusal(&|file| file[HEADER + 1 + 10 * 28 + 1] = 99).to_string(),
        "the file is damaged: face 0: vertex 99 is out of range, the body has 10"
    );
}

#[test]
fn compounds_nest_as_deep_as_in_a_world_and_no_deeper() -> Outcome {
    let nest = |shape, _| Shape::compound([Collider::new(shape)]);
    let mut world = empty_world();
    world.add_collider(Collider::new((0..16).fold(Shape::sphere(1.0), nest)))?;
    let file = world.snapshot()?.to_bytes()?;
    open(&file)?;

    // No settings, 17 shapes, and the sphere. Each compound is a variant, a count and one child.
    let (sphere, compounds) = file[HEADER + 2..].split_at(5);
    let size = 1 + compounds[1..].windows(3).position(|next| next == [8, 1, 1]).ok_or("layout")?;
    let mut deep = [&file[..=HEADER], &postcard::to_allocvec(&50_001u32)?, sphere].concat();
    for child in 0..50_000u32 {
        deep.extend([&[8, 1], &postcard::to_allocvec(&child)?[..], &compounds[3..size]].concat());
    }
    deep.extend(&compounds[16 * size..]);
    mend(&mut deep);
    let error = Snapshot::from_bytes(&deep).unwrap_err().to_string();
    assert!(error.contains("too many levels of compounds: 17"), "{error}");
    Ok(())
}

/// Errors are fine, and a panic or a hang is not.
fn exercise(world: &mut World<CpuBackend>) {
    _ = world.finish_step();
    _ = world.step(2.0 * DT);
    _ = world.cast_ray(Ray::new([0.2, 5.0, 0.2], [0.0, -1.0, 0.0]), QueryFilter::default());
    for attachment in world.attachments().collect::<Vec<_>>() {
        _ = world.regenerate_attachment(attachment);
    }
    _ = world.step(DT);
    _ = world.snapshot().and_then(|snapshot| snapshot.to_bytes());
}

#[test]
fn damage_behind_a_right_checksum_is_an_error_or_harmless() -> Outcome {
    const SEEDS: u64 = 3_000;
    let body = SoftBodyCreationSettings::new(&everything::mixed()?);
    let mut opened = 0;
    for seed in 0..SEEDS {
        let mut file = damage(
            [SNAPSHOT_V1, SUBMITTED_V1, SETTINGS_V1, SNAPSHOT_V2, SUBMITTED_V2, SETTINGS_V2]
                [seed as usize % 6],
            seed,
        );
        mend(&mut file);
        let world = match seed % 3 {
            2 => SoftBodySharedSettings::from_bytes(&file).map(|shared| {
                let mut world = empty_world();
                _ = world.add_soft_body(SoftBodyCreationSettings::new(&shared));
                world
            }),
            _ => open(&file),
        };
        match world {
            Ok(mut world) => {
                opened += 1;
                world.add_soft_body(body.clone())?;
                exercise(&mut world);
            }
            Err(error) => assert!(
                matches!(error, Error::DamagedFile(_) | Error::NewerContent(_)),
                "seed {seed}: {error}"
            ),
        }
    }
    assert!((SEEDS / 10..SEEDS * 9 / 10).contains(&opened), "both should happen: {opened}");
    Ok(())
}
