//! Stands in for your renderer. It knows nothing of Pliant.

use std::error::Error;

use pliant::wgpu_30::wgpu::{self, BufferUsages, TextureFormat, TextureUsages};

use crate::RenderVertex;

/// In pixels. A row must be a multiple of 256 bytes to be copied.
const SIDE: u32 = 640;
const COLOUR: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

const SHADER: &str = "
struct Fragment { @builtin(position) clip: vec4f, @location(0) uv: vec2f, @location(1) normal: vec3f }

@vertex fn vertex(@location(0) uv: vec2f, @location(1) at: vec3f, @location(2) normal: vec3f) -> Fragment {
    let seen = (at + vec3(0.0, 0.3, 0.0)) * mat3x3(0.87, 0.0, -0.5, -0.21, 0.91, -0.36, 0.45, 0.42, 0.79);
    return Fragment(vec4(seen.xy / 2.0, 0.5 - seen.z / 10.0, 1.0), uv, normal);
}

@fragment fn fragment(in: Fragment) -> @location(0) vec4f {
    let is_light = ((i32(floor(in.uv.x * 2.5)) + i32(floor(in.uv.y * 2.5))) & 1) == 0;
    let light = 0.15 + 0.85 * abs(dot(normalize(in.normal), vec3(0.3, 0.7, 0.65)));
    return vec4(select(vec3(0.9, 0.25, 0.05), vec3(0.9), is_light) * light, 1.0);
}";

/// Draws the triangles in `vertices`, and fetches the picture.
pub fn draw(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    vertices: &wgpu::Buffer,
) -> Result<image::RgbaImage, Box<dyn Error>> {
    let size = wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 };
    let [colour, depth] = [COLOUR, DEPTH].map(|format| {
        device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
        })
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let (sky, store) = (wgpu::Color { r: 0.02, g: 0.03, b: 0.05, a: 1.0 }, wgpu::StoreOp::Store);
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &colour.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(sky), store },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth.create_view(&Default::default()),
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store }),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_pipeline(&pipeline(device));
    pass.set_vertex_buffer(0, vertices.slice(..));
    pass.draw(0..(vertices.size() / size_of::<RenderVertex>() as u64) as u32, 0..1);
    drop(pass);

    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(4 * SIDE * SIDE),
        usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
    let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    encoder.copy_texture_to_buffer(colour.as_image_copy(), destination, size);
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let pixels = buffer.get_mapped_range(..)?.to_vec();
    Ok(image::RgbaImage::from_raw(SIDE, SIDE, pixels).ok_or("the picture is incomplete")?)
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(wgpu::VertexBufferLayout {
                array_stride: size_of::<RenderVertex>() as u64,
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x3, 2 => Float32x3],
            })],
        },
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(COLOUR.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
