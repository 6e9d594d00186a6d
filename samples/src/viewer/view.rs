//! Draws a world: shaded faces, edges, ropes, rods, colliders, a character and debug views.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use glam::{Quat, Vec3};
use image::RgbImage;
use kiss3d::camera::{Camera3d, OrbitCamera3d};
use kiss3d::color::Color;
use kiss3d::procedural;
use kiss3d::resource::GpuMesh3d;
use kiss3d::scene::SceneNode3d;
use kiss3d::window::Window;
use pliant::{
    Collider, DebugView, EmbeddedMesh, Error, Shape, SoftBodyCreationSettings,
    SoftBodySharedSettings,
};

use super::{Playback, facets};
use crate::TIME_STEP;
use crate::obj::strands;

const SKY: Color = Color::new(0.015, 0.02, 0.03, 1.0);
const COLLIDER: Color = Color::new(0.28, 0.32, 0.38, 1.0);
const DYNAMIC: Color = Color::new(0.15, 0.45, 0.8, 1.0);
const FRONT: Color = Color::new(0.95, 0.42, 0.12, 1.0);
const BACK: Color = Color::new(0.8, 0.3, 0.08, 1.0);
const EDGE: Color = Color::new(0.3, 0.1, 0.02, 1.0);
/// For rods and chains that must stand out from faces.
const STRAND: Color = Color::new(0.45, 0.75, 0.2, 1.0);
const CHARACTER: Color = Color::new(0.4, 0.55, 0.7, 1.0);

/// Faces are drawn this share of the way to the eye, so that they do not flicker where they lie on a
/// collider. Lines go twice as far, and debug views three times.
const LIFT: f32 = 0.0015;

pub struct View {
    pub window: Window,
    pub camera: OrbitCamera3d,
    root: SceneNode3d,
    bodies: Vec<Figure>,
    colliders: Vec<SceneNode3d>,
    character: Option<SceneNode3d>,
    /// A solid's collision and simulation meshes, while they are drawn.
    tetrahedra: Option<[SceneNode3d; 2]>,
}

/// How one body is drawn.
struct Figure {
    /// The front and the back of its faces, if it has any. kiss3d lights only one side of a mesh.
    sides: Vec<SceneNode3d>,
    /// The sides of its faces. kiss3d's own wireframe does not follow a mesh.
    lines: BTreeSet<[u32; 2]>,
    /// Its ropes, chains and rods.
    strands: Vec<[u32; 2]>,
}

impl View {
    pub fn new(mut window: Window, playback: &Playback) -> Result<Self, Error> {
        window.set_background_color(SKY);
        window.set_ambient(0.3);
        let (camera, root) = (OrbitCamera3d::default(), SceneNode3d::empty());
        let mut view = Self {
            window,
            camera,
            root,
            bodies: Vec::new(),
            colliders: Vec::new(),
            character: None,
            tetrahedra: None,
        };
        view.show(playback).map(|()| view)
    }

    /// Replaces all that it draws, and places the camera.
    pub fn show(&mut self, playback: &Playback) -> Result<(), Error> {
        /// More lines than that would hide the shading.
        const MOST_OUTLINED: usize = 30_000;

        let Playback { scene, world, .. } = playback;
        let faces = scene.bodies.iter().map(|body| body.shared_settings().faces().len()).sum();
        let faces = playback.render_mesh().map_or(faces, |mesh| mesh.triangles().len());
        let mut root = SceneNode3d::empty();
        root.add_directional_light(Vec3::new(-0.35, -1.0, -0.55).normalize());
        let colliders = world.colliders().map(|id| add_collider(&mut root, world.collider(id)?));
        self.colliders = colliders.collect::<Result<_, _>>()?;
        let figure = |body: &SoftBodyCreationSettings| {
            Figure::new(
                &mut root,
                body.shared_settings(),
                playback.render_mesh(),
                faces <= MOST_OUTLINED,
            )
        };
        self.bodies = scene.bodies.iter().map(figure).collect();
        self.camera = OrbitCamera3d::new(scene.eye.into(), scene.focus.into());
        self.character = playback.character.as_ref().map(|figure| {
            facets::add(&mut root, &figure.triangles(&figure.pose(0.0))).set_color(CHARACTER)
        });
        (self.root, self.tetrahedra) = (root, None);
        Ok(())
    }

