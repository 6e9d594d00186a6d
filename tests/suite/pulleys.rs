//! Chains on drums, pulleys and edges.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use pliant::{Attachment, Collider, ColliderId, Density, Shape, SoftBodyCreationSettings};
use pliant::{Rod, RodMaterial, SoftBodyId, Vertex};

use crate::real::top_speed;
use crate::rig::*;
use crate::shapes::{dust, mesh_of, sphere, undamped};

cases![
    drum_holds_below_the_capstan_ratio,
    chain_slides_above_the_capstan_ratio,
    turning_drum_hoists_a_load,
    drum_that_deforms_hoists_a_load,
    chain_rides_a_moving_pulley,
    chain_turns_a_free_pulley,
    winch_lifts_a_hanging_pulley,
    overlap_gives_no_speed,
    chain_slides_over_a_sharp_edge;
    slow:
    rod_runs_over_a_smooth_drum,
    rod_does_not_creep_on_a_rough_drum;
    falls_short:
    rod_holds_near_the_capstan_ratio,
];

const VERTEX_RADIUS: f32 = 0.004;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Capsule,
    Cylinder,
    Mesh,
}

/// A chain of 50 g/m over a drum along z, with a mass on each hanging end.
#[derive(Clone, Copy, Debug)]
struct Drum {
    kind: Kind,
    radius: f32,
    /// The links in half a turn.
    links: u32,
    /// An odd number.
    half_turns: u32,
    /// The least length of each hanging part, in m.
    hang: f32,
    masses: [f32; 2],
    friction: f32,
    /// How far the links begin inside their rest offset, in m.
    overlap: f32,
    substeps: Option<u32>,
}

const POST: Drum = Drum {
    kind: Kind::Capsule,
    radius: 0.05,
    links: 10,
    half_turns: 1,
    hang: 0.35,
    masses: [1.0; 2],
    friction: 0.3,
    overlap: 0.0,
    substeps: None,
};

const PULLEY: Drum =
    Drum { kind: Kind::Cylinder, radius: 0.15, hang: 0.7, masses: [20.0; 2], ..POST };

struct Scene {
    world: AnyWorld,
    rope: SoftBodyId,
    drum: ColliderId,
    length: f32,
}

impl Drum {
    fn points(self) -> Vec<Vec3> {
        let turn = PI / self.links as f32;
        let reach = (self.radius + VERTEX_RADIUS - self.overlap) / (turn / 2.0).cos();
        let link = 2.0 * reach * (turn / 2.0).sin();
        let (wrapped, hanging) =
            ((self.links * self.half_turns) as i32, (self.hang / link).ceil() as i32);
        let point = |i: i32| {
            let on_drum = i.clamp(0, wrapped);
            let (sin, cos) = (on_drum as f32 * turn).sin_cos();
            Vec3::new(-reach * cos, reach * sin - (i - on_drum).abs() as f32 * link, 0.0)
        };
        (-hanging..=wrapped + hanging).map(point).collect()
    }

    fn rope(self, points: Vec<Vec3>) -> Outcome<SoftBodyCreationSettings> {
        let last = points.len() - 1;
        let mut rope = dust(points.into_iter().map(Vertex::new));
        rope.add_chain(&Vec::from_iter(0..=last as u32), 0.0);
        rope.set_density(Density::PerLength(0.05))?;
        for (end, mass) in [0, last].into_iter().zip(self.masses) {
            rope.vertices_mut()[end].set_inv_mass(mass.recip());
        }
        let rope = undamped(rope)?.with_friction(self.friction).with_vertex_radius(VERTEX_RADIUS);
        Ok(self.substeps.into_iter().fold(rope, |rope, count| rope.with_substeps(count)))
    }

    fn collider(self) -> Outcome<Collider> {
        let cylinder = Shape::cylinder(0.3, self.radius);
        let shape = match self.kind {
            Kind::Capsule => Shape::capsule(0.3, self.radius),
            Kind::Cylinder => cylinder,
            Kind::Mesh => mesh_of(&Collider::new(cylinder))?.into(),
        };
        Ok(Collider::new(shape)
            .with_rotation(Quat::from_rotation_x(PI / 2.0))
            .with_friction(self.friction))
    }

    fn start(self, rig: Rig, change: impl Fn(Collider) -> Collider) -> Outcome<Scene> {
        Scene::new(rig, self.rope(self.points())?, change(self.collider()?))
    }

    /// The ratio of tensions at which the chain slides.
    fn grip(self) -> f32 {
        (self.friction * PI * self.half_turns as f32).exp()
    }

