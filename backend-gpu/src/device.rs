//! A wgpu device whose failures are errors, and whose work is counted.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pliant_core::Error;
use wgpu::{BufferUsages, ErrorFilter, MapMode, PollType};

use crate::GpuCounters;
use crate::shader::Pipelines;

/// One backend's use of a device.
pub(crate) struct Device {
    pub raw: wgpu::Device,
    pub pipelines: Arc<Mutex<Pipelines>>,
    pub counters: GpuCounters,
    /// Whether the caller may be kept waiting.
    pub may_block: bool,
    queue: wgpu::Queue,
    /// Why the device was lost, if wgpu has said. A user's device keeps its own callback.
    obituary: Arc<OnceLock<String>>,
    /// Why this backend's state on the device can no longer be trusted.
    loss: Option<String>,
    /// Error scopes whose outcome a browser has yet to give.
    verdicts: Vec<Pin<Box<dyn Verdict>>>,
}

trait Verdict: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<T: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> Verdict for T {}

/// Tells when a buffer has been mapped.
pub(crate) struct Mapping {
    submission: wgpu::SubmissionIndex,
    has_worked: Arc<OnceLock<bool>>,
}

impl Mapping {
    /// As far as the last poll knows.
    pub fn is_ready(&self) -> bool {
        self.has_worked.get() == Some(&true)
    }
}

