//! Draws a world: shaded faces, edges, pins and colliders.

use std::cell::RefCell;
use std::rc::Rc;

use glam::{Quat, Vec3};
use image::RgbImage;
use kiss3d::camera::OrbitCamera3d;
use kiss3d::color::Color;
use kiss3d::procedural;
use kiss3d::resource::GpuMesh3d;
use kiss3d::scene::SceneNode3d;
use kiss3d::window::Window;
use pliant::{Collider, ConstraintKind, Error, Shape, SoftBodySharedSettings};

use super::Playback;

const SKY: Color = Color::new(0.05, 0.06, 0.08, 1.0);
const COLLIDER: Color = Color::new(0.42, 0.45, 0.5, 1.0);
const FRONT: Color = Color::new(0.95, 0.42, 0.12, 1.0);
const BACK: Color = Color::new(0.15, 0.5, 0.85, 1.0);
const EDGE: Color = Color::new(0.12, 0.05, 0.02, 1.0);
const PIN: Color = Color::new(1.0, 0.95, 0.2, 1.0);

pub struct View {
    pub window: Window,
    pub camera: OrbitCamera3d,
    root: SceneNode3d,
    /// The front and back of each body that has faces. kiss3d lights only one side of a mesh.
    surfaces: Vec<Option<[SceneNode3d; 2]>>,
}

impl View {
    pub fn new(mut window: Window, playback: &Playback) -> Result<Self, Error> {
        let Playback { scene, world, .. } = playback;
        window.set_background_color(SKY);
        window.set_ambient(0.3);
        let mut root = SceneNode3d::empty();
        root.add_directional_light(Vec3::new(-0.35, -1.0, -0.55).normalize());
        for collider in world.colliders() {
            add_collider(&mut root, world.collider(collider)?);
        }
        let surfaces = scene.bodies.iter().map(|body| add_surface(&mut root, body.shared()));
        let surfaces = surfaces.collect();
        let camera = OrbitCamera3d::new(scene.eye.into(), scene.focus.into());
        Ok(Self { window, camera, root, surfaces })
    }

    /// Draws one frame, and returns whether the window is still open.
    pub fn draw(&mut self, playback: &Playback) -> Result<bool, Error> {
        let world = &playback.world;
        let vectors = |arrays: Vec<[f32; 3]>| arrays.into_iter().map(Vec3::from).collect();
        for (body, surface) in world.soft_bodies().zip(&mut self.surfaces) {
            let positions: Vec<Vec3> = vectors(world.positions(body)?);
            if let Some(sides) = surface {
                let normals: Vec<Vec3> = vectors(world.normals(body)?);
                for (side, sign) in sides.iter_mut().zip([1.0, -1.0]) {
                    side.modify_vertices(&mut |old| old.clone_from(&positions));
                    side.modify_normals(&mut |old| {
                        *old = normals.iter().map(|n| n * sign).collect()
                    });
                }
            } else {
                for edge in world.shared_settings(body)?.constraints(ConstraintKind::Edge).iter() {
                    let [a, b] = [0, 1].map(|end| positions[edge.vertices()[end] as usize]);
                    self.window.draw_line(a, b, FRONT, 5.0, false);
                }
            }
            for (vertex, &position) in (0..).zip(&positions) {
                if world.inv_mass(body, vertex)? == 0.0 {
                    self.window.draw_point(position, PIN, 12.0);
                }
            }
        }
        Ok(pollster::block_on(self.window.render_3d(&mut self.root, &mut self.camera)))
    }

    pub fn picture(&mut self, playback: &Playback) -> Result<RgbImage, Error> {
        self.draw(playback)?;
        Ok(self.window.snap_image())
    }
}

fn add_surface(
    root: &mut SceneNode3d,
    shared: &SoftBodySharedSettings,
) -> Option<[SceneNode3d; 2]> {
    if shared.faces().is_empty() {
        return None;
    }
    let positions: Vec<_> = shared.vertices().iter().map(|v| Vec3::from(v.position())).collect();
    let reversed = shared.faces().iter().map(|&[a, b, c]| [a, c, b]).collect();
    let [mut front, back] = [(shared.faces().to_vec(), FRONT), (reversed, BACK)].map(|side| {
        let mesh = GpuMesh3d::new(positions.clone(), side.0, None, None, true);
        root.add_mesh(Rc::new(RefCell::new(mesh)), Vec3::ONE).set_color(side.1).set_roughness(0.9)
    });
    front.set_lines_width(1.0, false).set_lines_color(Some(EDGE));
    Some([front, back])
}

fn add_collider(root: &mut SceneNode3d, collider: &Collider) {
    /// A plane is drawn as a slab of this size, in m.
    const SLAB: Vec3 = Vec3::new(40.0, 0.1, 40.0);
    /// How finely round shapes are cut. Coarse facets would show cloth hovering.
    const FACETS: u32 = 64;

    let mut position = Vec3::from(collider.position());
    let mut rotation = Quat::from_array(collider.rotation());
    let mesh = match *collider.shape() {
        Shape::Plane { normal, .. } => {
            rotation *= Quat::from_rotation_arc(Vec3::Y, normal.into());
            position -= rotation * Vec3::Y * SLAB.y / 2.0;
            procedural::cuboid(SLAB)
        }
        Shape::Sphere { radius, .. } => procedural::sphere(2.0 * radius, FACETS, FACETS, false),
        Shape::Cuboid { half_extents, .. } => procedural::cuboid(Vec3::from(half_extents) * 2.0),
        Shape::Capsule { half_height, radius, .. } => {
            procedural::capsule(2.0 * radius, 2.0 * half_height, FACETS, FACETS / 2)
        }
        ref shape => return eprintln!("The viewer cannot draw {shape:?}."),
    };
    let mesh = Rc::new(RefCell::new(GpuMesh3d::from_render_mesh(mesh, false)));
    let mut node = root.add_mesh(mesh, Vec3::ONE);
    node.set_position(position).set_rotation(rotation).set_color(COLLIDER).set_roughness(0.9);
}
