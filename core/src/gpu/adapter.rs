//! The GPU that all sessions of a process share, with its compiled kernels.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pollster::block_on;
use wgpu::ErrorFilter;

use super::shader::{Kernel, MAX_PARAMETER_BYTES};
use crate::device::MAX_ARRAYS;
use crate::{Error, ErrorKind, Result};

pub(super) struct Adapter {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub info: wgpu::AdapterInfo,
    /// The process that opened the device.
    pub process: u32,
    /// Why the device can no longer be used.
    failure: Arc<OnceLock<String>>,
    pipelines: Mutex<HashMap<String, Arc<Pipeline>>>,
}

pub(super) struct Pipeline {
    pub compiled: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

pub(super) fn unusable(reason: impl ToString) -> Error {
    ErrorKind::Gpu(reason.to_string()).into()
}

impl Adapter {
    /// A device that was lost is replaced.
    pub(super) fn shared() -> Result<Arc<Self>> {
        static SHARED: Mutex<Option<Arc<Adapter>>> = Mutex::new(None);
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        match shared.as_ref().filter(|adapter| adapter.check().is_ok()) {
            Some(adapter) => Ok(Arc::clone(adapter)),
            None => Ok(Arc::clone(shared.insert(Arc::new(Self::open()?)))),
        }
    }

    pub(super) fn open() -> Result<Self> {
        let mut settings = wgpu::InstanceDescriptor::new_without_display_handle();
        settings.flags = wgpu::InstanceFlags::empty();
        // Past its budget a driver may page memory out, or lose the device.
        settings.memory_budget_thresholds.for_resource_creation = Some(97);
        let instance = wgpu::Instance::new(settings.with_env());
        let wanted = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = block_on(instance.request_adapter(&wanted))
            .map_err(|_| unusable("no Vulkan, Metal or DirectX 12 adapter was found"))?;
        let (info, limits) = (adapter.get_info(), adapter.limits());
        if (limits.max_storage_buffers_per_shader_stage as usize) < MAX_ARRAYS {
            return Err(unusable(format!("{} binds fewer than {MAX_ARRAYS} buffers", info.name)));
        }
        let wanted =
            wgpu::DeviceDescriptor { required_limits: limits.clone(), ..Default::default() };
        let (device, queue) = block_on(adapter.request_device(&wanted)).map_err(unusable)?;

        let failure = Arc::new(OnceLock::new());
        let (lost, failed) = (Arc::clone(&failure), Arc::clone(&failure));
        device.set_device_lost_callback(move |reason, message| {
            lost.get_or_init(|| {
                format!("the device was lost ({reason:?}) {message}").trim().to_owned()
            });
        });
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            failed.get_or_init(|| error.to_string());
        }));
        Ok(Self {
            device,
            queue,
            limits,
            info,
            process: std::process::id(),
            failure,
            pipelines: Mutex::default(),
        })
    }

    pub(super) fn description(&self) -> String {
        let software = if self.is_software() { ", emulated on the CPU" } else { "" };
        format!("{} ({:?}{software})", self.info.name, self.info.backend)
    }

    pub(super) fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    pub(super) fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(unusable(failure)))
    }

    /// Waits for all the work that was submitted.
    pub(super) fn wait(&self) -> Result<()> {
        // wgpu's own `poll` panics if the device is lost.
        let device = self.device.as_core().expect("a native device is wgpu-core's");
        let waited = device.poll(wgpu::wgt::PollType::wait_indefinitely());
        self.check().and(waited.map(drop).map_err(unusable))
    }

    pub(super) fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let scope = self.device.push_error_scope(ErrorFilter::OutOfMemory);
        let wanted = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let buffer = self.device.create_buffer(&wanted);
        if block_on(scope.pop()).is_some() {
            let what = format!("{} cannot give another {size} bytes", self.info.name);
            return Err(ErrorKind::GpuMemory(what).into());
        }
        self.check().map(|()| buffer)
    }

    pub(super) fn pipeline(&self, kernel: &Kernel) -> Result<Arc<Pipeline>> {
        let mut pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = pipelines.get(kernel.key()) {
            return Ok(Arc::clone(pipeline));
        }
        let filters = [ErrorFilter::OutOfMemory, ErrorFilter::Internal, ErrorFilter::Validation];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let pipeline = Arc::new(self.compile(kernel));
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| block_on(scope.pop())).collect();
        if let Some(error) = errors.first() {
            return Err(unusable(format!("a kernel did not compile: {error}")));
        }
        pipelines.insert(kernel.key().to_owned(), Arc::clone(&pipeline));
        Ok(pipeline)
    }

    fn compile(&self, kernel: &Kernel) -> Pipeline {
        use wgpu::BufferBindingType::{Storage, Uniform};
        let arrays = kernel.arrays.iter().map(|&(_, written)| Storage { read_only: !written });
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: ty == Uniform,
                min_binding_size: wgpu::BufferSize::new(if ty == Uniform {
                    MAX_PARAMETER_BYTES
                } else {
                    4
                }),
            },
            count: None,
        };
        let entries: Vec<_> = (0..).zip([Uniform].into_iter().chain(arrays)).map(entry).collect();
        let layout = (self.device).create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        });
        let layouts = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let source = wgpu::ShaderSource::Wgsl(kernel.source().into());
        // These two checks keep the driver from unrolling loops.
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            int_div_checks: false,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: every loop of a kernel ends, and a kernel divides only by sizes that are not 0.
        let module = unsafe {
            self.device.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor { label: None, source },
                checks,
            )
        };
        let compiled = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layouts),
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Pipeline { compiled, layout }
    }
}
