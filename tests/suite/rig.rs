//! Worlds on the backend under test, and measurements of them.

use std::time::{Duration, Instant};

use approx::abs_diff_eq;
use glam::{DVec3, Vec3};
use pliant::{Backend, CpuBackend, Error, SoftBodyCreationSettings, SoftBodyId, World};
use pliant_samples::Scene;

pub const DT: f32 = 1.0 / 60.0;
pub const G: f32 = 9.81;

pub type Outcome<T = ()> = Result<T, Error>;
pub type Case = (&'static str, fn(Rig) -> Outcome, Mark);
pub type AnyWorld = World<Box<dyn Backend>>;

/// Where a case runs unasked.
#[derive(Clone, Copy)]
pub enum Mark {
    /// It runs everywhere.
    Usual,
    /// It takes a software GPU too long, and is ignored there.
    Slow,
    /// It has the right values and misses them, so it is ignored. `docs/limits.md` says by how much.
    FallsShort,
}

/// Lists a file's cases, as in `cases![a, b; slow: c; falls_short: d]`. Those for the GPU alone take
/// no rig.
macro_rules! cases {
    (gpu: $($case:ident),* $(,)?) => {
        pub const CASES: &[crate::gpu::Case] = &[$((stringify!($case), $case)),*];
    };
    ($($case:ident),* $(; slow: $($slow:ident),+)? $(; falls_short: $($short:ident),+)? $(,)?) => {
        pub const CASES: &[crate::rig::Case] = &[
            $((stringify!($case), $case, crate::rig::Mark::Usual),)*
            $($((stringify!($slow), $slow, crate::rig::Mark::Slow),)+)?
            $($((stringify!($short), $short, crate::rig::Mark::FallsShort),)+)?
        ];
    };
}
pub(crate) use cases;

#[derive(Clone, Copy)]
pub struct Rig {
    backend: fn() -> Box<dyn Backend>,
}

impl Rig {
    pub const CPU: Self = Self { backend: || Box::new(CpuBackend::new()) };
    pub const GPU: Self = Self { backend: || Box::new(crate::gpu::backend()) };

    pub fn backend(self) -> Box<dyn Backend> {
        (self.backend)()
    }

    pub fn world(self) -> AnyWorld {
        World::new(self.backend())
    }

    /// Lets the CPU take the world's next steps, and hands the result to this rig's backend.
    pub fn fast_forward(self, world: &mut AnyWorld, steps: usize) -> Outcome {
        if steps > 0 {
            let mut cpu = world.copy_to(CpuBackend::new())?;
            cpu.run(steps)?;
            *world = cpu.copy_to(self.backend())?;
        }
        Ok(())
    }

    /// A world with this one body.
    pub fn with(self, body: SoftBodyCreationSettings) -> Outcome<(AnyWorld, SoftBodyId)> {
        let mut world = self.world();
        let body = world.add_soft_body(body)?;
        Ok((world, body))
    }

    /// The scene's world with sleeping off, and its first body.
    pub fn start(self, scene: &Scene) -> Outcome<(AnyWorld, SoftBodyId)> {
        let bodies = scene.bodies.iter().map(|body| body.clone().with_allow_sleeping(false));
        let world = Scene { bodies: bodies.collect(), ..scene.clone() }.start(self.backend())?;
        let body = world.soft_bodies().next().expect("a scene has a body");
        Ok((world, body))
    }
}

pub trait Probe {
    fn run(&mut self, steps: usize) -> Outcome;
    fn points(&self, body: SoftBodyId) -> Vec<Vec3>;
    fn motions(&self, body: SoftBodyId) -> Vec<Vec3>;
    /// Kinetic plus gravitational energy of the free vertices, in J.
    fn energy(&self, body: SoftBodyId) -> f64;
    /// `|length / rest length - 1|` of each edge and rod.
    fn strains(&self, body: SoftBodyId) -> Vec<f32>;
}

impl<B: Backend> Probe for World<B> {
    fn run(&mut self, steps: usize) -> Outcome {
        (0..steps).try_for_each(|_| self.step(DT))
    }

    fn points(&self, body: SoftBodyId) -> Vec<Vec3> {
        self.positions(body).unwrap().into_iter().map(Vec3::from).collect()
    }

    fn motions(&self, body: SoftBodyId) -> Vec<Vec3> {
        self.velocities(body).unwrap().into_iter().map(Vec3::from).collect()
    }

    fn energy(&self, body: SoftBodyId) -> f64 {
        let vertices = (0..).zip(self.points(body).into_iter().zip(self.motions(body)));
        let energy = |(vertex, (position, velocity)): (u32, (Vec3, Vec3))| {
            let per_kg = velocity.length_squared() / 2.0 + G * position.y;
            let inv_mass = self.inv_mass(body, vertex).unwrap();
            if inv_mass > 0.0 { f64::from(per_kg / inv_mass) } else { 0.0 }
        };
        vertices.map(energy).sum()
    }

    fn strains(&self, body: SoftBodyId) -> Vec<f32> {
        let points = self.points(body);
        let lengths = pliant_samples::benchmarks::rest_lengths(self.shared_settings(body).unwrap());
        let strain =
            |([a, b], rest): ([usize; 2], f32)| (points[a].distance(points[b]) / rest - 1.0).abs();
        lengths.map(strain).collect()
    }
}

pub fn centroid(vectors: &[Vec3]) -> Vec3 {
    (vectors.iter().map(|v| v.as_dvec3()).sum::<DVec3>() / vectors.len() as f64).as_vec3()
}

pub fn mean(values: &[f32]) -> f32 {
    (values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64) as f32
}

pub fn largest(values: impl IntoIterator<Item = f32>) -> f32 {
    values
        .into_iter()
        .max_by(|a, b| a.partial_cmp(b).expect("no value is NaN"))
        .expect("there is a value")
}

/// The largest distance between two vectors of the same index.
pub fn widest_gap(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len());
    largest(a.iter().zip(b).map(|(a, b)| a.distance(*b)))
}

