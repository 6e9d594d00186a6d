//! A wgpu device whose failures are errors, and whose work is counted.

mod timestamps;
mod transfer;

pub(crate) use transfer::Mapping;

use std::pin::{Pin, pin};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;
use pliant_core::Error;
use wgpu::{BufferUsages, ErrorFilter};

use crate::GpuCounters;
use crate::shader::Pipelines;

/// One backend's use of a device.
pub(crate) struct Device {
    pub raw: wgpu::Device,
    pub pipelines: Arc<Mutex<Pipelines>>,
    pub counters: GpuCounters,
    /// Whether the caller may be kept waiting.
    pub may_block: bool,
    /// Whether the user gave it, and so can have buffers on it.
    pub is_users: bool,
    queue: wgpu::Queue,
    /// Made when it or a sibling first times a step.
    queries: Arc<Mutex<Option<timestamps::Queries>>>,
    /// Why the device was lost, if wgpu has said. A user's device keeps its own callback.
    lost_reason: Arc<OnceLock<String>>,
    /// Why this backend's state on the device can no longer be trusted.
    loss: Option<String>,
    /// Error scopes whose outcome a browser has yet to give.
    pending_scopes: Vec<Pin<Box<dyn ScopeResult>>>,
}

trait ScopeResult: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<T: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> ScopeResult for T {}

impl Device {
    pub fn new(raw: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            raw,
            pipelines: Arc::default(),
            counters: GpuCounters::default(),
            may_block: cfg!(not(target_family = "wasm")),
            is_users: false,
            queue,
            queries: Arc::default(),
            lost_reason: Arc::default(),
            loss: None,
            pending_scopes: Vec::new(),
        }
    }

    /// Takes over the device's one callback for this.
    pub fn listen_for_loss(&self) {
        let lost_reason = Arc::clone(&self.lost_reason);
        self.raw.set_device_lost_callback(move |reason, text| {
            lost_reason.get_or_init(|| if text.is_empty() { format!("{reason:?}") } else { text });
        });
    }

    pub fn sibling(&self) -> Self {
        Self {
            pipelines: Arc::clone(&self.pipelines),
            may_block: self.may_block,
            is_users: self.is_users,
            queries: Arc::clone(&self.queries),
            lost_reason: Arc::clone(&self.lost_reason),
            ..Self::new(self.raw.clone(), self.queue.clone())
        }
    }

    /// The most bytes in one storage buffer. Two of them must fit in one transfer, and shaders
    /// count words in 32 bits.
    pub fn largest_binding(&self) -> u64 {
        let limits = self.raw.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size / 2).min(1 << 32) & !255
    }

    /// The length of a timestamp tick, in ns.
    pub fn timestamp_period(&self) -> f32 {
        self.queue.get_timestamp_period()
    }

    pub fn ensure_alive(&mut self) -> Result<(), Error> {
        // A browser tells of an error only after the call has returned, too late to undo it.
        if let Some(error) = self.take_error() {
            return Err(self.lose(&error.to_string()));
        }
        match self.loss.as_ref().or(self.lost_reason.get()) {
            Some(cause) => Err(Error::DeviceLost(cause.clone())),
            None => Ok(()),
        }
    }

    pub fn lose(&mut self, symptom: &str) -> Error {
        let cause = || self.lost_reason.get().map_or(symptom, String::as_str).to_owned();
        Error::DeviceLost(self.loss.get_or_insert_with(cause).clone())
    }

    /// Runs `work`, and turns what wgpu would panic at into an error. `task` says what it does.
    pub fn guarded<T>(
        &mut self,
        task: &str,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Error> {
        self.ensure_alive()?;
        // wgpu panics at a browser's internal error. What it spoils fails validation later.
        let internal = cfg!(not(target_family = "wasm")).then_some(ErrorFilter::Internal);
        let filters = [internal, Some(ErrorFilter::Validation), Some(ErrorFilter::OutOfMemory)];
        let scopes = filters.map(|filter| Some(self.raw.push_error_scope(filter?)));
        let result = work(self);
        // Lack of memory comes first, since it leaves invalid objects that cause other errors.
        for scope in scopes.into_iter().flatten().rev() {
            self.pending_scopes.push(Box::pin(scope.pop()));
        }
        match self.take_error() {
            None => Ok(result),
            // wgpu survives that only while it creates a buffer for us.
            Some(wgpu::Error::OutOfMemory { .. }) if self.is_lost() => {
                Err(self.lose(&format!("it had no memory to {task}")))
            }
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(Error::OutOfMemory(format!("cannot {task}")))
            }
            Some(_) if self.is_lost() => Err(self.lose(&format!("cannot {task}"))),
            Some(error) => Err(Error::Backend(format!("cannot {task}: {error}"))),
        }
    }

    fn take_error(&mut self) -> Option<wgpu::Error> {
        let mut first = None;
        self.pending_scopes.retain_mut(|scope| {
            let Poll::Ready(error) = peek(scope.as_mut()) else { return true };
            first = first.take().or(error);
            false
        });
        first
    }

    /// wgpu has no call for this, but a lost device hands out buffers that do not work.
    fn is_lost(&self) -> bool {
        let scope = self.raw.push_error_scope(ErrorFilter::OutOfMemory);
        let probe = self.raw.create_buffer(&descriptor("probe", 16, BufferUsages::MAP_WRITE));
        let is_only_full = matches!(peek(pin!(scope.pop())), Poll::Ready(Some(_)));
        !is_only_full && probe.get_mapped_range(..).is_err()
    }

    /// A buffer that the host can write starts out mapped.
    pub fn create_buffer(
        &mut self,
        name: &str,
        size: u64,
        usage: BufferUsages,
    ) -> Result<wgpu::Buffer, Error> {
        self.counters.buffers_created += 1;
        let task = format!("make a buffer of {size} bytes for {name}");
        self.guarded(&task, |device| device.raw.create_buffer(&descriptor(name, size, usage)))
    }

    /// Submits what `encode` records.
    pub fn submit(
        &mut self,
        task: &str,
        encode: impl FnOnce(&mut Self, &mut wgpu::CommandEncoder),
    ) -> Result<wgpu::SubmissionIndex, Error> {
        self.guarded(task, |device| {
            let mut encoder = device.raw.create_command_encoder(&Default::default());
            encode(device, &mut encoder);
            device.counters.submits += 1;
            device.queue.submit([encoder.finish()])
        })
    }
}

/// Polls without waiting. Only in a browser can an error scope be pending.
fn peek(scope: Pin<&mut dyn ScopeResult>) -> Poll<Option<wgpu::Error>> {
    scope.poll(&mut Context::from_waker(Waker::noop()))
}

fn descriptor(name: &str, size: u64, usage: BufferUsages) -> wgpu::BufferDescriptor<'_> {
    let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
    wgpu::BufferDescriptor { label: Some(name), size, usage, mapped_at_creation }
}
