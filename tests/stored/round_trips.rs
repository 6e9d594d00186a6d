//! What is saved comes back the same, and goes on with the same bits.

use std::collections::BTreeMap;
use std::fmt::Write;

use pliant::{Backend, Collider, ColliderId, CpuBackend, Error, Event, Shape, Snapshot};
use pliant::{SoftBodyCreationSettings, SoftBodyId, SoftBodySharedSettings, World};

use crate::everything::{self, Cast, DT, act, build, empty_world, frame_time, play};
use crate::{Outcome, describe, large, open};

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
    let fresh = serde_json::to_value(empty_world().add_soft_body(body.clone())?)?;
    let tag: u32 = fresh.as_str().and_then(|id| id.rsplit(':').next()).ok_or("no tag")?.parse()?;
    let foreign =
        (1..100).map(|later| serde_json::from_value(format!("body:0:0:{}", tag + later).into()));
    let foreign: Vec<SoftBodyId> = foreign.collect::<Result<_, _>>()?;
    assert!(!foreign.contains(&empty_world().add_soft_body(body)?));
    Ok(())
}

#[test]
fn the_cells_of_a_block_stay_hexahedra() -> Outcome {
    let mut beam = SoftBodySharedSettings::builder();
    beam.append_solid_block([4, 1, 1], 0.1, pliant::SolidMaterial::JELLY)?;
    beam.vertices_mut().iter_mut().step_by(5).for_each(|vertex| vertex.set_inv_mass(0.0));
    let beam = beam.optimize()?;
    assert_eq!(
        SoftBodySharedSettings::from_bytes(&beam.to_bytes()?)?.tetrahedra(),
        beam.tetrahedra()
    );

    let mut world = crate::everything::empty_world();
    let body = world.add_soft_body(pliant::SoftBodyCreationSettings::new(&beam))?;
    (0..5).try_for_each(|_| world.step(DT))?;
    let mut loaded = open(&world.snapshot()?.to_bytes()?)?;
    [&mut world, &mut loaded].into_iter().try_for_each(|world| world.step(DT))?;
    assert_eq!(loaded.positions(body)?, world.positions(body)?);
    Ok(())
}
