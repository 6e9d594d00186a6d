//! Saplings that sway in gusts: Cosserat rods, which branch and spring back.

use glam::{Quat, Vec3};
use pliant::{Backend, BendTwist, Collider, Error, Rod, Shape, SoftBodyBuilder};
use pliant::{SoftBodyCreationSettings, SoftBodySharedSettings, Vertex, Wind, World};

use crate::{Scene, Stepper, TIME_STEP};

/// The turn from each branch to the next, in rad.
const GOLDEN_ANGLE: f32 = 2.4;

/// A kind of rod.
#[derive(Clone, Copy)]
struct Fibre {
    /// In kg/m.
    density: f32,
    /// `E I`, in N m².
    stiffness: f32,
}

/// The end of a rod, from which others can grow.
#[derive(Clone, Copy)]
struct Bud {
    vertex: u32,
    rod: u32,
    position: Vec3,
}

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let kinds = [sapling(7)?, sapling(9)?, sapling(11)?];
    let places = [[-1.5, 0.1], [-0.8, -0.7], [0.0, 0.0], [0.6, 0.9], [1.3, -0.4]];
    // A body feels the wind at its centre, so each plant is a body, and a gust reaches them in turn.
    let plant = |(i, [x, z]): (usize, [f32; 2])| {
        SoftBodyCreationSettings::new(&kinds[i % kinds.len()])
            .with_position([x, 0.0, z])
            .with_rotation(Quat::from_rotation_y(i as f32))
            .with_substeps(15)
            .with_linear_damping(0.5)
            .with_rope_diameter(0.005)
    };
    Ok(Scene {
        bodies: places.into_iter().enumerate().map(plant).collect(),
        colliders: vec![Collider::new(Shape::plane(Vec3::Y))],
        eye: [0.2, 1.0, 4.0],
        focus: [0.05, 0.8, 0.0],
    })
}

/// Starts a gentle breeze, and returns what steps.
pub fn blow<B: Backend>(world: &mut World<B>) -> Result<Stepper<B>, Error> {
    world.set_wind(Wind::new([3.0, 0.0, 0.0]).with_gusts(3.0, 2.5))?;
    Ok(Box::new(|world| world.step(TIME_STEP)))
}

/// A tapering stem of so many rods, with a branch at each but the lowest.
fn sapling(rods: u32) -> Result<SoftBodySharedSettings, Error> {
    let mut plant = SoftBodySharedSettings::builder();
    // The root is a rod that nothing turns, between two pins. It clamps the stem.
    let root = [-0.1, 0.0].map(|y| plant.add_vertex(Vertex::new(Vec3::Y * y).with_inv_mass(0.0)));
    let rod = plant.add_rod(Rod::new(root).with_inv_mass(0.0));
    let mut bud = Bud { vertex: root[1], rod, position: Vec3::ZERO };
    for level in 0..rods {
        let above = (rods - level) as f32;
        let outwards = Quat::from_rotation_y(GOLDEN_ANGLE * level as f32) * Vec3::X;
        let stem = Fibre::wood(0.002 + 0.0004 * above);
        bud = grow(&mut plant, bud, Vec3::Y * 0.14 - outwards * 0.01, stem);
        if level >= 2 {
            branch(&mut plant, bud, outwards, 2 + (rods - level) / 4);
        }
    }
    plant.optimize()
}

/// It curves upwards, with a leaf at each rod.
fn branch(plant: &mut SoftBodyBuilder, mut bud: Bud, outwards: Vec3, rods: u32) {
    for rod in 0..rods {
        let along = (outwards + Vec3::Y * (0.5 + 0.25 * rod as f32)).normalize();
        bud = grow(plant, bud, along * 0.11, Fibre::wood(0.0012 + 0.0002 * (rods - rod) as f32));
        let turn = if rod + 1 == rods { 0.0 } else { [1.0, -1.0][rod as usize % 2] };
        leaf(plant, bud, Quat::from_rotation_y(turn) * (outwards + Vec3::Y * 0.5).normalize());
    }
}

/// Three ribs hold two faces, which catch the wind.
fn leaf(plant: &mut SoftBodyBuilder, bud: Bud, along: Vec3) {
    let rib = Fibre { density: 0.006, stiffness: 3e-3 };
    let across = Quat::from_axis_angle(along, 0.6) * along.cross(Vec3::Y).normalize() * 0.05;
    let tip = grow(plant, bud, along * 0.17, rib);
    // The side ribs are joined to the middle one, so that the leaf turns as a whole.
    let base = Bud { rod: tip.rod, ..bud };
    let [left, right] = [-across, across].map(|side| grow(plant, base, along * 0.07 + side, rib));
    plant.add_face([bud.vertex, tip.vertex, left.vertex]);
    plant.add_face([bud.vertex, right.vertex, tip.vertex]);
}

/// Adds a rod, and joins it to the one that it grows from.
fn grow(plant: &mut SoftBodyBuilder, from: Bud, reach: Vec3, fibre: Fibre) -> Bud {
    let (position, length) = (from.position + reach, reach.length());
    let mass = fibre.density * length;
    let vertex = plant.add_vertex(Vertex::new(position).with_inv_mass(1.0 / mass));
    // The default inertia is that of a lever of half a metre, so twigs would sway in slow motion.
    let inertia = mass * length * length;
    let rod = plant.add_rod(Rod::new([from.vertex, vertex]).with_inertia(inertia));
    let compliance = length / (4.0 * fibre.stiffness);
    plant.add_bend_twist(BendTwist::new([from.rod, rod]).with_compliance(compliance));
    Bud { vertex, rod, position }
}

impl Fibre {
    /// Green wood of 900 kg/m³ and 4 GPa, with this radius (m).
    fn wood(radius: f32) -> Self {
        let area = std::f32::consts::PI * radius * radius;
        Self { density: 900.0 * area, stiffness: 4e9 * area * radius * radius / 4.0 }
    }
}