/// The positions and then the velocities of each body.
pub fn state(world: &World<impl Backend>) -> Vec<Vec3> {
    world.request_vertices(world.soft_bodies()).unwrap();
    world
        .soft_bodies()
        .flat_map(|body| [world.points(body), world.motions(body)])
        .flatten()
        .collect()
}

/// Polls until the answer is yes. The limit only turns a hang into a failure.
pub fn poll_until(mut poll: impl FnMut() -> Outcome<bool>) -> Outcome {
    let start = Instant::now();
    while !poll()? {
        assert!(start.elapsed() < Duration::from_secs(600), "it never arrived");
        std::thread::sleep(Duration::from_micros(200));
    }
    Ok(())
}

#[track_caller]
pub fn assert_says<T>(outcome: Outcome<T>, phrases: &[&str]) {
    let text = match outcome {
        Ok(_) => panic!("expected an error that says {phrases:?}"),
        Err(error) => error.to_string(),
    };
    println!("{text}");
    assert!(phrases.iter().all(|phrase| text.contains(phrase)), "`{text}` should say {phrases:?}");
}

/// Prints the figure too, for `--nocapture`.
#[track_caller]
pub fn assert_near(what: &str, found: f32, expected: f32, tolerance: f32) {
    println!("{what}: {found}, expected {expected} ± {tolerance}");
    let is_near = abs_diff_eq!(found, expected, epsilon = tolerance);
    assert!(is_near, "{what}: {found}, not {expected} ± {tolerance}");
}

#[track_caller]
pub fn assert_below(what: &str, found: f32, limit: f32) {
    println!("{what}: {found}, limit {limit}");
    assert!(found < limit, "{what}: {found}, not under {limit}");
}

#[track_caller]
pub fn assert_at(what: &str, found: impl Into<Vec3>, expected: impl Into<Vec3>, tolerance: f32) {
    let (found, expected) = (found.into(), expected.into());
    let is_near = abs_diff_eq!(found.distance(expected), 0.0, epsilon = tolerance);
    assert!(is_near, "{what}: {found}, not {expected} ± {tolerance}");
}
