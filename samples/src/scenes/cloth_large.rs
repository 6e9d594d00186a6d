//! A benchmark: 65,536 vertices of cloth with dihedral bends, over a sphere and a floor.

use pliant::{BendType, Collider, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodyBuilder, SoftBodySharedSettings, VertexAttributes};

use crate::Scene;

/// Builds the scene.
pub fn scene() -> Result<Scene, Error> {
    variant(256, 1.0)
}

/// Builds the scene with another number of vertices a side, and other bends. Their spacing stays.
pub fn variant(side: u32, bend_compliance: f32) -> Result<Scene, Error> {
    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(side, side, 0.02)?;
    draped(cloth, bend_compliance)
}

/// Builds the scene with its vertices and faces in a scrambled order.
pub fn shuffled() -> Result<Scene, Error> {
    let [mut grid, mut cloth] = [(); 2].map(|()| SoftBodySharedSettings::builder());
    grid.append_grid(256, 256, 0.02)?;
    let mut renamed = vec![0; grid.vertices().len()];
    for vertex in scrambled(grid.vertices().len()) {
        renamed[vertex] = cloth.add_vertex(grid.vertices()[vertex]);
    }
    for face in scrambled(grid.faces().len()) {
        cloth.add_face(grid.faces()[face].map(|vertex| renamed[vertex as usize]));
    }
    draped(cloth, 1.0)
}

/// The numbers below `count`, in the order of a hash.
fn scrambled(count: usize) -> Vec<usize> {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by_key(|&index| mix(mix(mix(index as u64))));
    order
}

fn draped(mut cloth: SoftBodyBuilder, bend_compliance: f32) -> Result<Scene, Error> {
    let attributes = VertexAttributes::default()
        .with_compliance(1e-5)
        .with_shear_compliance(1e-5)
        .with_bend_compliance(bend_compliance);
    cloth.create_constraints(&[attributes], BendType::Dihedral)?;
    let cloth = cloth.optimize()?;

    let floor = Collider::new(Shape::cuboid([50.0, 1.0, 50.0])).with_position([0.0, -2.0, 0.0]);
    Ok(Scene {
        bodies: vec![
            SoftBodyCreationSettings::new(&cloth)
                .with_substeps(super::jolt::SUBSTEPS)
                .with_position([0.0, 1.5, 0.0]),
        ],
        colliders: vec![Collider::new(Shape::sphere(1.0)), floor],
        eye: [3.5, 3.0, 5.5],
        focus: [0.0; 3],
    })
}
