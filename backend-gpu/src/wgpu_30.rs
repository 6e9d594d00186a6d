//! Sharing a device and vertex buffers with a program that uses wgpu 30.
//!
//! Make the backend with [`GpuBackend::from_wgpu_30`], and give each body a [`VertexBuffer`].
//! The example `vertex_buffer` draws a cloth this way.

use parking_lot::MutexGuard;
use pliant_core::internal::{self, require};
use pliant_core::{Backend, EmbeddedMesh, Error, SoftBodyId, World};
/// The version of wgpu that this module takes.
pub use wgpu;

use crate::device::Device;
use crate::embedding::tet_corner_words;
use crate::output::{Output, Window};
use crate::simulation::Simulation;
use crate::slot_lists::append_slot_lists;
use crate::{GpuBackend, adapter, plan};

/// Three `f32`.
const ATTRIBUTE_BYTES: u64 = 12;

impl GpuBackend {
    /// A backend on your own device, which needs WebGPU's default limits and no features.
    ///
    /// Larger buffer limits allow larger worlds, and `TIMESTAMP_QUERY` gives a
    /// [`step_time`](Self::step_time). The device's callbacks stay yours.
    ///
    /// # Errors
    /// One of the device's compute limits is too low.
    pub fn from_wgpu_30(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self, Error> {
        adapter::check_limits(&device.limits()).map_err(Error::DeviceLimit)?;
        let mut device = Device::new(device.clone(), queue.clone());
        device.is_users = true;
        Ok(Self::on(device))
    }
}

/// Where in your buffer a body's positions and normals go. Each is three `f32` in world space, and
/// all other bytes are left alone. Sizes are in bytes, and multiples of 4.
#[derive(Clone, Copy, Debug)]
pub struct VertexBuffer<'a> {
    buffer: &'a wgpu::Buffer,
    stride: u64,
    start: u64,
    position_offset: u64,
    normal_offset: Option<u64>,
    order: Option<&'a [u32]>,
    mesh: Option<&'a EmbeddedMesh>,
}

impl<'a> VertexBuffer<'a> {
    /// Vertices that are `stride` bytes apart (12 or more), each beginning with its position. The buffer needs
    /// the usage `STORAGE`, and must be on the device that [`GpuBackend::from_wgpu_30`] was given.
    /// wgpu cannot tell if a buffer comes from another `Instance`.
    pub fn new(buffer: &'a wgpu::Buffer, stride: u64) -> Self {
        Self {
            buffer,
            stride,
            start: 0,
            position_offset: 0,
            normal_offset: None,
            order: None,
            mesh: None,
        }
    }

    /// Sets where the first vertex begins (default 0). Bodies that share a buffer are written in
    /// one dispatch.
    #[must_use]
    pub fn with_start(self, start: u64) -> Self {
        Self { start, ..self }
    }

    /// Sets where in a vertex its position is (default 0).
    #[must_use]
    pub fn with_position_offset(self, position_offset: u64) -> Self {
        Self { position_offset, ..self }
    }

    /// Writes [normals](World::normals) too, at this place in each vertex (default: none). For a block of normals
    /// after the block of positions, give the distance between their starts.
    #[must_use]
    pub fn with_normal_offset(self, normal_offset: u64) -> Self {
        Self { normal_offset: Some(normal_offset), ..self }
    }

    /// Sets which of the body's vertices each of the buffer's is. One may come any number of times,
    /// as in [`RenderMap::body_vertices`](pliant_core::RenderMap::body_vertices). The default is
    /// all of them, in the order they were built.
    #[must_use]
    pub fn with_order(self, body_vertices: &'a [u32]) -> Self {
        Self { order: Some(body_vertices), ..self }
    }

    /// Writes the vertices of a mesh that the body carries, in place of its own, as
    /// [`World::mesh_positions`] and [`World::mesh_normals`] give them. An
    /// [order](Self::with_order) then picks among the mesh's.
    #[must_use]
    pub fn with_mesh(self, mesh: &'a EmbeddedMesh) -> Self {
        Self { mesh: Some(mesh), ..self }
    }

    /// Returns where the last attribute of `count` vertices ends.
    fn validate(&self, count: usize) -> Result<u64, Error> {
        let check = |holds, quantity, value: u64, expected| {
            require(holds, "vertex buffer", quantity, value, expected)
        };
        let usage = self.buffer.usage();
        let is_storage = usage.contains(wgpu::BufferUsages::STORAGE);
        require(is_storage, "vertex buffer", "usage", usage, "one that includes STORAGE")?;
        check(count > 0, "the order's length", 0, "above 0")?;
        check(self.start.is_multiple_of(4), "start", self.start, "a multiple of 4")?;
        let is_stride = self.stride.is_multiple_of(4) && self.stride >= ATTRIBUTE_BYTES;
        check(is_stride, "stride", self.stride, "a multiple of 4, and at least 12")?;

        let fits =
            |offset: u64| offset.is_multiple_of(4) && offset <= self.stride - ATTRIBUTE_BYTES;
        let expected = "a multiple of 4 that leaves 12 bytes of the stride";
        check(fits(self.position_offset), "position offset", self.position_offset, expected)?;
        if let Some(offset) = self.normal_offset {
            let is_block = offset.is_multiple_of(4) && offset / self.stride >= count as u64;
            let expected =
                "a multiple of 4 that leaves 12 bytes of the stride, or follows all vertices";
            check(fits(offset) || is_block, "normal offset", offset, expected)?;
            let is_apart = offset.abs_diff(self.position_offset) >= ATTRIBUTE_BYTES;
            check(is_apart, "normal offset", offset, "at least 12 from the position offset")?;
        }

        let last = self.stride.saturating_mul(count as u64 - 1).saturating_add(self.start);
        let offset = self.position_offset.max(self.normal_offset.unwrap_or(0));
        let (end, size) =
            (last.saturating_add(offset).saturating_add(ATTRIBUTE_BYTES), self.buffer.size());
        let value = format_args!("{end} of {size} bytes");
        let expected = "within the buffer's size";
        require(end <= size, "vertex buffer", "the end of the last vertex", value, expected)?;
        Ok(end)
    }

