//! Jolt, given the very vertices and constraint lists that Pliant has.

use std::ffi::{c_int, c_void};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
// Nothing of it is called, but it links Jolt.
use oxijolt_sys as _;
use pliant::{Collider, ConstraintKind, Shape, SoftBodyCreationSettings, SoftBodySharedSettings};
use pliant::{SoftBodyBuilder, Vertex};
use pliant_benches::{Engine, Simulation, is_skinned};
use pliant_samples::scenes::runners;
use pliant_samples::{Scene, TIME_STEP};

#[derive(Default)]
#[repr(C)]
struct Placement {
    position: [f32; 3],
    rotation: [f32; 4],
    friction: f32,
    restitution: f32,
    linear_velocity: [f32; 3],
    angular_velocity: [f32; 3],
    mass: f32,
}

#[repr(C)]
struct Parameters {
    substeps: u32,
    linear_damping: f32,
    speed_limit: f32,
    pressure: f32,
    gravity_factor: f32,
    vertex_radius: f32,
}

type World = *mut c_void;
type AddConstraint = unsafe extern "C" fn(World, *const u32, f32, f32);

unsafe extern "C" {
    safe fn shim_create(threads: c_int) -> World;
    fn shim_destroy(world: World);
    fn shim_add_sphere(world: World, at: &Placement, radius: f32) -> bool;
    fn shim_add_box(world: World, at: &Placement, half_extents: &[f32; 3]) -> bool;
    fn shim_add_capsule(world: World, at: &Placement, half_height: f32, radius: f32) -> bool;
    fn shim_add_hull(world: World, at: &Placement, points: *const [f32; 3], count: usize) -> bool;
    fn shim_add_mesh(world: World, at: &Placement, all: *const [[f32; 3]; 3], count: usize)
    -> bool;
    fn shim_begin_shape(world: World);
    fn shim_add_vertex(world: World, position: &[f32; 3], velocity: &[f32; 3], inv_mass: f32);
    fn shim_add_face(world: World, vertices: &[u32; 3]);
    fn shim_add_edge(world: World, vertices: *const u32, rest: f32, compliance: f32);
    fn shim_add_dihedral(world: World, vertices: *const u32, rest: f32, compliance: f32);
    fn shim_add_volume(world: World, vertices: *const u32, rest: f32, compliance: f32);
    fn shim_add_tether(world: World, vertices: *const u32, rest: f32, compliance: f32);
    fn shim_add_rod(world: World, vertices: &[u32; 2], compliance: f32);
    fn shim_add_bend_twist(world: World, rods: &[u32; 2], compliance: f32);
    fn shim_add_joint(world: World, inverse_bind: &[[f32; 4]; 4]);
    fn shim_add_skinned(
        world: World,
        vertex: u32,
        joints: &[u32; 4],
        weights: &[f32; 4],
        limits: &[f32; 3],
    );
    fn shim_end_shape(world: World);
    fn shim_build_cloth(world: World, compliance: f32, bend_compliance: f32);
    pub safe fn shim_heap_bytes() -> usize;
    fn shim_add_body(world: World, at: &Placement, parameters: &Parameters) -> bool;
    fn shim_end_scene(world: World);
    fn shim_pose(world: World, body: usize, joints: *const [[f32; 4]; 4], count: usize);
    fn shim_step(world: World, dt: f32) -> bool;
    fn shim_read_positions(world: World, body: usize, output: *mut [f32; 3]);
}

pub struct Jolt {
    pub threads: u8,
}

