//! Moving bytes between host and device, and waiting for them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use pliant_core::Error;
use wgpu::{BufferUsages, MapMode, PollType};

use super::Device;

/// Tells when a buffer has been mapped.
pub(crate) struct Mapping {
    submission: wgpu::SubmissionIndex,
    has_worked: Arc<OnceLock<bool>>,
}

impl Mapping {
    /// Whether the buffer was mapped at the last poll.
    pub fn is_ready(&self) -> bool {
        self.has_worked.get() == Some(&true)
    }
}

impl Device {
    /// Uploads `name`. It takes effect before the next submit.
    pub fn write(
        &mut self,
        name: &str,
        buffer: &wgpu::Buffer,
        offset: u64,
        bytes: &[u8],
    ) -> Result<(), Error> {
        /// wgpu stages a write in a buffer of its own, and loses the device if there is no room for
        /// that. So above this many bytes, we stage it.
        const LARGEST_DIRECT_WRITE: u64 = 4 << 20;

        let (task, size) = (format!("upload {name}"), bytes.len() as u64);
        self.counters.bytes_uploaded += size;
        if size <= LARGEST_DIRECT_WRITE {
            self.counters.buffers_created += 1;
            return self.guarded(&task, |device| device.queue.write_buffer(buffer, offset, bytes));
        }
        let staging =
            self.create_buffer(name, size, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)?;
        self.fill_mapped(&staging, &[bytes])?;
        self.submit(&task, |_, encoder| {
            encoder.copy_buffer_to_buffer(&staging, 0, buffer, offset, size)
        })
        .map(drop)
    }

    /// Writes `parts` one after the other at the start of a mapped buffer, and unmaps it.
    pub fn fill_mapped(&mut self, buffer: &wgpu::Buffer, parts: &[&[u8]]) -> Result<(), Error> {
        let size: u64 = parts.iter().map(|part| part.len() as u64).sum();
        let written = self.guarded("write a buffer", |_| {
            let written = buffer.get_mapped_range_mut(..size).map(|mut view| {
                let mut start = 0;
                for part in parts {
                    view.slice(start..start + part.len()).copy_from_slice(part);
                    start += part.len();
                }
            });
            buffer.unmap();
            written
        })?;
        written.map_err(|_| self.lose("it was destroyed or reset"))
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
        const TIMEOUT: Duration = Duration::from_secs(30);

        if mapping.has_worked.get().is_none() && wait && self.may_block {
            let submission_index = Some(mapping.submission.clone());
            self.poll(PollType::Wait { submission_index, timeout: None })?;
            let start = Instant::now();
            while mapping.has_worked.get().is_none() {
                if start.elapsed() > TIMEOUT {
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