    /// The masses on the two sides, with the hanging parts.
    fn loads(self) -> [f32; 2] {
        self.masses.map(|mass| mass + 0.05 * self.hang)
    }

    /// With the heavy end at this multiple of what the drum can hold.
    fn loaded(self, share: f32) -> Self {
        let heavy = self.loads()[0] * self.grip() * share - 0.05 * self.hang;
        Self { masses: [self.masses[0], heavy], ..self }
    }
}

/// With a mass, it turns freely about z.
fn on_axle(drum: Collider, mass: Option<f32>) -> Collider {
    drum.with_mass(mass)
        .with_locked_translations([true; 3])
        .with_locked_rotations([true, true, false])
}

impl Scene {
    fn new(rig: Rig, rope: SoftBodyCreationSettings, drum: Collider) -> Outcome<Self> {
        let (mut world, rope) = rig.with(rope)?;
        let (drum, length) = (world.add_collider(drum)?, world.chain_length(rope, 0)?);
        Ok(Self { world, rope, drum, length })
    }

    /// Returns the greatest stretch of the whole chain.
    fn run(&mut self, steps: usize) -> Outcome<f32> {
        let mut stretch = 0.0f32;
        for _ in 0..steps {
            self.world.run(1)?;
            let points = self.world.points(self.rope);
            let length: f32 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
            stretch = largest([stretch, length / self.length - 1.0]);
        }
        Ok(stretch)
    }

    /// The height of the last vertex.
    fn height(&self) -> f32 {
        self.world.points(self.rope).last().unwrap().y
    }

    /// The downward acceleration of the last vertex, from its heights at intervals of `steps`.
    fn acceleration(&mut self, steps: usize) -> Outcome<f32> {
        let mut heights = [self.height(); 3];
        for height in &mut heights[1..] {
            assert_below("stretch", self.run(steps)?, 0.01);
            *height = self.height();
        }
        Ok((2.0 * heights[1] - heights[0] - heights[2]) / (steps as f32 * DT).powi(2))
    }
}

/// Light and heavy loads, and more turns, on shapes of each kind.
const DRUMS: [Drum; 4] = [
    Drum { masses: [0.1; 2], friction: 0.5, ..POST },
    Drum { half_turns: 3, substeps: Some(10), ..POST },
    PULLEY,
    Drum { kind: Kind::Mesh, friction: 0.6, ..PULLEY },
];

fn drum_holds_below_the_capstan_ratio(rig: Rig) -> Outcome {
    for drum in DRUMS {
        let mut scene = drum.loaded(0.92).start(rig, |drum| drum)?;
        let start = scene.height();
        scene.run(10)?;
        let settled = scene.height();
        assert_near("its slip as it takes the load", start - settled, 0.0, 5e-3);
        scene.run(10)?;
        assert_near("its creep", settled - scene.height(), 0.0, 1e-4);
    }
    Ok(())
}

/// The tensions are m (g - a) and m (g + a), and their ratio is the capstan equation's.
fn chain_slides_above_the_capstan_ratio(rig: Rig) -> Outcome {
    for drum in DRUMS.into_iter().chain([Drum { friction: 0.0, ..PULLEY }]) {
        for share in [1.1, 2.0] {
            let drum = drum.loaded(share);
            let mut scene = drum.start(rig, |drum| drum)?;
            scene.run(3)?;
            let (found, [light, heavy]) = (scene.acceleration(5)?, drum.loads());
            let grip = heavy * (G - found) / (light * (G + found));
            assert_near("the ratio of tensions", grip, drum.grip(), 0.06 * drum.grip());
            if share > 1.5 {
                let expected = G * (share - 1.0) / (share + 1.0);
                assert_near("the acceleration", found, expected, 0.1 * expected);
            }
        }
    }
    Ok(())
}

/// A tail of 10 kg lets the drum lift 20 kg, at its own speed.
fn turning_drum_hoists_a_load(rig: Rig) -> Outcome {
    let drum = Drum { masses: [10.0, 20.0], friction: 0.5, ..PULLEY };
    let mut scene = drum.start(rig, |drum| drum.with_angular_velocity([0.0, 0.0, 2.0]))?;
    scene.run(10)?;
    let start = scene.height();
    assert_below("stretch", scene.run(30)?, 0.01);
    assert_near("how far it rises", scene.height() - start, drum.radius + VERTEX_RADIUS, 0.003);
    Ok(())
}