impl Engine for Jolt {
    fn name(&self) -> &'static str {
        "jolt"
    }

    fn threads(&self) -> usize {
        self.threads.into()
    }

    /// It has no finite elements.
    fn can_run(&self, scene: &Scene) -> bool {
        scene.bodies.iter().all(|body| {
            body.shared_settings().tetrahedra().is_empty()
                && body.parameters().self_collision().is_none()
        })
    }

    fn start(&self, scene: &Scene) -> Result<Box<dyn Simulation>> {
        let mut run = Run::new(self.threads)?;
        for collider in &scene.colliders {
            run.add_collider(collider)?;
        }
        // Bodies that share their settings in Pliant share them in Jolt.
        let is_shared = |a: &SoftBodyCreationSettings, b: &SoftBodyCreationSettings| {
            std::ptr::eq(a.shared_settings().vertices(), b.shared_settings().vertices())
        };
        for instances in scene.bodies.chunk_by(is_shared) {
            run.add_shape(instances[0].shared_settings())?;
            instances.iter().try_for_each(|body| run.add_instance(body))?;
        }
        // SAFETY: the world is alive.
        unsafe { shim_end_scene(run.world) };
        run.pose();
        Ok(Box::new(run))
    }
}

/// `world` is alive until this is dropped.
struct Run {
    world: World,
    vertex_counts: Vec<usize>,
    /// Each skinned body, and where it began.
    capes: Vec<(usize, [f32; 3])>,
    steps: u32,
}

/// How long Jolt takes to make and optimize the constraints of a cloth with dihedral bends.
pub fn time_to_build(cloth: &SoftBodyBuilder, [compliance, bend]: [f32; 2]) -> Result<Duration> {
    cloth.validate()?;
    let mut run = Run::new(1)?;
    run.begin_shape(cloth.vertices(), cloth.faces());
    let start = Instant::now();
    // SAFETY: the world is alive, a shape has been begun, and its faces are valid.
    unsafe { shim_build_cloth(run.world, compliance, bend) };
    Ok(start.elapsed())
}

impl Run {
    fn new(threads: u8) -> Result<Self> {
        let world = shim_create(threads.into());
        ensure!(!world.is_null(), "the shim was compiled with other defines than Jolt");
        Ok(Self { world, vertex_counts: Vec::new(), capes: Vec::new(), steps: 0 })
    }

    fn pose(&mut self) {
        for &(cape, start) in &self.capes {
            let joints = runners::joints(start, self.steps as f32 * TIME_STEP);
            // SAFETY: the world is alive, and the body exists and has those joints.
            unsafe { shim_pose(self.world, cape, joints.as_ptr(), joints.len()) };
        }
    }

    fn begin_shape(&mut self, vertices: &[Vertex], faces: &[[u32; 3]]) {
        // SAFETY: the world is alive, and a shape is begun first.
        unsafe {
            shim_begin_shape(self.world);
            for vertex in vertices {
                shim_add_vertex(
                    self.world,
                    &vertex.position(),
                    &vertex.velocity(),
                    vertex.inv_mass(),
                );
            }
            faces.iter().for_each(|face| shim_add_face(self.world, face));
        }
    }

    fn add_collider(&mut self, collider: &Collider) -> Result<()> {
        let at = Placement {
            position: collider.position(),
            rotation: collider.rotation(),
            friction: collider.material().friction(),
            restitution: collider.material().restitution(),
            linear_velocity: collider.linear_velocity(),
            angular_velocity: collider.angular_velocity(),
            mass: collider.mass().unwrap_or(0.0),
        };
        // SAFETY: the world is alive, and each pointer comes with the length of its slice.
        let was_added = unsafe {
            match *collider.shape() {
                Shape::Sphere { radius, .. } => shim_add_sphere(self.world, &at, radius),
                Shape::Cuboid { half_extents, .. } => shim_add_box(self.world, &at, &half_extents),
                Shape::Capsule { half_height, radius, .. } => {
                    shim_add_capsule(self.world, &at, half_height, radius)
                }
                Shape::ConvexHull(ref hull) => {
                    shim_add_hull(self.world, &at, hull.points().as_ptr(), hull.points().len())
                }
                Shape::TriangleMesh(_) => {
                    let triangles = collider.triangles()?;
                    shim_add_mesh(self.world, &at, triangles.as_ptr(), triangles.len())
                }
                ref shape => bail!("the shim cannot make {shape:?}"),
            }
        };
        ensure!(was_added, "Jolt refused a collider");
        Ok(())
    }

