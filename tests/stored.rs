//! Stored data comes back whole, in this release and every later one. Anything else is an error.

#[path = "common/everything.rs"]
mod everything;
#[path = "common/mod.rs"]
mod large;

use std::collections::BTreeMap;
use std::fmt::Write;

use everything::{Cast, DT, act, build, empty_world, frame_time, play};
use pliant::{Backend, ColliderId, ConstraintKind, CpuBackend, Error, Event, FixedTimeStep};
use pliant::{BodyPoint, SoftBodySharedSettings, SolidMaterial, Wind, World};
use pliant::{Collider, QueryFilter, Ray, Shape, Snapshot, SoftBodyCreationSettings, SoftBodyId};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SETTINGS_V1: &[u8] = include_bytes!("data/stored/settings-v1.bin");
const SNAPSHOT_V1: &[u8] = include_bytes!("data/stored/snapshot-v1.bin");
const SUBMITTED_V1: &[u8] = include_bytes!("data/stored/submitted-v1.bin");
const IDS_V1: &str = include_str!("data/stored/ids-v1.json");

const HEADER: usize = 32;

/// All that a user can read of a world. `Debug` gives a float's every bit.
fn observe(world: &mut World<impl Backend>) -> Outcome<String> {
    let mut seen = format!("{:?}", (world.gravity(), world.wind_at([1.0; 3])?, world.events()));
    write!(seen, "{:?}", (world.fixed_time_step(), world.interpolation_fraction()))?;
    for id in world.soft_bodies().collect::<Vec<_>>() {
        write!(seen, "\n{id:?} {:?}", (world.positions(id)?, world.velocities(id)?))?;
        write!(seen, "{:?}", (world.interpolated_positions(id), world.rod_states(id)?))?;
        write!(seen, "{:?}", (world.stresses(id)?, world.substep_report(id)?))?;
        write!(seen, "{:?}", (world.parameters(id)?, world.bounds(id)?, world.contacts(id)))?;
        write!(seen, "{:?}", (world.soft_contacts(id)?, world.soft_contact_forces(id)))?;
        write!(seen, "{:?}", (world.is_sleeping(id)?, world.is_enabled(id)?))?;
        write!(seen, "{:?}", (world.chain_tensions(id, 0), world.chain_length(id, 0)))?;
        write!(seen, "{:?}", (world.skin_targets(id), world.inv_mass(id, 1)))?;
        write!(seen, "{:?}", world.step_bounds(id, DT)?)?;
        world.colliders().try_for_each(|c| write!(seen, "{:?}", world.contact_pair(id, c)))?;
    }
    for id in world.colliders() {
        write!(seen, "\n{id:?} {:?}", (world.collider(id)?, world.collider_reaction(id)?))?;
    }
    for id in world.attachments() {
        write!(seen, "\n{id:?} {:?}", (world.attachment(id)?, world.attached_points(id)?))?;
        write!(seen, "{:?}", (world.attachment_anchors(id)?, world.filtered_vertices(id)?))?;
        write!(seen, "{:?}", (world.attachment_force(id)?, world.attachment_load(id)?))?;
    }
    Ok(seen)
}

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
fn settings_come_back_with_the_same_rest_values_and_schedule() -> Outcome {
    let large = large::Mixed::new(CpuBackend::with_threads(1)).world;
    let mut all = vec![everything::mixed()?];
    for body in large.soft_bodies().take(6) {
        all.push(large.shared_settings(body)?.clone());
    }
    for shared in all {
        let loaded = SoftBodySharedSettings::from_bytes(&shared.to_bytes()?)?;
        assert!(describe(&loaded) == describe(&shared), "{shared:?}");
        assert_eq!(loaded.schedule_stats(), shared.schedule_stats());
    }
    Ok(())
}

