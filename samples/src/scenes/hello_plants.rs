//! Saplings that sway in gusts: Cosserat rods, which branch and spring back.

use glam::{Quat, Vec3};
use pliant::{Backend, BendTwist, Collider, Error, Rod, RodMaterial, Shape, SoftBodyBuilder};
use pliant::{SoftBodyCreationSettings, SoftBodySharedSettings, Vertex, Wind, World};

use crate::{Scene, Stepper, TIME_STEP};

/// The turn from each branch to the next, in rad.
const GOLDEN_ANGLE: f32 = 2.4;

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
    // The root ends in a pin, so it clamps the stem.
    let (pin, position) =
        (plant.add_vertex(Vertex::new(Vec3::ZERO).with_inv_mass(0.0)), Vec3::Y * 0.02);
    let vertex = plant.add_vertex(Vertex::new(position));
    let mut bud = Bud { vertex, rod: plant.add_rod(Rod::new([pin, vertex])), position };
    for level in 0..rods {
        let above = (rods - level) as f32;
        let outwards = Quat::from_rotation_y(GOLDEN_ANGLE * level as f32) * Vec3::X;
        let stem = wood(0.002 + 0.0004 * above);
        bud = grow(&mut plant, bud, Vec3::Y * 0.14 - outwards * 0.01, stem)?;
        if level >= 2 {
            branch(&mut plant, bud, outwards, 2 + (rods - level) / 4)?;
        }
    }
    plant.optimize()
}

/// It curves upwards, with a leaf at each rod.
fn branch(
    plant: &mut SoftBodyBuilder,
    mut bud: Bud,
    outwards: Vec3,
    rods: u32,
) -> Result<(), Error> {
    for rod in 0..rods {
        let along = (outwards + Vec3::Y * (0.5 + 0.25 * rod as f32)).normalize();
        bud = grow(plant, bud, along * 0.11, wood(0.0012 + 0.0002 * (rods - rod) as f32))?;
        let turn = if rod + 1 == rods { 0.0 } else { [1.0, -1.0][rod as usize % 2] };
        leaf(plant, bud, Quat::from_rotation_y(turn) * (outwards + Vec3::Y * 0.5).normalize())?;
    }
    Ok(())
}

/// Three ribs hold two faces, which catch the wind.
fn leaf(plant: &mut SoftBodyBuilder, bud: Bud, along: Vec3) -> Result<(), Error> {
    // With their share of the blade, which makes a leaf of 2 g.
    let rib = RodMaterial::new(0.006, 3e-3).with_damping(0.01);
    let across = Quat::from_axis_angle(along, 0.6) * along.cross(Vec3::Y).normalize() * 0.05;
    let tip = grow(plant, bud, along * 0.17, rib)?;
    // The side ribs are joined to the middle one, so that the leaf turns as a whole.
    let base = Bud { rod: tip.rod, ..bud };
    let left = grow(plant, base, along * 0.07 - across, rib)?;
    let right = grow(plant, base, along * 0.07 + across, rib)?;
    plant.add_face([bud.vertex, tip.vertex, left.vertex]);
    plant.add_face([bud.vertex, right.vertex, tip.vertex]);
    Ok(())
}

/// Adds a rod, and joins it to the one that it grows from.
fn grow(
    plant: &mut SoftBodyBuilder,
    from: Bud,
    reach: Vec3,
    material: RodMaterial,
) -> Result<Bud, Error> {
    let position = from.position + reach;
    let vertex = plant.add_vertex(Vertex::new(position));
    let rod = plant.add_rod(Rod::new([from.vertex, vertex]));
    plant.add_bend_twist(BendTwist::new([from.rod, rod]));
    plant.create_rods(material)?;
    Ok(Bud { vertex, rod, position })
}

/// Green wood of 900 kg/m³ and 4 GPa, with this radius (m). It twists far more easily than it bends.
fn wood(radius: f32) -> RodMaterial {
    RodMaterial::round(radius, 900.0, 4e9, 0.5e9).with_damping(0.01)
}
