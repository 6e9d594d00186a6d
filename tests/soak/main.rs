//! No sequence of public calls panics, hangs, leaks, or gives a position that is not finite. One that
//! is refused changes nothing.
//!
//! `PLIANT_SOAK=FIRST..END` chooses the seeds, and `PLIANT_SOAK_STEPS` the length of the long run.
//! `PLIANT_SOAK_TRACE=1` prints each call.

mod calls;
#[path = "../common/churn.rs"]
mod churn;
mod dice;
#[path = "../common/everything.rs"]
#[allow(dead_code, reason = "the tests of stored data use the rest")]
mod everything;
mod gpu;
mod things;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::Duration;

use calls::{CALLS, Player};
use dice::Dice;
use gpu::GPU;
use libtest_mimic::{Arguments, Trial};
use pliant::mesh::MeshError;
use pliant::{Backend, CpuBackend, Error, World};

const CALLS_IN_A_SEQUENCE: usize = 40;

type MakeBackend = fn(&mut Dice) -> Box<dyn Backend>;

/// By call, how often it was refused and how often it was taken.
type Tally = BTreeMap<&'static str, [u64; 2]>;

fn main() -> std::process::ExitCode {
    let cpu: MakeBackend = |dice| {
        Box::new(
            CpuBackend::with_threads(dice.pick(&[1, 3])).with_max_lanes(dice.pick(&[1, 4, 8, 16])),
        )
    };
    let gpu: MakeBackend = |dice| {
        // The same seed then makes the same calls on both backends.
        dice.below(1);
        dice.below(1);
        Box::new(GPU.as_ref().expect("there is an adapter").1.sibling())
    };
    let has_gpu = std::env::var_os("PLIANT_REQUIRE_GPU").is_some() || GPU.is_some();
    let passing = |test: Box<dyn FnOnce() + Send>| {
        move || {
            test();
            Ok(())
        }
    };
    let trials = vec![
        Trial::test("cpu::sequences", passing(Box::new(move || sequences(0..2_000, cpu)))),
        Trial::test("gpu::sequences", passing(Box::new(move || sequences(0..40, gpu))))
            .with_ignored_flag(!has_gpu),
        Trial::test(
            "cpu::sequences_free_their_memory",
            passing(Box::new(sequences_free_their_memory)),
        ),
        Trial::test("cpu::long_run_of_every_feature", passing(Box::new(long_run_of_every_feature))),
        Trial::test(
            "cpu::long_run_of_bodies_that_come_and_go",
            passing(Box::new(long_run_of_bodies_that_come_and_go)),
        ),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn sequences(quick: Range<u64>, backend: MakeBackend) {
    let seeds = std::env::var("PLIANT_SOAK").map_or(quick, |text| {
        let (first, end) = text.split_once("..").expect("FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (sender, receiver) = mpsc::channel();
    let theirs = seeds.clone();
    let player = std::thread::spawn(move || {
        let mut tally = Tally::new();
        for seed in theirs {
            let passed =
                catch_unwind(AssertUnwindSafe(|| sequence(seed, backend, &mut tally))).is_ok();
            sender.send(passed).unwrap();
        }
        tally
    });
    // The limit only turns a hang into a failure.
    let fails = |&seed: &u64| {
        !receiver
            .recv_timeout(Duration::from_secs(600))
            .unwrap_or_else(|_| panic!("seed {seed} hangs"))
    };
    let failed =
        Vec::from_iter(seeds.clone().filter(fails).inspect(|seed| eprintln!("seed {seed} failed")));
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    let tally = player.join().unwrap();
    println!("{seeds:?}: [refused, taken] {tally:?}");
    let [refused, taken] =
        [0, 1].map(|outcome| tally.values().map(|counts| counts[outcome]).sum::<u64>());
    assert!(
        seeds.count() < 40 || (refused > taken / 20 && taken > refused),
        "both should be common"
    );
}

fn sequence(seed: u64, backend: MakeBackend, tally: &mut Tally) {
    let mut player = Player::new(seed, backend);
    let choices = Vec::from_iter(
        CALLS.iter().flat_map(|&(name, weight, call)| (0..weight).map(move |_| (name, call))),
    );
    let is_traced = std::env::var_os("PLIANT_SOAK_TRACE").is_some();
    let mut before = observe(&mut player);
    for _ in 0..CALLS_IN_A_SEQUENCE {
        let ((name, call), (body, vertices)) = (player.dice.pick(&choices), player.body());
        let outcome = call(&mut player, body, vertices);
        if is_traced {
            println!("{name}, {body}: {outcome:?}");
        }
        let after = observe(&mut player);
        match &outcome {
            Ok(()) | Err(MeshError::Body(Error::Diverged { .. })) => {}
            Err(MeshError::Body(error @ (Error::Backend(_) | Error::DeviceLost(_)))) => {
                panic!("{name}: {error}")
            }
            Err(error) => assert!(
                after.is_none() || before.is_none() || after == before,
                "{name} changed the world, and said: {error}"
            ),
        }
        tally.entry(name).or_default()[usize::from(outcome.is_ok())] += 1;
        before = after;
    }
}

/// Checks that all is finite, and gives the whole state. A submitted step is left alone, since any call
/// may collect it.
fn observe(Player { world, has_submitted, dice, .. }: &mut Player) -> Option<Vec<u8>> {
    world.request_vertices(world.soft_bodies()).unwrap();
    for id in world.soft_bodies() {
        let state = [world.positions(id).unwrap(), world.velocities(id).unwrap()];
        assert!(state.iter().flatten().flatten().all(|x| x.is_finite()), "{id} is not finite");
    }
    for id in world.colliders() {
        let collider = world.collider(id).unwrap();
        assert!(
            collider.position().iter().chain(&collider.rotation()).all(|x| x.is_finite()),
            "{id} is not finite"
        );
    }
    match (!*has_submitted).then(|| world.snapshot().unwrap().to_bytes())? {
        // A sum of wild numbers has overflowed.
        Err(Error::InvalidValue { .. }) if dice.wildness > 0 => None,
        file => Some(file.unwrap()),
    }
}

fn sequences_free_their_memory() {
    let play = |seed| sequence(seed, |_| Box::new(CpuBackend::with_threads(1)), &mut Tally::new());
    // Some dependencies keep a little from their first use, and a thread keeps room for the normals of its largest body.
    (20..300).for_each(play);
    let counts = allocation_counter::measure(|| (20..300).for_each(play));
    assert!(counts.count_total > 10_000 && counts.bytes_current == 0, "{counts:?}");
}

fn long_run_of_every_feature() {
    let (mut world, cast) = everything::build().unwrap();
    // No other engine keeps its support up to date.
    world
        .set_collider(cast.load, world.collider(cast.load).unwrap().clone().with_supports([]))
        .unwrap();
    long_run(|frame| {
        // After the first second, the game's motions go back and forth.
        let cue = if frame < 60 { frame } else { 260 - ((frame - 60) % 400).abs_diff(200) };
        everything::play(&mut world, &cast, cue..cue + 1).unwrap();
        is_finite(&world)
    });
}

fn long_run_of_bodies_that_come_and_go() {
    let mut churn = churn::Churn::new(CpuBackend::with_threads(1));
    long_run(|_| {
        churn.step();
        is_finite(&churn.world)
    });
}

fn is_finite(world: &World<CpuBackend>) -> bool {
    let mut positions = world.soft_bodies().flat_map(|body| world.positions(body).unwrap());
    positions.all(|point| point.iter().all(|x| x.is_finite()))
}

/// `step` takes the frame of that number, and says whether all is finite.
fn long_run(mut step: impl FnMut(u32) -> bool) {
    let steps: u32 = std::env::var("PLIANT_SOAK_STEPS").map_or(2_000, |text| text.parse().unwrap());
    let (mut frames, mut kept) = (0.., 0);
    let tenths = [(); 10].map(|()| {
        let tenth = || {
            for frame in frames.by_ref().take(steps as usize / 10) {
                assert!(step(frame), "not finite at step {frame}");
            }
        };
        kept += allocation_counter::measure(tenth).bytes_current;
        kept
    });
    println!("bytes kept after each tenth of {steps} steps: {tenths:?}");
    let [early, late] =
        [&tenths[..5], &tenths[5..]].map(|half| half.iter().copied().max().unwrap());
    assert!(late < early + early / 4, "{tenths:?}");
}
