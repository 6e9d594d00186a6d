//! Rapier, on the nearest scene that it can express, with no extra substeps or iterations.
//!
//! It has no gas and no tethers, so a balloon keeps its volume and tethers are left out. Its
//! springs are set by frequency, so each compliance becomes that of its edge's two masses.
//! Finite elements become corotational cells in its constraint solver, the cheapest elastic ones.

use anyhow::{Context, Result, bail};
use pliant::{Collider, ConstraintKind, Shape, SoftBodyCreationSettings};
use pliant_benches::{Engine, Simulation};
use pliant_samples::{Scene, TIME_STEP};
use rapier3d::prelude::{
    ColliderBuilder, PhysicsWorld, Pose, RigidBodyBuilder, Rotation, SoftBodyBuilder,
    SoftBodyCellModel, SoftBodyHandle, SpringCoefficients, Vector,
};

pub struct Rapier;

impl Engine for Rapier {
    fn name(&self) -> &'static str {
        "rapier"
    }

    /// It is built without its `parallel` feature.
    fn threads(&self) -> usize {
        1
    }

    fn fewest_steps(&self) -> usize {
        60
    }

    fn can_run(&self, scene: &Scene) -> bool {
        // Its dynamic colliders would also meet each other.
        scene.bodies.iter().all(|body| body.shared_settings().rods().is_empty())
            && !scene.bodies.iter().any(pliant_benches::is_skinned)
            && scene.colliders.iter().all(|collider| collider.mass().is_none())
    }

    fn start(&self, scene: &Scene) -> Result<Box<dyn Simulation>> {
        let mut world = PhysicsWorld::new();
        world.integration_parameters.dt = TIME_STEP;
        world.integration_parameters.soft_bodies.max_extra_substeps = 0;
        for ours in &scene.colliders {
            let [linear, angular] =
                [ours.linear_velocity(), ours.angular_velocity()].map(Vector::from);
            let moves = [linear, angular] != [Vector::ZERO; 2];
            let body = if moves {
                RigidBodyBuilder::kinematic_velocity_based()
            } else {
                RigidBodyBuilder::fixed()
            };
            let pose = Pose::from_parts(ours.position().into(), rotation(ours.rotation()));
            world.insert(body.pose(pose).linvel(linear).angvel(angular), collider(ours)?);
        }
        let mut bodies = Vec::new();
        for ours in &scene.bodies {
            let body = world.insert_soft_body(soft_body(ours));
            for (index, vertex) in ours.shared_settings().vertices().iter().enumerate() {
                let velocity = rotation(ours.rotation()) * Vector::from(vertex.velocity());
                world.soft_bodies[body].set_particle_velocity(index, velocity);
            }
            bodies.push(body);
        }
        Ok(Box::new(Run { world, bodies }))
    }
}

fn rotation(quaternion: [f32; 4]) -> Rotation {
    Rotation::from_array(quaternion).normalize()
}

fn collider(ours: &Collider) -> Result<ColliderBuilder> {
    let shape = match *ours.shape() {
        Shape::Sphere { radius, .. } => ColliderBuilder::ball(radius),
        Shape::Cuboid { half_extents: [x, y, z], .. } => ColliderBuilder::cuboid(x, y, z),
        Shape::Capsule { half_height, radius, .. } => {
            ColliderBuilder::capsule_y(half_height, radius)
        }
        Shape::ConvexHull(ref hull) => {
            let points = Vec::from_iter(hull.points().iter().map(|&point| Vector::from(point)));
            ColliderBuilder::convex_hull(&points).context("Rapier refused a hull")?
        }
        Shape::TriangleMesh(ref mesh) => {
            let vertices = mesh.vertices().iter().map(|&point| Vector::from(point)).collect();
            ColliderBuilder::trimesh(vertices, mesh.triangles().to_vec())?
        }
        ref shape => bail!("no Rapier shape is set up for {shape:?}"),
    };
    Ok(shape.friction(ours.material().friction()).restitution(ours.material().restitution()))
}

fn soft_body(ours: &SoftBodyCreationSettings) -> SoftBodyBuilder {
    fn corners<const N: usize>(
        ours: &SoftBodyCreationSettings,
        kind: ConstraintKind,
    ) -> Vec<[u32; N]> {
        let constraints = ours.shared_settings().constraints(kind).iter();
        constraints.map(|constraint| std::array::from_fn(|i| constraint.vertices()[i])).collect()
    }
    let (shared, parameters) = (ours.shared_settings(), ours.parameters());
    let (vertices, pose) =
        (shared.vertices(), Pose::from_parts(ours.position().into(), rotation(ours.rotation())));
    let mut body =
        SoftBodyBuilder::new(vertices.iter().map(|v| pose * Vector::from(v.position())).collect())
            .masses(
                vertices
                    .iter()
                    .map(|v| if v.is_pinned() { 1.0 } else { v.inv_mass().recip() })
                    .collect(),
            )
            .pinned_particles(
                (0..).zip(vertices).filter(|(_, v)| v.is_pinned()).map(|(index, _)| index),
            )
            .edges(corners(ours, ConstraintKind::Edge))
            .dihedrals(corners(ours, ConstraintKind::Dihedral))
            .cells(corners(ours, ConstraintKind::Volume))
            .surface(shared.faces().to_vec())
            .volume_preservation(parameters.pressure() > 0.0)
            .linear_damping(parameters.linear_damping())
            .self_contacts(parameters.self_collision().is_some())
            .additional_pgs_iterations(0)
            .can_sleep(false);
    for (index, edge) in (0..).zip(shared.constraints(ConstraintKind::Edge).iter()) {
        let inv_mass: f32 = edge.vertices().iter().map(|&v| vertices[v as usize].inv_mass()).sum();
        if edge.compliance() > 0.0 && inv_mass > 0.0 {
            let hertz = (inv_mass / edge.compliance()).sqrt() / std::f32::consts::TAU;
            body.edge_softness.push((index, SpringCoefficients::new(hertz, 1.0)));
        }
    }
    if let Some(thickness) = parameters.self_collision() {
        body = body.particle_radius(thickness / 2.0);
    }
    // It takes one material for a body, and its damping is of another kind, so that keeps its default.
    if let Some(material) = shared.tetrahedra().first().map(|first| first.material()) {
        body.material.young_modulus = material.youngs_modulus();
        body.material.poisson_ratio = material.poissons_ratio();
        body = body
            .cells(corners(ours, ConstraintKind::Tetrahedron))
            .cell_model(SoftBodyCellModel::Corotational);
    }
    body
}

struct Run {
    world: PhysicsWorld,
    bodies: Vec<SoftBodyHandle>,
}

impl Simulation for Run {
    fn step(&mut self) -> Result<()> {
        self.world.step();
        Ok(())
    }

    fn positions(&self, body: usize) -> Vec<[f32; 3]> {
        self.world.soft_bodies[self.bodies[body]].particle_positions().map(Into::into).collect()
    }
}
