//! A crane that winches two tonnes on 20 kg of chain: a chain does not stretch, whatever its load.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use pliant::{Attachment, Backend, Collider, Density, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, World};

use crate::{Scene, Stepper, TIME_STEP};

const LINKS: u32 = 24;
/// Where the boom turns.
const PIVOT: Vec3 = Vec3::new(0.0, 1.0, 0.0);
/// Where the chain leaves the boom.
const TIP: Vec3 = Vec3::new(6.0, 8.0, 0.0);
/// The chain's length at the start, and with the load at the top, in m.
const LONGEST: f32 = 6.2;
const SHORTEST: f32 = 2.5;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    let hook = TIP - Vec3::Y * LONGEST;
    let mut chain = SoftBodySharedSettings::builder();
    let vertices: Vec<_> = chain.append_line(TIP, hook, LINKS, 0.0)?.collect();
    // Without this line they are plain edges, which the load pulls out like elastic.
    chain.add_chain(&vertices, 0.0);
    chain.set_density(Density::PerLength(3.0))?;
    chain.vertices_mut()[0].set_inv_mass(0.0);

    let boom = Collider::new(boom()).with_position(PIVOT);
    let load = Collider::new(load()).with_position(hook).with_mass(2_000.0);
    let base = Collider::new(Shape::cylinder(0.5, 1.0)).with_position(PIVOT / 2.0);
    Ok(Scene {
        bodies: vec![SoftBodyCreationSettings::new(&chain.optimize()?)],
        colliders: vec![boom, load, base, Collider::new(Shape::plane(Vec3::Y))],
        eye: [11.5, 4.5, 9.0],
        focus: [1.8, 3.9, -1.6],
    })
}

/// Hangs the load from the boom, and returns what works the motors and steps.
pub fn drive<B: Backend>(world: &mut World<B>) -> Result<Stepper<B>, Error> {
    let chain = world.soft_bodies().next().expect("the scene has a chain");
    let [boom, load] = [0, 1].map(|i| world.colliders().nth(i).expect("the scene has both"));
    for (collider, vertex) in [(boom, 0), (load, LINKS)] {
        let attachment = Attachment::new(chain, collider).with_points([vertex]);
        world.add_attachment(attachment.with_filtering_offset(0.5))?;
    }
    let mut time = 0.0;
    Ok(Box::new(move |world| {
        // Both motors repeat after 24 s.
        time = (time + TIME_STEP) % 24.0;
        // From 0 to 1 and back, starting at rest.
        let stroke = |period: f32| (1.0 - (TAU * time / period).cos()) / 2.0;
        world.set_chain_length(chain, 0, LONGEST + (SHORTEST - LONGEST) * stroke(8.0))?;
        world.move_collider(boom, PIVOT, Quat::from_rotation_y(1.4 * stroke(12.0)))?;
        world.step(TIME_STEP)
    }))
}

/// A tapered lattice with its stay, the cab and the counterweight, about the pivot.
fn boom() -> Shape {
    const BAYS: usize = 9;

    let (foot, tip) = (Vec3::new(0.7, 0.4, 0.0), TIP - PIVOT);
    let up = Vec3::Z.cross(tip - foot).normalize();
    let corners = [up + Vec3::Z, up - Vec3::Z, -up - Vec3::Z, -up + Vec3::Z];
    let node = |bay: usize, corner: usize| {
        let along = bay as f32 / BAYS as f32;
        foot.lerp(tip, along) + corners[corner % 4] * (0.35 - 0.27 * along)
    };
    let mast = Vec3::new(-1.2, 3.6, 0.0);
    let mut parts = vec![
        Collider::new(Shape::cuboid([1.3, 0.6, 0.8])).with_position([-0.4, 0.6, 0.0]),
        Collider::new(Shape::cuboid([0.4, 0.45, 1.0])).with_position([-2.1, 0.55, 0.0]),
        Collider::new(Shape::sphere(0.2)).with_position(tip),
        bar(Vec3::Y, mast, 0.07),
        bar(Vec3::new(-2.1, 1.0, 0.0), mast, 0.03),
        bar(mast, tip, 0.03),
    ];
    for corner in 0..4 {
        parts.push(bar(node(0, corner), node(BAYS, corner), 0.05));
        let brace =
            |bay| bar(node(bay, corner + bay % 2), node(bay + 1, corner + 1 - bay % 2), 0.025);
        parts.extend((0..BAYS).map(brace));
    }
    Shape::compound(parts)
}

/// A block in four slings, about the hook.
fn load() -> Shape {
    let block = Collider::new(Shape::cuboid([0.7, 0.3, 0.5])).with_position([0.0, -1.1, 0.0]);
    let corners = [[0.6, 0.4], [0.6, -0.4], [-0.6, 0.4], [-0.6, -0.4]];
    let slings = corners.map(|[x, z]| bar(Vec3::ZERO, Vec3::new(x, -0.8, z), 0.025));
    Shape::compound(slings.into_iter().chain([block]))
}

fn bar(from: Vec3, to: Vec3, half_width: f32) -> Collider {
    Collider::new(Shape::cuboid([half_width, from.distance(to) / 2.0, half_width]))
        .with_rotation(Quat::from_rotation_arc(Vec3::Y, (to - from).normalize()))
        .with_position(from.midpoint(to))
}