#[test]
fn a_world_goes_on_with_the_same_bits_from_any_frame() -> Outcome {
    const FRAMES: u32 = 64;
    let (mut world, cast) = build()?;
    let (mut files, mut seen, mut has_broken) = (Vec::new(), Vec::new(), false);
    for frame in 0..FRAMES {
        act(&mut world, &cast, frame)?;
        files.push(world.snapshot()?.to_bytes()?);
        let before = observe(&mut world)?;
        world.step(frame_time(frame))?;
        seen.push([before, observe(&mut world)?]);
        has_broken |= world.events().iter().any(|e| matches!(e, Event::AttachmentBroke { .. }));
        if [47, 55, 63].contains(&frame) {
            assert_eq!(world.is_sleeping(cast.sleeper)?, frame < 56, "frame {frame}");
        }
    }
    assert!(has_broken);
    for (first, file) in (0..).zip(&files) {
        // Odd frames roll the first world back, and even ones load into a new one.
        let mut fresh = empty_world();
        let world = if first % 2 == 1 { &mut world } else { &mut fresh };
        world.restore(&Snapshot::from_bytes(file)?)?;
        assert!(world.snapshot()?.to_bytes()? == *file, "saving frame {first} again");
        for frame in first..FRAMES.min(first + 12) {
            if frame > first {
                act(world, &cast, frame)?;
            }
            let before = observe(world)?;
            world.step(frame_time(frame))?;
            assert_eq!([before, observe(world)?], seen[frame as usize], "{first} to {frame}");
        }
    }
    Ok(())
}

#[test]
fn bodies_of_many_tiles_go_on_with_the_same_bits() -> Outcome {
    let mut scene = large::Mixed::new(CpuBackend::with_threads(1));
    (0..4).for_each(|_| scene.step());
    let (file, steps) = (scene.world.snapshot()?.to_bytes()?, scene.steps);
    (0..4).for_each(|_| scene.step());
    let expected = observe(&mut scene.world)?;
    (scene.world, scene.steps) = (open(&file)?, steps);
    (0..4).for_each(|_| scene.step());
    assert!(observe(&mut scene.world)? == expected);
    Ok(())
}

#[test]
fn a_submitted_step_keeps_its_news() -> Outcome {
    let (mut world, cast) = build()?;
    play(&mut world, &cast, 0..52)?;
    let runaway = SoftBodyCreationSettings::new(&everything::mixed()?).with_gravity_factor(3e38);
    let runaway = world.add_soft_body(runaway.with_layer_mask(0))?;
    act(&mut world, &cast, 52)?;
    world.submit_step(DT)?;
    let mut loaded = open(&world.snapshot()?.to_bytes()?)?;
    for world in [&mut world, &mut loaded] {
        let outcome = world.finish_step();
        assert!(matches!(outcome, Err(Error::Diverged { bodies, .. }) if bodies == [runaway]));
    }
    assert_eq!(observe(&mut loaded)?, observe(&mut world)?);
    Ok(())
}

#[test]
fn what_was_shared_is_stored_once_and_shared_again() -> Outcome {
    let mut foam = SoftBodySharedSettings::builder();
    foam.append_foam_cube(4, 0.1, 0.0, 0.0)?;
    let foam = SoftBodyCreationSettings::new(&foam.optimize()?);
    let hills = Shape::height_field(30, (0..900).map(|i| (i % 7) as f32), [1.0; 2]);
    let (mut world, mut sizes) = (empty_world(), Vec::new());
    for shape in [hills.clone(), Shape::compound([Collider::new(hills)])] {
        world.add_soft_body(foam.clone())?;
        world.add_collider(Collider::new(shape))?;
        sizes.push(world.snapshot()?.to_bytes()?.len());
    }
    assert!(sizes[1] - sizes[0] < 64 * 28 + 1_000, "{sizes:?}");

    let snapshot = Snapshot::from_bytes(&world.snapshot()?.to_bytes()?)?;
    let addresses = |world: &World<CpuBackend>| -> Result<Vec<_>, Error> {
        world.soft_bodies().map(|id| Ok(world.shared_settings(id)?.vertices().as_ptr())).collect()
    };
    let mut loaded = empty_world();
    loaded.restore(&snapshot)?;
    assert_eq!(addresses(&loaded)?[0], addresses(&loaded)?[1]);
    let shapes: Vec<_> =
        loaded.colliders().map(|id| loaded.collider(id).unwrap().shape()).collect();
    let [Shape::TriangleMesh(mesh), Shape::Compound(compound)] = shapes[..] else { panic!() };
    let Shape::TriangleMesh(child) = compound.children()[0].shape() else { panic!() };
    assert_eq!(mesh.vertices().as_ptr(), child.vertices().as_ptr());

    // That is what lets a backend keep the bodies' vertex buffers.
    world.restore(&snapshot)?;
    let first = world.soft_bodies().next().ok_or("no body")?;
    world.restore_body(first, &snapshot)?;
    assert_eq!(addresses(&world)?, [foam.shared_settings().vertices().as_ptr(); 2]);
    Ok(())
}

