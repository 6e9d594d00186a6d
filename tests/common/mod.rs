//! A scene that uses every feature, on bodies that threads split and bodies that they take whole.

use glam::{Mat4, Quat, Vec3};
use pliant::{Attachment, AutoAttachment, BodyPoint, SkinnedVertex, SolidMaterial, Wind};
use pliant::{Backend, BendType, Collider, Error, Shape, SoftBodyCreationSettings, SoftBodyId};
use pliant::{SoftBodySharedSettings, TetherType, VertexAttributes, World};

pub struct Mixed<B: Backend> {
    pub world: World<B>,
    sheet: SoftBodyId,
    cape: SoftBodyId,
    pub steps: u32,
}

fn cloth(side: u32, damping: f32) -> Result<SoftBodyCreationSettings, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(side, side, 0.05)?;
    cloth.vertices_mut()[0].set_inv_mass(0.0);
    let attributes = VertexAttributes::default()
        .with_shear_compliance(1e-4)
        .with_bend_compliance(0.5)
        .with_damping(damping)
        .with_tether(TetherType::Geodesic);
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;
    let cloth = SoftBodyCreationSettings::new(&cloth.optimize()?).with_position([0.0, 1.2, 0.0]);
    Ok(cloth.with_drag_coefficient(0.0).with_lift_coefficient(0.0))
}

/// Skinned cloth with triangle bends, above 100 rods and a chain. It has four tiles.
fn cape() -> Result<SoftBodyCreationSettings, Error> {
    let mut cape = SoftBodySharedSettings::builder();
    let vertices = cape.append_grid(45, 45, 0.05)?;
    cape.create_constraints(
        &[VertexAttributes::default().with_bend_compliance(1e-3)],
        BendType::Triangle,
    )?;
    cape.add_joint(Mat4::IDENTITY.to_cols_array_2d());
    for vertex in vertices {
        let skinned = SkinnedVertex::new(vertex, [0; 4], [1.0; 4]).with_backstop(0.02, 0.5);
        cape.add_skinned_vertex(skinned.with_max_distance((vertex / 45) as f32 * 0.002));
    }
    let links = Vec::from_iter(cape.append_line([0.0, -2.0, 0.0], [1.0, -3.0, 0.0], 20, 0.0)?);
    cape.add_chain(&links, 0.0);
    cape.vertices_mut()[links[0] as usize].set_inv_mass(0.0);
    for z in (0..100).map(|i| i as f32 * 0.02) {
        let rod = cape.append_rod([0.0, -1.0, z], [0.5, -1.0, z], 9, 1e-3)?;
        cape.vertices_mut()[rod.start as usize].set_inv_mass(0.0);
    }
    let cape = SoftBodyCreationSettings::new(&cape.optimize()?).with_position([0.0, 9.0, 0.0]);
    Ok(cape.with_auto_substeps(9).with_parent_motion_scale(0.5).with_position_iterations(2))
}

/// A block of two materials, with a corner thrown inwards. It may meet the world with the middles of
/// its tetrahedra.
fn solid(cells: u32, is_carried: bool) -> Result<SoftBodyCreationSettings, Error> {
    let mut solid = SoftBodySharedSettings::builder();
    solid.append_solid_block([cells; 3], 0.05, SolidMaterial::FOAM)?;
    solid.vertices_mut()[0].set_velocity([40.0; 3]);
    for tetrahedron in solid.tetrahedra_mut().iter_mut().step_by(7) {
        *tetrahedron = tetrahedron.with_material(SolidMaterial::JELLY);
    }
    for tetrahedron in solid.tetrahedra_mut().clone().iter().step_by(3).filter(|_| is_carried) {
        solid.add_collision_vertex(BodyPoint::in_tetrahedron(tetrahedron.vertices(), [0.25; 4]));
    }
    Ok(SoftBodyCreationSettings::new(&solid.optimize()?).with_substeps(3))
}

impl<B: Backend> Mixed<B> {
    pub fn new(backend: B) -> Self {
        Self::build(World::new(backend)).unwrap()
    }

