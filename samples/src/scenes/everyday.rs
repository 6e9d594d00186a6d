//! Benchmarks with default contacts: 2 m of light cloth, on the colliders that games use.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use pliant::{BendType, Collider, Density, Error, Shape, SoftBodyCreationSettings, TriangleMesh};
use pliant::{SoftBodySharedSettings, Vertex, VertexAttributes};

use super::jolt::SUBSTEPS;
use crate::Scene;

const FRICTION: f32 = 0.5;

/// On a box.
pub fn table() -> Result<Scene, Error> {
    dropped(0.75, [placed(Shape::cuboid([0.7, 0.375, 0.45]), [0.0, 0.375, 0.0])])
}

/// On a boulder with 40 corners.
pub fn hull() -> Result<Scene, Error> {
    // The golden angle spreads the points evenly.
    let points =
        (0..40).map(|i| direction(((i as f32 - 19.5) / 20.0).acos(), i as f32 * 2.399_963));
    let boulder = Shape::convex_hull(points.map(|point| point * Vec3::new(0.7, 0.4, 0.5)));
    dropped(0.8, [placed(boulder, [0.0, 0.4, 0.0])])
}

/// On a lumpy closed mesh, of about 5,000 triangles times the square of `detail`.
pub fn statue(detail: u32) -> Result<Scene, Error> {
    let (rings, sectors) = (36 * detail, 72 * detail);
    let vertices = (0..(rings + 1) * sectors).map(|i| {
        let (ring, sector) = ((i / sectors) as f32, (i % sectors) as f32);
        let unit = direction(ring / rings as f32 * PI, sector / sectors as f32 * TAU);
        let unit = if i / sectors == rings { Vec3::NEG_Y } else { unit };
        let lumps = (7.0 * unit.x + 1.0).sin() * (6.0 * unit.z).cos() + (9.0 * unit.y).sin() / 2.0;
        unit * Vec3::new(0.65, 0.36, 0.45) * (1.0 + 0.08 * lumps)
    });
    let triangles = (0..rings * sectors).flat_map(|i| {
        let next = i - i % sectors + (i + 1) % sectors;
        [[i, next, i + sectors], [next, next + sectors, i + sectors]]
    });
    dropped(0.8, [placed(Shape::triangle_mesh(vertices, triangles), [0.0, 0.38, 0.0])])
}

/// On 4 m of hills, of about 6,000 triangles times the square of `detail`.
pub fn terrain(detail: u32) -> Result<Scene, Error> {
    let (side, spacing) = (55 * detail + 1, 4.0 / (55 * detail) as f32);
    let heights = (0..side * side).map(|i| {
        let [x, z] = [i % side, i / side].map(|cell| cell as f32 * spacing);
        0.1 * (3.1 * x).sin() * (2.3 * z).cos() + 0.03 * (7.0 * x + 5.0 * z).sin()
    });
    let hills = TriangleMesh::height_field(side, heights, [spacing; 2]);
    dropped(0.33, [placed(hills.into(), [0.0, 0.2, 0.0])])
}

/// On 80 boxes of 14 cm, which lie at all angles.
pub fn rubble() -> Result<Scene, Error> {
    let boxes = (0..80).map(|i| {
        let (row, angle) = ((i / 10) as f32, i as f32 * 2.399_963);
        let place = [((i % 10) as f32 - 4.5) * 0.21, 0.07, (row - 3.5) * 0.26];
        let rotation = Quat::from_rotation_y(angle) * Quat::from_rotation_x(0.4 * angle.sin());
        placed(Shape::cuboid([0.07; 3]), place).with_rotation(rotation)
    });
    dropped(0.16, boxes)
}

/// A hanging cloth, which six turning capsules strike again and again.
pub fn limbs() -> Result<Scene, Error> {
    let hung = |vertex: &mut Vertex| {
        let [x, _, z] = vertex.position();
        vertex.set_position([x, -z, 0.0]);
        z < -0.99
    };
    let limbs = (0..6).map(|i| {
        let place = [((i % 3) as f32 - 1.0) * 0.55, 0.6 + (i / 3) as f32 * 0.6, 0.2];
        let spin = [2.0 + 0.4 * i as f32, 0.0, 0.5];
        placed(Shape::capsule(0.25, 0.06), place).with_angular_velocity(spin)
    });
    Ok(scene(cloth(41, hung)?.with_position([0.0, 1.2, 0.0]), limbs))
}

/// A hundred balls of 20 g, dropped on a cloth in a frame.
pub fn balls() -> Result<Scene, Error> {
    let framed = |vertex: &mut Vertex| Vec3::from(vertex.position()).abs().max_element() > 0.99;
    let balls = (0..100).map(|i| {
        let [x, z] = [i % 10, i / 10].map(|cell| (cell as f32 - 4.5) * 0.17);
        placed(Shape::sphere(0.07), [x, 1.17, z]).with_mass(0.02)
    });
    Ok(scene(cloth(64, framed)?.with_position([0.0, 1.0, 0.0]), balls))
}

fn direction(from_top: f32, round: f32) -> Vec3 {
    Vec3::new(from_top.sin() * round.cos(), from_top.cos(), from_top.sin() * round.sin())
}

fn placed(shape: Shape, position: [f32; 3]) -> Collider {
    Collider::new(shape).with_position(position).with_friction(FRICTION)
}

/// `place` may move a vertex, and says whether to pin it.
fn cloth(
    side: u32,
    place: impl Fn(&mut Vertex) -> bool,
) -> Result<SoftBodyCreationSettings, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(side, side, 2.0 / (side - 1) as f32)?;
    cloth.set_density(Density::PerArea(0.2))?;
    for vertex in cloth.vertices_mut() {
        if place(vertex) {
            vertex.set_inv_mass(0.0);
        }
    }
    let attributes = VertexAttributes::default().with_shear_compliance(0.05);
    cloth.create_constraints(&[attributes], BendType::None)?;
    let body = SoftBodyCreationSettings::new(&cloth.optimize()?);
    Ok(body.with_substeps(SUBSTEPS).with_friction(FRICTION).with_allow_sleeping(false))
}

/// The cloth starts 0.1 m over `top`.
fn dropped(top: f32, colliders: impl IntoIterator<Item = Collider>) -> Result<Scene, Error> {
    Ok(scene(cloth(41, |_| false)?.with_position([0.013, top + 0.1, 0.007]), colliders))
}

fn scene(cloth: SoftBodyCreationSettings, colliders: impl IntoIterator<Item = Collider>) -> Scene {
    let floor = placed(Shape::cuboid([10.0, 0.5, 10.0]), [0.0, -0.5, 0.0]);
    let colliders = [floor].into_iter().chain(colliders).collect();
    Scene { bodies: vec![cloth], colliders, eye: [1.8, 1.9, 2.4], focus: [0.0, 0.4, 0.0] }
}