/// As above, but the drum stands still and its vertices go round.
fn drum_that_deforms_hoists_a_load(rig: Rig) -> Outcome {
    let drum = Drum { kind: Kind::Mesh, masses: [10.0, 20.0], friction: 0.5, ..PULLEY };
    let mut scene = drum.start(rig, |drum| drum)?;
    let (rest, mut start) = (mesh_of(&Collider::new(Shape::cylinder(0.3, drum.radius)))?, 0.0);
    for step in 0..=25 {
        let turn = Quat::from_rotation_y(2.0 * step as f32 * DT);
        let vertices = rest.vertices().iter().map(|&vertex| turn * Vec3::from(vertex));
        scene.world.deform_collider(scene.drum, vertices)?;
        assert_below("stretch", scene.run(1)?, 0.01);
        start = if step == 10 { scene.height() } else { start };
    }
    let expected = (drum.radius + VERTEX_RADIUS) / 2.0;
    assert_near("how far it rises", scene.height() - start, expected, 0.1 * expected);
    Ok(())
}

/// The loads are colliders, and the pulley reports their weight.
fn chain_rides_a_moving_pulley(rig: Rig) -> Outcome {
    for (drum, speed) in [(PULLEY, 0.001), (PULLEY, 1.0), (POST, 0.2)] {
        let (drum, points) = (Drum { masses: [0.01; 2], ..drum }, drum.points());
        let rope = drum.rope(points.clone())?.with_contact_reports(true);
        let mut scene =
            Scene::new(rig, rope, drum.collider()?.with_linear_velocity(Vec3::Y * speed))?;
        for end in [0, points.len() - 1] {
            let load = sphere(0.04, points[end] - Vec3::Y * 0.04).with_mass(20.0);
            let load = scene.world.add_collider(load.with_linear_velocity(Vec3::Y * speed))?;
            scene
                .world
                .add_attachment(Attachment::new(scene.rope, load).with_points([end as u32]))?;
        }
        let start = scene.height();
        assert_below("stretch", scene.run(30)?, 0.01);
        assert_near("how far a load rises", scene.height() - start, speed / 2.0, 0.003);
        let contacts = scene.world.contacts(scene.rope)?.iter();
        let on_drum = contacts.filter(|contact| contact.collider() == scene.drum);
        let force = on_drum.map(|contact| Vec3::from(contact.force())).sum::<Vec3>();
        assert_at("the pulley's force", force, Vec3::Y * 40.1 * G, 0.02 * 40.0 * G);
    }
    Ok(())
}

/// This is Atwood's machine, whose wheel counts for its inertia over the squared radius.
fn chain_turns_a_free_pulley(rig: Rig) -> Outcome {
    for mass in [0.05, 60.0] {
        let drum = Drum { masses: [20.0, 30.0], friction: 0.5, ..PULLEY };
        let mut scene = drum.start(rig, |wheel| on_axle(wheel, Some(mass)))?;
        scene.run(2)?;
        let radius = drum.radius + VERTEX_RADIUS;
        let expected = 10.0 * G / (50.0 + mass / 2.0 * (drum.radius / radius).powi(2));
        assert_near("the acceleration", scene.acceleration(10)?, expected, 0.03 * expected);
        let rim = scene.world.collider(scene.drum)?.angular_velocity()[2] * radius;
        let speed = -expected * 22.0 * DT;
        assert_near("the speed of its rim", rim, speed, -0.03 * speed);
    }
    Ok(())
}

/// The pulley lies in a bight between two pins, and rises by half of what is reeled in.
fn winch_lifts_a_hanging_pulley(rig: Rig) -> Outcome {
    for mass in [1.0, 200.0] {
        let drum = Drum { masses: [f32::INFINITY; 2], ..PULLEY };
        let rope = drum.rope(drum.points().into_iter().map(|point| -point).collect())?;
        let mut scene = Scene::new(rig, rope, drum.collider()?.with_mass(mass))?;
        for _ in 0..20 {
            scene.length -= 0.005;
            scene.world.set_chain_length(scene.rope, 0, scene.length)?;
            assert_below("stretch", scene.run(1)?, 0.01);
        }
        // The links on the pulley shorten too, which lets them lie a little closer.
        assert_at("the pulley", scene.world.collider_position(scene.drum)?, Vec3::Y * 0.05, 0.002);
    }
    Ok(())
}

/// The loads are in balance. The last drum is a collider that they could turn.
fn overlap_gives_no_speed(rig: Rig) -> Outcome {
    for (drum, overlap, mass) in
        [(POST, 0.0007, None), (PULLEY, 0.003, None), (PULLEY, 0.002, Some(1.0))]
    {
        for (substeps, steps) in [(5, 4), (300, 1)] {
            let drum = Drum { overlap, substeps: Some(substeps), hang: 0.15, ..drum };
            let mut scene = drum.start(rig, |drum| on_axle(drum, mass))?;
            let start = scene.height();
            for _ in 0..steps {
                scene.run(1)?;
                let motions = scene.world.motions(scene.rope);
                assert_below("a load's speed", motions[0].length(), 0.03);
            }
            assert_near("how far it has risen", scene.height() - start, overlap * PI / 2.0, 4e-4);
        }
    }
    Ok(())
}