    fn build(mut world: World<B>) -> Result<Self, Error> {
        let tilted = |shape| Collider::new(shape).with_rotation([0.3, 0.1, 0.2, 1.0]);
        world.add_collider(Collider::new(Shape::plane([0.1, 1.0, 0.0])).with_restitution(0.3))?;
        world.add_collider(Collider::new(Shape::sphere(0.8)))?;
        world.add_collider(tilted(Shape::cuboid([0.5; 3])).with_position([1.2, 0.0, 0.5]))?;
        world.add_collider(tilted(Shape::capsule(0.5, 0.3)).with_position([-1.0, 0.0, -0.5]))?;

        let sheet = world.add_soft_body(
            cloth(70, 0.002)?
                .with_auto_substeps(9)
                .with_position_iterations(2)
                .with_velocity_iterations(2),
        )?;
        let mut balloon = SoftBodySharedSettings::builder();
        balloon.append_icosphere(1.0, 5)?;
        balloon.create_constraints(&[VertexAttributes::default()], BendType::None)?;
        let balloon = SoftBodyCreationSettings::new(&balloon.optimize()?).with_pressure(1e5);
        let balloon =
            world.add_soft_body(balloon.with_position([3.0, 1.5, 0.0]).with_auto_substeps(9))?;
        let mut foam = SoftBodySharedSettings::builder();
        foam.append_foam_cube(13, 0.1, 1e-5, 0.0)?;
        let foam = SoftBodyCreationSettings::new(&foam.optimize()?).with_substeps(7);
        let foam = world.add_soft_body(foam.with_position([0.5, 1.6, 0.0]))?;
        world.add_attachment(
            Attachment::new(foam, balloon).with_points([12]).with_compliance(1e-3),
        )?;
        let load = Collider::new(Shape::cylinder(0.2, 0.25)).with_position([0.5, 2.35, 0.0]);
        let load = world.add_collider(load.with_mass(30.0))?;
        let sampled = AutoAttachment::default().with_surface_sampling(0.1);
        world.add_attachment(Attachment::new(foam, load).with_automatic(sampled))?;
        let bumps = Shape::height_field(9, (0..81).map(|i| (i % 4) as f32 * 0.05), [0.2; 2]);
        world.add_collider(Collider::new(bumps).with_position([-1.5, 0.3, 0.3]))?;
        let spinning =
            tilted(Shape::tapered_capsule(0.2, 0.05, 0.1)).with_angular_velocity([1.0, 5.0, 0.0]);
        world.add_collider(
            spinning
                .with_position([-0.5, 1.5, 1.0])
                .with_linear_velocity([0.0, -3.0, 0.0])
                .with_mass(2.0),
        )?;
        world.add_soft_body(solid(11, true)?.with_position([0.0, 0.5, 3.0]))?;
        world.add_soft_body(solid(2, false)?.with_position([0.0, 0.3, -3.0]).with_substeps(70))?;
        let scrap = cloth(9, 0.0)?;
        for i in 0..20 {
            let place = [i as f32 * 0.2 - 2.0, 0.9, 0.1];
            world.add_soft_body(scrap.clone().with_position(place).with_substeps(1 + i % 6))?;
        }

        let cape = world.add_soft_body(cape()?)?;
        let hook = Collider::new(Shape::sphere(0.1)).with_position([1.0, 5.9, 0.0]);
        let hook = world.add_collider(hook.with_mass(200.0))?;
        world.add_attachment(Attachment::new(cape, hook).with_points([45 * 45 + 20]))?;
        world.set_wind(Wind::new([5.0, 1.0, 2.0]).with_gusts(2.0, 0.5))?;
        Ok(Self { world, sheet, cape, steps: 0 })
    }

    pub fn step(&mut self) {
        self.steps += 1;
        let pin = [-1.7, 1.2 + self.steps as f32 * 0.01, -1.7];
        self.world.move_pin(self.sheet, 0, pin).unwrap();
        let sway = self.steps as f32 * 0.004;
        let (place, turn) = (Vec3::new(sway, 9.0, 0.0), Quat::from_xyzw(0.0, sway, 0.0, 1.0));
        self.world.move_parent(self.cape, place, turn).unwrap();
        self.world
            .set_joints(self.cape, &[Mat4::from_translation(place).to_cols_array_2d()])
            .unwrap();
        if self.steps.is_multiple_of(2) {
            self.world.add_vertex_force(self.sheet, 4_000, [0.0, 30.0, 5.0]).unwrap();
        }
        self.world.step(1.0 / 60.0).unwrap();
    }
}