#[test]
fn a_saved_game_goes_through_text_and_binary_formats() -> Outcome {
    type Game = (Snapshot, SoftBodySharedSettings, Cast, BTreeMap<SoftBodyId, u8>);
    let (mut world, cast) = build()?;
    play(&mut world, &cast, 0..7)?;
    let game = (world.snapshot()?, everything::mixed()?, cast, BTreeMap::from([(cast.mixed, 3)]));
    let loaded: [Game; 3] = [
        serde_json::from_reader(&serde_json::to_vec(&game)?[..])?,
        serde_json::from_value(serde_json::to_value(&game)?)?,
        postcard::from_bytes(&postcard::to_allocvec(&game)?)?,
    ];
    for (snapshot, shared, cast, lives) in loaded {
        assert!(snapshot.to_bytes()? == game.0.to_bytes()?);
        assert_eq!((describe(&shared), cast, &lives), (describe(&game.1), game.2, &game.3));
    }

    let refusal = |json| serde_json::from_value::<Snapshot>(json).unwrap_err().to_string();
    assert_eq!(
        refusal(serde_json::to_value(&game.1)?),
        "the file holds shared settings, not a snapshot"
    );
    assert!(refusal("?".into()).contains("not Base64"));
    assert!(serde_json::from_value::<ColliderId>(serde_json::to_value(cast.mixed)?).is_err());
    for text in ["", "body", "body:1:2", "body:1:2:3:4", "body:-1:2:3", "body:1:2:4294967296"] {
        assert!(serde_json::from_value::<SoftBodyId>(text.into()).is_err(), "{text}");
    }
    Ok(())
}