    /// A window that reaches `end`. It begins with the buffer where it can, so that it is shared.
    fn window(&self, end: u64, device: &Device) -> Result<Window, Error> {
        let limit = device.largest_binding();
        let start = if end <= limit { 0 } else { self.start & !255 };
        if end - start > limit {
            return Err(crate::buffer::too_large("the output vertices", end - start, limit));
        }
        let size = limit.min(self.buffer.size() - start) & !3;
        Ok(Window { buffer: self.buffer.clone(), start, size })
    }

    fn bind(&self, simulation: &mut Simulation, slot: usize) -> Result<(), Error> {
        let Simulation { device, store, .. } = simulation;
        let shared = &store.layout(store.body(slot)?).shared;
        let tet_corners = self.mesh.map(|mesh| internal::tet_corners(mesh, shared)).transpose()?;
        let mut words = match &tet_corners {
            Some(all) => (0..all.len() as u32).collect(),
            None => internal::schedule(shared).slot_of_vertex.clone(),
        };
        if let Some(order) = self.order {
            let last = order.iter().copied().max().unwrap_or(0);
            let (holds, expected) = ((last as usize) < words.len(), "one of the body's");
            let value = format_args!("{last} in a body of {}", words.len());
            require(holds, "vertex buffer", "a vertex of the order", value, expected)?;
            words = order.iter().map(|&vertex| words[vertex as usize]).collect();
        }
        let vertex_count = words.len() as u32;
        let window = self.window(self.validate(words.len())?, device)?;

        words.extend(tet_corners.iter().flat_map(|all| tet_corner_words(all)));
        let (mesh_surface, mut body_surface) = (words.len() as u32, None);
        let max_faces = match (self.normal_offset, self.mesh) {
            (None, _) => 0,
            (Some(_), None) => body_surface.insert(store.surface(device, slot)?).max_faces,
            (Some(_), Some(mesh)) => {
                let sides = mesh.triangles().iter();
                let sides = sides.flat_map(|&[a, b, c]| [(a, [b, c]), (b, [c, a]), (c, [a, b])]);
                // In place of a surface's gas volume.
                words.push(0);
                append_slot_lists(&mut words, mesh_surface as usize, mesh.points().len(), sides)
            }
        };
        plan::check_surface(max_faces).map_err(Error::DeviceLimit)?;

        let slots = store.surfaces.store(device, [&words])?;
        let surface = body_surface.map_or(slots.start + mesh_surface, |faces| faces.words.start);
        let word = |offset: u64| ((self.start - window.start + offset) / 4) as u32;
        let output = Output {
            stride: (self.stride / 4) as u32,
            first_position: word(self.position_offset),
            first_normal: self.normal_offset.map(|offset| (word(offset), surface)),
            mesh: self.mesh.map(|_| slots.start + vertex_count),
            vertex_count,
            slots,
            window,
        };
        simulation.bind_output(slot, output)
    }
}

/// Lets a world on a [`GpuBackend`], boxed or not, write into your vertex buffers.
pub trait BindVertexBuffer: sealed::Sealed {
    /// Writes a body's vertices into `buffer` now, and then as part of each step, with no trip
    /// through the CPU. Whatever you submit after a step is submitted sees its result, and edits
    /// show after the next step.
    ///
    /// A body has one buffer, so this replaces any other. Unbind a buffer before you destroy it.
    ///
    /// # Errors
    /// The backend is not from [`GpuBackend::from_wgpu_30`], the layout does not fit the buffer or
    /// the body, or the device cannot write the buffer.
    fn bind_vertex_buffer(&mut self, body: SoftBodyId, buffer: VertexBuffer) -> Result<(), Error>;

    /// Stops writing a body's buffer, if it has one. Removing the body does so too.
    fn unbind_vertex_buffer(&mut self, body: SoftBodyId) -> Result<(), Error>;
}

impl<B: Backend> BindVertexBuffer for World<B> {
    fn bind_vertex_buffer(&mut self, body: SoftBodyId, buffer: VertexBuffer) -> Result<(), Error> {
        buffer.bind(&mut *on_users_device(self)?, internal::slot(self, body)?.index())
    }

    fn unbind_vertex_buffer(&mut self, body: SoftBodyId) -> Result<(), Error> {
        let slot = internal::slot(self, body)?.index();
        if let Ok(mut simulation) = on_users_device(self) {
            simulation.store.remove_output(slot);
        }
        Ok(())
    }
}

/// On a device of our own, wgpu would take the user's buffer for one of ours.
fn on_users_device(world: &World<impl Backend>) -> Result<MutexGuard<'_, Simulation>, Error> {
    let simulation = world.backend_as::<GpuBackend>().map(|backend| backend.simulation.lock());
    simulation.filter(|simulation| simulation.device.is_users).ok_or_else(|| {
        let cause =
            "a vertex buffer needs a backend on your device, from `GpuBackend::from_wgpu_30`";
        Error::Backend(cause.into())
    })
}

mod sealed {
    /// Keeps other crates from implementing the trait, so that it can grow.
    pub trait Sealed {}
    impl<B: pliant_core::Backend> Sealed for pliant_core::World<B> {}
}