    fn add_shape(&mut self, shared: &SoftBodySharedSettings) -> Result<()> {
        self.begin_shape(shared.vertices(), shared.faces());
        // SAFETY: the world is alive, a shape has been begun, each constraint has as many vertices
        // as its kind reads, and `optimize` has checked every index.
        unsafe {
            for &kind in ConstraintKind::ALL {
                for constraint in shared.constraints(kind).iter() {
                    let add: AddConstraint = match kind {
                        ConstraintKind::Edge => shim_add_edge,
                        ConstraintKind::Dihedral => shim_add_dihedral,
                        ConstraintKind::Volume => shim_add_volume,
                        ConstraintKind::Tether => shim_add_tether,
                        _ => bail!("the shim cannot make {kind:?} constraints"),
                    };
                    let indices = constraint.vertices();
                    let vertices = indices.as_ptr();
                    add(self.world, vertices, constraint.rest_value(), constraint.compliance());
                }
            }
            for rod in shared.rods() {
                shim_add_rod(self.world, &rod.vertices(), rod.compliance());
            }
            for joint in shared.bend_twists() {
                shim_add_bend_twist(self.world, &joint.rods(), joint.compliance());
            }
            shared.inverse_binds().iter().for_each(|matrix| shim_add_joint(self.world, matrix));
            for skinned in shared.skinned_vertices() {
                let [distance, radius] = skinned.backstop().unwrap_or([f32::MAX, 40.0]);
                let limits = [skinned.max_distance().unwrap_or(f32::MAX), distance, radius];
                shim_add_skinned(
                    self.world,
                    skinned.vertex(),
                    &skinned.joints(),
                    &skinned.weights(),
                    &limits,
                );
            }
            shim_end_shape(self.world);
        }
        Ok(())
    }

    /// Adds a body of the shape that was added last.
    fn add_instance(&mut self, body: &SoftBodyCreationSettings) -> Result<()> {
        let ours = body.parameters();
        let at = Placement {
            position: body.position(),
            rotation: body.rotation(),
            friction: ours.friction(),
            restitution: ours.restitution(),
            ..Placement::default()
        };
        let parameters = Parameters {
            substeps: ours.substeps().context("Jolt has no automatic substeps")?,
            linear_damping: ours.linear_damping(),
            speed_limit: ours.speed_limit(),
            pressure: ours.pressure(),
            gravity_factor: ours.gravity_factor(),
            vertex_radius: ours.vertex_radius(),
        };
        // SAFETY: the world is alive, and `start` has added a shape.
        let was_added = unsafe { shim_add_body(self.world, &at, &parameters) };
        ensure!(was_added, "Jolt has no room for another body");
        self.capes.extend(is_skinned(body).then(|| (self.vertex_counts.len(), body.position())));
        self.vertex_counts.push(body.shared_settings().vertices().len());
        Ok(())
    }
}

impl Simulation for Run {
    fn step(&mut self) -> Result<()> {
        self.steps += 1;
        self.pose();
        // SAFETY: the world is alive.
        ensure!(unsafe { shim_step(self.world, TIME_STEP) }, "Jolt's step failed");
        Ok(())
    }

    fn positions(&self, body: usize) -> Vec<[f32; 3]> {
        let mut positions = vec![[0.0; 3]; self.vertex_counts[body]];
        // SAFETY: the world is alive, the body exists, and there is room for each of its vertices.
        unsafe { shim_read_positions(self.world, body, positions.as_mut_ptr()) };
        positions
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        // SAFETY: the world is alive, and is not used again.
        unsafe { shim_destroy(self.world) };
    }
}
