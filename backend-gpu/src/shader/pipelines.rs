//! Compiled kernels. Each is compiled when it is first used, since most worlds need only a few.

use std::collections::HashMap;

use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType};

use super::kernels::{Kernel, Module};
use crate::records::DispatchRecord;

/// Backends on one device share these.
#[derive(Default)]
pub(crate) struct Pipelines {
    bindings: Option<wgpu::BindGroupLayout>,
    modules: HashMap<Module, wgpu::ShaderModule>,
    kernels: HashMap<Kernel, wgpu::ComputePipeline>,
}

impl Pipelines {
    /// The layout of `bindings.wgsl`, which is every kernel's.
    pub fn bindings(&mut self, device: &wgpu::Device) -> wgpu::BindGroupLayout {
        let create = || {
            let entries: [_; 9] = std::array::from_fn(|binding| {
                let (ty, min_binding_size) = match binding {
                    0..8 => (BufferBindingType::Storage { read_only: binding >= 4 }, None),
                    _ => (BufferBindingType::Uniform, DispatchRecord::SIZE),
                };
                let has_dynamic_offset = ty == BufferBindingType::Uniform;
                let ty = BindingType::Buffer { ty, has_dynamic_offset, min_binding_size };
                let visibility = wgpu::ShaderStages::COMPUTE;
                BindGroupLayoutEntry { binding: binding as u32, visibility, ty, count: None }
            });
            let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
            device.create_bind_group_layout(&descriptor)
        };
        self.bindings.get_or_insert_with(create).clone()
    }

    pub fn kernel(&mut self, device: &wgpu::Device, kernel: Kernel) -> wgpu::ComputePipeline {
        if let Some(pipeline) = self.kernels.get(&kernel) {
            return pipeline.clone();
        }
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&self.bindings(device))],
            ..Default::default()
        });
        let module = self.modules.entry(kernel.module).or_insert_with(|| {
            let source = wgpu::ShaderSource::Wgsl(kernel.module.source().into());
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(kernel.function),
            layout: Some(&layout),
            module,
            entry_point: Some(&format!("{}_main", kernel.function)),
            // The kernels write workgroup memory before they read it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        self.kernels.insert(kernel, pipeline.clone());
        pipeline
    }
}
