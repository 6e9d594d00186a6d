//! The sample files of every format version open, whole.

use pliant::{BodyPoint, Collider, ConstraintKind, Error, Event, FixedTimeStep};
use pliant::{SoftBodyCreationSettings, SoftBodySharedSettings, SolidMaterial, Wind};

use crate::everything::{self, Cast, DT, act, build, play};
use crate::{IDS_V1, Outcome, SETTINGS_V1, SNAPSHOT_V1, SUBMITTED_V1, describe, open};
use crate::{IDS_V2, SETTINGS_V2, SNAPSHOT_V2, SUBMITTED_V2};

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
    approx::assert_abs_diff_eq!(world.positions(cast.mixed)?[0][0], 0.096, epsilon = 1e-6);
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

#[test]
fn version_1_bodies_keep_their_counts_and_their_rods() -> Outcome {
    let (mut world, cast): (_, Cast) = (open(SNAPSHOT_V1)?, serde_json::from_str(IDS_V1)?);
    assert_eq!(world.parameters(cast.sleeper)?.substeps(), Some(5));
    assert_eq!(world.parameters(cast.balloon)?.substeps(), Some(6));
    world.step(DT)?;
    let shared = SoftBodySharedSettings::from_bytes(SETTINGS_V1)?;
    let mut as_in_jolt = shared.to_builder();
    as_in_jolt.use_jolt_rods();
    assert_eq!(as_in_jolt.rods(), shared.rods());
    assert_eq!(
        describe(&SoftBodySharedSettings::from_bytes(&shared.to_bytes()?)?),
        describe(&shared)
    );
    Ok(())
}

#[test]
fn version_2_files_open() -> Outcome {
    let shared = SoftBodySharedSettings::from_bytes(SETTINGS_V2)?;
    assert_eq!(shared.rods()[1].damping(), 0.03);
    assert_eq!(shared.bend_twists()[0].twist_compliance(), 0.25);
    let (mut world, cast): (_, Cast) = (open(SNAPSHOT_V2)?, serde_json::from_str(IDS_V2)?);
    assert_eq!(describe(world.shared_settings(cast.mixed)?), describe(&shared));
    assert_eq!(world.parameters(cast.mixed)?.substep_tolerance(), 0.03);
    assert!(world.substep_report(cast.mixed)?.needed() > 0);
    let [.., flapping, padded] = Vec::from_iter(world.colliders())[..] else { panic!("too few") };
    assert_eq!(world.collider(flapping)?.shape(), &everything::flap());
    assert_eq!(world.collider_vertices(flapping)?[1], [0.5, 0.0, 0.0]);
    assert_eq!(world.collider(padded)?.shape(), &everything::flap().with_contact_skin(0.125));
    Ok(world.step(DT)?)
}

/// So no field is dropped on the way, and no record changes without a new version.
#[test]
fn files_of_the_newest_version_are_written_back_byte_for_byte() -> Outcome {
    assert!(SoftBodySharedSettings::from_bytes(SETTINGS_V2)?.to_bytes()? == SETTINGS_V2);
    for file in [SNAPSHOT_V2, SUBMITTED_V2] {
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