    /// Draws one frame, and returns whether the window is still open.
    pub fn draw(&mut self, playback: &Playback) -> Result<bool, Error> {
        let world = &playback.world;
        let vectors = |arrays: Vec<[f32; 3]>| arrays.into_iter().map(Vec3::from).collect();
        for (id, node) in world.colliders().zip(&mut self.colliders) {
            let collider = world.collider(id)?;
            node.set_position(collider.position().into())
                .set_rotation(Quat::from_array(collider.rotation()));
            node.set_color(if collider.mass().is_some() { DYNAMIC } else { COLLIDER });
        }
        if let Some((character, node)) = playback.character.as_ref().zip(self.character.as_mut()) {
            let pose = character.pose(playback.frame as f32 * TIME_STEP);
            facets::update(node, &character.triangles(&pose));
        }
        self.follow_solid(playback)?;
        world.request_vertices(world.soft_bodies())?;
        self.draw_debug_views(playback)?;
        // Faces would hide what is inside a body.
        let is_wireframe = [DebugView::Constraints, DebugView::ColourGroups, DebugView::Strain]
            .iter()
            .any(|view| playback.views.contains(view));
        let eye = self.camera.eye();
        for (body, figure) in world.soft_bodies().zip(&mut self.bodies) {
            figure.sides.iter_mut().for_each(|side| _ = side.set_visible(!is_wireframe));
            if is_wireframe {
                continue;
            }
            let [mut positions, normals]: [Vec<Vec3>; 2] = match playback.render_mesh() {
                Some(mesh) => [world.mesh_positions(body, mesh)?, world.mesh_normals(body, mesh)?],
                None => [world.positions(body)?, world.normals(body)?],
            }
            .map(vectors);
            positions.iter_mut().for_each(|position| *position = position.lerp(eye, LIFT));
            for (side, sign) in figure.sides.iter_mut().zip([1.0, -1.0]) {
                side.modify_vertices(&mut |old| old.clone_from(&positions));
                side.modify_normals(&mut |old| *old = normals.iter().map(|n| n * sign).collect());
            }
            positions.iter_mut().for_each(|position| *position = position.lerp(eye, LIFT));
            let mut draw = |ends: &[u32; 2], colour, width| {
                let [a, b] = ends.map(|vertex| positions[vertex as usize]);
                self.window.draw_line(a, b, colour, width, false);
            };
            figure.lines.iter().for_each(|ends| draw(ends, EDGE, 1.0));
            let (colour, width) =
                if figure.sides.is_empty() { (FRONT, 5.0) } else { (STRAND, 3.0) };
            figure.strands.iter().for_each(|ends| draw(ends, colour, width));
        }
        Ok(pollster::block_on(self.window.render_3d(&mut self.root, &mut self.camera)))
    }

    fn draw_debug_views(&mut self, Playback { world, views, .. }: &Playback) -> Result<(), Error> {
        let eye = self.camera.eye();
        let lifted = |point: [f32; 3]| Vec3::from(point).lerp(eye, 3.0 * LIFT);
        let colour = |[red, green, blue]: [f32; 3]| Color::new(red, green, blue, 1.0);
        for (body, &view) in
            world.soft_bodies().flat_map(|body| views.iter().map(move |view| (body, view)))
        {
            let geometry = world.debug_geometry(body, view)?;
            for line in geometry.lines() {
                let [a, b] = line.ends().map(lifted);
                self.window.draw_line(a, b, colour(line.colour()), 1.5, false);
            }
            let size = if view == DebugView::Contacts { 5.0 } else { 10.0 };
            for point in geometry.points() {
                self.window.draw_point(lifted(point.position()), colour(point.colour()), size);
            }
        }
        Ok(())
    }

    /// Adds, moves or removes the tetrahedra. The camera takes in what comes or goes.
    fn follow_solid(&mut self, playback: &Playback) -> Result<(), Error> {
        let Playback { scene, world, solid, .. } = playback;
        let Some((solid, body)) = solid.as_ref().zip(world.soft_bodies().next()) else {
            return Ok(());
        };
        if solid.is_side_by_side != self.tetrahedra.is_some() {
            match self.tetrahedra.take() {
                Some(mut nodes) => nodes.iter_mut().for_each(SceneNode3d::remove),
                None => {
                    self.tetrahedra =
                        Some(solid.add_tetrahedra(&mut self.root, scene, world, body)?)
                }
            }
            let [eye, focus] = solid.camera(scene);
            self.camera.look_at(eye, focus);
        }
        if let Some(nodes) = &mut self.tetrahedra {
            for (node, triangles) in nodes.iter_mut().zip(solid.facets(world, body)?) {
                facets::update(node, &triangles);
            }
        }
        Ok(())
    }

    pub fn picture(&mut self, playback: &Playback) -> Result<RgbImage, Error> {
        self.draw(playback)?;
        Ok(self.window.snap_image())
    }
}

impl Figure {
    fn new(
        root: &mut SceneNode3d,
        shared: &SoftBodySharedSettings,
        render: Option<&EmbeddedMesh>,
        is_outlined: bool,
    ) -> Self {
        let (faces, count) = match render {
            Some(mesh) => (mesh.triangles(), mesh.points().len()),
            None => (shared.faces(), shared.vertices().len()),
        };
        let strands = strands(shared);
        if faces.is_empty() {
            return Self { sides: Vec::new(), lines: BTreeSet::new(), strands };
        }
        let reversed = faces.iter().map(|&[a, b, c]| [a, c, b]).collect();
        let sides = [(faces.to_vec(), FRONT), (reversed, BACK)].map(|(faces, colour)| {
            // Each frame sets the positions and the normals.
            let positions = vec![Vec3::ZERO; count];
            let mesh = Rc::new(RefCell::new(GpuMesh3d::new(positions, faces, None, None, true)));
            root.add_mesh(mesh, Vec3::ONE).set_color(colour).set_roughness(0.9)
        });
        let outlined = if is_outlined { faces } else { &[] };
        let lines = outlined.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let lines = lines.map(|[a, b]| [a.min(b), a.max(b)]).collect();
        Self { sides: sides.into(), lines, strands }
    }
}

fn add_collider(root: &mut SceneNode3d, collider: &Collider) -> Result<SceneNode3d, Error> {
    /// How finely a ball is cut. Coarse facets would show cloth hovering.
    const FACETS: u32 = 64;

    let mesh = if let Shape::Sphere { radius, .. } = *collider.shape() {
        GpuMesh3d::from_render_mesh(procedural::sphere(2.0 * radius, FACETS, FACETS, false), false)
    } else {
        facets::mesh(collider.triangles()?.concat().into_iter().map(Vec3::from).collect(), false)
    };
    Ok(root.add_mesh(Rc::new(RefCell::new(mesh)), Vec3::ONE).set_roughness(0.9))
}
