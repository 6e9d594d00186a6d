//! A device of the test's own, and random vertex buffers on it.

use std::sync::LazyLock;

use pliant::wgpu_30::{BindVertexBuffer, VertexBuffer};
use pliant::{GpuBackend, SoftBodyId};

use crate::calls::Player;
use crate::dice::{Dice, vary};
use crate::things::Made;

pub static GPU: LazyLock<Option<(wgpu::Device, GpuBackend)>> = LazyLock::new(|| {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default());
    let adapter = pollster::block_on(adapter).ok()?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).ok()?;
    let backend = GpuBackend::from_wgpu_30(&device, &queue).ok()?;
    Some((device, backend))
});

/// On the CPU it only rolls the dice, so that a seed makes the same calls on both backends.
pub fn bind_buffer(
    Player { dice, world, .. }: &mut Player,
    body: SoftBodyId,
    vertices: usize,
) -> Made<()> {
    let mut dice = Dice::new(dice.below(u32::MAX).into());
    if world.backend_as::<GpuBackend>().is_none() {
        return Ok(());
    }
    if dice.one_in(6) {
        return Ok(world.unbind_vertex_buffer(body)?);
    }
    let bytes = |dice: &mut Dice, usual: &[u64]| {
        if dice.is_wild() { dice.pick(&[0, 2, 1 << 32, u64::MAX - 3]) } else { dice.pick(usual) }
    };
    let size = dice.pick(&[12, 64, 64, 64]) * (vertices as u64 + 24);
    let usage = wgpu::BufferUsages::STORAGE;
    let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    let buffer = GPU.as_ref().expect("the world runs on it").0.create_buffer(&descriptor);
    let order = Vec::from_iter((0..dice.below(20)).map(|_| dice.index(vertices)));
    let layout = VertexBuffer::new(&buffer, bytes(&mut dice, &[12, 32, 48]));
    let layout = vary!(dice, 2, layout;
        with_start(bytes(&mut dice, &[4, 260])),
        with_position_offset(bytes(&mut dice, &[0, 4])),
        with_normal_offset(bytes(&mut dice, &[16, 20])),
        with_order(&order),
    );
    Ok(world.bind_vertex_buffer(body, layout)?)
}