impl Device {
    pub fn new(raw: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            raw,
            pipelines: Arc::default(),
            counters: GpuCounters::default(),
            may_block: cfg!(not(target_family = "wasm")),
            queue,
            obituary: Arc::default(),
            loss: None,
            verdicts: Vec::new(),
        }
    }

    /// Takes over the device's one callback for this.
    pub fn listen_for_loss(&self) {
        let obituary = Arc::clone(&self.obituary);
        self.raw.set_device_lost_callback(move |reason, text| {
            obituary.get_or_init(|| if text.is_empty() { format!("{reason:?}") } else { text });
        });
    }

    pub fn sibling(&self) -> Self {
        Self {
            pipelines: Arc::clone(&self.pipelines),
            may_block: self.may_block,
            obituary: Arc::clone(&self.obituary),
            ..Self::new(self.raw.clone(), self.queue.clone())
        }
    }

    /// The most bytes in one storage buffer. Two of them must fit in one transfer, and shaders
    /// count words in 32 bits.
    pub fn largest_binding(&self) -> u64 {
        let limits = self.raw.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size / 2).min(1 << 32) & !255
    }

    /// In ns.
    pub fn timestamp_period(&self) -> f32 {
        self.queue.get_timestamp_period()
    }

    pub fn ensure_alive(&mut self) -> Result<(), Error> {
        // A browser tells of an error only after the call has returned, too late to undo it.
        if let Some(error) = self.take_error() {
            return Err(self.lose(&error.to_string()));
        }
        match self.loss.as_ref().or(self.obituary.get()) {
            Some(cause) => Err(Error::DeviceLost(cause.clone())),
            None => Ok(()),
        }
    }

    pub fn lose(&mut self, symptom: &str) -> Error {
        let cause = || self.obituary.get().map_or(symptom, String::as_str).to_owned();
        Error::DeviceLost(self.loss.get_or_insert_with(cause).clone())
    }

    /// Runs `work`, and turns what wgpu would panic at into an error. `task` says what it does.
    pub fn guarded<T>(
        &mut self,
        task: &str,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Error> {
        self.ensure_alive()?;
        let filters = [ErrorFilter::Internal, ErrorFilter::Validation, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.raw.push_error_scope(filter));
        let result = work(self);
        // Lack of memory comes first, since it leaves invalid objects that cause other errors.
        for scope in scopes.into_iter().rev() {
            self.verdicts.push(Box::pin(scope.pop()));
        }
        match self.take_error() {
            None => Ok(result),
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(Error::OutOfMemory(format!("cannot {task}")))
            }
            Some(_) if self.is_lost() => Err(self.lose(&format!("cannot {task}"))),
            Some(error) => Err(Error::Backend(format!("cannot {task}: {error}"))),
        }
    }

    fn take_error(&mut self) -> Option<wgpu::Error> {
        let mut first = None;
        self.verdicts.retain_mut(|verdict| {
            let Poll::Ready(error) = verdict.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            else {
                return true;
            };
            first = first.take().or(error);
            false
        });
        first
    }

    /// wgpu has no call for this, but a lost device hands out buffers that do not work.
    fn is_lost(&self) -> bool {
        let _quiet = self.raw.push_error_scope(ErrorFilter::OutOfMemory);
        let probe = self.raw.create_buffer(&descriptor("probe", 16, BufferUsages::MAP_WRITE));
        probe.get_mapped_range(..).is_err()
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

    /// Call this within [`guarded`](Self::guarded). It takes effect before the next submit.
    pub fn write(&mut self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        // wgpu stages each write in a buffer of its own.
        self.counters.buffers_created += 1;
        self.counters.bytes_uploaded += bytes.len() as u64;
        self.queue.write_buffer(buffer, offset, bytes);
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

    /// Maps the first `size` bytes of a buffer once `submission` is done with it.
    pub fn map(
        &mut self,
        buffer: &wgpu::Buffer,
        size: u64,
        submission: &wgpu::SubmissionIndex,
    ) -> Result<Mapping, Error> {
        let is_download = buffer.usage().contains(BufferUsages::MAP_READ);
        let mode = if is_download { MapMode::Read } else { MapMode::Write };
        self.counters.bytes_downloaded += if is_download { size } else { 0 };
        let has_worked = Arc::new(OnceLock::new());
        let answer = Arc::clone(&has_worked);
        let mapped = self.guarded("map a buffer", |_| {
            buffer.map_async(mode, ..size, move |result| _ = answer.set(result.is_ok()));
        });
        // The work has been submitted, so the bodies are no longer as they were.
        mapped.map_err(|error| self.lose(&error.to_string()))?;
        Ok(Mapping { submission: submission.clone(), has_worked })
    }

    /// Whether the buffer is mapped. With `wait`, it is unless the caller may not be blocked.
    pub fn has_mapped(&mut self, mapping: &Mapping, wait: bool) -> Result<bool, Error> {
        /// After the work is done, only another thread's poll can still hold the callback.
        const PATIENCE: Duration = Duration::from_secs(30);

        if mapping.has_worked.get().is_none() && wait && self.may_block {
            let submission_index = Some(mapping.submission.clone());
            self.poll(PollType::Wait { submission_index, timeout: None })?;
            let start = Instant::now();
            while mapping.has_worked.get().is_none() {
                if start.elapsed() > PATIENCE {
                    return Err(self.lose("it stopped answering"));
                }
                std::thread::yield_now();
                self.poll(PollType::Poll)?;
            }
        } else if mapping.has_worked.get().is_none() {
            self.poll(PollType::Poll)?;
        }
        self.ensure_alive()?;
        match mapping.has_worked.get() {
            Some(false) => Err(self.lose("it was destroyed or reset")),
            answer => Ok(answer.is_some()),
        }
    }

    fn poll(&mut self, how: PollType) -> Result<(), Error> {
        self.ensure_alive()?;
        // wgpu panics if the driver reports a loss here.
        match catch_unwind(AssertUnwindSafe(|| self.raw.poll(how))) {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) => Err(self.lose(&error.to_string())),
            Err(_) => Err(self.lose("the driver failed while it was working")),
        }
    }

    /// Lends the first `size` bytes of a mapped buffer to `read`, and unmaps it.
    pub fn read_mapped<T>(
        &mut self,
        buffer: &wgpu::Buffer,
        size: u64,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T, Error> {
        let result = self.guarded("read a buffer", |_| {
            let result = buffer.get_mapped_range(..size).map(|view| read(&view));
            buffer.unmap();
            result
        });
        result.ok().and_then(Result::ok).ok_or_else(|| self.lose("it was destroyed or reset"))
    }
}

fn descriptor(name: &str, size: u64, usage: BufferUsages) -> wgpu::BufferDescriptor<'_> {
    let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
    wgpu::BufferDescriptor { label: Some(name), size, usage, mapped_at_creation }
}
