//! A cloth, built vertex by vertex, hangs from one corner and falls on a sphere.

use pliant::{BendType, Collider, CpuBackend, Error, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, Vertex, VertexAttributes, World};

fn main() -> Result<(), Error> {
    let n = 41;
    let mut cloth = SoftBodySharedSettings::builder();
    for i in 0..n * n {
        let vertex = Vertex::new([(i % n) as f32 * 0.1 - 2.0, 0.0, (i / n) as f32 * 0.1 - 2.0]);
        cloth.add_vertex(if i == 0 { vertex.with_inv_mass(0.0) } else { vertex });
    }
    for i in (0..n * (n - 1)).filter(|i| i % n != n - 1) {
        cloth.add_face([i, i + n, i + 1]);
        cloth.add_face([i + 1, i + n, i + n + 1]);
    }
    let attributes = VertexAttributes::default().with_shear_compliance(2e-4);
    cloth.create_constraints(&[attributes], BendType::Distance)?;
    let shared = cloth.optimize()?;

    let mut world = World::new(CpuBackend::new());
    world.add_collider(Collider::new(Shape::sphere(1.0)))?;
    let body = world
        .add_soft_body(SoftBodyCreationSettings::new(&shared).with_position([0.0, 3.0, 0.0]))?;
    for _ in 0..120 {
        world.step(1.0 / 60.0)?;
    }
    println!("{:?}", world.positions(body)?[840]);
    Ok(())
}
