//! A cloth is simulated and drawn on one device, and its vertices never pass through the CPU.
//!
//! `cargo run --release --example vertex_buffer --features wgpu-30` saves `cloth.png`.

mod renderer;

use std::error::Error;

use pliant::wgpu_30::wgpu::util::{BufferInitDescriptor, DeviceExt};
use pliant::wgpu_30::wgpu::{self, BufferUsages};
use pliant::wgpu_30::{BindVertexBuffer, VertexBuffer};
use pliant::{BendType, Collider, GpuBackend, Shape, SoftBodyCreationSettings};
use pliant::{SoftBodySharedSettings, VertexAttributes, World};

/// A texture coordinate, which is ours, and then the position and normal that Pliant writes.
type RenderVertex = [f32; 8];

fn main() -> Result<(), Box<dyn Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

    let mut cloth = SoftBodySharedSettings::builder();
    cloth.append_grid(41, 41, 0.1)?;
    let attributes = VertexAttributes::default().with_shear_compliance(2e-4);
    cloth.create_constraints(&[attributes], BendType::None)?;
    let cloth = cloth.optimize()?;

    let mut world = World::new(GpuBackend::from_wgpu_30(&device, &queue)?);
    world.add_collider(Collider::new(Shape::sphere(1.0)))?;
    let settings = SoftBodyCreationSettings::new(&cloth).with_position([0.0, 1.5, 0.0]);
    let body = world.add_soft_body(settings)?;

    // This mesh has three vertices of its own for each face, so it is not in the body's order.
    let order = cloth.faces().as_flattened();
    let vertex = |&index: &u32| -> RenderVertex {
        let [u, _, v] = cloth.vertices()[index as usize].position();
        [u, v, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    };
    let vertices: Vec<_> = order.iter().map(vertex).collect();
    let buffer = device.create_buffer_init(&BufferInitDescriptor {
        label: Some("cloth"),
        contents: bytemuck::cast_slice(&vertices),
        usage: BufferUsages::VERTEX | BufferUsages::STORAGE,
    });
    let layout = VertexBuffer::new(&buffer, size_of::<RenderVertex>() as u64)
        .with_position_offset(8)
        .with_normal_offset(20)
        .with_order(order);
    world.bind_vertex_buffer(body, layout)?;

    // A game would draw after each of these. The queue keeps the order, so drawing need not wait.
    // Each call does wait for the step before: in a browser, call `poll_step` first.
    for _ in 0..70 {
        world.submit_step(1.0 / 60.0)?;
    }
    renderer::draw(&device, &queue, &buffer)?.save("cloth.png")?;
    println!("Saved cloth.png, simulated on {}", world.backend().adapter());
    Ok(())
}