#[test]
fn later_worlds_do_not_take_the_ids_of_another_process_for_their_own() -> Outcome {
    let body = SoftBodyCreationSettings::new(&everything::mixed()?);
    let own = serde_json::to_value(empty_world().add_soft_body(body.clone())?)?;
    let tag: u32 = own.as_str().and_then(|id| id.rsplit(':').next()).ok_or("no tag")?.parse()?;
    let foreign =
        (1..100).map(|later| serde_json::from_value(format!("body:0:0:{}", tag + later).into()));
    let foreign: Vec<SoftBodyId> = foreign.collect::<Result<_, _>>()?;
    assert!(!foreign.contains(&empty_world().add_soft_body(body)?));
    Ok(())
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
        let mut file = damage([SNAPSHOT_V1, SUBMITTED_V1, SETTINGS_V1][seed as usize % 3], seed);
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

#[test]
fn version_1_settings_open() -> Outcome {
    let shared = SoftBodySharedSettings::from_bytes(SETTINGS_V1)?;
    assert_eq!(shared.vertices().len(), 10);
    let last = shared.vertices()[8];
    assert_eq!((last.position(), last.velocity()), ([1.0, 0.25, 0.0], [0.0, 0.25, 0.5]));
    assert_eq!([shared.vertices()[0].inv_mass(), last.inv_mass()], [0.0, 2.0]);
    assert_eq!(shared.faces(), [[0, 2, 1], [1, 2, 3]]);
    let expected: [(_, _, &[u32], _); 5] = [
        (ConstraintKind::Edge, 10, &[0, 1], [0.5, 1e-4, 0.01]),
        (ConstraintKind::Dihedral, 1, &[1, 2, 0, 3], [0.25, 0.0, 0.0]),
        (ConstraintKind::TriangleBend, 1, &[4, 5, 6], [0.0625, 0.5, 0.0]),
        (ConstraintKind::Volume, 1, &[0, 2, 4, 1], [1.0 / 48.0, 1e-3, 0.0]),
        (ConstraintKind::Tether, 1, &[0, 3], [0.75, 0.0, 0.0]),
    ];
    for (kind, count, vertices, values) in expected {
        let first = shared.constraints(kind).get(0).ok_or("none")?;
        assert_eq!((shared.constraints(kind).len(), &first.vertices()[..]), (count, vertices));
        assert_eq!([first.rest_value(), first.compliance(), first.damping()], values);
    }
    let (solid, material) = (shared.tetrahedra()[0], SolidMaterial::new(300.0, 0.25));
    let material = material.with_density(96.0).with_damping(0.5).with_friction(0.75);
    assert_eq!((solid.vertices(), solid.material(), solid.fill()), ([0, 2, 4, 1], material, 0.5));
    let followed = BodyPoint::in_tetrahedron([0, 1, 2, 4], [0.5, 0.375, 0.25, -0.125]);
    assert_eq!(shared.collision_point(9), Some(followed));
    let chain = &shared.chains()[0];
    assert_eq!((chain.vertices(), chain.edges()), (&[4, 5, 6][..], &[8, 9][..]));
    let (rod, joint) = (shared.rods()[1], shared.bend_twists()[0]);
    assert_eq!((rod.vertices(), rod.inv_mass(), rod.compliance()), ([7, 8], Some(3.0), 1e-5));
    assert_eq!(rod.rotation(), Some([-0.5, 0.5, 0.0, 0.707_107_4]));
    assert_eq!(shared.rods()[0].rest_length(), Some(0.25));
    assert_eq!((joint.rods(), joint.compliance(), chain.compliance()), ([0, 1], 0.125, 1e-6));
    assert_eq!(shared.inverse_binds(), [everything::shifted(-0.25, 0.0)]);
    let skinned = shared.skinned_vertices()[2];
    assert_eq!((skinned.vertex(), skinned.weights()), (3, [1.0, 0.0, 0.0, 0.0]));
    assert_eq!((skinned.max_distance(), skinned.backstop()), (Some(0.25), Some([0.125, 2.0])));
    Ok(())
}

#[test]
fn version_1_snapshots_open() -> Outcome {
    let (mut world, cast): (_, Cast) = (open(SNAPSHOT_V1)?, serde_json::from_str(IDS_V1)?);
    assert_eq!(world.gravity(), [0.0, -9.0, 0.0]);
    let wind = Wind::new([2.0, 0.0, 1.0]).with_air_density(1.1).with_gusts(0.5, 0.7);
    let clock = FixedTimeStep::new(DT).with_max_steps(3).with_interpolation(true);
    assert_eq!((world.wind(), world.fixed_time_step()), (Some(wind), Some(clock)));

    assert!(world.soft_bodies().eq([cast.mixed, cast.balloon, cast.sleeper, cast.frozen]));
    assert!(world.is_sleeping(cast.sleeper)? && !world.is_enabled(cast.frozen)?);
    assert!(world.positions(cast.removed).is_err() && world.collider(cast.sensor).is_err());
    let shared = world.shared_settings(cast.mixed)?;
    assert_eq!(describe(shared), describe(&SoftBodySharedSettings::from_bytes(SETTINGS_V1)?));
    assert_eq!(world.parameters(cast.balloon)?, everything::unusual(shared).parameters());
    assert_eq!([world.inv_mass(cast.balloon, 1)?, world.inv_mass(cast.balloon, 2)?], [0.5, 0.0]);
    assert_eq!(world.positions(cast.frozen)?[1], [1012.25, 1.0, 0.0]);
    assert_eq!(world.velocities(cast.balloon)?[2], [0.0, 0.01, 0.0]);
    assert_eq!(world.skin_targets(cast.mixed)?[0], [0.596, 2.0, 0.0]);
    assert_eq!(world.chain_length(cast.mixed, 0)?, 0.596);
    // These are as the world that was saved gave them.
    assert_eq!(world.positions(cast.mixed)?[8], [1.016_217, 2.243_712, 0.087_379_41]);
    assert_eq!(world.chain_tensions(cast.mixed, 0)?, [9.413_034, 2.334_100_2]);
    let rod = world.rod_states(cast.mixed)?[0];
    assert_eq!(rod.rotation(), [0.183_891_16, 0.796_522_4, 0.107_617_85, 0.565_822_06]);
    assert_eq!(rod.angular_velocity(), [-0.407_443_76, -1.162_887_5, 1.320_440_8]);
    assert_eq!(world.soft_contacts(cast.sleeper)?[0].other(), cast.sleeper);
    assert_ne!(world.soft_contact_forces(cast.sleeper)?[0], [0.0; 3]);
    assert_eq!(world.contacts(cast.balloon)?.len(), 2);

    let hill = Collider::new(everything::terrain()).with_position([2.0, -0.05, 0.0]);
    assert_eq!(world.collider(cast.terrain[0])?, &hill.with_user_data(42));
    assert_eq!(world.collider(cast.terrain[1])?.scale(), [2.0, 1.0, 1.0]);
    assert_eq!(world.collider(cast.paddle)?.shape(), &everything::paddle());
    assert_eq!(world.collider(cast.load)?.mass(), Some(3.0));
    assert_ne!(world.contact_pair(cast.mixed, cast.load)?, Default::default());
    assert_eq!(world.attachments().count(), 3);
    assert_eq!(world.attachment(cast.hook)?.target(), cast.load.into());
    assert_eq!(world.filtered_vertices(cast.hook)?, [5, 6]);

    // What was pending happens.
    world.step(DT)?;
    assert!((world.positions(cast.mixed)?[0][0] - 0.096).abs() < 1e-6);
    assert_eq!(world.collider_position(cast.paddle)?, [0.3, 1.8 + 0.096, 0.3]);
    let is_ended = |event: &Event| match *event {
        Event::ContactEnded { collider, .. } => collider == cast.sensor,
        _ => false,
    };
    assert!(world.events().iter().any(is_ended));
    assert!(matches!(world.events(), [Event::FellAsleep { .. }, Event::Woke { .. }, ..]));

    let mut world = open(SUBMITTED_V1)?;
    assert!(matches!(world.finish_step(), Err(Error::Diverged { .. })));
    assert!(world.events().iter().any(|event| matches!(event, Event::AttachmentBroke { .. })));
    assert!(world.attachment(cast.fuse).is_err() && world.collider_reaction(cast.load)?.is_some());
    Ok(())
}

/// So no field is dropped on the way, and no record changes without a new version.
#[test]
fn files_of_the_newest_version_are_written_back_byte_for_byte() -> Outcome {
    assert!(SoftBodySharedSettings::from_bytes(SETTINGS_V1)?.to_bytes()? == SETTINGS_V1);
    for file in [SNAPSHOT_V1, SUBMITTED_V1] {
        assert!(open(file)?.snapshot()?.to_bytes()? == file);
    }
    Ok(())
}

#[test]
#[ignore = "run it once for each new format version"]
fn write_the_files_of_a_new_version() -> Outcome {
    let (settings, (mut world, cast)) = (everything::mixed()?.to_bytes()?, build()?);
    let write = |name: &str, extension: &str, bytes: &[u8]| {
        let path = format!("tests/data/stored/{name}-v{}.{extension}", settings[12]);
        std::io::Write::write_all(&mut std::fs::File::create_new(path)?, bytes)
    };
    write("settings", "bin", &settings)?;
    write("ids", "json", (serde_json::to_string_pretty(&cast)? + "\n").as_bytes())?;
    play(&mut world, &cast, 0..48)?;
    // Too short for a step, so the force is held.
    world.add_vertex_force(cast.mixed, 2, [1.0, 0.0, 0.0])?;
    world.add_force(cast.mixed, [0.0, 1.0, 0.0])?;
    world.step(0.01 * DT)?;
    act(&mut world, &cast, 48)?;
    write("snapshot", "bin", &world.snapshot()?.to_bytes()?)?;
    let runaway = SoftBodyCreationSettings::new(world.shared_settings(cast.sleeper)?);
    world.add_soft_body(runaway.with_gravity_factor(3e38).with_layer_mask(0))?;
    act(&mut world, &cast, 52)?;
    world.submit_step(DT)?;
    Ok(write("submitted", "bin", &world.snapshot()?.to_bytes()?)?)
}