/// A winch draws 10 kg up over the edge of a slab, with no vertex radius.
fn chain_slides_over_a_sharp_edge(rig: Rig) -> Outcome {
    let slab = Collider::new(Shape::cuboid([1.0, 0.1, 1.0]));
    for slab in [Collider::new(mesh_of(&slab)?.into()), slab] {
        let slab = slab.with_position([-1.0, -0.1, 0.0]);
        let points =
            (-12..=10i32).map(|i| Vec3::new(i.min(0) as f32, -i.max(0) as f32, 0.0) * 0.05);
        let rope = Drum { masses: [f32::INFINITY, 10.0], ..POST }.rope(points.collect())?;
        let mut scene = Scene::new(rig, rope.with_vertex_radius(0.0), slab)?;
        for step in 0..50 {
            scene.length -= if step < 30 { 0.005 } else { 0.0 };
            scene.world.set_chain_length(scene.rope, 0, scene.length)?;
            assert_below("stretch", scene.run(1)?, 0.01);
        }
        // The edge counts as round, with a fifth of a link for its radius.
        assert_near("the load's height", scene.height(), -0.35 + 0.01 * PI / 2.0, 0.01);
        assert_below("its shaking", top_speed(&scene.world, scene.rope), 0.3);
    }
    Ok(())
}

const ATWOOD: Drum = Drum { radius: 0.1, links: 12, masses: [5.0, 7.0], ..PULLEY };

/// Atwood's machine, with a limp rod. Returns how far that has run after each half second.
fn rod_travels<const N: usize>(rig: Rig, drum: Drum) -> Outcome<[f32; N]> {
    let points = drum.points();
    let (mut rope, last) = (dust(points.iter().copied().map(Vertex::new)), points.len() - 1);
    (0..last as u32).for_each(|i| _ = rope.add_rod(Rod::new([i, i + 1])));
    rope.create_rods(RodMaterial::new(0.06, 1e-4))?;
    let rope = undamped(rope)?.with_friction(drum.friction).with_vertex_radius(VERTEX_RADIUS);
    let (mut world, rope) = rig.with(rope)?;
    world.add_collider(drum.collider()?)?;
    for (end, mass) in [0, last].into_iter().zip(drum.masses) {
        let load =
            world.add_collider(sphere(0.03, points[end] - Vec3::Y * 0.03).with_mass(mass))?;
        world.add_attachment(Attachment::new(rope, load).with_points([end as u32]))?;
    }
    let mut travels = [0.0; N];
    for travel in &mut travels {
        world.run(30)?;
        let ends = world.points(rope);
        *travel = (ends[0].y - ends[last].y) / 2.0;
    }
    Ok(travels)
}

fn rod_runs_over_a_smooth_drum(rig: Rig) -> Outcome {
    let ([travel], expected) =
        (rod_travels(rig, Drum { friction: 0.0, ..ATWOOD })?, G * 2.0 / 12.0 * 0.5 * 0.5 / 2.0);
    assert_near("its travel", travel, expected, 0.15 * expected);
    Ok(())
}

/// The bound is that for a chain.
fn assert_rod_holds(rig: Rig, drum: Drum) -> Outcome {
    assert!(drum.masses[1] / drum.masses[0] < 0.9 * drum.grip());
    let [_, settled, later] = rod_travels(rig, drum)?;
    assert_near(&format!("its creep in half a second on {drum:?}"), later - settled, 0.0, 3e-4);
    Ok(())
}

fn rod_does_not_creep_on_a_rough_drum(rig: Rig) -> Outcome {
    assert_rod_holds(rig, Drum { friction: 0.5, ..ATWOOD })?;
    assert_rod_holds(rig, Drum { friction: 0.5, kind: Kind::Capsule, ..ATWOOD })?;
    assert_rod_holds(rig, Drum { masses: [0.5, 1.0], links: 8, ..POST })
}

fn rod_holds_near_the_capstan_ratio(rig: Rig) -> Outcome {
    assert_rod_holds(rig, Drum { masses: [0.5, 1.0], links: 8, kind: Kind::Cylinder, ..POST })?;
    assert_rod_holds(
        rig,
        Drum { masses: [5.0, 20.0], friction: 0.5, kind: Kind::Capsule, ..ATWOOD },
    )
}
