//! The public face of the backend.

use std::time::Duration;

use parking_lot::Mutex;
use pliant_core::backend::{BodySlot, Edit, Feature, NewBody, Output, Step, StepReport};
use pliant_core::{Backend, Error};

use crate::device::Device;
use crate::simulation::Simulation;
use crate::{GpuAdapter, GpuCounters, adapter, constraint};

/// Simulates on a GPU, through Vulkan, Metal, DirectX 12, OpenGL or WebGPU.
///
/// Vertices stay on the device, and come back only when they are read. To keep the GPU and your
/// program from waiting for each other, see [`World::submit_step`](pliant_core::World::submit_step)
/// and [`World::request_vertices`](pliant_core::World::request_vertices).
///
/// Two runs on one device and driver give the same bits. Other devices, and the CPU, round
/// differently.
pub struct GpuBackend {
    adapter: GpuAdapter,
    /// Locked because reading, which shares the backend, may have to fetch.
    pub(crate) simulation: Mutex<Simulation>,
}

impl GpuBackend {
    /// A backend on the best adapter: discrete hardware, then other hardware, then software.
    ///
    /// It honours wgpu's environment variables, such as `WGPU_BACKEND`, `WGPU_ADAPTER_NAME` and
    /// `WGPU_POWER_PREF`.
    ///
    /// # Errors
    /// [`Error::NoAdapter`], or in a browser [`Error::WouldBlock`].
    pub fn new() -> Result<Self, Error> {
        if cfg!(target_family = "wasm") {
            return Err(Error::WouldBlock("await `GpuBackend::new_async`".into()));
        }
        pollster::block_on(Self::new_async())
    }

    /// [`new`](Self::new) without blocking, for browsers.
    pub async fn new_async() -> Result<Self, Error> {
        let (device, queue) = adapter::open_device().await?;
        let device = Device::new(device, queue);
        device.listen_for_loss();
        Ok(Self::on(device))
    }

    pub(crate) fn on(device: Device) -> Self {
        let adapter = GpuAdapter::new(device.raw.adapter_info());
        Self { adapter, simulation: Mutex::new(Simulation::new(device)) }
    }

    /// An empty backend on the same device, for another world. It shares the compiled shaders, so
    /// it is ready much sooner than a new one.
    #[must_use]
    pub fn sibling(&self) -> Self {
        Self::on(self.simulation.lock().device.sibling())
    }

    /// Sets whether calls may wait for the device (default `true`, and never in a browser). Otherwise
    /// they give [`Error::WouldBlock`]. Use that to find stalls, or to try a web program on the desktop.
    #[must_use]
    pub fn with_blocking(mut self, may_block: bool) -> Self {
        self.simulation.get_mut().device.may_block = may_block && !cfg!(target_family = "wasm");
        self
    }

    /// What it runs on.
    pub fn adapter(&self) -> &GpuAdapter {
        &self.adapter
    }

    /// What it has asked of the device so far.
    pub fn counters(&self) -> GpuCounters {
        self.simulation.lock().device.counters
    }

    /// How long the device computed in the last collected step, by its own clock. `None` before
    /// that, and on a device without timestamp queries. Of the backends that you make on devices of
    /// your own, eight at a time are timed, each with all its [siblings](Self::sibling).
    pub fn step_time(&self) -> Option<Duration> {
        self.simulation.lock().step_time
    }
}

impl std::fmt::Debug for GpuBackend {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpuBackend").field("adapter", &self.adapter).finish()
    }
}

impl Backend for GpuBackend {
    fn name(&self) -> &str {
        "GPU"
    }

    fn as_any(&self) -> Option<&dyn std::any::Any> {
        Some(self)
    }

    fn supports(&self, feature: Feature) -> bool {
        match feature {
            Feature::Constraints(kind) => constraint::is_supported(kind),
            _ => true,
        }
    }

    fn add_body(&mut self, slot: BodySlot, body: &NewBody<'_>) -> Result<(), Error> {
        let Simulation { device, store, .. } = self.simulation.get_mut();
        store.add(device, slot, body)
    }

    fn remove_body(&mut self, slot: BodySlot) -> Result<(), Error> {
        self.simulation.get_mut().store.remove(slot.index())
    }

    fn edit_body(&mut self, slot: BodySlot, edit: Edit) -> Result<(), Error> {
        self.simulation.get_mut().store.edit(slot.index(), edit)
    }

    fn step(&mut self, step: &Step<'_>, report: &mut StepReport) -> Result<(), Error> {
        if !self.simulation.get_mut().device.may_block {
            return Err(Error::WouldBlock("call `submit_step`, and then `poll_step`".into()));
        }
        self.submit_step(step, report)?;
        self.finish_step(report)
    }

    fn read(&self, slot: BodySlot, output: Output<'_>) -> Result<(), Error> {
        self.simulation.lock().fetch(slot.index())?.read(slot.index(), output)
    }

    fn origin(&self, slot: BodySlot) -> Option<[f64; 3]> {
        let simulation = self.simulation.lock();
        let body = simulation.store.body(slot.index()).ok()?;
        Some(body.edits.origin(body.host_copy.origin))
    }

    fn replace_body(&mut self, slot: BodySlot, body: &NewBody<'_>) -> Result<(), Error> {
        let Simulation { device, store, .. } = self.simulation.get_mut();
        store.replace(device, slot, body)
    }

    fn submit_step(&mut self, step: &Step<'_>, _: &mut StepReport) -> Result<(), Error> {
        self.simulation.get_mut().submit(step)
    }

    fn poll_step(&mut self, report: &mut StepReport) -> Result<bool, Error> {
        self.simulation.get_mut().collect(report, false)
    }

    fn finish_step(&mut self, report: &mut StepReport) -> Result<(), Error> {
        if self.simulation.get_mut().collect(report, true)? {
            return Ok(());
        }
        Err(Error::WouldBlock("the last step has not ended: call `poll_step` until it has".into()))
    }

    fn request_vertices(&self, slots: &[BodySlot]) -> Result<(), Error> {
        self.simulation.lock().request(slots.iter().map(|slot| slot.index()))
    }

    fn poll_vertices(&self) -> Result<bool, Error> {
        self.simulation.lock().receive(false)
    }

    fn salvage(&self, slot: BodySlot, output: Output<'_>) -> Result<(), Error> {
        self.simulation.lock().store.salvage(slot.index())?.read(slot.index(), output)
    }
}
