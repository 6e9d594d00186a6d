//! A profile tells what a step held, accounts for its time, and changes nothing.

use std::time::Duration;

use pliant::{Attachment, CpuBackend, StepStage};
use pliant_samples::scenes::cloth_large;

use crate::rig::*;
use crate::shapes::{cloth, floor, settings, swinging_cloth};

cases![
    counts_what_took_the_step,
    comes_with_the_step_that_is_collected,
    changes_no_result,
    the_cpu_names_its_stages,
];

fn counts_what_took_the_step(rig: Rig) -> Outcome {
    let mut world = rig.world();
    world.add_collider(floor())?;
    let scrap = settings(cloth(3, 0.1, 0.1)?)?;
    let low = world.add_soft_body(scrap.clone().with_substeps(7))?;
    let [high, asleep] = [10.0, 20.0].map(|y| scrap.clone().with_position([0.0, y, 0.0]));
    let [high, asleep] = [world.add_soft_body(high)?, world.add_soft_body(asleep)?];
    world.put_to_sleep(asleep)?;
    world.set_profiling(true);
    world.step(DT)?;

    let profile = world.profile().unwrap().clone();
    // Nine vertices have 12 sides and 8 diagonals.
    assert_eq!([profile.bodies(), profile.vertices(), profile.constraints()], [2, 18, 40]);
    assert_eq!([profile.islands(), profile.collider_pairs(), profile.widest_phase()], [2, 1, 2]);
    assert_eq!((profile.substeps(), profile.threads()), (7, 1));
    let on_host = StepStage::ALL.iter().filter(|&&stage| stage != StepStage::Device);
    assert_eq!(on_host.map(|&stage| profile.time(stage)).sum::<Duration>(), profile.elapsed());
    assert!(profile.to_string().contains("Planning"));

    world.add_attachment(Attachment::new(low, high).with_points([0]))?;
    world.step(DT)?;
    assert_eq!(world.profile().unwrap().islands(), 1);
    world.step_body(high, DT)?;
    assert_eq!(world.profile().unwrap().bodies(), 1);
    Ok(())
}

fn comes_with_the_step_that_is_collected(rig: Rig) -> Outcome {
    let (mut world, _) = rig.with(swinging_cloth(4)?)?;
    world.submit_step(DT)?;
    world.set_profiling(true);
    world.finish_step()?;
    assert_eq!(world.profile(), None, "that step began without");
    world.submit_step(DT)?;
    assert_eq!(world.profile(), None);
    poll_until(|| world.poll_step())?;
    assert_eq!(world.profile().unwrap().vertices(), 16);
    let last = world.profile().cloned();
    world.set_profiling(false);
    world.step(DT)?;
    assert_eq!((world.profile().cloned(), world.is_profiling()), (last, false));
    Ok(())
}

fn changes_no_result(rig: Rig) -> Outcome {
    let [plain, profiled] = [false, true].map(|is_on| {
        let (mut world, _) = rig.with(swinging_cloth(8)?)?;
        world.set_profiling(is_on);
        world.run(5).map(|()| state(&world))
    });
    assert_eq!(plain?, profiled?);
    Ok(())
}

fn the_cpu_names_its_stages(_: Rig) -> Outcome {
    [1, 2].into_iter().try_for_each(cloth_on_threads)
}

fn cloth_on_threads(threads: usize) -> Outcome {
    let mut world = cloth_large::variant(96, 1.0)?.start(CpuBackend::with_threads(threads))?;
    world.set_profiling(true);
    world.step(DT)?;
    let profile = world.profile().unwrap();
    let has = |stage| !profile.time(stage).is_zero();
    assert!(
        [StepStage::Vertices, StepStage::Constraints, StepStage::Contacts].into_iter().all(has)
    );
    assert!(
        ![StepStage::Rods, StepStage::Attachments, StepStage::SoftContacts, StepStage::Device]
            .into_iter()
            .any(has)
    );
    // 9,216 vertices make ten tiles.
    assert_eq!((profile.threads(), profile.widest_phase()), (threads, 10));
    assert!(profile.serial_share() > 0.0 && profile.serial_share() < 1.0);
    Ok(())
}
